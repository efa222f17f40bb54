package main

import (
	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm"
)

// partAll selects a gcoslurm.Bundle.
const partAll gcoslurm.Part = "all"

func newRenderCommand(inv *invocation) *cobra.Command {
	command := newCommand("render FILE", "Print the chart's values, or another part of what is deployed",
		"gcoslurm render --enable cdk.json > values.yaml", "gcoslurm render --what slurm.conf cluster.yaml --overlay prod.yaml",
		"gcoslurm render --what all --format json cdk.json")
	format := addEnumFlag(command, "format", "output format", gcoslurm.YAML, gcoslurm.JSON)
	part := addEnumFlag(command, "what", "what to print", append(gcoslurm.Parts(), partAll)...)
	block := inv.addBlockFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if part() == partAll {
			return printBundle(block, args[0], format())
		}
		result, err := block.buildBlock(args[0])
		if err != nil {
			return err
		}
		return inv.print(result.Encode(part(), format()))
	}
	return command
}

func printBundle(block *blockLoader, name string, format gcoslurm.Format) error {
	layers, err := block.readLayers(name)
	if err != nil {
		return err
	}
	bundle := &gcoslurm.Bundle{Diagnostics: block.parseQuota(layers)}
	if !bundle.Diagnostics.HasErrors() {
		bundle = gcoslurm.BuildBundle(block.options, layers...)
	}
	if err = block.inv.print(bundle.Encode(format)); err == nil && bundle.Diagnostics.HasErrors() {
		return errCheckFailed
	}
	return err
}
