package render

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/kubedecode"
	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// maxTemplateListLength bounds the cost of a strategic merge, which is quadratic in a list's length.
const maxTemplateListLength = 256

// A podTemplate is a decoded entry of pod_templates, or a node set's pod_template.
type podTemplate struct {
	root  tree.Node
	patch corev1.PodTemplateSpec
	at    diag.Reporter
	valid bool
	// isShared is set for control_plane, whose containers each apply to the pods that have them.
	isShared bool
}

// decodeTemplate returns nil for an unset template.
func decodeTemplate(text slurmconfig.RawObject, at diag.Reporter) *podTemplate {
	if text == "" {
		return nil
	}
	t := &podTemplate{root: spec.ParseRawObject(string(text)), at: at}
	if podSpec := t.root.Get("spec"); podSpec != nil { // encoding/json writes containers: null for a PodSpec that has none
		podSpec.Children = slices.DeleteFunc(podSpec.Children, func(n tree.Node) bool { return n.Key == "containers" && n.Kind == tree.Null })
	}
	t.valid = kubedecode.DecodePatch(&t.root, &t.patch, at) && checkListLengths(&t.root, at)
	return t
}

func checkListLengths(n *tree.Node, at diag.Reporter) (valid bool) {
	if n.Kind == tree.List && len(n.Children) > maxTemplateListLength {
		at.Errorf(slurmconfig.CodeTooLarge, "the list has %d items, and the limit is %d", len(n.Children), maxTemplateListLength)
		return false
	}
	for i := range n.Children {
		childAt := at.Key(n.Children[i].Key)
		if n.Kind == tree.List {
			childAt = at.Index(i)
		}
		if !checkListLengths(&n.Children[i], childAt) {
			return false
		}
	}
	return true
}

// usesPodTemplates reports whether c has any template, even for a disabled pod.
func usesPodTemplates(c *slurmconfig.Config) bool {
	found := c.PodTemplates != slurmconfig.PodTemplates{}
	for i := range c.NodeSets {
		found = found || c.NodeSets[i].PodTemplate != ""
	}
	for i := range c.Partitions {
		found = found || c.Partitions[i].PodTemplate != ""
	}
	return found
}

// applyPodTemplates merges the templates into v, and reports to collector. A pod with an invalid template is unchanged.
func (v *Values) applyPodTemplates(cl *slurmconfig.Cluster, collector *diag.Collector) {
	c := cl.Config
	decodeKey := func(text slurmconfig.RawObject, key string) *podTemplate {
		return decodeTemplate(text, collector.At("pod_templates", key))
	}
	controlPlane := decodeKey(c.PodTemplates.ControlPlane, "control_plane")
	if controlPlane != nil {
		controlPlane.isShared = true
	}
	applyToControlPlane := func(isRendered bool, ref podRef, text slurmconfig.RawObject, key string) bool {
		t := decodeKey(text, key)
		if t != nil && t.valid && !isRendered {
			t.at.Warnf(slurmconfig.CodeNoEffect, "pod_templates.%s is set, but the release runs no %s pod", key, ref.main.name).Fixf("remove the template")
		}
		return isRendered && applyTemplates(cl, ref, nil, controlPlane, t)
	}
	applyToControlPlane(!c.ExternalController(), v.refController(), c.PodTemplates.Controller, "controller")
	applyToControlPlane(true, v.refRestAPI(), c.PodTemplates.RestAPI, "restapi")
	applyToControlPlane(c.RunsSlurmdbd(), v.refAccounting(), c.PodTemplates.Accounting, "accounting")

	// The chart merges a login set over its defaults, which would restore a removed limit.
	login, defaults := v.LoginSets[c.Platform.LoginSetKey()], v.LoginSetDefaults
	login.Login.Resources, login.InitConf.Resources = defaults.Login.Resources, defaults.InitConf.Resources
	v.LoginSetDefaults.Login.Resources, v.LoginSetDefaults.InitConf.Resources = Resources{}, Resources{}
	if applyToControlPlane(c.Login.Enabled, v.refLogin(&login), c.PodTemplates.Login, "login") {
		v.LoginSets[c.Platform.LoginSetKey()] = login
	} else {
		v.LoginSetDefaults = defaults
	}

	workers, templateByMachine := decodeKey(c.PodTemplates.Workers, "workers"), map[*slurmconfig.Machine]*podTemplate{}
	for i := range c.NodeSets {
		set := &c.NodeSets[i]
		templateByMachine[&set.Machine] = decodeTemplate(set.PodTemplate, collector.At("node_sets", set.Name, "pod_template"))
	}
	for i := range c.Partitions {
		p := &c.Partitions[i]
		templateByMachine[&p.Machine] = decodeTemplate(p.PodTemplate, collector.At("partitions", p.Name, "pod_template"))
	}
	for i := range cl.NodeSets {
		w := &cl.NodeSets[i]
		applyTemplates(cl, v.refWorker(v.NodeSets[w.Name]), w, workers, templateByMachine[w.Machine])
	}
}

// applyTemplates merges the templates that are not nil into ref, and reports whether it did. nodeSet is nil unless ref is a worker.
func applyTemplates(cl *slurmconfig.Cluster, ref podRef, nodeSet *slurmconfig.ResolvedNodeSet, templates ...*podTemplate) bool {
	templates = slices.DeleteFunc(templates, func(t *podTemplate) bool { return t == nil })
	if len(templates) == 0 || slices.ContainsFunc(templates, func(t *podTemplate) bool { return !t.valid }) {
		return false
	}
	base := &corev1.PodTemplateSpec{Labels: ref.metadata.Labels, Annotations: ref.metadata.Annotations, Spec: ref.buildSpec()}
	checker := templateChecker{cluster: cl, ref: ref, nodeSet: nodeSet, templates: templates, base: base, merged: base, valid: true}
	for _, t := range templates {
		checker.checkPatch(t)
		merged, err := t.mergeOver(checker.merged)
		if err != nil {
			t.at.Errorf(slurmconfig.CodeInvalidValue, "the strategic merge of the template fails: %v", err)
			return false
		}
		checker.merged = merged
	}
	if checker.checkMergedPod(); checker.valid {
		ref.storeTemplate(checker.merged)
	}
	return checker.valid
}

func (t *podTemplate) mergeOver(base *corev1.PodTemplateSpec) (*corev1.PodTemplateSpec, error) {
	root := t.root
	if t.isShared {
		root = root.ResolveAllPlain() // a deep copy
		for _, key := range [...]string{"containers", "initContainers"} {
			if list := root.Get("spec").Get(key); list != nil {
				list.Children = slices.DeleteFunc(list.Children, func(item tree.Node) bool {
					name := item.Get("name")
					return name != nil && isControlPlaneContainer(name.Text) && findContainer(&base.Spec, name.Text) == nil
				})
			}
		}
	}
	patch, err := root.EncodeJSON()
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(base)
	if err != nil {
		return nil, err
	}
	merged := &corev1.PodTemplateSpec{}
	if data, err = strategicpatch.StrategicMergePatch(data, patch, merged); err != nil {
		return nil, err
	}
	return merged, json.Unmarshal(data, merged)
}

func isControlPlaneContainer(name string) bool {
	switch name {
	case slurmconfig.ControllerComponent, slurmconfig.RestAPIComponent, slurmconfig.AccountingComponent, slurmconfig.LoginComponent,
		logfileContainer, initconfContainer, homeInitContainer, accountsComponent:
		return true
	}
	return false
}

func findContainer(pod *corev1.PodSpec, name string) *corev1.Container {
	for _, containers := range [...][]corev1.Container{pod.Containers, pod.InitContainers} {
		if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
			return &containers[i]
		}
	}
	return nil
}

// findReporter follows steps from the template's root as far as it can. A step is a key, or KEY=VALUE for a list's item.
func (t *podTemplate) findReporter(steps []string) (at diag.Reporter, depth int) {
	n, at := &t.root, t.at
	for _, step := range steps {
		if key, value, _ := strings.Cut(step, "="); n.Kind == tree.List {
			i := slices.IndexFunc(n.Children, func(item tree.Node) bool { return item.Get(key) != nil && item.Get(key).Text == value })
			if i < 0 {
				break
			}
			n, at = &n.Children[i], at.Index(i)
		} else if n = n.Get(step); n != nil {
			at = at.Key(step)
		} else {
			break
		}
		depth++
	}
	return at, depth
}

// newAuxiliaryPod returns the placement of a pod that the release runs besides the operator's, such as a Job.
// It takes only the placement from pod_templates.control_plane, since a sidecar would keep a Job from completing.
func newAuxiliaryPod(c *slurmconfig.Config) Pod {
	pod := newSystemNodePod(&c.Platform, "")
	if t := decodeTemplate(c.PodTemplates.ControlPlane, new(diag.Collector).At()); t != nil && t.valid {
		if merged, err := t.mergeOver(&corev1.PodTemplateSpec{Spec: pod.toPodSpec(nil, corev1.Container{})}); err == nil {
			pod.NodeSelector, pod.Affinity, pod.Tolerations = merged.Spec.NodeSelector, merged.Spec.Affinity, merged.Spec.Tolerations
		}
	}
	return pod
}
