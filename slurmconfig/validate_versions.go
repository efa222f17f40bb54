package slurmconfig

import (
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

// validateVersions checks the versions of Kubernetes, the chart and Slurm, and the images against the Slurm release.
func (v *validator) validateVersions() {
	kubernetes, support := compat.LookupKubernetes(string(v.env.KubernetesVersion))
	if support == compat.Invalid || support == compat.Newer {
		d := slinky.DescribeNewerVersion("Kubernetes", string(v.env.KubernetesVersion), kubernetes.Version)
		if support == compat.Invalid {
			d = Diagnostic{Severity: Error, Code: CodeInvalidValue, Cause: quote(string(v.env.KubernetesVersion)) + " is not a Kubernetes version", Fix: "use a value such as " + DefaultKubernetesVersion}
		}
		d.Path = Path{"kubernetes_version"}
		v.Add(d)
	}
	if slinky.CheckChartVersion(&v.Collector, string(v.env.ChartVersion)) && v.config.Controller.Backups > 0 && !v.cluster.chart().BackupControllers {
		v.At("controller", "backups").Errorf(CodeNeedsChart, "backups is %d, but chart %s always runs one controller", v.config.Controller.Backups, v.env.ChartVersion).
			Fixf("use chart %s (--chart-version), or remove backups", DefaultChartVersion)
	}
	if v.validateSlurmVersion() {
		v.validateImageVersions()
	}
}

// validateSlurmVersion reports whether the release is valid.
func (v *validator) validateSlurmVersion() bool {
	c, version := v.config, string(v.env.SlurmVersion)
	if version == DefaultSlurmVersion && c.SlurmVersion == "" && c.ImageTag == "" && !v.HasInvalidPaths() {
		return true
	}
	at, tagAt := v.At("slurm_version"), v.At("image_tag")
	if at.HasErrorAtOrAbove() || tagAt.HasErrorAtOrAbove() {
		return false
	}
	if tagRelease := compat.ParseTagRelease(c.ImageTag); tagRelease != "" && tagRelease != version {
		tagAt.Errorf(CodeConflict, "image_tag is Slurm %s, but slurm_version is %s", tagRelease, version).Fixf("remove slurm_version, or use a tag of that release").Relate(at, "slurm_version is set here")
		return false
	} else if tagRelease != "" && c.SlurmVersion == "" {
		at = tagAt
	}
	if err := format.CheckSlurmVersion(version); err != nil {
		d := diag.FromError(err)
		d.Code, d.Path = CodeInvalidValue, at.Path()
		v.Add(d)
		return false
	}
	if slurm, support := compat.LookupSlurm(version); support == compat.Newer {
		d := slinky.DescribeNewerVersion("Slurm", version, slurm.Version)
		d.Path = at.Path()
		v.Add(d)
	}
	return true
}

func (v *validator) validateImageVersions() {
	check := func(image string, at reporter) {
		release := compat.ParseImageRelease(image)
		slinky.CheckVersionSkew(at.Key("image"), "the image", release, "the controller (slurm_version)", string(v.env.SlurmVersion))
	}
	for i := range v.cluster.NodeSets {
		if set := &v.cluster.NodeSets[i]; set.Image != "" {
			check(set.Image, v.newNodeSetReporter(set))
		}
	}
	if login := &v.config.Login; login.Enabled && login.Image != "" {
		check(login.Image, v.At("login"))
	}
}
