package change

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// formatEntry returns formatValue and formatRaw of a mapping entry that has a single value.
// text is "" for an entry with keys.
func formatEntry(entry reflect.Value, mappingTag reflect.StructTag) (text, raw string) {
	tag, hasValue := findValueTag(entry, mappingTag)
	if _, hasKeys := tag.Lookup("keys"); hasValue && !hasKeys {
		text = formatValue(entry.Field(1), entry.Field(0).String(), tag.Get("format"))
	}
	if hasValue {
		raw = formatRaw(entry.Field(1))
	}
	return text, raw
}

// formatValue formats a value on one line, with secrets masked.
func formatValue(value reflect.Value, key, formatName string) string {
	switch value = reflect.Indirect(value); {
	case !value.IsValid() || value.Kind() == reflect.String && value.Len() == 0:
		return "unset"
	case value.Kind() == reflect.String && (formatName == "pod-template" || formatName == "manifest"): // may contain secrets
		return format.Pluralize(value.Len(), "byte")
	case formatName == "script" || formatName == "file":
		return format.Pluralize(strings.Count(strings.TrimSuffix(value.String(), "\n"), "\n")+1, "line")
	case value.Kind() == reflect.Slice:
		return formatList(value, key, formatName)
	case value.Kind() != reflect.String:
		return fmt.Sprint(value)
	}
	text := value.String()
	if strings.HasSuffix(formatName, "-value") && secret.MayContainSecret(key, text) {
		return "********"
	}
	if len(text) > 200 || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return secret.Quote(text)
	}
	return text
}

func formatList(list reflect.Value, key, formatName string) string {
	if formatName == "ssh-key" || formatName == "manifest" || list.Type().Elem().Kind() == reflect.Struct {
		return format.Pluralize(list.Len(), "item")
	}
	if strings.HasSuffix(formatName, "-value") { // Slurm reads one string, and a password may contain a comma
		return formatValue(reflect.ValueOf(formatRaw(list)), key, formatName)
	}
	items := make([]string, list.Len())
	for i := range items {
		items[i] = formatValue(list.Index(i), key, formatName)
	}
	return "[" + tree.FormatNames(items) + "]"
}

// formatRaw returns a scalar, or a list joined by commas, unmasked. It is only for conditions, never for output.
func formatRaw(value reflect.Value) string {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Invalid, reflect.Struct:
		return ""
	case reflect.Slice:
		items := make([]string, value.Len())
		for i := range items {
			items[i] = formatRaw(value.Index(i))
		}
		return strings.Join(items, ",")
	}
	return fmt.Sprint(value)
}
