package valuescheck_test

import (
	"fmt"

	"github.com/gco-io/gcoslurm/render/valuescheck"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func ExampleCheck() {
	values := slurmconfig.File{Name: "values.yaml", Data: []byte(`controller:
  extraConfMap: {ReturnToService: 2, MaxJobCount: 2000000}
nodesets: {cpu: {}}
partitions: {all: {enabled: true}}
`)}
	for _, d := range valuescheck.Check(valuescheck.Options{}, values) {
		fmt.Println(d)
	}
	// Output: values.yaml:2:51: controller.extraConfMap.MaxJobCount: the chart writes this number as 2e+06; put the number in quotes
}
