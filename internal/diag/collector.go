package diag

import (
	"fmt"
	"strings"
)

// MaxErrors is the maximum number of errors, and of warnings, that are listed for one input.
const MaxErrors = 10_000

// Collector accumulates diagnostics, and tracks which paths have an error so
// that one invalid value gives one diagnostic. The zero value is ready to use.
type Collector struct {
	// Root is the prefix of each Reporter's path.
	Root Path
	// Disabled makes Reporter.ErrorIfEnabledf report warnings.
	Disabled    bool
	Diagnostics Diagnostics

	pathStates      map[string]pathState
	errorCount      int
	warningCount    int
	suggestionCount int
}

// pathState specifies where an error is, relative to a path.
type pathState uint8

const (
	errorBelow pathState = iota + 1
	errorAtOrAbove
)

// Add composes and appends d, even if its path already has an error.
func (c *Collector) Add(d Diagnostic) { c.add(d) }

func (c *Collector) add(d Diagnostic) Entry {
	entry := Entry{c, len(c.Diagnostics)}
	// An error that the user can suppress must not hide other errors.
	if d.Severity == Error && !d.Code.IsSuppressible() {
		if c.errorCount++; c.errorCount > MaxErrors+1 {
			return Entry{}
		} else if c.errorCount > MaxErrors {
			entry, d = Entry{}, Diagnostic{Severity: Error, Code: CodeTooLarge, Path: c.Root.Key(),
				Cause: fmt.Sprintf("only the first %d errors are listed", MaxErrors), Fix: "check that it is the right file"}
		}
		c.MarkInvalid(d.Path)
	} else if d.Severity == Warning {
		if c.warningCount++; c.warningCount > MaxErrors+1 {
			return Entry{}
		} else if c.warningCount > MaxErrors {
			entry, d = Entry{}, Diagnostic{Severity: Warning, Code: CodeTooLarge, Path: c.Root.Key(),
				Cause: fmt.Sprintf("only the first %d warnings are listed", MaxErrors), Fix: "check that it is the right file"}
		}
	}
	c.Diagnostics = append(c.Diagnostics, Compose(d))
	return entry
}

// HasInvalidPaths reports whether any path has an error, or is marked invalid.
func (c *Collector) HasInvalidPaths() bool { return c.pathStates != nil }

// MarkInvalid records an error at path, which includes Root, without adding a diagnostic.
func (c *Collector) MarkInvalid(path Path) {
	if c.pathStates == nil {
		c.pathStates = map[string]pathState{}
	}
	c.pathStates[joinPath(path)] = errorAtOrAbove
	for n := len(path) - 1; n > 0 && c.pathStates[joinPath(path[:n])] == 0; n-- {
		c.pathStates[joinPath(path[:n])] = errorBelow
	}
}

func (c *Collector) lookupState(path Path) (state pathState) {
	for n := range path {
		if state = c.pathStates[joinPath(path[:n+1])]; state != errorBelow {
			break
		}
	}
	return state
}

func joinPath(path Path) string { return strings.Join(path, "\x00") }

// Entry refers to a diagnostic that was just reported. If the diagnostic was dropped, its methods do nothing.
type Entry struct {
	collector *Collector
	index     int
}

// Fixf sets the diagnostic's Fix, before any "did you mean".
func (e Entry) Fixf(format string, args ...any) Entry {
	if e.collector != nil {
		d := &e.collector.Diagnostics[e.index]
		d.Fix = joinNonEmpty("; ", fmt.Sprintf(format, args...), d.Fix)
		*d = Compose(*d)
	}
	return e
}

// Relate appends a Related entry for the path of other.
func (e Entry) Relate(other Reporter, message string) Entry {
	if e.collector != nil {
		d := &e.collector.Diagnostics[e.index]
		d.Related = append(d.Related, Related{Path: other.Path(), Message: message})
	}
	return e
}
