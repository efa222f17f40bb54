package slurmtest

import (
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

const stateDir = "/var/spool/slurmctld"

// StartResult is the outcome of starting a daemon on a configuration.
type StartResult struct {
	// Started reports whether the daemon serves requests.
	Started bool
	// Errors has the message of each "error:" line, except those that the sandbox causes.
	Errors []string
	// Fatal is the message of the "fatal:" line, if there is one.
	Fatal string
	// Log is the daemon's output.
	Log string
}

// IsClean reports whether the daemon started with no error line.
func (r StartResult) IsClean() bool { return r.Started && len(r.Errors) == 0 }

// hostErrors are caused by the test machine, not by the configuration.
var hostErrors = []string{"Configured MailProg is invalid", "Database settings not recommended values", "High latency for"}

// workerErrors are caused by running workers without cgroups or a configless fetch.
var workerErrors = []string{"for pam_slurm_adopt", "a different slurm.conf"}

func parseStartLog(log string, started bool) StartResult {
	result := StartResult{Started: started, Log: log}
	for line := range strings.Lines(log) {
		if _, message, ok := strings.Cut(line, "fatal: "); ok {
			result.Fatal = strings.TrimSpace(message)
		} else if _, message, ok := strings.Cut(line, "error: "); ok {
			result.Errors = append(result.Errors, strings.TrimSpace(message))
		}
	}
	return result.WithoutErrors(hostErrors...)
}

// WithoutErrors returns r without the errors that contain any of substrings.
func (r StartResult) WithoutErrors(substrings ...string) StartResult {
	r.Errors = slices.DeleteFunc(slices.Clone(r.Errors), func(message string) bool {
		return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(message, substring) })
	})
	return r
}

// CheckConfig starts slurmctld on an empty state directory, with the cgroup plugins unmodified, and
// stops it again. One sandbox can check any number of configurations in sequence. If config uses
// slurmdbd, that is started once and keeps its data.
func (s *Sandbox) CheckConfig(config Config) StartResult {
	s.t.Helper()
	s.controller.Stop(syscall.SIGKILL)
	s.requireNoError(os.RemoveAll(s.HostPath(stateDir)))
	result := s.launchController(s.installConfig(config, false))
	s.controller.Stop(syscall.SIGKILL)
	s.controller = nil
	return result
}

// StartController starts a controller that workers can join, and fails the test if it does not start.
// If config uses slurmdbd and StartAccounting was not called, it calls that first.
func (s *Sandbox) StartController(config Config) StartResult {
	s.t.Helper()
	result := s.RestartController(config)
	if !result.Started {
		s.t.Fatalf("slurmctld did not start: %s %q", result.Fatal, result.Errors)
	}
	return result
}

// RestartController replaces the controller, if any, and keeps its state, as the operator does on a change.
func (s *Sandbox) RestartController(config Config) StartResult {
	s.t.Helper()
	s.StopController()
	waitForWorkers := s.watchWorkerRestarts()
	lines := s.installConfig(config, true)
	result := s.launchController(lines)
	if result.Started && strings.Contains(lines.get("SlurmctldParameters", ""), "reconfig_on_restart") {
		waitForWorkers()
	}
	return result.WithoutErrors(workerErrors...)
}

// StopController shuts the controller down gracefully.
func (s *Sandbox) StopController() { s.controller.Stop(syscall.SIGTERM) }

// Reconfigure replaces the files and runs "scontrol reconfigure".
func (s *Sandbox) Reconfigure(config Config) StartResult {
	s.t.Helper()
	logOffset := len(s.controller.Log())
	waitForWorkers := s.watchWorkerRestarts()
	s.installConfig(config, true)
	if output, err := s.Run("scontrol", "reconfigure"); err != nil {
		return parseStartLog(s.controller.Log()[logOffset:]+output, false)
	}
	result := s.waitForController(logOffset)
	if result.Started {
		waitForWorkers()
	}
	return result.WithoutErrors(workerErrors...)
}

// ControllerLog returns the output of the running controller.
func (s *Sandbox) ControllerLog() string { return s.controller.Log() }

// StartBackupController starts another slurmctld on the same files and state, under the host name host.
func (s *Sandbox) StartBackupController(host string) *Daemon {
	s.t.Helper()
	return s.startDaemon(host, "", slurmUID, "slurmctld", "-D")
}

func (s *Sandbox) launchController(lines confLines) StartResult {
	s.t.Helper()
	s.requireNoError(os.MkdirAll(s.HostPath(stateDir), 0o755))
	s.requireNoError(os.Chown(s.HostPath(stateDir), slurmUID, slurmUID))
	if s.slurmdbd == nil && lines.get("AccountingStorageType", "") == "accounting_storage/slurmdbd" {
		if result := s.StartAccounting(""); !result.Started {
			s.t.Fatalf("slurmdbd did not start:\n%s", result.Log)
		}
	}
	host := "localhost"
	if hosts := lines.getAll("SlurmctldHost"); len(hosts) > 0 {
		host, _, _ = strings.Cut(hosts[0], "(")
	}
	s.controller = s.startDaemon(host, "", slurmUID, "slurmctld", "-D")
	return s.waitForController(0)
}

// waitForController waits until the controller has started or failed, and parses its log from logOffset.
func (s *Sandbox) waitForController(logOffset int) StartResult {
	s.t.Helper()
	started := false
	s.WaitUntil("slurmctld to start or fail", func() bool {
		// Slurm retries a missing file for a minute before it exits.
		if s.controller.hasExited() || strings.Contains(s.controller.Log()[logOffset:], "retrying in 1sec") {
			return true
		}
		// The port opens early, but requests are served only after all plugins have loaded.
		if s.isListening(s.readControllerPort()) {
			output, _ := s.Run("scontrol", "ping") // it fails while a backup is down
			started = strings.Contains(output, " is UP")
		}
		return started
	})
	return parseStartLog(s.controller.Log()[logOffset:], started)
}

func (s *Sandbox) readControllerPort() string {
	ports := splitConf(string(testkit.ReadFile(s.t, s.HostPath(confPath)))).get("SlurmctldPort", "6817")
	firstPort, _, _ := strings.Cut(ports, "-")
	return firstPort
}
