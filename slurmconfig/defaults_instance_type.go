package slurmconfig

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/instance"
)

// SizeFromInstanceType fills in the pool, sizes and architecture of a machine
// from its InstanceType, as decoding a file does. It keeps a pool that is not
// one of the three built-in pools, and reports whether the type is known.
func (c *Config) SizeFromInstanceType(m *Machine) bool {
	if m == nil {
		return false
	}
	t, known := instance.Lookup(m.InstanceType)
	if known {
		c.applyInstanceType(m, t, c.Pool, func(key string) bool { return key == "node_pool" && !isBuiltIn(m.NodePool) })
	}
	return known
}

// computeWorkerSize returns the largest worker for t, less the huge pages of m.
func computeWorkerSize(t instance.Type, m *Machine) (cores, memoryGiB int) {
	cores, memoryGiB = t.ComputeWorkerSize()
	return max(cores, 1), max(memoryGiB-(m.Hugepages.mebibytes()+1023)/1024, 1)
}

// applyInstanceType derives from t each key of m for which keep returns false.
func (c *Config) applyInstanceType(m *Machine, t instance.Type, lookupPool func(string) *NodePool, keep func(key string) bool) {
	cores, memoryGiB := computeWorkerSize(t, m)
	if c.Platform.IsGCO() && !keep("node_pool") {
		if m.NodePool = cmp.Or(findBuiltInPool(t.Name), builtInCPU); t.GPUs > 0 && m.NodePool == builtInCPU {
			m.NodePool = builtInGPU
		}
	}
	if !keep("cpu") {
		m.CPU = Quantity(strconv.Itoa(cores))
	}
	if !keep("memory") {
		m.Memory = Quantity(strconv.Itoa(memoryGiB) + "Gi")
	}
	if !keep("gpus") {
		m.GPUs = t.GPUs
	}
	if !keep("arch") {
		m.Arch = t.Arch
	}
	if !keep("efa_interfaces") {
		// Only an EFA pool attaches the interfaces, even if the instance type supports them.
		if m.EFAInterfaces = 0; lookupPool(m.NodePool) != nil && lookupPool(m.NodePool).EFA {
			m.EFAInterfaces = t.EFA
		}
	}
}

// NewMachine returns the Machine of a node set that sets only instance_type.
func NewMachine(instanceType string) (Machine, error) {
	m := NewNodeSet("").Machine
	if m.InstanceType = strings.ToLower(instanceType); !Default().SizeFromInstanceType(&m) {
		return Machine{}, fmt.Errorf("instance type %s is unknown; set InstanceType, CPU and Memory directly", quote(instanceType))
	}
	return m, nil
}
