package scaling_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// formatBlock returns the block that declares cluster c.
func formatBlock(c scaling.Cluster, jobsPerNode int) slurmconfig.File {
	text := fmt.Sprintf("autoscaling: {pending_jobs_threshold: %d}\nignore: [{code: no-effect}]\nnode_sets:\n", jobsPerNode)
	for _, s := range c.Sets {
		text += fmt.Sprintf("  %s: {min_nodes: %d, max_nodes: %d, weight: %d}\n", s.Name, s.MinNodes, s.MaxNodes, max(s.Weight, 1))
	}
	text += "partitions:\n  cpu: {enabled: false}\n  gpu: {enabled: false}\n"
	for i, p := range c.Partitions {
		var names []string
		for _, set := range p.Sets {
			names = append(names, c.Sets[set].Name)
		}
		text += fmt.Sprintf("  %s: {default: %v, node_sets: [%s]}\n", p.Name, i == 0, strings.Join(names, ", "))
	}
	return slurmconfig.File{Name: "block.yaml", Data: []byte(text)}
}

// newSimulation runs a cluster under the ScaledObjects that are rendered for it. A new machine joins in
// two minutes, and Prometheus scrapes every 30 seconds. Each partition must list its sets in ascending weight.
func newSimulation(t testing.TB, c scaling.Cluster, o scaling.QueryOptions, jobs []*job) *simulation {
	var options gcoslurm.Options
	if o.Pad {
		options.Environment.KubernetesVersion = "1.34"
	}
	layers := []slurmconfig.File{formatBlock(c, o.JobsPerNode)}
	if o.ExporterJob != "" {
		layers = append(layers, slurmconfig.File{Name: "exporter.yaml", Data: []byte("autoscaling: {exporter: {image: registry.example.com/exporter:1}}")})
	}
	result, diagnostics := gcoslurm.Build(options, layers...)
	if err := diagnostics.Err(); err != nil {
		t.Fatal(err)
	}
	sim := &simulation{partitions: listReportedPartitions(c), unsubmitted: jobs, stepSeconds: 15, bootSeconds: 2 * minute, scrapeInterval: 30, pollPhase: 15}
	for _, s := range c.Sets {
		p := &pool{Set: s}
		for _, object := range result.Output.ScaledObjects() {
			if object.Spec.ScaleTargetRef.Name == result.Config.Platform.NodeSetName(s.Name) {
				var spec scaledObject
				text, err := json.Marshal(object.Spec)
				if err := errors.Join(err, json.Unmarshal(text, &spec)); err != nil {
					t.Fatal(err)
				}
				p.autoscaler = newAutoscaler(t, spec)
			}
		}
		sim.pools = append(sim.pools, p)
	}
	if o.ExporterJob != "" {
		sim.startExporter(t, result.Output.Cluster.BuildDemandSpec())
	}
	return sim
}

// runToCompletion runs until all jobs have ended and every set is at MinNodes. It returns the
// seconds from the end of the last job.
func (sim *simulation) runToCompletion(t testing.TB) (scaleDownSeconds int) {
	t.Helper()
	isAboveMinimum := func(p *pool) bool { return len(p.pods) > p.MinNodes }
	for len(sim.unsubmitted)+len(sim.queue) > 0 || slices.ContainsFunc(sim.pools, isAboveMinimum) {
		if sim.now > 100*hour {
			t.Fatalf("after 100 hours %d jobs remain, or a set is above MinNodes", len(sim.queue))
		}
		if len(sim.unsubmitted)+len(sim.queue) == 0 {
			scaleDownSeconds += sim.stepSeconds
		}
		sim.step()
	}
	return scaleDownSeconds
}

// usageTotals accumulates the results of several runs.
type usageTotals struct{ seconds, busySeconds, waitSeconds, jobs int }

func (b *usageTotals) add(sim *simulation, jobs []*job) {
	for _, p := range sim.pools {
		b.seconds, b.busySeconds = b.seconds+p.seconds, b.busySeconds+p.busySeconds
	}
	for _, j := range jobs {
		b.waitSeconds, b.jobs = b.waitSeconds+j.waitSeconds, b.jobs+1
	}
}

func (b usageTotals) idleSeconds() int { return b.seconds - b.busySeconds }

func (b usageTotals) String() string {
	return fmt.Sprintf("%.1f h, %d s", toMeanHours(b.idleSeconds()), b.waitSeconds/b.jobs)
}

// checkDocumentedRows tests a table in docs/autoscaling.md against the model's results.
func checkDocumentedRows(t *testing.T, rows []string) {
	t.Helper()
	table := strings.Join(rows, "\n")
	t.Log("\n" + table)
	if !strings.Contains(string(testkit.ReadFile(t, testkit.RepositoryPath("docs", "autoscaling.md"))), table) {
		t.Error("docs/autoscaling.md is missing these rows")
	}
}

// seedCount is also the number of phases that the 30-second scrape can have in steps of 5 seconds.
const seedCount = 6

// newPythonModuleSpec returns the scaling behavior of the ScaledObject that GCO's Python module renders.
func newPythonModuleSpec(partition string, maxNodes int) scaledObject {
	spec := scaledObject{MinReplicaCount: 1, MaxReplicaCount: maxNodes, IdleReplicaCount: new(0), PollingInterval: 30, CooldownPeriod: 300}
	behavior := &spec.Advanced.HorizontalPodAutoscalerConfig.Behavior
	behavior.ScaleUp = rules{Policies: []policy{{"Pods", 4, 60}}}
	behavior.ScaleDown = rules{StabilizationWindowSeconds: 600, Policies: []policy{{"Pods", 1, 120}}}
	formatTerm := func(metric string) string {
		return fmt.Sprintf("(max(slurm_partition_%s{partition=%q}) or vector(0))", metric, partition)
	}
	for _, metric := range []string{"jobs_pending", "jobs_max_job_nodes_nohold"} {
		t := trigger{MetricType: "Value"}
		t.Metadata.Query, t.Metadata.Threshold = formatTerm(metric)+" + "+formatTerm("nodes_alloc")+" + "+formatTerm("nodes_mixed"), 1
		spec.Triggers = append(spec.Triggers, t)
	}
	return spec
}

func TestAgainstOtherAutoscalers(t *testing.T) {
	t.Parallel()
	const name = "batch"
	c := scaling.Cluster{Sets: []scaling.Set{newSet(name, 0, 16, 0)}, Partitions: []scaling.Partition{newPartition(name, 0)}}
	const withExporter, withQuery, withPythonModule = 0, 1, 2
	var rows []string
	var overall [3]usageTotals
	addRow := func(title string, totals [3]usageTotals) {
		rows = append(rows, fmt.Sprintf("| %s | %.1f | %v | %v | %v |", title, toMeanHours(totals[withExporter].busySeconds), totals[0], totals[1], totals[2]))
	}
	for _, load := range []struct {
		name string
		workload
	}{
		{"Occasional", generateOccasional}, {"Mixed", generateMixed}, {"Arrays", generateArrays}, {"Throttled", generateThrottled},
		{"Busy", generateBusy}, {"Chains", generateChains}, {"Deferred", generateDeferred},
	} {
		var totals [3]usageTotals
		for scaler := range totals {
			for seed := range seedCount {
				jobs, options := load.generateJobs(seed), queryOptions
				if scaler == withExporter {
					options.ExporterJob = "exporter"
				}
				sim := newSimulation(t, c, options, jobs)
				sim.stepSeconds, sim.scrapePhase = 5, 5*seed
				if scaler == withPythonModule {
					sim.pools[0].autoscaler = newAutoscaler(t, newPythonModuleSpec(name, 16))
				}
				sim.runToCompletion(t)
				totals[scaler].add(sim, jobs)
				overall[scaler].add(sim, jobs)
			}
		}
		addRow(load.name, totals)
	}
	addRow("All", overall)
	checkDocumentedRows(t, rows)
	exporter, query := overall[withExporter], overall[withQuery]
	if 2*exporter.idleSeconds() > query.idleSeconds() || exporter.waitSeconds > query.waitSeconds {
		t.Errorf("the exporter has %v; expected at most half the idle hours, and no longer a wait, than the query's %v", exporter, query)
	}
}

// toMeanHours converts the total of all seeds to the hours of one run.
func toMeanHours(seconds int) float64 { return float64(seconds) / hour / seedCount }
