package integration

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// FuzzBuild checks that every accepted block renders conf files that
// Slurm starts on, and values that Helm's YAML reader decodes as it decodes their JSON.
func FuzzBuild(f *testing.F) {
	for seed := range 8 {
		f.Add(must(blockgen.NewConfigGenerator().Example(seed).MarshalMinimalJSON()))
	}
	for _, c := range testkit.LoadCases(f) {
		f.Add(c.Block(f))
	}
	for _, regression := range regressions {
		f.Add([]byte("{" + regression.block + "}"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, ds := gcoslurm.Build(gcoslurm.Options{}, slurmconfig.File{Name: "block", Data: data})
		if r == nil {
			if !ds.HasErrors() {
				t.Fatal("rejected without an error")
			}
			return
		}
		for _, d := range lintRenderedConfs(r) {
			if d.Severity == slurmconfig.Error && (len(r.Config.Ignore) == 0 || !d.Code.IsSuppressible()) {
				t.Error(d)
			}
		}
		var fromJSON, fromYAML any
		if err := json.Unmarshal(mustEncode(t, r, gcoslurm.PartValues, gcoslurm.JSON), &fromJSON); err != nil {
			t.Fatal(err)
		}
		if err := yaml.Unmarshal(mustEncode(t, r, gcoslurm.PartValues, gcoslurm.YAML), &fromYAML); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(fromJSON, fromYAML); diff != "" {
			t.Errorf("(-JSON +YAML):\n%s", diff)
		}
	})
}
