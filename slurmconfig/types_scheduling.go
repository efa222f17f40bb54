package slurmconfig

import (
	"slices"
	"strconv"
	"strings"
)

// Preemption lets higher-priority jobs preempt running jobs.
type Preemption struct {
	// Type selects how preemption is ordered: partitions by priority_tier, or QOS by their preempt lists.
	Type PreemptType `json:"type" default:"none" enum:"none,partition_prio,qos"`
	// Mode is what happens to a preempted job. A suspended job keeps its memory.
	Mode PreemptMode `json:"mode" default:"off" enum:"off,cancel,requeue,suspend"`
	// ExemptTime is how long a job runs before it can be preempted.
	ExemptTime Time `json:"exempt_time,omitzero" format:"time"`
}

// PreemptType selects which jobs can preempt which.
type PreemptType string

// PreemptMode is what happens to a preempted job.
type PreemptMode string

// The kinds and modes of preemption.
const (
	PreemptNone        PreemptType = "none"
	PreemptByPartition PreemptType = "partition_prio"
	PreemptByQOS       PreemptType = "qos"

	PreemptOff     PreemptMode = "off"
	PreemptCancel  PreemptMode = "cancel"
	PreemptRequeue PreemptMode = "requeue"
	PreemptSuspend PreemptMode = "suspend"
)

// formatPreemptMode returns the value of PreemptMode in slurm.conf. Only the gang scheduler resumes a
// suspended job, and it can be enabled only for the whole cluster.
func (cl *Cluster) formatPreemptMode() string {
	mode := cl.Config.Preemption.Mode
	if mode == PreemptSuspend || slices.ContainsFunc(cl.Partitions, func(q ResolvedPartition) bool { return q.PreemptMode == PreemptSuspend }) {
		return strings.ToUpper(string(mode)) + ",GANG"
	}
	return strings.ToUpper(string(mode))
}

// mayPreempt reports whether preemption is enabled or may be: in slurm_conf, or on an external controller.
func (c *Config) mayPreempt() bool {
	_, inSlurmConf := c.SlurmConf.Get("PreemptType")
	return c.Preemption.Type != PreemptNone || inSlurmConf || c.ExternalController()
}

// Topology describes the network topology of the workers. Each worker's
// location comes from an annotation on its Kubernetes node.
type Topology struct {
	// Type is tree for switches, or block for groups that a job must not span.
	Type TopologyType `json:"type" default:"none" enum:"none,tree,block"`
	// Blocks names the blocks that nodes are annotated with.
	Blocks []string `json:"blocks,omitzero" format:"feature"`
	// BlockSizes are the planning sizes in nodes, each a power of two times the one before.
	BlockSizes []int `json:"block_sizes,omitzero" range:"1..1024"`
}

// TopologyType is a model of the network.
type TopologyType string

// The models of the network.
const (
	TopologyNone  TopologyType = "none"
	TopologyTree  TopologyType = "tree"
	TopologyBlock TopologyType = "block"
)

const (
	// rootSwitch is the one declared switch. Slurm adds those below it as workers register.
	rootSwitch = "root"
	// placeholderLocationName is the switch or block of the placeholders.
	placeholderLocationName = "planned"
	// topologyName is Slurm's name for the topology of topology.conf.
	topologyName = "default"
)

// formatConf returns topology.conf. It lists no node: dynamic nodes specify their own location.
func (t Topology) formatConf() string {
	var text strings.Builder
	switch t.Type {
	case TopologyTree:
		text.WriteString("SwitchName=" + rootSwitch + "\n")
	case TopologyBlock:
		for _, name := range append(slices.Clip(t.Blocks), placeholderLocationName) {
			text.WriteString("BlockName=" + name + "\n")
		}
		sizes := make([]string, len(t.BlockSizes))
		for i, size := range t.BlockSizes {
			sizes[i] = strconv.Itoa(size)
		}
		text.WriteString("BlockSizes=" + strings.Join(sizes, ",") + "\n")
	}
	return text.String()
}

// placeholderLocation returns the topology location of placeholder nodes. Without one, Slurm
// would stop counting them once a worker has a block, and would reject jobs that need more workers.
func (t Topology) placeholderLocation() string {
	switch t.Type {
	case TopologyTree:
		return topologyName + ":" + rootSwitch + ":" + placeholderLocationName
	case TopologyBlock:
		return topologyName + ":" + placeholderLocationName
	}
	return ""
}
