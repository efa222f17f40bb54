package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// Case is a block that has goldens.
type Case struct {
	Name string
	// Path is the block's file; Goldens is the directory of its rendered files.
	Path, Goldens string
	// ChartVersion is empty for the default.
	ChartVersion string
}

// LoadCases returns one case for each directory of testdata/golden. A directory without
// a block.yaml has the goldens of the sample with its name in examples/clusters.
func LoadCases(t testing.TB) []Case {
	t.Helper()
	directories, err := filepath.Glob(RepositoryPath("testdata", "golden", "*"))
	if err != nil || len(directories) == 0 {
		t.Fatal("found no goldens", err)
	}
	cases := make([]Case, len(directories))
	for i, directory := range directories {
		name := filepath.Base(directory)
		cases[i] = Case{Name: name, Goldens: directory, Path: filepath.Join(directory, "block.yaml")}
		if _, err := os.Stat(cases[i].Path); err != nil {
			cases[i].Path = RepositoryPath("examples", "clusters", name+".yaml")
		}
		if name == "fixed-size" {
			cases[i].ChartVersion = "1.2"
		}
	}
	return cases
}

// Block returns the content of the case's file.
func (c Case) Block(t testing.TB) []byte {
	t.Helper()
	return ReadFile(t, c.Path)
}
