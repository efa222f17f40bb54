package format

import (
	"errors"
	"math"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

// The rules of time and quantity repeat the fix of another package, and must not diverge from it.
func TestRuleIsPartOfFix(t *testing.T) {
	hasRule := map[string]bool{}
	for _, f := range ListFormats() {
		if f.Check == nil {
			continue
		}
		err, isRuleError := errors.AsType[RuleError](f.Check("!:!"))
		if hasRule[f.Name] = isRuleError; isRuleError && !strings.Contains(err.Fix, err.Rule) {
			t.Errorf("format %s has the fix %q, which does not contain the rule %q", f.Name, err.Fix, err.Rule)
		}
	}
	if !hasRule["time"] || !hasRule["quantity"] {
		t.Errorf("expected a RuleError from the formats time and quantity, got %v", hasRule)
	}
}

func TestParseResourceCount(t *testing.T) {
	const invalid = -1
	for text, expected := range map[string]int{
		"0": 0, "12": 12, "2k": 2048, "2KiB": 2048, "2kB": 2000, "1GB": 1e9, "9P": math.MaxInt32, strings.Repeat("9", 400): math.MaxInt32,
		"": invalid, "k": invalid, "a100": invalid, "2x": invalid, "2ki": invalid, "2xb": invalid, "1g.5gb": invalid, "-1": invalid,
	} {
		if count, ok := ParseResourceCount(text); ok != (expected != invalid) || ok && count != expected {
			t.Errorf("%q: actual %d, %t; expected %d", text, count, ok, expected)
		}
	}
}

func TestObjectNameAgreesWithKubernetes(t *testing.T) {
	for _, name := range []string{"a", "a.b-c", "a..b", "-a", "A", strings.Repeat("a", 64), strings.Repeat("a", 253), strings.Repeat("a", 254)} {
		if expected := len(content.IsDNS1123Subdomain(name)) == 0; isSubdomain(name) != expected {
			t.Errorf("%q: expected %t", name, expected)
		}
	}
	if isHost(strings.Repeat("a", 64)) {
		t.Error("a host name has a label of 64 characters")
	}
}
