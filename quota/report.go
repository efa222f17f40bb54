package quota

import (
	"math"
	"math/big"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A Report is the result of [Fit]. Its methods treat an index out of range as a workload or
// total with no usage.
type Report struct {
	// Totals has one entry for each checked hard limit, sorted by quota and resource.
	Totals []Total
	// Violations lists those of single workloads in workload order, then those of Totals.
	Violations []Violation
	// Unchecked lists the limits that the report does not cover.
	Unchecked []Unchecked

	workloads []workloadResult
	shares    []resource.Quantity // a row for each workload, a column for each total
}

type workloadResult struct {
	count    int
	rejected bool
}

// A Total is the usage of one hard limit by all workloads.
type Total struct {
	// Quota is the name of the ResourceQuota.
	Quota string
	// Resource is the key under its spec.hard, such as requests.cpu.
	Resource   corev1.ResourceName
	Used, Hard resource.Quantity
}

// Exceeded reports whether Used is greater than Hard.
func (t Total) Exceeded() bool { return isLess(t.Hard, t.Used) }

// Kind identifies the rule that a [Violation] breaks.
type Kind string

// The kinds of violation.
const (
	// OverQuota: the workloads together exceed a hard limit.
	OverQuota Kind = "over-quota"
	// AboveMax: a container, pod or claim is larger than a LimitRange allows.
	AboveMax Kind = "above-max"
	// BelowMin: a container, pod or claim is smaller than a LimitRange allows.
	BelowMin Kind = "below-min"
	// AboveRatio: a limit divided by its request exceeds maxLimitRequestRatio. Actual and Limit are ratios.
	AboveRatio Kind = "above-ratio"
	// MissingRequestOrLimit: a ResourceQuota or LimitRange requires a request or limit that is not set.
	MissingRequestOrLimit Kind = "missing-request-or-limit"
	// Invalid: the API server rejects the resources, such as a request above its limit.
	// Object is set when a LimitRange's default is the cause.
	Invalid Kind = "invalid"
)

// A Violation is one reason for which the API server would reject a pod or claim.
type Violation struct {
	Kind Kind
	// Workload is an index into the workloads passed to Fit; it is -1 for OverQuota.
	Workload int
	// Total is an index into Report.Totals; it is -1 unless a ResourceQuota is the cause.
	Total int
	// Container or Claim names the invalid part; both are empty for a pod or a total.
	Container, Claim string
	// Resource is the quota's key for OverQuota, and otherwise the resource name, such as cpu.
	Resource corev1.ResourceName
	// Actual is the rejected amount and Limit the bound that it violates, if the rule compares amounts.
	Actual, Limit resource.Quantity
	// Object is the name of the ResourceQuota or LimitRange.
	Object string
	// Message describes the violation, with formatted amounts.
	Message string
}

// Unchecked is a limit that [Fit] cannot evaluate from the workloads.
type Unchecked struct {
	// Object is the name of the ResourceQuota or LimitRange.
	Object   string
	Resource corev1.ResourceName
	// Message names the limit and gives the reason.
	Message string
}

// Fits reports whether every pod and claim is admitted.
func (r Report) Fits() bool { return len(r.Violations) == 0 }

// Share returns the usage of a total by one pod of a workload, including its claims.
func (r Report) Share(total, workload int) resource.Quantity {
	if shares := r.listShares(workload); 0 <= total && total < len(shares) {
		return withUsualFormat(r.Totals[total].Resource, shares[total])
	}
	return resource.Quantity{}
}

// UsedFrom returns the usage of a total by all workloads with an index of firstWorkload or more.
func (r Report) UsedFrom(total, firstWorkload int) (used resource.Quantity) {
	if total < 0 || total >= len(r.Totals) {
		return used
	}
	for i := max(firstWorkload, 0); i < len(r.workloads); i++ {
		used.Add(multiply(r.Share(total, i), r.workloads[i].count))
	}
	return withUsualFormat(r.Totals[total].Resource, used)
}

// MaxPodCount returns the largest Count of a workload that fits with all other workloads
// unchanged, and the index of the total that limits it. If no total limits it, limitingTotal is -1
// and count is math.MaxInt, or 0 if its pod is rejected at any count.
func (r Report) MaxPodCount(workload int) (count, limitingTotal int) {
	if 0 <= workload && workload < len(r.workloads) && r.workloads[workload].rejected {
		return 0, -1
	}
	count, limitingTotal = math.MaxInt, -1
	for i, share := range r.listShares(workload) {
		if share.IsZero() {
			continue
		}
		usedByOthers := subtract(r.Totals[i].Used, multiply(share, r.workloads[workload].count))
		quotient, maxCount := divide(subtract(r.Totals[i].Hard, usedByOthers), share), math.MaxInt
		if floor := new(big.Int).Quo(quotient.Num(), quotient.Denom()); floor.Sign() < 0 {
			maxCount = 0
		} else if floor.IsInt64() {
			maxCount = int(min(floor.Int64(), math.MaxInt))
		}
		if maxCount < count || limitingTotal < 0 {
			count, limitingTotal = maxCount, i
		}
	}
	return count, limitingTotal
}

func (r Report) listShares(workload int) []resource.Quantity {
	if workload < 0 || workload >= len(r.workloads) {
		return nil
	}
	totalCount := len(r.shares) / len(r.workloads)
	return r.shares[workload*totalCount:][:min(totalCount, len(r.Totals))]
}
