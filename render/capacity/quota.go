package capacity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// The objects that GCO creates from the resource_quota of a cdk.json.
const (
	gcoQuotaName = slurmconfig.Namespace + "-quota"
	gcoRangeName = slurmconfig.Namespace + "-limits"
)

// stateClaimName names the claim of Workload.Storage in messages. No volume can have this name.
const stateClaimName = "for the state"

// sourceAnnotation marks the objects of NamespaceLimits, since a manifest can have the same names with other values.
const sourceAnnotation = "gco.io/made-from"

// quotaKeyMapping maps a key of resource_quota to the limit that it sets.
type quotaKeyMapping struct {
	key, object string
	resource    corev1.ResourceName
	value       slurmconfig.Quantity
}

func mapQuotaKeys(q slurmconfig.Quota) []quotaKeyMapping {
	return []quotaKeyMapping{
		{"max_cpu", gcoQuotaName, corev1.ResourceRequestsCPU, q.MaxCPU},
		{"max_memory", gcoQuotaName, corev1.ResourceRequestsMemory, q.MaxMemory},
		{"max_gpu", gcoQuotaName, corev1.DefaultResourceRequestsPrefix + slurmconfig.GPUResource, q.MaxGPU},
		{"max_pods", gcoQuotaName, corev1.ResourcePods, q.MaxPods},
		{"container_max_cpu", gcoRangeName, corev1.ResourceCPU, q.ContainerMaxCPU},
		{"container_max_memory", gcoRangeName, corev1.ResourceMemory, q.ContainerMaxMemory},
		{"container_max_gpu", gcoRangeName, slurmconfig.GPUResource, q.ContainerMaxGPU},
	}
}

// NamespaceLimits returns the ResourceQuota and LimitRange that GCO creates from a cdk.json's resource_quota.
func NamespaceLimits(q slurmconfig.Quota) quota.Limits {
	lists := map[string]corev1.ResourceList{gcoQuotaName: {}, gcoRangeName: {}}
	for _, mapping := range mapQuotaKeys(q) {
		if mapping.value != "" {
			lists[mapping.object][mapping.resource] = mapping.value.Value()
		}
	}
	perContainer := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, Max: lists[gcoRangeName]}
	if q.ContainerMaxGPU != "" {
		// Without an explicit default, Kubernetes gives every container the max.
		perContainer.Default = corev1.ResourceList{slurmconfig.GPUResource: resource.Quantity{}}
	}
	annotations := map[string]string{sourceAnnotation: "resource_quota"}
	return quota.Limits{
		Quotas: []corev1.ResourceQuota{{Name: gcoQuotaName, Annotations: annotations, Spec: corev1.ResourceQuotaSpec{Hard: lists[gcoQuotaName]}}},
		Ranges: []corev1.LimitRange{{Name: gcoRangeName, Annotations: annotations, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{perContainer}}}},
	}
}

// findQuotaKey returns the cdk.json key that sets the limit which v violates, or nil.
func findQuotaKey(limits quota.Limits, v quota.Violation) slurmconfig.Path {
	isFromCDK := func(meta metav1.ObjectMeta) bool {
		return meta.Name == v.Object && meta.Annotations[sourceAnnotation] != ""
	}
	for _, mapping := range mapQuotaKeys(slurmconfig.Quota{}) {
		if mapping.object == v.Object && mapping.resource == v.Resource &&
			(slices.ContainsFunc(limits.Quotas, func(q corev1.ResourceQuota) bool { return isFromCDK(q.ObjectMeta) }) ||
				slices.ContainsFunc(limits.Ranges, func(r corev1.LimitRange) bool { return isFromCDK(r.ObjectMeta) })) {
			return slurmconfig.Path{"resource_quota", mapping.key}
		}
	}
	return nil
}

// CheckQuota checks the rendered workloads and the other objects of cl against limits, and reports each violation at the
// key that causes it. The diagnostics have paths but no positions.
func CheckQuota(cl *slurmconfig.Cluster, workloads []render.Workload, limits quota.Limits) (quota.Report, slurmconfig.Diagnostics) {
	if !cl.IsNormalized() {
		return quota.Report{}, slurmconfig.Diagnostics{diag.Compose(slurmconfig.Diagnostic{
			Severity: slurmconfig.Error, Code: slurmconfig.CodeRequired, Cause: "the Cluster is not normalized", Fix: "use the result of Build, Render or Normalize",
		})}
	}
	pods := make([]quota.Workload, len(workloads))
	for i, w := range workloads {
		pods[i] = quota.Workload{Name: w.Name, Count: w.Count, Pod: w.Pod}
		if w.Storage != "" {
			pods[i].Claims = []quota.Claim{{Name: stateClaimName, Size: w.Storage.Value(), Class: cl.Config.Platform.StorageClass}}
		}
		pods[i].Claims = appendEphemeralClaims(pods[i].Claims, w.Pod)
	}
	var objects []objectGroup
	if limits.HasObjectCounts() {
		objects = countObjects(render.FromCluster(cl))
	}
	for _, group := range objects {
		pods = append(pods, quota.Workload{Name: group.origin, Count: 1, Objects: group.counts})
	}
	c := quotaChecker{cl, workloads, objects, quota.Fit(pods, limits)}
	var ds slurmconfig.Diagnostics
	suggestMaxNodes := sync.OnceValue(c.suggestMaxNodes)
	for _, v := range c.report.Violations {
		if d, isObjectCount := c.describeObjectExcess(v); isObjectCount {
			ds = append(ds, d)
			continue
		}
		d := slurmconfig.Diagnostic{Severity: slurmconfig.Error, Code: slurmconfig.CodePodRefused, Cause: v.Message, Fix: "change " + v.Object}
		if path := findQuotaKey(limits, v); path != nil {
			d.Fix, d.Related = "raise "+path.String(), []slurmconfig.Related{{Path: path, Message: "the limit is set here"}}
		}
		if v.Object == "" {
			d.Fix = "correct the resources in the pod template"
		}
		if v.Kind == quota.OverQuota {
			d.Code, d.Path, d.Cause = slurmconfig.CodeQuotaExceeded, slurmconfig.BlockPath("partitions"), "with every node set at max_nodes, "+v.Message
			if controlPlane := c.report.UsedFrom(v.Total, len(cl.NodeSets)); controlPlane.Cmp(v.Limit) > 0 {
				d.Fix += ", since the control plane alone exceeds it"
			} else {
				d.Fix += ", or " + suggestMaxNodes()
			}
		} else if d.Path = c.findSizeKey(v); len(d.Path) > len(workloads[v.Workload].Path) && v.Object != "" {
			d.Fix += ", or change " + d.Path[len(d.Path)-1]
		}
		ds = append(ds, diag.Compose(d))
	}
	return c.report, append(ds, c.checkHelmHistory()...)
}

// appendEphemeralClaims appends the claims that Kubernetes creates for the pod's ephemeral volumes.
func appendEphemeralClaims(claims []quota.Claim, pod *corev1.PodSpec) []quota.Claim {
	for i := range pod.Volumes {
		if volume := &pod.Volumes[i]; volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
			spec := &volume.Ephemeral.VolumeClaimTemplate.Spec
			claims = append(claims, quota.Claim{Name: volume.Name, Size: spec.Resources.Requests[corev1.ResourceStorage], Class: *cmp.Or(spec.StorageClassName, new(""))})
		}
	}
	return claims
}

type quotaChecker struct {
	cluster   *slurmconfig.Cluster
	workloads []render.Workload
	// objects follow workloads in the indexes of report.
	objects []objectGroup
	report  quota.Report
}

// findSizeKey returns the key that sets the amount which v rejects, or else the path of its workload.
func (c quotaChecker) findSizeKey(v quota.Violation) slurmconfig.Path {
	path := c.workloads[v.Workload].Path
	if v.Claim == stateClaimName && path[len(path)-1] == "controller" {
		return path.Key("state_storage_size")
	} else if v.Claim == stateClaimName {
		return path.Key("storage_size")
	}
	key, hasKey := map[corev1.ResourceName]string{
		corev1.ResourceCPU: "cpu", corev1.ResourceMemory: "memory", slurmconfig.GPUResource: "gpus", slurmconfig.EFAResource: "efa_interfaces",
		corev1.ResourceHugePagesPrefix + "2Mi": "hugepages",
	}[v.Resource]
	template := c.findTemplate(v.Workload)
	isInvalidPod := v.Object == "" && template != nil // no quota or LimitRange is involved
	if hasKey && !isInvalidPod && v.Workload < len(c.cluster.NodeSets) && (v.Container == "" || v.Container == slurmconfig.WorkerComponent) {
		return path.Key(key)
	}
	if template != nil {
		return template
	}
	return path
}

// findTemplate returns the path of the most specific pod template of a workload, or nil.
func (c quotaChecker) findTemplate(workload int) slurmconfig.Path {
	path, templates := c.workloads[workload].Path, &c.cluster.Config.PodTemplates
	if workload < len(c.cluster.NodeSets) {
		if c.cluster.NodeSets[workload].PodTemplate != "" {
			return path.Key("pod_template")
		} else if templates.Workers != "" {
			return slurmconfig.BlockPath("pod_templates", "workers")
		}
		return nil
	}
	own, hasTemplates := map[string]slurmconfig.RawObject{
		slurmconfig.ControllerComponent: templates.Controller, slurmconfig.RestAPIComponent: templates.RestAPI,
		slurmconfig.AccountingComponent: templates.Accounting, slurmconfig.LoginComponent: templates.Login,
	}[c.workloads[workload].Pod.Containers[0].Name]
	if own != "" {
		return slurmconfig.BlockPath("pod_templates", path[len(path)-1])
	} else if hasTemplates && templates.ControlPlane != "" {
		return slurmconfig.BlockPath("pod_templates", "control_plane")
	}
	return nil
}

const reduceNodeSetsFix = "reduce the number or size of the node sets"

// suggestMaxNodes lists changes to a single max_nodes, each of which makes every total fit.
func (c quotaChecker) suggestMaxNodes() string {
	const maxChoices = 3
	var choices []string
	for i := 0; i < len(c.cluster.NodeSets) && len(choices) < maxChoices; i++ {
		w := &c.workloads[i]
		if maxCount, _ := c.report.MaxPodCount(i); 0 < maxCount && maxCount < w.Count && c.usesEveryExceededTotal(i) {
			choice := fmt.Sprintf("of %s from %d to %d", w.Name, w.Count, maxCount)
			if maxCount < c.cluster.NodeSets[i].MinNodes {
				choice += " (and its min_nodes)"
			}
			choices = append(choices, choice)
		}
	}
	if len(choices) == 0 {
		return reduceNodeSetsFix
	}
	return "lower max_nodes " + strings.Join(choices, " or ")
}

func (c quotaChecker) usesEveryExceededTotal(workload int) bool {
	for i, total := range c.report.Totals {
		if share := c.report.Share(i, workload); total.Exceeded() && share.IsZero() {
			return false
		}
	}
	return true
}
