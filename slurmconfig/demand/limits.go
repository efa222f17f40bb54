package demand

import (
	"maps"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/scaling"
)

// counter tracks the use of a license, an array's task limit, or a limit of a QOS or an association.
type counter struct {
	limit, used int64
	// released is the use by jobs that have recently ended, the last of them at releaseTime.
	released, releaseTime int64
	// stalled is the use by jobs that get no workers. It limits only jobs of the same class, so that
	// those jobs cannot starve a job that needs other workers.
	stalled map[*jobClass]int64
}

// charge is the amount that one job adds to a counter.
type charge struct {
	counter *counter
	amount  int64
}

func (c charge) fits(class *jobClass) bool {
	return c.counter.used+c.counter.stalled[class]+c.amount <= c.counter.limit
}

// findUnblockTime returns the latest time at which the counter may have blocked the charge, or 0.
func (c charge) findUnblockTime() int64 {
	if c.counter.used+c.counter.released+c.amount > c.counter.limit {
		return c.counter.releaseTime
	}
	return 0
}

func (c charge) apply(class *jobClass, isStalled bool) {
	if !isStalled {
		c.counter.used += c.amount
		return
	}
	if c.counter.stalled == nil {
		c.counter.stalled = map[*jobClass]int64{}
	}
	c.counter.stalled[class] += c.amount
}

// limits holds the counters of one computation.
type limits struct {
	spec     *Spec
	licenses map[string]*counter
	arrays   map[Number]*counter
	declared map[counterKey]*counter
	byOwner  map[owner][]declaredLimit
}

// owner determines which declared limits apply to a job.
type owner struct{ user, account, qos, partition string }

type counterKey struct{ kind, entity, member, tres string }

// declaredLimit is a limit that counts a job. If a QOS overrides it, it does not block that job.
type declaredLimit struct {
	counter      *counter
	tres         string
	isOverridden bool
}

// newLimits returns the counters with the use by running jobs, and by the ended jobs that Slurm still lists.
func newLimits(spec *Spec, state *State) *limits {
	l := &limits{spec, map[string]*counter{}, map[Number]*counter{}, map[counterKey]*counter{}, map[owner][]declaredLimit{}}
	for _, license := range state.Licenses {
		l.licenses[license.Name] = &counter{limit: int64(license.Free)}
	}
	for i := range state.Jobs {
		if job := &state.Jobs[i]; job.ArrayMaxTasks > 0 && l.arrays[job.ArrayJobID] == nil && isPendingJob(job) {
			l.arrays[job.ArrayJobID] = &counter{limit: int64(job.ArrayMaxTasks)}
		}
	}
	for i := range state.Jobs {
		if job := &state.Jobs[i]; isActiveJob(job) {
			l.addActiveJob(job)
		} else if job.Nodes != "" && !isPendingJob(job) {
			l.addEndedJob(job)
		}
	}
	return l
}

// addActiveJob omits licenses, because Slurm reports the free count.
func (l *limits) addActiveJob(job *Job) {
	if array := l.arrays[job.ArrayJobID]; array != nil {
		array.used++
	}
	for _, limit := range l.listDeclared(job) {
		limit.counter.used += measureJob(job, job.AllocatedTRES, limit.tres)
	}
}

func (l *limits) addEndedJob(job *Job) {
	release := func(c *counter, amount int64) {
		c.released, c.releaseTime = c.released+amount, max(c.releaseTime, int64(job.EndTime))
	}
	for _, limit := range l.listDeclared(job) {
		release(limit.counter, measureJob(job, job.AllocatedTRES, limit.tres))
	}
	for name, count := range parseLicenses(job.Licenses) {
		if license := l.licenses[name]; license != nil {
			release(license, int64(count))
		}
	}
}

// measureJob returns a job's amount of tres. Jobs that share a node count it once, so only an exclusive job counts nodes.
func measureJob(job *Job, tresList, tres string) int64 {
	switch {
	case tres == scaling.JobCount:
		return 1
	case tres == "node" && !slices.Contains(job.Shared, "none"):
		return 0
	}
	return int64(lookupTRES(tresList, tres))
}

// appendCharges appends what one more task of job would use, and reports whether every limit allows it.
func (l *limits) appendCharges(charges []charge, job *Job, class *jobClass) ([]charge, bool) {
	if array := l.arrays[job.ArrayJobID]; array != nil {
		if charges = append(charges, charge{array, 1}); !charges[len(charges)-1].fits(class) {
			return charges, false
		}
	}
	for _, limit := range l.listDeclared(job) {
		c := charge{limit.counter, measureJob(job, job.RequestedTRES, limit.tres)}
		// The database can differ from the declaration. So the first job always counts, and Slurm's reason then blocks it.
		isFirst := c.counter.used+c.counter.stalled[class] == 0
		if charges = append(charges, c); !limit.isOverridden && !isFirst && c.amount > 0 && !c.fits(class) {
			return charges, false
		}
	}
	if job.Licenses == "" {
		return charges, true
	}
	for alternative := range strings.SplitSeq(job.Licenses, "|") {
		if extended, fits := l.appendLicenseCharges(charges, alternative, class); fits {
			return extended, true
		}
	}
	return charges, false
}

func (l *limits) appendLicenseCharges(charges []charge, list string, class *jobClass) ([]charge, bool) {
	for name, count := range parseLicenses(list) {
		if license := l.licenses[name]; license != nil {
			if charges = append(charges, charge{license, int64(count)}); !charges[len(charges)-1].fits(class) {
				return charges, false
			}
		}
	}
	return charges, true
}

// listDeclared returns the declared limits on a job. For each kind of limit, Slurm applies the first
// that is set among the partition's QOS, the job's QOS and the associations.
func (l *limits) listDeclared(job *Job) []declaredLimit {
	if len(l.spec.QOS)+len(l.spec.Accounts)+len(l.spec.Users) == 0 || strings.Contains(job.Partition, ",") || strings.Contains(job.QOS, ",") {
		return nil
	}
	key := owner{job.User, job.Account, job.QOS, job.Partition}
	list, isCached := l.byOwner[key]
	if isCached {
		return list
	}
	type limitKind struct{ kind, tres string }
	isSet := map[limitKind]bool{}
	add := func(kind, entity, member string, amounts scaling.Amounts, overridesLater bool) {
		for _, tres := range slices.Sorted(maps.Keys(amounts)) {
			id := counterKey{kind, entity, member, tres}
			if l.declared[id] == nil {
				l.declared[id] = &counter{limit: amounts[tres]}
			}
			list = append(list, declaredLimit{l.declared[id], tres, isSet[limitKind{kind, tres}]})
			isSet[limitKind{kind, tres}] = isSet[limitKind{kind, tres}] || overridesLater
		}
	}
	qosNames := []string{l.spec.PartitionQOS[job.Partition], job.QOS}
	if l.spec.QOS[job.QOS].OverridesPartition {
		slices.Reverse(qosNames)
	}
	for _, name := range slices.Compact(qosNames) {
		qos := l.spec.QOS[name]
		add("group", "qos "+name, "", qos.Group, true)
		add("user", "qos "+name, job.User, qos.PerUser, true)
		add("account", "qos "+name, job.Account, qos.PerAccount, true)
	}

	association := job.User + "/" + job.Account + "/" + job.Partition
	if _, exists := l.spec.Users[association]; !exists {
		association = job.User + "/" + job.Account
	}
	add("group", "user "+association, "", l.spec.Users[association].Group, false)
	perUser := l.spec.Users[association].PerUser
	account := job.Account
	for range len(l.spec.Accounts) + 1 { // the bound ends a cycle in an invalid spec
		limits := l.spec.Accounts[account]
		add("group", "account "+account, "", limits.Group, false)
		if perUser == nil {
			perUser = limits.PerUser
		}
		if account = limits.Parent; account == "" {
			break
		}
	}
	add("user", "user "+association, "", perUser, false)
	l.byOwner[key] = list
	return list
}
