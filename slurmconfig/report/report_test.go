package report_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

func newFile(name, text string) slurmconfig.File {
	return slurmconfig.File{Name: name, Data: []byte(text)}
}

// lintFile returns the diagnostics of a block, or of one of Slurm's own files.
func lintFile(f slurmconfig.File) slurmconfig.Diagnostics {
	if kind, isConf := confmap.KindOf(f.Name); isConf {
		parsed, problems := confmap.Parse(kind, f.Name, f.Data, nil)
		var ds slurmconfig.Diagnostics
		for _, p := range append(problems, confmap.Check(parsed, confmap.Facts{Fragment: true})...) {
			ds = append(ds, p.Diagnostic)
		}
		return ds
	}
	doc, _ := slurmconfig.Parse(f)
	_, ds := doc.Resolve(slurmconfig.Environment{})
	return ds
}

var formats = []string{"text", "json", "sarif", "github"}

func writeFormat(w io.Writer, format string, ds slurmconfig.Diagnostics, sources ...slurmconfig.File) error {
	switch format {
	case "json":
		return report.JSON(w, ds)
	case "sarif":
		return report.SARIF(w, ds, report.Tool{Name: "linter", Version: "v1.2.3"})
	case "github":
		return report.GitHub(w, ds)
	}
	return report.Text(w, ds, report.TextOptions{Sources: sources, Color: format == "color"})
}

func formatDiagnostics(t testing.TB, format string, ds slurmconfig.Diagnostics, sources ...slurmconfig.File) string {
	t.Helper()
	var out strings.Builder
	if err := writeFormat(&out, format, ds, sources...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// newSampleDiagnostics returns one diagnostic of each form that the writers distinguish, and their file.
// They are literals, so that the goldens do not depend on the wording of a rule.
func newSampleDiagnostics() (slurmconfig.Diagnostics, slurmconfig.File) {
	source := newFile("my clusters/a,b.yaml", "login: {replica: 2}\nlogin:\n"+strings.Repeat("\n", 8)+"partitions:\n")
	newPosition := func(line, column int) slurmconfig.Position {
		return slurmconfig.Position{File: source.Name, Line: line, Column: column}
	}
	login := slurmconfig.BlockPath("login")
	return slurmconfig.Diagnostics{
		{Severity: slurmconfig.Error, Code: slurmconfig.CodeUnknownKey, Path: login.Key("replica"), Position: newPosition(1, 9), Message: `did you mean "replicas"?`, Suggestion: "replicas"},
		{Severity: slurmconfig.Error, Code: slurmconfig.CodeDuplicateKey, Path: login, Position: newPosition(2, 1), Message: "has related positions", Related: []slurmconfig.Related{
			{Path: login, Position: newPosition(1, 1), Message: "one in a file"}, {Path: slurmconfig.Path{"resource_quota"}, Message: "one in none"},
		}},
		{Severity: slurmconfig.Warning, Code: slurmconfig.CodeNoEffect, Path: slurmconfig.BlockPath("partitions", "gpu"), Position: newPosition(11, 1), Default: true, Message: "is 100% <default> & not written"},
		{Severity: slurmconfig.Error, Code: slurmconfig.CodeTooLarge, File: source.Name, Message: "is about a whole file"},
		{Severity: slurmconfig.Warning, Code: slurmconfig.CodeNoEffect, Path: login, Message: "is about a Config built in Go"},
	}, source
}

func TestGoldens(t *testing.T) {
	ds, source := newSampleDiagnostics()
	for _, format := range append([]string{"color"}, formats...) {
		actual := strings.ReplaceAll(formatDiagnostics(t, format, ds, source), "\x1b", `\e`)
		testkit.CheckGolden(t, "testdata/"+format+".golden", []byte(actual))
	}
}

func TestNoDiagnostics(t *testing.T) {
	for format, expected := range map[string]string{"text": "", "github": "", "json": "{\n  \"diagnostics\": []\n}\n"} {
		if actual := formatDiagnostics(t, format, nil); actual != expected {
			t.Errorf("%s: got %q, expected %q", format, actual, expected)
		}
	}
}

// The positions come from the parsers, so this also tests their columns against the writer's.
func TestCaretColumn(t *testing.T) {
	encodeUTF16 := func(order unicode.Endianness, text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	filler := `"_comment": "` + strings.Repeat("0123456789", 20) + `"`
	var golden bytes.Buffer
	for _, f := range []slurmconfig.File{
		newFile("first-column.yaml", "WRONG: 1\n"),
		newFile("no-final-newline.yaml", "login:\n  replicas: WRONG"),
		newFile("line-100.yaml", strings.Repeat("\n", 99)+"enabled: WRONG\n"),
		newFile("tabs.json", "{\n\t\"login\": {\n\t\t\"replicas\":\t\"WRONG\"}}\n"),
		newFile("crlf.yaml", "login:\r\n  replicas: WRONG\r\n"),
		newFile("crlf.json", "{\r\n  \"enabled\": \"WRONG\"\r\n}\r\n"),
		newFile("accents.yaml", "{_comment: déjà vu, enabled: WRONG}\n"),
		newFile("accents.json", `{"_comment": "déjà vu", "enabled": "WRONG"}`),
		newFile("bom.json", "\ufeff"+`{"enabled": "WRONG"}`),
		newFile("utf16le.json", encodeUTF16(unicode.LittleEndian, "{\r\n  \"_comment\": \"é\", \"enabled\": \"WRONG\"\r\n}")),
		newFile("utf16be.yaml", encodeUTF16(unicode.BigEndian, "login:\n  replicas: WRONG\n")),
		newFile("long-after.json", `{"enabled": "WRONG", `+filler+`}`),
		newFile("long-before.json", `{`+filler+`, "enabled": "WRONG"}`),
		newFile("long-around.json", `{`+filler+`, "enabled": "WRONG", "login": {`+filler+`}}`),
		newFile("tabs/slurm.conf", "# é\r\nNodeName=n1\tCPUs=WRONG\r\n"),
		newFile("continued/slurm.conf", "NodeName=n1 \\\n  CPUs=WRONG\n"),
	} {
		ds := lintFile(f)
		if len(ds) != 1 {
			t.Fatalf("%s: expected one diagnostic, got %v", f.Name, ds)
		}
		ds[0].Message = "here"
		text := formatDiagnostics(t, "text", ds, f)
		golden.WriteString(text)
		lines := strings.Split(text, "\n")
		if len(lines) != 4 || !strings.HasPrefix(strings.TrimPrefix(string([]rune(lines[1])[strings.Index(lines[2], "^"):]), `"`), "WRONG") {
			t.Errorf("the caret is not under WRONG:\n%s", text)
		}
	}
	testkit.CheckGolden(t, "testdata/caret.golden", golden.Bytes())
}

func TestTextWithNoLineToQuote(t *testing.T) {
	source := newFile("a.yaml", "one line")
	for name, at := range map[string]slurmconfig.Position{
		"another file": {File: "b.yaml", Line: 1, Column: 1}, "past the end": {File: "a.yaml", Line: 2, Column: 1}, "no line": {File: "a.yaml"},
	} {
		if actual := formatDiagnostics(t, "text", slurmconfig.Diagnostics{{Severity: slurmconfig.Error, Position: at}}, source); strings.Count(actual, "\n") != 1 {
			t.Errorf("%s: expected one line, got %q", name, actual)
		}
	}
}

type failingWriter struct{}

var errFull = errors.New("no space left")

func (failingWriter) Write([]byte) (int, error) { return 0, errFull }

func TestWriteErrorsAreReturned(t *testing.T) {
	ds, source := newSampleDiagnostics()
	for _, format := range formats {
		if err := writeFormat(failingWriter{}, format, slices.Repeat(ds, 50), source); !errors.Is(err, errFull) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}
