package compat

// DefaultKubernetesVersion is the version of GCO's EKS clusters.
const DefaultKubernetesVersion = "1.37"

// Kubernetes describes one minor version of Kubernetes.
type Kubernetes struct {
	Version string
	// HPATolerance is whether a HorizontalPodAutoscaler can set its own tolerance. Without it, the API server drops the field.
	HPATolerance bool
}

var kubernetesRows = []Kubernetes{
	{Version: "1.34"},
	{Version: "1.35", HPATolerance: true},
	{Version: "1.36", HPATolerance: true},
	{Version: DefaultKubernetesVersion, HPATolerance: true},
}

// LookupKubernetes returns the nearest row for a version. The caller must not modify the row.
func LookupKubernetes(version string) (*Kubernetes, Support) {
	return lookupRow(kubernetesRows, version, func(row *Kubernetes) string { return row.Version })
}
