package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

func newDemandCommand(inv *invocation) *cobra.Command {
	command := newCommand("demand FILE", "Print the replicas that each node set needs for a snapshot of Slurm's jobs",
		"gcoslurm demand --state snapshot cluster.yaml", "gcoslurm demand --state snapshot --format json cdk.json")
	directory := command.Flags().String("state", "", "read jobs.json, nodes.json and licenses.json (scontrol --json=v0.0.44 show ...) from `DIRECTORY`")
	now := command.Flags().Time("now", time.Time{}, []string{time.RFC3339}, "compute the demand at this RFC 3339 `time`, instead of that of the snapshot")
	printResult, block := inv.addFormatFlag(command), inv.addBlockFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if *directory == "" {
			return errors.New("specify --state, the directory with jobs.json, nodes.json and licenses.json")
		}
		built, err := block.buildBlock(args[0])
		if err != nil {
			return err
		}
		state, err := loadDemandState(*directory)
		if err != nil {
			return err
		}
		result, err := demand.Compute(built.Output.Cluster.BuildDemandSpec(), state, *now)
		if err != nil {
			return err
		}
		return printResult(result)
	}
	return command
}

func loadDemandState(directory string) (*demand.State, error) {
	var readers [3]io.Reader
	for i, name := range []string{"jobs.json", "nodes.json", "licenses.json"} {
		file, err := os.Open(filepath.Join(directory, name))
		if err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // read-only
		readers[i] = file
	}
	state, err := demand.ParseState(readers[0], readers[1], readers[2])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", directory, err)
	}
	return state, nil
}
