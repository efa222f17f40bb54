package jobfit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// A fit is the submit script's result for one partition.
type fit struct {
	Placement
	line confmap.Line
	// sets index Cluster.NodeSets.
	sets []int
	// smallestNode has the minimum of each resource over sets.
	smallestNode                   scaling.Set
	memoryPerCPU, maxMinutes       int
	isExclusive, hasDefaultBilling bool
}

// newFit returns nil if the script has determined that the partition cannot run the job.
func (c *checker) newFit(j *component, partition string) *fit {
	request, line := j.result.Request, c.site.partitions[partition]
	f := &fit{
		Placement: Placement{Component: j.index, Partition: partition, NodeSets: []string{}}, line: line, maxMinutes: parseConfMinutes(getValue(line, "MaxTime"), noLimit),
		isExclusive:       j.Exclusive || strings.EqualFold(getValue(line, "OverSubscribe"), "exclusive") || strings.EqualFold(getValue(line, "Exclusive"), "node"),
		hasDefaultBilling: getValue(line, "TRESBillingWeights") == "",
	}
	described := c.site.Internal().BuildScalingCluster()
	if !slices.ContainsFunc(described.Partitions, func(p scaling.Partition) bool { return p.Name == partition }) {
		c.addUnchecked("whether the job fits the unmanaged nodes of partition %s", partition)
		f.Nodes, f.memoryPerCPU = max(j.MinNodes, 1), j.MemoryPerCPU
		f.MaxNodes = max(f.Nodes, cmp.Or(j.MaxNodes, j.Tasks))
		return f
	}
	availableNodes, sufficientNodes := 0, 0
	for _, alternative := range j.result.Fits {
		if alternative.Partition != partition {
			continue
		}
		f.Nodes, sufficientNodes = min(cmp.Or(f.Nodes, noLimit), alternative.MinNodes), max(sufficientNodes, alternative.SufficientNodes)
		nodes := 0
		for _, capacity := range alternative.Capacities {
			nodes, f.sets, f.memoryPerCPU = nodes+capacity.Nodes, append(f.sets, capacity.Set), capacity.MemoryPerCPU
		}
		availableNodes = max(availableNodes, nodes)
	}
	if f.sets == nil {
		return nil
	}
	slices.SortFunc(f.sets, func(a, b int) int { return cmp.Or(described.Sets[a].Weight-described.Sets[b].Weight, a-b) })
	f.sets, f.smallestNode = slices.Compact(f.sets), described.Sets[f.sets[0]]
	for _, index := range f.sets {
		set, smallest := &described.Sets[index], &f.smallestNode
		f.NodeSets = append(f.NodeSets, set.Name)
		smallest.CPUs, smallest.GPUs, smallest.MemoryMiB = min(smallest.CPUs, set.CPUs), min(smallest.GPUs, set.GPUs), min(smallest.MemoryMiB, set.MemoryMiB)
	}
	switch {
	case j.MaxNodes > 0 && !j.options.has("use-min-nodes"):
		sufficientNodes = j.MaxNodes
	case request.Inexact:
		sufficientNodes = max(sufficientNodes, cmp.Or(j.result.MaxNodes, request.Tasks, request.GPUs))
	}
	f.MaxNodes = max(f.Nodes, min(sufficientNodes, availableNodes, cmp.Or(j.result.MaxNodes, noLimit)))
	return f
}

// checkPartitionAccess follows _part_access_check in slurmctld.
func (c *checker) checkPartitionAccess(j *component, f *fit, qosName string) *problem {
	deny := func(option, key, subject string) *problem {
		return &problem{code: CodeAccessDenied, option: option, cause: fmt.Sprintf("partition %s has %s=%s, which excludes %s", f.Partition, key, getValue(f.line, key), subject)}
	}
	isListed := func(key string, names ...string) bool {
		return slices.ContainsFunc(format.SplitList(strings.ToLower(getValue(f.line, key))), func(name string) bool { return slices.Contains(names, name) })
	}
	isRestricted := func(key string) bool { return getValue(f.line, key) != "" && !isListed(key, "all") }
	user := c.resolveUser(j.options)
	for _, key := range []string{"AllowGroups", "AllocNodes"} {
		if isRestricted(key) {
			c.addUnchecked("%s of partition %s", key, f.Partition)
		}
	}
	switch a := j.association; {
	case isListed("State", "down", "drain", "inactive"):
		return deny("partition", "State", "every job")
	case isEnabled(f.line, "ReqResv") && j.Reservation == "":
		return markSubmissionFailure(deny("partition", "ReqResv", "a job without --reservation"))
	case isEnabled(f.line, "RootOnly") && user != "" && user != "root" && user != slurmconfig.APIUser:
		return markSubmissionFailure(deny("partition", "RootOnly", "the user "+formatValue(user)))
	case isRestricted("AllowAccounts") && a.isComplete() && !isListed("AllowAccounts", a.accounts...):
		return deny("account", "AllowAccounts", "the account "+a.accounts[0])
	case !isRestricted("AllowAccounts") && isListed("DenyAccounts", a.accounts...):
		return deny("account", "DenyAccounts", "the account "+a.accounts[0])
	case isRestricted("AllowQos") && qosName != "" && !isListed("AllowQos", qosName):
		return deny("qos", "AllowQos", "the QOS "+qosName)
	case !isRestricted("AllowQos") && isListed("DenyQos", qosName):
		return deny("qos", "DenyQos", "the QOS "+qosName)
	}
	return nil
}

func markSubmissionFailure(p *problem) *problem { p.failsSubmission = true; return p }

// checkNodeRequirements applies the requirements on a node that the submit script does not see.
func (c *checker) checkNodeRequirements(j *component, f *fit) *problem {
	newProblem := func(option, format string, args ...any) *problem {
		return &problem{code: CodeDoesNotFit, option: option, cause: fmt.Sprintf(format, args...)}
	}
	switch {
	case f.sets == nil:
		return nil
	case j.options.getNumber("tmp") > 0:
		return newProblem("tmp", "%s needs temporary disk, and the nodes of partition %s declare none", j.options.describe("tmp"), f.Partition)
	case j.socketsPerNode > 1:
		return newProblem("sockets-per-node", "the job needs %d sockets per node, and each worker has 1", j.socketsPerNode)
	case j.threadsPerCore > 1:
		return newProblem("threads-per-core", "the job needs %d threads per core, and each worker has 1", j.threadsPerCore)
	}
	// With more hosts than its minimum node count, the job selects among them.
	unusableHosts := collections.Filter(j.requiredHosts, func(host string) bool {
		set := c.site.findWorkerSet(host)
		return set >= 0 && !slices.Contains(f.sets, set)
	})
	if len(j.requiredHosts)-len(unusableHosts) < min(len(j.requiredHosts), f.Nodes) {
		return newProblem("nodelist", "the node %s of --nodelist is not in partition %s, or does not have the resources and features that the job needs", unusableHosts[0], f.Partition)
	}
	return nil
}

// checkPartitionLimits compares the job with the limits on the partition's line. minutes is its time limit.
func (c *checker) checkPartitionLimits(j *component, f *fit, qos *slurmconfig.QOS, minutes int) *problem {
	getLimit := func(key string, defaultValue int) int {
		return parseConfInt(cmp.Or(getValue(f.line, key), c.site.settings[strings.ToLower(key)]), defaultValue)
	}
	newProblem := func(option, requirement, key string, value any) *problem {
		return &problem{code: CodeExceedsLimit, option: option, cause: fmt.Sprintf("the job %s, and partition %s has %s=%v", requirement, f.Partition, key, value)}
	}
	minNodes, maxNodes := getLimit("MinNodes", 0), getLimit("MaxNodes", noLimit)
	if hasFlag(qos, "partition_min_nodes") {
		minNodes = 0
	}
	if hasFlag(qos, "partition_max_nodes") {
		maxNodes = noLimit
	}
	request, u := j.result.Request, j.computeUsage(f)
	requestedNodes := cmp.Or(j.result.MinNodes, min(j.defaultNodes, cmp.Or(j.Tasks, noLimit)))
	maxCPUs, maxMemory := cmp.Or(getLimit("MaxCPUsPerNode", 0), noLimit), cmp.Or(getLimit("MaxMemPerNode", 0), noLimit)
	switch {
	case minutes > f.maxMinutes && !hasFlag(qos, "partition_time_limit"):
		return newProblem("time", "has the time limit "+formatMinutes(minutes), "MaxTime", getValue(f.line, "MaxTime"))
	case max(f.Nodes, j.result.MaxNodes) > maxNodes:
		return newProblem("nodes", "requests "+format.Pluralize(max(f.Nodes, j.result.MaxNodes), "node"), "MaxNodes", maxNodes)
	case requestedNodes < minNodes:
		return newProblem("nodes", "requests "+format.Pluralize(requestedNodes, "node"), "MinNodes", minNodes)
	case request.CPUsPerNode > maxCPUs:
		return newProblem("cpus-per-task", fmt.Sprintf("needs %d CPUs on a node", request.CPUsPerNode), "MaxCPUsPerNode", maxCPUs)
	case u.tres["cpu"] > int64(f.MaxNodes)*int64(maxCPUs) && !f.isExclusive:
		return newProblem("ntasks", fmt.Sprintf("needs %d CPUs on %s", u.tres["cpu"], format.Pluralize(f.MaxNodes, "node")), "MaxCPUsPerNode", maxCPUs)
	case max(j.MemoryPerNode, multiply(j.MemoryPerCPU, request.CPUsPerNode)) > maxMemory:
		return newProblem("mem", fmt.Sprintf("needs %d MiB on a node", max(j.MemoryPerNode, multiply(j.MemoryPerCPU, request.CPUsPerNode))), "MaxMemPerNode", maxMemory)
	}
	if getLimit("MaxMemPerCPU", 0) > 0 {
		c.addUnchecked("the CPUs that MaxMemPerCPU adds to the job in partition %s", f.Partition)
	}
	f.Nodes = max(f.Nodes, minNodes)
	f.MaxNodes = max(min(f.MaxNodes, maxNodes), f.Nodes)
	return nil
}

func parseConfMinutes(value string, defaultValue int) int {
	duration, err := confmap.ParseTime(value)
	if err != nil {
		return defaultValue
	}
	return toMinutes(duration)
}

// checkPartition returns the reason that the job cannot run in f's partition under a QOS, or nil.
func (c *checker) checkPartition(j *component, f *fit, qosName string) *problem {
	if p := cmp.Or(c.checkPartitionAccess(j, f, qosName), c.checkNodeRequirements(j, f)); p != nil {
		return p
	}
	qos := c.site.qos[qosName]
	qosList := orderQOS(qos, c.site.qos[strings.ToLower(getValue(f.line, "QOS"))])
	var limits []limit
	if c.site.enforces("limits", "2", "safe") {
		limits = listEffectiveLimits(qosList, j.association.levels)
	}
	// A job without a time limit gets the first max_wall or grp_wall that applies, and otherwise MaxTime.
	// The checks at submission read --time, and the scheduler can reduce it to --time-min.
	minutes, deniesOnLimit := j.minMinutes, slices.ContainsFunc(qosList, func(q *slurmconfig.QOS) bool { return hasFlag(q, "deny_on_limit") })
	if deniesOnLimit {
		minutes = cmp.Or(j.minutes, minutes)
	}
	if i := slices.IndexFunc(limits, func(l limit) bool { return l.measure == measureMinutes }); minutes == 0 && i >= 0 {
		minutes = int(limits[i].value)
	}
	partitionMinutes := minutes
	if !strings.EqualFold(c.site.settings["enforcepartlimits"], "no") {
		partitionMinutes = max(minutes, j.options.getNumber("time"))
	}
	if p := c.checkPartitionLimits(j, f, qos, partitionMinutes); p != nil {
		return p
	}
	u := j.computeUsage(f)
	if u.minutes = cmp.Or(minutes, f.maxMinutes); minutes == 0 && deniesOnLimit {
		u.minutes = 1 // Slurm derives the time limit from the budgets
	}
	if qos != nil && qos.UsageFactor != nil {
		u.usageFactor = *qos.UsageFactor
	}
	return c.findViolation(limits, u, deniesOnLimit)
}

// checkFeatureCounts follows _get_req_features in slurmctld. For a term such as "a*2" it reduces the
// job's CPU count to 2 but keeps the task count, so the selection fails if the tasks need more CPUs.
func (c *checker) checkFeatureCounts(j *component, f *fit) *problem {
	request := j.result.Request
	hasCustomPacking := slices.ContainsFunc(c.site.Internal().BuildScalingCluster().Partitions, func(p scaling.Partition) bool { return p.Name == f.Partition && p.CustomPacking })
	// These can raise the CPU count of that selection, or lower its task count.
	if f.isExclusive || hasCustomPacking || j.SpreadJob || j.TasksPerNode > 0 || j.options.has("overcommit") || j.countGPUs(1, 1) > 0 {
		return nil
	}
	requiredCPUs := multiply(j.Tasks, request.CPUsPerTask)
	for _, alternative := range j.result.Fits {
		for _, term := range alternative.FeatureCounts {
			if j.options.has("ntasks") && requiredCPUs > multiply(term.Count, max(request.CPUsPerNode, request.CPUsPerTask)) {
				return &problem{code: CodeDoesNotFit, option: "constraint", fix: "use --nodes and --ntasks-per-node instead of --ntasks, or add --exclusive",
					cause: fmt.Sprintf("%s exceeds the count %d in %s, so Slurm accepts the job and never starts it", j.options.describe("ntasks"), term.Count, j.options.describe("constraint"))}
			}
		}
	}
	return nil
}
