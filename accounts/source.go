package accounts

import (
	"cmp"
	"slices"
	"strings"
)

// A source is a command that lists objects, and the file that records its output.
type source struct {
	fileName string
	args     []string
	// format lists the columns that sacctmgr prints. It is nil for scontrol, which prints Key=value pairs.
	format []string
	// keyColumns must be present in the file.
	keyColumns []string
	// isOptional allows the file to be missing.
	isOptional bool
}

type sources struct {
	cluster, federation, qos, account, association, user, resource, reservation *source
}

func newSources() sources {
	// Description is the last column, because it may contain the separator.
	newSource := func(fileName, entity string, keyColumns []string, columns []column) *source {
		format := slices.Concat(keyColumns, toNames(columns))
		formatOption := strings.NewReplacer(columnParent, "ParentName", columnPercent, "Allowed").Replace(strings.Join(format, ","))
		return &source{fileName: fileName, keyColumns: keyColumns, format: format, args: slices.Concat([]string{"sacctmgr", "-P", "show"}, strings.Fields(entity), []string{"format=" + formatOption})}
	}
	s := sources{
		cluster:     newSource("cluster.txt", "cluster", []string{columnCluster}, toColumns(listClusterFields())),
		federation:  newSource("federation.txt", "federation", []string{"Federation"}, nil),
		qos:         newSource("qos.txt", "qos", []string{"Name"}, toColumns(listQOSFields())),
		account:     newSource("account.txt", "account", []string{"Account"}, toColumns(listAccountRecordFields())),
		association: newSource("assoc.txt", "assoc WOPLimits", []string{columnCluster, "Account", "User", "Partition"}, toColumns(listAccountFields())),
		user:        newSource("user.txt", "user", []string{"User"}, toColumns(listUserFields())),
		resource:    newSource("resource.txt", "resource withclusters", []string{"Name", "Server", columnCluster}, toColumns(listLicenseFields())),
		reservation: &source{fileName: "reservation.txt", args: []string{"scontrol", "-o", "show", "reservation"}},
	}
	s.federation.isOptional = true
	return s
}

func (s sources) listSources() []*source {
	return []*source{s.cluster, s.federation, s.qos, s.account, s.association, s.user, s.resource, s.reservation}
}

// columnsByTitle has the columns whose title in sacctmgr's header follows no pattern.
var columnsByTitle = map[string]string{
	"Descr": columnDescription, "Org": "Organization", "Def Acct": columnDefaultAccount, "Def QOS": columnDefaultQOS,
	"Admin": "AdminLevel", "Share": "Fairshare", "ParentName": columnParent, "Par Name": columnParent,
	"Allowed": columnPercent, "% Allowed": columnPercent, "UsageThres": "UsageThreshold", "MinPrioThres": "MinPrioThresh",
	"GrpSubmit": "GrpSubmitJobs", "MaxSubmit": "MaxSubmitJobs",
	"MaxTRES": "MaxTRESPerJob", "MaxTRESMins": "MaxTRESMinsPerJob", "MinTRES": "MinTRESPerJob",
}

// resolveColumnName returns the column for a title in the header that sacctmgr prints.
func resolveColumnName(title string) string {
	if stem, ok := strings.CutSuffix(title, "PU"); ok {
		return strings.Replace(stem, "Submit", "SubmitJobs", 1) + "PerUser"
	}
	if stem, ok := strings.CutSuffix(title, "PA"); ok {
		return strings.Replace(stem, "Submit", "SubmitJobs", 1) + "PerAccount"
	}
	return cmp.Or(columnsByTitle[title], title)
}

// RecordScript returns a shell script that writes a cluster's state into the
// working directory, for [ReadState]. It only reads from Slurm.
func RecordScript() string {
	var script strings.Builder
	script.WriteString(scriptHeader)
	for _, s := range newSources().listSources() {
		script.WriteString(formatShellCommand(s.args) + " >" + s.fileName + "\n")
	}
	return script.String()
}
