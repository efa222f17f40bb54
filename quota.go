package gcoslurm

import (
	"errors"

	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/render/capacity"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// NamespaceLimits returns the ResourceQuota and LimitRange that GCO creates from a cdk.json's resource_quota.
func NamespaceLimits(q slurmconfig.Quota) quota.Limits { return capacity.NamespaceLimits(q) }

// ParseLimits reads the namespace's ResourceQuotas and LimitRanges from manifests, for [Options].
// The namespace is platform.namespace of the merged blockFiles. The Limits are nil if there is an error.
func ParseLimits(f slurmconfig.File, blockFiles ...slurmconfig.File) (*quota.Limits, slurmconfig.Diagnostics) {
	return parseLimits(f, parseAndMerge(blockFiles).Namespace())
}

func parseLimits(f slurmconfig.File, namespace string) (*quota.Limits, slurmconfig.Diagnostics) {
	limits, err := quota.ParseLimits(f.Data, namespace)
	if d, failed := errors.AsType[slurmconfig.Diagnostic](err); failed {
		d.File = f.Name
		return nil, slurmconfig.Diagnostics{d}
	}
	return &limits, nil
}

// QuotaFit checks the cluster's pods, with every node set at its maximum, against limits. A pod
// that is rejected at any count is reported at the key that sets its size, and an exceeded total
// at helm.slurm.partitions.
func QuotaFit(out *render.Output, limits quota.Limits) (quota.Report, slurmconfig.Diagnostics) {
	if out == nil {
		return capacity.CheckQuota(nil, nil, limits)
	}
	return capacity.CheckQuota(out.Cluster, out.Workloads(), limits)
}
