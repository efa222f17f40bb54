package slurmconfig

import (
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/tree"
)

type (
	// Diagnostic is one error or warning. Its fields are Severity, Code, Path,
	// Position, Message (Cause followed by Fix), Suggestion, Default and Related.
	Diagnostic = diag.Diagnostic
	// Diagnostics is a list of errors and warnings, with the methods HasErrors and Err.
	Diagnostics = diag.Diagnostics
	// Severity is Error or Warning.
	Severity = diag.Severity
	// Path is the list of keys from the context of a cdk.json to a value.
	Path = diag.Path
	// Position is a File, Line and Column. It is zero for a Config built in Go.
	Position = diag.Position
	// Related is another value that contributes to a Diagnostic.
	Related = diag.Related

	reporter = diag.Reporter
)

const (
	// Error means that the input does not work, or is unsafe.
	Error = diag.Error
	// Warning means that the input works but is probably unintended.
	Warning = diag.Warning
)

// BlockPath returns the path of a value in the block.
func BlockPath(keys ...string) Path { return append(Path{"helm", HelmKey}, keys...) }

func quote(value string) string { return secret.Quote(value) }

func formatNames(names []string) string { return tree.FormatNames(names) }
