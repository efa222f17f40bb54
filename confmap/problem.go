package confmap

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/suggest"
)

// These types are those of package slurmconfig.
type (
	// Severity specifies whether a problem stops Slurm.
	Severity = diag.Severity
	// Code is the stable identifier of a kind of problem.
	Code = diag.Code
	// Position is a location in a file.
	Position = diag.Position
)

// The severities of problems.
const (
	// Error means that a daemon does not start, or that no job can run.
	Error = diag.Error
	// Warning means that Slurm starts, but ignores or misreads a setting.
	Warning = diag.Warning
)

// Problem is a diagnostic for a conf file. No field holds a secret value.
type Problem struct {
	diag.Diagnostic
	// Pairs holds the invalid pair, then the related pairs. It is empty for
	// a syntax error and for a key that is missing from the whole file.
	Pairs []Pair
}

// Error returns the position, severity, message and code on one line.
func (p Problem) Error() string {
	p.Message = string(p.Severity) + ": " + p.Message + " [" + string(p.Code) + "]"
	return p.Diagnostic.Error()
}

// String is Error.
func (p Problem) String() string { return p.Error() }

// maxProblems is the maximum number of errors, and of warnings, that one call returns.
const maxProblems = 200

// collector collects problems. Every pair enters a Problem through it, so that it can mask secrets.
type collector struct {
	pending                  []pendingProblem
	errorCount, warningCount int
	// lineIndex is the sort key of the next problem.
	lineIndex int
}

// pendingProblem is a Problem under construction. A nil one was dropped, and its methods do nothing.
type pendingProblem struct {
	Problem
	lineIndex int
	subject   *Pair
	// isRedacted is true if the message could quote a secret.
	isRedacted bool
	// Error hides the promoted method: this builder is not an error that callers must check.
	Error struct{}
}

func (r *collector) selectCounter(severity Severity) *int {
	if severity == Error {
		return &r.errorCount
	}
	return &r.warningCount
}

func (r *collector) addAt(severity Severity, code Code, at Position, format string, args ...any) *pendingProblem {
	count := r.selectCounter(severity)
	if *count++; *count > maxProblems+1 {
		return nil
	}
	r.pending = append(r.pending, pendingProblem{lineIndex: r.lineIndex, Severity: severity, Code: code, Position: at, Cause: fmt.Sprintf(format, args...)})
	f := &r.pending[len(r.pending)-1]
	if *count > maxProblems {
		f.Code, f.Cause, f.Fix = CodeTooLarge, fmt.Sprintf("there are more than %d %ss", maxProblems, severity), "fix these to see the rest"
		return nil
	}
	return f
}

// addProblem reports a problem with the value of p.
func (r *collector) addProblem(severity Severity, code Code, p *Pair, format string, args ...any) *pendingProblem {
	if *r.selectCounter(severity) > maxProblems {
		return nil
	}
	// Many records can inherit one pair from a DEFAULT row.
	if slices.ContainsFunc(r.pending, func(f pendingProblem) bool { return f.subject == p && f.Code == code && f.lineIndex != r.lineIndex }) {
		return nil
	}
	f := r.addAt(severity, code, p.ValueAt, format, args...)
	if f == nil {
		return nil
	}
	f.subject, f.isRedacted = p, len(args) > 0 && secret.ContainsSecret(p.Value)
	return f.withPairs(p)
}

func (r *collector) errorf(code Code, p *Pair, format string, args ...any) *pendingProblem {
	return r.addProblem(Error, code, p, format, args...)
}

func (r *collector) warnf(code Code, p *Pair, format string, args ...any) *pendingProblem {
	return r.addProblem(Warning, code, p, format, args...)
}

// sortedProblems returns the problems in the order of the file.
func (r *collector) sortedProblems() []Problem {
	if len(r.pending) == 0 {
		return nil
	}
	slices.SortStableFunc(r.pending, func(a, b pendingProblem) int { return cmp.Compare(a.lineIndex, b.lineIndex) })
	problems := make([]Problem, len(r.pending))
	for i := range r.pending {
		if problems[i] = r.pending[i].Problem; r.pending[i].isRedacted {
			problems[i].Cause, problems[i].Fix = "this setting is invalid, and its value is hidden because it may contain a password or a token", ""
		}
		problems[i].Diagnostic = diag.Compose(problems[i].Diagnostic)
	}
	return problems
}

func (f *pendingProblem) fixf(format string, args ...any) *pendingProblem {
	if f != nil {
		f.Fix = fmt.Sprintf(format, args...)
	}
	return f
}

// withPairs adds the related pairs, skipping nil ones.
func (f *pendingProblem) withPairs(pairs ...*Pair) *pendingProblem {
	for _, p := range pairs {
		if f == nil || p == nil {
			continue
		}
		if f.Pairs = append(f.Pairs, maskPair(p)); len(f.Pairs) > 1 && p.KeyAt.Line > 0 {
			f.Related = append(f.Related, diag.Related{Position: p.KeyAt, Message: p.Key + " is set here"})
		}
	}
	return f
}

// maskPair returns a copy of p without any secret value.
func maskPair(p *Pair) Pair {
	safe := *p
	if secret.IsKey(p.Key) || secret.ContainsSecret(p.Value) {
		safe.Value = "********"
	}
	return safe
}

// moveToKey moves the position to the key, for a message that does not quote the value.
func (f *pendingProblem) moveToKey() *pendingProblem {
	if f != nil {
		f.Position, f.isRedacted = f.subject.KeyAt, false
	}
	return f
}

func (f *pendingProblem) suggestName(name string, candidates []string) *pendingProblem {
	if f != nil {
		f.Diagnostic = diag.WithSuggestion(f.Diagnostic, suggest.FindNearest(name, candidates))
	}
	return f
}
