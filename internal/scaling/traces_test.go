package scaling_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/testkit"
)

// repeatJobs returns whole-node jobs that end at a fixed time.
func repeatJobs(count, nodes, submit, end int) []job {
	return slices.Repeat([]job{{nodes: nodes, slots: slotsPerNode, submit: submit, end: end}}, count)
}

// traces contains the scenario in each recording's header.
var traces = map[string]struct {
	jobs                   []job
	outageStart, outageEnd int
	initialFailures        int // KEDA polls once when the object is created, before the recording starts
	duplicated             bool
}{
	"activation":        {jobs: repeatJobs(1, 1, 5, never)},
	"value":             {jobs: append(repeatJobs(1, 1, 5, never), repeatJobs(1, 1, 5, 180)...)},
	"averagevalue":      {jobs: append(repeatJobs(1, 1, 5, never), repeatJobs(1, 1, 5, 180)...)},
	"cooldown-min0":     {jobs: repeatJobs(4, 1, 5, 120)},
	"cooldown-min1":     {jobs: repeatJobs(4, 1, 5, 120)},
	"duplicate-max":     {jobs: repeatJobs(2, 1, 5, never), duplicated: true},
	"duplicate-sum":     {jobs: repeatJobs(2, 1, 5, never), duplicated: true},
	"final-big":         {jobs: repeatJobs(1, 14, 5, 130), duplicated: true},
	"final-grow":        {jobs: slices.Concat(repeatJobs(1, 1, 5, never), repeatJobs(9, 1, 5, 170), repeatJobs(2, 1, 100, 170))},
	"final-lost":        {jobs: repeatJobs(3, 1, 5, never), outageStart: 100, outageEnd: never},
	"final-min2":        {jobs: repeatJobs(5, 1, 5, 130)},
	"lost-at-zero":      {jobs: repeatJobs(2, 1, 5, never), outageEnd: never, initialFailures: 1},
	"lost-fallback0":    {jobs: repeatJobs(3, 1, 5, never), outageStart: 120, outageEnd: never},
	"lost-fallback1":    {jobs: repeatJobs(3, 1, 5, never), outageStart: 120, outageEnd: never},
	"lost-original":     {jobs: append(repeatJobs(1, 1, 5, never), repeatJobs(1, 1, 480, never)...), outageStart: 120, outageEnd: 600},
	"lost-recommended":  {jobs: repeatJobs(3, 1, 5, 700), outageStart: 120, outageEnd: 840},
	"tolerance-default": {jobs: repeatJobs(1, 14, 5, never)},
	"tolerance-padded":  {jobs: repeatJobs(1, 14, 5, never)},
	"tolerance-zero":    {jobs: repeatJobs(1, 14, 5, never)},
}

func loadRecordedSpecs(t testing.TB) (specs map[string]scaledObject) {
	for _, file := range []string{"hpa-scaledobject-specs.json", "hpa-final-specs.json"} {
		if err := json.Unmarshal(testkit.ReadFile(t, testkit.RequireSharedPath(t, "kubernetes/recorded/"+file)), &specs); err != nil {
			t.Fatal(err)
		}
	}
	return specs
}

// appendIfChanged appends a count that differs from the last.
func appendIfChanged(changes []event, now event) []event {
	if len(changes) > 0 && changes[len(changes)-1].count == now.count {
		return changes
	}
	return append(changes, now)
}

// The model must produce the same replica counts as real KEDA and a real HPA did, in the same order
// and at nearly the same times. The recordings do not specify when each timer started, so any phases are accepted.
func TestModelReproducesRecordedTraces(t *testing.T) {
	const toleranceSeconds = 15 // seconds: one period of the HPA
	specs := loadRecordedSpecs(t)
	for name, trace := range traces {
		t.Run(name, func(t *testing.T) {
			var expected []event
			var row event
			for line := range strings.Lines(string(testkit.ReadFile(t, testkit.RequireSharedPath(t, "kubernetes/recorded/hpa-"+name+".txt")))) {
				if _, err := fmt.Sscan(line, &row.at, &row.count); err == nil {
					expected = appendIfChanged(expected, row)
				}
			}
			var got []event
			for phases := range 6 * 3 * 3 {
				p := &pool{Set: newSet(name, 0, specs[name].MaxReplicaCount, 0), autoscaler: newAutoscaler(t, specs[name])}
				p.failureCount = trace.initialFailures
				sim := simulation{
					partitions: []scaling.Partition{newPartition(name, 0)}, pools: []*pool{p},
					stepSeconds: 5, bootSeconds: 35, scrapeInterval: 15, pollPhase: phases / 9 * 5, hpaPhase: phases / 3 % 3 * 5, scrapePhase: phases % 3 * 5,
					outageStart: trace.outageStart, outageEnd: trace.outageEnd, duplicated: trace.duplicated,
				}
				for _, j := range trace.jobs {
					sim.unsubmitted = append(sim.unsubmitted, &j)
				}
				for got = nil; sim.now <= row.at; {
					sim.step()
					got = appendIfChanged(got, event{sim.now - sim.stepSeconds, p.replicas})
				}
				if slices.EqualFunc(got, expected, func(a, b event) bool { return a.count == b.count && max(a.at-b.at, b.at-a.at) <= toleranceSeconds }) {
					return
				}
			}
			t.Errorf("no phases give the recorded {second replicas} %v; the last gave %v", expected, got)
		})
	}
}
