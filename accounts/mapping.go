package accounts

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// The columns that the steps refer to.
const (
	columnParent         = "Parent"
	columnQOS            = "QOS"
	columnDefaultQOS     = "DefaultQOS"
	columnDefaultAccount = "DefaultAccount"
	columnPreempt        = "Preempt"
	columnPercent        = "PercentAllowed"
	columnCluster        = "Cluster"
	columnDescription    = "Description"
)

func listLimitFields() []field[slurmconfig.Limits] {
	type Limits = slurmconfig.Limits
	return []field[Limits]{
		newIntField("GrpJobs", func(l *Limits) *int { return l.GrpJobs }),
		newIntField("GrpJobsAccrue", func(l *Limits) *int { return l.GrpJobsAccrue }),
		newIntField("GrpSubmitJobs", func(l *Limits) *int { return l.GrpSubmitJobs }),
		newTRESField("GrpTRES", func(l *Limits) tresCounts { return l.GrpTRES }),
		newTRESField("GrpTRESMins", func(l *Limits) tresCounts { return l.GrpTRESMins }),
		newTRESField("GrpTRESRunMins", func(l *Limits) tresCounts { return l.GrpTRESRunMins }),
		newDurationField("GrpWall", minute, func(l *Limits) slurmconfig.Time { return l.GrpWall }),
		newTRESField("MaxTRESPerJob", func(l *Limits) tresCounts { return l.MaxTRESPerJob }).markInherited(),
		newTRESField("MaxTRESPerNode", func(l *Limits) tresCounts { return l.MaxTRESPerNode }).markInherited(),
		newTRESField("MaxTRESMinsPerJob", func(l *Limits) tresCounts { return l.MaxTRESMinsPerJob }).markInherited(),
		newDurationField("MaxWall", minute, func(l *Limits) slurmconfig.Time { return l.MaxWall }).markInherited(),
		newIntField("MinPrioThresh", func(l *Limits) *int { return l.MinPrioThreshold }).markInherited(),
	}
}

func listShareFields() []field[slurmconfig.Share] {
	type Share = slurmconfig.Share
	return append([]field[Share]{
		newStringField("Fairshare", func(s *Share) string { return s.Fairshare }).withDefault("1"),
		newIntField("Priority", func(s *Share) *int { return s.Priority }).markInherited(),
		newSetField(columnQOS, func(s *Share) []string { return s.QOS }).markInherited(),
		newStringField(columnDefaultQOS, func(s *Share) string { return s.DefaultQOS }).markInherited(),
		newIntField("MaxJobs", func(s *Share) *int { return s.MaxJobs }).markInherited(),
		newIntField("MaxJobsAccrue", func(s *Share) *int { return s.MaxJobsAccrue }).markInherited(),
		newIntField("MaxSubmitJobs", func(s *Share) *int { return s.MaxSubmitJobs }).markInherited(),
	}, promoteFields(listLimitFields(), func(s *Share) *slurmconfig.Limits { return &s.Limits })...)
}

func listAccountFields() []field[slurmconfig.Account] {
	type Account = slurmconfig.Account
	return append([]field[Account]{
		newStringField(columnParent, func(a *Account) string { return a.ParentName() }).markOptional(),
	}, promoteFields(listShareFields(), func(a *Account) *slurmconfig.Share { return &a.Share })...)
}

func listAccountRecordFields() []field[slurmconfig.Account] {
	type Account = slurmconfig.Account
	return []field[Account]{
		newStringField("Organization", func(a *Account) string { return a.Organization }).markOptional(),
		newStringField(columnDescription, func(a *Account) string { return a.Description }).markOptional(),
	}
}

func listUserFields() []field[slurmconfig.User] {
	type User = slurmconfig.User
	return []field[User]{
		newStringField(columnDefaultAccount, func(u *User) string { return u.DefaultAccountName() }).markOptional(),
		newStringField("AdminLevel", func(u *User) string {
			if u.Name == rootUser {
				return cmp.Or(u.AdminLevel, "administrator")
			}
			return u.AdminLevel
		}).withDefault("None"),
	}
}

func listQOSFields() []field[slurmconfig.QOS] {
	type QOS = slurmconfig.QOS
	return slices.Concat([]field[QOS]{
		newStringField("Priority", func(q *QOS) string { return formatNonZero(q.Priority) }).withDefault("0"),
		{column{name: "Flags", valueType: typeSet, clearValue: noLimit}, func(q *QOS) (string, string) {
			return strings.ReplaceAll(strings.Join(q.Flags, ","), "_", ""), ""
		}},
		newSetField(columnPreempt, func(q *QOS) []string { return q.Preempt }),
		newStringField("PreemptMode", func(q *QOS) string { return q.PreemptMode }).withDefault("cluster"),
		newDurationField("PreemptExemptTime", second, func(q *QOS) slurmconfig.Time { return q.PreemptExemptTime }),
		{column{name: "GraceTime", valueType: typeString, unsetValue: confmap.Duration(0).String(), clearValue: "0"}, func(q *QOS) (string, string) {
			return formatNonZero(q.GraceSeconds), confmap.Duration(q.GraceSeconds).String()
		}},
		newFloatField("UsageFactor", func(q *QOS) *float64 { return q.UsageFactor }).withDefault("1.000000"),
		newFloatField("UsageThreshold", func(q *QOS) *float64 { return q.UsageThreshold }),
	}, promoteFields(listLimitFields(), func(q *QOS) *slurmconfig.Limits { return &q.Limits }), []field[QOS]{
		newIntField("MaxJobsPerUser", func(q *QOS) *int { return q.MaxJobsPerUser }),
		newIntField("MaxJobsPerAccount", func(q *QOS) *int { return q.MaxJobsPerAccount }),
		newIntField("MaxSubmitJobsPerUser", func(q *QOS) *int { return q.MaxSubmitJobsPerUser }),
		newIntField("MaxSubmitJobsPerAccount", func(q *QOS) *int { return q.MaxSubmitJobsPerAccount }),
		newTRESField("MaxTRESPerUser", func(q *QOS) tresCounts { return q.MaxTRESPerUser }),
		newTRESField("MaxTRESPerAccount", func(q *QOS) tresCounts { return q.MaxTRESPerAccount }),
		newTRESField("MinTRESPerJob", func(q *QOS) tresCounts { return q.MinTRESPerJob }),
		newStringField(columnDescription, func(q *QOS) string { return q.Description }).markOptional(),
	})
}

// fedStateDrainRemove is the state of a cluster that leaves its federation once its jobs are done, and must not rejoin it.
const fedStateDrainRemove = "drain_remove"

func listClusterFields() []field[slurmconfig.ClusterRecord] {
	type ClusterRecord = slurmconfig.ClusterRecord
	return []field[ClusterRecord]{
		newSetField("Features", func(c *ClusterRecord) []string { return c.Features }).markOptional(),
		newStringField("Federation", func(c *ClusterRecord) string {
			if c.FedState == fedStateDrainRemove {
				return ""
			}
			return c.Federation
		}).markOptional(),
		{column{name: "FedState", valueType: typeOneOf, unsetValue: "NA", isOptional: true}, func(c *ClusterRecord) (string, string) {
			if c.FedState == fedStateDrainRemove {
				return "drain+remove", "drain+remove,NA"
			}
			return c.FedState, ""
		}},
	}
}

func listLicenseFields() []field[slurmconfig.License] {
	type License = slurmconfig.License
	return []field[License]{
		newStringField("Count", func(l *License) string { return strconv.Itoa(l.Count) }).markSurvivesDelete(),
		newIntField(columnPercent, func(l *License) *int { return cmp.Or(l.PercentAllowed, new(100)) }),
		newStringField("ServerType", func(l *License) string { return l.ServerType }).markOptional().markSurvivesDelete(),
		newStringField(columnDescription, func(l *License) string { return l.Description }).markOptional().markSurvivesDelete(),
	}
}
