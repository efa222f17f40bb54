package jobfit

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// needsFix reports whether p is an error whose fix is found by searching.
func (p *problem) needsFix() bool {
	return !p.isWarning && p.fix == "" && (p.code == CodeDoesNotFit || p.code == CodeExceedsLimit || p.code == CodeAccessDenied)
}

// suggestFixes gives the first such error of the job the changes to one option that remove all of them.
// It checks each candidate as a whole job, so it needs no knowledge of the rules.
func (c *checker) suggestFixes(components []options) {
	first := slices.IndexFunc(c.problems, func(p problem) bool { return p.needsFix() })
	if first < 0 || components == nil {
		return
	}
	p := &c.problems[first]
	o, remainingTrials := components[p.component], 1000/(p.component+1)
	isUnchanged := func(q problem) bool {
		return q.isWarning || !q.needsFix() && slices.ContainsFunc(c.problems, func(old problem) bool { return old.cause == q.cause })
	}
	// An empty value removes the option.
	canStartWith := func(name, value string) bool {
		if remainingTrials--; remainingTrials < 0 {
			return false
		}
		trial, edited := checker{site: c.site, user: c.user}, maps.Clone(o)
		if edited[name] = (argument{text: value}); value == "" {
			delete(edited, name)
		}
		trial.checkComponents(append(slices.Clone(components[:p.component]), edited), true)
		return !slices.ContainsFunc(trial.problems, func(q problem) bool { return !isUnchanged(q) })
	}

	var changes []string
	addChange := func(name, change string) {
		if changes = append(changes, change); !o.has(p.option) && o.has(name) {
			p.option = name
		}
	}
	for name := range strings.FieldsSeq("time mem mem-per-cpu mem-per-gpu nodes ntasks ntasks-per-node cpus-per-task cpus-per-gpu mincpus gpus gpus-per-node gpus-per-task gres") {
		current, formatCandidate := describeRange(o, name, p.option == "time")
		// The search finds the boundary below which the job fits. A lower bound, such as MinNodes, fails the last check.
		largest := sort.Search(current-1, func(n int) bool { return !canStartWith(name, formatCandidate(n+1)) })
		if largest > 0 && canStartWith(name, formatCandidate(largest)) {
			addChange(name, "use --"+name+"="+formatValue(formatCandidate(largest)))
		}
	}
	for _, name := range []string{"constraint", "prefer", "exclusive", "tmp", "sockets-per-node", "cores-per-socket", "threads-per-core", "nodelist", "exclude", "qos", "account", "array"} {
		if o.has(name) && canStartWith(name, "") {
			addChange(name, "remove --"+name)
		}
	}
	const maxAlternatives = 3
	for _, choice := range []struct {
		name   string
		values []string
	}{{"partition", c.site.listOpenPartitions()}, {"qos", listKeys(c.site.qos)}} {
		limit := len(changes) + maxAlternatives
		for _, value := range choice.values {
			if len(changes) < limit && canStartWith(choice.name, value) {
				addChange(choice.name, "use --"+choice.name+"="+value)
			}
		}
	}
	if p.fix = strings.Join(changes, ", or "); changes == nil {
		p.fix = "no change to a single option is sufficient, so change several, or change the cluster"
	}
}

// describeRange returns the number in an option's value, or 0, and a function that replaces that number.
func describeRange(o options, name string, isTimeAtFault bool) (current int, formatCandidate func(int) string) {
	switch value := o.get(name); {
	case name == "time" && (o.has(name) || isTimeAtFault):
		return cmp.Or(o.getNumber(name), noLimit), formatMinutes
	case strings.HasPrefix(name, "mem"):
		return o.getNumber(name), func(mebibytes int) string { return strconv.Itoa(mebibytes) + "M" }
	case name == "nodes":
		minimum, maximum, _ := parseNodeRange(value)
		return max(minimum, maximum), strconv.Itoa
	default:
		prefix := strings.TrimRight(value, "0123456789")
		if current, _ = strconv.Atoi(value[len(prefix):]); prefix != "" && !strings.HasSuffix(prefix, ":") {
			current = 0
		}
		return min(current, noLimit), func(count int) string { return prefix + strconv.Itoa(count) }
	}
}
