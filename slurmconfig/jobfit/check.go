package jobfit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/scaling/submit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Check determines whether job can ever start on cluster. If it cannot, each error states why and,
// where one exists, a change to one option with which it can.
func Check(cluster *slurmconfig.Cluster, job Job) *Result {
	var c checker
	var err error
	if !cluster.IsNormalized() {
		c.add(problem{code: diag.CodeRequired, cause: "the Cluster is nil, or was not normalized", fix: "use the result of Normalize, after checking its errors"})
	} else if c.site, err = newSite(cluster); err != nil {
		c.add(problem{code: CodeDoesNotFit, cause: err.Error()})
	} else {
		c.checkJob(&job)
	}
	return c.buildResult(&job)
}

func (c *checker) buildResult(job *Job) *Result {
	result := &Result{Name: cmp.Or(job.Script.Name, "job"), Placements: []Placement{}, Unchecked: []string{}}
	collector := diag.Collector{Diagnostics: slurmconfig.Diagnostics{}}
	// The problems of the command line, which have no position, come last.
	slices.SortStableFunc(c.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(uint(a.position.Line-1), uint(b.position.Line-1)), a.position.Column-b.position.Column)
	})
	for _, p := range c.problems {
		collector.Add(p.toDiagnostic(job.Script.Name))
	}
	result.Diagnostics = collector.Diagnostics
	if result.CanStart = !result.Diagnostics.HasErrors(); result.CanStart {
		result.Placements, result.Unchecked = append(result.Placements, c.placements...), append(result.Unchecked, c.unchecked...)
	}
	return result
}

// A problem is a diagnostic before its position and its fix are resolved.
type problem struct {
	code slurmconfig.Code
	// option is the long name of the option that is at fault, or "".
	option                 string
	component              int
	position               diag.Position
	cause, fix, suggestion string
	isWarning              bool
	// failsSubmission is true if sbatch rejects the job even though another of its partitions can run it.
	failsSubmission bool
}

func (p *problem) toDiagnostic(scriptName string) diag.Diagnostic {
	d := diag.Diagnostic{Severity: diag.Error, Code: p.code, Position: p.position, Cause: p.cause, Fix: p.fix}
	if d.File = scriptName; p.isWarning {
		d.Severity = diag.Warning
	}
	if p.option != "" {
		d.Path = diag.Path{"--" + p.option}
	}
	return diag.WithSuggestion(d, p.suggestion)
}

// A checker is one evaluation of a job.
type checker struct {
	site *site
	user string
	// componentIndex is that of the component that is being checked.
	componentIndex int
	problems       []problem
	placements     []Placement
	unchecked      []string
}

func (c *checker) add(p problem) {
	p.component = c.componentIndex
	// An option that carries over has the same problem in each component.
	isDuplicate := len(c.problems) < maxComponents && slices.ContainsFunc(c.problems, func(other problem) bool { return other.cause == p.cause && other.position == p.position })
	if !isDuplicate && len(c.problems) <= diag.MaxErrors {
		c.problems = append(c.problems, p)
	}
}

func (c *checker) addUnchecked(format string, args ...any) {
	const maxItems = 100
	if item := fmt.Sprintf(format, args...); len(c.unchecked) < maxItems && !slices.Contains(c.unchecked, item) {
		c.unchecked = append(c.unchecked, item)
	}
}

func (c *checker) checkJob(job *Job) {
	c.user = job.User
	components := c.parseJob(job)
	// The resources are unknown if one of the options is invalid.
	hasValidOptions := !slices.ContainsFunc(c.problems, func(p problem) bool { return p.code == CodeInvalidOption && !p.isWarning })
	c.checkComponents(components, hasValidOptions)
	c.suggestFixes(components)
	for i := range c.problems {
		if p := &c.problems[i]; p.position.Line == 0 && p.component < len(components) {
			p.position = components[p.component][p.option].position
		}
	}
	if c.site.hasConfigFile("job_submit.lua") {
		c.addUnchecked("the site's job_submit.lua, which can change or reject the job")
	}
	if plugins := c.site.settings["jobsubmitplugins"]; len(format.SplitList(plugins)) > 1 {
		c.addUnchecked("the other plugins in JobSubmitPlugins=%s", plugins)
	}
	if c.site.Config.ExternalController() {
		c.addUnchecked("the configuration and the limits of the external controller")
	}
	if topology := c.site.settings["topologyplugin"]; strings.Contains(topology, "block") || c.site.hasConfigFile("topology.yaml") || c.site.Internal().BuildScalingCluster().Topology != "" {
		c.addUnchecked("whether the topology has the job's nodes in one block or under one switch")
	}
}

// A component is one part of a heterogeneous job, or the whole of any other job.
type component struct {
	*submission
	index         int
	options       options
	requiredHosts []string
	licenses      map[string]int
	// minutes is the time limit, and minMinutes the least that the job accepts. Both are 0 if it has none.
	minutes, minMinutes, jobCount int
	defaultNodes                  int
	association                   *association
	result                        submit.Result
}

func (c *checker) checkComponents(components []options, checksResources bool) {
	for index, o := range components {
		c.componentIndex = index
		for name := range strings.FieldsSeq(uncheckedOptions) {
			if o.has(name) {
				c.addUnchecked("%s", o.describe(name))
			}
		}
		c.checkFeatures(o)
		j := &component{index: index, options: o, requiredHosts: c.checkHosts(o, "nodelist"), jobCount: c.checkArray(o, len(components) > 1)}
		excludedHosts := c.checkHosts(o, "exclude")
		reservations := c.findReservations(o)
		partitions := c.listPartitions(o, reservations)
		if !c.checkExclusiveOptions(o) {
			continue
		}
		var p *problem
		if j.submission, p = buildSubmission(o, len(j.requiredHosts)); p != nil {
			if checksResources {
				c.add(*p)
			}
			continue
		}
		c.applyExcludedHosts(j, excludedHosts)
		j.licenses = c.checkLicenses(o, j.submission)
		if len(components) > 1 {
			j.Component = index + 1
		}
		if checksResources && partitions != nil {
			c.checkPlacements(j, partitions, reservations)
		}
	}
	if len(components) > 1 {
		c.checkComponentTotals(len(components))
	}
}

// checkComponentTotals reports components that share too few nodes, since each needs its own.
// The submit script detects this only for a partition with one node set.
func (c *checker) checkComponentTotals(componentCount int) {
	nodeCounts, setNames := make([]int, componentCount), make([][]string, componentCount)
	for _, p := range c.placements {
		nodeCounts[p.Component], setNames[p.Component] = min(cmp.Or(nodeCounts[p.Component], p.Nodes), p.Nodes), append(setNames[p.Component], p.NodeSets...)
		if len(p.NodeSets) == 0 { // unmanaged nodes
			return
		}
	}
	for _, names := range setNames {
		names, requiredCount, availableCount := slices.Compact(slices.Sorted(slices.Values(names))), 0, 0
		isOtherSet := func(name string) bool { _, found := slices.BinarySearch(names, name); return !found }
		for i := range setNames {
			if !slices.ContainsFunc(setNames[i], isOtherSet) {
				requiredCount += nodeCounts[i]
			}
		}
		for i := range c.site.NodeSets {
			if set := &c.site.NodeSets[i]; !isOtherSet(set.Name) {
				availableCount += set.MaxNodes
			}
		}
		if requiredCount > availableCount {
			c.add(problem{code: CodeDoesNotFit, fix: "request fewer nodes, or increase max_nodes",
				cause: fmt.Sprintf("the components need %d nodes of %s in total, and the cluster has at most %d", requiredCount, strings.Join(names, ", "), availableCount)})
			return
		}
	}
}

// listPartitions returns the job's partitions in Slurm's order, highest PriorityTier first. It is nil if one is unknown.
func (c *checker) listPartitions(o options, reservations []*slurmconfig.Reservation) []string {
	list := o.get("partition")
	if len(reservations) > 0 {
		list = cmp.Or(list, reservations[0].Partition)
	}
	if list = cmp.Or(strings.Trim(list, ","), c.site.defaultPartition); list == "" && !c.site.Config.ExternalController() {
		c.add(problem{code: CodeUnknownName, option: "partition", cause: "the cluster has no default partition", fix: "add --partition"})
	}
	names := collections.Deduplicate(format.SplitList(list))
	unknownNames := collections.Filter(names, func(name string) bool { return c.site.partitions[name] == nil })
	for _, name := range unknownNames {
		c.reportUnknownName("partition", "partition", name, c.site.listOpenPartitions())
	}
	if unknownNames != nil {
		return nil
	}
	getTier := func(name string) int { return parseConfInt(getValue(c.site.partitions[name], "PriorityTier"), 1) }
	slices.SortStableFunc(names, func(a, b string) int { return getTier(b) - getTier(a) })
	return names
}

func (s *site) listOpenPartitions() []string {
	return slices.DeleteFunc(listKeys(s.partitions), func(name string) bool { return strings.EqualFold(getValue(s.partitions[name], "State"), "inactive") })
}

// runSubmitScript sets j.result, and reports whether the job fits at least one of partitions.
func (c *checker) runSubmitScript(j *component, partitions []string) bool {
	submitOnce := func(descriptor submit.Descriptor, option string) (submit.Result, bool) {
		result, err := c.site.runner.Submit(descriptor)
		if err != nil {
			result.Rejection = err.Error()
		}
		if result.Rejection != "" {
			c.add(problem{code: CodeDoesNotFit, option: option, cause: result.Rejection})
		}
		return result, result.Rejection == ""
	}
	descriptor, fits := j.Descriptor, false
	descriptor.Partition = strings.Join(partitions, ",")
	descriptor.MinCPUsPerNode = max(descriptor.MinCPUsPerNode, j.coresPerSocket) // a worker has one socket
	if j.result, fits = submitOnce(descriptor, ""); !fits {
		return false
	}
	if j.options.has("prefer") { // at submission, Slurm tests --prefer in place of --constraint
		descriptor.Features, descriptor.Component = j.options.get("prefer"), 0
		_, fits = submitOnce(descriptor, "prefer")
	}
	return fits
}

// checkPlacements adds a placement for each partition that can run j, or else an error for each.
func (c *checker) checkPlacements(j *component, partitions []string, reservations []*slurmconfig.Reservation) {
	var fits []*fit
	if c.runSubmitScript(j, partitions) {
		for _, partition := range partitions {
			if f := c.newFit(j, partition); f != nil {
				fits = append(fits, f)
			}
		}
		for _, message := range j.result.Messages {
			c.add(problem{code: CodeDoesNotFit, isWarning: true, cause: "sbatch prints: " + message})
		}
	}
	primary := partitions[0]
	if fits != nil {
		primary = fits[0].Partition
	}
	if j.association = c.resolveAssociation(j.options, primary); j.association == nil {
		return
	}
	for _, reservation := range reservations {
		c.checkReservationAccess(j.options, j.association, reservation)
	}
	qosNames := c.listQOS(j.options, j.association)
	if qosNames == nil || fits == nil || !c.resolveTimeLimit(j, primary) {
		return
	}
	// Slurm gives a job without a node count the least MinNodes of its partitions.
	j.defaultNodes = noLimit
	for _, f := range fits {
		j.defaultNodes = min(j.defaultNodes, max(parseConfInt(getValue(f.line, "MinNodes"), 0), 1))
	}
	var problems []*problem
	placementCount := len(c.placements)
	for _, f := range fits {
		var p *problem
		for _, qosName := range qosNames {
			if p = cmp.Or(c.checkPartition(j, f, qosName), c.checkFeatureCounts(j, f)); p == nil {
				break
			}
		}
		if a := c.findPartitionAssociation(j, f.Partition, len(fits)); a != nil {
			p = a
		}
		if p == nil {
			c.placements = append(c.placements, f.Placement)
		} else {
			problems = append(problems, p)
		}
	}
	for _, p := range problems {
		enforcesAll := strings.EqualFold(c.site.settings["enforcepartlimits"], "all") && p.code != CodeDoesNotFit
		p.isWarning = len(c.placements) > placementCount && !p.failsSubmission && !enforcesAll
		c.add(*p)
	}
}

// findPartitionAssociation returns an error if a job with several partitions has an association that is limited to one.
func (c *checker) findPartitionAssociation(j *component, partition string, partitionCount int) *problem {
	if partitionCount == 1 {
		return nil
	}
	scratch := checker{site: c.site, user: c.user}
	if a := scratch.resolveAssociation(j.options, partition); a == nil || !a.isPerPartition {
		return nil
	}
	return &problem{code: CodeAccessDenied, option: "partition", failsSubmission: true, fix: "use one partition",
		cause: "the user has an association that is limited to partition " + partition + ", so Slurm rejects a job with several partitions"}
}

// resolveTimeLimit sets the time limits of j, and reports whether --time-min is consistent with the time limit.
func (c *checker) resolveTimeLimit(j *component, partition string) bool {
	j.minutes = cmp.Or(j.options.getNumber("time"), parseConfMinutes(getValue(c.site.partitions[partition], "DefaultTime"), 0))
	if j.minMinutes = cmp.Or(j.options.getNumber("time-min"), j.minutes); j.minutes > 0 && j.minMinutes > j.minutes {
		c.add(problem{code: CodeInvalidOption, option: "time-min", cause: j.options.describe("time-min") + " exceeds the time limit, " + formatMinutes(j.minutes), fix: "decrease --time-min, or increase --time"})
		return false
	}
	return true
}
