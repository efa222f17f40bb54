package scaling_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit/promtest"
)

// scaledObject is the part of a ScaledObject's spec that determines the replica count.
type scaledObject struct {
	MinReplicaCount, MaxReplicaCount int
	IdleReplicaCount                 *int
	PollingInterval, CooldownPeriod  int
	Advanced                         struct {
		HorizontalPodAutoscalerConfig struct {
			Behavior struct{ ScaleUp, ScaleDown rules }
		}
	}
	Fallback *fallback
	Triggers []trigger
}

type fallback struct {
	FailureThreshold, Replicas int
	Behavior                   string
}

// rules has one policy in every modeled object, and no stabilization window for scale-up.
type rules struct {
	StabilizationWindowSeconds int
	Tolerance                  *float64 `json:",string"`
	Policies                   []policy
}

type policy struct {
	Type                 string
	Value, PeriodSeconds int
}

type trigger struct {
	MetricType string
	Metadata   struct {
		Query, IgnoreNullValues        string
		Threshold, ActivationThreshold float64 `json:",string"`
	}
}

type event struct{ at, count int }

// autoscaler models KEDA, which scales a set to and from zero, and its HPA, which makes all other changes.
type autoscaler struct {
	scaledObject
	queries                  []promtest.Query
	replicas                 int
	failureCount             int  // consecutive failed queries
	wasNotReady              bool // Ready has been False
	lastActive               int
	recommendations, changes []event
}

func newAutoscaler(t testing.TB, spec scaledObject) *autoscaler {
	a := &autoscaler{scaledObject: spec}
	a.PollingInterval = cmp.Or(a.PollingInterval, 30)
	if a.IdleReplicaCount == nil {
		a.replicas = a.MinReplicaCount
	}
	for _, trigger := range spec.Triggers {
		a.queries = append(a.queries, mustParseQuery(t, trigger.Metadata.Query))
	}
	return a
}

// readTriggers returns each trigger's value, or false if KEDA would report an error.
func (a *autoscaler) readTriggers(store *promtest.Store, now int) (values []float64, ok bool) {
	for i, query := range a.queries {
		value, found := query.Eval(store, now)
		if !found && a.Triggers[i].Metadata.IgnoreNullValues == "false" {
			return a.readFallback()
		}
		values = append(values, value)
	}
	a.failureCount = 0
	return values, true
}

// readFallback counts a failed query, and returns the fallback's value if the threshold is exceeded.
func (a *autoscaler) readFallback() (values []float64, ok bool) {
	if a.failureCount++; a.Fallback == nil || a.failureCount <= a.Fallback.FailureThreshold {
		return nil, false
	}
	replicas := map[string]int{
		"static": a.Fallback.Replicas, "currentReplicas": a.replicas, "currentReplicasIfHigher": max(a.replicas, a.Fallback.Replicas),
	}[a.Fallback.Behavior]
	return []float64{float64(replicas)}, true
}

// pollTrigger is one iteration of KEDA's loop.
func (a *autoscaler) pollTrigger(store *promtest.Store, now int) {
	if a.MinReplicaCount > 0 && a.IdleReplicaCount == nil {
		return
	}
	values, ok := a.readTriggers(store, now)
	for i, value := range values {
		if value > a.Triggers[i].Metadata.ActivationThreshold || a.failureCount > 0 { // an active fallback counts as activity
			a.lastActive, a.replicas = now, max(a.replicas, a.MinReplicaCount, 1)
		}
	}
	a.wasNotReady = a.wasNotReady || !ok && a.Fallback == nil
	if (ok || a.Fallback != nil && a.Fallback.Replicas == 0) && now-a.lastActive >= a.CooldownPeriod {
		a.replicas = 0
	}
}

// syncReplicas is one iteration of the HPA's loop.
func (a *autoscaler) syncReplicas(store *promtest.Store, now, pods, ready int) {
	if a.replicas == 0 {
		return
	}
	values, ok := a.readTriggers(store, now)
	if !ok {
		return
	}
	recommendation := 0
	for i, value := range values {
		recommendation = max(recommendation, a.recommendReplicas(a.Triggers[i], value, pods, ready))
	}
	behavior := a.Advanced.HorizontalPodAutoscalerConfig.Behavior
	a.recommendations = append(filterEventsAfter(a.recommendations, now-behavior.ScaleDown.StabilizationWindowSeconds), event{now, recommendation})
	highest := slices.MaxFunc(a.recommendations, func(x, y event) int { return x.count - y.count }).count

	next := min(max(a.replicas, recommendation), highest)
	if next > a.replicas {
		next = min(next, max(a.replicas, a.computePolicyLimit(behavior.ScaleUp, now, +1)))
	} else {
		next = max(next, min(a.replicas, a.computePolicyLimit(behavior.ScaleDown, now, -1)))
	}
	next = min(max(next, a.MinReplicaCount, 1), a.MaxReplicaCount)
	if next != a.replicas {
		a.changes, a.replicas = append(a.changes, event{now, next - a.replicas}), next
	}
}

func (a *autoscaler) recommendReplicas(t trigger, value float64, pods, ready int) int {
	getTolerance := func(r rules) float64 { return *cmp.Or(r.Tolerance, new(0.1)) }
	behavior := a.Advanced.HorizontalPodAutoscalerConfig.Behavior
	isWithinTolerance := func(ratio float64) bool {
		return 1-getTolerance(behavior.ScaleDown) <= ratio && ratio <= 1+getTolerance(behavior.ScaleUp)
	}
	units := value / t.Metadata.Threshold
	switch {
	case t.MetricType == "Value" && isWithinTolerance(units):
		return a.replicas
	case t.MetricType == "Value":
		return int(math.Ceil(units * float64(ready)))
	case isWithinTolerance(units / float64(pods)):
		return pods
	}
	return int(math.Ceil(units))
}

// computePolicyLimit returns the extreme count that a policy allows, from the count at the start of its period.
func (a *autoscaler) computePolicyLimit(r rules, now, direction int) int {
	policy, start := r.Policies[0], a.replicas
	for _, change := range filterEventsAfter(a.changes, now-policy.PeriodSeconds) {
		start -= change.count
	}
	if policy.Type == "Percent" {
		return start + direction*((start*policy.Value+99)/100)
	}
	return start + direction*policy.Value
}

func filterEventsAfter(events []event, after int) []event {
	first, _ := slices.BinarySearchFunc(events, after+1, func(e event, at int) int { return e.at - at })
	return events[first:]
}
