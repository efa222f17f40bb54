package docgen

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// schema is the part of JSON Schema draft 7 that the generator uses. Editors support that draft best.
type schema struct {
	Draft       string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Default     json.RawMessage    `json:"default,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Unique      bool               `json:"uniqueItems,omitempty"`
	Required    []string           `json:"required,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Patterns    map[string]bool    `json:"patternProperties,omitempty"`
	Others      any                `json:"additionalProperties,omitempty"` // false or a *schema
	If          *schema            `json:"if,omitempty"`
	Then        *schema            `json:"then,omitempty"`
	Else        *schema            `json:"else,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

var (
	scalarTypeNames = [...]string{spec.Bool: "boolean", spec.Int: "integer", spec.Float: "number"}
	blockTypes      = []string{"object", "null"}
	comments        = map[string]bool{"^_comment": true}
)

type schemaWriter struct {
	*Subject
	definitions map[string]*schema
}

// GenerateSchema returns the JSON Schema of a bare block or a cdk.json. The error names the fields that have no doc comment.
func (s *Subject) GenerateSchema() ([]byte, error) {
	w := schemaWriter{new(*s), map[string]*schema{}}
	block := w.buildValueSchema(s.Block)
	fields := w.definitions[s.Block.Type.Name()].Properties
	for _, mapping := range s.BuiltIn.Children {
		w.addBuiltInEntries(fields[mapping.Key], s.Block.Field(mapping.Key).Elem, mapping.Children)
	}
	for _, key := range s.RootKeys {
		fields[key] = &schema{Type: []string{"string"}}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(schema{
		Draft: "http://json-schema.org/draft-07/schema#", Title: "GCO's " + strings.Join(s.BlockPath, ".") + " block",
		Description: "The bare block, or a cdk.json that contains it. gcoslurm lint also checks the format of each string and the rules between values.",
		If:          &schema{Type: []string{"object"}, Required: []string{"context"}},
		Then:        &schema{Properties: map[string]*schema{"context": w.buildContextSchema()}},
		Else:        block, Definitions: w.definitions,
	})
	return out.Bytes(), errors.Join(err, errors.Join(w.undocumented...))
}

func (w schemaWriter) buildValueSchema(v *spec.Value) *schema {
	s := &schema{}
	switch v.Kind {
	case spec.Bool, spec.Int, spec.Float:
		s.Type = []string{scalarTypeNames[v.Kind]}
	case spec.Text:
		s.Type, s.Enum = listScalarTypes(v.Format), slices.Concat(v.Enum, w.Choices[v])
	case spec.List:
		s.Type, s.Items = []string{"array"}, w.buildValueSchema(v.Elem)
		if s.Unique = v.Elem.Kind == spec.Text && !v.Elem.Format.Raw && !acceptsSingleItem(v); acceptsSingleItem(v) {
			s.Type = append(s.Type, s.Items.Type...)
		}
	case spec.Object:
		s.AllOf = []*schema{w.buildObjectSchema(v)} // draft 7 ignores the sibling keywords of a $ref
	case spec.Mapping:
		return w.buildMappingSchema(v)
	}
	if isBounded(v) {
		s.Minimum, s.Maximum = &v.Min, &v.Max
	}
	return s
}

func listScalarTypes(f *spec.Format) []string {
	if f.Raw {
		return []string{"object"}
	}
	types := []string{"string"}
	if f.Number != nil {
		types = append(types, "number")
	}
	if f.AcceptsShorthand {
		types = append(types, "boolean")
	}
	return types
}

func newRef(name string) *schema { return &schema{Ref: "#/definitions/" + name} }

func (w schemaWriter) buildObjectSchema(v *spec.Value) *schema {
	name := v.Type.Name()
	if w.definitions[name] == nil {
		s := &schema{Type: blockTypes, Properties: map[string]*schema{}, Patterns: comments, Others: false}
		w.definitions[name] = s
		for _, f := range v.Fields {
			s.Properties[f.Key] = w.buildFieldSchema(f)
		}
	}
	return newRef(name)
}

func (w schemaWriter) buildFieldSchema(f *spec.Field) *schema {
	s := w.buildValueSchema(f.Value)
	s.Description, s.Default = w.lookupDoc(f), json.RawMessage(formatDefault(f.Value))
	note := func(label string, format *spec.Format) {
		if text := describeFormat(format); text != "" {
			s.Description += "\n" + label + ": " + text + "."
		}
	}
	note("Format", f.Format)
	if f.Kind == spec.Mapping || f.Kind == spec.Text && f.Format.Raw {
		s.Type = blockTypes
	}
	if f.Elem != nil {
		note("Names", f.Keys)
		note("Values", f.Elem.Format)
	}
	return s
}

func (w schemaWriter) buildMappingSchema(v *spec.Value) *schema {
	entry := w.buildValueSchema(v.Elem)
	if v.Elem.Kind == spec.Object {
		entry.Type = []string{"object"} // null cannot declare an entry
	}
	s := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Patterns: comments, Others: entry}
	for _, key := range w.SuggestedKeys[v] {
		name := v.Elem.Elem.Format.Name
		w.definitions[name], s.Properties[key] = entry, newRef(name)
	}
	return s
}

// addBuiltInEntries gives the entries that always exist their own defaults.
func (w schemaWriter) addBuiltInEntries(mapping *schema, plan *spec.Value, entries []tree.Node) {
	for _, entry := range entries {
		s := w.buildValueSchema(plan)
		s.Description, s.Properties = "Always exists. Your values are merged over its own defaults.", map[string]*schema{}
		for _, own := range entry.Children {
			s.Properties[own.Key] = &schema{Default: json.RawMessage(formatJSON(&own))}
		}
		s.Default = json.RawMessage(formatJSON(&entry))
		mapping.Properties[entry.Key] = s
	}
}

func formatJSON(n *tree.Node) string {
	text, _ := n.EncodeJSON() // the defaults are valid text
	return string(text)
}

// buildContextSchema describes the keys of a cdk.json that are read, and leaves all others free.
func (w schemaWriter) buildContextSchema() *schema {
	open := func() *schema { return &schema{Type: blockTypes, Properties: map[string]*schema{}} }
	context := open()
	block := ContextKey{Path: strings.Join(w.BlockPath, "."), Doc: "Slurm on Kubernetes, through the Slinky operator.", Plan: w.Block}
	for _, contextKey := range append([]ContextKey{block}, w.ContextKeys...) {
		at := context
		for key := range strings.SplitSeq(contextKey.Path, ".") {
			if key == AnyName {
				next := open()
				at.Patterns, at.Others, at = comments, next, next
				continue
			}
			if at.Properties[key] == nil {
				at.Properties[key] = open()
			}
			at = at.Properties[key]
		}
		if *at = (schema{Type: slices.Concat(contextKey.Types, []string{"null"})}); contextKey.Plan != nil {
			*at = *w.buildValueSchema(contextKey.Plan)
		} else if slices.Contains(contextKey.Types, "array") {
			at.Items = &schema{Type: []string{"string"}}
		}
		at.Description, at.Default = contextKey.Doc, json.RawMessage(contextKey.Default)
	}
	return context
}
