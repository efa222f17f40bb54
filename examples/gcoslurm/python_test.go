package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func TestPythonExample(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		testkit.SkipOrFail(t, "needs the program python3")
	}
	for _, row := range []struct {
		file, expected string
		succeeds       bool
	}{
		{"clusters/cdk.json", "release slinky-slurm in gco-jobs, chart " + slurmconfig.DefaultChartVersion + "\nnode sets: cpu gpu\nAPI enabled: true\n", true},
		{"mistakes.yaml", ": helm.slurm.partitions.cpu.max_node: unknown key", false},
		{"missing.yaml", "no such file", false},
	} {
		output, err := exec.Command("python3", testkit.RepositoryPath("examples/python/load_slurm.py"), testkit.RepositoryPath("examples", row.file)).CombinedOutput()
		if (err == nil) != row.succeeds || !strings.Contains(string(output), row.expected) {
			t.Errorf("%s: %v\n%s", row.file, err, output)
		}
	}
}
