package render

import (
	"math"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// ScaledObject is KEDA's object that scales one node set. Fields have KEDA's names.
type ScaledObject struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Metadata   Metadata         `json:"metadata"`
	Spec       ScaledObjectSpec `json:"spec"`
}

// ScaledObjectSpec specifies the target, the replica bounds and the query.
type ScaledObjectSpec struct {
	ScaleTargetRef  ScaleTarget `json:"scaleTargetRef"`
	MinReplicaCount int         `json:"minReplicaCount"`
	MaxReplicaCount int         `json:"maxReplicaCount"`
	// PollingInterval and CooldownPeriod apply only to scaling from and to zero.
	PollingInterval int `json:"pollingInterval,omitzero"`
	CooldownPeriod  int `json:"cooldownPeriod,omitzero"`
	Advanced        struct {
		HPA HPAConfig `json:"horizontalPodAutoscalerConfig"`
	} `json:"advanced"`
	Fallback Fallback   `json:"fallback"`
	Triggers [1]Trigger `json:"triggers"`
}

// Fallback is KEDA's behavior after more than FailureThreshold consecutive failed queries.
type Fallback struct {
	FailureThreshold int    `json:"failureThreshold"`
	Replicas         int    `json:"replicas"`
	Behavior         string `json:"behavior"`
}

// ScaleTarget names the NodeSet.
type ScaleTarget struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

// HPAConfig configures the HorizontalPodAutoscaler that KEDA creates.
type HPAConfig struct {
	Name     string `json:"name,omitempty"`
	Behavior struct {
		ScaleUp   ScalingRules `json:"scaleUp"`
		ScaleDown ScalingRules `json:"scaleDown"`
	} `json:"behavior"`
}

// ScalingRules configure scaling in one direction.
type ScalingRules struct {
	StabilizationWindowSeconds int              `json:"stabilizationWindowSeconds"`
	SelectPolicy               string           `json:"selectPolicy"`
	Policies                   [1]ScalingPolicy `json:"policies"`
	Tolerance                  string           `json:"tolerance,omitempty"`
}

// ScalingPolicy bounds the change in one period.
type ScalingPolicy struct {
	Type          string `json:"type"`
	Value         int    `json:"value"`
	PeriodSeconds int    `json:"periodSeconds"`
}

// Trigger is the query whose value is the required number of workers.
type Trigger struct {
	Type       string          `json:"type"`
	Name       string          `json:"name"`
	MetricType string          `json:"metricType"`
	Metadata   PrometheusQuery `json:"metadata"`
}

// PrometheusQuery configures KEDA's Prometheus scaler.
type PrometheusQuery struct {
	ServerAddress    string `json:"serverAddress"`
	Query            string `json:"query"`
	Threshold        string `json:"threshold"`
	IgnoreNullValues string `json:"ignoreNullValues"`
}

func (out *Output) addScaledObjects() {
	cl := out.Cluster
	objects := make([]ScaledObject, 0, len(cl.NodeSets))
	for i, query := range cl.Internal().BuildDemandQueries() {
		if query != "" {
			objects = append(objects, newScaledObject(cl, &cl.NodeSets[i], query))
			out.Values.ExtraObjects = append(out.Values.ExtraObjects, Object{ScaledObject: &objects[len(objects)-1]})
		}
	}
	if metrics := out.Values.Controller.Metrics; metrics != nil {
		metrics.ServiceMonitor.Enabled = len(objects) > 0 && !cl.Config.Platform.IsGCO()
	}
}

func newScaledObject(cl *slurmconfig.Cluster, w *slurmconfig.ResolvedNodeSet, query string) ScaledObject {
	const hpaPeriodSeconds, maxHPANameLength = 15, 63
	autoscaling, platform := cl.Config.Autoscaling, &cl.Config.Platform
	name := platform.ScaledObjectName(w.Name)
	object := ScaledObject{
		APIVersion: "keda.sh/v1alpha1", Kind: scaledObjectKind,
		Metadata: Metadata{Name: name, Namespace: platform.Namespace, Labels: newObjectLabels(platform)},
		Spec: ScaledObjectSpec{
			ScaleTargetRef:  ScaleTarget{"slinky.slurm.net/v1beta1", "NodeSet", platform.NodeSetName(w.Name)},
			MinReplicaCount: w.MinNodes, MaxReplicaCount: w.MaxNodes,
			// Without a fallback that has replicas, a failed query sets Ready=False, which fails helm --wait
			// until Prometheus scrapes the controller. An active fallback would scale up from zero, so the
			// threshold is one that KEDA's int32 counter cannot exceed.
			Fallback: Fallback{FailureThreshold: math.MaxInt32, Replicas: 1, Behavior: "currentReplicas"},
			// AverageValue makes the query a count of pods, and an empty result an error that holds the count.
			Triggers: [1]Trigger{{"prometheus", "required-nodes", "AverageValue", PrometheusQuery{platform.PrometheusURL, query, "1", "false"}}},
		},
	}
	object.Metadata.Labels["gco.io/slurm-partition"] = w.Name
	if w.MinNodes == 0 {
		object.Spec.PollingInterval, object.Spec.CooldownPeriod = autoscaling.PollingIntervalSeconds, autoscaling.CooldownSeconds
	}
	hpa := &object.Spec.Advanced.HPA
	if len("keda-hpa-")+len(name) > maxHPANameLength { // KEDA would reject its default name
		hpa.Name = name
	}
	tolerance := ""
	if cl.Internal().SupportsExactScaling() {
		tolerance = "0"
	}
	hpa.Behavior.ScaleUp = ScalingRules{0, "Max", [1]ScalingPolicy{{"Pods", w.MaxNodes, hpaPeriodSeconds}}, tolerance}
	hpa.Behavior.ScaleDown = ScalingRules{min(autoscaling.CooldownSeconds, slurmconfig.MaxScaleDownWindowSeconds), "Max", [1]ScalingPolicy{{"Percent", 100, hpaPeriodSeconds}}, tolerance}
	return object
}

// ScaledObjects returns the objects in Values that scale the autoscaled node sets.
func (out *Output) ScaledObjects() []*ScaledObject {
	objects := []*ScaledObject{}
	for _, object := range out.Values.ExtraObjects {
		if object.ScaledObject != nil {
			objects = append(objects, object.ScaledObject)
		}
	}
	return objects
}
