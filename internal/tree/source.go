package tree

import (
	"sync"
	"unicode/utf8"

	"github.com/gco-io/gcoslurm/internal/diag"
)

// Mark is a location in a file. YAML gives a line and a column. JSON gives a
// byte offset, which is converted only when a diagnostic is reported.
type Mark struct {
	line           int32 // 0 when columnOrOffset is an offset
	columnOrOffset int32
}

func newOffsetMark(offset int) Mark     { return Mark{columnOrOffset: int32(offset)} }
func newLineMark(line, column int) Mark { return Mark{int32(line), int32(column)} }

// Source is a file that was read.
type Source struct {
	Name string
	Root Node

	text    string
	indexed sync.Once
	// index has the location of every stride-th byte, so that many diagnostics
	// on one long line do not each cost a scan of it.
	index []Mark
}

const stride = 256

// Position returns the file, line and column of m.
func (s *Source) Position(m Mark) diag.Position {
	if m.line == 0 {
		s.indexed.Do(func() {
			s.index = append(make([]Mark, 0, len(s.text)/stride+1), newLineMark(1, 1))
			for end := stride; end <= len(s.text); end += stride {
				s.index = append(s.index, s.index[len(s.index)-1].advance(s.text[end-stride:end]))
			}
		})
		offset := min(int(m.columnOrOffset), len(s.text))
		m = s.index[offset/stride].advance(s.text[offset-offset%stride : offset])
	}
	return diag.Position{File: s.Name, Line: int(m.line), Column: int(m.columnOrOffset)}
}

func (m Mark) advance(text string) Mark {
	for i := range len(text) {
		if text[i] == '\n' {
			m = Mark{m.line + 1, 1}
		} else if utf8.RuneStart(text[i]) {
			m.columnOrOffset++
		}
	}
	return m
}
