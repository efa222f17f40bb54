package scaling

import (
	"math/bits"
	"regexp"
	"strconv"
	"strings"
)

// QueryOptions selects Slurm's metrics and sets how they convert to a node count.
type QueryOptions struct {
	// Namespace and Job are the labels that Prometheus gives the controller's series.
	Namespace, Job string
	// ExporterJob is the job label of the demand exporter's series, or "" if there is no exporter.
	ExporterJob string
	// JobsPerNode is the number of pending jobs that request one node. The largest job is never divided.
	JobsPerNode int
	// Pad adds 10%, rounded down, to exceed the HPA's fixed tolerance before Kubernetes 1.35.
	Pad bool
}

// FallbackDelayMinutes is how long jobs stay pending before the query also scales up the set with
// the next higher weight. It exceeds the time that a new machine needs to register.
const FallbackDelayMinutes = 5

// BuildQueries returns the PromQL query for each set's replica count, or "" for a set that is not
// autoscaled or is in no partition. A query serves one AverageValue trigger with threshold 1.
// It reads the exporter's gauge if that is present, and otherwise estimates from Slurm's metrics.
// After a failed scrape its result is empty, so that with ignoreNullValues false KEDA keeps the count.
func BuildQueries(c Cluster, o QueryOptions) []string {
	w := queryWriter{
		targetLabels: "namespace=" + strconv.Quote(o.Namespace) + ",job=" + strconv.Quote(o.Job) + ",",
		jobsPerNode:  o.JobsPerNode, sets: c.Sets, memberships: computeMemberships(c), buffer: make([]byte, 0, 2048),
	}
	queries := make([]string, len(c.Sets))
	for i := range c.Sets {
		m := &w.memberships[i]
		if !c.Sets[i].IsAutoscaled() || len(m.primary)+len(m.secondary) == 0 {
			continue
		}
		w.buffer = w.buffer[:0]
		w.writeIf(o.Pad, "floor((")
		if o.ExporterJob != "" {
			w.write("max(", DemandMetric, "{namespace=", strconv.Quote(o.Namespace), ",job=", strconv.Quote(o.ExporterJob), ",", NodeSetLabel, "=")
			w.writeQuoted(c.Sets[i].Name)
			w.write("}) or ") // "or" has the lowest precedence
		}
		if m.hasOnlyMetricsPartition() {
			w.writeJoinedDemand(m.metricsPartition)
		} else {
			w.writeDemand(m)
		}
		w.writeIf(o.Pad, ") * 11 / 10)")
		queries[i] = string(w.buffer)
	}
	return queries
}

// jobSelector selects the jobs of partitions, currently or throughout the last rangeMinutes.
type jobSelector struct {
	partitions   []string
	rangeMinutes int
}

type queryWriter struct {
	buffer       []byte
	targetLabels string
	jobsPerNode  int
	sets         []Set
	memberships  []membership
	// isJoined omits the aggregation of each metric.
	isJoined bool
	// joinedParts is the text of writeJoinedDemand around the partition's name.
	joinedParts []string
}

// writeJoinedDemand is writeDemand for a query that reads one partition. Its operators match the series
// of each scrape target, so only the first selector needs targetLabels, and only the result needs aggregation.
func (w *queryWriter) writeJoinedDemand(partition string) {
	if w.joinedParts == nil {
		const marker = "<partition>"
		joined := queryWriter{jobsPerNode: w.jobsPerNode, isJoined: true, buffer: make([]byte, 0, 1024)}
		joined.writeDemand(&membership{metricsPartition: marker, primary: []string{marker}})
		w.joinedParts = strings.Split("max("+strings.Replace(string(joined.buffer), "{", "{"+w.targetLabels, 1)+")", `"`+marker+`"`)
	}
	w.write(w.joinedParts[0])
	for _, part := range w.joinedParts[1:] {
		w.writeQuoted(partition)
		w.write(part)
	}
}

// writeDemand writes the sum of busy nodes, nodes for pending jobs and replacements for drained nodes.
func (w *queryWriter) writeDemand(m *membership) {
	w.writeBusyNodes(m.metricsPartition)
	if len(m.primary) > 0 {
		w.write(" + ")
		w.writePendingNodes(jobSelector{partitions: m.primary}, m.metricsPartition)
	}
	if len(m.secondary) > 0 {
		// The metrics report neither which sets can run a job nor whether a set can get machines. So this
		// set immediately takes the demand above the lower-weight sets' capacity, and after a delay all
		// jobs that are still pending. Each further delay doubles the number of sets that scale up.
		overdue := jobSelector{m.secondary, FallbackDelayMinutes * bits.Len(uint(m.rank))}
		w.write(" + ")
		if len(m.lowerWeightSets) > 0 {
			w.write("clamp_min(")
			w.writePendingNodes(jobSelector{partitions: m.secondary}, m.metricsPartition)
			capacity := 0
			for _, set := range m.lowerWeightSets {
				w.write(" + ")
				w.writeBusyNodes(w.memberships[set].metricsPartition)
				capacity += w.sets[set].MaxNodes
			}
			w.write(" - ", strconv.Itoa(capacity), ", scalar(")
		}
		w.writePendingNodes(overdue, m.metricsPartition)
		w.writeIf(len(m.lowerWeightSets) > 0, "))")
	}
	// A drained node is a replica that runs no job, so without a replacement a job could starve.
	w.write(" + ")
	w.writeDrainedNodes(m.metricsPartition)
	w.write(" * (")
	w.writeLargestJob(jobSelector{partitions: append(m.primary, m.secondary...)})
	w.write(" > bool 0)")
}

func (w *queryWriter) writeBusyNodes(partition string) {
	w.writeNodeMetric("alloc", partition, " + ")
	w.writeNodeMetric("mixed", partition, "")
}

// writeDrainedNodes excludes the records of deleted pods, which are both drained and down.
func (w *queryWriter) writeDrainedNodes(partition string) {
	w.write("clamp_min(")
	w.writeNodeMetric("drain", partition, " - ")
	w.writeNodeMetric("down", partition, ", 0)")
}

// writePendingNodes writes the nodes of each partition's largest job, plus one for each other job.
// The others count only while the set has too few free nodes for the largest: a job that is pending
// despite free nodes is blocked by an array throttle, a limit or a license.
func (w *queryWriter) writePendingNodes(s jobSelector, partition string) {
	w.writeLargestJob(s)
	w.write(" + ")
	w.writeOtherJobs(s)
	w.write(" * (")
	w.writeNodeMetric("idle", partition, " - ") // idle includes completing and drained nodes
	w.writeNodeMetric("cg", partition, " - ")
	w.writeDrainedNodes(partition)
	w.write(" < bool ")
	w.writeLargestJob(s)
	w.write(")")
}

func (w *queryWriter) writeLargestJob(s jobSelector) {
	w.writeIf(len(s.partitions) > 1, "sum(")
	w.writeJobMetric("max_job_nodes_nohold", "min", s)
	w.writeIf(len(s.partitions) > 1, ")")
}

func (w *queryWriter) writeOtherJobs(s jobSelector) {
	divisor := strconv.Itoa(max(w.jobsPerNode, 1))
	w.writeIf(w.jobsPerNode > 1, "ceil(")
	w.writeIf(len(s.partitions) > 1, "sum(")
	w.write("clamp_min(")
	w.writeJobMetric("pending", "min", s)
	w.write(" - ")
	w.writeJobMetric("hold", "max", s)
	w.write(" - ", divisor, ", 0)") // the largest job's last node is already counted
	w.writeIf(len(s.partitions) > 1, ")")
	w.writeIf(w.jobsPerNode > 1, " / ", divisor, ")")
}

// writeNodeMetric aggregates with max, so that a series that is scraped twice counts once.
func (w *queryWriter) writeNodeMetric(state, partition, suffix string) {
	w.writeIf(!w.isJoined, "max(")
	w.writeSelectorStart("nodes_", state)
	w.writeQuoted(partition)
	w.write("}")
	w.writeIf(!w.isJoined, ")")
	w.write(suffix)
}

// writeSelectorStart writes a selector up to the value of its partition label.
func (w *queryWriter) writeSelectorStart(group, metric string) {
	w.write("slurm_partition_", group, metric, "{", w.targetLabels, "partition=")
}

// writeJobMetric writes one value for each partition. Over a range, aggregation ("min" or "max") also
// applies across series, because the series of a restarted controller have no earlier samples.
func (w *queryWriter) writeJobMetric(metric, aggregation string, s jobSelector) {
	if s.rangeMinutes == 0 {
		aggregation = "max"
	}
	w.writeIf(!w.isJoined, aggregation)
	w.writeIf(len(s.partitions) > 1, " by (partition) ")
	w.writeIf(!w.isJoined, "(")
	w.writeIf(s.rangeMinutes > 0, aggregation, "_over_time(")
	w.writeSelectorStart("jobs_", metric)
	if len(s.partitions) > 1 {
		patterns := make([]string, len(s.partitions))
		for i, name := range s.partitions {
			patterns[i] = regexp.QuoteMeta(name)
		}
		w.write("~")
		w.writeQuoted(strings.Join(patterns, "|"))
	} else {
		w.writeQuoted(s.partitions[0])
	}
	w.write("}")
	w.writeIf(s.rangeMinutes > 0, "[", strconv.Itoa(s.rangeMinutes), "m])")
	w.writeIf(!w.isJoined, ")")
}

// writeQuoted writes a PromQL string literal. strconv is slow for a name that needs no escape.
func (w *queryWriter) writeQuoted(s string) {
	if strings.ContainsFunc(s, needsEscape) {
		w.buffer = strconv.AppendQuote(w.buffer, s)
	} else {
		w.write(`"`, s, `"`)
	}
}

func needsEscape(c rune) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' }

func (w *queryWriter) writeIf(condition bool, parts ...string) {
	if condition {
		w.write(parts...)
	}
}

func (w *queryWriter) write(parts ...string) {
	for _, part := range parts {
		w.buffer = append(w.buffer, part...)
	}
}
