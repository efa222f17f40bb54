package docgen

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// section is one table of keys.
type section struct {
	title, intro string
	// owner is the struct that declares the fields, but for those that it embeds.
	owner  reflect.Type
	fields []*spec.Field
}

type pageWriter struct {
	*Subject
	page strings.Builder
	// uses holds the paths of each struct. One with several is listed once, after the rest.
	uses   map[reflect.Type][]string
	shared []section
	forms  map[string]string
}

// GenerateReference returns the tables of every key, as Markdown. The error names the fields that have no doc comment.
func (s *Subject) GenerateReference() (string, error) {
	w := &pageWriter{Subject: new(*s), uses: map[reflect.Type][]string{}, forms: map[string]string{}}
	w.countUses(s.Block)
	w.writeSection(section{title: "Top level", owner: s.Block.Type, fields: s.Block.Fields}, "")
	for i := 0; i < len(w.shared); i++ { // a shared struct may add another
		w.writeSection(w.shared[i], w.shared[i].title+": ")
	}
	w.writeContextKeys()
	w.writeHeading("String formats", "", "Format", "Rule")
	for _, name := range slices.Sorted(maps.Keys(w.forms)) {
		w.writeRow(name, escapeMarkdown(w.forms[name]))
	}
	return w.page.String(), errors.Join(w.undocumented...)
}

// findObject returns the Object that a value is or holds, or nil.
func findObject(v *spec.Value) *spec.Value {
	for v != nil && v.Kind != spec.Object {
		v = v.Elem
	}
	return v
}

func (w *pageWriter) countUses(object *spec.Value) {
	// addUse reports whether the path is new.
	addUse := func(t reflect.Type, path string) bool {
		isNew := !slices.Contains(w.uses[t], path)
		w.uses[t] = collections.Deduplicate(append(w.uses[t], path))
		return isNew
	}
	for _, f := range object.Fields {
		if f.Owner != object.Type {
			addUse(f.Owner, object.Type.Name())
		}
		if inner := findObject(f.Value); inner != nil && addUse(inner.Type, f.Owner.Name()+"."+f.Name) {
			w.countUses(inner)
		}
	}
}

func (w *pageWriter) isShared(t reflect.Type) bool { return len(w.uses[t]) > 1 }

// linkSharedSection returns a link to the one section of a struct that has several paths.
func (w *pageWriter) linkSharedSection(t reflect.Type, fields []*spec.Field) string {
	title := t.Name() + " keys"
	if !slices.ContainsFunc(w.shared, func(s section) bool { return s.owner == t }) {
		w.shared = append(w.shared, section{title, w.Comments.Docs[t.Name()], t, fields})
	}
	return formatLink(title, title)
}

// writeSection writes a table, then those of the blocks in it, whose titles start with prefix.
func (w *pageWriter) writeSection(s section, prefix string) {
	w.writeHeading(s.title, s.intro, "Key", "Type", "Default", "Description")
	inner := w.writeRows(s, "", prefix)
	if entries := w.BuiltIn.Get(s.title); entries != nil {
		w.writeBuiltInEntries(entries.Children, s.fields)
	}
	for _, next := range inner {
		w.writeSection(next, next.title+".")
	}
}

// writeRows lists a small block as dotted keys, and returns the blocks that need a section.
func (w *pageWriter) writeRows(s section, dotted, prefix string) (inner []section) {
	for i, f := range s.fields {
		if f.Owner != s.owner && w.isShared(f.Owner) {
			if i == 0 || s.fields[i-1].Owner != f.Owner {
				own := slices.DeleteFunc(slices.Clone(s.fields), func(other *spec.Field) bool { return other.Owner != f.Owner })
				w.writeRow(formatCode(dotted+"..."), "", "", "All the "+w.linkSharedSection(f.Owner, own)+".")
			}
			continue
		}
		key, kind, object := dotted+f.Key, w.describeType(f.Value), findObject(f.Value)
		switch {
		case object != nil && w.isShared(object.Type):
			kind += " of " + w.linkSharedSection(object.Type, object.Fields)
		case f.Kind == spec.Object && prefix != "":
			w.writeRow(formatCode(key), kind, "", escapeMarkdown(w.lookupDoc(f)))
			inner = append(inner, w.writeRows(section{owner: f.Type, fields: f.Fields}, key+".", prefix)...)
			continue
		case object != nil:
			next := section{title: prefix + key, owner: object.Type, fields: object.Fields}
			if kind = formatLink(kind, next.title); object != f.Value {
				next.intro = "Each entry has these keys."
			}
			inner = append(inner, next)
		}
		w.writeRow(formatCode(key), kind, formatCode(trimQuotes(formatDefault(f.Value))), escapeMarkdown(w.lookupDoc(f)))
	}
	return inner
}

// describeType names the type of a value, with its bounds or choices.
func (w *pageWriter) describeType(v *spec.Value) string {
	name := [...]string{spec.Bool: "boolean", spec.Int: "integer", spec.Float: "number", spec.Text: "text", spec.List: "list", spec.Object: "block", spec.Mapping: "mapping"}[v.Kind]
	switch {
	case isBounded(v):
		return name + ", " + strconv.FormatFloat(v.Min, 'f', -1, 64) + " to " + strconv.FormatFloat(v.Max, 'f', -1, 64)
	case v.Enum != nil:
		return formatCode(strings.Join(v.Enum, "`, `"))
	case v.Kind == spec.Text && v.Format.Raw:
		return "mapping"
	case v.Kind == spec.Text:
		return w.registerFormat(v.Format)
	case acceptsSingleItem(v):
		return "a value or a list"
	case v.Kind == spec.List:
		return "list of " + w.describeType(v.Elem)
	case v.Kind == spec.Mapping:
		return "{" + w.registerFormat(v.Keys) + ": " + w.describeType(v.Elem) + "}"
	}
	return name
}

func (w *pageWriter) registerFormat(f *spec.Format) string {
	text := describeFormat(f)
	if text == "" {
		return "text"
	}
	w.forms[f.Name] = text
	return f.Name
}

// writeBuiltInEntries writes the entries that always exist side by side, with the keys in which any has its own default.
func (w *pageWriter) writeBuiltInEntries(entries []tree.Node, fields []*spec.Field) {
	names := append([]string{"Key"}, collections.Map(entries, func(entry tree.Node) string { return formatCode(entry.Key) })...)
	w.writeTable("These entries always exist, with defaults of their own. Your values are merged over them.", names...)
	for _, f := range fields {
		cells, differs := []string{formatCode(f.Key)}, false
		for _, entry := range entries {
			value := formatDefault(f.Value)
			if own := entry.Get(f.Key); own != nil {
				value, differs = formatJSON(own), true
			}
			cells = append(cells, formatCode(trimQuotes(value)))
		}
		if differs {
			w.writeRow(cells...)
		}
	}
}

func (w *pageWriter) writeContextKeys() {
	w.writeHeading("Context keys of cdk.json", "These keys of `context` are read too. A bare block gets their defaults, but no quota.", "Key", "Type", "Default", "Description")
	words := strings.NewReplacer("string", "text", "array", "list")
	for _, contextKey := range w.ContextKeys {
		w.writeRow(formatCode(contextKey.Path), cmp.Or(words.Replace(strings.Join(contextKey.Types, " or ")), "block"), formatCode(trimQuotes(contextKey.Default)), escapeMarkdown(contextKey.Doc))
		if contextKey.Plan != nil {
			w.writeRows(section{owner: contextKey.Plan.Type, fields: contextKey.Plan.Fields}, contextKey.Path+".", contextKey.Path)
		}
	}
}

func (w *pageWriter) writeHeading(title, intro string, columns ...string) {
	fmt.Fprintf(&w.page, "\n## %s\n", title)
	w.writeTable(intro, columns...)
}

func (w *pageWriter) writeTable(intro string, columns ...string) {
	if intro != "" {
		fmt.Fprintf(&w.page, "\n%s\n", intro)
	}
	fmt.Fprintf(&w.page, "\n| %s |\n%s|\n", strings.Join(columns, " | "), strings.Repeat("|---", len(columns)))
}

func (w *pageWriter) writeRow(cells ...string) {
	fmt.Fprintf(&w.page, "| %s |\n", strings.Join(cells, " | "))
}

func formatCode(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

func trimQuotes(json string) string { return strings.Trim(json, `"`) }

// escapeMarkdown keeps Markdown from reading a doc comment as its own syntax.
var escapeMarkdown = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`).Replace

// formatLink points at a heading, by the anchor that GitHub gives it.
func formatLink(text, title string) string {
	return "[" + text + "](#" + strings.NewReplacer(".", "", ":", "", " ", "-").Replace(strings.ToLower(title)) + ")"
}
