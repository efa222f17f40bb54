package confmap_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/testkit"
)

func TestMapIsCaseInsensitiveAndImmutable(t *testing.T) {
	first := confmap.Map{}.With("A", "1").With("B", "2", "3")
	second := first.With("a", "4").With("C")
	if got := fmt.Sprint(first, second); got != "[{A [1]} {B [2 3]}] [{a [4]} {B [2 3]} {C []}]" {
		t.Errorf("got %s", got)
	}
	if values, found := first.Get("b"); !found || len(values) != 2 {
		t.Errorf("Get(b) = %v, %t", values, found)
	}
	if _, found := (confmap.Map{{Key: "K"}}).Get("\u212a"); found {
		t.Error("the Kelvin sign folds to K, which it does not in Slurm")
	}
}

func TestMergeEqualsRepeatedWith(t *testing.T) {
	keys := rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`[a-dA-D]{1,2}`), 0, 60), 0, 8)
	testkit.Check(t, func(t *rapid.T) {
		var layers []confmap.Map
		var expected confmap.Map
		for i, layer := range keys.Draw(t, "keys") {
			layers = append(layers, nil)
			for j, key := range layer {
				value := fmt.Sprint(i, ".", j)
				layers[i], expected = append(layers[i], confmap.Entry{Key: key, Values: []string{value}}), expected.With(key, value)
			}
		}
		if got := confmap.Merge(layers...); fmt.Sprint(got) != fmt.Sprint(expected) {
			t.Fatalf("got %v, expected %v", got, expected)
		}
	})
}

func TestCatalog(t *testing.T) {
	count := 0
	for kind := range confmap.PlugstackConf + 1 {
		if got, _ := confmap.KindOf("etc/" + strings.ToUpper(kind.String())); got != kind {
			t.Errorf("KindOf(%s) = %s", kind, got)
		}
		for scope := range confmap.PluginRecord + 1 {
			for p := range confmap.Parameters(kind, scope) {
				count++
				if found, _ := confmap.Lookup(kind, scope, strings.ToLower(p.Name)); found != p {
					t.Errorf("%s in %s is listed twice, or cannot be found", p.Name, kind)
				}
				hasChoices := p.Type == confmap.TypeEnum || p.Type == confmap.TypeFlags || p.Type == confmap.TypeOptions || strings.HasPrefix(string(p.Type), "plugin")
				if hasChoices && len(p.Values()) == 0 {
					t.Errorf("%s has no values to choose from", p.Name)
				}
			}
		}
	}
	if _, found := confmap.Lookup(confmap.SlurmConf, confmap.Global, "MaxTime"); found || count < 450 {
		t.Errorf("MaxTime is a global key: %t; there are %d parameters", found, count)
	}
}

func TestNoRuleReadsAnIndependentKey(t *testing.T) {
	var source string
	files, _ := filepath.Glob("check*.go")
	for _, name := range files {
		if !strings.HasSuffix(name, "_test.go") {
			source += string(testkit.ReadFile(t, name))
		}
	}
	for p := range confmap.Parameters(confmap.SlurmConf, confmap.Global) {
		if p.IsIndependent() && (source == "" || strings.Contains(source, strconv.Quote(p.Name))) {
			t.Errorf("a check names %s; give it the trait linked", p.Name)
		}
	}
}
