package slurmconfig

import (
	"slices"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/scaling"
)

// BuildDemandSpec returns the input of [github.com/gco-io/gcoslurm/slurmconfig/demand.Compute]: the node
// sets, the partitions and the limits on running jobs.
func (cl *Cluster) BuildDemandSpec() scaling.DemandSpec {
	if !cl.IsNormalized() {
		return scaling.DemandSpec{}
	}
	spec := scaling.DemandSpec{Cluster: cl.Internal().BuildScalingCluster()}
	spec.Partitions = slices.Clone(spec.Partitions)
	for i := range spec.Partitions {
		if limit, err := confmap.ParseTime(string(cl.Partitions[i].MaxTime)); err == nil && limit != confmap.Unlimited {
			spec.Partitions[i].MaxMinutes = int(limit.Minutes())
		}
	}
	if cl.enforcesLimits() {
		cl.addDemandLimits(&spec)
	}
	return spec
}

func (cl *Cluster) enforcesLimits() bool {
	if values, isSet := cl.Config.SlurmConf.Get(enforceKey); isSet {
		return hasAnyToken(values, "limits", "2", "safe", "all")
	}
	return cl.Internal().EnforcesAssociations()
}

func (cl *Cluster) addDemandLimits(spec *scaling.DemandSpec) {
	a := &cl.Config.Accounting
	spec.QOS, spec.PartitionQOS = map[string]scaling.QOSLimits{}, map[string]string{}
	spec.Accounts, spec.Users = map[string]scaling.AssociationLimits{}, map[string]scaling.AssociationLimits{}
	for i := range a.QOS {
		if qos := &a.QOS[i]; !qos.Absent {
			spec.QOS[qos.Name] = scaling.QOSLimits{
				Group: toAmounts(qos.GrpJobs, qos.GrpTRES), PerUser: toAmounts(qos.MaxJobsPerUser, qos.MaxTRESPerUser),
				PerAccount: toAmounts(qos.MaxJobsPerAccount, qos.MaxTRESPerAccount), OverridesPartition: slices.Contains(qos.Flags, "over_part_qos"),
			}
		}
	}
	for _, partition := range cl.Partitions {
		if partition.QOS != "" {
			spec.PartitionQOS[partition.Name] = partition.QOS
		}
	}
	for i := range a.Tree {
		if account := &a.Tree[i]; !account.Absent {
			spec.Accounts[account.Name] = scaling.AssociationLimits{
				Parent: account.ParentName(), Group: toAmounts(account.GrpJobs, account.GrpTRES), PerUser: toAmounts(account.MaxJobs, nil),
			}
		}
	}
	for i := range a.Users {
		user := &a.Users[i]
		for n := range user.Accounts {
			association := &user.Accounts[n]
			limits := scaling.AssociationLimits{Group: toAmounts(association.GrpJobs, association.GrpTRES), PerUser: toAmounts(association.MaxJobs, nil)}
			// An association for one partition hides the general one even if it has no limit.
			_, partition := association.Split()
			if !user.Absent && !association.Absent && (limits.Group != nil || limits.PerUser != nil || partition != "") {
				spec.Users[user.Name+"/"+association.Name] = limits
			}
		}
	}
}

// toAmounts returns nil if there is no limit.
func toAmounts(jobCount *int, tres []KeyValue) scaling.Amounts {
	if jobCount == nil && len(tres) == 0 {
		return nil
	}
	amounts := scaling.Amounts{}
	if jobCount != nil {
		amounts[scaling.JobCount] = int64(*jobCount)
	}
	for _, limit := range tres {
		amounts[limit.Key], _ = format.ParseAmount(limit.Value) // the format has validated it
	}
	return amounts
}
