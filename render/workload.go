package render

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Workload is a number of identical pods.
type Workload struct {
	// Name is a node set's name, or describes the component.
	Name string
	// Path is the key that declares the pods.
	Path slurmconfig.Path
	// Count is the maximum number of concurrent pods.
	Count int
	Pod   *corev1.PodSpec
	// Storage is the size of the volume, of platform.storage_class, that each pod claims, or empty.
	Storage slurmconfig.Quantity
}

// Workloads returns every pod that runs at the cluster's peak: first one for each of NodeSets, then the control plane.
func (out *Output) Workloads() []Workload {
	if out == nil || !out.Cluster.IsNormalized() {
		return nil
	}
	builder := newSharingPodBuilder()
	return out.listWorkloads(builder, out.listNodeSets(builder, out.indexMaxReplicas()))
}

func (out *Output) listWorkloads(builder podBuilder, sets []NodeSet) []Workload {
	const maxControlPlaneWorkloads = 9
	cl, c, values := out.Cluster, out.Cluster.Config, &out.Values
	workloads := make([]Workload, len(sets), len(sets)+maxControlPlaneWorkloads)
	for i := range sets {
		workloads[i] = Workload{Name: sets[i].Name, Path: cl.NodeSets[i].Path(), Count: sets[i].MaxNodes, Pod: &sets[i].Pod}
	}
	addWorkload := func(name string, count int, pod corev1.PodSpec, storage slurmconfig.Quantity, path ...string) {
		workloads = append(workloads, Workload{name, slurmconfig.BlockPath(path...), count, &pod, storage})
	}
	if !c.ExternalController() {
		storage := c.Controller.StateStorageSize
		if c.Controller.StateClaim != "" {
			storage = ""
		}
		addWorkload("the controller", 1+c.Controller.Backups, builder.buildPod(values, values.refController()), storage, "controller")
	}
	addWorkload("the REST API", values.RestAPI.Replicas, builder.buildPod(values, values.refRestAPI()), "", "restapi")
	if c.RunsSlurmdbd() {
		addWorkload("slurmdbd", 1, builder.buildPod(values, values.refAccounting()), "", "accounting")
	}
	if c.Login.Enabled {
		loginSet := values.LoginSets[c.Platform.LoginSetKey()]
		addWorkload("the login pods", loginSet.Replicas, builder.buildPod(values, values.refLogin(&loginSet)), "", "login")
	}

	// GCO's manifests create these two pods, so only their sizes are known.
	newContainers := func(name string, r Resources) []corev1.Container {
		return []corev1.Container{{Name: name, Resources: r.toRequirements()}}
	}
	if c.AccountingInCluster() {
		addWorkload("the database", 1, corev1.PodSpec{Containers: newContainers("mariadb", newResources("500m", "1Gi", "2", "2Gi"))}, c.Accounting.StorageSize, "accounting")
	}
	if c.BacksUpAccounting() {
		pod := corev1.PodSpec{InitContainers: newContainers("dump", newResources("250m", "256Mi", "1", "1Gi")), Containers: newContainers("upload", newResources("100m", "128Mi", "500m", "512Mi"))}
		addWorkload("the backup", 1, pod, "", "accounting", "backup")
	}
	if cl.Internal().RunsAccountsJob() { // one pod, because the hook ends before the Job starts
		addWorkload("the accounts Job", 1, (&accountsRun{cluster: cl}).buildPodSpec(), "", "accounting", "apply")
	}
	if cl.Internal().RunsExporter() {
		addWorkload("the exporter", 1, out.buildExporterPod(), "", "autoscaling", "exporter")
	}
	return workloads
}
