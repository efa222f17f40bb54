package slurmconfig

import "strings"

// databaseKeyLength is how many characters of a name slurmdbd's unique keys contain. Slurm 26.11
// rejects a second account with the same key; for other objects, and in 26.05, it overwrites the first.
const databaseKeyLength = 42

// A databaseKeySet maps the truncated key of each long name to the first such name.
type databaseKeySet map[string]string

// checkUnique reports a name whose key another name has. Each of the parts is truncated separately.
func (s databaseKeySet) checkUnique(kind, name string, at reporter, parts ...string) {
	if len(name) < databaseKeyLength {
		return
	}
	var key string
	for _, part := range parts {
		key += part[:min(len(part), databaseKeyLength)] + "/"
	}
	switch first, exists := s[kind+"/"+key]; {
	case !exists:
		s[kind+"/"+key] = name
	case first != name:
		at.Errorf(CodeRepeated, "slurmdbd cannot distinguish the %s %s from %s, because it compares only the first %d characters of a name", kind, quote(name), quote(first), databaseKeyLength).
			Fixf("rename one of the two")
	}
}

// validateDatabaseKeys includes absent objects, whose rows stay in the database.
func (r *accountsValidator) validateDatabaseKeys() {
	keys, at := databaseKeySet{}, r.At("accounting")
	for i, name := range r.ExternalQOS {
		keys.checkUnique("QOS", name, at.Key("external_qos").Index(i), name)
	}
	for i := range r.QOS {
		keys.checkUnique("QOS", r.QOS[i].Name, at.Key("qos").Key(r.QOS[i].Name), r.QOS[i].Name)
	}
	for i, name := range r.ExternalAccounts {
		keys.checkUnique("account", name, at.Key("external_accounts").Index(i), name)
	}
	for i := range r.Tree {
		keys.checkUnique("account", r.Tree[i].Name, at.Key("accounts").Key(r.Tree[i].Name), r.Tree[i].Name)
	}
	for i := range r.Users {
		u, at := &r.Users[i], at.Key("users").Key(r.Users[i].Name)
		keys.checkUnique("user", u.Name, at, u.Name)
		for n := range u.Accounts {
			if account, partition := u.Accounts[n].Split(); len(partition) >= databaseKeyLength {
				keys.checkUnique("association", u.Accounts[n].Name, at.Key("accounts").Key(u.Accounts[n].Name), u.Name, account, partition)
			}
		}
	}
	var limitedTRES map[string]bool
	for _, l := range r.config.Licenses {
		name, at := l.QualifiedName(), r.At("licenses", l.Name)
		if len(name) < databaseKeyLength {
			continue
		}
		if l.Server != "" {
			keys.checkUnique("license", name, at, l.Name, l.Server)
		}
		if limitedTRES == nil {
			limitedTRES = map[string]bool{}
			for _, tres := range r.cluster.Internal().ListLimitedTRES() {
				limitedTRES[tres] = true
			}
		}
		if name = strings.ToLower(name); limitedTRES[licensePrefix+name] {
			keys.checkUnique("TRES of the license", name, at, name)
		}
	}
}
