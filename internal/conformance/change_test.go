package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/render/change"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// These tests verify on real Slurm the effects that a plan predicts, and that its steps prevent them.

const (
	changeBase         = "{enabled: true, partitions: {gpu: {enabled: false}, cpu: {cpu: 1, memory: 2Gi, max_nodes: 4}}, slurm_conf: {MinJobAge: 2}}"
	changeNoAccounting = "accounting: {enabled: false}"
	changeKeepJobs     = "slurm_conf: {MinJobAge: 600, JobRequeue: 0}"
)

// plannedEdit is the most severe change from a running cluster to new layers.
type plannedEdit struct {
	*slurmCluster
	change.Change
	layers []string
}

func (c *slurmCluster) planEdit(expected change.Class, layers ...string) plannedEdit {
	c.t.Helper()
	plan := change.Compare(c.out, renderBlock(c.t, gcoslurm.Options{}, layers...))
	if plan.Class != expected {
		c.t.Fatalf("the plan is %s, expected %s: %v", plan.Class, expected, plan.Changes)
	}
	return plannedEdit{c, plan.Changes[0], layers}
}

// deploy replaces the controller, as the operator does.
func (e plannedEdit) deploy() {
	e.t.Helper()
	e.out = renderBlock(e.t, gcoslurm.Options{}, e.layers...)
	e.StartController(buildSlurmFiles(e.out))
}

// deployWithoutWorkerReload is deploy without waiting for every worker to reload its configuration.
func (e plannedEdit) deployWithoutWorkerReload() {
	e.t.Helper()
	files := buildSlurmFiles(renderBlock(e.t, gcoslurm.Options{}, e.layers...))
	files.Conf = strings.ReplaceAll(files.Conf, ",reconfig_on_restart", "")
	e.StartController(files)
}

// runStep runs the plan's first command that has prefix, and returns its output.
func (e plannedEdit) runStep(prefix string) (string, error) {
	e.t.Helper()
	i := slices.IndexFunc(e.Steps, func(s change.Step) bool { return strings.HasPrefix(s.Command, prefix) })
	if i < 0 {
		e.t.Fatalf("no step starts with %q: %v", prefix, e.Steps)
	}
	return e.Run("sh", "-c", e.Steps[i].Command)
}

func (e plannedEdit) waitForEmptyQueue() {
	e.t.Helper()
	e.WaitUntil("the step to print nothing", func() bool {
		out, err := e.runStep("squeue")
		return err == nil && out == ""
	})
}

// submitSleepJob submits a long-running job, and waits until it is in state.
func (c *slurmCluster) submitSleepJob(user, state string, options ...string) string {
	c.t.Helper()
	out, err := c.RunAs(user, append([]string{"sbatch", "--parsable", "--wrap", "sleep 600"}, options...)...)
	if err != nil {
		c.t.Fatalf("%v: %s", err, out)
	}
	job := strings.TrimSpace(out)
	c.waitForJobState(job, state)
	return job
}

func (c *slurmCluster) waitForJobState(job, state string) {
	c.t.Helper()
	c.WaitUntil("job "+job+" to be "+state, func() bool { return c.MustRun("squeue", "-h", "-t", "all", "-j", job, "-o", "%T") == state })
}

func TestControllerRestartKeepsJobs(t *testing.T) {
	t.Parallel()
	c := startCluster(t, changeBase, changeNoAccounting)
	c.scaleNodeSet("cpu", 1)
	running, pending := c.submitSleepJob("alice", "RUNNING"), c.submitSleepJob("alice", "PENDING")
	c.planEdit(change.RestartsController, changeBase, changeNoAccounting, "{slurm_conf: {MaxJobCount: 20000}, partitions: {cpu: {max_nodes: 6}, more: {}}}").deploy()
	c.waitForJobState(running, "RUNNING")
	c.MustRun("scancel", running)
	c.waitForJobState(pending, "RUNNING")
}

func TestResizedNodeKeepsRecordUntilSteps(t *testing.T) {
	t.Parallel()
	c := startCluster(t, changeBase, changeNoAccounting)
	c.scaleNodeSet("cpu", 2)
	getNodeRecord := func() string { return c.MustRun("sinfo", "-hN", "-n", "cpu-1", "-o", "%c %m %f %w %T") }
	before := getNodeRecord()
	e := c.planEdit(change.NeedsStep, changeBase, changeNoAccounting, "partitions: {cpu: {cpu: 2, memory: 3Gi, weight: 7, features: [new]}}")
	replaceWorkers := func() {
		c.scaleNodeSet("cpu", 0)
		c.scaleNodeSet("cpu", 2)
	}
	e.deploy()
	replaceWorkers()
	c.WaitUntil("the worker to return with its old record", func() bool { return getNodeRecord() == before })

	_, _ = e.runStep("scontrol update") // it names nodes that never ran, as the step says
	if actual := getNodeRecord(); !strings.HasSuffix(actual, "drained") {
		t.Errorf("after the step that drains it, the node is %s", actual)
	}
	c.scaleNodeSet("cpu", 0)
	_, _ = e.runStep("scontrol delete")
	c.scaleNodeSet("cpu", 2)
	c.WaitUntil("the worker to have its new record", func() bool { return getNodeRecord() == "2 2048 cpu,new 7 idle" })
}

func TestPartitionRenameKillsJobs(t *testing.T) {
	t.Parallel()
	c := startCluster(t, changeBase, changeNoAccounting, changeKeepJobs, "partitions: {old: {node_sets: [cpu]}}")
	c.scaleNodeSet("cpu", 1)
	running, pending := c.submitSleepJob("alice", "RUNNING", "-p", "old"), c.submitSleepJob("alice", "PENDING", "-p", "old")
	c.planEdit(change.Dangerous, changeBase, changeNoAccounting, changeKeepJobs, "partitions: {new: {node_sets: [cpu]}}").deploy()
	c.waitForJobState(running, "NODE_FAIL")
	c.waitForJobState(pending, "NODE_FAIL")
}

func TestPartitionRemovalStepsKeepJobs(t *testing.T) {
	t.Parallel()
	c := startCluster(t, changeBase, changeNoAccounting, "partitions: {old: {node_sets: [cpu]}}")
	c.scaleNodeSet("cpu", 1)
	c.MustRun("sbatch", "-p", "old", "--wrap", "sleep 1; touch finished")
	e := c.planEdit(change.Dangerous, changeBase, changeNoAccounting)
	if out, err := e.runStep("scontrol update"); err != nil {
		t.Fatal(out)
	}
	if out, err := c.Run("sbatch", "-p", "old", "--wrap", "true"); err == nil {
		t.Errorf("the drained partition accepts a job: %s", out)
	}
	e.waitForEmptyQueue()
	e.deploy()
	c.MustRun("test", "-e", "finished")
	if strings.Contains(c.ControllerLog(), "defunct partition") || strings.Contains(c.ControllerLog(), "Invalid partition") {
		t.Errorf("the controller still had a job of the partition:\n%s", c.ControllerLog())
	}
}

func TestUninstallStepsEmptyQueue(t *testing.T) {
	t.Parallel()
	c := startCluster(t, changeBase, changeNoAccounting, "partitions: {more: {node_sets: [cpu]}}")
	e := c.planEdit(change.Dangerous, changeBase, changeNoAccounting, "enabled: false")
	if out, err := e.runStep("for p"); err != nil {
		t.Fatal(out)
	}
	for _, partition := range []string{"cpu", "more"} {
		if out, err := c.Run("sbatch", "-p", partition, "--wrap", "true"); err == nil {
			t.Errorf("%s accepts a job: %s", partition, out)
		}
	}
	e.waitForEmptyQueue()
}

func TestLowerMaxNodeCountDropsBusyNodes(t *testing.T) {
	t.Parallel()
	c := startCluster(t, changeBase, changeNoAccounting, changeKeepJobs)
	c.scaleNodeSet("cpu", 3)
	job := c.submitSleepJob("alice", "RUNNING", "-N3")
	smaller := []string{changeBase, changeNoAccounting, changeKeepJobs, "{partitions: {cpu: {max_nodes: 1}}, slurm_conf: {MaxNodeCount: 2}}"}
	if step := c.planEdit(change.Dangerous, smaller...).Steps[0].Text; !strings.Contains(step, "MaxNodeCount to 5 ") {
		t.Fatalf("the first step is %q", step)
	}
	c.planEdit(change.RestartsController, append(smaller, "slurm_conf: {MaxNodeCount: 5}")...).deploy()
	c.waitForJobState(job, "RUNNING")

	plannedEdit{slurmCluster: c, layers: smaller}.deployWithoutWorkerReload()
	c.waitForJobState(job, "NODE_FAIL")
}

func TestLowerMaxJobCountDiscardsJobs(t *testing.T) {
	t.Parallel()
	c := startCluster(t, changeBase, changeNoAccounting)
	for range 5 {
		c.MustRun("sbatch", "--wrap", "true")
	}
	e := c.planEdit(change.Dangerous, changeBase, changeNoAccounting, "slurm_conf: {MaxJobCount: 3}")
	countJobs := func() string {
		out, _ := e.runStep("squeue")
		return strings.TrimSpace(out)
	}
	before := countJobs()
	c.StopController()
	c.RestartController(buildSlurmFiles(renderBlock(t, gcoslurm.Options{}, e.layers...)))
	if after := countJobs(); before != "5" || after != "3" {
		t.Errorf("the queue had %s jobs, and has %s", before, after)
	}
}

func TestRemovingNodesFromPartitionKeepsJobs(t *testing.T) {
	t.Parallel()
	const other = "node_sets: {other: {cpu: 1, memory: 2Gi}}"
	c := startCluster(t, changeBase, changeNoAccounting, other, "partitions: {both: {node_sets: [cpu, other]}}")
	c.scaleNodeSet("cpu", 1)
	job := c.submitSleepJob("alice", "RUNNING", "-p", "both")
	c.planEdit(change.RestartsController, changeBase, changeNoAccounting, other, "partitions: {both: {node_sets: [other], max_time: 1}}").deploy()
	c.waitForJobState(job, "RUNNING")
}

func TestLowerBudgetEndsRunningJobs(t *testing.T) {
	t.Parallel()
	const declared = "{accounting: {accounts: {physics: {max_jobs: 9}}, users: {alice: {accounts: {physics: {}}}}}, slurm_conf: {AccountingStorageEnforce: limits}}"
	c := startCluster(t, changeBase, changeKeepJobs, declared)
	c.applyPlan(c.planAccounts())
	c.scaleNodeSet("cpu", 1)
	job := c.submitSleepJob("alice", "RUNNING")
	c.renderLayers(c.planEdit(change.Dangerous, changeBase, changeKeepJobs, declared, "accounting: {accounts: {physics: {grp_tres_mins: {cpu: 0}}}}").layers...)
	c.applyPlan(c.planAccounts())
	c.waitForJobState(job, "TIMEOUT") // at Slurm's next periodic check, within 30 seconds
}

func TestUnmanagedNodeRemovalEndsJobs(t *testing.T) {
	t.Parallel()
	const lab = "unmanaged: {nodes: {lab1: {CPUs: 1, RealMemory: 1024, NodeAddr: 127.0.0.11, Port: 7001}}, partitions: {lab: {Nodes: lab1}}}"
	c := startCluster(t, changeBase, changeNoAccounting, changeKeepJobs, lab)
	c.StartConfiglessWorker("lab1", slurmconfig.ControllerName+"."+slurmconfig.Namespace+":6817")
	job := c.submitSleepJob("alice", "RUNNING", "-p", "lab")
	c.planEdit(change.Dangerous, changeBase, changeNoAccounting, changeKeepJobs, strings.ReplaceAll(lab, "lab1", "lab2")).deployWithoutWorkerReload()
	c.waitForJobState(job, "NODE_FAIL")
}

func TestNewStateVolumeLosesJobs(t *testing.T) {
	t.Parallel()
	c := startCluster(t, changeBase, changeNoAccounting)
	c.submitSleepJob("alice", "PENDING")
	class := change.Dangerous
	if chart, _ := compat.LookupChart(string(c.out.Cluster.Environment.ChartVersion)); chart.ImmutableStateClaim {
		class = change.Refused // by the webhook, so only a new install has the new volume
	}
	e := c.planEdit(class, changeBase, changeNoAccounting, "controller: {state_claim: other}")
	c.StopController()
	c.MustRun("find", "/var/spool/slurmctld", "-type", "f", "-delete")
	e.deploy()
	if queue := c.MustRun("squeue", "-h", "-t", "all"); queue != "" {
		t.Errorf("the queue has %s", queue)
	}
}

func TestLicenseRemovalHoldsPendingJob(t *testing.T) {
	t.Parallel()
	c := startCluster(t, changeBase, changeNoAccounting, "licenses: {matlab: {count: 1}}")
	job := c.submitSleepJob("alice", "PENDING", "-L", "matlab")
	e := c.planEdit(change.NeedsStep, changeBase, changeNoAccounting)
	if out, _ := e.runStep("squeue"); !strings.Contains(out, "alice") {
		t.Errorf("the step does not list the job: %s", out)
	}
	e.deploy()
	if actual := c.MustRun("squeue", "-h", "-j", job, "-o", "%r"); !strings.Contains(actual, "holding job") {
		t.Errorf("the job's pending reason is %s", actual)
	}
}

func TestDeletionOfReferencedObjects(t *testing.T) {
	t.Parallel()
	const declared = "accounting: {qos: {debug: {}}, accounts: {physics: {}}, users: {alice: {accounts: {physics: {}}}}}"
	const usesQOS, absent = "partitions: {cpu: {qos: debug}}", "accounting: {qos: {debug: {absent: true}}}"
	c := startCluster(t, changeBase, declared)
	c.MustRun("sh", "-ec", "sacctmgr -i add qos debug; sacctmgr -i add account physics; sacctmgr -i add user alice account=physics")
	c.planEdit(change.NeedsStep, changeBase, declared, usesQOS).deploy()

	job := c.submitSleepJob("alice", "PENDING")
	c.WaitUntil("the database to record the job", func() bool { return c.MustRun("sacct", "-anX", "-j", job) != "" })
	e := c.planEdit(change.NeedsStep, changeBase, declared, usesQOS, "accounting: {users: {alice: {absent: true}}}")
	if out, _ := c.Run("sacctmgr", "-i", "delete", "user", "alice"); !strings.Contains(out, "Job(s) active") {
		t.Errorf("a user who has a job is deleted: %s", out)
	}
	c.MustRun("scancel", job)
	e.waitForEmptyQueue()
	c.WaitUntil("the user to be deleted", func() bool {
		_, err := c.Run("sacctmgr", "-i", "delete", "user", "alice")
		return err == nil
	})

	e = c.planEdit(change.Dangerous, changeBase, declared, absent)
	c.MustRun("sacctmgr", "-i", "delete", "qos", "debug")
	if result := c.RestartController(buildSlurmFiles(c.out)); result.Started || !strings.Contains(result.Fatal, "debug") {
		t.Errorf("the controller starts on a partition whose QOS is deleted: %+v", result.Fatal)
	}
	e.deploy()
}

func TestAccountingChanges(t *testing.T) {
	t.Parallel()
	c := startCluster(t, changeBase, changeKeepJobs)
	c.scaleNodeSet("cpu", 1)
	running, pending := c.submitSleepJob("bob", "RUNNING"), c.submitSleepJob("bob", "PENDING")
	getHistory := func() string { return c.MustRun("sacct", "-anX", "-S", "now-1hour", "-o", "user") }
	c.WaitUntil("the database to record the jobs", func() bool { return strings.Count(getHistory(), "bob") == 2 })

	const enforced = "slurm_conf: {AccountingStorageEnforce: associations}"
	e := c.planEdit(change.NeedsStep, changeBase, changeKeepJobs, enforced)
	if out, _ := e.runStep("sacct"); strings.TrimSpace(out) != "bob" {
		t.Errorf("the step lists %q", out)
	}
	e.deploy()
	c.waitForJobState(running, "RUNNING")
	c.WaitUntil("the pending job to be blocked", func() bool { return c.MustRun("squeue", "-h", "-j", pending, "-o", "%r") == "InvalidAccount" })
	if out, err := c.RunAs("bob", "sbatch", "--wrap", "true"); err == nil {
		t.Errorf("a user with no account submits: %s", out)
	}
	c.MustRun("scancel", "-u", "bob")
	c.WaitUntil("the jobs to end", func() bool { return c.MustRun("squeue", "-h") == "" })

	off := c.planEdit(change.Dangerous, changeBase, changeKeepJobs, changeNoAccounting)
	moved := c.planEdit(change.Dangerous, changeBase, changeKeepJobs, enforced, "accounting: {external: {host: localhost, database: other, password_secret: db}}")
	c.StopController()
	c.StartAccounting(renderBlock(t, gcoslurm.Options{}, moved.layers...).Cluster.SlurmdbdConf())
	if actual := getHistory(); actual != "" {
		t.Errorf("the new database has the history: %s", actual)
	}

	off.deploy()
	if out, err := c.Run("sacct", "-a"); err == nil {
		t.Errorf("the history can be read with accounting off: %s", out)
	}
	c.submitSleepJob("bob", "RUNNING") // and nothing is enforced
}
