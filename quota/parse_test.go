package quota

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/testkit"
)

const listInJSON = `{
	"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": ""},
	"items": [
		{"apiVersion": "v1", "kind": "ResourceQuota",
			"metadata": {"name": "gco-jobs-quota", "creationTimestamp": null, "annotations": {"note": "\ud83d\ude00"}},
			"spec": {"hard": {"requests.cpu": 400, "requests.memory": "4Ti", "requests.nvidia.com\/gpu": "32", "pods": "50"}},
			"status": {"used": {"pods": "7"}}},
		{"apiVersion": "v1", "kind": "LimitRangeList", "items": [{"metadata": {"name": "gco-jobs-limits"}, "spec": {"limits": [
			{"type": "Container", "default": {"cpu": "1", "memory": "4Gi"}, "defaultRequest": {"cpu": 0.1, "memory": "256Mi"},
				"max": {"cpu": "192", "memory": "2Ti"}}]}}]}
	]
}`

func TestEquivalentEncodingsParseEqually(t *testing.T) {
	clean := string(testkit.ReadFile(t, "testdata/gco-jobs.yaml"))
	expected := mustParseLimits(t, clean)
	if len(expected.Quotas) != 1 || len(expected.Ranges) != 1 || expected.Quotas[0].Spec.Hard.Pods().Value() != 50 {
		t.Fatalf("%+v", expected)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"BOM and CRLF":    "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          utf16,
		"empty documents": "# limits\n--- # first\n" + clean + "...\n---\n---",
		"other kinds":     "kind: ConfigMap\ndata:\n  a: |\n    ---\n---\n" + clean,
		"other namespace": clean + formatQuota("gco-jobs-quota, namespace: other", "hard: {pods: nonsense}"),
		"list in JSON":    listInJSON,
	} {
		if diff := cmp.Diff(expected, mustParseLimits(t, text)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func formatAliasBomb(levels int) string {
	text := "---\nkind: Other\na0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	return text
}

type invalidInput struct {
	name, text string
	line       int
}

func listInvalidInputs() []invalidInput {
	formatHardLimits := func(list string) string { return formatQuota("q", "hard: {"+list+"}") }
	formatScopeSelector := func(s string) string { return formatQuota("q", "scopeSelector: {matchExpressions: [{"+s+"}]}") }
	formatContainerRange := func(item string) string { return formatRange("r", "type: Container, "+item) }
	return []invalidInput{
		{"empty", "", 0},
		{"another namespace", formatQuota("q, namespace: other", ""), 0},
		{"no manifest", "cpu: 4", 1},
		{"syntax in the second document", formatHardLimits("") + "---\na: b: c", 7},
		{"repeated key", formatHardLimits("cpu: 1, cpu: 2"), 5},
		{"misspelled kind", "apiVersion: v1\nkind: resourcequota", 2},
		{"no version", "kind: LimitRange", 1},
		{"no name", "apiVersion: v1\nkind: LimitRange", 1},
		{"repeated name", formatHardLimits("") + formatHardLimits(""), 9},
		{"unknown field", formatQuota("q", "hrad: {}"), 5},
		{"wrong type", formatQuota("q", "hard: [cpu]"), 5},
		{"unknown resource", formatHardLimits("request.cpu: 1"), 5},
		{"bad resource name", formatHardLimits("a b: 1"), 5},
		{"bad unit", formatHardLimits("memory: 32GB"), 5},
		{"huge exponent", formatHardLimits("cpu: 1e-999999999"), 5},
		{"no value", formatHardLimits("cpu: "), 5},
		{"octal", formatHardLimits("pods: 010"), 5},
		{"half a pod", formatHardLimits("pods: 1.5"), 5},
		{"unknown scope", formatQuota("q", "scopes: [besteffort]"), 5},
		{"opposite scopes", formatQuota("q", "scopes: [Terminating, NotTerminating]"), 5},
		{"key out of scope", formatQuota("q", "hard: {cpu: 1}, scopes: [BestEffort]"), 5},
		{"no values", formatScopeSelector("scopeName: PriorityClass, operator: In"), 5},
		{"unexpected values", formatScopeSelector("scopeName: PriorityClass, operator: Exists, values: [a]"), 5},
		{"wrong operator", formatScopeSelector("scopeName: BestEffort, operator: DoesNotExist"), 5},
		{"unknown type", formatRange("r", "type: container"), 5},
		{"repeated type", formatRange("r", "type: Pod}, {type: Pod"), 5},
		{"quota key in a range", formatContainerRange("max: {requests.cpu: 1}"), 5},
		{"default above max", formatContainerRange("default: {cpu: 2}, max: {cpu: 1}"), 5},
		{"unequal device defaults", formatContainerRange("defaultRequest: {nvidia.com/gpu: 0}, max: {nvidia.com/gpu: 8}"), 5},
		{"ratio below 1", formatContainerRange("maxLimitRequestRatio: {cpu: 0.5}"), 5},
		{"ratio above max divided by min", formatContainerRange("maxLimitRequestRatio: {cpu: 3}, min: {cpu: 1}, max: {cpu: 2}"), 5},
		{"default for a pod", formatRange("r", "type: Pod, default: {cpu: 1}"), 5},
		{"claim with no bound", formatRange("r", "type: PersistentVolumeClaim"), 5},
		{"alias bomb", formatAliasBomb(9), 8},
		{"many small alias bombs", strings.Repeat(formatAliasBomb(4), 1000), 58},
		{"too many scopes", formatQuota("q", "scopes: ["+strings.Repeat("BestEffort,", maxEntries)+"]"), 5},
	}
}

func TestParseErrorsHavePositions(t *testing.T) {
	var messages strings.Builder
	for _, m := range append(listInvalidInputs(), invalidInput{"too large", strings.Repeat("#", 9<<20), 0}) {
		l, err := ParseLimits([]byte(m.text), "gco-jobs")
		if e, ok := errors.AsType[diag.Diagnostic](err); !ok || e.Line != m.line || len(l.Quotas)+len(l.Ranges) > 0 {
			t.Errorf("%s: %v; expected an error on line %d", m.name, err, m.line)
		}
		fmt.Fprintf(&messages, "%s: %v\n", m.name, err)
	}
	testkit.CheckGolden(t, "testdata/parse-errors.txt", []byte(messages.String()))
}

func FuzzParseLimits(f *testing.F) {
	f.Add(testkit.ReadFile(f, "testdata/gco-jobs.yaml"))
	f.Add([]byte(listInJSON))
	for _, m := range listInvalidInputs() {
		if len(m.text) < 1000 {
			f.Add([]byte(m.text))
		}
	}
	workloads := []Workload{{Count: 3, Pod: parsePod(f, worker), Claims: []Claim{{}}}}
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := ParseLimits(data, "gco-jobs")
		if (err == nil) != (len(l.Quotas)+len(l.Ranges) > 0) {
			t.Fatalf("%+v, %v", l, err)
		}
		Fit(workloads, l).MaxPodCount(0)
	})
}
