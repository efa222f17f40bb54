package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm"
)

func newCapacityCommand(inv *invocation) *cobra.Command {
	command := newCommand("capacity FILE", "Print how many nodes each node set can reach, and what limits it",
		"gcoslurm capacity cdk.json", "gcoslurm capacity --quota quota.yaml --format json cluster.yaml")
	printResult, block := inv.addFormatFlag(command), inv.addBlockFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		layers, err := block.loadLayers(args[0])
		if err != nil {
			return err
		}
		report, ds := gcoslurm.Capacity(block.options, layers...)
		if report != nil {
			err = printResult(report)
		}
		return cmp.Or(err, inv.printDiagnostics(ds))
	}
	return command
}
