package slurmconfig

// RawObject is the JSON text of a Kubernetes object, or of a part of one. In a file it is a
// mapping. Package render checks its fields, since that requires k8s.io/api.
type RawObject string

// PodTemplates are parts of a Kubernetes PodTemplateSpec, with metadata and spec. Each is applied to
// the rendered pod by strategic merge, the more specific one last.
type PodTemplates struct {
	// Workers applies to every worker, before its node set's pod_template. The container is slurmd.
	Workers RawObject `json:"workers,omitzero" format:"pod-template"`
	// ControlPlane applies to the four pods below, before their own templates. Its placement also applies to the other pods that are not workers.
	ControlPlane RawObject `json:"control_plane,omitzero" format:"pod-template"`
	// Controller applies to the pod of the container slurmctld.
	Controller RawObject `json:"controller,omitzero" format:"pod-template"`
	// RestAPI applies to the pods of the container slurmrestd.
	RestAPI RawObject `json:"restapi,omitzero" format:"pod-template"`
	// Accounting applies to the pod of the container slurmdbd.
	Accounting RawObject `json:"accounting,omitzero" format:"pod-template"`
	// Login applies to the pods of the container login.
	Login RawObject `json:"login,omitzero" format:"pod-template"`
}
