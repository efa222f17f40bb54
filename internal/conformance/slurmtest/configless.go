package slurmtest

import (
	"fmt"
	"strings"
)

// configlessScript hides all of the controller's files except slurm.key, and the users.
const configlessScript = `for dir in /var/spool/slurmd /run/slurm /var/log/slurm; do mount -t tmpfs -o mode=755 none $dir; done
[ ! -d /run/munge ] || mount -t tmpfs none /run/munge
mkdir /run/slurm/etc; cp /etc/slurm/slurm.key /run/slurm/etc; mount --bind /run/slurm/etc /etc/slurm
for file in passwd group; do grep -E '^(root|slurm|nobody):' /etc/$file >/run/slurm/$file; mount --bind /run/slurm/$file /etc/$file; done
unset SLURM_CONF
`

// linkPrefixScript links $prefix/etc, where a source build reads its key, to /etc/slurm.
const linkPrefixScript = `mkdir /run/slurm/prefix /run/slurm/prefix.work; ln -s /etc/slurm /run/slurm/prefix/etc
mount -t overlay -o "lowerdir=$prefix,upperdir=/run/slurm/prefix,workdir=/run/slurm/prefix.work" none "$prefix"`

// StartConfiglessWorker starts slurmd as it runs in a pod: it shares only slurm.key with the controller,
// and fetches its files from server (host:port). args are slurmd's, such as "-Z", "--conf", nodeConf.
// It does not wait for the worker to register.
func (s *Sandbox) StartConfiglessWorker(name, server string, args ...string) {
	s.t.Helper()
	host, _, _ := strings.Cut(server, ":")
	s.AddHost(host)
	setupScript := configlessScript
	if s.installation.root == "" {
		setupScript += "prefix='" + s.installation.prefix + "'\n" + linkPrefixScript
	}
	s.workers[name] = s.startDaemon(name, setupScript, 0, append([]string{"slurmd", "-D", "--conf-server", server}, args...)...)
}

// WaitForWorker waits until a worker has registered with the controller, or has failed to.
func (s *Sandbox) WaitForWorker(name string) (err error) {
	s.t.Helper()
	worker := s.workers[name]
	s.WaitUntil("worker "+name+" to register or fail", func() bool {
		if worker.hasExited() || strings.Contains(worker.Log(), "failed to load configs") || strings.Contains(s.ControllerLog(), "registered on unknown node "+name) {
			err = fmt.Errorf("worker %s did not register:\n%s", name, worker.logTail())
			return true
		}
		output, showErr := s.Run("scontrol", "show", "node", name)
		return showErr == nil && strings.Contains(worker.Log(), "slurmd started on") && !strings.Contains(output, "SlurmdStartTime=None")
	})
	return err
}
