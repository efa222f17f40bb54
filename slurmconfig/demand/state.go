package demand

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"math"
	"time"
)

// State is a snapshot of Slurm. Its types have the fields of data format v0.0.44 that affect demand.
type State struct {
	// Time is when Slurm produced the snapshot.
	Time     time.Time
	Jobs     []Job
	Nodes    []Node
	Licenses []License
}

// Job is a job record. Times are Unix times, and memory is in MiB.
type Job struct {
	ID        int      `json:"job_id"`
	State     []string `json:"job_state"`
	Reason    string   `json:"state_reason"`
	Flags     []string `json:"flags"`
	Priority  Number   `json:"priority"`
	Hold      bool     `json:"hold"`
	User      string   `json:"user_name"`
	Account   string   `json:"account"`
	QOS       string   `json:"qos"`
	Partition string   `json:"partition"`

	Dependency string `json:"dependency"`
	// EligibleTime is the begin time, or the time at which the job became eligible.
	EligibleTime Number `json:"eligible_time"`
	EndTime      Number `json:"end_time"`
	// TimeLimit is in minutes.
	TimeLimit   Number `json:"time_limit"`
	TimeMinimum Number `json:"time_minimum"`
	Reservation string `json:"resv_name"`
	Licenses    string `json:"licenses"`

	ArrayJobID    Number `json:"array_job_id"`
	ArrayTasks    string `json:"array_task_string"`
	ArrayMaxTasks Number `json:"array_max_tasks"`
	HetJobID      Number `json:"het_job_id"`

	// NodeCount is Slurm's estimate for a pending job. The minimum is in RequestedTRES.
	NodeCount      Number `json:"node_count"`
	MaxNodes       Number `json:"max_nodes"`
	CPUs           Number `json:"cpus"`
	CPUsPerTask    Number `json:"cpus_per_task"`
	MinCPUsPerNode Number `json:"minimum_cpus_per_node"`
	Tasks          Number `json:"tasks"`
	TasksPerNode   Number `json:"tasks_per_node"`
	TasksPerSocket Number `json:"tasks_per_socket"`
	TasksPerGPU    Number `json:"tasks_per_tres"`
	// If MemoryPerCPU, MemoryPerNode and MemoryPerTRES are all zero, the job uses all of a node's memory.
	MemoryPerCPU  Number   `json:"memory_per_cpu"`
	MemoryPerNode Number   `json:"memory_per_node"`
	MemoryPerTRES string   `json:"memory_per_tres"`
	CPUsPerTRES   string   `json:"cpus_per_tres"`
	TRESPerJob    string   `json:"tres_per_job"`
	TRESPerNode   string   `json:"tres_per_node"`
	TRESPerSocket string   `json:"tres_per_socket"`
	TRESPerTask   string   `json:"tres_per_task"`
	RequestedTRES string   `json:"tres_req_str"`
	AllocatedTRES string   `json:"tres_alloc_str"`
	Shared        []string `json:"shared"`
	Features      string   `json:"features"`
	RequiredNodes string   `json:"required_nodes"`
	ExcludedNodes string   `json:"excluded_nodes"`
	// Nodes is the hostlist of the job's allocation.
	Nodes string `json:"nodes"`
}

// Node is a node record. Times are Unix times, and memory is in MiB.
type Node struct {
	Name            string   `json:"name"`
	State           []string `json:"state"`
	Reason          string   `json:"reason"`
	Features        []string `json:"features"`
	Owner           string   `json:"owner"`
	Reservation     string   `json:"reservation"`
	CPUs            Number   `json:"effective_cpus"`
	Memory          Number   `json:"real_memory"`
	AllocatedCPUs   Number   `json:"alloc_cpus"`
	AllocatedMemory Number   `json:"alloc_memory"`
	UsedGRES        string   `json:"gres_used"`
	StartTime       Number   `json:"slurmd_start_time"`
	LastBusy        Number   `json:"last_busy"`
}

// License is the state of one license.
type License struct {
	Name string `json:"LicenseName"`
	Free Number `json:"Free"`
}

// Number is an integer that Slurm writes either bare or as an object with the members set, infinite
// and number. A value that is unset or infinite is 0.
type Number int64

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (n *Number) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var value struct {
		Set    bool  `json:"set"`
		Number int64 `json:"number"`
	}
	if decoder.PeekKind() != '{' {
		return json.UnmarshalDecode(decoder, (*int64)(n))
	}
	err := json.UnmarshalDecode(decoder, &value)
	if *n = 0; value.Set {
		*n = Number(value.Number)
	}
	return err
}

// toCount clamps n to a range in which the product of two counts cannot overflow.
func (n Number) toCount() int { return int(min(max(n, 0), math.MaxInt32)) }

// response is the envelope of all three documents. A list is nil if its member is missing.
type response struct {
	Jobs       *[]Job     `json:"jobs"`
	Nodes      *[]Node    `json:"nodes"`
	Licenses   *[]License `json:"licenses"`
	LastUpdate Number     `json:"last_update"`
	Errors     []struct {
		Description string `json:"description"`
		Error       string `json:"error"`
	} `json:"errors"`
}

// ParseState reads the responses of slurmrestd's jobs, nodes and licenses endpoints in data format
// v0.0.44, which "scontrol --json=v0.0.44 show" also prints. A response that reports an error or has
// no list is rejected, because it would otherwise count as an empty queue.
func ParseState(jobs, nodes, licenses io.Reader) (*State, error) {
	var jobsResponse, nodesResponse, licensesResponse response
	err := errors.Join(
		jobsResponse.decode("jobs", jobs, func() bool { return jobsResponse.Jobs != nil }),
		nodesResponse.decode("nodes", nodes, func() bool { return nodesResponse.Nodes != nil }),
		licensesResponse.decode("licenses", licenses, func() bool { return licensesResponse.Licenses != nil }),
	)
	if err != nil {
		return nil, err
	}
	return &State{
		Time: time.Unix(int64(max(jobsResponse.LastUpdate, nodesResponse.LastUpdate)), 0).UTC(),
		Jobs: *jobsResponse.Jobs, Nodes: *nodesResponse.Nodes, Licenses: *licensesResponse.Licenses,
	}, nil
}

func (r *response) decode(listName string, reader io.Reader, hasList func() bool) error {
	if reader == nil {
		return fmt.Errorf("%s: the reader is nil", listName)
	}
	buffered := bufio.NewReader(reader)
	if prefix, _ := buffered.Peek(len(byteOrderMark)); string(prefix) == byteOrderMark {
		_, _ = buffered.Discard(len(byteOrderMark)) // cannot fail after Peek
	}
	// Job names and comments are arbitrary bytes, and one of them must not fail the whole snapshot.
	if err := json.UnmarshalRead(buffered, r, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err != nil {
		return fmt.Errorf("%s: not valid JSON of data format v0.0.44: %w", listName, err)
	}
	if len(r.Errors) > 0 {
		return fmt.Errorf("%s: Slurm reported an error: %s: %s", listName, r.Errors[0].Error, r.Errors[0].Description)
	}
	if !hasList() {
		return fmt.Errorf("%[1]s: the member %[1]q is missing; use the output of scontrol --json=v0.0.44 show %[1]s", listName)
	}
	return nil
}

const byteOrderMark = "\uFEFF"
