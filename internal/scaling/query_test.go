package scaling_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/promtest"
)

func TestQueryText(t *testing.T) {
	var b strings.Builder
	writeQueries := func(title string, c scaling.Cluster, o scaling.QueryOptions) {
		for i, query := range scaling.BuildQueries(c, o) {
			short := strings.NewReplacer("slurm_partition_", "", `namespace="ns",job="ctl",partition`, "")
			if title != "plain" {
				query = short.Replace(query)
			}
			fmt.Fprintf(&b, "# %s: %s\n%s\n", title, c.Sets[i].Name, query)
		}
	}
	writeQueries("plain", newSingleSetCluster(), queryOptions)
	writeQueries("padded, four jobs a node", newSingleSetCluster(), scaling.QueryOptions{Namespace: "ns", Job: "ctl", JobsPerNode: 4, Pad: true})
	writeQueries("exporter, padded", newSingleSetCluster(), scaling.QueryOptions{Namespace: "ns", Job: "ctl", ExporterJob: "exporter", JobsPerNode: 1, Pad: true})
	writeQueries("campus", newCampusCluster(), queryOptions)
	testkit.CheckGolden(t, "testdata/queries.txt", []byte(b.String()))
}

func mustParseQuery(t testing.TB, query string) promtest.Query {
	t.Helper()
	q, err := promtest.Parse(query)
	if err != nil {
		t.Fatalf("%v in %s", err, query)
	}
	return q
}

// evaluateQueries adds a scrape every 30 seconds, and returns each set's final count, or -1 for no result.
func evaluateQueries(t testing.TB, c scaling.Cluster, o scaling.QueryOptions, scrapes ...promtest.Scrape) []int {
	t.Helper()
	var store promtest.Store
	for i, scrape := range scrapes {
		store.Add(30*i, scrape)
	}
	counts := slices.Repeat([]int{-1}, len(c.Sets))
	for i, query := range scaling.BuildQueries(c, o) {
		if query == "" {
			continue
		}
		if value, ok := mustParseQuery(t, query).Eval(&store, 30*(len(scrapes)-1)); ok {
			counts[i] = int(value)
		}
	}
	return counts
}

func duplicateSeries(scrape promtest.Scrape) promtest.Scrape {
	both := maps.Clone(scrape)
	for series, value := range scrape {
		series.Target = 1
		both[series] = value
	}
	return both
}

func TestRecordedScrapes(t *testing.T) {
	c := scaling.Cluster{
		Sets:       []scaling.Set{newSet("cpu", 0, 8, 0), newSet("gpu", 0, 8, 0)},
		Partitions: []scaling.Partition{newPartition("cpu", 0), newPartition("gpu", 1), newPartition("both", 0, 1)},
	}
	recorded := promtest.LoadRecordings(t)
	for _, r := range recorded {
		t.Run(r.Name, func(t *testing.T) {
			empty, expected := recorded[0].Scrape, []int{r.CPU, r.GPU}
			if got := evaluateQueries(t, c, queryOptions, empty, r.Scrape); !slices.Equal(got, expected) {
				t.Errorf("got %v, expected %v", got, expected)
			}
			if got := evaluateQueries(t, c, queryOptions, duplicateSeries(empty), duplicateSeries(r.Scrape)); !slices.Equal(got, expected) {
				t.Errorf("with each series twice: got %v, expected %v", got, expected)
			}
			if got := evaluateQueries(t, c, queryOptions, r.Scrape, nil); !slices.Equal(got, []int{-1, -1}) {
				t.Errorf("after a failed scrape: got %v, expected no result", got)
			}
		})
	}
}

// buildScrape builds a scrape from assignments such as "batch:jobs_pending=3". All other series are 0.
func buildScrape(c scaling.Cluster, assignments string) promtest.Scrape {
	scrape := promtest.Scrape{}
	for _, p := range listReportedPartitions(c) {
		for _, metric := range metricNames {
			scrape[promtest.Series{Name: metric, Partition: p.Name}] = 0
		}
	}
	for assignment := range strings.FieldsSeq(strings.ReplaceAll(assignments, "largest", "jobs_max_job_nodes_nohold")) {
		var name, metric string
		var value float64
		_, err := fmt.Sscan(strings.NewReplacer(":", " ", "=", " ").Replace(assignment), &name, &metric, &value)
		series := promtest.Series{Name: "slurm_partition_" + metric, Partition: name}
		if _, known := scrape[series]; err != nil || !known {
			panic("no such series: " + assignment)
		}
		scrape[series] = value
	}
	return scrape
}

var metricNames = []string{
	"slurm_partition_jobs_pending", "slurm_partition_jobs_hold",
	"slurm_partition_jobs_max_job_nodes_nohold", "slurm_partition_jobs_min_job_nodes_nohold",
	"slurm_partition_nodes_alloc", "slurm_partition_nodes_mixed", "slurm_partition_nodes_idle",
	"slurm_partition_nodes_cg", "slurm_partition_nodes_drain", "slurm_partition_nodes_down",
}

// listReportedPartitions returns the partitions in Slurm's metrics, including hidden ones.
func listReportedPartitions(c scaling.Cluster) []scaling.Partition {
	all := slices.Clone(c.Partitions)
	for _, line := range scaling.BuildHiddenPartitions(c) {
		all = append(all, newPartition(line[0].Value, slices.IndexFunc(c.Sets, func(s scaling.Set) bool { return s.Name == line[1].Value })))
	}
	return all
}

func TestOneSet(t *testing.T) {
	for name, c := range map[string]struct {
		state       string
		jobsPerNode int
		pad         bool
		expected    int
	}{
		"14 nodes":                           {"jobs_pending=1 largest=14", 1, false, 14},
		"14 nodes, padded":                   {"jobs_pending=1 largest=14", 1, true, 15},
		"no padding below ten":               {"jobs_pending=9 largest=1", 1, true, 9},
		"one job is rounded up":              {"jobs_pending=1 largest=1", 4, false, 1},
		"eight jobs, four a node":            {"jobs_pending=8 largest=1", 4, false, 2},
		"nine jobs, four a node":             {"jobs_pending=9 largest=1", 4, false, 3},
		"busy nodes are not divided":         {"nodes_alloc=5 nodes_mixed=2 jobs_pending=4 largest=1", 4, false, 8},
		"the largest job is not divided":     {"jobs_pending=2 largest=6", 4, false, 6},
		"a drained node gets a replacement":  {"nodes_idle=1 nodes_drain=1 jobs_pending=2 largest=1", 1, false, 3},
		"no replacement with an empty queue": {"nodes_idle=1 nodes_drain=1", 1, false, 0},
		"no replacement for a deleted pod":   {"nodes_down=3 nodes_drain=3 jobs_pending=1 largest=1", 1, false, 1},
		"a completing node is not free":      {"nodes_idle=1 nodes_cg=1 jobs_pending=5 largest=1", 1, false, 5},
		"too few free nodes for a big job":   {"nodes_idle=2 jobs_pending=3 largest=4", 1, false, 6},
	} {
		o := queryOptions
		o.JobsPerNode, o.Pad = c.jobsPerNode, c.pad
		scrape := buildScrape(newSingleSetCluster(), "cpu:"+strings.ReplaceAll(c.state, " ", " cpu:"))
		if got := evaluateQueries(t, newSingleSetCluster(), o, scrape)[0]; got != c.expected {
			t.Errorf("%s: got %d, expected %d", name, got, c.expected)
		}
	}
}

func TestSeveralSets(t *testing.T) {
	c := scaling.Cluster{
		Sets:       []scaling.Set{newSet("a", 0, 4, 1), newSet("b", 0, 4, 2), newSet("c", 0, 4, 3)},
		Partitions: []scaling.Partition{newPartition("p", 2, 1, 0), newPartition("q.1", 0), newPartition("qx1", 2)},
	}
	for name, test := range map[string]struct {
		state    string
		minutes  int
		expected []int
	}{
		"the lowest weight fills first":         {"p:jobs_pending=3 p:largest=1", 4, []int{3, 0, 0}},
		"the next takes the overflow":           {"p:jobs_pending=6 p:largest=1", 0, []int{6, 2, 0}},
		"a job can span sets":                   {"p:jobs_pending=1 p:largest=11", 0, []int{11, 7, 3}},
		"two full sets overflow":                {"p:jobs_pending=3 p:largest=1 q.1:nodes_alloc=4 b_nodes:nodes_mixed=4", 0, []int{7, 7, 3}},
		"the second set scales after 5 minutes": {"p:jobs_pending=1 p:largest=2", 5, []int{2, 2, 0}},
		"the third set scales after 10 minutes": {"p:jobs_pending=1 p:largest=2", 10, []int{2, 2, 2}},
		"held jobs scale no set":                {"p:jobs_pending=9 p:jobs_hold=9", 10, []int{0, 0, 0}},
		"partitions that share a set add":       {"p:jobs_pending=1 p:largest=1 q.1:jobs_pending=2 q.1:largest=2", 0, []int{4, 0, 0}},
		"a shared busy node counts once":        {"p:nodes_alloc=2 q.1:nodes_alloc=2", 0, []int{2, 0, 0}},
		"a dot in a name is literal":            {"qx1:jobs_pending=1 qx1:largest=1", 0, []int{0, 0, 1}},
	} {
		scrapes := append([]promtest.Scrape{buildScrape(c, "")}, slices.Repeat([]promtest.Scrape{duplicateSeries(buildScrape(c, test.state))}, 2*test.minutes+1)...)
		if got := evaluateQueries(t, c, queryOptions, scrapes...); !slices.Equal(got, test.expected) {
			t.Errorf("%s: got %v, expected %v", name, got, test.expected)
		}
		if got := evaluateQueries(t, c, queryOptions, append(scrapes, nil)...); !slices.Equal(got, []int{-1, -1, -1}) {
			t.Errorf("%s, then a failed scrape: got %v, expected no result", name, got)
		}
	}
}
