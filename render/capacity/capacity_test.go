package capacity_test

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/render/capacity"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func resolveCluster(t testing.TB, block string) *slurmconfig.Cluster {
	t.Helper()
	doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte(block)})
	cl, ds := doc.Normalize(slurmconfig.Environment{})
	if cl == nil {
		t.Fatal(ds.Err())
	}
	return cl
}

func checkCluster(cl *slurmconfig.Cluster) slurmconfig.Diagnostics {
	return capacity.Check(cl, render.Workloads(cl))
}

func fitQuota(out *render.Output, hard corev1.ResourceList) quota.Report {
	var pods []quota.Workload
	for _, w := range out.Workloads() {
		pods = append(pods, quota.Workload{Name: w.Name, Count: w.Count, Pod: w.Pod})
	}
	return quota.Fit(pods, quota.Limits{Quotas: []corev1.ResourceQuota{{Spec: corev1.ResourceQuotaSpec{Hard: hard}}}})
}

func measureCapacity(cl *slurmconfig.Cluster, hard corev1.ResourceList) *capacity.Report {
	out := render.FromCluster(cl)
	return capacity.Measure(out, fitQuota(out, hard))
}

const customPool = "node_pools: {own: {selector: {pool: own}}}, "

func TestMachines(t *testing.T) {
	for machine, expected := range map[string]string{
		"cpu: 8, memory: 32Gi":                                          "m7i.4xlarge {50 50 0} [14 / 54Gi on m7i.4xlarge 6 / 27Gi on m7i.2xlarge]",
		"cpu: 6, memory: 27Gi":                                          "m7i.2xlarge {25 16 0} []",
		"cpu: 7, memory: 4Gi":                                           "c7i.2xlarge {13 75 0} [7 / 12Gi on c7i.2xlarge]",
		"cpu: 6, memory: 27Gi, hugepages: 4Gi":                          "r7i.2xlarge {25 52 0} [6 / 52Gi on r7i.2xlarge]",
		"cpu: 8, memory: 32Gi, arch: arm64":                             "m7g.4xlarge {50 50 0} [15 / 54Gi on m7g.4xlarge 7 / 26Gi on m7g.2xlarge]",
		"node_pool: gpu, gpus: 3, cpu: 8":                               "g4dn.12xlarge {83 92 25} [46 / 170Gi / 4 GPUs on g4dn.12xlarge]",
		"node_pool: own, cpu: 1, memory: 2Gi":                           "c7i.large {50 50 0} []",
		"instance_type: r7i.8xlarge":                                    "r7i.8xlarge {6 11 0} []",
		"instance_type: r7i.8xlarge, cpu: 2, memory: 8Gi":               "r7i.8xlarge {94 97 0} [30 / 228Gi on r7i.8xlarge 14 / 112Gi on r7i.4xlarge]",
		"instance_type: x9.large, cpu: 2, memory: 8Gi":                  "none",
		"cpu: 500, memory: 8Gi":                                         "none",
		"node_pool: gpu-efa, gpus: 8, efa_interfaces: 32, memory: 64Gi": "p5.48xlarge {98 97 0} [190 / 1854Gi / 8 GPUs on p5.48xlarge]",
	} {
		got := "none"
		if m := measureCapacity(resolveCluster(t, "{"+customPool+"node_sets: {a: {"+machine+"}}}"), nil).NodeSets[0].Machine; m != nil {
			var better []string
			for _, other := range m.Alternatives {
				better = append(better, other.String()+" on "+other.InstanceType)
			}
			got = fmt.Sprint(m.InstanceType, " ", m.Wasted, " ", better)
		}
		if got != expected {
			t.Errorf("%s:\ngot  %s\nwant %s", machine, got, expected)
		}
	}
}

func TestLimitingFactor(t *testing.T) {
	newCPUList := func(n string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceRequestsCPU: resource.MustParse(n)}
	}
	for _, tc := range []struct {
		block    string
		hard     corev1.ResourceList
		expected string
	}{
		{"{}", nil, "cpu 8 max_nodes, gpu 4 max_nodes"},
		{"{}", newCPUList("99.4"), "cpu 8 max_nodes, gpu 4 max_nodes"},
		{"{}", newCPUList("99"), "cpu 7 quota, gpu 3 quota"},
		{"{}", newCPUList("0"), "cpu 0 quota, gpu 0 quota"},
		{"{}", corev1.ResourceList{"requests.nvidia.com/gpu": resource.MustParse("1")}, "cpu 8 max_nodes, gpu 1 quota"},
		{"node_pools: {cpu: {limits: {cpu: 127900m}}}", nil, "cpu 7 pool, gpu 4 max_nodes"},
		{"node_pools: {cpu: {limits: {memory: 200Gi}}, gpu: {limits: {gpus: 2}}}", newCPUList("99"), "cpu 3 pool, gpu 2 pool"},
		{"partitions: {cpu: {max_nodes: 100}, more: {cpu: 8, memory: 32Gi, max_nodes: 30}}", nil, "cpu 95 pool, gpu 4 max_nodes, more 25 pool"},
		{"partitions: {gpu: {gpus: 9}}", nil, "cpu 8 max_nodes, gpu 0 no-machine"},
		{"node_sets: {unlisted: {min_nodes: 1}}\nignore: [{code: no-effect}]", nil, "unlisted 1 max_nodes, cpu 8 max_nodes, gpu 4 max_nodes"},
	} {
		var got []string
		for _, set := range measureCapacity(resolveCluster(t, tc.block), tc.hard).NodeSets {
			got = append(got, fmt.Sprint(set.Name, " ", set.ReachableNodes, " ", set.BoundBy))
		}
		if strings.Join(got, ", ") != tc.expected {
			t.Errorf("%s under %v:\ngot  %s\nwant %s", tc.block, tc.hard, got, tc.expected)
		}
	}
}

func TestCheck(t *testing.T) {
	for block, expected := range map[string]string{
		"{}":                                     "",
		"partitions: {gpu-efa: {enabled: true}}": "",
		"partitions: {cpu: {max_nodes: 125}}":    "",
		"partitions: {cpu: {max_nodes: 126}}":    "warning pool-limit partitions.cpu.max_nodes",
		"partitions: {cpu: {max_nodes: 60}, more: {cpu: 8, memory: 32Gi, max_nodes: 66}}":                                       "warning pool-limit partitions.more.max_nodes",
		"{node_pools: {cpu: {limits: {cpu: 4000, memory: 16Ti}}}, partitions: {cpu: {max_nodes: 250}}}":                         "",
		"{node_pools: {cpu: {limits: {cpu: 2100}}}, partitions: {cpu: {max_nodes: 250}}}":                                       "error pool-limit partitions.cpu.max_nodes; warning pool-limit partitions.cpu.max_nodes",
		"node_pools: {gpu: {limits: {gpus: 3}}}":                                                                                "error pool-limit partitions.gpu.max_nodes",
		"{" + customPool + "partitions: {cpu: {node_pool: own, max_nodes: 1000}}}":                                              "",
		"{node_pools: {cpu: {limits: {cpu: 63}}}, partitions: {cpu: {instance_type: x9.big, cpu: 8, memory: 8Gi}}}":             "error pool-limit partitions.cpu.max_nodes",
		"node_sets: {unlisted: {min_nodes: 300, max_nodes: 400}}\nignore: [{code: no-effect}]":                                  "warning pool-limit node_sets.unlisted.min_nodes",
		"partitions: {cpu: {cpu: 383, max_nodes: 1}}":                                                                           "error no-matching-instance partitions.cpu.cpu",
		"partitions: {cpu: {memory: 3Ti, max_nodes: 1}}":                                                                        "error no-matching-instance partitions.cpu.memory",
		"partitions: {gpu: {gpus: 9}}":                                                                                          "error no-matching-instance partitions.gpu.gpus",
		"partitions: {gpu: {arch: arm64}}":                                                                                      "",
		"partitions: {gpu-efa: {enabled: true, arch: arm64}}":                                                                   "error no-matching-instance partitions.gpu-efa.arch",
		"{" + customPool + "partitions: {cpu: {node_pool: own, cpu: 900, max_nodes: 1}}}":                                       "warning no-matching-instance partitions.cpu.cpu",
		"partitions: {gpu: {max_nodes: 60}, arm: {instance_type: g5g.8xlarge, max_nodes: 15}}":                                  "",
		"partitions: {arm: {instance_type: g5g.8xlarge, max_nodes: 16}}":                                                        "warning pool-limit partitions.arm.max_nodes",
		"partitions: {cpu: {zone: us-east-1-bos-1a, max_nodes: 63}}":                                                            "warning pool-limit partitions.cpu.max_nodes",
		"partitions: {gpu: {instance_type: g5.12xlarge, gpus: 1}}":                                                              "warning unused-resources partitions.gpu.gpus",
		"partitions: {gpu: {gpus: 3}}":                                                                                          "warning unused-resources partitions.gpu.gpus",
		"partitions: {cpu: {instance_type: m7i.48xlarge, cpu: 2, memory: 4Gi}}":                                                 "warning unused-resources partitions.cpu.instance_type",
		"partitions: {cpu: {instance_type: r7i.8xlarge, cpu: 2}}":                                                               "",
		"{" + customPool + "partitions: {cpu: {node_pool: own, instance_type: ml.trn1.32xlarge}}}":                              "warning unused-resources partitions.cpu.instance_type",
		"{" + customPool + "partitions: {cpu: {node_pool: own, instance_type: g5.2xlarge, gpus: 0}}}":                           "warning unused-resources partitions.cpu.instance_type",
		"partitions: {gpu-efa: {enabled: true, efa_interfaces: 33}}":                                                            "error no-matching-instance partitions.gpu-efa.efa_interfaces",
		"partitions: {gpu-efa: {enabled: true, memory: 3000Gi}}":                                                                "error no-matching-instance partitions.gpu-efa",
		"{ignore: [{code: no-matching-instance}], partitions: {cpu: {instance_type: hpc7a.12xlarge, node_pool: cpu}}}":          "", // reported by validation
		"{node_pools: {own: {selector: {node.kubernetes.io/instance-type: m7i.2xlarge}}}, partitions: {cpu: {node_pool: own}}}": "error no-matching-instance partitions.cpu.cpu",
	} {
		var got []string
		for _, d := range checkCluster(resolveCluster(t, block)) {
			got = append(got, fmt.Sprint(d.Severity, " ", d.Code, " ", d.Path[2:]))
		}
		if strings.Join(got, "; ") != expected {
			t.Errorf("%s:\ngot  %s\nwant %s", block, got, expected)
		}
	}
}

// A node set fits the quota and its pool at the reported count, and not at one more.
func TestBoundsAreExact(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		c := blockgen.NewConfigGenerator().Draw(t, "block")
		c.NodePools[0].Limits.CPU = slurmconfig.Quantity(strconv.Itoa(rapid.IntRange(1, 400).Draw(t, "pool")))
		hard := corev1.ResourceList{corev1.ResourceRequestsCPU: *resource.NewMilliQuantity(rapid.Int64Range(0, 400_000).Draw(t, "quota"), resource.DecimalSI)}
		cl, _ := slurmconfig.Normalize(c, slurmconfig.Environment{})
		report := measureCapacity(cl, hard)
		total := report.Namespace[0]
		if total.Workers.Add(total.ControlPlane); total.Workers.Cmp(total.Used) != 0 || total.ControlPlane.Sign() <= 0 {
			t.Fatalf("ControlPlane and Workers do not sum to Used: %+v", report.Namespace[0])
		}
		i := rapid.IntRange(0, len(cl.NodeSets)-1).Draw(t, "set")
		resize := func(nodes int) *slurmconfig.Cluster {
			cl.NodeSets[i].MinNodes, cl.NodeSets[i].MaxNodes = nodes, nodes
			return cl
		}
		checkExact := func(limitName string, maxCount int, fits func(nodes int) bool) {
			if maxCount > 0 && !fits(maxCount) || fits(maxCount+1) {
				t.Fatalf("the %s bound is %d, which is not exact", limitName, maxCount)
			}
		}
		checkExact("quota", report.NodeSets[i].ByQuota.Nodes, func(nodes int) bool { return fitQuota(render.FromCluster(resize(nodes)), hard).Fits() })
		if report.NodeSets[i].Pool == c.NodePools[0].Name {
			checkExact("pool", report.NodeSets[i].ByPool.Nodes, func(nodes int) bool {
				return !slices.ContainsFunc(checkCluster(resize(nodes)), func(d slurmconfig.Diagnostic) bool { return d.Severity == slurmconfig.Error })
			})
		}

		resize(report.NodeSets[i].MaxNodes)
		for j := range cl.NodeSets {
			cl.NodeSets[j].MaxNodes = cl.NodeSets[j].MinNodes
		}
		if got, expected := report.NodeSets[i].ReachableNodesInIsolation, measureCapacity(cl, hard).NodeSets[i].ReachableNodes; got != expected {
			t.Fatalf("expected ReachableNodesInIsolation %d, actual %d", expected, got)
		}
	})
}

func TestSuggestedSizeIsFixedPoint(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		c := slurmconfig.Default()
		m := &c.Partitions[rapid.IntRange(0, 1).Draw(t, "partition")].Machine
		m.CPU = slurmconfig.Quantity(strconv.Itoa(rapid.IntRange(1, 190).Draw(t, "cpu")))
		m.Memory = slurmconfig.Quantity(strconv.Itoa(rapid.IntRange(1, 1400).Draw(t, "memory")) + "Gi")
		getMachine := func() *capacity.Machine {
			cl, ds := slurmconfig.Normalize(c, slurmconfig.Environment{})
			if cl == nil {
				t.Fatal(ds.Err())
			}
			return measureCapacity(cl, nil).NodeSets[min(m.GPUs, 1)].Machine
		}
		for _, better := range getMachine().Alternatives {
			m.InstanceType, m.CPU, m.Memory, m.GPUs = better.InstanceType, slurmconfig.Quantity(strconv.Itoa(better.CPU)), better.Memory, better.GPUs
			if again := getMachine().Alternatives; again != nil {
				t.Fatalf("the suggested size %v gets another suggestion, %v", better, again)
			}
		}
	})
}

func TestWriteTextWithExtremeLimits(t *testing.T) {
	report := measureCapacity(resolveCluster(t, "node_pools: {cpu: {limits: {cpu: 0, memory: 1Ei}}}"), corev1.ResourceList{
		corev1.ResourcePods: {}, corev1.ResourceRequestsMemory: resource.MustParse("1Ei"), "requests.example.com/\x1b[2J": {},
	})
	var text bytes.Buffer
	if err := report.WriteText(&text); err != nil || strings.Count(text.String(), "OVER") != 2 || strings.ContainsAny(text.String(), "\x1b") || strings.Contains(text.String(), "NaN") {
		t.Errorf("%v\n%s", err, &text)
	}
}

func BenchmarkCheck(b *testing.B) {
	for name, machine := range map[string]string{"sized": "cpu: %d", "pinned": "instance_type: m7i.24xlarge, cpu: %d"} {
		for _, sets := range []int{10, 1000} {
			var block strings.Builder
			block.WriteString("node_pools: {cpu: {limits: {cpu: 1M, memory: 1Pi}}}\npartitions:\n")
			for i := range sets - 2 {
				fmt.Fprintf(&block, "  p%d: {"+machine+"}\n", i, 1+i%90)
			}
			cl := resolveCluster(b, block.String())
			b.Run(fmt.Sprint(name, "/", sets), func(b *testing.B) {
				for b.Loop() {
					checkCluster(cl)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*sets), "ns/set")
			})
		}
	}
}
