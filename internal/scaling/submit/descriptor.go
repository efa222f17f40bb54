package submit

import lua "github.com/yuin/gopher-lua"

// Descriptor is the part of Slurm's job_desc_msg_t that the script reads, as sbatch fills it in.
// A zero field is unset. The type is comparable, so it can key a cache of results.
type Descriptor struct {
	// Partition is a comma-separated list. If it is empty, the default partition applies.
	Partition   string
	Reservation string
	// Features is --constraint. RequiredNodes and ExcludedNodes are the hostlists of --nodelist and --exclude.
	Features, RequiredNodes, ExcludedNodes string
	// sbatch -N2 sets both MinNodes and MaxNodes.
	MinNodes, MaxNodes int
	// MinCPUs is the job's total (min_cpus), and MinCPUsPerNode is pn_min_cpus.
	MinCPUs, MinCPUsPerNode, CPUsPerTask                           int
	Tasks, TasksPerNode, TasksPerSocket, TasksPerCore, TasksPerGPU int
	CoreSpec, ThreadSpec, SegmentSize                              int
	// MemoryPerNode and MemoryPerCPU are in MiB. AllMemory is --mem=0.
	MemoryPerNode, MemoryPerCPU int
	AllMemory                   bool
	// These are TRES lists such as "gres/gpu:a10g:2".
	TRESPerJob, TRESPerNode, TRESPerSocket, TRESPerTask, CPUsPerTRES, MemoryPerTRES string
	Exclusive, SpreadJob                                                            bool
	// Component is 1 for the first component of a heterogeneous job, 2 for the second, and so on.
	// Submit the components of one job consecutively.
	Component int
}

// Constants of slurm.h and slurm_errno.h.
const (
	noValue16             = 0xfffe
	noValue32             = 0xfffffffe
	spreadJobFlag         = 1 << 8
	useMinNodesFlag       = 1 << 9
	jobSharedNone         = 0
	nodeConfigUnavailable = 2014
)

// toTable returns the table that slurmctld passes to slurm_job_submit.
func (d *Descriptor) toTable(state *lua.LState) *lua.LTable {
	table := state.CreateTable(0, 32)
	setString := func(name, value string) {
		if value != "" {
			table.RawSetString(name, lua.LString(value))
		}
	}
	setNumber := func(name string, value int, isSet bool, noValue lua.LValue) {
		if isSet {
			noValue = lua.LNumber(value)
		}
		table.RawSetString(name, noValue)
	}
	setUint16 := func(name string, value int) { setNumber(name, value, value > 0, lua.LNumber(noValue16)) }
	setUint32 := func(name string, value int) { setNumber(name, value, value > 0, lua.LNumber(noValue32)) }

	setString("partition", d.Partition)
	setString("reservation", d.Reservation)
	setString("features", d.Features)
	setString("req_nodes", d.RequiredNodes)
	setString("exc_nodes", d.ExcludedNodes)
	setString("tres_per_job", d.TRESPerJob)
	setString("tres_per_node", d.TRESPerNode)
	setString("tres_per_socket", d.TRESPerSocket)
	setString("tres_per_task", d.TRESPerTask)
	setString("cpus_per_tres", d.CPUsPerTRES)
	setString("mem_per_tres", d.MemoryPerTRES)
	setUint32("min_nodes", d.MinNodes)
	setUint32("max_nodes", d.MaxNodes)
	setUint32("min_cpus", d.MinCPUs)
	setUint32("num_tasks", d.Tasks)
	setUint16("pn_min_cpus", d.MinCPUsPerNode)
	setUint16("cpus_per_task", d.CPUsPerTask)
	setUint16("ntasks_per_node", d.TasksPerNode)
	setUint16("ntasks_per_socket", d.TasksPerSocket)
	setUint16("ntasks_per_core", d.TasksPerCore)
	setUint16("ntasks_per_tres", d.TasksPerGPU)
	setUint16("core_spec", d.CoreSpec)
	setUint16("thread_spec", d.ThreadSpec)
	setUint16("segment_size", d.SegmentSize)
	setNumber("min_mem_per_node", d.MemoryPerNode, d.MemoryPerNode > 0 || d.AllMemory, lua.LNil)
	setNumber("min_mem_per_cpu", d.MemoryPerCPU, d.MemoryPerCPU > 0, lua.LNil)
	setNumber("shared", jobSharedNone, d.Exclusive, lua.LNumber(noValue16))
	setNumber("bitflags", spreadJobFlag, d.SpreadJob, lua.LNumber(0))
	setNumber("het_job_offset", d.Component-1, d.Component > 0, lua.LNumber(noValue32))
	return table
}
