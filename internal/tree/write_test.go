package tree_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// Helm reads YAML 1.1 with this library, where no, 1e3 and 12:00:00 are not text.
func TestHelmDecodesYAMLLikeJSON(t *testing.T) {
	text := rapid.OneOf(rapid.StringOf(rapid.SampledFrom([]rune("ab 1:#-\n\t\"'{~é\u0085"))), rapid.SampledFrom([]string{"no", "Y", "1e3", "12:00:00", "null", "a\n\n", "a: b", "/x", "0x1f", ".inf"}))
	testkit.Check(t, func(t *rapid.T) {
		mapping := map[string]any{}
		list := []any{}
		for i, item := range rapid.SliceOfN(text, 0, 40).Draw(t, "items") {
			mapping[fmt.Sprint(i, item)], list = map[string]any{item: []any{item, 1.0, true}}, append(list, item, map[string]any{"k": item})
		}
		expected := map[string]any{"mapping": mapping, "list": list, "text": text.Draw(t, "text"), "then": nil}
		data, _ := json.Marshal(expected)
		encoded, err := tree.JSONToYAML(data)
		if err != nil {
			t.Fatal(err)
		}
		var actual map[string]any
		if err := yaml.Unmarshal(encoded, &actual); err != nil || !cmp.Equal(expected, actual) {
			t.Fatalf("%v\n%s\n%s", err, cmp.Diff(expected, actual), encoded)
		}
	})
}
