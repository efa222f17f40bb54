package slurmconfig

import "strings"

// DefaultFor returns the Config of a block that sets only platform.type.
func DefaultFor(platform PlatformType) *Config {
	c := newBaseConfig(platform, 0)
	c.applyDefaultSelectors()
	return c
}

// applyKubernetesDefaults replaces each default that depends on GCO or AWS.
func (c *Config) applyKubernetesDefaults() {
	c.Platform = Platform{
		Type: PlatformKubernetes, Namespace: "slurm", ReleaseName: "slurm",
		PrometheusURL: "http://prometheus-operated.monitoring.svc:9090", // prometheus-operator creates this Service
	}
	c.Enabled, c.ClusterName = true, "slurm"
	c.Storage.Home, c.Storage.Scratch = HomeNone, ScratchNone
	c.Accounting.Enabled, c.Accounting.Backup.Enabled = false, false
	c.NodePools, c.Partitions = []NodePool{{Name: builtInCPU}}, []Partition{c.Platform.newPartition(builtInCPU)}
}

// newPartition is NewPartition for the platform. Only GCO has built-in GPU partitions.
func (p *Platform) newPartition(name string) Partition {
	switch {
	case p.IsGCO():
		return NewPartition(name)
	case name == builtInCPU:
		partition := NewPartition(name)
		partition.Arch = ArchAny
		return partition
	}
	partition := NewPartition("")
	partition.Name = name
	return partition
}

// isAccountingEnabledByDefault returns the default of accounting.enabled. Only GCO provides a database.
func (c *Config) isAccountingEnabledByDefault() bool {
	return c.Platform.IsGCO() || c.Accounting.External.Host != "" || c.Accounting.Slurmdbd.Host != ""
}

// findPlatformValue returns the last layer's value for a key under platform, before decoding.
func (d *Document) findPlatformValue(key string) (value string) {
	for _, l := range d.layers {
		if n := l.block.Get("platform").Get(key); !n.IsAbsent() {
			value = strings.TrimSpace(n.Text)
		}
	}
	return value
}

// findPlatformType returns the type that selects the defaults. In a cdk.json, another type is an error.
func (d *Document) findPlatformType() PlatformType {
	if strings.EqualFold(d.findPlatformValue("type"), string(PlatformKubernetes)) && !d.isCDK() {
		return PlatformKubernetes
	}
	return PlatformGCO
}

// Namespace returns the value of platform.namespace, even if the document is invalid.
func (d *Document) Namespace() string {
	if namespace := d.findPlatformValue("namespace"); namespace != "" && !d.isCDK() {
		return namespace
	}
	return newBaseConfig(d.findPlatformType(), 0).Platform.Namespace
}
