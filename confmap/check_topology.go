package confmap

import (
	"math/bits"
	"strconv"
)

const (
	maxSwitchNameLength = 64
	// maxTreeDepth bounds the search for a cycle; a real tree has a few levels.
	maxTreeDepth = 200
)

func (c *checker) checkTopologyRecord(scope Scope, r record) {
	if scope != Switch {
		return
	}
	switch nodes, children := r.get("Nodes"), r.get("Switches"); {
	case len(r.name().Value) > maxSwitchNameLength:
		c.errorf(CodeBadValue, r.name(), "SwitchName exceeds %d characters", maxSwitchNameLength).fixf("shorten it")
	case children != nil && nodes != nil:
		c.errorf(CodeConflict, children, "a switch has either Nodes or Switches").fixf("move the nodes to a separate switch").withPairs(nodes)
	case children != nil:
		if name, found := c.findUndefinedName(children); found {
			c.errorf(CodeUndefinedName, children, "no SwitchName line defines %s", quote(name)).fixf("define it, or correct the name")
		}
	}
}

// checkTopologyFile checks the lines of a complete topology.conf against each other.
func (c *checker) checkTopologyFile() {
	var first *Pair
	var kind Scope
	populated, mixed := false, false
	parents := map[string]*Pair{} // the Switches of each switch that has them
	c.forEachRecord(func(opener *Parameter, line Line) {
		if first == nil {
			first, kind = &line[0], opener.recordScope
		} else if opener.recordScope != kind && !mixed {
			mixed = true
			c.errorf(CodeConflict, &line[0], "topology.conf describes one topology type, so %s cannot follow %s", opener.recordScope, kind).fixf("use topology.yaml for several").moveToKey().withPairs(first)
		}
		populated = populated || line.find("Nodes") != nil
		if children := line.find("Switches"); children != nil {
			parents[line[0].Value] = children
		}
	})
	c.lineIndex = len(c.lines)
	switch sizes := c.getSetting("BlockSizes", ""); {
	case mixed || first == nil:
	case kind != Block && sizes.pair != nil:
		c.errorf(CodeConflict, sizes.pair, "BlockSizes cannot be used with %s lines", kind).fixf("remove it").moveToKey().withPairs(first)
	case kind == Block && !populated && c.isAbsent("BlockSizes"):
		c.reportMissingKey(Error, "no block has nodes, so Slurm cannot infer the block size").fixf("add BlockSizes=<nodes in a block>")
	case kind == Switch && c.errorCount == 0:
		c.checkSwitchCycles(parents)
	}
}

// checkSwitchCycles reports the first switch that is its own descendant. Every child must be defined.
func (c *checker) checkSwitchCycles(parents map[string]*Pair) {
	const visiting, done = 1, 2
	state := map[string]int{}
	budget := maxExpandedBytes / 16
	var walk func(name string, depth int) *Pair
	walk = func(name string, depth int) *Pair {
		children := parents[name]
		if children == nil || state[name] == done || depth > maxTreeDepth {
			return nil
		}
		state[name] = visiting
		names, _ := Hosts(children.Value)
		for child := range names {
			if state[child] == visiting {
				return children
			}
			if budget--; budget < 0 {
				break
			}
			if cycle := walk(child, depth+1); cycle != nil {
				return cycle
			}
		}
		state[name] = done
		return nil
	}
	var cycle *Pair
	c.forEachRecord(func(_ *Parameter, line Line) {
		if cycle == nil {
			if cycle = walk(line[0].Value, 0); cycle != nil {
				c.errorf(CodeConflict, cycle, "the switches form a cycle here").fixf("remove a child from Switches")
			}
		}
	})
}

func validateBlockSizes(list string) string {
	const fix = "write the nodes in a block, then multiples of that by powers of two, such as 18,36,72"
	base := uint64(0)
	for item := range splitItems(list) {
		size, _ := strconv.ParseUint(item[:countLeadingDigits(item)], 10, 31)
		if base == 0 {
			base = size
		}
		if size == 0 || size%base != 0 || bits.OnesCount64(size/base) != 1 || size/base > 1<<15 {
			return fix
		}
	}
	if base == 0 {
		return fix
	}
	return ""
}
