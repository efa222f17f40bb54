package jobfit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/scaling/submit"
)

// A submission is the job descriptor that sbatch sends for one component.
type submission struct {
	submit.Descriptor
	gres            []gresRequest
	licensesPerTask []tresAmount
	// These are minimums, or 0.
	socketsPerNode, coresPerSocket, threadsPerCore int
}

// buildSubmission follows _opt_verify and slurm_opt_create_job_desc in Slurm's source.
// requiredNodeCount is the number of distinct hosts in --nodelist.
func buildSubmission(o options, requiredNodeCount int) (*submission, *problem) {
	s := &submission{Descriptor: submit.Descriptor{
		Partition: o.get("partition"), Reservation: o.get("reservation"), Features: o.get("constraint"),
		RequiredNodes: o.get("nodelist"), ExcludedNodes: o.get("exclude"),
		MinNodes: requiredNodeCount, Tasks: o.getNumber("ntasks"), CPUsPerTask: o.getNumber("cpus-per-task"),
		TasksPerNode: o.getNumber("ntasks-per-node"), TasksPerSocket: o.getNumber("ntasks-per-socket"),
		TasksPerCore: o.getNumber("ntasks-per-core"), TasksPerGPU: o.getNumber("ntasks-per-gpu"),
		CoreSpec: o.getNumber("core-spec"), ThreadSpec: o.getNumber("thread-spec"), SegmentSize: o.getNumber("segment"),
		MemoryPerNode: o.getNumber("mem"), MemoryPerCPU: o.getNumber("mem-per-cpu"),
		Exclusive: o.has("exclusive") && slices.Contains([]string{"", "exclusive", "allocation"}, strings.ToLower(o.get("exclusive"))),
		SpreadJob: o.has("spread-job"),
	}}
	s.AllMemory = (o.has("mem") || o.has("mem-per-cpu")) && s.MemoryPerNode+s.MemoryPerCPU == 0
	if cpus := o.getNumber("cpus-per-gpu"); cpus > 0 {
		s.CPUsPerTRES = gpuTRES + ":" + strconv.Itoa(cpus)
	}
	if memory := o.getNumber("mem-per-gpu"); memory > 0 {
		s.MemoryPerTRES = gpuTRES + ":" + strconv.Itoa(memory)
	}
	if o.has("nodes") {
		s.MinNodes, s.MaxNodes, _ = parseNodeRange(o.get("nodes"))
	}
	s.collectTRES(o)
	s.MinCPUsPerNode = max(o.getNumber("mincpus"), s.CPUsPerTask)
	s.resolveNodeShape(o)
	s.resolveCounts(o)

	newProblem := func(option, fix, format string, args ...any) (*submission, *problem) {
		return nil, &problem{code: CodeInvalidOption, option: option, cause: o.describe(option) + fmt.Sprintf(format, args...), fix: fix}
	}
	switch segment := s.SegmentSize; {
	case segment > 0 && s.MinNodes > segment && s.MinNodes%segment != 0:
		return newProblem("segment", "use a divisor of the node count", " does not divide the node count, %d", s.MinNodes)
	case s.threadsPerCore > 0 && s.TasksPerCore > s.threadsPerCore:
		return newProblem("ntasks-per-core", "decrease --ntasks-per-core", " exceeds the threads per core, %d", s.threadsPerCore)
	}
	if p := s.resolveGRES(o); p != nil {
		return nil, p
	}
	return s, nil
}

// resolveNodeShape applies --extra-node-info and --hint. sbatch ignores --hint beside an explicit shape.
func (s *submission) resolveNodeShape(o options) {
	shape, _ := parseNodeShape(o.get("extra-node-info"))
	s.socketsPerNode = cmp.Or(o.getNumber("sockets-per-node"), shape[0])
	s.coresPerSocket = cmp.Or(o.getNumber("cores-per-socket"), shape[1])
	s.threadsPerCore = cmp.Or(o.getNumber("threads-per-core"), shape[2])
	hasShape := s.socketsPerNode+s.coresPerSocket+s.threadsPerCore+s.TasksPerCore > 0 || o.has("extra-node-info")
	if !hasShape && slices.Contains([]string{"compute_bound", "nomultithread", "memory_bound"}, strings.ToLower(o.get("hint"))) {
		s.threadsPerCore = 1
	}
}

// resolveCounts derives the task, node and CPU counts from each other.
func (s *submission) resolveCounts(o options) {
	estimatedTasks := max(s.Tasks, 1)
	hasNodes, hasFixedNodes := s.MinNodes > 0, s.MaxNodes == s.MinNodes || s.MaxNodes == 0
	switch {
	case s.Tasks > 0 && hasNodes:
		if s.MaxNodes = min(s.MaxNodes, s.Tasks); s.Tasks < s.MinNodes {
			s.MinNodes, s.MaxNodes = s.Tasks, s.Tasks
		}
	case s.Tasks > 0 || !hasFixedNodes:
	case s.TasksPerNode > 0:
		estimatedTasks = multiply(max(s.MinNodes, 1), s.TasksPerNode)
	case hasNodes || o.has("extra-node-info"):
		estimatedTasks = max(s.MinNodes, 1)
		for _, factor := range []int{s.socketsPerNode, s.coresPerSocket, s.threadsPerCore} {
			if factor > 0 {
				estimatedTasks = multiply(estimatedTasks, factor)
				s.Tasks = estimatedTasks
			}
		}
	}
	if s.MinCPUs = multiply(estimatedTasks, max(s.CPUsPerTask, 1)); o.has("overcommit") {
		s.MinCPUs = max(s.MinNodes, 1)
	}
	if !hasNodes && s.Tasks > 0 && s.TasksPerNode > 0 {
		s.MinNodes = (s.Tasks + s.TasksPerNode - 1) / s.TasksPerNode
	}
}
