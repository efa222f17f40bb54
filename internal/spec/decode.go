package spec

import (
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/suggest"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// Written is the set of fields that some layer writes, in any entry.
type Written struct{ bits [8]uint64 }

// add also adds the inline structs that contain f.
func (w *Written) add(f *Field) {
	w.bits[f.id/64] |= 1 << (f.id % 64)
	for _, id := range f.inlineIDs {
		w.bits[id/64] |= 1 << (id % 64)
	}
}

func (w *Written) has(f *Field) bool { return w.bits[f.id/64]&(1<<(f.id%64)) != 0 }

// Decode writes one layer of source, whose path is root, over *into.
// Objects and mappings merge by key,
// scalars and lists replace, and null in place of a block changes nothing.
// It reports unknown keys and wrong types; values are for Check, once all
// layers are in.
func Decode[T any](plan *Value, root diag.Path, source *tree.Source, layer *tree.Node, into *T, written *Written) diag.Diagnostics {
	w := walker{root: root, source: source, written: written}
	w.decodeValue(plan, layer, reflect.ValueOf(into).Elem())
	return w.diagnostics
}

func (w *walker) decodeValue(v *Value, n *tree.Node, to reflect.Value) {
	switch {
	case w.hasMaxErrors(), v.Kind >= Object && n.Kind == tree.Null:
	case v.isRaw() && n.Kind == tree.Object:
		decodeRawObject(n, to)
	case v.isRaw() && v.optional && n.Kind == tree.Null:
	case v.Kind == Object && n.Kind == tree.Object:
		w.decodeObject(v, n, to)
	case v.Kind == Mapping && n.Kind == tree.Object:
		w.decodeMapping(v, n, to)
	case v.Kind == List && n.Kind == tree.List:
		w.decodeList(v, n.Children, to)
	case v.Kind == List && n.IsScalar() && v.Elem.Kind == Text && v.Elem.Format.AcceptsShorthand:
		w.decodeList(v, []tree.Node{*n}, to)
	case v.Kind >= List || v.isRaw() || !v.setScalar(n, to):
		w.reportWrongType(v, n)
	case v.Kind == Text && v.Format.Multiline:
		if err := n.CheckNotFolded(); err != nil {
			d := diag.FromError(err)
			d.Code, d.Position = diag.CodeInvalidValue, w.source.Position(n.At)
			w.reportDiagnostic(d)
		}
	}
}

func (w *walker) reportWrongType(v *Value, n *tree.Node) {
	cause := "the value must be " + v.describeExpected() + ", not " + n.Describe()
	fix := ""
	unquoted := tree.Node{Kind: tree.Plain, Text: n.Text}
	switch {
	case v.isRaw():
	case n.Kind == tree.Null && v.Kind < Object:
		fix = "set a value or remove the key"
	case n.Kind == tree.Null:
		fix = "write {} for the defaults"
	case n.Kind == tree.String && v.Kind < Text && v.setScalar(&unquoted, reflect.New(v.Type).Elem()):
		fix = "remove the quotes"
	case n.IsScalar() && v.Kind == Text:
		fix = "put it in quotes"
	case n.IsScalar() && v.Kind == List:
		fix = "put it in [ ]"
	case n.IsScalar() && v.Kind == Mapping && v.Elem.Kind == Text:
		fix = "add a name, as in {NAME: ...}"
	case n.IsScalar() && v.Field("enabled") != nil:
		fix = "to enable or disable it, write {enabled: true} or {enabled: false}"
	}
	w.reportDiagnostic(diag.Diagnostic{Code: diag.CodeWrongType, Cause: cause, Fix: fix, Position: w.source.Position(n.At)})
}

func (w *walker) decodeObject(v *Value, n *tree.Node, to reflect.Value) {
	for i := range n.Children {
		child := &n.Children[i]
		w.enter(step{key: child.Key})
		if f := v.byKey[child.Key]; f != nil {
			w.written.add(f)
			w.decodeValue(f.Value, child, to.FieldByIndex(f.index))
		} else if !w.hasMaxErrors() {
			names := v.listKeyNames()
			p := diag.Diagnostic{Code: diag.CodeUnknownKey, Position: w.source.Position(child.KeyAt), Suggestion: suggest.FindNearest(child.Key, names), Cause: "unknown key " + secret.Quote(child.Key)}
			if p.Suggestion == "" {
				p.Fix = "the valid keys are " + strings.Join(names, ", ")
			}
			w.reportDiagnostic(p)
		}
		w.leave()
	}
}

func (w *walker) decodeMapping(v *Value, n *tree.Node, to reflect.Value) {
	existingIndexes := map[string]int{}
	v.indexEntries(to, existingIndexes)
	for i := range n.Children {
		child := &n.Children[i]
		at, exists := 0, false
		if len(existingIndexes) > 0 {
			at, exists = existingIndexes[v.normalizeKey(child.Key)]
		}
		if exists {
			// The same key in another letter case in this layer becomes its own entry, which Check rejects.
			delete(existingIndexes, v.normalizeKey(child.Key))
		} else {
			at = to.Len()
			if at == to.Cap() {
				to.Grow(len(n.Children) - i)
			}
			to.SetLen(at + 1)
			v.Elem.setDefault(v.selectEntryValue(to.Index(at)))
		}
		entry := to.Index(at)
		entry.Field(0).SetString(child.Key)
		w.enter(step{key: child.Key})
		if !exists && child.Kind == tree.Null {
			w.reportWrongType(v.Elem, child)
		} else {
			w.decodeValue(v.Elem, child, v.selectEntryValue(entry))
		}
		w.leave()
	}
}

func (w *walker) decodeList(v *Value, items []tree.Node, to reflect.Value) {
	to.SetZero()
	to.Grow(len(items))
	to.SetLen(len(items))
	for i := range items {
		v.Elem.setDefault(to.Index(i))
		w.enter(step{index: i + 1})
		w.decodeValue(v.Elem, &items[i], to.Index(i))
		w.leave()
	}
}

// setScalar stores n in to, and reports whether n is of the right type.
func (v *Value) setScalar(n *tree.Node, to reflect.Value) bool {
	if v.Pointer {
		to.Set(reflect.New(v.Type.Elem()))
		to = to.Elem()
	}
	numeric := n.Kind == tree.Number || n.Kind == tree.Plain
	switch {
	case v.Kind == Bool:
		value, ok := n.ParseBool()
		if ok {
			to.SetBool(value)
		}
		return ok
	case v.Kind == Int && numeric:
		// A number that overflows becomes the maximum, which is out of every range.
		value, err := strconv.ParseInt(n.Text, 10, to.Type().Bits())
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return false
		}
		to.SetInt(value)
		return true
	case v.Kind == Float && numeric:
		value, err := strconv.ParseFloat(n.Text, 64)
		if err != nil || math.IsNaN(value) {
			return false
		}
		to.SetFloat(value)
		return true
	case v.Kind == Text:
		text, ok := v.decodeText(n)
		if ok {
			to.SetString(text)
		}
		return ok
	}
	return false
}

func (v *Value) decodeText(n *tree.Node) (string, bool) {
	text, format := n.Text, v.Format
	switch {
	case format.Number != nil && (n.Kind == tree.Number || n.Kind == tree.Plain):
		text = format.Number(text)
	case n.Kind == tree.String, n.Kind == tree.Plain, n.Kind == tree.Bool && format.AcceptsShorthand:
	default:
		return "", false
	}
	if !format.Verbatim {
		text = strings.TrimSpace(text)
	}
	if format.Normalize != nil {
		text = format.Normalize(text)
	}
	for _, choice := range v.Enum {
		if strings.EqualFold(text, choice) {
			return choice, true
		}
	}
	return text, true
}
