package conformance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// computeDomainCRD is a stub of the definition from NVIDIA's DRA driver, which gb200.yaml uses. It validates no field.
const computeDomainCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: computedomains.resource.nvidia.com}
spec:
  group: resource.nvidia.com
  scope: Namespaced
  names: {kind: ComputeDomain, plural: computedomains}
  versions:
    - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func installStubCRD(t testing.TB, c *kubetest.Cluster, manifest string) error {
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, "crd.yaml"), []byte(manifest), 0o600); err != nil {
		return err
	}
	return c.InstallCRDs(directory)
}

func encodeValues(t testing.TB, r *gcoslurm.Result) []byte {
	t.Helper()
	values, err := r.Encode(gcoslurm.PartValues, gcoslurm.YAML)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func buildSample(t testing.TB, name string, chart kubetest.Chart) *gcoslurm.Result {
	t.Helper()
	path := testkit.RepositoryPath("examples", "clusters", name+".yaml")
	return buildForDefaultSlurm(t, slurmconfig.Version(chart.Version), testkit.ReadFile(t, path))
}

func TestHelmInstallsPlatformSamples(t *testing.T) {
	t.Parallel()
	chart := kubetest.RequireChart(t)
	server := installCRDs(t, kubetest.NewCluster(t))
	for _, name := range []string{"kind", "ai-on-eks", "hyperpod", "gb200", "pyxis"} {
		t.Run(name, func(t *testing.T) {
			r := buildSample(t, name, chart)
			platform := &r.Config.Platform
			chart.Namespace, chart.ReleaseName = platform.Namespace, platform.ReleaseName
			if err := server.UpgradeRelease(chart, encodeValues(t, r), "--create-namespace"); err != nil {
				t.Fatal(err)
			}

			var scaledObjects struct {
				Items []struct {
					Spec struct{ ScaleTargetRef struct{ Name string } }
				}
			}
			if err := server.Do(http.MethodGet, "/apis/keda.sh/v1alpha1/namespaces/"+platform.Namespace+"/scaledobjects", nil, &scaledObjects); err != nil {
				t.Fatal(err)
			}
			if expected := len(r.Output.ScaledObjects()); len(scaledObjects.Items) != expected {
				t.Errorf("%d ScaledObjects; expected %d", len(scaledObjects.Items), expected)
			}
			for _, object := range scaledObjects.Items {
				target := "/apis/slinky.slurm.net/v1beta1/namespaces/" + platform.Namespace + "/nodesets/" + object.Spec.ScaleTargetRef.Name
				if err := server.Do(http.MethodGet, target, nil, &struct{}{}); err != nil {
					t.Errorf("the target of a ScaledObject is missing: %v", err)
				}
			}
		})
	}
}

func TestHelmFailsUnderAnotherReleaseNameOrNamespace(t *testing.T) {
	t.Parallel()
	chart := kubetest.RequireChart(t)
	for _, c := range []struct {
		sample, namespace, releaseName string
		fails                          bool
	}{
		{"starter", "gco-jobs", "slurm", true},
		{"starter", "default", "slinky-slurm", true},
		{"kind", "hpc", "prod", true},
		{"kind", "hpc", "dev-slurm", false}, // the chart derives the same names from it
	} {
		chart.Namespace, chart.ReleaseName = c.namespace, c.releaseName
		_, err := chart.Template(encodeValues(t, buildSample(t, c.sample, chart)))
		if (err != nil) != c.fails || err != nil && !strings.Contains(err.Error(), "set platform.release_name and platform.namespace") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

// TestExtraObjectsAreNotEvaluated passes Helm's and YAML's metacharacters through the chart's tpl.
func TestExtraObjectsAreNotEvaluated(t *testing.T) {
	t.Parallel()
	chart := kubetest.RequireChart(t)
	data := map[string]string{
		"action": "{{ .Release.Name }}", "braces": "{{{- x -}}}", "quoted": "{{`{{`}}", "document": "a\n---\nb: {{ c }}\n",
		"folded": strings.Repeat(`{{ fail "it's a long line" }} `, 10), "number": "1000000",
	}
	manifest, _ := json.Marshal(corev1.ConfigMap{APIVersion: "v1", Kind: "ConfigMap", Name: "text", Data: data})
	r := testBlock{name: "block", chart: slurmconfig.Version(chart.Version), block: func(testing.TB) []byte { return fmt.Appendf(nil, `{"extra_objects": [%s]}`, manifest) }}.build(t)
	if diff := cmp.Diff(data, templateChart(t, chart, r, gcoslurm.YAML).get(t, "ConfigMap", "text").Data); diff != "" {
		t.Error(diff)
	}
}
