package conformance

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sort"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// generateBase64 returns incompressible text of length characters.
func generateBase64(random *rand.Rand, length int) string {
	data := make([]byte, length)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return base64.StdEncoding.EncodeToString(data)[:length]
}

func generateName(random *rand.Rand, length int) string {
	name := make([]byte, length)
	for i := range name {
		name[i] = byte('a' + random.IntN(26))
	}
	return string(name)
}

// growingBlocks return a block whose size is proportional to scale. Each is over a limit at scale 100.
var growingBlocks = map[string]func(random *rand.Rand, scale int) jsonFields{
	"base64 script": func(random *rand.Rand, scale int) jsonFields {
		script := "#!/bin/sh\n"
		for range 80 * scale {
			script += "#" + generateBase64(random, 76) + "\n"
		}
		return jsonFields{"scripts": jsonFields{"prolog": jsonFields{"a": script}}}
	},
	"short lines": func(random *rand.Rand, scale int) jsonFields {
		var script strings.Builder
		for range 1200 * scale {
			fmt.Fprintf(&script, "#%s<\"\n", generateBase64(random, 3))
		}
		return jsonFields{"health_check": jsonFields{"script": "#!/bin/sh\n" + script.String()}}
	},
	"users": func(random *rand.Rand, scale int) jsonFields {
		users := jsonFields{}
		for range 250 * scale {
			users[generateName(random, 12)] = jsonFields{"accounts": jsonFields{"lab": jsonFields{"fairshare": random.IntN(1 << 30)}}}
		}
		return jsonFields{"accounting": jsonFields{"accounts": jsonFields{"lab": jsonFields{}}, "users": users}}
	},
	// One node set is within gzip's window in the values, but not in the manifests.
	"taints by node sets": func(random *rand.Rand, scale int) jsonFields {
		taints, partitions := make([]string, 250), jsonFields{}
		for i := range taints {
			taints[i] = generateName(random, 40)
		}
		for range 2 * scale {
			partitions[generateName(random, 8)] = jsonFields{}
		}
		return jsonFields{"node_pools": jsonFields{"cpu": jsonFields{"taints": taints}}, "partitions": partitions}
	},
}

// Helm must install the largest accepted block, and must reject one that is 15% larger.
func TestSizeLimitAgreesWithHelm(t *testing.T) {
	t.Parallel()
	chart, server := kubetest.RequireChart(t), installCRDs(t, kubetest.NewCluster(t))
	for name, generateBlock := range growingBlocks {
		t.Run(name, func(t *testing.T) {
			options := applyDetectedVersions(t, gcoslurm.Options{})
			newFile := func(scale int) slurmconfig.File {
				block := generateBlock(rand.New(rand.NewPCG(1, 2)), scale)
				block["enabled"] = true
				data, _ := json.Marshal(block)
				return slurmconfig.File{Name: "block.json", Data: data}
			}
			// It renders without the size check.
			installRelease := func(scale int) error {
				document, _ := slurmconfig.Parse(newFile(scale))
				cluster, diagnostics := document.Normalize(options.Environment)
				if cluster == nil {
					t.Fatal(diagnostics.Err())
				}
				values, _ := json.Marshal(render.FromCluster(cluster).Values)
				return server.UpgradeRelease(chart, values, "--no-hooks")
			}
			maxScale := sort.Search(100, func(scale int) bool {
				return errors.Is(gcoslurm.Lint(options, newFile(scale+1)).Err(), slurmconfig.CodeTooLarge)
			})
			if err := installRelease(maxScale); err != nil {
				t.Fatalf("scale %d is accepted, but does not install: %v", maxScale, err)
			}
			var secrets corev1.SecretList
			if err := server.Do(http.MethodGet, "/api/v1/namespaces/"+chart.Namespace+"/secrets?labelSelector=status%3Ddeployed", nil, &secrets); err != nil {
				t.Fatal(err)
			}
			t.Logf("scale %d takes %d KiB of Helm's Secret", maxScale, len(secrets.Items[0].Data["release"])>>10)
			if err := installRelease(maxScale*115/100 + 1); err == nil || !strings.Contains(err.Error(), "1048576") {
				t.Errorf("a block that is 15%% over the limit: expected Kubernetes' size error, got %v", err)
			}
		})
	}
}
