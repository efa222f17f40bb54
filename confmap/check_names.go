package confmap

import "strings"

// defineNames collects the names that records define, and reports those defined twice.
func (c *checker) defineNames() {
	if c.kind != SlurmConf && c.kind != TopologyConf {
		return
	}
	nodes := 0
	c.forEachRecord(func(opener *Parameter, line Line) {
		name := &line[0]
		switch scope := opener.recordScope; {
		case isDefaultRow(scope, line), scope == DownNodes, scope == PowerAction:
		case scope == Partition:
			c.definePartition(name)
		case scope != Node:
			c.names.add(parseHostName(name.Value), definition{name, scope, c.lineIndex})
		case equalFoldASCII(name.Value, "ALL") || strings.Trim(name.Value, ","+whitespace) == "":
			c.errorf(CodeBadValue, name, "%s is not a valid NodeName", quote(name.Value)).fixf("choose another")
		case !c.checkHostList("NodeName", name):
			c.names.incomplete = true
		default:
			count, _ := CountHosts(name.Value)
			if nodes += count; c.checkNodeCount(name, nodes-count, nodes) {
				c.names.addList(name.Value, definition{name, scope, c.lineIndex})
			} else {
				c.names.incomplete = true
			}
		}
	})
	c.names.sortAndMerge(func(name string, earlier, later definition) {
		c.lineIndex = later.line
		severity, cause := Error, "%s is defined twice"
		switch {
		case earlier.scope == NodeSet && later.scope == NodeSet:
			severity, cause = Warning, "the node set %s is defined twice, and Slurm uses only the first"
		case earlier.scope == NodeSet || later.scope == NodeSet:
			cause = "%s is the name of both a node and a node set"
		}
		c.addProblem(severity, CodeDuplicateName, later.pair, cause, quote(name)).fixf("remove or rename one").withPairs(selectOtherPair(later.pair, earlier.pair))
	})
}

func (c *checker) definePartition(name *Pair) {
	if earlier := c.partitions[name.Value]; earlier != nil {
		c.errorf(CodeDuplicateName, name, "the partition %s is defined twice", quote(name.Value)).fixf("put all its settings on one line").withPairs(earlier)
		return
	}
	if c.partitions == nil {
		c.partitions = map[string]*Pair{}
	}
	c.partitions[name.Value] = name
}

// checkNodeCount reports the line at which the node count exceeds the limit. It returns whether after is within MaxNodes.
func (c *checker) checkNodeCount(name *Pair, before, after int) bool {
	limit, fix := uint64(MaxNodes), "define fewer nodes"
	setting := c.getSetting("MaxNodeCount", "")
	if setting.pair != nil && setting.isKnown {
		limit, fix = parseNumberOrZero(setting.value), "raise MaxNodeCount"
	}
	if uint64(before) <= limit && uint64(after) > limit {
		c.errorf(CodeConflict, name, "this line brings the cluster to %d nodes, over the limit of %d", after, limit).fixf("%s", fix).withPairs(setting.pair)
	}
	return after <= MaxNodes
}

// findUndefinedName returns the first name in a valid host list that no record defines.
func (c *checker) findUndefinedName(p *Pair) (name string, found bool) {
	if c.isPartial || c.names.incomplete {
		return "", false
	}
	name, found = c.names.findMissing(p.Value)
	if c.names.incomplete {
		c.warnf(CodeTooLarge, p, "the host lists are too long to compare, so names are not checked from here on").fixf("write them as plain ranges")
	}
	return name, found
}

func (c *checker) checkNodeNames(severity Severity, p *Pair) {
	// Braces call a function such as feature{gpu}.
	if _, err := CountHosts(p.Value); err != nil || equalFoldASCII(p.Value, "ALL") || strings.Contains(p.Value, "{") {
		return
	}
	if name, found := c.findUndefinedName(p); found {
		if f := c.addProblem(severity, CodeUndefinedName, p, "no NodeName or NodeSet line defines %s", quote(name)).fixf("define it, or correct the name"); f != nil {
			f.suggestName(name, c.names.listUnnumberedNames())
		}
	}
}

// checkNodeSetMembers checks a node set's Nodes, which Slurm reads only for a partition that lists the set.
func (c *checker) checkNodeSetMembers(set, p *Pair) {
	if !c.partitionMembers.isSorted {
		order := c.lineIndex
		c.forEachRecord(func(opener *Parameter, line Line) {
			if list := line.find("Nodes"); opener.recordScope == Partition && list != nil {
				if _, err := CountHosts(list.Value); err == nil {
					c.partitionMembers.addList(list.Value, definition{})
				}
			}
		})
		c.partitionMembers.sortAndMerge(nil)
		c.lineIndex = order
	}
	severity := Warning
	if _, missing := c.partitionMembers.findMissingInRange(parseHostName(set.Value)); !missing {
		severity = Error
	}
	c.checkNodeNames(severity, p)
}
