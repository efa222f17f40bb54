package slinky

import (
	"fmt"

	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
)

// DescribeNewerVersion returns the warning for a version of product that is newer than newestKnown.
func DescribeNewerVersion(product, version, newestKnown string) diag.Diagnostic {
	return diag.Diagnostic{
		Severity: diag.Warning, Code: diag.CodeUnknownVersion, Fix: "update gcoslurm",
		Cause: fmt.Sprintf("%s %s is newer than this gcoslurm supports, so the rules of %s apply", product, secret.Quote(version), newestKnown),
	}
}

// CheckChartVersion reports an unknown chart version at the root of the input, and returns whether the version is usable.
func CheckChartVersion(collector *diag.Collector, version string) bool {
	switch chart, support := compat.LookupChart(version); support {
	case compat.Newer:
		d := DescribeNewerVersion("chart", version, chart.Version)
		d.Path = collector.At().Path()
		collector.Add(d)
	case compat.Older, compat.Invalid:
		collector.At().IgnoreChildErrors().Errorf(diag.CodeNeedsChart, "%s is not a supported version of the Slinky chart", secret.Quote(version)).
			Fixf("use a version from %s on, such as %s", compat.ListChartReleases()[0].Version, compat.DefaultChartVersion)
		return false
	}
	return true
}

// CheckVersionSkew reports an error if a server of serverRelease rejects a client of clientRelease. An empty release is unknown.
func CheckVersionSkew(at diag.Reporter, client, clientRelease, server, serverRelease string) {
	const cause = "%s has Slurm %s and %s has %s, but Slurm rejects a client that is %s"
	switch compat.CompareClient(clientRelease, serverRelease) {
	case compat.Newer:
		at.Errorf(diag.CodeVersionSkew, cause, client, clientRelease, server, serverRelease, "newer").Fixf("use an image of %s, or upgrade %s", serverRelease, server)
	case compat.Older:
		at.Errorf(diag.CodeVersionSkew, cause, client, clientRelease, server, serverRelease, "more than three releases older").Fixf("use an image of %s", serverRelease)
	}
}
