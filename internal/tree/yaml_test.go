package tree

import (
	"errors"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/diag"
)

func TestSyntaxErrorNamesNoBreakSpace(t *testing.T) {
	for text, expected := range map[string]string{
		"a:\u00a0true\nb:\n  c: 1\n":        "no-break space in line 1 ",
		"a:\n  b: 1\n \u00a0c: 2\n":         "no-break space in line 3 ",
		"a:\n  - b\n  -\u00a0c\nd: 1\n":     "no-break space in line 3 ",
		"# note:\u00a0x\na: b\u00a0c\nd: [": "; check the indentation",
		"a: b: c\nd:\u00a0e\n":              "; check the indentation",
	} {
		if _, ds := Parse("", []byte(text)); len(ds) != 1 || !strings.Contains(ds[0].Message, expected) {
			t.Errorf("%q: got %v, expected %q", text, ds, expected)
		}
	}
}

func TestYAMLDirectivesAndComments(t *testing.T) {
	for name, row := range map[string]struct {
		text     string
		expected diag.Code
	}{
		"version 1.1":       {text: "%YAML 1.1\n---\na: 1\n"},
		"version 1.2":       {text: "%YAML 1.2\n---\na: 1\n"},
		"after a comment":   {text: "# b\r\n%YAML  1.2 # c\r\n%TAG !e! tag:example.com,2000:\r\n---\r\na: 1\r\n"},
		"version 2.0":       {"%YAML 2.0\n---\na: 1\n", diag.CodeSyntax},
		"many directives":   {strings.Repeat("%TAG ! x\n", maxDirectives+2) + "---\na: 1\n", diag.CodeTooLarge},
		"too many keys":     {strings.Repeat("a: 1\n", MaxTokens/2+1), diag.CodeTooLarge},
		"too many comments": {"a:\n  b: 1\n" + strings.Repeat("#\n", MaxTokens), diag.CodeTooLarge},
	} {
		source, ds := Parse("", []byte(row.text))
		if row.expected != "" && !errors.Is(ds.Err(), row.expected) || row.expected == "" && (len(ds) > 0 || source.Root.Get("a").Text != "1") {
			t.Errorf("%s: got %v, expected %q", name, ds, row.expected)
		}
	}
}
