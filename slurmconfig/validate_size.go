package slurmconfig

import (
	"strings"

	"github.com/gco-io/gcoslurm/internal/budget"
)

// EstimateSize bounds the size of the release. It serves the package render, which measures
// the values only if the bounds are near a limit.
func (cl internalCluster) EstimateSize() budget.Estimate {
	const countedQueryBytes = 1000 // validateSize counts the query of a short-form partition, which is shorter
	size := cl.size
	if !hasMatchingPartition(cl.Config, func(p *Partition) bool { return !p.IsShortForm() }) {
		return size
	}
	for _, query := range cl.BuildDemandQueries() {
		size.MinValuesBytes += max(0, len(query)-countedQueryBytes)
		size.MaxValuesBytes += len(query) + strings.Count(query, `"`) + strings.Count(query, `\`) + maxEscapeRatio*(strings.Count(query, "<")+strings.Count(query, ">"))
	}
	return size
}

// repeatedPart is a part of the block that the release repeats for each node set.
type repeatedPart struct {
	keys []string
	// fix reduces its size.
	fix   string
	bytes int
}

// validateSize estimates the release in linear time, and reports an error if it is too large to
// render. contentBytes is the size of the block's names and values.
func (v *validator) validateSize(contentBytes int) {
	// These are the JSON sizes of what a node set renders, and their cost when compressed.
	const (
		minBaseBytes                = 4 << 10
		minSetBytes, minScalerBytes = 300, 1500
		compressedBaseBytes         = 30 << 10
		compressedSetBytes          = 100
	)
	const maxControlPlanePods = 8
	cl := v.cluster
	sets := repeatedPart{keys: []string{"partitions"}, fix: "declare fewer node sets, or list fewer in each partition"}
	for i := range cl.NodeSets {
		if sets.bytes += minSetBytes; cl.NodeSets[i].IsAutoscaled() {
			sets.bytes += minScalerBytes
		}
	}
	queryBytes := cl.estimateQueryBytes()
	pools, isPoolCompressible := cl.estimatePoolBytes()
	volumes, maxVolumeBytes := cl.estimateVolumeBytes()
	secrets := cl.estimatePullSecretBytes()

	podTemplates := &cl.Config.PodTemplates
	templates := repeatedPart{[]string{"pod_templates", "workers"}, "shorten the template, or declare fewer node sets", len(cl.NodeSets) * len(podTemplates.Workers)}
	templateBytes := templates.bytes + maxControlPlanePods*len(podTemplates.ControlPlane)

	listBytes := queryBytes + volumes.bytes + secrets.bytes + templateBytes
	if !isPoolCompressible {
		listBytes += pools.bytes
	}
	compressedBytes := compressedBaseBytes + compressedSetBytes*len(cl.NodeSets) + 2*contentBytes + listBytes
	cl.size = budget.Estimate{
		MinValuesBytes:  minBaseBytes + sets.bytes + pools.bytes + volumes.bytes,
		MaxValuesBytes:  cl.estimateMaxFixedBytes() + maxEscapeRatio*(contentBytes+templateBytes) + 3*pools.bytes + maxVolumeBytes,
		MaxReleaseBytes: budget.ComputeReleaseBytes(compressedBytes, compressedBytes),
	}
	totalBytes := cl.size.MinValuesBytes + queryBytes + secrets.bytes + templates.bytes
	if totalBytes <= budget.MaxValuesBytes {
		return
	}
	sets.bytes += queryBytes
	largest := sets
	for _, part := range []repeatedPart{pools, volumes, secrets, templates} {
		if part.bytes > largest.bytes {
			largest = part
		}
	}
	v.At(largest.keys...).IgnoreChildErrors().Errorf(CodeTooLarge,
		"the release would have over %d KiB of values, and the limit is %d KiB; the largest part is %s, which is rendered for %d node sets and takes %d KiB",
		totalBytes>>10, budget.MaxValuesBytes>>10, Path(largest.keys), len(cl.NodeSets), largest.bytes>>10).Fixf("%s", largest.fix)
}

// maxEscapeRatio is the size of the longest JSON escape for one byte, such as \u0026 for &.
const maxEscapeRatio = 6

// estimateMaxEscapedBytes bounds the total size of the texts as the content of JSON strings.
func estimateMaxEscapedBytes(texts ...string) (bytes int) {
	for _, text := range texts {
		for _, c := range []byte(text) {
			if '-' <= c && c <= ':' || 'a' <= c && c <= 'z' {
				bytes++
			} else {
				bytes += maxEscapeRatio
			}
		}
	}
	return bytes
}

// estimateMaxFixedBytes bounds the values, other than the block's own text, long queries, pools, volumes and templates.
func (cl *Cluster) estimateMaxFixedBytes() int {
	const (
		baseBytes, accountsJobBytes  = 48 << 10, 52 << 10
		setBytes, setNameOccurrences = 3200, 24
		partitionNameOccurrences     = 9
	)
	c, p := cl.Config, &cl.Config.Platform
	targetBytes := len(p.Namespace) + len(p.ReleaseName)
	imageBytes := len(c.ImageRegistry) + len(c.ImageTag) // a pod template moves the image to each node set
	bytes := baseBytes + len(cl.NodeSets)*(setBytes+3*targetBytes+imageBytes+estimateMaxEscapedBytes(p.PrometheusURL))
	if cl.Internal().RunsAccountsJob() {
		bytes += accountsJobBytes
	}
	for i := range cl.NodeSets {
		bytes += setNameOccurrences * len(cl.NodeSets[i].Name)
	}
	for _, partition := range cl.Partitions {
		if !partition.IsShortForm() {
			bytes += len(partition.Sets) * partitionNameOccurrences * (len(partition.Name) + 1)
		}
	}
	return bytes
}

// estimateQueryBytes counts the partition names in the queries of node sets that several partitions list.
func (cl *Cluster) estimateQueryBytes() (bytes int) {
	const minOccurrences = 3
	for _, partition := range cl.Partitions {
		for _, set := range partition.Sets[min(2, len(partition.Sets)):] { // minScalerBytes covers the first two
			if cl.NodeSets[set].IsAutoscaled() {
				bytes += minOccurrences * (len(partition.Name) + 1)
			}
		}
	}
	return bytes
}

// estimatePoolBytes counts the workers' node selectors and tolerations. They are compressible if
// the pools are so few and small that every repetition is within gzip's window.
func (cl *Cluster) estimatePoolBytes() (part repeatedPart, isCompressible bool) {
	const labelBytes, tolerationBytes, maxCompressiblePools, maxCompressibleBytes = 6, 50, 8, 512
	part = repeatedPart{keys: []string{"node_pools"}, fix: "give the pools fewer taints and selector labels, or declare fewer node sets"}
	bytesByPool := make(map[*NodePool]int, maxCompressiblePools)
	isCompressible = true
	for i := range cl.NodeSets {
		pool := cl.NodeSets[i].Pool
		bytes, isKnown := bytesByPool[pool]
		if !isKnown && pool != nil {
			for _, label := range pool.Selector {
				bytes += labelBytes + len(label.Key) + len(label.Value)
			}
			for _, taint := range pool.Taints {
				bytes += tolerationBytes + len(taint)
			}
			bytesByPool[pool] = bytes
			isCompressible = isCompressible && bytes <= maxCompressibleBytes && len(bytesByPool) <= maxCompressiblePools
		}
		part.bytes += bytes
	}
	return part, isCompressible
}

// estimateVolumeBytes counts the workers' mounts of storage.volumes. part has the lower bound.
func (cl *Cluster) estimateVolumeBytes() (part repeatedPart, maxBytes int) {
	const mountBytes, maxMountBytes = 27, 150
	part = repeatedPart{keys: []string{"storage", "volumes"}, fix: "declare fewer volumes, or limit each with node_sets"}
	for i := range cl.Config.Storage.Volumes {
		volume := &cl.Config.Storage.Volumes[i]
		setCount := len(volume.NodeSets)
		if setCount == 0 {
			setCount = len(cl.NodeSets)
		}
		part.bytes += setCount * (mountBytes + len(volume.Name) + len(volume.MountPath) + len(volume.SubPath) + len(volume.NFS.Server) + len(volume.NFS.Path))
		maxBytes += setCount * (maxMountBytes + 2*len(volume.Name) + estimateMaxEscapedBytes(volume.MountPath, volume.SubPath,
			volume.NFS.Server, volume.NFS.Path, volume.Claim, volume.ConfigMap, volume.Secret, volume.HostPath))
	}
	return part, maxBytes
}

// estimatePullSecretBytes counts image_pull_secrets, which the chart copies into each NodeSet.
func (cl *Cluster) estimatePullSecretBytes() repeatedPart {
	const referenceBytes = 12
	part := repeatedPart{keys: []string{"image_pull_secrets"}, fix: "list fewer Secrets"}
	for _, name := range cl.Config.ImagePullSecrets {
		part.bytes += len(cl.NodeSets) * (referenceBytes + len(name))
	}
	return part
}
