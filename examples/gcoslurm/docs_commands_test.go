package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

// TestManualCommandsExist checks the subcommands and flags of the commands that TestManualExamplesRun
// cannot run: those in a sentence, and those in sh fences, which need a cluster or a site's files.
func TestManualCommandsExist(t *testing.T) {
	command := regexp.MustCompile("(?m)(?:^|[|;] |`)gcoslurm ([^|;>`\n]+)")
	fence := regexp.MustCompile("(?ms)^```\\w*\n.*?^```$|`gcoslurm [^`]+`")
	for _, page := range listManualPages(t) {
		for _, code := range fence.FindAllString(string(testkit.ReadFile(t, page)), -1) {
			if strings.HasPrefix(code, "```") && !strings.HasPrefix(code, "```sh") {
				continue
			}
			for _, match := range command.FindAllStringSubmatch(code, -1) {
				var out strings.Builder
				// Flags are read in order, so --help succeeds only if all the others are valid.
				if run(append(strings.Fields(match[1]), "--help"), nil, &out, &out) != 0 {
					t.Errorf("%s: gcoslurm %s: %s", filepath.Base(page), match[1], &out)
				}
			}
		}
	}
}
