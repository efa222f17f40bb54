package valuescheck

import (
	"maps"
	"slices"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/quantity"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// checkPods checks the pods' resources as the API server does, and against the limits. maxReplicas
// has the KEDA maximum of the node sets that scale.
func (c *checker) checkPods(maxReplicas map[*component]int) {
	components := slices.DeleteFunc(slices.Concat([]*component{c.controller, c.restAPI, c.accounting}, c.loginSets, c.nodeSets), func(p *component) bool { return p == nil })
	workloads := make([]quota.Workload, len(components))
	for i, p := range components {
		workloads[i] = quota.Workload{Name: p.title, Count: max(p.replicas, maxReplicas[p]), Pod: &p.pod}
		if !c.hasVendorPatch {
			checkMounts(p)
		}
		if storage := p.get("persistence"); p == c.controller && storage.get("enabled").isTrue() && !storage.get("existingClaim").isTrue() {
			size, _ := quantity.Parse(storage.get("resources", "requests", "storage").resolve().Text) // checkKeys reports an invalid one
			workloads[i].Claims = []quota.Claim{{Name: "statesave", Size: size, Class: storage.get("storageClassName").toString()}}
		}
	}
	var ds diag.Diagnostics // added last, so that one violation does not hide another
	for _, v := range quota.Fit(workloads, c.options.Limits).Violations {
		d := diag.Diagnostic{Severity: diag.Error, Code: slurmconfig.CodePodRefused, Cause: v.Message, Fix: "change the resources"}
		if v.Object != "" {
			d.Fix += ", or " + v.Object
		}
		if v.Kind == quota.OverQuota {
			d.Code, d.Path, d.Fix = slurmconfig.CodeQuotaExceeded, diag.Path{"nodesets"}, "lower the replicas or resources, or change "+v.Object
		} else if at := findResources(components[v.Workload], v); !at.HasOverlappingError() {
			d.Path = at.Path()
		} else {
			continue
		}
		ds = append(ds, d)
	}
	for _, d := range ds {
		c.Add(d)
	}
}

// checkMounts reports a mount of the daemon's container that names no volume.
func checkMounts(p *component) {
	container := p.container()
	if len(container.VolumeMounts) == 0 || p.get("podSpec").at.HasOverlappingError() {
		return
	}
	isVolume := collections.ToSet(slinky.DescribePod(container.Name).Volumes)
	for i := range p.pod.Volumes {
		isVolume[p.pod.Volumes[i].Name] = true
	}
	for i, mount := range container.VolumeMounts {
		if !isVolume[mount.Name] {
			p.get(container.Name, "volumeMounts").at.Index(i).Key("name").Suggest(mount.Name, func() []string { return slices.Sorted(maps.Keys(isVolume)) }).
				Errorf(diag.CodeUnknownReference, "the pod has no volume %s, so the API server rejects it", secret.Quote(mount.Name)).Fixf("add it to podSpec.volumes")
		}
	}
}

// findResources returns the Reporter of the key that sets the amount which v rejects.
func findResources(p *component, v quota.Violation) diag.Reporter {
	switch {
	case v.Claim != "":
		return p.get("persistence", "resources").at
	case v.Container == "" && p.pod.Resources == nil:
		return p.get(p.container().Name, "resources").at
	case v.Container != "" && p.get(v.Container).node != nil:
		return p.get(v.Container, "resources").at
	}
	return p.get("podSpec").at
}
