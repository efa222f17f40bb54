package tree

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
)

const (
	// nodeOverheadBytes is the cost of an aliased value in addition to its text.
	nodeOverheadBytes = 32
	// maxAliasedBytes limits the total size of all alias expansions.
	maxAliasedBytes = MaxBytes
	// maxDirectives is low because the library compares each %TAG with all earlier ones.
	maxDirectives = 100
)

// expandedSize is the size of a value with its aliases expanded.
type expandedSize struct{ bytes, depth int }

type anchorValue struct {
	node Node
	expandedSize
	isComplete bool
}

type yamlReader struct {
	*builder
	anchors      map[*yaml.Node]*anchorValue
	aliasedBytes int
	cursor       sourceCursor
}

func (b *builder) parseYAML(data []byte) bool {
	if bytes.Count(data, []byte("\n%"))+bytes.Count(data, []byte("\r%")) > maxDirectives {
		return b.fail(diag.CodeTooLarge, Mark{}, "the file has over "+strconv.Itoa(maxDirectives)+" YAML directives", "remove the lines that start with %")
	}
	if bytes.Contains(data, []byte("%YAML")) {
		// The library accepts only 1.1. The versions differ in the types of plain scalars, which the fields decide here.
		data = regexp.MustCompile(`(?m)^(%YAML[ \t]+1\.)2\b`).ReplaceAll(data, []byte("${1}1"))
	}
	r := yamlReader{builder: b, anchors: map[*yaml.Node]*anchorValue{}, cursor: sourceCursor{data, 1, 1}}
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(MaxDepth))))
	for found := false; err == nil; {
		var document yaml.Node
		if err = loader.Load(&document); err != nil {
			break
		}
		content := document.Content[0]
		if content.ShortTag() == "!!null" {
			continue // a lone "---" starts no second block
		}
		if found {
			return r.fail(diag.CodeSyntax, newNodeMark(content), "a second YAML document starts here", "keep one, or save it as a file of its own and merge it as an overlay")
		}
		found = true
		if _, ok := r.readValue(content, &b.source.Root); !ok {
			return false
		}
	}
	return errors.Is(err, io.EOF) || r.failSyntax(err, data)
}

func newNodeMark(y *yaml.Node) Mark { return newLineMark(y.Line, y.Column) }

func (r *yamlReader) failSyntax(err error, data []byte) bool {
	at, cause := Mark{}, err.Error()
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		at, cause = newOffsetMark(load.Mark.Index), strings.TrimSpace(load.Message+" "+load.ContextMsg)
		if load.Mark.Line > 0 {
			at = newLineMark(load.Mark.Line, max(load.Mark.Column, 1))
		}
	}
	if strings.Contains(cause, "exceeded max depth") {
		return r.failTooDeep(at)
	}
	if strings.Contains(cause, "unknown anchor") { // its name may be a password
		return r.fail(diag.CodeSyntax, at, "invalid YAML: this alias names no anchor", "put a value that starts with * in quotes")
	}
	fix := "check the indentation (spaces, no tabs), brackets and quotes up to here"
	if line := findNoBreakSpaceLine(data); 0 < line && line <= r.source.Position(at).Line {
		fix = "replace the no-break space in line " + strconv.Itoa(line) + " with a plain one, and " + fix
	}
	return r.fail(diag.CodeSyntax, at, "invalid YAML: "+cause, fix)
}

// findNoBreakSpaceLine returns the first line with U+00A0 where YAML needs a space, as text copied from a web page has; else 0.
func findNoBreakSpaceLine(data []byte) (number int) {
	for line := range bytes.Lines(data) {
		number++
		before, _, found := bytes.Cut(bytes.TrimLeft(line, " -"), []byte("\u00a0"))
		if found && (len(before) == 0 || before[len(before)-1] == ':' && !bytes.ContainsAny(before, `#"'`)) {
			return number
		}
	}
	return 0
}

func (r *yamlReader) readValue(y *yaml.Node, n *Node) (size expandedSize, ok bool) {
	if y.Kind == yaml.AliasNode {
		return r.readAlias(y, n)
	}
	var anchor *anchorValue
	if y.Anchor != "" {
		anchor = &anchorValue{}
		r.anchors[y] = anchor
	}
	n.At = newNodeMark(y)
	if y.Kind == yaml.ScalarNode {
		size, ok = r.readScalar(y, n)
	} else {
		size, ok = r.readContainer(y, n)
	}
	if anchor != nil {
		*anchor = anchorValue{*n, size, true}
	}
	return size, ok
}

func (r *yamlReader) readAlias(y *yaml.Node, n *Node) (expandedSize, bool) {
	anchor := r.anchors[y.Alias]
	if anchor == nil || !anchor.isComplete {
		return expandedSize{}, r.fail(diag.CodeSyntax, newNodeMark(y), "the alias "+secret.Quote(y.Value)+" refers to a value that contains it", "write the value out")
	}
	if r.aliasedBytes += anchor.bytes; r.aliasedBytes > maxAliasedBytes {
		return expandedSize{}, r.fail(diag.CodeTooLarge, newNodeMark(y), "aliases repeat more than the file's size limit allows", "use fewer nested aliases")
	}
	if len(r.path)+anchor.depth > MaxDepth {
		return expandedSize{}, r.failTooDeep(newNodeMark(y))
	}
	n.Kind, n.Text, n.Children, n.At = anchor.node.Kind, anchor.node.Text, anchor.node.Children, newNodeMark(y)
	n.isFolded = anchor.node.isFolded
	return anchor.expandedSize, true
}

func (r *yamlReader) readScalar(y *yaml.Node, n *Node) (expandedSize, bool) {
	n.Text = y.Value
	r.cursor.readLayout(y, n)
	tagged := y.Style&yaml.TaggedStyle != 0
	switch tag := y.ShortTag(); {
	case tag == "!!null":
		n.Kind = Null
	case tag == "!!str" && y.Style != 0:
		n.Kind = String
	case tagged && tag != "!!int" && tag != "!!float" && tag != "!!bool":
		return expandedSize{}, r.fail(diag.CodeSyntax, n.At, "this YAML tag is not supported", "write the value itself, in quotes if it starts with !")
	default:
		n.Kind = Plain
	}
	return expandedSize{bytes: nodeOverheadBytes + len(n.Text)}, true
}

func (r *yamlReader) readContainer(y *yaml.Node, n *Node) (expandedSize, bool) {
	if len(r.path) >= MaxDepth {
		return expandedSize{}, r.failTooDeep(n.At)
	}
	step := 1
	if n.Kind = List; y.Kind == yaml.MappingNode {
		n.Kind, step = Object, 2
	}
	n.Children = make([]Node, 0, len(y.Content)/step)
	size := expandedSize{bytes: nodeOverheadBytes, depth: 1}
	var merged []Node
	for i := 0; i < len(y.Content); i += step {
		var child, key Node
		if n.Kind == Object {
			if _, ok := r.readValue(y.Content[i], &key); !ok {
				return size, false
			}
			if key.Kind >= List {
				return size, r.fail(diag.CodeSyntax, key.At, "a key must be a string, not "+key.Describe(), "quote a value that starts with { or [")
			}
			child.Key, child.KeyAt = key.Text, key.At
		}
		if !r.enter(n.Kind, child.Key, child.KeyAt, i) {
			return size, false
		}
		inner, ok := r.readValue(y.Content[i+step-1], &child)
		if !ok {
			return size, false
		}
		r.leave()
		clear(y.Content[i : i+step]) // so that both trees are never in memory in full
		size = expandedSize{size.bytes + inner.bytes + len(child.Key), max(size.depth, inner.depth+1)}
		switch {
		case key.Kind == Plain && key.Text == "<<" && child.Kind == List:
			merged = append(merged, child.Children...)
		case key.Kind == Plain && key.Text == "<<":
			merged = append(merged, child)
		case !isComment(child.Key):
			n.Children = append(n.Children, child)
		}
	}
	if n.Kind == Object {
		r.checkDuplicateKeys(n.Children)
	}
	return size, merged == nil || r.applyMergeKey(n, merged)
}

// applyMergeKey applies "<<": a mapping's own keys take precedence, then the earlier source's.
func (r *yamlReader) applyMergeKey(n *Node, sources []Node) bool {
	isSet := make(map[string]bool, len(n.Children))
	for _, member := range n.Children {
		isSet[member.Key] = true
	}
	for _, source := range sources {
		if source.Kind != Object {
			return r.fail(diag.CodeSyntax, source.At, "<< merges mappings, not "+source.Describe(), "refer to a mapping")
		}
		for _, member := range source.Children {
			if !isSet[member.Key] {
				isSet[member.Key] = true
				n.Children = append(n.Children, member)
			}
		}
	}
	return true
}
