package render

import (
	"maps"
	"math"
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// checkPodValidity applies the API server's most frequently violated rules to the merged pod. Helm
// succeeds for such a pod, and only the operator's log shows that it cannot be created.
func (c *templateChecker) checkPodValidity() {
	pod := &c.merged.Spec
	c.checkLabels(c.merged.Labels, true, "metadata", "labels")
	c.checkLabels(c.merged.Annotations, false, "metadata", "annotations")
	c.checkLabels(pod.NodeSelector, true, "spec", "nodeSelector")
	if name := pod.ServiceAccountName; name != "" {
		c.checkSyntax(name, content.IsDNS1123Subdomain, "a ServiceAccount's name", func() diag.Reporter { return c.locate("spec", "serviceAccountName") })
	}

	volumeNames, volumeByClaim := slinky.DescribePod(c.ref.main.name).Volumes, map[string]string{}
	for _, volume := range pod.Volumes {
		locate := func() diag.Reporter { return c.locate("spec", "volumes", "name="+volume.Name) }
		volumeNames = append(volumeNames, volume.Name)
		c.checkSyntax(volume.Name, content.IsDNS1123Label, "a volume's name", locate)
		if count := countSetFields(reflect.ValueOf(volume.VolumeSource)); count > 1 {
			c.fail(locate(), slurmconfig.CodeConflict, "the volume %s has %d sources", secret.Quote(volume.Name), count).Fixf("keep one")
		}
		if claim := volume.PersistentVolumeClaim; claim != nil {
			if other := volumeByClaim[claim.ClaimName]; other != "" {
				c.fail(c.locate("spec", "volumes"), slurmconfig.CodeConflict, "the volumes %s and %s use the same claim, so the pod would never start", secret.Quote(other), secret.Quote(volume.Name)).
					Fixf("mount one volume twice")
			}
			volumeByClaim[claim.ClaimName] = volume.Name
		}
	}

	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		c.checkContainerValidity(&container, volumeNames)
	}
}

func (c *templateChecker) checkContainerValidity(container *corev1.Container, volumeNames []string) {
	name := container.Name
	c.checkSyntax(name, content.IsDNS1123Label, "a container's name", func() diag.Reporter { return c.locateInContainer(name, "name") })
	if container.Image == "" {
		at := c.locateInContainer(name, "name").Suggest(name, func() []string { return []string{c.ref.main.name, c.ref.helper.name} })
		c.fail(at, slurmconfig.CodeRequired, "the %s pod has no container named %s, and a new container requires an image", c.ref.main.name, secret.Quote(name)).Fixf("add image, or correct the name")
	}
	volumeByMountPath := map[string]string{}
	for _, mount := range container.VolumeMounts {
		mountPath := path.Clean(mount.MountPath) // the merge key is the literal path
		if other, isMounted := volumeByMountPath[mountPath]; isMounted {
			c.fail(c.locateInContainer(name, "volumeMounts"), slurmconfig.CodeMountClash, "the volumes %s and %s are both mounted at %s, so one hides the other",
				secret.Quote(other), secret.Quote(mount.Name), secret.Quote(mountPath)).Fixf("choose another mountPath")
		}
		volumeByMountPath[mountPath] = mount.Name
		if !slices.Contains(volumeNames, mount.Name) {
			at := c.locateInContainer(name, "volumeMounts", "mountPath="+mount.MountPath, "name").Suggest(mount.Name, func() []string { return volumeNames })
			c.fail(at, slurmconfig.CodeUnknownReference, "the %s pod has no volume named %s", c.ref.main.name, secret.Quote(mount.Name)).Fixf("add it to spec.volumes")
		}
	}
	for _, variable := range container.Env {
		if variable.Value != "" && variable.ValueFrom != nil {
			c.fail(c.locateInContainer(name, "env", "name="+variable.Name), slurmconfig.CodeConflict, "the variable %s has both value and valueFrom", secret.Quote(variable.Name)).Fixf("set one of them to null")
		} else if secret.FindCredential(variable.Name+"="+variable.Value, true) > 0 {
			c.locateInContainer(name, "env", "name="+variable.Name, "name").Warnf(slurmconfig.CodeExposedSecret,
				"the value of %s is a password or token, and a pod is readable without access to Secrets", secret.Quote(variable.Name)).Fixf("use valueFrom.secretKeyRef")
		}
	}
	for _, port := range container.Ports {
		if port.ContainerPort < 1 || port.ContainerPort > math.MaxUint16 {
			c.fail(c.locateInContainer(name, "ports"), slurmconfig.CodeInvalidValue, "containerPort is %d", port.ContainerPort).Fixf("use a port from 1 to %d", math.MaxUint16)
		}
	}
	for _, claim := range container.Resources.Claims {
		if !slices.ContainsFunc(c.merged.Spec.ResourceClaims, func(declared corev1.PodResourceClaim) bool { return declared.Name == claim.Name }) {
			c.fail(c.locateInContainer(name, "resources", "claims", "name="+claim.Name), slurmconfig.CodeUnknownReference, "the pod has no resource claim named %s", secret.Quote(claim.Name)).
				Fixf("add it to spec.resourceClaims")
		}
	}
	for key, list := range [...]corev1.ResourceList{container.Resources.Requests, container.Resources.Limits} {
		for _, resource := range slices.Sorted(maps.Keys(list)) {
			locate := func() diag.Reporter {
				return c.locateInContainer(name, "resources", [...]string{"requests", "limits"}[key], string(resource))
			}
			standard := []string{"cpu", "memory", "ephemeral-storage"}
			request := container.Resources.Requests[resource]
			switch limit, hasLimit := container.Resources.Limits[resource]; {
			case !strings.Contains(string(resource), "/") && !strings.HasPrefix(string(resource), corev1.ResourceHugePagesPrefix) && !slices.Contains(standard, string(resource)):
				c.fail(locate(), slurmconfig.CodeUnknownKey, "Kubernetes has no resource named %s", secret.Quote(string(resource))).
					Fixf("use %s, or a name with a domain such as nvidia.com/gpu", strings.Join(standard, ", "))
			case key == 0 && hasLimit && request.Cmp(limit) > 0 && c.valid:
				c.fail(c.locateInContainer(name, "resources"), slurmconfig.CodeConflict, "the container %s requests %s of %s, which is above its limit of %s", name, &request, resource, &limit).
					Fixf("set both requests.%[1]s and limits.%[1]s", resource)
			}
		}
	}
}

func (c *templateChecker) checkLabels(labels map[string]string, checkValues bool, steps ...string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		locate := func() diag.Reporter { return c.locate(append(steps, key)...) }
		if c.checkSyntax(key, content.IsLabelKey, "a label or annotation key", locate); checkValues {
			c.checkSyntax(labels[key], content.IsLabelValue, "a label value", locate)
		}
	}
}

func (c *templateChecker) checkSyntax(value string, validate func(string) []string, noun string, locate func() diag.Reporter) {
	if problems := validate(value); len(problems) > 0 {
		rule, _, _ := strings.Cut(problems[0], " (e.g.")
		c.fail(locate(), slurmconfig.CodeInvalidName, "%s is not valid as %s: %s", secret.Quote(value), noun, rule)
	}
}

func countSetFields(value reflect.Value) (count int) {
	for i := range value.NumField() {
		if !value.Field(i).IsZero() {
			count++
		}
	}
	return count
}
