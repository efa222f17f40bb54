package render

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Values are the values of Slinky's slurm chart. Fields have the chart's
// names. No field encodes as null, which Helm reads as a deletion.
//
// They hold Kubernetes' types, whose tags are written for encoding/json. To use
// encoding/json/v2 on them, pass it that package's DefaultOptionsV1.
type Values struct {
	ClusterName             string                        `json:"clusterName,omitempty"`
	ImagePullPolicy         corev1.PullPolicy             `json:"imagePullPolicy"`
	ImagePullSecrets        []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	SlurmKey                SecretValues                  `json:"slurmKey,omitzero"`
	JWTKey                  SecretValues                  `json:"jwtKey,omitzero"`
	SSSD                    SecretValues                  `json:"sssd,omitzero"`
	Controller              ControllerValues              `json:"controller"`
	RestAPI                 RestAPIValues                 `json:"restapi"`
	Accounting              AccountingValues              `json:"accounting"`
	LoginSetDefaults        LoginSetValues                `json:"loginsetDefaults"`
	LoginSets               map[string]LoginSetValues     `json:"loginsets"`
	NodeSetDefaults         NodeSetDefaults               `json:"nodesetDefaults"`
	NodeSets                map[string]*NodeSetValues     `json:"nodesets"`
	Partitions              map[string]PartitionValues    `json:"partitions"`
	Vendor                  VendorValues                  `json:"vendor,omitzero"`
	PrologScripts           map[string]string             `json:"prologScripts,omitempty"`
	EpilogScripts           map[string]string             `json:"epilogScripts,omitempty"`
	PrologControllerScripts map[string]string             `json:"prologSlurmctldScripts,omitempty"`
	EpilogControllerScripts map[string]string             `json:"epilogSlurmctldScripts,omitempty"`
	ConfigFiles             map[string]string             `json:"configFiles,omitempty"`
	ExtraObjects            []Object                      `json:"extraObjects"`
}

// SecretValues name an existing Secret instead of one that the chart creates.
type SecretValues struct {
	Create    *bool     `json:"create,omitzero"`
	SecretRef SecretKey `json:"secretRef"`
}

// SecretKey is one key of a Secret.
type SecretKey struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

// Switch enables or disables a feature.
type Switch struct {
	Enabled bool `json:"enabled"`
}

// External points the chart at a daemon that runs elsewhere.
type External struct {
	External       bool     `json:"external,omitzero"`
	ExternalConfig Endpoint `json:"externalConfig,omitzero"`
}

// Endpoint is the address of a daemon.
type Endpoint struct {
	Host string `json:"host"`
	Port int    `json:"port"`
}

// Metadata is the rendered part of an object's metadata.
type Metadata struct {
	Name        string            `json:"name,omitempty"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// ControllerValues configure slurmctld.
type ControllerValues struct {
	External
	Metadata    Metadata      `json:"metadata,omitzero"`
	Slurmctld   Container     `json:"slurmctld,omitzero"`
	Reconfigure Container     `json:"reconfigure,omitzero"`
	Logfile     Container     `json:"logfile,omitzero"`
	PodSpec     Pod           `json:"podSpec,omitzero"`
	Persistence Persistence   `json:"persistence,omitzero"`
	HA          HA            `json:"ha,omitzero"`
	Service     ServiceValues `json:"service,omitzero"`
	Metrics     *Metrics      `json:"metrics,omitzero"`
	ExtraConf   string        `json:"extraConf,omitempty"`
}

// Persistence is the volume that holds the controller's state.
type Persistence struct {
	Enabled          bool                                `json:"enabled"`
	ExistingClaim    string                              `json:"existingClaim"`
	StorageClassName string                              `json:"storageClassName,omitempty"` // "" would disable dynamic provisioning
	AccessModes      []corev1.PersistentVolumeAccessMode `json:"accessModes"`
	Resources        Resources                           `json:"resources"`
}

// HA adds backup controllers.
type HA struct {
	Enabled bool `json:"enabled"`
	Backups int  `json:"backups"`
}

// Metrics enables slurmctld's metrics. GCO provides its own ServiceMonitor.
type Metrics struct {
	Enabled        bool   `json:"enabled"`
	ServiceMonitor Switch `json:"serviceMonitor"`
}

// ServiceValues configure a Service.
type ServiceValues struct {
	Metadata Metadata           `json:"metadata,omitzero"`
	Spec     corev1.ServiceSpec `json:"spec"`
	NodePort *int               `json:"nodePort,omitzero"`
}

// RestAPIValues configure slurmrestd.
type RestAPIValues struct {
	Replicas   int              `json:"replicas"`
	PDB        DisruptionBudget `json:"pdb"`
	Metadata   Metadata         `json:"metadata"`
	Slurmrestd Container        `json:"slurmrestd"`
	PodSpec    Pod              `json:"podSpec"`
}

// DisruptionBudget keeps pods available during node drains.
type DisruptionBudget struct {
	Enabled      bool `json:"enabled"`
	MinAvailable int  `json:"minAvailable"`
}

// AccountingValues configure slurmdbd.
type AccountingValues struct {
	Enabled bool `json:"enabled"`
	External
	Metadata      Metadata  `json:"metadata,omitzero"`
	Slurmdbd      Container `json:"slurmdbd"`
	PodSpec       Pod       `json:"podSpec"`
	StorageConfig Database  `json:"storageConfig,omitzero"`
	ExtraConf     string    `json:"extraConf,omitempty"`
}

// Database is slurmdbd's database connection.
type Database struct {
	Endpoint
	Database       string    `json:"database"`
	Username       string    `json:"username"`
	PasswordKeyRef SecretKey `json:"passwordKeyRef"`
}

// LoginSetValues configure login pods.
type LoginSetValues struct {
	Enabled        *bool         `json:"enabled,omitzero"`
	Replicas       int           `json:"replicas,omitzero"`
	Login          Container     `json:"login"`
	Metadata       Metadata      `json:"metadata,omitzero"`
	InitConf       Container     `json:"initconf,omitzero"`
	PodSpec        Pod           `json:"podSpec,omitzero"`
	Service        ServiceValues `json:"service"`
	AuthorizedKeys string        `json:"rootSshAuthorizedKeys,omitempty"`
	SSHDConfig     string        `json:"extraSshdConfig,omitempty"`
}

// NodeSetDefaults are the values that all node sets share. The chart merges a node set's maps over them, and replaces lists whole.
type NodeSetDefaults struct {
	Slurmd                       Container           `json:"slurmd"`
	Logfile                      Container           `json:"logfile"`
	ExtraConfMap                 map[string][]string `json:"extraConfMap,omitempty"`
	WorkloadDisruptionProtection bool                `json:"workloadDisruptionProtection"`
	PruneSlurmNodeRecords        string              `json:"pruneSlurmNodeRecords,omitzero"`
}

// NodeSetValues configure one node set.
type NodeSetValues struct {
	Enabled  bool      `json:"enabled"`
	Replicas int       `json:"replicas"`
	Slurmd   Container `json:"slurmd"`
	Logfile  Container `json:"logfile,omitzero"`
	Metadata Metadata  `json:"metadata,omitzero"`
	// ExtraConfMap holds lists of strings, since the chart omits a numeric 0 and prints a large number with an exponent.
	ExtraConfMap   map[string][]string `json:"extraConfMap"`
	Partition      PartitionValues     `json:"partition"`
	PodSpec        Pod                 `json:"podSpec"`
	UpdateStrategy UpdateStrategy      `json:"updateStrategy,omitzero"`
}

// UpdateStrategy limits the number of workers that are unavailable during an update.
type UpdateStrategy struct {
	RollingUpdate struct {
		MaxUnavailable intstr.IntOrString `json:"maxUnavailable"`
	} `json:"rollingUpdate"`
}

// PartitionValues configure a partition: a node set's own, or one that lists NodeSets.
type PartitionValues struct {
	Enabled   bool              `json:"enabled"`
	NodeSets  []string          `json:"nodesets,omitempty"`
	ConfigMap map[string]string `json:"configMap,omitempty"`
}

// VendorValues configure the chart's support for DCGM.
type VendorValues struct {
	NVIDIA struct {
		DCGM struct {
			Enabled       bool   `json:"enabled"`
			JobMappingDir string `json:"jobMappingDir"`
		} `json:"dcgm"`
	} `json:"nvidia"`
}

// Pod is the part of a pod that the operator takes from the values.
type Pod struct {
	NodeSelector      map[string]string   `json:"nodeSelector,omitzero"`
	Affinity          *corev1.Affinity    `json:"affinity,omitzero"`
	Tolerations       []corev1.Toleration `json:"tolerations,omitzero"`
	PriorityClassName string              `json:"priorityClassName,omitempty"`
	HostNetwork       bool                `json:"hostNetwork,omitzero"`
	DNSPolicy         corev1.DNSPolicy    `json:"dnsPolicy,omitempty"`
	InitContainers    []corev1.Container  `json:"initContainers,omitzero"`
	Volumes           []corev1.Volume     `json:"volumes,omitzero"`
	// Containers and Other come from pod templates. Other has the fields that are not above.
	Containers []corev1.Container `json:"containers,omitzero"`
	Other      *corev1.PodSpec    `json:",embed"`
}

// Container is the part of a container that the operator takes from the values.
type Container struct {
	Image        Image                `json:"image,omitzero"`
	Resources    Resources            `json:"resources,omitzero"`
	Env          []corev1.EnvVar      `json:"env,omitzero"`
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitzero"`
	// Other has the fields from pod templates that are not above.
	Other *corev1.Container `json:",embed"`
}

// Image is an image with a tag or a digest.
type Image struct {
	Repository string `json:"repository"`
	Tag        string `json:"tag,omitempty"`
	Digest     string `json:"digest,omitempty"`
}

// Resources are requests and limits, formatted as in the block.
type Resources struct {
	Requests Amounts `json:"requests,omitzero"`
	Limits   Amounts `json:"limits,omitzero"`
	// Other has the claims from pod templates.
	Other *corev1.ResourceRequirements `json:",embed"`
}

// Amounts has a quantity for each requested resource.
type Amounts struct {
	CPU       slurmconfig.Quantity `json:"cpu,omitempty"`
	Memory    slurmconfig.Quantity `json:"memory,omitempty"`
	GPUs      slurmconfig.Quantity `json:"nvidia.com/gpu,omitempty"`
	EFA       slurmconfig.Quantity `json:"vpc.amazonaws.com/efa,omitempty"`
	Hugepages slurmconfig.Quantity `json:"hugepages-2Mi,omitempty"`
	Storage   slurmconfig.Quantity `json:"storage,omitempty"`
	// Other has any further resources from pod templates. It is a pointer so that Amounts is comparable.
	Other *corev1.ResourceList `json:",embed"`
}
