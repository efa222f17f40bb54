package slurmconfig

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

const nodeRecordsCause = "the cluster needs %d node records (one for each node at max_nodes, and one for each worker's placeholder)"

// validateSettingsAgainstBlock reports the settings of slurm_conf that conflict with other keys of the block.
func (v *validator) validateSettingsAgainstBlock(s *slinky.Settings) {
	cl := v.cluster
	v.validateRootJobs(s.Map, s.At, slices.ContainsFunc(cl.Partitions, func(q ResolvedPartition) bool {
		_, overrides := q.Options.Get(disableRootJobs)
		return q.Default && !overrides
	}))
	for _, entry := range s.Map {
		at := s.At.Key(entry.Key)
		switch strings.ToLower(entry.Key) {
		case "metricsauthusers":
			if cl.autoscales() {
				at.Errorf(CodeNeedsMetrics, "with MetricsAuthUsers, Slurm rejects Prometheus, so no node set can scale").Fixf("remove it, or set min_nodes equal to max_nodes")
			}
		case "maxnodecount":
			if n, _ := confmap.ParseNumber(entry.Values[0], 32); n < uint64(cl.countNodeRecords()) {
				at.SkipIf(v.hasInvalidNodeSets("min_nodes", "max_nodes")).Errorf(CodeTooManyNodes, nodeRecordsCause+", and a node over MaxNodeCount cannot register", cl.countNodeRecords()).
					Fixf("raise MaxNodeCount, or remove it to have it computed")
			}
		case "accountingstorageenforce":
			if v.config.RunsSlurmdbd() && len(v.config.Accounting.Users) == 0 {
				at.SkipIfInvalid(v.At("accounting")).Warnf(CodeBlocksJobs, "Slurm rejects the jobs of a user without an account, and the block declares no user").
					Fixf("add accounting.users, or create them with sacctmgr")
			}
		case "suspendprogram", "resumeprogram":
			at.Warnf(CodeNoEffect, "KEDA starts and stops the workers, so Slurm's power saving must not manage them").Fixf("remove %s unless it is for unmanaged nodes", entry.Key)
		}
	}
}

const disableRootJobs = "DisableRootJobs"

// validateRootJobs reports a DisableRootJobs in settings that locks out GCO's API, which submits as SlurmUser.
func (v *validator) validateRootJobs(settings confmap.Map, at reporter, affectsDefaultPartition bool) {
	i := slices.IndexFunc(settings, func(entry confmap.Entry) bool { return strings.EqualFold(entry.Key, disableRootJobs) })
	if i < 0 || !v.config.Platform.IsGCO() || !v.cluster.slurm().DisableRootJobsRejectsSlurmUser {
		return
	}
	if isSet, _ := confmap.ParseBool(settings[i].Values[0]); isSet {
		severity := Warning
		if affectsDefaultPartition {
			severity = Error
		}
		at.Key(settings[i].Key).Reportf(severity, CodeBlocksJobs, "in Slurm %s, DisableRootJobs also rejects the jobs of the slurm user, as which GCO's API submits", v.env.SlurmVersion).
			Fixf("remove DisableRootJobs, or set it only on partitions that the API does not use")
	}
}

func (v *validator) validateMaxNodeCount() {
	if count := v.cluster.countNodeRecords(); count > confmap.MaxNodes {
		at := v.At("partitions")
		if v.config.Unmanaged.nodeCount() > confmap.MaxNodes/2 {
			at = v.At("unmanaged", "nodes")
		}
		at.SkipIf(v.hasInvalidNodeSets("min_nodes", "max_nodes")).SkipIfInvalid(v.At("unmanaged")).
			Errorf(CodeTooManyNodes, nodeRecordsCause+", and Slurm's limit is %d", count, confmap.MaxNodes).Fixf("declare fewer nodes")
	}
}
