package capacity_test

import (
	"fmt"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/render/capacity"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func ExampleMeasure() {
	block := slurmconfig.File{Name: "slurm.yaml", Data: []byte("partitions: {cpu: {max_nodes: 200}}")}
	result, _ := gcoslurm.Build(gcoslurm.Options{}, block)

	cpu := capacity.Measure(result.Output, result.Quota).NodeSets[0]
	fmt.Printf("%d of %d workers, stopped by the %s\n", cpu.ReachableNodes, cpu.MaxNodes, cpu.BoundBy)
	fmt.Printf("%s takes an %s and wastes %d%% of its CPU\n", cpu.Worker, cpu.Machine.InstanceType, cpu.Machine.Wasted.CPU)
	// Output:
	// 125 of 200 workers, stopped by the pool
	// 8 / 32Gi takes an m7i.4xlarge and wastes 50% of its CPU
}
