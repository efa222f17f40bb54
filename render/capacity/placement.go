package capacity

import (
	_ "embed" // for candidates.txt
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/internal/instance"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Each line lists, in ascending order, the instance types of a pool that are the smallest fit for
// some worker. Searching the whole instance table for every node set is too slow.
// TestCandidatesFile generates the file from the table.
//
//go:embed candidates.txt
var candidatesText string

// otherPools is the key for every pool that is not GCO's, whose instance families are unknown.
const otherPools = "*"

type candidatesKey struct{ pool, arch string }

// loadCandidates parses each line on first use.
var loadCandidates = sync.OnceValue(func() map[candidatesKey]func() []instance.Type {
	all := map[candidatesKey]func() []instance.Type{}
	for line := range strings.Lines(candidatesText) {
		head, names, _ := strings.Cut(line, ":")
		pool, arch, _ := strings.Cut(head, " ")
		all[candidatesKey{pool, arch}] = sync.OnceValue(func() (types []instance.Type) {
			for name := range strings.FieldsSeq(names) {
				t, _ := instance.Lookup(name)
				types = append(types, t)
			}
			return types
		})
	}
	return all
})

// placement is a node set with the instance type of its workers.
type placement struct {
	*slurmconfig.ResolvedNodeSet
	// machine has no name if no known type matches; it then has the size of the worker.
	machine instance.Type
	// pinnedType is the type that the node set or its pool selects, if any.
	pinnedType string
	// noMatchingType is set if the worker fits on no known type that it can select.
	noMatchingType bool
	// sidecarMilliCPU and sidecarMiB are the requests that pod templates add.
	sidecarMilliCPU, sidecarMiB int
	hugepagesMiB                int
}

func newPlacement(c *slurmconfig.Config, w *slurmconfig.ResolvedNodeSet, pod *corev1.PodSpec) placement {
	p := placement{ResolvedNodeSet: w, pinnedType: pod.NodeSelector[slurmconfig.InstanceTypeLabel]}
	if w.Hugepages != "" {
		size := w.Hugepages.Value()
		p.hugepagesMiB = int(size.Value() >> 20)
	}
	if c.PodTemplates.Workers != "" || w.PodTemplate != "" {
		requests := quota.PodRequests(pod)
		p.sidecarMilliCPU = max(int(min(requests.Cpu().AsApproximateFloat64(), 1e6)*1000+0.5)-w.Cores*1000-instance.SidecarMilliCPU, 0)
		p.sidecarMiB = max(int(min(requests.Memory().AsApproximateFloat64()/(1<<20), 1e9))-w.MemoryMiB-instance.SidecarMemoryMiB, 0)
	}
	if p.pinnedType == "" && c.Platform.IsGCO() { // only GCO's nodes are known to be EC2 instances
		p.machine = p.findSmallestType()
		p.noMatchingType = p.machine.Name == ""
	} else if t, known := instance.Lookup(p.pinnedType); known {
		p.machine, p.noMatchingType = t, t.Arch != w.Arch && w.Arch != slurmconfig.ArchAny || !p.fitsOn(&t) || !w.Pool.Launches(t.Name)
	}
	if p.machine.Name == "" {
		p.machine = instance.Type{VCPUs: w.Cores, MemoryMiB: p.requiredMiB(), GPUs: w.GPUs}
	}
	return p
}

func (p *placement) listCandidateInstanceTypes() []instance.Type {
	key := candidatesKey{otherPools, p.Arch}
	if p.Arch == slurmconfig.ArchAny {
		key.arch = "amd64"
	}
	if p.Pool.DefaultLimits() != (slurmconfig.PoolLimits{}) {
		key.pool = p.Pool.Name
	}
	if read := loadCandidates()[key]; read != nil {
		return read()
	}
	return nil
}

func (p *placement) findSmallestType() instance.Type {
	types := p.listCandidateInstanceTypes()
	for i := range types {
		if p.fitsOn(&types[i]) {
			return types[i]
		}
	}
	return instance.Type{}
}

func (p *placement) fitsOn(t *instance.Type) bool {
	return p.Cores*1000+instance.SidecarMilliCPU+p.sidecarMilliCPU <= t.AllocatableMilliCPU && p.requiredMiB() <= t.MaxMemoryMiB() && p.GPUs <= t.GPUs && p.EFAInterfaces <= t.EFA
}

func (p *placement) requiredMiB() int { return p.MemoryMiB + p.hugepagesMiB + p.sidecarMiB }
