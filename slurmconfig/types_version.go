package slurmconfig

import (
	"cmp"
	"strings"

	"github.com/gco-io/gcoslurm/internal/compat"
)

// The default versions, which are those that GCO deploys.
const (
	DefaultSlurmVersion      = compat.DefaultSlurmVersion
	DefaultChartVersion      = compat.DefaultChartVersion
	DefaultKubernetesVersion = compat.DefaultKubernetesVersion
	// ImageTag is the tag of Slinky's images for DefaultSlurmVersion.
	ImageTag               = compat.DefaultImageTag
	SidecarImageRepository = "public.ecr.aws/docker/library/alpine"
	SidecarImageTag        = "3.25.1"
	// APIVersion is the slurmrestd plugin that GCO's clients address.
	APIVersion = compat.DefaultRESTAPIVersion
)

// Version is a version such as "1.37" or "v1.3.0-rc1". Only its first two numbers are significant.
type Version string

// Valid reports whether v starts with two numbers.
func (v Version) Valid() bool {
	_, ok := compat.ParseRelease(string(v))
	return ok
}

// resolveSlurmVersion returns the release that the block runs.
func (c *Config) resolveSlurmVersion(env Environment) Version {
	fallback := Version(DefaultSlurmVersion)
	if c.ExternalController() || c.Accounting.Enabled && !c.RunsSlurmdbd() {
		fallback = compat.ExternalDaemonSlurmVersion
	}
	return cmp.Or(c.SlurmVersion, Version(compat.ParseTagRelease(c.ImageTag)), env.SlurmVersion, fallback)
}

func (cl *Cluster) chart() *compat.Chart {
	chart, _ := compat.LookupChart(string(cl.Environment.ChartVersion))
	return chart
}

func (cl *Cluster) slurm() *compat.Slurm {
	slurm, _ := compat.LookupSlurm(string(cl.Environment.SlurmVersion))
	return slurm
}

// ImageTag returns the tag of Slinky's images.
func (cl *Cluster) ImageTag() string {
	if !cl.IsNormalized() {
		return ""
	}
	if cl.Config.ImageTag != "" {
		return cl.Config.ImageTag
	}
	slurm, support := compat.LookupSlurm(string(cl.Environment.SlurmVersion))
	if support == compat.Newer { // Slinky publishes a tag for each release's latest build
		_, distribution, _ := strings.Cut(slurm.ImageTag, "-")
		return string(cl.Environment.SlurmVersion) + "-" + distribution
	}
	return slurm.ImageTag
}
