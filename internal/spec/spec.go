// Package spec compiles the tags of a struct into the plan that decodes,
// checks, encodes and describes it, so that a field is declared once.
//
//	json:"key"            the key; ",omitzero" leaves a default value out when encoding
//	json:",inline"        an embedded struct whose keys belong to the outer one
//	default:"4"           the value when no layer writes the key
//	range:"1..1024"       the bounds of a number
//	enum:"a,b"            the choices of a string, read in any letter case
//	format:"name"         the Format of a string
//	spec:"key"            the field that holds the key of a mapping's entry
//	keys:"name"           makes a slice of structs a mapping, with keys of that Format
//
// The first field of a mapping's entry contains the key. If the only other field
// has no json tag, it contains the whole value. On a list, the tags apply to the
// items. A pointer to a number or boolean is nil when unset; so is an empty
// text that has no default.
package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/tree"
)

// Format is a kind of string. Strings are trimmed unless Verbatim.
type Format struct {
	// Name is what the tag calls it.
	Name string
	// Check validates a string. An error that is a diag.Diagnostic supplies Cause and Fix separately.
	Check func(text string) error
	// Normalize returns the canonical form of a string that was read.
	Normalize func(text string) string
	// Number lets a JSON number represent the string, and converts it.
	Number func(text string) string
	// AcceptsShorthand lets a boolean represent the text, and one item for a list.
	AcceptsShorthand bool
	// Fold makes keys that differ only in letter case the same key.
	Fold     bool
	Verbatim bool
	// Raw makes the string the JSON text of a mapping that no plan describes. Layers merge it by key.
	Raw bool
	// Multiline rejects a scalar whose line breaks YAML has folded.
	Multiline bool
}

// Kind is the shape of a Value.
type Kind uint8

// The shapes. A Mapping has keys that the user chooses; an Object has Fields.
const (
	Bool Kind = iota
	Int
	Float
	Text
	List
	Object
	Mapping
)

// Value is the plan for one value.
type Value struct {
	Kind     Kind
	Type     reflect.Type
	Pointer  bool
	Default  string
	Min, Max float64
	Enum     []string
	Format   *Format
	// Elem is the plan for the items of a List or the values of a Mapping.
	Elem *Value
	// Keys is the format of a Mapping's keys.
	Keys *Format
	// Fields are an Object's, including those of inline structs.
	Fields []*Field

	optional    bool // an empty text means unset
	isBareEntry bool // an entry's second field is its value
	hasRange    bool
	members     []*Field // Fields, but with each inline struct as one member
	byKey       map[string]*Field
	defaults    reflect.Value // an Object with every default set
}

// Field is one key of an Object.
type Field struct {
	*Value
	Key string
	// Owner and Name specify where the field is declared, to find its doc comment.
	Owner reflect.Type
	Name  string

	id          uint // among all the fields of a plan
	index       []int
	inline      bool
	inlineIDs   []uint // of the inline structs that contain the field
	omitDefault bool
}

// Compile returns the plan for T. It panics on a wrong tag, which is a
// programming error that every test shows.
func Compile[T any](formats []Format) *Value {
	c := compiler{formats: formats, objects: map[reflect.Type]*Value{}}
	return c.compileObject(reflect.TypeFor[T]())
}

type compiler struct {
	formats []Format
	objects map[reflect.Type]*Value
	fields  uint
}

func (c *compiler) lookupFormat(name string) *Format {
	for i := range c.formats {
		if c.formats[i].Name == name {
			return &c.formats[i]
		}
	}
	panic("spec: no format " + name)
}

func (c *compiler) compileValue(t reflect.Type, tag reflect.StructTag) *Value {
	if t.Kind() == reflect.Struct {
		return c.compileObject(t)
	}
	v := &Value{Type: t, Pointer: t.Kind() == reflect.Pointer, Default: tag.Get("default")}
	if v.Pointer {
		t = t.Elem()
	}
	switch t.Kind() {
	case reflect.Bool:
		v.Kind = Bool
	case reflect.Int, reflect.Int64:
		v.Kind = Int
	case reflect.Float64:
		v.Kind = Float
	case reflect.String:
		v.Kind, v.optional, v.Format = Text, v.Default == "", c.lookupFormat(tag.Get("format"))
		if choices := tag.Get("enum"); choices != "" {
			v.Enum = strings.Split(choices, ",")
		}
	case reflect.Slice:
		c.compileCollection(v, tag)
	default:
		panic("spec: cannot read a " + t.String())
	}
	if v.Kind == Int || v.Kind == Float {
		if low, high, ok := strings.Cut(tag.Get("range"), ".."); ok {
			v.Min, v.Max, v.hasRange = mustParse(low), mustParse(high), true
		}
	}
	return v
}

func mustParse(number string) float64 {
	value, err := strconv.ParseFloat(number, 64)
	if err != nil {
		panic(fmt.Sprint("spec: ", err))
	}
	return value
}

func (c *compiler) compileCollection(v *Value, tag reflect.StructTag) {
	item := v.Type.Elem()
	v.Kind = List
	if keys, ok := tag.Lookup("keys"); ok {
		v.Kind, v.Keys = Mapping, c.lookupFormat(keys)
		if v.isBareEntry = item.NumField() == 2 && item.Field(1).Tag.Get("json") == ""; v.isBareEntry {
			item, tag = item.Field(1).Type, cmp.Or(item.Field(1).Tag, reflect.StructTag(`format:"`+tag.Get("format")+`"`))
		}
	}
	if v.Elem = c.compileValue(item, tag); v.Elem.Kind == Text {
		v.Elem.optional = false
	}
}

func (c *compiler) compileObject(t reflect.Type) *Value {
	if v, ok := c.objects[t]; ok {
		return v
	}
	v := &Value{Kind: Object, Type: t, byKey: make(map[string]*Field, t.NumField()), defaults: reflect.New(t).Elem()}
	c.objects[t] = v
	for i := range t.NumField() {
		declared := t.Field(i)
		key, option, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if key == "-" || declared.Tag.Get("spec") == "key" {
			continue
		}
		f := &Field{
			Value: c.compileValue(declared.Type, declared.Tag), Key: key, Owner: t, Name: declared.Name,
			index: []int{i}, inline: option == "inline", omitDefault: option == "omitzero",
		}
		f.id = c.fields
		c.fields++
		f.setDefault(v.defaults.Field(i))
		v.members = append(v.members, f)
		if !f.inline {
			v.Fields = append(v.Fields, f)
			continue
		}
		for _, inner := range f.Fields {
			promoted := *inner
			promoted.index, promoted.inlineIDs = append([]int{i}, inner.index...), append([]uint{f.id}, inner.inlineIDs...)
			v.Fields = append(v.Fields, &promoted)
		}
	}
	for _, f := range v.Fields {
		v.byKey[f.Key] = f
	}
	return v
}

func (v *Value) setDefault(to reflect.Value) {
	if v.Kind == Object {
		to.Set(v.defaults)
	} else if v.Default != "" {
		if v.Pointer || v.Kind >= List || !v.setScalar(&tree.Node{Kind: tree.Plain, Text: v.Default}, to) {
			panic("spec: wrong default " + v.Default)
		}
	}
}

// Field returns the plan for a key of an Object, or nil.
func (v *Value) Field(key string) *Field { return v.byKey[key] }

// CopyDefaults returns a T with the defaults of its tags. The plan must be T's.
func CopyDefaults[T any](v *Value) T { return *v.defaults.Addr().Interface().(*T) }

func (v *Value) listKeyNames() []string {
	names := make([]string, len(v.Fields))
	for i, f := range v.Fields {
		names[i] = f.Key
	}
	return names
}

// normalizeKey returns a mapping's key in the form in which keys are compared.
func (v *Value) normalizeKey(key string) string {
	if v.Keys.Fold {
		return strings.ToLower(key)
	}
	return key
}

// selectEntryValue returns the part of a mapping's entry that Elem describes.
func (v *Value) selectEntryValue(entry reflect.Value) reflect.Value {
	if v.isBareEntry {
		return entry.Field(1)
	}
	return entry
}

// indexEntries maps the keys of a mapping to their entries.
func (v *Value) indexEntries(mapping reflect.Value, into map[string]int) {
	for i := range mapping.Len() {
		into[v.normalizeKey(mapping.Index(i).Field(0).String())] = i
	}
}
