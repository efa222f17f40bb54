package capacity_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

type jsonObject = map[string]any

// drawTemplate returns a template that uses each field which a ResourceQuota reads. mainContainer is the daemon's.
func drawTemplate(t *rapid.T, mainContainer string) jsonObject {
	drawBool := func() bool { return rapid.Bool().Draw(t, "flag") }
	drawResources := func() jsonObject {
		limits := jsonObject{"cpu": rapid.SampledFrom([]string{"3", "4500m"}).Draw(t, "cpu"), "memory": rapid.SampledFrom([]string{"5Gi", "7G"}).Draw(t, "memory")}
		if drawBool() {
			limits["example.com/device"] = rapid.IntRange(1, 3).Draw(t, "devices")
		}
		if drawBool() {
			return jsonObject{"limits": limits}
		}
		return jsonObject{"limits": limits, "requests": jsonObject{"cpu": "150m", "memory": "96Mi"}}
	}
	var containers, initContainers, volumes []any
	if mainContainer == slurmconfig.WorkerComponent {
		containers = append(containers, jsonObject{"name": mainContainer, "resources": jsonObject{"limits": jsonObject{"example.com/device": rapid.IntRange(0, 2).Draw(t, "devices")}}})
	} else if drawBool() {
		containers = append(containers, jsonObject{"name": mainContainer, "resources": drawResources()})
	}
	if helper := map[string]string{"slurmd": "logfile", "slurmctld": "logfile", "login": "initconf"}[mainContainer]; helper != "" && drawBool() {
		initContainers = append(initContainers, jsonObject{"name": helper, "resources": drawResources()})
	}
	for i := range rapid.IntRange(0, 2).Draw(t, "containers") {
		container := jsonObject{"image": "extra:1", "resources": drawResources()}
		switch kind := rapid.IntRange(0, 2).Draw(t, "kind"); kind {
		case 0:
			container["name"], containers = fmt.Sprint("extra", i), append(containers, container)
		case 1:
			container["restartPolicy"] = "Always"
			fallthrough
		default:
			container["name"], initContainers = fmt.Sprint("init", i), append(initContainers, container)
		}
	}
	if drawBool() {
		claim := jsonObject{"spec": jsonObject{"resources": jsonObject{"requests": jsonObject{"storage": "3Gi"}}}}
		volumes = append(volumes, jsonObject{"name": "cache", "ephemeral": jsonObject{"volumeClaimTemplate": claim}})
	}
	spec := jsonObject{}
	for key, list := range map[string][]any{"containers": containers, "initContainers": initContainers, "volumes": volumes} {
		if list != nil {
			spec[key] = list
		}
	}
	if drawBool() {
		spec["priorityClassName"] = "high"
	}
	if isCandidate := drawBool(); isCandidate && drawBool() {
		spec["resources"] = jsonObject{"requests": jsonObject{"cpu": "64"}, "limits": jsonObject{"cpu": "64", "memory": "256Gi"}}
	}
	return jsonObject{"spec": spec}
}

// mergeOverwrite merges as the chart merges a set's values over its defaults.
func mergeOverwrite(defaults, values jsonObject) jsonObject {
	merged := maps.Clone(defaults)
	for key, value := range values {
		if inner, isObject := merged[key].(jsonObject); isObject {
			value = mergeOverwrite(inner, value.(jsonObject))
		}
		merged[key] = value
	}
	return merged
}

func convert[T any](t *rapid.T, value any) (converted T) {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &converted)
	}
	if err != nil {
		t.Fatal(err)
	}
	return converted
}

// buildOperatorWorkload assembles a pod from a component's encoded values, as the operator does.
func buildOperatorWorkload(t *rapid.T, values any, count int, mainContainer, helper string) quota.Workload {
	component := values.(jsonObject)
	readContainer := func(name string) corev1.Container {
		fields := maps.Clone(component[name].(jsonObject))
		delete(fields, "image")
		fields["name"] = name
		if name == "logfile" {
			fields["restartPolicy"] = "Always"
		}
		return convert[corev1.Container](t, fields)
	}
	w := quota.Workload{Count: count, Pod: convert[*corev1.PodSpec](t, component["podSpec"])}
	w.Pod.Containers = append([]corev1.Container{readContainer(mainContainer)}, w.Pod.Containers...)
	if helper != "" {
		w.Pod.InitContainers = append([]corev1.Container{readContainer(helper)}, w.Pod.InitContainers...)
	}
	for _, volume := range w.Pod.Volumes {
		if volume.Ephemeral != nil {
			w.Claims = append(w.Claims, quota.Claim{Size: *volume.Ephemeral.VolumeClaimTemplate.Spec.Resources.Requests.Storage()})
		}
	}
	return w
}

// The quota's totals equal those of the pods that the operator builds from the encoded values.
func TestQuotaCountsEveryTemplatedPod(t *testing.T) {
	hard, large := corev1.ResourceList{}, resource.MustParse("1P")
	for _, key := range []corev1.ResourceName{"requests.cpu", "limits.cpu", "requests.memory", "limits.memory", "requests.example.com/device", "requests.storage", "pods"} {
		hard[key] = large
	}
	highPriority := &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{ScopeName: "PriorityClass", Operator: "In", Values: []string{"high"}}}}
	limits := quota.Limits{Quotas: []corev1.ResourceQuota{
		{Name: "all", Spec: corev1.ResourceQuotaSpec{Hard: hard}},
		{Name: "high", Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"pods": large}, ScopeSelector: highPriority}},
	}}
	testkit.Check(t, func(t *rapid.T) {
		templates := jsonObject{}
		for _, entry := range [][2]string{{"workers", "slurmd"}, {"control_plane", "slurmctld"}, {"controller", "slurmctld"}, {"restapi", "slurmrestd"}, {"accounting", "slurmdbd"}, {"login", "login"}} {
			if rapid.Bool().Draw(t, entry[0]) {
				templates[entry[0]] = drawTemplate(t, entry[1])
			}
		}
		block, _ := json.Marshal(jsonObject{
			"pod_templates": templates, "partitions": jsonObject{"gpu": jsonObject{"pod_template": drawTemplate(t, "slurmd")}},
			"controller": jsonObject{"state_claim": "state"}, "accounting": jsonObject{"external": jsonObject{"host": "db", "password_secret": "db"}},
		})
		result, ds := gcoslurm.Build(gcoslurm.Options{Limits: &limits}, slurmconfig.File{Name: "block.json", Data: block})
		if result == nil {
			t.Fatal(ds.Err())
		}

		values := convert[jsonObject](t, &result.Output.Values)
		readSet := func(kind, name string) jsonObject {
			return mergeOverwrite(values[kind+"Defaults"].(jsonObject), values[kind+"s"].(jsonObject)[name].(jsonObject))
		}
		expected := quota.Fit([]quota.Workload{
			buildOperatorWorkload(t, readSet("nodeset", "cpu"), 8, "slurmd", "logfile"),
			buildOperatorWorkload(t, readSet("nodeset", "gpu"), 4, "slurmd", "logfile"),
			buildOperatorWorkload(t, readSet("loginset", "gco"), 1, "login", "initconf"),
			buildOperatorWorkload(t, values["controller"], 1, "slurmctld", "logfile"),
			buildOperatorWorkload(t, values["restapi"], 2, "slurmrestd", ""),
			buildOperatorWorkload(t, values["accounting"], 1, "slurmdbd", ""),
		}, limits)
		for i, total := range expected.Totals {
			if actual := result.Quota.Totals[i].Used; !actual.Equal(total.Used) {
				t.Fatalf("%s of %s: the quota counts %s, but the values give %s\n%s", total.Resource, total.Quota, &actual, &total.Used, block)
			}
		}
	})
}
