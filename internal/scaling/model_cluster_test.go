package scaling_test

import (
	"cmp"
	"slices"

	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/testkit/promtest"
	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

// slotsPerNode is the number of the smallest jobs that fit on one node.
const slotsPerNode = 4

// job is a request and its state. Times are in seconds.
type job struct {
	partition        int
	nodes, slots     int    // slots on each node
	requiredSet      string // the only set that can run it, or "" for any
	submit, duration int
	end              int // a fixed end time, which overrides duration
	heldUntil        int // the job is held from submission until this time
	beginTime        int
	dependency       *job // a dependency, or the preceding task in a throttled array

	pods              []*pod
	eligibleTime      int
	done              bool
	waitSeconds       int // while eligible
	starvationSeconds int // the current wait during which its sets could have scaled up
}

func (j *job) isDependent() bool { return j.dependency != nil && !j.dependency.done }

type pod struct {
	ordinal, releaseTime   int
	readyAt, used          int
	terminating, unhealthy bool // drained by the operator, or by a health check
}

// pool contains a node set's pods.
type pool struct {
	scaling.Set
	*autoscaler       // nil for a fixed set
	pods              []*pod
	noMachines        bool // its pods never start
	firstPodUnhealthy bool // its first pod is drained as soon as it joins
	seconds           int  // the total lifetime of its pods
	busySeconds       int
}

// simulation is the operator, Slurm and Prometheus around the autoscalers.
type simulation struct {
	partitions  []scaling.Partition // each with its sets in the order of weight
	pools       []*pool
	unsubmitted []*job // in the order of submission
	queue       []*job

	stepSeconds, bootSeconds, scrapeInterval int
	scrapePhase, pollPhase, hpaPhase         int
	outageStart, outageEnd                   int
	// exporter computes the gauges until exporterEnd. It is nil without an exporter.
	exporter    func() demand.Result
	exporterEnd int
	duplicated  bool

	slurmSeries, exporterSeries promtest.Scrape // the latest scrapes
	store                       promtest.Store
	now                         int
	starvationSeconds           int // the maximum of any job
}

func (sim *simulation) step() {
	sim.scheduleJobs()
	isDue := func(every, phase int) bool { return sim.now%every == phase }
	// The exporter polls, and is scraped, every 5 seconds. Only the sample before each read of the HPA matters.
	isExporterDue, isScrapeDue := sim.exporter != nil && isDue(15, (sim.hpaPhase+15-sim.stepSeconds)%15), isDue(sim.scrapeInterval, sim.scrapePhase)
	if isScrapeDue {
		sim.slurmSeries = sim.scrape()
	}
	if isExporterDue {
		sim.exporterSeries = sim.scrapeExporter()
	}
	if isScrapeDue || isExporterDue {
		sim.store.Add(sim.now, sim.slurmSeries, sim.exporterSeries)
	}
	for _, p := range sim.pools {
		replicas := p.MinNodes
		if p.autoscaler != nil {
			if isDue(p.PollingInterval, sim.pollPhase) {
				p.pollTrigger(&sim.store, sim.now)
			}
			if isDue(15, sim.hpaPhase) {
				p.syncReplicas(&sim.store, sim.now, len(p.pods), p.countPods(func(n *pod) bool { return n.readyAt <= sim.now }))
			}
			replicas = p.replicas
		}
		sim.reconcilePods(p, replicas)
		p.seconds += sim.stepSeconds * len(p.pods)
		p.busySeconds += sim.stepSeconds * p.countPods(func(n *pod) bool { return n.used > 0 })
	}
	sim.now += sim.stepSeconds
}

func (p *pool) countPods(matches func(*pod) bool) (n int) {
	for _, node := range p.pods {
		if matches(node) {
			n++
		}
	}
	return n
}

// reconcilePods creates pods, or deletes the newest idle ones and drains busy ones until their jobs end.
func (sim *simulation) reconcilePods(p *pool, replicas int) {
	for len(p.pods) < replicas {
		n := &pod{readyAt: sim.now + sim.bootSeconds, unhealthy: p.firstPodUnhealthy}
		for slices.ContainsFunc(p.pods, func(other *pod) bool { return other.ordinal == n.ordinal }) {
			n.ordinal++
		}
		if p.noMachines {
			n.readyAt = never
		} else if sim.now == 0 {
			n.readyAt = 0
		}
		p.pods, p.firstPodUnhealthy = append(p.pods, n), false
	}
	for i := len(p.pods) - 1; i >= 0 && len(p.pods) > replicas; i-- {
		if p.pods[i].used == 0 {
			p.pods = slices.Delete(p.pods, i, i+1)
		}
	}
	for i, n := range p.pods {
		n.terminating = i >= replicas
	}
}

const never = 1 << 30

// scheduleJobs starts every job that fits, oldest first. Slurm cannot reserve nodes that do not exist
// yet, so small jobs may overtake a large one.
func (sim *simulation) scheduleJobs() {
	for len(sim.unsubmitted) > 0 && sim.unsubmitted[0].submit <= sim.now {
		sim.queue, sim.unsubmitted = append(sim.queue, sim.unsubmitted[0]), sim.unsubmitted[1:]
	}
	sim.queue = slices.DeleteFunc(sim.queue, func(j *job) bool {
		j.done = j.end > 0 && j.end <= sim.now
		for i := 0; j.done && i < len(j.pods); i++ {
			j.pods[i].used, j.pods[i].releaseTime = j.pods[i].used-j.slots, sim.now
		}
		return j.done
	})
	for _, j := range sim.queue {
		if j.pods != nil || sim.now < max(j.heldUntil, j.beginTime) || j.isDependent() {
			continue
		}
		j.eligibleTime = cmp.Or(j.eligibleTime, sim.now)
		capacity := sim.startJob(j)
		if j.pods != nil {
			continue
		}
		j.waitSeconds, j.starvationSeconds = j.waitSeconds+sim.stepSeconds, j.starvationSeconds+sim.stepSeconds
		if capacity < j.nodes {
			j.starvationSeconds = 0
		}
		sim.starvationSeconds = max(sim.starvationSeconds, j.starvationSeconds)
	}
}

// startJob starts j if it fits, and returns the number of nodes that could run it at MaxNodes.
func (sim *simulation) startJob(j *job) (capacity int) {
	var free []*pod
	for _, set := range sim.partitions[j.partition].Sets {
		p := sim.pools[set]
		if p.noMachines || j.requiredSet != "" && j.requiredSet != p.Name {
			continue
		}
		capacity += p.MaxNodes
		for _, n := range p.pods {
			if n.unhealthy || n.used+j.slots > slotsPerNode {
				capacity--
			} else if n.readyAt <= sim.now && !n.terminating && len(free) < j.nodes {
				free = append(free, n)
			}
		}
	}
	if len(free) == j.nodes {
		for _, n := range free {
			n.used += j.slots
		}
		if j.pods = free; j.end == 0 {
			j.end = sim.now + j.duration
		}
	}
	return capacity
}

func (sim *simulation) scrape() promtest.Scrape {
	if sim.outageStart <= sim.now && sim.now < sim.outageEnd {
		return nil
	}
	scrape := make(promtest.Scrape, len(metricNames)*len(sim.partitions))
	for i, partition := range sim.partitions {
		var pending, held, largest, alloc, mixed, idle, drained int
		for _, j := range sim.queue {
			if j.partition != i || j.pods != nil {
				continue
			}
			if pending++; sim.now < j.heldUntil {
				held++
			} else {
				largest = max(largest, j.nodes)
			}
		}
		for _, set := range partition.Sets {
			p := sim.pools[set]
			alloc += p.countPods(func(n *pod) bool { return n.used == slotsPerNode })
			mixed += p.countPods(func(n *pod) bool { return n.used%slotsPerNode > 0 })
			idle += p.countPods(func(n *pod) bool { return n.readyAt <= sim.now && n.used == 0 })
			drained += p.countPods(func(n *pod) bool { return n.readyAt <= sim.now && n.unhealthy })
		}
		for m, value := range []int{pending, held, largest, largest, alloc, mixed, idle, 0, drained, 0} {
			scrape[promtest.Series{Name: metricNames[m], Partition: partition.Name}] = float64(value)
		}
	}
	if sim.duplicated {
		return duplicateSeries(scrape)
	}
	return scrape
}
