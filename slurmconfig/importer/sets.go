package importer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// nodeSet groups the nodes that have the same shape and partitions.
type nodeSet struct {
	shape
	nodes int
	// lines define its nodes, and weights has the Weight of each line.
	lines      []*nodeLine
	weights    []int
	partitions []*partition

	name    string
	machine slurmconfig.Machine
}

// classifyMemberships returns an identifier for each node, equal for nodes in the same partitions. 0 means no partition.
func (cv *converter) classifyMemberships() []int {
	classes, next := make([]int, cv.nodes.count), 1
	for _, p := range cv.partitions {
		first, split := next, map[int]int{}
		for _, node := range p.nodes {
			old := classes[node]
			if old >= first { // the node is listed twice
				continue
			}
			if split[old] == 0 {
				split[old] = next
				next++
			}
			classes[node] = split[old]
		}
	}
	return classes
}

func (cv *converter) groupNodes() {
	type identity struct {
		class int
		shape string
		// Placeholder and synthetic lines are never merged.
		unmergedLine *nodeLine
	}
	classes, gresDevices := cv.classifyMemberships(), cv.readDevices()
	sets, setOf := map[identity]*nodeSet{}, make([]*nodeSet, cv.nodes.count)
	for _, line := range cv.nodes.lines {
		if !cv.hasPartitionedNodes(line, classes[line.first:line.end]) || !cv.addCost(computeCost(line.pairs), line.pairs[0]) {
			continue
		}
		declared, id := cv.parseShape(line), identity{}
		if line.placeholderSet != "" || line.assumedCount > 0 {
			id.unmergedLine = line
		}
		declaresGPU := strings.Contains(strings.ToLower(findPair(line.pairs, "Gres").Value), "gpu")
		s := declared
		for node := line.first; node < line.end; node++ {
			if classes[node] == 0 {
				continue
			}
			if c := gresDevices.resolveGPUs(declared.gpuSpec, declaresGPU, node); id.shape == "" || c.count != s.count || !slices.Equal(c.models, s.models) {
				s.gpuSpec = c
				if id.shape = s.formatKey(); !cv.addCost(len(id.shape), line.pairs[0]) {
					return
				}
			}
			id.class = classes[node]
			set := sets[id]
			if set == nil {
				set = &nodeSet{shape: s}
				if sets[id], cv.sets = set, append(cv.sets, set); !cv.addCost(itemCost*len(s.features), line.pairs[0]) {
					return
				}
			}
			set.add(line, s.weight)
			setOf[node] = set
		}
	}
	if cv.failure == nil {
		cv.linkPartitions(setOf)
	}
}

// hasPartitionedNodes reports whether any node of a line is in a partition, and notes those that are in none.
func (cv *converter) hasPartitionedNodes(line *nodeLine, classes []int) bool {
	const reason = "in no partition, so they run no job"
	unassignedCount := len(collections.Filter(classes, func(class int) bool { return class == 0 }))
	switch {
	case unassignedCount == len(classes) && line.assumedCount == 0:
		cv.noteLine(Dropped, line.pairs, "the nodes are "+reason)
	case unassignedCount > 0 && line.assumedCount == 0:
		cv.addNote(Changed, line.pairs[0], fmt.Sprintf("%d nodes are omitted: they are %s", unassignedCount, reason))
	}
	return unassignedCount < len(classes)
}

func (s *nodeSet) add(line *nodeLine, weight int) {
	s.nodes, s.weight = s.nodes+max(line.assumedCount, 1), min(s.weight, weight)
	if len(s.lines) == 0 || s.lines[len(s.lines)-1] != line {
		s.lines, s.weights = append(s.lines, line), append(s.weights, weight)
	}
}

// linkPartitions records the node sets of each partition, and the partitions of each node set.
func (cv *converter) linkPartitions(setOf []*nodeSet) {
	for _, p := range cv.partitions {
		for _, node := range p.nodes {
			if set := setOf[node]; len(set.partitions) == 0 || set.partitions[len(set.partitions)-1] != p {
				set.partitions, p.sets = append(set.partitions, p), append(p.sets, set)
			}
		}
		if !cv.addCost(itemCost*len(p.sets), p.pairs[0]) {
			return
		}
	}
}

// noteEach adds the same note at a key of each line of a node set, or at the node name if the key is missing.
func (cv *converter) noteEach(kind Kind, s *nodeSet, reason string, keys ...string) {
	for _, line := range s.lines {
		p := findPair(line.pairs, keys...)
		if !isPresent(p) {
			p = line.pairs[0]
		}
		cv.addNote(kind, p, reason)
	}
}

// sizeWorkers sets the Machine of a node set. m supplies the values that the conf omits.
func (cv *converter) sizeWorkers(s *nodeSet, m, limits slurmconfig.Machine) {
	m.MaxNodes, m.GPUs, m.Weight = min(s.nodes, limits.MaxNodes), s.count, min(max(s.weight, 1), limits.Weight)
	if m.GPUs > 0 {
		m.NodePool = slurmconfig.NewPartition("gpu").NodePool
	}
	switch cpu, memory := m.CPU.Value(), m.Memory.Value(); {
	case s.cpus == 0:
		cv.noteEach(Added, s, fmt.Sprintf("no NodeName line defines the nodes, so they become %d workers with %s cores, %s and no GPU; set their actual size", m.MaxNodes, m.CPU, m.Memory))
	case s.memory == 0:
		perCore := int(memory.Value()>>20) / int(cpu.Value())
		m.CPU, m.Memory = slurmconfig.Quantity(strconv.Itoa(s.cpus)), formatMebibytes(min(s.cpus, 1<<30)*perCore)
		cv.noteEach(Added, s, fmt.Sprintf("RealMemory is not set, so workers get %s for each core; set memory", formatMebibytes(perCore)))
	default:
		m.CPU, m.Memory = slurmconfig.Quantity(strconv.Itoa(s.cpus)), computeWorkerMemory(s.memory)
	}
	m.GRES = s.gres
	s.machine = m
	cv.fitToInstanceType(s)
}

// noteNodeSet adds the notes about a node set's nodes, after its name and size are final.
func (cv *converter) noteNodeSet(s *nodeSet) {
	for i, line := range s.lines {
		if cv.markHandled(line.pairs[0]); line.placeholderSet != s.name && line.assumedCount == 0 {
			cv.addNote(Changed, line.pairs[0], "the nodes are now workers of "+s.name+", named "+s.name+"-0 and so on")
		}
		if p := findPair(line.pairs, "Weight"); max(s.weights[i], 1) != s.machine.Weight {
			cv.addNote(Changed, p, fmt.Sprintf("all workers of %s have one weight, %d", s.name, s.machine.Weight))
		}
	}
	if s.machine.MaxNodes < s.nodes {
		cv.noteEach(Changed, s, fmt.Sprintf("%s has %d nodes, and max_nodes is limited to %d", s.name, s.nodes, s.machine.MaxNodes))
	}
}

// deriveStem returns the common prefix of a node set's node names.
func (s *nodeSet) deriveStem() string {
	first := s.lines[0].pairs
	if s.lines[0].assumedCount > 0 && !strings.EqualFold(first[0].Key, confmap.NodeSet.String()) {
		return s.partitions[0].name
	}
	name := first[0].Value
	if end := strings.IndexAny(name, "[, ."); end >= 0 {
		name = name[:end]
	}
	return sanitizeSlurmName(strings.TrimRight(name, "0123456789-_"), "nodes")
}
