package confmap

import (
	"maps"
	"slices"
	"strings"
)

// checkReferences checks a valid pair of a record against the rest of the file.
func (c *checker) checkReferences(param *Parameter, line Line, p *Pair) {
	if c.kind != SlurmConf {
		return
	}
	switch param.Name {
	case "Nodes":
		if param.scope == Partition {
			c.checkNodeNames(Error, p)
		} else {
			c.checkNodeSetMembers(&line[0], p)
		}
	case "Alternate":
		c.checkPartitionNames(p)
	case "QOS", "AllowQos", "DenyQos":
		c.checkQOSNames(param.Name, p)
	case "TRESBillingWeights", "TRESWeights":
		c.checkTRESWeights(param.Name, p)
	case "PreemptMode":
		c.checkPartitionPreemption(p)
	case "MaxDrainedTres":
		c.checkMaxDrainedTRES(p)
	case "Gres":
		c.checkNodeGres(p)
	case "Topology":
		if param.scope == Partition {
			c.checkTopologyName(p, p.Value, true)
			return
		}
		for item := range splitItems(p.Value) {
			name, _, _ := strings.Cut(item, ":")
			c.checkTopologyName(p, name, !c.catalog.release.DrainsNodeWithUndefinedTopology)
		}
	}
}

func (c *checker) checkTopologyName(p *Pair, name string, isFatal bool) {
	severity, effect := Warning, "drains the node"
	if isFatal {
		severity, effect = Error, "does not start"
	}
	known := c.facts.Topologies
	if len(known) == 0 {
		known = []string{"default"} // the one that TopologyPlugin and topology.conf describe
	}
	switch {
	case slices.Contains(known, name):
	case c.facts.TopologiesKnown:
		c.addProblem(severity, CodeUndefinedName, p, "there is no topology %s, so slurmctld %s", quote(name), effect).fixf("define it in topology.yaml, or choose from %s", strings.Join(known, ", ")).suggestName(name, known)
	case !c.facts.Fragment:
		c.warnf(CodeUndefinedName, p, "slurmctld %s unless topology.yaml defines the topology %s", effect, quote(name)).fixf("check that it does")
	}
}

func (c *checker) checkPartitionNames(p *Pair) {
	for name := range splitItems(p.Value) {
		if c.partitions[name] != nil || c.isPartial {
			continue
		}
		if f := c.warnf(CodeUndefinedName, p, "there is no partition %s", quote(name)).fixf("define it, or correct the name"); f != nil {
			f.suggestName(name, slices.Sorted(maps.Keys(c.partitions)))
		}
		return
	}
}

// checkPartition checks the settings of one partition against each other.
func (c *checker) checkPartition(r record) {
	c.checkMemoryUnits(r.get("DefMemPerCPU"), r.get("DefMemPerNode"), "DefMem")
	c.checkMemoryUnits(r.get("MaxMemPerCPU"), r.get("MaxMemPerNode"), "MaxMem")
	c.checkDefaultMemory(r.get("DefMemPerCPU"), r.get("MaxMemPerCPU"), "CPU")
	c.checkDefaultMemory(r.get("DefMemPerNode"), r.get("MaxMemPerNode"), "Node")
	c.checkAllowDenyPair(r.get("AllowAccounts"), r.get("DenyAccounts"), "Accounts")
	c.checkAllowDenyPair(r.get("AllowQos"), r.get("DenyQos"), "Qos")
	if defaultValue, limit := r.get("DefaultTime"), r.get("MaxTime"); defaultValue != nil && limit != nil {
		d, _ := ParseTime(defaultValue.Value)
		if maxValue, err := ParseTime(limit.Value); err == nil && d.Minutes() > maxValue.Minutes() {
			c.warnf(CodeNoEffect, defaultValue, "Slurm ignores a DefaultTime that exceeds MaxTime").fixf("lower DefaultTime").withPairs(limit)
		}
	}
	if minValue, maxValue := r.get("MinNodes"), r.get("MaxNodes"); minValue != nil && maxValue != nil {
		if n, err := ParseNumber(maxValue.Value, 64); err == nil && parseNumberOrZero(minValue.Value) > n {
			c.warnf(CodeConflict, minValue, "MinNodes exceeds MaxNodes, so no job fits the partition").fixf("lower MinNodes").withPairs(maxValue)
		}
	}
	if user, topo := r.get("ExclusiveUser"), r.get("ExclusiveTopo"); isYes(user) && isYes(topo) {
		c.warnf(CodeNoEffect, user, "Slurm ignores ExclusiveUser when ExclusiveTopo is set").fixf("keep one").withPairs(topo)
	}
}

func (c *checker) checkAllowDenyPair(allow, deny *Pair, keyPart string) {
	if allow != nil && deny != nil && !equalFoldASCII(allow.Value, "ALL") {
		c.warnf(CodeNoEffect, deny, "Slurm ignores Deny%s when Allow%[1]s is set", keyPart).fixf("keep one").withPairs(allow)
	}
}

func isYes(p *Pair) bool {
	if p == nil {
		return false
	}
	yes, _ := ParseBool(p.Value)
	return yes
}

// partitionSummary is the input of the rules that compare partitions.
type partitionSummary struct {
	count int
	// hasErrors is true if any partition line has an error.
	hasErrors bool
	// These are the last two Default=YES pairs, which are one pair if it is inherited.
	lastDefault, previousDefault         *Pair
	lastDefaultLine, previousDefaultLine int
	tier                                 uint64
	tiersDiffer                          bool
}

func (s *partitionSummary) add(r record, line int, isValid bool) {
	if p := r.get("Default"); isYes(p) {
		s.lastDefault, s.previousDefault = p, s.lastDefault
		s.lastDefaultLine, s.previousDefaultLine = line, s.lastDefaultLine
	}
	tier := uint64(1)
	if p := r.get("Priority"); p != nil {
		tier = parseNumberOrZero(p.Value)
	} else if p := r.get("PriorityTier"); p != nil {
		tier = parseNumberOrZero(p.Value)
	}
	s.tiersDiffer = s.tiersDiffer || s.count > 0 && tier != s.tier
	s.count, s.tier, s.hasErrors = s.count+1, tier, s.hasErrors || !isValid
}

func (c *checker) checkPartitionSummary(s partitionSummary) {
	if s.hasErrors {
		return
	}
	if c.lineIndex = s.previousDefaultLine; s.lastDefault == nil {
		c.lineIndex = len(c.lines)
		c.reportMissingKey(Warning, "there is no default partition, so a job that specifies none is rejected").fixf("add Default=YES to a PartitionName line")
	} else if s.previousDefault != nil {
		c.warnf(CodeNoEffect, s.previousDefault, "only the last partition with Default=YES is the default").fixf("keep one").withPairs(selectOtherPair(s.previousDefault, s.lastDefault))
	}
	if plugin := c.getSetting("PreemptType", ""); plugin.contains("partition_prio") && !s.tiersDiffer && parsePreemptMode(c.getSetting("PreemptMode", "").value).isEnabled {
		c.warnf(CodeNoEffect, c.selectParameter(c.catalog.findParameter(c.kind, Global, "PreemptType").id), "no job can be preempted, since every partition has the same PriorityTier").fixf("raise PriorityTier of the preempting partition")
	}
}

func (c *checker) checkPowerAction(r record) {
	if program := r.get("Program"); r.get("Location") == nil || program == nil || strings.Trim(program.Value, " ") == "" {
		c.errorf(CodeMissingKey, r.name(), "a PowerAction requires both Location and Program").fixf("add the one that is missing")
	} else if equalFoldASCII(r.get("Location").Value, "slurmctld") && !strings.HasPrefix(strings.TrimLeft(program.Value, " "), "/") {
		c.errorf(CodeBadValue, program, "the Program of a PowerAction is a relative path").fixf("write an absolute path")
	}
}
