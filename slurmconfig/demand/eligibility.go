package demand

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/scaling"
)

// startupSeconds is the time allowed for a new worker to register. Workers are requested this long
// before a begin time, and a job that has waited this long for them also requests others.
const startupSeconds = 60 * scaling.FallbackDelayMinutes

// isActiveJob reports whether a job holds its allocation. A CONFIGURING job also has the state RUNNING.
func isActiveJob(job *Job) bool {
	return slices.ContainsFunc(job.State, func(state string) bool {
		return state == "RUNNING" || state == "CONFIGURING" || state == "SUSPENDED"
	})
}

func isPendingJob(job *Job) bool {
	return slices.Contains(job.State, "PENDING") && !slices.Contains(job.State, "REVOKED")
}

// selectEligibleJobs returns the pending jobs that more nodes could start, in scheduling order.
func (p *planner) selectEligibleJobs(jobs []Job) []*Job {
	var eligible []*Job
	// The components of a heterogeneous job are planned consecutively, at the highest of their priorities.
	blockedHetJobs, hetPriorities := map[Number]bool{}, map[Number]Number{}
	for i := range jobs {
		switch job := &jobs[i]; {
		case !isPendingJob(job):
		case !p.isBlocked(job):
			eligible = append(eligible, job)
			hetPriorities[job.HetJobID] = max(hetPriorities[job.HetJobID], job.Priority)
		case job.HetJobID != 0:
			blockedHetJobs[job.HetJobID] = true
		}
	}
	eligible = slices.DeleteFunc(eligible, func(job *Job) bool { return blockedHetJobs[job.HetJobID] })
	type sortKey struct {
		beginTime, priority, leaderID Number
		job                           *Job
	}
	keys := make([]sortKey, len(eligible))
	for i, job := range eligible {
		keys[i] = sortKey{max(job.EligibleTime, Number(p.now)), job.Priority, Number(job.ID), job}
		if job.HetJobID != 0 {
			keys[i].priority, keys[i].leaderID = hetPriorities[job.HetJobID], job.HetJobID
		}
	}
	slices.SortFunc(keys, func(a, b sortKey) int {
		return cmp.Or(cmp.Compare(a.beginTime, b.beginTime), cmp.Compare(b.priority, a.priority), cmp.Compare(a.leaderID, b.leaderID), cmp.Compare(a.job.ID, b.job.ID))
	})
	return collections.Map(keys, func(key sortKey) *Job { return key.job })
}

// isBlocked reports whether a pending job waits for something other than nodes. Licenses and array
// limits are counted instead, and an unknown reason does not block.
func (p *planner) isBlocked(job *Job) bool {
	hasDependency := strings.Contains(job.Dependency, "(") && slices.Contains(job.Flags, "DEPENDENT")
	if job.Hold || hasDependency || int64(job.EligibleTime) > p.now+startupSeconds {
		return true
	}
	switch job.Reason {
	case "JobHeldUser", "JobHeldAdmin", "JobHoldMaxRequeue", "Dependency", "DependencyNeverSatisfied",
		"InvalidAccount", "InvalidQOS", "ReservationDeleted", "ReservationInvalid", "DeadLine":
		return true
	case "Reservation": // Slurm sets the eligible time when the reservation starts
		return job.EligibleTime == 0
	case "PartitionDown", "PartitionInactive", "PartitionTimeLimit", "AccountNotAllowed":
	default:
		if !isLimitReason(job.Reason) {
			return false
		}
	}
	// The reason describes only the last partition and QOS that Slurm tried.
	return !strings.Contains(job.Partition, ",") && !strings.Contains(job.QOS, ",")
}

// isLimitReason reports whether reason names a limit of a QOS or an association.
func isLimitReason(reason string) bool {
	return strings.HasPrefix(reason, "QOS") || strings.HasPrefix(reason, "Assoc") || reason == "AccountingPolicy" ||
		strings.HasPrefix(reason, "Max") && (strings.HasSuffix(reason, "PerAccount") || strings.HasSuffix(reason, "PerUser"))
}
