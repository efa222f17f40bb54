package gcoslurm

import (
	"github.com/gco-io/gcoslurm/render/capacity"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Capacity reports the maximum size of each node set, and the limiting factor. The
// diagnostics are those of [Build]. The Report is nil only when the block itself
// is invalid: one that is above its quota or its pools' limits still gets one.
func Capacity(o Options, files ...slurmconfig.File) (*capacity.Report, slurmconfig.Diagnostics) {
	r, ds := buildIgnoringQuota(o, files)
	if r == nil {
		return nil, ds
	}
	return capacity.Measure(r.Output, r.Quota), ds
}
