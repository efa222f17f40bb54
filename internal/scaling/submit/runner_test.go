package submit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	lua "github.com/yuin/gopher-lua"

	"github.com/gco-io/gcoslurm/internal/scaling"
)

func newTestCluster() scaling.Cluster {
	return scaling.Cluster{
		Sets: []scaling.Set{
			{Name: "std", CPUs: 8, MemoryMiB: 32000, MaxNodes: 4, Features: []string{"fast"}},
			{Name: "mem", CPUs: 4, MemoryMiB: 128000, MaxNodes: 2, Weight: 100, Features: []string{"bigmem"}},
			{Name: "gpu", CPUs: 8, MemoryMiB: 32000, GPUs: 2, MaxNodes: 4},
			{Name: "base", CPUs: 2, MemoryMiB: 4000, MinNodes: 2, MaxNodes: 2},
			{Name: "a10g", CPUs: 8, MemoryMiB: 32000, GPUs: 1, GPUType: "a10g", MaxNodes: 4},
			{Name: "h100", CPUs: 8, MemoryMiB: 32000, GPUs: 4, GPUType: "h100", GRES: []scaling.GRES{{Name: "nvme", Count: 2}, {Name: "io", Count: 4096}}, MaxNodes: 2},
		},
		Partitions: []scaling.Partition{
			{Name: "batch", Sets: []int{0, 1}, Default: true, DefMemPerCPU: 4000},
			{Name: "std", Sets: []int{0}, DefMemPerCPU: 4000},
			{Name: "wide", Sets: []int{0}, DefMemPerCPU: 4000, MinNodes: 2},
			{Name: "custom", Sets: []int{0}, CustomPacking: true},
			{Name: "gpu", Sets: []int{2}, DefMemPerCPU: 4000, Exclusive: true},
			{Name: "typed", Sets: []int{2, 4, 5}, DefMemPerCPU: 4000},
			{Name: "fixed", Sets: []int{3}},
		},
	}
}

func newTestRunner(t testing.TB, cluster scaling.Cluster, siteScript string) *Runner {
	t.Helper()
	runner, err := newRunner(cluster, siteScript)
	if err != nil {
		t.Fatal(err)
	}
	return runner
}

func mustSubmit(t testing.TB, runner *Runner, descriptor Descriptor) Result {
	t.Helper()
	result, err := runner.Submit(descriptor)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAcceptedJobs(t *testing.T) {
	cluster := newTestCluster()
	runner := newTestRunner(t, cluster, "")
	for name, test := range map[string]struct {
		descriptor Descriptor
		// expected is the descriptor's node range, then each fit's partition, node count and sets.
		expected string
	}{
		"default partition":      {Descriptor{}, "0-0 batch:1:mem,std"},
		"tasks":                  {Descriptor{Partition: "std", Tasks: 9, MinCPUs: 9}, "2-2 std:2:std"},
		"tasks on unequal sets":  {Descriptor{Tasks: 9, MinCPUs: 9}, "2-3 batch:2:mem,std"},
		"all CPUs":               {Descriptor{Tasks: 40, MinCPUs: 40}, "6-6 batch:6:mem,std"},
		"CPUs per task":          {Descriptor{Tasks: 3, CPUsPerTask: 5, MinCPUs: 15}, "3-3 batch:3:std"},
		"tasks per node":         {Descriptor{Tasks: 12, MinCPUs: 12, TasksPerNode: 5}, "3-3 batch:3:std"},
		"explicit node count":    {Descriptor{MinNodes: 3, MaxNodes: 3}, "3-3 batch:3:mem,std"},
		"memory per node":        {Descriptor{MemoryPerNode: 32001}, "0-0 batch:1:mem"},
		"memory per CPU":         {Descriptor{Partition: "std", Tasks: 4, MinCPUs: 4, MemoryPerCPU: 12000}, "2-2 std:2:std"},
		"GPUs":                   {Descriptor{Partition: "gpu", TRESPerJob: "gres/gpu:5"}, "3-3 gpu:3:gpu"},
		"GPUs per task":          {Descriptor{Partition: "gpu", Tasks: 3, MinCPUs: 3, TRESPerTask: "gres/gpu=1"}, "2-2 gpu:2:gpu"},
		"CPUs per GPU":           {Descriptor{Partition: "typed", Features: "gpu", TRESPerJob: "gres/gpu:2", CPUsPerTRES: "gres/gpu:5"}, "2-2 typed:2:gpu"},
		"GPU type":               {Descriptor{Partition: "typed", TRESPerJob: "gres/gpu:a10g:3"}, "3-3 typed:3:a10g"},
		"GPU type without count": {Descriptor{Partition: "typed", TRESPerNode: "gres/gpu:h100"}, "0-0 typed:1:h100"},
		"GPU type per task":      {Descriptor{Partition: "typed", Tasks: 5, MinCPUs: 5, TRESPerTask: "gres/gpu:h100=1"}, "2-2 typed:2:h100"},
		"untyped GPU":            {Descriptor{Partition: "typed", TRESPerNode: "gres/gpu:1"}, "0-0 typed:1:a10g,gpu,h100"},
		"two GPU types":          {Descriptor{Partition: "typed", TRESPerJob: "gres/gpu:a10g:1,gres/gpu:h100:1"}, "0-2 typed:1:a10g,h100"},
		"GRES":                   {Descriptor{Partition: "typed", TRESPerNode: "gres/nvme:2,gres/io:4K"}, "0-0 typed:1:h100"},
		"GRES per task":          {Descriptor{Partition: "typed", Tasks: 3, MinCPUs: 3, TRESPerTask: "gres/nvme=1"}, "2-2 typed:2:h100"},
		"zero GRES":              {Descriptor{Partition: "std", TRESPerNode: "gres/nvme:0,gres/gpu:a10g:0"}, "0-0 std:1:std"},
		"constraint":             {Descriptor{Features: "bigmem"}, "0-0 batch:1:mem"},
		"constraint with group":  {Descriptor{Features: "gpu|(std&fast)"}, "0-0 batch:1:std"},
		"matching OR":            {Descriptor{Features: "[std|mem]", MinNodes: 2, MaxNodes: 2}, "2-2 batch:2:std batch:2:mem"},
		"feature counts":         {Descriptor{Features: "[std*1&mem*2]"}, "3-3 batch:3:mem,std"},
		"partition MinNodes":     {Descriptor{Partition: "wide"}, "2-2 wide:2:std"},
		"custom packing":         {Descriptor{Partition: "custom", Tasks: 3, MinCPUs: 3}, "0-3 custom:1:std"},
		"spread job":             {Descriptor{Partition: "std", Tasks: 3, MinCPUs: 3, SpreadJob: true}, "0-3 std:1:std"},
		"fixed-size set":         {Descriptor{Partition: "fixed", Tasks: 4, MinCPUs: 4}, "0-0 fixed:2:base"},
		"nodelist":               {Descriptor{Partition: "std", RequiredNodes: "std-[0,2]"}, "0-3 std:1:std"},
		"exclude":                {Descriptor{Partition: "std", ExcludedNodes: "std-0,std-1"}, "0-3 std:1:std"},
		"unknown partition":      {Descriptor{Partition: "onprem", MinNodes: 99, MaxNodes: 99}, "99-99"},
	} {
		result := mustSubmit(t, runner, test.descriptor)
		actual := fmt.Sprintf("%d-%d", result.MinNodes, result.MaxNodes)
		for _, fit := range result.Fits {
			var sets []string
			for _, capacity := range fit.Capacities {
				sets = append(sets, cluster.Sets[capacity.Set].Name)
			}
			slices.Sort(sets)
			actual += fmt.Sprintf(" %s:%d:%s", fit.Partition, fit.MinNodes, strings.Join(sets, ","))
		}
		if result.Rejection != "" || actual != test.expected {
			t.Errorf("%s: got %q with rejection %q, expected %q", name, actual, result.Rejection, test.expected)
		}
	}
}

func TestRejectedJobs(t *testing.T) {
	runner := newTestRunner(t, newTestCluster(), "")
	for _, test := range []struct {
		descriptor Descriptor
		expected   string
	}{
		{Descriptor{MinNodes: 7, MaxNodes: 7}, "needs 7 nodes, and partition batch has at most 6"},
		{Descriptor{Tasks: 41, MinCPUs: 41}, "needs 41 CPUs, and partition batch provides at most 40"},
		{Descriptor{Tasks: 5, CPUsPerTask: 5, MinCPUs: 25}, "needs 5 tasks"},
		{Descriptor{MemoryPerNode: 128001}, "no node of partition batch"},
		{Descriptor{Features: "fast&bigmem"}, "no node of partition batch"},
		{Descriptor{Features: "mem*3"}, "needs 3 nodes with mem"},
		{Descriptor{Features: "mem*2", MinNodes: 1, MaxNodes: 1}, "feature counts"},
		{Descriptor{Partition: "gpu", TRESPerJob: "gres/gpu:9"}, "needs 9 GPUs"},
		{Descriptor{Partition: "gpu", TRESPerNode: "gres/gpu:3"}, "no node of partition gpu"},
		{Descriptor{Partition: "gpu", TRESPerJob: "gres/gpu:a10g:1"}, "no node of partition gpu has GPUs of type a10g"},
		{Descriptor{Partition: "typed", TRESPerJob: "gres/gpu:a10g:5"}, "needs 5 GPUs"},
		{Descriptor{Partition: "typed", TRESPerNode: "gres/io:5k"}, "has the generic resource io:5120"},
		{Descriptor{Partition: "typed", TRESPerNode: "gres/gpu:a10g:1,gres/nvme"}, "no node of partition typed"},
		{Descriptor{Partition: "gpu", TRESPerJob: "gres/gpu:1", CPUsPerTRES: "gres/gpu:5"}, "no node of partition gpu"}, // an exclusive job gets both GPUs
		{Descriptor{Partition: "std", TasksPerNode: 9}, "no node of partition std"},
		{Descriptor{Partition: "gpu", MemoryPerCPU: 8000}, "no node of partition gpu"},
		{Descriptor{Partition: "std", MinNodes: 4, MaxNodes: 4, ExcludedNodes: "std-0"}, "has at most 3"},
		{Descriptor{Partition: "std", RequiredNodes: "std" + scaling.PlaceholderSuffix + "0"}, "placeholder"},
	} {
		result := mustSubmit(t, runner, test.descriptor)
		if !strings.Contains(result.Rejection, test.expected) || len(result.Messages) != 1 {
			t.Errorf("%+v: got rejection %q and messages %q, expected %q", test.descriptor, result.Rejection, result.Messages, test.expected)
		}
	}
}

func TestResultFields(t *testing.T) {
	descriptor := Descriptor{Partition: "std,gpu", Tasks: 3, MinCPUs: 6, CPUsPerTask: 2, TRESPerTask: "cpu=2,gres/gpu=1"}
	actual := mustSubmit(t, newTestRunner(t, newTestCluster(), ""), descriptor)
	expected := Result{
		Messages: actual.Messages, Partition: "gpu", MinNodes: 2, MaxNodes: 2,
		Request: Request{MinNodes: 1, Tasks: 3, CPUs: 6, CPUsPerTask: 2, CPUsPerNode: 1, GPUs: 3, GPUsPerTask: 1},
		Fits:    []Fit{{"gpu", 2, 2, []Capacity{{Set: 2, Nodes: 4, CPUs: 8, GPUs: 2, Tasks: 2, MemoryPerCPU: 4000}}, []FeatureCount{}}},
	}
	if diff := cmp.Diff(expected, actual); diff != "" || len(actual.Messages) != 1 {
		t.Errorf("messages %q; (-expected +actual):\n%s", actual.Messages, diff)
	}
}

func TestHeterogeneousComponentsAreSummed(t *testing.T) {
	runner := newTestRunner(t, newTestCluster(), "")
	submitPair := func(firstNodes, secondNodes int) Result {
		mustSubmit(t, runner, Descriptor{Partition: "std", MinNodes: firstNodes, MaxNodes: firstNodes, Component: 1})
		return mustSubmit(t, runner, Descriptor{Partition: "std", MinNodes: secondNodes, MaxNodes: secondNodes, Component: 2})
	}
	if result := submitPair(3, 2); !strings.Contains(result.Rejection, "5 nodes in total") {
		t.Errorf("3 and 2 nodes: got rejection %q", result.Rejection)
	}
	if result := submitPair(3, 1); result.Rejection != "" || result.MaxNodes != 4 {
		t.Errorf("3 and 1 nodes: got %+v, expected MaxNodes 4", result)
	}
}

func TestSiteScriptRunsFirst(t *testing.T) {
	runner := newTestRunner(t, newTestCluster(), `#!/usr/bin/lua
function slurm_job_submit(job) job.partition = "gpu" return slurm.SUCCESS end
return slurm.SUCCESS`)
	if result := mustSubmit(t, runner, Descriptor{TRESPerJob: "gres/gpu:3"}); result.Partition != "gpu" || result.MaxNodes != 2 {
		t.Errorf("got %+v, expected 2 nodes of partition gpu", result)
	}
}

func TestJobModification(t *testing.T) {
	runner := newTestRunner(t, newTestCluster(), "")
	for changes, expected := range map[string]string{
		"comment = 'text'":         "0 nil nil nil",
		"num_tasks = 24":           "0 3 4 nil",
		"num_tasks = 33":           "2014 nil nil nil",
		"min_nodes = 3":            "0 3 nil nodes=user",
		"min_nodes = 5":            "2014 5 nil nodes=user",
		"min_mem_per_node = 32001": "2014 nil nil nil",
	} {
		err := runner.state.DoString(`
			local desc = { ` + changes + ` }
			local record = { job_state = 0, partition = "std", admin_comment = "nodes=auto", min_nodes = 2, max_nodes = 2, min_cpus = 9 }
			local status = slurm_job_modify(desc, record, {})
			return table.concat({ status, tostring(desc.min_nodes), tostring(desc.max_nodes), tostring(desc.admin_comment) }, " ")`)
		if actual := lua.LVAsString(runner.state.Get(-1)); err != nil || actual != expected {
			t.Errorf("%s: got %q and error %v, expected %q", changes, actual, err, expected)
		}
	}
}

func newWideCluster(setCount int) scaling.Cluster {
	cluster := scaling.Cluster{Partitions: []scaling.Partition{{Name: "all", Default: true}}}
	for i := range setCount {
		name := fmt.Sprint("s", i)
		cluster.Sets = append(cluster.Sets, scaling.Set{Name: name, CPUs: 1 + i, MemoryMiB: 1000 + i, MaxNodes: 2})
		cluster.Partitions[0].Sets = append(cluster.Partitions[0].Sets, i)
		cluster.Partitions = append(cluster.Partitions, scaling.Partition{Name: name, Sets: []int{i}})
	}
	return cluster
}

func TestThousandSets(t *testing.T) {
	result := mustSubmit(t, newTestRunner(t, newWideCluster(1000), ""), Descriptor{MinCPUsPerNode: 991})
	if len(result.Fits) != 1 || len(result.Fits[0].Capacities) != 10 {
		t.Errorf("got %+v, expected the 10 largest sets", result)
	}
}

func BenchmarkSubmit(b *testing.B) {
	for _, setCount := range []int{2, 100} {
		b.Run(fmt.Sprint(setCount), func(b *testing.B) {
			runner := newTestRunner(b, newWideCluster(setCount), "")
			for b.Loop() {
				mustSubmit(b, runner, Descriptor{Tasks: 3, MinCPUs: 3})
			}
		})
	}
}
