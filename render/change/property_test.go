package change_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/render/change"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

type testingT interface {
	Helper()
	Fatalf(string, ...any)
}

func mustRender(t testingT, c *slurmconfig.Config) *render.Output {
	t.Helper()
	out, err := render.Render(c, slurmconfig.Environment{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return out
}

// flattenOutput flattens the serialized outputs, so that it shares no code with Compare.
func flattenOutput(out *render.Output) map[string]any {
	flat := map[string]any{"slurm.conf": out.Cluster.SlurmConf(), "slurmdbd.conf": out.Cluster.SlurmdbdConf()}
	var flatten func(path string, value any)
	flatten = func(path string, value any) {
		object, isObject := value.(map[string]any)
		for key, member := range object {
			flatten(path+key+".", member)
		}
		if list, isList := value.([]any); !isObject && (!isList || len(list) > 0) { // the chart's default for each list is empty
			flat[strings.TrimSuffix(path, ".")] = value
		}
	}
	var values map[string]any
	data, _ := json.Marshal(out.Values)
	_ = json.Unmarshal(data, &values)
	for i, item := range values["extraObjects"].([]any) {
		object := item.(map[string]any)
		if out.Values.ExtraObjects[i].Guard != nil { // it renders no data
			continue
		}
		flatten(fmt.Sprint("extraObjects.", object["kind"], "/", object["metadata"].(map[string]any)["name"], "."), object)
	}
	delete(values, "extraObjects")
	flatten("", values)
	for token, value := range out.Replacements {
		flat["replacements."+token] = value
	}
	return flat
}

func findDifferingLeaves(a, b map[string]any) (paths []string) {
	both := maps.Clone(a)
	maps.Copy(both, b)
	for path := range both {
		if !reflect.DeepEqual(a[path], b[path]) {
			paths = append(paths, path)
		}
	}
	return paths
}

func isUnder(leaf, output string) bool { return strings.HasPrefix(leaf+".", output+".") }

// checkPlan tests a plan against the serialized outputs: it must list exactly the differences, and aggregate their effects.
func checkPlan(t testingT, before, after *render.Output, beforeLeaves map[string]any) *change.Plan {
	t.Helper()
	plan, differing := change.Compare(before, after), findDifferingLeaves(beforeLeaves, flattenOutput(after))
	var outputs []string
	for _, c := range plan.Changes {
		outputs = append(outputs, c.Outputs...)
		if needsSteps := !slices.Contains([]change.Class{change.Harmless, change.RestartsController, change.ReplacesWorkers}, c.Class); needsSteps && len(c.Steps) == 0 {
			t.Fatalf("%s is %s, and has no step", c, c.Class)
		}
	}
	for _, leaf := range differing {
		if !slices.ContainsFunc(outputs, func(output string) bool { return isUnder(leaf, output) }) {
			t.Fatalf("%s differs, but the plan lists only %v", leaf, outputs)
		}
	}
	differs := func(outputs ...string) bool {
		return slices.ContainsFunc(differing, func(leaf string) bool {
			return slices.ContainsFunc(outputs, func(output string) bool { return isUnder(leaf, output) })
		})
	}
	for _, output := range outputs {
		if !differs(output) {
			t.Fatalf("the plan lists %s, which does not differ", output)
		}
	}
	if before.Cluster.Config.Enabled != after.Cluster.Config.Enabled {
		return plan
	}
	restarts := differs("slurm.conf", "controller.metadata", "controller.slurmctld", "controller.logfile", "controller.podSpec", "controller.persistence.existingClaim", "imagePullSecrets", "slurmKey", "jwtKey")
	if restarts = restarts && !after.Cluster.Config.ExternalController(); plan.RestartsController != restarts {
		t.Fatalf("RestartsController is %t, but these differ: %v", plan.RestartsController, differing)
	}
	workers := 0
	for i, set := range before.Cluster.NodeSets {
		at := "nodesets." + set.Name
		if after.Values.NodeSets[set.Name] != nil && (differs(at+".slurmd", at+".podSpec", at+".logfile", at+".metadata", at+".extraConfMap", "nodesetDefaults", "imagePullSecrets") || set.GPUs > 0 && differs("vendor")) {
			workers += before.Workloads()[i].Count
		}
	}
	if plan.Workers != workers {
		t.Fatalf("the plan replaces %d workers, expected %d", plan.Workers, workers)
	}
	if err := plan.WriteText(io.Discard); err != nil {
		t.Fatalf("%v", err)
	}
	return plan
}

func checkClassified(t testingT, plan *change.Plan) {
	t.Helper()
	for _, c := range plan.Changes {
		if c.Class == change.Unclassified {
			t.Fatalf("%s: %s; the plan has %v", c, c.Message, plan.Changes)
		}
	}
}

func TestEveryOutputDifferenceIsClassified(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		before, after := mustRender(t, blockgen.NewConfigGenerator().Draw(t, "old")), mustRender(t, blockgen.NewConfigGenerator().Draw(t, "new"))
		plan := checkPlan(t, before, after, flattenOutput(before))
		checkClassified(t, plan)
		if again := change.Compare(before, after); !reflect.DeepEqual(plan, again) {
			t.Fatalf("a second plan differs")
		}
		if none := change.Compare(after, mustRender(t, after.Cluster.Config)); len(none.Changes) > 0 || none.Class != change.Harmless {
			t.Fatalf("a block differs from itself: %v", none.Changes)
		}
	})
}

// walkValues calls do for each scalar and slice under a value, with the keys that lead to it in a block.
func walkValues(v reflect.Value, path slurmconfig.Path, do func(reflect.Value, slurmconfig.Path)) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			walkValues(v.Elem(), path, do)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key == "" && field.IsExported() {
				walkValues(value, path, do)
			} else if key != "-" && field.IsExported() {
				walkValues(value, path.Key(key), do)
			}
		}
	case reflect.Slice:
		do(v, path)
		for i := range v.Len() {
			walkValues(v.Index(i), path, do)
		}
	default:
		do(v, path)
	}
}

// listMutations returns replacement values for v. Most make the block invalid.
func listMutations(v reflect.Value) (mutations []reflect.Value) {
	var candidates []any
	switch v.Kind() {
	case reflect.Bool:
		candidates = []any{!v.Bool()}
	case reflect.Int:
		candidates = []any{v.Int() + 1, v.Int() - 1, 0}
	case reflect.String:
		candidates = []any{"", v.String() + "2", "2", "64Gi", "gpu", "arm64", "spot", "node-port", "cancel", "none", "/other", "r7i.8xlarge", "us-east-2c", "example.com/i:2", "#!/bin/sh\n"}
	case reflect.Slice:
		if n := v.Len(); n > 0 {
			rotated := reflect.AppendSlice(reflect.AppendSlice(reflect.Zero(v.Type()), v.Slice(1, n)), v.Slice(0, 1))
			return []reflect.Value{v.Slice(1, n), v.Slice(0, n-1), rotated}
		}
	}
	for _, candidate := range candidates {
		mutations = append(mutations, reflect.ValueOf(candidate).Convert(v.Type()))
	}
	return mutations
}

// checkSingleEdits makes a few valid edits of each value of a block, one at a time. It returns how many there were.
func checkSingleEdits(t testingT, block func() *slurmconfig.Config) (edits int) {
	before, edited := mustRender(t, block()), block()
	beforeLeaves := flattenOutput(before)
	walkValues(reflect.ValueOf(edited), slurmconfig.BlockPath(), func(v reflect.Value, path slurmconfig.Path) {
		original := reflect.ValueOf(v.Interface())
		const maxEditsPerValue = 2
		mutations, initialCount := listMutations(original), edits
		for i := 0; i < len(mutations) && (edits < initialCount+maxEditsPerValue || v.Kind() == reflect.Slice); i++ {
			mutation := mutations[i]
			v.Set(mutation)
			if after, err := render.Render(edited, slurmconfig.Environment{}); err == nil && !reflect.DeepEqual(mutation.Interface(), original.Interface()) {
				edits++
				for _, plan := range []*change.Plan{checkPlan(t, before, after, beforeLeaves), change.Compare(after, before)} {
					checkClassified(t, plan)
					if len(plan.Changes) == 0 && v.Kind() != reflect.Slice {
						t.Fatalf("%s changed from %v to %v, but the plan has no change", path, original, mutation)
					}
					for _, c := range plan.Changes {
						if !path[:3].Contains(c.Path) {
							t.Fatalf("%s was edited, but the plan has %s", path, c)
						}
					}
				}
			}
			v.Set(original)
		}
	})
	return edits
}

func TestSingleEditIsReportedAtItsKey(t *testing.T) {
	blocks := map[string]func() *slurmconfig.Config{
		"everything": func() *slurmconfig.Config { return resolveLayers(t, fullBlock).Config },
		"hybrid":     func() *slurmconfig.Config { return resolveLayers(t, hybridBlock).Config },
		"generated":  func() *slurmconfig.Config { return blockgen.NewConfigGenerator().Example(1) },
	}
	for name, block := range blocks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if edits := checkSingleEdits(t, block); edits < 50 {
				t.Errorf("only %d edits were valid", edits)
			}
		})
	}
}

func TestUnattributedDifferenceIsUnclassified(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		block := blockgen.NewConfigGenerator().Draw(t, "block")
		before := mustRender(t, block)
		after := mustRender(t, block)
		var values []reflect.Value
		roots := []any{&after.Values}
		for _, name := range slices.Sorted(maps.Keys(after.Values.NodeSets)) {
			roots = append(roots, after.Values.NodeSets[name])
		}
		for _, root := range roots {
			walkValues(reflect.ValueOf(root), nil, func(v reflect.Value, _ slurmconfig.Path) {
				if v.Kind() == reflect.String && v.Len() > 0 || v.Kind() == reflect.Bool {
					values = append(values, v)
				}
			})
		}
		// A slice may belong to the block, in which case both outputs share it.
		v := values[rapid.IntRange(0, len(values)-1).Draw(t, "value")]
		if v.Kind() == reflect.Bool {
			v.SetBool(!v.Bool())
		} else {
			v.SetString(v.String() + "-tampered")
		}
		plan := change.Compare(before, after)
		for _, leaf := range findDifferingLeaves(flattenOutput(before), flattenOutput(after)) {
			if !slices.ContainsFunc(plan.Changes, func(c change.Change) bool {
				return c.Class == change.Unclassified && (isUnder(leaf, c.Outputs[0]) || isUnder(leaf, "extraObjects"))
			}) {
				t.Fatalf("%s differs, but the plan has %v", leaf, plan.Changes)
			}
		}
	})
}
