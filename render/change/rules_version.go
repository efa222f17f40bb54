package change

import (
	"slices"

	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// claimImages claims the outputs that contain one of Slinky's images.
func (e *edit) claimImages() {
	e.claimOutputs("controller.slurmctld", "controller.reconfigure", "controller.logfile", "restapi.slurmrestd", "accounting.slurmdbd", "loginsetDefaults", "nodesetDefaults")
	e.addAccountsCandidates()
	e.addCandidateOutputs(anyOutput) // a release has its own defaults
}

// checkSlurmVersion classifies a change of the effective Slurm release, whichever key causes it.
func (c *comparison) checkSlurmVersion() {
	from, to := string(c.before.Environment.SlurmVersion), string(c.after.Environment.SlurmVersion)
	before, _ := compat.ParseRelease(from) // both blocks are valid
	after, _ := compat.ParseRelease(to)
	order := after.Compare(before)
	if order == 0 {
		return
	}
	e := c.findVersionCause(from, to)
	e.claimImages()
	// Only the daemons that this release runs store state in a release's format.
	storesState := !c.before.Config.ExternalController() || c.runsInBoth(slurmdbdConf)
	switch {
	case order < 0 && storesState:
		e.classify(Refused, "Slurm "+to+" cannot read the state and database that "+from+" stored", Step{Text: `Set slurm_version: "` + from + `"`})
	case order > 0 && storesState:
		e.classify(NeedsStep, "the upgrade from Slurm "+from+" to "+to+" converts the controller's state and the database, and cannot be undone",
			c.newDumpStep(), Step{Text: "Take a snapshot of the controller's state volume"}, c.newExternalUpgradeStep(to), deployStep)
	case order > 0:
		e.classify(NeedsStep, "workers of Slurm "+to+" cannot join an older controller", c.newExternalUpgradeStep(to), deployStep)
	}
}

// findVersionCause returns the edit that selects the release. If the callers' environments differ, it adds one.
func (c *comparison) findVersionCause(from, to string) *edit {
	for _, pattern := range []string{"slurm_version", "image_tag", "controller.external.host", "accounting.slurmdbd.host", "accounting.enabled"} {
		if i := slices.IndexFunc(c.edits, func(e *edit) bool { return e.pattern == pattern }); i >= 0 {
			return c.edits[i]
		}
	}
	e := &edit{Class: Harmless, Path: slurmconfig.BlockPath("slurm_version"), Edit: Changed, Old: from, New: to, comparison: c, keys: []string{"slurm_version"}}
	c.edits = append(c.edits, e)
	return e
}

// newExternalUpgradeStep returns the zero Step unless a daemon runs outside the release.
func (c *comparison) newExternalUpgradeStep(version string) Step {
	if config := c.after.Config; config.ExternalController() || config.Accounting.Enabled && !config.RunsSlurmdbd() {
		return Step{Text: "Upgrade the external slurmdbd, and then any external slurmctld, to " + version}
	}
	return Step{}
}
