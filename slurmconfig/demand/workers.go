package demand

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/scaling"
)

// nodeSet is the planned state of a node set.
type nodeSet struct {
	*scaling.Set
	// workers is in the order in which the operator keeps and creates pods: busy workers, idle
	// workers by ordinal, then absent workers by ordinal. So using workers[i] needs i+1 replicas.
	workers         []worker
	registeredCount int
	// lastRegistration is the latest start time of a worker.
	lastRegistration int64
	// spareCount is added to result.Replicas for jobs that have been pending unexpectedly long.
	spareCount int
	// skippedBy is the ID of the allocation that may not use this set's absent workers.
	skippedBy int
	result    NodeSet
}

// worker is a registered node, or an absent one that a higher replica count would create.
type worker struct {
	set     *nodeSet
	index   int
	ordinal int
	// cpus, memory, gpus and gres are the free amounts. gres is parallel to set.GRES.
	cpus, memory, gpus int
	gres               []int
	isBusy, isEmpty    bool
	isUnavailable      bool
	reservation        string
	// changeTime is when the worker last registered or released resources.
	changeTime int64
	// usedBy is the ID of the last allocation that has a part on this worker.
	usedBy int
}

func (w *worker) isAbsent() bool { return w.index >= w.set.registeredCount }

// retain raises the replica count so that it includes w.
func (w *worker) retain() { w.set.result.Replicas = max(w.set.result.Replicas, w.index+1) }

func (s *nodeSet) newWorker(ordinal int) worker {
	gres := collections.Map(s.GRES, func(resource scaling.GRES) int { return resource.Count })
	return worker{set: s, ordinal: ordinal, cpus: s.CPUs, memory: s.MemoryMiB, gpus: s.GPUs, gres: gres, isEmpty: true}
}

func (s *nodeSet) summarize() NodeSet {
	result := s.result
	result.Replicas = min(max(result.Replicas+s.spareCount, s.MinNodes), s.MaxNodes)
	slices.Sort(result.RunningJobs)
	slices.Sort(result.PendingJobs)
	return result
}

func appendJobID(ids []int, id int) []int {
	if len(ids) > 0 && ids[len(ids)-1] == id {
		return ids
	}
	return append(ids, id)
}

// loadWorkers builds each set's workers from the node records and the jobs that have an allocation.
func (p *planner) loadWorkers(state *State) {
	p.sets, p.setsByName = make([]nodeSet, len(p.spec.Sets)), make(map[string]*nodeSet, len(p.spec.Sets))
	for i := range p.sets {
		set := &p.spec.Sets[i]
		p.sets[i] = nodeSet{Set: set, result: NodeSet{Name: set.Name, RunningJobs: []int{}, PendingJobs: []int{}}}
		p.setsByName[set.Name] = &p.sets[i]
	}
	p.workersByName = make(map[string]*worker, len(state.Nodes))
	var names []string
	for i := range state.Nodes {
		node := &state.Nodes[i]
		if set := p.findSet(node); set != nil && hasPod(node) && p.workersByName[node.Name] == nil {
			p.workersByName[node.Name], names = new(set.loadWorker(node)), append(names, node.Name)
		}
	}
	for i := range state.Jobs {
		p.loadAllocation(&state.Jobs[i])
	}
	slices.SortStableFunc(names, func(a, b string) int { return compareRetention(p.workersByName[a], p.workersByName[b]) })
	for _, name := range names {
		w := p.workersByName[name]
		w.index = len(w.set.workers)
		w.set.workers = append(w.set.workers, *w)
	}
	for i := range p.sets {
		p.sets[i].addAbsentWorkers()
	}
	for name, w := range p.workersByName {
		p.workersByName[name] = &w.set.workers[w.index]
	}
	// The record of a deleted pod stays in its reservation.
	for i := range state.Nodes {
		if node := &state.Nodes[i]; node.Reservation != "" {
			for _, w := range p.findWorkers(node.Name) {
				w.reservation = node.Reservation
			}
		}
	}
}

// compareRetention orders workers by how long the operator keeps them during scale-in.
func compareRetention(a, b *worker) int {
	switch {
	case a.isBusy == b.isBusy:
		return cmp.Compare(a.ordinal, b.ordinal)
	case a.isBusy:
		return -1
	}
	return 1
}

// findSet identifies a node by its features, because a worker on the host network has its machine's name.
func (p *planner) findSet(node *Node) *nodeSet {
	for _, feature := range node.Features {
		if set := p.setsByName[feature]; set != nil {
			return set
		}
	}
	return nil
}

// hasPod reports false for a placeholder, and for the record that a deleted pod leaves.
func hasPod(node *Node) bool {
	isDeleted := slices.Contains(node.State, "DOWN") && strings.HasPrefix(node.Reason, "slurm-operator:")
	return !isDeleted && !slices.Contains(node.State, "FUTURE")
}

func (s *nodeSet) loadWorker(node *Node) worker {
	_, ordinal := splitWorkerName(node.Name)
	w := s.newWorker(ordinal)
	// A node keeps the size with which it first registered.
	w.cpus = min(w.cpus, cmp.Or(node.CPUs.toCount(), w.cpus)) - node.AllocatedCPUs.toCount()
	w.memory = min(w.memory, cmp.Or(node.Memory.toCount(), w.memory)) - node.AllocatedMemory.toCount()
	for name, count := range parseUsedGRES(node.UsedGRES) {
		if name == "gpu" {
			w.gpus -= count
		} else if i := s.indexGRES(name); i >= 0 {
			w.gres[i] -= count
		}
	}
	if node.Owner != "" { // only one user's jobs can share it
		w.cpus = 0
	}
	w.isEmpty = node.AllocatedCPUs <= 0
	w.isBusy = !w.isEmpty || slices.Contains(node.State, "COMPLETING")
	w.isUnavailable = node.StartTime <= 0 || slices.ContainsFunc(node.State, isUnavailableState)
	w.reservation, w.changeTime = node.Reservation, int64(max(node.StartTime, node.LastBusy))
	s.lastRegistration = max(s.lastRegistration, int64(node.StartTime))
	return w
}

func (s *nodeSet) indexGRES(name string) int {
	return slices.IndexFunc(s.GRES, func(resource scaling.GRES) bool { return resource.Name == name })
}

var availableStates = []string{"IDLE", "MIXED", "ALLOCATED", "COMPLETING", "PLANNED", "RESERVED", "MAINTENANCE", "DYNAMIC_NORM", "DYNAMIC_FUTURE", "CLOUD"}

func isUnavailableState(state string) bool { return !slices.Contains(availableStates, state) }

// loadAllocation records a job on the workers that it occupies or has released.
func (p *planner) loadAllocation(job *Job) {
	hosts, err := confmap.Hosts(job.Nodes)
	if job.Nodes == "" || err != nil {
		return
	}
	isActive := isActiveJob(job)
	for host := range hosts {
		switch w := p.workersByName[host]; {
		case w == nil:
		case isActive: // a suspended job has no allocated CPUs
			w.isBusy, w.set.result.RunningJobs = true, appendJobID(w.set.result.RunningJobs, job.ID)
		default:
			w.changeTime = max(w.changeTime, int64(job.EndTime))
		}
	}
}

// addAbsentWorkers extends the registered workers to MaxNodes.
func (s *nodeSet) addAbsentWorkers() {
	s.registeredCount = len(s.workers)
	isRegistered := make(map[int]bool, len(s.workers))
	for i := range s.workers {
		w := &s.workers[i]
		if isRegistered[w.ordinal] = true; w.isBusy {
			s.result.BusyWorkers++
		}
		if w.isUnavailable {
			s.result.UnavailableWorkers++
		}
	}
	s.result.Replicas = s.result.BusyWorkers
	s.workers = slices.Grow(s.workers, max(s.MaxNodes-len(s.workers), 0))
	for ordinal := 0; len(s.workers) < s.MaxNodes; ordinal++ {
		if !isRegistered[ordinal] {
			w := s.newWorker(ordinal)
			w.index = len(s.workers)
			s.workers = append(s.workers, w)
		}
	}
}

// splitWorkerName splits "SET-ORDINAL". The ordinal is -1 for any other name.
func splitWorkerName(name string) (set string, ordinal int) {
	set, suffix, _ := strings.CutLast(name, "-")
	if ordinal, err := strconv.Atoi(suffix); err == nil {
		return set, ordinal
	}
	return "", -1
}

// findWorkers returns the registered and absent workers in a hostlist.
func (p *planner) findWorkers(hostlist string) (workers []*worker) {
	hosts, err := confmap.Hosts(hostlist)
	if hostlist == "" || err != nil {
		return nil
	}
	for host := range hosts {
		setName, ordinal := splitWorkerName(host)
		if w := p.workersByName[host]; w != nil {
			workers = append(workers, w)
		} else if set := p.setsByName[setName]; set != nil {
			absent := set.workers[set.registeredCount:]
			if i, found := slices.BinarySearchFunc(absent, ordinal, func(w worker, ordinal int) int { return cmp.Compare(w.ordinal, ordinal) }); found {
				workers = append(workers, &absent[i])
			}
		}
	}
	return workers
}
