package kubetest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

func TestMain(m *testing.M) {
	code := m.Run()
	StopSharedCluster()
	os.Exit(code)
}

// requireClusterWithCRDs returns the shared cluster, ready for the chart's objects.
func requireClusterWithCRDs(t *testing.T) *Cluster {
	c := SharedCluster(t)
	if err := c.InstallCRDs(testkit.RequireSharedPath(t, "kubernetes/crds")); err != nil {
		t.Fatal(err)
	}
	if err := c.EnsureNamespace(Namespace); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestStrictValidationRejectsOnlyUnknownFields(t *testing.T) {
	c := requireClusterWithCRDs(t)
	objects, err := ParseManifests(testkit.ReadFile(t, testkit.RequireSharedPath(t, "kubernetes/recorded/helm-default/manifest.yaml")))
	// The number of Secrets depends on the chart's version.
	if others := slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return o.Kind == "Secret" }); err != nil || len(others) != 10 {
		t.Fatalf("%d objects other than Secrets, %v; expected 10", len(others), err)
	}
	for _, o := range objects {
		if o.Kind == "Secret" { // their keys are not recorded
			continue
		}
		if err := c.DryRun(Namespace, o); err != nil {
			t.Errorf("%s %s: %v", o.Kind, o.Name, err)
		}
		o.JSON = bytes.Replace(o.JSON, []byte("{"), []byte(`{"unknownField":1,`), 1)
		if err := c.DryRun(Namespace, o); err == nil || !strings.Contains(err.Error(), "unknownField") {
			t.Errorf("%s %s with an unknown field: %v", o.Kind, o.Name, err)
		}
	}
}

func TestTemplate(t *testing.T) {
	chart, c := RequireChart(t), NewCluster(t)
	if err := errors.Join(c.InstallCRDs(chart.CRDDirectory()), c.InstallCRDs(testkit.RequireSharedPath(t, "kubernetes/crds")), c.EnsureNamespace(Namespace)); err != nil {
		t.Fatal(err)
	}
	objects, err := chart.Template(testkit.ReadFile(t, testkit.RequireSharedPath(t, "kubernetes/recorded/helm-default/values.json")))
	// The number of Secrets depends on the chart's version.
	if others := slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return o.Kind == "Secret" }); err != nil || len(others) != 10 {
		t.Fatalf("%d objects other than Secrets, %v; expected 10", len(others), err)
	}
	for _, o := range objects {
		if err := c.Create(Namespace, o); err != nil {
			t.Errorf("%s %s: %v", o.Kind, o.Name, err)
		}
	}
	if _, err := chart.Template([]byte("nodesets: 3")); err == nil {
		t.Error("Helm accepted values of the wrong type")
	}
}

func TestEnsureClassesWaitsForAdmission(t *testing.T) {
	c := SharedCluster(t)
	var callers sync.WaitGroup
	for caller := range 16 {
		callers.Go(func() {
			for i := range 20 {
				pod, name := newProbePod(), fmt.Sprintf("class-%d-%d", caller, i)
				pod.Spec.PriorityClassName = name
				if i%4 == 0 {
					pod.Spec.RuntimeClassName = &name
				}
				if err := c.EnsureClasses(&pod.Spec); err != nil {
					t.Error(err)
				} else if err := c.DryRun(metav1.NamespaceDefault, pod); err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
}
