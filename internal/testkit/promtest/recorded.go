package promtest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

// Recording is a scrape of real Slurm with the node sets cpu and gpu, a partition for each, and the
// partition "both" over the two. CPU and GPU are the expected replica counts at the first scrape.
type Recording struct {
	Name     string
	Scrape   Scrape
	CPU, GPU int
}

// LoadRecordings returns the recorded scrapes. The first is of an empty cluster.
func LoadRecordings(t testing.TB) []Recording {
	t.Helper()
	var index struct {
		Scenarios []struct {
			Name    string
			Results struct{ Guarded int } `json:"query_results"`
		}
	}
	if err := json.Unmarshal(testkit.ReadFile(t, testkit.RequireSharedPath(t, "slurm/metrics/scenarios.json")), &index); err != nil {
		t.Fatal(err)
	}
	// The recorded results are for a query that reads the partition cpu alone.
	overrides := map[string][2]int{"umbrella-pending": {1, 0}, "two-partitions": {0, 1}, "hetjob": {2, 1}}
	all := make([]Recording, len(index.Scenarios))
	for i, s := range index.Scenarios {
		page := string(testkit.ReadFile(t, testkit.RequireSharedPath(t, "slurm/metrics/"+s.Name+".txt")))
		scrape, err := ParseScrape(strings.ReplaceAll(page, `"all"`, `"both"`)) // a block may not use the recorded name
		if err != nil {
			t.Fatal(err)
		}
		all[i] = Recording{Name: s.Name, Scrape: scrape, CPU: s.Results.Guarded}
		if expected, ok := overrides[s.Name]; ok {
			all[i].CPU, all[i].GPU = expected[0], expected[1]
		}
	}
	return all
}
