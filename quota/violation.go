package quota

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A subject is a container or claim of the current workload. The zero value is its pod.
type subject struct {
	container *corev1.Container
	claim     *Claim
}

// reject records v, with a message that names target and continues with the formatted text.
func (a *admission) reject(target subject, v Violation, format string, args ...any) *Violation {
	prefix := "a pod"
	switch {
	case target.container != nil:
		v.Container = target.container.Name
		prefix = "container " + v.Container
	case target.claim != nil:
		v.Claim = target.claim.Name
		prefix = strings.TrimSpace("claim " + v.Claim)
	}
	if a.workloadName != "" {
		prefix += " of " + a.workloadName
	}
	v.Workload, v.Total, v.Message = a.workloadIndex, -1, prefix+" "+fmt.Sprintf(format, args...)
	a.report.Violations = append(a.report.Violations, v)
	return &a.report.Violations[len(a.report.Violations)-1]
}

// rejectAmounts calls reject with actual, limit and their difference as the first three arguments.
func (a *admission) rejectAmounts(target subject, v Violation, actual, limit resource.Quantity, format string, args ...any) {
	v.Actual, v.Limit = withUsualFormat(v.Resource, actual), withUsualFormat(v.Resource, limit)
	difference := subtract(actual, limit)
	if difference.Sign() < 0 {
		difference.Neg()
	}
	amounts := []any{formatExact(v.Resource, actual), formatExact(v.Resource, limit), formatRoundedUp(v.Resource, difference)}
	a.reject(target, v, format, append(amounts, args...)...)
}

// addUnchecked records a limit that the report does not cover.
func (a *admission) addUnchecked(kind, object string, name corev1.ResourceName, reason string) {
	message := fmt.Sprintf("%s of %s %s %s", name, kind, object, reason)
	a.report.Unchecked = append(a.report.Unchecked, Unchecked{Object: object, Resource: name, Message: message})
}
