package render_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// allObjectKinds renders every kind of extra object.
const allObjectKinds = `
accounting:
  external: {host: db.example.com, password_secret: db}
  qos: {high: {priority: 10}}
partitions: {cpu: {qos: high}}
scripts: {prolog: {check: "#!/bin/sh\ntrue\n"}}
health_check: {script: "#!/bin/sh\ntrue\n"}
login: {ssh: {service: load-balancer, allowed_cidrs: [192.0.2.0/24]}}
`

func encodeValuesAndConf(t *testing.T, block string) string {
	t.Helper()
	out := renderBlock(t, slurmconfig.Environment{}, []byte(block))
	values, err := json.Marshal(out.Values)
	if err != nil {
		t.Fatal(err)
	}
	return string(values) + out.Cluster.SlurmConf() + out.Cluster.SlurmdbdConf()
}

func TestKubernetesPlatformAssumesNothingOfGCOOrAWS(t *testing.T) {
	text := encodeValuesAndConf(t, "platform: {type: kubernetes}"+allObjectKinds)
	text = strings.ReplaceAll(text, "gco.io/", "") // the domain of this module's labels
	if matches := regexp.MustCompile(`(?i).{0,30}(gco\W|aws|karpenter|workload-type|slinky-slurm|storageClassName|NetworkPolicy|amd64).{0,30}`).FindAllString(text, -1); matches != nil {
		t.Errorf("found %q", matches)
	}
}

func TestNamesFollowReleaseAndNamespace(t *testing.T) {
	for _, platformType := range []string{"gco", "kubernetes"} {
		text := encodeValuesAndConf(t, "platform: {type: "+platformType+", namespace: lab, release_name: hpc}"+allObjectKinds)
		if matches := regexp.MustCompile(`.{0,30}(gco-jobs|slinky-slurm|"slurm-(worker|accounts|auth|health)).{0,30}`).FindAllString(text, -1); matches != nil {
			t.Errorf("%s: found %q", platformType, matches)
		}
		for _, expected := range []string{`"hpc-slurm-worker-cpu"`, `namespace=\"lab\",job=\"hpc-slurm-controller\"`, "hpc-slurm-controller.lab", `"hpc-slurm-auth-slurm"`} {
			if !strings.Contains(text, expected) {
				t.Errorf("%s: %s is missing", platformType, expected)
			}
		}
	}
}

func TestServiceMonitorOnlyWithoutGCOAndWithAutoscaling(t *testing.T) {
	for block, expected := range map[string]bool{
		"{}":                           false,
		"platform: {type: kubernetes}": true,
		"{platform: {type: kubernetes}, partitions: {cpu: {min_nodes: 8}}}": false,
	} {
		if actual := renderBlock(t, slurmconfig.Environment{}, []byte(block)).Values.Controller.Metrics.ServiceMonitor.Enabled; actual != expected {
			t.Errorf("%s: enabled is %t", block, actual)
		}
	}
}
