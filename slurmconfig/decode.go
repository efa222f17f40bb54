package slurmconfig

import (
	"cmp"
	"slices"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/internal/suggest"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// MaxFileBytes is the maximum size of a file that Parse accepts.
const MaxFileBytes = tree.MaxBytes

// File is a file's content, and its name in diagnostics.
type File struct {
	Name string
	Data []byte
}

// Document is the content of one or more files, before defaults are applied.
// It records which file sets each value, and is immutable.
type Document struct {
	layers []layer
	// parseErrors holds the errors of the files that could not be parsed.
	parseErrors Diagnostics
}

type layer struct {
	source *tree.Source
	// context is nil for a bare block; block is nil for a cdk.json that has none.
	context, block *tree.Node
}

// Parse reads a bare block or a whole cdk.json, in JSON or YAML. Keys that
// start with "_comment" are ignored, as is an editor's "$schema". In a cdk.json, as
// in the CDK, a null member is absent and 4.0 is 4. A file that
// cannot be parsed still gives a Document, whose Resolve returns the same errors.
func Parse(f File) (*Document, Diagnostics) {
	if secret.IsCredentialFile(f.Name) { // a syntax error would quote the content
		ds := Diagnostics{diag.Compose(Diagnostic{Severity: Error, Code: CodeSyntax, File: f.Name, Cause: "the file name is that of a key or credential file", Fix: "pass a cdk.json or a block"})}
		return &Document{parseErrors: slices.Clone(ds)}, ds
	}
	source, ds := tree.Parse(f.Name, f.Data)
	source.Root.Children = slices.DeleteFunc(source.Root.Children, func(n tree.Node) bool { return n.Key == "$schema" })
	l := layer{source: source, block: &source.Root, context: source.Root.Get("context")}
	for i := range ds {
		ds[i].Path = l.rebasePath(ds[i].Path)
		for j := range ds[i].Related {
			ds[i].Related[j].Path = ds[i].Path
		}
	}
	if ds == nil && l.context != nil {
		l.block, ds = l.findBlock()
		normalizeLikeCDK(l.block)
		normalizeLikeCDK(l.context.Get("resource_quota"))
	}
	if ds != nil {
		return &Document{parseErrors: slices.Clone(ds)}, ds
	}
	return &Document{layers: []layer{l}}, nil
}

// rebasePath converts a path from the file's root to a path from the context. It is nil outside the context.
func (l layer) rebasePath(path Path) Path {
	switch {
	case len(path) > 0 && path[0] == "context":
		return path[1:]
	case len(path) > 0 && l.context == nil:
		return BlockPath(path...)
	}
	return nil
}

// findBlock follows context.helm.slurm. A typo in these keys is an error, not a missing block.
func (l layer) findBlock() (*tree.Node, Diagnostics) {
	n, path := l.context, Path{"helm", HelmKey}
	for i, key := range path {
		if n.IsAbsent() {
			return nil, nil
		}
		if n.Kind != tree.Object {
			return nil, Diagnostics{diag.Compose(Diagnostic{Severity: Error, Code: CodeWrongType, Path: slices.Clone(path[:i]), Position: l.source.Position(n.At), Cause: "the value must be a mapping, not " + n.Describe()})}
		}
		next := n.Get(key)
		for j := 0; next == nil && j < len(n.Children); j++ {
			if child := &n.Children[j]; child.Kind == tree.Object && suggest.FindNearest(child.Key, []string{key}) != "" {
				return nil, Diagnostics{diag.WithSuggestion(Diagnostic{Severity: Error, Code: CodeUnknownKey, Path: path[:i].Key(child.Key), Position: l.source.Position(child.KeyAt), Cause: "unknown key " + quote(child.Key)}, key)}
			}
		}
		n = next
	}
	return n, nil
}

// Merge layers documents, each overriding those before it. Objects merge by key;
// scalars and lists replace; null instead of a mapping changes nothing.
// Merge is associative, and Merge() is the empty document.
func Merge(docs ...*Document) *Document {
	merged := &Document{}
	for _, d := range docs {
		if d != nil {
			merged.layers = append(merged.layers, d.layers...)
			merged.parseErrors = append(merged.parseErrors, d.parseErrors...)
		}
	}
	return merged
}

func (d *Document) isCDK() bool {
	return slices.ContainsFunc(d.layers, func(l layer) bool { return l.context != nil })
}

// Resolve applies the document to the defaults and validates the result. Each
// environment setting comes from env, else from the document if it is a cdk.json, else from
// GCO's default. The Config is nil when there is an error.
func (d *Document) Resolve(env Environment) (*Config, Diagnostics) {
	cluster, ds := d.Internal().ResolveCluster(env)
	if cluster == nil {
		return nil, ds
	}
	return cluster.Config, ds
}

// ResolveCluster is Resolve with the long form as its result. If Slurm is
// disabled, the Cluster may contain values that Normalize rejects.
func (d internalDocument) ResolveCluster(env Environment) (*Cluster, Diagnostics) {
	return dropInvalidCluster(d.resolveLayers(env, false))
}

// ResolveDespiteSuppressible is ResolveCluster, but also returns the Cluster if every error is suppressible.
// Use it for a block that is already deployed, which may predate those errors.
func (d internalDocument) ResolveDespiteSuppressible(env Environment) (*Cluster, Diagnostics) {
	cluster, ds := d.resolveLayers(env, false)
	if slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Error && !d.Code.IsSuppressible() }) {
		return nil, ds
	}
	return cluster, ds
}

// Normalize is Resolve followed by [Normalize], in one pass and with positions.
func (d *Document) Normalize(env Environment) (*Cluster, Diagnostics) {
	return dropInvalidCluster(d.resolveLayers(env, true))
}

func dropInvalidCluster(cluster *Cluster, ds Diagnostics) (*Cluster, Diagnostics) {
	if ds.HasErrors() {
		return nil, ds
	}
	return cluster, ds
}

func (d *Document) resolveLayers(env Environment, rendering bool) (*Cluster, Diagnostics) {
	if len(d.parseErrors) > 0 {
		return nil, slices.Clone(d.parseErrors)
	}
	v := d.decodeLayers(env)
	v.rendering = rendering
	ds := v.origins.locateDiagnostics(v.runRules())
	return v.cluster, ds
}

// countNewPartitions returns an upper bound, so that the partitions, which are large, are allocated once.
func (d *Document) countNewPartitions() (count int) {
	for _, l := range d.layers {
		if partitions := l.block.Get("partitions"); partitions != nil {
			for i := range partitions.Children {
				if !isBuiltIn(partitions.Children[i].Key) {
					count++
				}
			}
		}
	}
	return count
}

// decodeLayers decodes the layers over the defaults, and returns a validator for the result.
func (d *Document) decodeLayers(env Environment) *validator {
	reader := contextReader{doc: d}
	c := newBaseConfig(d.findPlatformType(), d.countNewPartitions())
	v := newValidator(c, reader.readEnvironment(env))
	v.origins, v.written = &origins{doc: d}, &spec.Written{}
	if c.Provenance.env = env; d.isCDK() {
		c.Provenance = Provenance{env: env, resolvedEnv: v.env, cdk: d, quota: reader.readQuota()}
	}
	v.Diagnostics = reader.diagnostics
	for i, l := range d.layers {
		if v.Diagnostics = append(v.Diagnostics, l.findMisplacedKeys(i > 0)...); l.block == nil {
			continue
		}
		for _, problem := range spec.Decode(plan(), BlockPath(), l.source, l.block, c, v.written) {
			problem = l.explainUnknownKey(problem)
			v.Add(problem)
			if problem.Code == CodeUnknownKey && problem.Suggestion != "" {
				// Rules must not also report the intended key as missing.
				v.MarkInvalid(problem.Path[:len(problem.Path)-1].Key(problem.Suggestion))
			}
		}
	}
	if d.isCDK() {
		v.rejectPlatformInCDK()
	}
	applyDefaults(c, v.origins)
	v.validateMachineKeys()
	return v
}

// Origin returns the position that sets the value at path. For a default,
// written is false and the position is that of the nearest enclosing mapping.
func (d *Document) Origin(path Path) (at Position, written bool) {
	o := origins{doc: d}
	return o.findPosition(path, false)
}

// Origins returns the position that sets each path, or a zero Position for a default.
// Unlike calling Origin for each, it reads a large mapping once.
func (d internalDocument) Origins(paths []Path) []Position {
	o, positions := origins{doc: d.Document}, make([]Position, len(paths))
	for i, path := range paths {
		if at, written := o.findPosition(path, false); written && len(path) > 0 {
			positions[i] = at
		}
	}
	return positions
}

// Locate returns the diagnostics with the position of each path filled in, in
// the order of the files.
func (d internalDocument) Locate(ds Diagnostics) Diagnostics {
	o := origins{doc: cmp.Or(d.Document, &Document{})}
	return o.locateDiagnostics(slices.Clone(ds))
}
