package jobfit

import (
	"fmt"
	"io"
	"strings"

	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

// The codes of a job's diagnostics.
const (
	// CodeScript is a script that sbatch rejects, or a #SBATCH line that it ignores.
	CodeScript slurmconfig.Code = "job-script"
	// CodeInvalidOption is an unknown option, an invalid value, or options that conflict.
	CodeInvalidOption slurmconfig.Code = "job-invalid-option"
	// CodeUnknownName is a partition, feature, license, node, account or QOS that the cluster does not have.
	CodeUnknownName slurmconfig.Code = "job-unknown-name"
	// CodeDoesNotFit is a request for more resources than the cluster can provide.
	CodeDoesNotFit slurmconfig.Code = "job-does-not-fit"
	// CodeExceedsLimit is a request that violates a limit of the cluster, a partition, an account or a QOS.
	CodeExceedsLimit slurmconfig.Code = "job-exceeds-limit"
	// CodeAccessDenied is a partition, account, QOS or reservation that the job may not use.
	CodeAccessDenied slurmconfig.Code = "job-access-denied"
)

// Result is the outcome of [Check].
type Result struct {
	// Name is the script's file name, or "job" without a script.
	Name string `json:"name"`
	// CanStart is true if Diagnostics has no error.
	CanStart bool `json:"can_start"`
	// Placements has an entry for each component and each partition that can run it. It is empty unless CanStart.
	Placements []Placement `json:"placements"`
	// Unchecked lists what can still reject the job or keep it pending, and cannot be determined offline.
	Unchecked []string `json:"unchecked"`
	// Diagnostics have the option, such as "--mem", as their path.
	Diagnostics slurmconfig.Diagnostics `json:"diagnostics"`
}

// Placement is where a job can run.
type Placement struct {
	// Component is the index of a heterogeneous job's component, and otherwise 0.
	Component int    `json:"component"`
	Partition string `json:"partition"`
	// NodeSets can each run a part of the job, and are in ascending order of weight.
	// The list is empty for a partition with unmanaged nodes.
	NodeSets []string `json:"node_sets"`
	// Nodes is the fewest nodes that can run the job, and MaxNodes the most that it gets on an idle cluster.
	// They differ for a range such as -N2-6, for node sets of different sizes, and if the packing is not modeled.
	Nodes    int `json:"nodes"`
	MaxNodes int `json:"max_nodes"`
}

// WriteText writes the outcome, the placements and the unchecked items, but not the diagnostics.
func (r *Result) WriteText(w io.Writer) error {
	var b strings.Builder
	outcome := "can never start"
	if r.CanStart {
		outcome = "can start"
	}
	fmt.Fprintf(&b, "%s: %s\n", report.Printable(r.Name), outcome)
	for _, p := range r.Placements {
		b.WriteString("  ")
		if r.Placements[len(r.Placements)-1].Component > 0 {
			fmt.Fprintf(&b, "component %d, ", p.Component)
		}
		nodeCount := format.Pluralize(p.Nodes, "node")
		if p.MaxNodes > p.Nodes {
			nodeCount = fmt.Sprintf("%d to %d nodes", p.Nodes, p.MaxNodes)
		}
		if len(p.NodeSets) > 0 {
			nodeCount += " of " + strings.Join(p.NodeSets, ", ")
		}
		fmt.Fprintf(&b, "partition %s: %s\n", p.Partition, nodeCount)
	}
	for _, item := range r.Unchecked {
		fmt.Fprintf(&b, "  unchecked: %s\n", report.Printable(item))
	}
	_, err := io.WriteString(w, b.String())
	return err
}
