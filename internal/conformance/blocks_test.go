package conformance

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

var generatedBlocks = flag.Int("blocks", 20, "number of generated blocks that each program checks")

// A testBlock is a valid block whose output the real programs check.
type testBlock struct {
	name  string
	chart slurmconfig.Version // empty for the default
	block func(testing.TB) []byte
	// base is the file that the block is an overlay for, if it is one.
	base string
}

func (s testBlock) build(t testing.TB) *gcoslurm.Result {
	t.Helper()
	result, diagnostics := s.tryBuild(t)
	if result == nil {
		t.Fatal(diagnostics.Err())
	}
	return result
}

// buildForDefaultSlurm ignores the installed Slurm, for a test that starts none. An empty chart is the default.
func buildForDefaultSlurm(t testing.TB, chart slurmconfig.Version, block []byte) *gcoslurm.Result {
	t.Helper()
	result, diagnostics := gcoslurm.Build(gcoslurm.Options{Environment: slurmconfig.Environment{ChartVersion: chart}}, slurmconfig.File{Name: "block.yaml", Data: block})
	if result == nil {
		t.Fatal(diagnostics.Err())
	}
	return result
}

// requiresNewerVersion reports whether the block is invalid for its chart or the installed Slurm.
func (s testBlock) requiresNewerVersion(t testing.TB) bool {
	t.Helper()
	_, diagnostics := s.tryBuild(t)
	return errors.Is(diagnostics.Err(), slurmconfig.CodeNeedsChart) || errors.Is(diagnostics.Err(), slurmconfig.CodeVersionSkew)
}

func (s testBlock) tryBuild(t testing.TB) (*gcoslurm.Result, slurmconfig.Diagnostics) {
	t.Helper()
	options := gcoslurm.Options{Environment: slurmconfig.Environment{ChartVersion: s.chart}}
	var files []slurmconfig.File
	if s.base != "" {
		files = append(files, slurmconfig.File{Name: s.base, Data: testkit.ReadFile(t, s.base)})
	}
	return gcoslurm.Build(applyDetectedVersions(t, options), append(files, slurmconfig.File{Name: filepath.Base(s.name), Data: s.block(t)})...)
}

// listTestBlocks returns the goldens, the samples, GCO's cdk.json and the generated blocks, except
// those that require newer versions than the installed ones.
func listTestBlocks(t testing.TB) (blocks []testBlock) {
	t.Helper()
	for _, c := range testkit.LoadCases(t) {
		blocks = append(blocks, testBlock{name: "golden/" + c.Name, chart: slurmconfig.Version(c.ChartVersion), block: c.Block})
	}
	samples, _ := filepath.Glob(testkit.RepositoryPath("examples", "clusters", "*.*"))
	for _, path := range samples {
		s := testBlock{name: "sample/" + filepath.Base(path), block: func(t testing.TB) []byte { return testkit.ReadFile(t, path) }}
		if stem, isOverlay := strings.CutSuffix(path, "-accounts.yaml"); isOverlay {
			s.base = stem + ".yaml"
		}
		blocks = append(blocks, s)
	}
	blocks = append(blocks, testBlock{name: "gco/cdk.json", block: func(t testing.TB) []byte {
		return testkit.ReadFile(t, testkit.RequireSharedPath(t, "original/cdk.json"))
	}})
	for seed := range *generatedBlocks {
		blocks = append(blocks, generateTestBlock(seed))
	}
	return slices.DeleteFunc(blocks, func(s testBlock) bool { return s.requiresNewerVersion(t) })
}

func generateTestBlock(seed int) testBlock {
	return testBlock{name: fmt.Sprint("generated/", seed), block: func(t testing.TB) []byte {
		config := blockgen.NewConfigGenerator().Example(seed)
		config.SlurmVersion = "" // selects the installed release
		block, err := json.Marshal(config)
		if err != nil {
			t.Fatal(err)
		}
		return block
	}}
}
