package slinky

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// checkWithFiles returns the problems of a whole slurm.conf and of Files, alone and together.
func (c *Checker) checkWithFiles(slurmConf *confmap.File, facts confmap.Facts) (problems []confmap.Problem) {
	var files [confmap.PlugstackConf + 1]*confmap.File // indexed by kind
	files[confmap.SlurmConf] = slurmConf
	directory := fstest.MapFS{} // for Include
	c.fileStarts = map[string]diag.Position{}
	for _, file := range c.Files {
		directory[file.Name], c.fileStarts[file.Name] = &fstest.MapFile{Data: []byte(file.Text)}, file.Start
	}
	for _, file := range c.Files {
		data := directory[file.Name].Data
		switch kind, isConf := confmap.KindOf(file.Name); {
		case c.newFileReporter(file.Name).HasOverlappingError():
		case isConf && file.Name == kind.String() && kind > confmap.SlurmdbdConf:
			parsed, syntaxProblems := confmap.Parse(kind, file.Name, data, directory)
			files[kind], problems = parsed, append(problems, syntaxProblems...)
		case path.Ext(file.Name) == ".lua":
			problems = append(problems, slices.DeleteFunc(confmap.CheckLua(file.Name, data), func(p confmap.Problem) bool {
				return p.Code == confmap.CodeMissingKey && (file.Name == c.WrappedScript || isPluginFileUnused(file.Name, slurmConf))
			})...)
		case path.Ext(file.Name) == ".yaml" && confmap.IsStandardFile(file.Name):
			_, ds := tree.Parse(file.Name, data)
			for _, d := range ds {
				problems = append(problems, confmap.Problem{Diagnostic: d})
			}
		}
	}
	// A plugin treats a missing file as an empty one. Each of these files matters only if its key is set.
	for _, optional := range [...]struct {
		kind confmap.Kind
		key  string
	}{{confmap.AcctGatherConf, "AcctGatherProfileType"}, {confmap.TopologyConf, "TopologyPlugin"}, {confmap.CgroupConf, "TaskPlugin"}} {
		if directory[optional.kind.String()] == nil && slices.ContainsFunc(slurmConf.Lines, func(line confmap.Line) bool {
			return len(line) > 0 && line[0].Origin > 0 && strings.EqualFold(line[0].Key, optional.key)
		}) {
			files[optional.kind] = &confmap.File{Kind: optional.kind}
		}
	}
	if directory["topology.yaml"] != nil && directory["topology.conf"] == nil {
		files[confmap.TopologyConf] = nil
	} else if directory["topology.yaml"] != nil && files[confmap.TopologyConf] != nil {
		files[confmap.TopologyConf].Incomplete = true // Slurm reads only topology.yaml
	}
	if cgroup := files[confmap.CgroupConf]; cgroup != nil {
		cgroup.Lines = append(SplitPairs(OmitSetKeys(c.CgroupDefaults, cgroup)), cgroup.Lines...)
	}
	if files[confmap.GresConf] != nil && !slurmConf.Incomplete {
		facts.DynamicNodes = c.listNodeGroups()
	}
	return append(problems, confmap.CheckAll(files[:], facts)...)
}

// isPluginFileUnused reports whether a file belongs to a plugin that slurm.conf does not load.
func isPluginFileUnused(name string, slurmConf *confmap.File) bool {
	for file := range confmap.StandardFiles() {
		if file.Name == name && file.Plugin != "" {
			plugins, _ := slices.Concat(slurmConf.Lines...).Get(file.PluginKey)
			return !strings.Contains(plugins.Value, file.Plugin)
		}
	}
	return false
}

// HasSettings reports whether the text of a conf file has a line that is neither blank nor a comment.
func HasSettings(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return true
		}
	}
	return false
}

// OmitSetKeys returns the defaults whose keys file does not set.
func OmitSetKeys(defaults confmap.Line, file *confmap.File) confmap.Line {
	return slices.DeleteFunc(slices.Clone(defaults), func(p confmap.Pair) bool {
		return slices.ContainsFunc(file.Lines, func(line confmap.Line) bool { return strings.EqualFold(line[0].Key, p.Key) })
	})
}

// listNodeGroups returns the workers, which the operator names after their node set and their ordinal.
func (c *Cluster) listNodeGroups() (groups []confmap.NodeGroup) {
	for _, set := range c.NodeSets {
		if set.HasUnknownHost {
			set.Cores, set.HostGPUs = 0, -1
		}
		if set.MaxNodes > 0 {
			groups = append(groups, confmap.NodeGroup{Names: fmt.Sprintf("%s-[0-%d]", set.Name, set.MaxNodes-1), Cores: set.Cores, GPUs: set.GPUs, HostGPUs: set.HostGPUs})
		}
	}
	return groups
}

// locateInFile converts a position in one of Files to a path and, for a literal block, a position in the input.
func (c *Checker) locateInFile(position diag.Position) (related diag.Related, ok bool) {
	start, ok := c.fileStarts[position.File]
	if !ok {
		return related, false
	}
	related.Path = c.newFileReporter(position.File).Path()
	if start.Line > 0 && position.Line > 0 {
		related.Position = diag.Position{File: start.File, Line: start.Line + position.Line - 1, Column: start.Column + position.Column - 1}
	}
	return related, true
}

// convertFileProblem returns the diagnostic for a problem in one of Files, and false for any other problem.
func (c *Checker) convertFileProblem(p confmap.Problem) (diag.Diagnostic, bool) {
	location, ok := c.locateInFile(p.Position)
	if !ok || len(p.Pairs) > 0 && p.Pairs[0].Origin > 0 {
		return diag.Diagnostic{}, false
	}
	d := p.Diagnostic
	if d.Path, d.Position, d.Related = location.Path, location.Position, nil; d.Line == 0 && p.Line > 0 {
		d.Cause = p.Position.String() + ": " + d.Cause
	}
	for _, pair := range p.Pairs[min(1, len(p.Pairs)):] {
		related, isInFile := c.locateInFile(pair.KeyAt)
		if pair.Origin > 0 {
			related = diag.Related{Path: c.origins[pair.Origin-1].Path()}
		} else if !isInFile || related.Line == 0 {
			continue
		}
		related.Message = pair.Key + " is set here"
		d.Related = append(d.Related, related)
	}
	return d, true
}
