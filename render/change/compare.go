package change

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// comparison is the state of one call of Compare.
type comparison struct {
	before, after *snapshot
	differences   *differences
	edits         []*edit
	// causes holds the edit that sets each conf parameter.
	causes map[parameterID]*edit
	// The remaining fields are computed on first use.
	newlyPreempted   map[string]bool
	nodeTableChecked bool
}

// An edit is a Change under classification.
type edit struct {
	Change
	*comparison
	// transition holds the values that the current rule decides on.
	transition
	// keys is the path inside the block, and pattern identifies its rule.
	keys    []string
	pattern string
	// owner is the name of the partition, QOS or other entry that the current rule decides on, or "".
	owner string
	// parameter is the conf parameter that the current rule decides on, if any.
	parameter confmap.Parameter
	entries   [][2]reflect.Value
	outputs   []*difference
	// candidates are attributed to this edit if no other edit claims them.
	candidates []string
	// optional omits the edit from the plan if it claims no output.
	optional bool
}

// Compare returns the plan for deploying after over a cluster that runs before.
// It returns nil unless both come from package render.
func Compare(before, after *render.Output) *Plan {
	if before == nil || after == nil || !before.Cluster.IsNormalized() || !after.Cluster.IsNormalized() {
		return nil
	}
	c := &comparison{before: newSnapshot(before), after: newSnapshot(after), causes: map[parameterID]*edit{}}
	c.differences = findDifferences(before, after, c.before.files[slurmConf], c.after.files[slurmConf])
	c.findEdits()
	if c.before.isEnabled() != c.after.isEnabled() {
		return c.planInstallOrRemoval()
	}
	for _, e := range c.edits {
		e.applyKeyRules()
	}
	c.checkEnforcement()
	c.checkSlurmVersion()
	c.attributeRemainingOutputs()
	c.compareParameters()
	return c.buildPlan()
}

func (c *comparison) findEdits() {
	block := slurmconfig.BlockPath()
	addEdit := func(e *edit) {
		e.comparison, e.keys, e.optional = c, e.Path, e.Edit == Reordered
		if block.Contains(e.Path) {
			e.keys = e.Path[len(block):]
		}
		e.owner = e.getPathKey(slices.Index(strings.Split(e.pattern+".*", "."), "*"))
		c.edits = append(c.edits, e)
	}
	editFinder{path: slices.Grow(block, 8), found: addEdit}.compareFields(reflect.ValueOf(c.before.Config).Elem(), reflect.ValueOf(c.after.Config).Elem())
	for i := range c.after.NodeSets {
		// A node set keeps its identity when it moves between partitions and node_sets.
		if after, before := &c.after.NodeSets[i], c.before.sets[c.after.NodeSets[i].Name]; before != nil && before.ShortForm != after.ShortForm {
			editFinder{path: after.Path(), pattern: "node_sets.*", found: addEdit}.compareFields(reflect.ValueOf(before.Machine).Elem(), reflect.ValueOf(after.Machine).Elem())
		}
	}
	compareContextKey := func(before, after any, path ...string) {
		if before != after {
			editFinder{path: path, pattern: strings.Join(path, "."), found: addEdit}.compareValues(reflect.ValueOf(before), reflect.ValueOf(after), "")
			c.edits[len(c.edits)-1].optional = true
		}
	}
	before, after := c.before.Environment, c.after.Environment
	compareContextKey(before.FSx == slurmconfig.On, after.FSx == slurmconfig.On, "fsx_lustre", "enabled")
	compareContextKey(before.KubernetesVersion, after.KubernetesVersion, "kubernetes_version")
	compareContextKey(before.ForceEnabled, after.ForceEnabled, "helm_enabled_overrides")
}

// planInstallOrRemoval returns the plan when Slurm is enabled or disabled, where no other edit affects a running cluster.
func (c *comparison) planInstallOrRemoval() *Plan {
	cause := c.edits[slices.IndexFunc(c.edits, func(e *edit) bool {
		return e.keys[0] == "enabled" && c.after.Config.Enabled == c.after.isEnabled() || e.keys[0] == "helm_enabled_overrides"
	})]
	for _, e := range c.edits {
		if e != cause {
			e.addNote("no running cluster is affected")
		}
	}
	if cause.optional = false; c.after.isEnabled() {
		cause.addNote("Slurm is installed")
	} else {
		cause.classify(Dangerous, "Slurm is uninstalled, which ends all running and pending jobs",
			Step{"Reject new jobs", "for p in $(sinfo -ho %R); do scontrol update PartitionName=$p State=DRAIN; done"},
			Step{"Wait until this prints nothing", "squeue -h"}, c.newDumpStep(), deployStep)
	}
	for _, d := range c.differences.all {
		d.claimed, cause.Outputs = true, append(cause.Outputs, d.name)
	}
	return c.buildPlan()
}

func (e *edit) addNote(text string) {
	if text != "" && !slices.Contains(e.Effects, text) {
		e.Effects = append(e.Effects, text)
	}
}

// classify adds message and raises the edit's class. The steps of the most severe classification are kept.
func (e *edit) classify(class Class, message string, steps ...Step) {
	if class == Refused && e.Class != Refused && message != "" {
		e.Effects = nil // the other effects do not occur
	}
	if e.addNote(message); len(e.Steps) == 0 || class.rank() > e.Class.rank() {
		e.Steps = slices.DeleteFunc(steps, func(s Step) bool { return s.Text == "" })
	}
	if class.rank() > e.Class.rank() {
		e.Class = class
	}
}

// claimOutputs attributes the named outputs that differ to the edit, and reports whether any differs.
func (e *edit) claimOutputs(names ...string) (differs bool) {
	for _, name := range names {
		for _, d := range e.differences.byName[name] {
			d.claimed, differs, e.outputs = true, true, append(e.outputs, d)
		}
		if name == slurmConf {
			e.claimOutputs("controller.extraConf")
		}
	}
	return differs
}

// claimOutputsOf is claimOutputs with each $ replaced by owner, the name of a node set or partition.
func (e *edit) claimOutputsOf(owner string, names ...string) (differs bool) {
	for _, name := range names {
		differs = e.claimOutputs(strings.Replace(name, "$", owner, 1)) || differs
	}
	return differs
}

// changesOutput reports whether the edit has claimed one of the named outputs.
func (e *edit) changesOutput(names ...string) bool {
	return slices.ContainsFunc(e.outputs, func(d *difference) bool { return slices.Contains(names, d.name) })
}

func (e *edit) addCandidateOutputs(names ...string) { e.candidates = append(e.candidates, names...) }

// attributeRemainingOutputs attributes each unclaimed output to the first edit that lists it as a
// candidate, or else to a new unclassified edit.
func (c *comparison) attributeRemainingOutputs() {
	// Edits that claim slurm.conf come first: they are the more likely cause, and a less severe edit keeps its class.
	claimsConf := func(e *edit) bool { return e.changesOutput(slurmConf) }
	edits := append(collections.Filter(c.edits, claimsConf), slices.DeleteFunc(slices.Clone(c.edits), claimsConf)...)
	done := map[string]bool{}
	for _, e := range edits {
		for _, name := range e.candidates {
			if done[name] {
				continue
			}
			done[name] = true
			for _, d := range c.differences.byName[name] {
				if !d.claimed {
					e.claimOutputs(d.name)
				}
			}
		}
	}
	if len(edits) > 0 {
		edits[0].claimExporterObjects() // they describe the whole cluster
	}
	for _, d := range c.differences.all {
		if !d.claimed {
			e := &edit{Edit: Changed, comparison: c, outputs: []*difference{d}}
			e.classify(Unclassified, d.name+" differs, and no rule explains the difference", manualReviewStep)
			c.edits = append(c.edits, e)
		}
	}
}

func (c *comparison) buildPlan() *Plan {
	p := &Plan{Class: Harmless, Off: !c.before.isEnabled() && !c.after.isEnabled(), Changes: make([]Change, 0, len(c.edits))}
	replaced := map[*slurmconfig.ResolvedNodeSet]*edit{}
	for _, e := range c.edits {
		if e.optional && len(e.outputs) == 0 {
			continue
		}
		e.applyEffects(replaced)
		p.RestartsController = p.RestartsController || e.RestartsController
		p.Changes = append(p.Changes, e.Change)
	}
	for w := range replaced {
		p.Workers += w.PeakNodeCount()
	}
	slices.SortStableFunc(p.Changes, func(a, b Change) int { return b.Class.rank() - a.Class.rank() })
	if len(p.Changes) > 0 {
		p.Class = p.Changes[0].Class
	}
	return p
}
