package gcoslurm_test

import (
	"fmt"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func ExampleBuild() {
	cdk := slurmconfig.File{Name: "cdk.json", Data: []byte(`{"context": {"helm": {"slurm": {"enabled": true}}}}`)}
	result, ds := gcoslurm.Build(gcoslurm.Options{}, cdk)
	if err := ds.Err(); err != nil {
		fmt.Println(err)
		return
	}
	for _, total := range result.Quota.Totals {
		fmt.Println(total.Resource, &total.Used, "of", &total.Hard)
	}
	// Output:
	// pods 19 of 50
	// requests.cpu 99400m of 400
	// requests.memory 398496Mi of 4Ti
	// requests.nvidia.com/gpu 4 of 32
}

func ExampleLintConf() {
	for _, d := range gcoslurm.LintConf(slurmconfig.File{Name: "cgroup.conf", Data: []byte("ConstrainCores=on\n")}, nil) {
		fmt.Println(d.Position, d.Severity, d.Code)
	}
	// Output: cgroup.conf:1:16 error conf-bad-value
}

func ExampleQuotaFit() {
	out, err := render.Render(slurmconfig.Default(), slurmconfig.Environment{})
	if err != nil {
		fmt.Println(err)
		return
	}
	_, ds := gcoslurm.QuotaFit(out, gcoslurm.NamespaceLimits(slurmconfig.Quota{MaxGPU: "2"}))
	for _, d := range ds {
		fmt.Println(d.Code, d.Path)
	}
	// Output: quota-exceeded helm.slurm.partitions
}
