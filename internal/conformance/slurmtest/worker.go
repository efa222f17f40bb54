package slurmtest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"syscall"
)

const (
	firstWorkerPort   = 20000
	terminatingReason = "slurm-operator: Pod is terminating"
	nullDevice        = 1<<8 | 3
)

// AddWorkers starts "slurmd -Z --conf nodeConf" under each host name in names, and waits until all
// have registered. nodeConf is what the operator passes, so Features starts with the node set's name.
// Each GPU in Gres gets a null device, which replaces autodetection.
func (s *Sandbox) AddWorkers(nodeConf string, names ...string) {
	s.t.Helper()
	s.requireProgram("slurmd")
	for _, name := range names {
		if s.workers[name] != nil {
			s.t.Fatalf("worker %s is already running", name)
		}
		// The controller stores the port in the node's record, so a restarted worker must reuse it.
		if s.workerPorts[name] == 0 {
			s.workerPorts[name] = firstWorkerPort + len(s.workerPorts)
		}
		gresPath := "/run/gres/" + name + ".conf"
		s.WriteFile(gresPath, s.createFakeGPUs(nodeConf))
		setupScript := "for dir in /var/spool/slurmd /run/slurm /var/log/slurm; do mount -t tmpfs -o mode=755 none $dir; done; " +
			"mount --bind " + gresPath + " " + confDir + "gres.conf"
		s.workers[name] = s.startDaemon(name, setupScript, 0, "slurmd", "-D", "-Z", "--conf", fmt.Sprint(nodeConf, " Port=", s.workerPorts[name]))
	}
	for _, name := range names {
		s.WaitUntil("worker "+name+" to register", func() bool {
			if worker := s.workers[name]; worker.hasExited() {
				s.t.Fatalf("worker %s exited:\n%s", name, worker.logTail())
			}
			output, err := s.Run("scontrol", "show", "node", name)
			return err == nil && !strings.Contains(output, terminatingReason) && !strings.Contains(output, "SlurmdStartTime=None")
		})
	}
}

// watchWorkerRestarts returns a function that waits until each worker has restarted, which is how
// Slurm reconfigures one.
func (s *Sandbox) watchWorkerRestarts() (wait func()) {
	logOffsets := map[*Daemon]int{}
	for _, worker := range s.workers {
		logOffsets[worker] = len(worker.Log())
	}
	return func() {
		for worker, offset := range logOffsets {
			s.WaitUntil("a worker to reconfigure", func() bool {
				return worker.hasExited() || strings.Contains(worker.Log()[offset:], "slurmd started on")
			})
		}
	}
}

// RemoveWorker terminates a worker as its pod would: the preStop hook marks the node down, and all
// its processes are killed. The node's record remains.
func (s *Sandbox) RemoveWorker(name string) {
	s.t.Helper()
	reason := s.MustRun("sinfo", "--noheader", "--list-reasons", "--nodes="+name, "--format=%E") // the hook keeps an existing reason
	// The kill comes first: under ReturnToService=2, a later reply of the worker would mark its node idle again.
	s.KillWorker(name)
	s.MustRun("scontrol", "update", "nodename="+name, "state=down", "reason="+cmp.Or(reason, terminatingReason))
}

// WorkerLog returns the output of a running worker.
func (s *Sandbox) WorkerLog(name string) string { return s.workers[name].Log() }

// createFakeGPUs creates a device for each GPU that nodeConf declares, and returns their gres.conf.
func (s *Sandbox) createFakeGPUs(nodeConf string) string {
	var gresConf strings.Builder
	deviceIndex := 0
	for gres := range strings.SplitSeq(confLines(strings.Fields(nodeConf)).get("Gres", ""), ",") {
		fields := strings.Split(gres, ":")
		if fields[0] != "gpu" {
			continue
		}
		count, err := strconv.Atoi(fields[len(fields)-1])
		s.requireNoError(err)
		for range count {
			path := fmt.Sprintf("/run/gres/nvidia%d", deviceIndex)
			deviceIndex++
			if err := syscall.Mknod(s.HostPath(path), syscall.S_IFCHR|0o666, nullDevice); !errors.Is(err, fs.ErrExist) {
				s.requireNoError(err)
			}
			gresConf.WriteString("Name=gpu File=" + path)
			if len(fields) == 3 {
				gresConf.WriteString(" Type=" + fields[1])
			}
			gresConf.WriteString("\n")
		}
	}
	return gresConf.String()
}

// KillWorker kills a worker without notifying the controller, as when its machine fails.
func (s *Sandbox) KillWorker(name string) {
	s.workers[name].Stop(syscall.SIGKILL)
	delete(s.workers, name)
}
