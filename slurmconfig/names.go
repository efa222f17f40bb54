package slurmconfig

import (
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

// The Helm releases and where they are installed.
const (
	// HelmKey is the block's key under "helm", and its name in helm_enabled_overrides.
	HelmKey           = "slurm"
	Release           = "slinky-slurm"
	Namespace         = "gco-jobs"
	OperatorRelease   = "slinky-slurm-operator"
	OperatorNamespace = "slurm-operator"
)

// Objects that the chart and the operator name after the release.
const (
	ControllerName = Release + "-controller"
	RestAPIName    = Release + "-restapi"
	AccountingName = Release + "-accounting"
	LoginSetKey    = "gco"
	LoginName      = Release + "-login-" + LoginSetKey
	// JWTSecret and KeySecret are made by the chart unless [Auth] names others.
	JWTSecret = Release + "-auth-jwt"
	KeySecret = Release + "-auth-slurm"
)

// The daemons' ports. slurmctld serves its metrics on its own.
const (
	ControllerPort = slinky.ControllerPort
	SlurmdPort     = slinky.SlurmdPort
	SlurmdbdPort   = slinky.SlurmdbdPort
	RestAPIPort    = 6820
)

// Labels on the cluster's pods, and their values.
const (
	ComponentLabel      = "app.kubernetes.io/name"
	ControllerComponent = "slurmctld"
	RestAPIComponent    = "slurmrestd"
	WorkerComponent     = "slurmd"
	AccountingComponent = "slurmdbd"
	LoginComponent      = "login"
	PartOfLabel         = "app.kubernetes.io/part-of"
	PartOfValue         = "slurm"
)

// Labels and resources of Kubernetes nodes.
const (
	NodePoolLabel     = "workload-type"
	CapacityTypeLabel = "karpenter.sh/capacity-type"
	ArchLabel         = "kubernetes.io/arch"
	InstanceTypeLabel = "node.kubernetes.io/instance-type"
	ZoneLabel         = "topology.kubernetes.io/zone"
	// ReservationLabel is how EKS Auto Mode labels a machine in a capacity reservation.
	ReservationLabel = "eks.amazonaws.com/capacity-reservation-id"
	GPUResource      = "nvidia.com/gpu"
	EFAResource      = "vpc.amazonaws.com/efa"
	// TopologyAnnotation gives a Kubernetes node's place in Slurm's topology.
	TopologyAnnotation = "topology.slinky.slurm.net/spec"
)

// The accounting database that GCO runs in the cluster.
const (
	DatabaseHost            = Release + "-mariadb"
	DatabaseSecret          = DatabaseHost
	DatabasePasswordKey     = "password"
	DatabaseRootPasswordKey = "root-password"
	DatabasePort            = 3306
	DatabaseName            = "slurm_acct_db"
	DatabaseUser            = "slurm"
	// BackupPrefix is where the dumps go in the region's shared bucket.
	BackupPrefix = "slurm/accounting-backups/"
)

// Storage that GCO provides, and where pods see it.
const (
	StorageClass     = "gco-slurm-gp3"
	EFSClaim         = "gco-shared-storage"
	HomeSubPath      = "slurm/home"
	HomeMountPath    = "/home"
	FSxClaim         = "gco-fsx-storage"
	ScratchMountPath = "/scratch"
	// DefaultWorkingDirectory is where jobs submitted through GCO's API start.
	DefaultWorkingDirectory = HomeMountPath + "/slurm"
)

// Other parts of GCO that the cluster relies on.
const (
	PlatformPriorityClass = "gco-platform-critical"
	PrometheusURL         = "http://kube-prometheus-stack-prometheus.monitoring.svc.cluster.local:9090"
)

// Versions.
const (
	ImageTag               = "26.05.5-ubuntu24.04"
	SidecarImageRepository = "public.ecr.aws/docker/library/alpine"
	SidecarImageTag        = "3.24.3"
	// APIVersion is the slurmrestd plugin that GCO's clients address. Each
	// Slurm release drops the oldest, so check it whenever ImageTag changes.
	APIVersion               = "v0.0.44"
	DefaultChartVersion      = "1.2.3"
	DefaultKubernetesVersion = "1.37"
)

// MaxNodesLimit is the MaxNodeCount that the operator writes, and the most nodes in one node set.
const MaxNodesLimit = format.MaxNodeCount

// NodeSetName returns the name of a node set's NodeSet object.
func NodeSetName(nodeSet string) string { return Release + "-worker-" + nodeSet }

// ScaledObjectName returns the name of the KEDA object that scales a node set.
func ScaledObjectName(nodeSet string) string { return Release + "-autoscale-" + nodeSet }
