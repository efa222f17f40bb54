package conformance

import (
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// A script that compiles can still fail when it runs, which validation cannot detect.
func TestControllerSurvivesSiteScriptThatFailsToLoad(t *testing.T) {
	t.Parallel()
	sandbox := slurmtest.New(t)
	for _, partitions := range []string{"{}", "{cpu: {min_nodes: 1, max_nodes: 1}, gpu: {enabled: false}}"} {
		block := "{accounting: {enabled: false}, partitions: " + partitions + `, config_files: {job_submit.lua: 'require "site_rules"'}}`
		doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte(block)})
		cluster, ds := doc.Normalize(slurmconfig.Environment{})
		if cluster == nil {
			t.Fatal(ds)
		}
		config := slurmtest.Config{Conf: cluster.SlurmConf(), Files: map[string]string{}}
		for _, file := range cluster.ConfigFiles() {
			config.Files[file.Key] = file.Value
		}
		sandbox.StartController(config)
		if output, err := sandbox.RunAs("alice", "sbatch", "--wrap=true"); err == nil || !strings.Contains(output, "module 'site_rules' not found") {
			t.Errorf("partitions %s: sbatch returns %v and prints %q", partitions, err, output)
		}
		sandbox.MustRun("scontrol", "ping")
	}
}
