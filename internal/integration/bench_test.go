package integration

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// generateCDK returns a cdk.json with that many partitions, unlike the baseline's samples: half of
// them list node sets that have instance types. If invalid is set, each has a typo and a bad value.
func generateCDK(partitions int, invalid bool) []byte {
	types := []string{"m7i.4xlarge", "c7g.8xlarge", "g6.2xlarge", "r7i.2xlarge"}
	maxNodes, maxTime := "max_nodes", "4:00:00"
	if invalid {
		maxNodes, maxTime = "max_node", "4h"
	}
	var sets, partitionEntries []string
	for i := range partitions / 2 {
		sets = append(sets, fmt.Sprintf(`"set%d": {"instance_type": %q, %q: 2, "weight": %d}`, i, types[i%len(types)], maxNodes, 1+i%3))
		partitionEntries = append(partitionEntries,
			fmt.Sprintf(`"own%d": {"cpu": %d, "memory": "%dGi", %q: 3, "max_time": %q}`, i, 2+i%6, 8+i%24, maxNodes, maxTime),
			fmt.Sprintf(`"over%d": {"node_sets": ["set%[1]d", "own%[1]d"], "max_time": %q, "options": {"LLN": "YES"}}`, i, maxTime))
	}
	return fmt.Appendf(nil, `{"context": {"resource_quota": {"max_cpu": "1M", "max_memory": "1Pi", "max_gpu": "1M", "max_pods": "1M"}, "helm": {"slurm": {"enabled": true,
"node_pools": {"cpu": {"limits": {"cpu": "1M", "memory": "1Pi"}}, "gpu": {"limits": {"cpu": "1M", "memory": "1Pi"}}},
"slurm_conf": {"PrivateData": "jobs"}, "node_sets": {%s}, "partitions": {%s}}}}}`, strings.Join(sets, ",\n"), strings.Join(partitionEntries, ",\n"))
}

// entryPoints are the work that is timed, from the bytes of a file.
var entryPoints = []struct {
	name string
	run  func(slurmconfig.File) slurmconfig.Diagnostics
}{
	{"Resolve", func(f slurmconfig.File) slurmconfig.Diagnostics {
		doc, _ := slurmconfig.Parse(f)
		_, ds := doc.Resolve(slurmconfig.Environment{})
		return ds
	}},
	{"Lint", func(f slurmconfig.File) slurmconfig.Diagnostics { return gcoslurm.Lint(gcoslurm.Options{}, f) }},
	{"Build", func(f slurmconfig.File) slurmconfig.Diagnostics {
		_, ds := gcoslurm.Build(gcoslurm.Options{}, f)
		return ds
	}},
	{"EncodeJSON", newEncodeStep(gcoslurm.JSON)},
	{"EncodeYAML", newEncodeStep(gcoslurm.YAML)},
}

func newEncodeStep(format gcoslurm.Format) func(slurmconfig.File) slurmconfig.Diagnostics {
	return func(f slurmconfig.File) slurmconfig.Diagnostics {
		r, ds := gcoslurm.Build(gcoslurm.Options{}, f)
		if r != nil {
			must(r.Encode(gcoslurm.PartValues, format))
		}
		return ds
	}
}

func runBenchmark(b *testing.B, run func(slurmconfig.File) slurmconfig.Diagnostics, f slurmconfig.File, valid bool) {
	if ds := run(f); ds.HasErrors() == valid {
		b.Fatal("unexpected result:", ds.Err())
	}
	b.ReportAllocs()
	for b.Loop() {
		run(f)
	}
}

func BenchmarkEntryPoints(b *testing.B) {
	for _, entry := range entryPoints {
		for _, input := range []string{"json", "yaml", "invalid"} {
			for _, n := range []int{10, 100, 1000} {
				f := slurmconfig.File{Name: "cdk.json", Data: generateCDK(n, input == "invalid")}
				if input == "yaml" {
					f = slurmconfig.File{Name: "cdk.yaml", Data: must(tree.JSONToYAML(f.Data))}
				}
				b.Run(fmt.Sprint(entry.name, "/", input, "/", n), func(b *testing.B) { runBenchmark(b, entry.run, f, input != "invalid") })
			}
		}
	}
}

// BenchmarkBesidePython reports how many times faster each job is than in GCO's module, which it
// times on the same bytes just before. GCO_CHECKOUT is GCO's source, and PYTHON has PyYAML with libyaml.
func BenchmarkBesidePython(b *testing.B) {
	runPython := func(b *testing.B, input []byte, args ...string) []byte {
		python := exec.Command(cmp.Or(os.Getenv("PYTHON"), "python3"), append([]string{"-B"}, args...)...)
		python.Stdin, python.Stderr = bytes.NewReader(input), os.Stderr
		out, err := python.Output()
		if err != nil {
			b.Fatal(err)
		}
		return out
	}
	checkout := os.Getenv("GCO_CHECKOUT")
	if checkout == "" {
		b.Skip("needs GCO_CHECKOUT")
	}
	for _, partitionCount := range []string{"3", "37", "700"} {
		f := slurmconfig.File{Name: "cdk.json", Data: runPython(b, nil, testkit.RequireSharedPath(b, "original/baseline.py"), "sample", partitionCount)}
		for _, job := range []struct {
			name string
			run  func(slurmconfig.File) slurmconfig.Diagnostics
		}{{"validate", entryPoints[0].run}, {"json", newEncodeStep(gcoslurm.JSON)}, {"yaml", newEncodeStep(gcoslurm.YAML)}} {
			b.Run(job.name+"/"+partitionCount, func(b *testing.B) {
				microseconds := must(strconv.ParseFloat(strings.TrimSpace(string(runPython(b, f.Data, "testdata/time_module.py", checkout, job.name))), 64))
				runBenchmark(b, job.run, f, true)
				b.ReportMetric(microseconds*1000, "python-ns/op")
				b.ReportMetric(microseconds*1000*float64(b.N)/float64(b.Elapsed()), "x-faster")
			})
		}
	}
}
