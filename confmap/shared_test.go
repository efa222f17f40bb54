package confmap_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/confcases"
)

func parseAndCheck(kind confmap.Kind, text string, facts confmap.Facts) []confmap.Problem {
	f, problems := confmap.Parse(kind, kind.String(), []byte(text), nil)
	return append(problems, confmap.Check(f, facts)...)
}

func isError(p confmap.Problem) bool { return p.Severity == confmap.Error }

// TestRecordedDaemonResults replays the results of real daemons on lines added to the operator's files.
func TestRecordedDaemonResults(t *testing.T) {
	readShared := func(name string) []byte { return testkit.ReadFile(t, testkit.RequireSharedPath(t, "slurm/"+name)) }
	hostDependent := []string{"ArchiveDir=/no/such/dir", "PartitionName=p Nodes=cpu AllowGroups=nosuchgroup"}
	// With these, slurmctld starts but no job can run.
	blocksJobs := []string{"ProctrackType=proctrack/cgroups", "TaskPlugin=task/cgroups", "DefRuntimePlugin=runtime/docker"}
	for _, recording := range []struct {
		file, version, resultField string
		minRowCount                int
		blocksJobs                 []string
	}{
		{"verdicts.jsonl", "26.05", "verdict", 192, blocksJobs},
		{"verdicts-26.11.jsonl", "26.11", "verdict", 86, blocksJobs},
		{"verdicts-26.11.jsonl", "26.05", "slurm_26_05", 86, []string{"TaskPlugin=task/cgroup,task/resctrl"}},
	} {
		rowCount := 0
		for row := range bytes.Lines(readShared(recording.file)) {
			var c struct {
				File       string
				Lines      []string
				Accounting bool
			}
			var fields map[string]any
			if err := errors.Join(json.Unmarshal(row, &c), json.Unmarshal(row, &fields)); err != nil {
				t.Fatal(err)
			}
			rowCount++
			kind, _ := confmap.KindOf(c.File)
			base := "base.conf"
			if kind != confmap.SlurmConf {
				base = "base-" + c.File
			} else if c.Accounting {
				base = "base-accounting.conf"
			}
			added, result := strings.Join(c.Lines, "\n"), fields[recording.resultField]
			problems := parseAndCheck(kind, string(readShared(base))+added+"\n", confcases.NewFacts(recording.version))
			isUnknown := func(p confmap.Problem) bool { return p.Code == confmap.CodeUnknownValue }
			switch isRejected := slices.ContainsFunc(problems, isError); {
			case slices.Contains(hostDependent, added):
			case isRejected != (result == "fatal" || slices.Contains(recording.blocksJobs, added)),
				result == "starts-with-error" && len(problems) == 0,
				result == "starts" && recording.version == "26.11" && !isRejected && slices.ContainsFunc(problems, isUnknown) && !strings.Contains(added, "syslog"),
				added == "# only a comment" && len(problems) > 0:
				t.Errorf("%q: the result of Slurm %s is %s, but Check returns %v", added, recording.version, result, problems)
			}
		}
		if rowCount < recording.minRowCount {
			t.Errorf("%s has only %d rows", recording.file, rowCount)
		}
	}
}

// TestRealFiles tests the errors in files from real sites against those that Slurm reports.
func TestRealFiles(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testkit.RequireSharedPath(t, "slurm/real-confs"), "*", "*.conf"))
	var errorLines strings.Builder
	for _, path := range paths {
		kind, known := confmap.KindOf(path)
		if !known {
			continue // read through an Include
		}
		site := filepath.Base(filepath.Dir(path))
		f, problems := confmap.Parse(kind, site+"/"+filepath.Base(path), testkit.ReadFile(t, path), os.DirFS(filepath.Dir(path)))
		if slices.ContainsFunc(problems, isError) || len(f.Lines) == 0 {
			t.Errorf("%s has %d lines and the problems %v", path, len(f.Lines), problems)
		}
		reparsed, _ := confmap.Parse(kind, "", []byte(f.String()), nil)
		if reparsed.String() != f.String() {
			t.Errorf("%s changes when written and read again", path)
		}
		for _, p := range append(problems, confmap.Check(f, confmap.Facts{})...) {
			t.Log(p)
			if isError(p) {
				fmt.Fprintln(&errorLines, p.Position, p.Code)
			}
		}
	}
	testkit.CheckGolden(t, "testdata/real-files.golden", []byte(errorLines.String()))
}

// TestRealDirectories verifies that checking a site's files together adds no error to those of each file.
func TestRealDirectories(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testkit.RequireSharedPath(t, "slurm/real-confs"), "*", "slurm.conf"))
	for _, path := range paths {
		facts := confmap.Facts{Directory: os.DirFS(filepath.Dir(path))}
		var files []*confmap.File
		var separate []confmap.Problem
		for kind := range confmap.PlugstackConf + 1 {
			if data, err := fs.ReadFile(facts.Directory, kind.String()); err == nil {
				file, _ := confmap.Parse(kind, kind.String(), data, facts.Directory)
				files, separate = append(files, file), append(separate, confmap.Check(file, confmap.Facts{})...)
			}
		}
		for _, p := range confmap.CheckAll(files, facts) {
			if isError(p) && !slices.ContainsFunc(separate, func(other confmap.Problem) bool { return other.String() == p.String() }) {
				t.Errorf("%s: %v", filepath.Dir(path), p)
			}
		}
	}
}
