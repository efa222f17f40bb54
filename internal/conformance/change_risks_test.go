package conformance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gco-io/gcoslurm/render/change"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

const changeUsers = "accounting: {accounts: {physics: {max_jobs: 9}}, users: {alice: {accounts: {physics: {}}}}}"

// riskScenario is a running cluster with one worker, to which a test applies an edit.
type riskScenario struct {
	*slurmCluster
	base []string
}

// startScenario starts a cluster on the base layers and before, and applies its accounts.
func startScenario(t *testing.T, before string, base ...string) riskScenario {
	t.Helper()
	t.Parallel()
	base = append([]string{changeBase, changeKeepJobs}, base...)
	s := riskScenario{startCluster(t, append(slices.Clone(base), before)...), base}
	s.scaleNodeSet("cpu", 1)
	s.applyAccounts()
	return s
}

func (s riskScenario) applyAccounts() {
	if s.out.Cluster.Internal().RunsAccountsJob() {
		s.applyPlan(s.planAccounts())
	}
}

// deployEdit replaces the scenario's last layer with after, and checks that the plan has the expected class.
func (s riskScenario) deployEdit(expected change.Class, after string) {
	s.t.Helper()
	e := s.planEdit(expected, append(slices.Clone(s.base), after)...)
	if e.RestartsController {
		e.deploy()
	}
	s.renderLayers(e.layers...)
	s.applyAccounts()
}

// waitForTimeLimitCheck returns after Slurm's next periodic check of running jobs, which it detects with a job that has expired.
func (s riskScenario) waitForTimeLimitCheck(options ...string) {
	s.t.Helper()
	probe := s.submitSleepJob("root", "RUNNING", options...)
	s.MustRun("scontrol", "update", "job="+probe, "EndTime=now+1")
	s.waitForJobState(probe, "TIMEOUT")
}

func formatReservation(keys string) string {
	return `reservations: {r: {users: [alice, root], nodes: cpu-0, start_time: "2020-01-01T00:00:00", ` + keys + "}}"
}

// expireReservation ends the reservation in two seconds, which a block cannot express.
func (s riskScenario) expireReservation() {
	s.MustRun("scontrol", "update", "reservation=r", "EndTime=now+2")
}

func TestEarlierReservationEndEndsRunningJob(t *testing.T) {
	s := startScenario(t, formatReservation(`end_time: "2090-01-01T00:00:00"`))
	job := s.submitSleepJob("alice", "RUNNING", "--reservation=r", "-t", "60")
	s.deployEdit(change.Dangerous, formatReservation(`end_time: "`+time.Now().UTC().Add(15*time.Second).Format(time.RFC3339)+`"`))
	s.waitForJobState(job, "TIMEOUT")
}

func TestLowerResvOverRunEndsRunningJob(t *testing.T) {
	s := startScenario(t, "slurm_conf: {ResvOverRun: 60}", formatReservation(`end_time: "2090-01-01T00:00:00"`), "partitions: {cpu: {cpu: 2}}")
	job := s.submitSleepJob("alice", "RUNNING", "--reservation=r", "-t", "60")
	s.expireReservation()
	s.scaleNodeSet("cpu", 2)
	s.waitForTimeLimitCheck("-w", "cpu-1")
	s.waitForJobState(job, "RUNNING")
	s.planEdit(change.Dangerous, s.base...).deploy()
	s.waitForJobState(job, "TIMEOUT")
}

func TestReservationWithJobCannotBeRecreated(t *testing.T) {
	const end = `end_time: "2090-01-01T00:00:00"`
	s := startScenario(t, formatReservation(end+", flags: [flex]"))
	job := s.submitSleepJob("alice", "RUNNING", "--reservation=r", "-t", "60")
	e := s.planEdit(change.NeedsStep, append(s.base, formatReservation(end))...)
	if output, err := s.Run("scontrol", "delete", "reservation=r"); err == nil {
		t.Fatalf("Slurm deleted a reservation that has a job: %s", output)
	}
	s.MustRun("scancel", job)
	e.waitForEmptyQueue()
	s.deployEdit(change.NeedsStep, formatReservation(end))
}

func TestReservationKeepsUserWithJob(t *testing.T) {
	const end = `end_time: "2090-01-01T00:00:00"`
	s := startScenario(t, formatReservation(end))
	job := s.submitSleepJob("alice", "RUNNING", "--reservation=r", "-t", "60")
	e := s.planEdit(change.NeedsStep, append(s.base, formatReservation(end), "reservations: {r: {users: [root]}}")...)
	if output, _ := e.runStep("squeue"); !strings.Contains(output, job+" alice") {
		t.Errorf("the step does not list job %s: %s", job, output)
	}
	if output, err := s.Run("scontrol", "update", "reservation=r", "Users=root"); err == nil {
		t.Errorf("Slurm removed a user who has a job in the reservation: %s", output)
	}
}

func TestLongReservationBlocksOtherJobs(t *testing.T) {
	s := startScenario(t, "{}")
	s.deployEdit(change.NeedsStep, "reservations: {r: {users: [root], nodes: ALL, flags: [maint], start_time: now, duration: UNLIMITED}}")
	job := s.submitSleepJob("alice", "PENDING", "-t", "1")
	s.WaitUntil("the job to wait for the reservation", func() bool { return strings.Contains(s.MustRun("squeue", "-h", "-j", job, "-o", "%r"), "eserved") })
}

func TestPreemptionEditsEndRunningJobs(t *testing.T) {
	const (
		urgent      = "partitions: {urgent: {node_sets: [cpu], priority_tier: 10}}"
		byPartition = "preemption: {type: partition_prio, mode: cancel}"
		byQOS       = "{preemption: {type: qos, mode: cancel}, accounting: {qos: {high: {}}}}"
	)
	for name, tc := range map[string]struct {
		base          []string
		before, after string
		option        string
	}{
		"type":        {[]string{changeNoAccounting, urgent}, "{}", byPartition, "-purgent"},
		"tier":        {[]string{changeNoAccounting, urgent, byPartition}, "partitions: {cpu: {priority_tier: 10}}", "{}", "-purgent"},
		"exempt time": {[]string{changeNoAccounting, urgent, byPartition}, "preemption: {exempt_time: 600}", "{}", "-purgent"},
		"QOS list":    {[]string{byQOS}, "{}", "accounting: {qos: {high: {preempt: [normal]}}}", "-qhigh"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startScenario(t, tc.before, tc.base...)
			job := s.submitSleepJob("alice", "RUNNING")
			preemptor := s.submitSleepJob("alice", "PENDING", tc.option)
			s.WaitUntil("the scheduler to evaluate the preemptor", func() bool { return s.MustRun("squeue", "-h", "-j", preemptor, "-o", "%r") != "None" })
			s.waitForJobState(job, "RUNNING")
			s.deployEdit(change.Dangerous, tc.after)
			s.waitForJobState(job, "PREEMPTED")
		})
	}
}

func TestLowerOverTimeLimitEndsRunningJob(t *testing.T) {
	s := startScenario(t, "slurm_conf: {OverTimeLimit: 60}", changeNoAccounting, "partitions: {cpu: {cpu: 2}, strict: {node_sets: [cpu], options: {OverTimeLimit: 0}}}")
	job := s.submitSleepJob("alice", "RUNNING", "-t", "60")
	s.MustRun("scontrol", "update", "job="+job, "EndTime=now+1")
	s.waitForTimeLimitCheck("-p", "strict", "-t", "60")
	s.waitForJobState(job, "RUNNING")
	s.deployEdit(change.Dangerous, "{}")
	s.waitForJobState(job, "TIMEOUT")
}

func TestRemovingSafeEndsJobOverBudget(t *testing.T) {
	const budget = "accounting: {accounts: {physics: {grp_tres_mins: {cpu: 0}}}}"
	s := startScenario(t, "{}", changeUsers)
	job := s.submitSleepJob("alice", "RUNNING")
	s.deployEdit(change.NeedsStep, budget)
	s.waitForJobState(job, "RUNNING")
	s.base = append(s.base, budget)
	s.deployEdit(change.Dangerous, "slurm_conf: {AccountingStorageEnforce: limits}")
	s.waitForJobState(job, "TIMEOUT")
}

func TestRequeueExitRequeuesRunningJob(t *testing.T) {
	s := startScenario(t, "slurm_conf: {JobRequeue: 1}", changeNoAccounting)
	job := s.MustRun("sbatch", "--parsable", "--wrap", "until test -e finish; do sleep 1; done; exit 42")
	s.waitForJobState(job, "RUNNING")
	s.deployEdit(change.Dangerous, "slurm_conf: {JobRequeue: 1, RequeueExit: 42}")
	s.MustRun("touch", "finish")
	s.waitForJobState(job, "PENDING")
}

func TestLowerSlurmdTimeoutEndsJobOnUnresponsiveWorker(t *testing.T) {
	s := startScenario(t, "{}", changeNoAccounting)
	job := s.submitSleepJob("alice", "RUNNING")
	s.KillWorker("cpu-0")
	s.waitForJobState(job, "RUNNING")
	s.deployEdit(change.Dangerous, "slurm_conf: {SlurmdTimeout: 5}")
	s.waitForJobState(job, "NODE_FAIL")
}

func TestInactiveLimitEndsUnresponsiveAllocation(t *testing.T) {
	s := startScenario(t, "{}", changeNoAccounting, "slurm_conf: {MessageTimeout: 5}")
	// The command kills its parent, salloc, which therefore never releases the allocation.
	_, _ = s.Run("salloc", "sh", "-c", "kill -KILL $PPID")
	job := s.MustRun("squeue", "-h", "-t", "running", "-o", "%i")
	s.deployEdit(change.Dangerous, "slurm_conf: {InactiveLimit: 9}")
	s.waitForJobState(job, "TIMEOUT")
}

// Slurm's manual warns of job loss when GresTypes or SwitchType changes.
func TestGresAndSwitchTypeEditsKeepRunningJob(t *testing.T) {
	s := startScenario(t, "{partitions: {cpu: {gpus: 2, gpu_type: a10g, node_pool: gpu}}, slurm_conf: {SwitchType: switch/nvidia_imex}}", changeNoAccounting)
	job := s.submitSleepJob("alice", "RUNNING", "--gres=gpu:a10g:2")
	s.deployEdit(change.NeedsStep, "partitions: {cpu: {gpus: 2, gpu_type: l4, node_pool: gpu}}")
	s.waitForJobState(job, "RUNNING")
	s.deployEdit(change.NeedsStep, "{}")
	s.waitForJobState(job, "RUNNING")
}

func TestUnmanagedNodeEditsEndRunningJobs(t *testing.T) {
	const firstGPU = `NodeName=lab1 Name=gpu File=/dev/null\n`
	for name, edit := range map[string]string{
		"CPUs":    "unmanaged: {nodes: {lab1: {CPUs: 1}}}",
		"address": "unmanaged: {nodes: {lab1: {NodeAddr: 127.0.0.12, Port: 7002}}}",
		"state":   "unmanaged: {nodes: {lab1: {State: DOWN}}}",
		"GPUs":    `{unmanaged: {nodes: {lab1: {Gres: "gpu:1"}}}, config_files: {gres.conf: "` + firstGPU + `"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base := []string{changeBase, changeKeepJobs, changeNoAccounting, "slurm_conf: {SlurmdTimeout: 20, GresTypes: gpu}",
				"unmanaged: {nodes: {lab1: {CPUs: 2, RealMemory: 1024, NodeAddr: 127.0.0.11, Port: 7001, Gres: 'gpu:2'}}, partitions: {lab: {Nodes: lab1}}}",
				`config_files: {gres.conf: "` + firstGPU + `NodeName=lab1 Name=gpu File=/dev/zero\n"}`}
			s := startCluster(t, base...)
			s.StartConfiglessWorker("lab1", slurmconfig.ControllerName+"."+slurmconfig.Namespace+":6817")
			job := s.submitSleepJob("alice", "RUNNING", "-p", "lab", "--gres=gpu:2")
			s.planEdit(change.Dangerous, append(base, edit)...).deployWithoutWorkerReload()
			s.waitForJobState(job, "NODE_FAIL")
		})
	}
}

func TestUndeclaredUserKeepsAccess(t *testing.T) {
	const admin = "accounting: {users: {bob: {accounts: {physics: {}}, admin_level: administrator}}}"
	s := startScenario(t, admin, changeUsers)
	s.deployEdit(change.NeedsStep, "{}")
	job := s.submitSleepJob("alice", "RUNNING")
	if output, err := s.RunAs("bob", "scancel", job); err != nil {
		t.Fatalf("the removed administrator cannot cancel another user's job: %s", output)
	}
	s.waitForJobState(job, "CANCELLED")

	s.deployEdit(change.NeedsStep, "accounting: {users: {bob: {absent: true}}}")
	s.WaitUntil("Slurm to reject the deleted user", func() bool {
		_, err := s.RunAs("bob", "sbatch", "--test-only", "--wrap", "true")
		return err != nil
	})
}

func TestRemovingLastLimitAdmitsEveryUser(t *testing.T) {
	s := startScenario(t, changeUsers, "accounting: {accounts: {physics: {}}, users: {alice: {accounts: {physics: {}}}}}")
	if output, err := s.RunAs("bob", "sbatch", "--wrap", "true"); err == nil {
		t.Fatalf("a user without an association submitted a job: %s", output)
	}
	s.deployEdit(change.Dangerous, "{}")
	s.submitSleepJob("bob", "RUNNING")
}

// TestRoutineEditsKeepRunningJobs covers the edits that look as if they could end a job, and that diff passes.
func TestRoutineEditsKeepRunningJobs(t *testing.T) {
	s := startScenario(t, "{}", changeUsers, "{accounting: {accounts: {other: {}}, qos: {other: {}}}, partitions: {cpu: {cpu: 2}, spare: {node_sets: [cpu]}}}")
	job := s.submitSleepJob("alice", "RUNNING", "--mem=512")
	s.deployEdit(change.NeedsStep, `{
		accounting: {accounts: {physics: {max_jobs: 0, max_wall: 1, grp_tres_mins: {cpu: 0}}}, users: {alice: {accounts: {physics: {qos: [other], default_qos: other}}}}},
		partitions: {cpu: {allow_accounts: [other], max_time: 1, exclusive: true, options: {State: INACTIVE, MaxMemPerNode: 100, DefMemPerCPU: 10}}},
		slurm_conf: {SelectTypeParameters: CR_CPU_Memory, BatchStartTimeout: 1, KillWait: 1, MaxArraySize: 2, MaxStepCount: 1, FirstJobId: 500, PriorityType: priority/basic, SchedulerType: sched/builtin}}`)
	s.MustRun("scontrol", "reconfigure")
	s.waitForTimeLimitCheck("-p", "spare", "-t", "60", "--mem=100")
	s.waitForJobState(job, "RUNNING")
}
