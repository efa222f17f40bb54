package diag

import (
	"fmt"
	"strconv"

	"github.com/gco-io/gcoslurm/internal/suggest"
)

// Reporter adds diagnostics at one path:
//
//	at.Key("count").Errorf(code, "count is %d, so ...", count).Fixf("set count to 1 or more")
//
// It drops a diagnostic if there already is an error at, above or below the path.
// It is a value type, so a rule that reports nothing allocates nothing.
type Reporter struct {
	collector *Collector
	// The path is prefix followed by keys[:keyCount].
	prefix            Path
	keys              [6]string
	keyCount          int
	suggestion        string
	skip              bool
	ignoreChildErrors bool
}

// At returns the Reporter for keys under Root.
func (c *Collector) At(keys ...string) Reporter {
	r := Reporter{collector: c, prefix: c.Root}
	if len(keys) > len(r.keys) {
		r.prefix = c.Root.Key(keys...)
	} else {
		r.keyCount = copy(r.keys[:], keys)
	}
	return r
}

// Key returns the Reporter for a mapping's member.
func (r Reporter) Key(key string) Reporter {
	if r.keyCount == len(r.keys) {
		r.prefix, r.keyCount = r.Path(), 0
	}
	r.keys[r.keyCount] = key
	r.keyCount++
	return r
}

// Index returns the Reporter for a list's item.
func (r Reporter) Index(index int) Reporter { return r.Key(strconv.Itoa(index)) }

// Path returns a copy of the path.
func (r Reporter) Path() Path { return r.AppendPath(make(Path, 0, len(r.prefix)+r.keyCount)) }

// AppendPath appends the path to buffer.
func (r Reporter) AppendPath(buffer Path) Path {
	return append(append(buffer, r.prefix...), r.keys[:r.keyCount]...)
}

// SkipIfInvalid suppresses the diagnostic if any path in dependencies already has an error.
func (r Reporter) SkipIfInvalid(dependencies ...Reporter) Reporter {
	for _, dependency := range dependencies {
		r.skip = r.skip || dependency.HasOverlappingError()
	}
	return r
}

// IgnoreChildErrors reports the diagnostic even if the path already has an overlapping error.
func (r Reporter) IgnoreChildErrors() Reporter {
	r.ignoreChildErrors = true
	return r
}

// maxSuggestions prevents quadratic time on an input with many unknown names.
const maxSuggestions = 50

// Suggest adds "did you mean" if one of candidates is close to name.
func (r Reporter) Suggest(name string, candidates func() []string) Reporter {
	if r.collector.suggestionCount++; r.collector.suggestionCount <= maxSuggestions {
		r.suggestion = suggest.FindNearest(name, candidates())
	}
	return r
}

// Suggestion returns the name that Suggest found, or "".
func (r Reporter) Suggestion() string { return r.suggestion }

// Errorf reports an error with the formatted cause.
func (r Reporter) Errorf(code Code, format string, args ...any) Entry {
	return r.Reportf(Error, code, format, args...)
}

// Warnf reports a warning with the formatted cause.
func (r Reporter) Warnf(code Code, format string, args ...any) Entry {
	return r.Reportf(Warning, code, format, args...)
}

// ErrorIfEnabledf reports an error, or a warning if the Collector is Disabled.
func (r Reporter) ErrorIfEnabledf(code Code, format string, args ...any) Entry {
	if r.collector.Disabled {
		return r.Warnf(code, disabledWarningPrefix+format, args...)
	}
	return r.Errorf(code, format, args...)
}

// Reportf reports a diagnostic with the formatted cause.
func (r Reporter) Reportf(severity Severity, code Code, format string, args ...any) Entry {
	if r.skip || !r.ignoreChildErrors && r.HasOverlappingError() {
		return Entry{}
	}
	return r.collector.add(WithSuggestion(Diagnostic{Severity: severity, Code: code, Path: r.Path(), Cause: fmt.Sprintf(format, args...)}, r.suggestion))
}

// MarkInvalid suppresses every later diagnostic that overlaps the path.
func (r Reporter) MarkInvalid() { r.collector.MarkInvalid(r.Path()) }

// HasOverlappingError reports whether there is an error at, above or below the path.
func (r Reporter) HasOverlappingError() bool {
	return r.collector.pathStates != nil && r.lookupState() != 0
}

// HasErrorAtOrAbove reports whether there is an error at the path or at a prefix of it.
func (r Reporter) HasErrorAtOrAbove() bool {
	return r.collector.pathStates != nil && r.lookupState() == errorAtOrAbove
}

func (r Reporter) lookupState() pathState {
	return r.collector.lookupState(r.AppendPath(make(Path, 0, 10)))
}

// SkipIf suppresses the diagnostic if condition is true.
func (r Reporter) SkipIf(condition bool) Reporter {
	r.skip = r.skip || condition
	return r
}
