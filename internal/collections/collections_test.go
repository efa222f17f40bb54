package collections

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOperations(t *testing.T) {
	items := []string{"b", "A", "a", "b"}
	isLowercase := func(item string) bool { return item == strings.ToLower(item) }
	for name, test := range map[string]struct{ actual, expected any }{
		"Map":                {Map(items, strings.ToUpper), []string{"B", "A", "A", "B"}},
		"Map of no items":    {Map([]string{}, strings.ToUpper), []string(nil)},
		"Filter":             {Filter(items, isLowercase), []string{"b", "a", "b"}},
		"Filter of no match": {Filter([]string{"A"}, isLowercase), []string(nil)},
		"ToSet":              {ToSet(items), map[string]bool{"A": true, "a": true, "b": true}},
		"ToSet of no items":  {ToSet([]string(nil)), map[string]bool{}},
		"IndexBy":            {IndexBy(items, func(item *string) string { return *item })["b"] == &items[3], true},
		"Deduplicate":        {Deduplicate(items), []string{"b", "A", "a"}},
		"DeduplicateBy":      {DeduplicateBy(items, strings.ToLower), []string{"b", "A"}},
		"argument":           {items, []string{"b", "A", "a", "b"}},
	} {
		if diff := cmp.Diff(test.expected, test.actual); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", name, diff)
		}
	}
}
