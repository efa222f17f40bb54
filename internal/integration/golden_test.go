package integration

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func buildCase(t testing.TB, c testkit.Case) *gcoslurm.Result {
	t.Helper()
	options := gcoslurm.Options{Environment: slurmconfig.Environment{ChartVersion: slurmconfig.Version(c.ChartVersion)}}
	return mustBuild(t, options, slurmconfig.File{Name: c.Path, Data: c.Block(t)})
}

func TestGoldens(t *testing.T) {
	for _, c := range testkit.LoadCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			r := buildCase(t, c)
			// The script's logic is the same in every case, and has tests of its own.
			if script, ok := r.Output.Values.ConfigFiles["job_submit.lua"]; ok {
				tables, _, _ := strings.Cut(script, "\n\n")
				r.Output.Values.ConfigFiles["job_submit.lua"] = tables + "\n"
			}
			for _, object := range r.Output.Values.ExtraObjects {
				if object.ConfigMap != nil && object.ConfigMap.Data["accounts.pl"] != "" {
					object.ConfigMap.Data["accounts.pl"] = "(tested in package accounts)"
				}
			}
			testkit.CheckGolden(t, filepath.Join(c.Goldens, "values.yaml"), mustEncode(t, r, gcoslurm.PartValues, gcoslurm.YAML))
			testkit.CheckGolden(t, filepath.Join(c.Goldens, "slurm.conf"), mustEncode(t, r, gcoslurm.PartSlurmConf, gcoslurm.YAML))
			for _, d := range lintRenderedConfs(r) {
				t.Error(d)
			}
		})
	}
}

// lintRenderedConfs lints every conf file that a result renders. A key that the operator also writes has to be repeated.
func lintRenderedConfs(r *gcoslurm.Result) (found slurmconfig.Diagnostics) {
	cl := r.Output.Cluster
	files := append(cl.ConfigFiles(), slurmconfig.KeyValue{Key: "slurm.conf", Value: cl.SlurmConf()}, slurmconfig.KeyValue{Key: "slurmdbd.conf", Value: cl.SlurmdbdConf()})
	for _, f := range files {
		if _, known := confmap.KindOf(f.Key); !known || f.Value == "" {
			continue
		}
		for _, d := range gcoslurm.LintConf(newFile(f.Key, f.Value), nil) {
			if d.Code != confmap.CodeRepeatedKey || !isRequiredRepeat(f.Value, d.Line) {
				found = append(found, d)
			}
		}
	}
	return found
}

func isRequiredRepeat(text string, line int) bool {
	key, _, _ := strings.Cut(strings.Split(text, "\n")[line-1], "=")
	return strings.Contains(" maxnodecount slurmctldparameters authinfo authaltparameters accountingstoragehost accountingstorageport ", " "+strings.ToLower(key)+" ")
}

func TestSamplesHaveNoDiagnostic(t *testing.T) {
	for _, name := range []string{"starter.yaml", "university.yaml", "training.yaml", "hybrid.yaml", "kind.yaml", "ai-on-eks.yaml", "hyperpod.yaml", "gb200.yaml", "pyxis.yaml"} {
		path := testkit.RepositoryPath("examples", "clusters", name)
		for _, d := range gcoslurm.Lint(gcoslurm.Options{}, slurmconfig.File{Name: name, Data: testkit.ReadFile(t, path)}) {
			t.Error(d)
		}
	}
}
