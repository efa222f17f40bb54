package slurmconfig

import (
	"slices"
	"strings"
)

// hasOverlappingPriorityTiers reports whether some node set is in partitions of different tiers.
func (cl *Cluster) hasOverlappingPriorityTiers() bool {
	tiers := make(map[int]int, len(cl.NodeSets))
	for _, q := range cl.Partitions {
		for _, set := range q.Sets {
			if tier, seen := tiers[set]; seen && tier != q.PriorityTier {
				return true
			}
			tiers[set] = q.PriorityTier
		}
	}
	return false
}

func (v *validator) validatePreemption() {
	c, at := v.config, v.At("preemption")
	p, partitions := c.Preemption, v.cluster.Partitions
	switch {
	case p.Type == PreemptNone && p.Mode != PreemptOff:
		at.Key("mode").SkipIfInvalid(at.Key("type")).Errorf(CodeConflict, "mode is %s but type is none, which slurmctld rejects", p.Mode).
			Fixf("set type to partition_prio or qos")
	case p.Type != PreemptNone && p.Mode == PreemptOff:
		at.Key("mode").SkipIfInvalid(at.Key("type")).Errorf(CodeRequired, "type is %s but mode is off, which slurmctld rejects", p.Type).
			Fixf("set mode to cancel, requeue or suspend")
	case p.Type == PreemptNone && p.ExemptTime != "":
		at.Key("exempt_time").SkipIfInvalid(at.Key("type")).Warnf(CodeNoEffect, "exempt_time is set, but preemption is disabled").
			Fixf("set type and mode, or remove exempt_time")
	case p.Type == PreemptByQOS && !c.Accounting.Enabled:
		at.Key("type").SkipIfInvalid(v.At("accounting", "enabled")).Errorf(CodeNeedsAccounting,
			"type is qos, but accounting, which stores the QOS, is disabled").Fixf("enable accounting, or set type to partition_prio")
	case p.Type == PreemptByPartition && len(c.Unmanaged.Partitions) == 0 && !v.cluster.hasOverlappingPriorityTiers():
		at.Key("type").SkipIfInvalid(v.At("partitions"), v.At("node_sets")).Warnf(CodeNoEffect,
			"type is partition_prio, but no node set is in two partitions with different priority_tier, so no job is preempted").
			Fixf("list a node set in two partitions, and raise the priority_tier of one")
	}
	v.checkAmbiguousTime(p.ExemptTime, at.Key("exempt_time"))

	if c.mayPreempt() {
		return
	}
	for _, q := range partitions {
		if q.PreemptMode != "" && q.PreemptMode != PreemptOff {
			v.At("partitions", q.Name, "preempt_mode").SkipIfInvalid(at.Key("type")).Errorf(CodeConflict,
				"preempt_mode is %s, but preemption is disabled for the cluster, so Slurm ignores it", q.PreemptMode).
				Fixf("add preemption: {type: partition_prio, mode: %s}", q.PreemptMode)
		}
	}
}

func (v *validator) validateTopology() {
	t, at := v.config.Topology, v.At("topology")
	for _, field := range [...]struct {
		key, example string
		count        int
	}{{"blocks", "[b1, b2]", len(t.Blocks)}, {"block_sizes", "[16]", len(t.BlockSizes)}} {
		if t.Type == TopologyBlock && field.count == 0 {
			at.Key(field.key).Errorf(CodeRequired, "type is block, which requires %s", field.key).Fixf("add %s: %s", field.key, field.example)
		} else if t.Type != TopologyBlock && field.count > 0 {
			at.Key(field.key).SkipIfInvalid(at.Key("type")).Errorf(CodeConflict, "%s is set, but type is %s", field.key, t.Type).
				Fixf("set type: block, or remove %s", field.key)
		}
	}
	if i := slices.Index(t.Blocks, placeholderLocationName); i >= 0 {
		at.Key("blocks").Index(i).Errorf(CodeReservedName, "block %s is reserved for the placeholder nodes", t.Blocks[i]).Fixf("choose another name")
	}
	for i := 1; i < len(t.BlockSizes); i++ {
		previous, size := max(t.BlockSizes[i-1], 1), t.BlockSizes[i]
		if ratio := size / previous; size%previous != 0 || ratio < 2 || ratio&(ratio-1) != 0 {
			at.Key("block_sizes").Index(i).SkipIfInvalid(at.Key("block_sizes")).Errorf(CodeInvalidValue,
				"block size %d is not a power of two times the previous size, %d", size, previous).Fixf("use a size such as %d", 2*previous)
		}
	}
	if t.Type == TopologyNone {
		return
	}
	if len(t.Blocks) > 1 && v.cluster.autoscales() {
		at.Key("blocks").SkipIfInvalid(at.Key("type"), v.At("node_sets"), v.At("partitions")).Warnf(CodeBlocksJobs,
			"the autoscaler counts workers in all blocks, so a job that needs several in one block can wait indefinitely").
			Fixf("keep each node set in one block, or set min_nodes equal to max_nodes")
	}
	var unannotatedKeys []string
	seen := map[*NodePool]bool{nil: true}
	for i := range v.cluster.NodeSets {
		if pool := v.cluster.NodeSets[i].Pool; !seen[pool] && !pool.TopologyAnnotated && !v.At("node_pools", pool.Name, "topology_annotated").HasOverlappingError() {
			seen[pool] = true
			unannotatedKeys = append(unannotatedKeys, "node_pools."+pool.Name+".topology_annotated")
		}
	}
	const fix = "annotate the Kubernetes nodes with %s: %s:%s, then set %s to true"
	at = at.Key("type").SkipIf(len(unannotatedKeys) > 0 && v.hasInvalidNodeSets("node_pool", "instance_type"))
	if len(unannotatedKeys) > 0 && t.Type == TopologyTree {
		at.Errorf(CodeTopologyNotAnnotated, "type is tree, so Slurm rejects multi-node jobs on workers that have no topology location").
			Fixf(fix, TopologyAnnotation, topologyName, rootSwitch+":<switch>", strings.Join(unannotatedKeys, " and "))
	} else if len(unannotatedKeys) > 0 {
		at.Warnf(CodeTopologyNotAnnotated, "type is block, but Slurm ignores the topology for workers that specify no block").
			Fixf(fix, TopologyAnnotation, topologyName, "<block>", strings.Join(unannotatedKeys, " and "))
	}
}
