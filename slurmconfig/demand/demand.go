// Package demand computes the replica count that each node set needs for Slurm's current jobs.
//
// It selects the pending jobs that could start if there were nodes, and packs them in priority order
// onto the free resources of registered workers and then onto new workers, lowest weight first. The
// rendered submit script decides which node sets can run a job. If the input leaves the count in
// doubt, the result is the higher count.
package demand

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/scaling"
)

// MetricName is the gauge that a ScaledObject reads from the exporter, and NodeSetLabel names its node set.
const (
	MetricName   = scaling.DemandMetric
	NodeSetLabel = scaling.NodeSetLabel
)

// Spec describes the cluster. [github.com/gco-io/gcoslurm/slurmconfig.Cluster.BuildDemandSpec] returns
// one, and it survives a round trip through JSON.
type Spec = scaling.DemandSpec

// Result has an entry for each node set, in the order of the Spec.
type Result struct {
	NodeSets []NodeSet `json:"node_sets"`
}

// NodeSet is the demand for one node set.
type NodeSet struct {
	Name string `json:"name"`
	// Replicas is the required number of workers, from min_nodes to max_nodes.
	Replicas int `json:"replicas"`
	// BusyWorkers counts the workers that have a job. UnavailableWorkers counts those that accept no job.
	BusyWorkers        int `json:"busy_workers"`
	UnavailableWorkers int `json:"unavailable_workers"`
	// RunningJobs and PendingJobs are the IDs of the job records that account for Replicas.
	RunningJobs []int `json:"running_jobs"`
	PendingJobs []int `json:"pending_jobs"`
}

// Compute returns the demand at the time now, or at state.Time if now is zero. It does not modify its
// arguments. The error reports an invalid spec or a nil state.
func Compute(spec Spec, state *State, now time.Time) (Result, error) {
	if err := validateInput(&spec, state); err != nil {
		return Result{}, err
	}
	if now.IsZero() {
		now = state.Time
	}
	p := newPlanner(&spec, state, now.Unix())
	for _, job := range p.selectEligibleJobs(state.Jobs) {
		if err := p.planJob(job); err != nil {
			return Result{}, fmt.Errorf("job %d: %w", job.ID, err)
		}
	}
	result := Result{NodeSets: make([]NodeSet, len(p.sets))}
	for i := range p.sets {
		result.NodeSets[i] = p.sets[i].summarize()
	}
	return result, nil
}

// maxSetSize is above the maximum of max_nodes. It bounds the memory that a Spec from JSON can claim.
const maxSetSize = 1 << 12

func validateInput(spec *Spec, state *State) error {
	if state == nil {
		return errors.New("state is nil; use the result of ParseState")
	}
	for _, set := range spec.Sets {
		if set.CPUs < 1 || set.MinNodes < 0 || set.MinNodes > set.MaxNodes || set.MaxNodes > maxSetSize {
			return fmt.Errorf("node set %q of the spec has %d CPUs and %d to %d nodes; use the result of Cluster.BuildDemandSpec", set.Name, set.CPUs, set.MinNodes, set.MaxNodes)
		}
	}
	for _, partition := range spec.Partitions {
		if len(partition.Sets) == 0 || slices.Min(partition.Sets) < 0 || slices.Max(partition.Sets) >= len(spec.Sets) {
			return fmt.Errorf("partition %q of the spec has the node set indexes %v; use the result of Cluster.BuildDemandSpec", partition.Name, partition.Sets)
		}
	}
	return nil
}

// WriteText writes the result as a table.
func (r Result) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NODE SET\tREPLICAS\tBUSY\tUNAVAILABLE\tRUNNING JOBS\tPENDING JOBS")
	for _, set := range r.NodeSets {
		_, _ = fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\t%s\n", set.Name, set.Replicas, set.BusyWorkers, set.UnavailableWorkers, formatJobIDs(set.RunningJobs), formatJobIDs(set.PendingJobs))
	}
	return table.Flush() // the table writes to w only here
}

func formatJobIDs(ids []int) string {
	const maxListed = 8
	list := strings.Join(collections.Map(ids[:min(len(ids), maxListed)], strconv.Itoa), ",")
	if len(ids) > maxListed {
		return fmt.Sprintf("%s and %d more", list, len(ids)-maxListed)
	}
	return cmp.Or(list, "-")
}
