package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// The chart has no schema and ignores unknown keys, so this file traces each value to its object.

type jsonFields = map[string]any

func toJSONFields(t *testing.T, value any) (f jsonFields) {
	t.Helper()
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// takeField removes a field, and returns it or the zero value.
func takeField[T any](f jsonFields, key string) T {
	value, _ := f[key].(T)
	delete(f, key)
	return value
}

// findMissingValues lists the values of expected that are missing from actual, which may have more fields, and longer lists.
func findMissingValues(actual, expected any, path string) (missing []string) {
	switch expected := expected.(type) {
	case jsonFields:
		actualFields, _ := actual.(jsonFields)
		for key, value := range expected {
			missing = append(missing, findMissingValues(actualFields[key], value, path+"."+key)...)
		}
	case []any:
		actualItems, _ := actual.([]any)
		actualItems = append(actualItems, make([]any, len(expected))...)
		for i, value := range expected {
			missing = append(missing, findMissingValues(actualItems[i], value, fmt.Sprintf("%s[%d]", path, i))...)
		}
	default:
		if expected != nil && actual != expected {
			missing = append(missing, fmt.Sprintf("%s is %#v; expected %#v", path, actual, expected))
		}
	}
	return missing
}

func mergeOverDefaults(defaults, overrides jsonFields) jsonFields {
	merged := maps.Clone(defaults)
	for key, value := range overrides {
		if inner, ok := merged[key].(jsonFields); ok && key != "image" {
			value = mergeOverDefaults(inner, value.(jsonFields))
		}
		merged[key] = value
	}
	return merged
}

// valueTracer removes each value that it finds in an object. A value that remains was not used by the chart.
type valueTracer struct {
	t                       *testing.T
	release                 helmRelease
	values                  jsonFields
	pullPolicy, pullSecrets any
	platform                *slurmconfig.Platform
}

func checkValuesApplied(t *testing.T, release helmRelease, out *render.Output) {
	values := toJSONFields(t, &out.Values)
	v := valueTracer{t, release, values, takeField[any](values, "imagePullPolicy"), takeField[any](values, "imagePullSecrets"), &out.Cluster.Config.Platform}
	v.traceControlPlane()
	v.traceSets()
	v.traceFiles()
	for _, object := range out.Values.ExtraObjects {
		if object.OptionalManifest != nil { // TestExporterInstallsBeforePrometheus traces it
			continue
		}
		type unescaped render.Object
		object.Guard = nil // Helm evaluates its data
		for _, manifest := range toJSONFields(t, unescaped(object)) {
			if manifest, ok := manifest.(jsonFields); ok {
				v.checkObject(manifest["kind"].(string), manifest["metadata"].(jsonFields)["name"].(string), manifest)
			}
		}
	}
	delete(values, "extraObjects")
	delete(values, "partitions") // checkConfMatchesChart checks these, and the other lines of Slurm's files
	for key := range values {
		t.Errorf("the value %s is not traced to an object", key)
	}
}

func (v valueTracer) checkObject(kind, name string, expected jsonFields) {
	if object, ok := v.release[kind+"/"+name]; !ok {
		v.t.Errorf("there is no %s %s", kind, name)
	} else if missing := findMissingValues(toJSONFields(v.t, object), expected, kind+"/"+name); len(missing) > 0 {
		v.t.Error(strings.Join(missing, "\n"))
	}
}

// checkEnabled removes a component's enabled value, and checks that the chart renders the object only if it is true.
func (v valueTracer) checkEnabled(kind, name string, values jsonFields) bool {
	enabled := takeField[bool](values, "enabled")
	if _, rendered := v.release[kind+"/"+name]; rendered != enabled {
		v.t.Errorf("%s %s: rendered %t, enabled %t", kind, name, rendered, enabled)
	}
	return enabled
}

// checkResource looks for a component's values in the spec of its custom resource.
func (v valueTracer) checkResource(kind, name string, spec jsonFields) {
	delete(spec, "extraConf")
	if spec["external"] == true {
		v.checkObject(kind, name, jsonFields{"spec": jsonFields{"external": true, "externalConfig": spec["externalConfig"]}})
		return
	}
	for key, value := range spec {
		if container, ok := value.(jsonFields); ok && container["image"] != nil {
			image := container["image"].(jsonFields)
			reference := fmt.Sprint(image["repository"], ":", image["tag"])
			if digest, pinned := image["digest"]; pinned {
				reference = fmt.Sprint(image["repository"], "@", digest)
			}
			spec[key] = mergeOverDefaults(container, jsonFields{"image": reference, "imagePullPolicy": v.pullPolicy})
		}
	}
	pod := mergeOverDefaults(jsonFields{"imagePullSecrets": v.pullSecrets}, takeField[jsonFields](spec, "podSpec"))
	spec["template"] = jsonFields{"metadata": takeField[any](spec, "metadata"), "spec": pod}
	v.checkObject(kind, name, jsonFields{"spec": spec})
}

func (v valueTracer) traceControlPlane() {
	name := v.platform.FullName()
	keys := jsonFields{}
	for key, secret := range map[string]string{"slurmKey": name + "-auth-slurm", "jwtKey": name + "-auth-jwt"} {
		overrides := takeField[jsonFields](v.values, key)
		v.checkEnabled("Secret", secret, jsonFields{"enabled": overrides["create"] != false})
		keys[key+"Ref"] = mergeOverDefaults(jsonFields{"name": secret}, takeField[jsonFields](overrides, "secretRef"))
	}
	v.checkObject("Controller", name, jsonFields{"spec": keys})
	controller := takeField[jsonFields](v.values, "controller")
	controller["clusterName"] = takeField[any](v.values, "clusterName")
	v.checkResource("Controller", name, controller)

	if accounting := takeField[jsonFields](v.values, "accounting"); v.checkEnabled("Accounting", name, accounting) {
		v.checkResource("Accounting", name, mergeOverDefaults(keys, accounting))
	}
	restAPI := takeField[jsonFields](v.values, "restapi")
	if budget := takeField[jsonFields](restAPI, "pdb"); v.checkEnabled("PodDisruptionBudget", name+"-restapi", budget) {
		v.checkObject("PodDisruptionBudget", name+"-restapi", jsonFields{"spec": budget})
	}
	v.checkResource("RestApi", name, restAPI)
}

func (v valueTracer) traceSets() {
	defaults, sssd := takeField[jsonFields](v.values, "loginsetDefaults"), takeField[jsonFields](v.values, "sssd")
	for key, overrides := range takeField[jsonFields](v.values, "loginsets") {
		name, login := v.platform.FullName()+"-login-"+key, mergeOverDefaults(defaults, overrides.(jsonFields))
		if keys, ok := login["rootSshAuthorizedKeys"].(string); ok {
			login["rootSshAuthorizedKeys"] = normalizeChartFile(keys)
		}
		if config, ok := login["extraSshdConfig"].(string); ok {
			login["extraSshdConfig"] = normalizeChartFile(config)
		}
		if login["sssdConfRef"] = sssd["secretRef"]; v.checkEnabled("LoginSet", name, login) {
			v.checkResource("LoginSet", name, login)
		}
	}
	defaults = takeField[jsonFields](v.values, "nodesetDefaults")
	for key, overrides := range takeField[jsonFields](v.values, "nodesets") {
		name, set := v.platform.NodeSetName(key), mergeOverDefaults(defaults, overrides.(jsonFields))
		delete(set, "extraConfMap")
		delete(set["partition"].(jsonFields), "configMap")
		if v.checkEnabled("NodeSet", name, set) {
			v.checkResource("NodeSet", name, set)
		}
	}
}

func (v valueTracer) traceFiles() {
	for key, target := range map[string]struct{ configMap, prefix, reference string }{
		"configFiles":            {"config-extra", "", "configFileRefs"},
		"prologScripts":          {"prolog-scripts", "prolog-", "prologScriptRefs"},
		"epilogScripts":          {"epilog-scripts", "epilog-", "epilogScriptRefs"},
		"prologSlurmctldScripts": {"prolog-slurmctld-scripts", "prolog-slurmctld-", "prologSlurmctldScriptRefs"},
		"epilogSlurmctldScripts": {"epilog-slurmctld-scripts", "epilog-slurmctld-", "epilogSlurmctldScriptRefs"},
	} {
		data, name := jsonFields{}, v.platform.FullName()+"-"+target.configMap
		for file, text := range takeField[jsonFields](v.values, key) {
			data[target.prefix+file] = normalizeChartFile(text.(string))
		}
		if len(data) > 0 {
			v.checkObject("ConfigMap", name, jsonFields{"data": data})
			v.checkObject("Controller", v.platform.FullName(), jsonFields{"spec": jsonFields{target.reference: []any{jsonFields{"name": name}}}})
		}
	}
	dcgm := takeField[jsonFields](takeField[jsonFields](takeField[jsonFields](v.values, "vendor"), "nvidia"), "dcgm")
	if name := v.platform.FullName() + "-prolog-dcgm"; v.checkEnabled("ConfigMap", name, dcgm) {
		if script := v.release.get(v.t, "ConfigMap", name).Data["prolog-90-dcgm.sh"]; !strings.Contains(script, `"`+dcgm["jobMappingDir"].(string)+`"`) {
			v.t.Errorf("DCGM's prolog does not use %s:\n%s", dcgm["jobMappingDir"], script)
		}
	}
}
