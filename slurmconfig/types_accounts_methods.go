package slurmconfig

import (
	"cmp"
	"slices"
	"strings"
)

// ParentName returns the parent account's name, or "" for root.
func (a *Account) ParentName() string {
	if a.Parent == "" && a.Name != RootAccount {
		return RootAccount
	}
	return a.Parent
}

// ListParentsFirst returns the accounts in declaration order, except that each follows its parent.
func (a *Accounts) ListParentsFirst() []*Account {
	unvisited := make(map[string]*Account, len(a.Tree))
	for i := range a.Tree {
		unvisited[a.Tree[i].Name] = &a.Tree[i]
	}
	sorted := make([]*Account, 0, len(a.Tree))
	for i := range a.Tree {
		first := len(sorted)
		for account := unvisited[a.Tree[i].Name]; account != nil; account = unvisited[account.ParentName()] {
			sorted = append(sorted, account)
			delete(unvisited, account.Name)
		}
		slices.Reverse(sorted[first:])
	}
	return sorted
}

// DefaultAccountName returns the account of a job without --account.
func (u *User) DefaultAccountName() string {
	for i := 0; i < len(u.Accounts) && u.DefaultAccount == ""; i++ {
		if !u.Accounts[i].Absent {
			account, _ := u.Accounts[i].Split()
			return account
		}
	}
	return u.DefaultAccount
}

// Split returns the account, and the partition if the association is limited to one.
func (a *Association) Split() (account, partition string) {
	account, partition, _ = strings.Cut(a.Name, "/")
	return account, partition
}

// QualifiedName returns the name that jobs pass to --licenses: NAME, or NAME@SERVER for a remote license.
func (l *License) QualifiedName() string { return strings.TrimSuffix(l.Name+"@"+l.Server, "@") }

// AvailableCount returns how many of the license the cluster can use.
func (l *License) AvailableCount() int64 {
	return int64(l.Count) * int64(*cmp.Or(l.PercentAllowed, new(100))) / 100
}

// ReservesAllNodes reports whether the reservation has every node of the cluster, or of its partition.
func (r *Reservation) ReservesAllNodes() bool { return strings.EqualFold(r.Nodes, "all") }

// ReservesNodes reports whether the reservation has more than licenses and burst buffers.
func (r *Reservation) ReservesNodes() bool {
	return r.Nodes != "" || r.NodeCount+r.CoreCount+len(r.TRES) > 0
}

// hasDeclarations reports whether a declares any object of the database.
func (a *Accounts) hasDeclarations() bool {
	return len(a.QOS)+len(a.Tree)+len(a.Users)+len(a.Cluster.Features) > 0 || a.Cluster.Federation != "" || a.Cluster.FedState != ""
}

func (a *Access) isRestricted() bool {
	return a.QOS != "" || len(a.AllowAccounts)+len(a.DenyAccounts)+len(a.AllowQOS)+len(a.DenyQOS) > 0
}

func (cl *Cluster) hasRestrictedPartition() bool {
	return !cl.Config.ExternalController() && slices.ContainsFunc(cl.Partitions, func(p ResolvedPartition) bool { return p.isRestricted() })
}

// RunsAccountsJob reports whether the release has the Job that applies the declared state.
func (cl internalCluster) RunsAccountsJob() bool {
	c := cl.Config
	// If slurm_conf enables enforcement, the user of GCO's API needs the association that the Job adds.
	enforcesAssociations := c.Accounting.Enabled && !c.ExternalController() && cl.Internal().EnforcesAssociations()
	return c.Accounting.Apply.Enabled && (c.Accounting.hasDeclarations() || len(c.Reservations) > 0 || cl.hasRestrictedPartition() ||
		enforcesAssociations || slices.ContainsFunc(c.Licenses, func(l License) bool { return l.Server != "" }))
}

// iterateShares yields the Share of each account and association that is not absent.
func (a *Accounts) iterateShares(yield func(*Share) bool) {
	for i := range a.Tree {
		if !a.Tree[i].Absent && !yield(&a.Tree[i].Share) {
			return
		}
	}
	for i := range a.Users {
		for n := 0; n < len(a.Users[i].Accounts) && !a.Users[i].Absent; n++ {
			if association := &a.Users[i].Accounts[n]; !association.Absent && !yield(&association.Share) {
				return
			}
		}
	}
}

// tresLimit is a limit on TRES with its key in the block.
type tresLimit struct {
	key     string
	amounts []KeyValue
}

func (l *Limits) listTRESLimits() [6]tresLimit {
	return [...]tresLimit{
		{"grp_tres", l.GrpTRES}, {"grp_tres_mins", l.GrpTRESMins}, {"grp_tres_run_mins", l.GrpTRESRunMins},
		{"max_tres_per_job", l.MaxTRESPerJob}, {"max_tres_per_node", l.MaxTRESPerNode}, {"max_tres_mins_per_job", l.MaxTRESMinsPerJob},
	}
}

func (q *QOS) listTRESLimits() []tresLimit {
	shared := q.Limits.listTRESLimits()
	return append(shared[:], tresLimit{"max_tres_per_user", q.MaxTRESPerUser}, tresLimit{"max_tres_per_account", q.MaxTRESPerAccount}, tresLimit{"min_tres_per_job", q.MinTRESPerJob})
}

func countNonZero[T comparable](values ...T) (count int) {
	var zero T
	for _, value := range values {
		if value != zero {
			count++
		}
	}
	return count
}

func countAmounts(limits []tresLimit) (count int) {
	for _, l := range limits {
		count += len(l.amounts)
	}
	return count
}

func (l *Limits) countScalarLimits() int {
	return countNonZero(l.GrpJobs, l.GrpJobsAccrue, l.GrpSubmitJobs, l.MinPrioThreshold) + countNonZero(l.GrpWall, l.MaxWall)
}

// countLimits counts the settings that have no effect without enforcement.
func (s *Share) countLimits() int {
	amounts := s.listTRESLimits()
	return s.countScalarLimits() + countAmounts(amounts[:]) + countNonZero(s.MaxJobs, s.MaxJobsAccrue, s.MaxSubmitJobs) + len(s.QOS)
}

func (q *QOS) countLimits() int {
	return q.countScalarLimits() + countAmounts(q.listTRESLimits()) + countNonZero(q.MaxJobsPerUser, q.MaxJobsPerAccount, q.MaxSubmitJobsPerUser, q.MaxSubmitJobsPerAccount)
}
