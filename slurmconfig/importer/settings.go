package importer

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

// importSettings imports the global settings into typed keys or slurm_conf.
func (cv *converter) importSettings() {
	baseline := cv.baseline.values
	defaults := slices.DeleteFunc(cv.baseline.defaults, func(key string) bool { return isPresent(cv.lookupGlobal(key)) })
	cv.importIdentity()
	cv.importPreemption()
	cv.importLicenses()
	for _, line := range cv.conf.ListRecords(confmap.Global) {
		p := line[0]
		param, _ := confmap.Lookup(confmap.SlurmConf, confmap.Global, p.Key)
		switch {
		case param.Repeats && baseline[param.Name] != p.Value:
			cv.addNote(Dropped, p, explainRepeated(param.Name))
		case param.Repeats:
			cv.markHandled(p)
		case cv.lookupGlobal(p.Key).Origin == p.Origin:
			cv.markHandled(p)
			cv.importSetting(param, p, baseline[param.Name])
		}
	}
	if cv.isGeneratedConf() {
		return
	}
	if plugins := cv.lookupGlobal("JobSubmitPlugins"); strings.Contains(plugins.Value, "lua") {
		cv.addNote(Review, plugins, "job_submit.lua is not copied; add it under config_files")
	}
	if len(defaults) > 0 {
		cv.noteFile(Added, cv.filePosition(), "", "the block has its own defaults for "+strings.Join(defaults, ", ")+"; render --what slurm.conf shows them")
	}
}

func (cv *converter) importIdentity() {
	c := cv.config
	if name := cv.consumeGlobal("ClusterName"); !isPresent(name) {
		cv.noteFile(Added, cv.filePosition(), "ClusterName", "the cluster is named "+c.ClusterName+"; set cluster_name before the first deploy")
	} else if !strings.EqualFold(name.Value, c.ClusterName) {
		cv.addNote(Changed, name, "the name is invalid in the block, so cluster_name is "+c.ClusterName)
	}
	if storage := cv.consumeGlobal("AccountingStorageType"); c.Accounting.Enabled && !strings.HasSuffix(storage.Value, "slurmdbd") {
		cv.addNote(Changed, storage, "jobs are now recorded by slurmdbd")
	}
}

// importSetting imports one setting. baseline is the value that the block renders without it.
func (cv *converter) importSetting(param confmap.Parameter, p confmap.Pair, baseline string) {
	if p.Value == baseline && baseline != "" {
		return
	}
	if reason := explainUnsupported(param.Name, p.Value); reason != "" {
		cv.addNote(Dropped, p, reason)
		return
	}
	value := p.Value
	switch {
	case param.Name == "SelectType" && cv.allocatesWholeNodes():
		cv.addNote(Changed, p, "dynamic workers require "+baseline+", so partitions without OverSubscribe are exclusive instead")
		return
	case param.Name == "SelectType" && value == "select/cons_res":
		cv.addNote(Changed, p, baseline+" replaces this removed plugin")
		return
	case param.IsList():
		if value = cv.filterItems(param, p, format.SplitList(baseline)); value == "" && p.Value != "" {
			return
		}
		switch param.Name {
		case "TaskPlugin":
			value = cv.keepTaskConfinement(p, value, baseline)
		case "SelectTypeParameters":
			value = cv.keepMemoryTracking(p, value)
		}
		if haveSameItems(value, baseline) {
			return
		}
	}
	cv.addImportedEntry(&cv.config.SlurmConf, p, param.Name, value, "slurm_conf")
}

// filterItems returns a list value without the items that cannot be imported.
func (cv *converter) filterItems(param confmap.Parameter, p confmap.Pair, baseline []string) string {
	const maxUnsupportedItems = 50
	var kept, reasons []string
	_, hasProblem := cv.problems[p.Origin]
	for _, item := range format.SplitList(p.Value) {
		if slinky.IsMergedKey(param.Name) && containsFold(baseline, item) {
			continue
		}
		reason := explainUnsupportedItem(param.Name, item)
		if param.Name == "GresTypes" && !containsFold(append(baseline, "gpu"), item) {
			reason = "no worker has this generic resource"
		}
		if name, _, _ := strings.Cut(item, "="); reason != "" && !strings.Contains(name, "/") {
			reason = name + ": " + reason
		} else if reason == "" && hasProblem && param.Status == confmap.Current {
			reason = explainUnknownItem(param.Name, item)
		}
		if reason == "" {
			kept = append(kept, item)
		} else if reasons = append(reasons, reason); len(reasons) > maxUnsupportedItems {
			cv.addNote(Dropped, p, "too many items of the list are unsupported")
			return ""
		}
	}
	kind, prefix := Dropped, ""
	if len(kept) > 0 {
		kind, prefix = Changed, "one item is omitted: "
	}
	for _, reason := range reasons {
		cv.addNote(kind, p, prefix+reason)
	}
	return strings.Join(kept, ",")
}

func haveSameItems(a, b string) bool {
	return a != "" && slices.Equal(slices.Sorted(slices.Values(format.SplitList(a))), slices.Sorted(slices.Values(format.SplitList(b))))
}

// explainUnknownItem returns why Slurm does not recognize one item of a list, or "".
func explainUnknownItem(key, item string) string {
	fragment := &confmap.File{Lines: []confmap.Line{{{Key: key, Value: item}}}}
	for _, p := range confmap.Check(fragment, confmap.Facts{Fragment: true}) {
		if isUnknown(p.Code) {
			return p.Message
		}
	}
	return ""
}

// A worker is a privileged pod with a memory limit, so one unconfined job can use every GPU
// or get all the worker's jobs OOM-killed. The import therefore never disables confinement.

// keepTaskConfinement returns a TaskPlugin list that has task/cgroup.
func (cv *converter) keepTaskConfinement(p confmap.Pair, list, baseline string) string {
	if plugins := format.SplitList(list); slices.Contains(plugins, "task/cgroup") || slices.Contains(plugins, "cgroup") {
		return list
	}
	cv.addNote(Changed, p, "without task/cgroup, jobs are not confined to their memory and GPUs, so TaskPlugin is "+baseline)
	return baseline
}

// keepMemoryTracking returns a SelectTypeParameters list in which memory is a consumable resource.
func (cv *converter) keepMemoryTracking(p confmap.Pair, list string) string {
	if strings.Contains(strings.ToLower(list), "memory") {
		return list
	}
	flags := format.SplitList(list)
	i := slices.IndexFunc(flags, func(flag string) bool { return containsFold([]string{"CR_CPU", "CR_Core", "CR_Socket"}, flag) })
	if i < 0 {
		flags, i = append(flags, "CR_Core"), len(flags)
	}
	flags[i] += "_Memory"
	cv.addNote(Changed, p, "jobs are confined to their memory only with "+flags[i]+"; a job that requests no memory gets its cores' share")
	return strings.Join(flags, ",")
}
