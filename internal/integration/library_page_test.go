package integration

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

func TestLibraryPageQuotesRunnableExamples(t *testing.T) {
	var examples strings.Builder
	for _, name := range []string{"example_test.go", "slurmconfig/example_test.go", "render/example_test.go"} {
		examples.WriteString(strings.ReplaceAll(string(testkit.ReadFile(t, testkit.RepositoryPath(name))), "\n\t", "\n"))
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(testkit.ReadFile(t, testkit.RepositoryPath("docs/library.md")), -1)
	if len(blocks) < 4 {
		t.Errorf("got %d code blocks, expected at least 4", len(blocks))
	}
	for _, block := range blocks {
		if !strings.Contains(examples.String(), "() {\n"+string(block[1])+"}\n") {
			t.Errorf("this is not the body of an Example:\n%s", block[1])
		}
	}
}
