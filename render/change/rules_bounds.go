package change

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// These rules cover limits that Slurm also applies to existing nodes, jobs and records.

// checkNodeTable checks, once per comparison, that the node records of old workers fit the new MaxNodeCount.
func (e *edit) checkNodeTable() {
	if e.nodeTableChecked || e.after.Config.ExternalController() {
		return
	}
	e.nodeTableChecked = true
	records := 0
	for i := range e.before.NodeSets {
		records += e.before.NodeSets[i].PeakNodeCount()
	}
	for i := range e.after.NodeSets {
		records += e.after.NodeSets[i].MaxNodes // placeholder nodes
	}
	for _, node := range e.after.Config.Unmanaged.Nodes {
		count, _ := confmap.CountHosts(node.Name) // the block is valid
		records += count
	}
	if maxCount, _ := confmap.ParseNumber(e.after.lookupSetting("MaxNodeCount"), 32); uint64(records) <= maxCount {
		return
	}
	editSteps := e.Steps
	if len(editSteps) == 0 {
		editSteps = []Step{deployStep}
	}
	e.classify(Dangerous, "the node records of old workers may exceed the new MaxNodeCount, and Slurm then drops nodes with their jobs")
	e.Steps = slices.Concat([]Step{{Text: "Set slurm_conf.MaxNodeCount to " + strconv.Itoa(records) + " or more"}}, editSteps,
		[]Step{{Text: "After the surplus workers have stopped, delete their records with scontrol delete, and lower MaxNodeCount again"}})
}

// classifyMaxJobCount classifies a lower MaxJobCount.
func (e *edit) classifyMaxJobCount() {
	e.classify(Dangerous, "the controller restores only the first MaxJobCount jobs, and discards the rest",
		Step{"Wait until this prints less than " + cmp.Or(e.to, defaultMaxJobCount), "squeue -h -r -t all | wc -l"}, deployStep)
}

const defaultMaxJobCount = "10000"

func hasBudget(l *slurmconfig.Limits) bool {
	return l.GrpWall.Duration() != confmap.Unlimited || len(l.GrpTRESMins)+len(l.MaxTRESMinsPerJob) > 0
}

// classifyBudget classifies a change after which a running job can be over a budget.
func (e *edit) classifyBudget() {
	if e.after.endsJobsOverBudget() {
		e.classify(Dangerous, "Slurm ends the running jobs that exceed a budget, because AccountingStorageEnforce has limits without safe",
			Step{Text: "First deploy slurm_conf.AccountingStorageEnforce with safe, under which a job that has started may finish"}, deployStep)
	}
}

// endsJobsOverBudget reports whether the block has a budget that Slurm enforces on running jobs.
func (s *snapshot) endsJobsOverBudget() bool {
	return s.enforces("limits") && !s.enforces("safe") && len(s.indexAccounts().budgets) > 0
}

// enforces reports whether AccountingStorageEnforce has or implies flag.
func (s *snapshot) enforces(flag string) bool {
	flags := splitItems(s.lookupSetting(enforceParameter))
	return flags[flag] || flags["all"] || flag == "limits" && (flags["2"] || flags["safe"])
}

const enforceParameter = "AccountingStorageEnforce"

// checkEnforcement classifies the most likely cause of a change of AccountingStorageEnforce, which most limits set implicitly.
func (c *comparison) checkEnforcement() {
	before, after := c.before, c.after
	if len(c.edits) == 0 || before.lookupSetting(enforceParameter) == after.lookupSetting(enforceParameter) || !after.Config.Accounting.Enabled {
		return
	}
	ignored := Removed
	if before.Internal().EnforcesAssociations() {
		ignored = Added
	}
	e := slices.MaxFunc(c.edits, func(a, b *edit) int { return a.rankEnforcementCause(ignored) - b.rankEnforcementCause(ignored) })
	e.claimOutputs(slurmConf)
	switch {
	case !before.Internal().EnforcesAssociations() && after.Internal().EnforcesAssociations():
		e.addNote("Slurm starts to enforce associations")
		e.classify(NeedsStep, "a user without one can no longer submit, and that user's pending jobs never start",
			Step{"First deploy accounting.users alone, with each user that this lists, and slurm", "sacct -anX -S now-30days -o user%-64 | sort -u"},
			Step{"Wait until this prints no (null)", "squeue -h -o %a"}, deployStep)
	case before.Internal().EnforcesAssociations() && !after.Internal().EnforcesAssociations():
		e.classify(Dangerous, "Slurm no longer enforces associations, so every user can submit",
			Step{Text: "To keep submission restricted, set slurm_conf.AccountingStorageEnforce"}, deployStep)
	case before.enforces("qos") && !after.enforces("qos"), before.enforces("limits") && !after.enforces("limits"):
		widensAccess("Slurm no longer enforces the limits, or which QOS each user may choose")(e)
	}
	if !before.endsJobsOverBudget() {
		e.classifyBudget()
	}
}

// rankEnforcementCause returns a higher rank for an edit that is more likely to have changed enforcement. An edit of the ignored kind cannot have.
func (e *edit) rankEnforcementCause(ignored Edit) int {
	isLimit := func(key string) bool {
		return key == "qos" || slices.ContainsFunc([]string{"max_", "min_", "grp_", "allow_", "deny_"}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	declared, partition := e.keys[0] == "accounting" && e.Edit != ignored, e.keys[0] == "partitions" && e.Edit != ignored
	switch {
	case e.keys[0] == "slurm_conf" && strings.EqualFold(e.getPathKey(1), enforceParameter):
		return 4
	case declared && len(e.keys) > 3 && slices.ContainsFunc(e.keys[3:], isLimit),
		partition && isLimit(e.getPathKey(2)) && !strings.HasSuffix(e.getPathKey(2), "_nodes") && e.getPathKey(2) != "max_time":
		return 3
	case declared && (e.Edit != Changed || e.keys[len(e.keys)-1] == "absent"):
		return 2
	case declared || partition && (e.Edit != Changed || e.getPathKey(2) == "enabled"):
		return 1
	}
	return 0
}

// classifyOverTimeLimit classifies a partition's OverTimeLimit, which defaults to the global one.
func (e *edit) classifyOverTimeLimit() {
	const name = "OverTimeLimit"
	if isLowered(transition{cmp.Or(e.from, e.before.lookupSetting(name), "0"), cmp.Or(e.to, e.after.lookupSetting(name), "0")}) {
		endsJobs("Slurm ends the running jobs that are past their time limit by more than the new OverTimeLimit")(e)
	}
}

// classifyUsageFactor classifies a QOS whose jobs consume their budgets at another rate.
func (e *edit) classifyUsageFactor() {
	from, _ := strconv.ParseFloat(cmp.Or(e.from, "1"), 64)
	if to, _ := strconv.ParseFloat(cmp.Or(e.to, "1"), 64); to > from {
		e.classifyBudget()
	}
}

func (e *edit) classifyPartitionQOS() {
	if e.after.indexAccounts().budgets["qos/"+strings.ToLower(e.to)] {
		e.classifyBudget()
	}
}
