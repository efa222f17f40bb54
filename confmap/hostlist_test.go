package confmap

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

func TestHosts(t *testing.T) {
	for list, expected := range map[string]string{
		"":                   "",
		"a, b,,c":            "a b c",
		"n[8-10,3]":          "n8 n9 n10 n3",
		"n[08-10]-ib":        "n08-ib n09-ib n10-ib",
		"r[1-2]n[1-2]":       "r1n1 r1n2 r2n1 r2n2",
		"n[1-2],[07]":        "n1 n2 07",
		"n[1-2":              "error",
		"n[2-1]":             "error",
		"n[]":                "error",
		"n[a-c]":             "error",
		"n[1,,2]":            "error",
		"[0-65535][0-65535]": "error",
	} {
		got := "error"
		if names, err := Hosts(list); err == nil {
			got = strings.Join(slices.Collect(names), " ")
		}
		if got != expected {
			t.Errorf("Hosts(%q) = %q, expected %q", list, got, expected)
		}
	}
	if n, err := CountHosts("a[1-40000]b[1-40000],c"); n != 1_600_000_001 || err != nil {
		t.Errorf("counted %d, %v", n, err)
	}
}

// compareWithExpansion tests a hostSet against the names that its lists expand to.
func compareWithExpansion(t interface{ Fatalf(string, ...any) }, defined, candidates string) {
	expandList := func(list string) ([]string, bool) {
		count, err := CountHosts(list)
		if err != nil || count > 2000 || len(list) > 200 {
			return nil, false
		}
		hosts, _ := Hosts(list)
		names := slices.Collect(hosts)
		if len(names) != count {
			t.Fatalf("%q is counted as %d, but has %d names", list, count, len(names))
		}
		return names, true
	}
	definedNames, isDefinedValid := expandList(defined)
	requestedNames, isRequestedValid := expandList(candidates)
	if !isDefinedValid || !isRequestedValid {
		return
	}
	var set hostSet
	set.addList(defined, definition{})
	hasDuplicate := false
	set.sortAndMerge(func(string, definition, definition) { hasDuplicate = true })
	if unique := slices.Compact(slices.Sorted(slices.Values(definedNames))); hasDuplicate != (len(unique) < len(definedNames)) {
		t.Fatalf("%q: a repeated name is reported: %t", defined, hasDuplicate)
	}
	first := slices.IndexFunc(requestedNames, func(name string) bool { return !slices.Contains(definedNames, name) })
	if name, found := set.findMissing(candidates); found != (first >= 0) || found && name != requestedNames[first] {
		t.Fatalf("%q in %q: %q is reported as missing: %t", candidates, defined, name, found)
	}
}

func TestHostSetAgreesWithExpansion(t *testing.T) {
	const pattern = `n[01]?(\[(0?[0-9]|0?[0-4]-[5-9]|0?[0-9]-1[0-9]|9[0-9]-10[0-9])\]x?[01]?){0,2}`
	list := rapid.StringMatching(pattern + `(,` + pattern + `){0,3}`)
	testkit.Check(t, func(t *rapid.T) {
		defined := list.Draw(t, "defined")
		compareWithExpansion(t, defined, defined+","+list.Draw(t, "requested"))
	})
}

func FuzzHosts(f *testing.F) {
	f.Add("n[1-20],r[1-2]n[08-11]", "n1[0-9],r2n10,n21")
	f.Add("n[999999999999999998-1000000000000000001]", "n1[000000000000000000-000000000000000002]")
	f.Fuzz(func(t *testing.T, defined, candidates string) { compareWithExpansion(t, defined, candidates) })
}
