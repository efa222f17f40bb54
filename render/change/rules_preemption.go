package change

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// preemptionSeverity orders what preemption does to a running job.
type preemptionSeverity int

const (
	keepsJob preemptionSeverity = iota // preemption is off, or only suspends the job
	requeuesJob
	cancelsJob
)

// findSeverity returns the severity of a partition's or QOS's PreemptMode, which defaults to the global one.
func (s *snapshot) findSeverity(mode string) preemptionSeverity {
	switch flags := splitItems(cmp.Or(mode, s.lookupSetting("PreemptMode"))); {
	case flags["cancel"]:
		return cancelsJob
	case flags["requeue"]:
		return requeuesJob
	}
	return keepsJob
}

// classifyPreemption classifies an edit that takes part in exposing running jobs to a new or more severe preemption.
func (e *edit) classifyPreemption() {
	if e.newlyPreempted == nil {
		e.newlyPreempted = map[string]bool{}
		e.findPartitionPreemption()
		e.findQOSPreemption()
	}
	if isGlobal := e.owner == ""; isGlobal && len(e.newlyPreempted) > 0 && e.Edit != Reordered || e.newlyPreempted[e.owner] {
		endsJobs("running jobs can now be preempted, which cancels or requeues them")(e)
	}
}

// findPartitionPreemption records each existing partition that a partition on the same nodes newly preempts, and that partition.
func (c *comparison) findPartitionPreemption() {
	const plugin = "preempt/partition_prio"
	if c.after.lookupSetting("PreemptType") != plugin {
		return
	}
	type policy struct {
		tier     int64
		severity preemptionSeverity
	}
	findPolicies := func(s *snapshot, group string) map[string]policy {
		policies := map[string]policy{}
		for _, name := range s.indexMembers()[group] {
			p := policy{tier: parseLimit(cmp.Or(s.lookupOption(name, "Priority"), s.lookupOption(name, "PriorityTier"), "1"))}
			if s.lookupSetting("PreemptType") == plugin {
				p.severity = s.findSeverity(s.lookupOption(name, "PreemptMode"))
			}
			policies[name] = p
		}
		return policies
	}
	for group := range c.after.indexMembers() {
		before, after := findPolicies(c.before, group), findPolicies(c.after, group)
		if maps.Equal(before, after) {
			continue
		}
		for victim, current := range after {
			previous, hasJobs := before[victim]
			if !hasJobs || current.severity == keepsJob {
				continue
			}
			for preemptor, other := range after {
				if other.tier > current.tier && (current.severity > previous.severity || before[preemptor].tier <= previous.tier) {
					c.newlyPreempted[victim], c.newlyPreempted[preemptor] = true, true
				}
			}
		}
	}
}

// findQOSPreemption records each existing QOS that another one newly preempts, and that other QOS.
func (c *comparison) findQOSPreemption() {
	const plugin = "preempt/qos"
	if c.after.lookupSetting("PreemptType") != plugin {
		return
	}
	// listVictims returns the severity for each QOS that the preemptor displaces.
	listVictims := func(s *snapshot, preemptor string) map[string]preemptionSeverity {
		victims, declared := map[string]preemptionSeverity{}, s.indexAccounts().qos
		if s.lookupSetting("PreemptType") != plugin {
			return victims
		}
		names := slices.Clone(cmp.Or(declared[preemptor], &slurmconfig.QOS{}).Preempt)
		if splitItems(s.lookupSetting("PreemptMode"))["within"] {
			names = append(names, preemptor)
		}
		for _, name := range names {
			mode := ""
			if qos := declared[name]; qos != nil && qos.PreemptMode != "cluster" {
				mode = qos.PreemptMode
			}
			victims[name] = s.findSeverity(mode)
		}
		return victims
	}
	declared := c.after.indexAccounts().qos
	for _, preemptor := range append(slices.Collect(maps.Keys(declared)), slurmconfig.NormalQOS) {
		before := listVictims(c.before, preemptor)
		for victim, severity := range listVictims(c.after, preemptor) {
			isNew := declared[victim] != nil && c.before.indexAccounts().qos[victim] == nil && victim != slurmconfig.NormalQOS
			if !isNew && severity > before[victim] {
				c.newlyPreempted[victim], c.newlyPreempted[preemptor] = true, true
			}
		}
	}
}

// classifyPreemptionExemption classifies a change that removes some jobs' protection from preemption.
func (e *edit) classifyPreemptionExemption() {
	isActive := func(s *snapshot) bool {
		return !slices.Contains([]string{"", "preempt/none"}, s.lookupSetting("PreemptType"))
	}
	if isActive(e.before) && isActive(e.after) {
		endsJobs("running jobs that were exempt can now be preempted")(e)
	}
}

// shortensExemption reports a shorter PreemptExemptTime. Slurm reads an unlimited time as no exemption.
func shortensExemption(t transition) bool {
	parse := func(value string) confmap.Duration {
		if duration, err := confmap.ParseTime(value); err == nil && duration != confmap.Unlimited {
			return duration
		}
		return 0
	}
	return parse(t.to) < parse(t.from)
}

// classifyQOSExemption classifies a QOS's preempt_exempt_time, which defaults to the global one.
func (e *edit) classifyQOSExemption() {
	const name = "PreemptExemptTime"
	if shortensExemption(transition{cmp.Or(e.from, e.before.lookupSetting(name)), cmp.Or(e.to, e.after.lookupSetting(name))}) {
		e.classifyPreemptionExemption()
	}
}
