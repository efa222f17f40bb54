package slurmconfig

import (
	"slices"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// findMisplacedKeys reports keys of the block that are elsewhere in a cdk.json,
// where GCO ignores them. A misplaced brace is the usual cause.
func (l layer) findMisplacedKeys(isOverlay bool) (ds Diagnostics) {
	checkMembers := func(parent *tree.Node, path Path, isMisplaced func(*tree.Node) bool) {
		for i := 0; parent != nil && i < len(parent.Children); i++ {
			if n := &parent.Children[i]; isMisplaced(n) {
				d := Diagnostic{Severity: Error, Code: CodeNoEffect, Position: l.source.Position(n.KeyAt),
					Cause: quote(n.Key) + " is outside the block context.helm.slurm, so GCO ignores it", Fix: "check the braces or the indentation around the key"}
				if parent != &l.source.Root {
					d.Path = path.Key(n.Key)
				}
				ds = append(ds, diag.Compose(d))
			}
		}
	}
	if l.context == nil {
		return nil
	}
	isBlock := func(n *tree.Node) bool { return n.Key == HelmKey || n.Key == "helm."+HelmKey }
	isBlockKey := func(n *tree.Node) bool { return plan().Field(n.Key) != nil }
	checkMembers(&l.source.Root, nil, func(n *tree.Node) bool { return n.Key == "helm" || isBlock(n) || isBlockKey(n) })
	checkMembers(l.context, nil, isBlock)
	// A mapping with its own enabled key may be another chart that has the same name.
	checkMembers(l.context.Get("helm"), Path{"helm"}, func(n *tree.Node) bool { return isBlockKey(n) && n.Get("enabled") == nil })
	if l.block != nil {
		return ds
	}
	// A missing closing brace nests the block in the member before it.
	isNestedBlock := func(n *tree.Node) bool {
		return isBlock(n) && n.Kind == tree.Object && slices.ContainsFunc(n.Children, func(child tree.Node) bool { return isBlockKey(&child) })
	}
	for i := range l.context.Children {
		member := &l.context.Children[i]
		for j := 0; member.Key == "helm" && j < len(member.Children); j++ {
			checkMembers(&member.Children[j], Path{"helm", member.Children[j].Key}, isNestedBlock)
		}
		checkMembers(member.Get("helm"), Path{member.Key, "helm"}, isNestedBlock)
	}
	if isOverlay && len(ds) == 0 && !l.setsEnvironment() {
		ds = append(ds, diag.Compose(Diagnostic{Severity: Warning, Code: CodeNoEffect, Position: l.source.Position(l.context.KeyAt),
			Cause: "the overlay has no context.helm.slurm and no other key that affects Slurm", Fix: "put the settings under context.helm.slurm, or remove context and use a bare block"}))
	}
	return ds
}

// explainUnknownKey rewords the unknown-key errors for which the nearest known key is no help.
func (l layer) explainUnknownKey(d Diagnostic) Diagnostic {
	switch path := d.Path[len(BlockPath()):]; {
	case d.Code != CodeUnknownKey:
	case l.context == nil && len(path) == 1 && (path[0] == "helm" || path[0] == HelmKey):
		d.Cause, d.Fix, d.Suggestion = "the top-level keys of a bare block are enabled, partitions and so on, not "+path[0], "move the keys to the top level, or under context.helm.slurm", ""
	case slices.Equal(path, Path{"accounting", "external", "password"}):
		d.Cause, d.Fix = "password is not a key: the block only names the Secret that contains the password", ""
		d = diag.WithSuggestion(d, "password_secret")
	default:
		if feature := findUnsupportedFeature(path); feature != nil {
			d.Fix, d.Suggestion = feature.formatFix(), ""
		}
	}
	return d
}

// setsEnvironment reports whether the layer has a key that contextReader reads.
func (l layer) setsEnvironment() bool {
	reader := contextReader{doc: &Document{layers: []layer{l}}}
	reader.readEnvironment(Environment{})
	return reader.hasFoundKey || !l.context.Get("resource_quota").IsAbsent()
}
