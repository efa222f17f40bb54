package spec

import (
	"reflect"
	"strconv"

	"github.com/gco-io/gcoslurm/internal/tree"
)

// Encode returns a layer that turns *base into *value. It leaves out what is
// the same in both: everywhere when minimal, else for ",omitzero" fields.
func Encode[T any](plan *Value, value, base *T, minimal bool) tree.Node {
	n, _ := encoder{minimal}.encode(plan, reflect.ValueOf(value).Elem(), reflect.ValueOf(base).Elem())
	return n
}

type encoder struct{ minimal bool }

func (e encoder) encode(v *Value, value, base reflect.Value) (n tree.Node, changed bool) {
	switch v.Kind {
	case Object:
		n.Kind = tree.Object
		changed = e.encodeFields(v, value, base, &n)
		return n, changed
	case Mapping:
		return e.encodeMapping(v, value, base)
	case List:
		n.Kind = tree.List
		for i := range value.Len() {
			item, _ := e.encode(v.Elem, value.Index(i), v.Elem.defaultValue())
			n.Children = append(n.Children, item)
		}
		if value.Len() == 1 && v.Elem.Kind == Text && v.Elem.Format.AcceptsShorthand && e.minimal {
			n = n.Children[0]
		}
		return n, value.Len()+base.Len() > 0 && !reflect.DeepEqual(value.Interface(), base.Interface())
	}
	if v.isRaw() {
		if n = ParseRawObject(value.String()); n.Kind == tree.Null && value.Len() > 0 {
			n = v.encodeScalar(value) // decoding reports the invalid value
		}
		return n, value.String() != base.String()
	}
	n = v.encodeScalar(value)
	baseValue := v.encodeScalar(base)
	return n, n.Kind != baseValue.Kind || n.Text != baseValue.Text
}

func (v *Value) encodeScalar(value reflect.Value) tree.Node {
	switch value = reflect.Indirect(value); {
	case !value.IsValid():
		return tree.Node{}
	case v.Kind == Bool:
		return tree.Node{Kind: tree.Bool, Text: strconv.FormatBool(value.Bool())}
	case v.Kind == Int:
		return tree.Node{Kind: tree.Number, Text: strconv.FormatInt(value.Int(), 10)}
	case v.Kind == Float:
		return tree.Node{Kind: tree.Number, Text: formatNumber(value.Float())}
	}
	return tree.Node{Kind: tree.String, Text: value.String()}
}

func (v *Value) defaultValue() reflect.Value {
	if v.Kind == Object {
		return v.defaults
	}
	return reflect.Zero(v.Type)
}

func (e encoder) encodeFields(v *Value, value, base reflect.Value, into *tree.Node) (anyChanged bool) {
	for _, f := range v.members {
		field, baseValue := value.Field(f.index[0]), base.Field(f.index[0])
		if f.inline {
			if !field.IsZero() && e.encodeFields(f.Value, field, baseValue, into) {
				anyChanged = true
			}
			continue
		}
		n, changed := e.encode(f.Value, field, baseValue)
		if n.Kind != tree.Null && (changed || !e.minimal && !f.omitDefault) {
			n.Key = f.Key
			into.Children = append(into.Children, n)
		}
		anyChanged = anyChanged || changed
	}
	return anyChanged
}

func (e encoder) encodeMapping(v *Value, value, base reflect.Value) (n tree.Node, anyChanged bool) {
	n.Kind = tree.Object
	known := make(map[string]int, base.Len())
	v.indexEntries(base, known)
	for i := range value.Len() {
		key, baseValue := value.Index(i).Field(0).String(), v.Elem.defaultValue()
		at, exists := known[v.normalizeKey(key)]
		if exists {
			baseValue = v.selectEntryValue(base.Index(at))
		}
		entry, changed := e.encode(v.Elem, v.selectEntryValue(value.Index(i)), baseValue)
		if changed = changed || !exists; changed || !e.minimal {
			entry.Key = key
			n.Children = append(n.Children, entry)
		}
		anyChanged = anyChanged || changed
	}
	return n, anyChanged
}
