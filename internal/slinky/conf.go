package slinky

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
)

// PasswordPlaceholder replaces the database password, which the operator reads from a Secret.
const PasswordPlaceholder = "PASSWORD-FROM-SECRET"

// The operator's authentication settings.
const (
	AuthType = "auth/slurm"
	CredType = "cred/slurm"
	AuthInfo = "use_client_ids"

	tokenAuthType     = "auth/jwt"
	jwtKeyOption      = "jwt_key=" + confDirectory + "/jwt.key"
	configlessOption  = "enable_configless"
	controllerOptions = configlessOption + ",reconfig_on_restart"
	confDirectory     = "/etc/slurm"
)

// Conf is a file that the operator assembles from titled sections.
type Conf struct {
	kind     confmap.Kind
	sections []section // the last is the extra conf
}

type section struct {
	title string
	lines []confmap.Line
}

// addSettings appends a section with one line for each key and value.
func (c *Conf) addSettings(title string, keysAndValues ...string) {
	pairs := make(confmap.Line, len(keysAndValues)/2)
	for i := range pairs {
		pairs[i] = confmap.Pair{Key: keysAndValues[2*i], Value: keysAndValues[2*i+1]}
	}
	c.sections = append(c.sections, section{title, SplitPairs(pairs)})
}

// SplitPairs returns one line for each pair. The lines share memory with pairs.
func SplitPairs(pairs confmap.Line) []confmap.Line {
	lines := make([]confmap.Line, len(pairs))
	for i := range pairs {
		lines[i] = pairs[i : i+1 : i+1]
	}
	return lines
}

// String returns the text of the file, which ends with the merged keys.
func (c *Conf) String() string {
	var text strings.Builder
	merged := section{title: "MERGED CONFIG"}
	for _, key := range listMergedKeys(c.kind) {
		extra := c.sections[len(c.sections)-1].lines
		if index, value := key.merge(extra); index >= 0 {
			merged.lines = append(merged.lines, confmap.Line{{Key: key.name, Value: value}})
		}
	}
	for _, s := range append(slices.Clip(c.sections), merged) {
		if len(s.lines) > 0 {
			text.WriteString("#\n### " + s.title + " ###\n")
			text.WriteString((&confmap.File{Lines: s.lines}).String())
		}
	}
	return text.String()
}

// File returns the lines. A merged key is not repeated at the end: the user's pair has the merged value.
func (c *Conf) File() *confmap.File {
	lineCount := 0
	for _, s := range c.sections {
		lineCount += len(s.lines)
	}
	file := &confmap.File{Kind: c.kind, Lines: make([]confmap.Line, 0, lineCount)}
	for _, s := range c.sections {
		file.Lines = append(file.Lines, s.lines...)
	}
	extra := file.Lines[lineCount-len(c.sections[len(c.sections)-1].lines):]
	for _, key := range listMergedKeys(c.kind) {
		if index, value := key.merge(extra); index >= 0 {
			extra[index] = slices.Clone(extra[index])
			extra[index][0].Value = value
		}
	}
	return file
}

// SlurmConf assembles slurm.conf.
func (c *Cluster) SlurmConf() *Conf {
	const logFile = "/var/log/slurm/slurmctld.log"
	conf := &Conf{kind: confmap.SlurmConf, sections: make([]section, 0, 8)}
	name, port := c.ControllerName(), strconv.Itoa(ControllerPort)
	service := name + "." + c.Namespace
	general := append(make([]string, 0, 24), "ClusterName", c.ClusterName, "SlurmUser", "slurm")
	if c.Chart.BackupControllers {
		for i := range 1 + min(max(c.BackupCount, 0), DefaultMaxNodeCount) {
			pod := name + "-" + strconv.Itoa(i)
			general = append(general, "SlurmctldHost", pod+"("+pod+"."+name+"-internal."+c.Namespace+")")
		}
		general = append(general, "SlurmctldPort", port, "SlurmctldAddr", service)
	} else {
		general = append(general, "SlurmctldHost", name+"-0("+service+")", "SlurmctldPort", port)
	}
	conf.addSettings("GENERAL", append(general, "StateSaveLocation", c.stateDirectory(), "SlurmdUser", "root",
		"SlurmdPort", strconv.Itoa(SlurmdPort), "SlurmdSpoolDir", "/var/spool/slurmd", "MaxNodeCount", strconv.Itoa(DefaultMaxNodeCount))...)
	conf.addSettings("LOGGING", "SlurmctldLogFile", logFile, "SlurmSchedLogFile", logFile, "SlurmdLogFile", "/var/log/slurm/slurmd.log")
	plugins := append(make([]string, 0, 14), "AuthType", AuthType, "CredType", CredType, "AuthAltTypes", tokenAuthType,
		"AuthAltParameters", jwtKeyOption, "AuthInfo", AuthInfo, "SlurmctldParameters", controllerOptions)
	if c.HasMetrics {
		plugins = append(plugins, "MetricsType", "metrics/openmetrics")
	}
	conf.addSettings("PLUGINS & PARAMETERS", plugins...)
	if c.HasAccounting {
		conf.addSettings("ACCOUNTING", "AccountingStorageType", "accounting_storage/slurmdbd",
			"AccountingStorageHost", c.AccountingName(), "AccountingStoragePort", strconv.Itoa(SlurmdbdPort))
	} else {
		conf.addSettings("ACCOUNTING", "AccountingStorageType", "accounting_storage/none")
	}
	conf.addSettings("SLURMCTLD PROLOG & EPILOG", append(
		listScripts("PrologSlurmctld", confDirectory+"/prolog-slurmctld-", c.Scripts.ControllerProlog),
		listScripts("EpilogSlurmctld", confDirectory+"/epilog-slurmctld-", c.Scripts.ControllerEpilog)...)...)
	conf.addSettings("PROLOG & EPILOG", append(listScripts("Prolog", "prolog-", c.Scripts.Prolog), listScripts("Epilog", "epilog-", c.Scripts.Epilog)...)...)
	operatorRecords, chartRecords := c.BuildRecords()
	conf.sections = append(conf.sections, section{"NODESET & PARTITION", operatorRecords}, section{"EXTRA CONFIG", append(slices.Clip(c.ExtraConf), chartRecords...)})
	return conf
}

func (c *Cluster) stateDirectory() string { return StateParentDirectory + c.ClusterName }

func listScripts(key, prefix string, names []string) (keysAndValues []string) {
	if len(names) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		keysAndValues = append(keysAndValues, key, prefix+name)
	}
	return keysAndValues
}

// BuildRecords returns the operator's lines for node sets and their own partitions, and the chart's partition lines, each sorted by name.
func (c *Cluster) BuildRecords() (operatorRecords, chartRecords []confmap.Line) {
	for _, set := range c.NodeSets {
		operatorRecords = append(operatorRecords, confmap.Line{{Key: "NodeSet", Value: set.Name}, {Key: "Feature", Value: set.Name}})
	}
	operatorRecords, chartRecords = append(operatorRecords, c.NodeSetPartitions...), slices.Clone(c.Partitions)
	compareNames := func(a, b confmap.Line) int { return strings.Compare(a[0].Value, b[0].Value) }
	slices.SortStableFunc(operatorRecords, compareNames)
	slices.SortFunc(chartRecords, compareNames)
	return operatorRecords, chartRecords
}

// NewPartitionLine returns the first two pairs of a partition's line. It sorts nodeSets.
func NewPartitionLine(name string, nodeSets []string) confmap.Line {
	slices.Sort(nodeSets)
	return append(make(confmap.Line, 0, 8), confmap.Pair{Key: "PartitionName", Value: name}, confmap.Pair{Key: "Nodes", Value: strings.Join(nodeSets, ",")})
}

// SlurmdbdConf assembles slurmdbd.conf, with PasswordPlaceholder for the password.
func (c *Cluster) SlurmdbdConf() *Conf {
	conf, db := &Conf{kind: confmap.SlurmdbdConf}, c.Database
	conf.addSettings("GENERAL", "DbdHost", c.AccountingName()+"-0", "DbdPort", strconv.Itoa(SlurmdbdPort), "SlurmUser", "slurm")
	conf.addSettings("PLUGINS & PARAMETERS", "AuthType", AuthType, "AuthAltTypes", tokenAuthType, "AuthAltParameters", jwtKeyOption, "AuthInfo", AuthInfo)
	conf.addSettings("STORAGE", "StorageType", "accounting_storage/mysql", "StorageHost", db.Host, "StoragePort", strconv.Itoa(db.Port),
		"StorageUser", db.User, "StorageLoc", db.Name, "StoragePass", PasswordPlaceholder)
	conf.addSettings("LOGGING", "LogFile", "/dev/null")
	conf.sections = append(conf.sections, section{"EXTRA CONFIG", c.SlurmdbdExtraConf})
	return conf
}

// IsOperatorKey reports whether the operator sets a key to a value that its pods depend on.
func IsOperatorKey(kind confmap.Kind, key string) bool {
	switch strings.ToLower(key) {
	case "slurmuser", "authtype", "authalttypes":
		return true
	case "dbdhost", "dbdport", "storagetype", "authaltparameters", "logfile", "pidfile":
		return kind == confmap.SlurmdbdConf
	case "slurmduser", "slurmctldport", "slurmdport", "slurmdspooldir", "statesavelocation", "slurmctldlogfile", "slurmschedlogfile", "slurmdlogfile", "credtype":
		return kind == confmap.SlurmConf
	}
	return false
}

// StateParentDirectory contains the controller's state directory, which is named after the cluster.
const StateParentDirectory = "/var/spool/slurmctld/"
