package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// readPeakKiB returns the highest peak resident set of the slurmctld processes that descend from pid.
func readPeakKiB(pid string) (peakKiB int) {
	status, _ := os.ReadFile("/proc/" + pid + "/status") // a process can exit meanwhile
	if match := regexp.MustCompile(`(?s)^Name:\tslurmctld\n.*VmHWM:\s*(\d+)`).FindSubmatch(status); match != nil {
		peakKiB, _ = strconv.Atoi(string(match[1]))
	}
	childLists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, path := range childLists {
		children, _ := os.ReadFile(path)
		for child := range strings.FieldsSeq(string(children)) {
			peakKiB = max(peakKiB, readPeakKiB(child))
		}
	}
	return peakKiB
}

// TestControllerMemoryEstimate is not parallel, so that it has the only slurmctld. It extrapolates
// the growth for each node and each job, and checks that the warning appears
// below that size and not far above it.
func TestControllerMemoryEstimate(t *testing.T) {
	const nodeCount, jobCount = 2000, 1000
	// Under GresTypes, Slurm 26.05 rejects scontrol create for a node with no Gres.
	c := startCluster(t, `{accounting: {enabled: false}, partitions: {gpu: {enabled: false}}, slurm_conf: {MaxNodeCount: 5000}}`)
	startKiB := readPeakKiB("self")
	c.MustRun("scontrol", "create", fmt.Sprintf("NodeName=m[1-%d]", nodeCount), "CPUs=192", "RealMemory=100000", "Features=cpu", "State=CLOUD")
	if _, err := c.ScrapeMetrics("nodes"); err != nil {
		t.Fatal(err)
	}
	nodeKiB := float64(readPeakKiB("self")-startKiB) / nodeCount

	c.StopController()
	c = startCluster(t, `accounting: {enabled: false}`)
	startKiB = readPeakKiB("self")
	c.MustRun("sh", "-c", fmt.Sprintf(`for i in $(seq %d); do sbatch -Q -H -J train-$i -o /home/slurm/%%j.out --wrap 'srun train' || exit; done; squeue >/dev/null`, jobCount))
	jobKiB := float64(readPeakKiB("self")-startKiB) / jobCount
	t.Logf("%d KiB at the start, %.1f KiB for each node, %.1f KiB for each job", startKiB, nodeKiB, jobKiB)

	var nodeSets strings.Builder
	for i := range 20 {
		fmt.Fprintf(&nodeSets, "set%c: {min_nodes: 1000, max_nodes: 1000}, ", 'a'+i)
	}
	for block, peakKiB := range map[string]float64{
		"slurm_conf: {MaxJobCount: 1000000}":                                    float64(startKiB) + 1e6*jobKiB,
		"slurm_conf: {MaxJobCount: 1}\npartitions: {" + nodeSets.String() + "}": float64(startKiB) + 20e3*nodeKiB,
	} {
		for factor, expected := range map[float64]bool{0.6: true, 1.6: false} {
			limit := fmt.Sprintf("pod_templates: {controller: {spec: {containers: [{name: slurmctld, resources: {requests: null, limits: {memory: %.0fKi}}}]}}}", peakKiB*factor)
			ds := gcoslurm.Lint(gcoslurm.Options{}, slurmconfig.File{Name: "block.yaml", Data: []byte("platform: {type: kubernetes}\n" + block + "\n" + limit)})
			if warns := slices.ContainsFunc(ds, func(d slurmconfig.Diagnostic) bool { return d.Code == slurmconfig.CodeControllerMemory }); warns != expected || ds.HasErrors() {
				t.Errorf("%.40s at %.1f times the extrapolated size: %v", block, factor, ds)
			}
		}
	}
}
