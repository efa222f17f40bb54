package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/accounts"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

const specialCharacters = "o’neil; $(x) {{ y }} `z` \\ a=b,c #1 %s é"

const specialCharactersLayer = "accounting: {qos: {spare: {grp_tres: {license/solver@keyhost: 3}}}, accounts: {courses: {description: '" + specialCharacters + "'}}}"

// checkUniversityState checks the sample's state in Slurm's listings, independently of the planner.
func (c *slurmCluster) checkUniversityState() {
	c.t.Helper()
	c.checkOutputLines("sacctmgr -nP show qos format=Name,Priority,Preempt,PreemptMode,Flags,UsageFactor,MaxWall,MaxJobsPU,MaxTRESPU",
		"normal|0|spare|cluster||1.000000|||cpu=768,mem=3T", "quick|50||cluster|DenyOnLimit|1.000000|00:20:00|2|", "spare|0||requeue||0.000000|||")
	c.checkOutputLines("sacctmgr -nP show assoc format=Account,User,Partition,ParentName,Share,QOS,MaxJobs,MaxWall,GrpTRES,GrpTRESMins",
		"research|||root|80|normal,quick,spare||||", "climate|||research|1|normal,quick,spare||1-00:00:00||cpu=9000000",
		"genomics|||research|1|normal,quick,spare|||license/aligner=4|", "courses|lecturer|||1|normal|40|04:00:00||",
		"courses|student|batch||1|normal|10|04:00:00||", "courses|student|debug||1|normal|1|04:00:00||", "root|slurm|||1|normal||||")
	c.checkOutputLines("sacctmgr -nP show user format=User,DefaultAccount,AdminLevel", "lecturer|climate|Operator", "student|courses|None")
	c.checkOutputLines("sacctmgr -nP show account format=Account,Description", "courses|"+specialCharacters, "research|funded projects")
	output := c.MustRun("scontrol", "-o", "show", "licenses") + c.MustRun("scontrol", "-o", "show", "reservation")
	for _, expected := range []string{"LicenseName=aligner Total=6 ", "LicenseName=solver@keyhost Total=20 ", "seminar StartTime=2031-03-04T13:00:00 EndTime=2031-03-04T15:00:00 "} {
		if !strings.Contains(output, expected) {
			c.t.Errorf("scontrol does not show %q:\n%s", expected, output)
		}
	}
}

// startEmptyUniversityDatabase starts slurmdbd on an empty database, and no controller.
func startEmptyUniversityDatabase(t *testing.T) *slurmCluster {
	c := &slurmCluster{t: t, Sandbox: slurmtest.New(t), replicas: map[string]int{}}
	layers := readUniversityLayers(t)
	c.renderLayers(append(layers, specialCharactersLayer, "node_sets: {steady: {min_nodes: 0}}")...)
	if v := c.StartAccounting(""); !v.Started {
		t.Fatal(v.Log)
	}
	c.AddHost(slurmconfig.AccountingName)
	c.AddHost(slurmconfig.ControllerName + "." + slurmconfig.Namespace)
	return c
}

func TestAccountsPlanFillsAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	c := startEmptyUniversityDatabase(t)
	plan := accounts.Plan(c.out.Cluster, nil, time.Now())
	if v := c.RestartController(buildSlurmFiles(c.out)); v.Started || !strings.Contains(v.Fatal, "invalid qos") {
		t.Fatalf("slurmctld did not exit on the missing QOS: %+v", v)
	}
	c.MustRun(plan.Commands[0].Args...)
	// This is why the controller has an init container.
	if v := c.RestartController(buildSlurmFiles(c.out)); !strings.Contains(v.Fatal, "No Assoc usage file") {
		t.Errorf("slurmctld now survives an exit at its first start: %+v", v)
	}
	c.StopController()
	c.MustRun("rm", "-r", "/var/spool/slurmctld/campus")
	c.StartController(buildSlurmFiles(c.out))
	plan.Commands = plan.Commands[1:]
	c.applyPlan(plan)
	c.checkUniversityState()
	if drift := c.requireConverged().Drift; len(drift) > 0 {
		t.Errorf("drift: %v", drift)
	}
	if v := c.RestartController(buildSlurmFiles(c.out)); !v.Started {
		t.Fatal(v.Fatal)
	}
	c.requireConverged()
}

func TestAccountsJobOnAFirstInstall(t *testing.T) {
	t.Parallel()
	c := startEmptyUniversityDatabase(t)
	type result struct {
		log string
		err error
	}
	done, pod := make(chan result, 1), findAccountsPod(t, c.out.Values.ExtraObjects, false)
	go func() {
		log, err := c.RunPod(pod)
		done <- result{log, err}
	}()
	c.requirePodResult(findFirstStartPod(c.out), 0, "Done.")
	c.StartController(buildSlurmFiles(c.out))
	if first := <-done; first.err != nil {
		t.Fatalf("%v\n%s", first.err, first.log)
	}
	c.checkUniversityState()

	c.MustRun("sacctmgr", "-i", "add", "account", "guests", "MaxJobs=3")
	c.MustRun("sacctmgr", "-i", "add", "user", "analyst", "Account=guests")
	plan := c.requireConverged()
	if expected := []accounts.Drift{{Kind: "account", Name: "guests"}, {Kind: "association", Name: "analyst in guests"}}; !slices.Equal(plan.Drift, expected) {
		t.Errorf("drift: %v", plan.Drift)
	}
	if log := c.runAccountsJob(plan); !strings.Contains(log, "Drift: account guests ") {
		t.Errorf("the Job does not report the drift:\n%s", log)
	}
	c.checkOutputLines("sacctmgr -nP show assoc format=Account,User,MaxJobs", "guests||3", "guests|analyst|3")
}

const smallPartition = "partitions: {gpu: {enabled: false}, cpu: {cpu: 2, memory: 2Gi, min_nodes: 0, max_nodes: 2}}"

func TestAccountsLimitKeepsJobPending(t *testing.T) {
	t.Parallel()
	const before = "accounting: {accounts: {lab: {}}, users: {alice: {accounts: {lab: {max_jobs: 1}}}}}"
	const reserve = `reservations:
  class: {start_time: "2090-01-01T00:00:00", duration: 60, accounts: [lab], node_count: 1}
  past: {start_time: "2020-01-01T00:00:00", duration: 60, accounts: [lab], nodes: ALL}`
	c := startCluster(t, smallPartition, before, reserve)
	if log := c.runAccountsJob(c.planAccounts()); !strings.Contains(log, "NOT MADE: ReservationName=class") || !strings.Contains(log, "past has expired") {
		t.Errorf("the Job does not report its reservations:\n%s", log)
	}
	c.scaleNodeSet("cpu", 1)
	c.runAccountsJob(c.planAccounts())
	c.requireConverged()

	submit := []string{"sbatch", "--parsable", "--mem=100", "--time=5", "--output=/dev/null", "--wrap", "sleep 300"}
	for range 2 {
		if out, err := c.RunAs("alice", submit...); err != nil {
			t.Fatal(out)
		}
	}
	c.WaitUntil("the second job to wait on the limit", func() bool {
		return c.MustRun("squeue", "-h", "--sort=i", "-o", "%T %r") == "RUNNING None\nPENDING AssocMaxJobsLimit"
	})
	if out, err := c.RunAs("bob", submit...); err == nil || !strings.Contains(out, "Invalid account") {
		t.Errorf("a user without an account submits: %s", out)
	}
	c.MustRun(submit...)
	c.MustRun(append([]string{"setpriv", "--reuid=" + slurmconfig.APIUser, "--regid=" + slurmconfig.APIUser, "--clear-groups"}, submit...)...)
}

func TestAccountsBudgetMustCoverTimeLimit(t *testing.T) {
	t.Parallel()
	c := startCluster(t, smallPartition, "accounting: {accounts: {lab: {grp_tres_mins: {cpu: 60}}}, users: {alice: {accounts: {lab: {}}}}}")
	c.runAccountsJob(c.planAccounts())
	c.scaleNodeSet("cpu", 1)
	for _, limit := range []string{"--time=5", "--time=61", ""} {
		if out, err := c.RunAs("alice", "sh", "-c", "sbatch --mem=100 --output=/dev/null --wrap 'sleep 300' "+limit); err != nil {
			t.Fatal(out)
		}
	}
	c.WaitUntil("the longer jobs to wait on the budget", func() bool {
		return c.MustRun("squeue", "-h", "--sort=i", "-o", "%T %r") == "RUNNING None"+strings.Repeat("\nPENDING AssocGrpCPUMinutesLimit", 2)
	})
}

func TestAccountsEnabledByUpgrade(t *testing.T) {
	t.Parallel()
	c := startCluster(t, smallPartition, "accounting: {enabled: false}")
	c.StopController()
	c.renderLayers(smallPartition, partitionQOSLayer)
	c.requirePodResult(findAccountsPod(t, c.out.Values.ExtraObjects, true), 0, "The host "+slurmconfig.AccountingName+" does not exist yet")
	c.requirePodResult(findFirstStartPod(c.out), 0, "The controller has saved state")
	if v := c.RestartController(buildSlurmFiles(c.out)); !strings.Contains(v.Fatal, "invalid qos") {
		t.Fatalf("slurmctld did not exit on the missing QOS: %+v", v)
	}
	job := findAccountsPod(t, c.out.Values.ExtraObjects, false)
	c.WaitUntil("the Job to wait for the controller", func() bool { // on a busy machine, sackd can take longer than wait_seconds
		log, err := c.RunPod(job)
		return getExitStatus(err) == 2 && strings.Contains(log, "Timed out after 2 seconds of waiting for slurmctld")
	})
	c.StartController(buildSlurmFiles(c.out))
}

const partitionQOSLayer = "{accounting: {apply: {wait_seconds: 2}, qos: {gold: {max_jobs_per_user: 1}}}, partitions: {cpu: {qos: gold}}}"

func TestAccountsHookCreatesPartitionQOS(t *testing.T) {
	t.Parallel()
	out := renderBlock(t, gcoslurm.Options{}, smallPartition, partitionQOSLayer, "{accounting: {external_qos: [site]}, partitions: {cpu: {deny_qos: [site]}}}")
	hook := findAccountsPod(t, out.Values.ExtraObjects, true)
	c := &slurmCluster{t: t, Sandbox: slurmtest.New(t)}
	c.AddHost(slurmconfig.AccountingName)
	c.requirePodResult(hook, 2, "Timed out after 2 seconds of waiting for slurmdbd")

	c.renderLayers(smallPartition)
	c.StartController(buildSlurmFiles(c.out))
	hook.Env = append(hook.Env, "WAIT_SECONDS=60") // the machine may be busy
	c.requirePodResult(hook, 1, "external QOS site, which is missing")
	c.MustRun("sacctmgr", "-i", "add", "qos", "site")
	c.requirePodResult(hook, 0, "Done.")
	c.StartController(buildSlurmFiles(out))
}

func TestAccountsReservationsConverge(t *testing.T) {
	t.Parallel()
	const base = "{licenses: {cad: {count: 9}, sim: {count: 1}}, accounting: {accounts: {lab: {}, ops: {}}}}"
	c := startCluster(t, smallPartition, base)
	c.scaleNodeSet("cpu", 2)
	for i, layer := range []string{`reservations:
  down: {start_time: "2090-01-01T06:00:00", duration: "4:00:00", users: [root], nodes: ALL, flags: [maint, ignore_jobs]}
  part: {start_time: "2090-02-01T06:00:00", duration: 90, accounts: [lab], nodes: all, partition: cpu}
  named: {start_time: "2090-03-01T06:00:00", end_time: "2090-03-02T00:00:00", users: [root], nodes: "cpu-1,cpu-0", flags: [static_alloc, purge_comp, magnetic, flex, no_hold_jobs_after_end]}
  cores: {start_time: "2090-04-01T06:00:00", duration: 30, accounts: [lab, ops], core_count: 1, features: [cpu]}
  begun: {start_time: "2020-01-01T00:00:00", end_time: "2089-01-01T00:00:00", users: [root], licenses: {cad: 1}}
  weekly: {start_time: "2020-01-06T08:00:00", duration: 60, accounts: [ops], licenses: {cad: 2}, flags: [weekly]}
  odd: {start_time: "2090-06-01T06:00:00", end_time: "2090-06-01T06:10:30", users: [root], licenses: {cad: 1}, flags: [daily]}
  open: {start_time: now, duration: UNLIMITED, accounts: [ops], licenses: {sim: 1, cad: 1}, flags: [license_only]}`, `reservations:
  down: {start_time: "2090-01-01T06:00:00", duration: "8:00:00", accounts: [ops], nodes: ALL, flags: [maint, ignore_jobs]}
  part: {start_time: "2090-02-02T06:00:00", duration: 90, accounts: [lab], node_count: 1, flags: [replace_down]}
  named: {absent: true}
  odd: {absent: true}
  cores: {start_time: "2090-04-01T06:00:00", duration: 30, users: [root], core_count: 1, features: [cpu]}
  begun: {start_time: "2020-01-01T00:00:00", end_time: "2088-01-01T00:00:00", users: [root], licenses: {cad: 1}}
  weekly: {start_time: "2020-01-07T08:00:00", duration: 60, accounts: [ops], licenses: {cad: 2}, flags: [weekday]}
  weekend: {start_time: "2020-01-05T08:00:00", duration: 60, accounts: [ops], licenses: {cad: 1}, flags: [weekend]}
  some: {start_time: "2090-05-01T06:00:00", duration: 30, accounts: [lab], core_count: 2}`} {
		c.renderLayers(smallPartition, base, layer)
		c.runAccountsJob(c.planAccounts())
		if drift := c.requireConverged().Drift; len(drift) != i {
			t.Errorf("drift: %v", drift)
		}
	}
	c.StartController(buildSlurmFiles(c.out))
	c.runAccountsJob(c.requireConverged())
}

func TestAccountsReservationOfGPUs(t *testing.T) {
	t.Parallel()
	c := startCluster(t, `reservations: {r: {start_time: "2090-05-01 06:00", duration: 30, users: [root], partition: gpu, tres: {gres/gpu: 1}}}`)
	c.scaleNodeSet("gpu", 1)
	c.runAccountsJob(c.planAccounts())
	c.requireConverged()
}

func TestAccountsJobKeepsObjectsInUse(t *testing.T) {
	t.Parallel()
	c := startCluster(t, smallPartition, `accounting: {accounts: {old: {}, "2": {parent: old}, lab: {}}, users: {alice: {accounts: {lab: {}}}}}`)
	c.runAccountsJob(c.planAccounts())
	for _, test := range [][2]string{
		{`accounts: {old: {absent: true}}`, "NOT DELETED: account old: its sub-account 2 "},
		{`accounts: {old: {absent: true}, "2": {parent: far}}`, "NOT DELETED: account old"},
		{`accounts: {lab: {absent: true}}, users: {alice: {accounts: {far: {}}}}`, "NOT DELETED: account lab: an earlier command failed"},
	} {
		c.renderLayers(smallPartition, "accounting: {external_accounts: [far], "+test[0]+"}")
		c.requirePodResult(findAccountsPod(t, c.out.Values.ExtraObjects, false), 1, test[1])
		c.checkOutputLines("sacctmgr -nP show assoc format=Account,User,ParentName", "2||old", "lab|alice|")
	}
	c.renderLayers(smallPartition, `accounting: {accounts: {old: {absent: true}, "2": {}}}`)
	c.runAccountsJob(c.planAccounts())
	c.requireConverged()
	c.checkOutputLines("sacctmgr -nP show assoc format=Account,ParentName", "2|root")
}

func TestAccountsAPIUserSubmitsUnderConfEnforcement(t *testing.T) {
	t.Parallel()
	c := startCluster(t, smallPartition, "slurm_conf: {AccountingStorageEnforce: associations}")
	c.runAccountsJob(c.planAccounts())
	c.MustRun("setpriv", "--reuid="+slurmconfig.APIUser, "--regid="+slurmconfig.APIUser, "--clear-groups", "sbatch", "--mem=100", "--output=/dev/null", "--wrap", "true")
}

func TestAccountsSubAccountDefaultQOSChanges(t *testing.T) {
	t.Parallel()
	const block = "accounting: {qos: {quick: {}, slow: {}}, accounts: {research: {qos: [normal, %s]}, climate: {parent: research, %s}}, users: {alice: {accounts: {climate: {}}}}}"
	c := startCluster(t, smallPartition)
	for i, edit := range [][]any{{"quick", "default_qos: quick"}, {"slow", "default_qos: slow"}, {"quick", "default_qos: quick"}, {"", ""}, {"slow", "default_qos: slow"}, {"", ""}} {
		c.renderLayers(smallPartition, fmt.Sprintf(block, edit...))
		if plan := c.planAccounts(); i < 2 || i > 3 {
			c.runAccountsJob(plan)
		} else {
			c.applyPlan(plan)
		}
		c.requireConverged()
	}
}

func TestAccountsJoinAFederation(t *testing.T) {
	t.Parallel()
	c := startCluster(t, smallPartition)
	c.renderLayers(smallPartition, "accounting: {cluster: {features: [x86, cloud], federation: grid, fed_state: drain}}")
	c.runAccountsJob(c.planAccounts())
	c.requireConverged()
	if result := c.RestartController(buildSlurmFiles(c.out)); !result.Started {
		t.Fatalf("slurmctld exits in the federation: %s", result.Fatal)
	}
	c.renderLayers(smallPartition, "accounting: {cluster: {features: [arm], federation: mesh, fed_state: drain}}")
	c.applyPlan(c.planAccounts())
	c.requireConverged()
	c.checkOutputLines("sacctmgr -nP show cluster format=Cluster,Features,Federation,FedState", "gco-slurm|arm|mesh|DRAIN")
	c.renderLayers(smallPartition, "accounting: {cluster: {federation: mesh, fed_state: drain_remove}}")
	c.runAccountsJob(c.planAccounts())
	c.requireConverged()
}
