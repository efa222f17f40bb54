package quota

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const quotaKind = "ResourceQuota"

// A usageCounter defines what counts toward one Total.
type usageCounter struct {
	spec    *corev1.ResourceQuotaSpec
	measure measure
	// name is the key in Workload.Objects, the resource of requests and limits, or the StorageClass of claims and storage ("" is every class).
	name string
	// skippedDefaultClass is set when a claim of the default class, which may be name, was not counted.
	skippedDefaultClass bool
}

func (a *admission) addQuotas(quotas []corev1.ResourceQuota, workloads []Workload) {
	sorted, keyCount := make([]*corev1.ResourceQuota, 0, 4), 0
	for i := range quotas {
		sorted = append(sorted, &quotas[i])
		keyCount += len(quotas[i].Spec.Hard)
	}
	slices.SortStableFunc(sorted, func(x, y *corev1.ResourceQuota) int { return cmp.Compare(x.Name, y.Name) })
	a.counters, a.report.Totals = make([]usageCounter, 0, keyCount), make([]Total, 0, keyCount)
	for _, q := range sorted {
		hard := mergeDefaults(q.Spec.Hard)
		for _, key := range appendSortedNames(make([]corev1.ResourceName, 0, 16), hard) {
			measure, name := parseQuotaKey(key)
			if measure == measureNone || measure == measureObjects && !countsObjects(workloads, name) {
				a.addUnchecked(quotaKind, q.Name, key, explainUncheckedKey(key))
				continue
			}
			a.counters = append(a.counters, usageCounter{spec: &q.Spec, measure: measure, name: name})
			a.report.Totals = append(a.report.Totals, Total{Quota: q.Name, Resource: key, Hard: hard[key]})
		}
	}
}

func countsObjects(workloads []Workload, key string) bool {
	return slices.ContainsFunc(workloads, func(w Workload) bool {
		_, isCounted := w.Objects[corev1.ResourceName(key)]
		return isCounted
	})
}

// HasObjectCounts reports whether a quota limits the number of any objects other than pods and claims.
func (l Limits) HasObjectCounts() bool {
	for i := range l.Quotas {
		for key := range l.Quotas[i].Spec.Hard {
			if measure, _ := parseQuotaKey(key); measure == measureObjects {
				return true
			}
		}
	}
	return false
}

// countObjects sets shares to the usage of each object count. A quota with a scope counts only pods or claims.
func (a *admission) countObjects(objects map[corev1.ResourceName]int, shares []resource.Quantity) {
	for i := range a.counters {
		if counter := &a.counters[i]; counter.measure == measureObjects && matchesAllScopes(counter.spec, func(scopeSelector) bool { return false }) {
			shares[i].Set(int64(objects[corev1.ResourceName(counter.name)]))
		}
	}
}

func explainUncheckedKey(key corev1.ResourceName) string {
	name := strings.TrimPrefix(string(key), limitsPrefix)
	if isExtended(corev1.ResourceName(name)) && !strings.HasPrefix(name, countPrefix) && !strings.Contains(name, ".k8s.io/") {
		return "has no effect: Kubernetes counts an extended resource only as " + requestsPrefix + name
	}
	return "is not checked: the number of these objects is unknown"
}

func (a *admission) hasCounter(m measure) bool {
	return slices.ContainsFunc(a.counters, func(c usageCounter) bool { return c.measure == m })
}

// countPod sets shares to the pod's usage of each total.
func (a *admission) countPod(pod *corev1.PodSpec, usage *podUsage, shares []resource.Quantity) {
	for i := range a.counters {
		counter := &a.counters[i]
		if counter.measure == measureObjects || counter.measure >= measureClaims || !matchesPod(counter.spec, pod, &usage.pod.Spec) {
			continue
		}
		switch name := corev1.ResourceName(counter.name); counter.measure {
		case measurePods:
			shares[i].Set(1)
		case measureRequests:
			shares[i] = usage.requests[name]
			a.requireInEveryContainer(i, usage, "request", func(c *corev1.Container) corev1.ResourceList { return c.Resources.Requests })
		default:
			shares[i] = usage.limits[name]
			a.requireInEveryContainer(i, usage, "limit", func(c *corev1.Container) corev1.ResourceList { return c.Resources.Limits })
		}
	}
}

// requireInEveryContainer rejects the first container whose list omits a counted cpu or memory.
func (a *admission) requireInEveryContainer(totalIndex int, usage *podUsage, listName string, getList func(*corev1.Container) corev1.ResourceList) {
	total, name := &a.report.Totals[totalIndex], corev1.ResourceName(a.counters[totalIndex].name)
	if !isCompute(name) || hasPodLevelResources(&usage.pod.Spec) {
		return
	}
	for c := range iterateContainers(&usage.pod.Spec) {
		if _, isSet := getList(c)[name]; !isSet {
			a.reject(subject{container: c}, Violation{Kind: MissingRequestOrLimit, Resource: name, Object: total.Quota},
				"must set a %s %s, because ResourceQuota %s counts %s and no LimitRange supplies a default",
				name, listName, total.Quota, total.Resource).Total = totalIndex
			return
		}
	}
}

func (a *admission) countClaim(claim *Claim, size resource.Quantity, shares []resource.Quantity) {
	for i := range a.counters {
		switch counter := &a.counters[i]; {
		case counter.measure < measureClaims || !matchesClaims(counter.spec):
		case counter.name != "" && counter.name != claim.Class:
			counter.skippedDefaultClass = counter.skippedDefaultClass || claim.Class == ""
		case counter.measure == measureClaims:
			shares[i].Add(*resource.NewQuantity(1, resource.DecimalSI))
		default:
			shares[i].Add(size)
		}
	}
}

func (a *admission) checkTotals() {
	for i := range a.report.Totals {
		t := &a.report.Totals[i]
		t.Used = withUsualFormat(t.Resource, t.Used)
		if a.counters[i].skippedDefaultClass {
			a.addUnchecked(quotaKind, t.Quota, t.Resource, "is checked without the claims of the default StorageClass, which may be this class")
		}
		if !t.Exceeded() {
			continue
		}
		message := fmt.Sprintf("the total is %s, %s more than the %s that ResourceQuota %s allows for %s",
			formatRoundedUp(t.Resource, t.Used), formatRoundedUp(t.Resource, subtract(t.Used, t.Hard)), formatExact(t.Resource, t.Hard), t.Quota, t.Resource)
		a.report.Violations = append(a.report.Violations, Violation{
			Kind: OverQuota, Workload: -1, Total: i, Resource: t.Resource,
			Actual: t.Used, Limit: t.Hard, Object: t.Quota, Message: message,
		})
	}
}
