package slurmconfig

import (
	"slices"
	"strings"
)

// FilterIgnored returns the diagnostics that the block's ignore list does not suppress.
func (c internalConfig) FilterIgnored(ds Diagnostics) Diagnostics {
	if len(c.Ignore) == 0 || len(ds) == 0 {
		return ds
	}
	block := BlockPath().String()
	ignored := make(map[Ignore]bool, len(c.Ignore))
	for _, entry := range c.Ignore {
		path := strings.TrimPrefix(strings.TrimPrefix(normalizePath(entry.Path), "context."), block)
		ignored[Ignore{Code: entry.Code, Path: strings.Trim(path, ".")}] = true
	}
	return slices.DeleteFunc(slices.Clone(ds), func(d Diagnostic) bool {
		if d.Severity == Error && !d.Code.IsSuppressible() {
			return false
		}
		path := d.Path
		if BlockPath().Contains(path) {
			path = path[len(BlockPath()):]
		}
		for n := range len(path) + 1 {
			if ignored[Ignore{Code: d.Code, Path: normalizePath(path[:n].String())}] {
				return true
			}
		}
		return false
	})
}

func (v *validator) validateIgnoreList() {
	for i, entry := range v.config.Ignore {
		at := v.At("ignore").Index(i)
		if entry.Code == "" {
			at.Key("code").SkipIfInvalid(at).Errorf(CodeRequired, "the ignore entry has no code").
				Fixf("set code to the name that is printed in brackets after the diagnostic")
		} else if !slices.Contains(Codes(), entry.Code) {
			at.Key("code").Suggest(string(entry.Code), listCodeNames).Errorf(CodeUnknownChoice, "%s is not a diagnostic code", quote(string(entry.Code)))
		}
	}
}

// normalizePath makes the quotes around a key optional, and the path case-insensitive, as Slurm's keys are.
func normalizePath(path string) string { return strings.ToLower(strings.ReplaceAll(path, `"`, "")) }
