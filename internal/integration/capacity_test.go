package integration

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/render/capacity"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func TestCapacityReportsBlockThatExceedsQuota(t *testing.T) {
	for quota, expected := range map[string]capacity.LimitingFactor{`"max_cpu": "50"`: capacity.ByQuota, `"container_max_cpu": "4"`: capacity.ByRejectedPod} {
		report, ds := gcoslurm.Capacity(gcoslurm.Options{}, newFile("cdk.json", `{"context": {"resource_quota": {`+quota+`}}}`))
		if !ds.HasErrors() || report == nil || report.NodeSets[0].BoundBy != expected {
			t.Errorf("%s: %+v, %v", quota, report, ds)
		}
	}
	if report, ds := gcoslurm.Capacity(gcoslurm.Options{}, newFile("slurm.yaml", "partitons: {}")); report != nil || !errors.Is(ds.Err(), slurmconfig.CodeUnknownKey) {
		t.Errorf("an invalid block gives %+v, %v", report, ds)
	}
}

func TestDeclaredPoolLimitIsErrorWhenEnabled(t *testing.T) {
	block := newFile("slurm.yaml", "node_pools: {cpu: {limits: {cpu: 100}}}")
	for on, expected := range map[bool]slurmconfig.Severity{true: slurmconfig.Error, false: slurmconfig.Warning} {
		ds := gcoslurm.Lint(gcoslurm.Options{Environment: slurmconfig.Environment{ForceEnabled: on}}, block)
		if len(ds) != 1 || ds[0].Code != slurmconfig.CodePoolLimit || ds[0].Severity != expected || ds[0].Related[0].Column != 34 {
			t.Errorf("on: %t: %+v", on, ds)
		}
	}
}

func TestRecordedClustersHaveMachinesForEveryWorker(t *testing.T) {
	for _, name := range []string{"university", "training", "hybrid"} {
		data := testkit.ReadFile(t, testkit.RequireSharedPath(t, "users/clusters/"+name+".yaml"))
		report, ds := gcoslurm.Capacity(gcoslurm.Options{}, slurmconfig.File{Name: name, Data: data})
		if ds.HasErrors() {
			t.Fatal(ds.Err())
		}
		for _, set := range report.NodeSets {
			if set.Machine == nil || set.ReachableNodes == 0 {
				t.Errorf("%s: %+v", name, set)
			}
		}
	}
}

// BenchmarkSubcommands times capacity and diff, from bytes to text, beside render on the same input.
func BenchmarkSubcommands(b *testing.B) {
	write := func(result interface{ WriteText(io.Writer) error }, ds slurmconfig.Diagnostics) slurmconfig.Diagnostics {
		if err := result.WriteText(io.Discard); err != nil {
			b.Fatal(err)
		}
		return ds
	}
	for _, sets := range []int{10, 1000} {
		f := slurmconfig.File{Name: "cdk.json", Data: generateCDK(sets, false)}
		diff := func(edits int) func(slurmconfig.File) slurmconfig.Diagnostics {
			old := newFile("old.json", strings.NewReplacer(`"max_nodes": 3`, `"max_nodes": 2`, `"max_nodes": 2`, `"max_nodes": 2, "features": ["old"]`).Replace(string(f.Data)))
			if edits == 1 {
				old = newFile("old.json", strings.Replace(string(f.Data), `"max_nodes": 3`, `"max_nodes": 2`, 1))
			}
			return func(f slurmconfig.File) slurmconfig.Diagnostics {
				return write(gcoslurm.Diff(gcoslurm.Options{}, []slurmconfig.File{old}, []slurmconfig.File{f}))
			}
		}
		for _, subcommand := range []struct {
			name string
			run  func(slurmconfig.File) slurmconfig.Diagnostics
		}{
			{"render", newEncodeStep(gcoslurm.YAML)},
			{"render-json", newEncodeStep(gcoslurm.JSON)},
			{"capacity", func(f slurmconfig.File) slurmconfig.Diagnostics {
				return write(gcoslurm.Capacity(gcoslurm.Options{}, f))
			}},
			{"diff-one-edit", diff(1)},
			{"diff-every-set", diff(sets)},
		} {
			b.Run(fmt.Sprint(sets, "/", subcommand.name), func(b *testing.B) { runBenchmark(b, subcommand.run, f, true) })
		}
	}
}
