package slurmconfig

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/instance"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

var blockKeys = slinky.Keys{
	ClusterName: "cluster_name", ConfigFiles: "config_files", Volumes: "storage", NodeSets: "node_sets", Partitions: "partitions",
	SlurmConf: "slurm_conf", JWTKeySecret: "auth.jwt_key_secret", LoginImage: "login.image", RiskSeverity: Error,
	ProgramKeys: map[string]string{"TaskProlog": "scripts.task_prolog", "TaskEpilog": "scripts.task_epilog", "HealthCheckProgram": "health_check.script"},
}

// confValidator checks the conf files that result from the block, and reports at the key that set each pair.
type confValidator struct {
	*validator
	checker slinky.Checker
}

// validateConf checks the user's settings. Tests cover the generated lines, so a block that adds none needs no check.
func (v *validator) validateConf() {
	v.validateMaxNodeCount()
	v.validateMemoryDefaults()
	c := v.config
	hasRecords := !c.Unmanaged.isEmpty() || hasMatchingPartition(c, func(p *Partition) bool { return len(p.Options) > 0 })
	if len(c.SlurmConf)+len(c.SlurmdbdConf)+len(c.ConfigFiles) == 0 && !hasRecords || !v.validateConfSize() {
		return
	}
	cv := confValidator{v, slinky.Checker{Cluster: v.cluster.describeForSlinky(), Collector: &v.Collector, Keys: &blockKeys}}
	cv.checker.Files, cv.checker.CgroupDefaults, cv.checker.WrappedScript = c.listUserFiles(v.origins), cgroupDefaults, submitScriptFile
	if c.lookupConfigFile("gres.conf") != "" {
		for i, set := range v.cluster.NodeSets {
			instanceType, _ := instance.Lookup(set.InstanceType)
			cv.checker.NodeSets[i].HostGPUs = instanceType.GPUs
		}
	}
	if len(c.SlurmdbdConf) > 0 {
		cv.validateSlurmdbdConf()
	}
	cv.validateSlurmConf(hasRecords)
}

// validateConfSize reports whether the user's text of each conf file, and config_files, fit in their ConfigMaps.
func (v *validator) validateConfSize() bool {
	countBytes := func(m confmap.Map) (count int) {
		for _, entry := range m {
			count += len(entry.Key) + 1
			for _, value := range entry.Values {
				count += len(value) + 1
			}
		}
		return count
	}
	c := v.config
	var fileBytes, optionBytes, recordBytes int
	for _, file := range c.ConfigFiles {
		fileBytes += len(file.Value)
	}
	for i := range c.Partitions {
		optionBytes += countBytes(c.Partitions[i].Options)
	}
	for _, records := range [...][]Record{c.Unmanaged.Nodes, c.Unmanaged.Partitions} {
		for _, record := range records {
			recordBytes += len("NodeName=") + len(record.Name) + countBytes(record.Options)
		}
	}
	settingBytes, largestKey := countBytes(c.SlurmConf), "slurm_conf"
	if optionBytes > max(settingBytes, recordBytes) {
		largestKey = "partitions"
	} else if recordBytes > settingBytes {
		largestKey = "unmanaged"
	}
	return slinky.CheckConfigMapSize(v.At(largestKey), settingBytes+optionBytes+recordBytes) &&
		slinky.CheckConfigMapSize(v.At("slurmdbd_conf"), countBytes(c.SlurmdbdConf)) && slinky.CheckConfigMapSize(v.At("config_files"), fileBytes)
}

func (v *confValidator) validateSlurmConf(hasRecords bool) {
	c, derived := v.config, v.cluster.listDerivedSettings()
	s := slinky.Settings{Map: c.SlurmConf, At: v.At("slurm_conf")}
	v.checker.CheckMergedOptions(confmap.SlurmConf, &s)
	s.Map = filterValidEntries(s.Map, s.At, func(key string) string {
		if i := slices.IndexFunc(derived, func(d derivedSetting) bool { return strings.EqualFold(d.Key, key) }); i >= 0 {
			return "change " + derived[i].sourceKey + ", which sets it"
		}
		return findOwnedKeyFix(confmap.SlurmConf, key)
	})
	needsWholeConf := hasRecords || len(c.ConfigFiles) > 0 || slices.ContainsFunc(s.Map, func(entry confmap.Entry) bool {
		parameter, _ := confmap.Lookup(confmap.SlurmConf, confmap.Global, entry.Key)
		return !parameter.IsIndependent()
	})
	if needsWholeConf {
		v.validateWholeConf(&s)
	} else if len(s.Map) > 0 {
		v.checkConf(&confmap.File{Lines: v.buildLines(s.Map, &s)}, confmap.Facts{Fragment: true})
	}
	// An independent key has a number or a boolean, which names no file or plugin.
	if needsWholeConf && !c.ExternalController() {
		for _, volume := range c.Internal().Volumes(v.env) {
			v.checker.WorkerMountPaths = append(v.checker.WorkerMountPaths, volume.MountPath)
		}
		v.checker.CheckPods(&s)
	}
	v.checker.CheckSettings(&s)
	v.validateSettingsAgainstBlock(&s)
}

func (v *confValidator) validateSlurmdbdConf() {
	s := slinky.Settings{At: v.At("slurmdbd_conf")}
	s.Map = filterValidEntries(v.config.SlurmdbdConf, s.At, func(key string) string { return findOwnedKeyFix(confmap.SlurmdbdConf, key) })
	s.Map = slices.DeleteFunc(s.Map, isNeverPurge)
	v.checker.CheckMergedOptions(confmap.SlurmdbdConf, &s)
	v.checker.SlurmdbdExtraConf = v.buildLines(s.Map, &s)
	v.checkConf(v.checker.SlurmdbdConf().File(), confmap.Facts{})
	if v.config.RunsSlurmdbd() {
		v.checker.CheckSlurmdbdPod(&s)
		v.checker.CheckArchive(&s)
	} else {
		s.At.SkipIfInvalid(v.At("accounting")).Warnf(CodeNoEffect, "this release runs no slurmdbd").Fixf("remove slurmdbd_conf")
	}
}

// filterValidEntries rejects the entries that are owned or cannot be written in a conf line, and returns the others.
func filterValidEntries(m confmap.Map, at reporter, findOwnerFix func(key string) string) confmap.Map {
	if len(m) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m), func(entry confmap.Entry) bool {
		at := at.Key(entry.Key)
		if fix := findOwnerFix(entry.Key); fix != "" {
			at.Errorf(CodeOwnedKey, "%s cannot be set here", entry.Key).Fixf("%s", fix)
		} else if len(entry.Values) == 0 {
			at.Errorf(CodeInvalidValue, "the list is empty").Fixf("add a value, or remove the key")
		} else if _, err := confmap.FormatValue(strings.Join(entry.Values, ",")); err != nil {
			at.Errorf(CodeInvalidValue, "the value cannot be written in a conf line: %v", err)
		}
		return at.HasOverlappingError()
	})
}

// buildLines returns one line for each entry of merged, with an Origin on those that the user set.
func (v *confValidator) buildLines(merged confmap.Map, user *slinky.Settings) []confmap.Line {
	return slinky.SplitPairs(v.recordOrigins(appendPairs(make(confmap.Line, 0, len(merged)), merged), user.Map, user.At))
}

// recordOrigins sets the Origin of the pairs that come from m, whose path is that of at.
func (v *confValidator) recordOrigins(line confmap.Line, m confmap.Map, at reporter) confmap.Line {
	isUserKey := make(map[string]bool, len(m))
	for _, entry := range m {
		isUserKey[entry.Key] = true
	}
	for i := range line {
		if isUserKey[line[i].Key] {
			line[i].Origin = v.checker.AddOrigin(at.Key(line[i].Key))
		}
	}
	return line
}

func (v *confValidator) checkConf(file *confmap.File, facts confmap.Facts) {
	// These keys select the generated settings that the user's can conflict with.
	hasInvalidInput := v.HasInvalidPaths() && slices.ContainsFunc([][]string{
		{"accounting", "enabled"}, {"accounting", "accounts"}, {"accounting", "users"}, {"accounting", "qos"}, {"preemption", "type"}, {"preemption", "mode"}, {"topology", "type"},
	}, func(keys []string) bool { return v.At(keys...).HasOverlappingError() })
	v.checker.CheckConf(file, facts, hasInvalidInput)
}

// validateWholeConf checks the user's settings among the generated lines that they can affect.
func (v *confValidator) validateWholeConf(s *slinky.Settings) {
	c, cl, input := v.config, v.cluster, *v.checker.Cluster
	// These settings can name or compare any partition.
	_, needsAllRecords := c.SlurmConf.Get("PreemptType")
	needsAllRecords = needsAllRecords || !c.Unmanaged.isEmpty() || hasMatchingPartition(c, func(p *Partition) bool {
		_, hasAlternate := p.Options.Get("Alternate")
		return hasAlternate
	})
	for _, q := range cl.Partitions {
		if !needsAllRecords && len(q.Options) == 0 && q.PreemptMode == "" {
			continue
		}
		at := v.At("partitions", q.Name)
		options := filterValidEntries(q.Options, at.Key("options"), findPartitionOptionFix)
		v.validateRootJobs(options, at.Key("options"), q.Default)
		line := v.recordOrigins(cl.buildPartitionLine(q, options), options, at.Key("options"))
		if i := slices.IndexFunc(line, func(p confmap.Pair) bool { return p.Key == "PreemptMode" }); i >= 0 {
			line[i].Origin = v.checker.AddOrigin(at.Key("preempt_mode"))
		}
		addPartitionLine(&input, q, line)
	}
	if !needsAllRecords && len(input.Partitions)+len(input.NodeSetPartitions) == 0 {
		input.NodeSets = nil
	}
	nodes := v.At("unmanaged", "nodes")
	incomplete := nodes.HasOverlappingError() || v.hasInvalidNodeSets()
	input.ExtraConf = v.buildLines(cl.mergeSettings(s.Map), s)
	input.ExtraConf = v.appendUnmanaged(input.ExtraConf, "NodeName", c.Unmanaged.Nodes, nodes)
	input.ExtraConf = v.appendUnmanaged(input.ExtraConf, "PartitionName", c.Unmanaged.Partitions, v.At("unmanaged", "partitions"))

	file, facts := input.SlurmConf().File(), cl.buildQOSCheckOptions()
	file.Incomplete, facts.Fragment, facts.TopologiesKnown = incomplete, c.ExternalController(), !c.ExternalController()
	if c.Topology.Type != TopologyNone {
		facts.Topologies = []string{topologyName}
	}
	if c.ExternalController() { // the site's settings are unknown, so only the records are checked
		file.Lines = slices.DeleteFunc(file.Lines, func(l confmap.Line) bool { return len(l) == 1 })
	}
	v.checkConf(file, facts)
}

func (v *confValidator) appendUnmanaged(lines []confmap.Line, nameKey string, records []Record, at reporter) []confmap.Line {
	for _, r := range records {
		at := at.Key(r.Name)
		if at.HasErrorAtOrAbove() {
			continue
		}
		r.Options = filterValidEntries(r.Options, at, func(key string) string {
			if strings.EqualFold(key, nameKey) {
				return "remove it, since the entry's name sets it"
			} else if strings.EqualFold(key, "Default") {
				return "set default in an entry of partitions"
			}
			return ""
		})
		line := v.recordOrigins(r.toLine(nameKey), r.Options, at)
		line[0].Origin = v.checker.AddOrigin(at)
		lines = append(lines, line)
	}
	return lines
}

func hasMatchingPartition(c *Config, matches func(*Partition) bool) bool {
	for i := range c.Partitions {
		if matches(&c.Partitions[i]) {
			return true
		}
	}
	return false
}
