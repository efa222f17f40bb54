package conformance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/jobfit"
)

var (
	checkJobCount = flag.Int("check-job.jobs", 100, "the number of generated jobs for each cluster")
	checkJobSeed  = flag.Uint64("check-job.seed", 1, "the seed of the generated jobs")
)

// jobOptionGenerator draws sbatch options near the limits of the clusters in this file.
type jobOptionGenerator struct {
	*rand.Rand
	options []string
}

// addOneIn adds one of choices with probability 1/n. In a choice, "{N}" becomes a number from 1 to N.
func (g *jobOptionGenerator) addOneIn(n int, choices ...string) {
	if g.IntN(n) != 0 {
		return
	}
	choice := choices[g.IntN(len(choices))]
	for strings.Contains(choice, "{") {
		before, rest, _ := strings.Cut(choice, "{")
		bound, after, _ := strings.Cut(rest, "}")
		limit, _ := strconv.Atoi(bound)
		choice = before + strconv.Itoa(1+g.IntN(limit)) + after
	}
	g.options = append(g.options, strings.Fields(choice)...)
}

func (g *jobOptionGenerator) addCPUOptions() {
	g.addOneIn(3, "-N{4}", "--nodes {2}", "--nodes={2}-{5}")
	g.addOneIn(2, "-n{6}", "--ntasks={20}")
	g.addOneIn(5, "--ntasks-per-node={5}", "--tasks-per-node {3}")
	g.addOneIn(3, "-c{5}", "--cpus-per-t={3}", "-c {2}")
	g.addOneIn(3, "--mem={9}G", "--mem-per-cpu={3}gb", "--mem=0", "--mem={9000}")
	g.addOneIn(8, "--exclusive")
	g.addOneIn(4, "-Jname", "-o /dev/null", "--mail-type=NONE", "--comment=x", "--no-requeue")
}

func (g *jobOptionGenerator) addGPUOptions(types ...string) {
	gpuType := types[g.IntN(len(types))]
	g.addOneIn(1, "-G"+gpuType+"{7}", "--gres=gpu:"+gpuType+"{3}", "--gpus-per-node="+gpuType+"{2}", "--gpus-per-task="+gpuType+"{2}", "--tres-per-task=gres/gpu:"+gpuType+"{2}")
	g.addOneIn(4, "--cpus-per-gpu={4}", "--mem-per-gpu={5}G", "--ntasks-per-gpu={3}", "--gpus="+gpuType+"{4}")
}

const checkJobBaseLayer = `
partitions: {cpu: {enabled: false}, gpu: {enabled: false}}
slurm_conf: {SchedulerParameters: "batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1"}`

// Real sbatch is the reference, first with no worker and then with every node set at max_nodes.
// With -short, the jobs are only submitted.
func TestCheckJobAgreesWithSbatch(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, layer string
		users       []string
		drawOptions func(*jobOptionGenerator)
	}{
		{name: "partitions", users: []string{"root"}, layer: `
accounting: {enabled: false}
slurm_conf: {MaxArraySize: 20}
licenses: {solver: {count: 2}, cad: {count: 1}}
node_sets:
  std: {cpu: 4, memory: 8Gi, max_nodes: 3, features: [fast]}
  big: {cpu: 6, memory: 16Gi, max_nodes: 2, weight: 10, features: [bigmem, fast]}
partitions:
  batch: {node_sets: [std, big], default: true, max_time: 1-0}
  debug: {node_sets: [std], max_time: 30, default_time: 10, options: {MaxNodes: 2}}
  wide: {node_sets: [std], exclusive: true, options: {MinNodes: 2}}`,
			drawOptions: func(g *jobOptionGenerator) {
				g.addCPUOptions()
				g.addOneIn(2, "-p debug", "-pwide", "--partition=batch,debug", "-p debug,wide", "-p batch", "-p debug", "-p batch,missing")
				g.addOneIn(3, "-t {40}", "--time={2}-00:00", "-t 30:0{2}", "--time=UNLIMITED --time-min={40}", "--time-min={20}", "-t1h")
				g.addOneIn(4, "-C bigmem", "-C std|big", "-C fast&std", "-C [std|big]", "-C std&big", "-C nvlink", "--prefer=bigmem", "-C big*{3}")
				g.addOneIn(6, "-L solver:{3}", "-L cad,solver", "-L matlab", "-L cad|solver:{2}", "--tres-per-task=license/solver=1")
				g.addOneIn(8, "--array=0-{25}", "-a {3},{5}%2", "--array=5-1")
				g.addOneIn(6, "--tmp={100}", "--mincpus={7}", "--sockets-per-node={2}", "--cores-per-socket={7}", "--threads-per-core={2}", "--hint=nomultithread", "-O", "--spread-job", "--ntasks-per-socket={5}", "--qos=missing", "-A lab", "--gres=gpu:1", "--ntask=2", "-s", "--use-min-nodes")
			}},
		{name: "GPUs", users: []string{"root"}, layer: `
accounting: {enabled: false}
node_sets: {dual: {node_pool: gpu, cpu: 6, memory: 8Gi, gpus: 2, max_nodes: 3}}
partitions: {shared: {node_sets: [dual], default: true}, whole: {node_sets: [dual], exclusive: true}}`,
			drawOptions: func(g *jobOptionGenerator) {
				g.addCPUOptions()
				g.addGPUOptions("")
				g.addOneIn(3, "-p whole")
			}},
		{name: "GPU types and GRES", users: []string{"root"}, layer: `
accounting: {enabled: false}
node_sets:
  small: {node_pool: gpu, cpu: 4, memory: 8Gi, gpus: 1, gpu_type: t4, max_nodes: 2, gres: {nvme: 2}}
  large: {node_pool: gpu, cpu: 6, memory: 16Gi, gpus: 2, gpu_type: a10g, max_nodes: 2, weight: 10}
partitions: {mixed: {node_sets: [small, large], default: true}}`,
			drawOptions: func(g *jobOptionGenerator) {
				g.addOneIn(2, "-N{3}", "-n{6}", "-n{3} -c{3}", "--mem={12}G")
				if g.IntN(4) > 0 {
					g.addGPUOptions("", "t4:", "t4:", "a10g:", "a10g:", "h100:")
				} else {
					g.addOneIn(1, "--gres=nvme:{3}", "--gres=nvme,gpu:t4:1", "--gres=nvme:1,gpu:a10g", "--gres=fpga", "--tres-per-task=gres/nvme={2}")
				}
			}},
		{name: "fixed size and components", users: []string{"root"}, layer: `
accounting: {enabled: false}
node_sets:
  fixed: {cpu: 4, memory: 8Gi, min_nodes: 3, max_nodes: 3}
  scaled: {cpu: 6, memory: 16Gi, max_nodes: 3}
partitions: {first: {node_sets: [fixed], default: true}, second: {node_sets: [scaled]}}`,
			drawOptions: func(g *jobOptionGenerator) {
				g.addCPUOptions()
				g.addOneIn(4, ": -p second -n{14}", ": -p second -N{4} -c{2}", ": -N{2}", ": -p second --mem={20}G")
			}},
		{name: "accounts", users: []string{"alice", "alice", "bob", "slurm"}, layer: `
licenses: {solver: {count: 4}}
node_sets: {std: {node_pool: gpu, cpu: 4, memory: 8Gi, gpus: 2, max_nodes: 4}}
partitions:
  batch: {node_sets: [std], default: true, default_time: 20}
  debug: {node_sets: [std], qos: quick, default_time: 5, allow_accounts: [research]}
accounting:
  qos:
    normal: {max_tres_per_user: {cpu: 12}}
    quick: {max_wall: 15, max_tres_per_job: {node: 2}, flags: [deny_on_limit]}
    long: {max_wall: 600, max_submit_jobs_per_user: 3, max_tres_per_node: {cpu: 3}, flags: [over_part_qos]}
  accounts:
    research: {qos: [normal, long], grp_tres: {gres/gpu: 3, license/solver: 2}, max_wall: 120}
    climate: {parent: research, max_tres_per_job: {mem: 12G}, max_tres_mins_per_job: {cpu: 500}}
    courses: {max_tres_per_job: {node: 2}, max_submit_jobs: 2}
  users:
    alice: {accounts: {climate: {}, courses: {max_tres_per_job: {node: 3}}}}
    bob: {accounts: {research: {max_wall: 60}}}`,
			drawOptions: func(g *jobOptionGenerator) {
				g.addOneIn(2, "-N{4}", "-n{14}", "-N{3} --ntasks-per-node={4}", "-n{4} -c{4}", "-N{3} --exclusive")
				g.addOneIn(3, "--mem={7}G", "--mem-per-cpu={1500}")
				g.addOneIn(2, "-t {25}", "-t {200}", "-t {700}")
				g.addOneIn(4, "-p debug")
				g.addOneIn(3, "-A climate", "-A courses", "--account=research", "-A missing")
				g.addOneIn(3, "--qos=long", "-q long", "-q quick", "-q normal", "-q missing")
				g.addOneIn(4, "--gres=gpu:{2}", "-L solver:{3}", "--array=1-{4}")
			}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := startClusterWithAccounts(t, checkJobBaseLayer, test.layer)
			random := rand.New(rand.NewPCG(*checkJobSeed, uint64(len(test.name))))
			jobs := make([]jobfit.Job, *checkJobCount)
			for i := range jobs {
				g := jobOptionGenerator{Rand: random}
				test.drawOptions(&g)
				jobs[i] = jobfit.Job{Options: g.options, User: test.users[random.IntN(len(test.users))]}
				if i%2 == 0 {
					jobs[i] = moveOptionsToScript(jobs[i])
				}
			}
			c.compareJobsWithSbatch(jobs)
		})
	}
}

// startClusterWithAccounts runs the controller's init container and the accounts Job, if the release has them.
func startClusterWithAccounts(t *testing.T, layers ...string) *slurmCluster {
	t.Helper()
	c := &slurmCluster{t: t, Sandbox: slurmtest.New(t), replicas: map[string]int{}}
	if c.renderLayers(layers...); !c.out.Cluster.Internal().RunsAccountsJob() {
		c.StartController(buildSlurmFiles(c.out))
		return c
	}
	if result := c.StartAccounting(""); !result.Started {
		t.Fatal(result.Log)
	}
	c.AddHost(slurmconfig.AccountingName)
	c.requirePodResult(findFirstStartPod(c.out), 0, "Done.")
	c.StartController(buildSlurmFiles(c.out))
	c.runAccountsJob(c.planAccounts())
	return c
}

func moveOptionsToScript(job jobfit.Job) jobfit.Job {
	directives := strings.NewReplacer(" : ", "\n#SBATCH hetjob\n#SBATCH ", " --", " # a comment\n\n#SBATCH --").Replace(" " + strings.Join(job.Options, " "))
	return jobfit.Job{User: job.User, Script: slurmconfig.File{Name: "job.sh", Data: []byte("#!/bin/sh\n#SBATCH" + directives + "\ntrue\n#SBATCH -N99\n")}}
}

func (c *slurmCluster) compareJobsWithSbatch(jobs []jobfit.Job) {
	for _, set := range c.out.Cluster.NodeSets {
		c.scaleNodeSet(set.Name, set.MinNodes)
	}
	report := func(job jobfit.Job, format string, args ...any) {
		c.t.Errorf("user %s, sbatch %s %q: %s", job.User, strings.Join(job.Options, " "), job.Script.Data, fmt.Sprintf(format, args...))
	}
	var submitted []jobfit.Job
	outcomeCounts := map[string]int{}
	for _, job := range jobs {
		result := jobfit.Check(c.out.Cluster, job)
		output, err := c.submitJob(job)
		switch {
		case err == nil:
			submitted = append(submitted, job)
			c.cancelJob(output)
		case result.CanStart:
			report(job, "check-job accepts it, and sbatch prints: %s", output)
		default:
			outcomeCounts["rejected"]++
		}
	}
	if testing.Short() {
		return
	}
	for _, set := range c.out.Cluster.NodeSets {
		c.scaleNodeSet(set.Name, set.MaxNodes)
	}
	for _, job := range submitted {
		result := jobfit.Check(c.out.Cluster, job)
		allocations, reason := c.runJob(job, result.CanStart)
		switch {
		case !result.CanStart && allocations != nil:
			report(job, "it runs on %v, and check-job reports: %v", allocations, result.Diagnostics.Err())
		case !result.CanStart:
			outcomeCounts["never starts"]++
		case allocations == nil:
			report(job, "check-job accepts it, and it does not start: %s", reason)
		default:
			outcomeCounts["runs"]++
		}
		for component, allocation := range allocations {
			i := slices.IndexFunc(result.Placements, func(p jobfit.Placement) bool { return p.Component == component && p.Partition == allocation.partition })
			if result.CanStart && (i < 0 || !allocation.matches(result.Placements[i])) {
				report(job, "it runs on %v, and check-job reports %+v", allocations, result.Placements)
			} else if i >= 0 && result.Placements[i].Nodes < result.Placements[i].MaxNodes {
				outcomeCounts["with a range of node counts"]++
			}
		}
	}
	if c.t.Log(outcomeCounts); outcomeCounts["runs"] < len(jobs)/5 || outcomeCounts["rejected"] < len(jobs)/10 {
		c.t.Error("the generator needs more jobs that run, or more that are rejected")
	}
}

// submitJob returns the job ID, or the output of sbatch if it fails.
func (c *slurmCluster) submitJob(job jobfit.Job) (string, error) {
	script := "#!/bin/sh\ntrue\n"
	if job.Script.Data != nil {
		script = string(job.Script.Data)
	}
	c.WriteFile(slurmtest.WorkDir+"/job.sh", script)
	output, err := c.RunAs(job.User, slices.Concat([]string{"sbatch", "--parsable", "--output=/dev/null"}, job.Options, []string{"job.sh"})...)
	if err == nil {
		fields := strings.Fields(output)
		output = fields[len(fields)-1]
	}
	return output, err
}

func (c *slurmCluster) cancelJob(id string) {
	c.t.Helper()
	c.MustRun("scancel", "--quiet", id)
	c.WaitUntil("the queue to be empty", func() bool { return c.MustRun("squeue", "--noheader") == "" })
}

type jobAllocation struct {
	partition string
	hosts     []string
}

func (a jobAllocation) matches(p jobfit.Placement) bool {
	isInOtherSet := func(host string) bool {
		set, _, _ := strings.CutLast(host, "-")
		return !slices.Contains(p.NodeSets, set)
	}
	return len(a.hosts) >= p.Nodes && len(a.hosts) <= p.MaxNodes && !slices.ContainsFunc(a.hosts, isInOtherSet)
}

// runJob submits job to the idle cluster, and returns the allocation of each component, or else why it does not start.
func (c *slurmCluster) runJob(job jobfit.Job, isExpectedToStart bool) (allocations []jobAllocation, reason string) {
	id, err := c.submitJob(job)
	if err != nil {
		return nil, id
	}
	defer c.cancelJob(id)
	// Only the backfill scheduler starts a heterogeneous job.
	timeout := 2500 * time.Millisecond
	if isExpectedToStart {
		timeout = 20 * time.Second
	}
	for deadline := time.Now().Add(timeout); allocations == nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		for line := range strings.Lines(c.MustRun("squeue", "--noheader", "--states=all", "--sort=i", "--jobs="+id, "--format=%i %P %r %T %N")) {
			fields := strings.Fields(line)
			if fields[3] == "COMPLETING" { // the node list omits the nodes that have finished
				allocations = nil
				break
			}
			if reason = fields[2]; len(fields) > 4 && (allocations == nil || strings.Contains(fields[0], "+")) {
				hosts, _ := confmap.Hosts(fields[4])
				allocations = append(allocations, jobAllocation{fields[1], slices.Collect(hosts)})
			}
		}
		if !isExpectedToStart && (strings.HasPrefix(reason, "QOS") || strings.HasPrefix(reason, "Assoc") || strings.HasPrefix(reason, "Max")) {
			break
		}
	}
	return allocations, reason
}
