package conformance

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

const demandLayer = `
licenses: {solver: {count: 2}}
node_sets:
  std: {cpu: 4, memory: 16Gi, max_nodes: 5}
  mem: {cpu: 4, memory: 64Gi, max_nodes: 2, weight: 100, features: [bigmem], gres: {nvme: 2}}
  small: {node_pool: gpu, cpu: 4, gpus: 1, gpu_type: a10g, max_nodes: 3}
  large: {node_pool: gpu, cpu: 4, gpus: 2, gpu_type: h100, max_nodes: 3, weight: 10}
partitions:
  cpu: {enabled: false}
  gpu: {enabled: false}
  batch: {node_sets: [std, mem], default: true}
  accel: {node_sets: [small, large]}
`

// computeDemand returns the nonzero replica counts for the controller's current state, at offset after now.
func (q *queueFixture) computeDemand(offset time.Duration) replicaCounts {
	q.t.Helper()
	showJSON := func(entity string) *strings.Reader {
		return strings.NewReader(q.MustRun("scontrol", "--json=v0.0.44", "show", entity))
	}
	state, err := demand.ParseState(showJSON("jobs"), showJSON("nodes"), showJSON("licenses"))
	if err != nil {
		q.t.Fatal(err)
	}
	result, err := demand.Compute(q.out.Cluster.BuildDemandSpec(), state, state.Time.Add(offset))
	if err != nil {
		q.t.Fatal(err)
	}
	counts := replicaCounts{}
	for _, set := range result.NodeSets {
		if set.Replicas > 0 {
			counts[set.Name] = set.Replicas
		}
	}
	return counts
}

// scaleToDemand checks the demand at offset after now, and scales each set to it.
func (q *queueFixture) scaleToDemand(offset time.Duration, expected replicaCounts) {
	q.t.Helper()
	if actual := q.computeDemand(offset); !maps.Equal(actual, expected) {
		q.t.Fatalf("the demand is %v, expected %v\n%s", actual, expected, q.MustRun("squeue", "-O", "jobid,state,reason,numnodes,tres:60"))
	}
	for _, set := range q.out.Cluster.NodeSets {
		q.scaleNodeSet(set.Name, expected[set.Name])
	}
}

// markRemovedWorkersDown is for a cluster with no worker. slurmctld applies replies once a second, so
// one from just before a worker's removal returns its node to service.
func (q *queueFixture) markRemovedWorkersDown() {
	time.Sleep(1500 * time.Millisecond)
	if nodes := q.MustRun("sinfo", "--noheader", "--states=idle", "--format=%N"); nodes != "" {
		q.MustRun("scontrol", "update", "nodename="+nodes, "state=down", "reason=slurm-operator: Pod is terminating")
	}
}

func (q *queueFixture) countRunningJobs() int {
	return len(strings.Fields(q.MustRun("squeue", "-h", "-r", "-t", "running", "-o", "%i")))
}

// At the computed replica counts, Slurm must run the expected number of jobs, which then need the same counts.
func TestDemandRunsEligibleJobs(t *testing.T) {
	t.Parallel()
	q := startQueue(t, demandLayer)
	q.scaleNodeSet("std", 3) // --nodelist accepts only workers that have registered before
	q.scaleNodeSet("std", 0)
	q.markRemovedWorkersDown()
	for _, test := range []struct {
		jobs         []string
		expected     replicaCounts
		runningCount int
	}{
		{[]string{"-c2", "-c2", "-c3", "-N3 --hold", "-N2 --begin=now+1day"}, replicaCounts{"std": 2}, 3},
		{[]string{"--array=1-9%2 --exclusive"}, replicaCounts{"std": 2}, 2},
		{slices.Repeat([]string{"--exclusive -L solver"}, 3), replicaCounts{"std": 2}, 2},
		{[]string{"-N2-4"}, replicaCounts{"std": 2}, 1},
		{[]string{"-n9 --spread-job"}, replicaCounts{"std": 3}, 1},
		{[]string{"--mem=0", "--mem=0"}, replicaCounts{"std": 2}, 2},
		{[]string{"--mem=40G", "--gres=nvme:2", "--gres=nvme:1"}, replicaCounts{"mem": 2}, 3},
		{[]string{"-C [std*1&mem*2]"}, replicaCounts{"std": 1, "mem": 2}, 1},
		{[]string{"-N2 : -N1 : -p accel --gpus=h100:1"}, replicaCounts{"std": 3, "large": 1}, 3},
		{[]string{"-w std-2"}, replicaCounts{"std": 3}, 1},
		{[]string{"-x std-0 -N2"}, replicaCounts{"std": 3}, 1},
		{[]string{"-p accel --gpus=h100:3", "-p accel --gres=gpu:h100:1"}, replicaCounts{"large": 2}, 2},
		{[]string{"-p accel,batch --gpus=a10g:2 --mem-per-gpu=2G"}, replicaCounts{"small": 2}, 1},
	} {
		for _, options := range test.jobs {
			q.submit(options)
		}
		q.scaleToDemand(0, test.expected)
		q.WaitUntil(strings.Join(test.jobs, ", ")+" to run", func() bool { return q.countRunningJobs() == test.runningCount })
		for set, replicas := range q.computeDemand(0) {
			if replicas > test.expected[set] {
				t.Errorf("%q: the running jobs need %d replicas of %s, expected at most %d", test.jobs, replicas, set, test.expected[set])
			}
		}
		q.cancelAll()
		q.scaleToDemand(0, nil)
		q.markRemovedWorkersDown()
	}
}

// Each generated job that Slurm can start at max_nodes must start at the computed replica counts.
func TestDemandSufficesForGeneratedJobs(t *testing.T) {
	t.Parallel()
	const layer = `
partitions: {cpu: {enabled: false}, gpu: {enabled: false}, p: {default: true, node_sets: [a, b]}}
node_sets:
  a: {node_pool: gpu, cpu: 6, memory: 8Gi, gpus: 2, max_nodes: 3, features: [fast]}
  b: {cpu: 4, memory: 16Gi, max_nodes: 2, weight: 2}`
	empty, full := startQueue(t, layer), startQueue(t, layer)
	full.scaleNodeSet("a", 3)
	full.scaleNodeSet("b", 2)
	startedCount := 0
	for seed := range *jobCases {
		options := newRandomGenerator(seed).drawJobOptions()
		if _, accepted := empty.trySubmit(options); !accepted {
			continue
		}
		counts := empty.computeDemand(0)
		empty.cancelAll()
		if full.allocateNodes(options) == 0 {
			continue
		}
		startedCount++
		var unrequested []string
		for set, maxNodes := range full.replicas {
			for n := counts[set]; n < maxNodes; n++ {
				unrequested = append(unrequested, formatWorkerName(set, n))
			}
		}
		setState := func(state string) {
			if len(unrequested) > 0 {
				full.MustRun("scontrol", "update", "nodename="+strings.Join(unrequested, ","), "state="+state, "reason=test")
			}
		}
		setState("drain")
		if full.allocateNodes(options) == 0 {
			t.Errorf("sbatch %s does not start on %v", options, counts)
		}
		setState("undrain")
	}
	if startedCount < *jobCases/8 {
		t.Errorf("only %d of %d jobs start", startedCount, *jobCases)
	}
}

// Only the job's wait reveals a worker that cannot run it. Data format v0.0.44 does not show a drained CPU.
func TestDemandReplacesDegradedWorker(t *testing.T) {
	t.Parallel()
	q := startQueue(t, demandLayer)
	q.scaleNodeSet("mem", 1)
	degrade := []string{"scontrol", "update", "TresName=cpu", "NodeName=mem-0", "Index=0", "Action=Drain", "Reason=faulty"}
	if strings.Contains(q.MustRun("scontrol", "--version"), " 26.05") { // this release cannot drain a CPU
		degrade = []string{"scontrol", "update", "NodeName=mem-0", "AvailableFeatures=mem", "ActiveFeatures=mem"}
	}
	q.MustRun(degrade...)
	id := q.submit("-c4 --constraint=bigmem")
	q.scaleToDemand(6*time.Minute, replicaCounts{"mem": 2})
	if nodes := q.waitForJobStart(id); nodes != "mem-1" {
		t.Errorf("the job runs on %s, expected mem-1", nodes)
	}
}
