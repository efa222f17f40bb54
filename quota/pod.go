package quota

import (
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"
)

// A podUsage is what a ResourceQuota reads from an admitted pod.
type podUsage struct {
	// pod has the resources after defaulting.
	pod              corev1.Pod
	requests, limits corev1.ResourceList
}

// admitPod applies the defaults to a copy of spec, validates it and sums its resources.
func (a *admission) admitPod(spec *corev1.PodSpec) *podUsage {
	usage := &podUsage{pod: applyContainerDefaults(spec, a.selectDefaults)}
	pod := &usage.pod
	original := slices.AppendSeq(make([]*corev1.Container, 0, 4), iterateContainers(spec))
	for i, c := range slices.AppendSeq(make([]*corev1.Container, 0, 4), iterateContainers(&pod.Spec)) {
		a.validateResources(&c.Resources, &original[i].Resources, subject{container: c})
		a.enforceBounds(a.containerBounds, &c.Resources, subject{container: c})
	}
	if hasPodLevelResources(spec) {
		pod.Spec.Resources = applyPodLevelDefaults(spec)
		a.validatePodLevelResources(pod)
	}
	if len(a.podBounds) > 0 {
		a.enforceBounds(a.podBounds, sumForLimitRange(*pod), subject{})
	}
	if a.hasCounter(measureRequests) {
		usage.requests = podresource.PodRequests(pod, podresource.PodResourcesOptions{})
	}
	if a.hasCounter(measureLimits) {
		usage.limits = sumLimits(*pod)
	}
	return usage
}

func iterateContainers(spec *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, containers := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range containers {
				if !yield(&containers[i]) {
					return
				}
			}
		}
	}
}

// applyContainerDefaults returns a pod in which a container's missing request is its limit, and
// anything still missing comes from selectDefaults. PodRequests does no defaulting itself.
func applyContainerDefaults(spec *corev1.PodSpec, selectDefaults func(*corev1.Container) (requests, limits corev1.ResourceList)) (pod corev1.Pod) {
	pod.Spec = corev1.PodSpec{
		InitContainers: slices.Clone(spec.InitContainers), Containers: slices.Clone(spec.Containers),
		Overhead: mergeDefaults(spec.Overhead), Resources: spec.Resources,
	}
	for c := range iterateContainers(&pod.Spec) {
		r := &c.Resources
		requests, limits := selectDefaults(c)
		r.Requests, r.Limits = mergeDefaults(r.Requests, r.Limits, requests), mergeDefaults(r.Limits, limits)
	}
	return pod
}

func hasPodLevelResources(spec *corev1.PodSpec) bool {
	return spec.Resources != nil && len(spec.Resources.Requests)+len(spec.Resources.Limits) > 0
}

// applyPodLevelDefaults returns spec.Resources with the API server's defaults, which Kubernetes
// 1.34 applies before those of the LimitRanges.
func applyPodLevelDefaults(spec *corev1.PodSpec) *corev1.ResourceRequirements {
	pod, declared := applyContainerDefaults(spec, func(*corev1.Container) (_, _ corev1.ResourceList) { return nil, nil }), spec.Resources
	hugePages := filterResources(sumLimits(corev1.Pod{Spec: corev1.PodSpec{InitContainers: pod.Spec.InitContainers, Containers: pod.Spec.Containers}}), func(name corev1.ResourceName) bool {
		_, requested := declared.Requests[name]
		return isHugePages(name) && !requested
	})
	limits := mergeDefaults(declared.Limits, hugePages)
	var containerRequests corev1.ResourceList
	if len(limits) > 0 {
		containerRequests = filterResources(podresource.AggregateContainerRequests(&pod, podresource.PodResourcesOptions{}), isCompute)
	}
	return &corev1.ResourceRequirements{Requests: mergeDefaults(declared.Requests, containerRequests, limits), Limits: limits}
}

// sumForLimitRange sums pod as a LimitRange does: without overhead and pod-level huge pages.
func sumForLimitRange(pod corev1.Pod) *corev1.ResourceRequirements {
	if r := pod.Spec.Resources; r != nil {
		pod.Spec.Resources = &corev1.ResourceRequirements{Requests: filterResources(r.Requests, isCompute), Limits: filterResources(r.Limits, isCompute)}
	}
	pod.Spec.Overhead = nil
	return &corev1.ResourceRequirements{Requests: podresource.PodRequests(&pod, podresource.PodResourcesOptions{}), Limits: sumLimits(pod)}
}

// sumLimits is PodLimits as Kubernetes 1.34 admits a pod. The library's newer PodLimits omits cpu or memory
// if one container has no limit or a limit of 0, and so would accept pods that exceed a quota.
func sumLimits(pod corev1.Pod) corev1.ResourceList {
	spec := &pod.Spec
	spec.InitContainers, spec.Containers = slices.Clone(spec.InitContainers), slices.Clone(spec.Containers)
	for c := range iterateContainers(spec) {
		c.Resources.Requests = c.Resources.Limits
	}
	if spec.Resources != nil {
		spec.Resources = &corev1.ResourceRequirements{Requests: spec.Resources.Limits}
	}
	limits := podresource.PodRequests(&pod, podresource.PodResourcesOptions{ExcludeOverhead: true})
	for name, overhead := range spec.Overhead {
		if limit := limits[name]; !limit.IsZero() {
			limit.Add(overhead)
			limits[name] = limit
		}
	}
	return limits
}

func filterResources(list corev1.ResourceList, keep func(corev1.ResourceName) bool) corev1.ResourceList {
	list = maps.Clone(list)
	for name := range list {
		if !keep(name) {
			delete(list, name)
		}
	}
	return list
}

// isBestEffort reports whether the defaulted spec has the BestEffort QoS class.
func isBestEffort(spec *corev1.PodSpec) bool {
	usesCompute := func(r *corev1.ResourceRequirements) bool {
		return !r.Requests.Cpu().IsZero() || !r.Requests.Memory().IsZero() || !r.Limits.Cpu().IsZero() || !r.Limits.Memory().IsZero()
	}
	if spec.Resources != nil { // Kubernetes 1.34 ignores the containers even if Resources is empty
		return !usesCompute(spec.Resources)
	}
	for c := range iterateContainers(spec) {
		if usesCompute(&c.Resources) {
			return false
		}
	}
	return true
}
