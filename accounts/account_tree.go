package accounts

import (
	"slices"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// findUndeletableAccounts returns the absent accounts that have a descendant which is not
// absent, and adds a note for each: Slurm deletes an account with all its descendants.
func (p *planner) findUndeletableAccounts() map[string]bool {
	t, undeletable := p.account, map[string]bool{}
	isAbsent, parents := t.findAbsentNames(), make(map[string]string, len(p.current[t]))
	var retained []string
	for k, values := range p.current[t] {
		if parents[k[0]] = values[columnParent]; !isAbsent[k[0]] && k[0] != slurmconfig.RootAccount {
			retained = append(retained, k[0])
		}
	}
	for _, r := range t.rows {
		// sacctmgr ignores a move to a parent that does not exist, and exits with status 0.
		if parent, ok := r.findCell(columnParent); ok && (parent.inputValue == slurmconfig.RootAccount || p.current[t][key{parent.inputValue}] != nil) {
			parents[r.key[0]] = parent.inputValue
		}
	}
	slices.Sort(retained)
	retainedDescendant := map[string]string{}
	for _, name := range retained {
		for ancestor := parents[name]; ancestor != "" && retainedDescendant[ancestor] == ""; ancestor = parents[ancestor] {
			retainedDescendant[ancestor] = name
		}
	}
	for _, r := range t.rows {
		if r.ownership != absent || p.current[t][r.key] == nil {
			continue
		}
		reason := ""
		if p.hasUnknownParents && retained != nil {
			reason = t.source.fileName + " has no column Parent, so the sub-accounts are unknown; record the file with all columns"
		} else if name := retainedDescendant[r.key[0]]; name != "" {
			reason = "its sub-account " + name + " would be deleted too; give " + name + " another parent, or mark it absent"
		}
		if undeletable[r.key[0]] = reason != ""; reason != "" {
			p.Notes = append(p.Notes, t.describeObject(r.key)+" is not deleted: "+reason)
		}
	}
	return undeletable
}
