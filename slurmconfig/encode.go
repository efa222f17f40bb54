package slurmconfig

import (
	"errors"
	"slices"

	"github.com/gco-io/gcoslurm/internal/instance"
	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// MarshalJSON returns the block with its defaults written out. It parses back to an equivalent Config.
// A writer may reorder its keys: it sets default_account wherever the order would select it.
func (c Config) MarshalJSON() ([]byte, error) {
	c.Accounting.Users = slices.Clone(c.Accounting.Users)
	for i := range c.Accounting.Users {
		if user := &c.Accounting.Users[i]; len(user.Accounts) > 1 {
			user.DefaultAccount = user.DefaultAccountName()
		}
	}
	block := c.encode(false)
	if c.ExternalController() {
		for _, path := range listControllerOnlyKeys() {
			if parent := findNode(&block, path[:len(path)-1]); parent != nil {
				parent.Children = slices.DeleteFunc(parent.Children, func(n tree.Node) bool { return n.Key == path[len(path)-1] })
			}
		}
	}
	return block.EncodeJSON()
}

// MarshalMinimalJSON returns, as JSON, the shortest block that parses to the Config: only what differs from the defaults.
func (c *Config) MarshalMinimalJSON() ([]byte, error) {
	if c == nil {
		return nil, errors.New("the Config is nil")
	}
	block := c.encode(true)
	return block.EncodeJSON()
}

// UnmarshalJSON reads a block over the defaults. It rejects unknown keys and
// wrong types, and leaves every other check to Validate.
func (c *Config) UnmarshalJSON(data []byte) error {
	doc, ds := Parse(File{Name: "block.json", Data: data})
	if ds != nil {
		return ds.Err()
	}
	v := doc.decodeLayers(Environment{})
	if err := v.origins.locateDiagnostics(v.Diagnostics).Err(); err != nil {
		return err
	}
	*c = *v.config
	return nil
}

func (c *Config) encode(minimal bool) tree.Node {
	value, base := *c, DefaultFor(c.Platform.Type)
	base.Platform.Type, base.Accounting.Enabled = PlatformGCO, c.isAccountingEnabledByDefault()
	value.Partitions = slices.Clone(c.Partitions)
	for i := range value.Partitions {
		if p := &value.Partitions[i]; !p.IsShortForm() {
			p.Machine = Machine{}
		}
	}
	base.Partitions[0].Default = !c.ExternalController()
	for _, builtIn := range base.Partitions {
		// Decoding restores a built-in partition, so one that was removed is encoded as disabled.
		if c.Partition(builtIn.Name) == nil {
			builtIn.Enabled = false
			value.Partitions = append(value.Partitions, builtIn)
		}
	}
	for i := range c.NodeSets {
		if s := &c.NodeSets[i]; s.InstanceType != "" {
			defaults := NewNodeSet(s.Name)
			c.applyTypeDefaults(&defaults.Machine, &s.Machine)
			base.NodeSets = append(base.NodeSets, defaults)
		}
	}
	for i := range c.Partitions {
		if p := &c.Partitions[i]; p.InstanceType != "" {
			defaults := c.Platform.newPartition(p.Name)
			defaults.Default = defaults.Default && !c.ExternalController()
			c.applyTypeDefaults(&defaults.Machine, &p.Machine)
			base.Partitions = append(base.Partitions, defaults) // the last entry with a name takes precedence
		}
	}
	return spec.Encode(plan(), &value, base, minimal)
}

// applyTypeDefaults sets in defaults the values that decoding derives from the instance type of m.
func (c *Config) applyTypeDefaults(defaults, m *Machine) {
	t, known := instance.Lookup(m.InstanceType)
	if !known {
		defaults.CPU, defaults.Memory = "", ""
		return
	}
	defaults.Hugepages = m.Hugepages
	c.applyInstanceType(defaults, t, func(string) *NodePool { return c.Pool(m.NodePool) }, func(string) bool { return false })
	defaults.Hugepages = ""
}
