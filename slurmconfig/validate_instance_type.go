package slurmconfig

import (
	"strconv"

	"github.com/gco-io/gcoslurm/internal/instance"
)

// suggestInstanceType adds "did you mean", unless name is a real type that the table omits.
func suggestInstanceType(at reporter, name string) reporter {
	if instance.IsOmitted(name) {
		return at
	}
	return at.Suggest(name, func() []string { return instance.ListNamesLike(name) })
}

func (v *validator) validateInstanceType(w *ResolvedNodeSet, at reporter) {
	typeAt := at.Key("instance_type")
	t, known := instance.Lookup(w.InstanceType)
	if !known {
		suggestInstanceType(typeAt, w.InstanceType).Warnf(CodeUnknownInstanceType,
			"instance type %s is unknown, so the worker size is not checked", quote(w.InstanceType)).Fixf("check the name")
		checkPoolLaunchesType(w, at, false)
		return
	}
	cores, memoryGiB := computeWorkerSize(t, w.Machine)
	checkFits := func(key string, requested, capacity int, unit, fix string) {
		if requested > capacity {
			at.Key(key).SkipIfInvalid(typeAt).Errorf(CodeInstanceTooSmall,
				"%s can allocate %d %s, not %d, so the worker would never be scheduled", t.Name, capacity, unit, requested).Fixf("%s, or choose a larger instance type", fix)
		}
	}
	if t.MaxCores() < 1 || t.MaxMemoryMiB() < 1024 {
		typeAt.Errorf(CodeInstanceTooSmall, "%s cannot allocate the minimum worker size of 1 core and 1Gi", t.Name).Fixf("choose a larger instance type")
		return
	}
	if t.GPUs == 0 && findBuiltInPool(t.Name) == builtInGPU && w.NodePool == builtInGPU {
		typeAt.Errorf(CodePoolMismatch, "%s has a fractional GPU, which Karpenter counts as 0, so it never launches this type for a GPU worker", t.Name).
			Fixf("choose an instance type with whole GPUs")
		return
	}
	checkFits("cpu", w.Cores, t.MaxCores(), "cores", "set cpu to "+strconv.Itoa(cores)+", which leaves some for DaemonSets")
	checkFits("memory", w.MemoryMiB+w.Hugepages.mebibytes(), t.MaxMemoryMiB(), "MiB, huge pages included", "set memory to "+strconv.Itoa(memoryGiB)+"Gi")
	checkFits("gpus", w.GPUs, t.GPUs, "NVIDIA GPUs", "remove gpus")
	checkFits("efa_interfaces", w.EFAInterfaces, t.EFA, "EFA interfaces", "remove efa_interfaces")
	if w.Arch != t.Arch {
		at.Key("arch").SkipIfInvalid(typeAt).Errorf(CodeConflict, "arch is %s, but %s is %s", w.Arch, t.Name, t.Arch).Fixf("remove arch")
	}
	checkPoolLaunchesType(w, at, true)
}

func checkPoolLaunchesType(w *ResolvedNodeSet, at reporter, isKnownType bool) {
	if w.Pool != nil && !w.Pool.Launches(w.InstanceType) && w.CapacityType != CapacityReserved { // a reservation has its own pool
		typeAt := at.Key("instance_type").SkipIfInvalid(at.Key("node_pool"))
		report := typeAt.Warnf
		if isKnownType {
			report = typeAt.ErrorIfEnabledf
		}
		report(CodeNoMatchingInstance,
			"GCO's %s pool does not launch %s instances, so the workers would stay pending", w.Pool.Name, instance.ParseFamily(w.InstanceType)).
			Fixf("declare a pool that does under node_pools, and set node_pool to it")
	}
}

// checkUnsizedMachines reports an InstanceType that was set in Go without deriving the size from it.
// In a file, the omitted keys are derived; in Go, a default is indistinguishable from a chosen value.
func (v *validator) checkUnsizedMachines() {
	if v.origins != nil {
		return
	}
	decodedTypes := map[string]string{}
	for _, entry := range v.config.Provenance.instanceTypes {
		decodedTypes[entry.Key] = entry.Value
	}
	for set := range v.config.iterateDeclaredNodeSets {
		if set.InstanceType == "" || set.InstanceType == decodedTypes[set.Name] {
			continue
		}
		previous, derived := NewNodeSet("").Machine, *set.Machine
		if set.ShortForm {
			previous = NewPartition(set.Name).Machine
		}
		previous.InstanceType, previous.Hugepages = decodedTypes[set.Name], set.Hugepages
		v.config.SizeFromInstanceType(&previous)
		v.config.SizeFromInstanceType(&derived)
		isStaleCPU, isStaleMemory := set.CPU == previous.CPU && set.CPU != derived.CPU, set.Memory == previous.Memory && set.Memory != derived.Memory
		if !isStaleCPU && !isStaleMemory {
			continue
		}
		severity := Warning
		if set.CPU == previous.CPU && set.Memory == previous.Memory {
			severity = Error
		}
		v.newNodeSetReporter(&set).Key("instance_type").Reportf(severity, CodeInstanceNotSized,
			"InstanceType %s provides CPU %s and Memory %s, but the Machine still has CPU %s and Memory %s", set.InstanceType, derived.CPU, derived.Memory, set.CPU, set.Memory).
			Fixf("use NewMachine or Config.SizeFromInstanceType; to keep this size, add the code to Config.Ignore")
	}
}
