package scaling_test

import (
	"math/rand/v2"
	"slices"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 8 * hour // the period in which jobs arrive
)

// generator collects the jobs of one workload.
type generator struct {
	*rand.Rand
	jobs []*job
}

// workload generates jobs for partition 0.
type workload func(g *generator)

func (w workload) generateJobs(seed int) []*job {
	g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	w(&g)
	slices.SortStableFunc(g.jobs, func(a, b *job) int { return a.submit - b.submit })
	return g.jobs
}

// forEachArrival calls f at random times that are gap seconds apart on average.
func (g *generator) forEachArrival(gap int, f func(at int)) {
	for at := minute; at < day; at += int(g.ExpFloat64() * float64(gap)) {
		f(at)
	}
}

func (g *generator) drawInt(low, high int) int { return low + g.IntN(high-low+1) }

func (g *generator) addJob(j job) *job {
	g.jobs = append(g.jobs, &j)
	return &j
}

func generateOccasional(g *generator) {
	g.forEachArrival(40*minute, func(at int) {
		g.addJob(job{nodes: 1, slots: slotsPerNode, submit: at, duration: g.drawInt(10*minute, 90*minute)})
	})
}

// generateMixed adds small jobs that share nodes, and one job in five on 2 to 6 whole nodes.
func generateMixed(g *generator) {
	g.forEachArrival(10*minute, func(at int) {
		j := g.addJob(job{nodes: 1, slots: g.drawInt(1, slotsPerNode), submit: at, duration: g.drawInt(5*minute, hour)})
		if g.IntN(5) == 0 {
			j.nodes, j.slots = g.drawInt(2, 6), slotsPerNode
		}
	})
}

func generateArrays(g *generator) {
	g.forEachArrival(2*hour, func(at int) {
		for range g.drawInt(10, 40) {
			g.addJob(job{nodes: 1, slots: 2, submit: at, duration: g.drawInt(5*minute, 20*minute)})
		}
	})
}

// generateThrottled adds arrays that run two tasks at a time, and held jobs.
func generateThrottled(g *generator) {
	g.forEachArrival(3*hour, func(at int) {
		var predecessors [2]*job
		for task := range 20 {
			predecessors[task%2] = g.addJob(job{nodes: 1, slots: slotsPerNode, submit: at, duration: g.drawInt(5*minute, 20*minute), dependency: predecessors[task%2]})
		}
		g.addJob(job{nodes: 2, slots: slotsPerNode, submit: at, heldUntil: at + 2*hour, duration: 20 * minute})
	})
}

// generateBusy requests about three quarters of 16 nodes.
func generateBusy(g *generator) {
	g.forEachArrival(5*minute, func(at int) {
		g.addJob(job{nodes: g.drawInt(1, 3), slots: slotsPerNode, submit: at, duration: g.drawInt(10*minute, 50*minute)})
	})
}

// generateChains adds pipelines of 3 to 6 steps on 1 to 4 nodes each, where a step depends on the one before.
func generateChains(g *generator) {
	g.forEachArrival(2*hour, func(at int) {
		var previous *job
		for range g.drawInt(3, 6) {
			previous = g.addJob(job{nodes: g.drawInt(1, 4), slots: slotsPerNode, submit: at, duration: g.drawInt(10*minute, 40*minute), dependency: previous})
		}
	})
}

// generateDeferred adds jobs on 1 to 4 nodes that begin 1 to 4 hours after their submission.
func generateDeferred(g *generator) {
	g.forEachArrival(hour, func(at int) {
		g.addJob(job{nodes: g.drawInt(1, 4), slots: slotsPerNode, submit: at, beginTime: at + g.drawInt(hour, 4*hour), duration: g.drawInt(10*minute, hour)})
	})
}
