// Package jobfit determines, without a running Slurm, whether a job can ever start on a cluster.
//
// [Check] parses the job as sbatch does, runs the cluster's submit script on it, and applies the
// checks of slurmctld and the declared account and QOS limits. It assumes an idle cluster with
// every node set at its maximum size. All functions are pure and safe for concurrent use.
package jobfit

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Job is one sbatch invocation. Every field is optional. Options override
// the #SBATCH lines of Script, and Request overrides both.
type Job struct {
	// Script is the batch script. It is omitted if Data is nil.
	Script slurmconfig.File
	// Options are sbatch's arguments, without the script. ":" separates the components of a heterogeneous job.
	Options []string
	// Request applies to every component.
	Request Request
	// User submits the job. If it is empty, the limits of the user's association are not checked.
	User string
}

// Request has a field for each common sbatch option. A zero field is unset.
type Request struct {
	Partition, Account, QOS, Reservation string
	// Constraint, Licenses, GRES and Array have the syntax of --constraint, --licenses, --gres and --array.
	Constraint, Licenses, GRES, Array string
	// Nodes is the node count or, with MaxNodes, the minimum of a range.
	Nodes, MaxNodes                  int
	Tasks, TasksPerNode, CPUsPerTask int
	// GPUs is the job's total.
	GPUs, GPUsPerNode, GPUsPerTask, CPUsPerGPU int
	// GPUType applies to GPUs, GPUsPerNode and GPUsPerTask.
	GPUType                                            string
	MemoryPerNodeMiB, MemoryPerCPUMiB, MemoryPerGPUMiB int
	TemporaryDiskMiB                                   int
	// TimeLimit is rounded up to whole minutes.
	TimeLimit time.Duration
	Exclusive bool
}

// toArguments converts r to sbatch options, so that both forms pass through the same checks.
func (r *Request) toArguments() (arguments []argument) {
	var nodes, timeLimit any = r.Nodes, min(r.TimeLimit, 0) // a negative limit is passed on, to be rejected
	if r.MaxNodes != 0 {
		nodes = fmt.Sprintf("%d-%d", cmp.Or(r.Nodes, 1), r.MaxNodes)
	}
	if r.TimeLimit > 0 {
		timeLimit = int((r.TimeLimit-1)/time.Minute + 1)
	}
	for _, option := range []struct {
		name  string
		value any
	}{
		{"partition", r.Partition}, {"account", r.Account}, {"qos", r.QOS}, {"reservation", r.Reservation},
		{"constraint", r.Constraint}, {"licenses", r.Licenses}, {"gres", r.GRES}, {"array", r.Array},
		{"nodes", nodes}, {"ntasks", r.Tasks}, {"ntasks-per-node", r.TasksPerNode}, {"cpus-per-task", r.CPUsPerTask},
		{"gpus", r.GPUs}, {"gpus-per-node", r.GPUsPerNode}, {"gpus-per-task", r.GPUsPerTask}, {"cpus-per-gpu", r.CPUsPerGPU},
		{"mem", r.MemoryPerNodeMiB}, {"mem-per-cpu", r.MemoryPerCPUMiB}, {"mem-per-gpu", r.MemoryPerGPUMiB},
		{"tmp", r.TemporaryDiskMiB}, {"time", timeLimit},
	} {
		prefix := "--" + option.name + "="
		if strings.HasPrefix(option.name, "gpus") && r.GPUType != "" {
			prefix += r.GPUType + ":"
		}
		if !reflect.ValueOf(option.value).IsZero() {
			arguments = append(arguments, argument{text: prefix + fmt.Sprint(option.value)})
		}
	}
	if r.Exclusive {
		arguments = append(arguments, argument{text: "--exclusive"})
	}
	return arguments
}
