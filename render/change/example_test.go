package change_test

import (
	"fmt"

	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/render/change"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func ExampleCompare() {
	env := slurmconfig.Environment{ForceEnabled: true}
	before, _ := render.Render(slurmconfig.Default(), env)

	edited := slurmconfig.Default()
	edited.Partitions[0].Image = "registry.example.com/slurmd:2"
	edited.Partitions[1].Enabled = false
	after, _ := render.Render(edited, env)

	plan := change.Compare(before, after)
	for _, c := range plan.Changes {
		fmt.Println(c.Class, c.Path, c.Workers)
	}
	fmt.Println(plan.BlocksDeploy())
	// Output:
	// dangerous helm.slurm.partitions.gpu.enabled 0
	// replaces-workers helm.slurm.partitions.cpu.image 8
	// true
}
