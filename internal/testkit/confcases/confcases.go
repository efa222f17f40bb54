// Package confcases reads the table of conf cases that confmap's own tests
// and the conformance suite share.
package confcases

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/testkit"
)

// Case is a list of lines to add to a valid file.
type Case struct {
	Kind       confmap.Kind
	Accounting bool
	// SlurmVersion is the only release to which the case applies, or "" for all.
	SlurmVersion string
	// Lines are joined by " | ". Each replaces the base's line with the same global key; "-Key" only removes.
	// The lines after "@NAME" are those of another file in the directory.
	Lines string
	// Expected is the table's first column.
	Expected string
}

// NewFacts returns the check options that every case assumes.
func NewFacts(slurmVersion string) confmap.Facts {
	return confmap.Facts{SlurmVersion: slurmVersion, QOS: []string{"normal"}, QOSKnown: true, TopologiesKnown: true, Directory: fstest.MapFS{}}
}

// LoadCases returns the rows of the table.
func LoadCases(t testing.TB) []Case {
	var cases []Case
	var c Case
	for row := range strings.Lines(string(testkit.ReadFile(t, testkit.RepositoryPath("confmap", "testdata", "cases.txt")))) {
		switch row = strings.TrimRight(row, "\r\n"); row[0] {
		case '#':
		case '[':
			var name string
			name, c.SlurmVersion, _ = strings.Cut(strings.Trim(row, "[]"), " in ")
			name, c.Accounting = strings.CutSuffix(name, " accounting")
			c.Kind, _ = confmap.KindOf(name)
		default:
			c.Expected, c.Lines, _ = strings.Cut(row, "\t")
			cases = append(cases, c)
		}
	}
	return cases
}

// AppliesTo reports whether the case has its expected result on a release.
func (c Case) AppliesTo(slurmVersion string) bool {
	return c.SlurmVersion == "" || c.SlurmVersion == slurmVersion
}

// Files returns the text of each file by its name.
func (c Case) Files(t testing.TB) map[string]string {
	parts := strings.Split(c.Lines, " | @")
	c.Lines = parts[0]
	files := map[string]string{c.Kind.String(): c.Text(t)}
	for _, part := range parts[1:] {
		name, lines, _ := strings.Cut(part, " | ")
		files[name] = strings.ReplaceAll(lines, " | ", "\n") + "\n"
	}
	return files
}

// Check returns the problems of the case's files for a release.
func (c Case) Check(t testing.TB, slurmVersion string) (problems []confmap.Problem) {
	var files []*confmap.File
	texts, directory := c.Files(t), fstest.MapFS{}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		kind, _ := confmap.KindOf(name)
		file, syntaxProblems := confmap.Parse(kind, name, []byte(texts[name]), nil)
		files, problems, directory[name] = append(files, file), append(problems, syntaxProblems...), &fstest.MapFile{}
	}
	facts := NewFacts(slurmVersion)
	facts.Directory = directory
	return append(problems, confmap.CheckAll(files, facts)...)
}

// Text returns the whole file of a case that has only one.
func (c Case) Text(t testing.TB) string {
	var base, added []string
	if c.Kind == confmap.SlurmConf || c.Kind == confmap.SlurmdbdConf {
		base = slices.Collect(strings.Lines(string(testkit.ReadFile(t, testkit.RepositoryPath("confmap", "testdata", "base", c.Kind.String())))))
	}
	if c.Accounting {
		base = append(base, "AccountingStorageType=accounting_storage/slurmdbd\n")
	}
	for line := range strings.SplitSeq(c.Lines, " | ") {
		key, _, _ := strings.Cut(line, "=")
		key, removes := strings.CutPrefix(key, "-")
		if p, _ := confmap.Lookup(c.Kind, confmap.Global, key); removes || p.Type != confmap.TypeRecord {
			base = slices.DeleteFunc(base, func(baseLine string) bool { return strings.HasPrefix(baseLine, key+"=") })
		}
		if !removes {
			added = append(added, line+"\n")
		}
	}
	return strings.Join(append(base, added...), "")
}
