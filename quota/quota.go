// Package quota checks whether a Kubernetes namespace admits a set of pods.
//
// [Fit] follows the API server's admission order: a missing request defaults to the limit,
// LimitRanges supply the remaining defaults and enforce their bounds, and the sum of all pods is
// compared with the ResourceQuotas. The namespace is assumed to contain no other objects.
package quota

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A Workload is a number of identical pods. All workloads run concurrently.
type Workload struct {
	// Name identifies the workload in messages.
	Name string
	// Count is the number of pods. A workload with Count 0 has no violations.
	Count int
	// Pod is not modified. It is nil for a workload that has only claims or Objects.
	Pod *corev1.PodSpec
	// Claims are created once for each pod, like a StatefulSet's volumeClaimTemplates.
	Claims []Claim
	// Objects counts the other objects of each replica by their quota key, such as count/secrets or
	// services.loadbalancers. A key that no workload has is reported as unchecked.
	Objects map[corev1.ResourceName]int
}

// A Claim is a PersistentVolumeClaim.
type Claim struct {
	// Name identifies the claim in messages.
	Name string
	// Size is the requested storage.
	Size resource.Quantity
	// Class is the StorageClass; "" is the cluster's default class.
	Class string
}

// Limits are the objects that restrict a namespace. The zero value admits every valid pod.
type Limits struct {
	Quotas []corev1.ResourceQuota
	Ranges []corev1.LimitRange
}

// Fit checks workloads against limits. It modifies neither. Pods that share their ResourceList
// maps are evaluated once.
func Fit(workloads []Workload, limits Limits) Report {
	a := admission{usageByShape: map[string]*podUsage{}}
	a.addRanges(limits.Ranges)
	a.addQuotas(limits.Quotas, workloads)
	a.report.workloads = make([]workloadResult, len(workloads))
	a.report.shares = make([]resource.Quantity, len(workloads)*len(a.counters))
	for i := range workloads {
		a.admitWorkload(i, &workloads[i])
	}
	a.checkTotals()
	return a.report
}

// PodRequests returns what the scheduler reserves for spec in a namespace without LimitRanges.
func PodRequests(spec *corev1.PodSpec) corev1.ResourceList {
	if spec == nil {
		return nil
	}
	a := admission{counters: []usageCounter{{measure: measureRequests}}}
	return a.admitPod(spec).requests
}
