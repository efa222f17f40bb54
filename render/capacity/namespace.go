package capacity

import (
	"math"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm/internal/quantity"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render"
)

func computeQuotaBound(fit quota.Report, workload int) *Bound {
	switch maxCount, total := fit.MaxPodCount(workload); {
	case total >= 0:
		return &Bound{maxCount, string(fit.Totals[total].Resource)}
	case maxCount == 0:
		return &Bound{}
	}
	return nil
}

func computeNamespaceTotals(out *render.Output, fit quota.Report) []Total {
	totals := make([]Total, len(fit.Totals))
	for i, total := range fit.Totals {
		t := Total{Quota: total.Quota, Resource: total.Resource, Used: total.Used, Allowed: total.Hard, Exceeded: total.Exceeded()}
		t.ControlPlane = fit.UsedFrom(i, len(out.Cluster.NodeSets))
		t.Workers = t.Used
		t.Workers.Sub(t.ControlPlane)
		totals[i] = t
	}
	return totals
}

// headroom is the remaining amount of each total with every node set at min_nodes.
type headroom struct {
	fit       quota.Report
	remaining []float64
}

func newHeadroom(fit quota.Report, sets []placement) headroom {
	h := headroom{fit, make([]float64, len(fit.Totals))}
	for t, total := range fit.Totals {
		h.remaining[t] = h.toBaseUnits(t, total.Hard) - h.toBaseUnits(t, total.Used)
		for i := range sets {
			h.remaining[t] += h.toBaseUnits(t, fit.Share(t, i)) * float64(sets[i].PeakNodeCount()-sets[i].MinNodes)
		}
	}
	return h
}

// toBaseUnits converts a size to bytes and any other amount to thousandths. These are integers, so a float64 adds them exactly up to 8Pi.
func (h headroom) toBaseUnits(total int, q resource.Quantity) float64 {
	if quantity.IsSize(string(h.fit.Totals[total].Resource)) {
		return math.Round(q.AsApproximateFloat64())
	}
	return math.Round(q.AsApproximateFloat64() * 1000)
}

// countFittingWorkers returns how many of a node set's workers fit into the headroom.
func (h headroom) countFittingWorkers(workload int, p *placement) int {
	maxCount := float64(p.PeakNodeCount())
	for t, remaining := range h.remaining {
		if share := h.toBaseUnits(t, h.fit.Share(t, workload)); share > 0 {
			maxCount = min(maxCount, float64(p.MinNodes)+math.Floor(remaining/share))
		}
	}
	return int(max(maxCount, 0))
}
