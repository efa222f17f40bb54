package main

import (
	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

func newSchemaCommand(inv *invocation) *cobra.Command {
	command := newCommand("schema", "Print the JSON Schema of a block or a cdk.json, for editors", "gcoslurm schema > gcoslurm.schema.json")
	command.RunE = func(*cobra.Command, []string) error { return inv.print(slurmconfig.Schema(), nil) }
	return command
}
