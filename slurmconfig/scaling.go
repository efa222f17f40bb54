package slurmconfig

import "github.com/gco-io/gcoslurm/internal/scaling"

// BuildScalingCluster returns the node sets and partitions as the submit script sees them. It serves the
// packages jobfit and demand. The result is shared, and must not be modified.
func (cl internalCluster) BuildScalingCluster() scaling.Cluster {
	if cl.scaling == nil { // a literal, which Normalize has not filled in
		return scaling.Cluster{}
	}
	return cl.scaling()
}

func (cl *Cluster) describeForScaling() scaling.Cluster {
	s := scaling.Cluster{
		Sets: make([]scaling.Set, len(cl.NodeSets)), Partitions: make([]scaling.Partition, len(cl.Partitions)),
		Topology: cl.Config.Topology.placeholderLocation(),
	}
	for i := range cl.NodeSets {
		w := &cl.NodeSets[i]
		s.Sets[i] = scaling.Set{
			Name: w.Name, CPUs: w.Cores, MemoryMiB: w.RealMemory(), GPUs: w.GPUs, GPUType: w.GPUType, GRES: w.listGRES(),
			MinNodes: w.MinNodes, MaxNodes: w.MaxNodes, Weight: w.Weight, Features: w.Features,
		}
	}
	customPacking := cl.newCustomPackingPredicate()
	for i, q := range cl.Partitions {
		minNodes, _ := lookupNumber(q.Options, "MinNodes")
		s.Partitions[i] = scaling.Partition{
			Name: q.Name, Sets: q.Sets, Default: q.Default, Exclusive: q.Exclusive, MinNodes: minNodes,
			DefMemPerCPU: cl.computeDefMemPerCPU(q), CustomPacking: customPacking(q),
		}
	}
	return s
}
