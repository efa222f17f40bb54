package quota

import (
	"fmt"
	"math"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

func parsePod(t testing.TB, text string) *corev1.PodSpec {
	t.Helper()
	var pod corev1.PodSpec
	if err := yaml.UnmarshalStrict([]byte(text), &pod); err != nil {
		t.Fatal(err)
	}
	return &pod
}

func formatContainer(resources string) string {
	return "containers: [{name: main, resources: {" + resources + "}}]\n"
}

func formatQuota(name, spec string) string {
	return "---\napiVersion: v1\nkind: ResourceQuota\nmetadata: {name: " + name + "}\nspec: {" + spec + "}\n"
}

func formatRange(name, item string) string {
	return "---\napiVersion: v1\nkind: LimitRange\nmetadata: {name: " + name + "}\nspec: {limits: [{" + item + "}]}\n"
}

func mustParseLimits(t testing.TB, text string) Limits {
	t.Helper()
	if text == "" {
		return Limits{}
	}
	l, err := ParseLimits([]byte(text), "gco-jobs")
	if err != nil {
		t.Fatal(err)
	}
	return l
}

const worker = `
initContainers:
  - name: logfile
    restartPolicy: Always
    resources: {requests: {cpu: 50m, memory: 32Mi}, limits: {cpu: 200m, memory: 128Mi}}
containers:
  - name: slurmd
    resources:
      requests: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 1}
      limits: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 1}
`

func TestRules(t *testing.T) {
	formatHardLimits := func(list string) string { return formatQuota("q", "hard: {"+list+"}") }
	formatContainerRange := func(item string) string { return formatRange("r", "type: Container, "+item) }
	var messages strings.Builder
	for _, c := range []struct{ name, pod, limits, expected string }{
		{"exactly full", worker, formatHardLimits("cpu: 16100m, requests.memory: 65600Mi, limits.cpu: 16400m, pods: 2"), ""},
		{"1m over", worker, formatHardLimits("cpu: 16099m"), "over-quota cpu"},
		{"one byte over", worker, formatHardLimits("memory: 68786585599"), "over-quota memory"},
		{"devices and pods", worker, formatHardLimits("requests.nvidia.com/gpu: 1, count/pods: 1"), "over-quota count/pods, over-quota requests.nvidia.com/gpu"},
		{"keys without effect", worker, formatHardLimits("limits.nvidia.com/gpu: 0, nvidia.com/gpu: 0, count/jobs.batch: 0"), ""},
		{"a max on a device becomes the sidecar's default", worker,
			formatContainerRange("max: {nvidia.com/gpu: 8}") + formatHardLimits("requests.nvidia.com/gpu: 17"), "over-quota requests.nvidia.com/gpu"},
		{"a default of no devices", worker,
			formatContainerRange("max: {nvidia.com/gpu: 8}, default: {nvidia.com/gpu: 0}") + formatHardLimits("requests.nvidia.com/gpu: 2"), ""},
		{"a default of no devices below another range's min", formatContainer(""), formatContainerRange("default: {nvidia.com/gpu: 0}") + formatRange("s", "type: Pod, min: {nvidia.com/gpu: 1}"), "below-min nvidia.com/gpu"},
		{"a limit of 0 in one container", "containers: [{name: a, resources: {limits: {cpu: 1}}}, {name: b, resources: {limits: {cpu: 0}}}]", formatHardLimits("limits.cpu: 1"), "over-quota limits.cpu"},
		{"pod max with a limit in only one container", "containers: [{name: a, resources: {limits: {cpu: 1}}}, {name: b}]", formatRange("r", "type: Pod, max: {cpu: 1}"), ""},
		{"the limit becomes the request before any default", formatContainer("limits: {cpu: 2}"),
			formatContainerRange("defaultRequest: {cpu: 1}") + formatHardLimits("cpu: 3"), "over-quota cpu"},
		{"min becomes the request", formatContainer(""), formatContainerRange("min: {cpu: 1}") + formatHardLimits("cpu: 1"), "over-quota cpu"},
		{"conflicting defaults", formatContainer(""), formatContainerRange("max: {cpu: 1}") + formatRange("s", "type: Container, max: {cpu: 2}"), "above-max main cpu"},
		{"container max", worker, formatContainerRange("max: {memory: 30G}"), "above-max slurmd memory"},
		{"container min", worker, formatContainerRange("min: {cpu: 100m}"), "below-min logfile cpu"},
		{"ratio", worker, formatContainerRange("maxLimitRequestRatio: {cpu: 2.5}"), "above-ratio logfile cpu"},
		{"ratio without a request", formatContainer(""), formatContainerRange("maxLimitRequestRatio: {cpu: 2}"), "missing-request-or-limit main cpu"},
		{"pod max counts sidecars", worker, formatRange("r", "type: Pod, max: {cpu: 8100m}"), "above-max cpu"},
		{"pod max needs a limit", formatContainer(""), formatRange("r", "type: Pod, max: {cpu: 1}"), "missing-request-or-limit cpu"},
		{"a default limit below the request", formatContainer("requests: {cpu: 2}"), formatContainerRange("default: {cpu: 1}"), "invalid main cpu"},
		{"a quota on memory requires a value", formatContainer("requests: {memory: 1}"), formatHardLimits("limits.memory: 1Gi, ephemeral-storage: 1"), "missing-request-or-limit main memory"},
		{"a device with no limit", formatContainer("requests: {nvidia.com/gpu: 1}"), "", "invalid main nvidia.com/gpu"},
		{"half a device", formatContainer("limits: {nvidia.com/gpu: 0.5}"), "", "invalid main nvidia.com/gpu"},
		{"half a page", formatContainer("limits: {cpu: 1, hugepages-2Mi: 3Mi}"), "", "invalid main hugepages-2Mi"},
		{"pages alone", formatContainer("limits: {hugepages-2Mi: 4Mi}"), "", "invalid main hugepages-2Mi"},
		{"a negative amount", formatContainer("requests: {cpu: -1}"), "", "invalid main cpu"},
		{"a pod-level limit replaces the containers' limits", formatContainer("") + "resources: {limits: {cpu: 2}}", formatHardLimits("cpu: 3, memory: 0"), "over-quota cpu"},
		{"containers above their pod", worker + "resources: {requests: {cpu: 8}}", "", "invalid cpu"},
		{"overhead", worker + "overhead: {cpu: 1}", formatHardLimits("limits.cpu: 18"), "over-quota limits.cpu"},
		{"in scope", worker + "priorityClassName: high", formatQuota("q", "hard: {pods: 0}, scopes: [PriorityClass, NotTerminating]"), "over-quota pods"},
		{"out of scope", worker, formatQuota("q", "hard: {pods: 0}, scopes: [BestEffort]"), ""},
		{"not in a class", worker, formatQuota("q",
			"hard: {pods: 0}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [high]}]}"), "over-quota pods"},
		{"claims", worker, formatHardLimits("requests.storage: 50Gi, persistentvolumeclaims: 4"), "over-quota requests.storage"},
		{"claims of a class", worker, formatHardLimits("gp3.storageclass.storage.k8s.io/persistentvolumeclaims: 1"),
			"over-quota gp3.storageclass.storage.k8s.io/persistentvolumeclaims"},
		{"claim bounds", worker, formatRange("r", "type: PersistentVolumeClaim, min: {storage: 11Gi}, max: {storage: 19Gi}"),
			"above-max state storage, below-min logs storage"},
	} {
		claims := []Claim{{"state", resource.MustParse("20Gi"), "gp3"}, {"logs", resource.MustParse("10Gi"), ""}}
		report := Fit([]Workload{{Name: "workers", Count: 2, Pod: parsePod(t, c.pod), Claims: claims}}, mustParseLimits(t, c.limits))
		var got []string
		for _, v := range report.Violations {
			got = append(got, strings.Join(strings.Fields(fmt.Sprint(v.Kind, " ", v.Container, v.Claim, " ", v.Resource)), " "))
			fmt.Fprintf(&messages, "%s: %s\n", c.name, v.Message)
		}
		for _, u := range report.Unchecked {
			fmt.Fprintf(&messages, "%s: unchecked: %s\n", c.name, u.Message)
		}
		if got := strings.Join(got, ", "); got != c.expected || report.Fits() != (c.expected == "") {
			t.Errorf("%s: %q; expected %q", c.name, got, c.expected)
		}
	}
	testkit.CheckGolden(t, "testdata/violations.txt", []byte(messages.String()))
}

func TestMaxPodCount(t *testing.T) {
	report := Fit([]Workload{
		{Count: 3, Pod: parsePod(t, worker)},
		{Count: 0, Pod: parsePod(t, formatContainer("limits: {cpu: 10}"))},
		{Count: 0, Pod: parsePod(t, formatContainer(""))},
		{Count: 1, Claims: []Claim{{Size: resource.MustParse("1Gi")}}},
	}, mustParseLimits(t, formatQuota("q", "hard: {cpu: 100, requests.nvidia.com/gpu: 2}")))
	for i, expected := range [][2]int{{2, 1}, {7, 0}, {0, -1}, {math.MaxInt, -1}} {
		if count, limitingTotal := report.MaxPodCount(i); [2]int{count, limitingTotal} != expected {
			t.Errorf("workload %d: %d, %d; expected %v", i, count, limitingTotal, expected)
		}
	}
	if share := report.Share(0, 0); share.String() != "8050m" || len(report.Violations) != 1 {
		t.Errorf("share %s, violations %+v", &share, report.Violations)
	}
}

func TestSumsDoNotOverflow(t *testing.T) {
	workloads := make([]Workload, 1000)
	pod := parsePod(t, formatContainer("limits: {memory: 1Ei}"))
	for i := range workloads {
		workloads[i] = Workload{Count: 1024, Pod: pod}
	}
	l := mustParseLimits(t, formatQuota("q", "hard: {memory: 1Ei}"))
	report := Fit(workloads, l)
	used := report.Totals[0].Used
	if expected := resource.MustParse("1180591620717411303424e3"); report.Fits() || expected.Cmp(resource.MustParse(used.String())) != 0 {
		t.Errorf("used %s; expected %s", &used, &expected)
	}
	if maxCount, _ := Fit(workloads[:1], l).MaxPodCount(0); maxCount != 1 {
		t.Errorf("%d pods of 1Ei fit into 1Ei", maxCount)
	}
	workloads[0].Count = math.MaxInt
	if Fit(workloads[:1], l).Fits() {
		t.Error("the largest count fits")
	}
}

func BenchmarkFit(b *testing.B) {
	for _, size := range []int{2, 10, 100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			l := mustParseLimits(b, string(testkit.ReadFile(b, "testdata/gco-jobs.yaml")))
			for key := range l.Quotas[0].Spec.Hard {
				l.Quotas[0].Spec.Hard[key] = resource.MustParse("1P")
			}
			workloads, pod := make([]Workload, size), parsePod(b, worker)
			for i := range workloads {
				workloads[i] = Workload{Count: 4, Pod: pod}
			}
			b.ReportAllocs()
			for b.Loop() {
				if !Fit(workloads, l).Fits() {
					b.Fatal("no fit")
				}
			}
		})
	}
}
