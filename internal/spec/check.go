package spec

import (
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/suggest"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// Check reports, under the path root, every value of *value that violates its tags.
// Unless written is nil, it skips the other fields, which have their defaults.
// An inline struct that is all zero counts as not in use.
// contentBytes is the approximate size of the names and values that it checked.
func Check[T any](plan *Value, root diag.Path, value *T, written *Written) (diagnostics diag.Diagnostics, contentBytes int) {
	w := walker{root: root, written: written}
	w.checkObject(plan, reflect.ValueOf(value).Elem())
	return w.diagnostics, w.contentBytes
}

// describeExpected returns what a value must be, for a message.
func (v *Value) describeExpected() string {
	switch {
	case v.Kind == Bool:
		return "true or false"
	case v.Kind == Int:
		return "an integer" + v.describeBounds()
	case v.Kind == Float:
		return "a number" + v.describeBounds()
	case v.isRaw():
	case v.Enum != nil:
		return "one of " + strings.Join(v.Enum, ", ")
	case v.Kind == Text && v.Format.Number != nil:
		return "text or a number"
	case v.Kind == Text:
		return "text"
	case v.Kind == List && v.Elem.Kind == Text && v.Elem.Format.AcceptsShorthand:
		return "a value or a list of values"
	case v.Kind == List:
		return "a list"
	}
	return "a mapping"
}

func (v *Value) describeBounds() string {
	if !v.hasRange {
		return ""
	}
	return " from " + formatNumber(v.Min) + " to " + formatNumber(v.Max)
}

func formatNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

func (w *walker) checkValue(v *Value, value reflect.Value) {
	if v.Pointer {
		if value.IsNil() {
			return
		}
		value = value.Elem()
	}
	switch v.Kind {
	case Int:
		w.contentBytes += 1 + bits.Len64(uint64(value.Int()))/4
		w.checkRange(v, float64(value.Int()))
	case Float:
		w.contentBytes += 8
		w.checkRange(v, value.Float())
	case Text:
		if text := value.String(); text != v.Default || text == "" && !v.optional {
			w.contentBytes += 1 + len(text)
			w.checkText(v, text)
		}
	case Object:
		w.checkObject(v, value)
	case List:
		if value.Len() > 0 {
			w.checkList(v, value)
		}
	case Mapping:
		if value.Len() > 0 {
			w.checkMapping(v, value)
		}
	}
}

func (w *walker) checkRange(v *Value, number float64) {
	if inside := v.Min <= number && number <= v.Max; v.hasRange && !inside {
		cause := "the value must be " + v.describeExpected()
		if -1e15 < number && number < 1e15 {
			cause += ", not " + formatNumber(number)
		}
		w.reportDiagnostic(diag.Diagnostic{Code: diag.CodeOutOfRange, Cause: cause})
	}
}

func (w *walker) checkText(v *Value, text string) {
	if v.Enum != nil && !slices.Contains(v.Enum, text) {
		w.reportDiagnostic(diag.Diagnostic{Code: diag.CodeUnknownChoice, Cause: "the value must be " + v.describeExpected() + ", not " + secret.Quote(text), Suggestion: suggest.FindNearest(text, v.Enum)})
	} else if v.Format.Check != nil {
		w.reportFormatError(diag.CodeInvalidValue, v.Format.Check(text))
	}
}

func (w *walker) checkObject(v *Value, value reflect.Value) {
	for _, f := range v.members {
		switch {
		case f.Kind == Bool, w.written != nil && !w.written.has(f):
		case !f.inline:
			w.enter(step{key: f.Key})
			w.checkValue(f.Value, value.Field(f.index[0]))
			w.leave()
		case !value.Field(f.index[0]).IsZero():
			w.checkObject(f.Value, value.Field(f.index[0]))
		}
	}
}

func (w *walker) checkList(v *Value, list reflect.Value) {
	for i := range list.Len() {
		w.enter(step{index: i + 1})
		w.checkValue(v.Elem, list.Index(i))
		w.leave()
	}
	if v.Elem.Kind != Text || v.Elem.Format.AcceptsShorthand || v.Elem.Format.Raw {
		return
	}
	for _, duplicate := range tree.FindDuplicates(list.Len(), func(i int) string { return list.Index(i).String() }) {
		w.enter(step{index: duplicate + 1})
		w.reportDiagnostic(diag.Diagnostic{Code: diag.CodeRepeated, Cause: secret.Quote(list.Index(duplicate).String()) + " is listed twice", Fix: "keep one"})
		w.leave()
	}
}

func (w *walker) checkMapping(v *Value, mapping reflect.Value) {
	getKey := func(i int) string { return mapping.Index(i).Field(0).String() }
	for i := range mapping.Len() {
		w.contentBytes += 1 + len(getKey(i))
		w.enter(step{key: getKey(i)})
		if v.Keys.Check != nil {
			w.reportFormatError(diag.CodeInvalidName, v.Keys.Check(getKey(i)))
		}
		w.checkValue(v.Elem, v.selectEntryValue(mapping.Index(i)))
		w.leave()
	}
	if mapping.Len() < 2 || w.written != nil && !v.Keys.Fold { // the parser rejects a repeated key, and layers merge by key
		return
	}
	for first, duplicate := range tree.FindDuplicates(mapping.Len(), func(i int) string { return v.normalizeKey(getKey(i)) }) {
		cause := secret.Quote(getKey(duplicate)) + " is declared twice"
		if getKey(first) != getKey(duplicate) {
			cause = secret.Quote(getKey(duplicate)) + " is the same as " + secret.Quote(getKey(first)) + " to Slurm, which ignores letter case"
		}
		w.enter(step{key: getKey(duplicate)})
		w.reportDiagnostic(diag.Diagnostic{Code: diag.CodeRepeated, Cause: cause, Fix: "keep one"})
		w.leave()
	}
}
