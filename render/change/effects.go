package change

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// effect is the operator's reaction to a changed output.
type effect struct {
	restartsController bool
	// replaces selects the node sets whose workers are replaced. With replacesOwner, only the output's owner is.
	replaces      func(*slurmconfig.ResolvedNodeSet) bool
	replacesOwner bool
	note          string
}

func lookupEffect(kind string) effect {
	const loginNote = "the login pods are replaced, which ends their ssh sessions and the srun commands in them"
	isAnyWorker := func(*slurmconfig.ResolvedNodeSet) bool { return true }
	switch kind {
	case slurmConf, filesChecksum, "controller.slurmctld", "controller.logfile", "controller.podSpec", "slurmKey", "jwtKey":
		return effect{restartsController: true}
	case "nodesets.*.slurmd", "nodesets.*.podSpec", "nodesets.*.logfile", "nodesets.*.metadata", "nodesets.*.extraConfMap":
		return effect{replacesOwner: true}
	case "nodesetDefaults":
		return effect{replaces: isAnyWorker}
	case "imagePullSecrets":
		return effect{restartsController: true, replaces: isAnyWorker, note: loginNote}
	case "vendor": // the chart mounts the DCGM directory on GPU workers
		return effect{replaces: func(w *slurmconfig.ResolvedNodeSet) bool { return w.GPUs > 0 }}
	case "loginsets.*.login", "loginsets.*.podSpec", "loginsets.*.initconf", "loginsets.*.metadata", "loginsets.*.extraSshdConfig",
		"loginsets.*.rootSshAuthorizedKeys", "loginsetDefaults", "sssd":
		return effect{note: loginNote}
	case slurmdbdConf:
		return effect{note: "slurmdbd restarts, and the controller queues its records in the meantime"}
	}
	return effect{}
}

// applyEffects classifies the edit by the effects of its outputs. replaced maps each node set to the last edit that replaces it.
func (e *edit) applyEffects(replaced map[*slurmconfig.ResolvedNodeSet]*edit) {
	var sets, notes []string
	exact := true
	replace := func(w *slurmconfig.ResolvedNodeSet) {
		if replaced[w] != e && e.after.sets[w.Name] != nil && w.PeakNodeCount() > 0 {
			replaced[w], sets, e.Workers, exact = e, append(sets, w.Name), e.Workers+w.PeakNodeCount(), exact && !w.IsAutoscaled()
		}
	}
	for _, d := range e.outputs {
		e.Outputs = append(e.Outputs, d.name)
		effect := lookupEffect(d.kind)
		if effect.replacesOwner {
			replace(e.before.sets[d.owner])
		}
		for i := 0; effect.replaces != nil && i < len(e.before.NodeSets); i++ {
			if w := &e.before.NodeSets[i]; effect.replaces(w) {
				replace(w)
			}
		}
		if effect.note != "" && e.runsInBoth(d.kind) {
			notes = append(notes, effect.note)
		}
		if external := e.after.Config.ExternalController(); external && d.kind == slurmConf {
			e.classify(NeedsStep, "the generated lines that the external slurm.conf includes change",
				Step{"Copy the new lines to the controller", "gcoslurm render --what slurm.conf FILE"}, Step{"Reload the controller's configuration", "scontrol reconfigure"}, deployStep)
		} else if !external && effect.restartsController {
			e.RestartsController = true
		}
	}
	slices.Sort(e.Outputs)
	e.Outputs = slices.Compact(e.Outputs)
	if e.Workers > 0 {
		count := format.Pluralize(e.Workers, "worker")
		if !exact {
			count = "up to " + count
		}
		e.classify(ReplacesWorkers, "the operator replaces "+count+" of "+tree.FormatNames(sets)+", each once its jobs have ended")
	}
	if e.RestartsController {
		reason := "the controller's pod changes, so it restarts"
		if slices.Contains(e.Outputs, slurmConf) {
			reason = "slurm.conf changes, so the controller restarts"
		} else if slices.Contains(e.Outputs, filesChecksum) {
			reason = "the controller restarts to read the file"
		}
		e.classify(RestartsController, reason)
	}
	for _, note := range notes {
		e.addNote(note)
	}
	if len(e.Effects) == 0 && len(e.Outputs) > 0 {
		e.addNote("no job, worker or daemon is affected")
	}
	if e.Class == Refused {
		e.Effects = e.Effects[:1] // the other effects do not occur
	}
	e.Message = cmp.Or(strings.Join(e.Effects, "; "), "the rendered output does not change")
}

// runsInBoth reports whether the pods of an output kind run both before and after the deploy.
func (c *comparison) runsInBoth(kind string) bool {
	if kind == slurmdbdConf {
		return c.before.Config.RunsSlurmdbd() && c.after.Config.RunsSlurmdbd()
	}
	return c.before.Config.Login.Enabled && c.after.Config.Login.Enabled
}
