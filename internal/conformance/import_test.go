package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/importer"
)

func importBlock(t *testing.T, conf []byte, directory string) string {
	t.Helper()
	result, diagnostics := importer.Import(slurmconfig.File{Name: "slurm.conf", Data: conf}, os.DirFS(directory))
	if result == nil {
		t.Fatal(diagnostics.Err())
	}
	block, err := result.YAML()
	if err != nil {
		t.Fatal(err)
	}
	return string(block)
}

func TestSlurmctldStartsOnImportedConfs(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(testkit.RequireSharedPath(t, "slurm/real-confs"), "*", "slurm.conf"))
	if len(paths) == 0 {
		t.Fatal("there is no slurm.conf")
	}
	sandbox := slurmtest.New(t)
	if v := sandbox.StartAccounting(""); !v.Started {
		t.Fatal(v.Log)
	}
	const conf = "/etc/slurm/slurm.conf"
	forSacctmgr := string(testkit.ReadFile(t, sandbox.HostPath(conf)))
	for _, path := range paths {
		out := renderBlock(t, gcoslurm.Options{}, importBlock(t, testkit.ReadFile(t, path), filepath.Dir(path)))
		// The release creates the declared QOS before the controller needs them. No others exist.
		var declared []string
		for _, qos := range out.Cluster.Config.Accounting.QOS {
			declared = append(declared, qos.Name)
		}
		applyToQOS := func(action string) {
			if len(declared) > 0 {
				sandbox.MustRun("sacctmgr", "-i", action, "qos", strings.Join(declared, ","))
			}
		}
		applyToQOS("add")
		files := buildSlurmFiles(out)
		site, v := filepath.Base(filepath.Dir(path)), sandbox.CheckConfig(files)
		if !v.Started {
			t.Errorf("%s: slurmctld did not start: %s %q", site, v.Fatal, v.Errors)
		} else if !v.IsClean() {
			t.Logf("%s: %q", site, v.Errors)
		}
		sandbox.WriteFile(conf, forSacctmgr)
		applyToQOS("delete")
	}
}

func TestImportedClusterRunsJobs(t *testing.T) {
	t.Parallel()
	c := startCluster(t, importBlock(t, []byte(`ClusterName=Old
ControlMachine=head
FastSchedule=1
SelectType=select/cons_res
ReturnToService=0
TaskProlog=/opt/site/prolog
UsePAM=yes
Licenses=cad:2
NodeName=n[1-3] Sockets=2 RealMemory=3000 Feature=ib
PartitionName=DEFAULT AllocNodes=head
PartitionName=Batch Nodes=n[1-3] Default=YES
PartitionName=debug Nodes=n3 MaxTime=10
`), t.TempDir()))
	c.scaleNodeSet("n-b", 1)
	// All the memory that the old node had.
	output := c.MustRun("srun", "-p", "debug", "-C", "ib", "-L", "cad:2", "-c2", "--mem=3000", "printenv", "SLURMD_NODENAME")
	if !strings.Contains(output, "n-b-0") {
		t.Errorf("the job printed %q", output)
	}
}
