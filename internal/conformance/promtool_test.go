package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/promtest"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// promGroup is one of the tests in a file for "promtool test rules".
type promGroup struct {
	Name     string       `json:"name"`
	Interval string       `json:"interval"`
	Series   []promSeries `json:"input_series"`
	Checks   []promCheck  `json:"promql_expr_test"`
}

type promSeries struct {
	Series string `json:"series"`
	Values string `json:"values"`
}

type promCheck struct {
	Query    string       `json:"expr"`
	Time     string       `json:"eval_time"`
	Expected []promSample `json:"exp_samples"`
}

type promSample struct {
	Labels string  `json:"labels"`
	Value  float64 `json:"value"`
}

// expect adds a check: the query returns one value without labels, or nothing.
func (g *promGroup) expect(query string, minute int, value float64, found bool) {
	check := promCheck{Query: query, Time: fmt.Sprint(minute, "m")}
	if found {
		check.Expected = []promSample{{"{}", value}}
	}
	g.Checks = append(g.Checks, check)
}

func runPromtool(t *testing.T, groups []promGroup) {
	t.Helper()
	if _, err := exec.LookPath("promtool"); err != nil {
		testkit.SkipOrFail(t, "needs the program promtool")
	}
	text, err := json.Marshal(map[string][]promGroup{"tests": groups})
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "tests.json")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("promtool", "test", "rules", file).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// The cluster is empty at minute 0, as recorded from minute 1 to 7, and not scraped at minute 8.
// Each series comes from two targets, and another cluster has partitions of the same names.
func TestPromtoolOnRecordedScrapes(t *testing.T) {
	t.Parallel()
	const recordedCluster = "partitions: {both: {node_sets: [cpu, gpu]}}"
	exact := renderBlock(t, gcoslurm.Options{}, recordedCluster).Cluster.Internal().BuildDemandQueries()
	padded := renderBlock(t, gcoslurm.Options{Environment: slurmconfig.Environment{KubernetesVersion: "1.34"}},
		recordedCluster, "autoscaling: {pending_jobs_threshold: 3}").Cluster.Internal().BuildDemandQueries()
	joined := renderBlock(t, gcoslurm.Options{}, "{}").Cluster.Internal().BuildDemandQueries() // each reads one partition
	queries := slices.Concat(exact, padded, joined)

	var groups []promGroup
	recorded := promtest.LoadRecordings(t)
	for _, r := range recorded {
		g := promGroup{Name: r.Name, Interval: "1m"}
		for series, value := range r.Scrape {
			if !strings.Contains(exact[0], series.Name+"{") {
				continue
			}
			add := func(namespace, job, instance, values string) {
				name := fmt.Sprintf("%s{namespace=%q,job=%q,instance=%q,partition=%q}", series.Name, namespace, job, instance, series.Partition)
				g.Series = append(g.Series, promSeries{name, values})
			}
			values := fmt.Sprintf("0 %v+0x6 stale", value)
			add(slurmconfig.Namespace, slurmconfig.ControllerName, "a", values)
			add(slurmconfig.Namespace, slurmconfig.ControllerName, "b", values)
			add("other", slurmconfig.ControllerName, "a", "500+0x8")
			add(slurmconfig.Namespace, "other", "a", "500+0x8")
		}
		g.expect(exact[0], 1, float64(r.CPU), true)
		g.expect(exact[1], 1, float64(r.GPU), true)

		// This tests the evaluator of package promtest against Prometheus.
		var store promtest.Store
		store.Add(0, recorded[0].Scrape)
		for minute := 1; minute <= 7; minute++ {
			store.Add(60*minute, r.Scrape)
			for _, query := range queries {
				if minute == 1 || minute == 7 {
					value, found := parseQuery(t, query).Eval(&store, 60*minute)
					g.expect(query, minute, value, found)
				}
			}
		}
		for _, query := range queries {
			g.expect(query, 8, 0, false)
		}
		groups = append(groups, g)
	}
	runPromtool(t, groups)
}

func TestPromtoolParsesEveryQuery(t *testing.T) {
	t.Parallel()
	outputs := []*render.Output{renderBlock(t, gcoslurm.Options{}, manySets)}
	for _, c := range testkit.LoadCases(t) {
		outputs = append(outputs, buildForDefaultSlurm(t, slurmconfig.Version(c.ChartVersion), c.Block(t)).Output)
	}
	g := promGroup{Name: "no metrics", Interval: "1m"}
	for _, out := range outputs {
		for _, object := range out.ScaledObjects() {
			g.expect(object.Spec.Triggers[0].Metadata.Query, 0, 0, false)
		}
	}
	runPromtool(t, []promGroup{g})
}

func parseQuery(t testing.TB, text string) promtest.Query {
	t.Helper()
	query, err := promtest.Parse(text)
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return query
}
