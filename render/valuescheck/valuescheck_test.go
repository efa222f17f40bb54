package valuescheck_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/valuescases"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render/valuescheck"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func newFiles(layers ...string) []slurmconfig.File {
	files := make([]slurmconfig.File, len(layers))
	for i, layer := range layers {
		files[i] = slurmconfig.File{Name: fmt.Sprintf("%d.yaml", i), Data: []byte(layer)}
	}
	return files
}

// summarize lists each code and path. A warning starts with "?".
func summarize(ds slurmconfig.Diagnostics) string {
	items := make([]string, len(ds))
	for i, d := range ds {
		if items[i] = strings.TrimSpace(string(d.Code) + " " + strings.Join(d.Path, ".")); d.Severity == slurmconfig.Warning {
			items[i] = "?" + items[i]
		}
	}
	return strings.Join(items, "; ")
}

func TestCases(t *testing.T) {
	for _, c := range valuescases.LoadCases() {
		ds := valuescheck.Check(valuescheck.Options{ChartVersion: slurmconfig.Version(c.ChartVersion)}, newFiles(valuescases.Base, c.Values)...)
		if summarize(ds) != c.Expected {
			t.Errorf("%s\n     got %s\nexpected %s\n%v", c.Values, summarize(ds), c.Expected, ds)
		}
	}
}

func TestTextValues(t *testing.T) {
	for _, row := range []struct{ values, expected string }{
		{"prologScripts:\n  a: >\n    #!/bin/sh\n    true\n", "invalid-value prologScripts.a"},
		{"prologScripts:\n  a: >\n    #!/bin/sh\n    set -e\n\n    true\n", "invalid-value prologScripts.a"},
		{"prologScripts:\n  a: '#!/bin/sh\n\n    echo a wrapped\n    line'\n", "?invalid-value prologScripts.a"},
		{"controller: {extraConfMap: {JobCompType: jobcomp/filetxt, JobCompLoc: /var/spool/slurmctld/hpc_slurm/jobs.log}}", ""},
		{"controller:\n  extraConf: " + strings.Repeat("A=1 ", 300_000), "too-large controller.extraConf"},
	} {
		if actual := summarize(valuescheck.Check(valuescheck.Options{}, newFiles(valuescases.Base, row.values)...)); actual != row.expected {
			t.Errorf("%.80q: got %s, expected %s", row.values, actual, row.expected)
		}
	}
}

func TestLayersAndPositions(t *testing.T) {
	const text = "controller:\n  extraConf: |\n    ReturnToService=2\n    MinJobAg=1\n    PartitionName=b Nodes=missing\n    MaxTasksPerNode=0\n  extraConfMap: null\n"
	const twoSets = "nodesets: {a: {}, b: {}}\nnodesetDefaults:\n  podSpec: {nodeSelectr: {}}\n"
	for _, row := range []struct {
		layers   []string
		expected string
	}{
		{[]string{text}, "1.yaml:4:5 1.yaml:5:27 1.yaml:6:5"},
		{[]string{"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")}, "1.yaml:4:5 1.yaml:5:27 1.yaml:6:5"},
		{[]string{"configFiles:\n  cgroup.conf: |\n    IgnoreSystemd=yes\n    ConstrainCors=yes\n"}, "1.yaml:4:5"},
		{[]string{twoSets}, "1.yaml:3:13"},
		{[]string{twoSets, "nodesetDefaults: {podSpec: null}"}, ""},
		{[]string{"restapi: {replicas: 1}", "\nrestapi: {replicas: two}"}, "2.yaml:2:21"},
		{[]string{"restapi: {replicas: two}", "restapi: {replicas: 2}"}, ""},
		{[]string{"", "# only a comment\n"}, ""},
		{[]string{"restapi: {replicas: two}\nrestapi: {replicas: 2}"}, "1.yaml:2:1"},
		{[]string{"- a list"}, "1.yaml:1:1"},
	} {
		var positions []string
		ds := valuescheck.Check(valuescheck.Options{}, newFiles(append([]string{valuescases.Base}, row.layers...)...)...)
		for _, d := range ds {
			positions = append(positions, d.Position.String())
		}
		if actual := strings.Join(positions, " "); actual != row.expected {
			t.Errorf("%q: got %s, expected %s\n%v", row.layers, actual, row.expected, ds)
		}
	}
}

func TestSizeLimits(t *testing.T) {
	var sets strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&sets, "s%d: {}, ", i)
	}
	for values, expected := range map[string]string{
		"configFiles: {a.txt: " + strings.Repeat("a", 1<<20+1) + "}":                                        "too-large configFiles",
		"{nodesets: {" + sets.String() + "}, nodesetDefaults: {args: [" + strings.Repeat("a,", 100) + "]}}": "too-large nodesets",
	} {
		if ds := valuescheck.Check(valuescheck.Options{}, newFiles(valuescases.Base, values)...); summarize(ds) != expected {
			t.Errorf("got %v, expected %s", ds, expected)
		}
	}
}

func TestVersionOptions(t *testing.T) {
	const newKey = "controller: {extraConfMap: {DefSegmentSize: 2}}"
	for _, row := range []struct {
		options          valuescheck.Options
		values, expected string
	}{
		{valuescheck.Options{}, newKey, "conf-unknown-key controller.extraConfMap.DefSegmentSize"},
		{valuescheck.Options{SlurmVersion: "26.11"}, newKey, ""},
		{valuescheck.Options{}, "controller: {slurmctld: {image: {tag: 26.11-ubuntu26.04}}, extraConfMap: {DefSegmentSize: 2}}", ""},
		{valuescheck.Options{SlurmVersion: "26"}, "", "invalid-value"},
		{valuescheck.Options{ChartVersion: "1.0.1"}, "partitions: null", "?unknown-version; ?default-partition partitions"},
		{valuescheck.Options{ChartVersion: "new"}, "", "needs-chart"},
		{valuescheck.Options{ChartVersion: "1.9"}, "restapi: {replica: 2}", "?unknown-version; ?unknown-key restapi.replica"},
	} {
		if ds := valuescheck.Check(row.options, newFiles(valuescases.Base, row.values)...); summarize(ds) != row.expected {
			t.Errorf("%+v %s: got %v, expected %s", row.options, row.values, ds, row.expected)
		}
	}
}

func TestQuota(t *testing.T) {
	limits, err := quota.ParseLimits([]byte(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 6, requests.storage: 10Gi}}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Container, max: {cpu: 8}}]}}`), "slurm")
	if err != nil {
		t.Fatal(err)
	}
	for values, expected := range map[string]string{
		"nodesets: {cpu: {replicas: 4}}":                                      "",
		"nodesets: {cpu: {replicas: 5}}":                                      "quota-exceeded nodesets",
		"nodesets: {cpu: {slurmd: {resources: {limits: {cpu: 9}}}}}":          "pod-refused nodesets.cpu.slurmd.resources",
		"controller: {persistence: {resources: {requests: {storage: 11Gi}}}}": "quota-exceeded nodesets",
		"extraObjects: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, spec: {maxReplicaCount: 5, scaleTargetRef: {kind: NodeSet, name: slurm-worker-cpu}}}]": "quota-exceeded nodesets",
	} {
		if ds := valuescheck.Check(valuescheck.Options{Limits: limits}, newFiles(valuescases.Base, values)...); summarize(ds) != expected {
			t.Errorf("%s: got %v, expected %s", values, ds, expected)
		}
	}
}

func readPublicFile(t testing.TB, name string) slurmconfig.File {
	t.Helper()
	return slurmconfig.File{Name: name + ".yaml", Data: testkit.ReadFile(t, testkit.RequireSharedPath(t, "users/chart-values/"+name+".yaml"))}
}

func TestPublicFiles(t *testing.T) {
	var report strings.Builder
	for _, name := range strings.Fields(`ai-on-eks ai-sandbox condenser-demo digitalocean-doks eks-lesson flux-freeipa
		homelab-argo hyperpod-eks kind-gitops nvidia-aicr-eks oracle-oke single-gpu`) {
		for _, d := range valuescheck.Check(valuescheck.Options{}, readPublicFile(t, name)) {
			fmt.Fprintf(&report, "%s: %s [%s]\n", d.Severity, d.Error(), string(d.Code))
		}
	}
	testkit.CheckGolden(t, "testdata/public_files.txt", []byte(report.String()))
}

func FuzzCheck(f *testing.F) {
	for _, c := range valuescases.LoadCases() {
		f.Add(c.Values)
	}
	f.Fuzz(func(t *testing.T, values string) {
		for _, d := range valuescheck.Check(valuescheck.Options{}, newFiles(valuescases.Base, values)...) {
			if d.File == "" || d.Cause == "" {
				t.Errorf("incomplete diagnostic: %#v", d)
			}
		}
	})
}
