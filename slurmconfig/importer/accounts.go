package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func isAccessKey(key string) bool {
	return containsFold([]string{"QOS", "AllowQos", "DenyQos", "AllowAccounts", "DenyAccounts"}, key)
}

const maxAccountNameLength = 63

// importAccess imports a partition's QOS or access list. The database stores these names in lowercase.
func (q partitionConverter) importAccess(key string, p confmap.Pair) {
	a, names := &q.p.Access, format.SplitList(strings.ToLower(p.Value))
	// Validation would reject the whole list for one invalid name, and so open the partition to every user.
	for i, name := range names {
		if names[i] = cmp.Or(sanitizeName(name, "_.-", '_', maxAccountNameLength), "unnamed"); strings.HasSuffix(key, "qos") && strings.Trim(names[i], "0123456789") == "" {
			names[i] = sanitizeName("qos-"+names[i], "-", '-', maxAccountNameLength) // sacctmgr reads a number as an ID
		}
		if names[i] != name {
			q.addNote(Changed, p, "a name is invalid in the block, so it is now "+names[i])
		}
	}
	names = collections.Deduplicate(names)
	switch key {
	case "qos":
		setField(q, "qos", &a.QOS, strings.Join(names, ","), p)
	case "allowqos":
		setField(q, "allow_qos", &a.AllowQOS, names, p)
	case "denyqos":
		setField(q, "deny_qos", &a.DenyQOS, names, p)
	case "allowaccounts":
		setField(q, "allow_accounts", &a.AllowAccounts, names, p)
	case "denyaccounts":
		setField(q, "deny_accounts", &a.DenyAccounts, names, p)
	}
	if strings.HasSuffix(key, "qos") {
		q.addNote(Review, p, "each QOS is declared without limits, which are stored in the old database; add them under accounting.qos")
	} else {
		q.addNote(Review, p, "each account is declared without users, which are stored in the old database; add them under accounting.users")
	}
}

// declareAccess declares each QOS and account that a partition references, because slurmctld exits on an undefined QOS.
func (cv *converter) declareAccess() {
	a := &cv.config.Accounting
	if a.QOS, a.Tree = nil, nil; !a.Enabled {
		return
	}
	var qos, accounts []string
	for i := range cv.config.Partitions {
		p := &cv.config.Partitions[i]
		qos = append(append(append(qos, p.QOS), p.AllowQOS...), p.DenyQOS...)
		accounts = append(append(accounts, p.AllowAccounts...), p.DenyAccounts...)
	}
	qos = slices.DeleteFunc(collections.Deduplicate(qos), func(name string) bool { return name == "" || name == slurmconfig.NormalQOS })
	accounts = slices.DeleteFunc(collections.Deduplicate(accounts), func(name string) bool { return name == slurmconfig.RootAccount })
	a.QOS = collections.Map(qos, func(name string) slurmconfig.QOS { return slurmconfig.QOS{Name: name} })
	a.Tree = collections.Map(accounts, func(name string) slurmconfig.Account { return slurmconfig.Account{Name: name} })
}

const enforceKey = "AccountingStorageEnforce"

// noteEnforcement adds a note if only declared users can submit.
func (cv *converter) noteEnforcement(cl *slurmconfig.Cluster) {
	const effect = "the new database has no users, so Slurm rejects their jobs until you declare them under accounting.users"
	switch _, written := cv.config.SlurmConf.Get(enforceKey); {
	case !cl.Internal().EnforcesAssociations():
	case written:
		cv.addNote(Review, cv.lookupGlobal(enforceKey), effect)
	default:
		cv.noteFile(Added, cv.filePosition(), enforceKey, "the block enforces the partitions' QOS and accounts; "+effect)
	}
}

// importLicenses imports a list of name[:count]. Slurm sums the counts of a repeated name.
func (cv *converter) importLicenses() {
	p, c := cv.consumeGlobal("Licenses"), cv.config
	index := map[string]int{}
	for _, item := range strings.FieldsFunc(p.Value, func(r rune) bool { return r == ',' || r == ';' }) {
		name, written, hasCount := strings.Cut(strings.Replace(item, "=", ":", 1), ":")
		count, err := strconv.ParseUint(written, 10, 31)
		if !hasCount {
			count = 1
		} else if err != nil {
			cv.addNote(Changed, p, "a license with a non-numeric count is omitted")
			continue
		}
		if _, known := index[name]; !known {
			index[name], c.Licenses = len(c.Licenses), append(c.Licenses, slurmconfig.License{Name: name})
			cv.imported[joinPath("licenses", name)] = importedValue{from: []confmap.Pair{p}, partial: true, undo: func() {}} // removeRejected deletes the license
		}
		c.Licenses[index[name]].Count += int(count)
	}
}
