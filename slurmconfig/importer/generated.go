package importer

import (
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// This file describes the slurm.conf that a block renders, and recognizes its lines in the input.

// findPlaceholderSet returns the node set for which the line declares placeholder nodes, or "".
func findPlaceholderSet(node confmap.Line, count int) string {
	set, _, _ := strings.Cut(findFeatures(node).Value, ",")
	if set == "" || !strings.HasPrefix(node[0].Value, set) || findPair(node, "State").Value != "FUTURE" {
		return ""
	}
	if scaling.BuildPlaceholderLine(scaling.Cluster{Sets: []scaling.Set{{Name: set, MaxNodes: count}}}, 0)[0].Value != node[0].Value {
		return ""
	}
	return set
}

// isMetricsPartition reports whether a partition exists only for the autoscaler's metrics, in which case rendering recreates it.
func (cv *converter) isMetricsPartition(partition confmap.Line) bool {
	set := findPair(partition, "Nodes").Value
	if lines := cv.nodes.byFeature[set]; len(lines) != 1 || lines[0].placeholderSet != set || !isPresent(findPair(partition, "Hidden")) {
		return false
	}
	sharedCluster := scaling.Cluster{Sets: []scaling.Set{{Name: set, MaxNodes: 1}, {}}, Partitions: []scaling.Partition{{Sets: []int{0, 1}}}}
	return scaling.BuildHiddenPartitions(sharedCluster)[0].String() == partition.String()
}

// isGeneratedConf reports whether the operator generated the conf.
func (cv *converter) isGeneratedConf() bool {
	return strings.HasPrefix(cv.lookupGlobal("SlurmctldHost").Value, slurmconfig.ControllerName+"-")
}

// baselineConf is the slurm.conf that the block renders for its nodes and partitions alone. An equal pair needs no key or note.
type baselineConf struct {
	// values maps the catalog name of each global parameter to its value.
	values map[string]string
	// defaults lists the parameters that the block sets, as opposed to the operator.
	defaults []string
	// defMemPerCPU has one value for each partition.
	defMemPerCPU []string
}

func newBaselineConf(cl *slurmconfig.Cluster) baselineConf {
	b := baselineConf{values: map[string]string{}}
	for _, line := range cl.Internal().BuildSlurmConfFile().ListRecords(confmap.Global) {
		param, _ := confmap.Lookup(confmap.SlurmConf, confmap.Global, line[0].Key)
		b.values[param.Name] = line[0].Value
	}
	b.defaults = collections.Map(cl.Internal().BuildSlurmSettings(), func(setting confmap.Entry) string { return setting.Key })
	for _, q := range cl.Partitions {
		memory, _ := cl.Internal().BuildPartitionConf(q).Get("DefMemPerCPU")
		b.defMemPerCPU = append(b.defMemPerCPU, memory.Value)
	}
	return b
}
