package confmap

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gco-io/gcoslurm/internal/ascii"
)

// Kind identifies one of Slurm's file formats.
type Kind uint8

// The files that this package supports.
const (
	SlurmConf Kind = iota
	SlurmdbdConf
	CgroupConf
	GresConf
	TopologyConf
	AcctGatherConf
	BurstBufferConf
	HelpersConf
	JobContainerConf
	MPIConf
	OCIConf
	// PlugstackConf has no Key=Value pairs, so [Parse] checks it and returns no lines.
	PlugstackConf
	kindCount
)

// String returns the file's default name.
func (k Kind) String() string {
	if k >= kindCount {
		return "Kind(" + strconv.Itoa(int(k)) + ")"
	}
	return standardFiles[k].Name
}

// KindOf returns the kind of file that a name ends in, such as "etc/extras.slurmdbd.conf".
// A plugin's file must have exactly its default base name.
func KindOf(fileName string) (Kind, bool) {
	for kind := range kindCount {
		if start := len(fileName) - len(kind.String()); start >= 0 && equalFoldASCII(fileName[start:], kind.String()) &&
			(kind <= TopologyConf || start == 0 || fileName[start-1] == '/' || fileName[start-1] == '\\') {
			return kind, true
		}
	}
	return 0, false
}

// Pair is one Key=Value.
type Pair struct {
	// Key has the letter case of the file. Value is what Slurm reads, without quotes and escapes.
	Key, Value     string
	KeyAt, ValueAt Position
	// Origin is the caller's own tag. This package copies it and never reads it.
	Origin int
}

// Line is one logical line. A global setting has one pair; a record, such as a
// NodeName= or PartitionName= line, has more.
type Line []Pair

// Get returns the last pair of the line that has key, which is the one that Slurm uses.
func (l Line) Get(key string) (Pair, bool) {
	if p := l.find(key); p != nil {
		return *p, true
	}
	return Pair{}, false
}

func (l Line) find(key string) *Pair {
	for i := len(l) - 1; i >= 0; i-- {
		if equalFoldASCII(l[i].Key, key) {
			return &l[i]
		}
	}
	return nil
}

// String returns the line as text, without a line ending.
func (l Line) String() string {
	var b strings.Builder
	b.Grow(l.estimateSize())
	l.write(&b)
	return b.String()
}

// estimateSize returns the length of the line and its line ending, if no value needs quotes.
func (l Line) estimateSize() (bytes int) {
	for i := range l {
		bytes += len(l[i].Key) + len(l[i].Value) + 2
	}
	return bytes
}

func (l Line) write(b *strings.Builder) {
	for i := range l {
		if i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(l[i].Key)
		b.WriteByte('=')
		writeValue(b, l[i].Value)
	}
}

// File is a conf file with its includes inlined.
type File struct {
	Kind Kind
	// Name is the position of a problem with the whole file.
	Name  string
	Lines []Line
	// Incomplete is set by [Parse] if it could not read a line or an included
	// file. [Check] then reports nothing as missing.
	Incomplete bool
}

// String returns text that parses back to the same pairs, provided that
// [FormatValue] accepts each value or [Parse] read it without a problem.
func (f *File) String() string {
	size := 0
	for _, line := range f.Lines {
		size += line.estimateSize()
	}
	var b strings.Builder
	b.Grow(size)
	for _, line := range f.Lines {
		line.write(&b)
		b.WriteByte('\n')
	}
	return b.String()
}

// FormatValue quotes and escapes text so that Slurm reads it unchanged. It returns an error
// if that is impossible. The error never quotes text, which may be a secret.
func FormatValue(text string) (string, error) {
	if isLiteralValue(text) {
		return text, nil
	}
	if !utf8.ValidString(text) {
		return "", errors.New("the value is not valid UTF-8")
	}
	for _, r := range text {
		if unicode.IsControl(r) || r == '\u2028' || r == '\u2029' {
			return "", fmt.Errorf("the value has the control character or line break %U, which a conf line cannot contain", r)
		}
	}
	if strings.HasPrefix(text, `"`) {
		return "", errors.New("the value starts with a double quote, which Slurm reads as quoting and cannot escape")
	}
	if strings.Contains(text, `"`) && strings.Contains(text, " ") {
		return "", errors.New("the value has both a space and a double quote, and Slurm cannot escape a quote inside quotes")
	}
	var b strings.Builder
	writeValue(&b, text)
	return b.String(), nil
}

func isLiteralValue(text string) bool {
	for i := range len(text) {
		if c := text[i]; c <= '#' || c == '\\' || c > '~' {
			return false
		}
	}
	return text != ""
}

func writeValue(b *strings.Builder, text string) {
	if isLiteralValue(text) {
		b.WriteString(text)
		return
	}
	quoted := text == "" || strings.ContainsAny(text, whitespace)
	if quoted {
		b.WriteByte('"')
	}
	for i := range len(text) {
		switch text[i] {
		case '#', '\\':
			b.WriteByte('\\')
		case '\n': // would start a new line
			b.WriteByte(' ')
			continue
		}
		b.WriteByte(text[i])
	}
	if quoted {
		b.WriteByte('"')
	}
}

// whitespace lists the characters of C's isspace.
const whitespace = " \t\n\v\f\r"

func isSpace(c byte) bool { return c == ' ' || c-'\t' < 5 }

func isDigit(c byte) bool { return c-'0' < 10 }

func isKeyByte(c byte) bool {
	return ascii.ToLowerByte(c)-'a' < 26 || isDigit(c) || c == '_' || c == '.'
}
