package docgen

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// Subject is the input of the schema and the reference.
type Subject struct {
	Block    *spec.Value
	Comments *Comments
	// BuiltIn is what the default block has beyond the defaults of its tags: entries of its mappings.
	BuiltIn tree.Node
	// Choices are those of a string that a rule checks, instead of an enum tag.
	Choices map[*spec.Value][]string
	// SuggestedKeys are keys of a mapping for editors to complete. Others stay allowed.
	SuggestedKeys map[*spec.Value][]string
	// RootKeys are what a bare block may hold beside its fields.
	RootKeys []string
	// BlockPath leads from the context of a cdk.json to the block, and ContextKeys are what else is read there.
	BlockPath   []string
	ContextKeys []ContextKey

	undocumented []error
}

// ContextKey is a value in the context of a cdk.json. It has a Plan or Types.
type ContextKey struct {
	// Path is dotted, with AnyName for a key that the user chooses.
	Path, Doc string
	Plan      *spec.Value
	// Types are those of JSON Schema; an array holds strings.
	Types []string
	// Default is JSON, or empty.
	Default string
}

// AnyName represents a key that the user chooses.
const AnyName = "NAME"

func (s *Subject) lookupDoc(f *spec.Field) string {
	name := f.Owner.Name() + "." + f.Name
	doc := s.Comments.Docs[name]
	if doc == "" {
		s.undocumented = append(s.undocumented, fmt.Errorf("%s needs a doc comment that starts with its name", name))
	}
	for _, choice := range f.Enum { // which keeps its letter case at the start of a sentence
		if strings.HasPrefix(strings.ToLower(doc), choice+" ") {
			return choice + doc[len(choice):]
		}
	}
	return doc
}

// formatDefault returns the default of a field as JSON, or "" when it is unset.
func formatDefault(v *spec.Value) string {
	switch {
	case v.Default != "" && v.Kind == spec.Text:
		return fmt.Sprintf("%q", v.Default)
	case v.Default != "":
		return v.Default
	case v.Pointer || v.Kind >= spec.Text || v.Min > 0:
		return ""
	case v.Kind == spec.Bool:
		return "false"
	}
	return "0"
}

func isBounded(v *spec.Value) bool { return v.Min < v.Max }

// acceptsSingleItem reports whether one item may represent the list.
func acceptsSingleItem(v *spec.Value) bool {
	return v.Kind == spec.List && v.Elem.Kind == spec.Text && v.Elem.Format.AcceptsShorthand
}

// describeFormat returns the rule for a string of the format, or is empty. It reads the rule
// from the error for an invalid string, so that the page and the diagnostics agree.
func describeFormat(f *spec.Format) string {
	if f == nil || f.Check == nil {
		return ""
	}
	for _, invalid := range []string{"0", "!:!"} {
		if err, hasRule := errors.AsType[format.RuleError](f.Check(invalid)); hasRule {
			return err.Rule
		}
	}
	return ""
}
