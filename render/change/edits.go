package change

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// editFinder lists the edits between two values of the block. It reads the
// field tags, so it also finds a key that has no rule.
type editFinder struct {
	path slurmconfig.Path
	// pattern is the path inside the block, with ".*" in place of each entry name.
	pattern string
	// entries holds the old and new value of each enclosing mapping entry.
	entries [][2]reflect.Value
	found   func(*edit)
}

func (f editFinder) newChildFinder(key string) editFinder {
	f.path, f.pattern = append(f.path, key), strings.TrimPrefix(f.pattern+"."+key, ".")
	return f
}

// newEntryFinder returns the finder for a mapping entry. before or after is invalid if the entry is added or removed.
func (f editFinder) newEntryFinder(name string, before, after reflect.Value) editFinder {
	f.path, f.pattern, f.entries = append(f.path, name), f.pattern+".*", append(f.entries, [2]reflect.Value{before, after})
	return f
}

// reportEdit reports an edit with its formatted values.
func (f editFinder) reportEdit(kind Edit, before, after string, values transition) {
	f.found(&edit{
		Class: Harmless, Path: slices.Clone(f.path), Edit: kind, Old: before, New: after,
		transition: values, pattern: trimWildcards(f.pattern), entries: slices.Clone(f.entries),
	})
}

// trimWildcards removes the trailing entry names, since a mapping's rule also covers its entries.
func trimWildcards(pattern string) string { return strings.TrimRight(pattern, ".*") }

// findEntries returns the old and new value of the edit's enclosing entry of type T. Each is nil if missing.
func findEntries[T any](e *edit) (before, after *T) {
	convert := func(entry reflect.Value) (typed *T) {
		if entry.IsValid() {
			typed, _ = reflect.TypeAssert[*T](entry.Addr())
		}
		return typed
	}
	for _, pair := range e.entries {
		before, after = cmp.Or(before, convert(pair[0])), cmp.Or(after, convert(pair[1]))
	}
	return before, after
}

func (f editFinder) compareValues(before, after reflect.Value, tag reflect.StructTag) {
	switch _, isMapping := tag.Lookup("keys"); {
	case isMapping:
		f.compareMappings(before, after, tag)
	case before.Kind() == reflect.Struct:
		f.compareFields(before, after)
	default:
		key, format := f.path[len(f.path)-1], tag.Get("format")
		f.reportEdit(Changed, formatValue(before, key, format), formatValue(after, key, format), transition{formatRaw(before), formatRaw(after)})
	}
}

func (f editFinder) compareFields(before, after reflect.Value) {
	for i := range before.NumField() {
		a, b := before.Field(i), after.Field(i)
		if isEqual(a, b) {
			continue
		}
		switch field := before.Type().Field(i); {
		case field.Type == reflect.TypeFor[slurmconfig.Machine]() && (a.IsZero() || b.IsZero()):
			// The partition changed between the short and long form, which its node_sets key reports.
		case field.Anonymous:
			f.compareFields(a, b)
		case parseJSONKey(field) != "-":
			f.newChildFinder(parseJSONKey(field)).compareValues(a, b, field.Tag)
		}
	}
}

func parseJSONKey(field reflect.StructField) string {
	if field.Tag.Get("spec") == "key" {
		return "-"
	}
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

// compareMappings compares slices whose entries have their name in the first field.
func (f editFinder) compareMappings(before, after reflect.Value, tag reflect.StructTag) {
	getEntryName := func(mapping reflect.Value, i int) string { return mapping.Index(i).Field(0).String() }
	unmatched := make(map[string]int, before.Len())
	for i := range before.Len() {
		unmatched[getEntryName(before, i)] = i
	}
	last, reordered := -1, false
	for i := range after.Len() {
		j, kept := unmatched[getEntryName(after, i)]
		if !kept {
			f.newEntryFinder(getEntryName(after, i), reflect.Value{}, after.Index(i)).reportAdded(after.Index(i), tag)
			continue
		}
		delete(unmatched, getEntryName(after, i))
		last, reordered = j, reordered || j < last
		if a, b := before.Index(j), after.Index(i); !isEqual(a, b) {
			f.newEntryFinder(getEntryName(after, i), a, b).compareEntries(a, b, tag)
		}
	}
	for i := range before.Len() {
		if _, removed := unmatched[getEntryName(before, i)]; removed {
			text, raw := formatEntry(before.Index(i), tag)
			f.newEntryFinder(getEntryName(before, i), before.Index(i), reflect.Value{}).reportEdit(Removed, text, "", transition{from: raw})
		}
	}
	if reordered {
		f.reportEdit(Reordered, "", "", transition{})
	}
}

// findValueTag returns the tag of an entry that consists of a name and one value.
func findValueTag(entry reflect.Value, mappingTag reflect.StructTag) (tag reflect.StructTag, hasValue bool) {
	if entry.NumField() != 2 || parseJSONKey(entry.Type().Field(1)) != "" {
		return "", false
	}
	return cmp.Or(entry.Type().Field(1).Tag, reflect.StructTag(`format:"`+mappingTag.Get("format")+`"`)), true
}

func (f editFinder) compareEntries(before, after reflect.Value, mappingTag reflect.StructTag) {
	if tag, hasValue := findValueTag(before, mappingTag); hasValue {
		f.compareValues(before.Field(1), after.Field(1), tag)
	} else {
		f.compareFields(before, after)
	}
}

// reportAdded reports a new entry. An entry marked absent deletes an object created outside the block, so it is reported at that key.
func (f editFinder) reportAdded(entry reflect.Value, mappingTag reflect.StructTag) {
	if absent := entry.FieldByName("Absent"); absent.IsValid() && absent.Bool() {
		f.newChildFinder("absent").reportEdit(Changed, "false", "true", transition{"false", "true"})
		return
	}
	// The normal QOS and the root account exist, and have jobs, before a block declares them.
	if name := entry.Field(0).String(); f.pattern == "accounting.qos.*" && name == slurmconfig.NormalQOS || f.pattern == "accounting.accounts.*" && name == slurmconfig.RootAccount {
		implicit := reflect.New(entry.Type()).Elem()
		if implicit.Field(0).SetString(name); !isEqual(implicit, entry) {
			f.compareFields(implicit, entry)
			return
		}
	}
	text, raw := formatEntry(entry, mappingTag)
	f.reportEdit(Added, "", text, transition{to: raw})
	if user, ok := entry.Addr().Interface().(*slurmconfig.User); ok {
		for i := range user.Accounts {
			if association := &user.Accounts[i]; association.Absent {
				value := reflect.ValueOf(association).Elem()
				f.newChildFinder("accounts").newEntryFinder(association.Name, reflect.Value{}, value).reportAdded(value, "")
			}
		}
	}
}

// isEqual is reflect.DeepEqual for values of one type, except that an empty slice or map equals nil.
func isEqual(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return a.Elem().Type() == b.Elem().Type() && isEqual(a.Elem(), b.Elem())
	case reflect.Struct:
		return areElementsEqual(a.NumField(), a, b, reflect.Value.Field)
	case reflect.Slice, reflect.Array:
		return a.Len() == b.Len() && areElementsEqual(a.Len(), a, b, reflect.Value.Index)
	case reflect.Map:
		for entry := a.MapRange(); entry.Next(); {
			if other := b.MapIndex(entry.Key()); !other.IsValid() || !isEqual(entry.Value(), other) {
				return false
			}
		}
		return a.Len() == b.Len()
	case reflect.String:
		return a.String() == b.String()
	}
	return a.Equal(b)
}

func areElementsEqual(n int, a, b reflect.Value, element func(reflect.Value, int) reflect.Value) bool {
	for i := range n {
		if !isEqual(element(a, i), element(b, i)) {
			return false
		}
	}
	return true
}
