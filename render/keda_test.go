package render_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/internal/testkit/schematest"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func renderBlock(t testing.TB, env slurmconfig.Environment, block []byte) *render.Output {
	t.Helper()
	result, ds := gcoslurm.Build(gcoslurm.Options{Environment: env}, slurmconfig.File{Name: "block.yaml", Data: block})
	if err := ds.Err(); err != nil {
		t.Fatal(err)
	}
	return result.Output
}

// loadScaledObjectSchema returns the schema in KEDA's CRD. Like strict validation, it rejects unknown fields.
func loadScaledObjectSchema(t *testing.T) *jsonschema.Schema {
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema map[string]any }
			}
		}
	}
	if err := yaml.Unmarshal(testkit.ReadFile(t, testkit.RequireSharedPath(t, "kubernetes/crds/keda.sh_scaledobjects.yaml")), &crd); err != nil {
		t.Fatal(err)
	}
	schema := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	forbidUnknownFields(schema)
	text, err := json.Marshal(schema)
	if err != nil {
		t.Fatal(err)
	}
	return schematest.Compile(t, text)
}

func forbidUnknownFields(schema map[string]any) {
	if items, ok := schema["items"].(map[string]any); ok {
		forbidUnknownFields(items)
	}
	properties, _ := schema["properties"].(map[string]any)
	for _, property := range properties {
		schema["additionalProperties"] = false
		forbidUnknownFields(property.(map[string]any))
	}
}

// validateEdited validates an object after replacing strings in its JSON.
func validateEdited(schema *jsonschema.Schema, object render.ScaledObject, oldAndNew ...string) error {
	text, err := json.Marshal(object)
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal([]byte(strings.NewReplacer(oldAndNew...).Replace(string(text))), &value); err != nil {
		return err
	}
	return schema.Validate(value)
}

func TestScaledObjectsMatchCRD(t *testing.T) {
	schema := loadScaledObjectSchema(t)
	check := func(t rapid.TB, out *render.Output) {
		targets := map[string]render.NodeSet{}
		for i, set := range out.NodeSets() {
			if out.Cluster.NodeSets[i].IsAutoscaled() {
				targets[set.ObjectName] = set
			}
		}
		if len(out.ScaledObjects()) != len(targets) {
			t.Errorf("%d objects for %d autoscaled node sets", len(out.ScaledObjects()), len(targets))
		}
		for _, object := range out.ScaledObjects() {
			if err := validateEdited(schema, *object); err != nil {
				t.Errorf("%s: %#v", object.Metadata.Name, err)
			}
			if set := targets[object.Spec.ScaleTargetRef.Name]; object.Spec.MinReplicaCount != set.MinNodes || object.Spec.MaxReplicaCount != set.MaxNodes {
				t.Errorf("%s does not have the bounds of its target", object.Metadata.Name)
			}
		}
	}
	for _, c := range testkit.LoadCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			check(t, renderBlock(t, slurmconfig.Environment{ChartVersion: slurmconfig.Version(c.ChartVersion)}, c.Block(t)))
		})
	}
	t.Run("generated", func(t *testing.T) {
		testkit.Check(t, func(t *rapid.T) {
			env := slurmconfig.Environment{KubernetesVersion: rapid.SampledFrom([]slurmconfig.Version{"1.33", "1.35"}).Draw(t, "version")}
			out, err := render.Render(blockgen.NewConfigGenerator().Draw(t, "block"), env)
			if err != nil {
				t.Fatal(err)
			}
			check(t, out)
		})
	})
}

func TestCRDSchemaRejectsInvalidObjects(t *testing.T) {
	schema, object := loadScaledObjectSchema(t), renderBlock(t, slurmconfig.Environment{}, []byte("enabled: true")).ScaledObjects()[0]
	for _, replacement := range [][]string{{`"selectPolicy"`, `"selectedPolicy"`}, {`"threshold":"1"`, `"threshold":1`}, {`"type":"prometheus",`, ""}} {
		if validateEdited(schema, *object, replacement...) == nil {
			t.Errorf("%s instead of %s is accepted", replacement[1], replacement[0])
		}
	}
}

func TestScaledObjectsKeepTemplateActionsAsText(t *testing.T) {
	const text, quoted = "http://a/{{fail}}", "http://a/{{`{{`}}fail}}"
	for field, setField := range map[string]func(*render.ScaledObject){
		"server address": func(o *render.ScaledObject) { o.Spec.Triggers[0].Metadata.ServerAddress = text },
		"query":          func(o *render.ScaledObject) { o.Spec.Triggers[0].Metadata.Query = text },
		"annotation":     func(o *render.ScaledObject) { o.Metadata.Annotations = map[string]string{"note": text} },
	} {
		result, _ := gcoslurm.Build(gcoslurm.Options{}, slurmconfig.File{Name: "block.yaml", Data: []byte("enabled: true")})
		setField(result.Output.ScaledObjects()[0])
		for _, format := range []gcoslurm.Format{gcoslurm.JSON, gcoslurm.YAML} {
			if data, err := result.Encode(gcoslurm.PartValues, format); err != nil || !strings.Contains(string(data), quoted) {
				t.Errorf("%s: the %s values do not contain %s; the error is %v", field, format, quoted, err)
			}
		}
	}
}
