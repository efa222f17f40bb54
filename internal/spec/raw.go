package spec

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/gco-io/gcoslurm/internal/tree"
)

func (v *Value) isRaw() bool { return v.Kind == Text && v.Format.Raw }

// decodeRawObject merges the mapping n over the JSON text in to. Unquoted scalars get the
// types that kubectl gives them, since no plan describes the mapping.
func decodeRawObject(n *tree.Node, to reflect.Value) {
	merged := mergeNodes(ParseRawObject(to.String()), n.ResolveAllPlain())
	text, _ := merged.EncodeJSON() // the parsers produce only valid scalars
	to.SetString(string(text))
}

// ParseRawObject returns the tree of a value whose Format is Raw. It is null if text is empty or invalid.
func ParseRawObject(text string) tree.Node {
	if text == "" {
		return tree.Node{}
	}
	source, ds := tree.Parse("", []byte(text))
	if ds != nil {
		return tree.Node{}
	}
	return source.Root.ResolveAllPlain()
}

// mergeNodes merges mappings by key, and otherwise returns overlay. It sorts the members of each
// mapping, so that equal values have equal text. It modifies overlay.
func mergeNodes(base, overlay tree.Node) tree.Node {
	unmatched := map[string]tree.Node{}
	if base.Kind == tree.Object && overlay.Kind == tree.Object {
		for _, member := range base.Children {
			unmatched[member.Key] = member
		}
	}
	for i, child := range overlay.Children {
		overlay.Children[i] = mergeNodes(unmatched[child.Key], child)
		delete(unmatched, child.Key)
	}
	for _, member := range unmatched {
		overlay.Children = append(overlay.Children, member)
	}
	slices.SortStableFunc(overlay.Children, func(a, b tree.Node) int { return cmp.Compare(a.Key, b.Key) })
	return overlay
}
