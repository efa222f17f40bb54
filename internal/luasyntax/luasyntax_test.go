package luasyntax_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/internal/luasyntax"
	"github.com/gco-io/gcoslurm/internal/testkit"
)

// scripts maps each script to the position of its error, or "".
var scripts = map[string]string{
	"":                                  "",
	"\ufeff#!/usr/bin/lua\r\nreturn 0;": "",
	"local a = 7 // 2 | 1 << 3 & ~5 ~ 0x.8p-1 >> 1e+3 ^ -2 .. .5":                              "",
	`s = "\u{10FFFF}\x41\255\z  ` + "\n" + ` \\\"" .. '\` + "\r\n" + `' .. [==[]]]=]]==]`:      "",
	"--[==[ x\n]==] f{1, a=2; [3]=4, b, c.d,} f'x':g(...).h[1] = nil --[ y":                    "",
	"for i = 1, 9, 2 do if i then goto next elseif 1 then break end local x ::next:: ; end":    "",
	"::top:: for k, v in pairs(t) do repeat local z until z goto top end while 1 do break end": "",
	"function a.b:c(x, ...) return ... end local function f() return end":                      "",
	"function f()\n  if x then\n    return 1\n  return 0\nend":                                 "4:3",
	"function f()\n":                         "2:1",
	"x = 1 end":                              "1:7",
	"if a != b then end":                     "1:6",
	"if a = b then end":                      "1:6",
	"x += 1":                                 "1:3",
	"é = 1":                                  "1:1",
	"f() = 1":                                "1:5",
	"(a)":                                    "1:4",
	"x = 'é\\d'":                             "1:7",
	`x = "\256"`:                             "1:6",
	`x = "\u{110000}"`:                       "1:6",
	"x = 'a\n'":                              "1:5",
	"x = [=a":                                "1:5",
	"--[[ a":                                 "1:3",
	"x = 1..2":                               "1:5",
	"local x <const> = 1":                    "1:9",
	"function f() return ... end":            "1:21",
	"while 1 do f(function() break end) end": "1:25",
	"do ::a:: end goto a":                    "1:14",
	"::a:: ::a::":                            "1:7",
	"goto a local x ::a:: f()":               "1:1",
	"repeat goto a local x ::a:: until x":    "1:8",
	strings.Repeat("local a\n", 200):         "",
	strings.Repeat("local a\n", 201):         "202:1",
	"x = " + strings.Repeat("1 + ", 999) + "1": "",
	"x = " + strings.Repeat("(", 100_000):      "1:203",
}

func TestCheck(t *testing.T) {
	for script, expected := range scripts {
		position := ""
		if err := luasyntax.Check(script); err != nil {
			position = fmt.Sprint(err.Line, ":", err.Column)
		}
		if position != expected {
			t.Errorf("%.90q: got %+v, expected the position %q", script, luasyntax.Check(script), expected)
		}
	}
}

// TestCheckMatchesLuac compares the table, and edits of its valid scripts, with Lua's compiler.
func TestCheckMatchesLuac(t *testing.T) {
	luac, err := exec.LookPath("luac5.3")
	if err != nil {
		t.Skip("luac5.3 is not installed")
	}
	path := filepath.Join(t.TempDir(), "script.lua")
	compare := func(t rapid.TB, script string) {
		if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
		output, luacErr := exec.Command(luac, "-p", path).CombinedOutput()
		if err := luasyntax.Check(script); (err == nil) != (luacErr == nil) {
			t.Fatalf("%.300q: got %+v, but luac prints %q", script, err, output)
		}
	}
	var validScripts, words []string
	for _, script := range slices.Sorted(maps.Keys(scripts)) {
		if compare(t, script); len(script) > 200 {
			continue
		}
		if words = append(words, strings.Fields(script)...); scripts[script] == "" {
			validScripts = append(validScripts, script)
		}
	}
	testkit.Check(t, func(t *rapid.T) {
		script := rapid.SampledFrom(validScripts).Draw(t, "script")
		start := rapid.IntRange(0, len(script)).Draw(t, "start")
		end := min(start+rapid.IntRange(0, 6).Draw(t, "length"), len(script))
		compare(t, script[:start]+rapid.SampledFrom(append(words, "", " ")).Draw(t, "replacement")+script[end:])
	})
}

func FuzzCheck(f *testing.F) {
	for script := range scripts {
		f.Add(script[:min(len(script), 200)])
	}
	f.Fuzz(func(t *testing.T, script string) {
		if err := luasyntax.Check(script); err != nil && (err.Line < 1 || err.Line > 1+strings.Count(script, "\n") || err.Fix == "") {
			t.Errorf("malformed error %+v", err)
		}
	})
}
