package quota

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const rangeKind = "LimitRange"

// A bound is one min, max or maxLimitRequestRatio of a LimitRange.
type bound struct {
	kind     Kind // BelowMin, AboveMax or AboveRatio
	object   string
	resource corev1.ResourceName
	value    resource.Quantity
}

// containerDefaults are the default requests or limits, and the LimitRange that supplies each.
type containerDefaults struct {
	values  corev1.ResourceList
	sources map[corev1.ResourceName]string
}

func (a *admission) addRanges(ranges []corev1.LimitRange) {
	for i := range ranges {
		name := ranges[i].Name
		for j := range ranges[i].Spec.Limits {
			switch item := &ranges[i].Spec.Limits[j]; item.Type {
			case corev1.LimitTypeContainer:
				a.containerBounds = appendBounds(a.containerBounds, name, item)
				a.addDefaults(name, item)
			case corev1.LimitTypePod:
				a.podBounds = appendBounds(a.podBounds, name, item)
			case corev1.LimitTypePersistentVolumeClaim: // Kubernetes ignores a claim's ratio
				a.claimBounds = appendBounds(a.claimBounds, name, &corev1.LimitRangeItem{Min: item.Min, Max: item.Max})
			default:
				a.addUnchecked(rangeKind, name, corev1.ResourceName(item.Type), "is not a type that Kubernetes enforces")
			}
		}
	}
}

func appendBounds(bounds []bound, object string, item *corev1.LimitRangeItem) []bound {
	add := func(kind Kind, list corev1.ResourceList) {
		for name, q := range mergeDefaults(list) {
			bounds = append(bounds, bound{kind, object, name, q})
		}
	}
	add(BelowMin, item.Min)
	add(AboveMax, item.Max)
	add(AboveRatio, item.MaxLimitRequestRatio)
	return bounds
}

// resolveDefaults returns item's defaults as the API server stores them: default falls back to
// max, and defaultRequest to default and then to min.
func resolveDefaults(item *corev1.LimitRangeItem) (requests, limits corev1.ResourceList) {
	limits = mergeDefaults(item.Default, item.Max)
	return mergeDefaults(item.DefaultRequest, limits, item.Min), limits
}

// addDefaults keeps the larger of two LimitRanges' defaults, which is the worst case for a quota
// or a max: Kubernetes applies the first that it lists, in no fixed order.
func (a *admission) addDefaults(object string, item *corev1.LimitRangeItem) {
	requests, limits := resolveDefaults(item)
	for _, name := range appendSortedNames(nil, requests) {
		conflictingObject := ""
		add := func(defaults *containerDefaults, list corev1.ResourceList) {
			value, isSet := list[name]
			previous, wasSet := defaults.values[name]
			if isSet && wasSet && !value.Equal(previous) {
				conflictingObject = defaults.sources[name]
			}
			if isSet && (!wasSet || isLess(previous, value)) {
				if defaults.values == nil {
					*defaults = containerDefaults{corev1.ResourceList{}, map[corev1.ResourceName]string{}}
				}
				defaults.values[name], defaults.sources[name] = value, object
			}
		}
		add(&a.defaultRequests, requests)
		if add(&a.defaultLimits, limits); conflictingObject != "" {
			a.addUnchecked(rangeKind, object, name, "has a different default in "+conflictingObject+"; Kubernetes may apply either, and only the larger is checked")
		}
	}
}

// selectDefaults returns the defaults to copy into c. It returns none if they would only add amounts of 0,
// which change no sum. That is the usual case under a max on GPUs, and it saves a copy of each ResourceList.
func (a *admission) selectDefaults(c *corev1.Container) (requests, limits corev1.ResourceList) {
	requests, limits = a.defaultRequests.values, a.defaultLimits.values
	for name, defaultRequest := range requests { // every default limit has a default request
		_, hasRequest := c.Resources.Requests[name]
		_, hasLimit := c.Resources.Limits[name]
		defaultLimit, hasDefaultLimit := limits[name]
		if !hasLimit && (hasRequest || !isExtended(name) || !defaultRequest.IsZero() || !hasDefaultLimit || !defaultLimit.IsZero() || len(a.podBounds) > 0) {
			return requests, limits
		}
	}
	return nil, nil
}

// enforceBounds checks the resources of a container, pod or claim against bounds.
func (a *admission) enforceBounds(bounds []bound, r *corev1.ResourceRequirements, target subject) {
	for i := range bounds {
		b := &bounds[i]
		request, hasRequest := r.Requests[b.resource]
		limit, hasLimit := r.Limits[b.resource]
		if !hasRequest && target.container != nil { // selectDefaults may have omitted a default of 0
			request, hasRequest = a.defaultRequests.values[b.resource]
			limit, hasLimit = a.defaultLimits.values[b.resource]
		}
		switch {
		case b.kind == AboveRatio:
			a.enforceRatio(b, request, limit, target)
		case b.kind == AboveMax && !hasLimit:
			a.rejectMissing(b, target, "limit", "max")
		case b.kind == BelowMin && !hasRequest:
			a.rejectMissing(b, target, "request", "min")
		case b.kind == AboveMax && target.claim == nil && isLess(b.value, limit):
			a.rejectOutOfBounds(b, target, "has a limit of", limit)
		case b.kind == AboveMax && isLess(b.value, request), b.kind == BelowMin && isLess(request, b.value):
			a.rejectOutOfBounds(b, target, "requests", request)
		case b.kind == BelowMin && hasLimit && isLess(limit, b.value):
			a.rejectOutOfBounds(b, target, "has a limit of", limit)
		}
	}
}

func (a *admission) enforceRatio(b *bound, request, limit resource.Quantity, target subject) {
	if request.Sign() <= 0 || limit.Sign() <= 0 {
		a.rejectMissing(b, target, "request and limit above 0", "maxLimitRequestRatio")
		return
	}
	// Admission divides in floating point, so it rejects some ratios that equal the bound.
	if milliRatio := toMilliFloat(limit) / toMilliFloat(request) * 1000; milliRatio > toMilliFloat(b.value) {
		actual := resource.NewMilliQuantity(int64(min(math.Ceil(milliRatio), 1<<62)), resource.DecimalSI)
		a.reject(target, Violation{Kind: AboveRatio, Resource: b.resource, Object: b.object, Actual: *actual, Limit: b.value},
			"requests %s with a limit of %s; LimitRange %s allows a limit of at most %s times the request",
			formatExact(b.resource, request), formatExact(b.resource, limit), b.object, formatExact("", b.value))
	}
}

func toMilliFloat(q resource.Quantity) float64 { return math.Round(q.AsApproximateFloat64() * 1000) }

func (a *admission) rejectMissing(b *bound, target subject, missing, field string) {
	a.reject(target, Violation{Kind: MissingRequestOrLimit, Resource: b.resource, Object: b.object},
		"must set a %s %s, because LimitRange %s has a %s for it", b.resource, missing, b.object, field)
}

func (a *admission) rejectOutOfBounds(b *bound, target subject, predicate string, actual resource.Quantity) {
	format := predicate + " %[1]s, %[3]s more than the %[2]s that LimitRange %[4]s allows"
	if b.kind == BelowMin {
		format = predicate + " %[1]s, %[3]s less than the %[2]s that LimitRange %[4]s requires"
	}
	a.rejectAmounts(target, Violation{Kind: b.kind, Resource: b.resource, Object: b.object}, actual, b.value, format, b.object)
}
