package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

func listManualPages(t *testing.T) []string {
	docs, err := filepath.Glob(testkit.RepositoryPath("docs", "*.md"))
	if err != nil || len(docs) == 0 {
		t.Fatal("there are no docs", err)
	}
	return append(docs, testkit.RepositoryPath("README.md"), testkit.RepositoryPath("CHANGELOG.md"))
}

// TestManualExamplesRun runs the manual's examples. A yaml fence is a block that lints with no
// error, under the flags of a first line "# gcoslurm: FLAGS". A console fence contains
// commands, each followed by its output or by nothing. A yml fence configures a CI
// system, and the commands in it are run. A go fence is a part of examples/embed or of an Example.
func TestManualExamplesRun(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		testkit.SkipOrFail(t, "needs the program sh")
	}
	goExamples := readGoExamples(t)
	fence := regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	for _, page := range listManualPages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			shell := newShell(t)
			for _, match := range fence.FindAllStringSubmatch(string(testkit.ReadFile(t, page)), -1) {
				switch language, text := match[1], match[2]; language {
				case "yaml":
					lintBlock(t, text)
				case "console":
					for _, transcript := range strings.Split("\n"+text, "\n$ ")[1:] {
						command, expected, _ := strings.Cut(transcript, "\n")
						shell(command, strings.TrimSpace(expected))
					}
				case "yml":
					for _, command := range regexp.MustCompile(`(?m)(run|entry): (gcoslurm .*)$`).FindAllStringSubmatch(text, -1) {
						if command[1] == "entry" {
							command[2] += " cdk.json" // pre-commit adds the files
						}
						shell("cp examples/clusters/cdk.json . && cp cdk.json deployed.json && "+command[2], "")
					}
				case "go":
					if !strings.Contains(goExamples, text) {
						t.Errorf("no Go example contains:\n%s", text)
					}
				}
			}
		})
	}
}

// readGoExamples returns the source of the runnable examples, with function bodies unindented.
func readGoExamples(t *testing.T) (source string) {
	for _, path := range []string{"examples/embed/main.go", "example_test.go", "render/example_test.go", "slurmconfig/example_test.go"} {
		source += string(testkit.ReadFile(t, testkit.RepositoryPath(path)))
	}
	return strings.ReplaceAll(source, "\n\t", "\n")
}

func lintBlock(t *testing.T, block string) {
	args := []string{"lint", "--enable", "-"}
	if flags, ok := strings.CutPrefix(strings.SplitN(block, "\n", 2)[0], "# gcoslurm: "); ok {
		args = append(args, strings.Fields(flags)...)
	}
	var out strings.Builder
	if run(args, strings.NewReader(block), &out, &out) != 0 {
		t.Errorf("%s\n%s", block, out.String())
	}
}

// newShell returns a function that runs commands in a directory that has the repository's examples.
func newShell(t *testing.T) func(command, expected string) {
	dir := t.TempDir()
	for _, name := range []string{"examples", "testdata"} {
		if err := os.Symlink(testkit.RepositoryPath(name), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return func(command, expected string) {
		sh := exec.Command("sh", "-c", strings.ReplaceAll(command, "go run ./examples/gcoslurm", programName))
		sh.Dir = dir
		actual, err := sh.CombinedOutput()
		if expected == "" && err != nil {
			t.Errorf("%s: %v\n%s", command, err, actual)
		} else if diff := cmp.Diff(expected, strings.TrimSpace(string(actual))); expected != "" && diff != "" {
			t.Errorf("%s (-page +actual):\n%s", command, diff)
		}
	}
}

func TestManualLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	heading, punctuation := regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\w -]`)
	for _, page := range listManualPages(t) {
		for _, match := range link.FindAllStringSubmatch(string(testkit.ReadFile(t, page)), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", filepath.Base(page), err)
			} else if match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(testkit.ReadFile(t, target)), -1), func(title []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == match[2]
			}) {
				t.Errorf("%s: no heading matches %s", filepath.Base(page), match[0])
			}
		}
	}
}
