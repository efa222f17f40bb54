package demand_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

// BenchmarkCompute uses 100 node sets of 300 nodes. Every job has its own memory request. In "shared"
// all jobs go to one partition that has every set; in "separate" each set has its own partition.
func BenchmarkCompute(b *testing.B) {
	const setCount = 100
	block, names := "partitions:\n  cpu: {enabled: false}\n  gpu: {enabled: false}\n", make([]string, setCount)
	for i := range names {
		names[i] = fmt.Sprint("s", i)
		block += fmt.Sprintf("  %s: {cpu: %d, memory: %dGi, max_nodes: 300, weight: %d}\n", names[i], 8<<(i%3), 32<<(i%4), 1+i)
	}
	spec := buildSpec(b, block+"  shared: {default: true, node_sets: ["+strings.Join(names, ", ")+"]}")
	for _, layout := range []string{"separate", "shared"} {
		for _, jobCount := range []int{10_000, 100_000} {
			random, jobList := rand.New(rand.NewPCG(1, 1)), make([]job, jobCount)
			for i := range jobList {
				jobList[i] = job{
					Partition: layout, Priority: demand.Number(random.IntN(10_000)), EligibleTime: now,
					CPUsPerTask: 1 << random.IntN(4), NodeCount: demand.Number(1 + random.IntN(12)/10*random.IntN(4)), MemoryPerNode: demand.Number(1 + random.IntN(60_000)),
				}
				if layout == "separate" {
					jobList[i].Partition = names[random.IntN(setCount)]
				}
			}
			state := buildState(jobList, nil)
			b.Run(fmt.Sprint(layout, "/", jobCount), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					mustCompute(b, spec, state)
				}
			})
		}
	}
}
