package quota

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/tree"
)

func (r *reader) readRangeSpec(n *tree.Node) (spec corev1.LimitRangeSpec) {
	r.checkFieldNames(n, "limits")
	for node := range r.iterateItems(n.Get("limits")) {
		r.countEntry(node)
		item := r.readRangeItem(node)
		if slices.ContainsFunc(spec.Limits, func(other corev1.LimitRangeItem) bool { return other.Type == item.Type }) {
			r.failWithFix(node.At, fmt.Sprintf("two items have the type %s", item.Type), "merge them")
		}
		spec.Limits = append(spec.Limits, item)
	}
	return spec
}

func (r *reader) readRangeItem(n *tree.Node) corev1.LimitRangeItem {
	r.checkFieldNames(n, "type", "min", "max", "default", "defaultRequest", "maxLimitRequestRatio")
	kind := r.readString(n.Get("type"))
	if !strings.Contains(kind, "/") || len(content.IsLabelKey(kind)) > 0 {
		r.checkOneOf(cmp.Or(n.Get("type"), n).At, "type", kind, []string{"Container", "Pod", "PersistentVolumeClaim"})
	}
	item := corev1.LimitRangeItem{Type: corev1.LimitType(kind)}
	forPods := item.Type == corev1.LimitTypeContainer || item.Type == corev1.LimitTypePod
	names := append(listStandardKeys(), "storage")
	if forPods {
		names = []string{"cpu", "memory", "ephemeral-storage"}
	}
	read := func(field string) corev1.ResourceList {
		for member := range r.iterateChildren(n.Get(field), tree.Object) {
			if name, ok := strings.CutPrefix(member.Key, requestsPrefix); ok && forPods {
				r.failWithFix(member.KeyAt, "a LimitRange takes the resource name without requests.", fmt.Sprintf("write %s", secret.Quote(name)))
			}
		}
		return r.readResources(n.Get(field), names)
	}
	item.Min, item.Max, item.MaxLimitRequestRatio = read("min"), read("max"), read("maxLimitRequestRatio")
	item.Default, item.DefaultRequest = read("default"), read("defaultRequest")

	_, hasStorageBound := mergeDefaults(item.Min, item.Max)[corev1.ResourceStorage]
	switch {
	case item.Type == corev1.LimitTypePod && len(item.Default)+len(item.DefaultRequest) > 0:
		r.failWithFix(n.At, "the type Pod takes no default or defaultRequest", "move them to the type Container")
	case item.Type == corev1.LimitTypePersistentVolumeClaim && !hasStorageBound:
		r.fail(n.At, "the type PersistentVolumeClaim requires min.storage or max.storage")
	}
	r.checkRangeItem(n, &item)
	return item
}

// checkRangeItem checks that the values of each resource in item are consistent.
func (r *reader) checkRangeItem(n *tree.Node, item *corev1.LimitRangeItem) {
	defaultRequests, defaultLimits := item.DefaultRequest, item.Default
	if item.Type == corev1.LimitTypeContainer {
		defaultRequests, defaultLimits = resolveDefaults(item)
	}
	fields := [...]string{"min", "defaultRequest", "default", "max"} // in ascending order of value
	lists := [...]corev1.ResourceList{item.Min, item.DefaultRequest, item.Default, item.Max}
	for _, name := range appendSortedNames(nil, append(lists[:], item.MaxLimitRequestRatio)...) {
		locate := func(field string) tree.Mark { return cmp.Or(n.Get(field).Get(string(name)), n).At }
		previous := 0
		for i, list := range lists {
			if value, isSet := list[name]; isSet {
				if isLess(value, lists[previous][name]) {
					r.fail(locate(fields[previous]), "%s.%s (%s) must not be above %s.%s (%s)",
						fields[previous], name, formatExact(name, lists[previous][name]), fields[i], name, formatExact(name, value))
				}
				previous = i
			}
		}

		request, hasRequest := defaultRequests[name]
		if limit, hasLimit := defaultLimits[name]; requiresEqualLimit(name) && hasRequest && hasLimit && !request.Equal(limit) {
			r.fail(locate("defaultRequest"), "defaultRequest.%s must equal the default limit of %s", name, formatExact(name, limit))
		}

		maximum, hasMax := item.Max[name]
		switch ratio, hasRatio := item.MaxLimitRequestRatio[name]; {
		case !hasRatio:
		case ratio.CmpInt64(1) < 0:
			r.fail(locate("maxLimitRequestRatio"), "maxLimitRequestRatio.%s must be 1 or more", name)
		case hasMax && toMilliFloat(ratio)/1000 > toMilliFloat(maximum)/toMilliFloat(item.Min[name]):
			r.fail(locate("maxLimitRequestRatio"), "maxLimitRequestRatio.%s must not be above max divided by min", name)
		}
	}
}
