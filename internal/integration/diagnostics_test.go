package integration

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/docgen"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

const suppressionExample = `slurm_conf: {KeyOfANewerSlurm: 1}
ignore:
  - code: conf-unknown-key
    path: slurm_conf.KeyOfANewerSlurm
    reason: our image has a newer Slurm
`

const diagnosticsPageHeader = `# Diagnostics

<!-- Generated from the codes and testdata/diagnostics by: go test ./internal/integration -run TestDiagnosticsPage -update -->

Each diagnostic ends in a stable code. An error means that the block will not work.
A warning means that it works but is probably not what you expected; ` + "`lint --strict`" + ` fails on those too.
Codes that start with ` + "`conf-`" + ` are about Slurm's own settings, in the block or in a .conf file.

## Suppressing

The block's ` + "`ignore`" + ` key suppresses a code at a path and below it, or everywhere without a path:

` + "```yaml\n" + suppressionExample + "```" + `

Every warning can be suppressed. An error can be only if it has one of these codes: %s.
A .conf file has no block, so nothing in it can be suppressed.

## Codes
`

// readDeclaredCodes returns the constants of type Code, in the order of their declarations.
func readDeclaredCodes(t *testing.T) (codes []docgen.Constant) {
	literals := map[string]string{}
	for _, dir := range []string{"internal/diag", "slurmconfig", "confmap"} {
		comments, err := docgen.ReadComments(testkit.RepositoryPath(dir))
		if err != nil {
			t.Fatal(err)
		}
		for _, constant := range comments.Constants["Code"] {
			if dir == "internal/diag" { // exported and documented under the same name by a later package
				literals[constant.Name] = constant.Value
				continue
			}
			if constant.Value == "" {
				constant.Value = literals[constant.Name]
			}
			codes = append(codes, constant)
		}
	}
	return codes
}

func TestCodesListsEveryConstant(t *testing.T) {
	var declared []slurmconfig.Code
	for _, constant := range readDeclaredCodes(t) {
		if declared = append(declared, slurmconfig.Code(constant.Value)); constant.Doc == "" {
			t.Errorf("%s needs a doc comment that starts with its name", constant.Name)
		}
	}
	listed := slices.Sorted(slices.Values(slurmconfig.Codes()))
	if diff := cmp.Diff(slices.Compact(slices.Sorted(slices.Values(declared))), listed); diff != "" || len(declared) != len(listed) {
		t.Errorf("%d constants, %d in Codes (-declared +listed):\n%s", len(declared), len(listed), diff)
	}
}

// codeExample is the file to lint, and perhaps the slurm.conf of its external controller.
type codeExample struct {
	files []slurmconfig.File
	// commands show the reader those files.
	commands string
}

func (e *codeExample) add(name, text string) {
	count, line, _ := strings.Cut(text, " times: ")
	if times, err := strconv.Atoi(count); err == nil {
		e.commands += fmt.Sprintf("$ yes %s | head -n %d > %s\n", strings.TrimSpace(line), times, name)
		text = strings.Repeat(line, times)
	} else {
		e.commands += "$ cat " + name + "\n" + strings.ReplaceAll(text, "\ufeff", "<byte order mark>")
	}
	e.files = append(e.files, newFile(name, text))
}

func loadCodeExamples(t *testing.T) map[slurmconfig.Code]codeExample {
	examples := map[slurmconfig.Code]codeExample{}
	for _, f := range txtar.Parse(testkit.ReadFile(t, testkit.RepositoryPath("testdata/diagnostics/examples.txtar"))).Files {
		code := slurmconfig.Code(path.Dir(f.Name))
		if !slices.Contains(slurmconfig.Codes(), code) {
			t.Errorf("%s is the example of no code", f.Name)
		}
		example := examples[code]
		example.add(path.Base(f.Name), string(f.Data))
		examples[code] = example
	}
	return examples
}

// lintExample does what the command does with these arguments.
func (e *codeExample) lintExample(overlays ...slurmconfig.File) (arguments string, ds slurmconfig.Diagnostics) {
	if gcoslurm.IsConf(e.files[0].Name) {
		return e.files[0].Name, gcoslurm.LintConf(e.files[0], nil)
	}
	files := slices.Concat(e.files[:1], overlays)
	if len(e.files) == 1 {
		return e.files[0].Name, gcoslurm.Lint(gcoslurm.Options{}, files...)
	}
	result, ds := gcoslurm.Build(gcoslurm.Options{}, files...)
	if result != nil {
		ds = append(ds, result.CheckSite(e.files[1], nil)...)
	}
	return "--site " + e.files[1].Name + " " + e.files[0].Name, ds
}

func TestDiagnosticsPage(t *testing.T) {
	var page bytes.Buffer
	var suppressible []string
	for _, code := range slurmconfig.Codes() {
		if code.IsSuppressible() {
			suppressible = append(suppressible, fmt.Sprintf("[%s](#%[1]s)", string(code)))
		}
	}
	fmt.Fprintf(&page, diagnosticsPageHeader, strings.Join(suppressible, ", "))
	if ds := gcoslurm.Lint(gcoslurm.Options{}, newFile("cluster.yaml", suppressionExample)); len(ds) > 0 {
		t.Errorf("the example of suppression leaves %v", ds)
	}
	examples := loadCodeExamples(t)
	for _, constant := range readDeclaredCodes(t) {
		t.Run(constant.Value, func(t *testing.T) { writeCodeSection(t, &page, constant, examples[slurmconfig.Code(constant.Value)]) })
	}
	testkit.CheckGolden(t, testkit.RepositoryPath("docs/diagnostics.md"), page.Bytes())
}

func writeCodeSection(t *testing.T, page *bytes.Buffer, constant docgen.Constant, example codeExample) {
	code := slurmconfig.Code(constant.Value)
	if code == slurmconfig.CodeInstanceNotSized { // no file can cause it
		fmt.Fprintf(page, "\n### %s\n\n%s It can be suppressed, even as an error. See [Go library](library.md).\n", constant.Value, constant.Doc)
		return
	}
	if example.files == nil {
		t.Fatal("add an example to testdata/diagnostics/examples.txtar")
	}
	arguments, ds := example.lintExample()
	if len(ds) == 0 || slices.ContainsFunc(ds, func(d slurmconfig.Diagnostic) bool { return d.Code != code }) {
		var actual strings.Builder
		_ = report.Text(&actual, ds, report.TextOptions{})
		t.Fatalf("the example must give this code and no other, but gives:\n%s", &actual)
	}
	suppression, isSuppressible := "As an error, it cannot be suppressed.", false
	if code.IsSuppressible() {
		suppression, isSuppressible = "It can be suppressed, even as an error.", true
	} else if !ds.HasErrors() {
		suppression, isSuppressible = "As a warning, it can be suppressed.", true
	}
	if _, left := example.lintExample(newFile("ignore.yaml", "ignore: [{code: "+constant.Value+"}]")); !gcoslurm.IsConf(example.files[0].Name) && isSuppressible != (len(left) == 0) {
		t.Errorf("the page states %q, but ignore leaves %v", suppression, left)
	}
	fmt.Fprintf(page, "\n### %s\n\n%s %s\n\n```text\n", constant.Value, constant.Doc, suppression)
	fmt.Fprintf(page, "%s$ gcoslurm lint %s\n", example.commands, arguments)
	if err := report.Text(page, ds, report.TextOptions{Sources: example.files}); err != nil {
		t.Fatal(err)
	}
	page.WriteString("```\n")
}
