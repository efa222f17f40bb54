package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// installCRDs creates the default namespace, and the CRDs from directories, the charts and the recorded
// data. The first definition of a name takes precedence.
func installCRDs(t testing.TB, c *kubetest.Cluster, directories ...string) *kubetest.Cluster {
	t.Helper()
	err := errors.Join(c.EnsureNamespace(slurmconfig.Namespace), installStubCRD(t, c, computeDomainCRD))
	for _, chart := range kubetest.ListCharts(t) {
		directories = append(directories, chart.CRDDirectory())
	}
	for _, directory := range append(directories, testkit.RequireSharedPath(t, "kubernetes/crds")) {
		err = errors.Join(err, c.InstallCRDs(directory))
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// listWorkloads returns the pods and claims that the cluster creates in the namespace.
func listWorkloads(out *render.Output) []quota.Workload {
	workloads := make([]quota.Workload, len(out.Workloads()))
	for i, w := range out.Workloads() {
		pod := w.Pod.DeepCopy()
		if pod.Containers[0].Image == "" { // a pod of GCO's, of which only the size is known
			for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
				for i := range containers {
					containers[i].Image = "none"
				}
			}
		}
		if pod.Containers[0].Name == slurmconfig.ControllerComponent { // the rendered init container mounts this volume of the operator's
			pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "statesave"})
		}
		if workloads[i] = (quota.Workload{Name: w.Name, Count: w.Count, Pod: pod}); w.Storage != "" {
			workloads[i].Claims = []quota.Claim{{Size: w.Storage.Value(), Class: slurmconfig.StorageClass}}
		}
	}
	return workloads
}

func TestServerAcceptsRenderedObjectsAndPods(t *testing.T) {
	t.Parallel()
	c := installCRDs(t, kubetest.SharedCluster(t))
	for _, s := range listTestBlocks(t) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			out := s.build(t).Output
			if err := c.EnsureNamespace(out.Cluster.Config.Platform.Namespace); err != nil {
				t.Fatal(err)
			}
			var objects []any
			for _, object := range out.Values.ExtraObjects {
				if object.OptionalManifest == nil { // the server does not have its CRD
					objects = append(objects, object)
				}
			}
			for i, w := range listWorkloads(out) {
				objects = append(objects, buildWorkloadObjects(t, fmt.Sprint("pod", i), w)...)
			}
			for _, object := range objects {
				if err := c.DryRun(out.Cluster.Config.Platform.Namespace, object); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestServerRejectsUnknownField(t *testing.T) {
	t.Parallel()
	c := installCRDs(t, kubetest.SharedCluster(t))
	manifest, _ := json.Marshal(renderBlock(t, gcoslurm.Options{}, "enabled: true").ScaledObjects()[0])
	misspelled := strings.Replace(string(manifest), "cooldownPeriod", "coolDownPeriod", 1)
	if err := c.DryRun(slurmconfig.Namespace, json.RawMessage(misspelled)); err == nil || !strings.Contains(err.Error(), "coolDownPeriod") {
		t.Errorf("the server returned %v", err)
	}
}

// generateTightLimits returns GCO's limits and two more quotas, with totals at or just below the workloads' usage.
func generateTightLimits(g randomGenerator, workloads []quota.Workload) quota.Limits {
	limits := gcoslurm.NamespaceLimits(slurmconfig.Quota{
		MaxCPU: "1", MaxMemory: "1", MaxGPU: "1", MaxPods: "1",
		ContainerMaxCPU:    chooseOne[slurmconfig.Quantity](g, "", "8", "8", "8", "8", "7999m", "2"),
		ContainerMaxMemory: chooseOne[slurmconfig.Quantity](g, "", "6G", "6G", "6Gi", "6Gi", "4Gi", "4095Mi"),
		ContainerMaxGPU:    chooseOne[slurmconfig.Quantity](g, "", "2", "2", "1"),
	})
	extraQuota := g.generateResourceQuota("more", "limits.cpu", "limits.memory", "requests."+hugePages, "requests.storage", "persistentvolumeclaims",
		slurmconfig.StorageClass+".storageclass.storage.k8s.io/requests.storage")
	critical := corev1.ResourceQuota{Name: "critical", Spec: corev1.ResourceQuotaSpec{
		Hard: corev1.ResourceList{"pods": resource.Quantity{}, "requests.cpu": resource.Quantity{}},
		ScopeSelector: &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{
			ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: []string{slurmconfig.PlatformPriorityClass},
		}}},
	}}
	limits.Quotas = append(limits.Quotas, extraQuota, critical)
	g.tightenLimits(workloads, limits)
	return limits
}

func TestQuotaFitAgreesWithAdmission(t *testing.T) {
	t.Parallel()
	kubetest.SharedCluster(t)
	var caseCount, fitCount atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d of %d fit", fitCount.Load(), caseCount.Load())
		if all, fit := caseCount.Load(), fitCount.Load(); all >= 40 && (fit < all/8 || fit > all-all/8) {
			t.Error("nearly all cases have the same outcome")
		}
	})
	for seed := range 3 * *generatedBlocks {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			out := generateTestBlock(seed).build(t).Output
			workloads := listWorkloads(out)
			limits := generateTightLimits(newRandomGenerator(seed), workloads)
			_, diagnostics := gcoslurm.QuotaFit(out, limits)
			if admitted := isAdmitted(t, workloads, limits); admitted == diagnostics.HasErrors() {
				t.Errorf("admitted: %t; QuotaFit: %v", admitted, diagnostics.Err())
			} else if admitted {
				fitCount.Add(1)
			}
			caseCount.Add(1)
		})
	}
}
