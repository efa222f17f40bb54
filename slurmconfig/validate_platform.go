package slurmconfig

import "github.com/gco-io/gcoslurm/internal/format"

const (
	// maxNodeSetNamesLength is the limit on a label value for FullName and a node set's name together.
	maxNodeSetNamesLength = 63 - len("-worker-") - 11
	// maxDefaultClusterNameLength is the webhook's limit on NAMESPACE_FULLNAME, which it checks if the values have no clusterName.
	maxDefaultClusterNameLength = format.MaxClusterNameLength
)

// rejectPlatformInCDK reports each platform value of a cdk.json that differs from GCO's, and restores it.
func (v *validator) rejectPlatformInCDK() {
	p := &v.config.Platform
	for i, value := range [...]*string{(*string)(&p.Type), &p.Namespace, &p.ReleaseName, &p.StorageClass, &p.PriorityClass, &p.PrometheusURL} {
		if field := plan().Field("platform").Fields[i]; *value != field.Default {
			v.At("platform", field.Key).Errorf(CodeConflict, "platform.%s is %s, but GCO deploys a cdk.json with %s", field.Key, quote(*value), field.Default).
				Fixf("remove %s, or move the block to a file of its own for another cluster", field.Key)
			*value = field.Default
		}
	}
}

func (v *validator) validatePlatform() {
	c, p, at := v.config, &v.config.Platform, v.At("platform")
	v.checkObjectNameLengths()
	if p.IsGCO() {
		if p.Namespace != Namespace {
			at.Key("namespace").SkipIfInvalid(at.Key("type")).Warnf(CodeConflict,
				"namespace is %s, but GCO creates the home claim and the database's Secret, and scrapes the metrics for autoscaling, only in %s", p.Namespace, Namespace).
				Fixf("create those objects and a ServiceMonitor in %s, or set platform.type: kubernetes", p.Namespace)
		} else if p.FullName() != Release {
			at.Key("release_name").SkipIfInvalid(at.Key("type")).Warnf(CodeConflict,
				"release_name is %s, but GCO's ServiceMonitor, NetworkPolicies and API select only the release %s, so no node set would autoscale", p.ReleaseName, Release).
				Fixf("create those objects for %s, or set platform.type: kubernetes", p.ReleaseName)
		}
		return
	}
	requireGCO := func(at reporter, setting, fix string) {
		if v.origins == nil {
			fix += ", or start from DefaultFor(PlatformKubernetes)"
		}
		at.Errorf(CodeConflict, "%s that only GCO provides, and platform.type is kubernetes", setting).Fixf("%s", fix)
	}
	if c.Storage.Home == HomeEFS {
		requireGCO(v.At("storage", "home"), "storage.home is efs, a claim", "set it to none and mount /home under storage.volumes")
	}
	if c.Storage.Scratch == ScratchFSx {
		requireGCO(v.At("storage", "scratch"), "storage.scratch is fsx, a claim", "set it to none and mount /scratch under storage.volumes")
	}
	if c.AccountingInCluster() {
		requireGCO(v.At("accounting", "enabled").SkipIfInvalid(v.At("accounting", "external"), v.At("accounting", "slurmdbd")),
			"accounting is enabled with the database", "set accounting.external.host or accounting.slurmdbd.host")
	}
}

// checkObjectNameLengths rejects names from which Kubernetes or the operator derives an invalid one.
func (v *validator) checkObjectNameLengths() {
	p, at := &v.config.Platform, v.At("platform", "release_name")
	name := p.FullName()
	if excess := len(name) - format.MaxFullNameLength; excess > 0 {
		at.Errorf(CodeInvalidName, "object names start with %s, which makes the controller's labels longer than 63 characters", quote(name)).
			Fixf("shorten release_name by %d characters", excess)
	}
	if excess := len(p.Namespace) + 1 + len(name) - maxDefaultClusterNameLength; excess > 0 && v.config.ExternalController() {
		at.SkipIfInvalid(v.At("platform", "namespace")).Errorf(CodeInvalidName,
			"with an external controller, the operator limits %s to %d characters", quote(p.Namespace+"_"+name), maxDefaultClusterNameLength).
			Fixf("shorten release_name or namespace by %d characters", excess)
	}
	for i := range v.cluster.NodeSets {
		if w := &v.cluster.NodeSets[i]; len(name)+len(w.Name) > maxNodeSetNamesLength {
			v.newNodeSetReporter(w).SkipIfInvalid(at).Errorf(CodeInvalidName, "the NodeSet %s would have a revision label longer than 63 characters", quote(p.NodeSetName(w.Name))).
				Fixf("shorten the node set's name or platform.release_name by %d characters", len(name)+len(w.Name)-maxNodeSetNamesLength)
		}
	}
}
