package quota

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	helpers "k8s.io/component-helpers/resource"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

func sampleQuantities(choices ...string) *rapid.Generator[resource.Quantity] {
	return rapid.Map(rapid.SampledFrom(choices), resource.MustParse)
}

// drawPod returns a valid pod that needs no defaulting.
func drawPod(t *rapid.T) *corev1.PodSpec {
	pod := &corev1.PodSpec{}
	for i := range rapid.IntRange(1, 5).Draw(t, "containers") {
		r := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
		for _, name := range []corev1.ResourceName{"cpu", "memory"} {
			r.Requests[name] = sampleQuantities("0", "50m", "1", "1.5", "3").Draw(t, "request")
			r.Limits[name] = sampleQuantities("3", "4100m", "1.5Gi", "1Ei").Draw(t, "limit")
		}
		if rapid.Bool().Draw(t, "device") {
			r.Limits["nvidia.com/gpu"] = sampleQuantities("0", "1", "8").Draw(t, "GPUs")
			r.Requests["nvidia.com/gpu"] = r.Limits["nvidia.com/gpu"]
		}
		c := corev1.Container{Name: fmt.Sprint(i), Resources: r}
		switch role := rapid.IntRange(0, 2).Draw(t, "role"); {
		case i == 0 || role == 0:
			pod.Containers = append(pod.Containers, c)
			continue
		case role == 1:
			c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		pod.InitContainers = append(pod.InitContainers, c)
	}
	if rapid.Bool().Draw(t, "overhead") {
		pod.Overhead = corev1.ResourceList{"cpu": resource.MustParse("250m")}
	}
	return pod
}

func drawNamespace(t *rapid.T) ([]Workload, Limits) {
	workloads := make([]Workload, rapid.IntRange(1, 3).Draw(t, "workloads"))
	for i := range workloads {
		workloads[i] = Workload{Count: rapid.IntRange(0, 4).Draw(t, "count"), Pod: drawPod(t)}
	}
	hard := corev1.ResourceList{}
	for _, key := range []corev1.ResourceName{"requests.cpu", "requests.memory", "requests.nvidia.com/gpu", "pods"} {
		hard[key] = sampleQuantities("1Ei", "100", "20", "6").Draw(t, "hard")
	}
	return workloads, Limits{Quotas: []corev1.ResourceQuota{{Spec: corev1.ResourceQuotaSpec{Hard: hard}}}}
}

func TestSharesMatchPodRequestsAndLimits(t *testing.T) {
	l := mustParseLimits(t, formatQuota("q", "hard: {requests.cpu: 1, limits.cpu: 1, requests.memory: 1, limits.memory: 1, requests.nvidia.com/gpu: 1}"))
	testkit.Check(t, func(t *rapid.T) {
		pod := &corev1.Pod{Spec: *drawPod(t)}
		report := Fit([]Workload{{Count: 1, Pod: &pod.Spec}}, l)
		oracle := map[string]corev1.ResourceList{
			"requests": helpers.PodRequests(pod, helpers.PodResourcesOptions{}),
			"limits":   helpers.PodLimits(pod, helpers.PodResourcesOptions{}),
		}
		for i, total := range report.Totals {
			side, name, _ := strings.Cut(string(total.Resource), ".")
			if got, expected := report.Share(i, 0), oracle[side][corev1.ResourceName(name)]; !got.Equal(expected) {
				t.Fatalf("%s: %s; expected %s", total.Resource, &got, &expected)
			}
		}
	})
}

func TestRaisingQuotaAddsNoViolation(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		workloads, l := drawNamespace(t)
		before, hard := Fit(workloads, l), l.Quotas[0].Spec.Hard
		key := rapid.SampledFrom(slices.Sorted(maps.Keys(hard))).Draw(t, "key")
		raised := hard[key]
		raised.Add(sampleQuantities("1m", "1", "50", "1Ei").Draw(t, "raise"))
		hard[key] = raised
		if after := Fit(workloads, l); len(after.Violations) > len(before.Violations) {
			t.Fatalf("before: %+v\nafter: %+v", before.Violations, after.Violations)
		}
	})
}

func TestMaxPodCountIsExact(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		workloads, l := drawNamespace(t)
		maxCount, limitingTotal := Fit(workloads, l).MaxPodCount(0)
		workloads[0].Count = 0
		othersFit := Fit(workloads, l).Fits()
		if workloads[0].Count = maxCount; Fit(workloads, l).Fits() != othersFit {
			t.Fatalf("%d do not fit", maxCount)
		}
		if workloads[0].Count++; !Fit(workloads, l).Totals[limitingTotal].Exceeded() {
			t.Fatalf("total %d admits more than %d", limitingTotal, maxCount)
		}
	})
}

func TestFitIsDeterministicAndPreservesInput(t *testing.T) {
	ranges := mustParseLimits(t, formatRange("r", "type: Container, min: {cpu: 1, memory: 1}, max: {cpu: 3, memory: 1.5Gi, nvidia.com/gpu: 1, a.b/c: 1}")).Ranges
	testkit.Check(t, func(t *rapid.T) {
		workloads, l := drawNamespace(t)
		l.Ranges = ranges
		pod, hard, bounds := workloads[0].Pod.DeepCopy(), l.Quotas[0].DeepCopy(), ranges[0].DeepCopy()
		if !reflect.DeepEqual(Fit(workloads, l), Fit(workloads, l)) {
			t.Fatal("two runs differ")
		}
		if !reflect.DeepEqual([]any{pod, hard, bounds}, []any{workloads[0].Pod, &l.Quotas[0], &ranges[0]}) {
			t.Fatal("the input has changed")
		}
	})
}

// The cache of pod shapes must not give one workload the result of another.
func TestWorkloadResultIsIndependentOfOthers(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		workloads, l := drawNamespace(t)
		variant := new(*workloads[0].Pod) // shares every ResourceList
		variant.InitContainers, variant.Containers = slices.Clone(variant.InitContainers), slices.Clone(variant.Containers)
		switch rapid.IntRange(0, 3).Draw(t, "difference") {
		case 0:
			variant.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("2")}
		case 1:
			variant.Overhead = corev1.ResourceList{"memory": resource.MustParse("1")}
		case 2:
			for i := range variant.InitContainers {
				variant.InitContainers[i].RestartPolicy = nil
			}
		case 3:
			variant.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("99")}}
		}
		last := Workload{Count: 1, Pod: variant}
		together, alone := Fit(append(workloads, last), l), Fit([]Workload{last}, l)
		for i, total := range alone.Totals {
			if got := together.Share(i, len(workloads)); !got.Equal(total.Used) {
				t.Fatalf("%s: %s; expected %s", total.Resource, &got, &total.Used)
			}
		}
	})
}
