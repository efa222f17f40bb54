package slurmconfig_test

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/gco-io/gcoslurm/internal/docgen"
	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/internal/testkit/schematest"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// validateOnlyCodes lists the codes that only Validate reports, in addition to those of
// package confmap: string formats, and the rules between values.
var validateOnlyCodes = []slurmconfig.Code{
	slurmconfig.CodeInvalidValue, slurmconfig.CodeInvalidName, slurmconfig.CodeReservedName, slurmconfig.CodeRepeated, slurmconfig.CodeOwnedKey,
	slurmconfig.CodeRequired, slurmconfig.CodeConflict, slurmconfig.CodeUnknownReference, slurmconfig.CodeCycle, slurmconfig.CodeDefaultPartition,
	slurmconfig.CodePoolMismatch, slurmconfig.CodeMountClash, slurmconfig.CodeTooManyNodes, slurmconfig.CodeBlocksJobs,
	slurmconfig.CodeNeedsAccounting, slurmconfig.CodeNeedsMetrics, slurmconfig.CodeExternalController, slurmconfig.CodeTopologyNotAnnotated,
	slurmconfig.CodeNoEffect, slurmconfig.CodeOpenToInternet, slurmconfig.CodeSharedHome, slurmconfig.CodeExposedSecret,
	slurmconfig.CodeNeedsFSx, slurmconfig.CodeNeedsChart, slurmconfig.CodeUnknownInstanceType, slurmconfig.CodeInstanceTooSmall,
}

// compileSchema regenerates the schema, so that one run with -update tests what it writes.
func compileSchema(t testing.TB) *jsonschema.Schema {
	data, _ := newSchemaSubject(t).GenerateSchema() // TestGeneratedFiles reports the error
	return schematest.Compile(t, data)
}

func wrapInCDK(block any) any {
	return jsonObject{"app": "python3 app.py", "context": jsonObject{"other": 1, "helm": jsonObject{"keda": jsonObject{"x": 1}, "slurm": block}}}
}

// compareSchemaWithValidate returns an error if the schema and Validate disagree on doc.
func compareSchemaWithValidate(schema *jsonschema.Schema, doc any) error {
	ds, schemaErr := resolveJSON(doc), schema.Validate(decodeJSON(encodeJSON(doc)))
	if schemaErr != nil && !ds.HasErrors() {
		return fmt.Errorf("only the schema rejects the document: %w", schemaErr)
	}
	for _, d := range ds {
		if schemaErr == nil && d.Severity == slurmconfig.Error && !slices.Contains(validateOnlyCodes, d.Code) && !strings.HasPrefix(string(d.Code), "conf-") {
			return fmt.Errorf("the schema misses [%s] %w", string(d.Code), d)
		}
	}
	return nil
}

// checkSingleDiagnostic returns an error unless an invalid mutation adds exactly one diagnostic, an error at its path.
func checkSingleDiagnostic(s valueSite, m mutation) error {
	added := resolveJSON(m.apply(s.doc))
	if len(m.path) == 0 || strings.HasPrefix(m.path[0].(string), "ignore") { // an invalid entry no longer suppresses its errors
		added = slices.DeleteFunc(added, func(d slurmconfig.Diagnostic) bool { return d.Code.IsSuppressible() })
	}
	removeDiagnosticsOf := func(doc any) {
		before := resolveJSON(doc)
		added = slices.DeleteFunc(added, func(d slurmconfig.Diagnostic) bool {
			return d.Code != slurmconfig.CodeInvalidValue && slices.ContainsFunc(before, func(old slurmconfig.Diagnostic) bool {
				return old.Code == d.Code && slices.Equal(old.Path, d.Path)
			})
		})
	}
	if removeDiagnosticsOf(s.doc); len(added) > 1 && s.value == nil && s.plan.Kind == spec.Text {
		// Setting the key may be a second error, which a valid value also causes.
		removeDiagnosticsOf(withValue(s.doc, s.path, append(slices.Clip(s.plan.Enum), "x")[0]))
	}
	if len(added) == 1 && added[0].Severity == slurmconfig.Error && slices.Equal(added[0].Path, m.path.toBlockPath()) {
		return nil
	}
	// A key that is not allowed is rejected regardless of its value.
	if len(added) == 1 && added[0].Code == slurmconfig.CodeConflict && added[0].Path.Contains(m.path.toBlockPath()) {
		return nil
	}
	var got strings.Builder
	for _, d := range added {
		fmt.Fprintf(&got, "\n\t%s: %s [%s]", d.Path, d.Message, d.Code)
	}
	return fmt.Errorf("%v: expected one error at that path, got %d:%s", m, len(added), &got)
}

func drawBlock(t *rapid.T) any {
	c := blockgen.NewConfigGenerator().Draw(t, "config")
	marshal := c.MarshalJSON
	if rapid.Bool().Draw(t, "minimal") {
		marshal = c.MarshalMinimalJSON
	}
	data, err := marshal()
	if err != nil {
		t.Fatal(err)
	}
	return decodeJSON(data)
}

// drawUniform picks without rapid's bias toward the first items.
func drawUniform[T any](t *rapid.T, items []T) T {
	const stride = 7919
	return items[rapid.IntRange(0, 1<<16).Draw(t, "item")*stride%len(items)]
}

// accountsBlock has each kind of reference between accounting's entries.
const accountsBlock = `{"enabled": true, "preemption": {"type": "qos", "mode": "requeue"},
	"accounting": {
		"qos": {"low": {"max_wall": "1-00:00:00"}, "high": {"priority": 10, "preempt": ["low"]}},
		"accounts": {"science": {"qos": ["low", "high"], "default_qos": "low"}, "physics": {"parent": "science", "grp_tres": {"cpu": 8}}},
		"users": {"ada": {"default_account": "physics", "accounts": {"physics": {}, "science/gpu": {"max_jobs": 1}}}}},
	"partitions": {"gpu": {"allow_accounts": ["science"], "allow_qos": ["low"]}},
	"licenses": {"matlab": {"count": 4}},
	"reservations": {"course": {"start_time": "2030-06-01T06:00:00", "duration": "60", "accounts": ["physics"], "nodes": "ALL", "licenses": {"matlab": 1}}}}`

// loadSampleDocuments returns the sample clusters and the blocks of the goldens, by name.
func loadSampleDocuments(t *testing.T) map[string]any {
	samples, _ := filepath.Glob(testkit.RepositoryPath("examples", "clusters", "*.yaml"))
	goldens, _ := filepath.Glob(testkit.RepositoryPath("testdata", "golden", "*", "block.yaml"))
	blocks := map[string]any{"accounts": decodeJSON([]byte(accountsBlock))}
	for _, path := range append(samples, goldens...) {
		data, err := yaml.YAMLToJSON(testkit.ReadFile(t, path))
		if err != nil {
			t.Fatal(err)
		}
		blocks[filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path)] = decodeJSON(data)
	}
	if len(samples) == 0 {
		t.Fatal("there are no samples")
	}
	return blocks
}

func TestSchemaAgreesWithValidate(t *testing.T) {
	schema := compileSchema(t)
	t.Run("every field", func(t *testing.T) {
		for _, s := range listValueSites(jsonObject{"enabled": true}) {
			for _, m := range s.listMutations() {
				if err := compareSchemaWithValidate(schema, m.apply(s.doc)); err != nil {
					t.Errorf("%v: %v", m, err)
				}
			}
		}
	})
	t.Run("generated blocks", func(t *testing.T) {
		testkit.Check(t, func(t *rapid.T) {
			block := drawBlock(t)
			for _, doc := range []any{block, wrapInCDK(block)} {
				if err := schema.Validate(decodeJSON(encodeJSON(doc))); err != nil {
					t.Fatal(err)
				}
			}
			sites := listValueSites(block)
			for range 10 {
				s := drawUniform(t, sites)
				m := drawUniform(t, s.listMutations())
				doc := m.apply(s.doc)
				// The schema rejects a null member, which is absent in a cdk.json.
				if rapid.Bool().Draw(t, "in a cdk.json") && !bytes.Contains(encodeJSON(m.value), []byte("null")) {
					doc = wrapInCDK(doc)
				}
				if err := compareSchemaWithValidate(schema, doc); err != nil {
					t.Fatalf("%v: %v\nin %s", m, err, encodeJSON(doc))
				}
			}
		})
	})
	t.Run("samples", func(t *testing.T) {
		docs := loadSampleDocuments(t)
		docs["cdk.json"] = decodeJSON(testkit.ReadFile(t, testkit.RepositoryPath("examples", "clusters", "cdk.json")))
		for name, doc := range docs {
			if err := schema.Validate(doc); err != nil {
				t.Error(name, err)
			}
		}
	})
}

func TestOneInvalidFieldGivesOneDiagnostic(t *testing.T) {
	blocks := loadSampleDocuments(t)
	maps.DeleteFunc(blocks, func(_ string, doc any) bool { return doc.(jsonObject)["context"] != nil })
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, s := range listValueSites(blocks[name]) {
				for _, m := range s.listInvalidMutations() {
					if err := checkSingleDiagnostic(s, m); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	t.Run("generated blocks", func(t *testing.T) {
		testkit.Check(t, func(t *rapid.T) {
			sites := listValueSites(drawBlock(t))
			for range 10 {
				s := drawUniform(t, sites)
				if err := checkSingleDiagnostic(s, drawUniform(t, s.listInvalidMutations())); err != nil {
					t.Fatalf("%v\nin %s", err, encodeJSON(s.doc))
				}
			}
		})
	})
}

func TestSchemaContextKeysAreRead(t *testing.T) {
	schema := compileSchema(t)
	// Some keys are read only for a region, or for a disabled chart.
	base := decodeJSON([]byte(`{"context": {"deployment_regions": {"regional": ["us-east-1"]}}}`))
	for _, key := range listContextKeys() {
		path := strings.Split(strings.ReplaceAll(key.Path, docgen.AnyName, "us-east-1"), ".")
		replaceValue := func(value any) any { return withValue(base, toJSONPath(append([]string{"context"}, path...)), value) }
		wrong := replaceValue([]any{[]any{}})
		if ds := resolveJSON(wrong); len(ds) != 1 || !slices.Equal(ds[0].Path, path) || schema.Validate(wrong) == nil {
			t.Errorf("%s: both must reject a list of lists; Validate returned %v", key.Path, ds)
		}
		for _, value := range []any{nil, true, 1.37, "1.37", []any{"x"}, jsonObject{}, jsonObject{"max_cpu": 8}, jsonObject{"x": 1}} {
			if err := compareSchemaWithValidate(schema, replaceValue(value)); err != nil {
				t.Errorf("%s = %v: %v", key.Path, value, err)
			}
		}
	}
}

// The schema and Validate differ on these forms of an equivalent value.
func TestSchemaOnAlternativeValueForms(t *testing.T) {
	schema := compileSchema(t)
	for _, c := range []struct {
		block            string
		schema, validate bool
	}{
		{`{"slurm_conf": {"MAXJOBCOUNT": 5000, "killwait": "10"}}`, true, true},
		{`{"storage": {"home": "EFS"}}`, false, true},
		{`{"storage": {"home": " efs "}}`, false, true},
		{`{"partitions": {"cpu": {"preempt_mode": ""}}}`, false, true},
		{`{"login": {"replicas": 2.0}}`, true, false},
	} {
		doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.json", Data: []byte(c.block)})
		_, ds := doc.Resolve(slurmconfig.Environment{})
		if err := schema.Validate(decodeJSON([]byte(c.block))); (err == nil) != c.schema || ds.HasErrors() == c.validate {
			t.Errorf("%s: the schema returned %v, and Validate %v", c.block, err, ds)
		}
	}
}
