package jobfit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// A measure is the quantity that a limit bounds.
type measure uint8

const (
	measureRunningJobs measure = iota
	measureSubmittedJobs
	measureMinutes
	measureTRES
	measureTRESPerNode
	measureTRESMinutes
)

// A limit is one bound of a QOS or an association.
type limit struct {
	// path is the object's path in the block, and tres is empty unless the limit is on a TRES.
	path, key, tres string
	measure         measure
	value           int64
}

// usage is the minimum that a job needs. Memory is in MiB.
type usage struct {
	tres           map[string]int64
	nodes, minutes int
	jobCount       int
	usageFactor    float64
}

type limitList struct {
	path   string
	limits []limit
}

func (l *limitList) addCount(key string, m measure, count *int) {
	if count != nil {
		l.limits = append(l.limits, limit{l.path, key, "", m, int64(*count)})
	}
}

func (l *limitList) addTime(key string, value slurmconfig.Time) {
	if minutes := toMinutes(value.Duration()); minutes != noLimit {
		l.addCount(key, measureMinutes, &minutes)
	}
}

func (l *limitList) addTRES(key string, m measure, amounts []slurmconfig.KeyValue) {
	for _, amount := range amounts {
		value, _ := format.ParseAmount(amount.Value)
		l.limits = append(l.limits, limit{l.path, key, amount.Key, m, value})
	}
}

func (l *limitList) addCommon(limits *slurmconfig.Limits) {
	l.addTime("max_wall", limits.MaxWall)
	l.addTime("grp_wall", limits.GrpWall)
	l.addCount("grp_jobs", measureRunningJobs, limits.GrpJobs)
	l.addCount("grp_submit_jobs", measureSubmittedJobs, limits.GrpSubmitJobs)
	l.addTRES("grp_tres", measureTRES, limits.GrpTRES)
	l.addTRES("max_tres_per_job", measureTRES, limits.MaxTRESPerJob)
	l.addTRES("max_tres_per_node", measureTRESPerNode, limits.MaxTRESPerNode)
	l.addTRES("grp_tres_mins", measureTRESMinutes, limits.GrpTRESMins)
	l.addTRES("grp_tres_run_mins", measureTRESMinutes, limits.GrpTRESRunMins)
	l.addTRES("max_tres_mins_per_job", measureTRESMinutes, limits.MaxTRESMinsPerJob)
}

// listEffectiveLimits applies Slurm's precedence. The first QOS that sets a limit overrides the other QOS and
// every association. Otherwise a grp_ limit applies at each level, and any other at the nearest level that sets it.
func listEffectiveLimits(qosList []*slurmconfig.QOS, levels []associationLevel) (effective []limit) {
	type identity struct{ key, tres string }
	isOverridden := map[identity]bool{}
	for _, q := range qosList {
		l := limitList{path: "accounting.qos." + q.Name}
		l.addCommon(&q.Limits)
		l.addCount("max_jobs_per_user", measureRunningJobs, q.MaxJobsPerUser)
		l.addCount("max_jobs_per_account", measureRunningJobs, q.MaxJobsPerAccount)
		l.addCount("max_submit_jobs_per_user", measureSubmittedJobs, q.MaxSubmitJobsPerUser)
		l.addCount("max_submit_jobs_per_account", measureSubmittedJobs, q.MaxSubmitJobsPerAccount)
		l.addTRES("max_tres_per_user", measureTRES, q.MaxTRESPerUser)
		l.addTRES("max_tres_per_account", measureTRES, q.MaxTRESPerAccount)
		l.addTRES("min_tres_per_job", measureTRES, q.MinTRESPerJob)
		for _, bound := range l.limits {
			if !isOverridden[identity{bound.key, bound.tres}] {
				effective = append(effective, bound)
			}
			associationKey := strings.TrimSuffix(strings.TrimSuffix(bound.key, "_per_user"), "_per_account")
			isOverridden[identity{bound.key, bound.tres}], isOverridden[identity{associationKey, bound.tres}] = true, true
		}
	}
	for _, level := range levels {
		l := limitList{path: level.path}
		l.addCommon(&level.Limits)
		l.addCount("max_jobs", measureRunningJobs, level.MaxJobs)
		l.addCount("max_submit_jobs", measureSubmittedJobs, level.MaxSubmitJobs)
		for _, bound := range l.limits {
			if id := (identity{bound.key, bound.tres}); !isOverridden[id] {
				effective, isOverridden[id] = append(effective, bound), !strings.HasPrefix(bound.key, "grp_")
			}
		}
	}
	return effective
}

// orderQOS returns the declared ones of a job's and a partition's QOS, in order of precedence.
func orderQOS(jobQOS, partitionQOS *slurmconfig.QOS) []*slurmconfig.QOS {
	ordered := []*slurmconfig.QOS{partitionQOS, jobQOS}
	if hasFlag(jobQOS, "over_part_qos") {
		slices.Reverse(ordered)
	}
	return slices.DeleteFunc(ordered, func(q *slurmconfig.QOS) bool { return q == nil })
}

func hasFlag(q *slurmconfig.QOS, flag string) bool { return q != nil && slices.Contains(q.Flags, flag) }

// findViolation returns the first limit that the job violates on an idle cluster, or nil.
// deniesOnLimit is the flag deny_on_limit, with which Slurm also checks at submission.
func (c *checker) findViolation(limits []limit, u *usage, deniesOnLimit bool) *problem {
	for _, bound := range limits {
		required, unit, option := float64(u.tres[bound.tres]), bound.tres, ""
		if unit == "mem" {
			unit = "MiB of mem"
		}
		switch bound.measure {
		case measureRunningJobs:
			required, unit = 1, "running job"
		case measureSubmittedJobs:
			required, unit, option = float64(u.jobCount), "submitted jobs", "array"
		case measureMinutes:
			required, unit, option = float64(u.minutes), "minutes", "time"
		case measureTRESPerNode:
			required, unit = float64(u.tres[bound.tres]/int64(u.nodes)), unit+" per node"
		case measureTRESMinutes:
			required, unit, option = required*float64(u.minutes)*u.usageFactor, bound.tres+"-minutes", "time"
		}
		isBudget, isMinimum := bound.key == "grp_tres_mins" || bound.key == "grp_wall", bound.key == "min_tres_per_job"
		if isBudget {
			c.addUnchecked("how much of %s.%s earlier jobs have used", bound.path, bound.key)
		}
		if isBudget && !c.site.enforces("safe") && !deniesOnLimit || isMinimum && required >= float64(bound.value) || !isMinimum && required <= float64(bound.value) {
			continue
		}
		needs := fmt.Sprintf("the job needs %.0f %s", required, unit)
		if option == "time" && u.minutes == noLimit {
			needs = "the job has no time limit"
		}
		return &problem{
			code: CodeExceedsLimit, option: option, failsSubmission: deniesOnLimit || bound.measure == measureSubmittedJobs,
			cause: fmt.Sprintf("%s, and %s is %d", needs, strings.TrimSuffix(bound.path+"."+bound.key+"."+bound.tres, "."), bound.value),
		}
	}
	return nil
}

// computeUsage returns lower bounds, so that a violation does not depend on which nodes Slurm selects.
func (j *component) computeUsage(f *fit) *usage {
	request, nodes := j.result.Request, int64(f.Nodes)
	tasks := max(request.Tasks, f.Nodes)
	cpus := max(int64(request.CPUs), nodes*int64(request.CPUsPerNode))
	if !j.options.has("overcommit") {
		cpus = max(cpus, int64(tasks)*int64(request.CPUsPerTask), nodes*int64(j.TasksPerNode)*int64(request.CPUsPerTask)*int64(1-min(j.Tasks, 1)))
	}
	u := &usage{tres: map[string]int64{"node": nodes}, nodes: f.Nodes, jobCount: j.jobCount, usageFactor: 1}
	for i := range j.gres {
		total := int64(j.gres[i].computeTotal(f.Nodes, tasks))
		if u.tres[j.gres[i].name] += total; strings.Contains(j.gres[i].name, ":") {
			u.tres[tresAmount{name: j.gres[i].name}.getBaseName()] += total
		}
	}
	cpus = max(cpus, u.tres[gpuTRES]*int64(request.CPUsPerGPU))
	if f.isExclusive {
		cpus, u.tres[gpuTRES] = max(cpus, nodes*int64(f.smallestNode.CPUs)), max(u.tres[gpuTRES], nodes*int64(f.smallestNode.GPUs))
	}
	u.tres["cpu"] = cpus
	if f.hasDefaultBilling {
		u.tres["billing"] = cpus
	}
	u.tres["mem"] = cmp.Or(nodes*int64(j.MemoryPerNode), u.tres[gpuTRES]*int64(request.MemoryPerGPU), cpus*int64(f.memoryPerCPU))
	if j.AllMemory {
		u.tres["mem"] = nodes * int64(f.smallestNode.MemoryMiB)
	}
	for name, count := range j.licenses {
		u.tres[strings.ToLower(name)] = int64(count)
	}
	return u
}
