package render_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// recordedBlock is the cluster that the real operator ran: one worker of each kind, and none of GCO's own pods.
const recordedBlock = `
enabled: true
accounting:
  external: {host: db.example.com, password_secret: db}
partitions:
  cpu: {min_nodes: 1, max_nodes: 1}
  gpu: {min_nodes: 1, max_nodes: 1}
`

func readRecorded(t *testing.T, name string, target any) {
	t.Helper()
	if err := json.Unmarshal(testkit.ReadFile(t, testkit.RequireSharedPath(t, "kubernetes/recorded/operator/"+name)), target); err != nil {
		t.Fatal(err)
	}
}

type recordedContainer struct {
	Name, Kind string
	Resources  corev1.ResourceRequirements
}

func toRecordedContainers(pod *corev1.PodSpec) (containers []recordedContainer) {
	for _, c := range pod.InitContainers {
		kind := "init"
		if c.RestartPolicy != nil {
			kind = "sidecar"
		}
		containers = append(containers, recordedContainer{c.Name, kind, c.Resources})
	}
	for _, c := range pod.Containers {
		containers = append(containers, recordedContainer{c.Name, "app", c.Resources})
	}
	return containers
}

func TestWorkloadsMatchOperatorPods(t *testing.T) {
	var pods []struct {
		Pod        string
		Containers []recordedContainer
	}
	readRecorded(t, "pods-default.json", &pods)
	var rendered [][]recordedContainer
	for _, w := range renderBlock(t, slurmconfig.Environment{}, []byte(recordedBlock)).Workloads() {
		rendered = append(rendered, slices.Repeat([][]recordedContainer{toRecordedContainers(w.Pod)}, w.Count)...)
	}
	for _, pod := range pods {
		if i := slices.IndexFunc(rendered, func(c []recordedContainer) bool { return cmp.Equal(c, pod.Containers) }); i >= 0 {
			rendered = slices.Delete(rendered, i, i+1)
		} else {
			t.Errorf("no workload matches %s: %+v", pod.Pod, pod.Containers)
		}
	}
	for _, containers := range rendered {
		t.Errorf("no recorded pod matches %+v", containers)
	}
}

func TestWorkloadsUseTheRecordedQuota(t *testing.T) {
	var states []struct {
		State string
		Used  corev1.ResourceList
	}
	readRecorded(t, "quota-used.json", &states)
	out := renderBlock(t, slurmconfig.Environment{}, []byte(recordedBlock))
	for workers, state := range states { // each state has one more of the workers
		delete(state.Used, corev1.ResourceServices) // Workloads are pods and claims
		running := slices.Concat(out.Workloads()[:workers], out.Workloads()[len(out.NodeSets()):])
		report := quota.Fit(toQuotaWorkloads(running), quota.Limits{Quotas: []corev1.ResourceQuota{{Spec: corev1.ResourceQuotaSpec{Hard: state.Used}}}})
		used := corev1.ResourceList{}
		for _, total := range report.Totals {
			used[total.Resource] = total.Used
		}
		if diff := cmp.Diff(state.Used, used); diff != "" {
			t.Errorf("%s (-Kubernetes +rendered):\n%s", state.State, diff)
		}
	}
}

func toQuotaWorkloads(workloads []render.Workload) []quota.Workload {
	all := make([]quota.Workload, len(workloads))
	for i, w := range workloads {
		if all[i] = (quota.Workload{Count: w.Count, Pod: w.Pod}); w.Storage != "" {
			all[i].Claims = []quota.Claim{{Size: w.Storage.Value()}}
		}
	}
	return all
}
