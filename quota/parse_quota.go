package quota

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/internal/tree"
)

// The keys of spec.hard that have no domain, except those for huge pages.
func computeKeys() []string {
	return []string{"cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"}
}

func countKeys() []string {
	return []string{"pods", "persistentvolumeclaims", "services", "services.loadbalancers", "services.nodeports",
		"secrets", "configmaps", "replicationcontrollers", "resourcequotas"}
}

func listStandardKeys() []string {
	return slices.Concat(computeKeys(), countKeys(),
		[]string{"requests.storage", "ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage"})
}

// listKeysForScope returns the standard keys that a quota with this scope may have.
func listKeysForScope(name corev1.ResourceQuotaScope) []string {
	switch name {
	case corev1.ResourceQuotaScopeBestEffort:
		return []string{"pods"}
	case corev1.ResourceQuotaScopeVolumeAttributesClass:
		return []string{"persistentvolumeclaims", "requests.storage"}
	}
	return append(computeKeys(), "pods")
}

func (r *reader) readQuotaSpec(n *tree.Node) corev1.ResourceQuotaSpec {
	r.checkFieldNames(n, "hard", "scopes", "scopeSelector")
	hard := n.Get("hard")
	spec := corev1.ResourceQuotaSpec{Hard: r.readResources(hard, listStandardKeys())}
	for member := range r.iterateChildren(hard, tree.Object) {
		key := corev1.ResourceName(member.Key)
		isCount := slices.Contains(countKeys(), member.Key) || isExtended(key)
		if isCount && !isInteger(spec.Hard[key]) {
			r.fail(member.At, "%s must be an integer", key)
		}
	}
	for item := range r.iterateItems(n.Get("scopes")) {
		spec.Scopes = append(spec.Scopes, r.readScopeName(item, item, hard, spec.Scopes))
	}
	if selector := n.Get("scopeSelector"); !selector.IsAbsent() {
		r.checkFieldNames(selector, "matchExpressions")
		spec.ScopeSelector = &corev1.ScopeSelector{}
		var names []corev1.ResourceQuotaScope
		for item := range r.iterateItems(selector.Get("matchExpressions")) {
			r.checkFieldNames(item, "scopeName", "operator", "values")
			name := r.readScopeName(item, item.Get("scopeName"), hard, names)
			names = append(names, name)
			spec.ScopeSelector.MatchExpressions = append(spec.ScopeSelector.MatchExpressions, r.readScopeSelector(item, name))
		}
	}
	return spec
}

func (r *reader) readScopeName(item, n, hard *tree.Node, earlier []corev1.ResourceQuotaScope) corev1.ResourceQuotaScope {
	r.countEntry(item)
	text, at := r.readString(n), cmp.Or(n, item).At
	r.checkOneOf(at, "scope", text, []string{"Terminating", "NotTerminating", "BestEffort", "NotBestEffort",
		"PriorityClass", "CrossNamespacePodAffinity", "VolumeAttributesClass"})
	name := corev1.ResourceQuotaScope(text)
	for _, other := range earlier {
		if "Not"+name == other || name == "Not"+other {
			r.failWithFix(at, fmt.Sprintf("the scopes %s and %s are mutually exclusive", other, name), "remove one")
		}
	}
	allowed := listKeysForScope(name)
	for member := range r.iterateChildren(hard, tree.Object) {
		if !strings.Contains(member.Key, "/") && !slices.Contains(allowed, member.Key) {
			r.failWithFix(member.KeyAt, fmt.Sprintf("a quota with the scope %s cannot limit %s", name, member.Key), "move it to a separate quota")
		}
	}
	return name
}

func (r *reader) readScopeSelector(n *tree.Node, name corev1.ResourceQuotaScope) scopeSelector {
	operator := n.Get("operator")
	at := cmp.Or(operator, n).At
	s := scopeSelector{ScopeName: name, Operator: corev1.ScopeSelectorOperator(r.readString(operator))}
	r.checkOneOf(at, "operator", string(s.Operator), []string{"In", "NotIn", "Exists", "DoesNotExist"})
	for value := range r.iterateItems(n.Get("values")) {
		r.countEntry(value)
		s.Values = append(s.Values, r.readString(value))
	}
	namesClass := name == corev1.ResourceQuotaScopePriorityClass || name == corev1.ResourceQuotaScopeVolumeAttributesClass
	takesValues := s.Operator == corev1.ScopeSelectorOpIn || s.Operator == corev1.ScopeSelectorOpNotIn
	switch {
	case !namesClass && s.Operator != corev1.ScopeSelectorOpExists:
		r.fail(at, "the scope %s takes only the operator Exists", name)
	case takesValues && len(s.Values) == 0:
		r.fail(at, "the operator %s requires values", s.Operator)
	case !takesValues && len(s.Values) > 0:
		r.fail(at, "the operator %s takes no values", s.Operator)
	}
	return s
}
