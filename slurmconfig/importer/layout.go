package importer

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// buildLayout adds the node sets and the partitions, without their options, to the block. It searches for names and sizes that pass validation.
func (cv *converter) buildLayout() {
	limits := slurmconfig.Machine{MaxNodes: lookupUpperBound[slurmconfig.Machine]("MaxNodes"), Weight: lookupUpperBound[slurmconfig.Machine]("Weight")}
	defaults := slurmconfig.NewNodeSet("").Machine
	for _, s := range cv.sets {
		cv.sizeWorkers(s, defaults, limits)
	}
	for round := 0; ; round++ {
		cv.namePartitions()
		cv.nameSets()
		cv.declarePartitions()
		cluster, ds := slurmconfig.Normalize(cv.config, slurmconfig.Environment{})
		if cluster != nil {
			cv.baseline = newBaselineConf(cluster)
			break
		}
		if !cv.resolveErrors(ds) || round == maxValidationRounds {
			cv.failImport(ds)
			return
		}
	}
	for _, s := range cv.sets {
		cv.noteNodeSet(s)
	}
}

// declarePartitions replaces the built-in partitions, whose defaults differ from Slurm's, with the imported ones.
func (cv *converter) declarePartitions() {
	c, emptyPartition := cv.config, slurmconfig.NewPartition("")
	c.NodeSets, c.Partitions = nil, make([]slurmconfig.Partition, len(cv.partitions))
	for _, s := range cv.sets {
		if !s.isShortForm() {
			c.NodeSets = append(c.NodeSets, slurmconfig.NodeSet{Name: s.name, Enabled: true, Machine: s.machine})
		}
	}
	for i, from := range cv.partitions {
		p := &c.Partitions[i]
		*p = emptyPartition
		p.Name, p.Machine, p.Default = from.name, slurmconfig.Machine{}, i == 0
		for _, s := range from.sets {
			if s.isShortForm() {
				p.Machine = s.machine
			} else {
				p.NodeSets = append(p.NodeSets, s.name)
			}
		}
	}
}

// resolveErrors changes the name or size that each error rejects, and reports whether it changed any.
func (cv *converter) resolveErrors(ds slurmconfig.Diagnostics) (changed bool) {
	declared := make(map[[2]string]*nodeSet, len(cv.sets))
	for _, s := range cv.sets {
		section := "node_sets"
		if s.isShortForm() {
			section = "partitions"
		}
		declared[[2]string{section, s.name}] = s
	}
	for _, d := range ds {
		keys := append(trimBlockPath(d.Path), "", "", "")
		set := declared[[2]string(keys)]
		switch {
		case d.Severity != slurmconfig.Error:
			continue
		case d.Code == slurmconfig.CodeTooManyNodes && cv.halveLargestSets():
		case keys[0] == "cluster_name":
			cv.config.ClusterName = slurmconfig.Default().ClusterName
		case set != nil && keys[2] == "":
			cv.rejectedSets = append(cv.rejectedSets, set.name)
		case keys[0] == "partitions" && keys[1] != "" && keys[2] == "":
			cv.rejectedPartitions = append(cv.rejectedPartitions, keys[1])
		case set != nil && d.Code == slurmconfig.CodeInstanceNotSized:
			cv.fillInstance(set)
		case set != nil && keys[2] == "memory":
			set.machine.Memory = "1Gi"
			cv.noteEach(Changed, set, "the memory is too small for a worker, so memory is 1Gi", "RealMemory")
		default:
			continue
		}
		changed = true
	}
	return changed
}

// halveLargestSets frees entries in Slurm's node table, which also holds a placeholder for each worker.
func (cv *converter) halveLargestSets() bool {
	largest := slices.MaxFunc(cv.sets, func(a, b *nodeSet) int { return a.machine.MaxNodes - b.machine.MaxNodes }).machine.MaxNodes
	for _, s := range cv.sets {
		s.machine.MaxNodes = min(s.machine.MaxNodes, (largest+1)/2)
	}
	return largest > 1
}

// resolveIdentity sets cluster_name and accounting.enabled, on which the baseline conf depends.
func (cv *converter) resolveIdentity() {
	c := cv.config
	if name := cv.lookupGlobal("ClusterName"); isPresent(name) {
		c.ClusterName = strings.ToLower(sanitizeName(name.Value, "_-", '-', 40)) // Slurm also lowercases it
	}
	storage := cv.lookupGlobal("AccountingStorageType")
	if c.Accounting.Enabled = !strings.Contains(storage.Value, "none"); !isPresent(storage) {
		if c.Accounting.Enabled = cv.usesAccounting(); c.Accounting.Enabled {
			cv.noteFile(Added, cv.filePosition(), "AccountingStorageType", "accounting is enabled, because other settings require it")
		}
	}
}

// usesAccounting reports whether a conf without AccountingStorageType depends on accounting.
func (cv *converter) usesAccounting() bool {
	return isPresent(cv.lookupGlobal("AccountingStorageHost")) || isPresent(cv.lookupGlobal("AccountingStorageEnforce")) || isPresent(cv.lookupGlobal("AccountingStorageTRES")) ||
		slices.ContainsFunc(cv.partitions, func(p *partition) bool {
			return slices.ContainsFunc(p.pairs, func(pair confmap.Pair) bool { return isAccessKey(pair.Key) && !strings.EqualFold(pair.Value, "ALL") })
		})
}
