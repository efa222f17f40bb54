package confmap

// preemptMode is a parsed PreemptMode list.
type preemptMode struct {
	// isEnabled is true for any mode but OFF.
	isEnabled, suspends, gang bool
	// qualified is true with WITHIN or PRIORITY.
	qualified bool
	// conflict describes the items that cannot be combined, if any.
	conflict string
}

func parsePreemptMode(list string) preemptMode {
	m := preemptMode{suspends: hasItem(list, "suspend", "on"), gang: hasItem(list, "gang"), qualified: hasItem(list, "within", "priority")}
	m.isEnabled = m.suspends || hasItem(list, "cancel", "requeue")
	if countItems(list, "off", "cluster", "cancel", "requeue", "suspend", "on") > 1 {
		m.conflict = "PreemptMode has more than one of OFF, CANCEL, REQUEUE and SUSPEND"
	} else if m.gang && m.qualified {
		m.conflict = "GANG cannot be combined with WITHIN or PRIORITY"
	}
	return m
}

func isPreemptionPlugin(plugin setting) bool {
	return plugin.contains("qos") || plugin.contains("partition_prio")
}

// checkPreemption checks the cluster's PreemptMode and PreemptType, of which key is one.
func (c *checker) checkPreemption(key string, p *Pair) {
	plugin, modes := c.getSetting("PreemptType", "preempt/none"), c.getSetting("PreemptMode", "OFF")
	m := parsePreemptMode(modes.value)
	switch {
	case key == "PreemptType":
		if isPreemptionPlugin(plugin) && modes.isKnown && m.conflict == "" && !m.isEnabled {
			c.errorf(CodeConflict, p, "%s requires a PreemptMode other than OFF", p.Value).fixf("set PreemptMode to REQUEUE, CANCEL or SUSPEND,GANG").withPairs(modes.pair)
		} else if plugin.contains("qos") {
			c.requireAccounting(Warning, p, "preempt/qos")
		}
	case m.conflict != "":
		c.errorf(CodeConflict, p, "%s", m.conflict).fixf("keep one")
	case m.suspends && !m.gang && !m.qualified:
		c.errorf(CodeConflict, p, "only the gang scheduler resumes a suspended job").fixf("write PreemptMode=SUSPEND,GANG")
	case (m.isEnabled || m.qualified) && plugin.contains("none"):
		c.errorf(CodeConflict, p, "PreemptMode requires a preemption plugin").fixf("set PreemptType to preempt/partition_prio or preempt/qos").withPairs(plugin.pair)
	}
}

// checkPartitionPreemption checks a partition's PreemptMode. No value of it stops slurmctld.
func (c *checker) checkPartitionPreemption(p *Pair) {
	plugin, cluster := c.getSetting("PreemptType", "preempt/none"), c.getSetting("PreemptMode", "OFF")
	switch m := parsePreemptMode(p.Value); {
	case m.conflict != "":
		c.warnf(CodeConflict, p, "%s", m.conflict).fixf("keep one")
	case m.gang:
		c.warnf(CodeNoEffect, p, "Slurm ignores GANG on a partition").fixf("move it to the cluster's PreemptMode")
	case !m.isEnabled:
	case plugin.contains("none") && cluster.isKnown && !parsePreemptMode(cluster.value).isEnabled:
		c.warnf(CodeNoEffect, p, "a partition's PreemptMode has no effect while preemption is disabled").fixf("set PreemptType=preempt/partition_prio and a PreemptMode for the cluster").withPairs(plugin.pair)
	case plugin.contains("qos"):
		c.warnf(CodeNoEffect, p, "preempt/qos reads the mode from the QOS or the cluster, not from the partition").fixf("remove the partition's PreemptMode, or use preempt/partition_prio").withPairs(plugin.pair)
	case m.suspends && cluster.excludes("gang"):
		c.warnf(CodeConflict, p, "only the gang scheduler resumes a suspended job").fixf("add GANG to the cluster's PreemptMode").withPairs(cluster.pair)
	}
}
