package confmap_test

import (
	"fmt"

	"github.com/gco-io/gcoslurm/confmap"
)

func Example() {
	file, problems := confmap.Parse(confmap.SlurmConf, "slurm.conf", []byte(`ClusterName=lab
SlurmctldHost=head
MinJobAg=600
NodeName=n[1-4] CPUs=8
PartitionName=batch Nodes=n[1-5] Default=YES
`), nil)
	for _, p := range append(problems, confmap.Check(file, confmap.Facts{})...) {
		fmt.Println(p)
	}
	// Output:
	// slurm.conf:3:1: error: Slurm 26.11 has no key "MinJobAg" in slurm.conf; correct or remove it; did you mean "MinJobAge"? [conf-unknown-key]
	// slurm.conf:5:27: error: no NodeName or NodeSet line defines "n5"; define it, or correct the name [conf-undefined-name]
}

func ExampleFile_ListRecords() {
	file, _ := confmap.Parse(confmap.SlurmConf, "slurm.conf", []byte(`NodeName=DEFAULT CPUs=8 RealMemory=32000
NodeName=small[1-4]
NodeName=big1 RealMemory=256000
`), nil)
	for _, node := range file.ListRecords(confmap.Node) {
		fmt.Println(node)
	}
	// Output:
	// NodeName=small[1-4] CPUs=8 RealMemory=32000
	// NodeName=big1 RealMemory=256000 CPUs=8
}

func ExampleMerge() {
	defaults := confmap.Map{}.With("MinJobAge", "600").With("GresTypes", "gpu")
	site := confmap.Map{}.With("minjobage", "900")
	fmt.Println(confmap.Merge(defaults, site))
	// Output: [{minjobage [900]} {GresTypes [gpu]}]
}
