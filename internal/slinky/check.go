package slinky

import (
	"path"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
)

// Keys names the keys of the caller's input, for paths and fixes.
type Keys struct {
	// These are top-level keys. A rule that reads one is skipped if it has an error.
	ClusterName, ConfigFiles, Volumes, NodeSets, Partitions string
	// These appear only in fixes.
	SlurmConf, JWTKeySecret, LoginImage string
	// ProgramKeys has, by conf key, the key that takes the text of that program.
	ProgramKeys map[string]string
	// RiskSeverity is the severity of a setting that breaks most deployments, but not all.
	RiskSeverity diag.Severity
}

// Checker reports the problems of a Cluster at the caller's keys.
type Checker struct {
	*Cluster
	Collector *diag.Collector
	Keys      *Keys

	origins    []diag.Reporter          // a pair's Origin is its index plus 1
	fileStarts map[string]diag.Position // File.Start by File.Name
}

// AddOrigin returns the Pair.Origin for the pairs that the key of at sets.
func (c *Checker) AddOrigin(at diag.Reporter) int {
	c.origins = append(c.origins, at)
	return len(c.origins)
}

// CheckConfigMapSize reports whether one ConfigMap can hold byteCount bytes. Call it first, since it bounds the cost of the other checks.
func CheckConfigMapSize(at diag.Reporter, byteCount int) bool {
	const maxBytes = 1 << 20
	if byteCount > maxBytes {
		at.IgnoreChildErrors().Errorf(diag.CodeTooLarge, "the conf text has %d KiB, and a ConfigMap holds at most %d KiB", byteCount>>10, maxBytes>>10).
			Fixf("remove settings, or move files to an image or a volume")
	}
	return byteCount <= maxBytes
}

// CheckConf runs confmap.Check, on Files too if file is a whole slurm.conf. It reports each problem at the first of its pairs that has an
// Origin. A problem without one follows from an error that another rule reports. If
// hasInvalidInput is set, generated settings may be wrong, so problems between settings are dropped.
func (c *Checker) CheckConf(file *confmap.File, facts confmap.Facts, hasInvalidInput bool) {
	var ds diag.Diagnostics
	facts.SlurmVersion = c.Slurm.Version
	var problems []confmap.Problem
	if file.Kind == confmap.SlurmConf && !facts.Fragment {
		problems = c.checkWithFiles(file, facts)
	} else {
		problems = confmap.Check(file, facts)
	}
	for _, p := range problems {
		if d, isInFile := c.convertFileProblem(p); isInFile {
			ds = append(ds, d)
			continue
		}
		if p.Code == confmap.CodeRepeatedKey && slices.ContainsFunc(p.Pairs, func(pair confmap.Pair) bool { return pair.Origin == 0 }) {
			continue // repeating a key is the only way to override the operator's value
		}
		d := p.Diagnostic
		d.Related = slices.DeleteFunc(d.Related, func(related diag.Related) bool { _, isInFile := c.locateInFile(related.Position); return isInFile })
		skip := hasInvalidInput && (p.Code == confmap.CodeConflict || p.Code == confmap.CodeNoEffect || p.Code == confmap.CodeUndefinedName)
		for _, pair := range p.Pairs {
			if pair.Origin == 0 {
				continue
			}
			at := c.origins[pair.Origin-1]
			if skip = skip || at.HasErrorAtOrAbove(); d.Path == nil {
				d.Path = at.Path()
			} else if pair.KeyAt.Line == 0 && !slices.Equal(d.Path, at.Path()) {
				d.Related = append(d.Related, diag.Related{Path: at.Path(), Message: pair.Key + " is set here"})
			}
		}
		if d.Path != nil && !skip {
			if key := p.Pairs[0].Key; p.Code == confmap.CodeUnknownValue && (strings.EqualFold(key, "MpiDefault") || strings.EqualFold(key, "CliFilterPlugins")) {
				d.Severity = diag.Error // slurmctld starts, but srun or sbatch fails
			} else if p.Code == confmap.CodeConflict && strings.EqualFold(key, "SerializerPlugins") {
				d.Severity = diag.Error // a release runs slurmrestd
			}
			ds = append(ds, d)
		}
	}
	for _, d := range ds {
		c.Collector.Add(d)
	}
}

// Settings are the user's global settings of one conf file, and the path of the mapping that holds them.
type Settings struct {
	Map confmap.Map
	At  diag.Reporter
}

// joinValues returns the values of key joined with commas.
func (s *Settings) joinValues(key string) string {
	values, _ := s.Map.Get(key)
	return strings.Join(values, ",")
}

// newReporter returns the Reporter for key, in the user's letter case.
func (s *Settings) newReporter(key string) diag.Reporter {
	if i := slices.IndexFunc(s.Map, func(e confmap.Entry) bool { return strings.EqualFold(e.Key, key) }); i >= 0 {
		key = s.Map[i].Key
	}
	return s.At.Key(key)
}

// loadsPlugin reports whether key names plugin, with or without its type prefix.
func (s *Settings) loadsPlugin(key, plugin string) bool {
	for item := range strings.SplitSeq(s.joinValues(key), ",") {
		if item != "" && path.Base(item) == plugin {
			return true
		}
	}
	return false
}

// findOption returns the argument of name= in the list of key, or "".
func (s *Settings) findOption(key, name string) string {
	for item := range strings.SplitSeq(s.joinValues(key), ",") {
		if itemName, argument, _ := strings.Cut(item, "="); strings.EqualFold(itemName, name) {
			return argument
		}
	}
	return ""
}

// HasToken reports whether token is an item of any of the comma-separated lists, in any letter case.
func HasToken(lists []string, token string) bool {
	for _, list := range lists {
		for item := range strings.SplitSeq(list, ",") {
			if strings.EqualFold(item, token) {
				return true
			}
		}
	}
	return false
}
