package demand_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

func TestRecordedStates(t *testing.T) {
	root := testkit.RequireSharedPath(t, "slurm/demand")
	spec := buildSpec(t, string(testkit.ReadFile(t, filepath.Join(root, "cluster.yaml"))))
	caseFiles, err := filepath.Glob(filepath.Join(root, "*", "case.json"))
	if err != nil || len(caseFiles) == 0 {
		t.Fatalf("found %d states: %v", len(caseFiles), err)
	}
	for _, caseFile := range caseFiles {
		directory := filepath.Dir(caseFile)
		t.Run(filepath.Base(directory), func(t *testing.T) {
			var recorded struct{ Expected map[string]int }
			if err := json.Unmarshal(testkit.ReadFile(t, caseFile), &recorded); err != nil {
				t.Fatal(err)
			}
			openFile := func(name string) *bytes.Reader {
				return bytes.NewReader(testkit.ReadFile(t, filepath.Join(directory, name)))
			}
			state, err := demand.ParseState(openFile("jobs.json"), openFile("nodes.json"), openFile("licenses.json"))
			if err != nil {
				t.Fatal(err)
			}
			for _, set := range mustCompute(t, spec, state).NodeSets {
				if set.Replicas != recorded.Expected[set.Name] {
					t.Errorf("got %+v, expected %d replicas", set, recorded.Expected[set.Name])
				}
			}
		})
	}
}
