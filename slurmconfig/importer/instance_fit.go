package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/instance"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// listPoolTypes returns the instance types that a built-in pool launches for a worker.
func (cv *converter) listPoolTypes(m slurmconfig.Machine) []instance.Type {
	if cv.poolTypes[m.NodePool] == nil {
		pool := cv.config.Pool(m.NodePool)
		for _, name := range instance.ListNames() {
			if !pool.Launches(name) {
				continue
			}
			if t, _ := instance.Lookup(name); t.Arch == m.Arch && t.MaxCores() > 0 {
				cv.poolTypes[m.NodePool] = append(cv.poolTypes[m.NodePool], t)
			}
		}
	}
	return cv.poolTypes[m.NodePool]
}

// selectGPUType sets gpu_type and a pool for workers with one GPU model, and returns the instance types that have that
// model. Slurm drains a worker whose detected model does not match gpu_type, so any other model becomes a feature.
func (cv *converter) selectGPUType(s *nodeSet) (types []instance.Type) {
	m := s.machine
	if m.GPUs == 0 || s.models == nil {
		return nil
	}
	gpuType := strings.ToLower(s.models[0])
	isValid := len(s.models) == 1 && 'a' <= gpuType[0] && gpuType[0] <= 'z' && sanitizeFeature(gpuType) == gpuType
	if isValid && s.lines[0].placeholderSet != "" { // a block declared the type
		s.gpuType, s.machine.GPUType = gpuType, gpuType
		return nil
	}
	for _, builtIn := range []string{"gpu", "gpu-efa"} {
		m.NodePool = slurmconfig.NewPartition(builtIn).NodePool
		types = collections.Filter(cv.listPoolTypes(m), func(t instance.Type) bool {
			model, known := instance.LookupGPUModel(t.Name)
			return isValid && known && model.Matches(gpuType)
		})
		if types != nil {
			s.gpuType, s.machine.GPUType, s.machine.NodePool = gpuType, gpuType, m.NodePool
			return types
		}
	}
	cv.noteEach(Changed, s, "no known instance type has GPUs of type "+tree.FormatNames(s.models)+", so each type is now a feature: request it with --constraint", "Gres")
	return nil
}

// fitToInstanceType shrinks workers that fit no instance type of their pool, and would stay pending. It
// chooses the type that keeps the most GPUs, and then the largest share of the cores and memory, and then the smallest.
func (cv *converter) fitToInstanceType(s *nodeSet) {
	m := &s.machine
	cpu, memory := m.CPU.Value(), m.Memory.Value()
	cores, memoryMiB := int(cpu.Value()), int(memory.Value()>>20)
	fits := func(t instance.Type) bool {
		return cores <= t.MaxCores() && memoryMiB <= t.MaxMemoryMiB() && m.GPUs <= t.GPUs
	}
	types := cv.selectGPUType(s)
	isPinned := types != nil
	if !isPinned {
		if types = cv.listPoolTypes(*m); slices.ContainsFunc(types, fits) {
			return
		}
	}
	computeShare := func(t instance.Type) float64 {
		return min(float64(t.MaxCores())/float64(cores), 1) * min(float64(t.MaxMemoryMiB())/float64(memoryMiB), 1)
	}
	best := slices.MaxFunc(types, func(a, b instance.Type) int {
		return cmp.Or(cmp.Compare(min(a.GPUs, m.GPUs), min(b.GPUs, m.GPUs)), cmp.Compare(computeShare(a), computeShare(b)),
			cmp.Compare(b.GPUs, a.GPUs), cmp.Compare(b.VCPUs, a.VCPUs))
	})
	if isPinned {
		sized := *m
		sized.InstanceType = best.Name
		cv.config.SizeFromInstanceType(&sized)
		m.InstanceType, m.EFAInterfaces = best.Name, sized.EFAInterfaces
		cv.noteEach(Changed, s, fmt.Sprintf("the workers run on %s, the closest instance type with GPUs of type %s", best.Name, m.GPUType), "Gres")
	}
	noteLimit := func(key, value string, keys ...string) {
		cv.noteEach(Changed, s, fmt.Sprintf("no instance type of the pool %s fits these nodes, so %s is %s, which fits %s", m.NodePool, key, value, best.Name), keys...)
	}
	if m.GPUs > best.GPUs {
		m.GPUs = best.GPUs
		noteLimit("gpus", strconv.Itoa(m.GPUs), "Gres")
	}
	if cores > best.MaxCores() {
		m.CPU = slurmconfig.Quantity(strconv.Itoa(best.MaxCores()))
		noteLimit("cpu", string(m.CPU), "CPUs", "Procs", "CoresPerSocket")
	}
	if memoryMiB > best.MaxMemoryMiB() {
		m.Memory = formatMebibytes(best.MaxMemoryMiB() / 1024 * 1024)
		noteLimit("memory", string(m.Memory), "RealMemory")
	}
}

// fillInstance gives the workers the size of their instance_type, since validation reads a default size as an omitted one.
func (cv *converter) fillInstance(s *nodeSet) {
	sized := s.machine
	cv.config.SizeFromInstanceType(&sized)
	s.machine.CPU, s.machine.Memory = sized.CPU, sized.Memory // the GPU count stays as imported
	cv.noteEach(Changed, s, "the workers fill their instance, so cpu is "+string(s.machine.CPU), "CPUs", "Procs", "CoresPerSocket")
	cv.noteEach(Changed, s, "the workers fill their instance, so memory is "+string(s.machine.Memory), "RealMemory")
}
