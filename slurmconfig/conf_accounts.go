package slurmconfig

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

// toConfPairs returns the options of the partition's line.
func (a *Access) toConfPairs() (line confmap.Line) {
	add := func(key string, names ...string) {
		if value := strings.Join(names, ","); value != "" {
			line = append(line, confmap.Pair{Key: key, Value: value})
		}
	}
	add("QOS", a.QOS)
	add("AllowAccounts", a.AllowAccounts...)
	add("DenyAccounts", a.DenyAccounts...)
	add("AllowQos", a.AllowQOS...)
	add("DenyQos", a.DenyQOS...)
	return line
}

// listAccountingKeyPaths returns the keys that have no effect with an external controller.
func listAccountingKeyPaths() [][]string {
	keys := [][]string{{"licenses"}, {"reservations"}}
	for _, key := range [...]string{"qos", "accounts", "users", "cluster", "apply"} {
		keys = append(keys, []string{"accounting", key})
	}
	return keys
}

const enforceKey = "AccountingStorageEnforce"

// buildAccountingDefaults returns slurm.conf defaults, which a key of slurm_conf overrides.
func (cl *Cluster) buildAccountingDefaults() (m confmap.Map) {
	a := &cl.Config.Accounting
	if !a.Enabled {
		return nil
	}
	if cl.hasLimits() {
		// Without safe, Slurm terminates running jobs when a budget is exhausted or decreased.
		m = append(m, newSetting(enforceKey, "associations", "limits", "qos", "safe"))
	}
	// Slurm's default weights are 0, at which a priority has no effect.
	if slices.ContainsFunc(a.QOS, func(q QOS) bool { return q.Priority > 0 && !q.Absent }) {
		m = append(m, newSetting("PriorityWeightQOS", "10000"))
	}
	for share := range a.iterateShares {
		if share.Priority != nil {
			return append(m, newSetting("PriorityWeightAssoc", "10000"))
		}
	}
	return m
}

// hasLimits reports whether the block declares a setting that needs enforcement.
func (cl *Cluster) hasLimits() bool {
	a := &cl.Config.Accounting
	for i := range a.QOS {
		if !a.QOS[i].Absent && a.QOS[i].countLimits() > 0 {
			return true
		}
	}
	for share := range a.iterateShares {
		if share.countLimits() > 0 {
			return true
		}
	}
	return cl.hasRestrictedPartition()
}

// EnforcesAssociations reports whether a user needs an association to submit a job.
func (cl internalCluster) EnforcesAssociations() bool {
	if values, isOverridden := cl.Config.SlurmConf.Get(enforceKey); isOverridden {
		return hasAnyToken(values, "associations", "1", "limits", "2", "qos", "safe", "wckeys", "all")
	}
	return cl.Config.Accounting.Enabled && cl.hasLimits()
}

func hasAnyToken(values []string, tokens ...string) bool {
	return slices.ContainsFunc(tokens, func(token string) bool { return slinky.HasToken(values, token) })
}

// ListLimitedTRES returns the TRES that the declared limits refer to, sorted. sacctmgr
// rejects each until a controller that tracks it has run.
func (cl internalCluster) ListLimitedTRES() []string {
	a := &cl.Config.Accounting
	if !a.hasDeclarations() {
		return nil
	}
	names := map[string]bool{}
	add := func(limits []tresLimit) {
		for _, l := range limits {
			for _, amount := range l.amounts {
				names[amount.Key] = true
			}
		}
	}
	for i := range a.QOS {
		if !a.QOS[i].Absent {
			add(a.QOS[i].listTRESLimits())
		}
	}
	for share := range a.iterateShares {
		limits := share.listTRESLimits()
		add(limits[:])
	}
	return slices.Sorted(maps.Keys(names))
}

const (
	tresKey         = "AccountingStorageTRES"
	licensePrefix   = "license/"
	federationKey   = "FederationParameters"
	federationOptIn = "fed_enable"
)

// buildAccountingTokens returns list items of slurm.conf that are merged with those of slurm_conf.
func (cl *Cluster) buildAccountingTokens() (m confmap.Map) {
	a := &cl.Config.Accounting
	if !a.Enabled {
		return nil
	}
	if names := slices.DeleteFunc(cl.Internal().ListLimitedTRES(), func(name string) bool { return !isTrackedOnDemand(name) }); len(names) > 0 {
		m = append(m, newSetting(tresKey, names...))
	}
	if a.Cluster.Federation != "" && cl.slurm().RequiresFederationOptIn {
		m = append(m, newSetting(federationKey, federationOptIn))
	}
	return m
}

// buildQOSCheckOptions lists the existing QOS for the conf checks.
func (cl *Cluster) buildQOSCheckOptions() confmap.Facts {
	a := &cl.Config.Accounting
	facts := confmap.Facts{QOSKnown: a.Enabled && !cl.Config.ExternalController(), QOS: append([]string{NormalQOS}, a.ExternalQOS...)}
	for i := range a.QOS {
		if !a.QOS[i].Absent {
			facts.QOS = append(facts.QOS, a.QOS[i].Name)
		}
	}
	return facts
}

// formatLocalLicenses returns the value of Licenses, or "".
func (c *Config) formatLocalLicenses() string {
	var counts []string
	for i := range c.Licenses {
		if l := &c.Licenses[i]; l.Server == "" && !l.Absent {
			counts = append(counts, l.Name+":"+strconv.Itoa(l.Count))
		}
	}
	return strings.Join(counts, ",")
}

// SlurmdbdHost returns the host name at which pods reach slurmdbd.
func (c internalConfig) SlurmdbdHost() string {
	if host := c.Accounting.Slurmdbd.Host; host != "" {
		return host
	}
	return c.Platform.ObjectName("accounting")
}

// FormatClientConf returns a slurm.conf with which sacctmgr and scontrol reach the
// daemons. The full file comes from slurmctld, which may be waiting for a QOS.
func (cl internalCluster) FormatClientConf() string {
	c := cl.Config
	port := SlurmdbdPort
	if !c.RunsSlurmdbd() {
		port = c.Accounting.Slurmdbd.Port
	}
	controller := c.Platform.ControllerName()
	lines := []string{
		"ClusterName=" + c.ClusterName, "SlurmUser=slurm",
		"SlurmctldHost=" + controller + "-0(" + controller + "." + c.Platform.Namespace + ")", "SlurmctldPort=" + strconv.Itoa(ControllerPort),
		"AuthType=" + slinky.AuthType, "CredType=" + slinky.CredType, "AuthInfo=" + slinky.AuthInfo, "SelectType=select/cons_tres",
		"AccountingStorageType=accounting_storage/slurmdbd", "AccountingStorageHost=" + c.Internal().SlurmdbdHost(), "AccountingStoragePort=" + strconv.Itoa(port),
	}
	for _, key := range [...]string{"CommunicationParameters", "HashPlugin", "MessageTimeout"} {
		if values, isSet := c.SlurmConf.Get(key); isSet {
			value, _ := confmap.FormatValue(strings.Join(values, ",")) // the conf checks report an invalid value
			lines = append(lines, key+"="+value)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
