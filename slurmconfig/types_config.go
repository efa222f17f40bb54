package slurmconfig

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/quantity"
)

// Config is the helm.slurm block with every default filled in.
type Config struct {
	// Enabled deploys Slurm. helm_enabled_overrides can enable it for one deploy.
	Enabled bool `json:"enabled"`
	// Platform describes the Kubernetes cluster and the Helm release. A cdk.json cannot change it.
	Platform Platform `json:"platform,omitzero"`
	// ClusterName is Slurm's ClusterName. It cannot change after the first deploy.
	ClusterName string `json:"cluster_name" default:"gco-slurm" format:"cluster-name"`
	// SlurmVersion is the Slurm release: 26.11 or 26.05. It can only be raised. The default is that of image_tag,
	// or else 26.11; with an external controller or slurmdbd, 26.05.
	SlurmVersion Version `json:"slurm_version,omitzero" format:"slurm-version"`
	// ImageTag is the exact tag of all of Slinky's images, such as 26.11.2-ubuntu26.04.
	ImageTag string `json:"image_tag,omitzero" format:"image-tag"`
	// ImageRegistry is a mirror of Slinky's images. It replaces ghcr.io/slinkyproject.
	ImageRegistry string `json:"image_registry,omitzero" format:"image-registry"`
	// Controller configures slurmctld.
	Controller Controller `json:"controller"`
	// RestAPI configures slurmrestd, through which GCO's API and the operator reach Slurm.
	RestAPI RestAPI `json:"restapi"`
	// Accounting configures slurmdbd, its database, and who may use the cluster.
	Accounting Accounting `json:"accounting"`
	// Licenses declares counted resources. A job that requests one waits until it is available.
	Licenses []License `json:"licenses,omitzero" keys:"feature"`
	// Reservations reserve nodes for some users, or for maintenance.
	Reservations []Reservation `json:"reservations,omitzero" keys:"feature"`
	// Metrics configures the metrics that the autoscaler reads.
	Metrics Metrics `json:"metrics"`
	// Login configures the pods that users submit jobs from.
	Login Login `json:"login"`
	// Autoscaling applies to each node set whose min_nodes is below its max_nodes.
	Autoscaling Autoscaling `json:"autoscaling"`
	// NodePools describes the Karpenter pools that workers run on. cpu, gpu and gpu-efa always exist.
	NodePools []NodePool `json:"node_pools,omitzero" keys:"name"`
	// NodeSets describes groups of identical workers, for partitions to list.
	NodeSets []NodeSet `json:"node_sets,omitzero" keys:"slurm-name"`
	// Partitions are Slurm's queues. cpu, gpu and gpu-efa always exist and can be disabled.
	Partitions []Partition `json:"partitions" keys:"slurm-name"`
	// Preemption lets higher-priority jobs preempt running jobs.
	Preemption Preemption `json:"preemption,omitzero"`
	// Topology describes the network topology of the workers.
	Topology Topology `json:"topology,omitzero"`
	// Storage lists the file systems of workers and login pods.
	Storage Storage `json:"storage"`
	// Scripts run before and after jobs and tasks.
	Scripts Scripts `json:"scripts,omitzero"`
	// HealthCheck runs on every worker at an interval.
	HealthCheck HealthCheck `json:"health_check,omitzero"`
	// DCGM lets NVIDIA's exporter label GPU metrics with the job.
	DCGM DCGM `json:"dcgm,omitzero"`
	// Identity connects the login pods to a user directory.
	Identity Identity `json:"identity,omitzero"`
	// Auth names existing keys, instead of random keys generated at install.
	Auth Auth `json:"auth,omitzero"`
	// ImagePullSecrets names Secrets that every pod pulls its images with.
	ImagePullSecrets []string `json:"image_pull_secrets,omitzero" format:"object-name"`
	// PodTemplates set anything else in the pods: service accounts, environment, sidecars, placement, control plane size.
	PodTemplates PodTemplates `json:"pod_templates,omitzero"`
	// ExtraObjects are manifests that the release installs with its own. Helm does not evaluate {{ in them.
	ExtraObjects []RawObject `json:"extra_objects,omitzero" format:"manifest"`
	// Unmanaged declares nodes outside Kubernetes, and their partitions.
	Unmanaged Unmanaged `json:"unmanaged,omitzero"`
	// SiteCIDRs are the address ranges of the Slurm hosts outside Kubernetes. The rendered NetworkPolicies admit them.
	SiteCIDRs []string `json:"site_cidrs,omitzero" format:"cidr"`
	// SlurmConf adds slurm.conf settings. A key overrides its default.
	SlurmConf confmap.Map `json:"slurm_conf" keys:"conf-key" format:"conf-value"`
	// SlurmdbdConf adds slurmdbd.conf settings. A key replaces the purge default of the in-cluster database; "never" removes it.
	SlurmdbdConf confmap.Map `json:"slurmdbd_conf" keys:"conf-key" format:"conf-value"`
	// ConfigFiles holds the content of other Slurm files by name, such as plugstack.conf or job_submit.lua.
	ConfigFiles []KeyValue `json:"config_files,omitzero" keys:"file-name" format:"file"`
	// Ignore suppresses warnings and suppressible errors.
	Ignore []Ignore `json:"ignore,omitzero"`

	// Provenance is set by decoding. It is not a key of the block.
	Provenance Provenance `json:"-"`
}

// KeyValue is one entry of a mapping from strings to strings.
type KeyValue struct{ Key, Value string }

// Quantity is a Kubernetes quantity as it was written: "8", "500m", "32Gi".
type Quantity string

// Value returns the parsed quantity, or zero if it is unset or invalid.
func (q Quantity) Value() resource.Quantity {
	if q == "" {
		return resource.Quantity{}
	}
	value, _ := quantity.Parse(string(q))
	return value
}

func (q Quantity) mebibytes() int {
	value := q.Value()
	return int(value.Value() >> 20)
}

// Time is a Slurm time as it was written: "90", "12:00:00", "2-00:00:00", "UNLIMITED".
type Time string

// Duration returns the time as a limit. An unset or invalid time is unlimited.
func (t Time) Duration() confmap.Duration {
	if d, err := confmap.ParseTime(string(t)); err == nil {
		return d
	}
	return confmap.Unlimited
}

// Controller configures slurmctld.
type Controller struct {
	// StateStorageSize is the size of the volume that holds the queue.
	StateStorageSize Quantity `json:"state_storage_size" default:"20Gi" format:"size"`
	// StateClaim names an existing claim to hold the queue instead.
	StateClaim string `json:"state_claim,omitzero" format:"object-name"`
	// Backups is the number of standby controllers. They need chart 1.3 and a ReadWriteMany state_claim.
	Backups int `json:"backups,omitzero" range:"0..7"`
	// Service is how slurmctld is exposed. Unmanaged nodes need more than cluster-ip, which is reachable only inside Kubernetes.
	Service Service `json:"service,omitzero" default:"cluster-ip" enum:"cluster-ip,node-port,internal-load-balancer"`
	// ServiceAnnotations are added to its Service, for example to configure a load balancer.
	ServiceAnnotations []KeyValue `json:"service_annotations,omitzero" keys:"label-key" format:"annotation"`
	// External joins the workers to a controller that runs elsewhere.
	External ExternalController `json:"external,omitzero"`
}

// ExternalController is a slurmctld outside the release.
type ExternalController struct {
	// Host is the daemon's host name or IP address.
	Host string `json:"host" format:"host"`
	// Port is the daemon's SlurmctldPort.
	Port int `json:"port" default:"6817" range:"1..65535"`
}

// RestAPI configures slurmrestd.
type RestAPI struct {
	// Replicas is the number of pods. With two or more, one stays up through node drains.
	Replicas int `json:"replicas" default:"2" range:"1..10"`
}

// Accounting configures slurmdbd and its database.
type Accounting struct {
	// Enabled keeps the history of jobs, which fair share and limits need.
	Enabled bool `json:"enabled" default:"true"`
	// StorageSize is the size of the in-cluster database's volume.
	StorageSize Quantity `json:"storage_size" default:"20Gi" format:"size"`
	// Backup dumps the in-cluster database to the region's shared bucket.
	Backup Backup `json:"backup"`
	// External uses a MariaDB or MySQL database that runs elsewhere.
	External ExternalDatabase `json:"external"`
	// Slurmdbd uses a slurmdbd that runs elsewhere, with its own database.
	Slurmdbd ExternalSlurmdbd `json:"slurmdbd,omitzero"`
	Accounts `json:",inline"`
}

// Backup configures the dumps of the in-cluster database.
type Backup struct {
	// Enabled runs the dumps.
	Enabled bool `json:"enabled" default:"true"`
	// Schedule is a Kubernetes cron schedule, in UTC.
	Schedule string `json:"schedule" default:"0 3 * * *" format:"cron"`
	// RetentionDays is how long a dump is kept.
	RetentionDays int `json:"retention_days" default:"30" range:"1..3650"`
}

// ExternalDatabase is an accounting database outside the release.
type ExternalDatabase struct {
	// Host is the database's host name or IP address, without a port. Setting it selects this database.
	Host string `json:"host" format:"host"`
	// Port is the database's TCP port.
	Port int `json:"port" default:"3306" range:"1..65535"`
	// Database is the schema that slurmdbd uses.
	Database string `json:"database" default:"slurm_acct_db" format:"database-name"`
	// Username is the database user.
	Username string `json:"username" default:"slurm" format:"database-name"`
	// PasswordSecret names the Secret that holds the password, which may not contain # or a space.
	PasswordSecret string `json:"password_secret" format:"object-name"`
	// PasswordKey is the password's key in that Secret.
	PasswordKey string `json:"password_key" default:"password" format:"secret-key"`
}

// ExternalSlurmdbd is a slurmdbd outside the release.
type ExternalSlurmdbd struct {
	// Host is the daemon's host name or IP address.
	Host string `json:"host" format:"host"`
	// Port is the daemon's DbdPort.
	Port int `json:"port" default:"6819" range:"1..65535"`
}

// Metrics configures slurmctld's OpenMetrics endpoints.
type Metrics struct {
	// Enabled serves the metrics. Autoscaling requires them.
	Enabled bool `json:"enabled" default:"true"`
}

// Autoscaling configures how node sets scale with the job queue.
type Autoscaling struct {
	// PendingJobsThreshold is the number of pending jobs per additional node.
	PendingJobsThreshold int `json:"pending_jobs_threshold" default:"1" range:"1..1000"`
	// CooldownSeconds is how long an idle node runs before it is removed.
	CooldownSeconds int `json:"cooldown_seconds" default:"300" range:"60..86400"`
	// PollingIntervalSeconds is how often KEDA polls for pending jobs while a node set has no workers.
	PollingIntervalSeconds int `json:"polling_interval_seconds" default:"30" range:"5..3600"`
	// Exporter scales to the exact demand of the jobs, in place of an estimate from the metrics.
	Exporter Exporter `json:"exporter,omitzero"`
}

// MaxScaleDownWindowSeconds is the maximum stabilization window of an HPA.
// Only scaling to zero can be delayed longer.
const MaxScaleDownWindowSeconds = 3600
