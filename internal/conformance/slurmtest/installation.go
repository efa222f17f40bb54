package slurmtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

// An Installation is a set of Slurm's programs.
type Installation struct {
	// Release is the year and month of the version, such as "26.05".
	Release string
	// prefix contains bin and sbin. It is relative to root.
	prefix string
	// root is the root file system that provides /usr and /etc, or "" for the host's.
	root string
}

var releasePattern = regexp.MustCompile(`\d\d\.\d\d`)

// findInstallations returns one installation for each directory in SLURM_PREFIX, else the one in
// the root file system SLURM_ROOT, else none.
var findInstallations = sync.OnceValues(func() (installations []Installation, err error) {
	for _, prefix := range filepath.SplitList(os.Getenv("SLURM_PREFIX")) {
		installations = append(installations, Installation{prefix: prefix})
	}
	if root := os.Getenv("SLURM_ROOT"); root != "" && installations == nil {
		installations = append(installations, Installation{prefix: "/usr", root: root})
	}
	for i, installation := range installations {
		cmd := exec.Command(installation.prefix+"/sbin/slurmctld", "-V")
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Chroot: installation.root}
		output, err := cmd.CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("%s%s: %w: %s", installation.root, cmd, err, output)
		}
		installations[i].Release = string(releasePattern.Find(output))
	}
	return installations, nil
})

// DetectRelease returns the Slurm release that a new Sandbox runs, or "" if no Slurm is configured.
func DetectRelease(t testing.TB) string {
	t.Helper()
	if installations := listInstallations(t); len(installations) > 0 {
		return installations[0].Release
	}
	return ""
}

// RequireInstallation returns the installation of a release, for Sandbox.UseInstallation.
// It skips the test if there is none, since Debian packages only one release at a time.
func RequireInstallation(t testing.TB, release string) Installation {
	t.Helper()
	installations := listInstallations(t)
	index := slices.IndexFunc(installations, func(i Installation) bool { return i.Release == release })
	if index < 0 {
		t.Skipf("requires Slurm %s in SLURM_PREFIX", release)
	}
	return installations[index]
}

func listInstallations(t testing.TB) []Installation {
	t.Helper()
	installations, err := findInstallations()
	if err != nil {
		t.Fatal(err)
	}
	return installations
}

// Release returns the release of the programs that the sandbox starts.
func (s *Sandbox) Release() string { return s.installation.Release }

// UseInstallation selects the programs of all later commands and daemons. Running daemons, the
// database and the state directory are unaffected, so restarting a daemon then upgrades it.
func (s *Sandbox) UseInstallation(installation Installation) { s.installation = installation }

func (i Installation) searchPath() string {
	return i.prefix + "/sbin:" + i.prefix + "/bin:/usr/sbin:/usr/bin:/sbin:/bin"
}

func (s *Sandbox) requireProgram(name string) {
	s.t.Helper()
	for _, directory := range filepath.SplitList(s.installation.searchPath()) {
		if _, err := os.Lstat(filepath.Join(s.installation.root, directory, name)); err == nil {
			return
		}
	}
	testkit.SkipOrFail(s.t, "requires the program "+name)
}
