package valuescheck

import (
	"iter"
	"strconv"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// value is a node of the merged values, which may be nil, and the Reporter of its path.
type value struct {
	node *tree.Node
	at   diag.Reporter
}

func (v value) get(keys ...string) value {
	for _, key := range keys {
		v.node, v.at = v.node.Get(key), v.at.Key(key)
	}
	return v
}

// resolve returns the node with the type that Helm gives it.
func (v value) resolve() tree.Node {
	if v.node.IsAbsent() {
		return tree.Node{}
	}
	return v.node.ResolvePlain()
}

func (v value) hasKind(kind tree.Kind) bool { return v.resolve().Kind == kind }

// toString returns a scalar as a template prints it, and "" for any other value. Helm reads every number as a float.
func (v value) toString() string {
	n := v.resolve()
	if n.Kind == tree.Number {
		number, _ := strconv.ParseFloat(n.Text, 64)
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return n.Text
}

// toInt returns the value, quoted or not, as an integer, or else 0.
func (v value) toInt() int {
	n, _ := strconv.ParseInt(v.resolve().Text, 10, 32)
	return int(n)
}

// isTrue reports whether a template's if takes the value as true.
func (v value) isTrue() bool {
	switch n := v.resolve(); n.Kind {
	case tree.Bool:
		return n.Text == "true"
	case tree.Number:
		return v.toString() != "0"
	default:
		return n.Text != "" || len(n.Children) > 0
	}
}

// iterateMembers iterates over the members of a mapping.
func (v value) iterateMembers() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		for i := 0; v.node != nil && v.node.Kind == tree.Object && i < len(v.node.Children); i++ {
			if member := &v.node.Children[i]; !yield(member.Key, value{member, v.at.Key(member.Key)}) {
				return
			}
		}
	}
}

// listItems returns the items of a list.
func (v value) listItems() (items []value) {
	for i := 0; v.node != nil && v.node.Kind == tree.List && i < len(v.node.Children); i++ {
		items = append(items, value{&v.node.Children[i], v.at.Index(i)})
	}
	return items
}
