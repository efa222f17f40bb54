package importer_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/importer"
)

// BenchmarkImport compares a whole import with rendering the resulting block.
// Each node set has 16 nodes, which its partition lists by name.
func BenchmarkImport(b *testing.B) {
	for _, sets := range []int{10, 1000} {
		var text strings.Builder
		text.WriteString("ClusterName=big\nSlurmctldHost=head\nAccountingStorageType=accounting_storage/slurmdbd\nStateSaveLocation=/state\nFastSchedule=1\nKillWait=30\nSchedulerParameters=defer\n")
		for i := range sets {
			fmt.Fprintf(&text, "NodeName=r%dn[01-16] Sockets=2 CoresPerSocket=2 RealMemory=%d Feature=ib\n", i, 8000+i)
			fmt.Fprintf(&text, "PartitionName=p%d Nodes=r%[1]dn[01-16] MaxTime=1-0 LLN=YES\n", i)
		}
		conf := newConfFile(text.String())
		block := slurmconfig.File{Name: "block.yaml", Data: []byte(mustImport(b, text.String(), nil).yaml)}
		b.Run(fmt.Sprint("import/", sets), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				result, _ := importer.Import(conf, nil)
				if _, err := result.YAML(); err != nil || result.WriteNotes(io.Discard) != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("render/", sets), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				result, _ := gcoslurm.Build(gcoslurm.Options{}, block)
				if _, err := result.Encode(gcoslurm.PartValues, gcoslurm.YAML); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
