package compat

import (
	"slices"
	"strings"
)

// The default Slurm release, with the image tag and slurmrestd plugin that GCO deploys.
const (
	DefaultSlurmVersion   = "26.11"
	DefaultImageTag       = "26.11.1-ubuntu26.04"
	DefaultRESTAPIVersion = "v0.0.44"
)

// ExternalDaemonSlurmVersion is the default with a controller or slurmdbd outside the release, which rejects a newer client.
const ExternalDaemonSlurmVersion = "26.05"

// Slurm describes one Slurm release and Slinky's images of it.
type Slurm struct {
	Version, ImageTag string
	// RESTAPIVersion is the slurmrestd plugin that GCO's clients address. Each release drops the oldest.
	RESTAPIVersion string
	// PMIxPlugin is the only versioned PMIx plugin in the images.
	PMIxPlugin string
	// MissingPlugins are in Slurm's source, but not in the images.
	MissingPlugins []Plugin

	// DisableRootJobsRejectsSlurmUser is whether DisableRootJobs also applies to SlurmUser.
	DisableRootJobsRejectsSlurmUser bool
	// RestrictsSlurmdUser is whether a SlurmdUser other than root and SlurmUser is fatal.
	RestrictsSlurmdUser bool
	// DrainsNodeWithUndefinedTopology is whether slurmctld drains such a node instead of exiting.
	DrainsNodeWithUndefinedTopology bool
	// IgnoresRangeSuffix is whether a host list may have characters after the start of a range, as in n[1a-3].
	IgnoresRangeSuffix bool
	// ValidatesLicenseNames is whether an empty license name, or one with a bracket, is fatal.
	ValidatesLicenseNames bool
	// AcceptsMailProgNone is whether MailProg=None disables mail instead of naming a program.
	AcceptsMailProgNone bool
	// RequiresIgnoreSystemd is whether IgnoreSystemd=no is fatal without systemd, even with IgnoreSystemdOnFailure.
	RequiresIgnoreSystemd bool
	// RequiresFederationOptIn is whether slurmctld exits in a federation unless FederationParameters has fed_enable.
	RequiresFederationOptIn bool
	// ValidatesReservationWeekday is whether a weekday or weekend reservation must start on a day that its flag covers.
	ValidatesReservationWeekday bool
	// MissingSbatchOptions are the long options that only other releases have.
	MissingSbatchOptions []string
}

// Plugin is a plugin's name without its type prefix, and the conf key that loads it.
type Plugin struct{ Key, Name string }

var missingPlugins = []Plugin{
	{"TLSType", "s2n"}, {"SwitchType", "hpe_slingshot"}, {"JobSubmitPlugins", "pbs"},
	{"AcctGatherInterconnectType", "ofed"}, {"AcctGatherInfinibandType", "ofed"},
}

var slurmRows = []Slurm{
	{
		Version: "26.05", ImageTag: "26.05.5-ubuntu24.04", RESTAPIVersion: DefaultRESTAPIVersion,
		PMIxPlugin: "pmix_v5", MissingPlugins: missingPlugins,
		IgnoresRangeSuffix:   true,
		MissingSbatchOptions: []string{"kv", "layout", "max-pids", "relay-io", "runtime", "user"},
	},
	{
		Version: DefaultSlurmVersion, ImageTag: DefaultImageTag, RESTAPIVersion: DefaultRESTAPIVersion,
		PMIxPlugin: "pmix_v5", MissingPlugins: missingPlugins,
		DisableRootJobsRejectsSlurmUser: true,
		RestrictsSlurmdUser:             true, DrainsNodeWithUndefinedTopology: true, RequiresIgnoreSystemd: true, AcceptsMailProgNone: true, ValidatesLicenseNames: true,
		RequiresFederationOptIn: true, ValidatesReservationWeekday: true, MissingSbatchOptions: []string{"container-type"},
	},
}

// LookupSlurm returns the nearest row for a version or an image tag. The caller must not modify the row.
func LookupSlurm(version string) (*Slurm, Support) {
	return lookupRow(slurmRows, version, func(row *Slurm) string { return row.Version })
}

// ListSlurmReleases returns every row, oldest first.
func ListSlurmReleases() []Slurm { return slices.Clone(slurmRows) }

// FormatSlurmVersions lists the supported releases for a message.
func FormatSlurmVersions() string {
	versions := make([]string, len(slurmRows))
	for i := range slurmRows {
		versions[i] = slurmRows[i].Version
	}
	return strings.Join(versions, " or ")
}
