package change

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/render"
)

// A difference is a rendered output that differs between the two clusters.
type difference struct {
	// For the name nodesets.cpu.slurmd, kind is nodesets.*.slurmd and owner is cpu.
	name, kind, owner string
	// claimed reports whether a change lists the output.
	claimed bool
}

// differences indexes each difference by name, by kind, by its first key followed by ".*", and under anyOutput.
type differences struct {
	all    []*difference
	byName map[string][]*difference
}

func (ds *differences) add(kind, owner string) {
	d := &difference{name: strings.Replace(kind, "*", owner, 1), kind: kind, owner: owner}
	first, _, _ := strings.Cut(kind, ".")
	ds.all = append(ds.all, d)
	names := []string{d.name, kind, first + ".*", anyOutput}
	for _, name := range slices.Compact(names) {
		ds.byName[name] = append(ds.byName[name], d)
	}
}

// The outputs that several rules name. $ is a placeholder for the edited node set or partition.
const (
	anyOutput          = "*"
	allNetworkPolicies = "extraObjects.NetworkPolicy/*"
	slurmConf          = "slurm.conf"
	slurmdbdConf       = "slurmdbd.conf"
	workerSlurmd       = "nodesets.$.slurmd"
	workerPod          = "nodesets.$.podSpec"
	workerRecord       = "nodesets.$.extraConfMap"
	allScaledObjects   = "extraObjects.ScaledObject/*"
	allJobs            = "extraObjects.Job/*"
	allConfigMaps      = "extraObjects.ConfigMap/*"
	filesChecksum      = "controller.metadata"
)

// findDifferences compares all deployed outputs by reflection, so that no new value is missed.
func findDifferences(before, after *render.Output, beforeConf, afterConf string) *differences {
	ds := &differences{byName: map[string][]*difference{}}
	if beforeConf != afterConf {
		ds.add(slurmConf, "")
	}
	if before.Cluster.SlurmdbdConf() != after.Cluster.SlurmdbdConf() {
		ds.add(slurmdbdConf, "")
	}
	a, b := before.Values, after.Values
	a.ExtraObjects, b.ExtraObjects = nil, nil
	ds.compareFields("", "", reflect.ValueOf(a), reflect.ValueOf(b))
	ds.compareObjects(before.Values.ExtraObjects, after.Values.ExtraObjects)
	ds.compareMaps("replacements", reflect.ValueOf(before.Replacements), reflect.ValueOf(after.Replacements))
	return ds
}

// compareFields descends to the outputs that have their own effect: the fields of a daemon, node set or login set.
func (ds *differences) compareFields(prefix, owner string, before, after reflect.Value) {
	for i := range before.NumField() {
		a, b := before.Field(i), after.Field(i)
		if isEqual(a, b) {
			continue
		}
		field := before.Type().Field(i)
		switch kind := prefix + parseJSONKey(field); {
		case field.Anonymous:
			ds.compareFields(prefix, owner, a, b)
		case kind == "controller" || kind == "restapi" || kind == "accounting":
			ds.compareFields(kind+".", owner, a, b)
		case prefix == "" && a.Kind() == reflect.Map:
			ds.compareMaps(kind, a, b)
		case !hasEqualJSON(a, b):
			ds.add(kind, owner)
		}
	}
}

// hasEqualJSON reports whether two values encode equally, as a pod does with and without an empty template.
func hasEqualJSON(a, b reflect.Value) bool {
	first, _ := json.Marshal(a.Interface()) // rendered values always encode
	second, _ := json.Marshal(b.Interface())
	return bytes.Equal(first, second)
}

func (ds *differences) compareMaps(kind string, before, after reflect.Value) {
	names := collections.Map(append(before.MapKeys(), after.MapKeys()...), reflect.Value.String)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		a, b := before.MapIndex(reflect.ValueOf(name)), after.MapIndex(reflect.ValueOf(name))
		switch inBoth := a.IsValid() && b.IsValid(); {
		case inBoth && isEqual(a, b):
		case inBoth && (kind == "nodesets" || kind == "loginsets"):
			ds.compareFields(kind+".*.", name, reflect.Indirect(a), reflect.Indirect(b))
		default:
			ds.add(kind+".*", name)
		}
	}
}

// compareObjects matches the extra objects by kind and name, as Helm does, and ignores their order.
func (ds *differences) compareObjects(before, after []render.Object) {
	previous, current := indexObjects(before, after), indexObjects(after, before)
	for _, id := range listDifferingKeys(previous, current) {
		kind, name, _ := strings.Cut(id, "/")
		ds.add("extraObjects."+kind+"/*", name)
	}
}

// indexObjects returns the manifest of each object by "KIND/NAME". It omits an object that equals
// the one at the same index of others, and the guard, which renders no data.
func indexObjects(objects, others []render.Object) map[string]string {
	manifests := make(map[string]string, len(objects))
	for i, object := range objects {
		if object.Guard == nil && (i >= len(others) || !isEqual(reflect.ValueOf(object), reflect.ValueOf(others[i]))) {
			var head metav1.PartialObjectMetadata
			manifest, _ := object.MarshalJSON() // a rendered object always encodes
			_ = json.Unmarshal(manifest, &head)
			manifests[head.Kind+"/"+head.Name] = string(manifest)
		}
	}
	return manifests
}
