package jobfit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// reportUnknownName adds an error, unless an external controller may define the name.
func (c *checker) reportUnknownName(option, kind, name string, candidates []string) {
	if c.site.Config.ExternalController() {
		c.addUnchecked("the %s %s, which the external controller may define", kind, formatValue(name))
		return
	}
	p := problem{code: CodeUnknownName, option: option, cause: "the cluster has no " + kind + " " + formatValue(name), suggestion: c.suggestName(name, candidates)}
	if len(candidates) == 0 {
		p.fix = "remove --" + option
	} else if p.suggestion == "" {
		p.fix = "use one of " + tree.FormatNames(candidates)
	}
	c.add(p)
}

func (c *checker) checkFeatures(o options) {
	for _, option := range []string{"constraint", "prefer", "batch"} {
		for term := range strings.FieldsFuncSeq(o.get(option), func(r rune) bool { return strings.ContainsRune("&|,()[]", r) }) {
			if feature, _, _ := strings.Cut(term, "*"); feature != "" && !c.site.features[feature] {
				c.reportUnknownName(option, "feature", feature, listKeys(c.site.features))
			}
		}
	}
}

// checkLicenses returns the licenses that the job certainly needs. Slurm validates each alternative of "a|b" too.
func (c *checker) checkLicenses(o options, s *submission) map[string]int {
	list := strings.Trim(o.get("licenses")+","+o.get("resources"), ",")
	amounts, _ := parseLicenses(list)
	for _, amount := range s.licensesPerTask {
		if !slices.Contains(format.SplitList(strings.ToLower(c.site.settings["accountingstoragetres"])), strings.ToLower(amount.name)) {
			c.add(problem{code: CodeInvalidOption, option: "tres-per-task", cause: "--tres-per-task has " + formatValue(amount.name) + ", which is not in AccountingStorageTRES", fix: "use --licenses"})
		}
		amounts = append(amounts, tresAmount{amount.name, multiply(amount.count, max(s.Tasks, s.MinNodes, 1))})
	}
	counts := map[string]int{}
	for _, amount := range amounts {
		counts[amount.name] = min(counts[amount.name]+amount.count, maxCount32)
	}
	for _, tres := range listKeys(counts) {
		name := strings.TrimPrefix(tres, licensePrefix)
		if total, exists := c.site.licenses[name]; !exists {
			c.reportUnknownName("licenses", "license", name, listKeys(c.site.licenses))
		} else if counts[tres] > total {
			c.add(problem{code: CodeExceedsLimit, option: "licenses", cause: fmt.Sprintf("the job needs %d of the license %s, and the cluster has %d", counts[tres], name, total), fix: fmt.Sprintf("request at most %d", total)})
		}
	}
	if strings.Contains(list, "|") {
		return nil
	}
	return counts
}

// checkArray returns the number of jobs that the submission creates.
func (c *checker) checkArray(o options, isHeterogeneous bool) int {
	if !o.has("array") {
		return 1
	}
	arraySize := parseConfInt(c.site.settings["maxarraysize"], 1001)
	maxTasks, maxJobs := c.site.getSchedulerParameter("max_array_tasks", arraySize), parseConfInt(c.site.settings["maxjobcount"], 10_000)
	taskCount, invalidIndex, err := parseArray(o.get("array"), arraySize)
	p := problem{code: CodeExceedsLimit, option: "array", cause: o.describe("array")}
	switch {
	case err != nil:
		d := diag.FromError(err)
		p.code, p.cause, p.fix = CodeInvalidOption, p.cause+" "+d.Cause, d.Fix
	case isHeterogeneous:
		p.code, p.cause, p.fix = CodeInvalidOption, p.cause+" is set, but a heterogeneous job cannot be an array", "remove --array"
	case taskCount == 0:
		p.cause += fmt.Sprintf(" has the index %d, and MaxArraySize is %d", invalidIndex, arraySize)
		p.fix = fmt.Sprintf("use indexes below %d, or increase slurm_conf.MaxArraySize", arraySize)
	case taskCount > min(maxTasks, maxJobs):
		p.cause += fmt.Sprintf(" has %d tasks; max_array_tasks is %d, and MaxJobCount is %d", taskCount, maxTasks, maxJobs)
		p.fix = fmt.Sprintf("use at most %d tasks", min(maxTasks, maxJobs))
	default:
		return taskCount
	}
	c.add(p)
	return 1
}

// checkHosts returns the distinct hosts of --nodelist or --exclude.
func (c *checker) checkHosts(o options, option string) []string {
	list := o.get(option)
	if list == "" {
		return nil
	} else if strings.ContainsAny(list, "/{") {
		c.addUnchecked("%s, which refers to a file or to the topology", o.describe(option))
		return nil
	}
	if count, err := confmap.CountHosts(list); err != nil || count > confmap.MaxNodes {
		c.add(problem{code: CodeInvalidOption, option: option, cause: o.describe(option) + " is not a list of nodes", fix: "use a value such as cpu-[0-3]"})
		return nil
	}
	sequence, _ := confmap.Hosts(list)
	hasOtherNames := len(c.site.Config.Unmanaged.Nodes) > 0 || slices.ContainsFunc(c.site.NodeSets, func(set slurmconfig.ResolvedNodeSet) bool { return set.HostNetwork })
	for host := range sequence {
		// The submit script rejects a placeholder in --nodelist.
		workerName := strings.Replace(host, scaling.PlaceholderSuffix, "-", 1)
		if c.site.findWorkerSet(workerName) < 0 && !hasOtherNames {
			c.add(problem{code: CodeUnknownName, option: option, cause: "the cluster has no node " + formatValue(host), fix: "use a node set's name, a hyphen and an ordinal from 0 to max_nodes - 1"})
			return nil
		}
	}
	c.addUnchecked("%s: sbatch rejects the name of a node that has never registered", o.describe(option))
	return slices.Compact(slices.Sorted(sequence))
}

// applyExcludedHosts removes excludedHosts from j.requiredHosts. Slurm allows an overlap only if
// --nodelist has more hosts than the job's minimum node count, in which case it selects among them.
func (c *checker) applyExcludedHosts(j *component, excludedHosts []string) {
	isExcluded := func(host string) bool { _, found := slices.BinarySearch(excludedHosts, host); return found }
	remainingHosts := slices.DeleteFunc(slices.Clone(j.requiredHosts), isExcluded)
	if len(remainingHosts) >= min(len(j.requiredHosts), j.MinNodes) {
		j.requiredHosts = remainingHosts
		return
	}
	host := j.requiredHosts[slices.IndexFunc(j.requiredHosts, isExcluded)]
	c.add(problem{code: CodeInvalidOption, option: "exclude", cause: "the node " + formatValue(host) + " is in both --nodelist and --exclude", fix: "remove it from one of them"})
}

// findReservations returns the declared reservations among those of --reservation.
func (c *checker) findReservations(o options) (reservations []*slurmconfig.Reservation) {
	for _, name := range format.SplitList(o.get("reservation")) {
		declared := c.site.Config.Reservations
		switch i := slices.IndexFunc(declared, func(r slurmconfig.Reservation) bool { return r.Name == name }); {
		case i < 0:
			c.addUnchecked("the reservation %s, which the block does not declare", formatValue(name))
		case declared[i].Absent:
			c.add(problem{code: CodeUnknownName, option: "reservation", cause: "the reservation " + name + " is marked absent", fix: "remove --reservation"})
		default:
			c.addUnchecked("the times and resources of the reservation %s", name)
			reservations = append(reservations, &declared[i])
		}
	}
	return reservations
}
