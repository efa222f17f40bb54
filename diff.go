package gcoslurm

import (
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/render/change"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Diff reports the effects of deploying newFiles to a cluster that runs
// oldFiles. Each is a list of files, merged as by [Build].
//
// The diagnostics are those that [Lint] returns for newFiles, and the errors of oldFiles if they are invalid.
// The Plan is nil only when a block is invalid: either may be disabled, exceed its quota, or have suppressible errors.
func Diff(o Options, oldFiles, newFiles []slurmconfig.File) (*change.Plan, slurmconfig.Diagnostics) {
	oldDoc := parseAndMerge(oldFiles)
	before, errs := oldDoc.Internal().ResolveDespiteSuppressible(o.Environment)
	if before, errs = checkPods(oldDoc, before, errs); before != nil {
		errs = nil // warnings about the deployed block are not reported
	}
	doc := parseAndMerge(newFiles)
	after, ds := resolveByEnabledState(doc, o.Environment)
	if after == nil {
		after, _ = doc.Internal().ResolveDespiteSuppressible(o.Environment)
	}
	if after, ds = checkPods(doc, after, ds); before == nil || after == nil {
		return nil, append(errs, ds...)
	}
	out := render.FromCluster(after)
	plan := change.Compare(render.FromCluster(before), out)
	plan.Locate(doc)
	_, ds = checkCapacity(doc, after, out.Workloads(), o.resolveLimits(after.Config), ds, after.Config.On(after.Environment))
	return plan, ds
}

// resolveByEnabledState validates an enabled block as Build does, and a disabled one as Lint does.
func resolveByEnabledState(doc *slurmconfig.Document, env slurmconfig.Environment) (*slurmconfig.Cluster, slurmconfig.Diagnostics) {
	cluster, ds := doc.Normalize(env)
	if cluster == nil {
		if disabled, warnings := doc.Internal().ResolveCluster(env); disabled != nil && !disabled.Config.On(disabled.Environment) {
			return disabled, warnings
		}
	}
	return cluster, ds
}
