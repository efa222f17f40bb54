package gcoslurm

import (
	"slices"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/render/capacity"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Options override what the files specify. The zero value overrides nothing.
type Options struct {
	// Environment overrides the environment settings of a cdk.json.
	Environment slurmconfig.Environment
	// Limits replace the quota of a cdk.json. A bare block has none without them.
	Limits *quota.Limits
}

// Result is a block that can be deployed.
type Result struct {
	// Document records which file set each value.
	Document *slurmconfig.Document
	Config   *slurmconfig.Config
	Output   *render.Output
	// Limits are those that the cluster was checked against, and Quota is the result of that check.
	Limits quota.Limits
	Quota  quota.Report
}

// Build merges the files, each overriding those before it, validates the block as if
// Slurm were enabled, renders it and checks it against the quota. The Result is nil
// when there is an error.
func Build(o Options, files ...slurmconfig.File) (*Result, slurmconfig.Diagnostics) {
	return dropInvalidResult(buildIgnoringQuota(o, files))
}

// buildIgnoringQuota returns a Result for every valid block, even if it exceeds the quota.
func buildIgnoringQuota(o Options, files []slurmconfig.File) (*Result, slurmconfig.Diagnostics) {
	doc := parseAndMerge(files)
	cluster, ds := doc.Normalize(o.Environment)
	if cluster == nil {
		return nil, explainValuesFile(files, ds)
	}
	return renderAndCheck(o, doc, cluster, ds)
}

// renderAndCheck renders the result of normalization, and checks it against the quota.
func renderAndCheck(o Options, doc *slurmconfig.Document, cluster *slurmconfig.Cluster, ds slurmconfig.Diagnostics) (*Result, slurmconfig.Diagnostics) {
	if cluster, ds = checkPods(doc, cluster, ds); cluster == nil {
		return nil, ds
	}
	r := &Result{Document: doc, Config: cluster.Config, Output: render.FromCluster(cluster), Limits: o.resolveLimits(cluster.Config)}
	r.Quota, ds = checkCapacity(doc, cluster, r.Output.Workloads(), r.Limits, ds, true)
	return r, ds
}

// Lint returns the diagnostics of Build. If Slurm is disabled, the errors
// that apply only to an enabled block are reported as warnings.
func Lint(o Options, files ...slurmconfig.File) slurmconfig.Diagnostics {
	doc := parseAndMerge(files)
	cluster, ds := doc.Internal().ResolveCluster(o.Environment)
	if cluster, ds = checkPods(doc, cluster, ds); cluster == nil {
		return explainValuesFile(files, ds)
	}
	_, ds = checkCapacity(doc, cluster, render.Workloads(cluster), o.resolveLimits(cluster.Config), ds, cluster.Config.On(cluster.Environment))
	return ds
}

// checkPods appends the diagnostics of [render.Check] to ds. The Cluster is nil if cl is, or if there is an error.
func checkPods(doc *slurmconfig.Document, cl *slurmconfig.Cluster, ds slurmconfig.Diagnostics) (*slurmconfig.Cluster, slurmconfig.Diagnostics) {
	if cl == nil {
		return nil, ds
	}
	if found := render.Check(cl); len(found) > 0 {
		if ds = append(ds, doc.Internal().Locate(found)...); found.HasErrors() {
			return nil, ds
		}
	}
	return cl, ds
}

// parseAndMerge keeps each file's errors in the Document, which reports them when it is resolved.
func parseAndMerge(files []slurmconfig.File) *slurmconfig.Document {
	docs := make([]*slurmconfig.Document, len(files))
	for i, file := range files {
		docs[i], _ = slurmconfig.Parse(file)
	}
	return slurmconfig.Merge(docs...)
}

func (o Options) resolveLimits(c *slurmconfig.Config) quota.Limits {
	if o.Limits != nil {
		return *o.Limits
	}
	if q, ok := c.Quota(); ok {
		return NamespaceLimits(q)
	}
	return quota.Limits{}
}

// checkCapacity returns the quota report, and ds with the quota, pool and size diagnostics appended.
func checkCapacity(doc *slurmconfig.Document, cl *slurmconfig.Cluster, workloads []render.Workload, limits quota.Limits, ds slurmconfig.Diagnostics, enabled bool) (quota.Report, slurmconfig.Diagnostics) {
	if q, ok := cl.Config.Quota(); ok {
		ds = append(ds, doc.Internal().Locate(q.Validate())...)
	}
	report, capacityDiagnostics := capacity.CheckQuota(cl, workloads, limits)
	if capacityDiagnostics = slices.Concat(capacityDiagnostics, capacity.Check(cl, workloads), render.CheckSize(cl)); len(capacityDiagnostics) == 0 {
		return report, ds
	}
	for i := range capacityDiagnostics {
		if d := &capacityDiagnostics[i]; !enabled && d.Severity == slurmconfig.Error {
			*d = diag.AsDisabledWarning(*d)
		}
	}
	return report, append(ds, doc.Internal().Locate(cl.Config.Internal().FilterIgnored(capacityDiagnostics))...)
}

// BuildConfig is Build for a Config that was built or edited in Go. Its diagnostics have no positions.
func BuildConfig(o Options, c *slurmconfig.Config) (*Result, slurmconfig.Diagnostics) {
	cluster, ds := slurmconfig.Normalize(c, o.Environment)
	return dropInvalidResult(renderAndCheck(o, slurmconfig.Merge(), cluster, ds))
}

func dropInvalidResult(r *Result, ds slurmconfig.Diagnostics) (*Result, slurmconfig.Diagnostics) {
	if ds.HasErrors() {
		return nil, ds
	}
	return r, ds
}
