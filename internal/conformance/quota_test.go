package conformance

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/quota"
)

var quotaCaseCount = flag.Int("quota-cases", 600, "number of generated namespaces")

// isAdmitted reports whether a real namespace with these limits admits every pod and claim. It logs a rejection.
func isAdmitted(t testing.TB, workloads []quota.Workload, limits quota.Limits) bool {
	t.Helper()
	_, rejection := createWorkloads(t, workloads, limits)
	if rejection != nil {
		t.Log(rejection)
	}
	return rejection == nil
}

// createWorkloads creates the workloads in a new namespace until the first rejection. A rejection for any cause
// other than resources fails the test.
func createWorkloads(t testing.TB, workloads []quota.Workload, limits quota.Limits) (namespace string, rejection error) {
	t.Helper()
	c := kubetest.SharedCluster(t)
	namespace, err := c.CreateNamespace()
	if err = errors.Join(err, c.EnforceLimits(namespace, limits.Quotas, limits.Ranges)); err != nil {
		t.Fatal(err)
	}
	for i, w := range workloads {
		for n := range w.Count {
			for _, object := range buildWorkloadObjects(t, fmt.Sprintf("w%d-%d", i, n), w) {
				if err := c.Create(namespace, object); isResourceRejection(err) {
					return namespace, fmt.Errorf("%s: %w", w.Name, err)
				} else if err != nil {
					t.Fatalf("%s: %v", w.Name, err)
				}
			}
		}
	}
	return namespace, nil
}

func isResourceRejection(err error) bool {
	r, ok := errors.AsType[*kubetest.StatusError](err)
	if !ok || r.Code != http.StatusForbidden && r.Code != http.StatusUnprocessableEntity {
		return false
	}
	return slices.ContainsFunc([]string{"exceeded quota", "failed quota", "usage per", "ratio per", ".resources"},
		func(cause string) bool { return strings.Contains(r.Message, cause) })
}

// buildWorkloadObjects returns one pod and its claims, after creating the classes that the pod names.
func buildWorkloadObjects(t testing.TB, name string, w quota.Workload) (objects []any) {
	t.Helper()
	for i, claim := range w.Claims {
		objects = append(objects, kubetest.NewClaim(fmt.Sprintf("%s-%d", name, i), claim.Size, claim.Class))
	}
	if w.Pod == nil {
		return objects
	}
	if err := kubetest.SharedCluster(t).EnsureClasses(w.Pod); err != nil {
		t.Fatal(err)
	}
	return append(objects, corev1.Pod{TypeMeta: kubetest.CoreTypeMeta("Pod"), Name: name, Spec: *w.Pod})
}

func TestFitAgreesWithAdmission(t *testing.T) {
	t.Parallel()
	c := kubetest.SharedCluster(t)
	var mutex sync.Mutex
	outcomeCounts, caseCount := map[string]int{}, 0
	t.Run("seed", func(t *testing.T) {
		for seed := range *quotaCaseCount {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				workloads, limits := newRandomGenerator(seed).generateNamespace()
				report := quota.Fit(workloads, limits)
				namespace, rejection := createWorkloads(t, workloads, limits)
				if report.Fits() != (rejection == nil) {
					t.Errorf("Fit: %+v\nadmission: %v", report.Violations, rejection)
				} else if report.Fits() {
					compareTotals(t, c, namespace, report)
				}
				if t.Failed() {
					text, _ := yaml.Marshal([]any{workloads, limits})
					t.Logf("\n%s", text)
				}
				mutex.Lock()
				defer mutex.Unlock()
				outcomeCounts[classifyReport(report)]++
				caseCount++
			})
		}
	})
	t.Log(outcomeCounts)
	if caseCount < 600 {
		return
	}
	for outcome, minCount := range map[quota.Kind]int{"fits": 150, quota.OverQuota: 60,
		quota.AboveMax: 5, quota.BelowMin: 5, quota.AboveRatio: 5, quota.MissingRequestOrLimit: 5, quota.Invalid: 5} {
		if outcomeCounts[string(outcome)] < minCount {
			t.Errorf("%s alone decided %d cases; expected %d or more", outcome, outcomeCounts[string(outcome)], minCount)
		}
	}
}

func classifyReport(report quota.Report) string {
	if report.Fits() {
		return "fits"
	}
	kind := report.Violations[0].Kind
	if slices.ContainsFunc(report.Violations, func(v quota.Violation) bool { return v.Kind != kind }) {
		return "several"
	}
	return string(kind)
}

func compareTotals(t *testing.T, c *kubetest.Cluster, namespace string, report quota.Report) {
	var list corev1.ResourceQuotaList
	if err := c.Do(http.MethodGet, "/api/v1/namespaces/"+namespace+"/resourcequotas", nil, &list); err != nil {
		t.Fatal(err)
	}
	for _, total := range report.Totals {
		i := slices.IndexFunc(list.Items, func(q corev1.ResourceQuota) bool { return q.Name == total.Quota })
		if used := list.Items[i].Status.Used[total.Resource]; used.Cmp(total.Used) != 0 {
			t.Errorf("%s of %s: Fit counts %s, Kubernetes %s", total.Resource, total.Quota, &total.Used, &used)
		}
	}
}

// A limit of exactly 2.007 times the request is rejected, since admission divides in floating point.
func TestFitRoundsRatiosAsAdmissionDoes(t *testing.T) {
	t.Parallel()
	for ratio, expected := range map[string]bool{"2.006": true, "2.007": false} {
		cpu := corev1.ResourceList{"cpu": resource.MustParse(ratio)}
		item := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, MaxLimitRequestRatio: cpu, Default: cpu,
			DefaultRequest: corev1.ResourceList{"cpu": resource.MustParse("1")}}
		limits := quota.Limits{Ranges: []corev1.LimitRange{{
			Name: "ratio", Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}}}}
		workloads := []quota.Workload{{Count: 1, Pod: &corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "none"}}}}}
		if fits, admitted := quota.Fit(workloads, limits).Fits(), isAdmitted(t, workloads, limits); fits != expected || admitted != expected {
			t.Errorf("ratio %s: fits %t, admitted %t; expected %t", ratio, fits, admitted, expected)
		}
	}
}

func TestMaxPodCountAgreesWithAdmission(t *testing.T) {
	t.Parallel()
	for seed, checkedCount := 0, 0; checkedCount < 20; seed++ {
		workloads, limits := newRandomGenerator(seed).generateNamespace()
		maxCount, binding := quota.Fit(workloads, limits).MaxPodCount(0)
		if workloads[0].Count = maxCount; binding < 0 || maxCount > 10 || !quota.Fit(workloads, limits).Fits() {
			continue
		}
		checkedCount++
		last := isAdmitted(t, workloads, limits)
		workloads[0].Count++
		if next := isAdmitted(t, workloads, limits); !last || next {
			t.Errorf("seed %d: %d pods admitted: %t; one more: %t", seed, maxCount, last, next)
		}
	}
}

func TestParseLimitsAgreesWithServer(t *testing.T) {
	t.Parallel()
	c, rejectedCount := kubetest.SharedCluster(t), 0
	for seed := range *quotaCaseCount * 2 {
		manifest, _ := json.Marshal(newRandomGenerator(seed).generateUncheckedLimit())
		_, parseError := quota.ParseLimits(manifest, metav1.NamespaceDefault)
		serverError := c.DryRun(metav1.NamespaceDefault, json.RawMessage(manifest))
		if (parseError == nil) != (serverError == nil) {
			t.Errorf("%s\nParseLimits: %v\nserver: %v", manifest, parseError, serverError)
		}
		if serverError != nil {
			rejectedCount++
		}
	}
	t.Logf("%d of %d rejected", rejectedCount, *quotaCaseCount*2)
}
