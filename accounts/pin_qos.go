package accounts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// slurmdbd rejects a change to an account's QOS or DefaultQOS if any association below the account
// would then have a default QOS that is not in its QOS list. An association that sets both
// columns, or neither, stays valid whatever its ancestors do. So the plan first pins each
// association that sets exactly one: it adds the other column, with the value that is in effect.
// The later steps then assign the declared values, parents first, which removes the pins.

// listPinCandidates returns the objects of t that are below an account whose QOS will
// change, and that the plan may modify. Descendants come before their ancestors.
func (p *planner) listPinCandidates(t *table) (candidates []row) {
	isChanging, hasDefault := map[string]bool{}, false
	columns := p.account.findColumns(columnParent, columnQOS, columnDefaultQOS)
	for _, r := range p.account.rows {
		if settings, _ := r.diffSettings(p.current[p.account][r.key], columns); settings != nil && r.isManaged() {
			isChanging[r.key[0]] = true
		}
		_, isDeclared := r.findCell(columnDefaultQOS)
		hasDefault = hasDefault || isDeclared
	}
	for _, values := range p.current[p.account] {
		hasDefault = hasDefault || values[columnDefaultQOS] != ""
	}
	declared := t.indexRows()
	absentUsers, absentAccounts, depths := p.user.findAbsentNames(), p.account.findAbsentNames(), map[key]int{}
	for k, values := range p.current[t] {
		// A list without a default is at risk only if some account has a default to pass down.
		if (values[columnQOS] == "") == (values[columnDefaultQOS] == "") || values[columnDefaultQOS] == "" && !hasDefault {
			continue
		}
		ancestors, r := p.listAncestors(t, k), declared[k]
		if (r != nil && (r.isManaged() || r.ownership == absent) || absentAccounts[k[1]] && !absentUsers[k[0]]) && slices.ContainsFunc(ancestors, func(name string) bool { return isChanging[name] }) {
			candidates, depths[k] = append(candidates, row{key: k}), len(ancestors)
		}
	}
	slices.SortFunc(candidates, func(a, b row) int { return cmp.Or(depths[b.key]-depths[a.key], slices.Compare(a.key[:], b.key[:])) })
	return candidates
}

// listAncestors returns the accounts above an account or a user's association, nearest first.
func (p *planner) listAncestors(t *table, k key) (names []string) {
	accounts := p.current[p.account]
	name := k[1]
	if t == p.account {
		name = accounts[k][columnParent]
	}
	for ; name != "" && len(names) <= len(accounts); name = accounts[key{name}][columnParent] { // an edited listing can have a cycle
		names = append(names, name)
	}
	return names
}

// pinQOS sets the one of QOS and DefaultQOS that the object inherits.
func (p *planner) pinQOS(t *table, k key) (settings []string, reason string) {
	name, inherited := columnQOS, ""
	list, defaultQOS := p.current[t][k][columnQOS], p.current[t][k][columnDefaultQOS]
	if defaultQOS == "" {
		name = columnDefaultQOS
	}
	for _, ancestor := range p.listAncestors(t, k) {
		if value := p.current[p.account][key{ancestor}][name]; !isRelativeList(value) {
			inherited = cmp.Or(inherited, value)
		}
	}
	var value string
	switch items := typeSet.splitItems(list); {
	case name == columnQOS:
		value = strings.Join(append(typeSet.subtractItems(inherited, defaultQOS), defaultQOS), ",")
	case isRelativeList(list):
		return nil, "" // it guarantees no QOS
	case slices.Contains(items, inherited):
		value = inherited
	case slices.Contains(items, slurmconfig.NormalQOS):
		value = slurmconfig.NormalQOS
	default:
		value = items[0]
	}
	p.cloneRecord(t, k)[name] = value
	return []string{name + "=" + value}, "needs a valid default QOS while an ancestor account changes"
}

// isRelativeList reports whether a QOS list consists of changes to the parent's list.
func isRelativeList(list string) bool {
	return strings.HasPrefix(list, "+") || strings.HasPrefix(list, "-")
}
