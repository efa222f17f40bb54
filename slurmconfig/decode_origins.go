package slurmconfig

import (
	"cmp"
	"slices"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// origins finds the position at which a Document sets each path. It is not safe for concurrent use.
type origins struct {
	doc    *Document
	finder tree.Finder
}

// findNode returns the value at a path in the last layer that sets it, or else
// the deepest enclosing mapping, with the number of keys that were not found.
func (o *origins) findNode(path []string) (in layer, found *tree.Node, missingCount int) {
	missingCount = len(path) + 1
	inBlock := len(path) >= 2 && path[0] == "helm" && path[1] == HelmKey
	for i := len(o.doc.layers) - 1; i >= 0 && missingCount > 0; i-- {
		l := o.doc.layers[i]
		n, rest := l.context, path
		if inBlock && l.block != nil {
			n, rest = l.block, path[2:]
		}
		for n != nil && len(rest) > 0 {
			if n.IsScalar() && len(rest) == 1 && rest[0] == "0" {
				rest = nil // a scalar that represents a list
			} else if next := o.finder.FindChild(n, rest[0]); !next.IsAbsent() {
				n, rest = next, rest[1:]
			} else {
				break
			}
		}
		if n != nil && len(rest) < missingCount {
			in, found, missingCount = l, n, len(rest)
		}
	}
	return in, found, missingCount
}

func (o *origins) findPosition(path Path, atKey bool) (at Position, written bool) {
	l, n, missingCount := o.findNode(path)
	if n == nil {
		return Position{}, false
	}
	if n.KeyAt != (tree.Mark{}) && (atKey || !n.IsScalar()) {
		return l.source.Position(n.KeyAt), missingCount == 0
	}
	return l.source.Position(n.At), missingCount == 0
}

// locateRelated fills in the positions, and omits the paths that no file sets.
func (o *origins) locateRelated(related []Related) (located []Related) {
	for _, r := range related {
		written := r.Position != Position{}
		if !written {
			r.Position, written = o.findPosition(r.Path, false)
		}
		if written {
			located = append(located, r)
		}
	}
	return located
}

func (o *origins) locateDiagnostics(ds Diagnostics) Diagnostics {
	for i := range ds {
		d := &ds[i]
		if d.Position == (Position{}) && len(o.doc.layers) > 0 {
			var written bool
			d.Position, written = o.findPosition(d.Path, diag.IsAboutKey(d.Code))
			d.Default = !written && d.Code != CodeRequired
		}
		d.Related = o.locateRelated(d.Related)
	}
	getLayerIndex := func(file string) int {
		return slices.IndexFunc(o.doc.layers, func(l layer) bool { return l.source.Name == file })
	}
	slices.SortStableFunc(ds, func(a, b Diagnostic) int {
		if a.File != b.File {
			return getLayerIndex(a.File) - getLayerIndex(b.File)
		}
		return cmp.Or(a.Line-b.Line, a.Column-b.Column)
	})
	return ds
}

// isWritten reports whether a file sets the value at path. It is false if o is nil.
func (o *origins) isWritten(path Path) bool {
	if o == nil {
		return false
	}
	_, _, missingCount := o.findNode(path)
	return missingCount == 0
}
