package render

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/quantity"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Check applies the rules that require Kubernetes' types, which package slurmconfig does not link: those
// for pod templates, extra objects and slurmctld's memory. The diagnostics have paths but no positions.
func Check(cl *slurmconfig.Cluster) slurmconfig.Diagnostics {
	if !cl.IsNormalized() {
		return nil
	}
	c := cl.Config
	collector := &diag.Collector{Root: slurmconfig.BlockPath()}
	memoryLimit := newControllerResources().Limits.Memory
	if usesPodTemplates(c) {
		memoryLimit = renderPods(cl, collector).Values.Controller.Slurmctld.Resources.Limits.Memory
	}
	checkControllerMemory(cl, memoryLimit, collector)
	checkExtraObjects(cl, collector)

	// A template that applies to several pods gives the same warning for each.
	return c.Internal().FilterIgnored(collections.DeduplicateBy(collector.Diagnostics, func(d diag.Diagnostic) string { return d.Path.String() + d.Message }))
}

// The resident memory of slurmctld 26.11, including its responses to squeue and to a metrics scrape.
// TestControllerMemoryEstimate in the conformance suite measures the daemon against them.
const (
	controllerBaseBytes    = 24 << 20
	controllerBytesPerJob  = 14 << 10
	controllerBytesPerNode = 16 << 10
	defaultMaxJobCount     = 10_000
)

func checkControllerMemory(cl *slurmconfig.Cluster, limit slurmconfig.Quantity, collector *diag.Collector) {
	c := cl.Config
	if limit == "" || c.ExternalController() || collector.At("pod_templates").HasOverlappingError() {
		return
	}
	jobCount, at := uint64(defaultMaxJobCount), collector.At("pod_templates")
	if values, isSet := c.SlurmConf.Get("MaxJobCount"); isSet {
		jobCount, _ = confmap.ParseNumber(strings.Join(values, ""), 32)
		at = collector.At("slurm_conf", c.SlurmConf[slices.IndexFunc(c.SlurmConf, func(e confmap.Entry) bool { return strings.EqualFold(e.Key, "MaxJobCount") })].Key)
	}
	nodeCount, limitValue := cl.Internal().PeakNodeCount(), limit.Value()
	required := controllerBaseBytes + int64(jobCount)*controllerBytesPerJob + int64(nodeCount)*controllerBytesPerNode
	if required > limitValue.Value() {
		requiredText := quantity.FormatRoundedUp("memory", *resource.NewQuantity(required, resource.BinarySI))
		at.Warnf(slurmconfig.CodeControllerMemory, "slurmctld needs about %s for %d jobs (MaxJobCount) and %d nodes, so it would be killed at its memory limit of %s before the queue is full", requiredText, jobCount, nodeCount, limit).
			Fixf("raise the memory of the container slurmctld in pod_templates.controller, or lower MaxJobCount")
	}
}
