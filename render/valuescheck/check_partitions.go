package valuescheck

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func (r *confReader) readPartitions() {
	isEnabled, names := map[string]bool{"ALL": true}, []string{"ALL"}
	for _, set := range r.nodeSets {
		isEnabled[set.name], names = true, append(names, set.name)
	}
	for name, partition := range r.root.get("partitions").iterateMembers() {
		if name != "all" { // null deletes only the chart's own
			reportNull(partition, diag.Error)
		}
		members := partition.get("nodesets")
		if !members.isTrue() && partition.hasKind(tree.Object) {
			members.at.Errorf(diag.CodeRequired, "the chart fails on a partition with no node set, even if it is disabled").Fixf("list keys of nodesets, or ALL")
		}
		if !partition.get("enabled").isTrue() {
			if partition.hasKind(tree.Object) && name != "all" && partition.get("enabled").node.IsAbsent() {
				partition.at.Warnf(diag.CodeNoEffect, "the chart omits a partition without enabled").Fixf("add enabled: true")
			}
			continue
		}
		var setNames []string
		for _, member := range members.listItems() {
			if setName := member.toString(); isEnabled[setName] {
				setNames = append(setNames, setName)
			} else {
				member.at.Suggest(setName, func() []string { return names }).SkipIfInvalid(r.At("nodesets", setName)).
					Errorf(diag.CodeUnknownReference, "%s is not an enabled entry of nodesets, so the chart fails", secret.Quote(setName))
			}
		}
		if members.at.HasOverlappingError() {
			r.incomplete = true
			continue
		}
		slices.Sort(setNames)
		prefix := slinky.NewPartitionLine(name, slices.Compact(setNames))
		prefix[0].Origin, prefix[1].Origin = r.conf.AddOrigin(partition.at), r.conf.AddOrigin(members.at)
		lines, _ := r.readSource(confSource{parent: partition, textKey: "config", mapKey: "configMap", prefix: prefix})
		r.conf.Partitions = append(r.conf.Partitions, lines[0])
		r.conf.ExtraConf = append(r.conf.ExtraConf, lines[1:]...)
	}
}

func (r *confReader) checkPartitionCount(file *confmap.File) {
	// An invalid or misspelled key may be the one that enables a partition.
	if r.At("nodesets").HasErrorAtOrAbove() || slices.ContainsFunc(r.Diagnostics, func(d diag.Diagnostic) bool {
		return d.Severity == diag.Error && (d.Suggestion == "partition" || len(d.Path) > 2 && d.Path[2] == "partition")
	}) {
		return
	}
	partitions, at := file.ListRecords(confmap.Partition), r.At("partitions")
	if len(partitions) == 0 {
		// Without workers, the file is usually one layer of several.
		at.Reportf(limitSeverity(diag.Error, len(r.nodeSets) == 0), slurmconfig.CodeDefaultPartition, "no partition is enabled, so Slurm rejects every job").
			Fixf("set partitions.all.enabled, or partition.enabled in a node set")
	} else if !slices.ContainsFunc(partitions, func(line confmap.Line) bool {
		pair, _ := line.Get("Default")
		isDefault, _ := confmap.ParseBool(strings.ToLower(pair.Value))
		return isDefault
	}) {
		at.Warnf(slurmconfig.CodeDefaultPartition, "no partition is the default, so Slurm rejects a job that names none").Fixf(`set Default: "YES" in one partition`)
	}
}
