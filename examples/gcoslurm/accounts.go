package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm/accounts"
)

func newAccountsCommand(inv *invocation) *cobra.Command {
	command := newCommand("accounts FILE", "Print the sacctmgr and scontrol commands that create the declared accounts",
		"gcoslurm accounts cluster.yaml > apply.sh", "gcoslurm accounts --record cluster.yaml > record.sh", "gcoslurm accounts --current state/ cluster.yaml")
	flags := command.Flags()
	stateDirectory := flags.String("current", "", "compare with the state recorded in `DIR`, not with a new cluster")
	record := flags.Bool("record", false, "print the script that records a cluster's state for --current")
	printResult, block := inv.addFormatFlag(command), inv.addBlockFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if *record && (flags.Changed("current") || flags.Changed("format")) {
			return errors.New("--record prints a script, and takes neither --current nor --format")
		}
		result, err := block.buildBlock(args[0])
		if err != nil {
			return err
		}
		if *record {
			return inv.print([]byte(accounts.RecordScript()), nil)
		}
		var current *accounts.State
		if flags.Changed("current") {
			if current, err = accounts.ReadState(os.DirFS(*stateDirectory)); err != nil {
				return fmt.Errorf("reading the state in %q: %w (--record prints the script that writes it)", *stateDirectory, err)
			}
		}
		return printResult(accounts.Plan(result.Output.Cluster, current, time.Now()))
	}
	return command
}
