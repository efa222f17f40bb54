package slurmconfig_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// TestUnsupportedKeysPointToLimitations also fails when a key of the table becomes a key of the block.
func TestUnsupportedKeysPointToLimitations(t *testing.T) {
	page := string(testkit.ReadFile(t, testkit.RepositoryPath("docs", "limitations.md")))
	for _, feature := range slurmconfig.UnsupportedFeatures {
		_, section, _ := strings.Cut(page, "\n## "+feature.Section+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		if !strings.Contains(strings.NewReplacer("`", "", "\n", " ").Replace(strings.ToLower(section)), strings.ToLower(feature.Description)) {
			t.Errorf("docs/limitations.md has no section %q that mentions %q", feature.Section, feature.Description)
		}
		for parent := range strings.FieldsSeq(feature.Parents) {
			for key := range strings.FieldsSeq(feature.Keys) {
				block := "{" + key + ": 1}"
				for _, segment := range slices.Backward(strings.FieldsFunc(parent, func(r rune) bool { return r == '.' })) {
					block = "{" + strings.ReplaceAll(segment, "*", "cpu") + ": " + block + "}"
				}
				d := findUnknownKeyError(t, block)
				if d.Suggestion != "" || !strings.Contains(d.Fix, feature.Description) || !strings.HasSuffix(d.Message, `"`+feature.Section+`" in docs/limitations.md`) {
					t.Errorf("%s: got %v, expected a reference to %q", block, d, feature.Section)
				}
			}
		}
	}
}

func TestUnsupportedKeysMatchOnlyInTheirParents(t *testing.T) {
	for block, expected := range map[string]bool{
		"partitions: {cpu: {oversubscribeNode: true}}":           true,
		"context: {helm: {slurm: {auth: {JWKS-Keys: {}}}}}":      true,
		"partitions: {cpu: {max_node: 1}}":                       false,
		"partitions: {cpu: {update: {ssh: true}}}":               false,
		"partitions: {cpu: {'ssh enable_ssh': true}}":            false,
		"partitions: {cpu: {'': true}}":                          false,
		"ssh: {service: load-balancer}":                          false,
		"accounting: {backup: {enabled: true, start_time: now}}": false,
	} {
		if d := findUnknownKeyError(t, block); strings.Contains(d.Fix, "docs/limitations.md") != expected {
			t.Errorf("%s: got %v, expected a reference to the limitations: %t", block, d, expected)
		}
	}
}

func findUnknownKeyError(t *testing.T, block string) slurmconfig.Diagnostic {
	t.Helper()
	_, ds := resolve("a.yaml", block)
	index := slices.IndexFunc(ds, func(d slurmconfig.Diagnostic) bool { return d.Code == slurmconfig.CodeUnknownKey })
	if index < 0 {
		t.Fatalf("%s: got %v, expected unknown-key", block, ds)
	}
	return ds[index]
}
