// Package submit runs the rendered job_submit.lua outside slurmctld, so that the rules for
// fitting a job to node sets exist only in that script.
package submit

import (
	"fmt"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	"github.com/gco-io/gcoslurm/internal/scaling"
)

// Runner holds one cluster's loaded script. It is not safe for concurrent use.
type Runner struct {
	state            *lua.LState
	partitionRecords *lua.LTable
	messages         []string
}

// NewRunner loads the script that is rendered for cluster, without the site's script.
func NewRunner(cluster scaling.Cluster) (*Runner, error) {
	return newRunner(cluster, "")
}

// tableNames are the local variables that the generated start of the script declares for the rules.
const tableNames = "placeholder_suffix, sets, partitions, site_script"

// compileRules compiles the part of the script that is the same for every cluster, which is most of the cost of loading it.
var compileRules = sync.OnceValues(func() (*lua.FunctionProto, error) {
	const name = "job_submit.lua"
	chunk, err := parse.Parse(strings.NewReader("local "+tableNames+" = ... "+scaling.GetRules()), name)
	if err != nil {
		return nil, err
	}
	return lua.Compile(chunk, name)
})

// loadScript runs the script as two chunks: its tables, and the compiled rules.
func loadScript(state *lua.LState, script string) error {
	rules, err := compileRules()
	if err != nil {
		return err
	}
	state.Push(state.NewFunctionFromProto(rules))
	if err := state.DoString(strings.TrimSuffix(script, scaling.GetRules()) + "return " + tableNames); err != nil {
		return err
	}
	return state.PCall(state.GetTop()-1, 0, nil)
}

func newRunner(cluster scaling.Cluster, siteScript string) (*Runner, error) {
	state := lua.NewState(lua.Options{SkipOpenLibs: true, RegistrySize: 1024, RegistryMaxSize: 1 << 20, MinimizeStackMemory: true})
	for _, openLibrary := range []lua.LGFunction{lua.OpenBase, lua.OpenString, lua.OpenTable, lua.OpenMath} {
		openLibrary(state)
	}
	state.SetTop(0)
	r := &Runner{state: state, partitionRecords: state.NewTable()}
	for _, p := range cluster.Partitions {
		record := state.CreateTable(0, 2)
		record.RawSetString("min_nodes", lua.LNumber(p.MinNodes))
		if p.Default {
			record.RawSetString("flag_default", lua.LNumber(1))
		}
		r.partitionRecords.RawSetString(p.Name, record)
	}
	state.SetGlobal("slurm", r.newSlurmTable())
	if err := loadScript(state, scaling.RenderSubmitScript(cluster, siteScript)); err != nil {
		return nil, fmt.Errorf("loading job_submit.lua: %w", err)
	}
	return r, nil
}

// newSlurmTable returns the part of the plugin's global table that the script uses.
func (r *Runner) newSlurmTable() *lua.LTable {
	table := r.state.NewTable()
	for name, value := range map[string]lua.LNumber{
		"SUCCESS": 0, "ERROR": -1, "ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE": nodeConfigUnavailable,
		"NO_VAL": noValue32, "NO_VAL16": noValue16, "JOB_SHARED_NONE": jobSharedNone,
		"SPREAD_JOB": spreadJobFlag, "USE_MIN_NODES": useMinNodesFlag,
	} {
		table.RawSetString(name, value)
	}
	table.RawSetString("log_error", r.state.NewFunction(func(*lua.LState) int { return 0 }))
	table.RawSetString("log_user", r.state.NewFunction(func(state *lua.LState) int {
		r.messages = append(r.messages, state.CheckString(2)) // the script's format is always "%s"
		return 0
	}))
	return table
}

// Submit calls slurm_job_submit for descriptor. A rejected job is a Result; the error is a fault in the script.
func (r *Runner) Submit(descriptor Descriptor) (Result, error) {
	const resultCount = 4
	desc := descriptor.toTable(r.state)
	r.messages = nil
	call := lua.P{Fn: r.state.GetGlobal("slurm_job_submit"), NRet: resultCount, Protect: true}
	if err := r.state.CallByParam(call, desc, r.partitionRecords); err != nil {
		return Result{}, fmt.Errorf("running job_submit.lua: %w", err)
	}
	defer r.state.Pop(resultCount)

	result := Result{
		Rejection: lua.LVAsString(r.state.Get(2)), Messages: r.messages, Partition: lua.LVAsString(desc.RawGetString("partition")),
	}
	if desc.RawGetString("min_nodes") != lua.LNumber(noValue32) {
		result.MinNodes = getInt(desc, "min_nodes")
	}
	if desc.RawGetString("max_nodes") != lua.LNumber(noValue32) {
		result.MaxNodes = getInt(desc, "max_nodes")
	}
	if job, ok := r.state.Get(3).(*lua.LTable); ok {
		result.Request = toRequest(job)
	}
	if placement, ok := r.state.Get(4).(*lua.LTable); ok {
		result.Fits = convertList(placement, "fits", toFit)
	}
	return result, nil
}
