package scaling_test

import (
	"strings"
	"testing"

	"github.com/yuin/gopher-lua/parse"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/testkit"
)

// These tests cover the generated part of the script. Package submit runs it.

func TestScriptTables(t *testing.T) {
	c := newCampusCluster()
	c.Partitions[0].CustomPacking, c.Sets[4].Features = true, []string{"a\"b\\\n"}
	tables, logic, _ := strings.Cut(scaling.RenderSubmitScript(c, "-- t[u[1]] ]=]\n"), "\n\n")
	testkit.CheckGolden(t, "testdata/campus.lua", []byte(tables+"\n"))
	var parts []string
	for _, name := range []string{"request", "fit", "submit", "site"} {
		parts = append(parts, string(testkit.ReadFile(t, "lua/"+name+".lua")))
	}
	if dumpSyntaxTree(t, logic) != dumpSyntaxTree(t, strings.Join(parts, "")) {
		t.Error("the rendered rules do not parse to the same tree as their sources")
	}
	if strings.Contains(logic, "-- ") {
		t.Error("the rendered rules contain a comment")
	}
}

func dumpSyntaxTree(t *testing.T, source string) string {
	t.Helper()
	chunk, err := parse.Parse(strings.NewReader(source), "job_submit.lua")
	if err != nil {
		t.Fatal(err)
	}
	return parse.Dump(chunk)
}

func TestSiteScriptIsQuoted(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		siteScript := rapid.StringOfN(rapid.RuneFrom([]rune("]]==[\nx")), 1, 20, -1).Draw(t, "script")
		_, rest, _ := strings.Cut(scaling.RenderSubmitScript(newSingleSetCluster(), siteScript), "site_script = [")
		level, rest, _ := strings.Cut(rest, "[\n")
		if got, _, _ := strings.Cut(rest, "]"+level+"]"); got != siteScript {
			t.Errorf("Lua would read %q", got)
		}
	})
}
