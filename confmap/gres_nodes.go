package confmap

import (
	"slices"
	"strconv"

	"github.com/gco-io/gcoslurm/internal/geometry"
)

// NodeGroup is a set of identical nodes that register themselves, each with one socket.
type NodeGroup struct {
	// Names is a host list.
	Names string
	// Cores and GPUs are the counts with which each node registers. Cores is 0 if unknown.
	Cores, GPUs int
	// HostGPUs is the number of GPU devices of the machine, if it has more than GPUs. It is -1 if the machine may have any number.
	HostGPUs int
}

// nodeGroup is a [NodeGroup], or a NodeName line of slurm.conf.
type nodeGroup struct {
	names, gres             string
	gresPair                *Pair
	sockets, coresPerSocket uint64
	hostGPUs                int  // -1 if unknown
	isFuture                bool // no slurmd runs on the nodes yet
}

func (c *checker) listNodeGroups() (groups []*nodeGroup) {
	for _, g := range c.facts.DynamicNodes {
		hostGPUs := max(g.GPUs, g.HostGPUs)
		if g.HostGPUs < 0 {
			hostGPUs = -1
		}
		groups = append(groups, &nodeGroup{names: g.Names, gres: "gpu:" + strconv.Itoa(g.GPUs), sockets: 1, coresPerSocket: uint64(max(g.Cores, 0)), hostGPUs: hostGPUs})
	}
	var inherited defaultPairs
	c.forEachRecord(func(opener *Parameter, line Line) {
		if opener.recordScope != Node {
			return
		} else if isDefaultRow(Node, line) {
			inherited = inherited.mergeRow(c.kind, Node, line)
			return
		}
		r := record{line, inherited}
		counts := readGeometry(r).Count()
		g := &nodeGroup{names: r.name().Value, gresPair: r.get("Gres"), sockets: counts.Sockets, coresPerSocket: counts.CoresPerSocket, hostGPUs: -1}
		if g.gresPair != nil {
			g.gres = g.gresPair.Value
		}
		state := r.get("State")
		g.isFuture = state != nil && hasItem("FUTURE,EXTERNAL", state.Value)
		if len(g.gres) <= maxSharedValueLength {
			groups = append(groups, g)
		}
	})
	return groups
}

func readGeometry(r record) geometry.Node {
	read := func(key string) uint64 { return parseCountOr(r.get(key), 0) }
	return geometry.Node{CPUs: parseCountOr(r.get("CPUs"), read("Procs")), Boards: read("Boards"), Sockets: read("Sockets"),
		SocketsPerBoard: read("SocketsPerBoard"), CoresPerSocket: read("CoresPerSocket"), ThreadsPerCore: read("ThreadsPerCore")}
}

// nodeClass is the nodes of one group that match the same NodeName records of
// gres.conf: those of its parent, and record. The rules run once for each class.
type nodeClass struct {
	group          *nodeGroup
	record         *gresRecord
	parent, newest *nodeClass // newest is the last class that was split from this one
	isVisited      bool
}

// gresNodeVisitor receives a node's name ("" for every node), its group, and the records that it reads.
type gresNodeVisitor func(name string, group *nodeGroup, records []*gresRecord)

// forEachGresNode calls visit for one node of each class, and sets gresRecord.hasNodes. Without
// groups, the nodes are those that the records name. It returns false if the input is too large.
func forEachGresNode(records []*gresRecord, groups []*nodeGroup, visit gresNodeVisitor) bool {
	if len(records) > 2*MaxNodes {
		return false
	}
	common := slices.DeleteFunc(slices.Clone(records), func(r *gresRecord) bool { return r.nodes != nil })
	remainingCost := 2 * maxExpandedBytes
	var names []string
	classes := map[string]*nodeClass{}
	forEachHost := func(list string, apply func(name string) (hasMore bool)) {
		if hosts, err := Hosts(list); err == nil {
			hosts(func(name string) bool {
				if remainingCost -= 32 + len(name); len(names) > 2*MaxNodes {
					remainingCost = -1
				}
				return remainingCost >= 0 && apply(name)
			})
		}
	}
	otherNodes := &nodeClass{}
	if groups == nil {
		names, classes[""] = append(names, ""), otherNodes
	}
	for _, group := range groups {
		class := &nodeClass{group: group}
		forEachHost(group.names, func(name string) bool {
			names, classes[name] = append(names, name), class
			return len(common) < len(records) // otherwise one node represents the group
		})
	}
	for _, r := range records {
		if r.nodes == nil {
			continue
		}
		forEachHost(r.nodes.Value, func(name string) bool {
			class := classes[name]
			if class == nil && groups == nil {
				names, class = append(names, name), otherNodes
			}
			if class != nil && class.record != r {
				if class.newest == nil || class.newest.record != r {
					class.newest = &nodeClass{group: class.group, record: r, parent: class}
				}
				classes[name], r.hasNodes = class.newest, groups != nil
			}
			return true
		})
	}
	for _, name := range names {
		class := classes[name]
		if class.isVisited || remainingCost < 0 {
			continue
		}
		class.isVisited = true
		matching := slices.Clone(common)
		for ancestor := class; ancestor.record != nil; ancestor = ancestor.parent {
			matching = append(matching, ancestor.record)
		}
		slices.SortFunc(matching, func(a, b *gresRecord) int { return a.lineIndex - b.lineIndex })
		for _, r := range matching {
			remainingCost -= 32 + r.cost
		}
		if remainingCost >= 0 {
			visit(name, class.group, matching)
		}
	}
	return remainingCost >= 0
}
