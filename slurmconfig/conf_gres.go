package slurmconfig

import (
	"maps"
	"slices"
	"strings"
)

const (
	gpuGRES       = "gpu"
	gresPrefix    = "gres/"
	gpuTypePrefix = gresPrefix + gpuGRES + ":"
)

// listGRESTypes returns the items of GresTypes that the workers need: gpu, then the other names in sorted order.
func (cl *Cluster) listGRESTypes() []string {
	var names []string
	for i := range cl.NodeSets {
		for _, resource := range cl.NodeSets[i].GRES {
			names = append(names, resource.Name)
		}
	}
	slices.Sort(names)
	if cl.hasGPUs {
		names = slices.Insert(names, 0, gpuGRES)
	}
	return slices.Compact(names)
}

// listWorkerTRES returns the TRES of the workers' generic resources and GPU types, in sorted order.
func (cl *Cluster) listWorkerTRES() []string {
	names := cl.listGRESTypes()
	for i, name := range names {
		names[i] = gresPrefix + name
	}
	types := map[string]bool{}
	for i := range cl.NodeSets {
		if w := &cl.NodeSets[i]; w.GPUs > 0 && w.GPUType != "" {
			types[gpuTypePrefix+w.GPUType] = true
		}
	}
	if len(types) > 0 {
		names = slices.AppendSeq(names, maps.Keys(types))
	}
	slices.Sort(names)
	return names
}

// isTrackedOnDemand reports whether a TRES is added to AccountingStorageTRES when a limit names it.
func isTrackedOnDemand(name string) bool {
	return strings.HasPrefix(name, licensePrefix) || strings.HasPrefix(name, gpuTypePrefix)
}
