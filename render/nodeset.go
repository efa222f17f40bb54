package render

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// NodeSet is a group of identical worker pods.
type NodeSet struct {
	// Name is the node set's name in the block and in Slurm.
	Name string `json:"name"`
	// ObjectName is the name of its NodeSet object.
	ObjectName string `json:"objectName"`
	MinNodes   int    `json:"minNodes"`
	MaxNodes   int    `json:"maxNodes"`
	// Pod is a worker as the scheduler and the quota see it. The operator adds
	// slurmd's arguments, probes and privileges, and its own volumes.
	Pod corev1.PodSpec `json:"podSpec"`
}

func (out *Output) addNodeSets() {
	cl, values := out.Cluster, &out.Values
	image := newDefaultImage(cl, slurmconfig.WorkerComponent)
	// Otherwise the image reserves the rest of the host's CPUs and memory, which Slurm subtracts from the declared size.
	env := []corev1.EnvVar{{Name: "POD_CPUS", Value: "0"}, {Name: "POD_MEMORY", Value: "0"}}
	values.NodeSetDefaults = NodeSetDefaults{Slurmd: Container{Image: image, Env: env}, Logfile: newSidecar(&cl.Config.Platform), WorkloadDisruptionProtection: true}
	if chart, _ := compat.LookupChart(string(cl.Environment.ChartVersion)); chart.PrunesInvalidNodes {
		values.NodeSetDefaults.PruneSlurmNodeRecords = "Auto" // Always would also delete the names that --nodelist and reservations need at zero replicas
	}
	common, byNodeSet := groupWorkerVolumes(cl)
	defaultMaxUnavailable := slurmconfig.NewNodeSet("").Update.MaxUnavailable

	// Large clusters have few distinct selectors.
	selectors := memoize(placement.buildSelector)

	all := make([]NodeSetValues, len(cl.NodeSets))
	values.NodeSets = make(map[string]*NodeSetValues, len(all))
	for i := range all {
		w, set := &cl.NodeSets[i], &all[i]
		mounted := buildWorkerMounts(cl.Config, w, common, byNodeSet[w.Name])
		amounts := computeWorkerAmounts(w)
		*set = NodeSetValues{
			Enabled: true, Replicas: w.MinNodes,
			Slurmd:  Container{Image: parseImage(w.Image), Resources: Resources{Requests: amounts, Limits: amounts}, VolumeMounts: mounted.mounts},
			PodSpec: Pod{NodeSelector: selectors(placement{w.Pool, w.Internal().Labels()}), Tolerations: buildTolerations(w.Pool), Volumes: mounted.volumes},
		}
		set.PodSpec.addZoneConstraints(&cl.Config.Platform, w)
		if w.HostNetwork {
			set.PodSpec.HostNetwork, set.PodSpec.DNSPolicy = true, corev1.DNSClusterFirstWithHostNet
		}
		if maxUnavailable := w.Update.MaxUnavailable; maxUnavailable != defaultMaxUnavailable {
			set.UpdateStrategy.RollingUpdate.MaxUnavailable = intstr.Parse(maxUnavailable)
		}
		values.NodeSets[w.Name] = set
	}
}

// groupWorkerVolumes returns the volumes of every worker, and the others by node set.
func groupWorkerVolumes(cl *slurmconfig.Cluster) (common mounts, byNodeSet map[string][]*slurmconfig.Volume) {
	common, byNodeSet = newMounts(), map[string][]*slurmconfig.Volume{}
	volumes := cl.Config.Internal().Volumes(cl.Environment)
	for i := range volumes {
		if len(volumes[i].NodeSets) == 0 {
			common.addVolume(&volumes[i])
		}
		for _, name := range volumes[i].NodeSets {
			byNodeSet[name] = append(byNodeSet[name], &volumes[i])
		}
	}
	return common, byNodeSet
}

func buildWorkerMounts(c *slurmconfig.Config, w *slurmconfig.ResolvedNodeSet, common mounts, specific []*slurmconfig.Volume) mounts {
	mounted := common.clone(len(specific) > 0)
	for _, volume := range specific {
		mounted.addVolume(volume)
	}
	if w.GPUs > 0 || w.EFAInterfaces > 0 { // the default 64 MiB is too small for NCCL and MPI
		mounted.addSource(slurmconfig.SharedMemoryVolume, slurmconfig.SharedMemoryMountPath, newEmptyDir(corev1.StorageMediumMemory))
	}
	if w.Hugepages != "" {
		mounted.addSource(slurmconfig.HugepagesVolume, slurmconfig.HugepagesMountPath, newEmptyDir(corev1.StorageMediumHugePages))
	}
	if c.HealthCheck.Enabled() {
		mounted.addSource(slurmconfig.HealthCheckVolume, slurmconfig.HealthCheckMountPath, newHealthCheckSource(&c.Platform))
	}
	return mounted
}

func computeWorkerAmounts(w *slurmconfig.ResolvedNodeSet) Amounts {
	formatCount := func(n int) slurmconfig.Quantity {
		if n == 0 {
			return ""
		}
		return slurmconfig.Quantity(strconv.Itoa(n))
	}
	return Amounts{CPU: w.CPU, Memory: w.Memory, GPUs: formatCount(w.GPUs), EFA: formatCount(w.EFAInterfaces), Hugepages: w.Hugepages}
}

func memoize[K comparable, V any](compute func(K) V) func(K) V {
	cache := map[K]V{}
	return func(key K) V {
		value, ok := cache[key]
		if !ok {
			value = compute(key)
			cache[key] = value
		}
		return value
	}
}

// placement holds the inputs of a worker's node selector.
type placement struct {
	pool   *slurmconfig.NodePool
	labels [5]slurmconfig.KeyValue
}

func (p placement) buildSelector() map[string]string {
	selector := map[string]string{corev1.LabelOSStable: linux}
	for _, label := range p.pool.Selector {
		selector[label.Key] = label.Value
	}
	for _, label := range p.labels {
		if label.Value != "" {
			selector[label.Key] = label.Value
		}
	}
	return selector
}

func buildTolerations(pool *slurmconfig.NodePool) (all []corev1.Toleration) {
	for _, taint := range pool.Taints {
		key, value, effect := taint.Split()
		all = append(all, corev1.Toleration{Key: key, Operator: corev1.TolerationOpEqual, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return all
}

// NodeSets returns the node sets of Values in the order of Cluster.NodeSets.
func (out *Output) NodeSets() []NodeSet {
	if out == nil || !out.Cluster.IsNormalized() {
		return nil
	}
	return out.listNodeSets(newSharingPodBuilder(), out.indexMaxReplicas())
}

// indexMaxReplicas returns a function that gives the limit of the ScaledObject for an index of Cluster.NodeSets, or 0.
func (out *Output) indexMaxReplicas() func(i int) int {
	maxReplicas := make(map[string]int, len(out.Values.ExtraObjects))
	for _, object := range out.Values.ExtraObjects {
		if object.ScaledObject != nil {
			maxReplicas[object.ScaledObject.Spec.ScaleTargetRef.Name] = object.ScaledObject.Spec.MaxReplicaCount
		}
	}
	return func(i int) int {
		return maxReplicas[out.Cluster.Config.Platform.NodeSetName(out.Cluster.NodeSets[i].Name)]
	}
}

// listNodeSets derives the node sets from Values. getMaxReplicas returns the autoscaler's limit for an index of Cluster.NodeSets.
func (out *Output) listNodeSets(builder podBuilder, getMaxReplicas func(i int) int) []NodeSet {
	cl, values := out.Cluster, &out.Values
	sets := make([]NodeSet, len(cl.NodeSets))
	for i := range sets {
		name := cl.NodeSets[i].Name
		sets[i] = NodeSet{Name: name, ObjectName: cl.Config.Platform.NodeSetName(name)}
		set := values.NodeSets[name]
		if set == nil { // the caller deleted it
			set = &NodeSetValues{}
		}
		if sets[i].Pod = builder.buildPod(values, values.refWorker(set)); set.Enabled {
			sets[i].MinNodes, sets[i].MaxNodes = set.Replicas, max(set.Replicas, getMaxReplicas(i))
		}
	}
	return sets
}
