package importer_test

import (
	"fmt"
	"log"

	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/importer"
)

func ExampleImport() {
	conf := slurmconfig.File{Name: "slurm.conf", Data: []byte(`ClusterName=lab
MailProg=/usr/bin/mail
NodeName=n[1-12] CPUs=8 RealMemory=15360
PartitionName=batch Nodes=ALL Default=YES MaxTime=12:00:00
`)}
	result, diagnostics := importer.Import(conf, nil)
	if result == nil {
		log.Fatal(diagnostics.Err())
	}
	batch := result.Config.Partitions[0]
	fmt.Println(batch.Name, batch.MaxNodes, batch.CPU, batch.Memory, batch.MaxTime)
	fmt.Println(result.Notes[0])
	// Output:
	// batch 12 8 16Gi 12:00:00
	// slurm.conf:2:1: dropped MailProg: the program is on the old hosts
}
