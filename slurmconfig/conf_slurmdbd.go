package slurmconfig

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
)

// purgeDefaults keep the in-cluster database within its fixed-size volume. They are GCO's, from Slurm's sample slurmdbd.conf.
var purgeDefaults = confmap.Map{
	newSetting("PurgeEventAfter", "1month"), newSetting("PurgeJobAfter", "12month"), newSetting("PurgeResvAfter", "1month"), newSetting("PurgeStepAfter", "1month"),
	newSetting("PurgeSuspendAfter", "1month"), newSetting("PurgeTXNAfter", "12month"), newSetting("PurgeUsageAfter", "24month"),
}

// isNeverPurge reports whether entry sets a key of purgeDefaults to "never". Slurm has no such value: only an unset key keeps records indefinitely.
func isNeverPurge(entry confmap.Entry) bool {
	_, isPurgeKey := purgeDefaults.Get(entry.Key)
	return isPurgeKey && len(entry.Values) == 1 && strings.EqualFold(strings.TrimSpace(entry.Values[0]), "never")
}

// buildSlurmdbdSettings returns the settings that follow the operator's in slurmdbd.conf: SlurmdbdConf
// over the purge defaults of the in-cluster database. A purge key that is "never" is omitted.
func (c *Config) buildSlurmdbdSettings() confmap.Map {
	var defaults confmap.Map
	if c.AccountingInCluster() {
		defaults = slices.DeleteFunc(slices.Clone(purgeDefaults), func(entry confmap.Entry) bool {
			return slices.ContainsFunc(c.SlurmdbdConf, func(user confmap.Entry) bool {
				parameter, _ := confmap.Lookup(confmap.SlurmdbdConf, confmap.Global, user.Key)
				return parameter.Replacement == entry.Key // the user set its deprecated name
			})
		})
	}
	return slices.DeleteFunc(confmap.Merge(defaults, c.SlurmdbdConf), isNeverPurge)
}
