package change

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func (e *edit) classifyDatabaseSize() {
	if e.claimOutputs(formatToken("ACCOUNTING_DB_STORAGE_SIZE")); e.before.Config.AccountingInCluster() && e.after.Config.AccountingInCluster() {
		e.classifyResize("CLAIM-OF-"+slurmconfig.DatabaseHost, "a StatefulSet does not resize an existing volume",
			Step{"Delete the StatefulSet but not its pod, so that the deploy recreates it", e.formatKubectl("delete statefulset " + slurmconfig.DatabaseHost + " --cascade=orphan")})
	}
}

func (e *edit) classifyBackup() {
	before, after := e.before.Config, e.after.Config
	switch key := e.getPathKey(2); {
	case key == "enabled" && before.BacksUpAccounting() && after.AccountingInCluster():
		deletesData("the database is no longer backed up", "Copy the latest dump from the bucket, and arrange another backup")(e)
	case key == "retention_days" && before.BacksUpAccounting() && isLowered(e.transition):
		deletesData("the bucket's lifecycle rule deletes the dumps that are older than retention_days", "Copy the older dumps that you need from the bucket")(e)
	case before.BacksUpAccounting() || after.BacksUpAccounting():
		e.addNote("only GCO's backups of the database change")
	}
}

// classifyRetention classifies a slurmdbd.conf parameter that sets how long records are kept.
func (e *edit) classifyRetention() {
	if e.after.findRetentionHours(e.parameter) < e.before.findRetentionHours(e.parameter) {
		e.classify(Dangerous, "slurmdbd deletes the records that are older than the new retention", e.newDumpStep(), deployStep)
	}
}

// findRetentionHours returns the effective retention for a purge parameter and its deprecated aliases.
func (s *snapshot) findRetentionHours(parameter confmap.Parameter) int {
	name, hours := cmp.Or(parameter.Replacement, parameter.Name), math.MaxInt
	for alias := range confmap.Parameters(confmap.SlurmdbdConf, confmap.Global) {
		if alias.Name == name || alias.Replacement == name {
			hours = min(hours, parseRetentionHours(s.parseFile(slurmdbdConf).lookupGlobal(alias.Name)))
		}
	}
	return hours
}

// parseRetentionHours parses an age such as 12months, 30d or 6. Without a number, records are kept indefinitely.
func parseRetentionHours(age string) int {
	unit := strings.TrimLeft(age, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(age, unit))
	switch unit = strings.ToLower(unit); {
	case err != nil:
		return math.MaxInt
	case strings.HasPrefix(unit, "h"):
		return n
	case strings.HasPrefix(unit, "d"):
		return n * 24
	}
	return n * 730
}

// newArchiveRule is the decision for an Archive flag. Disabling it loses records only if purgeParameter is set.
func newArchiveRule(purgeParameter string) rule {
	return applyIf(isDisabled, func(e *edit) {
		if parameter, _ := confmap.Lookup(confmap.SlurmdbdConf, confmap.Global, purgeParameter); e.after.findRetentionHours(parameter) < math.MaxInt {
			e.classify(Dangerous, "slurmdbd deletes purged records without archiving them", e.newDumpStep(), deployStep)
		}
	})
}

// historyStore identifies a database, or an external slurmdbd.
type historyStore struct {
	host     string
	port     int
	database string
}

// findHistoryStore returns the store of the job history, or the zero value if accounting is disabled.
func findHistoryStore(c *slurmconfig.Config) historyStore {
	switch db := c.Database(); {
	case c.RunsSlurmdbd():
		return historyStore{strings.ToLower(db.Host), db.Port, db.Database}
	case c.Accounting.Enabled:
		return historyStore{host: strings.ToLower(c.Accounting.Slurmdbd.Host), port: c.Accounting.Slurmdbd.Port}
	}
	return historyStore{}
}

func (e *edit) classifyDatabase() {
	before, after, key := e.before.Config, e.after.Config, e.getPathKey(1)
	switch on := before.Accounting.Enabled && after.Accounting.Enabled; {
	case key == "enabled" || key == "slurmdbd" && on:
		e.claimOutputs(slurmConf, "accounting.enabled", "accounting.external", "accounting.externalConfig")
		if before.RunsSlurmdbd() != after.RunsSlurmdbd() && (key == "enabled" || e.getPathKey(2) == "host") {
			e.claimOutputs("accounting.*", slurmdbdConf)
		}
	case key == "external" && before.RunsSlurmdbd() && after.RunsSlurmdbd():
		e.claimOutputs("accounting.storageConfig", slurmdbdConf)
	default:
		return
	}
	e.addAccountsCandidates()
	e.addCandidateOutputs("accounting.extraConf", slurmdbdConf, "replacements.*", allNetworkPolicies)
	switch from, to := findHistoryStore(before), findHistoryStore(after); {
	case key == "enabled" && before.Accounting.Enabled:
		e.classify(Dangerous, "the job history becomes inaccessible, and limits and fair share are no longer enforced", e.newDumpStep(), deployStep)
	case from != to && (e.getPathKey(2) == "host" || e.getPathKey(2) == "database" || e.getPathKey(2) == "port" && from.host == to.host):
		e.classify(Dangerous, "the job history, accounts and QOS remain in the old database",
			e.newDumpStep(), Step{Text: "Load the dump into the new database"}, deployStep)
	}
}

func (c *comparison) newDumpStep() Step {
	switch config := c.before.Config; {
	case config.RunsSlurmdbd():
		db := config.Database()
		return Step{Text: "Dump the database " + db.Database + " on " + db.Host + ", with mariadb-dump"}
	case config.Accounting.Enabled:
		return Step{Text: "Dump the database behind " + config.Accounting.Slurmdbd.Host + ", with mariadb-dump"}
	}
	return Step{}
}
