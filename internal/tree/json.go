package tree

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"strings"

	"github.com/gco-io/gcoslurm/internal/diag"
)

type jsonReader struct {
	*builder
	decoder *jsontext.Decoder
	text    string // the input, whose memory the nodes share
	stack   []Node // the containers that are not yet closed, each followed by its children
	slab    []Node // backing array for the children of closed containers
}

func (b *builder) parseJSON(data []byte) bool {
	b.path = make([]step, 0, 8)
	r := jsonReader{
		builder: b, text: b.source.text, stack: make([]Node, 0, 20),
		decoder: jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true)),
	}
	if !r.pushValue("", Mark{}) {
		return false
	}
	b.source.Root = r.stack[0]
	rest := strings.TrimLeft(r.text[r.offset():], " \t\r\n")
	return rest == "" || r.fail(diag.CodeSyntax, newOffsetMark(len(r.text)-len(rest)), "invalid JSON: text follows the end of the document", "remove it, or look for an extra closing brace above")
}

func (r *jsonReader) offset() int { return int(r.decoder.InputOffset()) }

// pushValue reads a value onto the stack.
func (r *jsonReader) pushValue(key string, keyAt Mark) bool {
	r.stack = append(r.stack, Node{Key: key, KeyAt: keyAt})
	n := &r.stack[len(r.stack)-1]
	switch r.decoder.PeekKind() {
	case '{':
		return r.readContainer(Object, '}')
	case '[':
		return r.readContainer(List, ']')
	case '"':
		n.Kind = String
	case '0':
		n.Kind = Number
	case 't', 'f':
		n.Kind = Bool
	}
	return r.readScalar(&n.Text, &n.At)
}

func (r *jsonReader) readScalar(text *string, at *Mark) bool {
	raw, err := r.decoder.ReadValue()
	if err != nil {
		return r.failSyntax(err)
	}
	end := r.offset()
	*text, *at = r.text[end-len(raw):end], newOffsetMark(end-len(raw))
	if raw[0] != '"' {
		return true
	}
	if bytes.IndexByte(raw, '\\') < 0 {
		*text = (*text)[1 : len(raw)-1]
		return true
	}
	unquoted, err := jsontext.AppendUnquote(nil, raw)
	*text = string(unquoted)
	return err == nil || r.failSyntax(err)
}

// readContainer fills the last node of the stack.
func (r *jsonReader) readContainer(kind Kind, closing jsontext.Kind) bool {
	if _, err := r.decoder.ReadToken(); err != nil {
		return r.failSyntax(err)
	}
	at := newOffsetMark(r.offset() - 1)
	if r.decoder.StackDepth() > MaxDepth {
		return r.failTooDeep(at)
	}
	first := len(r.stack)
	for r.decoder.PeekKind() != closing {
		var key string
		var keyAt Mark
		if kind == Object && !r.readScalar(&key, &keyAt) {
			return false
		}
		if !r.enter(kind, key, keyAt, len(r.stack)-first) {
			return false
		}
		if !r.pushValue(key, keyAt) {
			return false
		}
		if r.leave(); isComment(key) {
			r.stack = r.stack[:len(r.stack)-1]
		}
	}
	if _, err := r.decoder.ReadToken(); err != nil {
		return r.failSyntax(err)
	}
	n := &r.stack[first-1]
	n.Kind, n.At, n.Children = kind, at, r.copyToSlab(r.stack[first:])
	r.stack = r.stack[:first]
	if kind == Object {
		r.checkDuplicateKeys(n.Children)
	}
	return true
}

func (r *jsonReader) copyToSlab(nodes []Node) []Node {
	if len(nodes) > cap(r.slab)-len(r.slab) {
		r.slab = make([]Node, 0, max(len(nodes), min(len(r.text)/24, 256)))
	}
	first := len(r.slab)
	r.slab = append(r.slab, nodes...)
	return r.slab[first:len(r.slab):len(r.slab)]
}

func (r *jsonReader) failSyntax(err error) bool {
	offset := len(r.text)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = min(int(syntax.ByteOffset), offset), syntax.Err
	}
	cause, fix, rest := err.Error(), "", r.text[offset:]
	afterComma := strings.TrimLeft(strings.TrimPrefix(rest, ","), " \t\r\n")
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause, fix = "unexpected end of file", "close every brace, bracket and quote"
	case strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "#"):
		cause, fix = "comments are not allowed", `use a key that starts with "_comment"`
	case strings.HasPrefix(rest, ",") && strings.IndexAny(afterComma, "}]") == 0:
		cause, fix = "the last item has a trailing comma", "remove it"
	}
	return r.fail(diag.CodeSyntax, newOffsetMark(offset), "invalid JSON: "+cause, fix)
}
