package capacity

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm/internal/quantity"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

// WriteText writes the report as text tables.
func (r *Report) WriteText(w io.Writer) error {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	writeRow := func(cells ...string) { _, _ = io.WriteString(table, strings.Join(cells, "\t")+"\n") } // writing to a Buffer cannot fail
	r.writeWorkerRows(writeRow)
	writeRow()
	r.writeMachineRows(writeRow)
	writeRow()
	r.writeTotalRows(writeRow)
	_ = table.Flush()
	_, err := text.WriteTo(w)
	return err
}

func (r *Report) writeWorkerRows(row func(...string)) {
	row("", "", "", "NODES ALLOWED", "NODES ALLOWED", "REACHABLE NODES WITH", "REACHABLE NODES WITH", "LIMITING")
	row("NODE SET", "POOL", "MAX_NODES", "BY QUOTA", "BY POOL LIMITS", "OTHER SETS AT MAX", "OTHER SETS AT MIN", "FACTOR")
	formatBound := func(b *Bound) string {
		if b == nil {
			return "-"
		}
		return strconv.Itoa(b.Nodes)
	}
	for i := range r.NodeSets {
		s := &r.NodeSets[i]
		row(s.Name, s.Pool, strconv.Itoa(s.MaxNodes), formatBound(s.ByQuota), formatBound(s.ByPool), strconv.Itoa(s.ReachableNodes), strconv.Itoa(s.ReachableNodesInIsolation), s.describeLimit())
	}
}

func (s *NodeSet) describeLimit() string {
	switch s.BoundBy {
	case ByNoMachine:
		return "no instance type fits a worker"
	case ByRejectedPod:
		return "the namespace rejects the worker pod"
	case ByQuota:
		return "quota: " + report.Printable(s.ByQuota.Resource)
	case ByPool:
		return "pool: " + s.ByPool.Resource
	}
	return string(s.BoundBy)
}

func (r *Report) writeMachineRows(row func(...string)) {
	row("NODE SET", "WORKER CPU / MEMORY", "INSTANCE TYPE", "UNUSED PER INSTANCE", "WORKER SIZE THAT FILLS AN INSTANCE")
	for i := range r.NodeSets {
		s := &r.NodeSets[i]
		m := s.Machine
		if m == nil {
			row(s.Name, s.Worker.String(), "unknown", "-", "-")
			continue
		}
		wasted := strconv.Itoa(m.Wasted.CPU) + "% CPU, " + strconv.Itoa(m.Wasted.Memory) + "% memory"
		if m.Wasted.GPUs > 0 {
			wasted += ", " + strconv.Itoa(m.Wasted.GPUs) + "% GPUs"
		}
		better := "-"
		for n, other := range m.Alternatives {
			if n == 0 {
				better = other.String()
			} else {
				better += ", or " + other.String() + " on " + other.InstanceType
			}
		}
		row(s.Name, s.Worker.String(), m.InstanceType, wasted, better)
	}
}

// String formats the size as "8 / 32Gi / 1 GPU".
func (s Size) String() string {
	text := strconv.Itoa(s.CPU) + " / " + string(s.Memory)
	switch {
	case s.GPUs == 1:
		text += " / 1 GPU"
	case s.GPUs > 1:
		text += " / " + strconv.Itoa(s.GPUs) + " GPUs"
	}
	return text
}

func (r *Report) writeTotalRows(row func(...string)) {
	if len(r.Namespace) == 0 {
		row("No ResourceQuota was given for the namespace.")
	} else {
		row("NAMESPACE QUOTA", "% OF LIMIT (= control plane, # workers)", "USAGE AT MAX_NODES", "LIMIT", "USED BY CONTROL PLANE")
	}
	for i := range r.Namespace {
		t := &r.Namespace[i]
		unit, name := report.Printable(string(t.Resource)), report.Printable(string(t.Resource))
		if r.Namespace[0].Quota != r.Namespace[len(r.Namespace)-1].Quota {
			name = report.Printable(t.Quota) + ": " + name
		}
		row(name, drawUsageBar(t.ControlPlane, t.Used, t.Allowed), quantity.FormatRoundedUp(unit, t.Used), quantity.FormatExact(unit, t.Allowed), quantity.FormatRoundedUp(unit, t.ControlPlane))
	}
	if len(r.Pools) > 0 {
		row()
		row("POOL: RESOURCE", "% OF LIMIT (in whole instances)", "USAGE AT MAX_NODES", "LIMIT")
	}
	for i := range r.Pools {
		t := &r.Pools[i]
		allowed := quantity.FormatExact(t.resourceName(), t.Allowed)
		if !t.Declared {
			allowed += " (GCO default)"
		}
		row(t.Pool+": "+t.Resource, drawUsageBar(resource.Quantity{}, t.Used, t.Allowed), quantity.FormatRoundedUp(t.resourceName(), t.Used), allowed)
	}
}

// drawUsageBar draws used against allowed, with the control plane's part first. Any usage above 0 fills at least one cell.
func drawUsageBar(controlPlane, used, allowed resource.Quantity) string {
	const width = 20
	over, limit := used.Cmp(allowed) > 0, allowed.AsApproximateFloat64()
	countCells := func(q resource.Quantity) int {
		if q.IsZero() {
			return 0
		}
		return int(min(math.Ceil(width*q.AsApproximateFloat64()/limit), width))
	}
	text := "[" + strings.Repeat("=", countCells(controlPlane)) + strings.Repeat("#", countCells(used)-countCells(controlPlane)) + strings.Repeat(".", width-countCells(used)) + "]"
	if limit > 0 {
		text += fmt.Sprintf(" %3.0f%%", 100*used.AsApproximateFloat64()/limit)
	}
	if over {
		text += " OVER"
	}
	return text
}
