package slurmconfig

// Accounts declares who may use the cluster, and how much. An entry fully
// specifies its object: an omitted limit is cleared. An object that has no
// entry is left unchanged.
type Accounts struct {
	// QOS are sets of limits that jobs select with --qos. normal always exists.
	QOS []QOS `json:"qos,omitzero" keys:"qos-name"`
	// Tree lists the accounts that jobs are charged to. root always exists.
	Tree []Account `json:"accounts,omitzero" keys:"account-name"`
	// Users lists the accounts of each user. If limits are declared, no other user can submit.
	Users []User `json:"users,omitzero" keys:"user-name"`
	// ExternalQOS names QOS that are created outside the block, so that it can refer to them.
	ExternalQOS []string `json:"external_qos,omitzero" format:"qos-name"`
	// ExternalAccounts names accounts that are created outside the block, so that it can refer to them.
	ExternalAccounts []string `json:"external_accounts,omitzero" format:"account-name"`
	// Cluster is the cluster's own record in the database.
	Cluster ClusterRecord `json:"cluster,omitzero"`
	// Apply configures the Job that converges Slurm to the declared state with each release.
	Apply Apply `json:"apply,omitzero"`
}

// The objects that every accounting database has.
const (
	RootAccount = "root"
	NormalQOS   = "normal"
)

// APIUser is the user that GCO's API submits jobs as.
const APIUser = "slurm"

// Apply configures the Job that converges Slurm to the declared state.
type Apply struct {
	// Enabled adds the Job to the release. Without it, run the commands that "gcoslurm accounts" prints.
	Enabled bool `json:"enabled" default:"true"`
	// WaitSeconds is how long the Job waits for slurmdbd, and then for slurmctld, before it fails.
	WaitSeconds int `json:"wait_seconds" default:"900" range:"1..86400"`
}

// ClusterRecord is the cluster's record in the database. An omitted key is left unchanged.
type ClusterRecord struct {
	// Features are those that a federated job can request with --cluster-constraint.
	Features []string `json:"features,omitzero" format:"account-name"`
	// Federation names the federation that the cluster joins. It is created if it is missing.
	Federation string `json:"federation,omitzero" format:"account-name"`
	// FedState specifies whether the cluster accepts the federation's jobs. With drain_remove the cluster leaves when its jobs have finished.
	FedState string `json:"fed_state,omitzero" enum:"active,inactive,drain,drain_remove"`
}

// Limits are common to QOS, accounts and users. A grp_ limit applies to
// the sum of all their jobs. TRES are the resources that Slurm tracks: cpu, mem, node,
// billing, gres/gpu, license/NAME.
type Limits struct {
	// GrpJobs is the maximum number of running jobs.
	GrpJobs *int `json:"grp_jobs,omitzero" range:"0..2147483647"`
	// GrpJobsAccrue is the maximum number of pending jobs that accrue age priority.
	GrpJobsAccrue *int `json:"grp_jobs_accrue,omitzero" range:"0..2147483647"`
	// GrpSubmitJobs is the maximum number of pending and running jobs.
	GrpSubmitJobs *int `json:"grp_submit_jobs,omitzero" range:"0..2147483647"`
	// GrpTRES is the maximum allocation of all running jobs, such as {cpu: 512, mem: 2T, gres/gpu: 8}.
	GrpTRES []KeyValue `json:"grp_tres,omitzero" keys:"tres" format:"tres-amount"`
	// GrpTRESMins is the budget of all jobs, past and present, in TRES-minutes.
	GrpTRESMins []KeyValue `json:"grp_tres_mins,omitzero" keys:"tres" format:"tres-amount"`
	// GrpTRESRunMins is the maximum remaining TRES-minutes of all running jobs.
	GrpTRESRunMins []KeyValue `json:"grp_tres_run_mins,omitzero" keys:"tres" format:"tres-amount"`
	// GrpWall is the budget of run time of all jobs.
	GrpWall Time `json:"grp_wall,omitzero" format:"time"`
	// MaxTRESPerJob is the maximum allocation of one job.
	MaxTRESPerJob []KeyValue `json:"max_tres_per_job,omitzero" keys:"tres" format:"tres-amount"`
	// MaxTRESPerNode is the maximum allocation of one job on one node.
	MaxTRESPerNode []KeyValue `json:"max_tres_per_node,omitzero" keys:"tres" format:"tres-amount"`
	// MaxTRESMinsPerJob is the maximum TRES-minutes of one job.
	MaxTRESMinsPerJob []KeyValue `json:"max_tres_mins_per_job,omitzero" keys:"tres" format:"tres-amount"`
	// MaxWall is the maximum time limit of one job.
	MaxWall Time `json:"max_wall,omitzero" format:"time"`
	// MinPrioThreshold is the priority that a pending job needs to reserve nodes.
	MinPrioThreshold *int `json:"min_prio_threshold,omitzero" range:"0..2147483647"`
}

// Share is the settings of an account, or of a user in an account. An omitted key is inherited from the parent account.
type Share struct {
	// Fairshare is its weight among its siblings, or parent to use the parent account's share. Slurm's default is 1.
	Fairshare string `json:"fairshare,omitzero" format:"fairshare"`
	// Priority adds to the priority of its jobs.
	Priority *int `json:"priority,omitzero" range:"0..2147483647"`
	// QOS lists the QOS that its jobs may select.
	QOS []string `json:"qos,omitzero" format:"qos-name"`
	// DefaultQOS is the QOS of a job without --qos.
	DefaultQOS string `json:"default_qos,omitzero" format:"qos-name"`
	// MaxJobs is the maximum number of running jobs per user.
	MaxJobs *int `json:"max_jobs,omitzero" range:"0..2147483647"`
	// MaxJobsAccrue is the maximum number of pending jobs per user that accrue age priority.
	MaxJobsAccrue *int `json:"max_jobs_accrue,omitzero" range:"0..2147483647"`
	// MaxSubmitJobs is the maximum number of pending and running jobs per user.
	MaxSubmitJobs *int `json:"max_submit_jobs,omitzero" range:"0..2147483647"`
	Limits        `json:",inline"`
}

// Account is a group that jobs are charged to.
type Account struct {
	Name string `json:"name" spec:"key"`
	// Parent is the parent account. The default is root.
	Parent string `json:"parent,omitzero" format:"account-name"`
	// Description is free text, which Slurm stores in lowercase. If it is omitted, Slurm's value is kept.
	Description string `json:"description,omitzero" format:"description"`
	// Organization groups accounts in reports. If it is omitted, Slurm's value is kept.
	Organization string `json:"organization,omitzero" format:"description"`
	Share        `json:",inline"`
	// Absent deletes the account from this cluster, with its associations. Each sub-account must have another parent or be absent too.
	Absent bool `json:"absent,omitzero"`
}

// User is a Unix user who submits jobs.
type User struct {
	Name string `json:"name" spec:"key"`
	// Accounts are those that the user may charge. The key physics/gpu means physics in the partition gpu only.
	Accounts []Association `json:"accounts,omitzero" keys:"association"`
	// DefaultAccount is the account of a job without --account. The default is the first of accounts.
	DefaultAccount string `json:"default_account,omitzero" format:"account-name"`
	// AdminLevel lets an operator manage accounts and reservations, and an administrator everything.
	AdminLevel string `json:"admin_level,omitzero" enum:"none,operator,administrator"`
	// Absent deletes the user from this cluster.
	Absent bool `json:"absent,omitzero"`
}

// Association lets a user charge an account.
type Association struct {
	// Name is the account, or the account, a slash and a partition.
	Name  string `json:"name" spec:"key"`
	Share `json:",inline"`
	// Absent deletes the association.
	Absent bool `json:"absent,omitzero"`
}

// QOS is a quality of service: limits and a priority that a job or a partition selects.
type QOS struct {
	Name string `json:"name" spec:"key"`
	// Description is free text, which Slurm stores in lowercase. If it is omitted, Slurm's value is kept.
	Description string `json:"description,omitzero" format:"description"`
	// Priority adds to the priority of its jobs.
	Priority int `json:"priority,omitzero" range:"0..2147483647"`
	// Flags change how its limits apply. deny_on_limit rejects a job that would otherwise stay pending indefinitely.
	Flags []string `json:"flags,omitzero" enum:"deny_on_limit,enforce_usage_threshold,no_decay,no_reserve,over_part_qos,partition_max_nodes,partition_min_nodes,partition_time_limit,requires_reservation,usage_factor_safe"`
	// Preempt lists the QOS whose jobs its jobs preempt. It needs preemption.type qos.
	Preempt []string `json:"preempt,omitzero" format:"qos-name"`
	// PreemptMode is the action on its jobs when they are preempted. The default is preemption.mode.
	PreemptMode string `json:"preempt_mode,omitzero" enum:"cluster,cancel,requeue,suspend"`
	// PreemptExemptTime is how long its jobs run before they can be preempted.
	PreemptExemptTime Time `json:"preempt_exempt_time,omitzero" format:"time"`
	// GraceSeconds is how long a preempted job has to finish.
	GraceSeconds int `json:"grace_seconds,omitzero" range:"0..2147483647"`
	// UsageFactor scales what its jobs are charged. Slurm's default is 1; 0 makes them free.
	UsageFactor *float64 `json:"usage_factor,omitzero" range:"0..1000000"`
	// UsageThreshold is the lowest fair share at which a user can run its jobs.
	UsageThreshold *float64 `json:"usage_threshold,omitzero" range:"0..1000000"`
	Limits         `json:",inline"`
	// MaxJobsPerUser is the maximum number of running jobs per user.
	MaxJobsPerUser *int `json:"max_jobs_per_user,omitzero" range:"0..2147483647"`
	// MaxJobsPerAccount is the maximum number of running jobs per account.
	MaxJobsPerAccount *int `json:"max_jobs_per_account,omitzero" range:"0..2147483647"`
	// MaxSubmitJobsPerUser is the maximum number of pending and running jobs per user.
	MaxSubmitJobsPerUser *int `json:"max_submit_jobs_per_user,omitzero" range:"0..2147483647"`
	// MaxSubmitJobsPerAccount is the maximum number of pending and running jobs per account.
	MaxSubmitJobsPerAccount *int `json:"max_submit_jobs_per_account,omitzero" range:"0..2147483647"`
	// MaxTRESPerUser is the maximum allocation of one user's running jobs.
	MaxTRESPerUser []KeyValue `json:"max_tres_per_user,omitzero" keys:"tres" format:"tres-amount"`
	// MaxTRESPerAccount is the maximum allocation of one account's running jobs.
	MaxTRESPerAccount []KeyValue `json:"max_tres_per_account,omitzero" keys:"tres" format:"tres-amount"`
	// MinTRESPerJob is the minimum request of one job.
	MinTRESPerJob []KeyValue `json:"min_tres_per_job,omitzero" keys:"tres" format:"tres-amount"`
	// Absent deletes the QOS.
	Absent bool `json:"absent,omitzero"`
}

// License is a license that jobs request with --licenses.
type License struct {
	Name string `json:"name" spec:"key"`
	// Count is the total number of licenses.
	Count int `json:"count" range:"0..2147483647"`
	// Server makes it a remote license, which clusters share through the database. Jobs request NAME@SERVER.
	Server string `json:"server,omitzero" format:"account-name"`
	// ServerType is the type of license manager of a remote license, such as flexlm.
	ServerType string `json:"server_type,omitzero" format:"account-name"`
	// Description describes a remote license.
	Description string `json:"description,omitzero" format:"description"`
	// PercentAllowed is this cluster's share of a remote license. The default is 100.
	PercentAllowed *int `json:"percent_allowed,omitzero" range:"0..100"`
	// Absent deletes a remote license, and needs server.
	Absent bool `json:"absent,omitzero"`
}

// Reservation reserves nodes or licenses. It needs accounting.
type Reservation struct {
	Name string `json:"name" spec:"key"`
	// StartTime is now, or a timestamp such as 2030-06-01T06:00:00, in UTC unless an offset such as +02:00 follows.
	StartTime string `json:"start_time,omitzero" format:"timestamp"`
	// EndTime is the end, as an alternative to duration.
	EndTime string `json:"end_time,omitzero" format:"timestamp"`
	// Duration is the length. Slurm treats UNLIMITED as a year.
	Duration Time `json:"duration,omitzero" format:"time"`
	// Users may run jobs in it. Each must be a Unix user in the controller.
	Users []string `json:"users,omitzero" format:"user-name"`
	// Accounts may run jobs in it.
	Accounts []string `json:"accounts,omitzero" format:"account-name"`
	// Partition supplies its nodes. If it is omitted, the default partition does.
	Partition string `json:"partition,omitzero" format:"reference"`
	// Nodes is ALL, or a list such as cpu-[0-3].
	Nodes string `json:"nodes,omitzero" format:"host-list"`
	// NodeCount is the number of running nodes that Slurm selects.
	NodeCount int `json:"node_count,omitzero" range:"0..65536"`
	// CoreCount reserves cores, not whole nodes.
	CoreCount int `json:"core_count,omitzero" range:"0..2147483647"`
	// Features are those that each selected node must have.
	Features []string `json:"features,omitzero" format:"feature"`
	// Licenses reserves licenses, such as {matlab: 10}.
	Licenses []KeyValue `json:"licenses,omitzero" keys:"license" format:"tres-amount"`
	// TRES reserves GRES, such as {gres/gpu: 4}.
	TRES []KeyValue `json:"tres,omitzero" keys:"tres" format:"tres-amount"`
	// BurstBuffer reserves burst buffer space, in scontrol's format.
	BurstBuffer string `json:"burst_buffer,omitzero" format:"burst-buffer"`
	// Flags are scontrol's. maint marks downtime; daily, weekly and similar flags make it recur.
	Flags []string `json:"flags,omitzero" enum:"any_nodes,daily,flex,hourly,ignore_jobs,license_only,magnetic,maint,no_hold_jobs_after_end,overlap,part_nodes,purge_comp,replace,replace_down,static_alloc,weekday,weekend,weekly"`
	// Absent deletes the reservation.
	Absent bool `json:"absent,omitzero"`
}

// Access specifies who may use a partition, and under which limits.
type Access struct {
	// QOS names the QOS whose limits apply to every job in the partition.
	QOS string `json:"qos,omitzero" format:"qos-name"`
	// AllowAccounts lists the only accounts that may use it, including their sub-accounts.
	AllowAccounts []string `json:"allow_accounts,omitzero" format:"account-name"`
	// DenyAccounts lists accounts that may not use it.
	DenyAccounts []string `json:"deny_accounts,omitzero" format:"account-name"`
	// AllowQOS lists the only QOS that its jobs may have.
	AllowQOS []string `json:"allow_qos,omitzero" format:"qos-name"`
	// DenyQOS lists QOS that its jobs may not have.
	DenyQOS []string `json:"deny_qos,omitzero" format:"qos-name"`
}
