package diag_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/testkit"
)

func marshalPath(p diag.Path) []byte {
	data, _ := p.MarshalText() // it never fails
	return data
}

func TestPathRoundTrip(t *testing.T) {
	key := rapid.StringOfN(rapid.RuneFrom([]rune("ab.\" \\\n`'é")), 0, 5, -1)
	testkit.Check(t, func(t *rapid.T) {
		expected := diag.Path(rapid.SliceOfN(key, 0, 4).Draw(t, "path"))
		var actual diag.Path
		if err := actual.UnmarshalText(marshalPath(expected)); err != nil || !slices.Equal(actual, expected) {
			t.Fatalf("%s: got %q, %v", expected, []string(actual), err)
		}
	})
}

func FuzzPathUnmarshalText(f *testing.F) {
	for _, seed := range []string{`a."b.c".0`, `"a`, `"a"b`, `a..b`, `a.`, diag.Path{strings.Repeat("k", 300), "a"}.String()} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var first, second diag.Path
		if first.UnmarshalText([]byte(text)) != nil {
			return
		}
		if err := second.UnmarshalText(marshalPath(first)); err != nil || len(first) != len(second) {
			t.Errorf("%q: got %q and then %q, %v", text, []string(first), []string(second), err)
		}
	})
}

func TestDiagnosticsDecodeFromTheirJSON(t *testing.T) {
	c := diag.Collector{Root: diag.Path{"root"}}
	c.At("files", "gres.conf").Suggest("nvidai", func() []string { return []string{"nvidia"} }).
		Errorf("code", "cause %d", 1).Fixf("fix %d", 2).Relate(c.At("other"), "set here")
	c.Diagnostics[0].Position = diag.Position{File: "a.yaml", Line: 1, Column: 2}
	if expected := `a.yaml:1:2: root.files.gres.conf: cause 1; fix 2; did you mean "nvidia"?`; c.Diagnostics[0].Error() != expected {
		t.Errorf("got %s, expected %s", c.Diagnostics[0], expected)
	}
	data, err := json.Marshal(c.Diagnostics)
	var decoded diag.Diagnostics
	if err := errors.Join(err, json.Unmarshal(data, &decoded)); err != nil || !cmp.Equal(decoded, c.Diagnostics) {
		t.Errorf("%s: %v\n%s", data, err, cmp.Diff(c.Diagnostics, decoded))
	}
	if data, err := json.Marshal(diag.Diagnostics(nil)); string(data) != "[]" {
		t.Errorf("an empty list encodes as %s, %v", data, err)
	}
}

func TestReporterDropsOverlappingDiagnostics(t *testing.T) {
	var c diag.Collector
	deep := c.At()
	for i := range 20 {
		deep = deep.Index(i)
	}
	deep.Errorf("first", "")
	deep.Key("child").Errorf("below", "").Fixf("dropped")
	c.At("0").Warnf("above", "")
	c.At("b").SkipIfInvalid(deep).Errorf("dependent", "")
	c.At("0").IgnoreChildErrors().Warnf("forced", "")
	c.At("c").Errorf("conf-unknown-key", "") // suppressible, so it hides nothing
	c.At("c").Errorf("unrelated", "")
	var actual []string
	for _, d := range c.Diagnostics {
		actual = append(actual, fmt.Sprint(string(d.Code), d.Fix, len(d.Path)))
	}
	if diff := cmp.Diff([]string{"first20", "forced1", "conf-unknown-key1", "unrelated1"}, actual); diff != "" {
		t.Error(diff)
	}
}

func TestWarningCountIsLimited(t *testing.T) {
	var c diag.Collector
	for i := range 2 * diag.MaxErrors {
		c.At("list").Index(i).Warnf("code", "cause").Fixf("fix")
	}
	c.At("other").Errorf("code", "cause")
	if ds := c.Diagnostics; len(ds) != diag.MaxErrors+2 || ds[diag.MaxErrors].Code != diag.CodeTooLarge || !ds.HasErrors() {
		t.Errorf("got %d diagnostics, expected %d warnings, a too-large warning and the error", len(ds), diag.MaxErrors)
	}
}
