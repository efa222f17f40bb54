package importer

import (
	"fmt"
	"iter"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

const (
	// maxCost bounds the total cost of expanding host lists. It allows 10,000 nodes in each of 100 partitions.
	maxCost = 48 << 20
	// nameCost is the cost of expanding a host name, in addition to its length, and visitCost of visiting a node.
	nameCost, visitCost = 16, 4
	// itemCost is the cost of a list item in the block.
	itemCost = 256
	// validationCost is the cost of validating a small block.
	validationCost = 8192
)

// nodeLine is a NodeName line, or a synthetic line for nodes that no line defines.
type nodeLine struct {
	pairs confmap.Line
	// Its nodes have the indexes in [first, end).
	first, end int
	// assumedCount is the worker count of a synthetic line, which has one node index.
	assumedCount int
	// placeholderSet is the node set that the line declares placeholders for, in a generated conf.
	placeholderSet string
}

// inventory assigns an index to each node. It expands host names only when a list needs them.
type inventory struct {
	lines     []*nodeLine
	count     int
	byFeature map[string][]*nodeLine
	byName    map[string]int
	// nodeSetLines holds the NodeSet lines by name, and lists caches the resolved host lists.
	nodeSetLines map[string]confmap.Line
	lists        map[string]members
	cost         int
}

// members holds the node indexes of a host list, possibly with duplicates.
type members struct {
	nodes []int
	// undefined counts the names that no line defines.
	undefined int
}

func (v *inventory) add(line *nodeLine, count int) {
	line.first, line.end = v.count, v.count+count
	v.lines, v.count = append(v.lines, line), line.end
}

func (line *nodeLine) appendTo(nodes []int) []int {
	for node := line.first; node < line.end; node++ {
		nodes = append(nodes, node)
	}
	return nodes
}

// addCost adds cost to the total, and reports whether the import is still within maxCost.
func (cv *converter) addCost(cost int, list confmap.Pair) bool {
	if cv.nodes.cost += cost; cv.nodes.cost > maxCost {
		cv.fail(slurmconfig.CodeTooLarge, list.ValueAt, "the host lists and features up to this line exceed the import limit; import fewer partitions at a time")
	}
	return cv.failure == nil
}

// expandHosts yields the names of a host list. It fails the import if the list is invalid or too long.
func (cv *converter) expandHosts(list confmap.Pair) iter.Seq[string] {
	return func(yield func(string) bool) {
		names, err := confmap.Hosts(list.Value)
		if err != nil {
			cv.failHostList(list, err)
			return
		}
		for name := range names {
			if !cv.addCost(nameCost+len(name), list) || !yield(name) {
				return
			}
		}
	}
}

func (cv *converter) failHostList(list confmap.Pair, err error) {
	cv.fail(confmap.CodeBadValue, list.ValueAt, fmt.Sprintf("%s is not a valid host list: %v", list.Key, err))
}

func (cv *converter) readNodes() {
	v := &cv.nodes
	v.byFeature, v.nodeSetLines, v.lists = map[string][]*nodeLine{}, map[string]confmap.Line{}, map[string]members{}
	for _, pairs := range cv.conf.ListRecords(confmap.Node) {
		count, err := confmap.CountHosts(pairs[0].Value)
		if err != nil {
			cv.failHostList(pairs[0], err)
		} else if count > confmap.MaxNodes-v.count {
			cv.fail(slurmconfig.CodeTooManyNodes, pairs[0].ValueAt, fmt.Sprintf("this line raises the node count above Slurm's limit of %d; shorten the host range", confmap.MaxNodes))
		}
		features := findFeatures(pairs)
		if !cv.addCost(computeCost(confmap.Line{features}), features) { // a DEFAULT row can give each line a long list
			return
		}
		line := &nodeLine{pairs: pairs, placeholderSet: findPlaceholderSet(pairs, count)}
		v.add(line, count)
		for _, feature := range format.SplitList(features.Value) {
			v.byFeature[feature] = append(v.byFeature[feature], line)
		}
	}
	for _, pairs := range cv.conf.ListRecords(confmap.NodeSet) {
		if _, repeated := v.nodeSetLines[pairs[0].Value]; repeated {
			cv.noteLine(Dropped, pairs, "Slurm uses only the first node set of a name")
			continue
		}
		v.nodeSetLines[pairs[0].Value] = pairs
		// A feature that no NodeName line has belongs to dynamic nodes.
		if feature := findPair(pairs, "Feature"); isPresent(feature) && !isPresent(findPair(pairs, "Nodes")) && v.byFeature[feature.Value] == nil {
			v.byFeature[feature.Value] = []*nodeLine{v.addSyntheticLine(confmap.Line{pairs[0], feature}, 0)}
		}
	}
}

func findFeatures(node confmap.Line) confmap.Pair { return findPair(node, "Feature", "Features") }

// addSyntheticLine adds nodes whose size the conf does not define.
func (v *inventory) addSyntheticLine(pairs confmap.Line, count int) *nodeLine {
	if count == 0 {
		count = slurmconfig.NewNodeSet("").MaxNodes
	}
	line := &nodeLine{pairs: pairs, assumedCount: count}
	v.add(line, 1)
	return line
}

// findNode returns the index of a node that a NodeName line defines.
func (cv *converter) findNode(name string) (int, bool) {
	v := &cv.nodes
	if v.byName == nil {
		v.byName = make(map[string]int, v.count)
		for _, line := range v.lines {
			if node := line.first; line.assumedCount == 0 {
				for name := range cv.expandHosts(line.pairs[0]) {
					v.byName[name] = node
					node++
				}
			}
		}
	}
	node, found := v.byName[name]
	return node, found
}

// resolveMembers resolves a partition's Nodes, which may include NodeSet names.
func (cv *converter) resolveMembers(list confmap.Pair) members {
	m, known := cv.nodes.lists[list.Value]
	if !known {
		cv.collectMembers(&m, list, true)
		cv.nodes.lists[list.Value] = m
	}
	return m
}

func (cv *converter) collectMembers(m *members, list confmap.Pair, withSets bool) {
	addLines := func(lines []*nodeLine) {
		for _, line := range lines {
			if cv.addCost(visitCost*(1+line.end-line.first), list) {
				m.nodes = line.appendTo(m.nodes)
			}
		}
	}
	if strings.EqualFold(list.Value, "ALL") {
		addLines(cv.nodes.lines)
		return
	}
	for name := range cv.expandHosts(list) {
		if set, isSet := cv.nodes.nodeSetLines[name]; isSet && withSets {
			cv.markHandled(set...)
			if feature := findPair(set, "Feature"); isPresent(feature) {
				addLines(cv.nodes.byFeature[feature.Value])
			}
			cv.collectMembers(m, findPair(set, "Nodes"), false)
		} else if feature, isCall := strings.CutPrefix(name, "feature{"); isCall {
			addLines(cv.nodes.byFeature[strings.TrimSuffix(feature, "}")])
		} else if node, found := cv.findNode(name); found {
			m.nodes = append(m.nodes, node)
		} else {
			m.undefined++
		}
	}
}

// partition is a PartitionName line that has nodes.
type partition struct {
	pairs confmap.Line
	nodes []int
	sets  []*nodeSet
	name  string
}

func (cv *converter) readPartitions() {
	for _, pairs := range cv.conf.ListRecords(confmap.Partition) {
		list := findPair(pairs, "Nodes")
		if cv.isMetricsPartition(pairs) {
			cv.markHandled(pairs...)
			continue
		}
		if strings.Trim(list.Value, ", \t") == "" {
			cv.noteLine(Dropped, pairs, "the partition has no nodes, which the block requires")
			continue
		}
		m := cv.resolveMembers(list)
		if cv.markHandled(list); len(m.nodes) == 0 {
			m = members{nodes: cv.nodes.addSyntheticLine(confmap.Line{list}, m.undefined).appendTo(nil)}
			cv.nodes.lists[list.Value] = m
		} else if m.undefined > 0 {
			cv.addNote(Changed, list, fmt.Sprintf("%d of the listed nodes have no NodeName line, and are omitted", m.undefined))
		}
		// A DEFAULT row can give each line long values.
		if !cv.addCost(visitCost*len(m.nodes)+computeCost(pairs), list) {
			return
		}
		cv.partitions = append(cv.partitions, &partition{pairs: pairs, nodes: m.nodes})
	}
	if len(cv.partitions) == 0 {
		cv.fail(slurmconfig.CodeRequired, cv.filePosition(), "no PartitionName line has nodes; import the main slurm.conf, with its included files in the same directory")
	}
	for _, pairs := range cv.nodes.nodeSetLines {
		if cv.isUnhandled(pairs[0]) {
			cv.noteLine(Dropped, pairs, "no partition references this node set")
		}
	}
}

func computeCost(line confmap.Line) (cost int) {
	for _, p := range line {
		cost += len(p.Value) + nameCost*strings.Count(p.Value, ",")
	}
	return cost
}
