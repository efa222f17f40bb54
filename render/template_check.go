package render

import (
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// A templateChecker checks that the templates of one pod keep what the cluster needs, and that the
// chart and the operator pass the result on unchanged.
type templateChecker struct {
	cluster *slurmconfig.Cluster
	ref     podRef
	// nodeSet is nil unless the pod is a worker.
	nodeSet      *slurmconfig.ResolvedNodeSet
	templates    []*podTemplate
	base, merged *corev1.PodTemplateSpec
	valid        bool
}

func isSemanticallyEqual[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

// locate returns the path in the template that matches the most steps, or in the last of several such templates.
func (c *templateChecker) locate(steps ...string) (at diag.Reporter) {
	maxDepth := 0
	for _, t := range c.templates {
		if candidate, depth := t.findReporter(steps); depth >= maxDepth {
			at, maxDepth = candidate, depth
		}
	}
	return at
}

// locateInContainer is locate for a path below the named container.
func (c *templateChecker) locateInContainer(name string, steps ...string) diag.Reporter {
	list := "containers"
	hasName := func(container corev1.Container) bool { return container.Name == name }
	if slices.ContainsFunc(c.base.Spec.InitContainers, hasName) || slices.ContainsFunc(c.merged.Spec.InitContainers, hasName) {
		list = "initContainers"
	}
	return c.locate(append([]string{"spec", list, "name=" + name}, steps...)...)
}

func (c *templateChecker) fail(at diag.Reporter, code slurmconfig.Code, format string, args ...any) diag.Entry {
	c.valid = false
	return at.Errorf(code, format, args...)
}

// checkPatch checks what a template sets, regardless of the result of the merge.
func (c *templateChecker) checkPatch(t *podTemplate) {
	const owned = slurmconfig.CodeOwnedKey
	if metadata := t.root.Get("metadata"); metadata != nil {
		for _, member := range metadata.Children {
			if member.Key != "labels" && member.Key != "annotations" && !member.IsAbsent() {
				c.fail(t.at.Key("metadata").Key(member.Key), owned, "the operator takes only labels and annotations from metadata, not %s", member.Key).Fixf("remove %s", member.Key)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t.patch.Labels)) {
		if slinky.IsOperatorLabel(key) {
			c.fail(t.at.Key("metadata").Key("labels").Key(key), owned, "the label %s is set by the chart or the operator, and selectors depend on it", secret.Quote(key)).Fixf("use another label")
		}
	}
	for i := 0; t.root.Get("spec") != nil && i < len(t.root.Get("spec").Children); i++ {
		if member := &t.root.Get("spec").Children[i]; !member.IsAbsent() {
			if cause, fix := c.explainOwnedField(member.Key); cause != "" {
				c.fail(t.at.Key("spec").Key(member.Key), owned, "%s cannot be set, because %s", member.Key, cause).Fixf("%s", fix)
			}
		}
	}
	operator := slinky.DescribePod(c.ref.main.name)
	for i, volume := range t.patch.Spec.Volumes {
		if slices.Contains(operator.Volumes, volume.Name) {
			c.fail(t.at.Key("spec").Key("volumes").Index(i), slurmconfig.CodeReservedName, "the operator adds a volume named %s to this pod", volume.Name).Fixf("choose another name")
		}
	}
	for i := range t.patch.Spec.Containers {
		if t.patch.Spec.Containers[i].Name == c.ref.main.name {
			c.checkMainContainerPatch(t, i, operator)
		}
	}
}

// explainOwnedField returns why a template cannot set a field of the PodSpec, or "".
func (c *templateChecker) explainOwnedField(field string) (cause, fix string) {
	switch isWorker := c.nodeSet != nil; {
	case field == "hostname" && c.ref.main.name != slurmconfig.LoginComponent, field == "subdomain", field == "hostnameOverride" && isWorker:
		return "the daemons connect by the DNS names that the operator assigns", "remove " + field
	case field == "nodeName" && isWorker:
		return "the operator clears it", "use nodeSelector"
	case field == "hostNetwork" && isWorker:
		return "it changes the worker's node name in Slurm", "set host_network in the node set"
	case field == "restartPolicy", field == "activeDeadlineSeconds", field == "ephemeralContainers":
		return "the pod must run indefinitely and restart", "remove " + field
	case field == "priority", field == "preemptionPolicy":
		return "Kubernetes derives it from the PriorityClass", "use priorityClassName"
	case field == "overhead":
		return "Kubernetes derives it from the RuntimeClass", "use runtimeClassName"
	}
	return "", ""
}

func (c *templateChecker) checkMainContainerPatch(t *podTemplate, index int, operator slinky.Pod) {
	const owned = slurmconfig.CodeOwnedKey
	container, node, at := &t.patch.Spec.Containers[index], &t.root.Get("spec").Get("containers").Children[index], t.at.Key("spec").Key("containers").Index(index)
	for i, variable := range container.Env {
		if slices.Contains(operator.Variables, variable.Name) {
			c.fail(at.Key("env").Index(i), owned, "the operator sets %s, which %s needs to join the cluster", variable.Name, container.Name).Fixf("remove the variable")
		}
	}
	for i, mount := range container.VolumeMounts {
		if slices.Contains(operator.MountPaths, path.Clean(mount.MountPath)) {
			c.fail(at.Key("volumeMounts").Index(i), slurmconfig.CodeMountClash, "the operator mounts a volume at %s", secret.Quote(mount.MountPath)).Fixf("choose another mountPath, or use config_files for Slurm's files")
		}
	}
	for i, argument := range container.Args {
		if option, _, _ := strings.Cut(argument, "="); c.nodeSet != nil && option == "--conf" {
			c.fail(at.Key("args").Index(i), owned, "--conf replaces the Slurm node's size, features and GRES").Fixf("set cpu, memory, gpus, gres or features in the node set")
		}
	}
	for _, field := range [...]string{"startupProbe", "livenessProbe", "readinessProbe", "lifecycle", "securityContext", "ports"} {
		if member := node.Get(field); member != nil && member.IsAbsent() && t == c.templates[0] {
			c.fail(at.Key(field), owned, "the operator adds its own %s after the merge, so null cannot remove it", field).Fixf("set the fields that you want to change")
		}
	}
	if len(container.Command) > 0 {
		at.Key("command").Warnf(slurmconfig.CodeMisread, "command replaces the image's entry point, which starts %s and the services that it needs", container.Name).
			Fixf("use args or an init container, unless the command runs the entry point")
	}
}

func (c *templateChecker) checkMergedPod() {
	for _, container := range c.merged.Spec.InitContainers {
		if name := container.Name; slices.ContainsFunc(c.merged.Spec.Containers, func(other corev1.Container) bool { return other.Name == name }) {
			list := "containers"
			if name == c.ref.main.name {
				list = "initContainers"
			}
			c.fail(c.locate("spec", list, "name="+name), slurmconfig.CodeRepeated, "both containers and initContainers have a container named %s", secret.Quote(name)).Fixf("move it to the other list, or rename it")
			return
		}
	}
	for _, before := range slices.Concat(c.base.Spec.Containers, c.base.Spec.InitContainers) {
		if after := findContainer(&c.merged.Spec, before.Name); after != nil {
			c.checkRenderedContainer(&before, after)
		} else {
			c.fail(c.locateInContainer(before.Name), slurmconfig.CodeOwnedKey, "the template removes the container %s, which the pod needs", before.Name).Fixf("remove $patch or null")
			return
		}
	}
	c.checkRenderedVolumes()
	c.checkPlacement()
	if c.nodeSet != nil {
		c.checkWorker()
	}
	c.checkPodValidity()
}

// checkRenderedContainer compares a container that exists without the templates with the result.
func (c *templateChecker) checkRenderedContainer(before, after *corev1.Container) {
	const owned = slurmconfig.CodeOwnedKey
	name := before.Name
	imageKey := map[string]string{slurmconfig.WorkerComponent: "image in the node set", slurmconfig.LoginComponent: "login.image"}[name]
	switch at := c.locateInContainer(name, "image"); {
	case after.Image == before.Image:
	case imageKey != "":
		c.fail(at, owned, "the image of %s is checked against the Slurm version, so a template cannot change it", name).Fixf("set %s", imageKey)
	case strings.Contains(parseImage(after.Image).Tag, "/") || parseImage(after.Image) == Image{}:
		c.fail(at, slurmconfig.CodeInvalidValue, "the chart requires a tag or a digest, which the image %s does not have", secret.Quote(after.Image)).Fixf("add a tag")
	case name == c.ref.main.name:
		if release, expected := compat.ParseImageRelease(after.Image), string(c.cluster.Environment.SlurmVersion); release != "" && release != expected {
			c.fail(at, diag.CodeVersionSkew, "the image of %s has Slurm %s, but the configuration is rendered for %s", name, release, expected).Fixf("set slurm_version, or use an image of %s", expected)
		}
	}
	if !isSemanticallyEqual(before.RestartPolicy, after.RestartPolicy) {
		c.fail(c.locateInContainer(name, "restartPolicy"), owned, "the pod depends on the restartPolicy of %s", name).Fixf("remove restartPolicy")
	}
	for _, variable := range before.Env {
		if !slices.ContainsFunc(after.Env, func(other corev1.EnvVar) bool { return isSemanticallyEqual(other, variable) }) {
			entry := c.fail(c.locateInContainer(name, "env", "name="+variable.Name), owned, "the template changes %s, which %s needs to be %s", variable.Name, name, secret.Quote(variable.Value))
			if name == slurmconfig.WorkerComponent {
				entry.Fixf("set cpu and memory in the node set to size the Slurm node")
			}
		}
	}
	for _, mount := range before.VolumeMounts {
		if !slices.ContainsFunc(after.VolumeMounts, func(other corev1.VolumeMount) bool {
			other.MountPropagation = nil
			return isSemanticallyEqual(other, mount)
		}) {
			c.fail(c.locateInContainer(name, "volumeMounts", "mountPath="+mount.MountPath), owned, "the template removes or changes the mount at %s", secret.Quote(mount.MountPath)).
				Fixf("%s", describeVolumeKey(mount.Name))
		}
	}
}

func (c *templateChecker) checkRenderedVolumes() {
	for _, before := range c.base.Spec.Volumes {
		if !slices.ContainsFunc(c.merged.Spec.Volumes, func(after corev1.Volume) bool {
			if after.EmptyDir != nil && before.EmptyDir != nil { // a size limit is allowed
				after.EmptyDir = &corev1.EmptyDirVolumeSource{Medium: after.EmptyDir.Medium, SizeLimit: before.EmptyDir.SizeLimit}
			}
			return isSemanticallyEqual(after, before)
		}) {
			c.fail(c.locate("spec", "volumes", "name="+before.Name), slurmconfig.CodeOwnedKey, "the template removes or changes the volume %s", before.Name).Fixf("%s", describeVolumeKey(before.Name))
		}
	}
}

// describeVolumeKey returns the fix that names the key from which a volume is rendered.
func describeVolumeKey(volume string) string {
	switch volume {
	case "home", "scratch":
		return "change storage." + volume + " or storage.volumes instead"
	case slurmconfig.SharedMemoryVolume:
		return "set only emptyDir.sizeLimit of the volume " + volume
	case slurmconfig.HugepagesVolume:
		return "change hugepages in the node set instead"
	case slurmconfig.HealthCheckVolume:
		return "change health_check instead"
	case filesVolume, socketVolume:
		return "change accounting.qos instead"
	}
	return "change storage.volumes." + volume + " instead"
}

func (c *templateChecker) checkPlacement() {
	before, after := &c.base.Spec, &c.merged.Spec
	for _, key := range slices.Sorted(maps.Keys(before.NodeSelector)) {
		switch at := c.locate("spec", "nodeSelector", key); {
		case after.NodeSelector[key] == before.NodeSelector[key]:
		case key == corev1.LabelOSStable:
			c.fail(at, slurmconfig.CodeOwnedKey, "the chart always selects %s=%s", key, linux).Fixf("keep that label")
		case c.nodeSet != nil:
			c.fail(at, slurmconfig.CodeOwnedKey, "the template changes the node selector %s=%s, from which the workers' size and capacity are checked", key, before.NodeSelector[key]).
				Fixf("change the node set's node_pool, instance_type, arch, zone or capacity_type instead")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(after.NodeSelector)) {
		if _, isRendered := before.NodeSelector[key]; !isRendered && after.NodeSelector[key] == "" {
			c.fail(c.locate("spec", "nodeSelector", key), slurmconfig.CodeInvalidValue, "the operator drops the node selector %s, because its value is empty", secret.Quote(key)).
				Fixf("use affinity.nodeAffinity with the operator Exists")
		} else if !isRendered && key == slurmconfig.InstanceTypeLabel && c.nodeSet != nil && c.cluster.Config.Platform.IsGCO() {
			c.fail(c.locate("spec", "nodeSelector", key), slurmconfig.CodeOwnedKey, "the template selects the instance type %s, which would not be checked against the workers' size and pool", secret.Quote(after.NodeSelector[key])).
				Fixf("set instance_type in the node set instead")
		}
	}
	for _, required := range listPodAffinityTerms(before) {
		if !slices.ContainsFunc(listPodAffinityTerms(after), func(term corev1.PodAffinityTerm) bool { return isSemanticallyEqual(term, required) }) {
			c.fail(c.locate("spec", "affinity", "podAffinity"), slurmconfig.CodeOwnedKey, "the template replaces the pod affinity that keeps the workers in one zone, and EFA traffic cannot cross zones").
				Fixf("set zone in the node set, which makes that affinity unnecessary")
		}
	}
	for _, required := range before.Tolerations {
		if !slices.ContainsFunc(after.Tolerations, func(t corev1.Toleration) bool {
			return (t.Effect == "" || t.Effect == required.Effect) && (t.Key == "" || t.Key == required.Key) && (t.Operator == corev1.TolerationOpExists || t.Value == required.Value)
		}) {
			c.fail(c.locate("spec", "tolerations"), slurmconfig.CodePoolMismatch, "tolerations replaces the whole list and omits the taint %s of the pool %s, so the workers would stay pending", required.Key, c.nodeSet.Pool.Name).
				Fixf("tolerate that taint too, or add yours to node_pools.%s.taints", c.nodeSet.Pool.Name)
		}
	}
}

func listPodAffinityTerms(pod *corev1.PodSpec) []corev1.PodAffinityTerm {
	if pod.Affinity == nil || pod.Affinity.PodAffinity == nil {
		return nil
	}
	return pod.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// checkWorker checks that the pod matches the Slurm node that the node set declares.
func (c *templateChecker) checkWorker() {
	const name = slurmconfig.WorkerComponent
	before, after := findContainer(&c.base.Spec, name), findContainer(&c.merged.Spec, name)
	logfileBefore, logfileAfter := findContainer(&c.base.Spec, logfileContainer), findContainer(&c.merged.Spec, logfileContainer)
	for _, list := range [...]struct {
		key                                        string
		before, after, logfileBefore, logfileAfter corev1.ResourceList
	}{
		{"limits", before.Resources.Limits, after.Resources.Limits, logfileBefore.Resources.Limits, logfileAfter.Resources.Limits},
		{"requests", before.Resources.Requests, after.Resources.Requests, logfileBefore.Resources.Requests, logfileAfter.Resources.Requests},
	} {
		for _, size := range workerSizeKeys {
			if declared, actual := list.before[size.resource], list.after[size.resource]; !declared.Equal(actual) {
				c.fail(c.locateInContainer(name, "resources", list.key, string(size.resource)), slurmconfig.CodeConflict,
					"the template sets %s of slurmd to %s, but the Slurm nodes of %s are declared with %s", size.resource, &actual, c.nodeSet.Name, &declared).
					Fixf("set %s in the node set instead", size.key)
			}
			_, wasSet := list.logfileBefore[size.resource]
			if _, isSet := list.logfileAfter[size.resource]; wasSet && !isSet {
				c.fail(c.locateInContainer(logfileContainer, "resources", list.key, string(size.resource)), slurmconfig.CodeOwnedKey,
					"the chart restores %s.%s of a worker's logfile container", list.key, size.resource).Fixf("set a value instead of removing it")
			}
		}
	}
	if pod, own := c.merged.Spec.SecurityContext, after.SecurityContext; own != nil && (isFalse(own.Privileged) || isNonRoot(own.RunAsUser, own.RunAsNonRoot)) {
		c.locateInContainer(name, "securityContext").Warnf(slurmconfig.CodeBlocksJobs, "%s", unprivilegedCause).Fixf("remove privileged, runAsUser and runAsNonRoot")
	} else if pod != nil && isNonRoot(pod.RunAsUser, pod.RunAsNonRoot) && (own == nil || own.RunAsUser == nil) {
		c.locate("spec", "securityContext").Warnf(slurmconfig.CodeBlocksJobs, "%s", unprivilegedCause).Fixf("move runAsUser and runAsNonRoot to your own containers")
	}
	mountedVolumes := map[string]bool{}
	for _, mount := range after.VolumeMounts {
		if mountedVolumes[mount.Name] && c.cluster.Config.DCGM.Enabled && c.nodeSet.GPUs > 0 {
			c.fail(c.locateInContainer(name, "volumeMounts", "name="+mount.Name), slurmconfig.CodeConflict,
				"slurmd mounts the volume %s twice, and with dcgm enabled the chart keeps only one mount", secret.Quote(mount.Name)).Fixf("declare a second volume")
		}
		mountedVolumes[mount.Name] = true
	}
}

const unprivilegedCause = "securityContext removes root privileges from slurmd, which needs them to create cgroups and to run jobs as their users"

func isFalse(value *bool) bool { return value != nil && !*value }

func isNonRoot(user *int64, nonRoot *bool) bool {
	return user != nil && *user != 0 || nonRoot != nil && *nonRoot
}

// workerSizeKeys maps each resource of slurmd that Slurm also tracks to the node set's key.
var workerSizeKeys = [...]struct {
	resource corev1.ResourceName
	key      string
}{
	{corev1.ResourceCPU, "cpu"}, {corev1.ResourceMemory, "memory"}, {slurmconfig.GPUResource, "gpus"},
	{slurmconfig.EFAResource, "efa_interfaces"}, {hugepagesResource, "hugepages"},
}
