package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

const (
	exporterLayer  = "autoscaling: {exporter: {image: registry.example.com/gcoslurm-exporter:1}}"
	prometheusPort = 9090
)

// compileExporter returns the path of the exporter's executable.
func compileExporter(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "gcoslurm-exporter")
	cmd := exec.Command("go", "build", "-C", testkit.RepositoryPath("examples", "gcoslurm-exporter"), "-o", path)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return path
}

// exporterFixture adds slurmrestd, the exporter and Prometheus to a cluster, as the rendered objects configure them.
type exporterFixture struct {
	*slurmCluster
	restAPI, exporter *slurmtest.Daemon
}

func startExporterFixture(t *testing.T, executable string, layers ...string) *exporterFixture {
	t.Helper()
	f := &exporterFixture{slurmCluster: startCluster(t, append([]string{fastSchedulerLayer, exporterLayer}, layers...)...)}
	platform := &f.out.Cluster.Config.Platform
	f.AddHost(platform.ObjectName("restapi") + "." + platform.Namespace)
	f.AddUser("daemon")
	var env []string
	for _, variable := range f.out.Values.RestAPI.Slurmrestd.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	f.restAPI = f.StartRESTAPI(env...)
	f.MustRun("install", executable, slurmtest.WorkDir)
	f.startExporter()

	// The Prometheus operator labels a ServiceMonitor's targets with the Service's name and namespace.
	f.WriteFile("/etc/prometheus.yml", fmt.Sprintf(`global: {scrape_interval: 1s}
scrape_configs:
- {job_name: %s, static_configs: [{targets: ["127.0.0.1:8080"], labels: {namespace: %s}}]}
- {job_name: %s, metrics_path: /metrics/partitions, static_configs: [{targets: ["127.0.0.1:6817"], labels: {namespace: %[2]s}}]}
`, platform.ObjectName(slurmconfig.ExporterComponent), platform.Namespace, platform.ControllerName()))
	prometheus := f.StartDaemon("root", "prometheus", "--config.file=/etc/prometheus.yml", "--storage.tsdb.path=/run/prometheus",
		fmt.Sprint("--web.listen-address=127.0.0.1:", prometheusPort))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("exporter:\n%s\nPrometheus:\n%s", f.exporter.Log(), prometheus.Log())
		}
	})
	return f
}

// decodeManifest decodes the rendered manifest of a kind into target.
func (f *exporterFixture) decodeManifest(kind string, target any) {
	f.t.Helper()
	for _, object := range f.out.Values.ExtraObjects {
		var header struct{ Kind string }
		if json.Unmarshal(object.Manifest, &header) == nil && header.Kind == kind && json.Unmarshal(object.Manifest, target) == nil {
			return
		}
	}
	f.t.Fatalf("the values have no valid %s", kind)
}

func (f *exporterFixture) startExporter() {
	f.t.Helper()
	var deployment appsv1.Deployment
	var token struct {
		Spec struct {
			Username  string
			SecretRef struct{ Key string }
		}
	}
	f.decodeManifest("Deployment", &deployment)
	f.decodeManifest("Token", &token)
	container := deployment.Spec.Template.Spec.Containers[0]
	files := map[string]string{
		token.Spec.SecretRef.Key: strings.TrimPrefix(f.MustRun("scontrol", "token", "username="+token.Spec.Username), "SLURM_JWT="),
	}
	for _, object := range f.out.Values.ExtraObjects {
		if object.ConfigMap != nil && object.ConfigMap.Name == deployment.Name {
			maps.Copy(files, object.ConfigMap.Data)
		}
	}
	for name, content := range files {
		f.WriteFile(container.VolumeMounts[0].MountPath+"/"+name, content)
	}
	f.exporter = f.StartDaemon("nobody", append(append([]string{"./gcoslurm-exporter"}, container.Args...), "--interval=300ms")...)
}

// evaluateQuery returns the single value of a PromQL query, or -1.
func (f *exporterFixture) evaluateQuery(query string) int {
	var response struct {
		Data struct{ Result []struct{ Value [2]any } }
	}
	body, err := f.Get(prometheusPort, "/api/v1/query?query="+url.QueryEscape(query))
	if err != nil || json.Unmarshal([]byte(body), &response) != nil || len(response.Data.Result) != 1 {
		return -1
	}
	value, err := strconv.Atoi(fmt.Sprint(response.Data.Result[0].Value[1]))
	if err != nil {
		return -1
	}
	return value
}

func (f *exporterFixture) waitForGauge(expected bool) {
	f.t.Helper()
	f.WaitUntil(fmt.Sprint("the presence of the gauge to be ", expected), func() bool {
		return f.evaluateQuery("count("+demand.MetricName+") or vector(0)") > 0 == expected
	})
}

// queryReplicas evaluates each ScaledObject's query, as KEDA does.
func (f *exporterFixture) queryReplicas() replicaCounts {
	counts := replicaCounts{}
	for i, query := range f.out.Cluster.Internal().BuildDemandQueries() {
		if count := f.evaluateQuery(query); count != 0 {
			counts[f.out.Cluster.NodeSets[i].Name] = count
		}
	}
	return counts
}

// scaleTo waits until the queries return expected, and then scales the node sets.
func (f *exporterFixture) scaleTo(expected replicaCounts) {
	f.t.Helper()
	var previous replicaCounts
	f.WaitUntil(fmt.Sprint("the queries to return ", expected), func() bool {
		if actual := f.queryReplicas(); !maps.Equal(actual, previous) {
			previous = actual
			f.t.Log("the queries return ", actual)
		}
		return maps.Equal(previous, expected)
	})
	for _, set := range f.out.Cluster.NodeSets {
		f.scaleNodeSet(set.Name, expected[set.Name])
	}
}

// submitJob submits a job that runs until finishJobs is called, and returns its ID.
func (f *exporterFixture) submitJob(options string) string {
	f.t.Helper()
	const script = `--wrap=touch running-$SLURM_JOB_ID; while [ -e running-$SLURM_JOB_ID ]; do sleep 0.1; done`
	output, err := f.RunAs("alice", append(append([]string{"sbatch", "--parsable"}, strings.Fields(options)...), script)...)
	if err != nil {
		f.t.Fatalf("sbatch %s: %v\n%s", options, err, output)
	}
	fields := strings.Fields(output)
	return fields[len(fields)-1]
}

// finishJobs waits until count jobs run, and lets them complete.
func (f *exporterFixture) finishJobs(count int) {
	f.t.Helper()
	var markers []string
	f.WaitUntil(fmt.Sprint(count, " jobs to run"), func() bool {
		markers, _ = filepath.Glob(f.HostPath(slurmtest.WorkDir + "/running-*"))
		return len(markers) == count
	})
	for _, marker := range markers {
		if err := os.Remove(marker); err != nil {
			f.t.Fatal(err)
		}
	}
}

// checkCompletedJobs waits for the queue to empty and the node sets to scale to zero.
func (f *exporterFixture) checkCompletedJobs(count int) {
	f.t.Helper()
	f.WaitUntil("the queue to empty", func() bool { return f.MustRun("squeue", "-h") == "" })
	f.scaleTo(replicaCounts{})
	if states := f.MustRun("squeue", "-h", "-r", "-t", "all", "-o", "%T"); states+"\n" != strings.Repeat("COMPLETED\n", count) {
		f.t.Errorf("expected %d completed jobs, actual:\n%s", count, states)
	}
}
