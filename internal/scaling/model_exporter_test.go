package scaling_test

import (
	"cmp"
	"strconv"
	"testing"
	"time"

	"github.com/gco-io/gcoslurm/internal/testkit/promtest"
	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

// startExporter adds an exporter that runs package demand on the simulated state.
func (sim *simulation) startExporter(t testing.TB, spec demand.Spec) {
	sim.exporterEnd = never
	sim.exporter = func() demand.Result {
		result, err := demand.Compute(spec, sim.buildSnapshot(), time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

func (sim *simulation) scrapeExporter() promtest.Scrape {
	if sim.now >= sim.exporterEnd {
		return nil
	}
	scrape := promtest.Scrape{}
	for _, set := range sim.exporter().NodeSets {
		scrape[promtest.Series{Name: demand.MetricName, Partition: set.Name}] = float64(set.Replicas)
	}
	return scrape
}

// buildSnapshot returns the records that slurmrestd would serve. A slot is one CPU.
func (sim *simulation) buildSnapshot() *demand.State {
	state := &demand.State{Time: time.Unix(int64(sim.now), 0)}
	for _, p := range sim.pools {
		for _, n := range p.pods {
			if n.readyAt > sim.now {
				continue
			}
			node := demand.Node{
				Name: p.Name + "-" + strconv.Itoa(n.ordinal), Features: []string{p.Name}, AllocatedCPUs: demand.Number(n.used),
				StartTime: demand.Number(max(n.readyAt, 1)), LastBusy: demand.Number(n.releaseTime),
			}
			if n.unhealthy || n.terminating {
				node.State = []string{"DRAIN"}
			}
			state.Nodes = append(state.Nodes, node)
		}
	}
	pending := []string{"PENDING"}
	for i, j := range sim.queue {
		if j.pods != nil {
			continue
		}
		record := demand.Job{
			ID: i + 1, State: pending, Partition: sim.partitions[j.partition].Name, Features: j.requiredSet, Hold: sim.now < j.heldUntil,
			NodeCount: demand.Number(j.nodes), CPUsPerTask: demand.Number(j.slots), MemoryPerCPU: 1,
			EligibleTime: demand.Number(cmp.Or(j.eligibleTime, j.beginTime)),
		}
		if j.isDependent() {
			record.Reason = "Dependency"
		}
		state.Jobs = append(state.Jobs, record)
	}
	return state
}
