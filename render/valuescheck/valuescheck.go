// Package valuescheck checks plain values of Slinky's slurm chart, which has no values schema.
//
// An error means that the install fails, that the cluster cannot run jobs, or that a misspelled
// key is dropped. What depends on objects, images or nodes outside the values is a warning.
package valuescheck

import (
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Options are the inputs beside the values. The zero value is valid.
type Options struct {
	// ChartVersion is slurmconfig.DefaultChartVersion by default.
	ChartVersion slurmconfig.Version
	// SlurmVersion is by default the release in the tag of the controller's image.
	SlurmVersion slurmconfig.Version
	// Limits are those of the release's namespace.
	Limits quota.Limits
}

// checker holds the state of one call of Check.
type checker struct {
	diag.Collector
	*layers
	options Options
	chart   *compat.Chart
	// isNewerChart is set if the chart may have keys that the table is missing.
	isNewerChart bool
	root         value

	// These are the components that the chart renders. controller and accounting may be nil.
	controller, accounting, restAPI *component
	loginSets, nodeSets             []*component
	// hasVendorPatch is set if the chart adds GPU limits, Gres, volumes and gres.conf for a Google machine type.
	hasVendorPatch bool
}

// Check merges files over the chart's defaults as Helm does, each over those before it, and returns the diagnostics.
func Check(o Options, files ...slurmconfig.File) slurmconfig.Diagnostics {
	l, ds := parseLayers(files)
	if ds.HasErrors() {
		return ds
	}
	chart, support := compat.LookupChart(string(o.ChartVersion))
	c := newChecker(o, l)
	if support == compat.Older {
		c.At().Warnf(diag.CodeUnknownVersion, "chart %s is older than this gcoslurm supports, so each warning describes an upgrade to %s", secret.Quote(string(o.ChartVersion)), chart.Version)
		o.ChartVersion = slurmconfig.Version(chart.Version)
	}
	if err := format.CheckSlurmVersion(string(o.SlurmVersion)); err != nil {
		d := diag.FromError(err)
		d.Code = slurmconfig.CodeInvalidValue
		c.Add(d)
	} else if slinky.CheckChartVersion(&c.Collector, string(o.ChartVersion)) && c.applySetDefaults() {
		c.checkKeys()
		c.readComponents()
		c.checkRelease()
		c.checkImages()
		c.checkConf()
		c.checkPods(c.checkExtraObjects())
	}
	for i := range c.Diagnostics {
		c.Diagnostics[i].Severity = limitSeverity(c.Diagnostics[i].Severity, support == compat.Older)
	}
	return append(ds, l.locateDiagnostics(c.Diagnostics)...)
}

func newChecker(o Options, l *layers) *checker {
	c := &checker{layers: l, options: o}
	chart, support := compat.LookupChart(string(o.ChartVersion))
	c.chart, c.isNewerChart, c.root = chart, support == compat.Newer, value{&l.merged, c.At()}
	return c
}

// HasFewerUnknownKeys reports whether the default chart ignores fewer than count keys of file.
func HasFewerUnknownKeys(file slurmconfig.File, count int) bool {
	l, ds := parseLayers([]slurmconfig.File{file})
	if l.merged.Get("context") != nil { // all of a cdk.json is under one unknown key
		return false
	}
	c := newChecker(Options{}, l)
	c.checkKeys()
	unknownKeys := collections.Filter(c.Diagnostics, func(d diag.Diagnostic) bool { return d.Code == slurmconfig.CodeUnknownKey })
	return len(unknownKeys) < count && !ds.HasErrors()
}

// ReadNamespace returns the namespaceOverride of the merged files, or "".
func ReadNamespace(files ...slurmconfig.File) string {
	l, _ := parseLayers(files)
	return value{node: l.merged.Get("namespaceOverride")}.toString()
}
