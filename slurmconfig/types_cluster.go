package slurmconfig

import (
	"github.com/gco-io/gcoslurm/internal/budget"
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/scaling"
)

// Cluster is a valid block in its long form: only the enabled node sets and
// partitions, as separate lists. It shares memory with its Config, so neither may be modified.
type Cluster struct {
	Config *Config
	// Environment has every field set.
	Environment Environment
	// NodeSets are those of node_sets, then those of short-form partitions.
	NodeSets   []ResolvedNodeSet
	Partitions []ResolvedPartition

	setIndex map[string]int
	pools    poolIndex
	size     budget.Estimate
	hasGPUs  bool
	scaling  func() scaling.Cluster // computed on first use, because only rendering needs it
}

// ResolvedNodeSet is an enabled node set, declared in either form.
type ResolvedNodeSet struct {
	Name string
	*Machine
	Pool *NodePool
	// ShortForm reports whether the partition of the same name declares the node set.
	ShortForm bool
	// Used reports whether an enabled partition lists the node set.
	Used bool
	// Cores and MemoryMiB are the size of slurmd's container.
	Cores, MemoryMiB int
}

// IsAutoscaled reports whether KEDA scales the node set.
func (w *ResolvedNodeSet) IsAutoscaled() bool {
	return w.Used && w.Machine != nil && w.hasVariableSize()
}

// PeakNodeCount returns the maximum number of concurrent workers. A node set that no partition lists does not scale.
func (w *ResolvedNodeSet) PeakNodeCount() int {
	if w.Machine == nil {
		return 0
	}
	if w.IsAutoscaled() {
		return w.MaxNodes
	}
	return w.MinNodes
}

// RealMemory returns the MiB that Slurm allocates to jobs. The reserve for slurmd
// is the larger of 1Gi and 5%, and at most 50%.
func (w *ResolvedNodeSet) RealMemory() int {
	return w.MemoryMiB - min(max(1024, w.MemoryMiB/20), w.MemoryMiB/2)
}

// Path returns the path that declares the node set.
func (w *ResolvedNodeSet) Path() Path { return BlockPath(w.section(), w.Name) }

func (w *ResolvedNodeSet) section() string {
	if w.ShortForm {
		return "partitions"
	}
	return "node_sets"
}

// ResolvedPartition is an enabled partition.
type ResolvedPartition struct {
	*Partition
	// Sets are its node sets, as indexes into Cluster.NodeSets.
	Sets []int
}

// BuildDemandQueries returns, for each node set, the PromQL query whose value is
// the number of workers that it should have. It is empty unless autoscaled.
func (cl internalCluster) BuildDemandQueries() []string {
	exporterJob := ""
	if cl.RunsExporter() {
		exporterJob = cl.Config.Platform.ObjectName(ExporterComponent)
	}
	return scaling.BuildQueries(cl.scaling(), scaling.QueryOptions{
		Namespace: cl.Config.Platform.Namespace, Job: cl.Config.Platform.ControllerName(), ExporterJob: exporterJob,
		JobsPerNode: cl.Config.Autoscaling.PendingJobsThreshold, Pad: !cl.Internal().SupportsExactScaling(),
	})
}

// SupportsExactScaling reports whether Kubernetes lets us switch off the autoscaler's
// 10% tolerance, which can leave a large job one node short for good. Before
// 1.35 it drops that setting silently, so the queries request 10% more.
func (cl internalCluster) SupportsExactScaling() bool {
	kubernetes, _ := compat.LookupKubernetes(string(cl.Environment.KubernetesVersion))
	return kubernetes.HPATolerance
}

// PeakNodeCount returns the number of nodes with every node set at its maximum, including the unmanaged nodes.
func (cl internalCluster) PeakNodeCount() int {
	count := cl.Config.Unmanaged.nodeCount()
	for i := range cl.NodeSets {
		count += cl.NodeSets[i].PeakNodeCount()
	}
	return count
}

// IsNormalized reports whether cl comes from [Normalize] or from a Document. Functions and methods
// return a zero result for any other Cluster, such as a literal.
func (cl *Cluster) IsNormalized() bool { return cl != nil && cl.scaling != nil }

// Labels returns the node labels that the machine's keys select, in addition to its pool's. A label with an empty value is unset.
func (w internalResolvedNodeSet) Labels() [5]KeyValue {
	if w.Machine == nil {
		return [5]KeyValue{}
	}
	capacity := string(w.CapacityType)
	if w.CapacityType == CapacityAny {
		capacity = ""
	}
	arch := w.Arch
	if arch == ArchAny {
		arch = ""
	}
	return [...]KeyValue{{ArchLabel, arch}, {CapacityTypeLabel, capacity}, {InstanceTypeLabel, w.InstanceType}, {ZoneLabel, w.Zone}, {ReservationLabel, w.CapacityReservation}}
}
