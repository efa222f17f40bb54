package accounts

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
)

// planStep appends the commands of one step.
func (p *planner) planStep(s *step) {
	t, rows := s.table, s.table.rows
	columns := t.findColumns(s.columns...)
	var undeletableAccounts map[string]bool
	var defaultAccounts map[key]bool
	switch {
	case s.action == actionPinQOS:
		rows = p.listPinCandidates(t)
	case s.action == actionResetDefault:
		defaultAccounts = p.findDefaultAccounts()
	case s.action == actionDeleteUnused && t == p.account:
		undeletableAccounts = p.findUndeletableAccounts()
	}
	var batches []*batch
	latestBatches := map[string]*batch{} // by their arguments other than the names
	for i := range rows {
		r := &rows[i]
		current, exists := p.current[t][r.key]
		var settings []string
		var reason string
		switch {
		case s.action == actionAdd && !exists && (r.ownership == owned || r.ownership == createOnly):
			settings, reason = p.addObject(t, r, columns), "is missing"
		case (s.action == actionDelete || s.action == actionDeleteUnused) && exists && r.ownership == absent && !undeletableAccounts[r.key[0]]:
			reason = "is marked absent"
		case s.action == actionSet && r.isManaged():
			settings, reason = r.diffSettings(current, columns)
		case s.action == actionSetAll && r.isManaged():
			_, reason = r.diffSettings(current, columns)
			settings = r.formatSettings(columns)
		case s.action == actionDeleteStale && exists && r.isManaged():
			if _, reason = r.diffSettings(current, columns); reason != "" {
				reason += ", so it is recreated"
				delete(p.current[t], r.key)
			}
		case s.action == actionResetDefault && exists && r.ownership == absent && defaultAccounts[key{r.key[0], r.key[1]}]:
			reason = "is marked absent, so the user's other associations in the account must become the default"
		case s.action == actionPrune && r.isManaged():
			settings, reason = p.pruneList(t, r, columns[0])
		case s.action == actionPinQOS:
			settings, reason = p.pinQOS(t, r.key)
		}
		if reason == "" {
			continue
		}
		arguments := r.key[1] + "|" + r.key[2] + "|" + strings.Join(settings, "|")
		b := latestBatches[arguments]
		if b == nil || !s.isBatched || len(b.names) == maxBatchSize {
			b = &batch{key: r.key, settings: settings, reason: reason}
			batches, latestBatches[arguments] = append(batches, b), b
		}
		b.names = append(b.names, r.key[0])
	}
	for _, b := range batches {
		reason := t.describeObject(b.key) + " " + b.reason
		if len(b.names) > 1 {
			reason += fmt.Sprintf(" (with %d more)", len(b.names)-1)
		}
		b.key[0] = strings.Join(b.names, ",")
		p.Commands = append(p.Commands, Command{s.expandCommand(b.key, b.settings), reason})
	}
}

// A batch is the objects of one command.
type batch struct {
	key             key
	names, settings []string
	reason          string
}

// cloneRecord replaces an object's current record with a copy, which the caller may modify.
func (p *planner) cloneRecord(t *table, k key) record {
	values := record{}
	maps.Copy(values, p.current[t][k])
	p.current[t][k] = values
	return values
}

func (p *planner) addObject(t *table, r *row, columns []*column) (settings []string) {
	values := p.cloneRecord(t, r.key)
	for _, c := range columns {
		if declared, isDeclared := r.findCell(c.name); isDeclared && !c.survivesDelete {
			values[c.name] = declared.displayValue
		}
	}
	return r.formatSettings(columns)
}

func (r *row) formatSettings(columns []*column) (settings []string) {
	for _, c := range columns {
		if declared, _ := r.findCell(c.name); declared.inputValue != "" {
			settings = append(settings, c.name+"="+declared.inputValue)
		}
	}
	return settings
}

// diffSettings returns the settings that change values to the declared ones, and a description of the difference.
func (r *row) diffSettings(values record, columns []*column) (settings []string, reason string) {
	var differences []string
	for _, c := range columns {
		current := cmp.Or(values[c.name], c.unsetValue)
		declared, isDeclared := r.findCell(c.name)
		if !isDeclared {
			declared = cell{inputValue: c.clearValue, displayValue: c.unsetValue}
		}
		if !isDeclared && c.isOptional || c.valueType.matches(current, declared.displayValue) {
			continue
		}
		if c.valueType == typeTRES {
			declared.inputValue = appendTRESRemovals(declared.inputValue, current)
		}
		settings = append(settings, c.name+"="+declared.inputValue)
		differences = append(differences, c.name+" "+cmp.Or(current, "none")+" -> "+cmp.Or(declared.displayValue, "none"))
	}
	if settings == nil {
		return nil, ""
	}
	return settings, "differs: " + strings.Join(differences, "; ")
}

// appendTRESRemovals clears each current TRES that is not declared, since Slurm keeps a TRES that a new list omits.
func appendTRESRemovals(declared, current string) string {
	parseName := func(item string) string { return strings.SplitN(item, "=", 2)[0] }
	items := typeTRES.splitItems(declared)
	isDeclared := collections.ToSet(collections.Map(items, parseName))
	for _, item := range typeTRES.splitItems(current) {
		if name := parseName(item); !isDeclared[name] {
			items = append(items, name+"="+noLimit)
		}
	}
	return strings.Join(items, ",")
}

func (p *planner) pruneList(t *table, r *row, c *column) (settings []string, reason string) {
	declared, _ := r.findCell(c.name)
	current := p.current[t][r.key][c.name]
	undeclared := strings.Join(c.valueType.subtractItems(current, declared.displayValue), ",")
	if undeclared == "" {
		return nil, ""
	}
	// The whole list is assigned, because slurmdbd reports false cycles after Preempt-=.
	remaining := strings.Join(c.valueType.subtractItems(current, undeclared), ",")
	p.cloneRecord(t, r.key)[c.name] = remaining
	return []string{c.name + "=" + remaining}, "must not have " + undeclared + " in " + c.name
}

// findDefaultAccounts returns the set of declared pairs of user and default account.
func (p *planner) findDefaultAccounts() map[key]bool {
	return collections.ToSet(collections.Map(p.user.rows, func(r row) key {
		account, _ := r.findCell(columnDefaultAccount)
		return key{r.key[0], account.inputValue}
	}))
}
