package submit

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Result is the script's decision on one job.
type Result struct {
	// Rejection is the reason that the job can never start, or "" if the script accepts it.
	Rejection string
	// Messages is the output that sbatch prints.
	Messages []string
	// Partition, MinNodes and MaxNodes are the descriptor's fields after the script has run.
	Partition          string
	MinNodes, MaxNodes int
	Request            Request
	// Fits has an entry for each partition, and each alternative of a constraint such as "[a|b]", that
	// can run the job. A partition that is not in the cluster has no entry and causes no rejection.
	Fits []Fit
}

// Request is a job's resources, with the totals that Slurm derives. Zero means unspecified.
type Request struct {
	MinNodes, MaxNodes                         int
	Tasks, CPUs, CPUsPerTask, CPUsPerNode      int
	GPUs, GPUsPerNode, GPUsPerTask, CPUsPerGPU int
	TasksPerNode, TasksPerGPU                  int
	// MemoryPerNode and MemoryPerGPU are in MiB.
	MemoryPerNode, MemoryPerGPU int
	// GRES lists the generic resources other than GPUs, sorted by name.
	GRES []GRESRequest
	// Inexact is set if an option affects packing in a way that the script does not model, so that
	// the job may need more than Fit.MinNodes.
	Inexact bool
	// IsOvercommitted is set if tasks share CPUs.
	IsOvercommitted bool
}

// GRESRequest is a job's request for one generic resource.
type GRESRequest struct {
	Name                     string
	PerJob, PerNode, PerTask int
}

// Fit describes how a job runs in one partition with every set at its maximum size.
type Fit struct {
	Partition string
	// MinNodes is the fewest nodes that can run the job. SufficientNodes can run it whichever sets provide them.
	MinNodes, SufficientNodes int
	// Capacities has an entry for each set that can run a part of the job, in no specified order.
	Capacities    []Capacity
	FeatureCounts []FeatureCount
}

// FeatureCount is a term such as "a*2" of a constraint: Count nodes must be of these sets.
type FeatureCount struct {
	Count int
	Sets  []int
}

// Capacity is the maximum that a job can use on one idle node of a set.
type Capacity struct {
	// Set indexes scaling.Cluster.Sets.
	Set int
	// Nodes is the set's maximum size, less the workers of --exclude.
	Nodes             int
	CPUs, GPUs, Tasks int
	// MemoryPerCPU is the job's value in MiB or the partition's default, or 0 if neither applies.
	MemoryPerCPU int
}

// getInt reads a numeric field, or 0 if it is absent. math.huge becomes math.MaxInt32.
func getInt(table *lua.LTable, name string) int {
	number, _ := table.RawGetString(name).(lua.LNumber)
	return int(min(number, math.MaxInt32))
}

// convertList converts the array of tables in a field.
func convertList[T any](table *lua.LTable, name string, convert func(*lua.LTable) T) []T {
	list := table.RawGetString(name).(*lua.LTable)
	items := make([]T, list.Len())
	for i := range items {
		items[i] = convert(list.RawGetInt(i + 1).(*lua.LTable))
	}
	return items
}

func toRequest(job *lua.LTable) Request {
	var resources []GRESRequest
	job.RawGetString("gres").(*lua.LTable).ForEach(func(name, value lua.LValue) {
		counts := value.(*lua.LTable)
		resources = append(resources, GRESRequest{name.String(), getInt(counts, "per_job"), getInt(counts, "per_node"), getInt(counts, "per_task")})
	})
	slices.SortFunc(resources, func(a, b GRESRequest) int { return strings.Compare(a.Name, b.Name) })
	return Request{
		MinNodes: getInt(job, "min_nodes"), MaxNodes: getInt(job, "max_nodes"),
		Tasks: getInt(job, "tasks"), TasksPerNode: getInt(job, "tasks_per_node"), TasksPerGPU: getInt(job, "tasks_per_gpu"),
		CPUs: getInt(job, "cpus"), CPUsPerTask: getInt(job, "cpus_per_task"), CPUsPerNode: getInt(job, "cpus_per_node"),
		GPUs: getInt(job, "gpus"), GPUsPerNode: getInt(job, "gpus_per_node"), GPUsPerTask: getInt(job, "gpus_per_task"),
		CPUsPerGPU: getInt(job, "cpus_per_gpu"), MemoryPerNode: getInt(job, "mem_per_node"), MemoryPerGPU: getInt(job, "mem_per_gpu"),
		GRES: resources, Inexact: lua.LVAsBool(job.RawGetString("inexact")), IsOvercommitted: lua.LVAsBool(job.RawGetString("overcommit")),
	}
}

func toFit(fit *lua.LTable) Fit {
	return Fit{
		Partition: fit.RawGetString("partition").String(),
		MinNodes:  getInt(fit, "min_nodes"), SufficientNodes: getInt(fit, "sufficient_nodes"),
		Capacities: convertList(fit, "capacities", toCapacity), FeatureCounts: convertList(fit, "feature_counts", toFeatureCount),
	}
}

func toFeatureCount(matching *lua.LTable) FeatureCount {
	feature := FeatureCount{Count: getInt(matching, "count")}
	for i := range matching.Len() {
		feature.Sets = append(feature.Sets, int(lua.LVAsNumber(matching.RawGetInt(i+1)))-1)
	}
	return feature
}

func toCapacity(capacity *lua.LTable) Capacity {
	return Capacity{
		Set: getInt(capacity, "set") - 1, Nodes: getInt(capacity, "nodes"), MemoryPerCPU: getInt(capacity, "mem_per_cpu"),
		CPUs: getInt(capacity, "cpus"), GPUs: getInt(capacity, "gpus"), Tasks: getInt(capacity, "tasks"),
	}
}
