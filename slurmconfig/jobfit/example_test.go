package jobfit_test

import (
	"fmt"
	"time"

	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/jobfit"
)

func ExampleCheck() {
	document, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte("partitions: {gpu: {max_nodes: 4, max_time: 1-0}}")})
	cluster, diagnostics := document.Normalize(slurmconfig.Environment{})
	if cluster == nil {
		fmt.Println(diagnostics.Err())
		return
	}
	job := jobfit.Job{Request: jobfit.Request{Partition: "gpu", GPUs: 3, TimeLimit: 4 * time.Hour}}
	fmt.Printf("%+v\n", jobfit.Check(cluster, job).Placements)

	job.Request.GPUs = 5
	fmt.Println(jobfit.Check(cluster, job).Diagnostics[0].Fix)
	// Output:
	// [{Component:0 Partition:gpu NodeSets:[gpu] Nodes:3 MaxNodes:3}]
	// use --gpus=4
}
