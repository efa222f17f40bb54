package accounts

import (
	"slices"
	"strings"
	"time"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Changes are the commands that converge a cluster to the declared state.
type Changes struct {
	// Commands must be run in order, by a Slurm administrator, with TZ=UTC.
	Commands []Command `json:"commands"`
	// Drift lists the objects that exist but are not declared. No command changes them.
	Drift []Drift `json:"drift"`
	// Notes list the objects that the plan could not compare or change.
	Notes []string `json:"notes"`
}

// Command is one invocation of sacctmgr or scontrol.
type Command struct {
	// Args start with the program's name. They are not shell-quoted; see [Changes.WriteText].
	Args   []string `json:"args"`
	Reason string   `json:"reason"`
}

// Drift is an object that the block does not declare.
type Drift struct {
	// Kind is QOS, account, association, license or reservation.
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Plan returns the commands that converge a cluster from state to the declared state. A nil
// state means a new cluster. now determines which reservations have started or expired.
func Plan(cl *slurmconfig.Cluster, state *State, now time.Time) *Changes {
	changes := &Changes{Commands: []Command{}, Drift: []Drift{}, Notes: []string{}}
	if !cl.IsNormalized() {
		return changes
	}
	p := planner{Changes: changes, declaration: declareCluster(cl), now: now.Unix(), current: map[*table]map[key]record{}}
	if state == nil {
		p.loadState(newInitialState(p.clusterName))
	} else {
		p.loadState(state)
		p.noteMissingObjects(state)
	}
	p.resolveStartTimes()
	for _, s := range p.listSteps() {
		p.planStep(&s)
	}
	return changes
}

// planner implements the same algorithm as render/scripts/accounts.pl. A test compares their commands.
type planner struct {
	*Changes
	*declaration
	now int64
	// current is the state after the commands so far. Its records are shared with the State, so they are copied on write.
	current map[*table]map[key]record
	// hasUnknownParents is true if the state has no Parent column.
	hasUnknownParents bool
}

func (p *planner) loadState(state *State) {
	for _, t := range p.listTables() {
		l := state.files[t.source.fileName]
		var keys []key
		p.current[t], keys = t.selectRecords(l)
		p.fillMissingColumns(t, l.columnNames)
		if t.reportsDrift {
			p.collectDrift(t, keys)
		}
	}
}

func (p *planner) collectDrift(t *table, currentKeys []key) {
	declared := t.indexRows()
	var absentUsers, absentAccounts map[string]bool
	if t == p.association { // an association is deleted with its user or its account
		absentUsers, absentAccounts = p.user.findAbsentNames(), p.account.findAbsentNames()
	}
	for _, k := range currentKeys {
		if declared[k] == nil && !absentUsers[k[0]] && !absentAccounts[k[1]] {
			p.Drift = append(p.Drift, Drift{t.name, t.formatKey(k)})
		}
	}
}

// noteMissingObjects adds a note for the cluster and for each external object that state does not contain.
func (p *planner) noteMissingObjects(state *State) {
	fileName := p.cluster.source.fileName
	if records := state.files[fileName].records; len(records) > 0 && p.current[p.cluster][key{p.clusterName}] == nil {
		p.Notes = append(p.Notes, fileName+" has the cluster "+records[0][columnCluster]+", and not "+p.clusterName+"; if they are the same cluster, set cluster_name")
	}
	noteExternal := func(t *table, builtInName string) {
		for _, r := range t.rows {
			if r.ownership == external && r.key[0] != builtInName && p.current[t][r.key] == nil {
				p.Notes = append(p.Notes, "the external "+t.describeObject(r.key)+" does not exist, so the entries that refer to it cannot be applied; create it first")
			}
		}
	}
	noteExternal(p.qos, slurmconfig.NormalQOS)
	noteExternal(p.account, slurmconfig.RootAccount)
}

func (t *table) findAbsentNames() map[string]bool {
	names := map[string]bool{}
	for _, r := range t.rows {
		if r.ownership == absent {
			names[r.key[0]] = true
		}
	}
	return names
}

// fillMissingColumns assumes the declared value where a listing in sacctmgr's default
// format is ambiguous: in a missing column, and in a limit that may be inherited.
func (p *planner) fillMissingColumns(t *table, listedColumns []string) {
	missing := t.listColumnsExcept(listedColumns...)
	if listedColumns == nil || missing == nil {
		return
	}
	mayInherit := t.source == p.account.source && !slices.Contains(listedColumns, columnParent)
	p.hasUnknownParents = p.hasUnknownParents || mayInherit
	hasAssumedValues := false
	for _, r := range t.rows {
		if !r.isManaged() || p.current[t][r.key] == nil || t == p.cluster && r.cells == nil {
			continue
		}
		hasAssumedValues = true
		values := p.cloneRecord(t, r.key)
		for _, c := range t.columns {
			if declared, isDeclared := r.findCell(c.name); slices.Contains(missing, c.name) || mayInherit && c.isInherited && !isDeclared {
				values[c.name] = declared.displayValue
			}
		}
	}
	if hasAssumedValues {
		p.Notes = append(p.Notes, t.source.fileName+" has no column "+strings.Join(missing, ", ")+" for each "+t.name+", so these settings were not compared; record the file with all columns")
	}
}
