package quota

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/gco-io/gcoslurm/internal/quantity"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/suggest"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// readObject reads a ResourceQuota or LimitRange, unless it is in another namespace.
func (r *reader) readObject(n *tree.Node, kind string) {
	meta := n.Get("metadata")
	if namespace := r.readString(meta.Get("namespace")); r.namespace == "" {
		r.namespace = namespace
	} else if namespace != "" && namespace != r.namespace {
		r.otherNamespace = namespace
		return
	}
	if kind == quotaKind {
		r.checkFieldNames(n, "apiVersion", "kind", "metadata", "spec", "status")
	} else {
		r.checkFieldNames(n, "apiVersion", "kind", "metadata", "spec")
	}
	r.checkFieldNames(meta, "name", "namespace", "labels", "annotations", "uid", "resourceVersion", "generation", "generateName",
		"selfLink", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences", "finalizers", "managedFields")
	name, at := r.readString(meta.Get("name")), cmp.Or(meta.Get("name"), meta, n).At
	if len(content.IsDNS1123Subdomain(name)) > 0 {
		r.fail(at, "a %s requires a metadata.name of lowercase letters, digits, - and ., not %s", kind, secret.Quote(name))
	} else if r.seen[[2]string{kind, name}] {
		r.failWithFix(at, fmt.Sprintf("two %s objects are named %s", kind, name), "remove or rename one")
	}
	r.seen[[2]string{kind, name}] = true
	r.countEntry(n)

	if kind == quotaKind {
		r.limits.Quotas = append(r.limits.Quotas, corev1.ResourceQuota{Name: name, Spec: r.readQuotaSpec(n.Get("spec"))})
	} else {
		r.limits.Ranges = append(r.limits.Ranges, corev1.LimitRange{Name: name, Spec: r.readRangeSpec(n.Get("spec"))})
	}
}

func (r *reader) countEntry(n *tree.Node) {
	if r.entryCount++; r.entryCount > maxEntries {
		r.failWithFix(n.At, fmt.Sprintf("the namespace has more than %d limits and scopes", maxEntries), "check that this is the intended file")
	}
}

// iterateChildren yields the members or items of n, which may be absent, until the first error.
func (r *reader) iterateChildren(n *tree.Node, kind tree.Kind) iter.Seq[*tree.Node] {
	return func(yield func(*tree.Node) bool) {
		if n.IsAbsent() {
			return
		}
		if n.Kind != kind {
			r.fail(n.At, "%s must be %s, not %s", cmp.Or(n.Key, "an item"), (&tree.Node{Kind: kind}).Describe(), n.Describe())
		}
		for i := range n.Children {
			if r.err != nil || !yield(&n.Children[i]) {
				return
			}
		}
	}
}

func (r *reader) iterateItems(n *tree.Node) iter.Seq[*tree.Node] {
	return r.iterateChildren(n, tree.List)
}

func (r *reader) checkFieldNames(n *tree.Node, allowed ...string) {
	for member := range r.iterateChildren(n, tree.Object) {
		r.checkOneOf(member.KeyAt, "field", member.Key, allowed)
	}
}

func (r *reader) checkOneOf(at tree.Mark, noun, value string, allowed []string) {
	if slices.Contains(allowed, value) {
		return
	}
	fix := "use one of " + strings.Join(allowed, ", ")
	if suggestion := suggest.FindNearest(value, allowed); suggestion != "" {
		fix = "did you mean " + suggestion + "?"
	}
	r.failWithFix(at, fmt.Sprintf("unknown %s %s", noun, secret.Quote(value)), fix)
}

func (r *reader) readString(n *tree.Node) string {
	if n.IsAbsent() {
		return ""
	}
	if n.Kind != tree.String && n.Kind != tree.Plain {
		r.fail(n.At, "%s must be a string, not %s", cmp.Or(n.Key, "an item"), n.Describe())
	}
	return n.Text
}

// readResources reads a mapping of quantities. A name with no domain must be in standard, or name huge pages.
func (r *reader) readResources(n *tree.Node, standard []string) corev1.ResourceList {
	var list corev1.ResourceList
	for member := range r.iterateChildren(n, tree.Object) {
		r.countEntry(member)
		name := member.Key
		if len(content.IsLabelKey(name)) > 0 {
			r.fail(member.KeyAt, "%s is not a resource name, such as cpu or nvidia.com/gpu", secret.Quote(name))
		} else if !strings.Contains(name, "/") && !isHugePages(corev1.ResourceName(strings.TrimPrefix(name, requestsPrefix))) {
			r.checkOneOf(member.KeyAt, "resource", name, standard)
		}
		text := strings.TrimSpace(member.Text)
		q, err := quantity.Parse(text)
		switch {
		case !member.IsScalar():
			r.fail(member.At, "%s must be a quantity, not %s", name, member.Describe())
		case err != nil:
			r.fail(member.At, "%s: %v", name, err)
		case member.Kind == tree.Plain && len(text) > 1 && text[0] == '0' && strings.Trim(text, "01234567") == "":
			r.failWithFix(member.At, fmt.Sprintf("%s: kubectl reads %s as an octal number", name, text), "remove the leading 0")
		}
		if list == nil {
			list = corev1.ResourceList{}
		}
		list[corev1.ResourceName(name)] = q
	}
	return list
}
