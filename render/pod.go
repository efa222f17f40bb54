package render

import (
	"cmp"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// The operator's init containers.
const (
	logfileContainer  = "logfile"
	initconfContainer = "initconf"
)

// A podRef points to the values from which the operator builds one pod.
type podRef struct {
	metadata *Metadata
	pod      *Pod
	// main is the daemon's container. helper is the operator's init container; its name is empty if there is none.
	main, helper containerRef
}

// A containerRef points to a container's values. The chart merges them over defaults, which may be nil.
type containerRef struct {
	name             string
	values, defaults *Container
}

func (v *Values) refController() podRef {
	c := &v.Controller
	return podRef{&c.Metadata, &c.PodSpec, containerRef{slurmconfig.ControllerComponent, &c.Slurmctld, nil}, containerRef{logfileContainer, &c.Logfile, nil}}
}

func (v *Values) refRestAPI() podRef {
	return podRef{metadata: &v.RestAPI.Metadata, pod: &v.RestAPI.PodSpec, main: containerRef{slurmconfig.RestAPIComponent, &v.RestAPI.Slurmrestd, nil}}
}

func (v *Values) refAccounting() podRef {
	return podRef{metadata: &v.Accounting.Metadata, pod: &v.Accounting.PodSpec, main: containerRef{slurmconfig.AccountingComponent, &v.Accounting.Slurmdbd, nil}}
}

func (v *Values) refLogin(set *LoginSetValues) podRef {
	defaults := &v.LoginSetDefaults
	return podRef{&set.Metadata, &set.PodSpec, containerRef{slurmconfig.LoginComponent, &set.Login, &defaults.Login}, containerRef{initconfContainer, &set.InitConf, &defaults.InitConf}}
}

func (v *Values) refWorker(set *NodeSetValues) podRef {
	defaults := &v.NodeSetDefaults
	return podRef{&set.Metadata, &set.PodSpec, containerRef{slurmconfig.WorkerComponent, &set.Slurmd, &defaults.Slurmd}, containerRef{logfileContainer, &set.Logfile, &defaults.Logfile}}
}

// buildSpec returns the pod as the scheduler and the quota see it.
func (r podRef) buildSpec() corev1.PodSpec { return newPodBuilder().buildSpec(r) }

func (r containerRef) buildContainer() corev1.Container { return newPodBuilder().buildContainer(r) }

// storeTemplate is the inverse of buildSpec. It takes the operator's containers out of the pod's lists,
// where the operator would add them a second time.
func (r podRef) storeTemplate(template *corev1.PodTemplateSpec) {
	*r.metadata = Metadata{Labels: template.Labels, Annotations: template.Annotations}
	spec := template.Spec
	*r.pod = Pod{
		NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		PriorityClassName: spec.PriorityClassName, HostNetwork: spec.HostNetwork, DNSPolicy: spec.DNSPolicy,
		InitContainers: r.helper.extractContainer(spec.InitContainers), Containers: r.main.extractContainer(spec.Containers), Volumes: spec.Volumes,
	}
	spec.NodeSelector, spec.Affinity, spec.Tolerations, spec.PriorityClassName, spec.HostNetwork, spec.DNSPolicy = nil, nil, nil, "", false, ""
	spec.InitContainers, spec.Containers, spec.Volumes = nil, nil, nil
	if !reflect.ValueOf(spec).IsZero() {
		r.pod.Other = &spec
	}
}

// extractContainer stores r's container from containers, and returns the others.
func (r containerRef) extractContainer(containers []corev1.Container) (others []corev1.Container) {
	for _, c := range containers {
		switch {
		case c.Name != r.name:
			others = append(others, c)
		case !isSemanticallyEqual(c, r.buildContainer()):
			*r.values = newContainerValues(c)
		}
	}
	return slices.Clip(others)
}

// newContainerValues is the inverse of toContainer.
func newContainerValues(c corev1.Container) Container {
	values := Container{
		Image: parseImage(c.Image), Env: c.Env, VolumeMounts: c.VolumeMounts,
		Resources: Resources{Requests: newAmounts(c.Resources.Requests), Limits: newAmounts(c.Resources.Limits)},
	}
	if len(c.Resources.Claims) > 0 {
		values.Resources.Other = &corev1.ResourceRequirements{Claims: c.Resources.Claims}
	}
	c.Image, c.Env, c.VolumeMounts, c.Resources = "", nil, nil, corev1.ResourceRequirements{}
	if !reflect.DeepEqual(c, corev1.Container{Name: c.Name}) {
		values.Other = &c
	}
	return values
}

// newAmounts is the inverse of toResourceList.
func newAmounts(list corev1.ResourceList) (a Amounts) {
	other := corev1.ResourceList{}
	fields := map[corev1.ResourceName]*slurmconfig.Quantity{
		corev1.ResourceCPU: &a.CPU, corev1.ResourceMemory: &a.Memory, slurmconfig.GPUResource: &a.GPUs, slurmconfig.EFAResource: &a.EFA, hugepagesResource: &a.Hugepages,
	}
	for name, q := range list {
		if field := fields[name]; field != nil {
			*field = slurmconfig.Quantity(q.String())
		} else {
			other[name], a.Other = q, &other
		}
	}
	return a
}

// podBuilder holds the conversions that a caller with many pods can memoize.
type podBuilder struct {
	formatImage    func(Image) string
	toRequirements func(Resources) corev1.ResourceRequirements
}

func newPodBuilder() podBuilder { return podBuilder{Image.String, Resources.toRequirements} }

// newSharingPodBuilder returns a builder whose pods share equal resource maps, which quota.Fit then
// evaluates once. Large clusters have few shapes.
func newSharingPodBuilder() podBuilder {
	return podBuilder{memoize(Image.String), memoize(Resources.toRequirements)}
}

func (b podBuilder) buildSpec(r podRef) corev1.PodSpec {
	var initContainers []corev1.Container
	if r.helper.name != "" {
		initContainers = []corev1.Container{b.buildContainer(r.helper)}
	}
	return r.pod.toPodSpec(initContainers, b.buildContainer(r.main))
}

// buildPod is buildSpec with the release's imagePullSecrets, which the chart appends.
func (b podBuilder) buildPod(v *Values, r podRef) corev1.PodSpec {
	pod := b.buildSpec(r)
	pod.ImagePullSecrets = slices.Concat(pod.ImagePullSecrets, v.ImagePullSecrets)
	return pod
}

func (b podBuilder) buildContainer(r containerRef) (container corev1.Container) {
	values := *r.values
	if r.defaults != nil {
		values.Image, values.Resources = cmp.Or(values.Image, r.defaults.Image), cmp.Or(values.Resources, r.defaults.Resources)
		if len(values.Env) == 0 {
			values.Env = r.defaults.Env
		}
	}
	if values.Other != nil {
		container = *values.Other
	}
	container.Name, container.Image, container.Resources = r.name, b.formatImage(values.Image), b.toRequirements(values.Resources)
	container.Env, container.VolumeMounts = values.Env, values.VolumeMounts
	if r.name == logfileContainer {
		container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
	return container
}
