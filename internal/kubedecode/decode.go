// Package kubedecode strictly decodes a positioned tree into Kubernetes API types. Slinky's CRDs
// preserve unknown fields in pod specs, so nothing else reports an error there before the operator
// fails to create the pod.
package kubedecode

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/quantity"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// Decode stores n in *target, and reports each unknown key, wrong type, invalid quantity and
// unknown enum value at its path under at. Such a value, and null, leave the target unchanged.
// Unquoted scalars have their YAML 1.1 types. It reports whether n is valid.
func Decode[T any](n *tree.Node, target *T, at diag.Reporter) bool {
	d := decoder{valid: true}
	d.decodeValue(n, reflect.ValueOf(target).Elem(), at)
	return d.valid
}

// DecodePatch is Decode for a strategic merge patch. It accepts the $patch directive, and requires
// a unique merge key in each item of a list that is merged by key.
func DecodePatch[T any](n *tree.Node, target *T, at diag.Reporter) bool {
	d := decoder{valid: true, isPatch: true}
	d.decodeValue(n, reflect.ValueOf(target).Elem(), at)
	return d.valid
}

const patchDirective = "$patch"

type decoder struct{ valid, isPatch bool }

func (d *decoder) fail(at diag.Reporter, code diag.Code, format string, args ...any) diag.Entry {
	d.valid = false
	return at.Errorf(code, format, args...)
}

func (d *decoder) decodeValue(node *tree.Node, target reflect.Value, at diag.Reporter) {
	if node.IsAbsent() {
		return
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	n := node.ResolvePlain()
	expected := ""
	switch value := target.Addr().Interface().(type) {
	case *resource.Quantity:
		if expected = "a quantity"; n.Kind == tree.String || n.Kind == tree.Number {
			d.decodeQuantity(n.Text, value, at)
			return
		}
	case *intstr.IntOrString:
		if expected = "an integer or a string"; n.IsScalar() && unmarshalNode(&n, value) {
			return
		}
	case json.Unmarshaler:
		if expected = "a valid " + target.Type().Name(); unmarshalNode(&n, value) {
			return
		}
	default:
		if expected = d.decodeByKind(&n, target, at); expected == "" {
			return
		}
	}
	actual := n.Describe()
	if n.Kind == tree.Number && target.Kind() == reflect.String {
		actual = "a number" // the value of an environment variable may be a password
	}
	entry := d.fail(at, diag.CodeWrongType, "%s must be %s, not %s", describeKey(at), expected, actual)
	switch unquoted := (tree.Node{Kind: tree.Plain, Text: n.Text}).ResolvePlain(); {
	case n.IsScalar() && target.Kind() == reflect.String:
		entry.Fixf("put the value in quotes")
	case n.Kind == tree.String && (unquoted.Kind == tree.Bool && target.Kind() == reflect.Bool || unquoted.Kind == tree.Number && target.CanInt()):
		entry.Fixf("remove the quotes")
	case target.Kind() == reflect.Slice:
		entry.Fixf("put the value in [ ]")
	}
}

// describeKey returns the last key of at's path, or "the item" for a list index.
func describeKey(at diag.Reporter) string {
	path := at.Path()
	if len(path) == 0 || strings.Trim(path[len(path)-1], "0123456789") == "" {
		return "the item"
	}
	return secret.Quote(path[len(path)-1])
}

func unmarshalNode(n *tree.Node, target json.Unmarshaler) bool {
	resolved := n.ResolveAllPlain()
	data, err := resolved.EncodeJSON()
	return err == nil && target.UnmarshalJSON(data) == nil
}

func (d *decoder) decodeQuantity(text string, target *resource.Quantity, at diag.Reporter) {
	q, err := quantity.Parse(strings.TrimSpace(text))
	if err != nil {
		problem := diag.FromError(err)
		d.fail(at, diag.CodeInvalidValue, "%s", problem.Cause).Fixf("%s", problem.Fix)
		return
	}
	*target = q
}

// decodeByKind returns the expected type if n has another type, and otherwise "".
func (d *decoder) decodeByKind(n *tree.Node, target reflect.Value, at diag.Reporter) (expected string) {
	switch kind := target.Kind(); {
	case kind == reflect.Bool:
		if n.Kind != tree.Bool {
			return "true or false"
		}
		target.SetBool(n.Text == "true")
	case target.CanInt():
		value, err := strconv.ParseInt(n.Text, 10, target.Type().Bits())
		if n.Kind != tree.Number || err != nil {
			return "an integer of at most " + strconv.Itoa(target.Type().Bits()) + " bits"
		}
		target.SetInt(value)
	case kind == reflect.String:
		if n.Kind != tree.String {
			return "a string"
		}
		if n.Text == "" || d.checkChoice(n.Text, loadEnumValues()[target.Type()], at) {
			target.SetString(n.Text)
		}
	case kind == reflect.Slice && target.Type().Elem().Kind() == reflect.Uint8:
		if n.Kind != tree.String || json.Unmarshal([]byte(strconv.Quote(n.Text)), target.Addr().Interface()) != nil {
			return "base64"
		}
	case kind == reflect.Slice:
		if n.Kind != tree.List {
			return "a list"
		}
		target.Set(reflect.MakeSlice(target.Type(), len(n.Children), len(n.Children)))
		for i := range n.Children {
			if n.Children[i].IsAbsent() {
				d.fail(at.Index(i), diag.CodeWrongType, "the list item is null").Fixf("remove it")
			}
			d.decodeValue(&n.Children[i], target.Index(i), at.Index(i))
		}
	case n.Kind != tree.Object:
		return "a mapping"
	case kind == reflect.Map:
		d.decodeMap(n, target, at)
	default:
		d.decodeStruct(n, target, at)
	}
	return ""
}

// checkChoice reports whether choices is empty or contains value.
func (d *decoder) checkChoice(value string, choices []string, at diag.Reporter) bool {
	if choices == nil || slices.Contains(choices, value) {
		return true
	}
	d.fail(at.Suggest(value, func() []string { return choices }), diag.CodeUnknownChoice,
		"%s must be one of %s, not %s", describeKey(at), strings.Join(choices, ", "), secret.Quote(value))
	return false
}

// checkDirective reports whether member is the $patch directive of a patch.
func (d *decoder) checkDirective(member *tree.Node, at diag.Reporter) bool {
	if !d.isPatch || member.Key != patchDirective {
		return false
	}
	d.checkChoice(member.Text, []string{"delete", "replace"}, at.Key(member.Key))
	return true
}

func (d *decoder) decodeMap(n *tree.Node, target reflect.Value, at diag.Reporter) {
	if target.IsNil() {
		target.Set(reflect.MakeMap(target.Type()))
	}
	for i := range n.Children {
		if member := &n.Children[i]; !d.checkDirective(member, at) && !member.IsAbsent() {
			value := reflect.New(target.Type().Elem()).Elem()
			d.decodeValue(member, value, at.Key(member.Key))
			target.SetMapIndex(reflect.ValueOf(member.Key).Convert(target.Type().Key()), value)
		}
	}
}

func (d *decoder) decodeStruct(n *tree.Node, target reflect.Value, at diag.Reporter) {
	fields := map[string]reflect.StructField{}
	collectFields(target.Type(), nil, fields)
	for i := range n.Children {
		member, memberAt := &n.Children[i], at.Key(n.Children[i].Key)
		if field, known := fields[member.Key]; known {
			d.decodeValue(member, target.FieldByIndex(field.Index), memberAt)
			if mergeKey := field.Tag.Get("patchMergeKey"); d.isPatch && mergeKey != "" && member.Kind == tree.List {
				d.checkMergeKeys(member, mergeKey, memberAt)
			}
		} else if !d.checkDirective(member, at) {
			memberAt = memberAt.Suggest(member.Key, func() []string { return slices.Sorted(maps.Keys(fields)) })
			d.fail(memberAt, diag.CodeUnknownKey, "Kubernetes' %s has no field %s", target.Type().Name(), secret.Quote(member.Key))
		}
	}
}

// collectFields indexes the fields of t by JSON name, including those of inline structs.
func collectFields(t reflect.Type, indexPrefix []int, fields map[string]reflect.StructField) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		field.Index = slices.Concat(indexPrefix, field.Index)
		if name == "" && field.Anonymous {
			collectFields(field.Type, field.Index, fields)
		} else if name != "" && name != "-" {
			fields[name] = field
		}
	}
}

func (d *decoder) checkMergeKeys(list *tree.Node, mergeKey string, at diag.Reporter) {
	seen := map[string]bool{}
	for i := range list.Children {
		item := &list.Children[i]
		switch key, directive := item.Get(mergeKey), item.Get(patchDirective); {
		case key.IsAbsent() && directive != nil && directive.Text == "replace":
		case key.IsAbsent() || key.Text == "":
			d.fail(at.Index(i), diag.CodeInvalidValue, "the item has no %s, by which Kubernetes merges this list", mergeKey).Fixf("add %s", mergeKey)
		case seen[key.Text]:
			d.fail(at.Index(i).Key(mergeKey), diag.CodeRepeated, "two items have the %s %s", mergeKey, secret.Quote(key.Text)).Fixf("remove one")
		default:
			seen[key.Text] = true
		}
	}
}

// loadEnumValues returns the valid values of Kubernetes' string types. Go's reflection cannot list the constants of a type.
var loadEnumValues = sync.OnceValue(func() map[reflect.Type][]string {
	restartPolicies, profileTypes := []string{"Always", "OnFailure", "Never"}, []string{"RuntimeDefault", "Localhost", "Unconfined"}
	return map[reflect.Type][]string{
		reflect.TypeFor[corev1.PullPolicy]():                    {"Always", "IfNotPresent", "Never"},
		reflect.TypeFor[corev1.RestartPolicy]():                 restartPolicies,
		reflect.TypeFor[corev1.ContainerRestartPolicy]():        restartPolicies,
		reflect.TypeFor[corev1.DNSPolicy]():                     {"ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"},
		reflect.TypeFor[corev1.Protocol]():                      {"TCP", "UDP", "SCTP"},
		reflect.TypeFor[corev1.TaintEffect]():                   {"NoSchedule", "PreferNoSchedule", "NoExecute"},
		reflect.TypeFor[corev1.TolerationOperator]():            {"Equal", "Exists", "Lt", "Gt"},
		reflect.TypeFor[corev1.NodeSelectorOperator]():          {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"},
		reflect.TypeFor[corev1.UnsatisfiableConstraintAction](): {"DoNotSchedule", "ScheduleAnyway"},
		reflect.TypeFor[corev1.HostPathType]():                  {"Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice"},
		reflect.TypeFor[corev1.MountPropagationMode]():          {"None", "HostToContainer", "Bidirectional"},
		reflect.TypeFor[corev1.SeccompProfileType]():            profileTypes,
		reflect.TypeFor[corev1.AppArmorProfileType]():           profileTypes,
		reflect.TypeFor[corev1.PersistentVolumeAccessMode]():    {"ReadWriteOnce", "ReadWriteOncePod", "ReadOnlyMany", "ReadWriteMany"},
		reflect.TypeFor[corev1.ServiceType]():                   {"ClusterIP", "NodePort", "LoadBalancer", "ExternalName"},
	}
})
