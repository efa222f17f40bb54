package scaling

import (
	"cmp"
	"slices"
)

// membership describes the partitions that contain one set.
type membership struct {
	// metricsPartition contains only this set, so its node metrics are the set's.
	metricsPartition string
	// needsHiddenPartition is set if a query reads metricsPartition and no declared partition serves.
	needsHiddenPartition bool
	// primary lists the partitions in which the set fills first, and secondary the others.
	primary, secondary []string
	// rank is the minimum number of lower-weight sets in any secondary partition.
	rank int
	// lowerWeightSets fill before this set in a secondary partition. It is nil above maxLowerWeightSets.
	lowerWeightSets []int
}

// maxLowerWeightSets bounds the sets that one query names, so that the queries' total size is linear.
const maxLowerWeightSets = 8

func computeMemberships(c Cluster) []membership {
	memberships := make([]membership, len(c.Sets))
	names := make([]string, len(c.Sets)) // backs each primary slice of length 1
	var order []int
	for i := range c.Partitions {
		p := &c.Partitions[i]
		order = append(order[:0], p.Sets...)
		c.SortByWeight(order)
		for rank, set := range order {
			m := &memberships[set]
			if len(order) == 1 && m.metricsPartition == "" {
				m.metricsPartition = p.Name
			}
			switch {
			case rank > 0:
				m.addSecondary(p.Name, order[:rank])
			case m.primary == nil:
				m.primary = append(names[set:set:set+1], p.Name)
			default:
				m.primary = append(m.primary, p.Name)
			}
		}
	}
	requireMetrics := func(set int) {
		if m := &memberships[set]; m.metricsPartition == "" {
			m.metricsPartition, m.needsHiddenPartition = c.Sets[set].Name+hiddenPartitionSuffix, true
		}
	}
	for i := range memberships {
		m := &memberships[i]
		if !c.Sets[i].IsAutoscaled() || len(m.primary)+len(m.secondary) == 0 {
			continue
		}
		requireMetrics(i)
		if len(m.lowerWeightSets) > maxLowerWeightSets {
			m.lowerWeightSets = nil
		}
		for _, set := range m.lowerWeightSets {
			requireMetrics(set)
		}
	}
	return memberships
}

func (m *membership) hasOnlyMetricsPartition() bool {
	return len(m.secondary) == 0 && len(m.primary) == 1 && m.primary[0] == m.metricsPartition
}

func (m *membership) addSecondary(partition string, lowerWeightSets []int) {
	if m.secondary == nil || len(lowerWeightSets) < m.rank {
		m.rank = len(lowerWeightSets)
	}
	m.secondary = append(m.secondary, partition)
	for i := 0; i < len(lowerWeightSets) && len(m.lowerWeightSets) <= maxLowerWeightSets; i++ {
		if !slices.Contains(m.lowerWeightSets, lowerWeightSets[i]) {
			m.lowerWeightSets = append(m.lowerWeightSets, lowerWeightSets[i])
		}
	}
}

// SortByWeight sorts indexes of c.Sets into fill order. Among equal weights, fixed-size sets come first.
func (c Cluster) SortByWeight(sets []int) {
	sortKey := func(set int) int {
		key := 2 * max(c.Sets[set].Weight, 1) // Slurm's default is 1
		if c.Sets[set].IsAutoscaled() {
			key++
		}
		return key
	}
	slices.SortStableFunc(sets, func(a, b int) int { return cmp.Compare(sortKey(a), sortKey(b)) })
}
