package kubedecode_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/kubedecode"
	"github.com/gco-io/gcoslurm/internal/tree"
)

const validPod = `
metadata: {labels: {a: b}, creationTimestamp: 2027-01-01T00:00:00Z}
spec:
  hostNetwork: yes
  terminationGracePeriodSeconds: 1_000
  nodeSelector: null
  volumes: [{name: a, configMap: {name: b, defaultMode: 0644}}, {name: c, emptyDir: {sizeLimit: 1e3}}]
  containers:
    - name: main
      env: [{name: A, value: "1"}, {name: B, value: 12:00:00}, {name: C, value: 1.2.3}]
      resources: {limits: {cpu: .5, memory: 1Gi}}
      readinessProbe: {tcpSocket: {port: 22}}
      livenessProbe: {httpGet: {port: http}}
`

func TestDecodeMatchesKubernetesDecoder(t *testing.T) {
	var actual, expected corev1.PodTemplateSpec
	if err := yaml.UnmarshalStrict([]byte(validPod), &expected); err != nil {
		t.Fatal(err)
	}
	source, _ := tree.Parse("", []byte(validPod))
	var collector diag.Collector
	if !kubedecode.Decode(&source.Root, &actual, collector.At()) || !equality.Semantic.DeepEqual(expected, actual) {
		t.Errorf("%v\n%s", collector.Diagnostics, cmp.Diff(expected, actual))
	}
}

func TestDecodePatchDiagnostics(t *testing.T) {
	for input, expected := range map[string]string{
		`{serviceAcountName: a}`:                                           "unknown-key serviceAcountName serviceAccountName",
		`{hostnetwork: true, hostPID: "true"}`:                             "unknown-key hostnetwork hostNetwork; wrong-type hostPID",
		`{containers: {name: a}}`:                                          "wrong-type containers",
		`{containers: [null]}`:                                             "wrong-type containers.0",
		`{containers: [{name: a, env: [{name: A, value: 1}]}]}`:            "wrong-type containers.0.env.0.value",
		`{containers: [{name: a, env: [{name: A, value: no}]}]}`:           "wrong-type containers.0.env.0.value",
		`{containers: [{name: a, imagePullPolicy: always}]}`:               "unknown-choice containers.0.imagePullPolicy Always",
		`{overhead: {cpu: "1e-999999999", memory: Gi}}`:                    "invalid-value overhead.cpu; invalid-value overhead.memory",
		`{priority: 3000000000}`:                                           "wrong-type priority",
		`{containers: [{image: a}]}`:                                       "invalid-value containers.0",
		`{containers: [{nam: a}]}`:                                         "unknown-key containers.0.nam name",
		`{containers: [{name: a}, {name: a}]}`:                             "repeated containers.1.name",
		`{volumes: [{name: a, $patch: delete}, {$patch: replace}]}`:        "",
		`{volumes: [{name: a, $patch: remove}]}`:                           "unknown-choice volumes.0.$patch",
		`{containers: [{name: a, startupProbe: {tcpSocket: {port: []}}}]}`: "wrong-type containers.0.startupProbe.tcpSocket.port",
	} {
		source, _ := tree.Parse("", []byte(input))
		var collector diag.Collector
		valid := kubedecode.DecodePatch(&source.Root, new(corev1.PodSpec), collector.At())
		var actual []string
		for _, d := range collector.Diagnostics {
			actual = append(actual, strings.TrimSpace(fmt.Sprint(d.Code, " ", strings.Join(d.Path, "."), " ", d.Suggestion)))
		}
		if strings.Join(actual, "; ") != expected || valid != (expected == "") {
			t.Errorf("%s: %q; expected %q", input, actual, expected)
		}
	}
}

// FuzzDecode checks that the Kubernetes decoder accepts all that Decode accepts.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(validPod))
	f.Fuzz(func(t *testing.T, data []byte) {
		source, ds := tree.Parse("", data)
		var collector diag.Collector
		if ds != nil || !kubedecode.Decode(&source.Root, new(corev1.PodTemplateSpec), collector.At()) {
			return
		}
		resolved := source.Root.ResolveAllPlain()
		text, _ := resolved.EncodeJSON()
		if err := json.Unmarshal(text, new(corev1.PodTemplateSpec)); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	})
}
