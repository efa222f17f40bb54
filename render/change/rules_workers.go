package change

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// addSchedulingCandidates adds the outputs that depend on all node sets and partitions together.
func (e *edit) addSchedulingCandidates() {
	e.addAccountsCandidates()
	e.addCandidateOutputs(slurmConf, "partitions.*", "nodesets.*.partition", "configFiles.job_submit.lua", "configFiles.gres.conf", allScaledObjects, allNetworkPolicies)
}

func (e *edit) claimScaledObject() {
	e.claimOutputs("extraObjects.ScaledObject/" + e.platform().ScaledObjectName(e.owner))
}

// declaresNodeSet reports whether w is declared in the edited mapping, partitions or node_sets.
func (e *edit) declaresNodeSet(w *slurmconfig.ResolvedNodeSet) bool {
	return w != nil && w.ShortForm == (e.keys[0] == "partitions")
}

// classifyPresence is the rule for the keys that add or remove a partition or a node set.
func (e *edit) classifyPresence() {
	name := e.owner
	before, after := e.before.sets[name], e.after.sets[name]
	inBoth := e.before.partitions[name] && e.after.partitions[name]
	if e.getPathKey(2) == "node_sets" && !inBoth {
		e.addNote("no existing partition is affected")
		return
	}
	if e.addSchedulingCandidates(); name == "" {
		return
	}
	if e.keys[0] == "partitions" {
		e.classifyPartitionPresence(name, inBoth)
	}
	isRemoved := e.declaresNodeSet(before) && after == nil
	if isRemoved || e.declaresNodeSet(after) && before == nil {
		e.claimOutputsOf(name, "nodesets.$", slurmConf)
		e.claimScaledObject()
	}
	if isRemoved {
		e.classifyNodeSetRemoval(before)
	}
}

// claimPartitionOutputs is the rule for a key that sets an option of a partition's line.
func (e *edit) claimPartitionOutputs() {
	if !e.before.partitions[e.owner] || !e.after.partitions[e.owner] {
		e.addNote("no existing partition is affected")
	} else if e.claimOutputsOf(e.owner, "partitions.$", "nodesets.$.partition") {
		e.claimOutputs(slurmConf)
		e.addSchedulingCandidates()
	}
}

func (e *edit) classifyPartitionPresence(name string, inBoth bool) {
	if e.claimOutputsOf(name, "partitions.$", "nodesets.$.partition") || !inBoth && e.before.partitions[name] != e.after.partitions[name] {
		e.claimOutputs(slurmConf)
	}
	if e.before.partitions[name] && !e.after.partitions[name] {
		e.classifyPartitionRemoval(name)
	}
}

func (e *edit) classifyPartitionRemoval(name string) {
	e.classify(Dangerous, "Slurm kills the running and pending jobs of a partition that is removed or renamed",
		Step{"Reject new jobs", "scontrol update PartitionName=" + name + " State=DRAIN"},
		Step{"Wait until this prints nothing, which is MinJobAge after the last job ends", "squeue -h -t all -p " + name}, deployStep)
}

func (e *edit) classifyNodeSetRemoval(w *slurmconfig.ResolvedNodeSet) {
	if w.PeakNodeCount() == 0 {
		return
	}
	partitionSteps := e.Steps[:max(len(e.Steps)-1, 0)] // the partition's steps, without the deploy
	e.classify(Dangerous, "the workers are deleted without waiting for their jobs")
	e.Steps = append(partitionSteps, newDrainStep(w), deployStep, newDeleteRecordsStep(w))
	e.checkNodeTable()
}

// formatNodeNames returns the host list under which a node set's workers register.
func formatNodeNames(w *slurmconfig.ResolvedNodeSet) string {
	if w.HostNetwork {
		return "NAMES-OF-THEIR-MACHINES"
	}
	return "'" + w.Name + "-[0-" + strconv.Itoa(w.MaxNodes-1) + "]'"
}

func newDrainStep(w *slurmconfig.ResolvedNodeSet) Step {
	return Step{"Drain the workers and wait for their jobs, ignoring the error about names that never ran", "scontrol update NodeName=" + formatNodeNames(w) + " State=DRAIN Reason=deploy"}
}

func newDeleteRecordsStep(w *slurmconfig.ResolvedNodeSet) Step {
	return Step{"Delete the node records, ignoring the error about names that never ran", "scontrol delete NodeName=" + formatNodeNames(w)}
}

// applyToNodeSet applies rules to a key of a node set that exists in both blocks. A value that only follows instance_type is reported there.
func applyToNodeSet(rules ...rule) rule {
	return func(e *edit) {
		before, after := e.before.sets[e.owner], e.after.sets[e.owner]
		switch {
		case before == nil || !e.declaresNodeSet(after):
			e.addNote("no running worker is affected")
		case slices.Contains(e.findDerivedKeys(before, after), e.getPathKey(2)):
			e.optional = true
		default:
			e.applyRules(rules)
		}
	}
}

// classifyNodeRecord is the rule for a key that changes what a worker registers with.
func (e *edit) classifyNodeRecord() {
	if !e.claimOutputsOf(e.owner, workerRecord) {
		return
	}
	if e.addSchedulingCandidates(); e.getPathKey(2) != "weight" { // the placeholders have no weight
		e.claimOutputs(slurmConf)
	}
	before := e.before.sets[e.owner]
	e.classify(NeedsStep, "Slurm keeps the size, features and weight that each node first registered with",
		newDrainStep(before), Step{Text: "Deploy, and wait until the workers are replaced"}, newDeleteRecordsStep(before),
		Step{"Restart the workers so that they register again", e.formatKubectl("delete pod -l app.kubernetes.io/instance=" + e.platform().NodeSetName(e.owner))})
}

func (e *edit) classifyInstanceType() {
	for _, key := range e.findDerivedKeys(e.before.sets[e.owner], e.after.sets[e.owner]) {
		if key == "cpu" || key == "memory" || key == "gpus" {
			e.classifyNodeRecord()
		}
		if key != "node_pool" && key != "arch" {
			e.claimOutputsOf(e.owner, workerSlurmd)
		}
	}
}

func (e *edit) classifyHostNetwork() {
	e.classify(NeedsStep, "the workers register under new names, and their old node records remain", deployStep, newDeleteRecordsStep(e.before.sets[e.owner]))
	if isEnabled(e.transition) {
		e.classify(Dangerous, "slurmd and jobs use the host's network, where no NetworkPolicy applies", slices.Insert(e.Steps, 0, confirmAccessStep)...)
	}
}

func (e *edit) classifyMinNodes() {
	if e.addSchedulingCandidates(); e.before.sets[e.owner].IsAutoscaled() {
		e.addNote("Helm sets the replica count to min_nodes once, then the autoscaler resumes")
		e.classify(Harmless, "busy workers finish their jobs",
			Step{Text: "With Helm 4, upgrade with --server-side=false, or it fails on spec.replicas"})
	} else {
		e.addNote("workers start or stop, each once its jobs have ended")
	}
}

// findDerivedKeys returns the keys that changed only because instance_type did.
func (c *comparison) findDerivedKeys(before, after *slurmconfig.ResolvedNodeSet) (keys []string) {
	filled := *after.Machine
	if before.InstanceType == after.InstanceType || !c.after.Config.SizeFromInstanceType(&filled) {
		return nil
	}
	a, b, given := reflect.ValueOf(*before.Machine), reflect.ValueOf(*after.Machine), reflect.ValueOf(filled)
	for _, name := range [...]string{"NodePool", "CPU", "Memory", "GPUs", "EFAInterfaces", "Arch"} {
		field, _ := a.Type().FieldByName(name)
		if i := field.Index[0]; !isEqual(a.Field(i), b.Field(i)) && isEqual(b.Field(i), given.Field(i)) {
			keys = append(keys, parseJSONKey(field))
		}
	}
	return keys
}

func (e *edit) claimPoolOutputs() {
	for _, name := range e.after.setsByPool[e.getPathKey(1)] {
		e.claimOutputsOf(name, workerPod)
	}
}

func (e *edit) claimStorageOutputs() {
	var sets []string
	everywhere := e.getPathKey(1) != "volumes" || e.getPathKey(2) == ""
	for _, s := range [...]*snapshot{e.before, e.after} {
		if chosen, declared := s.volumes[e.getPathKey(2)]; declared && !everywhere {
			sets, everywhere = append(sets, chosen...), len(chosen) == 0
		}
	}
	if everywhere {
		sets = []string{"*"}
		e.claimOutputs("loginsets.*.login", "loginsets.*.podSpec")
	}
	for _, name := range sets {
		e.claimOutputsOf(name, workerSlurmd, workerPod)
	}
	e.addCandidateOutputs("nodesets.*.slurmd", "nodesets.*.podSpec") // volumes of one claim share the first one's name
}

func (e *edit) classifyUnmanagedPartition() {
	if len(e.keys) == 3 && e.Edit == Added {
		e.classifyNewMembers()
	}
	if len(e.keys) == 3 && e.Edit == Removed && !e.after.partitions[e.owner] {
		e.classifyPartitionRemoval(e.owner)
	}
}

// classifyUnmanagedNodes compares the hosts of a removed host list with the entries that now contain them.
func (e *edit) classifyUnmanagedNodes() {
	if len(e.keys) < 3 || len(e.keys) == 3 && e.Edit != Removed {
		return
	}
	before, after := findEntries[slurmconfig.Record](e)
	if after != nil {
		e.compareRecords(confmap.Node, before.Options, after.Options, e.getPathKey(3))
		return
	}
	compared := map[*slurmconfig.Record]bool{}
	hosts, _ := confmap.Hosts(before.Name) // the block is valid
	for host := range hosts {
		if after = e.after.indexHosts()[host]; after == nil {
			e.classify(Dangerous, "Slurm ends the jobs on a node that is removed from slurm.conf",
				Step{Text: "Drain the removed nodes, and wait until their jobs have ended"}, deployStep)
			return
		} else if !compared[after] {
			compared[after] = true
			e.compareRecords(confmap.Node, before.Options, after.Options, "")
		}
	}
}

// classifyNewMembers classifies a partition that is added or gains nodes.
func (e *edit) classifyNewMembers() {
	if e.owner != "" {
		e.classifyPreemption()
		e.classifyNodeAccess()
	}
}
