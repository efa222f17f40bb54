package quota

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	requestsPrefix = corev1.DefaultResourceRequestsPrefix
	limitsPrefix   = "limits."
	countPrefix    = "count/"
	classInfix     = ".storageclass.storage.k8s.io/"
)

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// isExtended reports whether name is an extended resource, such as nvidia.com/gpu.
func isExtended(name corev1.ResourceName) bool {
	return hasVendorDomain(name) && !strings.HasPrefix(string(name), requestsPrefix)
}

func hasVendorDomain(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

// requiresEqualLimit reports whether a request for the resource must equal its limit.
func requiresEqualLimit(name corev1.ResourceName) bool {
	return isHugePages(name) || hasVendorDomain(name)
}

func isCompute(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory
}

// allowsOvercommit reports whether the resource's limit may be above its request.
func allowsOvercommit(name corev1.ResourceName) bool {
	return isCompute(name) || name == corev1.ResourceEphemeralStorage
}

// A measure is what a key of spec.hard counts.
type measure int

const (
	measureNone measure = iota
	measureObjects
	measurePods
	measureRequests
	measureLimits
	measureClaims
	measureStorage
)

// parseQuotaKey parses a key of spec.hard into the measure and name of a [usageCounter].
func parseQuotaKey(key corev1.ResourceName) (m measure, name string) {
	switch key {
	case corev1.ResourcePods, countPrefix + corev1.ResourcePods:
		return measurePods, ""
	case corev1.ResourcePersistentVolumeClaims, countPrefix + corev1.ResourcePersistentVolumeClaims:
		return measureClaims, ""
	case corev1.ResourceRequestsStorage:
		return measureStorage, ""
	case corev1.ResourceServices, corev1.ResourceConfigMaps, corev1.ResourceSecrets:
		return measureObjects, countPrefix + string(key)
	case corev1.ResourceServicesLoadBalancers, corev1.ResourceServicesNodePorts:
		return measureObjects, string(key)
	}
	if strings.HasPrefix(string(key), countPrefix) {
		return measureObjects, string(key)
	}
	if class, rest, ok := strings.Cut(string(key), classInfix); ok {
		if m, _ := parseQuotaKey(corev1.ResourceName(rest)); m >= measureClaims && !strings.Contains(rest, "/") {
			return m, class
		}
	}
	if name, ok := strings.CutPrefix(string(key), limitsPrefix); ok && allowsOvercommit(corev1.ResourceName(name)) {
		return measureLimits, name
	}
	name, prefixed := strings.CutPrefix(string(key), requestsPrefix)
	if r := corev1.ResourceName(name); allowsOvercommit(r) || isHugePages(r) || prefixed && isExtended(r) {
		return measureRequests, name
	}
	return measureNone, ""
}

// appendSortedNames appends the distinct resource names of lists to names.
func appendSortedNames(names []corev1.ResourceName, lists ...corev1.ResourceList) []corev1.ResourceName {
	for _, list := range lists {
		for name := range list {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
