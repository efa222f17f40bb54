package capacity

import (
	"strconv"

	"github.com/gco-io/gcoslurm/internal/instance"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Size is the size of a worker, with the block's key names.
type Size struct {
	CPU    int                  `json:"cpu"`
	Memory slurmconfig.Quantity `json:"memory"`
	GPUs   int                  `json:"gpus"`
}

// Machine is the instance type that a worker is pinned to, or else the smallest type of its pool on which it fits.
// High-frequency and HPC families, which cost more than larger ordinary ones, are chosen last.
type Machine struct {
	InstanceType string `json:"instance_type"`
	Pinned       bool   `json:"pinned"`
	// VCPUs, MemoryMiB and GPUs are as EC2 advertises them.
	VCPUs     int `json:"vcpus"`
	MemoryMiB int `json:"memory_mib"`
	GPUs      int `json:"gpus"`
	// Wasted is the fraction of those that the worker does not request.
	Wasted Waste `json:"wasted_percent"`
	// Alternatives lists sizes that waste less: one that fills this type, and one that fills the next smaller.
	Alternatives []Alternative `json:"better,omitempty"`
}

// Waste is a fraction of a machine, in percent.
type Waste struct {
	CPU    int `json:"cpu"`
	Memory int `json:"memory"`
	GPUs   int `json:"gpus"`
}

// Alternative is a worker size that fills an instance type, except for a reservation for DaemonSets.
type Alternative struct {
	Size
	InstanceType string `json:"instance_type"`
}

// sizeAdvisor caches the instance types of each family.
type sizeAdvisor map[string][]instance.Type

func (a sizeAdvisor) describeMachine(p *placement) *Machine {
	t := &p.machine
	if t.Name == "" || p.noMatchingType {
		return nil
	}
	m := &Machine{
		InstanceType: t.Name, Pinned: p.pinnedType != "", VCPUs: t.VCPUs, MemoryMiB: t.MemoryMiB, GPUs: t.GPUs,
		Wasted: Waste{computeUnusedPercent(p.Cores, t.VCPUs), computeUnusedPercent(p.requiredMiB(), t.MemoryMiB), computeUnusedPercent(p.GPUs, t.GPUs)},
	}
	cores, memoryGiB := p.computeFillingSize(t)
	const minGainDivisor = 8 // suggest a size only if it gains 1/8 of the machine
	if (cores-p.Cores)*minGainDivisor < t.VCPUs && (memoryGiB<<10-p.MemoryMiB)*minGainDivisor < t.MemoryMiB && p.countUsableGPUs(t) == p.GPUs {
		return m
	}
	m.Alternatives = []Alternative{{Size{max(cores, p.Cores), p.Memory, p.countUsableGPUs(t)}, t.Name}}
	if memoryGiB<<10 > p.MemoryMiB {
		m.Alternatives[0].Memory = formatGiB(memoryGiB)
	}
	if smaller := a.findNextSmallerType(p); smaller != nil {
		cores, memoryGiB = p.computeFillingSize(smaller)
		if 2*cores >= p.Cores && 2*(memoryGiB<<10) >= p.MemoryMiB { // a size below half is not a substitute
			m.Alternatives = append(m.Alternatives, Alternative{Size{cores, formatGiB(memoryGiB), p.countUsableGPUs(smaller)}, smaller.Name})
		}
	}
	return m
}

// findNextSmallerType returns the largest type of the family that has fewer vCPUs, and the worker's devices.
func (a sizeAdvisor) findNextSmallerType(p *placement) (best *instance.Type) {
	family := instance.ParseFamily(p.machine.Name)
	if a[family] == nil {
		a[family] = instance.ListFamily(family)
	}
	for i := range a[family] {
		t := &a[family][i]
		if t.VCPUs < p.machine.VCPUs && p.GPUs <= t.GPUs && t.GPUs <= p.machine.GPUs && p.EFAInterfaces <= t.EFA && (best == nil || t.VCPUs > best.VCPUs) {
			best = t
		}
	}
	return best
}

// computeFillingSize returns the size that fills t, less the worker's huge pages.
func (p *placement) computeFillingSize(t *instance.Type) (cores, memoryGiB int) {
	cores, memoryGiB = t.ComputeWorkerSize()
	return cores - (p.sidecarMilliCPU+999)/1000, memoryGiB - (p.hugepagesMiB+p.sidecarMiB+1023)>>10
}

// countUsableGPUs returns the GPUs that the worker can use on t: 0 unless its pool sets gpu.
func (p *placement) countUsableGPUs(t *instance.Type) int {
	if p.Pool.GPU {
		return t.GPUs
	}
	return 0
}

func computeUnusedPercent(requested, total int) int {
	if total == 0 {
		return 0
	}
	return (100*(total-requested) + total/2) / total
}

func formatGiB(n int) slurmconfig.Quantity { return slurmconfig.Quantity(strconv.Itoa(n) + "Gi") }
