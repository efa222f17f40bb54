package slurmconfig

import "github.com/gco-io/gcoslurm/confmap"

// Partition is a Slurm queue. It lists NodeSets and leaves Machine zero, or
// describes its own Machine: the short form for a node set of the same name.
type Partition struct {
	Name string `json:"name" spec:"key"`
	// Enabled creates the partition and, in the short form, its workers.
	Enabled bool `json:"enabled" default:"true"`
	// NodeSets lists the partition's node sets. A short-form partition counts as a node set.
	NodeSets []string `json:"node_sets,omitzero" format:"reference"`
	Machine  `json:",inline"`
	// Default makes this the partition of jobs that specify none. Exactly one partition is the default.
	Default bool `json:"default"`
	// MaxTime is the maximum time limit of a job.
	MaxTime Time `json:"max_time" default:"UNLIMITED" format:"time"`
	// DefaultTime is the time limit of a job that specifies none. The default is max_time.
	DefaultTime Time `json:"default_time,omitzero" format:"time"`
	// Exclusive gives each job whole nodes.
	Exclusive bool `json:"exclusive"`
	// OverSubscribe lets jobs share a core: no, yes, force, yes:N or force:N.
	OverSubscribe string `json:"over_subscribe,omitzero" format:"over-subscribe"`
	// PriorityTier schedules the partition's jobs before those of lower tiers.
	PriorityTier int `json:"priority_tier,omitzero" default:"1" range:"0..65533"`
	// PreemptMode overrides preemption.mode for the partition's jobs.
	PreemptMode PreemptMode `json:"preempt_mode,omitzero" enum:"off,cancel,requeue,suspend"`
	// GraceSeconds is how long a preempted job has to finish.
	GraceSeconds int `json:"grace_seconds,omitzero" range:"0..86400"`
	Access       `json:",inline"`
	// Options sets any other key of a PartitionName line.
	Options confmap.Map `json:"options,omitzero" keys:"conf-key" format:"option-value"`
}

// IsShortForm reports whether the partition describes its own workers.
func (p *Partition) IsShortForm() bool { return p == nil || len(p.NodeSets) == 0 }

// NodeSet is a group of identical workers.
type NodeSet struct {
	Name string `json:"name" spec:"key"`
	// Enabled creates the workers.
	Enabled bool `json:"enabled" default:"true"`
	Machine `json:",inline"`
}

// Machine describes the workers of a node set, and their number.
type Machine struct {
	// InstanceType pins workers to an EC2 type, and fills in node_pool, cpu, memory, gpus, efa_interfaces and arch.
	InstanceType string `json:"instance_type,omitzero" format:"instance-type"`
	// NodePool names the pool that the workers run on.
	NodePool string `json:"node_pool" default:"cpu" format:"pool-reference"`
	// CPU is a worker's number of cores.
	CPU Quantity `json:"cpu" default:"4" format:"cores"`
	// Memory is a worker's memory. Slurm allocates all but a reserve for slurmd.
	Memory Quantity `json:"memory" default:"16Gi" format:"size"`
	// GPUs is a worker's number of NVIDIA GPUs.
	GPUs int `json:"gpus" range:"0..64"`
	// GPUType is the type that jobs request, as in --gpus=a10g:1. It must be a substring of the GPU's model name.
	GPUType string `json:"gpu_type,omitzero" format:"gpu-type"`
	// GRES maps other countable resources to their count on a worker, for --gres=NAME:COUNT. Slurm only counts them.
	GRES []GRESCount `json:"gres,omitzero" keys:"gres-name"`
	// EFAInterfaces is a worker's number of EFA interfaces.
	EFAInterfaces int `json:"efa_interfaces" range:"0..64"`
	// Hugepages is a worker's memory in 2Mi huge pages, which its node must advertise.
	Hugepages Quantity `json:"hugepages,omitzero" format:"hugepages"`
	// Arch is the processor architecture of the nodes. any selects every node.
	Arch string `json:"arch,omitzero" default:"amd64" enum:"amd64,arm64,any" format:"arch"`
	// CapacityType is the EC2 purchase option. any allows every option of the pool.
	CapacityType CapacityType `json:"capacity_type" default:"any" enum:"any,spot,on-demand,reserved"`
	// CapacityReservation is the ID of the reservation to run in, with capacity_type reserved.
	CapacityReservation string `json:"capacity_reservation,omitzero" format:"reservation-id"`
	// Zone keeps the workers in one availability zone.
	Zone string `json:"zone,omitzero" format:"zone"`
	// MinNodes is the number of workers that always run.
	MinNodes int `json:"min_nodes" range:"0..1024"`
	// MaxNodes is the maximum number of workers.
	MaxNodes int `json:"max_nodes" default:"4" range:"1..1024"`
	// Weight orders the node sets of a partition: Slurm allocates the lowest weight first.
	Weight int `json:"weight,omitzero" default:"1" range:"1..2147483647"`
	// Features are names that jobs can request with --constraint.
	Features []string `json:"features" format:"feature"`
	// Image replaces the default slurmd image.
	Image string `json:"image,omitzero" format:"image"`
	// HostNetwork gives workers their node's address and name, so that an external controller can reach them.
	HostNetwork bool `json:"host_network,omitzero"`
	// Update configures how workers are replaced when they change.
	Update Update `json:"update,omitzero"`
	// PodTemplate is merged over the worker pod, after pod_templates.workers.
	PodTemplate RawObject `json:"pod_template,omitzero" format:"pod-template"`
}

// hasVariableSize reports whether the number of workers may vary.
func (m *Machine) hasVariableSize() bool { return m.MinNodes < m.MaxNodes }

// Update configures how a node set's workers are replaced.
type Update struct {
	// MaxUnavailable is the maximum number of workers that are replaced at once: a number or a percentage.
	MaxUnavailable string `json:"max_unavailable" default:"25%" format:"budget"`
}

// CapacityType is an EC2 purchase option.
type CapacityType string

// The values of Karpenter's capacity type label, and CapacityAny for no constraint.
const (
	CapacityAny      CapacityType = "any"
	CapacitySpot     CapacityType = "spot"
	CapacityOnDemand CapacityType = "on-demand"
	CapacityReserved CapacityType = "reserved"
)
