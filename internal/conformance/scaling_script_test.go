package conformance

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var jobCases = flag.Int("job-cases", 40, "number of generated jobs for each cluster")

// drawJobOptions draws a request near the capacity of the test clusters.
func (d randomGenerator) drawJobOptions() string {
	var options []string
	appendOneIn := func(n int, choices ...string) {
		if d.chanceOneIn(n) {
			options = append(options, chooseOne(d, choices...))
		}
	}
	drawOption := func(option string, limit int) string { return option + strconv.Itoa(1+d.IntN(limit)) }
	appendOneIn(3, drawOption("-N", 5), drawOption("-N", 3), drawOption("-N", 2)+"-"+strconv.Itoa(2+d.IntN(4)))
	appendOneIn(2, drawOption("-n", 6), drawOption("-n", 26))
	appendOneIn(4, drawOption("--ntasks-per-node=", 7))
	appendOneIn(3, drawOption("-c", 7), drawOption("-c", 3))
	appendOneIn(3, drawOption("--mem=", 9)+"G", drawOption("--mem-per-cpu=", 4)+"G", "--mem=0")
	appendOneIn(2, drawOption("--gpus=", 9), drawOption("--gres=gpu:", 3), drawOption("--gpus-per-node=", 3), drawOption("--gpus-per-task=", 2))
	if strings.Contains(strings.Join(options, " "), "gpu") {
		appendOneIn(4, drawOption("--cpus-per-gpu=", 5), drawOption("--mem-per-gpu=", 6)+"G", drawOption("--ntasks-per-gpu=", 3))
	}
	appendOneIn(6, "--exclusive")
	appendOneIn(12, "--overcommit", "--spread-job", drawOption("--mincpus=", 7), "--constraint=fast", "--constraint=a|fast")
	return strings.Join(options, " ")
}

// allocateNodes returns the number of nodes on which a job starts in an idle cluster, or 0.
func (c *slurmCluster) allocateNodes(options string) int {
	c.t.Helper()
	if _, err := c.Run(append([]string{"salloc", "--no-shell", "--immediate"}, strings.Fields(options)...)...); err != nil {
		return 0
	}
	var id string
	var nodes int
	if _, err := fmt.Sscan(c.MustRun("squeue", "-h", "-o", "%i %D"), &id, &nodes); err != nil {
		c.t.Fatal(err)
	}
	// Slurm starts some jobs with fewer GPUs than they request.
	if gpus := regexp.MustCompile(`--gpus=(\d)`).FindStringSubmatch(options); gpus != nil {
		if !regexp.MustCompile(`JOB_GRES=gpu:[` + gpus[1] + `-9]`).MatchString(c.MustRun("scontrol", "-d", "show", "job", id)) {
			nodes = 0
		}
	}
	c.MustRun("scancel", "--user=root")
	c.WaitUntil("the job to end", func() bool { return c.MustRun("squeue", "-h") == "" })
	return nodes
}

// The reference is Slurm at max_nodes with no placeholder or script. A job that starts there must
// be accepted at zero nodes and request enough of them. Any other job must be rejected.
func TestSubmitScriptAgreesWithSlurm(t *testing.T) {
	t.Parallel()
	const common = `
partitions: {cpu: {enabled: false}, gpu: {enabled: false}, p: {default: true, node_sets: [a]}}
node_sets: {a: {node_pool: gpu, cpu: 6, memory: 8Gi, gpus: 2, max_nodes: 4, features: [fast]}}`
	for name, layer := range map[string]string{
		"shared":    "{}",
		"exclusive": "partitions: {p: {exclusive: true}}",
		"two sets": `
partitions: {p: {node_sets: [a, b]}}
node_sets: {a: {max_nodes: 2}, b: {cpu: 4, memory: 16Gi, max_nodes: 2, weight: 2}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			empty, full, reference := startComparisonClusters(t, common, layer)
			outcomeCounts := map[string]int{}
			for seed := range *jobCases {
				options := newRandomGenerator(len(name)<<20 + seed).drawJobOptions()
				outcome := classifyJob(empty, full, reference, options)
				if outcomeCounts[outcome]++; !slices.Contains([]string{"runs", "rejected", "never starts"}, outcome) {
					t.Errorf("sbatch %s: %s", options, outcome)
				}
			}
			t.Log(outcomeCounts)
		})
	}
}

func TestConstraintsAgreeWithSlurm(t *testing.T) {
	t.Parallel()
	empty, full, reference := startComparisonClusters(t, `
partitions: {cpu: {enabled: false}, gpu: {enabled: false}, p: {default: true, node_sets: [a, b, c]}}
node_sets:
  a: {cpu: 4, max_nodes: 2, features: [fast, new]}
  b: {cpu: 2, max_nodes: 2, features: [fast]}
  c: {cpu: 2, max_nodes: 1, features: [new]}`)
	for expected, requests := range map[string][]string{
		"runs": {
			"-C a|b&new -N2", "-C c|(fast&new) -N3", "-C fast,new -n8", "-C [a|b] -N2", "-C [b|c] -n4", "-C [(fast&new)|c] -n8", "-C new&[b|c]",
			"-C a*2", "-C a*1 -N5", "-C [a*1] -N3", "-C [a*1&b*2]", "-C [(fast&new)*2&c*1]", "-C [a*1&c*1] -N3", "-n4 --ntasks-per-socket=1",
		},
		"rejected": {
			"-C a|b&new -N3", "-C c|(fast&new) -N4", "-C fast,new -n9", "-C [a|b] -N3", "-C [b|c] -n5", "-C new&[b|c] -N2",
			"-C a*3", "-C a*2 -N1", "-C [a*1&c*2]", "-C [(fast&new)*3&c*1]", "-C [a*2&b*2] -N3", "-C [a*1&c*1] -N4", "-n6 --ntasks-per-socket=1",
		},
	} {
		for _, options := range requests {
			if outcome := classifyJob(empty, full, reference, options); outcome != expected {
				t.Errorf("sbatch %s: %s; expected %s", options, outcome, expected)
			}
		}
	}
}

// startComparisonClusters starts a block with no worker, at full size, and at full size without placeholders or script.
func startComparisonClusters(t *testing.T, layers ...string) (empty, full, reference *queueFixture) {
	t.Helper()
	empty, full, reference = startQueue(t, layers...), startQueue(t, layers...), startQueue(t, layers...)
	cfg := buildSlurmFiles(reference.out)
	cfg.Conf = regexp.MustCompile(`(?m)^(NodeName|JobSubmitPlugins|EnforcePartLimits)=.*$`).ReplaceAllString(cfg.Conf, "")
	reference.StartController(cfg)
	for _, w := range full.out.Cluster.NodeSets {
		full.scaleNodeSet(w.Name, w.MaxNodes)
		reference.scaleNodeSet(w.Name, w.MaxNodes)
	}
	return empty, full, reference
}

func classifyJob(empty, full, reference *queueFixture, options string) string {
	rejection, accepted := empty.trySubmit(options)
	referenceNodes := reference.allocateNodes(options)
	if !accepted && referenceNodes > 0 {
		return fmt.Sprintf("rejected, but it runs on %d nodes: %s", referenceNodes, rejection)
	} else if !accepted {
		return "rejected"
	}
	empty.scrapeMetrics(6)
	empty.cancelAll()
	requestedNodes := 0
	for _, w := range empty.out.Cluster.NodeSets {
		requestedNodes += empty.queryReplicas(w.Name)
	}
	switch allocatedNodes := full.allocateNodes(options); {
	case allocatedNodes == 0 && referenceNodes == 0 && strings.Contains(options, "--overcommit"):
		return "never starts" // Slurm accepts some of these and never starts them, and the descriptor does not expose the option
	case allocatedNodes == 0:
		return fmt.Sprintf("accepted, but it never starts (without the script it uses %d nodes)", referenceNodes)
	case allocatedNodes > requestedNodes:
		return fmt.Sprintf("the job requests %d nodes and uses %d", requestedNodes, allocatedNodes)
	}
	return "runs"
}
