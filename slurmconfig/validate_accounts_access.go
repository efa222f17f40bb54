package slurmconfig

import (
	"cmp"
	"slices"
)

// accessList is one of a partition's allow or deny lists, with its key.
type accessList struct {
	key   string
	names []string
}

func (a *Access) listAccessLists() [4]accessList {
	return [...]accessList{{"allow_accounts", a.AllowAccounts}, {"deny_accounts", a.DenyAccounts}, {"allow_qos", a.AllowQOS}, {"deny_qos", a.DenyQOS}}
}

func (r *accountsValidator) validatePartitionAccess() {
	for _, p := range r.cluster.Partitions {
		at, lists := r.At("partitions", p.Name), p.listAccessLists()
		if p.QOS != "" {
			r.checkReference(&r.qosNames, p.QOS, at.Key("qos"))
		}
		for i, index := range [...]*nameIndex{&r.accountNames, &r.qosNames} {
			allow, deny := lists[2*i], lists[2*i+1]
			r.checkReferences(index, allow.names, at.Key(allow.key))
			r.checkReferences(index, deny.names, at.Key(deny.key))
			if slices.Equal(allow.names, []string{"all"}) && index.isPresent["all"] {
				at.Key(allow.key).Index(0).Errorf(CodeMisread, `Slurm parses "all" as every %s, not as the %[1]s with that name`, index.kind).Fixf("rename the %s", index.kind)
			}
			if len(allow.names) > 0 && len(deny.names) > 0 {
				at.Key(deny.key).SkipIfInvalid(at.Key(allow.key)).Errorf(CodeConflict, "Slurm ignores %s when %s is set", deny.key, allow.key).Fixf("remove one of the two keys")
			}
		}
	}
}

func (r *accountsValidator) validateEnforcement() {
	confValues, isOverridden := r.config.SlurmConf.Get(enforceKey)
	if !isOverridden || hasAnyToken(confValues, "limits", "2", "safe", "all") {
		r.validateDefaultTimeLimits(!isOverridden || hasAnyToken(confValues, "safe", "all"))
	} else if r.cluster.hasLimits() {
		r.At("slurm_conf", findKeyAsWritten(r.config.SlurmConf, enforceKey)).Warnf(CodeNoEffect, "%s does not contain limits, so Slurm does not enforce the declared limits", enforceKey).Fixf("add limits to the value")
	}
	if !r.enforcesAssociations {
		return
	}
	at, hasUsers := r.At("accounting", "users"), slices.ContainsFunc(r.Users, func(u User) bool { return !u.Absent })
	// This is a warning, because users can be created with sacctmgr. The slurm_conf rules cover an overridden value.
	if !isOverridden && len(r.ExternalAccounts)+len(r.ExternalQOS) == 0 && !hasUsers && r.users[APIUser] == nil {
		at.SkipIfInvalid(r.At("accounting"), r.At("partitions")).Warnf(CodeBlocksJobs, "limits are enforced and accounting.users declares no user, so only root and GCO's API can submit jobs").
			Fixf("declare the users, unless you create them with sacctmgr")
	}
	if !r.config.Platform.IsGCO() {
		return
	}
	if apiUser := cmp.Or(r.users[APIUser], &User{Name: APIUser}); apiUser.Absent {
		at.Key(APIUser).Key("absent").Errorf(CodeBlocksJobs, "absent is true for the user %s, so Slurm rejects every job from GCO's API", APIUser).Fixf("replace absent with an account")
	} else if !r.At("accounting").HasOverlappingError() {
		r.validateAPIUserAccess(apiUser)
	}
}

// validateAPIUserAccess checks a job from GCO's API that specifies no partition, account or QOS.
func (r *accountsValidator) validateAPIUserAccess(apiUser *User) {
	account := cmp.Or(apiUser.DefaultAccountName(), RootAccount)
	lineage := map[string]bool{account: true} // the account and its declared ancestors
	for _, a := range slices.Backward(r.ListParentsFirst()) {
		if lineage[a.Name] {
			lineage[a.ParentName()] = true
		}
	}
	isInLineage := func(name string) bool { return lineage[name] }
	for _, p := range r.cluster.Partitions {
		if !p.Default {
			continue
		}
		qos, association := r.accountQOS[account], apiUser.FindAssociation(account, p.Name)
		if association != nil {
			qos = qos.override(&association.Share)
		}
		warnRejected := func(key, kind, name string) {
			r.At("partitions", p.Name, key).Warnf(CodeBlocksJobs, "%s rejects the jobs that GCO's API submits as the user %s with the %s %s", key, APIUser, kind, name).
				Fixf("change %s, or give the user another %s under accounting.users", key, kind)
		}
		switch {
		case association == nil && len(apiUser.Accounts) > 0:
			r.At("accounting", "users", APIUser, "accounts").Warnf(CodeBlocksJobs, "GCO's API submits as the user %s, who has no association with the account %s in the default partition %s", APIUser, account, p.Name).
				Fixf("add %s without a partition", account)
		case len(p.AllowAccounts) > 0 && lineage[RootAccount] && !slices.ContainsFunc(p.AllowAccounts, isInLineage):
			warnRejected("allow_accounts", "account", account)
		case slices.ContainsFunc(p.DenyAccounts, isInLineage):
			warnRejected("deny_accounts", "account", account)
		case qos.allowed != nil && len(p.AllowQOS) > 0 && !slices.Contains(p.AllowQOS, qos.resolveDefault()):
			warnRejected("allow_qos", "QOS", qos.resolveDefault())
		case qos.allowed != nil && slices.Contains(p.DenyQOS, qos.resolveDefault()):
			warnRejected("deny_qos", "QOS", qos.resolveDefault())
		}
	}
}

// FindAssociation returns the association that a job with account and partition is charged to, or nil.
func (u *User) FindAssociation(account, partition string) *Association {
	for _, name := range [...]string{account + "/" + partition, account} {
		if i := slices.IndexFunc(u.Accounts, func(a Association) bool { return a.Name == name && !a.Absent }); i >= 0 {
			return &u.Accounts[i]
		}
	}
	return nil
}
