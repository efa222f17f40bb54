package capacity

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// maxUnusedPercent is the share of both the CPUs and the memory of a pinned type that may be unused without a warning.
const maxUnusedPercent = 80

// appendUnusedWarning warns if the workers, whose pod is given, leave the devices or most of their machine unused.
func (p *placement) appendUnusedWarning(ds slurmconfig.Diagnostics, pod *corev1.PodSpec) slurmconfig.Diagnostics {
	t := &p.machine
	if t.Name == "" || p.noMatchingType {
		return ds
	}
	d := slurmconfig.Diagnostic{Severity: slurmconfig.Warning, Code: slurmconfig.CodeUnusedResources}
	key, isPinned := "instance_type", p.pinnedType != ""
	switch {
	case 0 < p.GPUs && p.GPUs < t.GPUs:
		key = "gpus"
		d.Cause = fmt.Sprintf("gpus is %d, but the worker runs on %s, which has %d; its privileged container sees all of them, so jobs can use GPUs that Slurm does not track", p.GPUs, t.Name, t.GPUs)
		d.Fix = fmt.Sprintf("set gpus to %d, or choose a worker size or instance type with fewer GPUs", t.GPUs)
	case !isPinned || len(pod.ResourceClaims) > 0: // a claim may provide the devices
		return ds
	case p.GPUs < t.GPUs:
		d.Cause = fmt.Sprintf("%s has %d GPUs, but the worker requests none", t.Name, t.GPUs)
		d.Fix = fmt.Sprintf("set gpus to %d, or choose another instance type", t.GPUs)
	case t.OtherAccelerators > 0 && !requestsResource(pod, t.OtherAcceleratorResource()):
		d.Cause = fmt.Sprintf("%s has %d accelerators, but the worker does not request %s", t.Name, t.OtherAccelerators, t.OtherAcceleratorResource())
		d.Fix = fmt.Sprintf("add %s: %d to the limits of the slurmd container in pod_template", t.OtherAcceleratorResource(), t.OtherAccelerators)
	case t.GPUs+t.OtherAccelerators == 0 && min(computeUnusedPercent(p.Cores, t.VCPUs), computeUnusedPercent(p.requiredMiB(), t.MemoryMiB)) > maxUnusedPercent:
		d.Cause = fmt.Sprintf("each worker has a dedicated %s, and uses %d of its %d vCPUs and %s of its %dGi", t.Name, p.Cores, t.VCPUs, p.Memory, t.MemoryMiB>>10)
		d.Fix = "remove cpu and memory to fill the instance, or choose a smaller type"
	default:
		return ds
	}
	d.Path = p.Path().Key(key)
	return append(ds, diag.Compose(d))
}

func requestsResource(pod *corev1.PodSpec, name string) bool {
	return slices.ContainsFunc(pod.Containers, func(container corev1.Container) bool {
		_, isSet := container.Resources.Limits[corev1.ResourceName(name)] // an extended resource needs a limit
		return isSet
	})
}
