package jobfit

import "github.com/gco-io/gcoslurm/slurmconfig"

// BindCluster returns [Check] for one cluster, with the submit script loaded only once.
func BindCluster(cluster *slurmconfig.Cluster) (func(Job) *Result, error) {
	site, err := newSite(cluster)
	return func(job Job) *Result {
		c := checker{site: site}
		c.checkJob(&job)
		return c.buildResult(&job)
	}, err
}
