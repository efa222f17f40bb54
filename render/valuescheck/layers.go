package valuescheck

import (
	"bytes"
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

//go:embed defaults.yaml
var defaultsYAML []byte

var loadDefaults = sync.OnceValue(func() *tree.Source {
	source, _ := tree.Parse("", defaultsYAML)
	return source
})

// setDefaultsKeys has, for each mapping of named sets, the key whose value the chart merges under each entry.
var setDefaultsKeys = map[string]string{"nodesets": "nodesetDefaults", "loginsets": "loginsetDefaults"}

// layers are the user's files and their merge over the chart's defaults.
type layers struct {
	sources []*tree.Source
	merged  tree.Node
	finder  tree.Finder
	// textPositions has the positions of the conf settings inside a string, by path.
	textPositions map[string]diag.Position
}

func parseLayers(files []slurmconfig.File) (l *layers, ds diag.Diagnostics) {
	l = &layers{textPositions: map[string]diag.Position{}}
	var user tree.Node
	for _, file := range files {
		if len(bytes.TrimSpace(file.Data)) == 0 {
			file.Data = []byte("{}") // Helm accepts an empty file
		}
		source, found := tree.Parse(file.Name, file.Data)
		for i := range found {
			if found[i].Code == diag.CodeDuplicateKey { // Helm uses the last
				found[i].Severity = diag.Warning
			}
		}
		if len(found) > 0 {
			removeShadowedKeys(&source.Root)
		}
		if ds, l.sources = append(ds, found...), append(l.sources, source); source.Root.Kind == tree.Object {
			user = mergeNodes(&user, &source.Root)
		} else if !source.Root.IsAbsent() && !found.HasErrors() {
			ds = append(ds, diag.Compose(diag.Diagnostic{
				Severity: diag.Error, Code: diag.CodeWrongType, Position: source.Position(source.Root.At), Cause: "values must be a mapping, not " + source.Root.Describe(),
			}))
		}
	}
	user.Kind = tree.Object
	l.merged = mergeNodes(&loadDefaults().Root, &user)
	return l, ds
}

// removeShadowedKeys keeps only the last member with each key.
func removeShadowedKeys(n *tree.Node) {
	lastIndex, all := map[string]int{}, n.Children
	for i := range all {
		lastIndex[all[i].Key] = i
	}
	n.Children = nil // an alias may share the array
	for i, child := range all {
		if n.Kind != tree.Object || lastIndex[child.Key] == i {
			removeShadowedKeys(&child)
			n.Children = append(n.Children, child)
		}
	}
}

// mergeNodes merges two mappings by key. Any other overlay, including null, replaces base. It modifies neither.
func mergeNodes(base, overlay *tree.Node) tree.Node {
	merged := *overlay
	if base == nil || base.Kind != tree.Object || overlay.Kind != tree.Object {
		return merged
	}
	var finder tree.Finder
	merged.Children = append(make([]tree.Node, 0, len(base.Children)+len(overlay.Children)), overlay.Children...)
	for i := range merged.Children {
		merged.Children[i] = mergeNodes(finder.FindChild(base, merged.Children[i].Key), &overlay.Children[i])
	}
	for i := range base.Children {
		if finder.FindChild(overlay, base.Children[i].Key) == nil {
			merged.Children = append(merged.Children, base.Children[i])
		}
	}
	return merged
}

// applySetDefaults merges the defaults under each node set and login set, and reports whether the result is within the size limit.
func (c *checker) applySetDefaults() bool {
	for _, key := range [...]string{"nodesets", "loginsets"} {
		sets, defaults := c.merged.Get(key), c.merged.Get(setDefaultsKeys[key])
		if sets == nil || sets.Kind != tree.Object || defaults.IsAbsent() {
			continue
		}
		if len(sets.Children)*countNodes(defaults) > tree.MaxTokens/2 {
			c.At(key).Errorf(diag.CodeTooLarge, "%s repeats over %d values of %s", key, tree.MaxTokens/2, setDefaultsKeys[key]).Fixf("declare fewer sets")
			return false
		}
		*defaults = removeNulls(*defaults) // Helm deletes them, but keeps a null in a set
		sets.Children = slices.Clone(sets.Children)
		for i, set := range sets.Children {
			if set.IsAbsent() {
				set.Kind = tree.Object
			}
			sets.Children[i] = mergeNodes(defaults, &set)
		}
	}
	return true
}

func removeNulls(n tree.Node) tree.Node {
	if n.Kind == tree.Object {
		n.Children = collections.Map(collections.Filter(n.Children, func(child tree.Node) bool { return !child.IsAbsent() }), removeNulls)
	}
	return n
}

func countNodes(n *tree.Node) int {
	count := 1 + len(n.Text)/64
	for i := range n.Children {
		count += countNodes(&n.Children[i])
	}
	return count
}

// location is where a file sets a path. If missingCount is not 0, node is the deepest value around the path.
type location struct {
	path         diag.Path
	source       *tree.Source
	node         *tree.Node
	missingCount int
}

// findLocation searches the files, last first, and then their defaults for a set. source is nil if there is no file.
func (l *layers) findLocation(path diag.Path) location {
	found := l.findInSources(path)
	if found.missingCount > 0 && len(path) > 2 && setDefaultsKeys[path[0]] != "" {
		if inDefaults := l.findInSources(diag.Path{setDefaultsKeys[path[0]]}.Key(path[2:]...)); inDefaults.missingCount < found.missingCount && inDefaults.missingCount < len(path)-2 {
			return inDefaults
		}
	}
	return found
}

func (l *layers) findInSources(path diag.Path) location {
	found := location{path: path, missingCount: len(path) + 1}
	for _, source := range slices.Backward(l.sources) {
		n, rest := &source.Root, path
		for len(rest) > 0 {
			if n.IsScalar() {
				rest = nil // the rest of the path is inside the string
			} else if child := l.finder.FindChild(n, rest[0]); child != nil {
				n, rest = child, rest[1:]
			} else {
				break
			}
		}
		if len(rest) < found.missingCount {
			found.source, found.node, found.missingCount = source, n, len(rest)
		}
	}
	return found
}

// isWritten reports whether a file, not the chart, sets v.
func (l *layers) isWritten(v value) bool {
	return !v.node.IsAbsent() && l.findLocation(v.at.Path()).missingCount == 0
}

// findTextStart returns the position of the text of v, if it is a literal block.
func (l *layers) findTextStart(v value) diag.Position {
	if found := l.findLocation(v.at.Path()); found.missingCount == 0 {
		return found.source.FindTextStart(found.node)
	}
	return diag.Position{}
}

func (l *layers) findPosition(path diag.Path, atKey bool) (diag.Position, location) {
	found := l.findLocation(path)
	if position, ok := l.textPositions[strings.Join(path, "\x00")]; ok || found.source == nil {
		return position, found
	}
	if n := found.node; n.KeyAt != (tree.Mark{}) && (atKey || !n.IsScalar()) {
		return found.source.Position(n.KeyAt), found
	}
	return found.source.Position(found.node.At), found
}

// locateDiagnostics gives each diagnostic its position, and sorts them. A diagnostic in the defaults of several sets is listed once.
func (l *layers) locateDiagnostics(ds diag.Diagnostics) diag.Diagnostics {
	for i := range ds {
		d := &ds[i]
		position, found := l.findPosition(d.Path, diag.IsAboutKey(d.Code))
		d.Path, d.Position = found.path, cmp.Or(d.Position, position)
		d.Default = found.missingCount > 0 && found.source != nil && d.Code != diag.CodeRequired
		for i := range d.Related {
			if r := &d.Related[i]; r.Line == 0 {
				r.Position, _ = l.findPosition(r.Path, false)
			}
		}
	}
	located := collections.DeduplicateBy(ds, func(d diag.Diagnostic) string { return string(d.Severity) + d.Error() })
	getLayerIndex := func(file string) int {
		return slices.IndexFunc(l.sources, func(s *tree.Source) bool { return s.Name == file })
	}
	slices.SortStableFunc(located, func(a, b diag.Diagnostic) int {
		return cmp.Or(getLayerIndex(a.File)-getLayerIndex(b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return located
}
