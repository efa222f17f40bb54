package conformance

import (
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit/promtest"
)

// fastSchedulerLayer disables accounting and the scheduler's delays, to shorten the tests.
const fastSchedulerLayer = `
accounting: {enabled: false}
slurm_conf: {SchedulerParameters: [bf_continue, bf_interval=1, sched_interval=1, batch_sched_delay=0]}
`

// queueFixture submits jobs to a cluster, and scales it to the results of its queries.
type queueFixture struct {
	*slurmCluster
	store  promtest.Store
	minute int // the simulated time of the last scrape
}

func startQueue(t *testing.T, layers ...string) *queueFixture {
	t.Helper()
	q := &queueFixture{slurmCluster: startCluster(t, append([]string{fastSchedulerLayer}, layers...)...)}
	if !q.startResult.IsClean() {
		t.Fatalf("slurmctld logged %q", q.startResult.Errors)
	}
	q.scrapeMetrics(1)
	return q
}

// trySubmit submits a job that runs until it is cancelled. It returns the job's id, or false and the rejection.
func (q *queueFixture) trySubmit(options string) (string, bool) {
	out, err := q.RunAs("alice", append(append([]string{"sbatch", "--parsable"}, strings.Fields(options)...), "--wrap=sleep 600")...)
	if err != nil {
		return out, false
	}
	fields := strings.Fields(out)
	return fields[len(fields)-1], true
}

func (q *queueFixture) submit(options string) string {
	q.t.Helper()
	id, ok := q.trySubmit(options)
	if !ok {
		q.t.Fatalf("sbatch %s: %s", options, id)
	}
	return id
}

// waitForJobStart waits until all of a job runs, and returns its nodes. A job is CONFIGURING while its prolog runs.
func (q *queueFixture) waitForJobStart(id string) string {
	q.t.Helper()
	q.WaitUntil("job "+id+" to run", func() bool { return q.MustRun("squeue", "-h", "-j", id, "-t", "pending,configuring") == "" })
	nodes := q.MustRun("squeue", "-h", "-j", id, "-t", "running", "-o", "%N")
	if nodes == "" {
		q.t.Fatalf("job %s ended:\n%s", id, q.MustRun("scontrol", "show", "job", id))
	}
	return nodes
}

func (q *queueFixture) cancelAll() {
	q.t.Helper()
	q.MustRun("scancel", "--user=alice")
	q.WaitUntil("the queue to empty", func() bool { return q.MustRun("squeue", "-h") == "" })
}

// scrapeMetrics records the current metrics once for each of the next minutes.
func (q *queueFixture) scrapeMetrics(minutes int) {
	q.t.Helper()
	page, err := q.ScrapeMetrics("partitions")
	if err != nil {
		q.t.Fatal(err)
	}
	scrape, err := promtest.ParseScrape(page)
	if err != nil {
		q.t.Fatal(err)
	}
	for range minutes {
		q.minute++
		q.store.Add(60*q.minute, scrape)
	}
}

// queryReplicas returns the replica count that a node set's ScaledObject requests at the last scrape.
func (q *queueFixture) queryReplicas(set string) int {
	q.t.Helper()
	w := q.findNodeSet(set)
	for i, query := range q.out.Cluster.Internal().BuildDemandQueries() {
		if query != "" && &q.out.Cluster.NodeSets[i] == w {
			value, ok := parseQuery(q.t, query).Eval(&q.store, 60*q.minute)
			if !ok {
				q.t.Fatalf("the query of %s has no result", set)
			}
			return min(max(int(value), w.MinNodes), w.MaxNodes)
		}
	}
	return w.MinNodes
}

// replicaCounts has a count for each node set, and omits 0.
type replicaCounts map[string]int

// scaleAfter checks the queries' results after minutes have passed, and scales each set to its result.
func (q *queueFixture) scaleAfter(minutes int, expected replicaCounts) {
	q.t.Helper()
	q.scrapeMetrics(minutes)
	isLastWorkerRemoved := false
	for _, w := range q.out.Cluster.NodeSets {
		if q.queryReplicas(w.Name) != expected[w.Name] {
			q.t.Fatalf("%s: the query requests %d nodes, expected %d\n%s", w.Name, q.queryReplicas(w.Name), expected[w.Name], q.MustRun("scontrol", "show", "job"))
		}
		isLastWorkerRemoved = isLastWorkerRemoved || len(expected) == 0 && q.replicas[w.Name] > 0
		q.scaleNodeSet(w.Name, expected[w.Name])
	}
	if isLastWorkerRemoved {
		q.markRemovedWorkersDown()
	}
}
