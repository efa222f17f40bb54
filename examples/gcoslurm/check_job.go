package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/jobfit"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

func newCheckJobCommand(inv *invocation) *cobra.Command {
	command := newCommand("check-job FILE [SCRIPT...] [-- SBATCH_OPTION...]", "Print whether each job can ever start, and on which nodes; exit 1 if one cannot",
		"gcoslurm check-job cdk.json -- -p gpu --gpus=8 --time=4:00:00", "gcoslurm check-job --user user1 cluster.yaml jobs/*.sbatch")
	format := addEnumFlag(command, "format", "output format", "text", "json", "github")
	user := command.Flags().String("user", "", "apply the account and the limits of the user `NAME`; GCO's API submits as "+slurmconfig.APIUser)
	block := inv.addBlockFlags(command)
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; put sbatch's options after --, and see %s --help", err, command.CommandPath())
	})
	command.RunE = func(_ *cobra.Command, args []string) error {
		names, options := args, []string(nil)
		if dash := command.ArgsLenAtDash(); dash == 0 {
			return errors.New("usage: " + command.UseLine())
		} else if dash > 0 {
			names, options = args[:dash], args[dash:]
		}
		layers, err := block.loadLayers(names[0])
		if err != nil {
			return err
		}
		scripts := make([]slurmconfig.File, max(len(names)-1, 1)) // without a script, the options are the job
		for i, name := range names[1:] {
			if scripts[i], err = inv.readFile(name); err != nil {
				return err
			}
		}
		var results []*jobfit.Result
		var diagnostics slurmconfig.Diagnostics
		for _, script := range scripts {
			result, ds := gcoslurm.CheckJob(block.options, jobfit.Job{Script: script, Options: options, User: *user}, layers...)
			if result == nil {
				return inv.printDiagnostics(ds)
			}
			results, diagnostics = append(results, result), append(diagnostics, ds...)
		}
		return inv.printJobResults(format(), results, diagnostics)
	}
	return command
}

func (inv *invocation) printJobResults(format string, results []*jobfit.Result, diagnostics slurmconfig.Diagnostics) (err error) {
	switch format {
	case "json":
		err = inv.printJSON(struct {
			Jobs []*jobfit.Result `json:"jobs"`
		}{results})
	case "github":
		err = report.GitHub(inv.stdout, diagnostics)
	default:
		for _, result := range results {
			err = cmp.Or(err, result.WriteText(inv.stdout))
		}
	}
	return cmp.Or(err, inv.printDiagnostics(diagnostics))
}
