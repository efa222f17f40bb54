package conformance

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/valuescases"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

var (
	valuesCount = flag.Int("values.count", 100, "the number of generated values")
	valuesSeed  = flag.Uint64("values.seed", 1, "the seed of the generated values")
)

func lintValues(chart kubetest.Chart, slurmVersion string, layers ...string) slurmconfig.Diagnostics {
	files := make([]slurmconfig.File, len(layers))
	for i, layer := range layers {
		files[i] = slurmconfig.File{Name: fmt.Sprint(i, ".yaml"), Data: []byte(layer)}
	}
	env := slurmconfig.Environment{ChartVersion: slurmconfig.Version(chart.Version), SlurmVersion: slurmconfig.Version(slurmVersion)}
	return gcoslurm.LintValues(gcoslurm.Options{Environment: env}, files...)
}

// listChartKeys returns the paths in valuescheck's table that chart has, except those inside a later key.
func listChartKeys(t *testing.T, chart kubetest.Chart) (paths [][]string) {
	for line := range strings.Lines(string(testkit.ReadFile(t, testkit.RepositoryPath("render", "valuescheck", "keys.tsv")))) {
		path, _, _ := strings.Cut(line, "\t")
		if line[0] == '#' || strings.Contains(line, "\tremoved") || path == "global" {
			continue
		}
		keys := strings.Split(path, ".")
		if !slices.ContainsFunc(lintValues(chart, "", nestValue(keys, "1")), func(d slurmconfig.Diagnostic) bool { return d.Code == slurmconfig.CodeNeedsChart }) {
			paths = append(paths, keys)
		}
	}
	return paths
}

// nestValue returns a layer that sets one path. A * is the name cpu.
func nestValue(keys []string, value string) string {
	for _, key := range slices.Backward(keys) {
		value = "{" + strings.Replace(key, "*", "cpu", 1) + ": " + value + "}"
	}
	return value
}

func TestValuesTableMatchesChart(t *testing.T) {
	kubetest.RequireChart(t)
	for _, chart := range kubetest.ListCharts(t) {
		// With a set of each kind and accounting, every default is in use.
		realDefaults := testkit.ReadFile(t, filepath.Join(chart.Directory, "values.yaml"))
		if ds := lintValues(chart, "", string(realDefaults), valuescases.Base, "{accounting: {enabled: true}, loginsets: {a: {service: {spec: {type: ClusterIP}}}}}"); len(ds) > 0 {
			t.Errorf("chart %s: its own values.yaml has diagnostics: %v", chart.Version, ds)
		}
		var expected, actual map[string]any
		if err := errors.Join(yaml.Unmarshal(realDefaults, &actual), yaml.Unmarshal(testkit.ReadFile(t, testkit.RepositoryPath("render", "valuescheck", "defaults.yaml")), &expected)); err != nil {
			t.Fatal(err)
		}
		checkSubset(t, chart.Version, expected, actual)

		var source strings.Builder
		for _, directory := range []string{filepath.Join(chart.Directory, "templates"), chart.CRDDirectory()} {
			if err := filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					source.Write(testkit.ReadFile(t, path))
				}
				return err
			}); err != nil {
				t.Fatal(err)
			}
		}
		for _, keys := range listChartKeys(t, chart) {
			if name := keys[len(keys)-1]; name != "*" && !strings.Contains(source.String(), name) {
				t.Errorf("chart %s: no template or CRD has %s", chart.Version, strings.Join(keys, "."))
			}
		}
	}
}

func checkSubset(t *testing.T, path string, subset, all any) {
	t.Helper()
	if members, isMap := subset.(map[string]any); isMap {
		allMembers, _ := all.(map[string]any)
		for key, member := range members {
			checkSubset(t, path+"."+key, member, allMembers[key])
		}
	} else if fmt.Sprint(subset) != fmt.Sprint(all) {
		t.Errorf("%s: defaults.yaml has %v, and the chart %v", path, subset, all)
	}
}

// valuesOracle passes values through the real chart, API server and slurmctld.
type valuesOracle struct {
	t       *testing.T
	chart   kubetest.Chart
	server  *kubetest.Cluster
	sandbox *slurmtest.Sandbox
	// confErrors has the result of each set of Slurm files that was started.
	confErrors map[string]error
}

func newValuesOracle(t *testing.T) *valuesOracle {
	chart := kubetest.RequireChart(t)
	return &valuesOracle{t, chart, installCRDs(t, kubetest.SharedCluster(t)), slurmtest.New(t), map[string]error{}}
}

// findRejection returns the first error of a real program on base and layer.
func (o *valuesOracle) findRejection(base, layer string) error {
	layerFile := filepath.Join(o.t.TempDir(), "layer.yaml")
	if err := os.WriteFile(layerFile, []byte(layer), 0o600); err != nil {
		o.t.Fatal(err)
	}
	objects, err := o.chart.Template([]byte(base), "-f", layerFile)
	for _, object := range objects {
		if object.Namespace == "" || object.Namespace == o.chart.Namespace {
			err = errors.Join(err, o.server.DryRun(o.chart.Namespace, object))
		}
	}
	if err != nil {
		return err
	}
	config, isComplete := o.assembleConf(objects)
	key := fmt.Sprint(config)
	if _, isKnown := o.confErrors[key]; !isKnown && isComplete {
		o.confErrors[key] = nil
		if result := o.sandbox.CheckConfig(config); !result.Started {
			o.confErrors[key] = fmt.Errorf("slurmctld: %s %q", result.Fatal, result.Errors)
		}
	}
	return o.confErrors[key]
}

// assembleConf appends the objects' text to the operator's settings. The result is incomplete if the controller or a file is elsewhere.
func (o *valuesOracle) assembleConf(objects []kubetest.Object) (config slurmtest.Config, isComplete bool) {
	cluster := slinky.Cluster{Name: o.chart.ReleaseName, Namespace: o.chart.Namespace, ClusterName: "gco-slurm"}
	cluster.Chart, _ = compat.LookupChart(o.chart.Version)
	records, extraConf, isComplete := "", "", true
	config.Files = map[string]string{}
	for _, object := range objects {
		var decoded struct {
			Data map[string]string
			Spec struct {
				External       bool
				ExtraConf      string
				ConfigFileRefs []struct{ Name string }
				Partition      struct {
					Enabled bool
					Config  string
				}
			}
		}
		if object.Kind != "Secret" {
			_ = json.Unmarshal(object.JSON, &decoded) // an extra object may have other types
		}
		switch spec := &decoded.Spec; {
		case object.Kind == "Accounting":
			cluster.HasAccounting = true
		case object.Kind == "Controller":
			extraConf = spec.ExtraConf
			isComplete = !spec.External && !slices.ContainsFunc(spec.ConfigFileRefs, func(ref struct{ Name string }) bool { return !strings.HasSuffix(ref.Name, "-config-extra") })
		case object.Kind == "NodeSet":
			_, name, _ := strings.Cut(object.Name, "-worker-")
			if records += fmt.Sprintf("NodeSet=%s Feature=%[1]s\n", name); spec.Partition.Enabled {
				records += fmt.Sprintf("PartitionName=%s Nodes=%[1]s %s\n", name, spec.Partition.Config)
			}
		case strings.HasSuffix(object.Name, "-config-extra"):
			maps.Copy(config.Files, decoded.Data)
		}
	}
	config.Conf = cluster.SlurmConf().String() + records + extraConf + "\n"
	return config, isComplete
}

// check fails the test if a real program rejects values that have no error.
func (o *valuesOracle) check(base, layer string) (isRejected bool) {
	rejection, ds := o.findRejection(base, layer), lintValues(o.chart, o.sandbox.Release(), base, layer)
	if rejection != nil && !ds.HasErrors() {
		o.t.Errorf("%s has no error, but is rejected: %.300v", layer, rejection)
	} else if rejection == nil && ds.HasErrors() {
		o.t.Logf("%s is accepted, so only the webhook, the pod's creation or a job can fail: %v", layer, ds.Err())
	}
	return rejection != nil
}

func TestValuesCasesAgainstRealPrograms(t *testing.T) {
	t.Parallel()
	o := newValuesOracle(t)
	if o.check(valuescases.Base, "{}") {
		t.Fatal("the base is rejected")
	}
	for _, c := range valuescases.LoadCases() {
		o.check(valuescases.Base, c.Values)
	}
}

func TestGeneratedValuesAgainstRealPrograms(t *testing.T) {
	t.Parallel()
	const base = valuescases.Base + "loginsets: {cpu: {}}\nrestapi: {pdb: {enabled: true}}\npriorityClass: {enabled: true, create: true}\n"
	choices := []string{"null", "true", "false", "0", "2", "-1", "1.5", "3000000", `""`, `"2"`, `"no"`, "text", `"Two Words"`, `"a: b"`, "[]", "[text]", "[{name: a}]", "{}", "{other: text}", "{other: 1}"}
	o, random, rejectedCount := newValuesOracle(t), rand.New(rand.NewPCG(*valuesSeed, 0)), 0
	paths := listChartKeys(t, o.chart)
	for range *valuesCount {
		keys, layers := paths[random.IntN(len(paths))], base
		if keys[0] == "accounting" {
			layers += "accounting: {enabled: true}\n"
		}
		if o.check(layers, nestValue(keys, choices[random.IntN(len(choices))])) {
			rejectedCount++
		}
	}
	if t.Logf("%d of %d values are rejected", rejectedCount, *valuesCount); rejectedCount == 0 || rejectedCount == *valuesCount {
		t.Error("the generated values do not cover both results")
	}
}
