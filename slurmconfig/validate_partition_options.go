package slurmconfig

import (
	"math"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

// These rules report partition options that Slurm accepts but that prevent jobs from running.

// findKeyAsWritten returns a key as the user wrote it.
func findKeyAsWritten(m confmap.Map, key string) string {
	for _, entry := range m {
		if strings.EqualFold(entry.Key, key) {
			return entry.Key
		}
	}
	return key
}

// findMemorySetting returns the first of keys that the user set for a partition, if any. The keys
// share one field in Slurm, so any of them in the partition's options overrides slurm_conf.
func (cl *Cluster) findMemorySetting(q ResolvedPartition, keys ...string) (key string, mebibytes int, inOptions bool) {
	for i, conf := range [...]confmap.Map{q.Options, cl.Config.SlurmConf} {
		for _, key := range keys {
			if size, ok := lookupNumber(conf, key); ok {
				return key, size, i == 0
			}
		}
	}
	return "", 0, false
}

// findMemoryDefault returns the default memory of a job that the user chose for a partition, if any.
func (cl *Cluster) findMemoryDefault(q ResolvedPartition) (key string, mebibytes int, inOptions bool) {
	return cl.findMemorySetting(q, "DefMemPerNode", "DefMemPerCPU")
}

// computeMaxJobMemory returns the MiB of a worker that one job of a partition can have.
func (cl *Cluster) computeMaxJobMemory(q ResolvedPartition, w *ResolvedNodeSet) int {
	if key, limit, _ := cl.findMemorySetting(q, "MaxMemPerNode", "MaxMemPerCPU"); key == "MaxMemPerNode" && limit > 0 {
		return min(w.RealMemory(), limit)
	}
	return w.RealMemory()
}

// computeDefMemPerCPU returns the memory of a job that requests none, or 0 for the
// whole node. The default is the lowest memory per core of any node set.
func (cl *Cluster) computeDefMemPerCPU(q ResolvedPartition) int {
	if key, size, _ := cl.findMemoryDefault(q); key == "DefMemPerCPU" {
		return size
	} else if key != "" {
		return 0
	}
	share := 0
	for i, set := range q.Sets {
		w := &cl.NodeSets[set]
		if perCore := max(cl.computeMaxJobMemory(q, w)/max(w.Cores, 1), 1); i == 0 || perCore < share {
			share = perCore
		}
	}
	for _, conf := range [...]confmap.Map{q.Options, cl.Config.SlurmConf} {
		if limit, ok := lookupNumber(conf, "MaxMemPerCPU"); ok && limit > 0 {
			return min(share, limit)
		}
	}
	return share
}

// newSettingReporter returns the reporter for a result of findMemorySetting.
func (v *validator) newSettingReporter(q ResolvedPartition, key string, inOptions bool) reporter {
	if inOptions {
		return v.At("partitions", q.Name, "options", findKeyAsWritten(q.Options, key))
	}
	return v.At("slurm_conf", findKeyAsWritten(v.config.SlurmConf, key))
}

// validateMemoryDefaults checks the user's default memory against each partition. Slurm reports nothing until it rejects jobs.
func (v *validator) validateMemoryDefaults() {
	cl, warned := v.cluster, false
	hasGlobalDefault := slices.ContainsFunc(v.config.SlurmConf, func(e confmap.Entry) bool {
		return len(e.Key) > len("DefMem") && strings.EqualFold(e.Key[:len("DefMem")], "DefMem")
	})
	for _, q := range cl.Partitions {
		if !hasGlobalDefault && len(q.Options) == 0 {
			continue
		}
		v.validateMemoryPerGPU(q)
		key, size, inOptions := cl.findMemoryDefault(q)
		if key == "" || len(q.Sets) == 0 {
			continue
		}
		at := v.newSettingReporter(q, key, inOptions)
		largest, perCore := 0, 0
		for _, set := range q.Sets {
			w := &cl.NodeSets[set]
			memory := cl.computeMaxJobMemory(q, w)
			largest, perCore = max(largest, memory), max(perCore, memory/max(w.Cores, 1))
			at = at.SkipIfInvalid(v.newNodeSetReporter(w).Key("memory"), v.newNodeSetReporter(w).Key("cpu"))
		}
		if size > largest {
			at.Errorf(CodeBlocksJobs,
				"%s is %d, but no worker of partition %s can allocate more than %d MiB, so Slurm rejects every job without --mem", key, size, q.Name, largest).
				Fixf("lower %s", key)
		} else if key == "DefMemPerCPU" && size > perCore && (inOptions || !warned) {
			warned = warned || !inOptions
			at.Warnf(CodeBlocksJobs,
				"%s is %d, but the workers of partition %s have %d MiB per core, so Slurm rejects a job that uses all cores without --mem", key, size, q.Name, perCore).
				Fixf("lower %s to %d", key, perCore)
		}
	}
}

func (v *validator) validateMemoryPerGPU(q ResolvedPartition) {
	key, size, inOptions := v.cluster.findMemorySetting(q, "DefMemPerGPU")
	if key == "" {
		return
	}
	at, largest := v.newSettingReporter(q, key, inOptions), 0
	for _, set := range q.Sets {
		if w := &v.cluster.NodeSets[set]; w.GPUs > 0 {
			largest, at = max(largest, w.RealMemory()), at.SkipIfInvalid(v.newNodeSetReporter(w).Key("memory"))
		}
	}
	if largest > 0 && size > largest {
		at.Errorf(CodeBlocksJobs,
			"%s is %d, but no GPU worker of partition %s has more than %d MiB, so Slurm rejects jobs that request a GPU", key, size, q.Name, largest).
			Fixf("lower %s", key)
	}
}

// lookupNumber reads a key of a conf map. The conf checks report a bad value.
func lookupNumber(m confmap.Map, key string) (int, bool) {
	values, ok := m.Get(key)
	if !ok || len(values) == 0 {
		return 0, false
	}
	n, err := confmap.ParseNumber(values[0], 64)
	return int(min(n, 1<<50)), err == nil
}

func (v *validator) validatePartitionOptions(q ResolvedPartition) {
	at := v.At("partitions", q.Name, "options")
	nodes, cores, minCores := 0, 0, math.MaxInt
	for _, set := range q.Sets {
		w := &v.cluster.NodeSets[set]
		nodes, cores, minCores = nodes+w.MaxNodes, max(cores, w.Cores), min(minCores, w.Cores)
		at = at.SkipIfInvalid(v.newNodeSetReporter(w).Key("cpu"), v.newNodeSetReporter(w).Key("max_nodes"))
	}
	at = at.SkipIfInvalid(v.At("partitions", q.Name, "node_sets"))
	for _, option := range q.Options {
		at := at.Key(option.Key)
		n, limited := lookupNumber(confmap.Map{option}, option.Key)
		switch strings.ToLower(option.Key) {
		case "maxnodes":
			at.Warnf(CodeBlocksJobs, "with %s, Slurm holds jobs that request more tasks than its value, even if they fit", option.Key).
				Fixf("remove %s, because max_nodes already limits a job", option.Key)
		case "minnodes":
			if n > nodes {
				at.Errorf(CodeBlocksJobs, "%s is %d, but the partition has at most %d nodes, so no job can run", option.Key, n, nodes).Fixf("lower %s", option.Key)
			}
		case "defcpupergpu":
			if n > cores {
				at.Errorf(CodeBlocksJobs, "%s is %d, but no worker has more than %d cores, so a job that requests only a GPU cannot run", option.Key, n, cores).
					Fixf("lower %s", option.Key)
			}
		case "maxcpuspernode", "maxcpuspersocket": // a worker has one socket
			if limited && (n == 0 || q.Exclusive && n < minCores) {
				at.SkipIfInvalid(v.At("partitions", q.Name, "exclusive")).Errorf(CodeBlocksJobs,
					"%s is %d, but every job allocates more cores on a worker, so no job can run", option.Key, n).Fixf("raise or remove %s", option.Key)
			}
		case "state":
			if slinky.HasToken(option.Values, "DOWN") && slices.ContainsFunc(q.Sets, func(set int) bool { return v.cluster.NodeSets[set].IsAutoscaled() }) {
				at.Warnf(CodeBlocksJobs, "with State DOWN, the partition queues jobs but runs none, and the queued jobs keep idle workers running").
					Fixf("set State to DRAIN, which rejects new jobs")
			}
		case "allocnodes":
			if !slinky.HasToken(option.Values, "ALL") && !v.config.ExternalController() {
				at.Warnf(CodeBlocksJobs, "Slurm rejects jobs from a host that is not in %s, and login and API pods get new names when they restart", option.Key).
					Fixf("remove %s", option.Key)
			}
		case "allowgroups":
			if !slinky.HasToken(option.Values, "ALL") && !v.config.ExternalController() {
				at.Warnf(CodeBlocksJobs,
					"the controller's pod has no user directory, so it finds no members of the groups in %s and rejects their jobs", option.Key).Fixf("use allow_accounts")
			}
		}
	}
}
