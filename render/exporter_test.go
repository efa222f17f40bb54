package render_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gco-io/gcoslurm/render"
)

const exporterLayer = "autoscaling: {exporter: {image: registry.example.com/exporter:1}}\n"

func renderWithExporter(t *testing.T, block string) *render.Output {
	t.Helper()
	cluster, diagnostics := normalizeBlock(exporterLayer + block)
	if cluster == nil {
		t.Fatal(diagnostics.Err())
	}
	return render.FromCluster(cluster)
}

func TestExporterObjects(t *testing.T) {
	const operator = "accounting: {users: {daemon: {admin_level: operator, accounts: {root: {}}}}}\n"
	for block, expected := range map[string][]string{
		"": {`"username":"nobody"`, `"jwtKeyRef":{"name":"slinky-slurm-auth-jwt","key":"jwt.key"}`},
		"pod_templates: {restapi: {spec: {containers: [{name: slurmrestd, resources: {limits: {memory: 4Gi}}}]}}}": {"--max-jobs=13107"},
		"slurm_conf: {PrivateData: usage}":                                {`"username":"nobody"`},
		"slurm_conf: {privatedata: JOBS}":                                 {`"username":"slurm"`},
		"slurm_conf: {PrivateData: nodes}":                                {`"username":"slurm"`},
		operator + "slurm_conf: {PrivateData: jobs}":                      {`"username":"daemon"`, "--require-operator=daemon"},
		"auth: {jwt_key_secret: site, jwt_key_key: k}":                    {`"jwtKeyRef":{"name":"site","key":"k"}`},
		"platform: {type: kubernetes, namespace: hpc, release_name: lab}": {"--url=http://lab-slurm-restapi.hpc:6820", `{namespace=\"hpc\",job=\"lab-slurm-exporter\"`},
	} {
		objects, _ := json.Marshal(renderWithExporter(t, block).Values.ExtraObjects)
		for _, text := range expected {
			if !strings.Contains(string(objects), text) {
				t.Errorf("%q: the objects do not contain %s", block, text)
			}
		}
	}
}

func TestExporterCountsAsWorkload(t *testing.T) {
	if !slices.ContainsFunc(renderWithExporter(t, "").Workloads(), func(w render.Workload) bool { return w.Name == "the exporter" && w.Count == 1 }) {
		t.Error("the workloads do not include the exporter")
	}
}

func TestExporterObjectsRoundTrip(t *testing.T) {
	expected, _ := json.Marshal(renderWithExporter(t, "").Values.ExtraObjects)
	var objects []render.Object
	if err := json.Unmarshal(expected, &objects); err != nil {
		t.Fatal(err)
	}
	actual, _ := json.Marshal(objects)
	if diff := cmp.Diff(string(expected), string(actual)); diff != "" {
		t.Error(diff)
	}
}
