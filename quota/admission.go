package quota

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// An admission is the state of one call of Fit.
type admission struct {
	containerBounds, podBounds, claimBounds []bound
	defaultRequests, defaultLimits          containerDefaults
	counters                                []usageCounter // parallel to report.Totals
	report                                  Report

	usageByShape map[string]*podUsage // only shapes without violations
	shapeKey     []byte               // reused buffer

	workloadIndex int
	workloadName  string
}

func (a *admission) admitWorkload(index int, w *Workload) {
	a.workloadIndex, a.workloadName = index, w.Name
	firstViolation := len(a.report.Violations)
	shares := a.report.listShares(index)
	if w.Pod != nil {
		a.countPod(w.Pod, a.admitPodShape(w.Pod), shares)
	}
	if w.Objects != nil {
		a.countObjects(w.Objects, shares)
	}
	for i := range w.Claims {
		a.admitClaim(&w.Claims[i], shares)
	}

	// Violations are found in map iteration order, which is random.
	violations := a.report.Violations[firstViolation:]
	slices.SortStableFunc(violations, func(x, y Violation) int { return cmp.Compare(x.Resource, y.Resource) })
	count := max(w.Count, 0)
	a.report.workloads[index] = workloadResult{count: count, rejected: len(violations) > 0}
	if count == 0 {
		a.report.Violations = a.report.Violations[:firstViolation]
	}
	for i, share := range shares {
		a.report.Totals[i].Used.Add(multiply(share, count))
	}
}

// admitPodShape calls admitPod once for each distinct valid shape: a large cluster has many
// node sets but few shapes.
func (a *admission) admitPodShape(pod *corev1.PodSpec) *podUsage {
	a.shapeKey = appendShapeKey(a.shapeKey[:0], pod)
	usage := a.usageByShape[string(a.shapeKey)]
	if usage == nil {
		violationCount := len(a.report.Violations)
		if usage = a.admitPod(pod); len(a.report.Violations) == violationCount {
			a.usageByShape[string(a.shapeKey)] = usage
		}
	}
	return usage
}

// appendShapeKey identifies the fields of pod that admitPod reads. It identifies a ResourceList by
// its address, since reading the contents costs a third as much as admitPod.
func appendShapeKey(key []byte, pod *corev1.PodSpec) []byte {
	appendLists := func(lists ...corev1.ResourceList) {
		for _, list := range lists {
			key = binary.LittleEndian.AppendUint64(key, uint64(reflect.ValueOf(list).Pointer()))
		}
	}
	for _, containers := range [...][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			c := &containers[i]
			if key = append(append(key, c.Name...), ':'); c.RestartPolicy != nil {
				key = append(key, *c.RestartPolicy...)
			}
			appendLists(c.Resources.Requests, c.Resources.Limits)
		}
		key = append(key, '|')
	}
	if appendLists(pod.Overhead); pod.Resources != nil {
		appendLists(pod.Resources.Requests, pod.Resources.Limits)
	}
	return key
}

func (a *admission) admitClaim(claim *Claim, shares []resource.Quantity) {
	target := subject{claim: claim}
	if claim.Size.Sign() <= 0 {
		a.reject(target, Violation{Kind: Invalid, Resource: corev1.ResourceStorage}, "must request more than 0 bytes")
	}
	if len(a.claimBounds) > 0 {
		size := corev1.ResourceList{corev1.ResourceStorage: claim.Size}
		a.enforceBounds(a.claimBounds, &corev1.ResourceRequirements{Requests: size, Limits: size}, target)
	}
	wholeBytes := claim.Size
	wholeBytes.RoundUp(0)
	a.countClaim(claim, wholeBytes, shares)
}
