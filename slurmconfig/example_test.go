package slurmconfig_test

import (
	"errors"
	"fmt"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

func ExampleMerge() {
	base, _ := slurmconfig.Parse(slurmconfig.File{Name: "base.yaml", Data: []byte("partitions: {cpu: {max_nodes: 20}}")})
	prod, _ := slurmconfig.Parse(slurmconfig.File{Name: "prod.json", Data: []byte(`{"enabled": true, "partitions": {"gpu": {"enabled": false}}}`)})
	config, ds := slurmconfig.Merge(base, prod).Resolve(slurmconfig.Environment{})
	if ds.HasErrors() {
		fmt.Println(ds.Err())
		return
	}
	fmt.Println(config.EnabledPartitions(), config.Partition("cpu").MaxNodes, config.AccountingInCluster())
	// Output: [cpu] 20 true
}

func ExampleDiagnostics_Err() {
	doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "slurm.yaml", Data: []byte("login:\n  replica: 2\n")})
	_, ds := doc.Resolve(slurmconfig.Environment{})
	if d, ok := errors.AsType[slurmconfig.Diagnostic](ds.Err()); ok {
		fmt.Println(d.Position, d.Path, d.Code, d.Suggestion)
	}
	// Output: slurm.yaml:2:3 helm.slurm.login.replica unknown-key replicas
}

func ExampleValidate() {
	config, batch := slurmconfig.Default(), slurmconfig.NewPartition("batch")
	machine, err := slurmconfig.NewMachine("m7i.8xlarge")
	if err != nil {
		fmt.Println(err)
		return
	}
	batch.Machine = machine
	batch.MinNodes = 5
	config.Partitions = append(config.Partitions, batch)
	for _, d := range slurmconfig.Validate(config, slurmconfig.Environment{}) {
		fmt.Printf("%s\n%s\n%s\n", d.Path, d.Cause, d.Fix)
	}
	// Output:
	// helm.slurm.partitions.batch.min_nodes
	// min_nodes (5) is above max_nodes (4)
	// lower min_nodes or raise max_nodes
}
