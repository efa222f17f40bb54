package scaling

// The exporter's gauge, and the label that names its node set.
const (
	DemandMetric = "gcoslurm_node_set_demand"
	NodeSetLabel = "node_set"
)

// DemandSpec is the description of a cluster from which package demand works. The exporter reads it as JSON.
type DemandSpec struct {
	Cluster
	// The following are empty unless Slurm enforces limits.
	QOS map[string]QOSLimits `json:"qos,omitzero"`
	// Accounts is keyed by account name.
	Accounts map[string]AssociationLimits `json:"accounts,omitzero"`
	// Users is keyed by "USER/ACCOUNT" or "USER/ACCOUNT/PARTITION".
	Users map[string]AssociationLimits `json:"users,omitzero"`
	// PartitionQOS maps a partition's name to its QOS.
	PartitionQOS map[string]string `json:"partition_qos,omitzero"`
}

// Amounts maps the name of a TRES, or JobCount, to a maximum for running jobs. Memory is in MiB.
type Amounts map[string]int64

// JobCount is the key of Amounts for the number of jobs.
const JobCount = "jobs"

// QOSLimits are the limits of a QOS on concurrent jobs.
type QOSLimits struct {
	Group      Amounts `json:"group,omitzero"`
	PerUser    Amounts `json:"per_user,omitzero"`
	PerAccount Amounts `json:"per_account,omitzero"`
	// OverridesPartition is the flag OverPartQOS.
	OverridesPartition bool `json:"overrides_partition,omitzero"`
}

// AssociationLimits are the limits of an account, or of a user in an account, on concurrent jobs.
type AssociationLimits struct {
	// Parent is an account's parent, or "".
	Parent string  `json:"parent,omitzero"`
	Group  Amounts `json:"group,omitzero"`
	// PerUser is inherited by the associations below that do not set it.
	PerUser Amounts `json:"per_user,omitzero"`
}
