package render

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

const linux = string(corev1.Linux)

// newObjectLabels identifies the objects that are added to the chart's.
func newObjectLabels(p *slurmconfig.Platform) map[string]string {
	labels := map[string]string{slurmconfig.PartOfLabel: slurmconfig.PartOfValue}
	if p.IsGCO() {
		labels["project"] = "gco"
	}
	return labels
}

// newObjectMeta returns the metadata of an extra object, named after the release.
func newObjectMeta(p *slurmconfig.Platform, nameSuffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: p.ObjectName(nameSuffix), Namespace: p.Namespace, Labels: newObjectLabels(p)}
}

// newSystemNodePod returns the placement of a control plane pod. On GCO it excludes spot instances,
// and the workers' pools so that those can scale to zero.
func newSystemNodePod(p *slurmconfig.Platform, priorityClass string) Pod {
	if !p.IsGCO() {
		return Pod{NodeSelector: map[string]string{corev1.LabelOSStable: linux}, PriorityClassName: priorityClass}
	}
	outsidePools := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: slurmconfig.NodePoolLabel, Operator: corev1.NodeSelectorOpDoesNotExist}}}
	return Pod{
		NodeSelector: map[string]string{corev1.LabelOSStable: linux, corev1.LabelArchStable: "amd64", slurmconfig.CapacityTypeLabel: string(slurmconfig.CapacityOnDemand)},
		Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{outsidePools}},
		}},
		PriorityClassName: priorityClass,
	}
}

// newDoNotDisruptMetadata prevents GCO's Karpenter from evicting a pod to consolidate nodes.
func newDoNotDisruptMetadata(p *slurmconfig.Platform) Metadata {
	if !p.IsGCO() {
		return Metadata{}
	}
	return Metadata{Annotations: map[string]string{"karpenter.sh/do-not-disrupt": "true"}}
}

func newSidecarImage(p *slurmconfig.Platform) Image {
	if !p.IsGCO() {
		return Image{Repository: "docker.io/library/alpine", Tag: slurmconfig.SidecarImageTag}
	}
	return Image{Repository: slurmconfig.SidecarImageRepository, Tag: slurmconfig.SidecarImageTag}
}

// renderService applies annotations over those that select the load balancer's scheme on GCO.
func renderService(p *slurmconfig.Platform, kind slurmconfig.Service, allowedCIDRs []string, annotations []slurmconfig.KeyValue) ServiceValues {
	const prefix = "service.beta.kubernetes.io/aws-load-balancer-"
	values := ServiceValues{Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, LoadBalancerSourceRanges: allowedCIDRs}}
	var scheme []slurmconfig.KeyValue
	switch kind {
	case slurmconfig.ServiceLoadBalancer:
		scheme = []slurmconfig.KeyValue{{Key: prefix + "scheme", Value: "internet-facing"}}
	case slurmconfig.ServiceInternalLoadBalancer:
		// AWS's older controller reads only the second annotation, and defaults to internet-facing.
		scheme = []slurmconfig.KeyValue{{Key: prefix + "scheme", Value: "internal"}, {Key: prefix + "internal", Value: "true"}}
	case slurmconfig.ServiceNodePort:
		values.Spec.Type = corev1.ServiceTypeNodePort
	default:
		values.Spec.Type = corev1.ServiceTypeClusterIP
	}
	if p.IsGCO() {
		annotations = append(scheme, annotations...)
	}
	values.Metadata.Annotations = indexByName(annotations)
	return values
}
