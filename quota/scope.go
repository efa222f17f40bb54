package quota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

type scopeSelector = corev1.ScopedResourceSelectorRequirement

// matchesAllScopes reports whether matches is true for each of a quota's scopes and scope selectors.
func matchesAllScopes(spec *corev1.ResourceQuotaSpec, matches func(scopeSelector) bool) bool {
	for _, name := range spec.Scopes {
		if !matches(scopeSelector{ScopeName: name, Operator: corev1.ScopeSelectorOpExists}) {
			return false
		}
	}
	if spec.ScopeSelector != nil {
		for _, s := range spec.ScopeSelector.MatchExpressions {
			if !matches(s) {
				return false
			}
		}
	}
	return true
}

// matchesPod reports whether a quota counts pod. defaulted has its resources after defaulting.
func matchesPod(spec *corev1.ResourceQuotaSpec, pod, defaulted *corev1.PodSpec) bool {
	return matchesAllScopes(spec, func(s scopeSelector) bool {
		switch s.ScopeName {
		case corev1.ResourceQuotaScopeTerminating:
			return pod.ActiveDeadlineSeconds != nil
		case corev1.ResourceQuotaScopeNotTerminating:
			return pod.ActiveDeadlineSeconds == nil
		case corev1.ResourceQuotaScopeBestEffort:
			return isBestEffort(defaulted)
		case corev1.ResourceQuotaScopeNotBestEffort:
			return !isBestEffort(defaulted)
		case corev1.ResourceQuotaScopePriorityClass:
			return matchesClass(s, pod.PriorityClassName)
		case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
			return hasCrossNamespaceAffinity(pod.Affinity)
		}
		return false
	})
}

// matchesClaims reports whether a quota counts claims that have no VolumeAttributesClass.
func matchesClaims(spec *corev1.ResourceQuotaSpec) bool {
	return matchesAllScopes(spec, func(s scopeSelector) bool {
		return s.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass && matchesClass(s, "")
	})
}

func matchesClass(s scopeSelector, class string) bool {
	listed := class != "" && slices.Contains(s.Values, class)
	switch s.Operator {
	case corev1.ScopeSelectorOpIn:
		return listed
	case corev1.ScopeSelectorOpNotIn:
		return !listed
	case corev1.ScopeSelectorOpDoesNotExist:
		return class == ""
	}
	return class != ""
}

func hasCrossNamespaceAffinity(affinity *corev1.Affinity) bool {
	if affinity == nil {
		return false
	}
	return hasCrossNamespaceTerm(affinity.PodAffinity) || hasCrossNamespaceTerm((*corev1.PodAffinity)(affinity.PodAntiAffinity))
}

func hasCrossNamespaceTerm(terms *corev1.PodAffinity) bool {
	isCrossNamespace := func(t corev1.PodAffinityTerm) bool { return len(t.Namespaces) > 0 || t.NamespaceSelector != nil }
	return terms != nil && (slices.ContainsFunc(terms.RequiredDuringSchedulingIgnoredDuringExecution, isCrossNamespace) ||
		slices.ContainsFunc(terms.PreferredDuringSchedulingIgnoredDuringExecution,
			func(t corev1.WeightedPodAffinityTerm) bool { return isCrossNamespace(t.PodAffinityTerm) }))
}
