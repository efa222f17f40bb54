package change

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// collectPatterns adds the pattern of each edit that a value of type typ can have.
func collectPatterns(patterns map[string]bool, pattern string, typ reflect.Type, tag reflect.StructTag) {
	if _, isMapping := tag.Lookup("keys"); isMapping {
		patterns[trimWildcards(pattern)] = true
		entry := reflect.New(typ.Elem()).Elem()
		if valueTag, hasValue := findValueTag(entry, tag); hasValue {
			collectPatterns(patterns, pattern+".*", entry.Field(1).Type(), valueTag)
		} else {
			collectPatterns(patterns, pattern+".*", typ.Elem(), "")
		}
		return
	}
	if typ.Kind() != reflect.Struct {
		patterns[trimWildcards(pattern)] = true
		return
	}
	for field := range typ.Fields() {
		if key := parseJSONKey(field); field.Anonymous {
			collectPatterns(patterns, pattern, field.Type, "")
		} else if key != "-" && field.IsExported() {
			collectPatterns(patterns, strings.TrimPrefix(pattern+"."+key, "."), field.Type, field.Tag)
		}
	}
}

func checkDecisions(t *testing.T, function string, required map[string]bool, decided map[string][]rule) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(required)) {
		if len(decided[name]) == 0 {
			t.Errorf("%q has no decision; add a row to %s", name, function)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(decided)) {
		if !required[name] {
			t.Errorf("%s has a row for %q, which does not exist", function, name)
		}
	}
}

func TestEveryKeyHasDecision(t *testing.T) {
	patterns := map[string]bool{"fsx_lustre.enabled": true, "kubernetes_version": true, "helm_enabled_overrides": true}
	collectPatterns(patterns, "", reflect.TypeFor[slurmconfig.Config](), "")
	checkDecisions(t, "listKeyRules", patterns, loadKeyRules())
}

func TestEveryParameterHasDecision(t *testing.T) {
	parameters := map[string]bool{}
	for file := range confmap.StandardFiles() {
		kind, isConf := confmap.KindOf(file.Name)
		for scope := confmap.Global; isConf && scope < 64; scope++ {
			for parameter := range confmap.Parameters(kind, scope) {
				if parameter.Status <= confmap.Deprecated {
					parameters[formatParameterKey(kind.String(), scope.String(), parameter.Name)] = true
				}
			}
		}
	}
	checkDecisions(t, "listParameterRules", parameters, loadParameterRules())
}
