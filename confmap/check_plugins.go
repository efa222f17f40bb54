package confmap

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/ascii"
)

// checkPluginRules checks the settings that a plugin requires.
func (c *checker) checkPluginRules(key string, p *Pair) {
	switch key {
	case "MaxNodeCount":
		if parseNumberOrZero(p.Value) == 0 {
			c.warnf(CodeBadValue, p, "MaxNodeCount=0 allows no node").fixf("set it to the maximum node count of the cluster")
		}
	case "SelectType":
		c.checkSelectType(p)
	case "SelectTypeParameters":
		c.checkSelectParameters(p)
	case "GresTypes":
		if hasItem(p.Value, "mps", "shard") && !hasItem(p.Value, "gpu") {
			c.errorf(CodeConflict, p, "mps and shard require the gpu resource").fixf("add gpu to GresTypes")
		}
	case "PrologFlags":
		c.checkPrologFlags(p)
	case "SlurmctldParameters":
		if containsFold(p.Value, "enable_stepmgr") {
			c.requireContainFlag(p, "enable_stepmgr")
		}
	case "NamespaceType", "JobContainerType":
		if !containsFold(p.Value, "none") {
			c.requireContainFlag(p, key)
		}
	case "TaskPluginParam":
		c.checkTaskParameters(p)
	default:
		c.checkAccountingRules(key, p)
	}
}

func (c *checker) checkSelectType(p *Pair) {
	if strings.Contains(p.Value, "cons_tres") {
		return
	}
	if limit := c.getSetting("MaxNodeCount", "").pair; limit != nil {
		c.errorf(CodeConflict, p, "MaxNodeCount and dynamic nodes require select/cons_tres").fixf("set SelectType=select/cons_tres").withPairs(limit)
	} else if topology := c.getSetting("TopologyPlugin", ""); topology.contains("tree") {
		c.errorf(CodeConflict, p, "select/linear does not work with topology/tree").fixf("use select/cons_tres").withPairs(topology.pair)
	} else if types := c.getSetting("GresTypes", ""); hasItem(types.value, "mps", "shard") {
		c.errorf(CodeConflict, p, "mps and shard work only with select/cons_tres").fixf("set SelectType=select/cons_tres").withPairs(types.pair)
	}
}

func (c *checker) checkSelectParameters(p *Pair) {
	byCPU := countItems(p.Value, "CR_CPU", "CR_CPU_Memory")
	units := byCPU + countItems(p.Value, "CR_Core", "CR_Core_Memory", "CR_Socket", "CR_Socket_Memory")
	switch plugin := c.getSetting("SelectType", "cons_tres"); {
	case units+countItems(p.Value, "CR_Memory") > 1:
		c.errorf(CodeConflict, p, "SelectTypeParameters names more than one consumable resource").fixf("write one, such as CR_Core_Memory for cores and memory")
	case byCPU > 0 && hasItem(p.Value, "CR_ONE_TASK_PER_CORE"):
		c.errorf(CodeConflict, p, "CR_ONE_TASK_PER_CORE does not work with CR_CPU").fixf("use CR_Core or CR_Core_Memory")
	case units == 0 && plugin.contains("cons_tres"):
		c.errorf(CodeConflict, p, "select/cons_tres requires a consumable resource in SelectTypeParameters").fixf("add CR_Core_Memory or another of CR_CPU, CR_Core and CR_Socket").withPairs(plugin.pair)
	case units > 0 && plugin.contains("linear") && c.getSetting("MaxNodeCount", "").pair == nil:
		c.errorf(CodeConflict, p, "select/linear allocates whole nodes, not CPUs, cores or sockets").fixf("write CR_Memory, or use select/cons_tres").withPairs(plugin.pair)
	}
}

func impliesContain(prologFlags string) bool {
	return hasItem(prologFlags, "Contain", "X11", "RunInJob")
}

func (c *checker) requireContainFlag(p *Pair, subject string) {
	if flags := c.getSetting("PrologFlags", ""); flags.isKnown && !impliesContain(flags.value) {
		c.errorf(CodeConflict, p, "%s requires Contain in PrologFlags", subject).fixf("add Contain").withPairs(flags.pair)
	}
}

func (c *checker) checkPrologFlags(p *Pair) {
	if !impliesContain(p.Value) {
		return
	}
	switch tracker := c.getSetting("ProctrackType", "cgroup"); {
	case hasItem(p.Value, "NoHold"):
		c.errorf(CodeConflict, p, "NoHold cannot be combined with Contain, X11 or RunInJob").fixf("remove NoHold")
	case hasItem(p.Value, "X11") && tracker.contains("linuxproc"):
		c.errorf(CodeConflict, p, "X11 does not work with proctrack/linuxproc").fixf("use ProctrackType=proctrack/cgroup").withPairs(tracker.pair)
	case hasItem(p.Value, "RunInJob") && hasItem(p.Value, "Serial"):
		c.warnf(CodeConflict, p, "RunInJob and Serial cannot be used together").fixf("keep one")
	case tracker.excludes("cgroup"):
		c.warnf(CodeNoEffect, p, "Contain can adopt a login into a job only with ProctrackType=proctrack/cgroup").fixf("set that if you use pam_slurm_adopt").withPairs(tracker.pair)
	}
}

func (c *checker) checkTaskParameters(p *Pair) {
	overrides := hasItem(p.Value, "SlurmdSpecOverride")
	switch plugins, selector := c.getSetting("TaskPlugin", ""), c.getSetting("SelectType", "cons_tres"); {
	case countItems(p.Value, "none", "sockets", "cores", "threads") > 1 || strings.Count(ascii.ToLower(p.Value), "autobind=") > 1:
		c.errorf(CodeConflict, p, "TaskPluginParam names more than one binding mode").fixf("keep one")
	case (overrides || hasItem(p.Value, "OOMKillStep")) && (plugins.excludes("cgroup") || plugins.contains("none")):
		c.errorf(CodeConflict, p, "OOMKillStep and SlurmdSpecOverride require task/cgroup").fixf("add it to TaskPlugin").withPairs(plugins.pair)
	case overrides && selector.excludes("cons_tres"):
		c.errorf(CodeConflict, p, "SlurmdSpecOverride works only with select/cons_tres").fixf("set SelectType=select/cons_tres").withPairs(selector.pair)
	default:
		c.checkExclusiveItems(Error, p, "SlurmdOffSpec", "SlurmdSpecOverride")
	}
}

// checkSerializers checks that SerializerPlugins keeps the formats that Slurm itself uses.
func (c *checker) checkSerializers(p *Pair) {
	hasPlugin := func(name string) bool { return hasItem(p.Value, name, "serializer/"+name) }
	if hasPlugin("json") || hasPlugin("xjson") {
		if c.kind == SlurmConf && !hasPlugin("url-encoded") {
			c.warnf(CodeConflict, p, "slurmrestd does not start without the url-encoded serializer").fixf("add url-encoded to SerializerPlugins")
		}
		return
	}
	severity := Warning
	if c.kind == SlurmdbdConf || c.getSetting("SchedulerParameters", "").contains("extra_constraints") ||
		slices.ContainsFunc([]string{"AuthType", "AuthAltTypes", "CredType", "JobCompType"}, func(key string) bool {
			plugin := c.getSetting(key, "")
			return plugin.contains("slurm") || plugin.contains("jwt") || plugin.contains("kafka") || plugin.contains("elasticsearch")
		}) {
		severity = Error
	}
	c.addProblem(severity, CodeConflict, p, "SerializerPlugins has no JSON plugin, which slurmdbd, slurmrestd, auth/slurm and auth/jwt require").fixf("add json to the list")
}

// checkRuntimeCommands checks that oci.conf has one of the two complete sets of commands.
func (c *checker) checkRuntimeCommands() {
	hasCommand := func(command string) bool { return !c.isAbsent("RunTime" + command) }
	usesRun, usesCreate := hasCommand("Run") && !hasCommand("Create") && !hasCommand("Start"), !hasCommand("Run") && hasCommand("Create") && hasCommand("Start") && hasCommand("Query")
	if c.errorCount == 0 && !isYes(c.getSetting("IgnoreFileConfigJson", "").pair) && (!hasCommand("Kill") || !hasCommand("Delete") || !usesRun && !usesCreate) {
		c.reportMissingKey(Error, "oci.conf has no complete set of RunTime commands, so every container job fails").
			fixf("set RunTimeKill, RunTimeDelete, and either RunTimeRun or all of RunTimeCreate, RunTimeStart and RunTimeQuery")
	}
}
