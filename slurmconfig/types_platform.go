package slurmconfig

import "strings"

// Platform describes the Kubernetes cluster and the Helm release. The defaults shown are those of type gco.
type Platform struct {
	// Type is either gco, or kubernetes for a cluster with nothing of GCO or AWS. It selects the defaults of the whole block.
	Type PlatformType `json:"type,omitzero" default:"gco" enum:"gco,kubernetes"`
	// Namespace is the release's namespace. With type kubernetes, the default is slurm.
	Namespace string `json:"namespace,omitzero" default:"gco-jobs" format:"name"`
	// ReleaseName is the name of the Helm release. With type kubernetes, the default is slurm.
	ReleaseName string `json:"release_name,omitzero" default:"slinky-slurm" format:"release-name"`
	// StorageClass is the class of the controller's state volume. With type kubernetes it is empty, which selects the cluster's default class.
	StorageClass string `json:"storage_class,omitzero" default:"gco-slurm-gp3" format:"class-name"`
	// PriorityClass is the class of the slurmctld, slurmrestd and slurmdbd pods. With type kubernetes, the default is none.
	PriorityClass string `json:"priority_class,omitzero" default:"gco-platform-critical" format:"class-name"`
	// PrometheusURL is the server that KEDA queries. With type kubernetes, the default is the Service prometheus-operated in the namespace monitoring.
	PrometheusURL string `json:"prometheus_url,omitzero" default:"http://kube-prometheus-stack-prometheus.monitoring.svc.cluster.local:9090" format:"url"`
}

// PlatformType is a kind of Kubernetes cluster.
type PlatformType string

// The platform types.
const (
	PlatformGCO        PlatformType = "gco"
	PlatformKubernetes PlatformType = "kubernetes"
)

// ArchAny is the value of [Machine.Arch] that selects nodes of every architecture.
const ArchAny = "any"

// IsGCO reports whether GCO's claims, pools, database and network policies exist.
func (p *Platform) IsGCO() bool { return p.Type != PlatformKubernetes }

// FullName returns the prefix of every object name, as the chart derives it from the release name.
func (p *Platform) FullName() string {
	const chartName = "slurm"
	if strings.Contains(p.ReleaseName, chartName) {
		return p.ReleaseName
	}
	return p.ReleaseName + "-" + chartName
}

// ObjectName returns the name of the release's object with that suffix, such as "controller" or "auth-jwt".
func (p *Platform) ObjectName(suffix string) string { return p.FullName() + "-" + suffix }

// ControllerName returns the name of slurmctld's StatefulSet and Service.
func (p *Platform) ControllerName() string { return p.FullName() + "-controller" }

// NodeSetName returns the name of a node set's NodeSet object.
func (p *Platform) NodeSetName(nodeSet string) string { return p.FullName() + "-worker-" + nodeSet }

// ScaledObjectName returns the name of the KEDA object that scales a node set.
func (p *Platform) ScaledObjectName(nodeSet string) string {
	return p.FullName() + "-autoscale-" + nodeSet
}

// LoginSetKey returns the key of the login pods under the chart's loginsets.
func (p *Platform) LoginSetKey() string {
	if p.IsGCO() {
		return LoginSetKey
	}
	return "default"
}
