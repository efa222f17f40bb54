package conformance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
)

const exporterBlock = `
node_sets:
  std: {cpu: 8, memory: 32Gi, max_nodes: 16}
  mem: {cpu: 8, memory: 128Gi, max_nodes: 4, weight: 100, features: [bigmem]}
partitions:
  cpu: {enabled: false}
  gpu: {max_nodes: 8}
  batch: {node_sets: [std, mem], default: true}
`

// submitChain submits three jobs for two GPU nodes, each of which depends on the one before it.
func (f *exporterFixture) submitChain() {
	f.t.Helper()
	dependency := ""
	for range 3 {
		dependency = "--dependency=afterok:" + f.submitJob("-p gpu -N2 --gres=gpu:1 "+dependency)
	}
}

var exporterScenarios = map[string]struct {
	layer string
	run   func(f *exporterFixture)
}{
	"dependency chain": {"{}", func(f *exporterFixture) {
		f.submitChain()
		for range 3 {
			f.scaleTo(replicaCounts{"gpu": 2})
			f.finishJobs(1)
		}
		f.checkCompletedJobs(3)
	}},
	"throttled array": {"{}", func(f *exporterFixture) {
		f.submitJob("--array=1-6%2 -c8")
		for range 3 {
			f.scaleTo(replicaCounts{"std": 2})
			f.finishJobs(2)
		}
		f.checkCompletedJobs(6)
	}},
	"mixed partition under PrivateData": {"slurm_conf: {PrivateData: [jobs, nodes, partitions]}", func(f *exporterFixture) {
		f.submitJob("-c8 --constraint=bigmem")
		f.submitJob("-c4")
		f.submitJob("-c4")
		f.scaleTo(replicaCounts{"std": 1, "mem": 1})
		f.finishJobs(3)
		f.checkCompletedJobs(3)
	}},
	"exporter killed": {"{}", func(f *exporterFixture) {
		f.submitChain()
		f.scaleTo(replicaCounts{"gpu": 2})
		f.exporter.Stop(syscall.SIGKILL)
		f.waitForGauge(false)
		// The fallback query counts the dependent jobs too, and scales another set up from zero.
		f.submitJob("-c8")
		f.scaleTo(replicaCounts{"gpu": 5, "std": 1})
		f.finishJobs(2)
		f.finishJobs(1)
		f.finishJobs(1)
		f.checkCompletedJobs(4)
		f.startExporter()
		f.waitForGauge(true)
	}},
	"slurmrestd killed": {"{}", func(f *exporterFixture) {
		f.restAPI.Stop(syscall.SIGKILL)
		f.waitForGauge(false)
		f.StartRESTAPI()
		f.waitForGauge(true)
	}},
}

func TestExporterScalesFromZero(t *testing.T) {
	t.Parallel()
	slurmtest.New(t) // skips before the compilation
	executable := compileExporter(t)
	for name, scenario := range exporterScenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startExporterFixture(t, executable, exporterBlock, scenario.layer)
			f.waitForGauge(true)
			f.scaleTo(replicaCounts{})
			scenario.run(f)
		})
	}
	t.Run("operator under PrivateData", func(t *testing.T) {
		t.Parallel()
		f := startExporterFixture(t, executable, exporterBlock, `
slurm_conf: {PrivateData: [jobs]}
accounting: {enabled: true, accounts: {lab: {}, monitoring: {}}, users: {alice: {accounts: {lab: {}}}, daemon: {admin_level: operator, accounts: {monitoring: {}}}}}`)
		f.WaitUntil("the exporter to reject its user", func() bool { return strings.Contains(f.exporter.Log(), "polling failed") })
		f.waitForGauge(false)
		f.runAccountsJob(f.planAccounts())
		f.waitForGauge(true)
		f.submitChain()
		f.scaleTo(replicaCounts{"gpu": 2})
	})
}

// Polling must never bring slurmrestd near its memory limit.
func TestExporterJobLimit(t *testing.T) {
	t.Parallel()
	slurmtest.New(t) // skips before the compilation
	const limitMiB, maxJobCount = 80, 256
	f := startExporterFixture(t, compileExporter(t), exporterBlock, fmt.Sprintf(
		"pod_templates: {restapi: {spec: {containers: [{name: slurmrestd, resources: {requests: {memory: %dMi}, limits: {memory: %[1]dMi}}}]}}}", limitMiB))
	f.MustRun("sh", "-c", fmt.Sprintf("for i in $(seq %d); do sbatch -Q --hold --wrap=true; done", maxJobCount-1))
	f.submitJob("-c8")
	f.scaleTo(replicaCounts{"std": 1})
	f.waitForGauge(true)
	f.submitJob("-c8")
	f.waitForGauge(false)
	peakKiB, err := strconv.Atoi(f.MustRun("sh", "-c", `cat /proc/[0-9]*/status 2>/dev/null | awk '/^Name:/ {name = $2} /^VmHWM:/ && name == "slurmrestd" {print $2}'`))
	if err != nil || peakKiB>>10 > limitMiB*4/5 {
		t.Errorf("slurmrestd used %d MiB of its %d MiB: %v", peakKiB>>10, limitMiB, err)
	}
}

const serviceMonitorCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicemonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: ServiceMonitor, plural: servicemonitors}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// A new GCO deployment installs Slurm before Prometheus.
func TestExporterInstallsBeforePrometheus(t *testing.T) {
	t.Parallel()
	chart, server := kubetest.RequireChart(t), installCRDs(t, kubetest.NewCluster(t))
	upgrade := func(layer string) {
		t.Helper()
		values, _ := json.Marshal(renderBlock(t, gcoslurm.Options{}, layer).Values)
		if err := server.UpgradeRelease(chart, values); err != nil {
			t.Fatal(err)
		}
	}
	checkObjects := func(expected bool, collections ...string) {
		t.Helper()
		for _, collection := range collections {
			path := strings.Replace(collection, "*", "namespaces/"+chart.Namespace, 1) + "/" + chart.ReleaseName + "-exporter"
			if err := server.Do(http.MethodGet, path, nil, nil); (err == nil) != expected {
				t.Errorf("%s must exist: %t, but GET returns %v", path, expected, err)
			}
		}
	}
	const monitors = "/apis/monitoring.coreos.com/v1/*/servicemonitors"
	others := []string{"/apis/apps/v1/*/deployments", "/api/v1/*/services", "/api/v1/*/configmaps",
		"/apis/slinky.slurm.net/v1beta1/*/tokens", "/apis/networking.k8s.io/v1/*/networkpolicies"}
	upgrade(exporterLayer)
	checkObjects(true, others...)

	if err := installStubCRD(t, server, serviceMonitorCRD); err != nil {
		t.Fatal(err)
	}
	upgrade(exporterLayer)
	checkObjects(true, monitors)
	upgrade("{}")
	checkObjects(false, append(others, monitors)...)
}
