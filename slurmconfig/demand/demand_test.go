package demand_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

const testBlock = `
node_sets:
  std: {cpu: 8, memory: 32Gi, max_nodes: 6}
  mem: {cpu: 8, memory: 128Gi, max_nodes: 4, weight: 100, features: [bigmem], gres: {nvme: 2}}
  a10g: {node_pool: gpu, cpu: 8, gpus: 1, gpu_type: a10g}
  h100: {node_pool: gpu, cpu: 8, gpus: 4, gpu_type: h100, weight: 10}
partitions:
  cpu: {enabled: false}
  gpu: {enabled: false}
  batch: {node_sets: [mem, std], default: true}
  short: {node_sets: [std], max_time: "60"}
  large: {node_sets: [mem]}
  accel: {node_sets: [a10g, h100]}
`

// buildSpec returns the spec of a block after a round trip through JSON, as the exporter gets it.
func buildSpec(t testing.TB, block string) (spec demand.Spec) {
	t.Helper()
	document, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte(block)})
	cluster, diagnostics := document.Normalize(slurmconfig.Environment{})
	if err := diagnostics.Err(); err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(cluster.BuildDemandSpec())
	if err == nil {
		err = json.Unmarshal(data, &spec)
	}
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func mustCompute(t testing.TB, spec demand.Spec, state *demand.State) demand.Result {
	t.Helper()
	result, err := demand.Compute(spec, state, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

const (
	now    = 1_000_000
	minute = 60
)

type (
	job  = demand.Job
	node = demand.Node
	jobs = []demand.Job
)

// buildState fills in the defaults of Slurm's records: a pending one-CPU job in batch, and an idle node.
func buildState(jobList []job, nodeList []node) *demand.State {
	state := &demand.State{
		Time: time.Unix(now, 0), Jobs: slices.Clone(jobList), Nodes: slices.Clone(nodeList),
		Licenses: []demand.License{{Name: "solver", Free: 2}, {Name: "mesher", Free: 1}},
	}
	for i := range state.Jobs {
		j := &state.Jobs[i]
		if j.ID = i + 1; j.State == nil {
			j.State = []string{"PENDING"}
		}
		if j.Partition == "" {
			j.Partition = "batch"
		}
		if j.MemoryPerCPU == 0 && j.MemoryPerNode == 0 {
			j.MemoryPerCPU = 1000
		}
		if j.Tasks > 0 {
			j.Flags, j.CPUs = append(j.Flags, "EXACT_TASK_COUNT_REQUESTED"), j.Tasks*max(j.CPUsPerTask, 1)
		}
	}
	for i := range state.Nodes {
		n := &state.Nodes[i]
		if n.State == nil {
			n.State = []string{"IDLE"}
		}
		if n.Features == nil {
			set, _, _ := strings.Cut(n.Name, "-")
			n.Features = []string{set}
		}
		if n.StartTime == 0 {
			n.StartTime = now - 60*minute
		}
	}
	return state
}

func formatReplicas(result demand.Result) string {
	var counts []string
	for _, set := range result.NodeSets {
		if set.Replicas > 0 {
			counts = append(counts, fmt.Sprint(set.Name, "=", set.Replicas))
		}
	}
	return strings.Join(counts, " ")
}

type demandCase struct {
	jobs     []job
	nodes    []node
	expected string
}

func runCases(t *testing.T, block string, cases map[string]demandCase) {
	t.Helper()
	spec := buildSpec(t, block)
	for name, test := range cases {
		if actual := formatReplicas(mustCompute(t, spec, buildState(test.jobs, test.nodes))); actual != test.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, test.expected)
		}
	}
}

var (
	exclusive = []string{"none"}
	running   = []string{"RUNNING"}
)

func repeat(count int, j job) []job { return slices.Repeat([]job{j}, count) }

func TestPacking(t *testing.T) {
	runCases(t, testBlock, map[string]demandCase{
		"no job":                  {nil, []node{{Name: "std-0"}}, ""},
		"jobs share a node":       {repeat(9, job{CPUsPerTask: 2}), nil, "std=3"},
		"memory limits sharing":   {repeat(4, job{MemoryPerNode: 12000}), nil, "std=2"},
		"all memory":              {repeat(2, job{MemoryPerCPU: -1}), nil, "std=2"},
		"memory per CPU":          {jobs{{Tasks: 4, MaxNodes: 2, MemoryPerCPU: 12000}}, nil, "std=2"},
		"tasks fill nodes":        {jobs{{Tasks: 20, MaxNodes: 3}, {Tasks: 4, MaxNodes: 1}}, nil, "std=3"},
		"tasks stay on max_nodes": {jobs{{}, {Tasks: 8, MaxNodes: 1}, {Tasks: 7, MaxNodes: 1}}, nil, "std=2"},
		"multi-node jobs share":   {repeat(8, job{NodeCount: 3}), nil, "std=3"},
		"node range":              {jobs{{NodeCount: 5, MaxNodes: 5, RequestedTRES: "node=3"}}, nil, "std=3"},
		"overflow to next weight": {repeat(8, job{Shared: exclusive}), nil, "std=6 mem=2"},
		"job spans sets":          {jobs{{NodeCount: 7}}, nil, "std=6 mem=1"},
		"above max_nodes":         {repeat(50, job{Shared: exclusive}), nil, "std=6 mem=4"},
		"large memory":            {jobs{{MemoryPerNode: 100000}}, nil, "mem=1"},
		"constraint":              {jobs{{Features: "bigmem"}, {}}, nil, "std=1 mem=1"},
		"matching OR":             {jobs{{Features: "[mem|std]", NodeCount: 2}}, nil, "std=2"},
		"feature counts":          {jobs{{Features: "[std*1&mem*2]", NodeCount: 3}}, nil, "std=1 mem=2"},
		"one feature count":       {jobs{{Features: "bigmem*1", NodeCount: 3}}, nil, "std=2 mem=1"},
		"GRES":                    {repeat(3, job{TRESPerNode: "gres/nvme:1"}), nil, "mem=2"},
		"used GRES":               {jobs{{TRESPerNode: "gres/nvme:1"}}, []node{{Name: "mem-0", AllocatedCPUs: 1, UsedGRES: "nvme:2"}}, "mem=2"},
		"untyped GPUs":            {jobs{{Partition: "accel", TRESPerJob: "gres/gpu:2", MaxNodes: 2}}, nil, "a10g=2"},
		"GPU type":                {repeat(5, job{Partition: "accel", TRESPerJob: "gres/gpu:h100:1"}), nil, "h100=2"},
		"GPUs per node":           {jobs{{Partition: "accel", TRESPerNode: "gres/gpu:2", NodeCount: 2}}, nil, "h100=2"},
		"GPUs per task":           {jobs{{Partition: "accel", TRESPerTask: "gres/gpu:h100=1", Tasks: 6, MaxNodes: 2}}, nil, "h100=2"},
		"CPUs per GPU":            {repeat(2, job{Partition: "accel", TRESPerJob: "gres/gpu:h100:1", CPUsPerTRES: "gres/gpu:5"}), nil, "h100=2"},
		"used GPUs": {jobs{{Partition: "accel", TRESPerJob: "gres/gpu:h100:3", MaxNodes: 1}},
			[]node{{Name: "h100-0", AllocatedCPUs: 1, UsedGRES: "gpu:h100:2(IDX:0,2)"}}, "h100=2"},
		"several partitions":      {jobs{{Partition: "large,short"}}, nil, "std=1"},
		"partition time limit":    {jobs{{Partition: "large,short", TimeLimit: 61}}, nil, "mem=1"},
		"registered worker first": {jobs{{Partition: "short,large"}}, []node{{Name: "mem-0", AllocatedCPUs: 1}}, "mem=1"},
		"unmanaged partition":     {jobs{{Partition: "lab"}}, nil, ""},
		"components do not share": {jobs{{HetJobID: 1, NodeCount: 2}, {HetJobID: 1}}, nil, "std=3"},
		"nodelist":                {jobs{{RequiredNodes: "std-2"}}, nil, "std=3"},
		"nodelist of busy worker": {jobs{{RequiredNodes: "std-2"}}, []node{{Name: "std-2", AllocatedCPUs: 8}}, "std=1"},
		"exclude":                 {jobs{{ExcludedNodes: "std-[0-1]"}}, nil, "std=3"},
		"exclude a whole set":     {jobs{{ExcludedNodes: "std-[0-5]"}}, nil, "mem=1"},
		"waits for a busy worker": {jobs{{Partition: "short", NodeCount: 6, Shared: exclusive}}, []node{{Name: "std-0", AllocatedCPUs: 1}}, "std=6"},
		"priority order":          {jobs{{Shared: exclusive, NodeCount: 4, Priority: 1}, {Partition: "short", Shared: exclusive, NodeCount: 4, Priority: 2}}, nil, "std=6 mem=2"},
	})
}

func TestEligibility(t *testing.T) {
	runCases(t, testBlock, map[string]demandCase{
		"held":                      {jobs{{Hold: true}}, nil, ""},
		"finished":                  {jobs{{State: []string{"COMPLETED"}}}, nil, ""},
		"dependency":                {jobs{{Reason: "Dependency"}}, nil, ""},
		"dependency without reason": {jobs{{Dependency: "afterok:7(unfulfilled)", Flags: []string{"DEPENDENT"}}}, nil, ""},
		"begin time":                {jobs{{Reason: "BeginTime", EligibleTime: now + 6*minute}}, nil, ""},
		"imminent begin time":       {jobs{{Reason: "BeginTime", EligibleTime: now + 4*minute}}, nil, "std=1"},
		"future reservation":        {jobs{{Reason: "Reservation"}}, nil, ""},
		"limit reason":              {jobs{{Reason: "QOSMaxJobsPerUserLimit"}, {Reason: "AssocGrpCpuLimit"}}, nil, ""},
		"reason of one partition":   {jobs{{Reason: "PartitionDown", Partition: "short,batch"}}, nil, "std=1"},
		"unknown reason":            {jobs{{Reason: "NewReason"}}, nil, "std=1"},
		"one held component":        {jobs{{HetJobID: 1}, {HetJobID: 1, Hold: true}}, nil, ""},
		"array":                     {jobs{{ArrayJobID: 1, ArrayTasks: "1-3,10-34:2"}}, nil, "std=2"},
		"truncated array":           {jobs{{ArrayJobID: 1, ArrayTasks: "1,3,4,..."}}, nil, "std=6 mem=4"},
		"array limit":               {jobs{{ArrayJobID: 1, ArrayTasks: "1-99%3", ArrayMaxTasks: 3, Shared: exclusive}}, nil, "std=3"},
		"array limit counts running tasks": {jobs{{ArrayJobID: 1, ArrayTasks: "2-99%2", ArrayMaxTasks: 2, Shared: exclusive}, {ArrayJobID: 1, State: running, Nodes: "std-0"}},
			[]node{{Name: "std-0", AllocatedCPUs: 8}}, "std=2"},
		"licenses":            {repeat(5, job{Licenses: "solver", Shared: exclusive}), nil, "std=2"},
		"license count":       {repeat(5, job{Licenses: "solver:2,mesher", Shared: exclusive}), nil, "std=1"},
		"license alternative": {repeat(5, job{Licenses: "solver|mesher", Shared: exclusive}), nil, "std=3"},
	})
}

func TestWorkerStates(t *testing.T) {
	oneJob := jobs{{}}
	runCases(t, testBlock, map[string]demandCase{
		"busy workers stay":    {nil, []node{{Name: "std-3", AllocatedCPUs: 1}, {Name: "std-0"}}, "std=1"},
		"suspended job":        {jobs{{State: []string{"SUSPENDED"}, Nodes: "std-[0-1]"}}, []node{{Name: "std-0"}, {Name: "std-1"}}, "std=2"},
		"free CPUs are used":   {oneJob, []node{{Name: "std-0", AllocatedCPUs: 7}}, "std=1"},
		"drained":              {oneJob, []node{{Name: "std-0", State: []string{"IDLE", "DRAIN"}}}, "std=2"},
		"drained without jobs": {nil, []node{{Name: "std-0", State: []string{"IDLE", "DRAIN"}}}, ""},
		"degraded":             {oneJob, []node{{Name: "std-0", State: []string{"IDLE", "DEGRADED"}}}, "std=2"},
		"not responding":       {oneJob, []node{{Name: "std-0", State: []string{"DOWN", "NOT_RESPONDING"}}}, "std=2"},
		"never registered":     {oneJob, []node{{Name: "std-0", StartTime: -1}}, "std=2"},
		"deleted pod":          {oneJob, []node{{Name: "std-0", State: []string{"DOWN"}, Reason: "slurm-operator: Pod is terminating"}}, "std=1"},
		"placeholder":          {oneJob, []node{{Name: "std_shape0", State: []string{"FUTURE"}, Features: []string{"std"}}}, "std=1"},
		"reserved for others":  {oneJob, []node{{Name: "std-0", Reservation: "demo"}}, "std=2"},
		"reserved for the job": {jobs{{Reservation: "demo"}}, []node{{Name: "std-0", Reservation: "demo"}}, "std=1"},
		"host network":         {oneJob, []node{{Name: "ip-10-0-0-9", Features: []string{"bigmem", "mem"}, AllocatedCPUs: 1}}, "mem=1"},
		"unmanaged node":       {nil, []node{{Name: "lab01", AllocatedCPUs: 1}}, ""},
	})
}

func TestReservations(t *testing.T) {
	deletedPod := node{Name: "std-4", State: []string{"DOWN", "RESERVED"}, Reason: "slurm-operator: Pod is terminating", Reservation: "demo"}
	reservedJob := job{Reservation: "demo"}
	runCases(t, testBlock, map[string]demandCase{
		"reserved worker was scaled in":  {jobs{reservedJob}, []node{deletedPod}, "std=5"},
		"idle worker is not reserved":    {jobs{reservedJob}, []node{{Name: "std-0"}, deletedPod}, "std=5"},
		"reserved worker is retained":    {jobs{reservedJob}, []node{{Name: "std-0"}, {Name: "std-1", Reservation: "demo"}}, "std=2"},
		"set with a higher weight":       {jobs{reservedJob}, []node{{Name: "mem-0", Reservation: "demo"}, {Name: "std-0"}}, "mem=1"},
		"reservation has no nodes":       {jobs{reservedJob}, nil, "std=1"},
		"job exceeds a FLEX reservation": {jobs{{Reservation: "demo", NodeCount: 2}}, []node{{Name: "std-0", Reservation: "demo"}}, "std=2"},
		"job without the reservation":    {jobs{{NodeCount: 5, Partition: "short"}}, []node{deletedPod}, "std=5"},
	})
}

func TestOverdueJobs(t *testing.T) {
	waitFor := func(minutes int) demand.Number { return demand.Number(now - minutes*minute) }
	runCases(t, testBlock, map[string]demandCase{
		"within the startup time":   {jobs{{EligibleTime: waitFor(4)}}, nil, "std=1"},
		"set gets no machines":      {jobs{{EligibleTime: waitFor(5), NodeCount: 2}}, nil, "std=2 mem=2"},
		"only the missing nodes":    {jobs{{EligibleTime: waitFor(5), NodeCount: 3}}, []node{{Name: "std-0"}}, "std=3 mem=2"},
		"set is still growing":      {jobs{{EligibleTime: waitFor(9), NodeCount: 3}}, []node{{Name: "std-0", StartTime: waitFor(1)}}, "std=3"},
		"overflow to a partition":   {jobs{{EligibleTime: waitFor(5), Partition: "short,large"}}, nil, "std=1 mem=1"},
		"slow start is not doubled": {jobs{{EligibleTime: waitFor(14), Partition: "short", NodeCount: 2}}, nil, "std=2"},
		"pod never starts":          {jobs{{EligibleTime: waitFor(15), Partition: "short", NodeCount: 2}}, nil, "std=3"},
		"spare workers are bounded": {jobs{{EligibleTime: waitFor(9000), Partition: "short"}}, nil, "std=4"},
		"invisibly degraded worker": {jobs{{EligibleTime: waitFor(5), CPUsPerTask: 8}}, []node{{Name: "std-0"}}, "std=2"},
		"worker was just released": {jobs{{EligibleTime: waitFor(90), CPUsPerTask: 4}, {State: []string{"COMPLETED"}, Nodes: "std-0", EndTime: now - 1}},
			[]node{{Name: "std-0", AllocatedCPUs: 4}}, "std=1"},
		"license was just released":        {jobs{{EligibleTime: waitFor(90), Licenses: "mesher"}, {State: []string{"COMPLETED"}, Nodes: "a10g-0", Licenses: "mesher", EndTime: now - 1}}, nil, "std=1"},
		"stalled job releases its license": {jobs{{EligibleTime: waitFor(15), Partition: "large", Licenses: "mesher"}, {Licenses: "mesher"}}, nil, "std=1 mem=2"},
	})
}

func TestDeclaredLimits(t *testing.T) {
	const block = `
partitions: {cpu: {enabled: false}, gpu: {enabled: false}, batch: {default: true, cpu: 8, max_nodes: 20}, debug: {node_sets: [batch], qos: debug}}
accounting:
  qos: {debug: {max_jobs_per_user: 1}, wide: {max_jobs_per_user: 5}, small: {max_tres_per_account: {mem: 2G}}}
  accounts: {science: {grp_tres: {cpu: 7}, max_jobs: 3}, physics: {parent: science}, art: {}}
  users: {ann: {accounts: {physics: {}}}, bob: {accounts: {physics: {max_jobs: 2}, art: {}}}}`
	submit := func(count int, user, account, qos, partition string) []job {
		return repeat(count, job{User: user, Account: account, QOS: qos, Partition: partition, Shared: exclusive, RequestedTRES: "cpu=1,mem=1G"})
	}
	runningJob := job{User: "ann", Account: "physics", State: running, AllocatedTRES: "cpu=6"}
	runCases(t, block, map[string]demandCase{
		"no limit":                    {submit(9, "bob", "art", "normal", ""), nil, "batch=9"},
		"inherited max_jobs":          {submit(9, "ann", "physics", "normal", ""), nil, "batch=3"},
		"user's max_jobs":             {submit(9, "bob", "physics", "normal", ""), nil, "batch=2"},
		"QOS overrides association":   {submit(9, "bob", "physics", "wide", ""), nil, "batch=5"},
		"partition's QOS comes first": {submit(9, "bob", "physics", "wide", "debug"), nil, "batch=1"},
		"TRES per account":            {submit(9, "bob", "art", "small", ""), nil, "batch=2"},
		"parent's grp_tres":           {append(submit(9, "ann", "physics", "wide", ""), submit(9, "bob", "physics", "wide", "")...), nil, "batch=7"},
		"running jobs count":          {append(submit(9, "bob", "physics", "wide", ""), runningJob), nil, "batch=1"},
	})
	runCases(t, block+"\nslurm_conf: {AccountingStorageEnforce: associations}", map[string]demandCase{
		"limits are not enforced": {submit(9, "ann", "physics", "normal", ""), nil, "batch=9"},
	})
}

func TestManyDistinctRequests(t *testing.T) {
	var jobList []job
	for i := range 1100 {
		jobList = append(jobList, job{Partition: "short", MemoryPerCPU: demand.Number(1 + i)})
	}
	runCases(t, testBlock, map[string]demandCase{"another set still scales up": {append(jobList, job{Partition: "large"}), nil, "std=6 mem=1"}})
}

func TestResultListsJobs(t *testing.T) {
	state := buildState(jobs{{State: running, Nodes: "std-[0-1]"}, {Hold: true}, {NodeCount: 2}},
		[]node{{Name: "std-0", AllocatedCPUs: 8}, {Name: "std-1", AllocatedCPUs: 8}, {Name: "std-2", State: []string{"IDLE", "DRAIN"}}})
	expected := demand.NodeSet{Name: "std", Replicas: 5, BusyWorkers: 2, UnavailableWorkers: 1, RunningJobs: []int{1}, PendingJobs: []int{3}}
	if diff := cmp.Diff(expected, mustCompute(t, buildSpec(t, testBlock), state).NodeSets[0]); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestInvalidInputIsAnError(t *testing.T) {
	for name, specJSON := range map[string]string{
		"set index":       `{"partitions": [{"name": "p", "sets": [0]}]}`,
		"empty partition": `{"partitions": [{"name": "p"}]}`,
		"huge set":        `{"sets": [{"name": "s", "cpus": 1, "max_nodes": 2000000000}]}`,
	} {
		var spec demand.Spec
		if err := json.Unmarshal([]byte(specJSON), &spec); err != nil {
			t.Fatal(err)
		}
		if _, err := demand.Compute(spec, &demand.State{}, time.Time{}); err == nil {
			t.Errorf("%s: expected an error", name)
		}
	}
	if _, err := demand.Compute(demand.Spec{}, nil, time.Time{}); err == nil {
		t.Error("nil state: expected an error")
	}
}
