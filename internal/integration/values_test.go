package integration

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func lintRenderedValues(r *gcoslurm.Result, format gcoslurm.Format) (slurmconfig.Diagnostics, error) {
	values, err := r.Encode(gcoslurm.PartValues, format)
	options := gcoslurm.Options{Environment: slurmconfig.Environment{ChartVersion: r.Output.Cluster.Environment.ChartVersion}}
	return gcoslurm.LintValues(options, slurmconfig.File{Name: "values", Data: values}), err
}

func TestGoldenValuesLintClean(t *testing.T) {
	for _, c := range testkit.LoadCases(t) {
		if ds, err := lintRenderedValues(buildCase(t, c), gcoslurm.YAML); err != nil || len(ds) > 0 {
			t.Errorf("%s: %v %v", c.Name, err, ds)
		}
	}
}

func TestRenderedValuesHaveNoError(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		r, ds := gcoslurm.BuildConfig(gcoslurm.Options{}, blockgen.NewConfigGenerator().Draw(t, "config"))
		if r == nil {
			t.Fatal(ds.Err())
		}
		if ds, err := lintRenderedValues(r, gcoslurm.JSON); err != nil || ds.HasErrors() {
			t.Fatal(err, ds.Err())
		}
	})
}

// BenchmarkLintValues compares the largest public values file with a block of the same size.
func BenchmarkLintValues(b *testing.B) {
	values := slurmconfig.File{Name: "values.yaml", Data: testkit.ReadFile(b, testkit.RequireSharedPath(b, "users/chart-values/ai-sandbox.yaml"))}
	block := slurmconfig.File{Name: "block.yaml", Data: []byte("enabled: true\npartitions:\n")}
	for i := 0; len(block.Data) < len(values.Data); i++ {
		block.Data = fmt.Appendf(block.Data, "  p%d:\n    node_pool: cpu\n    cpu: 8\n    memory: 32Gi\n    min_nodes: 0\n    max_nodes: 1\n    max_time: \"12:00:00\"\n", i)
	}
	b.Run("values", func(b *testing.B) {
		for b.Loop() {
			gcoslurm.LintValues(gcoslurm.Options{}, values)
		}
	})
	b.Run("block", func(b *testing.B) {
		for b.Loop() {
			if ds := gcoslurm.Lint(gcoslurm.Options{}, block); ds.HasErrors() {
				b.Fatal(ds.Err())
			}
		}
	})
}
