package confmap

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gco-io/gcoslurm/internal/secret"
)

// maxInputBytes limits the total size of a file and the files that it includes.
const maxInputBytes = 8 << 20

// Parse reads a file by Slurm's syntax rules; [Check] validates its keys and values.
// It continues after a syntax error, and never returns a nil File.
//
// name is used in positions. includes is the directory of the file, or nil. An absolute
// Include path is resolved by trying each of its suffixes in that directory. Use
// the file system of an [os.Root], so that a symbolic link cannot lead out of it.
func Parse(kind Kind, name string, data []byte, includes fs.FS) (*File, []Problem) {
	p := parser{file: &File{Kind: kind, Name: name}, includes: includes, name: name, remainingBytes: maxInputBytes}
	p.parseFile(name, data)
	return p.file, p.sortedProblems()
}

type parser struct {
	collector
	file *File
	// pairs is the backing array of the lines, which saves an allocation for each.
	pairs []Pair

	name           string
	includes       fs.FS
	remainingBytes int      // of maxInputBytes
	includeCount   int      // Include lines followed so far
	includeStack   []string // the files being included, outermost first
	clusterName    string   // for %c in a path
}

// reportSkipped reports input that is not parsed, and marks the file as incomplete.
func (p *parser) reportSkipped(severity Severity, code Code, at Position, format string, args ...any) *pendingProblem {
	p.file.Incomplete = true
	return p.addAt(severity, code, at, format, args...)
}

func (p *parser) parseFile(name string, data []byte) {
	if secret.IsCredentialFile(name) || bytes.HasPrefix(data, []byte("-----BEGIN ")) { // a syntax error would quote the content
		p.reportSkipped(Warning, CodeInclude, Position{File: name}, "the file is a key or credential file, so it is not read").fixf("pass and include only Slurm's conf files")
		return
	}
	start := Position{File: name, Line: 1, Column: 1}
	if p.remainingBytes -= len(data); p.remainingBytes < 0 {
		p.reportSkipped(Error, CodeTooLarge, start, "the file and those it includes exceed the limit of %d MiB", maxInputBytes>>20)
		return
	}
	s := newScanner(name, p.decodeText(data, start))
	if lineFeedCount := strings.Count(s.source, "\n"); strings.Count(strings.TrimRight(s.source, whitespace), "\r") > 2*lineFeedCount {
		p.addAt(Error, CodeEncoding, start, "the lines end in a carriage return alone, so Slurm reads them as one line").fixf("save the file with Unix line endings")
		s.source = strings.ReplaceAll(s.source, "\r", "\n")
	}
	if i := strings.IndexByte(s.source, 0); i >= 0 {
		p.reportSkipped(Error, CodeEncoding, s.computePosition(i), "the file contains a NUL byte, so it is not text that Slurm can read").fixf("save it as UTF-8")
		return
	}
	for s.scanLine() {
		const include = "include"
		switch {
		case skipWhile(s.text, 0, isSpace) == len(s.text):
		case p.file.Kind == PlugstackConf:
			if words := strings.Fields(s.text); len(words) < 2 || !slices.Contains([]string{"required", "optional", include}, words[0]) {
				p.addAt(Warning, CodeSyntax, s.computePosition(0), "Slurm ignores this line").fixf("write required, optional or include, then a path")
			}
		case hasPrefixFold(s.text, include) && (len(s.text) == len(include) || isSpace(s.text[len(include)])):
			p.parseInclude(s, len(include))
		default:
			p.parseLine(s)
		}
	}
}

func (p *parser) decodeText(data []byte, start Position) string {
	switch text := string(data); {
	case strings.HasPrefix(text, "\ufeff"):
		p.addAt(Error, CodeEncoding, start, "the file starts with a byte order mark, which Slurm cannot read").fixf("save it as UTF-8 without one")
		return text[len("\ufeff"):]
	case strings.HasPrefix(text, "\xff\xfe"), strings.HasPrefix(text, "\xfe\xff"):
		p.addAt(Error, CodeEncoding, start, "the file is UTF-16, which Slurm cannot read").fixf("save it as UTF-8 without a byte order mark")
		text, _, _ = transform.String(xunicode.BOMOverride(transform.Nop), text) // invalid input becomes U+FFFD
		return text
	default:
		return text
	}
}

// parseLine reads the pairs of the current line. Its messages quote no input, since
// any part of a malformed line may be a password.
func (p *parser) parseLine(s *scanner) {
	if cap(p.pairs)-len(p.pairs) < 16 {
		p.pairs = make([]Pair, 0, min(16+len(s.source)/32, 512))
	}
	line := Line(p.pairs[len(p.pairs):])
	for i := skipWhile(s.text, 0, isSpace); i < len(s.text); i = skipWhile(s.text, i, isSpace) {
		pair, end, ok := p.parsePair(s, i, line)
		if !ok {
			return
		}
		line, i = append(line, pair), end
	}
	if len(line) <= cap(p.pairs)-len(p.pairs) {
		p.pairs = p.pairs[:len(p.pairs)+len(line)]
	} else {
		p.pairs = nil // append reallocated the line
	}
	p.file.Lines = append(p.file.Lines, line[:len(line):len(line)])
	if equalFoldASCII(line[0].Key, "ClusterName") {
		p.clusterName = line[0].Value
	}
	p.checkLineEscapes(s)
}

// parsePair reads Key=Value at index start, after the pairs in before.
func (p *parser) parsePair(s *scanner, start int, before Line) (pair Pair, end int, ok bool) {
	text := s.text
	keyEnd := skipWhile(text, start, isKeyByte)
	equals := skipWhile(text, keyEnd, isSpace)
	operator := equals < len(text) && strings.IndexByte("+-*/", text[equals]) >= 0
	if operator {
		equals++
	}
	if keyEnd == start || equals == len(text) || text[equals] != '=' {
		cause, fix := explainMissingEquals(s, text[start:keyEnd], before)
		p.reportSkipped(Error, CodeSyntax, s.computePosition(start), "%s", cause).fixf("%s", fix)
		return pair, 0, false
	}
	pair.Key, pair.KeyAt = text[start:keyEnd], s.computePosition(start)
	value := skipWhile(text, equals+1, isSpace)
	if value == len(text) {
		p.reportSkipped(Error, CodeSyntax, s.computePosition(equals), `nothing follows "="`).fixf(`give a value, write "" for an empty one, or remove the setting`)
		return pair, 0, false
	}
	end = skipWhile(text, value, isWordByte)
	pair.Value, pair.ValueAt = text[value:end], s.computePosition(value)
	if text[value] == '"' {
		inside, rest, closed := strings.Cut(text[value+1:], `"`)
		if closed && (rest == "" || isSpace(rest[0])) {
			pair.Value, end = inside, len(text)-len(rest)
		}
	}
	switch {
	case operator:
		p.addAt(Warning, CodeMisread, pair.KeyAt, `Slurm ignores the sign before "=" and replaces the earlier value`).fixf(`write the whole value after a plain "="`)
	case text[value] == '"' && len(pair.Value) == end-value && end == len(strings.TrimRight(text, whitespace)) && s.commentIndex < 0:
		p.addAt(Warning, CodeMisread, pair.ValueAt, `the quote is not closed at the end of the value, so Slurm keeps it as a character`).fixf(`close it, and write \# for a # inside`)
	case len(pair.Value) > 1 && text[value] == '\'' && text[end-1] == '\'':
		p.addAt(Warning, CodeMisread, pair.ValueAt, "Slurm keeps single quotes as part of the value").fixf("use double quotes or none")
	case text[value] != '"' && hasNonASCIISpace(pair.Value):
		p.addAt(Warning, CodeMisread, pair.ValueAt, "this value has a no-break or other special space, which does not end a value for Slurm").fixf("replace it with an ASCII space")
	case value > equals+1 && equals == keyEnd && startsWithKey(p.file.Kind, text[value:]):
		p.addAt(Warning, CodeMisread, pair.ValueAt, `Slurm reads this setting as the value of the key before it`).fixf(`write "" for an empty value`)
	}
	return pair, end, true
}

func hasNonASCIISpace(text string) bool {
	for _, r := range text {
		if r > unicode.MaxASCII && (unicode.IsSpace(r) || r == '\u200b') {
			return true
		}
	}
	return false
}

// explainMissingEquals returns the cause and the fix for text that starts with word and has no "=".
func explainMissingEquals(s *scanner, word string, before Line) (cause, fix string) {
	switch {
	case len(before) == 0 && equalFoldASCII(word, "include"):
		return "Include is not at the start of its line", "remove the leading whitespace"
	case len(before) == 0:
		return "Slurm cannot read this line", "write Key=Value, or start it with # to make it a comment"
	}
	switch value := before[len(before)-1].Value; {
	case strings.HasSuffix(value, ","):
		return spaceInListCause, spaceInListFix
	case strings.HasPrefix(value, `"`):
		return "the preceding value has no closing quote at its end", `close the quote, and write \# for a # inside`
	case len(s.joinIndexes) > 0:
		return "this is not Key=Value", "put a value with spaces in double quotes, and check the backslash that continues the line"
	}
	return "this is not Key=Value", "put a value with spaces in double quotes"
}

const spaceInListCause, spaceInListFix = "a space ends the value, so Slurm cannot read the rest of the list", "remove the space after the comma"

// checkLineEscapes reports comments, escapes and continuations that alter a value of a valid line.
func (p *parser) checkLineEscapes(s *scanner) {
	if s.escapeIndex >= 0 {
		p.addAt(Warning, CodeMisread, s.computePosition(s.escapeIndex), `Slurm drops this backslash`).fixf(`write \\ to keep it`)
	}
	for _, i := range s.joinIndexes {
		if i > 0 && !isSpace(s.text[i-1]) && s.text[i-1] != ',' && startsWithKey(p.file.Kind, s.text[i:]) {
			p.addAt(Warning, CodeMisread, s.computePosition(i), "the backslash on the line above appends this setting to the value there").fixf("remove the backslash")
			break
		}
	}
	if s.commentIndex >= 0 {
		p.addAt(Warning, CodeMisread, s.computePosition(s.commentIndex), `# starts a comment even inside a value, so the value ends here`).fixf(`write \# to keep it, or put a space before a comment`)
	}
}

// startsWithKey reports whether text starts with "Key=" for a key of any line of the file.
func startsWithKey(kind Kind, text string) bool {
	key, _, found := strings.Cut(text[:min(len(text), maxKeyLength)], "=")
	for scope := Global; found && scope < scopeCount; scope++ {
		if loadDefaultCatalog().findParameter(kind, scope, key) != nil {
			return true
		}
	}
	return false
}
