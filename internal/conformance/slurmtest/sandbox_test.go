package slurmtest

import (
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

func readSharedFile(t *testing.T, name string) string {
	return string(testkit.ReadFile(t, testkit.RequireSharedPath(t, name)))
}

func TestCheckConfig(t *testing.T) {
	t.Parallel()
	s, baseConf := New(t), readSharedFile(t, "slurm/base.conf")
	for _, c := range []struct {
		lines          string
		started, clean bool
	}{
		{"", true, true},
		{"MinJobAge=1\nMinJobAge=2\n", true, false},
		{"NoSuchKey=1\n", false, false},
		{"SchedulerType=sched/none-such\n", false, false},
		{"Include /etc/slurm/absent.conf\n", false, false},
		{"ProctrackType=proctrack/cgroup\nPrologFlags=Contain\n", true, true},
	} {
		if result := s.CheckConfig(Config{Conf: baseConf + c.lines}); result.Started != c.started || result.IsClean() != c.clean {
			t.Errorf("%q: started %v, clean %v; expected %v, %v\n%s", c.lines, result.Started, result.IsClean(), c.started, c.clean, result.Log)
		}
	}
}

func TestAccountingWithoutController(t *testing.T) {
	t.Parallel()
	s := New(t)
	if result := s.StartAccounting(readSharedFile(t, "kubernetes/recorded/operator/default.slurmdbd.conf")); !result.IsClean() {
		t.Fatal(result.Log)
	}
	if output := s.MustRun("sh", "-c", "sacctmgr -i add qos fast && sacctmgr -nP show qos format=name"); !strings.HasSuffix(output, "fast") {
		t.Errorf("QOS fast is missing:\n%s", output)
	}
}

func TestUseInstallationSelectsPrograms(t *testing.T) {
	t.Parallel()
	s := New(t)
	for _, installation := range listInstallations(t) {
		s.UseInstallation(RequireInstallation(t, installation.Release))
		if version := s.MustRun("slurmd", "-V"); s.Release() == "" || !strings.Contains(version, " "+s.Release()+".") {
			t.Errorf("slurmd -V prints %q; expected release %q", version, s.Release())
		}
	}
}

func TestWorkers(t *testing.T) {
	t.Parallel()
	config := Config{
		Conf:  readSharedFile(t, "kubernetes/recorded/operator/default.slurm.conf") + "Prolog=prolog-a.sh\n",
		Files: map[string]string{"gres.conf": "AutoDetect=nvidia\n", "prolog-a.sh": "#!/bin/sh\ntouch " + WorkDir + "/prolog-$SLURMD_NODENAME\n"},
	}
	s := New(t)
	s.StartController(config)
	const nodeConf = "Features=gpu CPUs=8 Boards=1 SocketsPerBoard=1 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=900000 Gres=gpu:2"
	runJob := func() {
		t.Helper()
		output, err := s.RunAs("alice", "srun", "-p", "gpu", "--gres=gpu:2", "-w", "gpu-1", "hostname")
		if err != nil || !strings.HasSuffix(output, "gpu-1\n") {
			t.Fatalf("%v: %s\n%s", err, output, s.WorkerLog("gpu-1"))
		}
		s.WaitUntil("the job to end", func() bool { return s.MustRun("squeue", "-h") == "" })
	}
	s.AddWorkers(nodeConf, "gpu-0", "gpu-1")
	runJob()
	s.MustRun("test", "-e", "prolog-gpu-1")

	s.RemoveWorker("gpu-1")
	if state := s.MustRun("sinfo", "-h", "-n", "gpu-1", "-p", "gpu", "-o", "%T"); !strings.HasPrefix(state, "down") {
		t.Errorf("a removed worker has state %s", state)
	}
	s.AddWorkers(nodeConf, "gpu-1")
	runJob()

	for seconds, applyConfig := range map[string]func(Config) StartResult{"77": s.RestartController, "78": s.Reconfigure} {
		if result := applyConfig(Config{Conf: config.Conf + "KillWait=" + seconds + "\n", Files: config.Files}); !result.Started {
			t.Fatal(result.Log)
		}
		if !strings.Contains(s.MustRun("scontrol", "show", "config"), "= "+seconds+" sec") {
			t.Errorf("KillWait=%s was not applied", seconds)
		}
	}
	runJob()
	if output := s.MustRun("srun", "-p", "gpu", "-N2", "hostname"); !strings.Contains(output, "gpu-0") || !strings.Contains(output, "gpu-1") {
		t.Errorf("a two-node step printed %q", output)
	}
	if page, err := s.ScrapeMetrics("partitions"); err != nil || !strings.Contains(page, `slurm_partition_nodes{partition="gpu"} 2`) {
		t.Errorf("%v\n%s", err, page)
	}
}
