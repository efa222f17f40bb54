package gcoslurm

import (
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render/valuescheck"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// LintValues checks plain values of Slinky's slurm chart: the files, each over those before it,
// merged over the chart's defaults. Of o.Environment it reads ChartVersion and SlurmVersion.
func LintValues(o Options, files ...slurmconfig.File) slurmconfig.Diagnostics {
	options := valuescheck.Options{ChartVersion: o.Environment.ChartVersion, SlurmVersion: o.Environment.SlurmVersion}
	if o.Limits != nil {
		options.Limits = *o.Limits
	}
	return valuescheck.Check(options, files...)
}

// ParseValuesLimits is [ParseLimits] for [LintValues]. It reads the namespaceOverride of valuesFiles, or else the only namespace in f.
func ParseValuesLimits(f slurmconfig.File, valuesFiles ...slurmconfig.File) (*quota.Limits, slurmconfig.Diagnostics) {
	return parseLimits(f, valuescheck.ReadNamespace(valuesFiles...))
}

// explainValuesFile replaces ds, the diagnostics of an invalid block, with one error if the first file holds chart values.
func explainValuesFile(files []slurmconfig.File, ds slurmconfig.Diagnostics) slurmconfig.Diagnostics {
	const maxValuesFileBytes = 256 << 10 // far above any real values file; a larger one is not parsed again
	var unknownKeys slurmconfig.Diagnostics
	for _, d := range ds {
		if d.Code == slurmconfig.CodeUnknownKey && d.File == files[0].Name {
			unknownKeys = append(unknownKeys, d)
		}
	}
	if len(unknownKeys) == 0 || len(files[0].Data) > maxValuesFileBytes || !valuescheck.HasFewerUnknownKeys(files[0], len(unknownKeys)) {
		return ds
	}
	return slurmconfig.Diagnostics{diag.Compose(slurmconfig.Diagnostic{
		Severity: slurmconfig.Error, Code: slurmconfig.CodeUnknownKey, Position: unknownKeys[0].Position,
		Cause: "the file contains values of Slinky's chart, not a block", Fix: "check it with lint --kind values",
	})}
}
