package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
)

// TestResultsMatchGCO914 replays results recorded from GCO 9.14's module. docs/migration.md explains each exception.
func TestResultsMatchGCO914(t *testing.T) {
	for line := range bytes.Lines(testkit.ReadFile(t, testkit.RequireSharedPath(t, "gco/cases.jsonl"))) {
		var c struct {
			Name, Error  string
			Block        json.RawMessage
			SlurmdbdConf object `json:"slurmdbd_conf"`
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Name, func(t *testing.T) {
			expectsError := c.Error != ""
			switch c.Name {
			case "never-prefix", "never-in-slurm-conf", "purge-with-archive":
				expectsError = true // the module passes on values that fail or lose data
			default:
				expectsError = expectsError && !strings.Contains(c.Error, " must be written ") // any letter case replaces a default here
			}
			result, ds := gcoslurm.Build(gcoslurm.Options{}, newFile("cdk.json", fmt.Sprintf(`{"context": {"helm": {"slurm": %s}}}`, c.Block)))
			if ds.HasErrors() != expectsError {
				t.Fatalf("got %v; the module gives %q", ds, c.Error)
			}
			if c.Error == "" && result != nil && result.Config.AccountingInCluster() {
				if diff := cmp.Diff(c.SlurmdbdConf, parseSettings(result.Output.Values.Accounting.ExtraConf)); diff != "" {
					t.Errorf("slurmdbd.conf (-module +library):\n%s", diff)
				}
			}
		})
	}
}
