package conformance

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// confServer is what the operator gives slurmd as --conf-server.
var confServer = fmt.Sprintf("%s.%s:%d", slurmconfig.ControllerName, slurmconfig.Namespace, slurmconfig.ControllerPort)

// startWorkerPod starts a worker of a node set as the operator and the image do. location may be empty.
func (c *slurmCluster) startWorkerPod(set string, n int, location string) {
	c.t.Helper()
	conf := fmt.Sprintf("%s Port=%d", c.formatNodeConf(set), 21000+n) // the pods share one address here
	if location != "" {
		conf += " Topology=" + location
	}
	c.StartConfiglessWorker(formatWorkerName(set, n), confServer, "-Z", "--conf", conf)
	if err := c.WaitForWorker(formatWorkerName(set, n)); err != nil {
		c.t.Fatal(err)
	}
}

// runJobAndListHosts runs a job as alice to completion, and returns the sorted hosts of its tasks.
func (c *slurmCluster) runJobAndListHosts(options string) string {
	c.t.Helper()
	out, err := c.RunAs("alice", strings.Fields("srun -Q "+options+" hostname")...)
	if err != nil {
		c.t.Fatalf("srun %s: %v\n%s", options, err, out)
	}
	c.WaitUntil("the job to end", func() bool { return c.MustRun("squeue", "-h") == "" })
	hosts := slices.DeleteFunc(splitNonEmptyLines(out), func(line string) bool { return strings.Contains(line, ": ") })
	return strings.Join(slices.Sorted(slices.Values(hosts)), " ")
}

func TestProdPreemptsResearch(t *testing.T) {
	t.Parallel()
	overrideLayer := `
node_sets: {h100: {min_nodes: 2, max_nodes: 2}}
partitions: {research: {grace_seconds: 0}}
scripts: {prolog: {scratch: "#!/bin/sh\n"}}
`
	location, layers := "default:root:leaf", []string{string(testkit.ReadFile(t, testkit.RequireSharedPath(t, "users/clusters/training.yaml"))), overrideLayer, fastSchedulerLayer}
	q := &queueFixture{slurmCluster: &slurmCluster{t: t, Sandbox: slurmtest.New(t), out: renderBlock(t, gcoslurm.Options{}, layers...)}}
	q.StartController(buildFilesWithNoOpScripts(q.Sandbox, q.out))
	q.startWorker("h100", 0, location)
	q.startWorker("h100", 1, location)

	research := q.submit("-N2 --gres=gpu:8")
	q.waitForJobStart(research)
	prod := q.submit("-p prod -N2 --gres=gpu:8")
	q.waitForJobStart(prod)
	if job := q.MustRun("scontrol", "show", "job", research); !strings.Contains(job, "Restarts=1") || !strings.Contains(job, "JobState=PENDING") {
		t.Errorf("the research job was not requeued:\n%s", job)
	}
}

func (c *slurmCluster) mountHealthCheck() {
	for _, object := range c.out.Values.ExtraObjects {
		if object.ConfigMap != nil {
			for name, text := range object.ConfigMap.Data {
				c.WriteFile(path.Join(slurmconfig.HealthCheckMountPath, name), text)
			}
		}
	}
}

func TestGPUCheckDrainsWorkerUntilItsMachineIsReplaced(t *testing.T) {
	t.Parallel()
	c := startCluster(t, fastSchedulerLayer, "health_check: {gpu: true, interval_seconds: 10}")
	c.mountHealthCheck()
	// The sandbox gets a private /usr/local/bin, as the image has.
	c.MustRun("sh", "-ec", `scontrol=$(command -v scontrol); mount -t tmpfs none /usr/local/bin; cd /usr/local/bin
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$scontrol" >scontrol
printf '#!/bin/sh\nif [ $(hostname) = gpu-1 -a ! -e /run/work/replaced ]; then echo 3; else echo 0; fi; touch /run/work/$(hostname)\n' >nvidia-smi
chmod +x scontrol nvidia-smi`)
	c.scaleNodeSet("gpu", 2)
	listDrainedNodes := func() string { return c.MustRun("sinfo", "-hR", "-o", "%N %E") }
	c.WaitUntil("both checks", func() bool {
		_, err := os.Stat(c.HostPath(slurmtest.WorkDir + "/gpu-0"))
		return strings.Contains(listDrainedNodes(), "fails") || err == nil && listDrainedNodes() != ""
	})
	if actual, expected := listDrainedNodes(), "gpu-1 GPU check: uncorrected memory errors"; actual != expected {
		t.Errorf("drained: %q; expected %q", actual, expected)
	}

	c.RemoveWorker("gpu-1")
	c.MustRun("touch", slurmtest.WorkDir+"/replaced")
	c.startWorker("gpu", 1, "")
	c.WaitUntil("the replacement's check", func() bool { return listDrainedNodes() == "" })
	if hosts := c.runJobAndListHosts("-p gpu -w gpu-1"); hosts != "gpu-1" {
		t.Errorf("the job ran on %q", hosts)
	}
}

func TestScriptsReachConfiglessWorkers(t *testing.T) {
	t.Parallel()
	const logPath = slurmtest.WorkDir + "/log"
	formatScript := func(name string) string {
		return fmt.Sprintf("%q", "#!/bin/sh\necho "+name+" $(id -u) >>"+logPath+"\n")
	}
	c := startCluster(t, fastSchedulerLayer, fmt.Sprintf(`
health_check: {script: %s}
scripts: {prolog: {b: %s, a: %s}, epilog: {a: %s}, controller_prolog: {a: %s}, controller_epilog: {a: %s}, task_prolog: %s, task_epilog: %s}`,
		formatScript("health"), formatScript("prolog-b"), formatScript("prolog-a"), formatScript("epilog"), formatScript("controller-prolog"), formatScript("controller-epilog"),
		formatScript("task-prolog"), formatScript("task-epilog")))
	c.MustRun("install", "-m", "666", "/dev/null", logPath)
	c.mountHealthCheck()
	c.startWorkerPod("cpu", 0, "")
	c.runJobAndListHosts("")

	log, _ := os.ReadFile(c.HostPath(logPath))
	scriptRuns, aliceUID := splitNonEmptyLines(string(log)), c.MustRun("id", "-u", "alice")
	for _, expected := range []string{"health 0", "controller-prolog 401", "controller-epilog 401"} {
		if !slices.Contains(scriptRuns, expected) {
			t.Errorf("%q is missing from %q", expected, scriptRuns)
		}
	}
	scriptRuns = slices.DeleteFunc(scriptRuns, func(line string) bool {
		return strings.HasPrefix(line, "controller") || strings.HasPrefix(line, "health")
	})
	if expected := []string{"prolog-a 0", "prolog-b 0", "task-prolog " + aliceUID, "task-epilog " + aliceUID, "epilog 0"}; !slices.Equal(scriptRuns, expected) {
		t.Errorf("the worker ran %q; expected %q\n%s", scriptRuns, expected, c.WorkerLog("cpu-0"))
	}
}

// The image passes a pod's location to slurmd. The jobs must use the nodes that are closest in the topology.
func TestJobsFollowTheTopology(t *testing.T) {
	t.Parallel()
	for topology, prefix := range map[string]string{"{type: tree}": "default:root:", "{type: block, blocks: [a, b], block_sizes: [2]}": "default:"} {
		t.Run(topology, func(t *testing.T) {
			t.Parallel()
			q := startQueue(t, "{node_pools: {cpu: {topology_annotated: true}}, partitions: {gpu: {enabled: false}}}", "topology: "+topology)
			pendingJob := q.submit("-N2")
			for n, location := range []string{"a", "b", "b"} {
				q.startWorkerPod("cpu", n, prefix+location)
			}
			q.waitForJobStart(pendingJob)
			q.cancelAll()
			runJobs := func(phase string) {
				for options, expected := range map[string]string{"-N2": "cpu-1 cpu-2", "-N3": "cpu-0 cpu-1 cpu-2"} {
					if actual := q.runJobAndListHosts(options); actual != expected {
						t.Errorf("%s, %s runs on %s; expected %s", phase, options, actual, expected)
					}
				}
			}
			runJobs("initially")
			checkCleanStart(t, "the restart", q.RestartController(buildSlurmFiles(q.out)))
			runJobs("after a restart")
		})
	}
}

func TestUnmanagedNodesRunJobs(t *testing.T) {
	t.Parallel()
	const block = `
partitions: {cpu: {min_nodes: 1, max_nodes: 1}}
node_pools: {cpu: {topology_annotated: true}, gpu: {topology_annotated: true}}
unmanaged:
  nodes:
    lab[1-2]: {CPUs: 2, RealMemory: 1000, NodeAddr: "127.0.0.[11-12]", Port: "[7001-7002]"}
  partitions:
    lab: {Nodes: ["lab[1-2]"], DefMemPerCPU: 100}
    both: {Nodes: [lab1, cpu], DefMemPerCPU: 100}
`
	for name, topology := range map[string]struct{ layer, location string }{
		"flat": {"{}", ""},
		"tree": {`{topology: {type: tree}, unmanaged: {nodes: {"lab[1-2]": {Topology: "default:root:lab"}}}}`, "default:root:cloud"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startCluster(t, fastSchedulerLayer, block, topology.layer)
			checkCleanStart(t, "slurmctld", c.startResult)
			for _, name := range []string{"lab1", "lab2"} {
				c.StartConfiglessWorker(name, confServer)
				if err := c.WaitForWorker(name); err != nil {
					t.Fatal(err)
				}
			}
			c.startWorkerPod("cpu", 0, topology.location)
			for options, expected := range map[string]string{"-p lab -N2": "lab1 lab2", "-p both -N2": "cpu-0 lab1"} {
				if actual := c.runJobAndListHosts(options); actual != expected {
					t.Errorf("%s runs on %s; expected %s", options, actual, expected)
				}
			}
		})
	}
}

func TestBackupControllerTakesOver(t *testing.T) {
	t.Parallel()
	const service = slurmconfig.ControllerName + "." + slurmconfig.Namespace
	// Each controller listens on its own address, as in its own pod.
	const addressLayer = "slurm_conf: {SlurmctldTimeout: 4, CommunicationParameters: NoCtldInAddrAny}"
	out := renderBlock(t, gcoslurm.Options{Environment: slurmconfig.Environment{ChartVersion: "1.3"}},
		string(testkit.ReadFile(t, testkit.RepositoryPath("testdata", "golden", "high-availability", "block.yaml"))), fastSchedulerLayer, addressLayer)
	c := &slurmCluster{t: t, Sandbox: slurmtest.New(t), out: out}
	var pods []string
	for n, host := range regexp.MustCompile(`SlurmctldHost=(.*)\((.*)\)`).FindAllStringSubmatch(out.Cluster.SlurmConf(), -1) {
		c.SetHostAddress(fmt.Sprint("127.0.1.", n+1), host[1:]...)
		pods = append(pods, host[1])
	}
	c.SetHostAddress("127.0.1.1", service)
	result := c.StartController(buildSlurmFiles(out))
	checkCleanStart(t, "the primary", result.WithoutErrors("Connection refused")) // the backups are not running yet
	backup := c.StartBackupController(pods[1])
	c.WaitUntil("the backup to enter standby", func() bool { return strings.Contains(backup.Log(), "running in background mode") })

	c.MustRun("sbatch", "--output=ran", "--wrap=hostname")
	c.StopController()
	c.WaitUntil("the backup to take over", func() bool { return strings.Contains(backup.Log(), "Running as primary controller") })
	c.SetHostAddress("127.0.1.2", service) // the operator moves the Service
	c.StartConfiglessWorker("cpu-0", confServer, "-Z", "--conf", c.formatNodeConf("cpu"))
	c.WaitUntil("the job to run", func() bool { // Slurm's commands need the socket of the stopped primary
		host, _ := os.ReadFile(c.HostPath(slurmtest.WorkDir + "/ran"))
		return string(host) == "cpu-0\n"
	})
}
