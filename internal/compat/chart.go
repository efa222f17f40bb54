package compat

import "slices"

// DefaultChartVersion is the version of Slinky's chart that GCO deploys.
const DefaultChartVersion = "1.3.1"

// Chart describes one minor version of Slinky's slurm chart and of its operator.
type Chart struct {
	Version string
	// BackupControllers is whether the controller can have several pods, each with a SlurmctldHost line.
	BackupControllers bool
	// ExternalControllerPort is whether slurmrestd uses the configured port of an external controller.
	ExternalControllerPort bool
	// ImmutableStateClaim is whether the webhook rejects a change of the controller's state claim.
	ImmutableStateClaim bool
	// DefaultSSSDSecret is whether the chart creates a Secret with a default sssd.conf.
	DefaultSSSDSecret bool
	// InternalControllerService is whether the operator creates a second, headless Service for the controller.
	InternalControllerService bool
	// PrunesInvalidNodes is whether the operator can delete the record of a worker that registers with less than its record has.
	PrunesInvalidNodes bool
	// ExclusiveDisruptionBudget is whether the REST API's maxUnavailable replaces its minAvailable.
	ExclusiveDisruptionBudget bool
	// ScaleStrategy is whether a node set has the key scaleStrategy.
	ScaleStrategy bool
}

var chartRows = []Chart{
	{Version: "1.2.3", DefaultSSSDSecret: true},
	{
		Version:           DefaultChartVersion,
		BackupControllers: true, ExternalControllerPort: true, ImmutableStateClaim: true, InternalControllerService: true, PrunesInvalidNodes: true,
		ExclusiveDisruptionBudget: true, ScaleStrategy: true,
	},
}

// LookupChart returns the nearest row for a version. The caller must not modify the row.
func LookupChart(version string) (*Chart, Support) {
	return lookupRow(chartRows, version, func(row *Chart) string { return row.Version })
}

// ListChartReleases returns every row, oldest first.
func ListChartReleases() []Chart { return slices.Clone(chartRows) }
