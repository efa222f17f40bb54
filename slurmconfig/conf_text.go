package slurmconfig

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

// describeForSlinky returns the operator's input, without partitions and extra conf.
func (cl *Cluster) describeForSlinky() *slinky.Cluster {
	c, db := cl.Config, cl.Config.Database()
	s := &slinky.Cluster{
		Name: c.Platform.FullName(), Namespace: c.Platform.Namespace, Chart: cl.chart(), Slurm: cl.slurm(),
		ClusterName: c.ClusterName, BackupCount: c.Controller.Backups,
		HasMetrics: c.Metrics.Enabled, HasAccounting: c.Accounting.Enabled, HasDefaultLoginImage: c.Login.Enabled && c.Login.Image == "",
		Database: slinky.Database{Host: db.Host, Port: db.Port, User: db.Username, Name: db.Database},
		NodeSets: make([]slinky.NodeSet, len(cl.NodeSets)),
		Scripts: slinky.Scripts{
			Prolog: listScriptNames(c.Scripts.Prolog, c.DCGM.Enabled), ControllerProlog: listScriptNames(c.Scripts.ControllerProlog, false),
			Epilog: listScriptNames(c.Scripts.Epilog, c.DCGM.Enabled), ControllerEpilog: listScriptNames(c.Scripts.ControllerEpilog, false),
		},
	}
	for i := range cl.NodeSets {
		set := &cl.NodeSets[i]
		s.NodeSets[i] = slinky.NodeSet{Name: set.Name, Cores: set.Cores, GPUs: set.GPUs, MaxNodes: set.MaxNodes, HasCustomImage: set.Image != ""}
		for _, resource := range set.GRES {
			s.NodeSets[i].GRESNames = append(s.NodeSets[i].GRESNames, resource.Name)
		}
	}
	return s
}

func listScriptNames(scripts []KeyValue, withDCGM bool) (names []string) {
	for _, script := range scripts {
		names = append(names, script.Key)
	}
	if withDCGM {
		names = append(names, dcgmScript)
	}
	return names
}

func (cl *Cluster) describeWithPartitions() *slinky.Cluster {
	s := cl.describeForSlinky()
	for _, q := range cl.Partitions {
		addPartitionLine(s, q, cl.buildPartitionLine(q, q.Options))
	}
	return s
}

func addPartitionLine(s *slinky.Cluster, q ResolvedPartition, line confmap.Line) {
	if q.IsShortForm() {
		s.NodeSetPartitions = append(s.NodeSetPartitions, line)
	} else {
		s.Partitions = append(s.Partitions, line)
	}
}

func (cl *Cluster) buildPartitionLine(q ResolvedPartition, options confmap.Map) confmap.Line {
	names := make([]string, len(q.Sets))
	for i, set := range q.Sets {
		names[i] = cl.NodeSets[set].Name
	}
	return cl.appendPartitionConf(slinky.NewPartitionLine(q.Name, names), q, options)
}

// FormatExtraConf returns the lines that the chart adds to the operator's slurm.conf: the settings,
// the placeholder nodes, and the unmanaged records. It is empty with an external controller.
func (cl internalCluster) FormatExtraConf() string {
	if cl.Config.ExternalController() {
		return ""
	}
	parts := append(make([]string, 0, 2+2*len(cl.NodeSets)), formatLines(buildSettingLines(cl.Internal().BuildSlurmSettings())))
	for set := range cl.NodeSets {
		parts = append(parts, scaling.BuildPlaceholderLine(cl.scaling(), set).String(), "\n") // the line stays on the stack
	}
	return strings.Join(append(parts, formatLines(cl.buildExtraRecords())), "")
}

func (cl *Cluster) buildExtraRecords() []confmap.Line {
	lines := scaling.BuildHiddenPartitions(cl.scaling())
	for _, node := range cl.Config.Unmanaged.Nodes {
		lines = append(lines, node.toLine("NodeName"))
	}
	for _, partition := range cl.Config.Unmanaged.Partitions {
		lines = append(lines, partition.toLine("PartitionName"))
	}
	return lines
}

// buildSettingLines puts the merged keys first. The operator parses the \ of a \#
// as a line continuation, so it would miss a merged key that follows such a value.
func buildSettingLines(m confmap.Map) []confmap.Line {
	pairs := appendPairs(make(confmap.Line, 0, len(m)), m)
	computeRank := func(p confmap.Pair) int {
		if slinky.IsMergedKey(p.Key) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(pairs, func(a, b confmap.Pair) int { return computeRank(a) - computeRank(b) })
	return slinky.SplitPairs(pairs)
}

func formatLines(lines []confmap.Line) string { return (&confmap.File{Lines: lines}).String() }

// SlurmConf returns slurm.conf as the operator assembles it. With an external
// controller, it returns the lines for the site's own slurm.conf to include.
func (cl *Cluster) SlurmConf() string {
	if !cl.IsNormalized() {
		return ""
	}
	if cl.Config.ExternalController() {
		return "# Include this file in the controller's slurm.conf.\n" + cl.Internal().BuildSlurmConfFile().String()
	}
	return cl.assembleSlurmConf().String()
}

// BuildSlurmConfFile returns the lines of SlurmConf. The last pair of a key has its effective value.
func (cl internalCluster) BuildSlurmConfFile() *confmap.File {
	if cl.Config.ExternalController() {
		operatorRecords, chartRecords := cl.describeWithPartitions().BuildRecords()
		return &confmap.File{Lines: append(operatorRecords, chartRecords...)}
	}
	return cl.assembleSlurmConf().File()
}

func (cl *Cluster) assembleSlurmConf() *slinky.Conf {
	s := cl.describeWithPartitions()
	s.ExtraConf = buildSettingLines(cl.Internal().BuildSlurmSettings())
	for set := range cl.NodeSets {
		s.ExtraConf = append(s.ExtraConf, scaling.BuildPlaceholderLine(cl.scaling(), set))
	}
	s.ExtraConf = append(s.ExtraConf, cl.buildExtraRecords()...)
	return s.SlurmConf()
}

// FormatSlurmdbdExtraConf returns the lines that the chart adds to the operator's slurmdbd.conf.
func (cl internalCluster) FormatSlurmdbdExtraConf() string {
	return formatLines(buildSettingLines(cl.Config.buildSlurmdbdSettings()))
}

// SlurmdbdConf returns slurmdbd.conf as the operator assembles it, with
// PASSWORD-FROM-SECRET for the password. It is empty if the release runs no slurmdbd.
func (cl *Cluster) SlurmdbdConf() string {
	if !cl.IsNormalized() {
		return ""
	}
	if !cl.Config.RunsSlurmdbd() {
		return ""
	}
	s := cl.describeForSlinky()
	s.SlurmdbdExtraConf = buildSettingLines(cl.Config.buildSlurmdbdSettings())
	return s.SlurmdbdConf().String()
}

// CheckSite reports what must change in an external controller's slurm.conf for the
// workers to join it. fileName is the position of the problems that have no line.
func (cl internalCluster) CheckSite(fileName string, site *confmap.File) Diagnostics {
	return cl.describeWithPartitions().CheckSite(fileName, site, cl.Config.Controller.External.Port)
}
