package render_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// generateScript returns a script with kib KiB of incompressible base64, as a YAML scalar.
func generateScript(kib int) string {
	data := make([]byte, kib<<10*3/4)
	_, _ = rand.NewChaCha8([32]byte{byte(kib)}).Read(data)
	return `"#!/bin/sh\ntrue ` + base64.StdEncoding.EncodeToString(data) + `\n"`
}

// formatItems joins count items, each formatted from its index.
func formatItems(format string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func normalizeBlock(block string) (*slurmconfig.Cluster, slurmconfig.Diagnostics) {
	document, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte("enabled: true\n" + block)})
	return document.Normalize(slurmconfig.Environment{})
}

func TestSizeLimits(t *testing.T) {
	repetitiveScript := `"#!/bin/sh\n` + strings.Repeat(`true\n`, 110<<10) + `"`
	users := "accounting: {accounts: {lab: {}}, users: {" + formatItems("user%d: {accounts: {lab: {}}}", 14_000) + "}"
	formatPartitions := func(count int) string { return "partitions: {" + formatItems("p%d: {}", count) + "}\n" }
	for name, c := range map[string]struct{ block, expected string }{
		"default":           {"", ""},
		"small script":      {"scripts: {prolog: {a: " + generateScript(100) + "}}", ""},
		"near GCO's limit":  {"scripts: {epilog: {a: " + generateScript(200) + "}}", "gco-input-limit scripts.epilog"},
		"without GCO":       {"platform: {type: kubernetes}\nscripts: {epilog: {a: " + generateScript(200) + "}}", ""},
		"many node sets":    {formatPartitions(500), "gco-input-limit partitions"},
		"large script":      {"scripts: {prolog: {a: " + generateScript(500) + "}}", "too-large scripts.prolog"},
		"large task script": {"scripts: {task_prolog: " + generateScript(500) + "}", "too-large scripts.task_prolog"},
		"sum of parts":      {"scripts: {prolog: {a: " + generateScript(220) + "}}\nhealth_check: {script: " + generateScript(280) + "}", "too-large health_check.script"},
		"one ConfigMap":     {"scripts: {prolog: {a: " + repetitiveScript + ", b: " + repetitiveScript + "}}", "too-large scripts.prolog"},
		"two ConfigMaps":    {"scripts: {prolog: {a: " + repetitiveScript + "}, epilog: {a: " + repetitiveScript + "}}", "gco-input-limit scripts.prolog"},
		"many users":        {users + "}", "gco-input-limit accounting"},
		"users not applied": {users + ", apply: {enabled: false}}", ""},
		"taints by sets":    {formatPartitions(500) + "node_pools: {cpu: {taints: [" + formatItems("t%d", 500) + "]}}", "too-large node_pools"},
		"volumes by sets":   {formatPartitions(1500) + "storage: {volumes: {" + formatItems("v%d: {claim: c%[1]d, mount_path: /v%[1]d}", 1500) + "}}", "too-large storage.volumes"},
		"features by sets":  {"partitions: {a: &a {features: [" + formatItems("f%d", 500) + "]}, " + formatItems("p%d: *a", 320) + "}", "too-large partitions"},
		"template by sets":  {formatPartitions(500) + "pod_templates: {workers: {metadata: {annotations: {a: " + generateScript(20) + "}}}}", "too-large pod_templates.workers"},
		"extra object":      {"extra_objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: " + generateScript(500) + "}}]", "too-large extra_objects"},
		"secrets by sets":   {formatPartitions(1000) + "image_pull_secrets: [" + formatItems("s%d", 1000) + "]", "too-large image_pull_secrets"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, diagnostics := normalizeBlock(c.block)
			if cluster != nil {
				diagnostics = render.CheckSize(cluster)
			}
			var actual []string
			for _, d := range diagnostics {
				actual = append(actual, fmt.Sprint(string(d.Code), " ", d.Path[len(slurmconfig.BlockPath()):]))
			}
			if strings.Join(actual, "; ") != c.expected {
				t.Errorf("expected %q, actual %v", c.expected, diagnostics)
			}
		})
	}
}

func TestRenderRejectsOversizedRelease(t *testing.T) {
	cluster, _ := normalizeBlock("scripts: {prolog: {a: " + generateScript(500) + "}}")
	if _, err := render.Render(cluster.Config, slurmconfig.Environment{}); !errors.Is(err, slurmconfig.CodeTooLarge) {
		t.Errorf("expected %s, actual %v", slurmconfig.CodeTooLarge, err)
	}
}

func TestOrdinaryBlocksAreNotMeasured(t *testing.T) {
	for _, count := range []int{0, 38} {
		cluster, _ := normalizeBlock("partitions: {" + formatItems("p%d: {}", count) + "}")
		if allocations := testing.AllocsPerRun(1, func() { render.CheckSize(cluster) }); cluster == nil || allocations > 0 {
			t.Errorf("with %d more partitions, CheckSize allocates %v times", count, allocations)
		}
	}
}

func TestEstimateBoundsValues(t *testing.T) {
	checkBounds := func(t rapid.TB, cluster *slurmconfig.Cluster) {
		values, _ := json.Marshal(render.FromCluster(cluster).Values)
		if estimate := cluster.Internal().EstimateSize(); len(values) < estimate.MinValuesBytes || len(values) > estimate.MaxValuesBytes {
			t.Errorf("the values have %d bytes, outside %+v", len(values), estimate)
		}
	}
	partitions, longName, ampersands := "partitions: {"+formatItems("p%d: {}", 50)+"}\n", strings.Repeat("s", 28), strings.Repeat("&", 2000)
	for _, block := range []string{
		"partitions: {" + formatItems("p%d: {}", 200) + "}",
		"autoscaling: {exporter: {image: example.com/exporter:1}, pending_jobs_threshold: 2}\nhealth_check: {script: \"#!/bin/sh\\ntrue\"}\npartitions: {" +
			formatItems(strings.Repeat("p", 28)+"%d: {instance_type: p5.48xlarge, node_pool: gpu-efa, efa_interfaces: 32, hugepages: 5Gi, host_network: true}", 200) + "}",
		"partitions: {" + formatItems("p%d: {min_nodes: 1, max_nodes: 1}", 200) + "}",
		"node_sets: {" + formatItems("s%d: {weight: 1%[1]d}", 30) + "}\npartitions: {" + formatItems("p%d: {node_sets: ["+formatItems("s%d", 30)+"]}", 30) + "}",
		// Long partition names in two queries.
		"node_sets: {a: {}, b: {}}\npartitions: {" + formatItems(strings.Repeat("p", 28)+"%d: {node_sets: [a, b]}", 200) + "}",
		// The longest query.
		"platform: {type: kubernetes, namespace: " + strings.Repeat("n", 63) + "}\nnode_sets: {" + formatItems(longName+"%d: {}", 8) + ", " + formatItems("t%d: {weight: 9}", 50) + "}\n" +
			"partitions: {" + formatItems("p%d: {node_sets: [t%[1]d, "+formatItems(longName+"%d", 8)+"]}, q%[1]d: {node_sets: [t%[1]d]}, r%[1]d: {node_sets: [t%[1]d]}", 50) + "}",
		// Text that each node set repeats, and that JSON escapes.
		partitions + "platform: {type: kubernetes, prometheus_url: 'http://a/" + ampersands + "'}",
		partitions + "pod_templates: {workers: {metadata: {annotations: {a: '" + ampersands + "'}}}}",
		partitions + "storage: {volumes: {a: {host_path: '/" + ampersands + "', mount_path: /a}}}",
		partitions + "storage: {volumes: {" + formatItems("v%d: {claim: "+strings.Repeat("c.", 120)+"%[1]d, mount_path: /%[1]d}", 30) + "}}",
	} {
		cluster, diagnostics := normalizeBlock(block)
		if cluster == nil {
			t.Fatal(diagnostics.Err())
		}
		checkBounds(t, cluster)
	}
	testkit.Check(t, func(t *rapid.T) {
		cluster, _ := slurmconfig.Normalize(blockgen.NewConfigGenerator().Draw(t, "config"), slurmconfig.Environment{})
		checkBounds(t, cluster)
	})
}
