package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func TestChart(t *testing.T) {
	t.Parallel()
	kubetest.RequireChart(t)
	for _, chart := range kubetest.ListCharts(t) {
		t.Run(chart.Version, func(t *testing.T) {
			server := installCRDs(t, kubetest.NewCluster(t), chart.CRDDirectory())
			for _, s := range slices.Concat(listTestBlocks(t), listSpecialTextBlocks()) {
				if s.chart = slurmconfig.Version(chart.Version); !s.requiresNewerVersion(t) {
					t.Run(s.name, func(t *testing.T) { t.Parallel(); checkRelease(t, chart, server, s.build(t)) })
				}
			}
		})
	}
}

func checkRelease(t *testing.T, chart kubetest.Chart, server *kubetest.Cluster, r *gcoslurm.Result) {
	if err := server.EnsureNamespace(r.Config.Platform.Namespace); err != nil {
		t.Fatal(err)
	}
	release := templateChart(t, chart, r, gcoslurm.YAML)
	for name, object := range templateChart(t, chart, r, gcoslurm.JSON) {
		isRandom := object.Kind == "Secret" && strings.Contains(name, "-auth-")
		if !isRandom && !bytes.Equal(object.JSON, release[name].JSON) {
			t.Errorf("%s differs between YAML and JSON values:\n%s", name, cmp.Diff(string(release[name].JSON), string(object.JSON)))
		}
	}
	for name, object := range release {
		if object.Kind == "List" { // an OptionalManifest; TestExporterInstallsBeforePrometheus installs it
			continue
		}
		if err := errors.Join(server.DryRun(r.Config.Platform.Namespace, object), decodePodStrictly(object)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	checkValuesApplied(t, release, r.Output)
	checkFilesPreserved(t, release, r.Config)
	checkConfMatchesChart(t, release, r.Output.Cluster)
}

// A helmRelease maps the chart's objects by "Kind/name".
type helmRelease map[string]kubetest.Object

func templateChart(t *testing.T, chart kubetest.Chart, r *gcoslurm.Result, format gcoslurm.Format) helmRelease {
	t.Helper()
	values, err := r.Encode(gcoslurm.PartValues, format)
	if err != nil {
		t.Fatal(err)
	}
	chart.Namespace, chart.ReleaseName = r.Config.Platform.Namespace, r.Config.Platform.ReleaseName
	objects, err := chart.Template(values)
	if err != nil {
		t.Fatal(format, err)
	}
	release := helmRelease{}
	for _, object := range objects {
		release[object.Kind+"/"+object.Name] = object
	}
	if len(release) != len(objects) {
		t.Error("two objects have the same kind and name")
	}
	return release
}

// chartObject has the fields, of any kind of object, that contain Slurm's configuration.
type chartObject struct {
	Data map[string]string
	Spec struct {
		ExtraConf string
		Partition struct {
			Enabled bool
			Config  string
		}
	}
}

// get returns the zero chartObject for one that the chart did not render.
func (r helmRelease) get(t *testing.T, kind, name string) (object chartObject) {
	t.Helper()
	if manifest, ok := r[kind+"/"+name]; ok {
		if err := json.Unmarshal(manifest.JSON, &object); err != nil {
			t.Fatal(err)
		}
	}
	return object
}

// decodePodStrictly rejects unknown fields in the embedded Kubernetes types, which the CRDs do not validate.
func decodePodStrictly(object kubetest.Object) error {
	var resource struct{ Spec map[string]json.RawMessage }
	if !strings.HasPrefix(object.APIVersion, "slinky.slurm.net/") {
		return nil
	}
	errs := []error{json.Unmarshal(object.JSON, &resource)}
	for field, data := range resource.Spec {
		var target any
		switch field {
		case "template":
			target = &corev1.PodTemplateSpec{}
		case "service":
			target = &corev1.Service{}
		case "slurmctld", "reconfigure", "logfile", "slurmrestd", "slurmdbd", "slurmd", "login", "initconf":
			target = &corev1.Container{}
		default:
			continue
		}
		unknown, err := strictjson.UnmarshalStrict(data, target)
		if err := errors.Join(append(unknown, err)...); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", field, err))
		}
	}
	return errors.Join(errs...)
}

// checkConfMatchesChart assembles the objects' lines in the operator's order, and compares them with the modeled conf files.
func checkConfMatchesChart(t *testing.T, release helmRelease, cluster *slurmconfig.Cluster) {
	sets := map[string]string{}
	for _, w := range cluster.NodeSets {
		spec := release.get(t, "NodeSet", cluster.Config.Platform.NodeSetName(w.Name)).Spec
		sets[w.Name] = fmt.Sprintf("NodeSet=%s Feature=%[1]s\n", w.Name)
		if spec.Partition.Enabled {
			sets[w.Name] += fmt.Sprintf("PartitionName=%s Nodes=%[1]s %s\n", w.Name, spec.Partition.Config)
		}
		var expected []string
		for _, entry := range w.Internal().BuildNodeConf() {
			expected = append(expected, entry.Key+"="+strings.Join(entry.Values, ","))
		}
		if slices.Sort(expected); spec.ExtraConf != strings.Join(expected, " ") {
			t.Errorf("%s registers with %q; expected %q", w.Name, spec.ExtraConf, expected)
		}
	}
	var setLines string
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		setLines += sets[name]
	}
	if cluster.Config.ExternalController() {
		if !strings.Contains(cluster.SlurmConf(), setLines) {
			t.Errorf("the fragment is missing:\n%s", setLines)
		}
		return
	}
	for _, c := range []struct{ file, title, text string }{
		{cluster.SlurmConf(), "NODESET & PARTITION", setLines},
		{cluster.SlurmConf(), "EXTRA CONFIG", release.get(t, "Controller", cluster.Config.Platform.FullName()).Spec.ExtraConf},
		{cluster.SlurmdbdConf(), "EXTRA CONFIG", release.get(t, "Accounting", cluster.Config.Platform.FullName()).Spec.ExtraConf},
	} {
		_, section, _ := strings.Cut(c.file, "### "+c.title+" ###\n")
		section, _, _ = strings.Cut(section, "#\n### ")
		if diff := cmp.Diff(splitNonEmptyLines(section), splitNonEmptyLines(c.text)); diff != "" {
			t.Errorf("%s (-model +chart):\n%s", c.title, diff)
		}
	}
}

func splitNonEmptyLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}
