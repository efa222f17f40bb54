package confmap

import (
	"slices"
	"strings"
)

// CheckAll is [Check] for the files of one cluster, at most one of each kind. It also checks
// gres.conf, cgroup.conf, topology.conf and acct_gather.conf against slurm.conf, and
// gres.conf against each node. Facts.Fragment applies only to slurm.conf.
func CheckAll(files []*File, facts Facts) []Problem {
	checkers := make([]*checker, 0, len(files))
	var main *checker
	for _, f := range files {
		if f == nil {
			continue
		}
		fileFacts := facts
		fileFacts.Fragment = facts.Fragment && f.Kind == SlurmConf
		if checkers = append(checkers, checkFile(f, fileFacts, nil)); f.Kind == SlurmConf {
			main = checkers[len(checkers)-1]
		}
	}
	for _, c := range checkers {
		if main == nil || c.errorCount > 0 {
			continue
		}
		switch c.lineIndex, main.lineIndex = len(c.lines), len(main.lines); c.kind {
		case GresConf:
			c.checkGresAgainstNodes(main)
		case CgroupConf:
			c.checkCgroupAgainstPlugins(main)
		case TopologyConf:
			c.checkTopologyAgainstPlugin(main)
		case AcctGatherConf:
			c.checkAcctGatherAgainstPlugins(main)
		}
	}
	var problems []Problem
	for _, c := range checkers {
		problems = append(problems, c.sortedProblems()...)
	}
	return problems
}

// loadsPlugin reports whether a plugin list is known to load a plugin.
func (s setting) loadsPlugin(name string) bool { return s.contains(name) && !s.contains("none") }

// omitsPlugin reports whether a plugin list is known not to load a plugin.
func (s setting) omitsPlugin(name string) bool { return s.isKnown && !s.loadsPlugin(name) }

func (c *checker) checkCgroupAgainstPlugins(main *checker) {
	tasks := main.getSetting("TaskPlugin", "")
	if plugin := c.getSetting("CgroupPlugin", ""); plugin.value == "disabled" {
		for _, user := range [...]struct{ key, defaultValue string }{{"TaskPlugin", ""}, {"ProctrackType", "cgroup"}, {"JobAcctGatherType", ""}} {
			if s := main.getSetting(user.key, user.defaultValue); s.loadsPlugin("cgroup") {
				c.errorf(CodeConflict, plugin.pair, "%s uses cgroups, so slurmd does not start with CgroupPlugin=disabled", user.key).
					fixf("remove CgroupPlugin, or set %s to another plugin", user.key).withPairs(s.pair)
				return
			}
		}
	}
	if !tasks.omitsPlugin("cgroup") {
		return
	}
	var constraints []*Pair
	var resources []string
	for _, constraint := range [...]struct{ key, resource string }{{"ConstrainRAMSpace", "memory"}, {"ConstrainDevices", "GPUs"}} {
		if p := c.getSetting(constraint.key, "").pair; isYes(p) {
			constraints, resources = append(constraints, p), append(resources, constraint.resource)
		}
	}
	if constraints == nil {
		return
	}
	owner, subject := main, tasks.pair
	if subject == nil {
		owner, subject, constraints = c, constraints[0], constraints[1:]
	}
	owner.warnf(CodeNoEffect, subject, "TaskPlugin does not load task/cgroup, so jobs are not confined to the %s that they request", strings.Join(resources, " and ")).
		fixf("set TaskPlugin to task/cgroup,task/affinity").withPairs(constraints...)
}

// topologyScopes maps each plugin that reads topology.conf to the lines that it accepts.
var topologyScopes = map[string]Scope{"topology/tree": Switch, "topology/block": Block, "topology/ring": Ring}

const maxRingSize = 16

func (c *checker) checkTopologyAgainstPlugin(main *checker) {
	plugin := main.getSetting("TopologyPlugin", "")
	if !plugin.isKnown || c.isPartial || c.facts.Directory != nil && !c.isMissingFile("topology.yaml") {
		return // topology.yaml replaces both topology.conf and TopologyPlugin
	}
	var first *Pair
	var firstScope Scope
	expectedScope, hasStaticNodes := topologyScopes[plugin.value], main.isAbsent("MaxNodeCount")
	c.forEachRecord(func(opener *Parameter, line Line) {
		if first == nil {
			first, firstScope = &line[0], opener.recordScope
		}
		nodes := line.find("Nodes")
		if nodes == nil || firstScope != expectedScope || !hasStaticNodes || main.names.incomplete {
			return
		}
		count, err := CountHosts(nodes.Value)
		if err != nil {
			return
		}
		if name, isMissing := main.names.findMissing(nodes.Value); isMissing {
			c.warnf(CodeUndefinedName, nodes, "slurm.conf does not define the node %s", quote(name)).fixf("define it, or remove it from Nodes")
		} else if firstScope == Ring && count > maxRingSize {
			c.errorf(CodeBadValue, nodes, "the ring has %d nodes, so slurmctld does not start", count).fixf("list at most %d", maxRingSize)
		}
	})
	switch {
	case firstScope == expectedScope:
	case first == nil:
		main.errorf(CodeMissingKey, plugin.pair, "%s requires a %s line in topology.conf, so slurmctld does not start", plugin.value, expectedScope).
			fixf("add one, or remove TopologyPlugin")
	case expectedScope == Global:
		c.warnf(CodeNoEffect, first, "TopologyPlugin names no plugin that reads topology.conf").fixf("set TopologyPlugin in slurm.conf, or remove the file").moveToKey().withPairs(plugin.pair)
	default:
		c.errorf(CodeConflict, first, "%s accepts only %s lines, so slurmctld does not start", plugin.value, expectedScope).fixf("change TopologyPlugin to match the file").moveToKey().withPairs(plugin.pair)
	}
}

// acctGatherPlugins lists the prefix of each plugin's keys in acct_gather.conf, and its required keys.
var acctGatherPlugins = [...]struct {
	keyPrefix, pluginKey string
	names, requiredKeys  []string
}{
	{"ProfileHDF5", "AcctGatherProfileType", []string{"hdf5"}, []string{"ProfileHDF5Dir"}},
	{"ProfileInfluxDB", "AcctGatherProfileType", []string{"influxdb"}, []string{"ProfileInfluxDBHost", "ProfileInfluxDBDatabase"}},
	{"EnergyIPMI", "AcctGatherEnergyType", []string{"ipmi", "xcc"}, nil},
	{"EnergyXCC", "AcctGatherEnergyType", []string{"xcc"}, nil},
	{"Sysfs", "AcctGatherInterconnectType", []string{"sysfs"}, nil},
	{"InterconnectOFED", "AcctGatherInterconnectType", []string{"ofed"}, nil},
	{"InfinibandOFED", "AcctGatherInterconnectType", []string{"ofed"}, nil},
}

func (c *checker) checkAcctGatherAgainstPlugins(main *checker) {
	for _, plugin := range acctGatherPlugins {
		loaded := main.getSetting(plugin.pluginKey, "")
		if loaded.pair == nil && plugin.pluginKey == "AcctGatherInterconnectType" {
			loaded = main.getSetting("AcctGatherInfinibandType", "") // the deprecated name
		}
		isLoaded := slices.ContainsFunc(plugin.names, loaded.loadsPlugin)
		if i := slices.IndexFunc(plugin.requiredKeys, c.isAbsent); isLoaded && i >= 0 {
			main.errorf(CodeMissingKey, loaded.pair, "without %s in acct_gather.conf, slurmctld does not start", plugin.requiredKeys[i]).fixf("add the key to that file")
		}
		i := slices.IndexFunc(c.lines, func(line Line) bool { return len(line) > 0 && hasPrefixFold(line[0].Key, plugin.keyPrefix) })
		if i >= 0 && !isLoaded && loaded.isKnown {
			c.errorf(CodeConflict, &c.lines[i][0], "%s stops slurmctld unless %s has the %s plugin", c.lines[i][0].Key, plugin.pluginKey, plugin.names[0]).
				fixf("add that plugin, or remove the line").moveToKey().withPairs(loaded.pair)
		}
	}
}
