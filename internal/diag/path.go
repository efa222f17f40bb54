package diag

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gco-io/gcoslurm/internal/secret"
)

// Path is the list of keys from the context of a cdk.json to a value: helm,
// slurm, then the block's keys. A list item's key is its index, from 0.
type Path []string

// Key returns a new path with keys appended.
func (p Path) Key(keys ...string) Path { return slices.Concat(p, keys) }

// Contains reports whether other equals p or has p as a prefix.
func (p Path) Contains(other Path) bool {
	return len(other) >= len(p) && slices.Equal(p, other[:len(p)])
}

// String joins the keys with dots, for display.
func (p Path) String() string { return p.format(" ") }

// MarshalText is String with quotes around each key that contains a dot, so that UnmarshalText can split the keys.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.format(` ."`)), nil }

// UnmarshalText parses the result of MarshalText.
func (p *Path) UnmarshalText(data []byte) error {
	*p = nil
	for rest, more := string(data), len(data) > 0; more; {
		var key string
		if quoted, err := strconv.QuotedPrefix(rest); err == nil && quoted[0] == '"' {
			key, _ = strconv.Unquote(quoted)
			rest = strings.TrimPrefix(rest[len(quoted):], "...") // the mark of a truncated key
			if rest, more = strings.CutPrefix(rest, "."); !more && rest != "" {
				return fmt.Errorf("path %q has no dot after the quoted key %s", data, quoted)
			}
		} else if key, rest, more = strings.Cut(rest, "."); key == "" || strings.Contains(key, `"`) {
			return fmt.Errorf("path %q has an empty key or an unmatched quote", data)
		}
		*p = append(*p, key)
	}
	return nil
}

// format quotes each key that is empty, unprintable or has one of specialCharacters.
// It masks a secret in a key, and truncates a key of more than 256 bytes.
func (p Path) format(specialCharacters string) string {
	var text strings.Builder
	for i, key := range p {
		if i > 0 {
			text.WriteByte('.')
		}
		key = secret.MaskForMessage(key) // YAML may have parsed a conf line as a key
		if len(key) > 256 {
			key = secret.Quote(key)
		} else if key == "" || strings.ContainsAny(key, specialCharacters) || strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsPrint(r) }) {
			key = strconv.Quote(key)
		}
		text.WriteString(key)
	}
	return text.String()
}
