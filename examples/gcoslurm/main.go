// Command gcoslurm checks and renders GCO's helm.slurm block. Run it with --help for its subcommands.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

const programName = "gcoslurm"

// errCheckFailed ends a subcommand that has already printed why its input is rejected. Any other error is a usage error.
var errCheckFailed = errors.New("check failed")

func main() {
	debug.SetGCPercent(400)         // most runs end before they need a collection
	debug.SetMemoryLimit(200 << 20) // but a large input must not grow the heap fivefold
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand(&invocation{stdin: stdin, stdout: stdout, stderr: stderr})
	root.SetArgs(args)
	switch err := root.Execute(); {
	case err == nil:
		return 0
	case errors.Is(err, errCheckFailed):
		return 1
	default:
		printError(stderr, err)
		return 2
	}
}

func newRootCommand(inv *invocation) *cobra.Command {
	root := &cobra.Command{
		Use: programName, Version: readVersion(), SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
		Long: `gcoslurm checks and renders a Slurm cluster on Kubernetes, described in one block.

FILE is a cdk.json or the bare block, in JSON or YAML; - is standard input.
The exit status is 1 when there is an error, and 2 for a usage error or an unreadable file.`,
		Example: "  gcoslurm lint cdk.json\n  gcoslurm render --enable cdk.json > values.yaml",
		Args:    cobra.ArbitraryArgs, RunE: rejectMissingSubcommand,
	}
	root.SetOut(inv.stdout)
	root.SetErr(inv.stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.AddCommand(
		newLintCommand(inv),
		newRenderCommand(inv),
		newCapacityCommand(inv),
		newDemandCommand(inv),
		newDiffCommand(inv),
		newAccountsCommand(inv),
		newCheckJobCommand(inv),
		newImportCommand(inv),
		newSchemaCommand(inv),
		&cobra.Command{Use: "version", Hidden: true, RunE: func(*cobra.Command, []string) error {
			return inv.print([]byte(programName+" version "+root.Version+"\n"), nil)
		}},
	)
	return root
}

func rejectMissingSubcommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		root.PrintErr(root.UsageString())
		return errors.New("specify a subcommand")
	}
	if suggestions := root.SuggestionsFor(args[0]); len(suggestions) > 0 {
		return fmt.Errorf("unknown subcommand %q; did you mean %s?", args[0], suggestions[0])
	}
	return fmt.Errorf("unknown subcommand %q; see %s --help", args[0], programName)
}

// newCommand returns a subcommand that takes the arguments in its usage line, where "FILE..." is one or more.
func newCommand(usage, summary string, examples ...string) *cobra.Command {
	command := &cobra.Command{Use: usage, Short: summary, Example: "  " + strings.Join(examples, "\n  ")}
	command.Flags().SortFlags = false
	command.Args = func(_ *cobra.Command, args []string) error {
		required, _, hasOptional := strings.Cut(usage, "[")
		expected := len(strings.Fields(required)) - 1
		if len(args) < expected || len(args) > expected && !hasOptional && !strings.HasSuffix(usage, "...") {
			return fmt.Errorf("usage: %s; see %s --help", command.UseLine(), command.CommandPath())
		}
		return nil
	}
	return command
}

// printError prints each of several joined errors on its own line.
func printError(w io.Writer, err error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		_, _ = fmt.Fprintf(w, "%s: %s\n", programName, report.Printable(err.Error()))
		return
	}
	for _, inner := range joined.Unwrap() {
		printError(w, inner)
	}
}

func readVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
