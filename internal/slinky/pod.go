package slinky

import "strings"

// Pod lists what the operator and the chart add to a pod. A value with the same name replaces theirs.
type Pod struct {
	Volumes []string
	// MountPaths and Variables are those of the daemon's container.
	MountPaths, Variables []string
}

// DescribePod returns the additions to the pod whose main container has that name, as the operator's internal/builder makes them.
func DescribePod(container string) Pod {
	switch container {
	case "slurmd":
		return Pod{[]string{"slurm-etc", "slurm-logfile", "slurmd-spool", "dcgm-job-mapping"}, []string{"/etc/slurm", "/var/log/slurm"}, []string{"POD_TOPOLOGY"}}
	case "slurmctld":
		return Pod{[]string{"slurm-etc", "slurm-logfile", "run", "slurm-authsocket", "statesave"}, []string{"/etc/slurm", "/run", "/run/slurmctld", "/var/log/slurm"}, nil}
	case "slurmrestd":
		return Pod{[]string{"slurm-etc"}, []string{"/etc/slurm"}, []string{"SLURM_JWT"}}
	case "slurmdbd":
		return Pod{[]string{"slurm-etc", "run"}, []string{"/etc/slurm", "/run"}, nil}
	}
	return Pod{
		[]string{"slurm-etc", "sackd-dir", "slurm-config", "ssh-host-keys", "ssh-config", "sssd-conf"},
		[]string{"/etc/slurm", "/run/slurm", "/root/.ssh/authorized_keys"}, []string{"SACKD_OPTIONS"},
	}
}

// IsOperatorLabel reports whether the operator or the chart sets the pod label key.
func IsOperatorLabel(key string) bool {
	switch domain, name, _ := strings.Cut(key, "/"); domain {
	case "app.kubernetes.io":
		return name == "name" || name == "instance" || name == "component" || name == "part-of" || name == "managed-by"
	default:
		return strings.HasSuffix(domain, "slinky.slurm.net")
	}
}
