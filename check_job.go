package gcoslurm

import (
	"slices"

	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/jobfit"
)

// CheckJob determines whether job can ever start on the cluster that files describe, on which node
// sets and on how many nodes. The diagnostics are the job's, so their Err is nil if it can start.
// If the block is invalid, the Result is nil and they are the block's errors.
//
// To check many jobs, call [Build] once and pass its cluster to [jobfit.Check].
func CheckJob(o Options, job jobfit.Job, files ...slurmconfig.File) (*jobfit.Result, slurmconfig.Diagnostics) {
	cluster, ds := parseAndMerge(files).Normalize(o.Environment)
	if cluster == nil {
		return nil, slices.DeleteFunc(ds, func(d slurmconfig.Diagnostic) bool { return d.Severity != slurmconfig.Error })
	}
	result := jobfit.Check(cluster, job)
	return result, result.Diagnostics
}
