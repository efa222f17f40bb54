package slurmconfig

import "slices"

// On reports whether Slurm is deployed in env. A block without "enabled" is disabled.
func (c *Config) On(env Environment) bool {
	return c.Enabled || env.ForceEnabled || c.Provenance.env.ForceEnabled || c.Provenance.resolvedEnv.ForceEnabled
}

// EnabledPartitions returns the names of the enabled partitions, in order.
func (c *Config) EnabledPartitions() []string {
	var names []string
	for i := range c.Partitions {
		if c.Partitions[i].Enabled {
			names = append(names, c.Partitions[i].Name)
		}
	}
	return names
}

// AutoscaledPartitions returns the names of the enabled partitions that have an autoscaled node set.
func (c *Config) AutoscaledPartitions() []string {
	cl := normalize(c, Environment{})
	var names []string
	for _, q := range cl.Partitions {
		if slices.ContainsFunc(q.Sets, func(set int) bool { return cl.NodeSets[set].IsAutoscaled() }) {
			names = append(names, q.Name)
		}
	}
	return names
}

// ExternalController reports whether slurmctld runs outside the release.
func (c *Config) ExternalController() bool { return c.Controller.External.Host != "" }

// RunsSlurmdbd reports whether the release runs slurmdbd.
func (c *Config) RunsSlurmdbd() bool { return c.Accounting.Enabled && c.Accounting.Slurmdbd.Host == "" }

// AccountingInCluster reports whether GCO runs the accounting database.
func (c *Config) AccountingInCluster() bool {
	return c.RunsSlurmdbd() && c.Accounting.External.Host == ""
}

// BacksUpAccounting reports whether GCO dumps the accounting database.
func (c *Config) BacksUpAccounting() bool {
	return c.AccountingInCluster() && c.Accounting.Backup.Enabled
}

// Database returns the connection settings of the in-cluster or external accounting database.
func (c *Config) Database() ExternalDatabase {
	if c.Accounting.External.Host != "" {
		return c.Accounting.External
	}
	return ExternalDatabase{
		Host: DatabaseHost, Port: DatabasePort, Database: DatabaseName, Username: DatabaseUser,
		PasswordSecret: DatabaseSecret, PasswordKey: DatabasePasswordKey,
	}
}

// Partition returns the partition with that name, or nil.
func (c *Config) Partition(name string) *Partition {
	if i := slices.IndexFunc(c.Partitions, func(p Partition) bool { return p.Name == name }); i >= 0 {
		return &c.Partitions[i]
	}
	return nil
}

// NodeSet returns the entry of NodeSets with that name, or nil.
func (c *Config) NodeSet(name string) *NodeSet {
	if i := slices.IndexFunc(c.NodeSets, func(s NodeSet) bool { return s.Name == name }); i >= 0 {
		return &c.NodeSets[i]
	}
	return nil
}
