package tree_test

import (
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/tree"
)

func TestFoldedScalarsAndTextStart(t *testing.T) {
	for _, test := range []struct {
		value         string
		isFolded      bool
		expectedStart string
	}{
		{"|\n  a b\n  c\n", false, "f.yaml:3:3"},
		{"&x |2 # c\n\n   a\n", false, "f.yaml:3:3"},
		{">\n  a b\n  c\n", true, ""},
		{"!!str >-\n  a\n\n  b\n  c\n", true, ""},
		{">\n  a b\n", false, ""},
		{">\n  a b\n\n  c\n    d\n  e\n", false, ""},
		{"'a ''\n  b'\n", true, ""},
		{"'a b\n\n  c\n  '\n", false, ""},
		{"\"a \\\"\n  b\"\n", true, ""},
		{"\"a\\nb\\\n  \\ c\"\n", false, ""},
		{"a\n  b\n", true, ""},
		{"a b # c\n", false, ""},
	} {
		for _, encode := range []func(string) string{
			strings.Clone,
			func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			text := encode("first: [é é, &other 'x y']\nkey: " + test.value + "last: x\n")
			source, ds := tree.Parse("f.yaml", []byte(text))
			if ds != nil {
				t.Fatalf("%q: %v", text, ds)
			}
			node := source.Root.Get("key")
			if err, start := node.CheckNotFolded(), source.FindTextStart(node).String(); (err != nil) != test.isFolded || start != test.expectedStart {
				t.Errorf("%q: CheckNotFolded returns %v, and TextStart %q", text, err, start)
			}
		}
	}
}
