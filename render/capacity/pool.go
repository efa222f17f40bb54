package capacity

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// The resources that a pool limits, as indexes into amounts.
const (
	cpu = iota
	memory
	gpus
	resourceCount
)

// amounts are vCPUs, MiB and GPUs.
type amounts [resourceCount]int

func lookupLimitKey(r int) string { return [resourceCount]string{"cpu", "memory", "gpus"}[r] }

func indexLimits(l slurmconfig.PoolLimits) [resourceCount]slurmconfig.Quantity {
	return [...]slurmconfig.Quantity{l.CPU, l.Memory, l.GPUs}
}

// computeMachineSize returns one worker's usage of its pool, which is a whole machine.
func (p *placement) computeMachineSize() amounts {
	return amounts{p.machine.VCPUs, p.machine.MemoryMiB, p.machine.GPUs}
}

// poolKey identifies a Karpenter pool, which has its own limits.
type poolKey struct {
	pool    *slurmconfig.NodePool
	variant string
}

func (k poolKey) formatName() string {
	if k.variant == "" {
		return k.pool.Name
	}
	return k.pool.Name + " (" + k.variant + ")"
}

// poolUsage is the sum of a pool's machines with every node set at its maximum.
type poolUsage struct {
	poolKey
	// limits are the declared limits, with defaults. An empty one is unlimited.
	limits        [resourceCount]slurmconfig.Quantity
	used, allowed amounts
	// atMinimum is the usage with every node set at min_nodes.
	atMinimum    amounts
	nodeSetCount int
	// largest is the node set with the highest usage of each resource, and largestUsage is that usage.
	largest      [resourceCount]*placement
	largestUsage amounts
}

// poolUsages sums the usage of each pool.
type poolUsages struct {
	byPool  map[poolKey]*poolUsage
	inOrder []*poolUsage
}

func (l *poolUsages) getUsage(p *placement) *poolUsage {
	variant, defaultLimits := p.Internal().PoolVariant()
	key := poolKey{p.Pool, variant}
	if use := l.byPool[key]; use != nil {
		return use
	}
	use := &poolUsage{poolKey: key}
	defaults := indexLimits(defaultLimits)
	for r, declared := range indexLimits(p.Pool.Limits) {
		use.limits[r] = cmp.Or(declared, defaults[r])
		limit := use.limits[r].Value()
		if use.allowed[r] = int(limit.Value()); limit.CmpInt64(limit.Value()) < 0 {
			use.allowed[r]-- // Value rounds up
		}
	}
	use.allowed[memory] >>= 20
	if l.byPool == nil {
		l.byPool = map[poolKey]*poolUsage{}
	}
	l.byPool[key], l.inOrder = use, append(l.inOrder, use)
	return use
}

func (l *poolUsages) addNodeSet(p *placement) {
	use := l.getUsage(p)
	use.nodeSetCount++
	for r, share := range p.computeMachineSize() {
		use.atMinimum[r] += share * p.MinNodes
		usage := share * p.PeakNodeCount()
		if use.used[r] += usage; usage > use.largestUsage[r] {
			use.largest[r], use.largestUsage[r] = new(*p), usage
		}
	}
}

func (u *poolUsage) isExceeded(r int) bool { return u.limits[r] != "" && u.used[r] > u.allowed[r] }

func (u *poolUsage) isDeclared(r int) bool { return indexLimits(u.pool.Limits)[r] != "" }

// computeBound returns how many of a node set's machines fit together with those of the pool's other sets.
func (u *poolUsage) computeBound(p *placement) (tightest *Bound) {
	for r, share := range p.computeMachineSize() {
		if u.limits[r] == "" || share == 0 {
			continue
		}
		others := u.used[r] - share*p.PeakNodeCount()
		if maxCount := max(u.allowed[r]-others, 0) / share; tightest == nil || maxCount < tightest.Nodes {
			tightest = &Bound{maxCount, lookupLimitKey(r)}
		}
	}
	return tightest
}

// countFittingMachines returns how many machines, up to maxCount, fit while the pool's other sets are at their minimum.
func (u *poolUsage) countFittingMachines(p *placement, maxCount int) int {
	for r, share := range p.computeMachineSize() {
		if u.limits[r] != "" && share > 0 {
			maxCount = min(maxCount, max(u.allowed[r]-u.atMinimum[r]+share*p.MinNodes, 0)/share)
		}
	}
	return maxCount
}

func (u *poolUsage) newTotal(r int) PoolTotal {
	used := resource.NewQuantity(int64(u.used[r]), resource.DecimalSI)
	if r == memory {
		used.Format = resource.BinarySI
		used.Mul(1 << 20)
	}
	return PoolTotal{u.formatName(), lookupLimitKey(r), *used, u.limits[r].Value(), u.isDeclared(r), u.isExceeded(r)}
}

func (u *poolUsage) yieldTotals(yield func(PoolTotal) bool) {
	for r, limit := range u.limits {
		if limit != "" && !yield(u.newTotal(r)) {
			return
		}
	}
}

// resourceName returns the resource name that package quantity formats the total with.
func (t *PoolTotal) resourceName() string {
	if t.Resource == lookupLimitKey(gpus) {
		return slurmconfig.GPUResource
	}
	return t.Resource
}
