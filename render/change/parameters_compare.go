package change

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
)

// Conf parameters are compared by their rendered values, so a default or a derived setting counts like an explicit one.

// parameterID identifies a parameter of a rendered file. partition is "" for a global one, and name is lowercase.
// An empty name represents every parameter of the file or partition.
type parameterID struct{ file, partition, name string }

// setsParameter is the decision for a key that sets the named parameters of file, whose own decisions
// then apply. Without names, the edited entry's name is the parameter.
func setsParameter(file string, names ...string) rule {
	return func(e *edit) {
		id := parameterID{file: file}
		if strings.Contains(e.pattern, "partitions") {
			id.partition = e.owner
		}
		if len(names) == 0 {
			id.name = strings.ToLower(e.keys[len(e.keys)-1])
			e.causes[id] = e
		}
		for _, name := range names {
			id.name = strings.ToLower(name)
			e.causes[id] = e
		}
	}
}

// setsFile is the decision for an entry of config_files.
func (e *edit) setsFile() { e.causes[parameterID{file: e.owner}] = e }

// compareParameters applies the decision of each parameter whose rendered value differs.
func (c *comparison) compareParameters() {
	for _, name := range slices.Sorted(maps.Keys(c.before.files)) {
		kind, isConf := confmap.KindOf(name)
		if !isConf || c.before.files[name] == "" || c.before.files[name] == c.after.files[name] {
			continue
		}
		// Replacing the controller or the database has its own rule.
		if name == slurmdbdConf && !c.runsInBoth(slurmdbdConf) || c.before.Config.ExternalController() != c.after.Config.ExternalController() {
			continue
		}
		before, after, fallback := c.before.parseFile(name), c.after.parseFile(name), c.findFallbackCause(name)
		compare := func(scope confmap.Scope, partition string, before, after map[string]string) {
			for _, key := range listDifferingKeys(before, after) {
				e := cmp.Or(c.causes[parameterID{name, partition, key}], c.causes[parameterID{name, partition, ""}], fallback)
				if e != nil {
					e.owner = partition
					e.applyParameterRules(kind, scope, key, transition{before[key], after[key]})
				}
			}
		}
		compare(confmap.Global, "", before.globals, after.globals)
		for _, partition := range slices.Sorted(maps.Keys(after.partitions)) {
			if line := before.partitions[partition]; line != nil {
				compare(confmap.Partition, partition, indexPairs(line[1:]), indexPairs(after.partitions[partition][1:]))
			}
		}
	}
}

// findFallbackCause returns the most severe edit that changes a file, which is the cause of its derived parameters.
func (c *comparison) findFallbackCause(file string) (cause *edit) {
	for _, e := range c.edits {
		if e.changesOutput(file, "configFiles."+file) && (cause == nil || e.Class.rank() > cause.Class.rank()) {
			cause = e
		}
	}
	return cause
}

// compareRecords applies the decisions of the options that differ. If onlyKey is set, it ignores the others.
func (e *edit) compareRecords(scope confmap.Scope, before, after confmap.Map, onlyKey string) {
	index := func(options confmap.Map) map[string]string {
		return indexPairs(collections.Map(options, func(o confmap.Entry) confmap.Pair {
			return confmap.Pair{Key: o.Key, Value: strings.Join(o.Values, ",")}
		}))
	}
	from, to := index(before), index(after)
	for _, key := range listDifferingKeys(from, to) {
		if onlyKey == "" || strings.EqualFold(key, onlyKey) {
			e.applyParameterRules(confmap.SlurmConf, scope, key, transition{from[key], to[key]})
		}
	}
}

func (e *edit) applyParameterRules(kind confmap.Kind, scope confmap.Scope, key string, values transition) {
	parameter, known := confmap.Lookup(kind, scope, key)
	rules, decided := loadParameterRules()[formatParameterKey(kind.String(), scope.String(), key)]
	if !decided && (!known || parameter.Status <= confmap.Deprecated) {
		e.markUnclassified()
	}
	e.parameter, e.transition = parameter, values
	e.applyRules(rules)
}

func indexPairs(line confmap.Line) map[string]string {
	values := make(map[string]string, len(line))
	for _, pair := range line {
		values[strings.ToLower(pair.Key)] = pair.Value
	}
	return values
}

func listDifferingKeys(before, after map[string]string) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	keys = slices.DeleteFunc(keys, func(key string) bool { return before[key] == after[key] })
	slices.Sort(keys)
	return slices.Compact(keys)
}
