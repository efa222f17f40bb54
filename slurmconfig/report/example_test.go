package report_test

import (
	"log"
	"os"

	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

func ExampleText() {
	file := slurmconfig.File{Name: "cluster.yaml", Data: []byte("login:\n  replica: 2\n")}
	doc, _ := slurmconfig.Parse(file)
	_, ds := doc.Resolve(slurmconfig.Environment{})
	if err := report.Text(os.Stdout, ds, report.TextOptions{Sources: []slurmconfig.File{file}}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// cluster.yaml:2:3: error: helm.slurm.login.replica: unknown key "replica"; did you mean "replicas"? [unknown-key]
	//  2 |   replica: 2
	//    |   ^
}

// Another linter can print diagnostics of its own.
func ExampleGitHub() {
	ds := slurmconfig.Diagnostics{{
		Severity: slurmconfig.Warning, Code: "site-policy", Path: slurmconfig.BlockPath("partitions", "gpu"),
		File: "cdk.json", Line: 12, Column: 9, Message: "GPUs need a budget owner",
	}}
	if err := report.GitHub(os.Stdout, ds); err != nil {
		log.Fatal(err)
	}
	// Output: ::warning file=cdk.json,line=12,col=9,title=site-policy::helm.slurm.partitions.gpu: GPUs need a budget owner
}
