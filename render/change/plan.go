// Package change predicts the effect of an edit of the block on a running cluster.
//
// [Compare] finds every difference between two rendered outputs, and reports it
// at the key that caused it, with its [Class] and the steps that make it safe. A
// difference that no rule explains is reported as [Unclassified], never dropped.
//
// The package is pure and safe for concurrent use.
package change

import (
	"slices"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Class is the severity of a change's effect on a running cluster.
type Class string

// The classes, in increasing severity.
const (
	// Harmless changes affect no job, worker or controller.
	Harmless Class = "harmless"
	// RestartsController changes replace the slurmctld pod. Jobs keep running, and commands block until it is ready.
	RestartsController Class = "restarts-controller"
	// ReplacesWorkers changes replace worker pods, each once its jobs have ended.
	ReplacesWorkers Class = "replaces-workers"
	// NeedsStep changes do not take full effect by the deploy alone.
	NeedsStep Class = "needs-step"
	// Unclassified changes match no rule, so their effect is unknown.
	Unclassified Class = "unclassified"
	// Dangerous changes lose jobs or history unless the steps come first.
	Dangerous Class = "dangerous"
	// Refused changes cannot be applied to an existing cluster.
	Refused Class = "refused"
)

var classesBySeverity = []Class{Harmless, RestartsController, ReplacesWorkers, NeedsStep, Unclassified, Dangerous, Refused}

func (c Class) rank() int { return slices.Index(classesBySeverity, c) }

// Edit is the kind of modification made to a key.
type Edit string

// The kinds of edit.
const (
	Changed Edit = "changed"
	// Added and Removed apply to an entry of a mapping, such as a partition.
	Added   Edit = "added"
	Removed Edit = "removed"
	// Reordered applies to a mapping whose order affects the rendered output.
	Reordered Edit = "reordered"
)

// Plan lists the effects of deploying one block over another.
type Plan struct {
	// Class is the most severe class in Changes, or Harmless if Changes is empty.
	Class Class `json:"class"`
	// RestartsController and Workers aggregate Changes, counting each worker once.
	RestartsController bool `json:"restarts_controller"`
	Workers            int  `json:"workers_replaced"`
	// Off reports that Slurm is disabled in both blocks. An override may have deployed it, so they are compared as if enabled.
	Off bool `json:"off,omitzero"`
	// Changes is sorted by decreasing severity.
	Changes []Change `json:"changes"`
}

// Change is one edit and its effect.
type Change struct {
	Class Class `json:"class"`
	// Path is the key that was edited. It is empty for a difference that no edit explains.
	Path slurmconfig.Path `json:"path"`
	// Position is zero unless the new files set the key; see [Plan.Locate].
	slurmconfig.Position
	Edit Edit `json:"edit"`
	// Old and New are the formatted values. Secrets are masked, and scripts and files are reduced to a line count.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	// Message describes the effects, separated by "; ".
	Message string `json:"message"`
	// Effects are the parts of Message. They are not in the JSON form.
	Effects []string `json:"-"`
	// Steps make the change safely, in this order.
	Steps              []Step `json:"steps,omitempty"`
	RestartsController bool   `json:"restarts_controller"`
	// Workers is the maximum number of workers that are replaced.
	Workers int `json:"workers_replaced"`
	// Outputs names the rendered outputs that differ: slurm.conf, slurmdbd.conf, a
	// replacement, or a path in the chart's values such as nodesets.cpu.slurmd.
	Outputs []string `json:"outputs,omitempty"`
}

// Step is one manual action.
type Step struct {
	Text string `json:"text"`
	// Command is optional, and runs in a shell that has kubectl or Slurm's commands.
	Command string `json:"command,omitempty"`
}

// BlocksDeploy reports whether any change is dangerous or refused, so that the deploy must not run unattended.
func (p *Plan) BlocksDeploy() bool { return p.Class.rank() >= Dangerous.rank() }

// Locate sets the Position of each change whose key is set in doc, the document of the new block.
func (p *Plan) Locate(doc *slurmconfig.Document) {
	paths := collections.Map(p.Changes, func(c Change) slurmconfig.Path { return c.Path })
	for i, at := range doc.Internal().Origins(paths) {
		p.Changes[i].Position = at
	}
}
