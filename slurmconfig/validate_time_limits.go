package slurmconfig

import (
	"slices"

	"github.com/gco-io/gcoslurm/confmap"
)

func (t Time) isFinite() bool { return t.Duration() != confmap.Unlimited }

// timeLimitValidator checks a job without --time. Its time limit is the partition's default_time,
// or else the max_wall that applies; max_time becomes its limit only when it starts.
type timeLimitValidator struct {
	*accountsValidator
	enforcesSafe bool
	// isReported allows one warning per cause, since one default_time often fixes them all.
	isReported map[string]bool
}

// validateDefaultTimeLimits assumes a job without --qos. A partition's QOS overrides normal, which overrides an account.
func (r *accountsValidator) validateDefaultTimeLimits(enforcesSafe bool) {
	if r.At("accounting").HasOverlappingError() || r.At("partitions").HasOverlappingError() {
		return
	}
	v, qosByName := timeLimitValidator{r, enforcesSafe, map[string]bool{}}, make(map[string]*QOS, len(r.QOS))
	for i := range r.QOS {
		if !r.QOS[i].Absent {
			qosByName[r.QOS[i].Name] = &r.QOS[i]
		}
	}
	var withoutMaxWall []ResolvedPartition
	for _, p := range r.cluster.Partitions {
		if !v.checkQOS(qosByName[p.QOS], []ResolvedPartition{p}) {
			withoutMaxWall = append(withoutMaxWall, p)
		}
	}
	if !v.checkQOS(qosByName[NormalQOS], withoutMaxWall) {
		v.checkAssociations(withoutMaxWall)
	}
}

// checkQOS reports whether q, which may be nil, has a max_wall.
func (v *timeLimitValidator) checkQOS(q *QOS, partitions []ResolvedPartition) bool {
	if q != nil && !slices.Contains(q.Flags, "partition_time_limit") {
		// With deny_on_limit, Slurm derives a time limit from the budget.
		v.checkLimits(&q.Limits, slices.Contains(q.Flags, "deny_on_limit"), partitions, v.At("accounting", "qos", q.Name))
	}
	return q != nil && q.MaxWall.isFinite()
}

func (v *timeLimitValidator) checkAssociations(partitions []ResolvedPartition) {
	hasMaxWall := make(map[string]bool, len(v.Tree))
	for _, a := range v.ListParentsFirst() {
		if hasMaxWall[a.Name] = a.MaxWall.isFinite() || hasMaxWall[a.ParentName()]; !a.Absent {
			v.checkLimits(&a.Limits, hasMaxWall[a.Name], partitions, v.At("accounting", "accounts", a.Name))
		}
	}
	for i := range v.Users {
		u := &v.Users[i]
		for n := 0; n < len(u.Accounts) && !u.Absent; n++ {
			association, partitions := &u.Accounts[n], partitions
			if association.Absent || association.MaxWall == "" && v.findBudgetKey(&association.Limits) == "" {
				continue
			}
			account, partition := association.Split()
			if partition != "" {
				partitions = slices.DeleteFunc(slices.Clone(partitions), func(p ResolvedPartition) bool { return p.Name != partition })
			}
			v.checkLimits(&association.Limits, hasMaxWall[account], partitions, v.At("accounting", "users", u.Name, "accounts").Key(association.Name))
		}
	}
}

// checkLimits compares l with each partition. hasTimeLimit is true if a job gets a time limit without l.MaxWall.
func (v *timeLimitValidator) checkLimits(l *Limits, hasTimeLimit bool, partitions []ResolvedPartition, at reporter) {
	budgetKey, maxWall := v.findBudgetKey(l), l.MaxWall.Duration()
	if budgetKey == "" && maxWall == confmap.Unlimited {
		return
	}
	for _, p := range partitions {
		warnOnce := func(key, cause, fix string) {
			if !v.isReported[cause] {
				v.isReported[cause] = true
				at.Key(key).Warnf(CodeBlocksJobs, "%s %s, so a job without --time never starts in the partition %s", key, cause, p.Name).Fixf("%s partitions.%s.default_time", fix, p.Name)
			}
		}
		switch hasDefault := p.DefaultTime.isFinite(); {
		case maxWall == confmap.Unlimited && !hasDefault && !hasTimeLimit:
			warnOnce(budgetKey, "must cover a job's whole time limit", "set")
		case hasDefault && p.DefaultTime.Duration() > maxWall:
			warnOnce("max_wall", "is less than default_time", "decrease")
		case !hasDefault && maxWall != confmap.Unlimited && p.MaxTime.Duration() < maxWall:
			warnOnce("max_wall", "is the default time limit, and exceeds max_time", "set")
		}
	}
}

// findBudgetKey returns the key of a limit in TRES-minutes that must cover a job's whole time limit, or "".
func (v *timeLimitValidator) findBudgetKey(l *Limits) string {
	switch {
	case len(l.GrpTRESMins) > 0 && v.enforcesSafe:
		return "grp_tres_mins"
	case len(l.GrpTRESRunMins) > 0:
		return "grp_tres_run_mins"
	case len(l.MaxTRESMinsPerJob) > 0:
		return "max_tres_mins_per_job"
	}
	return ""
}
