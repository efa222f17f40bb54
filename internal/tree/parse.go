package tree

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
)

// DecodeText decodes a file as editors save it: UTF-8, or UTF-16 with a byte order mark.
func DecodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// Parse reads JSON or YAML, dropping the members whose key starts with "_comment".
// A ".json" file must be JSON; any other may be either. A diagnostic's Path starts at the file's root.
func Parse(name string, data []byte) (*Source, diag.Diagnostics) {
	b := builder{source: &Source{Name: name}}
	b.parse(data)
	return b.source, b.diagnostics
}

func (b *builder) parse(data []byte) bool {
	if len(data) > MaxBytes {
		return b.fail(diag.CodeTooLarge, Mark{}, fmt.Sprintf("the file is over the limit of %d MiB", MaxBytes>>20), checkFileFix)
	}
	data, err := DecodeText(data)
	if err != nil {
		return b.fail(diag.CodeSyntax, Mark{}, "the file is not text: "+err.Error(), "save it as UTF-8")
	}
	text := string(data)
	b.source.text = text
	if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
		return b.fail(diag.CodeSyntax, newOffsetMark(strings.IndexAny(text, "\x00\uFFFD")), "the file is not UTF-8 text at this position", "save it as UTF-8")
	}
	content := strings.TrimSpace(text)
	if content == "" { // probably a failed export, so the defaults would be a guess
		return b.fail(diag.CodeSyntax, Mark{}, "the file is empty", "write {} for the defaults")
	}
	if mustBeJSON := strings.EqualFold(path.Ext(b.source.Name), ".json"); mustBeJSON || content[0] == '{' {
		ok := b.checkTokenCount(jsonPunctuation) && b.parseJSON(data)
		if ok || mustBeJSON || b.diagnostics[len(b.diagnostics)-1].Code != diag.CodeSyntax {
			return ok
		}
		*b = builder{source: b.source}
	}
	return b.checkTokenCount(yamlPunctuation) && b.parseYAML(data)
}

// FitsAsJSON reports whether data is within the size limits that Parse has for JSON.
func FitsAsJSON(data []byte) bool {
	return len(data) <= MaxBytes && !exceedsTokenLimit(string(data), jsonPunctuation)
}

// FitsAsYAML is FitsAsJSON for YAML.
func FitsAsYAML(data []byte) bool {
	return len(data) <= MaxBytes && !exceedsTokenLimit(string(data), yamlPunctuation)
}

const (
	// Each JSON value and each YAML token or comment has one of these characters.
	jsonPunctuation = ",[{"
	// A colon counts twice, since the YAML library builds a node for the key too.
	yamlPunctuation = ",::-?[]{}\"'&*!|>#"

	checkFileFix = "check that it is the right file"
)

// exceedsTokenLimit counts before parsing, since the YAML library builds a whole document first.
func exceedsTokenLimit(text, punctuation string) bool {
	count := 0
	for i := 0; 2*len(text) > MaxTokens && i < len(punctuation); i++ {
		count += strings.Count(text, punctuation[i:i+1])
	}
	return count > MaxTokens
}

func (b *builder) checkTokenCount(punctuation string) bool {
	return !exceedsTokenLimit(b.source.text, punctuation) ||
		b.fail(diag.CodeTooLarge, Mark{}, fmt.Sprintf("the file has too many values, with over %d of the characters %s", MaxTokens, strings.Replace(punctuation, "::", ":", 1)), checkFileFix)
}

// builder is the state that the JSON and YAML readers share. Its bool results are false once parsing must stop.
type builder struct {
	source      *Source
	path        []step
	diagnostics diag.Diagnostics
}

// step is a mapping key or, if item is above 0, a list's 1-based index.
type step struct {
	key  string
	item int
}

// enter appends a container's child, which has the given key or index, to the path.
func (b *builder) enter(container Kind, key string, keyAt Mark, index int) bool {
	if len(key) > MaxKeyBytes {
		return b.fail(diag.CodeTooLarge, keyAt, fmt.Sprintf("the key is longer than %d bytes", MaxKeyBytes), "check its quotes, or split it if it lists hosts")
	}
	if b.path = append(b.path, step{key: key}); container == List {
		b.path[len(b.path)-1].item = index + 1
	}
	return true
}

func (b *builder) leave() { b.path = b.path[:len(b.path)-1] }

func (b *builder) buildPath(key string) diag.Path {
	keys := make(diag.Path, 0, len(b.path)+1)
	for _, s := range b.path {
		if s.item > 0 {
			s.key = strconv.Itoa(s.item - 1)
		}
		keys = append(keys, s.key)
	}
	return append(keys, key)
}

// fail records an error that stops parsing, and returns false.
func (b *builder) fail(code diag.Code, at Mark, cause, fix string) bool {
	b.diagnostics = append(b.diagnostics, diag.Compose(diag.Diagnostic{Severity: diag.Error, Code: code, Position: b.source.Position(at), Cause: cause, Fix: fix}))
	return false
}

func (b *builder) failTooDeep(at Mark) bool {
	return b.fail(diag.CodeTooLarge, at, fmt.Sprintf("the file nests deeper than %d levels", MaxDepth), "check its brackets and indentation")
}

func isComment(key string) bool { return strings.HasPrefix(key, "_comment") }

func (b *builder) checkDuplicateKeys(members []Node) {
	for first, duplicate := range FindDuplicates(len(members), func(i int) string { return members[i].Key }) {
		if len(b.diagnostics) == diag.MaxErrors {
			return
		}
		key := members[duplicate].Key
		b.fail(diag.CodeDuplicateKey, members[duplicate].KeyAt, "the key "+secret.Quote(key)+" occurs twice, and parsers differ on which one applies", "keep one")
		d := &b.diagnostics[len(b.diagnostics)-1]
		d.Path = b.buildPath(key)
		d.Related = []diag.Related{{Path: d.Path, Position: b.source.Position(members[first].KeyAt), Message: "first occurrence"}}
	}
}

// FindDuplicates yields, for each repeated name, the index of its first occurrence and that of the repeat.
func FindDuplicates(count int, name func(int) string) func(yield func(first, duplicate int) bool) {
	return func(yield func(int, int) bool) { yieldDuplicates(count, name, yield) }
}

func yieldDuplicates(count int, name func(int) string, yield func(first, duplicate int) bool) {
	// Most mappings are small, where a linear scan is faster than a map.
	var names [12]string
	if count <= len(names) {
		for i := range count {
			names[i] = name(i)
			for first := range i {
				if names[first] == names[i] {
					if !yield(first, i) {
						return
					}
					break
				}
			}
		}
		return
	}
	seen := make(map[string]int, count)
	for i := range count {
		if first, ok := seen[name(i)]; !ok {
			seen[name(i)] = i
		} else if !yield(first, i) {
			return
		}
	}
}
