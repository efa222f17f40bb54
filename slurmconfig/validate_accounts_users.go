package slurmconfig

import (
	"cmp"
	"slices"
	"strings"
)

// effectiveQOS is the QOS list and default QOS of an association, declared or inherited.
type effectiveQOS struct {
	// allowed is nil if it is inherited from an external account.
	allowed    []string
	defaultQOS string
}

func (e effectiveQOS) override(s *Share) effectiveQOS {
	if e.defaultQOS = cmp.Or(s.DefaultQOS, e.defaultQOS); len(s.QOS) > 0 {
		e.allowed = s.QOS
	}
	return e
}

// resolveDefault returns the QOS of a job without --qos.
func (e effectiveQOS) resolveDefault() string {
	if len(e.allowed) == 1 {
		return cmp.Or(e.defaultQOS, e.allowed[0])
	}
	return cmp.Or(e.defaultQOS, NormalQOS)
}

func (r *accountsValidator) validateAccountTree() {
	names, parents := make([]string, len(r.Tree)), make(map[string][]string, len(r.Tree))
	for i := range r.Tree {
		names[i] = r.Tree[i].Name
	}
	r.accountQOS = make(map[string]effectiveQOS, len(r.Tree)+1)
	r.accountQOS[RootAccount] = effectiveQOS{allowed: []string{NormalQOS}}
	for _, a := range r.ListParentsFirst() {
		if a.Absent {
			continue
		}
		at, parent, isRoot := r.At("accounting", "accounts", a.Name), a.ParentName(), a.Name == RootAccount
		if isRoot {
			if parent = RootAccount; a.Parent != "" {
				at.Key("parent").Errorf(CodeConflict, "parent is %s, but the account root cannot have a parent", a.Parent).Fixf("remove parent")
			}
		} else if r.checkReference(&r.accountNames, parent, at.Key("parent")) {
			parents[a.Name] = []string{parent}
		}
		r.accountQOS[a.Name] = r.validateShare(&a.Share, r.accountQOS[parent], isRoot && r.users[APIUser] == nil, at)
	}
	for _, cycle := range findCycles(names, parents) {
		r.At("accounting", "accounts", cycle[0], "parent").Errorf(CodeCycle, "the parents form a cycle (%s)", formatNames(cycle)).Fixf("change the parent of one of these accounts")
	}
}

// validateShare returns the effective QOS of s. isUsedByAPI is true if GCO's API submits jobs under s.
func (r *accountsValidator) validateShare(s *Share, inherited effectiveQOS, isUsedByAPI bool, at reporter) effectiveQOS {
	tresLimits := s.listTRESLimits()
	r.validateLimits(&s.Limits, tresLimits[:], at)
	if len(s.QOS) == 0 && s.DefaultQOS == "" && !at.HasOverlappingError() {
		return inherited
	}
	r.checkReferences(&r.qosNames, s.QOS, at.Key("qos"))
	if s.DefaultQOS != "" {
		r.checkReference(&r.qosNames, s.DefaultQOS, at.Key("default_qos"))
	}
	switch qos := inherited.override(s); {
	case at.HasOverlappingError():
	case qos.allowed == nil || slices.Contains(qos.allowed, qos.resolveDefault()):
		return qos
	case s.DefaultQOS != "":
		at.Key("default_qos").Errorf(CodeConflict, "default_qos is %s, which is not an allowed QOS (%s)", s.DefaultQOS, formatNames(qos.allowed)).Fixf("add %s to qos", s.DefaultQOS)
	case qos.defaultQOS != "":
		at.Key("qos").Errorf(CodeConflict, "qos does not contain the inherited default QOS %s", qos.defaultQOS).Fixf("add %s to qos, or set default_qos", qos.defaultQOS)
	case isUsedByAPI:
		at.Key("qos").Errorf(CodeBlocksJobs, "qos does not contain normal, so Slurm rejects the jobs of GCO's API, which specify no QOS").Fixf("set default_qos")
	default:
		at.Key("qos").Warnf(CodeBlocksJobs, "qos does not contain normal, so Slurm rejects a job without --qos").Fixf("set default_qos")
		return qos
	}
	return effectiveQOS{} // the children must not repeat the error
}

func (r *accountsValidator) validateUsers() {
	partitions := r.indexPartitions(strings.ToLower)
	for i := range r.Users {
		u, at := &r.Users[i], r.At("accounting", "users", r.Users[i].Name)
		if u.Absent {
			if u.Name == RootAccount {
				at.Key("absent").Errorf(CodeReservedName, "absent is true, but every cluster needs the user root").Fixf("remove the entry")
			}
			continue
		}
		defaultAccount, hasDefaultAccount := u.DefaultAccountName(), false
		for n := range u.Accounts {
			association := &u.Accounts[n]
			if association.Absent {
				continue
			}
			at := at.Key("accounts").Key(association.Name)
			account, partition := association.Split()
			hasDefaultAccount = hasDefaultAccount || account == defaultAccount
			r.checkReference(&r.accountNames, account, at)
			r.checkPartitionReference(partitions, partition, at)
			r.validateShare(&association.Share, r.accountQOS[account], u.Name == APIUser && account == defaultAccount, at)
		}
		switch {
		case hasDefaultAccount:
		case u.DefaultAccount == "":
			at.Key("accounts").SkipIfInvalid(at).Errorf(CodeRequired, "the user %s has no account", u.Name).Fixf("add one to accounts, or set absent: true to delete the user")
		default:
			at.Key("default_account").SkipIfInvalid(at.Key("accounts")).Suggest(defaultAccount, u.listAccountNames).
				Errorf(CodeConflict, "default_account is %s, which is not in the user's accounts", quote(defaultAccount)).Fixf("add it to accounts, or use one of them")
		}
	}
}

func (u *User) listAccountNames() (names []string) {
	for i := range u.Accounts {
		if account, _ := u.Accounts[i].Split(); !u.Accounts[i].Absent {
			names = append(names, account)
		}
	}
	return names
}

// indexPartitions maps each enabled partition's name to the partition, or to nil for an unmanaged
// one. convertCase gives an unmanaged partition's name the letter case that references use.
func (r *accountsValidator) indexPartitions(convertCase func(string) string) map[string]*ResolvedPartition {
	partitions := make(map[string]*ResolvedPartition, len(r.cluster.Partitions))
	for _, p := range r.config.Unmanaged.Partitions {
		partitions[convertCase(p.Name)] = nil
	}
	for i, p := range r.cluster.Partitions {
		partitions[p.Name] = &r.cluster.Partitions[i]
	}
	return partitions
}

func (r *accountsValidator) checkPartitionReference(partitions map[string]*ResolvedPartition, name string, at reporter) {
	if _, exists := partitions[name]; name != "" && !exists && !r.At("partitions").HasErrorAtOrAbove() {
		at.SkipIfInvalid(r.At("partitions", name), r.At("unmanaged")).Suggest(name, r.config.EnabledPartitions).
			Errorf(CodeUnknownReference, "no enabled partition is named %s", quote(name)).Fixf("declare it under partitions, or enable it")
	}
}
