package tree

import (
	"bytes"
	"cmp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"go.yaml.in/yaml/v4"
)

// JSONToYAML converts a JSON value to YAML, keeping the order of members.
func JSONToYAML(data []byte) ([]byte, error) {
	b := builder{source: &Source{text: string(data)}}
	if b.parseJSON(data); len(b.diagnostics) > 0 {
		return nil, b.diagnostics.Err()
	}
	// The emitter takes most of the time, and the chunks are independent.
	chunks := splitIntoChunks(b.source.Root)
	texts, errs := make([][]byte, len(chunks)), make([]error, len(chunks))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(chunks)) {
		workers.Go(func() {
			var w yamlWriter
			for i := next.Add(1) - 1; i < int64(len(chunks)); i = next.Add(1) - 1 {
				texts[i], errs[i] = w.writeChunk(&chunks[i])
			}
		})
	}
	workers.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return slices.Concat(texts...), nil
}

// A chunk is a document whose YAML is a part of the result. Splitting bounds the memory of the
// emitter, which keeps all of a document's events, at a hundred times the size of its text.
type chunk struct {
	root Node
	// isContinuation is set if the previous chunk has written the line with root's only key.
	isContinuation bool
}

// splitIntoChunks returns a chunk for each member of root, or for each of its children if they are containers.
func splitIntoChunks(root Node) (chunks []chunk) {
	if root.Kind != Object || len(root.Children) == 0 {
		return []chunk{{root: root}}
	}
	for _, member := range root.Children {
		children := member.Children
		for isFirst := true; isFirst || len(children) > 0; isFirst = false {
			count := slices.IndexFunc(children, func(n Node) bool { return len(n.Children) > 0 }) + 1
			count = cmp.Or(count, len(children))
			member.Children, children = children[:count], children[count:]
			chunks = append(chunks, chunk{Node{Kind: Object, Children: []Node{member}}, !isFirst})
		}
	}
	return chunks
}

// yamlWriter reuses the library's nodes from one chunk to the next.
type yamlWriter struct {
	nodes     []*yaml.Node
	usedCount int
}

func (w *yamlWriter) writeChunk(c *chunk) ([]byte, error) {
	w.usedCount = 0
	text, err := yaml.Dump(w.convertNode(&c.root), yaml.WithIndent(2), yaml.WithLineWidth(-1))
	if c.isContinuation {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text, err
}

func (w *yamlWriter) newNode(kind yaml.Kind, value string, style yaml.Style) *yaml.Node {
	if w.usedCount == len(w.nodes) {
		w.nodes = append(w.nodes, &yaml.Node{})
	}
	y := w.nodes[w.usedCount]
	w.usedCount++
	y.Kind, y.Value, y.Style, y.Content = kind, value, style, y.Content[:0]
	return y
}

func (w *yamlWriter) convertNode(n *Node) *yaml.Node {
	kind, style := yaml.ScalarNode, yaml.Style(0)
	switch n.Kind {
	case String:
		style = selectStyle(n.Text)
	case List:
		kind = yaml.SequenceNode
	case Object:
		kind = yaml.MappingNode
	}
	y := w.newNode(kind, n.Text, style)
	for i := range n.Children {
		child := &n.Children[i]
		if n.Kind == Object {
			y.Content = append(y.Content, w.newNode(yaml.ScalarNode, child.Key, selectStyle(child.Key)))
		}
		y.Content = append(y.Content, w.convertNode(child))
	}
	return y
}

// selectStyle quotes all that YAML 1.1, which Helm reads, could parse as
// another type: no, on, y, 1e3, 12:00:00.
func selectStyle(text string) yaml.Style {
	if len(text) <= len("false") {
		switch strings.ToLower(text) {
		case "", "y", "n", "yes", "no", "on", "off", "true", "false", "null":
			return yaml.DoubleQuotedStyle
		}
	}
	if first := text[0] | 0x20; containsUnicodeLineBreak(text) || text[0] <= ' ' || strings.HasSuffix(text, "\n\n") {
		return yaml.DoubleQuotedStyle // a literal would lose these, or end the document
	} else if strings.Contains(text, "\n") {
		return yaml.LiteralStyle
	} else if 'a' <= first && first <= 'z' || text[0] == '/' {
		return 0
	}
	return yaml.DoubleQuotedStyle
}

// containsUnicodeLineBreak is strings.ContainsAny, which is slow for characters that are not ASCII.
func containsUnicodeLineBreak(text string) bool {
	return strings.Contains(text, "\u0085") || strings.Contains(text, "\u2028") || strings.Contains(text, "\u2029")
}
