package change

import (
	"strings"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

func (e *edit) claimScriptOutputs() {
	switch group := e.getPathKey(1); group {
	case "task_prolog", "task_epilog":
		e.claimOutputs("configFiles."+strings.Replace(group, "_", "-", 1)+".sh", filesChecksum)
		e.addCandidateOutputs(slurmConf)
	case "prolog", "epilog":
		e.claimOutputs(group+"Scripts."+e.getPathKey(2), filesChecksum)
	case "controller_prolog", "controller_epilog":
		e.claimOutputs(strings.TrimPrefix(group, "controller_") + "SlurmctldScripts." + e.getPathKey(2))
	}
	if e.Edit == Added || e.Edit == Removed {
		e.claimOutputs(slurmConf)
	}
}

func (e *edit) claimHealthCheckOutputs() {
	before, after := e.before.Config.HealthCheck.Enabled(), e.after.Config.HealthCheck.Enabled()
	if interval := e.getPathKey(1) == "interval_seconds"; interval && (!before || !after) {
		return
	} else if interval {
		e.claimOutputs(slurmConf)
	} else if before != after {
		e.claimOutputs(slurmConf, "nodesets.*.slurmd", "nodesets.*.podSpec")
	}
	e.claimOutputs("extraObjects.ConfigMap/" + e.platform().ObjectName(slurmconfig.HealthCheckVolume))
}

// claimExporterObjects claims those that no other edit has. Changing them interrupts no job, since the
// queries fall back to Slurm's metrics while the exporter restarts.
func (e *edit) claimExporterObjects() {
	name := e.after.Config.Platform.ObjectName(slurmconfig.ExporterComponent)
	for _, d := range e.differences.byName["extraObjects.*"] {
		if d.owner == name && !d.claimed {
			e.claimOutputs(d.name)
		}
	}
}
