package confmap

import (
	"strings"
	"unicode/utf8"
)

// scanner yields logical lines as Slurm's parse_config.c forms them: it strips
// comments, then joins continued lines, then removes escapes.
type scanner struct {
	source string
	next   int // offset of the next line

	// text is the current logical line.
	text  string
	start int
	// offsets holds the source offset of each byte of text and of its end.
	// It is empty if text is a substring of the source.
	offsets []int32
	// These are indexes in text: of a comment that directly follows a value, of the character
	// after a redundant backslash (each -1 if none), and of each continued line.
	commentIndex, escapeIndex int
	joinIndexes               []int

	cursor   int
	cursorAt Position
}

func newScanner(name, source string) *scanner {
	return &scanner{source: source, cursorAt: Position{File: name, Line: 1, Column: 1}}
}

// scanLine moves to the next logical line.
func (s *scanner) scanLine() bool {
	if s.next >= len(s.source) {
		return false
	}
	s.start, s.offsets, s.joinIndexes, s.commentIndex, s.escapeIndex = s.next, s.offsets[:0], s.joinIndexes[:0], -1, -1
	segment, commented, continued := s.readPhysicalLine()
	if s.text = segment; continued || strings.Contains(segment, `\`) {
		var joined []byte
		start := s.start
		for joined = s.appendUnescaped(nil, segment, start); continued; joined = s.appendUnescaped(joined, segment, start) {
			s.joinIndexes, start = append(s.joinIndexes, len(joined)), s.next
			segment, commented, continued = s.readPhysicalLine()
		}
		s.text, s.offsets = string(joined), append(s.offsets, int32(start+len(segment)))
	}
	if commented && s.text != "" && !isSpace(s.text[len(s.text)-1]) {
		s.commentIndex = len(s.text)
	}
	return true
}

// readPhysicalLine returns the next line of the source without its comment or continuation mark.
func (s *scanner) readPhysicalLine() (segment string, commented, continued bool) {
	segment, _, ended := strings.Cut(s.source[s.next:], "\n")
	if s.next += len(segment); ended {
		s.next++
	}
	for from := 0; ; from++ {
		i := strings.IndexByte(segment[from:], '#')
		if i < 0 {
			break
		}
		if from += i; !endsInEscape(segment[:from]) {
			segment, commented = segment[:from], true
			break
		}
	}
	end := len(segment)
	for end > 0 && isSpace(segment[end-1]) {
		end--
	}
	if endsInEscape(segment[:end]) {
		return segment[:end-1], false, true
	}
	return segment, commented, false
}

func endsInEscape(text string) bool {
	return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
}

// appendUnescaped appends a segment that starts at offset and does not end in an unpaired backslash.
func (s *scanner) appendUnescaped(joined []byte, segment string, offset int) []byte {
	for i := 0; i < len(segment); i++ {
		s.offsets = append(s.offsets, int32(offset+i))
		if segment[i] == '\\' {
			if i++; segment[i] != '\\' && segment[i] != '#' && s.escapeIndex < 0 {
				s.escapeIndex = len(joined)
			}
		}
		joined = append(joined, segment[i])
	}
	return joined
}

// computePosition returns the position of byte i of the current line. Its cost is linear
// in the distance from the previous call's position.
func (s *scanner) computePosition(i int) Position {
	offset := s.start + i
	if len(s.offsets) > 0 {
		offset = int(s.offsets[i])
	}
	if offset < s.cursor {
		s.cursorAt.Line -= strings.Count(s.source[offset:s.cursor], "\n")
		s.cursor, s.cursorAt.Column = strings.LastIndexByte(s.source[:offset], '\n')+1, 1
	}
	passed := s.source[s.cursor:offset]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		s.cursorAt.Line += strings.Count(passed, "\n")
		passed, s.cursorAt.Column = passed[last+1:], 1
	}
	s.cursor = offset
	s.cursorAt.Column += utf8.RuneCountInString(passed)
	return s.cursorAt
}

// skipWhile returns the index of the first byte at or after i that does not match.
func skipWhile(text string, i int, matches func(byte) bool) int {
	for i < len(text) && matches(text[i]) {
		i++
	}
	return i
}

func isWordByte(c byte) bool { return !isSpace(c) }
