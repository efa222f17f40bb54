package confmap_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/testkit"
)

func benchmarkLint(b *testing.B, name string, data []byte) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		b.ReportAllocs()
		for b.Loop() {
			f, _ := confmap.Parse(confmap.SlurmConf, "slurm.conf", data, nil)
			confmap.Check(f, confmap.Facts{})
		}
	})
}

func BenchmarkLargestRealFile(b *testing.B) {
	paths, _ := filepath.Glob(filepath.Join(testkit.RequireSharedPath(b, "slurm/real-confs"), "*", "slurm.conf"))
	var largest []byte
	for _, path := range paths {
		if data := testkit.ReadFile(b, path); len(data) > len(largest) {
			largest = data
		}
	}
	// Each copy names its own nodes and partitions.
	names := regexp.MustCompile(`(?im)^(NodeName|PartitionName)=([^D])`)
	tenfold := bytes.Clone(largest)
	for i := range 9 {
		tenfold = append(tenfold, names.ReplaceAll(largest, fmt.Appendf(nil, "$1=copy%d$2", i))...)
	}
	benchmarkLint(b, "once", largest)
	benchmarkLint(b, "tenfold", tenfold)
}

func BenchmarkManyRecords(b *testing.B) {
	for _, count := range []int{500, 5000} {
		text := bytes.Clone(testkit.ReadFile(b, "testdata/clean.conf"))
		text = append(bytes.Replace(text, []byte("=1024"), []byte("=65536"), 1), "PartitionName=all Nodes=ALL Default=YES\n"...)
		for i := range count {
			text = fmt.Appendf(text, "NodeName=s%d_shape[0-9] State=FUTURE CPUs=8 RealMemory=30000 Gres=gpu:1 Features=s%[1]d\n"+
				"NodeSet=s%[1]d Feature=s%[1]d\nPartitionName=s%[1]d Nodes=s%[1]d DefMemPerCPU=3750 MaxTime=2-00:00:00\n", i)
		}
		benchmarkLint(b, fmt.Sprint(count), text)
	}
}

func BenchmarkCheck(b *testing.B) {
	globals := string(testkit.ReadFile(b, "testdata/clean.conf"))
	records := "NodeName=cpu_shape[0-9] State=FUTURE CPUs=8 RealMemory=30000 Features=cpu\nNodeSet=cpu Feature=cpu\n" +
		"PartitionName=cpu Nodes=cpu DefMemPerCPU=3750 Default=YES MaxTime=UNLIMITED State=UP\n"
	for _, text := range []string{globals, globals + records} {
		f, _ := confmap.Parse(confmap.SlurmConf, "", []byte(text), nil)
		facts := confmap.Facts{Fragment: !strings.Contains(text, records)}
		b.Run(fmt.Sprint(len(f.Lines), "lines"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if problems := confmap.Check(f, facts); problems != nil {
					b.Fatal(problems)
				}
			}
		})
	}
}
