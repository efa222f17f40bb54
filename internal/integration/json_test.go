package integration

import (
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// The two packages read omitempty differently, and a caller may use either.
func TestJSONV1AndV2EncodeIdentically(t *testing.T) {
	decodeValue := func(data []byte) (value any) {
		if err := json.Unmarshal(data, &value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	testkit.Check(t, func(t *rapid.T) {
		generateFiles := func(name string) []slurmconfig.File {
			return []slurmconfig.File{{Name: name, Data: wrapInCDKWithLargeQuota(must(blockgen.NewConfigGenerator().Draw(t, name).MarshalMinimalJSON()))}}
		}
		before, after := generateFiles("before.json"), generateFiles("after.json")
		options := gcoslurm.Options{}
		result, ds := gcoslurm.Build(options, after...)
		if err := ds.Err(); err != nil {
			t.Fatal(err)
		}
		capacity, _ := gcoslurm.Capacity(options, after...)
		plan, _ := gcoslurm.Diff(options, before, after)
		for name, value := range map[string]any{
			"config": result.Config, "scaled objects": result.Output.ScaledObjects(), "capacity": capacity, "plan": plan,
			"diagnostics": gcoslurm.Lint(options, append(after, slurmconfig.File{Name: "typo.yaml", Data: []byte("enabeld: true")})...),
		} {
			if diff := cmp.Diff(decodeValue(must(jsonv1.Marshal(value))), decodeValue(must(json.Marshal(value)))); diff != "" {
				t.Errorf("%s (-v1 +v2):\n%s", name, diff)
			}
		}
	})
}

func TestValuesRoundTripThroughJSON(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		out := must(render.Render(blockgen.NewConfigGenerator().Draw(t, "config"), slurmconfig.Environment{}))
		out.Values.ExtraObjects = append(out.Values.ExtraObjects, render.Object{ConfigMap: &corev1.ConfigMap{
			Kind: "ConfigMap", Data: map[string]string{"braces": rapid.StringMatching("([{}`]|\\{\\{`\\{\\{`}})*").Draw(t, "braces")},
		}})
		written := must(jsonv1.Marshal(out.Values))
		var read render.Values
		if err := jsonv1.Unmarshal(written, &read); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(written), string(must(json.Marshal(read, jsonv1.DefaultOptionsV1())))); diff != "" {
			t.Errorf("(-written +written again):\n%s", diff)
		}
	})
}

func TestExtraObjectOfAnyKindRoundTrips(t *testing.T) {
	const manifest = `{"data":{"a":"{{` + "`{{`" + `}} b }}"},"kind":"ConfigMap","metadata":{"name":"a"}}`
	var object render.Object
	if err := json.Unmarshal([]byte(manifest), &object); err != nil || string(must(json.Marshal(object))) != manifest {
		t.Errorf("read %+v, %v", object, err)
	}
}
