// Package testkit contains helpers that the tests of several packages share.
package testkit

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var update = flag.Bool("update", false, "rewrite golden and generated files")

// repositoryRoot is the nearest directory with this package in it, at or above the directory
// in which go test starts. Source paths do not serve, because -trimpath removes them.
var repositoryRoot = func() string {
	directory, err := os.Getwd()
	if err != nil {
		panic(err)
	}
	for ; directory != filepath.Dir(directory); directory = filepath.Dir(directory) {
		if _, err := os.Stat(filepath.Join(directory, "internal", "testkit")); err == nil {
			break
		}
	}
	return directory
}()

// RepositoryPath returns the absolute path of a file in the repository.
func RepositoryPath(elements ...string) string {
	return filepath.Join(append([]string{repositoryRoot}, elements...)...)
}

// SkipOrFail skips a test whose prerequisite is missing. CI supplies it, so there the test fails.
func SkipOrFail(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("GCOSLURM_NO_SKIP") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// RequireSharedPath returns the path of recorded data in the directory "shared" beside the repository.
func RequireSharedPath(t testing.TB, name string) string {
	t.Helper()
	path := RepositoryPath("..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		SkipOrFail(t, "needs the recorded data in ../shared/"+name)
	}
	return path
}

// ReadFile returns a file's content.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// CheckGolden compares got with the file at path, or rewrites the file under -update.
func CheckGolden(t testing.TB, path string, got []byte) {
	t.Helper()
	if *update {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, got, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(string(ReadFile(t, path)), string(got)); diff != "" {
		t.Errorf("%s is stale; read the difference, then rerun with -update (-expected +actual):\n%s", path, diff)
	}
}

// IsUpdating reports whether the tests run with -update.
func IsUpdating() bool { return *update }

// fixSeed replaces rapid's default, a new seed for each run, under which a commit passes or fails by chance.
var fixSeed = sync.OnceValue(func() error {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		return seed.Set("1")
	}
	return nil
})

// Check tests a property on the same draws in every run. The flag -rapid.seed chooses others.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if err := fixSeed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}
