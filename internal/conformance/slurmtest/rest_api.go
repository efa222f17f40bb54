package slurmtest

import "strings"

// StartDaemon starts a long-running command as user. Leading NAME=value arguments set the environment.
// It runs until it is stopped, or the test ends.
func (s *Sandbox) StartDaemon(user string, args ...string) *Daemon {
	s.t.Helper()
	return s.startDaemon("localhost", "", s.uids[user], append([]string{"env"}, args...)...)
}

// StartRESTAPI starts slurmrestd on port 6820 as the operator does, and waits until it listens.
// env has additional NAME=value entries.
func (s *Sandbox) StartRESTAPI(env ...string) *Daemon {
	s.t.Helper()
	s.requireProgram("slurmrestd")
	args := strings.Fields("SLURM_JWT=daemon SLURMRESTD_SECURITY=disable_unshare_files,disable_unshare_sysv slurmrestd 127.0.0.1:6820")
	if s.slurmdbd == nil {
		args = append(args, "-s", "openapi/slurmctld")
	}
	daemon := s.StartDaemon("nobody", append(env, args...)...)
	s.WaitUntil("slurmrestd to start", func() bool {
		if daemon.hasExited() {
			s.t.Fatalf("slurmrestd exited:\n%s", daemon.logTail())
		}
		return s.isListening("6820")
	})
	return daemon
}
