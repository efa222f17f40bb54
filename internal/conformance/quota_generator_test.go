package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/quota"
)

// randomGenerator chooses from few values, so that sums often equal a limit.
type randomGenerator struct{ *rand.Rand }

func newRandomGenerator(seed int) randomGenerator {
	return randomGenerator{rand.New(rand.NewPCG(uint64(seed), 0))}
}

func (g randomGenerator) chanceOneIn(n int) bool { return g.IntN(n) == 0 }

func chooseOne[T any](g randomGenerator, choices ...T) T { return choices[g.IntN(len(choices))] }

const (
	gpu       corev1.ResourceName = "nvidia.com/gpu"
	hugePages corev1.ResourceName = "hugepages-2Mi"
)

func scaleUnit(name corev1.ResourceName, n int) resource.Quantity {
	switch name {
	case corev1.ResourceCPU:
		return *resource.NewMilliQuantity(int64(n)*250, resource.DecimalSI)
	case gpu:
		return *resource.NewQuantity(int64(n), resource.DecimalSI)
	}
	return *resource.NewQuantity(int64(n)<<29, resource.BinarySI)
}

// generateResources sets each request and limit with probability 1/sparsity, in multiples of scale.
func (g randomGenerator) generateResources(sparsity, scale int, names ...corev1.ResourceName) corev1.ResourceRequirements {
	r := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, name := range names {
		request := chooseOne(g, 0, 1, 1, 1, 2, 2, 2, 3) * scale
		limit := request + g.IntN(3)*scale
		if name != corev1.ResourceCPU && name != corev1.ResourceMemory && !g.chanceOneIn(4) {
			continue
		}
		exact := (name == gpu || name == hugePages) && !g.chanceOneIn(40)
		if g.chanceOneIn(sparsity) {
			r.Requests[name] = scaleUnit(name, request)
		}
		if exact {
			r.Limits[name] = scaleUnit(name, request)
		} else if g.chanceOneIn(sparsity) {
			r.Limits[name] = scaleUnit(name, limit)
		}
	}
	if _, ok := r.Requests["cpu"]; ok && g.chanceOneIn(20) {
		r.Requests["cpu"] = resource.MustParse("100.1m") // the server rounds this up
	}
	return r
}

func (g randomGenerator) generatePod() *corev1.PodSpec {
	pod, sparsity := &corev1.PodSpec{}, chooseOne(g, 1, 1, 1, 1, 2, 3, 1000)
	for i := range 1 + g.IntN(4) {
		c := corev1.Container{Name: fmt.Sprint("c", i), Image: "none"}
		if sparsity < 1000 {
			c.Resources = g.generateResources(sparsity, 1, "cpu", "memory", "ephemeral-storage", gpu, hugePages)
		}
		if i == 0 || g.chanceOneIn(4) {
			pod.Containers = append(pod.Containers, c)
			continue
		}
		if g.chanceOneIn(2) {
			c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		pod.InitContainers = append(pod.InitContainers, c)
	}
	if g.chanceOneIn(6) {
		pod.Resources = new(g.generateResources(chooseOne(g, 1, 2, 3), 4, "cpu", "memory", hugePages))
	}
	if g.chanceOneIn(6) {
		pod.RuntimeClassName, pod.Overhead = new("sandbox"), corev1.ResourceList{"cpu": scaleUnit("cpu", 1), "memory": scaleUnit("memory", 1)}
	}
	if g.chanceOneIn(3) {
		pod.ActiveDeadlineSeconds = new(int64(60))
	}
	pod.PriorityClassName = chooseOne(g, "", "", "low", "high")
	if g.chanceOneIn(3) {
		terms := []corev1.PodAffinityTerm{{TopologyKey: "zone", Namespaces: chooseOne(g, nil, []string{"other"})}}
		pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	}
	return pod
}

func (g randomGenerator) generateRangeItem(kind corev1.LimitType, names ...corev1.ResourceName) corev1.LimitRangeItem {
	item := corev1.LimitRangeItem{Type: kind}
	for _, name := range names {
		maybeSet := func(list *corev1.ResourceList, oneIn int, q resource.Quantity) {
			if g.chanceOneIn(oneIn) {
				if *list == nil {
					*list = corev1.ResourceList{}
				}
				(*list)[name] = q
			}
		}
		maybeSet(&item.Min, 6, scaleUnit(name, g.IntN(3)))
		maybeSet(&item.MaxLimitRequestRatio, 10, resource.MustParse(chooseOne(g, "1", "1.5", "2", "3")))
		if kind == corev1.LimitTypePod {
			maybeSet(&item.Max, 3, scaleUnit(name, 3+g.IntN(10)))
			continue
		}
		maybeSet(&item.Max, 3, scaleUnit(name, 3+g.IntN(4)))
		maybeSet(&item.Default, 2, scaleUnit(name, 2+g.IntN(3)))
		maybeSet(&item.DefaultRequest, 2, scaleUnit(name, g.IntN(3)))
	}
	return item
}

func (g randomGenerator) generateLimitRange(name string, names ...corev1.ResourceName) corev1.LimitRange {
	r := corev1.LimitRange{TypeMeta: kubetest.CoreTypeMeta("LimitRange"), Name: name}
	r.Spec.Limits = append(r.Spec.Limits, g.generateRangeItem(corev1.LimitTypeContainer, names...))
	if g.chanceOneIn(3) {
		r.Spec.Limits = append(r.Spec.Limits, g.generateRangeItem(corev1.LimitTypePod, names...))
	}
	if g.chanceOneIn(3) {
		r.Spec.Limits = append(r.Spec.Limits, g.generateRangeItem(corev1.LimitTypePersistentVolumeClaim, "storage"))
	}
	return r
}

func (g randomGenerator) generateResourceQuota(name string, keys ...corev1.ResourceName) corev1.ResourceQuota {
	q := corev1.ResourceQuota{TypeMeta: kubetest.CoreTypeMeta("ResourceQuota"), Name: name}
	q.Spec.Hard = corev1.ResourceList{}
	for _, key := range keys {
		if g.chanceOneIn(2) {
			q.Spec.Hard[key] = resource.MustParse("1Pi")
		}
	}
	return q
}

func (g randomGenerator) generateScopedQuota(keys ...corev1.ResourceName) corev1.ResourceQuota {
	q := g.generateResourceQuota("scoped", keys...)
	scope := func() corev1.ResourceQuotaScope {
		return chooseOne[corev1.ResourceQuotaScope](g, "Terminating", "NotTerminating", "BestEffort", "NotBestEffort",
			"PriorityClass", "PriorityClass", "CrossNamespacePodAffinity", "VolumeAttributesClass")
	}
	for range g.IntN(3) {
		q.Spec.Scopes = append(q.Spec.Scopes, scope())
	}
	if g.chanceOneIn(2) {
		q.Spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{
			ScopeName: scope(),
			Operator:  chooseOne[corev1.ScopeSelectorOperator](g, "In", "NotIn", "Exists", "DoesNotExist"),
			Values:    chooseOne(g, nil, []string{"high"}),
		}}}
	}
	return q
}

// generateValid calls generate until it returns an object that the API server accepts.
func generateValid[T any](generate func() T) T {
	for {
		object := generate()
		manifest, _ := json.Marshal(object)
		if _, err := quota.ParseLimits(manifest, ""); err == nil {
			return object
		}
	}
}

func (g randomGenerator) generateNamespace() (workloads []quota.Workload, l quota.Limits) {
	for i := range 1 + g.IntN(2) {
		w := quota.Workload{Name: fmt.Sprint("workload", i), Count: chooseOne(g, 0, 1, 1, 1, 1, 2, 2, 3), Pod: g.generatePod()}
		for range chooseOne(g, 0, 0, 1, 2) {
			size := chooseOne(g, scaleUnit("storage", 1+g.IntN(5)), scaleUnit("storage", 2), resource.MustParse("1.1Gi"))
			w.Claims = append(w.Claims, quota.Claim{Size: size, Class: chooseOne(g, "", "gp3", "efs")})
		}
		workloads = append(workloads, w)
	}
	// Two ranges never default the same resource: the precedence between them is undefined.
	if !g.chanceOneIn(3) {
		l.Ranges = append(l.Ranges, generateValid(func() corev1.LimitRange { return g.generateLimitRange("compute", "cpu", "memory") }))
	}
	if g.chanceOneIn(6) {
		l.Ranges = append(l.Ranges, generateValid(func() corev1.LimitRange {
			return g.generateLimitRange("other", chooseOne(g, gpu, hugePages, "ephemeral-storage"))
		}))
	}
	l.Quotas = append(l.Quotas, g.generateResourceQuota("all", "cpu", "requests.cpu", "limits.cpu", "requests.memory", "limits.memory",
		"ephemeral-storage", "limits.ephemeral-storage", hugePages, "requests."+hugePages, "requests."+gpu, "pods", "count/pods",
		"requests.storage", "persistentvolumeclaims", "count/persistentvolumeclaims",
		"gp3.storageclass.storage.k8s.io/requests.storage", "gp3.storageclass.storage.k8s.io/persistentvolumeclaims"))
	l.Quotas[0].Spec.Hard["limits."+gpu], l.Quotas[0].Spec.Hard[gpu] = resource.Quantity{}, resource.Quantity{} // these limit nothing
	l.Quotas = append(l.Quotas, generateValid(func() corev1.ResourceQuota {
		return g.generateScopedQuota(chooseOne[corev1.ResourceName](g, "pods", "memory", "limits.cpu", "requests.storage"),
			"count/pods", "count/persistentvolumeclaims", "requests."+gpu)
	}))
	g.tightenLimits(workloads, l)
	return workloads, l
}

// tightenLimits sets every hard limit to the exact usage, and often one limit to the smallest unit less.
func (g randomGenerator) tightenLimits(workloads []quota.Workload, l quota.Limits) {
	totals := quota.Fit(workloads, l).Totals
	shortIndex := g.IntN(2*len(totals) + 1)
	for i, total := range totals {
		hard := total.Used
		if i == shortIndex && !hard.IsZero() {
			hard.Sub(resource.MustParse(map[bool]string{true: "1m", false: "1"}[strings.HasSuffix(string(total.Resource), "cpu")]))
		}
		owner := slices.IndexFunc(l.Quotas, func(q corev1.ResourceQuota) bool { return q.Name == total.Quota })
		l.Quotas[owner].Spec.Hard[total.Resource] = hard
	}
}

// generateUncheckedLimit returns a ResourceQuota or LimitRange that may have invalid names or values.
func (g randomGenerator) generateUncheckedLimit() any {
	name := chooseOne[corev1.ResourceName](g, "cpu", "cpu", "memory", gpu, gpu, hugePages, "requests."+hugePages, "limits."+hugePages,
		"requests."+gpu, "requests.cpu", "storage", "requests.storage", "ephemeral-storage", "pods", "services", "count/pods", "gpu", "a b")
	if g.chanceOneIn(2) {
		q := g.generateScopedQuota(name, "pods")
		for _, key := range slices.Sorted(maps.Keys(q.Spec.Hard)) {
			q.Spec.Hard[key] = resource.MustParse(chooseOne(g, "0", "1", "2", "1Ki", "1.5"))
		}
		return q
	}
	r := g.generateLimitRange(chooseOne(g, "a", "a", "a", "a.b", "a-b", "a1", "A"), name)
	last := &r.Spec.Limits[len(r.Spec.Limits)-1]
	last.Type = chooseOne(g, last.Type, last.Type, last.Type, last.Type, "Pod", "PersistentVolumeClaim", "pod", "example.com/Image")
	return r
}
