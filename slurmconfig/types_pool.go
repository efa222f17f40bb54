package slurmconfig

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/instance"
)

// NodePool describes a Karpenter NodePool that exists in the cluster.
type NodePool struct {
	Name string `json:"name" spec:"key"`
	// Selector holds the node labels that select the pool. It replaces the selector of a built-in pool.
	Selector []KeyValue `json:"selector" keys:"label-key" format:"label-value"`
	// Taints are the taints of the pool's nodes, as key, key=value or key=value:Effect. A bare key means key=true:NoSchedule.
	Taints []Taint `json:"taints" format:"taint"`
	// GPU specifies that the pool's instances have NVIDIA GPUs.
	GPU bool `json:"gpu"`
	// EFA specifies that the pool's instances have EFA interfaces.
	EFA bool `json:"efa"`
	// Limits are the pool's spec.limits.
	Limits PoolLimits `json:"limits,omitzero"`
	// TopologyAnnotated specifies that the pool's nodes have the annotation topology.slinky.slurm.net/spec.
	TopologyAnnotated bool `json:"topology_annotated,omitzero"`
}

// PoolLimits limit the total resources of a pool's instances.
type PoolLimits struct {
	// CPU is the maximum number of vCPUs.
	CPU Quantity `json:"cpu,omitzero" format:"quantity"`
	// Memory is the maximum memory.
	Memory Quantity `json:"memory,omitzero" format:"quantity"`
	// GPUs is the maximum number of GPUs.
	GPUs Quantity `json:"gpus,omitzero" format:"quantity"`
}

// Taint is a node's taint: "key", "key=value", "key:Effect" or "key=value:Effect".
type Taint string

// Split returns the taint's parts. GCO's pools use the value "true" and the
// effect NoSchedule, so those are the defaults.
func (t Taint) Split() (key, value, effect string) { return format.SplitTaint(string(t)) }

// Pool returns the node pool with that name, or nil.
func (c *Config) Pool(name string) *NodePool {
	if i := slices.IndexFunc(c.NodePools, func(p NodePool) bool { return p.Name == name }); i >= 0 {
		return &c.NodePools[i]
	}
	return nil
}

func (c *Config) applyDefaultSelectors() {
	for i := range c.NodePools {
		if p := &c.NodePools[i]; c.Platform.IsGCO() && isBuiltIn(p.Name) && len(p.Selector) == 0 {
			p.Selector = []KeyValue{{NodePoolLabel, p.Name}}
		}
	}
}

// isBuiltIn reports whether the pool still selects GCO's built-in pool of that name.
func (p *NodePool) isBuiltIn() bool {
	return isBuiltIn(p.Name) && slices.Contains(p.Selector, KeyValue{NodePoolLabel, p.Name})
}

// DefaultLimits returns the limits that GCO gives the pool; Limits override
// them one by one. They are empty for a pool that is not GCO's.
func (p *NodePool) DefaultLimits() PoolLimits {
	switch {
	case !p.isBuiltIn():
		return PoolLimits{}
	case p.Name == builtInGPU:
		return PoolLimits{CPU: "1000", Memory: "4000Gi"}
	}
	return PoolLimits{CPU: "2000", Memory: "8000Gi"}
}

// PoolVariant identifies which of GCO's Karpenter pools with the selector of w.Pool runs the workers,
// and returns its default limits. name is empty for the main one.
func (w internalResolvedNodeSet) PoolVariant() (name string, defaults PoolLimits) {
	if w.Machine == nil || w.Pool == nil {
		return "", PoolLimits{}
	}
	switch {
	case w.Internal().IsInLocalZone() && w.Pool.isBuiltIn():
		return w.Zone, PoolLimits{CPU: "1000", Memory: "4000Gi"}
	case w.Pool.Name == builtInGPU && w.Arch == "arm64" && w.Pool.isBuiltIn():
		return w.Arch, PoolLimits{CPU: "500", Memory: "2000Gi"}
	}
	return "", w.Pool.DefaultLimits()
}

// IsInLocalZone reports whether Zone names an AWS Local Zone, which has a city code after its region: us-west-2-lax-1a.
func (w internalResolvedNodeSet) IsInLocalZone() bool {
	if w.Machine == nil {
		return false
	}
	i := strings.IndexAny(w.Zone, "0123456789")
	return i >= 0 && strings.Count(w.Zone[i:], "-") == 2
}

// Launches reports whether the pool can launch an instance type. Only the
// families of GCO's own pools are known, so it is true for every other pool.
func (p *NodePool) Launches(instanceType string) bool {
	return !p.isBuiltIn() || findBuiltInPool(instanceType) == p.Name
}

func findBuiltInPool(instanceType string) string {
	switch family := instance.ParseFamily(instanceType); family {
	case "g4dn", "g5", "g6", "g6e", "g6f", "gr6", "gr6f", "g7", "g7e", "g5g":
		return builtInGPU
	case "p4d", "p4de", "p5", "p5e", "p5en", "p6-b200", "p6-b300", "p7-rubin":
		return builtInGPUEFA
	default:
		if len(family) > 1 && strings.Contains("cmr", family[:1]) && '0' <= family[1] && family[1] <= '9' {
			return builtInCPU
		}
	}
	return ""
}

func listBuiltInTaints(pool string) []Taint {
	switch pool {
	case builtInGPU:
		return []Taint{GPUResource}
	case builtInGPUEFA:
		return []Taint{GPUResource, EFAResource}
	}
	return nil
}
