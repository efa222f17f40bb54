package confmap

import (
	"slices"
	"strings"
)

// checkNode checks the settings of one NodeName line against each other.
func (c *checker) checkNode(r record) {
	count, err := CountHosts(r.name().Value)
	if err != nil {
		return
	}
	for _, key := range [...]string{"NodeHostname", "NodeAddr", "BcastAddr"} {
		if p := r.get(key); p != nil {
			if n, _ := CountHosts(p.Value); n != count && n != 1 && (n > 0 || key != "BcastAddr") {
				c.errorf(CodeConflict, p, "%s has %d names for %d nodes", key, n, count).fixf("list one for each node").withPairs(r.name())
			}
		}
	}
	if p := r.get("Port"); p != nil {
		c.checkNodePorts(p, r.name(), count)
	}
	c.checkGeometry(r)
	if reserved, memory := r.get("MemSpecLimit"), r.get("RealMemory"); reserved != nil && parseNumberOrZero(reserved.Value) >= parseCountOr(memory, 1) {
		c.warnf(CodeNoEffect, reserved, "Slurm ignores a MemSpecLimit that leaves jobs no memory").fixf("set it below RealMemory").withPairs(memory)
	}
}

// parseCountOr returns the value of p, which Slurm raises to at least 1, or fallback if p is nil.
func parseCountOr(p *Pair, fallback uint64) uint64 {
	if p == nil {
		return fallback
	}
	return max(parseNumberOrZero(p.Value), 1)
}

func (c *checker) checkNodePorts(p, name *Pair, nodes int) {
	ports := uint64(0)
	for item := range splitItems(strings.Trim(p.Value, "[]")) {
		s, err := parseRange(item)
		if err != nil || s.low == 0 || s.high > 65535 {
			c.errorf(CodeBadValue, p, "%s is not a valid Port", quote(p.Value)).fixf("write a number from 1 to 65535, or a range")
			return
		}
		ports += s.high - s.low + 1
	}
	if ports > 1 && ports != uint64(nodes) {
		c.errorf(CodeConflict, p, "Port has %d numbers for %d nodes", ports, nodes).fixf("list one, or one for each node").withPairs(name)
	}
}

// checkGeometry reports the CPU counts of a node that Slurm ignores or corrects.
func (c *checker) checkGeometry(r record) {
	cpus, total, perBoard := r.get("CPUs"), r.get("Sockets"), r.get("SocketsPerBoard")
	boards, perSocket, perCore := r.get("Boards"), r.get("CoresPerSocket"), r.get("ThreadsPerCore")
	if cpus == nil {
		cpus = r.get("Procs")
	}
	specified := readGeometry(r)
	effective := specified.Count()
	if perBoard != nil && total != nil {
		c.warnf(CodeNoEffect, total, "Slurm ignores Sockets when SocketsPerBoard is set").fixf("keep one").withPairs(perBoard)
	}
	if effective.Sockets < effective.Boards {
		c.warnf(CodeNoEffect, boards, "there are more boards than sockets, so Slurm uses Boards=1").fixf("set SocketsPerBoard").withPairs(total)
	}
	if cpus != nil && effective.CPUs != specified.CPUs {
		c.warnf(CodeNoEffect, cpus, "CPUs does not match the node's sockets, cores and threads, so Slurm uses %d", effective.CPUs).fixf("correct or remove it").withPairs(boards, total, perBoard, perSocket, perCore)
	}
	list := r.get("CPUSpecList")
	if n := parseCountOr(cpus, effective.CPUs); list != nil && !isRangeListWithin(list.Value, n-1) {
		c.warnf(CodeBadValue, list, "Slurm ignores this CPUSpecList").fixf("list numbers and ranges from 0 to %d", n-1)
	}
	if reserved := r.get("CoreSpecCount"); reserved != nil && parseNumberOrZero(reserved.Value) > 0 {
		c.checkReservedCores(reserved, list, effective.Sockets, effective.CoresPerSocket)
	}
}

func (c *checker) checkReservedCores(reserved, list *Pair, sockets, cores uint64) {
	unit, usable := c.getSetting("SelectTypeParameters", ""), c.getSetting("AllowSpecResourcesUsage", "no")
	switch n := parseNumberOrZero(reserved.Value); {
	case n >= sockets*cores && (sockets > 1 || !unit.contains("CR_Socket")):
		c.warnf(CodeNoEffect, reserved, "CoreSpecCount leaves jobs no core, so Slurm uses 1").fixf("set it below the node's %d cores", sockets*cores)
	case list != nil:
		c.warnf(CodeNoEffect, reserved, "Slurm ignores CoreSpecCount when CPUSpecList is set").fixf("keep one").withPairs(list)
	case n > (sockets-1)*cores && unit.contains("CR_Socket") && usable.isKnown && !isYes(usable.pair):
		c.errorf(CodeConflict, reserved, "CoreSpecCount reserves a core of every socket, and jobs are allocated whole sockets").fixf("use CR_Core in SelectTypeParameters").withPairs(unit.pair)
	}
}

// checkNodeGres checks a list of name[:type][:no_consume][:count].
func (c *checker) checkNodeGres(p *Pair) {
	types := c.getSetting("GresTypes", "")
	if strings.Contains(p.Value, "(") {
		return // a list of sockets, which has commas of its own
	}
	for item := range splitItems(p.Value) {
		name, rest, _ := strings.Cut(item, ":")
		if types.isKnown && !c.hasGresType(types.value, name) {
			if f := c.warnf(CodeUndefinedName, p, "Slurm ignores the resource %s, since GresTypes does not list it", quote(name)).fixf("add it there"); f != nil {
				f.withPairs(types.pair).suggestName(name, slices.Collect(splitItems(types.value)))
			}
			return
		}
		if count := rest[strings.LastIndexByte(rest, ':')+1:]; countLeadingDigits(count) > 0 && !isGresCount(count) {
			c.warnf(CodeBadValue, p, "%s does not end in a count", quote(item)).fixf("write name:count or name:type:count")
			return
		}
	}
}

func (c *checker) hasGresType(types, name string) bool {
	if types == name {
		return true
	}
	if c.gresTypes == nil {
		c.gresTypes = map[string]bool{}
		for item := range splitItems(types) {
			c.gresTypes[item] = true
		}
	}
	return c.gresTypes[name]
}

func (c *checker) checkMaxDrainedTRES(p *Pair) {
	for item := range splitItems(p.Value) {
		name, count, _ := strings.CutLast(item, ":")
		if isGres := hasPrefixFold(name, "gres/"); isGres && !isGresCount(count) || !isGres && (!hasItem("cpu,mem", name) || !isAllDigits(count)) {
			c.warnf(CodeBadValue, p, "Slurm ignores %s in MaxDrainedTres", quote(item)).fixf("write cpu:count, mem:count or gres/name:count")
			return
		}
	}
}
