package gcoslurm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// IsConf reports whether a file's name is that of one of Slurm's conf files or Lua scripts, for [LintConfs].
func IsConf(name string) bool { return hasExtension(trimCopySuffix(name), ".conf", ".lua") }

var firstConfLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(\w+ *=|include +[^:\s])`) })

// IsConfText reports whether the first line that is not a comment is in the syntax of Slurm's conf files, which no block has.
func IsConfText(data []byte) bool {
	for line := range bytes.FieldsFuncSeq(bytes.TrimPrefix(data, []byte("\ufeff")), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			return line[0] != '{' && firstConfLine().Match(line)
		}
	}
	return false
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// trimCopySuffix returns the name of the original of a copy such as slurm.conf.new.
func trimCopySuffix(name string) string {
	original := strings.TrimSuffix(name, path.Ext(name))
	if _, isConf := confmap.KindOf(original); isConf && !hasExtension(name, ".json", ".yaml", ".yml") {
		return original
	}
	return name
}

// ConfOptions describes the cluster that reads a set of Slurm's files.
type ConfOptions struct {
	// SlurmVersion is the release, such as "26.05". It defaults to the newest supported one.
	SlurmVersion string
	// Directory holds the files, for Include and for the files that plugins require. It may be nil.
	// Use the file system of an [os.Root], so that a symbolic link cannot lead out of it.
	Directory fs.FS
}

// LintConf is [LintConfs] for one file and the default release.
func LintConf(f slurmconfig.File, directory fs.FS) slurmconfig.Diagnostics {
	return LintConfs(ConfOptions{Directory: directory}, f)
}

// LintConfs checks Slurm's files of one directory as the daemons read them: each alone, and the others
// against slurm.conf. A file's name selects its format, or its keys do if the name has no .conf. Any other
// .conf file, or one with only node and partition lines, is treated as a fragment of slurm.conf.
func LintConfs(options ConfOptions, files ...slurmconfig.File) slurmconfig.Diagnostics {
	ds := checkConfRelease(options.SlurmVersion)
	if len(ds) > 0 && len(files) > 0 {
		ds[0].File = files[0].Name
	}
	if ds.HasErrors() {
		return ds
	}
	facts := confmap.Facts{SlurmVersion: options.SlurmVersion, Directory: options.Directory, TopologiesKnown: true}
	if options.Directory != nil { // only topology.yaml can define more topologies
		_, err := fs.Stat(options.Directory, "topology.yaml")
		facts.TopologiesKnown = errors.Is(err, fs.ErrNotExist)
	}
	// A file that is named after its kind takes part in the joint check in preference to its copies.
	ordered := slices.Clone(files)
	slices.SortStableFunc(ordered, func(a, b slurmconfig.File) int { return len(a.Name) - len(b.Name) })
	var joint []*confmap.File
	for _, f := range ordered {
		if hasExtension(f.Name, ".lua") {
			ds = append(ds, convertConfProblems(f.Name, confmap.CheckLua(f.Name, f.Data))...)
			continue
		} else if path.Base(f.Name) == "cgroup_allowed_devices_file.conf" {
			ds = append(ds, diag.Compose(diag.Diagnostic{Severity: diag.Warning, Code: diag.CodeNoEffect, File: f.Name, Cause: "Slurm no longer reads this file", Fix: "remove it"}))
			continue
		}
		file, problems, isFragment := parseConf(f, options.Directory)
		switch {
		case isFragment:
			problems = append(problems, confmap.Check(file, confmap.Facts{SlurmVersion: options.SlurmVersion, Fragment: true})...)
		case slices.ContainsFunc(joint, func(other *confmap.File) bool { return other.Kind == file.Kind }):
			problems = append(problems, confmap.Check(file, facts)...)
		default:
			joint = append(joint, file)
		}
		ds = append(ds, convertConfProblems(f.Name, problems)...)
	}
	ds = append(ds, convertConfProblems("", confmap.CheckAll(joint, facts))...)
	indexes := map[string]int{}
	for i, f := range slices.Backward(files) {
		indexes[f.Name] = i
	}
	slices.SortStableFunc(ds, func(a, b slurmconfig.Diagnostic) int { return indexes[a.File] - indexes[b.File] })
	return ds
}

func checkConfRelease(version string) slurmconfig.Diagnostics {
	release, support := compat.LookupSlurm(version)
	d := diag.Diagnostic{Severity: diag.Error, Code: diag.CodeUnknownChoice, Cause: fmt.Sprintf("the Slurm version %q is not supported", version)}
	switch support {
	case compat.Supported:
		return nil
	case compat.Newer:
		d.Severity, d.Fix = diag.Warning, "the files are checked for "+release.Version
	default:
		d.Fix = "use " + compat.FormatSlurmVersions()
	}
	return slurmconfig.Diagnostics{diag.Compose(d)}
}

func parseConf(f slurmconfig.File, directory fs.FS) (file *confmap.File, problems []confmap.Problem, isFragment bool) {
	kind, isNamed := findConfKindByName(trimCopySuffix(f.Name))
	if !isNamed && !IsConf(f.Name) {
		file, _ = confmap.Parse(kind, f.Name, f.Data, nil)
		kind, isNamed = findConfKindByKeys(file), true
	}
	file, problems = confmap.Parse(kind, f.Name, f.Data, directory)
	hasOnlyRecords := len(file.Lines) > 0 && !slices.ContainsFunc(file.Lines, func(l confmap.Line) bool { return len(l) == 1 })
	return file, problems, !isNamed || kind == confmap.SlurmConf && hasOnlyRecords
}

var daemonConfKinds = []confmap.Kind{confmap.SlurmConf, confmap.SlurmdbdConf, confmap.CgroupConf, confmap.GresConf, confmap.TopologyConf}

func findConfKindByName(name string) (kind confmap.Kind, ok bool) {
	if kind, ok = confmap.KindOf(name); ok {
		return kind, true
	}
	base := strings.ToLower(path.Base(name))
	for _, kind := range daemonConfKinds[1:] {
		if strings.Contains(base, strings.TrimSuffix(kind.String(), ".conf")) {
			return kind, true
		}
	}
	return confmap.SlurmConf, false
}

// findConfKindByKeys returns the first kind that defines the most keys of a file.
func findConfKindByKeys(file *confmap.File) confmap.Kind {
	counts := make([]int, len(daemonConfKinds))
	for _, line := range file.Lines {
		for i, kind := range daemonConfKinds {
			if _, isKnown := confmap.Lookup(kind, confmap.Global, line[0].Key); isKnown {
				counts[i]++
			}
		}
		if _, hasName := line.Get("Name"); hasName { // NodeName also starts lines of gres.conf
			counts[slices.Index(daemonConfKinds, confmap.GresConf)]++
		}
	}
	return daemonConfKinds[slices.Index(counts, slices.Max(counts))]
}

func convertConfProblems(name string, problems ...[]confmap.Problem) (ds slurmconfig.Diagnostics) {
	for _, p := range slices.Concat(problems...) {
		p.File = cmp.Or(p.File, name)
		ds = append(ds, p.Diagnostic)
	}
	return ds
}

// CheckSite checks the slurm.conf of the block's external controller, and reports what is missing for the workers to join.
func (r *Result) CheckSite(site slurmconfig.File, includes fs.FS) slurmconfig.Diagnostics {
	if r.Config == nil || r.Output == nil || !r.Output.Cluster.IsNormalized() || !r.Config.ExternalController() {
		return r.Document.Internal().Locate(slurmconfig.Diagnostics{diag.Compose(diag.Diagnostic{
			Severity: slurmconfig.Error, Code: slurmconfig.CodeRequired, Path: slurmconfig.BlockPath("controller", "external"),
			Cause: "a site's slurm.conf applies only to a block with an external controller", Fix: "set controller.external.host",
		})})
	}
	file, problems := confmap.Parse(confmap.SlurmConf, site.Name, site.Data, includes)
	ds := convertConfProblems(site.Name, problems, confmap.Check(file, confmap.Facts{SlurmVersion: string(r.Output.Cluster.Environment.SlurmVersion)}))
	return r.Config.Internal().FilterIgnored(append(ds, r.Output.Cluster.Internal().CheckSite(site.Name, file)...))
}
