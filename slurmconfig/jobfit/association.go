package jobfit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// indexAccounts includes the objects that every database has. An external object maps to nil.
func (s *site) indexAccounts() {
	declared := &s.Config.Accounting.Accounts
	s.accounts[slurmconfig.RootAccount], s.qos[slurmconfig.NormalQOS] = &slurmconfig.Account{Name: slurmconfig.RootAccount}, &slurmconfig.QOS{Name: slurmconfig.NormalQOS}
	for i := range declared.Tree {
		if account := &declared.Tree[i]; !account.Absent {
			s.accounts[account.Name] = account
		}
	}
	for i := range declared.QOS {
		if qos := &declared.QOS[i]; !qos.Absent {
			s.qos[qos.Name] = qos
		}
	}
	for _, name := range declared.ExternalAccounts {
		s.accounts[name] = nil
	}
	for _, name := range declared.ExternalQOS {
		s.qos[name] = nil
	}
}

// An associationLevel is a user's association or an account, with its path in the block.
type associationLevel struct {
	*slurmconfig.Share
	path string
}

// An association is the identity under which a job is accounted.
type association struct {
	// accounts has the job's account and then its ancestors. It is empty if the account is unknown.
	accounts []string
	// levels has the user's association, if it is known, and then each declared account in accounts.
	levels []associationLevel
	// isPerPartition is true if the user's association is limited to one partition.
	isPerPartition bool
}

// isComplete reports whether the block declares every account up to root.
func (a *association) isComplete() bool { return slices.Contains(a.accounts, slurmconfig.RootAccount) }

// findUser returns the user with the associations that Slurm or the accounts Job adds, or nil if it is not declared.
func (s *site) findUser(name string) *slurmconfig.User {
	users, user := s.Config.Accounting.Users, slurmconfig.User{Name: name}
	i := slices.IndexFunc(users, func(u slurmconfig.User) bool { return u.Name == name })
	if i >= 0 && !users[i].Absent {
		user = users[i]
	}
	if name == "root" || name == slurmconfig.APIUser && i < 0 {
		user.Accounts = append(slices.Clone(user.Accounts), slurmconfig.Association{Name: slurmconfig.RootAccount})
	} else if i < 0 {
		return nil
	}
	return &user
}

// resolveUser returns the name of the job's user, or "" if it is unknown or a numeric ID.
func (c *checker) resolveUser(o options) string {
	if name := cmp.Or(o.get("user"), o.get("uid")); name != "" && strings.Trim(name, "0123456789") == "" {
		return ""
	}
	return cmp.Or(o.get("user"), o.get("uid"), c.user)
}

// resolveAssociation returns the association of a job in partition, or nil after it has added an error.
func (c *checker) resolveAssociation(o options, partition string) *association {
	a := &association{}
	if !c.site.Internal().EnforcesAssociations() {
		return a
	}
	userName, account := c.resolveUser(o), strings.ToLower(o.get("account"))
	if _, exists := c.site.accounts[account]; o.has("account") && !exists {
		c.reportUnknownName("account", "account", account, listKeys(c.site.accounts))
		return nil
	}
	switch user := c.site.findUser(userName); {
	case userName == "":
		c.addUnchecked("the user's association and its limits; specify the user to check them")
	case user == nil && (len(c.site.Config.Accounting.Users) == 0 || len(c.site.Config.Accounting.ExternalAccounts) > 0):
		c.addUnchecked("the association of the user %s, whom the block does not declare", formatValue(userName))
	case user == nil || user.DefaultAccountName() == "":
		c.add(problem{code: CodeAccessDenied, cause: "the user " + formatValue(userName) + " has no account", fix: "declare the user under accounting.users"})
		return nil
	default:
		account = cmp.Or(account, user.DefaultAccountName())
		found := user.FindAssociation(account, strings.ToLower(partition))
		if found == nil {
			c.add(problem{code: CodeAccessDenied, option: "account", cause: fmt.Sprintf("the user %s has no association with the account %s in partition %s", userName, account, partition),
				fix: "use another --account, or add it to accounting.users." + userName + ".accounts"})
			return nil
		}
		a.levels, a.isPerPartition = []associationLevel{{&found.Share, "accounting.users." + userName + ".accounts." + found.Name}}, found.Name != account
	}
	for name := account; name != ""; name = c.site.accounts[name].ParentName() {
		if a.accounts = append(a.accounts, name); c.site.accounts[name] == nil {
			c.addUnchecked("the limits of the external account %s", name)
			break
		}
		a.levels = append(a.levels, associationLevel{&c.site.accounts[name].Share, "accounting.accounts." + name})
	}
	return a
}

// listQOS returns the QOS names that the job can run under: "" if its default QOS is unknown.
// It is empty after it has added an error.
func (c *checker) listQOS(o options, a *association) (names []string) {
	var allowed []string
	defaultQOS := ""
	for _, l := range slices.Backward(a.levels) {
		if defaultQOS = cmp.Or(l.DefaultQOS, defaultQOS); len(l.QOS) > 0 {
			allowed = l.QOS
		}
	}
	if allowed == nil && a.isComplete() {
		allowed = []string{slurmconfig.NormalQOS}
	}
	if names = format.SplitList(strings.ToLower(o.get("qos"))); len(names) == 0 {
		switch {
		case defaultQOS == "" && len(allowed) == 1:
			defaultQOS = allowed[0]
		case defaultQOS == "" && (a.isComplete() || c.site.isNormalTheOnlyDefaultQOS()):
			defaultQOS = slurmconfig.NormalQOS
		}
		names = []string{defaultQOS}
	}
	// Without the user, any association with the account may have its own list.
	checksAccess := c.site.enforces("qos") && allowed != nil && len(a.levels) > 0 && strings.HasPrefix(a.levels[0].path, "accounting.users.")
	for _, name := range names {
		switch qos, exists := c.site.qos[name]; {
		case name == "" || !c.site.enforces("qos") && !exists:
		case !exists:
			c.reportUnknownName("qos", "QOS", name, listKeys(c.site.qos))
			return nil
		case checksAccess && !slices.Contains(allowed, name):
			c.add(problem{code: CodeAccessDenied, option: "qos", cause: fmt.Sprintf("%s does not allow the QOS %s", a.levels[0].path, name), fix: "set --qos to one of " + tree.FormatNames(allowed)})
			return nil
		case qos == nil:
			c.addUnchecked("the limits of the external QOS %s", name)
		case slices.Contains(qos.Flags, "requires_reservation") && o.get("reservation") == "":
			c.add(problem{code: CodeAccessDenied, option: "qos", cause: "the QOS " + name + " has the flag requires_reservation", fix: "add --reservation, or use another --qos"})
			return nil
		}
	}
	return names
}

// isNormalTheOnlyDefaultQOS reports whether every user's job without --qos gets the QOS normal.
func (s *site) isNormalTheOnlyDefaultQOS() bool {
	overridesDefault := func(share *slurmconfig.Share) bool {
		return cmp.Or(share.DefaultQOS, slurmconfig.NormalQOS) != slurmconfig.NormalQOS || len(share.QOS) > 0 && !slices.Contains(share.QOS, slurmconfig.NormalQOS)
	}
	for _, account := range s.accounts {
		if account == nil || overridesDefault(&account.Share) {
			return false
		}
	}
	return !slices.ContainsFunc(s.Config.Accounting.Users, func(user slurmconfig.User) bool {
		return slices.ContainsFunc(user.Accounts, func(a slurmconfig.Association) bool { return overridesDefault(&a.Share) })
	})
}

// checkReservationAccess requires the user and the account to be in the reservation's lists, where those are set.
func (c *checker) checkReservationAccess(o options, a *association, r *slurmconfig.Reservation) {
	userName := c.resolveUser(o)
	isListed := func(account string) bool { return slices.Contains(r.Accounts, account) }
	deny := func(subject string) {
		c.add(problem{code: CodeAccessDenied, option: "reservation", cause: "the reservation " + r.Name + " does not allow " + subject, fix: "remove --reservation, or change reservations." + r.Name})
	}
	if len(r.Users) > 0 && userName != "" && !slices.Contains(r.Users, userName) {
		deny("the user " + formatValue(userName))
	} else if len(r.Accounts) > 0 && a.isComplete() && !slices.ContainsFunc(a.accounts, isListed) {
		deny("the account " + a.accounts[0])
	}
}
