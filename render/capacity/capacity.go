// Package capacity computes, before a deploy, how many workers of each node set
// the quota and the pool's limits allow, which instance type each worker needs,
// and how much of that machine is unused.
//
// Each worker has a dedicated machine, so a pool's limits count whole machines.
// Every function is pure and safe for concurrent use.
package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render"
)

// Report is the capacity of a cluster.
type Report struct {
	NodeSets []NodeSet `json:"node_sets"`
	// Namespace has an entry for each hard limit of the namespace's ResourceQuotas.
	Namespace []Total `json:"namespace"`
	// Pools has an entry for each limit of a pool that has workers.
	Pools []PoolTotal `json:"pools"`
}

// NodeSet is the capacity of one node set. Except in ReachableNodesInIsolation, all other node sets are at their maximum.
type NodeSet struct {
	Name   string `json:"name"`
	Pool   string `json:"pool"`
	Worker Size   `json:"worker"`
	// MaxNodes is the maximum worker count that the block specifies.
	MaxNodes int `json:"max_nodes"`
	// ByQuota and ByPool are nil if no limit applies to the workers.
	ByQuota *Bound `json:"by_quota,omitzero"`
	ByPool  *Bound `json:"by_pool,omitzero"`
	// ReachableNodes is the maximum number of workers that can run, and BoundBy is the limit that determines it.
	ReachableNodes int            `json:"reach"`
	BoundBy        LimitingFactor `json:"bound_by"`
	// ReachableNodesInIsolation is ReachableNodes with all other node sets at min_nodes.
	ReachableNodesInIsolation int `json:"alone"`
	// Machine is nil if the worker's instance type is unknown, or the worker fits on no known type.
	Machine *Machine `json:"machine,omitzero"`
}

// Bound is the maximum worker count that a group of limits allows.
type Bound struct {
	Nodes int `json:"nodes"`
	// Resource names the most restrictive limit. It is empty if the pod is rejected at any count.
	Resource string `json:"resource,omitempty"`
}

// LimitingFactor identifies the limit on a node set's worker count.
type LimitingFactor string

// The limiting factors. In a tie, the first is reported.
const (
	ByMaxNodes LimitingFactor = "max_nodes"
	// ByNoMachine means that a worker fits on no known instance type of the pool.
	ByNoMachine LimitingFactor = "no-machine"
	// ByRejectedPod means that the namespace rejects a worker at any count.
	ByRejectedPod LimitingFactor = "pod-refused"
	ByQuota       LimitingFactor = "quota"
	ByPool        LimitingFactor = "pool"
)

// Total is the peak usage of one hard limit of the namespace.
type Total struct {
	// Quota is the ResourceQuota's name, and Resource the key under its spec.hard.
	Quota    string              `json:"quota"`
	Resource corev1.ResourceName `json:"resource"`
	// Used is the sum of ControlPlane and Workers.
	ControlPlane resource.Quantity `json:"control_plane"`
	Workers      resource.Quantity `json:"workers"`
	Used         resource.Quantity `json:"used"`
	Allowed      resource.Quantity `json:"allowed"`
	Exceeded     bool              `json:"exceeded"`
}

// PoolTotal is the peak usage of one limit of a pool.
type PoolTotal struct {
	Pool string `json:"pool"`
	// Resource is the key under the pool's limits: cpu, memory or gpus.
	Resource string            `json:"resource"`
	Used     resource.Quantity `json:"used"`
	Allowed  resource.Quantity `json:"allowed"`
	// Declared reports whether the block sets the limit. Otherwise it is GCO's default.
	Declared bool `json:"declared"`
	Exceeded bool `json:"exceeded"`
}

// Measure returns the capacity of a rendered cluster. fit is the result of [CheckQuota] for it.
func Measure(out *render.Output, fit quota.Report) *Report {
	sets := out.NodeSets()
	if sets == nil {
		return nil
	}
	cl := out.Cluster
	r := &Report{NodeSets: make([]NodeSet, len(cl.NodeSets)), Namespace: computeNamespaceTotals(out, fit), Pools: []PoolTotal{}}
	placements, pools, sizes := make([]placement, len(cl.NodeSets)), poolUsages{}, sizeAdvisor{}
	for i := range cl.NodeSets {
		placements[i] = newPlacement(cl.Config, &cl.NodeSets[i], &sets[i].Pod)
		pools.addNodeSet(&placements[i])
	}
	remaining := newHeadroom(fit, placements)
	for i := range placements {
		p, set := &placements[i], &r.NodeSets[i]
		*set = NodeSet{
			Name: p.Name, Pool: p.Pool.Name, Worker: Size{p.Cores, p.Memory, p.GPUs}, MaxNodes: p.PeakNodeCount(),
			ByQuota: computeQuotaBound(fit, i), ByPool: pools.getUsage(p).computeBound(p), Machine: sizes.describeMachine(p),
		}
		if set.applyBounds(p.noMatchingType); set.BoundBy != ByNoMachine && set.BoundBy != ByRejectedPod {
			set.ReachableNodesInIsolation = pools.getUsage(p).countFittingMachines(p, remaining.countFittingWorkers(i, p))
		}
	}
	for _, use := range pools.inOrder {
		r.Pools = slices.AppendSeq(r.Pools, use.yieldTotals)
	}
	return r
}

func (s *NodeSet) applyBounds(noMachine bool) {
	s.ReachableNodes, s.BoundBy = s.MaxNodes, ByMaxNodes
	applyBound := func(b *Bound, by LimitingFactor) {
		if b != nil && b.Nodes < s.ReachableNodes {
			s.ReachableNodes, s.BoundBy = b.Nodes, by
		}
	}
	if noMachine {
		applyBound(&Bound{}, ByNoMachine)
	}
	if s.ByQuota != nil && s.ByQuota.Resource == "" {
		applyBound(s.ByQuota, ByRejectedPod)
	}
	applyBound(s.ByQuota, ByQuota)
	applyBound(s.ByPool, ByPool)
}
