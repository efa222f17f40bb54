package accounts_test

import (
	"fmt"
	"time"

	"github.com/gco-io/gcoslurm/accounts"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func ExamplePlan() {
	doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte(`
accounting:
  accounts:
    physics: {fairshare: 60}
  users:
    user1: {accounts: {physics: {}}}
`)})
	cluster, diagnostics := doc.Normalize(slurmconfig.Environment{})
	if cluster == nil {
		fmt.Println(diagnostics.Err())
		return
	}
	for _, command := range accounts.Plan(cluster, nil, time.Now()).Commands {
		fmt.Println(command.Args)
	}
	// Output:
	// [sacctmgr -i add account Name=physics Cluster=gco-slurm Parent=root Fairshare=60]
	// [sacctmgr -i add user Name=user1 Account=physics Cluster=gco-slurm]
	// [sacctmgr -i modify user where Name=user1 Cluster=gco-slurm set DefaultAccount=physics]
}
