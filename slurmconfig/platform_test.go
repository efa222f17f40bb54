package slurmconfig_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

func resolveBlock(block string) (*slurmconfig.Config, string) {
	doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte(block)})
	c, ds := doc.Resolve(slurmconfig.Environment{})
	var summaries []string
	for _, d := range ds {
		summaries = append(summaries, fmt.Sprint(d.Severity, " ", d.Code, " ", d.Path[2:]))
	}
	return c, strings.Join(summaries, "; ")
}

func TestPlatformRules(t *testing.T) {
	const kubernetes = "platform: {type: kubernetes}\n"
	withRelease := func(length int) string {
		return "platform: {type: kubernetes, release_name: " + strings.Repeat("a", length) + "}\n"
	}
	for block, expected := range map[string]string{
		kubernetes: "",
		"context: {helm: {slurm: {platform: {type: gco, namespace: gco-jobs}}}}": "",
		"context: {helm: {slurm: {platform: {type: kubernetes}}}}":               "error conflict platform.type",
		"context: {helm: {slurm: {platform: {storage_class: gp3}}}}":             "error conflict platform.storage_class",
		"platform: {namespace: lab}":                                             "warning conflict platform.namespace",
		"platform: {type: k8s}":                                                  "error unknown-choice platform.type",
		"platform: {release_name: 1slurm}":                                       "error invalid-value platform.release_name",
		"platform: {prometheus_url: 'http://user:secret@prometheus'}":            "error invalid-value platform.prometheus_url",
		"platform: {prometheus_url: 'prometheus:9090'}":                          "error invalid-value platform.prometheus_url",
		withRelease(35): "",
		withRelease(36): "error invalid-name platform.release_name",
		withRelease(35) + "partitions: {four: {}}":                                                            "error invalid-name partitions.four",
		kubernetes + "storage: {home: efs}":                                                                   "error conflict storage.home",
		kubernetes + "storage: {scratch: fsx}":                                                                "error conflict storage.scratch",
		kubernetes + "accounting: {enabled: true}":                                                            "error conflict accounting.enabled",
		kubernetes + "partitions: {gpu: {gpus: 2}}":                                                           "",
		kubernetes + "partitions: {cpu: {node_pool: gpu}}":                                                    "error unknown-reference partitions.cpu.node_pool",
		kubernetes + "partitions: {cpu: {instance_type: g6.2xlarge}}":                                         "",
		kubernetes + "login: {ssh: {service: internal-load-balancer}}":                                        "error required login.ssh.service",
		kubernetes + "controller: {service: internal-load-balancer, service_annotations: {a/internal: true}}": "",
	} {
		if _, actual := resolveBlock(block); actual != expected {
			t.Errorf("%s: %q; expected %q", block, actual, expected)
		}
	}
}

func TestKubernetesPlatformRoundTrips(t *testing.T) {
	for block, hasAccounting := range map[string]bool{
		"": false,
		"accounting: {external: {host: db, password_secret: db}}":                 true,
		"accounting: {enabled: false, external: {host: db, password_secret: db}}": false,
		"partitions: {cpu: {arch: amd64}, gpu: {instance_type: g6.2xlarge}}":      false,
	} {
		c, diagnostics := resolveBlock("platform: {type: Kubernetes, storage_class: gco-slurm-gp3}\n" + block)
		if c == nil || c.Accounting.Enabled != hasAccounting {
			t.Fatalf("%s: %s", block, diagnostics)
		}
		full, _ := json.Marshal(c)
		minimal, _ := c.MarshalMinimalJSON()
		for _, encoded := range [][]byte{full, minimal} {
			decoded, diagnostics := resolveBlock(string(encoded))
			if again, _ := json.Marshal(decoded); string(again) != string(full) {
				t.Errorf("%s decodes to %s %s", encoded, again, diagnostics)
			}
		}
	}
}
