package integration

import (
	"bytes"
	"encoding/json"
	"strconv"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func TestRenderIsDeterministicAndLintsClean(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		c := blockgen.NewConfigGenerator().Draw(t, "config")
		before := must(json.Marshal(c))
		var rendered [2][]byte
		for i := range rendered {
			out, err := render.Render(c, slurmconfig.Environment{})
			if err != nil {
				t.Fatal(err)
			}
			r := &gcoslurm.Result{Config: c, Output: out}
			rendered[i] = mustEncode(t, r, gcoslurm.PartValues, gcoslurm.JSON)
			for _, d := range lintRenderedConfs(r) {
				t.Error(d)
			}
		}
		if !bytes.Equal(rendered[0], rendered[1]) || !bytes.Equal(before, must(json.Marshal(c))) {
			t.Fatal("rendering changed its input, or its own output")
		}
		if bytes.Contains(rendered[0], []byte(": null")) {
			t.Fatal("the values contain a null, which Helm reads as a deletion")
		}
	})
}

func TestConfigRoundTripsThroughEveryFormat(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		c := blockgen.NewConfigGenerator().Draw(t, "config")
		full, minimal := must(json.Marshal(c)), must(c.MarshalMinimalJSON())
		for name, data := range map[string][]byte{
			"full.json": full, "minimal.json": minimal,
			"full.yaml": must(tree.JSONToYAML(full)), "minimal.yaml": must(tree.JSONToYAML(minimal)),
			"cdk.json": wrapInCDKWithLargeQuota(full),
		} {
			r, ds := gcoslurm.Build(gcoslurm.Options{}, slurmconfig.File{Name: name, Data: data})
			if err := ds.Err(); err != nil {
				t.Fatal(name, err)
			}
			if diff := cmp.Diff(c, r.Config, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("%s (-written +read):\n%s", name, diff)
			}
		}
	})
}

func TestRaisingQuotaAddsNoViolation(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		out := must(render.Render(blockgen.NewConfigGenerator().Draw(t, "config"), slurmconfig.Environment{}))
		var low, high slurmconfig.Quota
		draw := func(low, high *slurmconfig.Quantity, maximum int, unit string) {
			n := maximum - rapid.IntRange(0, maximum).Draw(t, "distance below the maximum")
			*low, *high = slurmconfig.Quantity(strconv.Itoa(n)+unit), slurmconfig.Quantity(strconv.Itoa(n+rapid.IntRange(0, maximum).Draw(t, "raise"))+unit)
		}
		draw(&low.MaxCPU, &high.MaxCPU, 100, "")
		draw(&low.MaxMemory, &high.MaxMemory, 100, "Gi")
		draw(&low.MaxGPU, &high.MaxGPU, 20, "")
		draw(&low.MaxPods, &high.MaxPods, 40, "")
		draw(&low.ContainerMaxCPU, &high.ContainerMaxCPU, 16, "")
		_, before := gcoslurm.QuotaFit(out, gcoslurm.NamespaceLimits(low))
		_, after := gcoslurm.QuotaFit(out, gcoslurm.NamespaceLimits(high))
		if len(after) > len(before) {
			t.Fatalf("under %v: %v\nunder %v: %v", low, before, high, after)
		}
	})
}

// The race detector does the main check here.
func TestConfigIsSafeForConcurrentUse(t *testing.T) {
	for seed := range 5 {
		c := blockgen.NewConfigGenerator().Example(seed)
		doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.json", Data: must(json.Marshal(c))})
		var values [8][]byte
		var callers sync.WaitGroup
		for i := range values {
			callers.Go(func() {
				out := must(render.Render(c, slurmconfig.Environment{}))
				gcoslurm.QuotaFit(out, gcoslurm.NamespaceLimits(slurmconfig.Quota{MaxCPU: "1"}))
				doc.Resolve(slurmconfig.Environment{Observability: slurmconfig.Off})
				values[i] = append(must(json.Marshal(out.Values)), out.Cluster.SlurmConf()...)
			})
		}
		callers.Wait()
		for i := range values {
			if !bytes.Equal(values[0], values[i]) {
				t.Errorf("seed %d: caller %d actual other bytes", seed, i)
			}
		}
	}
}
