package capacity

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/instance"
	"github.com/gco-io/gcoslurm/internal/quantity"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Check reports workers that fit on no known instance type of their pool or leave it unused, and
// usage above a pool's limits: as an error if the block sets the limit, and as a warning
// if it is GCO's default. The diagnostics have paths but no positions.
func Check(cl *slurmconfig.Cluster, workloads []render.Workload) (ds slurmconfig.Diagnostics) {
	if !cl.IsNormalized() || len(workloads) < len(cl.NodeSets) {
		return nil
	}
	var pools poolUsages
	for i := range cl.NodeSets {
		p := newPlacement(cl.Config, &cl.NodeSets[i], workloads[i].Pod)
		if p.noMatchingType && (p.InstanceType == "" || p.sidecarMilliCPU+p.sidecarMiB > 0) { // validation checks slurmd against an explicit instance_type
			ds = append(ds, p.newNoMatchingTypeDiagnostic())
		}
		ds = p.appendUnusedWarning(ds, workloads[i].Pod)
		pools.addNodeSet(&p)
	}
	for _, use := range pools.inOrder {
		ds = use.appendLimitDiagnostic(use.appendLimitDiagnostic(ds, true), false)
	}
	return ds
}

func (p *placement) newNoMatchingTypeDiagnostic() slurmconfig.Diagnostic {
	types, subject := p.listCandidateInstanceTypes(), "no known instance type of the pool "+p.Pool.Name
	if p.pinnedType != "" {
		types, subject = []instance.Type{p.machine}, "the workers select "+p.pinnedType+", and no such instance"
	}
	severity := slurmconfig.Error
	if p.pinnedType == "" && p.Pool.DefaultLimits() == (slurmconfig.PoolLimits{}) {
		severity = slurmconfig.Warning // another pool may launch a family that the table omits
	}
	newDiagnostic := func(path slurmconfig.Path, predicate, fix string) slurmconfig.Diagnostic {
		return diag.Compose(slurmconfig.Diagnostic{
			Severity: severity, Code: slurmconfig.CodeNoMatchingInstance, Path: path,
			Cause: subject + " " + predicate + ", so the workers would stay pending", Fix: fix + ", or choose another node_pool",
		})
	}
	if len(types) == 0 || types[0].Arch != p.Arch && p.Arch != slurmconfig.ArchAny {
		return newDiagnostic(p.Path().Key("arch"), "is "+p.Arch, "change arch")
	}
	var cores, memoryMiB, gpuCount, efa int
	for _, t := range types {
		cores, memoryMiB, gpuCount, efa = max(cores, t.MaxCores()), max(memoryMiB, t.MaxMemoryMiB()), max(gpuCount, t.GPUs), max(efa, t.EFA)
	}
	for _, size := range [...]struct {
		key, unit          string
		requested, maximum int
	}{
		{"gpus", "GPUs", p.GPUs, gpuCount}, {"efa_interfaces", "EFA interfaces", p.EFAInterfaces, efa},
		{"cpu", "cores", p.Cores, cores}, {"memory", "MiB", p.MemoryMiB + p.hugepagesMiB, memoryMiB},
	} {
		if size.requested > size.maximum {
			return newDiagnostic(p.Path().Key(size.key), fmt.Sprintf("has %d allocatable %s", size.requested, size.unit), fmt.Sprintf("lower %s to at most %d %s", size.key, size.maximum, size.unit))
		}
	}
	if p.sidecarMilliCPU+p.sidecarMiB > 0 {
		return newDiagnostic(p.Path(), fmt.Sprintf("fits a worker of %s with the %dm CPU and %d MiB that its pod template adds", Size{p.Cores, p.Memory, p.GPUs}, p.sidecarMilliCPU, p.sidecarMiB), "lower cpu or memory")
	}
	shape := Size{p.Cores, p.Memory, p.GPUs}.String()
	if p.EFAInterfaces > 0 {
		shape += " / " + strconv.Itoa(p.EFAInterfaces) + " EFA"
	}
	return newDiagnostic(p.Path(), "fits a worker of "+shape, "lower one of these values")
}

// appendLimitDiagnostic appends one diagnostic for the exceeded limits that are declared, or for the default
// ones. Its path is the node set with the largest usage of the first such limit.
func (u *poolUsage) appendLimitDiagnostic(ds slurmconfig.Diagnostics, declared bool) slurmconfig.Diagnostics {
	d := slurmconfig.Diagnostic{Severity: slurmconfig.Warning, Code: slurmconfig.CodePoolLimit}
	var usages, limits []string
	var largest placement
	for r := range resourceCount {
		if !u.isExceeded(r) || u.isDeclared(r) != declared {
			continue
		}
		if usages == nil {
			largest = *u.largest[r]
		}
		t := u.newTotal(r)
		usages, limits = append(usages, quantity.FormatRoundedUp(t.resourceName(), t.Used)), append(limits, quantity.FormatExact(t.resourceName(), t.Allowed))
		if declared {
			d.Related = append(d.Related, slurmconfig.Related{Path: slurmconfig.BlockPath("node_pools", u.pool.Name, "limits", t.Resource), Message: "the limit is set here"})
		}
	}
	if usages == nil {
		return ds
	}
	subject, key := "these workers", "max_nodes"
	if u.nodeSetCount > 1 {
		subject = "the workers of the pool's " + strconv.Itoa(u.nodeSetCount) + " node sets"
	}
	if !largest.Used {
		key = "min_nodes"
	}
	limit, raise := "GCO limits the pool "+u.formatName()+" to", "raise the pool's limits and set them under node_pools."+u.pool.Name+".limits"
	if declared {
		d.Severity, limit, raise = slurmconfig.Error, "the pool "+u.pool.Name+" is limited to", "raise the pool's limits"
	}
	lower := reduceNodeSetsFix
	if maxCount := u.computeBound(&largest).Nodes; maxCount > 0 {
		lower = "lower " + key + " to " + strconv.Itoa(maxCount)
	}
	d.Path = largest.Path().Key(key)
	d.Cause = fmt.Sprintf("%s each use a whole machine, %s in total, but %s %s, so some would stay pending",
		subject, strings.Join(usages, " and "), limit, strings.Join(limits, " and "))
	d.Fix = lower + ", or " + raise
	return append(ds, diag.Compose(d))
}
