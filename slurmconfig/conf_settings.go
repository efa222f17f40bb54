package slurmconfig

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

func newSetting(key string, values ...string) confmap.Entry {
	return confmap.Entry{Key: key, Values: values}
}

// buildDefaultSettings returns the settings that a key of slurm_conf replaces.
func (cl *Cluster) buildDefaultSettings() confmap.Map {
	m := append(make(confmap.Map, 0, 24),
		newSetting("SelectType", "select/cons_tres"),
		newSetting("SelectTypeParameters", "CR_Core_Memory"),
		newSetting("ProctrackType", "proctrack/cgroup"),
		newSetting("TaskPlugin", "task/cgroup", "task/affinity"),
		newSetting("MinJobAge", "600"),
		newSetting("PrologFlags", "Contain"),
		newSetting("SchedulerParameters", "bf_continue", "bf_max_job_test=1000"),
		newSetting("PriorityType", "priority/multifactor"),
		newSetting("PriorityWeightJobSize", "1000"),
		newSetting("PriorityWeightPartition", "1000"),
	)
	if cl.Config.Accounting.Enabled { // without slurmdbd, slurmctld logs an error for each
		m = append(m,
			newSetting("JobAcctGatherType", "jobacct_gather/cgroup"),
			newSetting("PriorityWeightAge", "1000"),
			newSetting("PriorityWeightFairshare", "10000"),
		)
	}
	if _, isSet := cl.Config.SlurmConf.Get("PropagateResourceLimits"); !isSet && slices.ContainsFunc(cl.NodeSets, func(w ResolvedNodeSet) bool { return w.EFAInterfaces > 0 }) {
		m = append(m, newSetting("PropagateResourceLimitsExcept", "MEMLOCK")) // EFA pins more memory than the submitting pod's limit allows
	}
	if check := cl.Config.HealthCheck; check.Enabled() && check.TimeoutSeconds() < healthCheckTimeout {
		m = append(m, newSetting("HealthCheckTimeout", strconv.Itoa(check.TimeoutSeconds())))
	}
	if count := cl.countNodeRecords(); count > slinky.DefaultMaxNodeCount {
		m = append(m, newSetting("MaxNodeCount", strconv.Itoa(min(count, confmap.MaxNodes))))
	}
	return append(append(m, scaling.DefaultSettings()...), cl.buildAccountingDefaults()...)
}

// buildRequiredTokens returns the list items that slurm_conf cannot remove.
func (cl *Cluster) buildRequiredTokens() confmap.Map {
	c := cl.Config
	m := append(slices.Grow(cl.buildAccountingTokens(), 4),
		newSetting("AccountingStoreFlags", "job_comment"), // where GCO's API records who submitted
		newSetting("JobSubmitPlugins", "lua"),
	)
	if gresTypes := cl.listGRESTypes(); len(gresTypes) > 0 {
		m = append(m, newSetting("GresTypes", gresTypes...))
		if c.Accounting.Enabled {
			m = append(m, newSetting(tresKey, cl.listWorkerTRES()...))
		}
	}
	if _, private := c.SlurmConf.Get("PrivateData"); private && cl.autoscales() {
		m = append(m, newSetting("MetricsParameters", "ignore_private_data")) // or /metrics answers 401
	}
	return m
}

// derivedSetting is a setting that only sourceKey, a key of the block, may set.
type derivedSetting struct {
	confmap.Entry
	sourceKey string
}

func (cl *Cluster) listDerivedSettings() []derivedSetting {
	c := cl.Config
	var all []derivedSetting
	add := func(sourceKey, key, value string) {
		if value != "" {
			all = append(all, derivedSetting{newSetting(key, value), sourceKey})
		}
	}
	if dbd := c.Accounting.Slurmdbd; c.Accounting.Enabled && dbd.Host != "" {
		// The operator names its own Service even when slurmdbd is external.
		add("accounting.slurmdbd", "AccountingStorageHost", dbd.Host)
		if dbd.Port != SlurmdbdPort {
			add("accounting.slurmdbd", "AccountingStoragePort", strconv.Itoa(dbd.Port))
		}
	}
	if c.Preemption.Type != PreemptNone {
		add("preemption.type", "PreemptType", "preempt/"+string(c.Preemption.Type))
		add("preemption.mode", "PreemptMode", cl.formatPreemptMode())
	}
	add("preemption.exempt_time", "PreemptExemptTime", string(c.Preemption.ExemptTime))
	if c.Topology.Type != TopologyNone {
		add("topology", "TopologyPlugin", "topology/"+string(c.Topology.Type))
	}
	if c.HealthCheck.Enabled() {
		add("health_check", "HealthCheckProgram", HealthCheckProgram)
		add("health_check.interval_seconds", "HealthCheckInterval", strconv.Itoa(c.HealthCheck.IntervalSeconds))
	}
	if c.Scripts.TaskProlog != "" {
		add("scripts.task_prolog", "TaskProlog", taskPrologFile)
	}
	if c.Scripts.TaskEpilog != "" {
		add("scripts.task_epilog", "TaskEpilog", taskEpilogFile)
	}
	add("licenses", "Licenses", c.formatLocalLicenses())
	return all
}

// BuildSlurmSettings returns the global settings that follow the operator's in slurm.conf.
func (cl internalCluster) BuildSlurmSettings() confmap.Map {
	return cl.mergeSettings(cl.Config.SlurmConf)
}

// mergeSettings merges the default, derived and user settings, and restores the required tokens.
func (cl *Cluster) mergeSettings(user confmap.Map) confmap.Map {
	generated := cl.buildDefaultSettings()
	for _, d := range cl.listDerivedSettings() {
		generated = append(generated, d.Entry)
	}
	tokens := cl.buildRequiredTokens()
	m := confmap.Merge(generated, tokens, user)
	for _, required := range tokens {
		i := slices.IndexFunc(m, func(e confmap.Entry) bool { return strings.EqualFold(e.Key, required.Key) })
		for _, token := range slices.Backward(required.Values) {
			if !slinky.HasToken(m[i].Values, token) {
				m[i].Values = slices.Concat([]string{token}, m[i].Values)
			}
		}
	}
	return m
}

// countNodeRecords returns the MaxNodeCount that the cluster needs.
func (cl *Cluster) countNodeRecords() int {
	workers := 0
	for i := range cl.NodeSets {
		workers += cl.NodeSets[i].MaxNodes
	}
	return workers*scaling.RecordsPerWorker + cl.Config.Unmanaged.nodeCount()
}

func (cl *Cluster) autoscales() bool {
	return slices.ContainsFunc(cl.NodeSets, func(w ResolvedNodeSet) bool { return w.IsAutoscaled() })
}

// BuildNodeConf returns the parameters with which a worker registers. The
// operator adds the node set's name as the first feature.
func (w internalResolvedNodeSet) BuildNodeConf() confmap.Map {
	return w.appendNodeConf(make(confmap.Map, 0, 9)) // inlined, so on the caller's stack
}

func (w *ResolvedNodeSet) appendNodeConf(m confmap.Map) confmap.Map {
	if w.Machine == nil {
		return m
	}
	cores := []string{strconv.Itoa(w.Cores)}
	one := []string{"1"}
	m = append(m,
		newSetting("CPUs", cores...), newSetting("Boards", one...), newSetting("SocketsPerBoard", one...),
		newSetting("CoresPerSocket", cores...), newSetting("ThreadsPerCore", one...), newSetting("RealMemory", strconv.Itoa(w.RealMemory())),
	)
	if gres := scaling.FormatGRES(w.GPUs, w.GPUType, w.listGRES()); gres != "" {
		m = append(m, newSetting("Gres", gres))
	}
	if len(w.Features) > 0 {
		m = append(m, newSetting("Features", w.Features...))
	}
	if w.Weight != 1 {
		m = append(m, newSetting("Weight", strconv.Itoa(w.Weight)))
	}
	return m
}

// BuildPartitionConf returns the options of a partition's line, after its name and nodes.
func (cl internalCluster) BuildPartitionConf(q ResolvedPartition) confmap.Line {
	return cl.appendPartitionConf(make(confmap.Line, 0, 8), q, q.Options) // inlined, so on the caller's stack
}

func (cl *Cluster) appendPartitionConf(line confmap.Line, q ResolvedPartition, options confmap.Map) confmap.Line {
	first := len(line)
	add := func(key, value string) {
		if _, replaced := options.Get(key); value != "" && !replaced {
			line = append(line, confmap.Pair{Key: key, Value: value})
		}
	}
	if q.Default {
		add("Default", "YES")
	} else {
		add("Default", "NO")
	}
	add("State", "UP")
	add("MaxTime", string(q.MaxTime))
	add("DefaultTime", string(q.DefaultTime))
	if key, _, _ := cl.findMemoryDefault(q); key == "" {
		add("DefMemPerCPU", strconv.Itoa(cl.computeDefMemPerCPU(q)))
	}
	if q.Exclusive {
		add("OverSubscribe", "EXCLUSIVE")
	}
	add("OverSubscribe", strings.ToUpper(q.OverSubscribe))
	if q.PriorityTier != 1 {
		add("PriorityTier", strconv.Itoa(q.PriorityTier))
	}
	add("PreemptMode", strings.ToUpper(string(q.PreemptMode)))
	if q.GraceSeconds > 0 {
		add("GraceTime", strconv.Itoa(q.GraceSeconds))
	}
	line = appendPairs(append(line, q.toConfPairs()...), options)
	// The chart writes them in this order.
	slices.SortFunc(line[first:], func(a, b confmap.Pair) int { return strings.Compare(a.Key, b.Key) })
	return line
}

// appendPairs adds each entry, with commas between its values.
func appendPairs(line confmap.Line, m confmap.Map) confmap.Line {
	for _, entry := range m {
		line = append(line, confmap.Pair{Key: entry.Key, Value: strings.Join(entry.Values, ",")})
	}
	return line
}

// newCustomPackingPredicate returns a predicate: whether a setting prevents the submit script from computing how jobs fill a partition's nodes.
func (cl *Cluster) newCustomPackingPredicate() func(ResolvedPartition) bool {
	changes := func(m confmap.Map, withGPUs bool) bool {
		return slices.ContainsFunc(m, func(e confmap.Entry) bool {
			return scaling.ChangesPacking(e.Key, strings.Join(e.Values, ","), withGPUs)
		})
	}
	onAllNodes, onGPUs := changes(cl.Config.SlurmConf, false), changes(cl.Config.SlurmConf, true)
	return func(q ResolvedPartition) bool {
		withGPUs := slices.ContainsFunc(q.Sets, func(set int) bool { return cl.NodeSets[set].GPUs > 0 })
		return onAllNodes || withGPUs && onGPUs || changes(q.Options, withGPUs)
	}
}
