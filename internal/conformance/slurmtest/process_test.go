package slurmtest

import (
	"strings"
	"syscall"
	"testing"
)

// A process that outlived Stop would keep its port open, and the next daemon would appear to be listening.
func TestStopWaitsForAllProcesses(t *testing.T) {
	t.Parallel()
	s := New(t)
	for range 20 {
		// Its output closes first, and its memory delays its exit.
		daemon := s.startDaemon("localhost", "", 0, "bash", "-c", `printf -v big %20000000s; echo ready; exec >&- 2>&-; sleep 100; exit`)
		s.WaitUntil("the daemon to start", func() bool { return strings.Contains(daemon.Log(), "ready") })
		daemon.Stop(syscall.SIGKILL)
		if syscall.Kill(-daemon.cmd.Process.Pid, 0) == nil {
			t.Fatal("a process of the daemon is still running")
		}
	}
}
