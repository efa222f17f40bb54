// Package diag defines the diagnostic type that every package reports, and the
// collector that validation rules report to.
package diag

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/secret"
)

// Severity specifies whether a diagnostic blocks the deploy.
type Severity string

const (
	// Error means that the input does not work, or is unsafe.
	Error Severity = "error"
	// Warning means that the input works but is probably unintended.
	Warning Severity = "warning"
)

// Code is the stable identifier of a kind of diagnostic. It is a target for errors.Is.
type Code string

// Error returns the code.
func (c Code) Error() string { return string(c) }

// IsSuppressible reports whether an ignore entry can suppress errors with this
// code, as it can any warning. These errors depend on a table that can be outdated, or
// report a risk that the user may accept.
func (c Code) IsSuppressible() bool {
	switch c {
	case "conf-unknown-key", "conf-unknown-value", "instance-too-small", "instance-not-sized", "no-matching-instance",
		"no-effect", "open-to-internet", "shared-home", "exposed-secret":
		return true
	}
	return false
}

// Position is a location in a file. Lines and columns start at 1, and columns
// count characters. It is zero for a Config built in Go.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// String returns file:line:column, or only the file if Line is 0.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line) + ":" + strconv.Itoa(p.Column)
}

// Related is another value that contributes to a diagnostic.
type Related struct {
	Path Path `json:"path"`
	Position
	Message string `json:"message"`
}

// Diagnostic is one error or warning.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	// Path is empty if the diagnostic applies to a whole file, or to a Slurm conf file.
	Path Path `json:"path"`
	Position
	// Message is Cause followed by Fix.
	Message string `json:"message"`
	// Cause states what is wrong.
	Cause string `json:"cause,omitempty"`
	// Fix states what to change. It is empty if Cause implies it.
	Fix string `json:"fix,omitempty"`
	// Suggestion is the name that was probably intended.
	Suggestion string `json:"suggestion,omitempty"`
	// Default reports that no file sets the value, so Position is that of the nearest enclosing mapping.
	Default bool      `json:"default,omitzero"`
	Related []Related `json:"related,omitempty"`
}

// Compose returns d with Message built from Cause and Fix.
func Compose(d Diagnostic) Diagnostic {
	d.Message = joinNonEmpty("; ", d.Cause, d.Fix)
	return d
}

// WithSuggestion returns d composed, with "did you mean" appended to Fix unless name is empty.
func WithSuggestion(d Diagnostic, name string) Diagnostic {
	if name != "" {
		d.Suggestion, d.Fix = name, joinNonEmpty("; ", d.Fix, "did you mean "+secret.Quote(name)+"?")
	}
	return Compose(d)
}

// disabledWarningPrefix starts the cause of a warning that becomes an error when Slurm is enabled.
const disabledWarningPrefix = "once Slurm is on: "

// AsDisabledWarning converts an error to the warning that is reported while Slurm is disabled.
func AsDisabledWarning(d Diagnostic) Diagnostic {
	d.Severity, d.Cause = Warning, disabledWarningPrefix+d.Cause
	return Compose(d)
}

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// Error returns the position, path and message on one line.
func (d Diagnostic) Error() string {
	return joinNonEmpty(": ", d.Position.String(), d.Path.String(), d.Message)
}

// String is Error. It overrides the method of the embedded Position.
func (d Diagnostic) String() string { return d.Error() }

// Is lets errors.Is match a diagnostic by its Code.
func (d Diagnostic) Is(target error) bool { return target == d.Code }

// As lets errors.As fill either a Diagnostic or a *Diagnostic.
func (d Diagnostic) As(target any) bool {
	switch to := target.(type) {
	case *Diagnostic:
		*to = d
	case **Diagnostic:
		*to = &d
	default:
		return false
	}
	return true
}

// Diagnostics is a list of errors and warnings.
type Diagnostics []Diagnostic

// HasErrors reports whether any diagnostic is an error.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Error })
}

// Err returns nil if there are only warnings. Otherwise it returns an error
// that prints one diagnostic per line, and supports errors.As and errors.Is.
func (ds Diagnostics) Err() error {
	var errs []error
	for _, d := range ds {
		if d.Severity == Error {
			errs = append(errs, d)
		}
	}
	return errors.Join(errs...)
}

// NewError returns an error that keeps its cause and fix separate, for FromError.
func NewError(cause, fix string) error {
	return Compose(Diagnostic{Severity: Error, Cause: cause, Fix: fix})
}

// FromError returns the Diagnostic that err wraps, or else an error Diagnostic whose Cause is the text of err.
func FromError(err error) Diagnostic {
	if d, ok := errors.AsType[Diagnostic](err); ok {
		return d
	}
	return Compose(Diagnostic{Severity: Error, Cause: err.Error()})
}

// MarshalJSONTo encodes an empty list as [], not null.
func (ds Diagnostics) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return json.MarshalEncode(encoder, []Diagnostic(ds), json.FormatNilSliceAsNull(false))
}
