// Package scaling renders what a cluster needs to scale up from zero: placeholder nodes, a submit
// script, and KEDA's query for each node set. docs/autoscaling.md describes how they interact.
package scaling

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
)

// Set is a node set. Its nodes are named Name-0, Name-1, ..., have Name as their first feature,
// and have one socket with one thread per core.
type Set struct {
	// Name is a lowercase DNS label.
	Name string `json:"name"`
	// CPUs, MemoryMiB (RealMemory), GPUs and GRES are those of one node. GPUType is "" for untyped GPUs.
	CPUs      int    `json:"cpus"`
	MemoryMiB int    `json:"memory_mib"`
	GPUs      int    `json:"gpus,omitzero"`
	GPUType   string `json:"gpu_type,omitzero"`
	GRES      []GRES `json:"gres,omitempty"`
	// MinNodes and MaxNodes are equal for a fixed-size set.
	MinNodes int `json:"min_nodes,omitzero"`
	MaxNodes int `json:"max_nodes"`
	// Weight orders the sets of a partition: the lowest fills first. 0 selects Slurm's default.
	Weight int `json:"weight,omitzero"`
	// Features holds the features other than Name.
	Features []string `json:"features,omitempty"`
}

// IsAutoscaled reports whether the set's replica count can vary.
func (s *Set) IsAutoscaled() bool { return s.MinNodes < s.MaxNodes }

// Partition is a partition that contains only managed node sets.
type Partition struct {
	Name string `json:"name"`
	// Sets indexes Cluster.Sets.
	Sets      []int `json:"sets"`
	Default   bool  `json:"default,omitzero"`
	Exclusive bool  `json:"exclusive,omitzero"`
	// DefMemPerCPU (in MiB), MinNodes and MaxMinutes are 0 if the partition does not set them.
	DefMemPerCPU int `json:"def_mem_per_cpu,omitzero"`
	MinNodes     int `json:"min_nodes,omitzero"`
	MaxMinutes   int `json:"max_minutes,omitzero"`
	// CustomPacking is set if ChangesPacking is true for a key of the partition or of the cluster.
	CustomPacking bool `json:"custom_packing,omitzero"`
}

// Cluster is the input of the functions in this package.
type Cluster struct {
	Sets       []Set       `json:"sets"`
	Partitions []Partition `json:"partitions"`
	// Topology is the placeholders' Topology= value, or "" without a topology.
	Topology string `json:"-"`
}

// ChangesPacking reports whether a slurm.conf setting changes a job's allocation on a node in
// a way that is not visible to a submit script.
func ChangesPacking(key, value string, withGPUs bool) bool {
	isKey := func(name string) bool { return strings.EqualFold(key, name) }
	if isKey("SelectTypeParameters") {
		return !strings.Contains(strings.ToLower(value), "_memory")
	}
	return withGPUs && (isKey("DefMemPerGPU") || isKey("DefCpuPerGPU")) ||
		slices.ContainsFunc([]string{"MaxMemPerCPU", "MaxMemPerNode", "MaxCPUsPerNode", "MaxCPUsPerSocket", "MaxTasksPerNode"}, isKey)
}

// These suffixes follow a set's name. No managed pod, node set or partition has an underscore in its name.
const (
	PlaceholderSuffix     = "_shape"
	hiddenPartitionSuffix = "_nodes"
)

// BuildPlaceholderLine returns a line that declares one FUTURE node for each node that the set can have.
// Slurm validates a job's resources and features against them, and never allocates them.
func BuildPlaceholderLine(c Cluster, set int) confmap.Line {
	return appendPlaceholder(make(confmap.Line, 0, 11), &c.Sets[set], c.Topology) // inlined, so on the caller's stack
}

func appendPlaceholder(line confmap.Line, s *Set, topology string) confmap.Line {
	cpus, features := strconv.Itoa(s.CPUs), s.Name
	if len(s.Features) > 0 {
		features += "," + strings.Join(s.Features, ",")
	}
	line = append(line,
		confmap.Pair{Key: "NodeName", Value: s.Name + PlaceholderSuffix + "[0-" + strconv.Itoa(s.MaxNodes-1) + "]"},
		confmap.Pair{Key: "State", Value: "FUTURE"},
		confmap.Pair{Key: "CPUs", Value: cpus},
		confmap.Pair{Key: "Boards", Value: "1"},
		confmap.Pair{Key: "SocketsPerBoard", Value: "1"},
		confmap.Pair{Key: "CoresPerSocket", Value: cpus},
		confmap.Pair{Key: "ThreadsPerCore", Value: "1"},
		confmap.Pair{Key: "RealMemory", Value: strconv.Itoa(s.MemoryMiB)},
		confmap.Pair{Key: "Features", Value: features},
	)
	if gres := FormatGRES(s.GPUs, s.GPUType, s.GRES); gres != "" {
		line = append(line, confmap.Pair{Key: "Gres", Value: gres})
	}
	if topology != "" {
		line = append(line, confmap.Pair{Key: "Topology", Value: topology})
	}
	return line
}

// RecordsPerWorker is the number of MaxNodeCount records per worker: its own record and its placeholder's.
const RecordsPerWorker = 2

// DefaultSettings returns the slurm.conf defaults that scaling relies on.
func DefaultSettings() confmap.Map {
	// The metrics count a job that can never start as demand, which would keep nodes up indefinitely.
	return confmap.Map{
		{Key: "DependencyParameters", Values: []string{"kill_invalid_depend"}},
		{Key: "EnforcePartLimits", Values: []string{"ANY"}},
		// A pod's preStop hook sets its node down, and nothing else returns it to service.
		{Key: "ReturnToService", Values: []string{"2"}},
	}
}

// BuildHiddenPartitions returns a hidden partition, closed to jobs, for each set whose nodes a query
// counts and that has no dedicated partition. Slurm reports node states only by partition.
func BuildHiddenPartitions(c Cluster) []confmap.Line {
	var lines []confmap.Line
	for i, m := range computeMemberships(c) {
		if m.needsHiddenPartition {
			lines = append(lines, confmap.Line{
				{Key: "PartitionName", Value: m.metricsPartition}, {Key: "Nodes", Value: c.Sets[i].Name},
				{Key: "Hidden", Value: "YES"}, {Key: "State", Value: "INACTIVE"},
			})
		}
	}
	return lines
}
