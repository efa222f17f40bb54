package slurmconfig

import (
	"maps"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/instance"
)

// maxGRESPerWorker bounds the entries of gres.
const maxGRESPerWorker = 32

// validateGRES checks gpu_type and gres of a node set.
func (v *validator) validateGRES(w *ResolvedNodeSet, at reporter) {
	if len(w.GRES) > maxGRESPerWorker {
		at.Key("gres").Errorf(CodeTooLarge, "gres has %d entries", len(w.GRES)).Fixf("declare at most %d", maxGRESPerWorker)
	}
	for _, resource := range w.GRES {
		switch at := at.Key("gres").Key(resource.Name); resource.Name {
		case gpuGRES:
			at.Errorf(CodeReservedName, "GPUs are not declared under gres, because the pod must also request them").Fixf("set gpus and gpu_type")
		case "mps", "shard":
			at.Errorf(CodeReservedName, "%s shares a GPU between jobs, which the submit script and the autoscaler do not support", resource.Name).Fixf("remove it, and request whole GPUs")
		case "none", "help":
			at.Errorf(CodeReservedName, "sbatch reads --gres=%s as a keyword", resource.Name).Fixf("rename the resource")
		}
	}
	if w.GPUType == "" {
		return
	}
	at = at.Key("gpu_type").SkipIfInvalid(at.Key("gpus"), at.Key("instance_type"), at.Key("node_pool"))
	if w.GPUs == 0 {
		at.Warnf(CodeNoEffect, "gpu_type is %s, but gpus is 0", quote(w.GPUType)).Fixf("set gpus, or remove gpu_type")
	} else if model, known := instance.LookupGPUModel(w.InstanceType); known && !model.Matches(w.GPUType) {
		at.Warnf(CodeBlocksJobs, "gpu_type %s is not a substring of %s, the name that slurmd detects on %s, so Slurm drains the workers when they register",
			quote(w.GPUType), model.DetectedName, w.InstanceType).Fixf("set gpu_type to %s", model.Type)
	}
}

// checkGPUTypeLimit warns about a limit on the TRES gres/gpu:TYPE if no node has that type.
func (v *accountsValidator) checkGPUTypeLimit(name string, at reporter) {
	if v.gpuTypes == nil {
		v.gpuTypes = map[string]bool{}
		for i := range v.cluster.NodeSets {
			if w := &v.cluster.NodeSets[i]; w.GPUs > 0 && w.GPUType != "" {
				v.gpuTypes[w.GPUType] = true
			}
		}
		for _, node := range v.config.Unmanaged.Nodes {
			values, _ := node.Options.Get("Gres")
			for item := range strings.SplitSeq(strings.ToLower(strings.Join(values, ",")), ",") {
				if fields := strings.Split(item, ":"); len(fields) > 1 && fields[0] == gpuGRES {
					v.gpuTypes[fields[1]] = true
				}
			}
		}
	}
	if gpuType := strings.TrimPrefix(name, gpuTypePrefix); !v.gpuTypes[gpuType] {
		at.SkipIfInvalid(v.At("partitions"), v.At("node_sets"), v.At("unmanaged")).
			Suggest(gpuType, func() []string { return slices.Sorted(maps.Keys(v.gpuTypes)) }).
			Warnf(CodeNoEffect, "no node has the GPU type %s, so %s applies to no job", quote(gpuType), name).
			Fixf("set gpu_type on a node set, or use gres/gpu")
	}
}
