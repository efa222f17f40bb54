// Package slurmtest runs real Slurm daemons for tests.
//
// A Sandbox has its own network, process table, host name, /etc, /run, /var/spool and /var/log.
// The operator's paths, ports and host names therefore work unmodified, nothing listens outside
// the sandbox, and any number of sandboxes can run concurrently. It requires Linux and root.
//
// The programs come from the first directory in $SLURM_PREFIX, else from the root file system
// $SLURM_ROOT.
package slurmtest

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

// timeout bounds every wait and command. It allows for a heavily loaded machine.
const timeout = 3 * time.Minute

const (
	slurmUID = 401 // as in the Slinky images
	firstUID = 5000
)

// A Sandbox is a set of Linux namespaces. Its methods fail the test on any error of the sandbox itself.
// Run, RunAs, MustRun, RunPod and ScrapeMetrics are safe for concurrent use; the others are not.
type Sandbox struct {
	t            testing.TB
	installation Installation
	init         *exec.Cmd
	controller   *Daemon
	database     *Daemon
	slurmdbd     *Daemon
	workers      map[string]*Daemon
	workerPorts  map[string]int
	uids         map[string]uint32
	hosts        map[string]bool
	configFiles  []string
}

// initScript is the sandbox's first process, and $1 the installation's root. It exits when the test
// closes its input or dies, and the kernel then kills every other process of the sandbox.
// getaddrinfo requires an address other than 127.0.0.1.
const initScript = `set -e
mount -t proc proc /proc
for dir in /run /var/spool /var/log; do mount -t tmpfs -o mode=755 none $dir; done
mkdir /run/gres /run/etc /run/etc.work /run/slurm /run/slurmctld /run/slurmdbd /run/mysqld /run/mariadbd /var/log/slurm /var/spool/slurmctld /var/spool/slurmd
mount -t overlay -o "lowerdir=$1/etc,upperdir=/run/etc,workdir=/run/etc.work" none /etc
[ -z "$1" ] || mount --bind -o ro "$1/usr" /usr
rm -rf /etc/slurm /etc/hosts /etc/nsswitch.conf
mkdir /etc/slurm
mkdir /run/work
chmod 1777 /run /run/work
chown 401:401 /run/slurm* /var/log/slurm /var/spool/slurmctld
ip link set lo up
ip address add 127.0.0.2/8 dev lo
echo ready
read -r _
`

// New creates an empty sandbox with the users alice and bob, and removes it when the test ends.
func New(t testing.TB) *Sandbox {
	t.Helper()
	if os.Geteuid() != 0 {
		testkit.SkipOrFail(t, "requires root, to create namespaces and run slurmd")
	}
	installations := listInstallations(t)
	if len(installations) == 0 {
		testkit.SkipOrFail(t, "requires Slurm in SLURM_PREFIX or SLURM_ROOT; .ci/conformance installs it")
	}
	s := &Sandbox{t: t, installation: installations[0], workers: map[string]*Daemon{}, workerPorts: map[string]int{},
		uids: map[string]uint32{"root": 0, "slurm": slurmUID, "nobody": 65534}, hosts: map[string]bool{}}
	s.requireProgram("ip")
	s.startInit()

	s.WriteFile("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
	s.WriteFile("/etc/passwd", fmt.Sprintf("root:x:0:0::/root:/bin/sh\nslurm:x:%d:%[1]d::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n", slurmUID))
	s.WriteFile("/etc/group", fmt.Sprintf("root:x:0:\nslurm:x:%d:\nnobody:x:65534:\n", slurmUID))
	s.WriteFile("/etc/hosts", "127.0.0.1 localhost\n")
	s.writeSecret("/etc/slurm/slurm.key", rand.Text()+rand.Text())
	s.writeSecret("/etc/slurm/jwt.key", rand.Text()+rand.Text())
	host, err := os.Hostname()
	s.requireNoError(err)
	s.AddHost(host)
	s.AddUser("alice")
	s.AddUser("bob")
	return s
}

func (s *Sandbox) startInit() {
	s.t.Helper()
	s.init = exec.Command("bash", "-c", initScript, "init", s.installation.root)
	s.init.Env = []string{"PATH=" + s.installation.searchPath()}
	s.init.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS,
		Unshareflags: syscall.CLONE_NEWNS, // Go also makes every mount private
	}
	stdin, err := s.init.StdinPipe()
	s.requireNoError(err)
	stdout, err := s.init.StdoutPipe()
	s.requireNoError(err)
	s.init.Stderr = s.init.Stdout
	if err := s.init.Start(); err != nil {
		testkit.SkipOrFail(s.t, "requires Linux namespaces: "+err.Error())
	}
	s.t.Cleanup(func() {
		if s.t.Failed() && s.controller != nil {
			s.t.Logf("last lines of slurmctld's log:\n%s", s.controller.logTail())
		}
		_ = stdin.Close()
		_ = s.init.Wait() // it exits with status 1 at the end of its input
	})
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
		s.t.Fatalf("creating the sandbox: %s", line)
	}
}

// AddUser creates a Unix user, and a group of the same name, inside the sandbox.
func (s *Sandbox) AddUser(name string) {
	s.t.Helper()
	if _, exists := s.uids[name]; exists {
		return
	}
	uid := uint32(firstUID + len(s.uids))
	s.uids[name] = uid
	s.appendFile("/etc/passwd", fmt.Sprintf("%s:x:%d:%[2]d::%s:/bin/sh\n", name, uid, WorkDir))
	s.appendFile("/etc/group", fmt.Sprintf("%s:x:%d:\n", name, uid))
}

// HostPath converts a path inside the sandbox to one that the test process can open.
func (s *Sandbox) HostPath(path string) string {
	return fmt.Sprintf("/proc/%d/root%s", s.init.Process.Pid, path)
}

// WriteFile writes a file inside the sandbox. It is executable if content starts with "#!".
// Only /etc, /run, /var/spool and /var/log are private to the sandbox.
func (s *Sandbox) WriteFile(path, content string) {
	s.t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	s.requireNoError(os.MkdirAll(filepath.Dir(s.HostPath(path)), 0o755))
	// A process forked while the file is open for writing would cause ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	s.requireNoError(os.WriteFile(s.HostPath(path), []byte(content), mode))
}

func (s *Sandbox) writeSecret(path, content string) {
	s.t.Helper()
	s.WriteFile(path, content)
	s.requireNoError(os.Chmod(s.HostPath(path), 0o600))
	s.requireNoError(os.Chown(s.HostPath(path), slurmUID, slurmUID))
}

func (s *Sandbox) appendFile(path, content string) {
	s.t.Helper()
	file, err := os.OpenFile(s.HostPath(path), os.O_APPEND|os.O_WRONLY, 0)
	s.requireNoError(err)
	_, err = file.WriteString(content)
	s.requireNoError(err)
	s.requireNoError(file.Close())
}

// WaitUntil polls condition until it returns true, and fails the test after the timeout.
func (s *Sandbox) WaitUntil(description string, condition func() bool) {
	s.t.Helper()
	start := time.Now()
	for !condition() {
		elapsed := time.Since(start)
		if elapsed > timeout {
			s.t.Fatalf("timed out waiting for %s", description)
		}
		time.Sleep(min(5*time.Millisecond+elapsed/10, 250*time.Millisecond))
	}
}

func (s *Sandbox) requireNoError(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
