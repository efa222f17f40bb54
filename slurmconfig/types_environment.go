package slurmconfig

import (
	"cmp"
)

// Toggle is an optional boolean setting of the environment.
type Toggle uint8

// The states of a Toggle.
const (
	Unset Toggle = iota
	On
	Off
)

func toToggle(on bool) Toggle {
	if on {
		return On
	}
	return Off
}

// Environment holds the deployment settings that determine whether a block can
// work. An unset field falls back to the cdk.json, and then to GCO's default.
type Environment struct {
	// ForceEnabled enables Slurm regardless of the block, as helm_enabled_overrides does.
	ForceEnabled bool
	// Region selects the per-region settings of a cdk.json.
	Region string
	// Observability is cluster_observability.enabled; on by default.
	Observability Toggle
	// FSx specifies whether Region has FSx for Lustre; off by default.
	FSx Toggle
	// RegionWithoutFSx names a region of the deployment without FSx, if another region has FSx.
	RegionWithoutFSx string
	// CertManager and EFADevicePlugin specify whether GCO installs those charts; on by default.
	CertManager, EFADevicePlugin Toggle
	// KubernetesVersion is DefaultKubernetesVersion by default.
	KubernetesVersion Version
	// ChartVersion is the Slinky chart's; DefaultChartVersion by default.
	ChartVersion Version
	// SlurmVersion is the release of a block that sets none. In a Cluster, it is the release that runs.
	SlurmVersion Version
}

// withFallback returns e with each unset field taken from other.
func (e Environment) withFallback(other Environment) Environment {
	if e.FSx == Unset {
		e.FSx, e.RegionWithoutFSx = other.FSx, cmp.Or(e.RegionWithoutFSx, other.RegionWithoutFSx)
	}
	e.ForceEnabled = e.ForceEnabled || other.ForceEnabled
	e.Region = cmp.Or(e.Region, other.Region)
	e.Observability = cmp.Or(e.Observability, other.Observability)
	e.CertManager = cmp.Or(e.CertManager, other.CertManager)
	e.EFADevicePlugin = cmp.Or(e.EFADevicePlugin, other.EFADevicePlugin)
	e.KubernetesVersion = cmp.Or(e.KubernetesVersion, other.KubernetesVersion)
	e.ChartVersion = cmp.Or(e.ChartVersion, other.ChartVersion)
	e.SlurmVersion = cmp.Or(e.SlurmVersion, other.SlurmVersion)
	return e
}

func (e Environment) withDefaults() Environment {
	return e.withFallback(Environment{
		Observability: On, FSx: Off, CertManager: On, EFADevicePlugin: On,
		KubernetesVersion: DefaultKubernetesVersion, ChartVersion: DefaultChartVersion,
	})
}
