package demand

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/scaling/submit"
)

// jobClass is what jobs have in common whose requests the submit script cannot distinguish.
type jobClass struct {
	submit.Request
	isExclusive     bool
	reservation     string
	requiredWorkers []*worker
	excludedWorkers map[*worker]bool
	// options is empty if no node set can run the jobs.
	options []*option
	// reservedOptions are the options restricted to the workers in reservation.
	reservedOptions []*option
	// saturatedMemory is the lowest memory per node with which a job of the class did not fit.
	saturatedMemory int
	// awaitedSets are the sets that keep workers for the jobs that did not fit.
	awaitedSets []*nodeSet
}

// option is one partition, and one alternative of a constraint, in which a class can run.
type option struct {
	// capacities is in fill order.
	capacities    []submit.Capacity
	featureCounts []submit.FeatureCount
	total         amount
	// maxTasks and maxGPUs are the maximums of capacities.
	maxTasks, maxGPUs int
	isExclusive       bool
	// isReservedOnly excludes the workers outside the class's reservation.
	isReservedOnly bool
	// cursors maps a lower bound of the memory per node to the index of the first worker that may
	// still fit, for each range that visitWorkers scans. Free resources only decrease, so no worker
	// before a cursor can fit again.
	cursors map[int][]int32
}

type classKey struct {
	descriptor                                submit.Descriptor
	estimatedNodes                            int
	reservation, requiredNodes, excludedNodes string
}

// classifyJob returns a job's class, and its memory per node in MiB or 0.
func (p *planner) classifyJob(job *Job) (class *jobClass, memoryPerNode int, err error) {
	key := classKey{p.buildDescriptor(job), job.NodeCount.toCount(), job.Reservation, job.RequiredNodes, job.ExcludedNodes}
	// The script compares the memory only with the node sets' sizes, so rounding it up to one of them bounds the classes.
	memoryPerNode = key.descriptor.MemoryPerNode
	if i, _ := slices.BinarySearch(p.memorySizes, memoryPerNode); memoryPerNode > 0 && i < len(p.memorySizes) {
		key.descriptor.MemoryPerNode = p.memorySizes[i]
	}
	if key.descriptor.AllMemory {
		key.descriptor.Exclusive = true
	}
	if class = p.classes[key]; class == nil {
		class, err = p.newClass(key)
		p.classes[key] = class
	}
	return class, memoryPerNode, err
}

// buildDescriptor reconstructs the request from a job record, in which Slurm has filled in defaults.
func (p *planner) buildDescriptor(job *Job) submit.Descriptor {
	d := submit.Descriptor{
		Partition: p.filterPartitions(job), Features: job.Features,
		MinNodes: cmp.Or(lookupTRES(job.RequestedTRES, "node"), job.NodeCount.toCount()), MaxNodes: job.MaxNodes.toCount(),
		MinCPUs: job.CPUs.toCount(), MinCPUsPerNode: job.MinCPUsPerNode.toCount(), CPUsPerTask: job.CPUsPerTask.toCount(),
		TasksPerNode: job.TasksPerNode.toCount(), TasksPerSocket: job.TasksPerSocket.toCount(), TasksPerGPU: job.TasksPerGPU.toCount(),
		TRESPerJob: job.TRESPerJob, TRESPerNode: job.TRESPerNode, TRESPerSocket: job.TRESPerSocket, TRESPerTask: job.TRESPerTask,
		CPUsPerTRES: job.CPUsPerTRES, MemoryPerTRES: job.MemoryPerTRES, SpreadJob: slices.Contains(job.Flags, "SPREAD_JOB"),
		// Sharing only with the same user, label or topology is treated as no sharing.
		Exclusive: slices.ContainsFunc(job.Shared, func(mode string) bool { return mode != "oversubscribe" }),
	}
	if slices.Contains(job.Flags, "EXACT_TASK_COUNT_REQUESTED") {
		d.Tasks = job.Tasks.toCount()
	}
	switch {
	case job.MemoryPerTRES != "": // the other memory fields then hold a derived value
	case job.MemoryPerNode > 0:
		d.MemoryPerNode = job.MemoryPerNode.toCount()
	case job.MemoryPerCPU <= 0:
		d.AllMemory = true
	case slices.Contains(job.Flags, "EXACT_MEMORY_REQUESTED") || !strings.Contains(job.Partition, ","):
		d.MemoryPerCPU = job.MemoryPerCPU.toCount() // otherwise each partition's default applies
	}
	return d
}

// filterPartitions removes from a job's list the partitions whose MaxTime it exceeds, unless none would remain.
func (p *planner) filterPartitions(job *Job) string {
	if !strings.Contains(job.Partition, ",") {
		return job.Partition
	}
	minutes := cmp.Or(job.TimeMinimum, job.TimeLimit).toCount()
	names := slices.DeleteFunc(strings.Split(job.Partition, ","), func(name string) bool {
		partition := p.partitionsByName[name]
		return partition != nil && partition.MaxMinutes > 0 && minutes > partition.MaxMinutes
	})
	return cmp.Or(strings.Join(names, ","), job.Partition)
}

func (p *planner) newClass(key classKey) (_ *jobClass, err error) {
	if p.runner == nil {
		if p.runner, err = submit.NewRunner(p.spec.Cluster); err != nil {
			return nil, err
		}
	}
	d := key.descriptor
	result, err := p.runner.Submit(d)
	if err == nil && result.Rejection != "" {
		// Slurm accepted the job, so the reconstructed CPU and task counts are in doubt. Request whole nodes.
		d = submit.Descriptor{
			Partition: d.Partition, Features: d.Features, MinNodes: max(d.MinNodes, key.estimatedNodes), Exclusive: true,
			MemoryPerNode: max(d.MemoryPerNode, 1), TRESPerJob: d.TRESPerJob, TRESPerNode: d.TRESPerNode,
		}
		result, err = p.runner.Submit(d)
	}
	if err != nil {
		return nil, err
	}
	class := &jobClass{
		Request: result.Request, isExclusive: d.Exclusive, reservation: key.reservation,
		requiredWorkers: p.findWorkers(key.requiredNodes), saturatedMemory: math.MaxInt,
	}
	if key.excludedNodes != "" {
		class.excludedWorkers = collections.ToSet(p.findWorkers(key.excludedNodes))
	}
	class.options = collections.Map(result.Fits, func(fit submit.Fit) *option { return p.newOption(class, fit, key.estimatedNodes) })
	slices.SortStableFunc(class.options, func(a, b *option) int {
		first, second := p.sets[a.capacities[0].Set], p.sets[b.capacities[0].Set]
		return cmp.Or(cmp.Compare(max(first.Weight, 1), max(second.Weight, 1)), cmp.Compare(first.GPUs, second.GPUs))
	})
	if class.reservation != "" {
		for _, o := range class.options {
			reserved := *o
			reserved.isReservedOnly, reserved.cursors = true, map[int][]int32{}
			class.reservedOptions = append(class.reservedOptions, &reserved)
		}
	}
	return class, nil
}

func (p *planner) newOption(class *jobClass, fit submit.Fit, estimatedNodes int) *option {
	o := &option{capacities: fit.Capacities, featureCounts: fit.FeatureCounts, cursors: map[int][]int32{}}
	ranks := p.fillRanks[fit.Partition]
	slices.SortFunc(o.capacities, func(a, b submit.Capacity) int { return cmp.Compare(ranks[a.Set], ranks[b.Set]) })
	for _, capacity := range o.capacities {
		o.maxTasks, o.maxGPUs = max(o.maxTasks, capacity.Tasks), max(o.maxGPUs, capacity.GPUs)
	}
	o.isExclusive = class.isExclusive || p.partitionsByName[fit.Partition].Exclusive

	o.total = amount{minNodes: max(fit.MinNodes, len(class.requiredWorkers)), tasks: class.Tasks, gpus: class.GPUs}
	if class.Inexact && len(fit.FeatureCounts) == 0 {
		o.total.minNodes = max(o.total.minNodes, estimatedNodes)
	}
	// Without a task count, or with --overcommit, the CPU count determines the allocation.
	if cpuTasks := (class.CPUs + class.CPUsPerTask - 1) / class.CPUsPerTask; class.CPUsPerGPU == 0 && (class.Tasks == 0 || class.IsOvercommitted) {
		o.total.tasks = cpuTasks
	}
	o.total.maxNodes = max(o.total.minNodes, cmp.Or(class.MaxNodes, max(o.total.tasks, o.total.gpus)))
	return o
}
