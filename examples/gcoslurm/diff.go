package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm"
)

func newDiffCommand(inv *invocation) *cobra.Command {
	command := newCommand("diff OLD NEW", "Print what an edit does to a running cluster; exit 1 if it is dangerous or refused",
		"gcoslurm diff deployed.yaml cluster.yaml", "git show main:cdk.json | gcoslurm diff - cdk.json")
	printResult, block := inv.addFormatFlag(command), inv.addBlockFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		before, err := block.loadLayers(args[0])
		if err != nil {
			return err
		}
		after, err := block.loadLayers(args[1])
		if err != nil {
			return err
		}
		plan, ds := gcoslurm.Diff(block.options, before, after)
		if plan != nil {
			err = printResult(plan)
		}
		if err = cmp.Or(err, inv.printDiagnostics(ds)); err == nil && plan.BlocksDeploy() {
			return errCheckFailed
		}
		return err
	}
	return command
}
