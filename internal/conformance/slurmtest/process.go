package slurmtest

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// WorkDir is the working directory of commands and jobs. Every user and worker can write to it.
const WorkDir = "/run/work"

// callInNamespaces calls f on a thread that has joined the sandbox, so that the sockets and processes
// that f creates belong to it. The thread stays locked, which makes Go discard it afterwards.
func (s *Sandbox) callInNamespaces(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		result <- func() error {
			if err := unix.Unshare(unix.CLONE_FS); err != nil {
				return err
			}
			for _, kind := range []string{"net", "uts", "pid", "mnt"} {
				fd, err := unix.Open(fmt.Sprintf("/proc/%d/ns/%s", s.init.Process.Pid, kind), unix.O_RDONLY|unix.O_CLOEXEC, 0)
				if err != nil {
					return err
				}
				err = unix.Setns(fd, 0)
				_ = unix.Close(fd)
				if err != nil {
					return fmt.Errorf("joining the %s namespace: %w", kind, err)
				}
			}
			return f()
		}()
	}()
	return <-result
}

// newCommand uses env(1), which searches the sandbox's PATH and accepts leading NAME=value arguments.
func (s *Sandbox) newCommand(ctx context.Context, uid uint32, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/usr/bin/env", args...)
	cmd.Env = []string{"PATH=" + s.installation.searchPath(), "SLURM_CONF=" + confPath, "HOME=" + WorkDir, "TZ=UTC"}
	cmd.Dir = WorkDir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	cmd.WaitDelay = time.Second
	return cmd
}

// Run runs a command as root inside the sandbox, and returns its combined output.
// Slurm's commands are on its PATH and find the cluster, so a script works too: Run("sh", "-c", script).
// Leading NAME=value arguments set the environment. The test's temporary directories are visible.
func (s *Sandbox) Run(args ...string) (string, error) { return s.RunAs("root", args...) }

// RunAs is Run for the user slurm or nobody, or one created by AddUser.
func (s *Sandbox) RunAs(user string, args ...string) (string, error) {
	uid, exists := s.uids[user]
	if !exists {
		return "", fmt.Errorf("the sandbox has no user %q", user)
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	var output bytes.Buffer
	cmd := s.newCommand(ctx, uid, args)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := s.callInNamespaces(cmd.Start); err != nil {
		return "", err
	}
	err := cmd.Wait()
	return output.String(), err
}

// MustRun is Run, but fails the test on an error. It trims the whitespace around the output.
func (s *Sandbox) MustRun(args ...string) string {
	s.t.Helper()
	output, err := s.Run(args...)
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(output)
}

// A Daemon is a long-running process, with its combined output.
type Daemon struct {
	cmd    *exec.Cmd
	done   chan struct{}
	mutex  sync.Mutex
	output bytes.Buffer
}

// startDaemon starts a process with its own host name and process table, as a pod has, so that killing
// it also kills its descendants. The shell commands in setupScript run first, as root.
func (s *Sandbox) startDaemon(host, setupScript string, uid uint32, args ...string) *Daemon {
	s.t.Helper()
	s.AddHost(host)
	const script = `set -e; mount -t proc proc /proc; echo "$1" >/proc/sys/kernel/hostname; eval "$2"; id=$3; shift 3
setpriv --reuid="$id" --regid="$id" --clear-groups "$@"; exit`
	d := &Daemon{done: make(chan struct{})}
	d.cmd = s.newCommand(context.Background(), 0, append([]string{
		"unshare", "--mount", "--uts", "--pid", "--kill-child", "bash", "-c", script, "pod", host, setupScript, fmt.Sprint(uid),
	}, args...))
	d.cmd.SysProcAttr.Setpgid = true
	d.cmd.Stdout, d.cmd.Stderr = d, d
	s.requireNoError(s.callInNamespaces(d.cmd.Start))
	go func() {
		_ = d.cmd.Wait() // the log has the cause
		// Only the wrapper has exited. Its descendants may still have their ports open.
		for syscall.Kill(-d.cmd.Process.Pid, 0) == nil {
			time.Sleep(time.Millisecond)
		}
		close(d.done)
	}()
	return d
}

// Write appends to the log.
func (d *Daemon) Write(p []byte) (int, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.output.Write(p)
}

// Log returns the daemon's output so far.
func (d *Daemon) Log() string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.output.String()
}

func (d *Daemon) logTail() string {
	lines := strings.Split(d.Log(), "\n")
	return strings.Join(lines[max(0, len(lines)-30):], "\n")
}

func (d *Daemon) hasExited() bool {
	select {
	case <-d.done:
		return true
	default:
		return false
	}
}

// Stop sends signal to the daemon's process group, and waits until it has exited.
func (d *Daemon) Stop(signal syscall.Signal) {
	if d == nil || d.hasExited() {
		return
	}
	_ = syscall.Kill(-d.cmd.Process.Pid, signal) // it may just have exited
	select {
	case <-d.done:
	case <-time.After(timeout):
		d.Stop(syscall.SIGKILL)
	}
}
