package slurmconfig

import (
	"sync"

	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/instance"
	"github.com/gco-io/gcoslurm/internal/spec"
)

// plan is the compiled form of Config's tags.
var plan = sync.OnceValue(func() *spec.Value { return spec.Compile[Config](format.ListFormats()) })

// The names of the built-in partitions, and of the pools that they run on.
const (
	builtInCPU    = "cpu"
	builtInGPU    = "gpu"
	builtInGPUEFA = "gpu-efa"
)

// Default returns the Config of an empty block: Slurm is disabled,
// with a CPU and a GPU partition that scale from zero.
func Default() *Config { return DefaultFor(PlatformGCO) }

// newBaseConfig returns the Config that layers are decoded into. The built-in pools get their
// selectors afterwards, so that a selector in a file replaces the default instead of merging with it.
func newBaseConfig(platform PlatformType, extraPartitionCount int) *Config {
	c := spec.CopyDefaults[Config](plan())
	if platform == PlatformKubernetes {
		c.applyKubernetesDefaults()
		return &c
	}
	c.Partitions = append(make([]Partition, 0, 3+extraPartitionCount), NewPartition(builtInCPU), NewPartition(builtInGPU), NewPartition(builtInGPUEFA))
	c.NodePools = []NodePool{
		{Name: builtInCPU},
		{Name: builtInGPU, GPU: true, Taints: listBuiltInTaints(builtInGPU)},
		{Name: builtInGPUEFA, GPU: true, EFA: true, Taints: listBuiltInTaints(builtInGPUEFA)},
	}
	return &c
}

// NewPartition returns a partition in the short form, with the defaults for that name.
func NewPartition(name string) Partition {
	p := spec.CopyDefaults[Partition](plan().Field("partitions").Elem)
	p.Name = name
	switch name {
	case builtInCPU:
		p.CPU, p.Memory, p.MaxNodes, p.Default = "8", "32Gi", 8, true
	case builtInGPU:
		p.NodePool, p.CPU, p.Memory, p.GPUs = builtInGPU, "8", "32Gi", 1
		p.MaxTime, p.Exclusive = "2-00:00:00", true
	case builtInGPUEFA:
		p.NodePool, p.CPU, p.Memory, p.GPUs, p.EFAInterfaces = builtInGPUEFA, "180", "1800Gi", 8, 32
		p.Enabled, p.CapacityType, p.MaxNodes, p.MaxTime, p.Exclusive = false, CapacityOnDemand, 2, "7-00:00:00", true
	}
	return p
}

// NewNodeSet returns a node set with the defaults.
func NewNodeSet(name string) NodeSet {
	s := spec.CopyDefaults[NodeSet](plan().Field("node_sets").Elem)
	s.Name = name
	return s
}

func isBuiltIn(name string) bool {
	return name == builtInCPU || name == builtInGPU || name == builtInGPUEFA
}

// applyDefaults sets the values whose defaults depend on which other keys the files set.
func applyDefaults(c *Config, o *origins) {
	c.applyDefaultSelectors()
	if !c.Platform.IsGCO() && !o.isWritten(BlockPath("accounting", "enabled")) {
		c.Accounting.Enabled = c.isAccountingEnabledByDefault()
	}
	if c.ExternalController() && !o.isWritten(BlockPath("partitions", builtInCPU, "default")) {
		c.Partitions[0].Default = false // the external controller has its own default partition
	}
	for i := range c.Partitions {
		if p := &c.Partitions[i]; !p.IsShortForm() {
			p.Machine = Machine{}
		}
	}
	for i := range c.Storage.Volumes {
		if v := &c.Storage.Volumes[i]; v.EmptyDir == (EmptyDir{}) && o.isWritten(BlockPath("storage", "volumes", v.Name, "empty_dir")) {
			v.EmptyDir.Medium = "disk"
		}
	}
	pools := newPoolIndex(c)
	for set := range c.iterateDeclaredNodeSets {
		if set.InstanceType == "" {
			continue
		}
		c.Provenance.instanceTypes = append(c.Provenance.instanceTypes, KeyValue{set.Name, set.InstanceType})
		if t, known := instance.Lookup(set.InstanceType); known {
			c.applyInstanceType(set.Machine, t, pools.lookup, func(key string) bool {
				return o.isWritten(Path{"helm", HelmKey, set.section(), set.Name, key})
			})
		}
	}
}
