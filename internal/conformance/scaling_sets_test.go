package conformance

import (
	"strings"
	"testing"
)

const manySets = `
node_sets:
  std: {cpu: 2, memory: 4Gi, max_nodes: 3}
  mem: {cpu: 4, memory: 64Gi, max_nodes: 2, weight: 100, features: [bigmem]}
partitions:
  cpu: {enabled: false}
  gpu: {enabled: false}
  batch: {node_sets: [mem, std], default: true}
  debug: {node_sets: [std]}
`

// scalingExpectation is the replicas after 1 minute, those after 5 unless nil, and the nodes that run the job.
type scalingExpectation struct {
	immediate, overdue replicaCounts
	nodes              string
}

// checkScalingFromZero submits one job per key, which is its sbatch options, to a cluster with no nodes.
func checkScalingFromZero(t *testing.T, layer string, cases map[string]scalingExpectation) {
	t.Helper()
	for options, expected := range cases {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			q := startQueue(t, layer)
			id := q.submit(options)
			q.scaleAfter(1, expected.immediate)
			if expected.overdue != nil {
				q.scaleAfter(5, expected.overdue)
			}
			if nodes := q.waitForJobStart(id); nodes != expected.nodes {
				t.Errorf("the job runs on %s, expected %s", nodes, expected.nodes)
			}
		})
	}
}

func TestSeveralSetsFromZero(t *testing.T) {
	t.Parallel()
	checkScalingFromZero(t, manySets, map[string]scalingExpectation{
		"":                      {replicaCounts{"std": 1}, nil, "std-0"},
		"-p debug -N2":          {replicaCounts{"std": 2}, nil, "std-[0-1]"},
		"-n6":                   {replicaCounts{"std": 3}, nil, "std-[0-2]"},
		"-N4":                   {replicaCounts{"std": 3, "mem": 1}, nil, "mem-0,std-[0-2]"},
		"-n14":                  {replicaCounts{"std": 3, "mem": 2}, nil, "mem-[0-1],std-[0-2]"},
		"--constraint=bigmem":   {replicaCounts{"std": 1}, replicaCounts{"std": 1, "mem": 1}, "mem-0"},
		"--mem=32G -N2":         {replicaCounts{"std": 2}, replicaCounts{"std": 2, "mem": 2}, "mem-[0-1]"},
		"-p debug,batch -C mem": {replicaCounts{"std": 1}, replicaCounts{"std": 1, "mem": 1}, "mem-0"},
	})
}

func TestSeveralSets(t *testing.T) {
	t.Parallel()
	q := startQueue(t, manySets)
	q.scaleNodeSet("mem", 2)
	q.scaleNodeSet("std", 3)
	for _, options := range []string{"-N6", "-n15", "-N3 -C bigmem", "-N3 --mem=32G", "-p debug -C bigmem", "-p debug -N4", "-p mem_nodes"} {
		if _, ok := q.trySubmit(options); ok {
			t.Errorf("sbatch %s is accepted", options)
		}
	}
	for _, options := range []string{"--exclusive", "--exclusive -p debug"} {
		if nodes := q.waitForJobStart(q.submit(options)); !strings.HasPrefix(nodes, "std-") {
			t.Errorf("sbatch %s runs on %s while a lower-weight node is free", options, nodes)
		}
	}
	if out, _ := q.RunAs("alice", "sinfo", "-h", "-o", "%R %N"); out != "batch mem-[0-1],std-[0-2]\ndebug std-[0-2]\n" {
		t.Errorf("a user sees:\n%s", out)
	}
	if q.scrapeMetrics(10); q.queryReplicas("std") != 2 || q.queryReplicas("mem") != 0 {
		t.Errorf("two busy nodes in two partitions request %d and %d", q.queryReplicas("std"), q.queryReplicas("mem"))
	}
}
