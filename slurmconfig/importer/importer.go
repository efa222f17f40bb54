// Package importer converts an existing slurm.conf to a helm.slurm block.
//
// [Import] returns a block that validates without errors, and a [Note] for everything
// that it dropped, changed or added. It does not duplicate the block's rules: a value that
// slurmconfig.Validate rejects is removed, with the diagnostic as the reason.
package importer

import (
	"io/fs"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/instance"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Result is an imported cluster.
type Result struct {
	// Config is enabled, and has no error in the default environment.
	Config *slurmconfig.Config `json:"block"`
	// Notes are in input order, and contain no password.
	Notes []Note `json:"notes"`
}

// Import converts a slurm.conf. fsys, which may be nil, is the directory that contains it, from
// which its includes and gres.conf are read. Pass [os.Root.FS], so that no symbolic link leaves the directory.
//
// The Result is nil, and the diagnostics give the reason, if Slurm cannot parse the
// input, no partition has nodes, or the node count exceeds Slurm's limit.
func Import(conf slurmconfig.File, fsys fs.FS) (*Result, slurmconfig.Diagnostics) {
	cv := &converter{file: conf.Name, config: slurmconfig.Default(), imported: map[string]importedValue{}, poolTypes: map[string][]instance.Type{}, validGres: map[slurmconfig.GRESCount]bool{}}
	cv.config.Enabled = true
	for _, step := range [...]func(){
		func() { cv.readInput(conf, fsys) },
		cv.readNodes, cv.readPartitions, cv.groupNodes, cv.resolveIdentity,
		cv.buildLayout, cv.importPartitions, cv.importSettings, cv.repairBlock,
	} {
		if step(); cv.failure != nil {
			return nil, cv.failure
		}
	}
	return &Result{Config: cv.config, Notes: cv.collectNotes()}, nil
}

// converter is the state of one import. Each stage reads the fields that earlier stages set.
type converter struct {
	pairTracker
	failure slurmconfig.Diagnostics

	conf, gres *confmap.File
	// globals maps each lowercase global key to its last pair.
	globals map[string]confmap.Pair
	// problems maps the Origin of each pair that Slurm does not recognize to the reason.
	problems map[int]confmap.Problem

	nodes      inventory
	partitions []*partition
	sets       []*nodeSet
	// rejectedSets and rejectedPartitions are the names that validation has rejected.
	rejectedSets, rejectedPartitions []string

	config   *slurmconfig.Config
	baseline baselineConf
	// poolTypes and validGres cache listPoolTypes and acceptsGres.
	poolTypes map[string][]instance.Type
	validGres map[slurmconfig.GRESCount]bool
	// imported maps a path in the block to the source of its value.
	imported map[string]importedValue
}

func (cv *converter) fail(code slurmconfig.Code, at confmap.Position, message string) {
	if cv.failure == nil {
		cv.failure = slurmconfig.Diagnostics{diag.Compose(diag.Diagnostic{Severity: slurmconfig.Error, Code: code, Position: at, Cause: message})}
	}
}
