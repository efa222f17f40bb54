package demand

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/scaling/submit"
)

const (
	// stallSeconds is the wait after which a job's workers count as not arriving at all.
	stallSeconds = 3 * startupSeconds
	// maxSpareWorkers bounds the cost of a job that Slurm never starts.
	maxSpareWorkers = 3
	// maxExactClasses bounds the runs of the submit script for jobs whose node sets cannot scale up further.
	maxExactClasses = 1024
)

// planner holds the state of one computation.
type planner struct {
	spec *Spec
	now  int64
	// runner is nil until a job needs it.
	runner *submit.Runner
	limits *limits

	sets             []nodeSet
	setsByName       map[string]*nodeSet
	workersByName    map[string]*worker
	partitionsByName map[string]*scaling.Partition
	// fillRanks maps a partition's name and a set's index to the set's position in the fill order.
	fillRanks map[string]map[int]int
	// memorySizes lists the sets' memory in ascending order.
	memorySizes []int
	classes     map[classKey]*jobClass

	// allocationID is that of the last job, and hetJobID is that job's, or 0.
	allocationID int
	hetJobID     Number
	charges      []charge
}

func newPlanner(spec *Spec, state *State, now int64) *planner {
	p := &planner{
		spec: spec, now: now, limits: newLimits(spec, state), classes: map[classKey]*jobClass{},
		partitionsByName: map[string]*scaling.Partition{}, fillRanks: map[string]map[int]int{},
	}
	for i := range spec.Partitions {
		partition := &spec.Partitions[i]
		order, ranks := slices.Clone(partition.Sets), map[int]int{}
		spec.SortByWeight(order)
		for rank, set := range order {
			ranks[set] = rank
		}
		p.partitionsByName[partition.Name], p.fillRanks[partition.Name] = partition, ranks
	}
	p.memorySizes = collections.Map(spec.Sets, func(set scaling.Set) int { return set.MemoryMiB })
	slices.Sort(p.memorySizes)
	p.loadWorkers(state)
	return p
}

// planJob adds the demand of a pending job record, which for an array is that of each task that limits allow.
func (p *planner) planJob(job *Job) error {
	if len(p.classes) > maxExactClasses && !p.canScaleUp(job) {
		return nil
	}
	class, memoryPerNode, err := p.classifyJob(job)
	if err != nil || len(class.options) == 0 {
		return err
	}
	for range countArrayTasks(job.ArrayTasks) {
		var isAllowed bool
		if p.charges, isAllowed = p.limits.appendCharges(p.charges[:0], job, class); !isAllowed {
			break
		}
		if job.HetJobID == 0 || job.HetJobID != p.hetJobID { // components share the ID, so they get different workers
			p.allocationID++
		}
		p.hetJobID = job.HetJobID
		a := allocation{planner: p, class: class, memoryPerNode: memoryPerNode, id: p.allocationID}
		// The snapshot does not show whether a reservation has the flag FLEX or ANY_NODES, so other workers are the fallback.
		if memoryPerNode >= class.saturatedMemory || !a.allocateAnyOption(class.reservedOptions) && !a.allocateAnyOption(class.options) {
			a.awaitBusyWorkers(job)
			break
		}
		a.commitParts(job)
		isStalled := a.addFallbacks(job)
		for _, charge := range p.charges {
			charge.apply(class, isStalled)
		}
	}
	return nil
}

// canScaleUp reports whether any node set of a job's partitions is below its maximum size.
func (p *planner) canScaleUp(job *Job) bool {
	for name := range strings.SplitSeq(job.Partition, ",") {
		partition := p.partitionsByName[name]
		if partition != nil && slices.ContainsFunc(partition.Sets, func(i int) bool { return p.sets[i].result.Replicas < p.sets[i].MaxNodes }) {
			return true
		}
	}
	return false
}

// allocateAnyOption prefers an option in which the job can start on registered workers.
func (a *allocation) allocateAnyOption(options []*option) bool {
	for _, a.isRegisteredOnly = range []bool{true, false} {
		for _, a.option = range options {
			if (len(options) > 1 || !a.isRegisteredOnly) && a.allocateJob() != nil {
				a.isRegisteredOnly = false
				return true
			}
		}
	}
	return false
}

// awaitBusyWorkers handles a job that does not fit beside the jobs before it. Slurm reserves only
// nodes that exist, so the sets keep enough workers for it; otherwise smaller jobs could starve it.
func (a *allocation) awaitBusyWorkers(job *Job) {
	class, o := a.class, a.class.options[0]
	if isHeterogeneous := job.HetJobID != 0; isHeterogeneous || class.awaitedSets == nil {
		class.awaitedSets = []*nodeSet{}
		for _, w := range class.requiredWorkers {
			w.retain()
			class.awaitedSets = append(class.awaitedSets, w.set)
		}
		nodeCount := o.total.minNodes - len(class.requiredWorkers)
		for _, capacity := range o.capacities {
			if nodeCount <= 0 {
				break
			}
			set, limit := &a.sets[capacity.Set], nodeCount
			if isHeterogeneous { // the other components need workers at the same time
				limit = math.MaxInt
			}
			count := set.retainWorkers(class, limit)
			class.awaitedSets = append(class.awaitedSets, set)
			// Workers that are too small for an equal share, or are missing a counted feature, may not replace later ones.
			if nodes := o.total.minNodes; !isHeterogeneous && len(o.featureCounts) == 0 && capacity.Tasks*nodes >= o.total.tasks && capacity.GPUs*nodes >= o.total.gpus {
				nodeCount -= count
			}
		}
	}
	if job.HetJobID == 0 {
		class.saturatedMemory = min(class.saturatedMemory, a.memoryPerNode)
	}
	for _, set := range class.awaitedSets {
		set.result.PendingJobs = appendJobID(set.result.PendingJobs, job.ID)
	}
}

// retainWorkers raises the replica count to include up to limit workers that class can use, and returns their number.
func (s *nodeSet) retainWorkers(class *jobClass, limit int) (count int) {
	for i := 0; i < len(s.workers) && count < limit; i++ {
		if w := &s.workers[i]; class.canUse(w) {
			w.retain()
			count++
		}
	}
	return count
}

// addFallbacks requests further workers for a job that should have started on the committed parts.
// A snapshot shows neither that a set gets no machines nor that a worker is degraded, only the wait.
// It reports whether the wait has reached stallSeconds.
func (a *allocation) addFallbacks(job *Job) (isStalled bool) {
	hasAbsentWorker := slices.ContainsFunc(a.parts, func(p part) bool { return p.worker.isAbsent() })
	since := int64(job.EligibleTime)
	for _, charge := range a.charges {
		since = max(since, charge.findUnblockTime())
	}
	for _, part := range a.parts {
		if w := part.worker; w.isAbsent() {
			since = max(since, w.set.lastRegistration)
		} else if !hasAbsentWorker {
			since = max(since, w.changeTime)
		}
	}
	wait := a.now - since
	if job.EligibleTime <= 0 || wait < startupSeconds {
		return false
	}
	// A pod that never starts occupies a replica, so the set needs one more. Each doubling of the wait adds another.
	for _, part := range a.parts {
		set := part.worker.set
		set.spareCount = max(set.spareCount, min(bits.Len64(uint64(wait/stallSeconds)), maxSpareWorkers))
	}
	if hasAbsentWorker {
		a.requestFallbackWorkers(job, wait)
	} else {
		for _, a.option = range a.class.options {
			if a.allocateJob() != nil {
				a.commitParts(job)
			}
		}
	}
	return wait >= stallSeconds
}

// requestFallbackWorkers also requests the parts on absent workers from the following sets and options. Each
// multiple of startupSeconds in wait doubles the number of attempts.
func (a *allocation) requestFallbackWorkers(job *Job, wait int64) {
	untried := slices.DeleteFunc(slices.Clone(a.class.options), func(o *option) bool { return o == a.option })
	for attempt := uint(1); wait >= int64(startupSeconds*bits.Len(attempt)); attempt++ {
		a.remaining = amount{maxNodes: a.remaining.maxNodes}
		for _, part := range a.parts {
			if r := a.remaining; part.worker.isAbsent() {
				a.remaining = amount{r.minNodes + 1, r.maxNodes + 1, r.tasks + part.tasks, r.gpus + part.gpus}
				part.worker.set.skippedBy = a.id
			}
		}
		if a.parts = nil; a.remaining.isSatisfied() {
			return
		}
		parts := a.allocateRemaining()
		for ; parts == nil && len(untried) > 0; untried = untried[1:] {
			a.option = untried[0]
			parts = a.allocateJob()
		}
		if parts == nil {
			return
		}
		a.commitParts(job)
	}
}
