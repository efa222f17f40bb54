package render

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/internal/instance"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

const hugepagesResource = corev1.ResourceHugePagesPrefix + "2Mi"

func newResources(cpu, memory, cpuLimit, memoryLimit slurmconfig.Quantity) Resources {
	return Resources{Requests: Amounts{CPU: cpu, Memory: memory}, Limits: Amounts{CPU: cpuLimit, Memory: memoryLimit}}
}

func newDefaultImage(cl *slurmconfig.Cluster, component string) Image {
	return Image{Repository: cmp.Or(cl.Config.ImageRegistry, "ghcr.io/slinkyproject") + "/" + component, Tag: cl.ImageTag()}
}

// newSidecar returns the values of the operator's helper containers, such as the one that prints a daemon's log.
func newSidecar(p *slurmconfig.Platform) Container {
	cpu, memory := strconv.Itoa(instance.SidecarMilliCPU)+"m", strconv.Itoa(instance.SidecarMemoryMiB)+"Mi"
	return Container{Image: newSidecarImage(p), Resources: newResources(slurmconfig.Quantity(cpu), slurmconfig.Quantity(memory), "200m", "128Mi")}
}

// parseImage splits a valid reference. The empty one gives the zero Image.
func parseImage(reference string) Image {
	if name, digest, pinned := strings.Cut(reference, "@"); pinned {
		return Image{Repository: name, Digest: digest}
	}
	if colon := strings.LastIndexByte(reference, ':'); colon >= 0 {
		return Image{Repository: reference[:colon], Tag: reference[colon+1:]}
	}
	return Image{}
}

// String returns the image's reference.
func (i Image) String() string {
	if i.Digest != "" {
		return i.Repository + "@" + i.Digest
	}
	return i.Repository + ":" + i.Tag
}

func (a Amounts) toResourceList() corev1.ResourceList {
	list := make(corev1.ResourceList, 2)
	add := func(name corev1.ResourceName, q slurmconfig.Quantity) {
		if q != "" {
			list[name] = q.Value()
		}
	}
	add(corev1.ResourceCPU, a.CPU)
	add(corev1.ResourceMemory, a.Memory)
	add(slurmconfig.GPUResource, a.GPUs)
	add(slurmconfig.EFAResource, a.EFA)
	add(hugepagesResource, a.Hugepages)
	if a.Other != nil {
		maps.Copy(list, *a.Other)
	}
	return list
}

func (r Resources) toRequirements() (requirements corev1.ResourceRequirements) {
	if r.Other != nil {
		requirements = *r.Other
	}
	requirements.Requests = r.Requests.toResourceList()
	if requirements.Limits = requirements.Requests; r.Limits != r.Requests {
		requirements.Limits = r.Limits.toResourceList()
	}
	return requirements
}

func (c Container) toContainer(name string) corev1.Container {
	return containerRef{name: name, values: &c}.buildContainer()
}

// toPodSpec returns the resulting pod. The operator's containers precede those of p.
func (p *Pod) toPodSpec(init []corev1.Container, main corev1.Container) (spec corev1.PodSpec) {
	if p.Other != nil {
		spec = *p.Other
	}
	spec.InitContainers, spec.Containers = append(slices.Clip(init), p.InitContainers...), append([]corev1.Container{main}, p.Containers...)
	spec.Volumes, spec.NodeSelector, spec.Affinity, spec.Tolerations = p.Volumes, p.NodeSelector, p.Affinity, p.Tolerations
	spec.PriorityClassName, spec.HostNetwork, spec.DNSPolicy = p.PriorityClassName, p.HostNetwork, p.DNSPolicy
	return spec
}
