package slurmconfig

// validateEnvironment checks the block against the Environment.
func (v *validator) validateEnvironment() {
	c, env := v.config, v.env
	v.validateVersions()
	if env.CertManager == Off && v.enabled {
		v.At("enabled").Warnf(CodeNeedsChart, "the operator's webhook requires cert-manager, but helm.cert_manager is disabled").
			Fixf("enable helm.cert_manager, unless the cluster already has cert-manager")
	}
	if c.ExternalController() || env.Observability == On && c.Metrics.Enabled {
		return
	}
	var autoscaledNames []string
	at := v.At("node_sets")
	for i := range v.cluster.NodeSets {
		if w := &v.cluster.NodeSets[i]; w.IsAutoscaled() && !v.newNodeSetReporter(w).HasOverlappingError() {
			if autoscaledNames = append(autoscaledNames, w.Name); w.ShortForm {
				at = v.At("partitions")
			}
		}
	}
	if len(autoscaledNames) == 0 {
		return
	}
	const alternative = "or set min_nodes equal to max_nodes"
	if env.Observability == Off {
		at.IgnoreChildErrors().ErrorIfEnabledf(CodeNeedsObservability,
			"to scale %s, KEDA reads Slurm's metrics through Prometheus, but cluster_observability is disabled", formatNames(autoscaledNames)).
			Fixf("enable cluster_observability, " + alternative)
	}
	if !c.Metrics.Enabled {
		v.At("metrics", "enabled").ErrorIfEnabledf(CodeNeedsMetrics,
			"to scale %s, KEDA reads Slurm's metrics, but metrics.enabled is false", formatNames(autoscaledNames)).Fixf("set metrics.enabled to true, " + alternative)
	}
}
