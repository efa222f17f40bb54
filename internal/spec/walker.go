package spec

import (
	"slices"
	"strconv"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// step is a mapping key or, if index is above 0, a list's 1-based index.
type step struct {
	key   string
	index int
}

// walker tracks the current path, and formats it only for a diagnostic.
type walker struct {
	root        diag.Path
	steps       [12]step
	depth       int
	diagnostics diag.Diagnostics
	written     *Written
	// contentBytes is set by Check only.
	contentBytes int
	// source is set by Decode only.
	source *tree.Source
}

func (w *walker) enter(s step) { w.steps[w.depth] = s; w.depth++ }
func (w *walker) leave()       { w.depth-- }

func (w *walker) hasMaxErrors() bool { return len(w.diagnostics) > diag.MaxErrors }

// reportDiagnostic adds d as an error at the current path.
func (w *walker) reportDiagnostic(d diag.Diagnostic) {
	if w.hasMaxErrors() {
		return
	}
	d.Severity, d.Path = diag.Error, slices.Grow(slices.Clip(w.root), w.depth)
	for _, s := range w.steps[:w.depth] {
		if s.index > 0 {
			s.key = strconv.Itoa(s.index - 1)
		}
		d.Path = append(d.Path, s.key)
	}
	w.diagnostics = append(w.diagnostics, diag.WithSuggestion(d, d.Suggestion))
}

// reportFormatError reports the result of a Format's Check, unless it is nil.
func (w *walker) reportFormatError(code diag.Code, err error) {
	if err != nil {
		d := diag.FromError(err)
		w.reportDiagnostic(diag.Diagnostic{Code: code, Cause: d.Cause, Fix: d.Fix, Suggestion: d.Suggestion})
	}
}
