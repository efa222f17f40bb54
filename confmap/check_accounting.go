package confmap

import (
	"maps"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/ascii"
)

// maxClusterNameLength is the longest name that slurmdbd registers.
const maxClusterNameLength = 40

// BuiltinTRES returns the comma-separated resources that every cluster of a Slurm release tracks.
func BuiltinTRES(slurmVersion string) string { return loadCatalog(slurmVersion).formatBuiltinTRES() }

func (c *catalog) formatBuiltinTRES() string {
	return c.findParameter(SlurmConf, Global, "AccountingStorageTRES").values
}

func (c *checker) getAccountingStorage() setting {
	return c.getSetting("AccountingStorageType", "none")
}

// requireAccounting reports subject if the cluster has no slurmdbd, and returns whether it did.
func (c *checker) requireAccounting(severity Severity, p *Pair, subject string) bool {
	storage := c.getAccountingStorage()
	if !storage.contains("none") {
		return false
	}
	code, effect := CodeConflict, "slurmctld does not start"
	if severity == Warning {
		code, effect = CodeNoEffect, "it has no effect"
	}
	c.addProblem(severity, code, p, "%s requires the accounting database, so %s", subject, effect).fixf("enable accounting, or remove it").withPairs(storage.pair)
	return true
}

func (c *checker) checkAccountingRules(key string, p *Pair) {
	switch key {
	case "ClusterName":
		if len(p.Value) > maxClusterNameLength && c.getAccountingStorage().contains("slurmdbd") {
			c.warnf(CodeBadValue, p, "slurmdbd does not register a cluster whose name is over %d characters", maxClusterNameLength).fixf("shorten it")
		}
	case "AccountingStorageEnforce":
		if p.Value != "" {
			c.requireAccounting(Warning, p, key)
		}
	case "JobAcctGatherType":
		if storage := c.getAccountingStorage(); storage.contains("none") && !containsFold(p.Value, "none") {
			c.warnf(CodeNoEffect, p, "job usage is gathered but not stored").fixf("enable accounting, or remove JobAcctGatherType if sstat is not needed").withPairs(storage.pair)
		}
	case "PriorityWeightAge", "PriorityWeightFairshare", "PriorityWeightAssoc", "PriorityWeightJobSize",
		"PriorityWeightPartition", "PriorityWeightQOS", "PriorityWeightTRES":
		c.checkPriorityWeight(key, p)
	case "AccountingStorageTRES":
		off := c.getAccountingStorage().contains("none")
		for name := range splitItems(p.Value) {
			if off && !hasItem(c.catalog.formatBuiltinTRES(), name) {
				c.requireAccounting(Error, p, "tracking "+quote(name))
				return
			}
		}
	}
}

func (c *checker) checkPriorityWeight(key string, p *Pair) {
	switch plugin := c.getSetting("PriorityType", ""); {
	case p.Value == "0":
	case plugin.contains("basic"):
		c.warnf(CodeNoEffect, p, "priority/basic ignores %s", key).fixf("use priority/multifactor, or remove it").withPairs(plugin.pair)
	case key == "PriorityWeightTRES":
		c.checkTRESWeights(key, p)
	case key == "PriorityWeightAge" || key == "PriorityWeightFairshare":
		c.requireAccounting(Warning, p, key)
	}
}

// checkTRESNames checks the items of AccountingStorageTRES.
func (c *checker) checkTRESNames(p *Pair) bool {
	for name := range splitItems(p.Value) {
		family, _, named := strings.Cut(name, "/")
		if named && hasItem("gres,license,fs,ic,bb", family) || hasItem(c.catalog.formatBuiltinTRES(), name) {
			continue
		}
		c.errorf(CodeUnknownValue, p, "%s is not a TRES type", quote(name)).fixf("write one of %s, or a name after gres/, license/, fs/, ic/ or bb/", c.catalog.formatBuiltinTRES()).suggestTRES(name, strings.Split(c.catalog.formatBuiltinTRES()+",gres/gpu", ","))
		return false
	}
	return true
}

func (f *pendingProblem) suggestTRES(name string, known []string) {
	if prefixed := "gres/" + ascii.ToLower(name); slices.Contains(known, prefixed) {
		name = prefixed // otherwise the suggestion for gpu would be cpu
	}
	f.suggestName(name, known)
}

// isTrackedTRES reports whether the cluster has the TRES, given its AccountingStorageTRES.
func (c *checker) isTrackedTRES(tracked, name string) bool {
	if hasItem(c.catalog.formatBuiltinTRES(), name) {
		return true
	}
	if c.trackedTRES == nil {
		c.trackedTRES = map[string]bool{}
		for item := range splitItems(ascii.ToLower(tracked) + "," + c.catalog.formatBuiltinTRES()) {
			c.trackedTRES[item] = true
		}
		if c.trackedTRES["gres/gpu"] {
			c.trackedTRES["gres/gpumem"], c.trackedTRES["gres/gpuutil"] = true, true
		}
	}
	return c.trackedTRES[ascii.ToLower(name)]
}

func (c *checker) checkTRESWeights(key string, p *Pair) {
	tracked := c.getSetting("AccountingStorageTRES", "")
	names, err := parseTRESNames(p.Value)
	if err != nil {
		c.errorf(CodeBadValue, p, "%s is not valid", key).fixf("%v", err)
	}
	for _, name := range names {
		if !tracked.isKnown || c.isTrackedTRES(tracked.value, name) {
			continue
		}
		fix, storage := "add it to AccountingStorageTRES", c.getAccountingStorage()
		if !strings.Contains(name, "/") {
			fix = "write one of " + c.catalog.formatBuiltinTRES() + ", or a name from AccountingStorageTRES"
		} else if storage.contains("none") {
			fix = "enable accounting and add it to AccountingStorageTRES, or remove it"
		}
		if f := c.errorf(CodeUndefinedName, p, "%s sets a weight for %s, which the cluster does not track", key, quote(name)).fixf("%s", fix); f != nil {
			f.withPairs(tracked.pair).suggestTRES(name, slices.Sorted(maps.Keys(c.trackedTRES)))
		}
		return
	}
}

// checkQOSNames checks a partition's QOS, AllowQos or DenyQos.
func (c *checker) checkQOSNames(key string, p *Pair) {
	if key != "QOS" && (p.Value == "" || equalFoldASCII(p.Value, "ALL")) || c.requireAccounting(Error, p, "a partition's "+key) {
		return
	}
	if key == "QOS" && strings.Contains(p.Value, ",") {
		c.errorf(CodeBadValue, p, "a partition has one QOS").fixf("to let jobs use several, list them in AllowQos")
		return
	}
	for name := range splitItems(p.Value) {
		if c.facts.QOSKnown && !slices.ContainsFunc(c.facts.QOS, func(qos string) bool { return equalFoldASCII(qos, name) }) {
			c.errorf(CodeUndefinedName, p, "%s names the QOS %s, which is not in the database, so slurmctld does not start", key, quote(name)).fixf("create it first").suggestName(name, c.facts.QOS)
			return
		}
	}
}
