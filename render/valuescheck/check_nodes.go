package valuescheck

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// node is the Slurm node that each worker of a node set registers.
type node struct {
	set  *component
	line confmap.Line
	// at is the key that holds the settings of line.
	at diag.Reporter
}

// lookupNumber returns the value of a numeric setting, or 0, and its Reporter.
func (n *node) lookupNumber(key string) (int64, diag.Reporter) {
	pair, _ := n.line.Get(key)
	number, _ := confmap.ParseNumber(pair.Value, 62)
	return int64(number), n.at.Key(pair.Key)
}

// parseGres returns the names in the Gres setting, and its GPU count.
func (n *node) parseGres() (names []string, gpus int) {
	pair, _ := n.line.Get("Gres")
	for _, item := range format.SplitList(pair.Value) {
		fields := strings.Split(item, ":")
		count, err := strconv.ParseUint(fields[len(fields)-1], 10, 16)
		if err != nil {
			count = 1
		}
		if names = append(names, fields[0]); fields[0] == "gpu" {
			gpus += int(count)
		}
	}
	return names, gpus
}

// countPodGPUs returns the GPUs that slurmd's container requests.
func (n *node) countPodGPUs() (count int) {
	for name, limit := range n.set.container().Resources.Limits {
		if strings.HasSuffix(string(name), "/gpu") {
			count += int(limit.Value())
		}
	}
	return count
}

// readNodeSets adds the node sets and their own partitions to the cluster, and checks each node's settings.
func (r *confReader) readNodeSets() []node {
	nodes, lines := make([]node, len(r.nodeSets)), make([]confmap.Line, 0, len(r.nodeSets))
	for i, set := range r.nodeSets {
		wasIncomplete := r.incomplete
		read, at := r.readSource(confSource{parent: set.value, textKey: "extraConf", mapKey: "extraConfMap", prefix: confmap.Line{{Key: "NodeName", Value: "node" + strconv.Itoa(i)}}})
		n := &nodes[i]
		*n, r.incomplete = node{set, read[0], at}, wasIncomplete // the line is not part of slurm.conf
		if len(n.line) > 1 {
			lines = append(lines, n.line)
		}
		cores, _ := n.lookupNumber("CPUs")
		_, gpus := n.parseGres()
		described := slinky.NodeSet{Name: set.name, Cores: int(cores), GPUs: gpus, HasCustomImage: !set.hasDefaultImage(), HasUnknownHost: true}
		if gpus > 0 && hasOrdinalNames(set) {
			described.MaxNodes = min(set.replicas, confmap.MaxNodes)
		}
		r.conf.NodeSets = append(r.conf.NodeSets, described)
		r.conf.WorkerMountPaths = append(r.conf.WorkerMountPaths, set.mountPaths...)
		r.readOwnPartition(set)
	}
	if len(lines) > 0 {
		r.conf.CheckConf(&confmap.File{Lines: lines}, confmap.Facts{Fragment: true}, false)
	}
	return nodes
}

// hasOrdinalNames reports whether the set's Slurm nodes are named KEY-0, KEY-1 and so on.
func hasOrdinalNames(set *component) bool {
	strategy := set.get("scaleStrategy")
	return set.get("scalingMode").toString() != "DaemonSet" && strategy.get("mode").toString() != "DaemonSet" && !set.pod.HostNetwork && set.pod.Hostname == "" &&
		!set.get("ordinalPadding").isTrue() && !strategy.get("statefulset", "ordinalPadding").isTrue()
}

func (r *confReader) readOwnPartition(set *component) {
	partition := set.get("partition")
	if config := partition.get("config"); strings.Contains(config.toString(), "\n") {
		config.at.Errorf(diag.CodeInvalidValue, "config contains a line break, which the operator's CRD rejects").Fixf("write one line, or start the block with >-")
	}
	if enabled := partition.get("enabled"); enabled.toString() != "true" {
		if !r.isWritten(enabled) && (partition.get("config").isTrue() || partition.get("configMap").isTrue()) {
			partition.at.Warnf(diag.CodeNoEffect, "the chart omits a partition without enabled").Fixf("add enabled: true")
		}
		return
	}
	prefix := slinky.NewPartitionLine(set.name, []string{set.name})
	prefix[0].Origin = r.conf.AddOrigin(partition.at)
	lines, _ := r.readSource(confSource{parent: partition, textKey: "config", mapKey: "configMap", prefix: prefix})
	r.conf.NodeSetPartitions = append(r.conf.NodeSetPartitions, lines[0])
}

// checkNodes checks each node against its pod and against slurm.conf.
func (r *confReader) checkNodes(nodes []node, settings *slinky.Settings) {
	gresTypes, _ := settings.Map.Get("GresTypes")
	gresConf := strings.ToLower(r.root.get("configFiles", "gres.conf").toString())
	gres := gresSettings{gresTypes, slinky.HasSettings(gresConf), strings.Contains(gresConf, "name=gpu")}
	for i := range nodes {
		if n := &nodes[i]; !n.set.get("slurmd", "resources").at.HasOverlappingError() && !n.at.HasOverlappingError() {
			checkNodeSize(n)
			if !r.incomplete && !settings.At.Key("GresTypes").HasOverlappingError() {
				r.checkGPUs(n, gres)
			}
		}
	}
}

func checkNodeSize(n *node) {
	container := n.set.container()
	limits := container.Resources.Limits
	if cpus, at := n.lookupNumber("CPUs"); !limits.Cpu().IsZero() && cpus > limits.Cpu().Value() {
		at.Warnf(diag.CodeConflict, "CPUs is %d, but the pod's limit is %s, so jobs cannot use them all", cpus, limits.Cpu()).Fixf("lower CPUs, or raise the limit")
	}
	memory, at := n.lookupNumber("RealMemory")
	limitMiB := limits.Memory().Value() >> 20
	switch {
	case memory == 0 || limitMiB == 0:
	case memory >= limitMiB:
		at.Warnf(diag.CodeConflict, "RealMemory is %d MiB and the pod's limit is %d MiB, so full jobs leave slurmd no memory and the pod is killed", memory, limitMiB).Fixf("lower RealMemory, or raise the limit")
	case !slices.ContainsFunc(container.Env, func(env corev1.EnvVar) bool { return env.Name == "POD_MEMORY" }):
		at.Warnf(slurmconfig.CodeMisread, "the image reserves the host's memory above the pod's limit, and Slurm subtracts that from RealMemory too").Fixf(`remove RealMemory, or set POD_MEMORY to "0" in slurmd.env`)
	}
}

// gresSettings is what slurm.conf and gres.conf specify for all nodes.
type gresSettings struct {
	types                    []string
	hasFile, listsGPUDevices bool
}

func (r *confReader) checkGPUs(n *node, gres gresSettings) {
	pair, _ := n.line.Get("Gres")
	names, gpus := n.parseGres()
	at, limitsAt, podGPUs := n.at.Key(pair.Key), n.set.get("slurmd", "resources", "limits").at, n.countPodGPUs()
	for _, name := range names {
		if !slinky.HasToken(gres.types, name) {
			at.Errorf(diag.CodeBlocksJobs, "GresTypes does not list %s, so no job can request it", secret.Quote(name)).Fixf("add it to GresTypes in %s", valuesKeys.SlurmConf)
		}
	}
	switch {
	case r.hasVendorPatch:
	case gpus > 0 && !gres.hasFile:
		at.Errorf(diag.CodeRequired, "without settings in gres.conf, slurmd finds none of these GPUs, so Slurm drains the node").Fixf("add gres.conf with AutoDetect=nvidia under configFiles")
	case gpus > 0 && gpus != podGPUs && len(n.set.pod.ResourceClaims) == 0: // slurmd is privileged, so it may find more GPUs than its limit
		at.Warnf(diag.CodeConflict, "Gres has %d GPUs, but the pod requests %d", gpus, podGPUs).Fixf("use the same count in Gres and in slurmd.resources.limits")
	case gpus > 0 || podGPUs == 0:
	case !slinky.HasToken(gres.types, "gpu"):
		limitsAt.Warnf(diag.CodeBlocksJobs, "the pod has %d GPUs, but neither Gres nor GresTypes declares them, so no job can request one", podGPUs).Fixf("add gpu to GresTypes in %s", valuesKeys.SlurmConf)
	case gres.listsGPUDevices: // otherwise slurmd detects them
		limitsAt.Warnf(diag.CodeBlocksJobs, "the pod has %d GPUs, but its node has no Gres, so no job can request one", podGPUs).Fixf("set Gres to gpu:%d in extraConfMap", podGPUs)
	}
}

// checkStaticNodeMemory reports a NodeName line with Slurm's default of 1 MiB, which is less than any job gets by default.
func checkStaticNodeMemory(file *confmap.File, settings *slinky.Settings) {
	_, perCPU := settings.Map.Get("DefMemPerCPU")
	_, perNode := settings.Map.Get("DefMemPerNode")
	if !perCPU && !perNode {
		return
	}
	for _, line := range file.ListRecords(confmap.Node) {
		if _, isSet := line.Get("RealMemory"); !isSet {
			settings.At.Key(line[0].Value).Warnf(diag.CodeBlocksJobs, "the node has no RealMemory, so it has 1 MiB, and no job with the default memory fits").Fixf("set RealMemory")
		}
	}
}
