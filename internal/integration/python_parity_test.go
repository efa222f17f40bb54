package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

type object = map[string]any

// recordedCase is one input of the Python module, with its result.
type recordedCase struct {
	Name, Fault string
	Input       struct {
		Block         json.RawMessage `json:"block"`
		Quota         object          `json:"resource_quota"`
		Observability bool            `json:"observability_enabled"`
		FSx           bool            `json:"fsx_enabled"`
	}
	Error          *struct{ Path string }
	Config, Values object
	Replacements   map[string]string
}

func loadRecordedCases(t *testing.T) (cases []recordedCase) {
	for line := range bytes.Lines(testkit.ReadFile(t, testkit.RequireSharedPath(t, "original/cases.jsonl"))) {
		var c recordedCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// wrapInCDK returns the case as a cdk.json. The module checks no quota key that is missing, so those are set very high.
func (c recordedCase) wrapInCDK() slurmconfig.File {
	quota := object{}
	for _, key := range []string{"max_cpu", "max_memory", "max_gpu", "max_pods", "container_max_cpu", "container_max_memory", "container_max_gpu"} {
		quota[key] = "1Ei"
	}
	quota["container_max_gpu"] = "999"
	maps.Copy(quota, c.Input.Quota)
	for _, key := range []string{"max_cpu", "max_memory", "max_gpu"} { // GCO now rejects a container limit above the namespace's
		if limit, isSet := c.Input.Quota[key]; isSet && c.Input.Quota["container_"+key] == nil {
			quota["container_"+key] = limit
		}
	}
	return newFile("cdk.json", fmt.Sprintf(`{"context": {"resource_quota": %s, "cluster_observability": {"enabled": %t}, "fsx_lustre": {"enabled": %t}, "helm": {"slurm": %s}}}`,
		must(json.Marshal(quota)), c.Input.Observability, c.Input.FSx, c.Input.Block))
}

func TestRecordedCasesMatchPythonModule(t *testing.T) {
	static := getChild(decodeObject(testkit.ReadFile(t, testkit.RequireSharedPath(t, "gco/static-values.json"))), "values")
	for _, c := range loadRecordedCases(t) {
		// The module was recorded without the CDK, which drops a null member and converts 2.0 to 2.
		// GCO's stack now rejects a max_cpu below container_max_cpu.
		if c.Fault != "" || c.Name == "quota max_cpu=100" || strings.HasSuffix(c.Name, ".0") || c.Error != nil && strings.Contains(c.Name, "null") {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			// The module does not compare a worker with the instance types of its pool.
			files := []slurmconfig.File{c.wrapInCDK(), newFile("ignore.yaml", "ignore: [{code: no-matching-instance}]")}
			ds := gcoslurm.Lint(gcoslurm.Options{}, files...)
			if c.Error != nil {
				if !slices.ContainsFunc(ds, func(d slurmconfig.Diagnostic) bool {
					return d.Severity == slurmconfig.Error && strings.HasPrefix(d.Path.String()+".", c.Error.Path+".")
				}) {
					t.Fatalf("expected an error at or under %s, actual %v", c.Error.Path, ds)
				}
				return
			}
			if ds.HasErrors() {
				t.Fatal(ds.Err())
			}
			r := mustBuild(t, gcoslurm.Options{}, files...)
			if diff := cmp.Diff(c.Replacements, r.Output.Replacements); diff != "" {
				t.Errorf("replacements (-module +library):\n%s", diff)
			}
			config := decodeObject(mustEncode(t, r, gcoslurm.PartConfig, gcoslurm.JSON))
			delete(config, "ignore")
			for _, p := range getChild(c.Config, "partitions") {
				maps.DeleteFunc(p.(object), func(key string, _ any) bool { return key[0] == '_' }) // derived figures
			}
			if diff := cmp.Diff(stringifyScalars(c.Config), stringifyScalars(config)); diff != "" {
				t.Errorf("config (-module +library):\n%s", diff)
			}
			// The recording has an older tag of the sidecar image.
			values := decodeObject(bytes.ReplaceAll(must(json.Marshal(c.Values)), []byte("alpine:3.24.3"), []byte("alpine:"+slurmconfig.SidecarImageTag)))
			python, rendered := mergeValues(static, values), decodeObject(mustEncode(t, r, gcoslurm.PartValues, gcoslurm.JSON))
			for _, difference := range differences {
				difference.remove(python, rendered)
			}
			if diff := cmp.Diff(python, rendered); diff != "" {
				t.Errorf("values (-module +library):\n%s", diff)
			}
		})
	}
}

// stringifyScalars converts every scalar to a string: the module keeps a number or a padded schedule as it was written, and a Config holds trimmed text.
func stringifyScalars(value any) any {
	switch v := value.(type) {
	case object:
		converted := object{}
		for key, inner := range v {
			converted[key] = stringifyScalars(inner)
		}
		return converted
	case string:
		if number, err := strconv.ParseFloat(v, 64); err == nil {
			return fmt.Sprint(number)
		}
	}
	return strings.TrimSpace(fmt.Sprint(value))
}

// differences lists every difference between the rendered values and the module's.
var differences = []struct {
	reason string
	remove func(python, rendered object)
}{
	{"the chart splits a map's values at ; and drops 0, so settings go as text", func(_, rendered object) {
		for _, daemon := range []string{"controller", "accounting"} {
			section := getChild(rendered, daemon)
			if text, _ := section["extraConf"].(string); text != "" || section["storageConfig"] != nil {
				section["extraConfMap"] = parseSettings(text)
				delete(section, "extraConf")
			}
		}
	}},
	{"placeholder nodes and a submit script reject jobs that can never run", func(_, rendered object) {
		delete(getChild(rendered, "configFiles"), "job_submit.lua")
		deleteKeys(getChild(rendered, "controller", "extraConfMap"), "NodeName", "JobSubmitPlugins", "EnforcePartLimits", "DependencyParameters")
	}},
	{"without slurmdbd, slurmctld logs an error for these", func(python, _ object) {
		if getChild(python, "accounting")["enabled"] == false {
			deleteKeys(getChild(python, "controller", "extraConfMap"), "JobAcctGatherType", "PriorityWeightAge", "PriorityWeightFairshare")
		}
	}},
	{"placeholders take node records too, so over 512 workers need a larger table", func(_, rendered object) {
		delete(getChild(rendered, "controller", "extraConfMap"), "MaxNodeCount")
	}},
	{"at most half of a worker's memory is held back, which matters under 2Gi", func(python, rendered object) {
		for name, set := range getChild(rendered, "nodesets") {
			memory := slurmconfig.Quantity(getChild(set.(object), "slurmd", "resources", "limits")["memory"].(string)).Value()
			for _, values := range []object{python, rendered} {
				if memory.CmpInt64(2<<30) < 0 {
					delete(getChild(values, "nodesets", name, "extraConfMap"), "RealMemory")
					delete(getChild(values, "nodesets", name, "partition", "configMap"), "DefMemPerCPU")
				}
			}
		}
	}},
	{"the image would subtract the rest of the host from the declared size", func(_, rendered object) {
		delete(getChild(rendered, "nodesetDefaults", "slurmd"), "env")
	}},
	{"what is the same for every node set is stated once, and the chart's default is no tolerations", func(_, rendered object) {
		defaults := getChild(rendered, "nodesetDefaults")
		for _, set := range getChild(rendered, "nodesets") {
			maps.Copy(getChild(set.(object), "extraConfMap"), getChild(defaults, "extraConfMap"))
			if pod := getChild(set.(object), "podSpec"); pod["tolerations"] == nil {
				pod["tolerations"] = []any{}
			}
		}
		delete(defaults, "extraConfMap")
	}},
	{"NCCL needs more shared memory than a container's 64 MiB", func(_, rendered object) {
		for _, set := range getChild(rendered, "nodesets") {
			for section, key := range map[string]string{"slurmd": "volumeMounts", "podSpec": "volumes"} {
				parent := getChild(set.(object), section)
				parent[key] = slices.DeleteFunc(parent[key].([]any), func(v any) bool { return v.(object)["name"] == slurmconfig.SharedMemoryVolume })
			}
		}
	}},
	{"the module gained its purge defaults after the recording; TestResultsMatchGCO914 compares them", func(python, rendered object) {
		maps.DeleteFunc(getChild(rendered, "accounting", "extraConfMap"), func(key string, _ any) bool {
			return strings.HasPrefix(key, "Purge") && getChild(python, "accounting", "extraConfMap")[key] == nil
		})
	}},
	{"the operator replaces the record of a worker that shrinks", func(_, rendered object) {
		delete(getChild(rendered, "nodesetDefaults"), "pruneSlurmNodeRecords")
	}},
	{"EFA traffic cannot cross zones, and needs more locked memory than the submitting pod may have", func(_, rendered object) {
		delete(getChild(rendered, "controller", "extraConfMap"), "PropagateResourceLimitsExcept")
		for _, set := range getChild(rendered, "nodesets") {
			delete(getChild(set.(object), "podSpec"), "affinity")
		}
	}},
	{"GCO's NetworkPolicies deny traffic to an external database", func(_, rendered object) {
		rendered["extraObjects"] = slices.DeleteFunc(rendered["extraObjects"].([]any), func(o any) bool { return o.(object)["kind"] == "NetworkPolicy" })
	}},
	{"under another release name, the module's ScaledObjects have no target and Helm succeeds", func(_, rendered object) {
		rendered["extraObjects"] = slices.DeleteFunc(rendered["extraObjects"].([]any), func(o any) bool { return getChild(o.(object), "metadata")["name"] == "slinky-slurm-guard" })
	}},
	{"the module's triggers run away, and its scaling ignores the cooldown above zero", func(python, rendered object) {
		for i, scaled := range python["extraObjects"].([]any) {
			spec := getChild(scaled.(object), "spec")
			if _, toZero := spec["idleReplicaCount"]; toZero {
				spec["minReplicaCount"] = spec["idleReplicaCount"]
			} else {
				deleteKeys(spec, "cooldownPeriod", "pollingInterval")
			}
			deleteKeys(spec, "triggers", "advanced", "idleReplicaCount")
			deleteKeys(getChild(rendered["extraObjects"].([]any)[i].(object), "spec"), "triggers", "advanced", "fallback")
		}
	}},
}

func decodeObject(data []byte) (o object) {
	if err := json.Unmarshal(data, &o); err != nil {
		panic(err)
	}
	return o
}

func getChild(o object, keys ...string) object {
	for _, key := range keys {
		o, _ = o[key].(object)
	}
	return o
}

func deleteKeys(o object, keys ...string) {
	for _, key := range keys {
		delete(o, key)
	}
}

// mergeValues does what GCO's installer does with the static values.
func mergeValues(base, over object) object {
	all := decodeObject(must(json.Marshal(base)))
	for key, value := range over {
		if inner, ok := value.(object); ok && getChild(all, key) != nil {
			value = mergeValues(getChild(all, key), inner)
		}
		all[key] = value
	}
	return all
}

func parseSettings(text string) object {
	conf, _ := confmap.Parse(confmap.SlurmConf, "", []byte(text), nil)
	settings := object{}
	for _, line := range conf.Lines {
		var items []any
		for item := range strings.SplitSeq(line[0].Value, ",") {
			items = append(items, item)
		}
		settings[line[0].Key] = items
	}
	return settings
}
