package render_test

import (
	"fmt"

	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func ExampleRender() {
	out, err := render.Render(slurmconfig.Default(), slurmconfig.Environment{})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, set := range out.NodeSets() {
		limits := set.Pod.Containers[0].Resources.Limits
		fmt.Println(set.ObjectName, limits.Cpu(), limits.Memory(), set.MaxNodes)
	}
	// Output:
	// slinky-slurm-worker-cpu 8 32Gi 8
	// slinky-slurm-worker-gpu 8 32Gi 4
}
