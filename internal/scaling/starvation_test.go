package scaling_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/gco-io/gcoslurm/internal/scaling"
)

// generateCluster returns up to four sets, in ascending weight, and up to three partitions over any of them.
func generateCluster(r *rand.Rand) (c scaling.Cluster) {
	for i := range 1 + r.IntN(4) {
		maxNodes := 2 + r.IntN(19)
		c.Sets = append(c.Sets, newSet(fmt.Sprint("s", i), []int{0, 0, 0, 1, maxNodes}[r.IntN(5)], maxNodes, 1+i))
	}
	for i := range 1 + r.IntN(3) {
		p, members := newPartition(fmt.Sprint("p", i)), 1+r.IntN(1<<len(c.Sets)-1)
		for set := range c.Sets {
			if members>>set&1 == 1 {
				p.Sets = append(p.Sets, set)
			}
		}
		c.Partitions = append(c.Partitions, p)
	}
	return c
}

// generateJobs returns jobs that the submit script would accept and that the working nodes can run. They
// are few and long, so that no job starts only because another has released its nodes.
func generateJobs(c scaling.Cluster, sim *simulation) workload {
	return func(g *generator) {
		for range 1 + g.IntN(12) {
			j := job{partition: g.IntN(len(c.Partitions)), slots: g.drawInt(1, slotsPerNode), submit: g.drawInt(minute, hour), duration: g.drawInt(minute, 2*hour)}
			sets := c.Partitions[j.partition].Sets
			if g.IntN(3) == 0 {
				sets = sets[g.IntN(len(sets)):][:1]
				j.requiredSet = sim.pools[sets[0]].Name
			}
			maxNodes := 0
			for _, set := range sets {
				if p := sim.pools[set]; p.firstPodUnhealthy && !p.noMachines {
					maxNodes += p.MaxNodes - 1
				} else if !p.noMachines {
					maxNodes += p.MaxNodes
				}
			}
			if maxNodes == 0 {
				continue
			}
			j.nodes = g.drawInt(1, []int{1, min(3, maxNodes), maxNodes}[g.IntN(3)])
			if g.IntN(6) == 0 {
				j.heldUntil = j.submit + g.IntN(hour)
			}
			g.addJob(j)
		}
	}
}

func TestNoRunnableJobStarves(t *testing.T) {
	t.Parallel()
	for seed := range 250 {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		c, o := generateCluster(r), queryOptions
		o.Pad, o.JobsPerNode = r.IntN(2) == 0, []int{1, 1, 4}[r.IntN(3)]
		if seed >= 200 {
			o.ExporterJob = "exporter"
		}
		sim := newSimulation(t, c, o, nil)
		if seed%5 == 0 {
			sim.exporterEnd = 30 * minute // the queries fall back to Slurm's metrics
		}
		sim.duplicated = r.IntN(8) == 0
		for _, p := range sim.pools {
			p.noMachines, p.firstPodUnhealthy = r.IntN(8) == 0, r.IntN(8) == 0
		}
		sim.unsubmitted = generateJobs(c, sim).generateJobs(seed)
		scaleDownSeconds := sim.runToCompletion(t)

		// Ten minutes allow for nodes that other jobs take first. Each fallback delay adds five.
		rounds := bits.Len(uint(len(c.Sets) - 1))
		if limit := (10 + 5*rounds) * minute; sim.starvationSeconds > limit {
			t.Errorf("seed %d: a job waited %d s while its sets could have scaled up", seed, sim.starvationSeconds)
		}
		if scaleDownSeconds > 6*minute {
			t.Errorf("seed %d: nodes remained for %d s after the last job", seed, scaleDownSeconds)
		}
	}
}

// Helm's --wait fails on a ScaledObject whose Ready condition is False.
func TestFirstInstallIsReadyWithoutMetrics(t *testing.T) {
	t.Parallel()
	sim := newSimulation(t, scaling.Cluster{Sets: []scaling.Set{newSet("s", 0, 16, 0)}, Partitions: []scaling.Partition{newPartition("p", 0)}}, queryOptions, nil)
	sim.outageEnd = never
	for sim.now < day {
		sim.step()
	}
	if p := sim.pools[0]; p.wasNotReady || p.failureCount == 0 || p.seconds > 0 {
		t.Errorf("after %d failed queries: Ready was False: %t; workers ran for %d s", p.failureCount, p.wasNotReady, p.seconds)
	}
}

func TestClosedLoop(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		job                    job
		minNodes               int
		pad, duplicated        bool
		outageStart, outageEnd int
		expected               int // replicas from the third minute until the job ends
	}{
		"a 14-node job gets 14":              {job: job{nodes: 14}, expected: 14},
		"a 14-node job gets 15 with padding": {job: job{nodes: 14}, pad: true, expected: 15},
		"a held job requests no nodes":       {job: job{nodes: 3, heldUntil: never}, expected: 0},
		"a held job keeps min_nodes":         {job: job{nodes: 3, heldUntil: never}, minNodes: 2, expected: 2},
		"duplicated series":                  {job: job{nodes: 3}, duplicated: true, expected: 3},
		"failed scrapes":                     {job: job{nodes: 3}, outageStart: 5 * minute, outageEnd: 50 * minute, expected: 3},
		"scale-up from min_nodes":            {job: job{nodes: 5}, minNodes: 2, expected: 5},
	} {
		c := scaling.Cluster{Sets: []scaling.Set{newSet("s", test.minNodes, 16, 0)}, Partitions: []scaling.Partition{newPartition("p", 0)}}
		o, j := queryOptions, test.job
		o.Pad, j.slots, j.submit, j.end = test.pad, slotsPerNode, minute, hour
		sim := newSimulation(t, c, o, []*job{&j})
		sim.duplicated, sim.outageStart, sim.outageEnd = test.duplicated, test.outageStart, test.outageEnd
		for sim.step(); sim.now < hour; sim.step() {
			if got := sim.pools[0].replicas; sim.now >= 3*minute && got != test.expected {
				t.Fatalf("%s: %d replicas at %d s, expected %d", name, got, sim.now, test.expected)
			}
		}
		if scaleDownSeconds := sim.runToCompletion(t); j.pods != nil && (scaleDownSeconds < 4*minute || scaleDownSeconds > 6*minute) {
			t.Errorf("%s: nodes remained for %d s, with a cooldown of 300", name, scaleDownSeconds)
		}
	}
}
