package slurmtest

import (
	"crypto/rand"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Pod is a client's container, as Kubernetes would set it up.
type Pod struct {
	// Files are mounted in /etc/slurm, beside the cluster's slurm.key.
	Files map[string]string
	// Env has NAME=value entries.
	Env     []string
	Command []string
	// UID runs the command, and the group with the same ID owns the files.
	UID int
}

// podScript hides the daemons' sockets, so that the pod must authenticate with its own key.
const podScript = `set -e
files=$1 uid=$2; shift 2; cd /
mount -t proc proc /proc
cp /etc/slurm/slurm.key "$files"; chown -R "0:$uid" "$files"; chmod 440 "$files"/*
mount --bind -o ro "$files" /etc/slurm
mount -t tmpfs -o mode=755 none /run; mkdir -m 777 /run/slurm
exec setpriv --reuid="$uid" --regid="$uid" --clear-groups env "$@"`

// RunPod runs pod to completion, and returns its combined output.
func (s *Sandbox) RunPod(pod Pod) (string, error) {
	directory := "/var/spool/pod-" + strings.ToLower(rand.Text())
	if err := os.Mkdir(s.HostPath(directory), 0o755); err != nil {
		return "", err
	}
	for name, content := range pod.Files {
		if name == "slurm.conf" {
			content = splitConf(content).redirectLogs().String()
		}
		if err := os.WriteFile(s.HostPath(directory+"/"+name), []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	wrapper := []string{"unshare", "--mount", "--pid", "--kill-child", "bash", "-c", podScript, "pod", directory, strconv.Itoa(pod.UID)}
	return s.Run(slices.Concat(wrapper, pod.Env, pod.Command)...)
}
