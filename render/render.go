// Package render converts a valid block to the values of
// Slinky's slurm chart, the resulting pods, and the objects that scale them.
//
// Every function is pure and safe for concurrent use. The parts of an
// [Output] share memory with each other and with the Config.
package render

import (
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Output is everything that a block deploys.
type Output struct {
	// Cluster is the block's long form. It gives the text of slurm.conf and slurmdbd.conf.
	Cluster *slurmconfig.Cluster
	// Values is the complete input of helm install -f. The methods of Output derive their results
	// from it, so they reflect an edit. Its maps and slices may be shared: replace them instead of modifying them.
	Values Values
	// Replacements fill the {{TOKEN}}s of GCO's own manifests.
	Replacements map[string]string
}

// Render validates a Config as if Slurm were on, and renders it. The error
// holds each [slurmconfig.Diagnostic] that is an error.
func Render(c *slurmconfig.Config, env slurmconfig.Environment) (*Output, error) {
	cluster, ds := slurmconfig.Normalize(c, env)
	if cluster == nil {
		return nil, ds.Err()
	}
	if err := Check(cluster).Err(); err != nil {
		return nil, err
	}
	if err := CheckSize(cluster).Err(); err != nil {
		return nil, err
	}
	return FromCluster(cluster), nil
}

// FromCluster renders a block that [slurmconfig.Normalize] and [Check] have accepted.
// It returns nil for a Cluster literal; use [Render] for a Config.
func FromCluster(cl *slurmconfig.Cluster) *Output {
	if !cl.IsNormalized() {
		return nil
	}
	out := renderPods(cl, &diag.Collector{})
	out.addConf()
	out.addScaledObjects()
	out.addHealthCheck()
	out.addAccountsJob()
	out.addExporter()
	out.addNetworkPolicies()
	out.addReleaseGuard()
	out.addDowngradeGuard()
	out.addExtraObjects()
	out.Replacements = buildReplacements(cl)
	return out
}

// Workloads returns only the Workloads of FromCluster, for a caller that checks the quota and deploys nothing.
func Workloads(cl *slurmconfig.Cluster) []Workload {
	if !cl.IsNormalized() {
		return nil
	}
	out, builder := renderPods(cl, &diag.Collector{}), newSharingPodBuilder()
	return out.listWorkloads(builder, out.listNodeSets(builder, func(i int) int { return cl.NodeSets[i].PeakNodeCount() }))
}

// renderPods reports the errors of pod templates to collector.
func renderPods(cl *slurmconfig.Cluster, collector *diag.Collector) *Output {
	out := &Output{Cluster: cl, Values: renderControlPlane(cl)}
	out.addNodeSets()
	out.addFirstStartContainer()
	out.limitRestAPIArenas()
	if usesPodTemplates(cl.Config) {
		out.Values.applyPodTemplates(cl, collector)
	}
	return out
}

// buildReplacements omits the tokens of disabled features: GCO skips a manifest with an unreplaced token.
func buildReplacements(cl *slurmconfig.Cluster) map[string]string {
	c := cl.Config
	if !c.Platform.IsGCO() {
		return map[string]string{}
	}
	if !c.On(cl.Environment) {
		return map[string]string{"{{SLURM_API_ENABLED}}": "false"}
	}
	tokens := map[string]string{"{{SLURM_API_ENABLED}}": "true", "{{SLURM_CLUSTER_NAME}}": c.ClusterName}
	if c.AccountingInCluster() {
		tokens["{{SLURM_ACCOUNTING_DB_ENABLED}}"] = "true"
		tokens["{{SLURM_ACCOUNTING_DB_STORAGE_SIZE}}"] = string(c.Accounting.StorageSize)
	}
	if c.BacksUpAccounting() {
		tokens["{{SLURM_ACCOUNTING_BACKUP_ENABLED}}"] = "true"
		tokens["{{SLURM_ACCOUNTING_BACKUP_SCHEDULE}}"] = c.Accounting.Backup.Schedule
	}
	return tokens
}
