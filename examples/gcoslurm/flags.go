package main

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gco-io/gcoslurm/internal/collections"
)

// enumFlag is a flag that takes one of its choices, in any letter case.
type enumFlag struct {
	value   *string
	choices []string
}

// addEnumFlag declares an enumFlag whose default is the first choice, and returns the accessor of its value.
func addEnumFlag[T ~string](command *cobra.Command, name, usage string, choices ...T) func() T {
	flag := enumFlag{new(string(choices[0])), collections.Map(choices, func(choice T) string { return string(choice) })}
	command.Flags().Var(flag, name, usage+": "+strings.Join(flag.choices, ", "))
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.choices, cobra.ShellCompDirectiveNoFileComp)) // fails only for an undeclared flag
	return func() T { return T(*flag.value) }
}

func (f enumFlag) String() string { return *f.value }
func (f enumFlag) Type() string   { return "string" }

func (f enumFlag) Set(text string) error {
	if *f.value = strings.ToLower(text); !slices.Contains(f.choices, *f.value) {
		return errors.New("choose one of " + strings.Join(f.choices, ", "))
	}
	return nil
}

// textWriter is a result with a text form in addition to its JSON form.
type textWriter interface{ WriteText(io.Writer) error }

// addFormatFlag declares --format, and returns the function that prints a result in that format.
func (inv *invocation) addFormatFlag(command *cobra.Command) func(textWriter) error {
	format := addEnumFlag(command, "format", "output format", "text", "json")
	return func(result textWriter) error {
		if format() == "text" {
			return result.WriteText(inv.stdout)
		}
		return inv.printJSON(result)
	}
}
