package tree

import (
	"bytes"
	"math"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/gco-io/gcoslurm/internal/diag"
)

// CheckNotFolded returns an error if YAML replaced a line break of the scalar with a space, which breaks a script or a file.
func (n *Node) CheckNotFolded() error {
	if !n.isFolded {
		return nil
	}
	return diag.NewError("YAML folds the lines of this text into one, so a comment or a shebang line hides those after it", "use | in place of > or quotes, and put the text on the indented lines below it")
}

// FindTextStart returns the position of the first character of a literal block scalar, and the zero Position for any other node.
func (s *Source) FindTextStart(n *Node) diag.Position {
	if n.literalIndent == 0 {
		return diag.Position{}
	}
	return diag.Position{File: s.Name, Line: int(n.At.line) + 1, Column: int(n.literalIndent) + 1}
}

// sourceCursor finds scalars in the source. It only moves forward, so the total cost is linear.
type sourceCursor struct {
	rest         []byte
	line, column int
}

func (c *sourceCursor) seek(line, column int) []byte {
	for len(c.rest) > 0 && (c.line < line || c.line == line && c.column < column) {
		r, size := utf8.DecodeRune(c.rest)
		c.rest = c.rest[size:]
		if c.column++; r == '\n' || r == '\r' && !bytes.HasPrefix(c.rest, []byte("\n")) || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			c.line, c.column = c.line+1, 1
		}
	}
	return c.rest
}

// readLayout records how a scalar's lines are written in the source.
func (c *sourceCursor) readLayout(y *yaml.Node, n *Node) {
	if y.Style&yaml.LiteralStyle == 0 && !strings.Contains(y.Value, " ") {
		return // folding leaves a space
	}
	source := c.seek(y.Line, y.Column)
	for len(source) > 0 && (source[0] == '&' || source[0] == '!') { // an anchor or a tag
		source = bytes.TrimLeft(source[max(bytes.IndexAny(source, " \t\r\n"), 1):], " \t\r\n")
	}
	switch {
	case len(source) == 0 || y.Value == "":
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		_, body, _ := bytes.Cut(source, []byte("\n"))
		indent := measureIndent(body) - measureIndent([]byte(y.Value))
		if y.Style&yaml.FoldedStyle != 0 {
			n.isFolded = hasAdjacentLines(body, indent)
		} else if 0 < indent && indent <= math.MaxUint16 {
			n.literalIndent = uint16(indent)
		}
	case y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		n.isFolded = hasFoldedQuotedLine(source)
	default:
		n.isFolded = !bytes.HasPrefix(source, []byte(y.Value))
	}
}

// measureIndent returns the number of spaces that start the first line that is not blank.
func measureIndent(text []byte) int {
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 {
			return len(line) - len(bytes.TrimLeft(line, " "))
		}
	}
	return 0
}

// hasAdjacentLines reports whether a folded block has two consecutive lines that are neither blank nor indented further.
func hasAdjacentLines(body []byte, indent int) bool {
	previousFolds := false
	for line := range bytes.Lines(body) {
		isBlank, lineIndent := len(bytes.TrimSpace(line)) == 0, measureIndent(line)
		if !isBlank && lineIndent < indent {
			break
		}
		folds := !isBlank && lineIndent == indent && line[indent] != '\t'
		if folds && previousFolds {
			return true
		}
		previousFolds = folds
	}
	return false
}

// hasFoldedQuotedLine reports whether the quoted scalar that starts source has text on both sides of a single, unescaped line break.
func hasFoldedQuotedLine(source []byte) bool {
	quote, breakCount := source[0], 0
	for i := 1; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\n':
			breakCount++
		case c == ' ' || c == '\t' || c == '\r':
		case c == quote && (quote == '"' || !bytes.HasPrefix(source[i:], []byte("''"))):
			return false
		case breakCount == 1:
			return true
		default:
			if breakCount = 0; c == quote || c == '\\' && quote == '"' {
				i++ // an escape
				if bytes.HasPrefix(source[i:], []byte("\r\n")) {
					i++
				}
			}
		}
	}
	return false
}
