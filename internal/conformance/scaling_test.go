package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
)

// The default block has the partitions cpu (8 nodes of 8 CPUs) and gpu (4 nodes of 1 GPU).
const withFeature = "partitions: {cpu: {features: [fast]}}"

func TestJobsRunFromZero(t *testing.T) {
	t.Parallel()
	for options, expected := range map[string]replicaCounts{
		"":                             {"cpu": 1},
		"-N4":                          {"cpu": 4},
		"-n9":                          {"cpu": 2},
		"-n64":                         {"cpu": 8},
		"-n3 -c5":                      {"cpu": 3},
		"-n4 --mem-per-cpu=12G":        {"cpu": 2},
		"--exclusive":                  {"cpu": 1},
		"--constraint=fast":            {"cpu": 1},
		"--array=1-3 --exclusive":      {"cpu": 3},
		"-p gpu --gres=gpu:1":          {"gpu": 1},
		"-p gpu --gpus=4":              {"gpu": 4},
		"-p gpu -n3 --gpus-per-task=1": {"gpu": 3},
		"-n1 --ntasks-per-node=2":      {"cpu": 1},
		"-p gpu,cpu --gpus=2":          {"gpu": 2},
		"-N2 : -p gpu --gpus=2":        {"cpu": 2, "gpu": 2},
	} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			q := startQueue(t, withFeature)
			for range 2 { // the second time, the nodes' records exist and are down
				id := q.submit(options)
				q.scaleAfter(1, expected)
				q.waitForJobStart(id)
				q.scaleAfter(1, expected)
				q.cancelAll()
				q.scaleAfter(1, nil)
			}
		})
	}
}

func TestGPUsAndTasksFromZero(t *testing.T) {
	t.Parallel()
	q := startQueue(t, "partitions: {gpu: {exclusive: false}}")
	for options, nodes := range map[string][2]int{"-n9 --gpus=1": {4, 2}, "--gpus=4 --ntasks-per-node=1": {4, 4}} { // requested, and used
		id := q.submit("-p gpu " + options)
		q.scaleAfter(1, replicaCounts{"gpu": nodes[0]})
		q.waitForJobStart(id)
		if q.scrapeMetrics(1); q.queryReplicas("gpu") != nodes[1] {
			t.Errorf("sbatch %s keeps %d nodes", options, q.queryReplicas("gpu"))
		}
		q.cancelAll()
		q.scaleAfter(1, nil)
	}
}

// The placeholders have a leaf or a block of their own.
func TestTopologiesFromZero(t *testing.T) {
	t.Parallel()
	for topology, locations := range map[string][]string{
		"{type: tree}": {"default:root:a", "default:root:b"},
		"{type: block, blocks: [a, b], block_sizes: [2]}": {"default:a", "default:b"},
	} {
		t.Run(topology, func(t *testing.T) {
			t.Parallel()
			q := startQueue(t, "node_pools: {cpu: {topology_annotated: true}, gpu: {topology_annotated: true}}", "topology: "+topology)
			ids := []string{q.submit("-N4"), q.submit("-p gpu --gpus=2")}
			if q.scrapeMetrics(1); q.queryReplicas("cpu") != 4 || q.queryReplicas("gpu") != 2 {
				t.Fatalf("the queries request %d and %d nodes", q.queryReplicas("cpu"), q.queryReplicas("gpu"))
			}
			for n := range 4 {
				q.startWorker("cpu", n, locations[n/2])
				q.MustRun("scancel", q.submit("-N8")) // the registered workers do not limit a job's size
			}
			for n := range 2 {
				q.startWorker("gpu", n, locations[0])
			}
			for _, id := range ids {
				q.waitForJobStart(id)
			}
		})
	}
}

// Lint warns of this case: the set has the requested replicas, and the job remains pending.
func TestWorkersInTwoBlocksStarveAJob(t *testing.T) {
	t.Parallel()
	q := startQueue(t, "topology: {type: block, blocks: [a, b], block_sizes: [2]}")
	q.startWorker("cpu", 0, "default:a")
	q.startWorker("cpu", 1, "default:b")
	if q.allocateNodes("-N2") != 0 || q.allocateNodes("-N2 --segment=1") != 2 {
		t.Error("a job of one block's size should span two blocks only in segments")
	}
	q.submit("-N2")
	if q.scrapeMetrics(10); q.queryReplicas("cpu") != 2 {
		t.Errorf("the query requests %d nodes", q.queryReplicas("cpu"))
	}
}

// This test uses accounting and the scheduler's default intervals.
func TestDefaultBlockFromZero(t *testing.T) {
	t.Parallel()
	q := &queueFixture{slurmCluster: startCluster(t, "{}")}
	ids := []string{q.submit("-n9"), q.submit("-p gpu --gpus=4")}
	q.scaleAfter(1, replicaCounts{"cpu": 2, "gpu": 4})
	for _, id := range ids {
		q.waitForJobStart(id)
	}
}

func TestImpossibleJobsAreRejected(t *testing.T) {
	t.Parallel()
	q := startQueue(t, withFeature)
	for _, size := range []struct {
		name     string
		cpu, gpu int
	}{{"at zero", 0, 0}, {"at full size", 8, 4}, {"after scale-in", 0, 0}} {
		q.scaleNodeSet("cpu", size.cpu)
		q.scaleNodeSet("gpu", size.gpu)
		for _, options := range []string{
			"--mem=900G", "--mem=31131", "-c9", "-N9", "-N9-12", "-n65", "-n9 -c5", "-N2 -n17", "--ntasks-per-node=9", "-n17 --mem-per-cpu=12G",
			"--gres=gpu:1", "--constraint=slow", "--constraint=gpu", "-p cpu,gpu -N9", "-N5 : -N4",
			"-p gpu --gres=gpu:2", "-p gpu --gpus=5", "-p gpu -N2 --gpus=3", "-p gpu -n5 --gpus-per-task=1", "-p gpu -N5", "-p gpu --gres=gpu:h100:1",
		} {
			if _, ok := q.trySubmit(options); ok {
				t.Errorf("%s: sbatch %s is accepted", size.name, options)
			}
		}
		if rejection, _ := q.trySubmit("-N9"); !strings.Contains(rejection, "needs 9 nodes, and partition cpu has at most 8") {
			t.Errorf("%s: the rejection gives no cause: %s", size.name, rejection)
		}
		for _, options := range []string{"--mem=31130", "-c8", "-N8", "-N8-12", "-n64", "-p gpu --gpus=4"} {
			q.submit("--hold " + options)
		}
		q.cancelAll()
	}
}

func TestHeldJobsRequestNoNodes(t *testing.T) {
	t.Parallel()
	q := startQueue(t, "partitions: {cpu: {min_nodes: 1}}")
	minimum := replicaCounts{"cpu": 1}
	id := q.submit("--hold -N3")
	q.submit("--hold --array=1-100")
	q.scaleAfter(10, minimum)
	q.MustRun("scontrol", "release", id)
	q.scaleAfter(1, replicaCounts{"cpu": 3})
	q.waitForJobStart(id)

	// Slurm would keep a job whose dependency has failed, and count it as demand.
	q.submit("-N2 --dependency=afterok:" + id)
	q.MustRun("scancel", id)
	q.WaitUntil("only held jobs to remain", func() bool { return q.MustRun("squeue", "-h", "-o", "%r") == "JobHeldUser" })
	q.scaleAfter(1, minimum)
}

func TestFourteenNodes(t *testing.T) {
	t.Parallel()
	q := startQueue(t, "partitions: {cpu: {max_nodes: 16}}")
	id := q.submit("-N14")
	q.scaleAfter(1, replicaCounts{"cpu": 14})
	q.waitForJobStart(id)
}

func TestComponentsInOnePartition(t *testing.T) {
	t.Parallel()
	q := startQueue(t)
	id := q.submit("-N3 --exclusive : -N2")
	q.scaleAfter(1, replicaCounts{"cpu": 6}) // five, and one because the components count as two jobs
	q.waitForJobStart(id)
}

func TestDrainedNodeIsReplaced(t *testing.T) {
	t.Parallel()
	q := startQueue(t)
	q.scaleNodeSet("cpu", 1)
	q.MustRun("scontrol", "update", "nodename=cpu-0", "state=drain", "reason=unhealthy")
	id := q.submit("")
	q.scaleAfter(1, replicaCounts{"cpu": 2})
	q.waitForJobStart(id)
}

// Slurm accepts only the names of workers that have registered before.
func TestNamedWorkersFromZero(t *testing.T) {
	t.Parallel()
	q := startQueue(t)
	q.scaleNodeSet("cpu", 3)
	q.scaleNodeSet("cpu", 0)
	for options, expected := range map[string]struct {
		replicas int
		nodes    string
	}{
		"-w cpu-2":           {3, "cpu-2"},
		"-w cpu-[0,2]":       {3, "cpu-[0,2]"},
		"-x cpu-0":           {2, "cpu-1"},
		"-x cpu-0,cpu-1 -n1": {3, "cpu-2"},
		"-x cpu-0 -n9":       {3, "cpu-[1-2]"},
		"-x cpu-0 -N2":       {3, "cpu-[1-2]"},
		"-x cpu-0 -N2 -n2":   {3, "cpu-[1-2]"},
		"-w cpu-2 -N1 -c4":   {3, "cpu-2"},
	} {
		id := q.submit(options)
		q.scaleAfter(1, replicaCounts{"cpu": expected.replicas})
		if nodes := q.waitForJobStart(id); nodes != expected.nodes {
			t.Errorf("sbatch %s runs on %s, expected %s", options, nodes, expected.nodes)
		}
		q.cancelAll()
		q.scaleAfter(1, nil)
	}
	for options, expected := range map[string]string{
		"-x cpu-0 -N8":     "partition cpu has at most 7",
		"-w cpu_shape0":    "names a placeholder",
		"-x cpu-0 -N1 -n4": "may wait for a worker that never starts",
	} {
		if out, _ := q.RunAs("alice", strings.Fields("sbatch --wrap=true "+options)...); !strings.Contains(out, expected) {
			t.Errorf("sbatch %s does not print %q: %s", options, expected, out)
		}
	}
}

func TestPartitionLimitsFromZero(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		block, options string
		expected       replicaCounts
	}{
		{"partitions: {cpu: {options: {MinNodes: 2}}}", "", replicaCounts{"cpu": 2}},
		{"partitions: {cpu: {options: {MinNodes: 2}}}", "-n4", replicaCounts{"cpu": 2}},
		{"partitions: {cpu: {options: {MinNodes: 2}}, wide: {node_sets: [cpu], options: {MinNodes: 3}}}", "-p cpu,wide -n4", replicaCounts{"cpu": 2}},
		{"partitions: {cpu: {options: {MaxMemPerNode: 2000}}}", "-c8", replicaCounts{"cpu": 1}},
		{"slurm_conf: {DefMemPerGPU: 8000}", "-n9", replicaCounts{"cpu": 2}},
		{"partitions: {gpu: {options: {MaxMemPerNode: 8000}}}", "-n9", replicaCounts{"cpu": 2}},
		{"slurm_conf: {MaxMemPerNode: 8000}", "-p gpu", replicaCounts{"gpu": 1}},
	} {
		t.Run(c.block+c.options, func(t *testing.T) {
			t.Parallel()
			q := startQueue(t, c.block)
			id := q.submit(c.options)
			q.scaleAfter(1, c.expected)
			q.waitForJobStart(id)
		})
	}
}

func TestChangedJobsAreChecked(t *testing.T) {
	t.Parallel()
	q := startQueue(t)
	id := q.submit("-n9")
	for _, change := range []string{"NumNodes=9", "MinMemoryNode=900000", "NumTasks=65"} {
		if _, err := q.RunAs("alice", "scontrol", "update", "job="+id, change); err == nil {
			t.Errorf("%s is accepted", change)
		}
	}
	if out, err := q.RunAs("alice", "scontrol", "update", "job="+id, "NumTasks=24"); err != nil {
		t.Fatal(out)
	}
	q.scaleAfter(1, replicaCounts{"cpu": 8})
	q.waitForJobStart(id)
}

func TestChangedJobsKeepMinNodes(t *testing.T) {
	t.Parallel()
	for options, change := range map[string]string{"": "MinMemoryNode=1000", "-p small -n2": "Partition=cpu"} {
		t.Run(change, func(t *testing.T) {
			t.Parallel()
			// For a user without an account, Slurm 26.05 answers a change of partition with a stale errno.
			q := startQueue(t, "partitions: {cpu: {options: {MinNodes: 2}}, small: {node_sets: [cpu]}}", "accounting: {enabled: true}")
			q.MustRun("sacctmgr", "-i", "add", "user", "alice", "account=root")
			q.WaitUntil("the controller to load alice", func() bool {
				return strings.Contains(q.MustRun("scontrol", "show", "assoc_mgr", "flags=assoc"), "UserName=alice")
			})
			id := q.submit(options)
			if out, err := q.RunAs("alice", "scontrol", "update", "job="+id, change); err != nil {
				t.Fatal(out)
			}
			q.scaleAfter(1, replicaCounts{"cpu": 2})
			q.waitForJobStart(id)
			q.cancelAll()
			q.scaleAfter(1, nil)
		})
	}
}

// The operator restarts the controller when max_nodes changes the placeholders.
func TestMaxNodesChanges(t *testing.T) {
	t.Parallel()
	q := startQueue(t, "partitions: {cpu: {max_nodes: 2}}")
	running := q.submit("--exclusive")
	q.scaleAfter(1, replicaCounts{"cpu": 1})
	q.waitForJobStart(running)
	for _, maxNodes := range []int{4, 3} {
		q.out = renderBlock(t, gcoslurm.Options{}, fastSchedulerLayer, fmt.Sprintf("partitions: {cpu: {max_nodes: %d}}", maxNodes))
		if v := q.RestartController(buildSlurmFiles(q.out)); !v.Started {
			t.Fatal(v.Log)
		}
		if _, ok := q.trySubmit(fmt.Sprint("-N", maxNodes+1)); ok {
			t.Errorf("%d nodes are accepted at max_nodes %d", maxNodes+1, maxNodes)
		}
		id := q.submit(fmt.Sprint("-N", maxNodes-1))
		q.scaleAfter(1, replicaCounts{"cpu": maxNodes})
		q.waitForJobStart(id)
		q.waitForJobStart(running)
		q.MustRun("scancel", id)
		q.WaitUntil("the job to end", func() bool { return q.MustRun("squeue", "-h", "-o", "%i") == running })
		q.scaleAfter(1, replicaCounts{"cpu": 1})
	}
}

func TestSiteScriptRunsFirst(t *testing.T) {
	t.Parallel()
	q := startQueue(t, `
config_files:
  job_submit.lua: |
    #!/usr/bin/lua
    local sets = { [[site variable]], "]=]" }
    function slurm_job_submit(job, partitions, uid)
      if job.name == "forbidden" then
        slurm.log_user("rejected by the site")
        return slurm.ERROR
      end
      if job.name == "train" then job.partition = "gpu" end
      job.comment = sets[1]
      return slurm.SUCCESS
    end
    function slurm_job_modify(job, record, partitions, uid)
      return job.comment and slurm.ERROR or slurm.SUCCESS
    end
    return slurm.SUCCESS
`)
	if rejection, ok := q.trySubmit("-J forbidden"); ok || !strings.Contains(rejection, "rejected by the site") {
		t.Errorf("the site's rejection is missing: %s", rejection)
	}
	if _, ok := q.trySubmit("-J train -N5"); ok {
		t.Error("a job is accepted that is too large for the partition that the site chose")
	}
	id := q.submit("-J train --gpus=3")
	if _, err := q.RunAs("alice", "scontrol", "update", "job="+id, "comment=mine"); err == nil {
		t.Error("the site's slurm_job_modify is not called")
	}
	q.scaleAfter(1, replicaCounts{"gpu": 3})
	q.waitForJobStart(id)
	if comment := q.MustRun("squeue", "-h", "-o", "%k"); comment != "site variable" {
		t.Errorf("the comment is %q", comment)
	}
}
