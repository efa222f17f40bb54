package quota

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"

	"github.com/gco-io/gcoslurm/internal/quantity"
)

// validateResources applies the API server's validation to defaulted resources, since a
// LimitRange's default can make them invalid. declared is the value before defaulting.
func (a *admission) validateResources(r, declared *corev1.ResourceRequirements, target subject) {
	for name, request := range r.Requests { // defaulting gave every limit a request
		limit, hasLimit := r.Limits[name]
		describe := func() (v Violation, note string) {
			if v = (Violation{Kind: Invalid, Resource: name, Object: a.findDefaultSource(name, declared)}); v.Object != "" {
				note = " (after the default of LimitRange " + v.Object + ")"
			}
			return v, note
		}
		reject := func(format string) {
			v, note := describe()
			a.reject(target, v, format+"%s", name, note)
		}
		rejectMismatch := func(format string) {
			v, note := describe()
			a.rejectAmounts(target, v, request, limit, format+"%[4]s", note)
		}
		switch {
		case request.Sign() < 0 || limit.Sign() < 0:
			reject("has a negative amount of %s")
		case !requiresEqualLimit(name):
			if hasLimit && isLess(limit, request) {
				rejectMismatch("requests %[1]s, %[3]s more than its limit of %[2]s")
			}
		case !hasLimit:
			reject("requests %s and must set an equal limit")
		case !request.Equal(limit):
			rejectMismatch("requests %[1]s, which must equal its limit of %[2]s")
		case !isHugePages(name):
			if !isInteger(limit) {
				reject("must request an integer amount of %s")
			}
		case !isPageMultiple(name, limit):
			reject("must request a multiple of the page size of %s")
		case len(filterResources(r.Requests, isCompute)) == 0:
			reject("requests %s, so it must also request cpu or memory")
		}
	}
}

func isPageMultiple(name corev1.ResourceName, size resource.Quantity) bool {
	pageSize, err := quantity.Parse(strings.TrimPrefix(string(name), corev1.ResourceHugePagesPrefix))
	return err == nil && !pageSize.IsZero() && divide(size, pageSize).IsInt()
}

// findDefaultSource returns the LimitRange that supplies the request or limit for name, or "".
func (a *admission) findDefaultSource(name corev1.ResourceName, declared *corev1.ResourceRequirements) string {
	if _, hasLimit := declared.Limits[name]; hasLimit {
		return ""
	}
	if _, hasRequest := declared.Requests[name]; hasRequest || a.defaultLimits.sources[name] != "" {
		return a.defaultLimits.sources[name]
	}
	return a.defaultRequests.sources[name]
}

// validatePodLevelResources checks the defaulted pod.Spec.Resources, and the containers against it.
func (a *admission) validatePodLevelResources(pod *corev1.Pod) {
	podLevel := pod.Spec.Resources
	a.validateResources(podLevel, &corev1.ResourceRequirements{Limits: podLevel.Requests}, subject{}) // no LimitRange supplies these
	containerRequests := podresource.AggregateContainerRequests(pod, podresource.PodResourcesOptions{})
	for name, request := range podLevel.Requests {
		var maxContainerLimit resource.Quantity
		for i := range pod.Spec.Containers {
			if limit := pod.Spec.Containers[i].Resources.Limits[name]; isLess(maxContainerLimit, limit) {
				maxContainerLimit = limit
			}
		}
		v := Violation{Kind: Invalid, Resource: name}
		switch limit, hasLimit := podLevel.Limits[name]; {
		case !isCompute(name) && !isHugePages(name):
			a.reject(subject{}, v, "sets %s in its pod-level resources, but only a container can set it", name)
		case isLess(request, containerRequests[name]):
			a.rejectAmounts(subject{}, v, containerRequests[name], request, "has containers that request %[1]s, %[3]s more than its pod-level request of %[2]s")
		case hasLimit && isLess(limit, maxContainerLimit):
			a.rejectAmounts(subject{}, v, maxContainerLimit, limit, "has a container with a limit of %[1]s, %[3]s more than its pod-level limit of %[2]s")
		}
	}
}
