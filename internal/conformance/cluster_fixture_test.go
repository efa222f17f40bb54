package conformance

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// slurmCluster is real Slurm, running the configuration that a block renders. It starts with no worker.
type slurmCluster struct {
	*slurmtest.Sandbox
	t   testing.TB
	out *render.Output
	// startResult is the outcome of the first start of slurmctld.
	startResult slurmtest.StartResult
	// replicas counts the workers that scaleNodeSet has started, by node set.
	replicas map[string]int
}

// applyDetectedVersions selects the versions of the installed programs, unless options sets them.
func applyDetectedVersions(t testing.TB, options gcoslurm.Options) gcoslurm.Options {
	t.Helper()
	environment := &options.Environment
	environment.SlurmVersion = cmp.Or(environment.SlurmVersion, slurmconfig.Version(slurmtest.DetectRelease(t)))
	if charts := kubetest.ListCharts(t); len(charts) > 0 {
		environment.ChartVersion = cmp.Or(environment.ChartVersion, slurmconfig.Version(charts[0].Version))
	}
	return options
}

// renderBlock builds the layers of a block, each in YAML or JSON, and fails the test on an error.
func renderBlock(t testing.TB, options gcoslurm.Options, layers ...string) *render.Output {
	t.Helper()
	files := make([]slurmconfig.File, len(layers))
	for i, layer := range layers {
		files[i] = slurmconfig.File{Name: "layer" + strconv.Itoa(i) + ".yaml", Data: []byte(layer)}
	}
	result, diagnostics := gcoslurm.Build(applyDetectedVersions(t, options), files...)
	if err := diagnostics.Err(); err != nil {
		t.Fatal(err)
	}
	return result.Output
}

// buildSlurmFiles returns what the operator mounts in the controller's /etc/slurm.
func buildSlurmFiles(out *render.Output) slurmtest.Config {
	config := slurmtest.Config{Conf: out.Cluster.SlurmConf(), Files: map[string]string{}}
	maps.Copy(config.Files, out.Values.ConfigFiles)
	for prefix, scripts := range map[string]map[string]string{
		"prolog-": out.Values.PrologScripts, "prolog-slurmctld-": out.Values.PrologControllerScripts,
		"epilog-": out.Values.EpilogScripts, "epilog-slurmctld-": out.Values.EpilogControllerScripts,
	} {
		for name, script := range scripts {
			config.Files[prefix+name] = script
		}
	}
	return config
}

// startCluster starts a controller on the layers of a block. With accounting enabled it starts MariaDB
// and slurmdbd too, which takes several seconds.
func startCluster(t testing.TB, layers ...string) *slurmCluster {
	t.Helper()
	c := &slurmCluster{t: t, out: renderBlock(t, gcoslurm.Options{}, layers...), Sandbox: slurmtest.New(t), replicas: map[string]int{}}
	c.startResult = c.StartController(buildSlurmFiles(c.out))
	return c
}

func (c *slurmCluster) findNodeSet(name string) *slurmconfig.ResolvedNodeSet {
	c.t.Helper()
	sets := c.out.Cluster.NodeSets
	i := slices.IndexFunc(sets, func(w slurmconfig.ResolvedNodeSet) bool { return w.Name == name })
	if i < 0 {
		c.t.Fatalf("the block has no node set %s", name)
	}
	return &sets[i]
}

// formatNodeConf returns the operator's argument to slurmd --conf: sorted, and with the set's name as
// the first feature.
func (c *slurmCluster) formatNodeConf(set string) string {
	features, pairs := "Features="+set, []string(nil)
	for _, entry := range c.findNodeSet(set).Internal().BuildNodeConf() {
		if value := strings.Join(entry.Values, ","); entry.Key == "Features" {
			features += "," + value
		} else {
			pairs = append(pairs, entry.Key[:1]+strings.ToLower(entry.Key[1:])+"="+value)
		}
	}
	return strings.Join(slices.Sorted(slices.Values(append(pairs, features))), " ")
}

func formatWorkerName(set string, index int) string { return set + "-" + strconv.Itoa(index) }

// startWorker registers the worker of a node set at a zero-based index.
// location is its Kubernetes node's topology annotation, such as "default:leaf1", or "".
func (c *slurmCluster) startWorker(set string, index int, location string) {
	c.t.Helper()
	name := formatWorkerName(set, index)
	c.AddWorkers(c.formatNodeConf(set), name)
	if location != "" { // the operator sets it once the pod runs
		c.MustRun("scontrol", "update", "nodename="+name, "topology="+location)
	}
}

// scaleNodeSet adds or removes workers until set has replicas of them. Removed workers must be idle.
func (c *slurmCluster) scaleNodeSet(set string, replicas int) {
	c.t.Helper()
	var names []string
	for n := c.replicas[set]; n < replicas; n++ {
		names = append(names, formatWorkerName(set, n))
	}
	c.AddWorkers(c.formatNodeConf(set), names...)
	for n := replicas; n < c.replicas[set]; n++ {
		c.RemoveWorker(formatWorkerName(set, n))
	}
	c.replicas[set] = replicas
}
