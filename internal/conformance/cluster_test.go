package conformance

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// repeatedKeyPattern matches Slurm's error for a key that the operator also writes, which only a second line can override.
var repeatedKeyPattern = regexp.MustCompile(`^(MaxNodeCount|SlurmctldParameters|AuthInfo|AuthAltParameters|AccountingStorageHost|AccountingStoragePort) .*more than once`)

func checkCleanStart(t testing.TB, description string, result slurmtest.StartResult) bool {
	t.Helper()
	// slurmctld cannot send a glob in plugstack.conf to the workers, which expand it themselves.
	result = result.WithoutErrors("from plugstack.conf will be skipped", `"Include" failed in file /etc/slurm/plugstack.conf`)
	unexpectedErrors := slices.DeleteFunc(result.Errors, repeatedKeyPattern.MatchString)
	if !result.Started || len(unexpectedErrors) > 0 {
		t.Errorf("%s: started: %t %s %q", description, result.Started, result.Fatal, unexpectedErrors)
	}
	return result.Started
}

func TestEveryBlockStartsAndRunsJobs(t *testing.T) {
	t.Parallel()
	const sandboxCount = 2 // each starts MariaDB once, which takes longer than a block
	blocks := listTestBlocks(t)
	for shard := range sandboxCount {
		t.Run(fmt.Sprint("sandbox", shard), func(t *testing.T) {
			t.Parallel()
			sandbox := slurmtest.New(t)
			for i := shard; i < len(blocks); i += sandboxCount {
				out := blocks[i].build(t).Output
				// External controllers, backup controllers and partitions that require a declared QOS have separate tests.
				if out.Cluster.Config.ExternalController() || out.Cluster.Config.Controller.Backups > 0 || len(out.Values.Controller.PodSpec.InitContainers) > 0 {
					continue
				}
				t.Log(blocks[i].name)
				if c := (&slurmCluster{Sandbox: sandbox, t: t, out: out}); c.startDaemons() {
					c.runJobInEveryPartition()
				}
			}
		})
	}
}

// buildFilesWithNoOpScripts is buildSlurmFiles with scripts that do nothing: a sample's scripts would modify the host's files.
func buildFilesWithNoOpScripts(sandbox *slurmtest.Sandbox, out *render.Output) slurmtest.Config {
	const noOpScript = "#!/bin/sh\n"
	config := buildSlurmFiles(out)
	for _, match := range regexp.MustCompile(`(?m)^(?:Task)?(?:Pro|Epi)log\w*=(.*)`).FindAllStringSubmatch(config.Conf, -1) {
		config.Files[path.Base(match[1])] = noOpScript
	}
	sandbox.WriteFile(slurmconfig.HealthCheckProgram, noOpScript)
	return config
}

func (c *slurmCluster) startDaemons() bool {
	if accounting := c.out.Cluster.Config.Accounting; accounting.Enabled {
		conf := c.out.Cluster.SlurmdbdConf()
		if conf == "" { // slurmdbd is external
			conf = renderBlock(c.t, gcoslurm.Options{}, "{}").Cluster.SlurmdbdConf()
			conf = strings.Replace(conf, "DbdPort=6819", fmt.Sprint("DbdPort=", accounting.Slurmdbd.Port), 1)
		}
		if !checkCleanStart(c.t, "slurmdbd", c.StartAccounting(conf)) {
			return false
		}
	}
	config := buildFilesWithNoOpScripts(c.Sandbox, c.out)
	if !checkCleanStart(c.t, "slurmctld", c.CheckConfig(config)) {
		return false
	}
	c.MustRun("rm", "-r", "/var/spool/slurmctld") // CheckConfig leaves incomplete state
	c.StartController(config)
	return true
}

// runJobInEveryPartition starts one worker of each node set, and runs a whole-node job on it from each of its partitions.
func (c *slurmCluster) runJobInEveryPartition() {
	cluster := c.out.Cluster
	location := ""
	if topology := cluster.Config.Topology; topology.Type == slurmconfig.TopologyTree {
		location = "default:root:leaf"
	} else if topology.Type == slurmconfig.TopologyBlock {
		location = "default:" + topology.Blocks[0]
	}
	for _, w := range cluster.NodeSets {
		c.startWorker(w.Name, 0, location)
	}
	for _, partition := range cluster.Partitions {
		for _, set := range partition.Sets {
			w, worker := cluster.NodeSets[set], formatWorkerName(cluster.NodeSets[set].Name, 0)
			job := strings.Fields(fmt.Sprintf("srun -Q -p %s -C %s -c %d --mem=%d", partition.Name, w.Name, w.Cores, w.RealMemory()))
			if w.GPUs > 0 {
				job = append(job, fmt.Sprint("--gres=gpu:", w.GPUs))
			}
			if out, err := c.Run(append(job, "hostname")...); err != nil || !slices.Contains(strings.Fields(out), worker) {
				c.t.Errorf("%s: %v\n%s\n%s", job, err, out, c.WorkerLog(worker))
			}
		}
	}
	for _, w := range cluster.NodeSets {
		c.RemoveWorker(formatWorkerName(w.Name, 0))
	}
}
