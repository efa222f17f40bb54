package slurmconfig

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/instance"
)

// validateMachine checks a node set in isolation, whether or not it is enabled.
func (v *validator) validateMachine(w *ResolvedNodeSet) {
	at := v.newNodeSetReporter(w)
	if !w.ShortForm {
		v.checkReservedName(w.Name, at)
	}
	if w.InstanceType != "" {
		v.validateInstanceType(w, at)
	}
	if w.Pool == nil {
		hasInvalidName := slices.ContainsFunc(v.listPoolNames(), func(name string) bool { return v.At("node_pools", name).HasErrorAtOrAbove() })
		at.Key("node_pool").SkipIf(hasInvalidName).Suggest(w.NodePool, v.listPoolNames).Errorf(CodeUnknownReference,
			"no pool is named %s", quote(w.NodePool)).Fixf("declare it under node_pools, which has %s", cmp.Or(formatNames(v.listPoolNames()), "none"))
	} else if isKnown := len(w.Pool.Selector) > 0; isKnown && w.Pool.GPU != (w.GPUs > 0) { // a pool without a selector has every node
		v.checkPoolCapability(w, at, "gpus", "gpu", "GPUs", w.GPUs, builtInGPU)
	} else if isKnown && w.Pool.EFA != (w.EFAInterfaces > 0) {
		v.checkPoolCapability(w, at, "efa_interfaces", "efa", "EFA interfaces", w.EFAInterfaces, builtInGPUEFA)
	}
	if w.Pool != nil {
		v.checkSelectorConflict(w, at)
	}
	v.validateGRES(w, at)
	if w.MinNodes > w.MaxNodes {
		at.Key("min_nodes").SkipIfInvalid(at.Key("max_nodes")).Errorf(CodeConflict, "min_nodes (%d) is above max_nodes (%d)", w.MinNodes, w.MaxNodes).
			Fixf("lower min_nodes or raise max_nodes")
	}
	if w.RealMemory() < w.Cores {
		at.Key("memory").SkipIfInvalid(at.Key("cpu")).Errorf(CodeBlocksJobs, "memory %s leaves jobs less than 1 MiB for each of %d cores", w.Memory, w.Cores).
			Fixf("raise memory")
	}
	if w.CapacityReservation != "" && w.CapacityType != CapacityReserved {
		at.Key("capacity_reservation").SkipIfInvalid(at.Key("capacity_type")).Errorf(CodeConflict,
			"capacity_type is %s, but only reserved instances use reservation %s, which would be billed and idle", w.CapacityType, w.CapacityReservation).
			Fixf("set capacity_type: reserved")
	}
}

// checkSelectorConflict rejects a node selector that conflicts with the selector of the node set's pool.
func (v *validator) checkSelectorConflict(w *ResolvedNodeSet, at reporter) {
	for _, label := range w.Pool.Selector {
		for _, requested := range w.Internal().Labels() {
			if requested.Key == label.Key && requested.Value != "" && requested.Value != label.Value {
				at.Key("node_pool").SkipIfInvalid(at, v.At("node_pools", w.NodePool)).Errorf(CodePoolMismatch,
					"pool %s selects %s=%s, but the node set selects %s, so no node matches", w.NodePool, label.Key, label.Value, requested.Value).
					Fixf("use the same value in both")
			}
		}
	}
}

func (v *validator) listPoolNames() []string {
	names := make([]string, 0, 8)
	for _, pool := range v.config.NodePools[:min(len(v.config.NodePools), 100)] {
		names = append(names, pool.Name)
	}
	return names
}

func (v *validator) checkPoolCapability(w *ResolvedNodeSet, at reporter, key, flag, hardware string, count int, builtInPool string) {
	dependencies := []reporter{at.Key("node_pool"), at.Key(key), at.Key("instance_type"), v.At("node_pools", w.NodePool)}
	if count > 0 && w.GPUs == 0 {
		at.Key(key).SkipIfInvalid(dependencies...).Errorf(CodePoolMismatch, "%s is %d, but pool %s has no %s", key, count, w.NodePool, hardware).
			Fixf("declare a pool with efa: true under node_pools, and set node_pool to it")
	} else if count > 0 {
		at.Key(key).SkipIfInvalid(dependencies...).Errorf(CodePoolMismatch, "%s is %d, but pool %s has no %s", key, count, w.NodePool, hardware).
			Fixf("set node_pool to %s, or to a pool that has %s: true", builtInPool, flag)
	} else {
		at.Key("node_pool").SkipIfInvalid(dependencies...).Errorf(CodePoolMismatch,
			"%s is 0, but the instances of pool %s have %s, which would be billed and idle", key, w.NodePool, hardware).Fixf("set %s, or choose another pool", key)
	}
}

func (v *validator) checkReservedName(name string, at reporter) {
	switch name {
	case "all":
		at.Errorf(CodeReservedName, `Slurm and the chart interpret the name "all" as every node`).Fixf("choose another name")
	case "default":
		at.Errorf(CodeReservedName, `Slurm interprets the name "default" as the defaults for later lines`).Fixf("choose another name")
	}
}

// validateEnabledNodeSet checks a node set against the others and the deployment.
func (v *validator) validateEnabledNodeSet(w *ResolvedNodeSet) {
	cl := v.cluster
	for i, feature := range w.Features {
		if _, isSetName := cl.setIndex[feature]; isSetName && feature != w.Name {
			reportFeatureConflict(v.newNodeSetReporter(w).Key("features").Index(i), feature)
		}
	}
	if hyphen := strings.LastIndexByte(w.Name, '-'); hyphen > 0 {
		if other, ok := cl.setIndex[w.Name[:hyphen]]; ok && format.IsIntegerInRange(w.Name[hyphen+1:], 0, cl.NodeSets[other].MaxNodes-1) {
			v.newNodeSetReporter(w).Errorf(CodeReservedName,
				"%s is also the name of a worker of node set %s, and Slurm rejects a node and a node set with the same name", w.Name, w.Name[:hyphen]).
				Fixf("choose another name")
		}
	}
	if w.EFAInterfaces > 0 {
		at := v.newNodeSetReporter(w).Key("efa_interfaces")
		if v.env.EFADevicePlugin == Off {
			at.ErrorIfEnabledf(CodeNeedsChart, "efa_interfaces is %d, but no node advertises EFA while helm.aws_efa_device_plugin is disabled", w.EFAInterfaces).
				Fixf("enable helm.aws_efa_device_plugin")
		} else if w.Image == "" {
			at.SkipIfInvalid(v.newNodeSetReporter(w).Key("image")).Warnf(CodeStockImage,
				"efa_interfaces is %d, but the default slurmd image has no libfabric, so jobs cannot use EFA", w.EFAInterfaces).
				Fixf("set image to one that has libfabric, or include it in job containers")
		}
	}
	if w.HostNetwork && w.IsAutoscaled() && !v.config.ExternalController() {
		v.newNodeSetReporter(w).Key("host_network").Warnf(CodeTooManyNodes,
			"with host_network, each new instance registers under a new node name, and the stale records fill Slurm's node table").
			Fixf("remove host_network, or delete the records periodically with scontrol delete")
	}
	if w.Zone != "" && !strings.HasPrefix(w.Zone, v.env.Region) {
		v.newNodeSetReporter(w).Key("zone").Warnf(CodeRegion, "zone %s is not in region %s, so no worker can start", w.Zone, quote(v.env.Region)).
			Fixf("choose a zone of that region")
	}
	if cooldown := v.config.Autoscaling.CooldownSeconds; cooldown > MaxScaleDownWindowSeconds && w.MinNodes > 0 && w.IsAutoscaled() {
		v.newNodeSetReporter(w).Key("min_nodes").SkipIfInvalid(v.At("autoscaling")).Warnf(CodeMisread,
			"cooldown_seconds is %d, but with min_nodes above 0 Kubernetes keeps idle workers for at most %d seconds", cooldown, MaxScaleDownWindowSeconds).
			Fixf("lower cooldown_seconds, or set min_nodes to 0")
	}
}

// validateMachineKeys checks the keys that applyDefaults discards or cannot derive.
func (v *validator) validateMachineKeys() {
	for i := range v.config.Partitions {
		p := &v.config.Partitions[i]
		if p.IsShortForm() {
			continue
		}
		at := v.At("partitions", p.Name)
		for _, field := range plan().Field("partitions").Elem.Fields {
			if field.Owner == reflect.TypeFor[Machine]() && v.isWritten(at.Key(field.Key)) {
				at.Key(field.Key).Errorf(CodeConflict, "%s configures workers, but the partition lists node_sets", field.Key).Fixf("move %s to a node set", field.Key)
			}
		}
	}
	for set := range v.config.iterateDeclaredNodeSets {
		if set.InstanceType == "" {
			continue
		}
		if _, known := instance.Lookup(set.InstanceType); known {
			continue
		}
		if at := v.newNodeSetReporter(&set); !v.isWritten(at.Key("cpu")) || !v.isWritten(at.Key("memory")) {
			suggestInstanceType(at.Key("instance_type").SkipIfInvalid(at.Key("cpu"), at.Key("memory")), set.InstanceType).Errorf(CodeUnknownInstanceType,
				"instance type %s is unknown, so the worker size cannot be derived", quote(set.InstanceType)).Fixf("correct instance_type, or also set cpu and memory")
			at.MarkInvalid()
		}
	}
}

// validateNodeSets checks every declared node set, and each partition's references to them.
func (v *validator) validateNodeSets() {
	c, cl := v.config, v.cluster
	// If enabled or node_sets is invalid, it is unknown whether the partition declares a node set.
	for i := 0; v.HasInvalidPaths() && i < len(c.Partitions); i++ {
		if at := v.At("partitions", c.Partitions[i].Name); at.Key("enabled").HasErrorAtOrAbove() || at.Key("node_sets").HasErrorAtOrAbove() {
			at.MarkInvalid()
		}
	}
	remaining := cl.NodeSets // in the order of declaration
	for set, enabled := range c.iterateDeclaredNodeSets {
		if len(remaining) > 0 && remaining[0].Machine == set.Machine {
			v.validateMachine(&remaining[0])
			remaining = remaining[1:]
			continue
		}
		resolved := cl.resolveNodeSet(set)
		v.validateMachine(&resolved)
		if enabled {
			v.At("node_sets", set.Name).SkipIfInvalid(v.At("partitions", set.Name)).Errorf(CodeReservedName, "partition %s declares its own workers, which have the same name", set.Name).
				Fixf("set node_sets: [%s] in the partition, disable the partition, or rename the node set", set.Name)
		}
	}
	for _, p := range cl.Partitions {
		for i := 0; len(p.Sets) < len(p.NodeSets) && i < len(p.NodeSets); i++ {
			v.checkNodeSetReference(p.NodeSets[i], v.At("partitions", p.Name, "node_sets").Index(i))
		}
	}
	for i := range cl.NodeSets {
		v.validateEnabledNodeSet(&cl.NodeSets[i])
	}
	if slices.ContainsFunc(cl.NodeSets, func(set ResolvedNodeSet) bool { return !set.Used }) && !v.hasInvalidNodeSets() {
		v.checkUnlistedNodeSets()
	}
}

// checkNodeSetReference reports a name that is not that of an enabled node set.
func (v *validator) checkNodeSetReference(name string, at reporter) {
	cl := v.cluster
	if _, ok := cl.setIndex[name]; ok || v.At("node_sets").HasErrorAtOrAbove() {
		return
	}
	if v.declaresWorkers == nil {
		v.declaresWorkers = map[string]bool{}
		for i := range v.config.Partitions {
			v.declaresWorkers[v.config.Partitions[i].Name] = false
		}
		for set := range v.config.iterateDeclaredNodeSets {
			v.declaresWorkers[set.Name] = true
		}
	}
	at = at.SkipIfInvalid(v.At("node_sets", name), v.At("partitions", name, "node_sets"))
	switch hasWorkers, declared := v.declaresWorkers[name]; {
	case hasWorkers:
		at.Errorf(CodeUnknownReference, "node set %s is disabled", name).Fixf("enable %s, or remove it from node_sets", name)
	case declared:
		at.Errorf(CodeUnknownReference, "%s is a partition that lists node_sets, so it has no workers of its own", name).Fixf("list its node sets instead")
	default:
		at.Suggest(name, func() (names []string) {
			for i := range cl.NodeSets {
				names = append(names, cl.NodeSets[i].Name)
			}
			return names
		}).Errorf(CodeUnknownReference, "no node set is named %s", quote(name)).Fixf("declare it under node_sets")
	}
}

func reportFeatureConflict(at reporter, feature string) {
	at.Errorf(CodeConflict, "the operator selects the nodes of node set %[1]s by the feature %[1]s, so these nodes would join its partitions", feature).Fixf("rename the feature")
}

func (v *validator) checkUnlistedNodeSets() {
	unmanagedMembers := v.config.Unmanaged.collectPartitionMembers()
	for i := range v.cluster.NodeSets {
		set := &v.cluster.NodeSets[i]
		switch at := v.newNodeSetReporter(set); {
		case set.Used, unmanagedMembers[set.Name], unmanagedMembers["all"]:
		case set.MinNodes > 0 && !v.config.ExternalController(): // an external controller has its own partitions
			at.ErrorIfEnabledf(CodeNoEffect, "no enabled partition lists node set %s, so the %s of min_nodes can run no job", set.Name, format.Pluralize(set.MinNodes, "worker")).
				Fixf("add %s to the node_sets of a partition, or set enabled: false", set.Name)
		default:
			at.Warnf(CodeNoEffect, "no enabled partition lists node set %s", set.Name).Fixf("add %s to the node_sets of a partition", set.Name)
		}
	}
}

// hasInvalidNodeSets reports whether an error hides which node sets and partitions exist, or one of their keys.
func (v *validator) hasInvalidNodeSets(keys ...string) bool {
	if !v.HasInvalidPaths() {
		return false
	}
	isInvalid := func(at reporter) bool {
		return at.HasErrorAtOrAbove() || slices.ContainsFunc(append(keys[:len(keys):len(keys)], "enabled", "node_sets"), func(key string) bool { return at.Key(key).HasOverlappingError() })
	}
	return v.At("node_sets").HasErrorAtOrAbove() ||
		slices.ContainsFunc(v.config.NodeSets, func(s NodeSet) bool { return isInvalid(v.At("node_sets", s.Name)) }) ||
		slices.ContainsFunc(v.config.Partitions, func(p Partition) bool { return isInvalid(v.At("partitions", p.Name)) })
}
