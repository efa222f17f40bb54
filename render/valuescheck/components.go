package valuescheck

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// component is a group of identical pods that the operator creates.
type component struct {
	value
	// name is the key of a set, and title names the pods in messages.
	name, title string
	replicas    int
	// pod has the daemon's container first. Each container of the operator is named after its key.
	pod corev1.PodSpec
	// mountPaths are where the daemon's container mounts the user's volumes.
	mountPaths []string
}

func (p *component) container() *corev1.Container { return &p.pod.Containers[0] }

// image returns the image key of the daemon's container.
func (p *component) image() value { return p.get(p.container().Name, "image") }

// hasDefaultImage reports whether the daemon runs Slinky's image, without additions such as pyxis.
func (p *component) hasDefaultImage() bool {
	repository, _, _ := strings.Cut(strings.Replace(p.container().Image, "@", ":", 1), ":")
	return repository == "ghcr.io/slinkyproject/"+p.container().Name
}

func (c *checker) readComponents() {
	google := c.root.get("vendor", "google")
	c.hasVendorPatch = google.get("a3mega").isTrue() || google.get("a3ultra").isTrue()
	if v := c.root.get("controller"); !v.get("external").isTrue() {
		c.controller = c.readComponent(v, "the controller", "slurmctld")
		c.addInitContainer(c.controller, "logfile", true)
		if reconfigure := v.get("reconfigure"); v.get("inplaceReconfigure").toString() == "true" {
			c.addInitContainer(c.controller, "reconfigure", true)
		} else {
			c.readContainer(reconfigure, "reconfigure") // the chart still renders it
		}
		if c.controller.replicas = 1; c.chart.BackupControllers && v.get("ha", "enabled").isTrue() {
			c.controller.replicas += max(1, v.get("ha", "backups").toInt())
		}
	}
	if v := c.root.get("accounting"); v.get("enabled").isTrue() && !v.get("external").isTrue() {
		c.accounting = c.readComponent(v, "slurmdbd", "slurmdbd")
		c.accounting.replicas = 1
	}
	c.restAPI = c.readComponent(c.root.get("restapi"), "the REST API", "slurmrestd")
	for name, v := range c.root.get("loginsets").iterateMembers() {
		if v.get("enabled").isTrue() {
			set := c.readComponent(v, "login set "+secret.Quote(name), "login")
			set.name, c.loginSets = name, append(c.loginSets, set)
			c.addInitContainer(set, "initconf", false)
		}
	}
	for name, v := range c.root.get("nodesets").iterateMembers() {
		if v.get("enabled").isTrue() {
			set := c.readComponent(v, "node set "+secret.Quote(name), "slurmd")
			set.name, c.nodeSets = name, append(c.nodeSets, set)
			c.addInitContainer(set, "logfile", true)
		}
	}
}

func (c *checker) readComponent(v value, title, containerKey string) *component {
	p := &component{value: v, title: title, replicas: v.get("replicas").toInt()}
	if podSpec := v.get("podSpec"); podSpec.hasKind(tree.Object) {
		p.pod = decode[corev1.PodSpec](c, podSpec, diag.Error, isOpaque)
	}
	// The operator merges a container of the same name into its own.
	daemon := c.readContainer(v.get(containerKey), containerKey)
	mounts := daemon.VolumeMounts
	isDaemon := func(other corev1.Container) bool { return other.Name == containerKey }
	for _, other := range collections.Filter(p.pod.Containers, isDaemon) {
		daemon.Image, mounts = cmp.Or(other.Image, daemon.Image), slices.Concat(mounts, other.VolumeMounts)
	}
	p.mountPaths = collections.Map(mounts, func(mount corev1.VolumeMount) string { return mount.MountPath })
	p.pod.Containers = slices.Insert(slices.DeleteFunc(p.pod.Containers, isDaemon), 0, daemon)
	return p
}

func (c *checker) addInitContainer(p *component, key string, isSidecar bool) {
	container := c.readContainer(p.get(key), key)
	if isSidecar {
		container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
	others := slices.DeleteFunc(p.pod.InitContainers, func(other corev1.Container) bool { return other.Name == key })
	p.pod.InitContainers = slices.Insert(others, 0, container)
}

func (c *checker) readContainer(v value, name string) (container corev1.Container) {
	if v.hasKind(tree.Object) {
		fields := *v.node
		fields.Children = slices.DeleteFunc(slices.Clone(fields.Children), func(n tree.Node) bool { return n.Key == "image" })
		container = decode[corev1.Container](c, value{&fields, v.at}, diag.Error, isOpaque)
	}
	container.Image = readImage(v.get("image"))
	container.Name = name
	return container
}

// readImage returns the reference that the chart builds from a string, or from a repository and a digest or tag.
func readImage(v value) string {
	if !v.hasKind(tree.Object) {
		if !v.hasKind(tree.String) || !v.isTrue() {
			v.at.Errorf(diag.CodeRequired, "the chart requires an image").Fixf("set a reference, or a mapping with repository and tag")
		}
		return v.toString()
	}
	parts := []string{"repository", "tag", "digest"}
	for name, member := range v.iterateMembers() {
		if !slices.Contains(parts, name) {
			member.at.Suggest(name, func() []string { return parts }).Warnf(diag.CodeUnknownKey, "the chart ignores the key %s of an image", secret.Quote(name))
		}
	}
	separator, versionKey := ":", "tag"
	if v.get("digest").isTrue() {
		separator, versionKey = "@", "digest"
	}
	for _, key := range [...]string{"repository", versionKey} {
		if part := v.get(key); part.toString() == "" {
			part.at.Errorf(diag.CodeRequired, "the chart requires the image's %s", key).Fixf("set %s", key)
		} else if !part.hasKind(tree.String) {
			part.at.Errorf(slurmconfig.CodeWrongType, "%s is not a string, so the chart writes an invalid image reference", key).Fixf("put the value in quotes")
		}
	}
	return v.get("repository").toString() + separator + v.get(versionKey).toString()
}
