package confmap

import (
	"strings"

	"github.com/gco-io/gcoslurm/internal/ascii"
)

// checkGlobalRules checks a valid global setting against the other settings.
func (c *checker) checkGlobalRules(key string, p *Pair) {
	switch {
	case key == "CommunicationParameters":
		if containsFold(p.Value, "DisableIPv4") && !containsFold(p.Value, "EnableIPv6") {
			c.errorf(CodeConflict, p, "DisableIPv4 without EnableIPv6 disables every address family").fixf("add EnableIPv6, or remove DisableIPv4")
		}
		if strings.Count(ascii.ToLower(p.Value), "buffer_alloc_") > 1 {
			c.warnf(CodeConflict, p, "CommunicationParameters has more than one buffer_alloc option").fixf("keep one")
		}
	case key == "SerializerPlugins":
		c.checkSerializers(p)
	case c.kind == SlurmConf:
		c.checkControllerRules(key, p)
		c.checkPluginFiles(key, p)
	case key == "HttpAuthParameters":
		if !containsFold(p.Value, "jwt_key=") && !containsFold(p.Value, "jwks=") {
			c.errorf(CodeConflict, p, "HttpAuthParameters names no key, so slurmdbd does not start").fixf("add jwt_key=<path> or jwks=<path>")
		}
	case key == "AuthAltTypes":
		if keys := c.getSetting("AuthAltParameters", ""); containsFold(p.Value, "jwt") && keys.excludes("jwt_key=") && keys.excludes("jwks=") {
			c.errorf(CodeConflict, p, "slurmdbd requires a key for auth/jwt").fixf("add jwt_key=<path> to AuthAltParameters").withPairs(keys.pair)
		}
	}
}

func (c *checker) checkControllerRules(key string, p *Pair) {
	switch key {
	case "SlurmctldHost":
		c.checkControllerHosts(key)
	case "ControlMachine":
		if strings.Contains(p.Value, ",") && c.isAbsent("ControlAddr") {
			c.errorf(CodeConflict, p, "ControlMachine with several names requires ControlAddr").fixf("write a SlurmctldHost line for each instead")
		}
	case "BackupAddr":
		c.requireKey(p, key, "BackupController")
	case "MCSParameters":
		c.requireKey(p, key, "MCSPlugin")
	case "MCSPlugin":
		if p.Value == "mcs/group" {
			c.requireKey(p, "mcs/group", "MCSParameters")
		}
	case "SlurmSchedLogLevel":
		if parseNumberOrZero(p.Value) > 0 {
			c.requireKey(p, key, "SlurmSchedLogFile")
		}
	case "PriorityDecayHalfLife":
		if d, err := ParseTime(p.Value); err == nil && d == 0 {
			c.requireKey(p, "a PriorityDecayHalfLife of 0", "PriorityUsageResetPeriod")
		}
	case "JobCompType":
		if hasItem("jobcomp/script,jobcomp/elasticsearch", p.Value) {
			c.requireKey(p, p.Value, "JobCompLoc")
		}
	case "DefMemPerCPU":
		c.checkMemoryUnits(p, c.getSetting("DefMemPerNode", "").pair, "DefMem")
		if limit := c.getSetting("MaxMemPerCPU", ""); limit.isKnown {
			c.checkDefaultMemory(p, limit.pair, "CPU")
		}
	case "DefMemPerNode":
		if limit := c.getSetting("MaxMemPerNode", ""); limit.isKnown {
			c.checkDefaultMemory(p, limit.pair, "Node")
		}
	case "MaxMemPerCPU":
		c.checkMemoryUnits(p, c.getSetting("MaxMemPerNode", "").pair, "MaxMem")
	case "FirstJobId", "MaxJobId":
		first, last := c.getSetting("FirstJobId", "1"), c.getSetting("MaxJobId", "67043328")
		if first.isKnown && last.isKnown && parseNumberOrZero(first.value) > parseNumberOrZero(last.value) && (key == "FirstJobId" || first.pair == nil) {
			c.errorf(CodeConflict, p, "FirstJobId (%d) exceeds MaxJobId (%d)", parseNumberOrZero(first.value), parseNumberOrZero(last.value)).fixf("lower FirstJobId, or raise MaxJobId").withPairs(selectOtherPair(p, last.pair))
		}
	case "HealthCheckInterval":
		if timeout := c.getSetting("HealthCheckTimeout", "60"); timeout.isKnown && parseNumberOrZero(p.Value) > 0 && parseNumberOrZero(timeout.value) >= parseNumberOrZero(p.Value) {
			c.warnf(CodeConflict, p, "HealthCheckTimeout is %d seconds, so a health check can overlap the next one", parseNumberOrZero(timeout.value)).fixf("set HealthCheckTimeout below HealthCheckInterval").withPairs(timeout.pair)
		}
	case "HealthCheckNodeState":
		if hasItem(p.Value, "START_ONLY", "REBOOT_ONLY") && strings.Contains(strings.Trim(p.Value, ","), ",") {
			c.errorf(CodeConflict, p, "START_ONLY and REBOOT_ONLY cannot be combined with other items in HealthCheckNodeState").fixf("keep one item")
		}
	case "InactiveLimit": // slurmctld pings every InactiveLimit/3 seconds, rounded down
		if seconds := parseNumberOrZero(p.Value); seconds == 1 || seconds == 2 {
			c.warnf(CodeConflict, p, "with InactiveLimit=%d, slurmctld pings an unresponsive srun or salloc continuously, and the pings delay the end of every job", seconds).fixf("set it to at least 3, or to 0 for no limit")
		}
	case "UnkillableStepTimeout":
		if message := c.getSetting("MessageTimeout", "10"); message.isKnown && parseNumberOrZero(p.Value) < 5*parseNumberOrZero(message.value) {
			c.warnf(CodeConflict, p, "UnkillableStepTimeout is so short that a slow message can drain a node").fixf("set it to at least %d, five times MessageTimeout", 5*parseNumberOrZero(message.value)).withPairs(message.pair)
		}
	case "LaunchParameters":
		c.checkExclusiveItems(Error, p, "enable_nss_slurm", "disable_send_gids")
	case "SlurmdParameters":
		c.checkExclusiveItems(Warning, p, "l3cache_as_socket", "numa_node_as_socket")
	case "JobAcctGatherParams":
		c.checkExclusiveItems(Error, p, "UsePss", "NoShared")
		if plugin := c.getSetting("JobAcctGatherType", ""); containsFold(p.Value, "UsePss") != containsFold(p.Value, "NoShared") && plugin.excludes("linux") {
			c.warnf(CodeNoEffect, p, "UsePss and NoShared work only with JobAcctGatherType=jobacct_gather/linux").fixf("remove the option").withPairs(plugin.pair)
		}
	case "SchedulerParameters":
		if containsFold(p.Value, "bf_licenses") {
			if plugin := c.getSetting("SchedulerType", ""); plugin.contains("builtin") {
				c.warnf(CodeNoEffect, p, "sched/builtin ignores bf_licenses").fixf("remove it, or use sched/backfill").withPairs(plugin.pair)
			}
		}
	case "SlurmdUser":
		c.checkSlurmdUser(p)
	case "SuspendProgram", "ResumeProgram":
		if p.Value != "" && p.Value[0] != '/' && c.isAbsent("PowerAction") {
			c.warnf(CodeBadValue, p, "Slurm runs %s only by an absolute path", key).fixf("start the path with /")
		}
	case "SuspendExcNodes":
		if !strings.ContainsAny(p.Value, ":{") && c.checkHostList(key, p) {
			c.checkNodeNames(Warning, p)
		}
	case "SuspendExcParts":
		c.checkPartitionNames(p)
	case "PreemptMode", "PreemptType":
		c.checkPreemption(key, p)
	default:
		c.checkPluginRules(key, p)
	}
}

func (c *checker) checkSlurmdUser(p *Pair) {
	switch user, tracker := c.getSetting("SlurmUser", "root"), c.getSetting("ProctrackType", "cgroup"); {
	case p.Value == "root" || p.Value == "0":
	// A name and a numeric ID may be the same user.
	case c.catalog.release.RestrictsSlurmdUser && user.isKnown && user.value != p.Value && (user.value == "root" || isAllDigits(user.value) == isAllDigits(p.Value)):
		c.errorf(CodeConflict, p, "SlurmdUser is neither root nor SlurmUser, so Slurm %s does not start", c.catalog.release.Version).fixf("remove SlurmdUser").withPairs(user.pair)
	case tracker.contains("cgroup"):
		c.warnf(CodeConflict, p, "proctrack/cgroup works only when slurmd runs as root").fixf("remove SlurmdUser").withPairs(tracker.pair)
	}
}

// selectOtherPair returns q unless it is p.
func selectOtherPair(p, q *Pair) *Pair {
	if p == q {
		return nil
	}
	return q
}

func (c *checker) requireKey(p *Pair, subject, key string) {
	if c.isAbsent(key) {
		c.errorf(CodeConflict, p, "%s requires %s", subject, key).fixf("set %s, or remove this setting", key)
	}
}

func (c *checker) checkExclusiveItems(severity Severity, p *Pair, a, b string) {
	if containsFold(p.Value, a) && containsFold(p.Value, b) {
		c.addProblem(severity, CodeConflict, p, "%s and %s cannot be used together", a, b).fixf("keep one")
	}
}

func (c *checker) checkMemoryUnits(perCPU, perNode *Pair, keyPart string) {
	if perCPU != nil && perNode != nil {
		c.warnf(CodeNoEffect, perCPU, "Slurm ignores %sPerCPU when %[1]sPerNode is set", keyPart).fixf("keep one").withPairs(perNode)
	}
}

func (c *checker) checkDefaultMemory(defaultValue, limit *Pair, unit string) {
	if defaultValue != nil && limit != nil && parseNumberOrZero(limit.Value) > 0 && parseNumberOrZero(defaultValue.Value) > parseNumberOrZero(limit.Value) {
		c.warnf(CodeConflict, defaultValue, "DefMemPer%s exceeds MaxMemPer%[1]s, so a job without a memory request exceeds the limit", unit).fixf("lower the default").withPairs(limit)
	}
}

// checkControllerHosts checks every line that has key, since each names another controller.
func (c *checker) checkControllerHosts(key string) {
	seen := map[string]*Pair{}
	for i := range c.lineIndex + 1 {
		if len(c.lines[i]) == 0 || !equalFoldASCII(c.lines[i][0].Key, key) {
			continue
		}
		c.lineIndex = i
		p := &c.lines[i][0]
		host, address, opened := strings.Cut(p.Value, "(")
		switch closed := strings.IndexByte(p.Value, ')'); {
		case opened != (closed >= 0) || opened && (address == "" || closed != len(p.Value)-1):
			c.errorf(CodeBadValue, p, "%s is not a valid %s", quote(p.Value), key).fixf("write host or host(address)")
		case seen[host] != nil:
			c.errorf(CodeDuplicateName, p, "the controller %s is listed twice", quote(host)).fixf("remove one line").withPairs(seen[host])
		default:
			seen[host] = p
		}
	}
}

// checkRequiredKeys reports the keys that are missing from a complete file.
func (c *checker) checkRequiredKeys(partitions partitionSummary) {
	c.lineIndex = len(c.lines)
	switch c.kind {
	case SlurmConf:
		if c.isAbsent("ClusterName") {
			c.reportMissingKey(Error, "ClusterName is missing").fixf("add ClusterName=<name>")
		}
		if c.isAbsent("SlurmctldHost") && c.isAbsent("ControlMachine") {
			c.reportMissingKey(Error, "SlurmctldHost is missing").fixf("add SlurmctldHost=<the controller's host name>")
		}
		if c.isAbsent("MaxNodeCount") && c.isAbsent("NodeName") {
			c.reportMissingKey(Warning, "neither NodeName nor MaxNodeCount is set, so the cluster cannot have nodes").fixf("add NodeName lines, or MaxNodeCount for dynamic nodes")
		}
		c.checkPartitionSummary(partitions)
	case SlurmdbdConf:
		if c.isAbsent("StorageType") {
			c.reportMissingKey(Error, "StorageType is missing").fixf("add StorageType=accounting_storage/mysql")
		}
		if c.isAbsent("DbdHost") {
			c.reportMissingKey(Warning, "DbdHost is missing, so Slurm uses localhost").fixf("add DbdHost=<this host's name>")
		}
	case OCIConf:
		c.checkRuntimeCommands()
	case TopologyConf:
		c.checkTopologyFile()
	}
}

func (c *checker) reportMissingKey(severity Severity, cause string) *pendingProblem {
	return c.addAt(severity, CodeMissingKey, Position{File: c.fileName}, "%s", cause)
}
