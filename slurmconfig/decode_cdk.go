package slurmconfig

import (
	"slices"

	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// normalizeLikeCDK applies what the CDK does to context values before GCO reads
// them: it drops null members at every depth, and converts 4.0 to 4.
func normalizeLikeCDK(n *tree.Node) {
	switch {
	case n == nil:
		return
	case n.Kind == tree.Number:
		n.Text = format.NormalizeInteger(n.Text)
	case n.Kind == tree.Object && slices.ContainsFunc(n.Children, isNull):
		n.Children = slices.DeleteFunc(slices.Clone(n.Children), isNull) // YAML aliases may share the slice
	}
	for i := range n.Children {
		normalizeLikeCDK(&n.Children[i])
	}
}

func isNull(n tree.Node) bool { return n.Kind == tree.Null }
