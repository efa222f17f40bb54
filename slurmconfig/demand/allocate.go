package demand

import (
	"math/bits"
	"slices"

	"github.com/gco-io/gcoslurm/internal/scaling/submit"
)

// amount is the part of a job that has no worker yet.
type amount struct{ minNodes, maxNodes, tasks, gpus int }

func (a amount) isSatisfied() bool { return a.minNodes <= 0 && a.tasks <= 0 && a.gpus <= 0 }

// part is the share of a job on one worker.
type part struct {
	worker                    *worker
	tasks, gpus, cpus, memory int
}

// allocation is one attempt to fit a job to the workers of an option.
type allocation struct {
	*planner
	class         *jobClass
	option        *option
	memoryPerNode int
	// id marks the workers that this job, or another component of it, already uses.
	id int
	// isRegisteredOnly excludes absent workers.
	isRegisteredOnly bool
	remaining        amount
	parts            []part
}

// allocateJob selects workers for the whole job: those of --nodelist, those that feature counts require,
// and then any. It changes no worker's resources, and returns nil if the job does not fit.
func (a *allocation) allocateJob() []part {
	a.remaining, a.parts = a.option.total, nil
	for _, w := range a.class.requiredWorkers {
		i := slices.IndexFunc(a.option.capacities, func(c submit.Capacity) bool { return &a.sets[c.Set] == w.set })
		if i < 0 || !a.addPart(w, &a.option.capacities[i]) {
			return a.rollBack()
		}
	}
	for _, feature := range a.option.featureCounts {
		missing := feature.Count
		for _, part := range a.parts {
			if len(a.class.requiredWorkers) > 0 && slices.ContainsFunc(feature.Sets, func(set int) bool { return &a.sets[set] == part.worker.set }) {
				missing--
			}
		}
		a.visitWorkers(func(w *worker, capacity *submit.Capacity) bool {
			if missing > 0 && slices.Contains(feature.Sets, capacity.Set) && a.addPart(w, capacity) {
				missing--
			}
			return missing > 0
		})
		if missing > 0 {
			return a.rollBack()
		}
	}
	return a.allocateRemaining()
}

func (a *allocation) allocateRemaining() []part {
	if !a.remaining.isSatisfied() {
		a.visitWorkers(func(w *worker, capacity *submit.Capacity) bool {
			return !a.addPart(w, capacity) || !a.remaining.isSatisfied()
		})
	}
	if !a.remaining.isSatisfied() {
		return a.rollBack()
	}
	return a.parts
}

func (a *allocation) rollBack() []part {
	for _, part := range a.parts {
		part.worker.usedBy = 0
	}
	return nil
}

// visitWorkers calls visit for the registered workers of each set in fill order, because Slurm starts
// a job on them at once, and then for the absent ones. It stops when visit returns false.
func (a *allocation) visitWorkers(visit func(*worker, *submit.Capacity) bool) {
	const significantBits = 4 // jobs whose memory differs by under an eighth share cursors
	shift := max(bits.Len(uint(a.memoryPerNode))-significantBits, 0)
	memoryBound, setCount := a.memoryPerNode>>shift<<shift, len(a.option.capacities)
	cursors := a.option.cursors[memoryBound]
	if cursors == nil {
		cursors = make([]int32, 2*setCount)
		a.option.cursors[memoryBound] = cursors
	}
	for i := range cursors {
		capacity := &a.option.capacities[i%setCount]
		set := &a.sets[capacity.Set]
		workers := set.workers[:set.registeredCount]
		if i >= setCount {
			if a.isRegisteredOnly || set.skippedBy == a.id {
				continue
			}
			workers = set.workers[set.registeredCount:]
		}
		for ; int(cursors[i]) < len(workers); cursors[i]++ {
			if _, fits := a.fitPart(&workers[cursors[i]], capacity, a.option.total, memoryBound); fits {
				break
			}
		}
		for n := int(cursors[i]); n < len(workers); n++ {
			if !visit(&workers[n], capacity) {
				return
			}
		}
	}
}

func (a *allocation) addPart(w *worker, capacity *submit.Capacity) bool {
	if w.usedBy == a.id || a.remaining.maxNodes < 1 {
		return false
	}
	part, fits := a.fitPart(w, capacity, a.remaining, a.memoryPerNode)
	if fits {
		r := a.remaining
		a.remaining = amount{r.minNodes - 1, r.maxNodes - 1, r.tasks - part.tasks, r.gpus - part.gpus}
		w.usedBy, a.parts = a.id, append(a.parts, part)
	}
	return fits
}

// canUse reports whether the class may run on w once w has free resources. A reservation may cover
// only some cores or be magnetic, so a worker in another one counts as usable until it has registered.
func (c *jobClass) canUse(w *worker) bool {
	return !w.isUnavailable && (w.reservation == "" || w.reservation == c.reservation || w.isAbsent()) && (c.excludedWorkers == nil || !c.excludedWorkers[w])
}

// fitPart returns the largest part of remaining that fits the free resources of w. It reports false
// if there is none, or if the rest would not fit the nodes that the job may still use.
func (a *allocation) fitPart(w *worker, capacity *submit.Capacity, remaining amount, memoryPerNode int) (part, bool) {
	c := a.class
	cpus := min(capacity.CPUs, w.cpus)
	if cpus < max(c.CPUsPerNode, c.CPUsPerTask) || w.memory < memoryPerNode || a.option.isExclusive && !w.isEmpty || !c.canUse(w) {
		return part{}, false
	}
	if a.option.isReservedOnly && w.reservation != c.reservation {
		return part{}, false
	}
	if capacity.MemoryPerCPU > 0 {
		cpus = min(cpus, w.memory/capacity.MemoryPerCPU)
	}
	tasks, gpus := min(capacity.Tasks, cpus/c.CPUsPerTask), min(capacity.GPUs, w.gpus)
	if c.CPUsPerGPU > 0 {
		gpus = min(gpus, cpus/c.CPUsPerGPU)
	}
	if c.MemoryPerGPU > 0 {
		gpus = min(gpus, w.memory/c.MemoryPerGPU)
	}
	for _, request := range c.GRES {
		free := w.gres[w.set.indexGRES(request.Name)] // the script has checked that the set has it
		if free < max(request.PerNode, 1) {
			return part{}, false
		}
		if request.PerTask > 0 {
			tasks = min(tasks, free/request.PerTask)
		}
	}

	// Each further node of minNodes needs a task, and a GPU if the job has a GPU total.
	reserved := max(remaining.minNodes-1, 0)
	if c.TasksPerGPU > 0 {
		gpus = min(gpus, tasks/c.TasksPerGPU)
	}
	tasks = min(tasks, max(remaining.tasks-reserved, 1))
	switch {
	case c.GPUsPerTask > 0:
		tasks = min(tasks, gpus/c.GPUsPerTask)
		gpus = tasks * c.GPUsPerTask
	case c.GPUsPerNode > 0:
		if gpus < c.GPUsPerNode {
			return part{}, false
		}
		gpus = c.GPUsPerNode
	case c.GPUs > 0:
		if gpus = min(gpus, max(remaining.gpus-reserved, 1)); gpus < 1 {
			return part{}, false
		}
		if c.TasksPerGPU > 0 {
			tasks = gpus * c.TasksPerGPU
		}
	default:
		gpus = 0
	}
	laterNodes := remaining.maxNodes - 1
	if tasks < 1 || cpus < c.CPUsPerNode || remaining.tasks-tasks > laterNodes*a.option.maxTasks || remaining.gpus-gpus > laterNodes*a.option.maxGPUs {
		return part{}, false
	}
	cpus = max(c.CPUsPerNode, tasks*c.CPUsPerTask, gpus*c.CPUsPerGPU)
	return part{w, tasks, gpus, cpus, memoryPerNode + cpus*capacity.MemoryPerCPU + gpus*c.MemoryPerGPU}, true
}

// commitParts subtracts the parts from their workers, and raises the replica counts to include them.
func (a *allocation) commitParts(job *Job) {
	for _, part := range a.parts {
		w := part.worker
		w.cpus, w.memory, w.gpus, w.isEmpty = w.cpus-part.cpus, w.memory-part.memory, w.gpus-part.gpus, false
		if a.option.isExclusive {
			w.cpus = 0
		}
		for _, request := range a.class.GRES {
			w.gres[w.set.indexGRES(request.Name)] -= max(request.PerNode, request.PerTask*part.tasks, request.PerJob)
		}
		w.retain()
		w.set.result.PendingJobs = appendJobID(w.set.result.PendingJobs, job.ID)
	}
}
