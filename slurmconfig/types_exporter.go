package slurmconfig

// Exporter configures gcoslurm-exporter, which computes each node set's demand from the job list.
type Exporter struct {
	// Image is an image of examples/gcoslurm-exporter. Without one, the demand is estimated from Slurm's metrics.
	Image string `json:"image,omitzero" format:"image"`
}

// ExporterComponent is the exporter's ComponentLabel, and the suffix of its objects' names.
const ExporterComponent = "exporter"

// RunsExporter reports whether the release deploys the exporter.
func (cl internalCluster) RunsExporter() bool {
	return cl.Config.Autoscaling.Exporter.Image != "" && !cl.Config.ExternalController()
}

func (v *validator) validateExporter() {
	if v.cluster.Internal().RunsExporter() && !v.cluster.autoscales() {
		v.At("autoscaling", "exporter", "image").SkipIfInvalid(v.At("partitions"), v.At("node_sets")).
			Warnf(CodeNoEffect, "autoscaling.exporter.image is set, but no node set is autoscaled").Fixf("remove it, or set a min_nodes below max_nodes")
	}
}
