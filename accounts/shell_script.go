package accounts

import (
	"io"
	"strings"

	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

const scriptHeader = "#!/bin/sh\nset -eu\nexport TZ=UTC\nunset SLURM_TIME_FORMAT\n"

// WriteText writes the commands as a shell script that stops at the first
// failure. Reasons, drift and notes are its comments.
func (c *Changes) WriteText(w io.Writer) error {
	var b strings.Builder
	writeComment := func(comment string) { b.WriteString("# " + report.Printable(comment) + "\n") }
	b.WriteString(scriptHeader + "\n")
	for _, note := range c.Notes {
		writeComment("Note: " + note)
	}
	for _, d := range c.Drift {
		writeComment("Drift: " + d.Kind + " " + d.Name + " is not declared, and is left unchanged")
	}
	if len(c.Commands) == 0 {
		writeComment("Nothing to do.")
	}
	for _, command := range c.Commands {
		writeComment(command.Reason)
		b.WriteString(formatShellCommand(command.Args) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func formatShellCommand(args []string) string {
	const safeCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789=,:/@_.+-"
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = arg; arg == "" || strings.Trim(arg, safeCharacters) != "" {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
