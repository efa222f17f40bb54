package demand_test

import (
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

func parseJobsAndNodes(jobsJSON, nodesJSON string) (*demand.State, error) {
	return demand.ParseState(strings.NewReader(jobsJSON), strings.NewReader(nodesJSON), strings.NewReader(`{"licenses": [{"LicenseName": "a", "Free": 1}]}`))
}

func TestParseState(t *testing.T) {
	state, err := parseJobsAndNodes("\uFEFF"+`{"last_update": {"set": true, "number": 60}, "errors": [], "jobs": [{"job_id": 7, "name": "`+"\xff"+`",
		"cpus": {"set": true, "infinite": false, "number": 4}, "time_limit": {"set": false, "infinite": true, "number": 9}, "tasks": 2, "priority": null}]}`, `{"nodes": []}`)
	if err != nil {
		t.Fatal(err)
	}
	if j := state.Jobs[0]; state.Time.Unix() != 60 || j.ID != 7 || j.CPUs != 4 || j.TimeLimit != 0 || j.Tasks != 2 {
		t.Errorf("got %+v", state)
	}
}

func TestFailedResponseIsNotAnEmptyQueue(t *testing.T) {
	for _, response := range []string{
		"", "{}", "[]", `{"jobs": null}`, `{"jobs": [`, `{"jobs": [{"cpus": "4"}]}`, "Authentication failure",
		`{"jobs": [], "errors": [{"error": "Unable to contact slurm controller"}]}`,
	} {
		if _, err := parseJobsAndNodes(response, `{"nodes": []}`); err == nil || !strings.HasPrefix(err.Error(), "jobs: ") {
			t.Errorf("%q: got the error %v", response, err)
		}
	}
}

func FuzzCompute(f *testing.F) {
	const pending = `{"last_update": 9000, "jobs": [{"job_id": 1, "job_state": ["PENDING"], "eligible_time": 1, `
	const nodes = `{"nodes": [{"name": "std-1", "features": ["std"], "state": ["MIXED"], "alloc_cpus": 1, "gres_used": "gpu:(null):1(IDX:0)", "slurmd_start_time": 5}]}`
	for _, fields := range []string{
		`"partition": "batch,short", "features": "[std*1&mem*2]", "tres_req_str": "node=3,mem=1.5G", "licenses": "a:1|b", "memory_per_node": 9`,
		`"partition": "accel", "tres_per_job": "gres/gpu:h100:3", "tasks_per_tres": 2, "cpus_per_tres": "gres/gpu:2", "het_job_id": 1, "memory_per_tres": "gres/gpu:9"`,
		`"partition": "batch", "array_task_string": "1-9:2%3", "array_max_tasks": 3, "required_nodes": "std-[1-2]", "excluded_nodes": "mem-0", "tres_per_task": "gres/nvme=1"`,
		`"partition": "batch", "tasks": 9223372036854775807, "cpus_per_task": 65534, "flags": ["EXACT_TASK_COUNT_REQUESTED"], "node_count": -1, "memory_per_cpu": 1`,
	} {
		f.Add(pending+fields+"}]}", nodes)
	}
	spec := buildSpec(f, testBlock)
	f.Fuzz(func(t *testing.T, jobsJSON, nodesJSON string) {
		state, err := parseJobsAndNodes(jobsJSON, nodesJSON)
		if err != nil {
			return
		}
		for i, set := range mustCompute(t, spec, state).NodeSets {
			if set.Replicas < min(set.BusyWorkers, spec.Sets[i].MaxNodes) || set.Replicas > spec.Sets[i].MaxNodes {
				t.Errorf("%+v is outside the bounds of its node set", set)
			}
		}
	})
}
