package change

import (
	"slices"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// A rule attributes rendered outputs to an edit, or classifies it, or both. The claimed outputs
// determine the base class; see lookupEffect.
type rule func(*edit)

// noRisk is the decision for a key or parameter that no change makes harmful. Its rendered outputs still apply.
func noRisk(*edit) {}

// claimsOutputs attributes the named outputs to the edit, if they differ. $ is the name of the edited entry.
func claimsOutputs(outputs ...string) rule {
	return func(e *edit) { e.claimOutputsOf(e.owner, outputs...) }
}

// mayClaimOutputs attributes the named outputs to the edit, if they differ and no other edit claims them.
func mayClaimOutputs(outputs ...string) rule {
	return func(e *edit) { e.addCandidateOutputs(outputs...) }
}

// applyIf applies rules if the old and new value satisfy test.
func applyIf(test condition, rules ...rule) rule {
	return func(e *edit) {
		if test(e.transition) {
			e.applyRules(rules)
		}
	}
}

// classifyAs is a rule that always gives the edit a class, a message and steps.
func classifyAs(class Class, message string, steps ...Step) rule {
	return func(e *edit) { e.classify(class, message, slices.Clone(steps)...) }
}

// withNote adds a message without changing the class.
func withNote(message string) rule { return func(e *edit) { e.addNote(message) } }

// endsJobs is the decision for a change that can end or requeue a running job.
func endsJobs(message string) rule {
	return classifyAs(Dangerous, message, Step{"Wait until this lists no affected job", "squeue -t running,suspended"}, deployStep)
}

// deletesData is the decision for a change that can delete data or backups.
func deletesData(message, precaution string) rule {
	return classifyAs(Dangerous, message, Step{Text: precaution}, deployStep)
}

// widensAccess is the decision for a change that lets more users or networks reach something.
func widensAccess(message string) rule {
	return classifyAs(Dangerous, message, confirmAccessStep, deployStep)
}

func (e *edit) applyRules(rules []rule) {
	for _, apply := range rules {
		apply(e)
	}
}

// getPathKey returns the path element at index i inside the block, or "".
func (e *edit) getPathKey(i int) string {
	if i < len(e.keys) {
		return e.keys[i]
	}
	return ""
}

func (e *edit) markUnclassified() {
	e.classify(Unclassified, "no rule classifies the effect of this key on a running cluster", manualReviewStep)
}

func formatToken(name string) string { return "replacements.{{SLURM_" + name + "}}" }

// The steps that several rules share.
var (
	deployStep        = Step{Text: "Deploy"}
	confirmAccessStep = Step{Text: "Confirm that the wider access is intended"}
	reinstallStep     = Step{Text: "Keep the old value; or drain the cluster, remove it, and install it again with the new one"}
	manualReviewStep  = Step{"Compare the rendered output of both blocks before you deploy", "gcoslurm render FILE"}
)

// platform returns the platform of the running cluster, to which the steps apply.
func (c *comparison) platform() *slurmconfig.Platform { return &c.before.Config.Platform }

func (c *comparison) formatKubectl(arguments string) string {
	return "kubectl -n " + c.platform().Namespace + " " + arguments
}
