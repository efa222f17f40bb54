package accounts

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

const (
	rootUser       = "root"
	reservationKey = "ReservationName"
)

// A declaration is a block converted to Slurm's tables.
type declaration struct {
	clusterName string
	// Slurm stores an account twice: as a node of one cluster's tree (account), and as a record that all clusters share (accountRecord).
	cluster, federation, qos, account, accountRecord, association, user, license, reservation *table
}

func (d *declaration) listTables() []*table {
	return []*table{d.cluster, d.federation, d.qos, d.account, d.accountRecord, d.association, d.user, d.license, d.reservation}
}

// newDeclaration returns the tables without rows.
func newDeclaration(cl *slurmconfig.Cluster) *declaration {
	name, s := strings.ToLower(cl.Config.ClusterName), newSources()
	inCluster := filter{columnCluster, name}
	return &declaration{
		clusterName: name,
		cluster:     &table{name: "cluster", source: s.cluster, keyColumns: s.cluster.keyColumns, columns: toColumns(listClusterFields())},
		federation:  &table{name: "federation", source: s.federation, keyColumns: s.federation.keyColumns},
		qos:         &table{name: "QOS", source: s.qos, keyColumns: s.qos.keyColumns, columns: toColumns(listQOSFields()), reportsDrift: true},
		account: &table{
			name: "account", source: s.association, keyColumns: []string{"Account"}, filters: []filter{inCluster, {"User", ""}},
			columns: toColumns(listAccountFields()), reportsDrift: true,
		},
		accountRecord: &table{name: "account record", source: s.account, keyColumns: s.account.keyColumns, columns: toColumns(listAccountRecordFields())},
		association: &table{
			name: "association", source: s.association, keyColumns: []string{"User", "Account", "Partition"}, filters: []filter{inCluster, {"User", wildcard}},
			columns: toColumns(listShareFields()), reportsDrift: true,
		},
		// A user who belongs only to other clusters has no default account in this one.
		user:        &table{name: "user", source: s.user, keyColumns: s.user.keyColumns, filters: []filter{{columnDefaultAccount, wildcard}}, columns: toColumns(listUserFields())},
		license:     &table{name: "license", source: s.resource, keyColumns: []string{"Name", "Server"}, filters: []filter{inCluster}, columns: toColumns(listLicenseFields()), reportsDrift: true},
		reservation: &table{name: "reservation", source: s.reservation, keyColumns: []string{reservationKey}, columns: toColumns(listReservationFields()), reportsDrift: true},
	}
}

func declareCluster(cl *slurmconfig.Cluster) *declaration {
	d, c := newDeclaration(cl), cl.Config
	a := &c.Accounting.Accounts
	if c.Accounting.Enabled && !c.ExternalController() { // an external controller registers its own cluster
		d.cluster.addRow(key{d.clusterName}, owned, toCells(listClusterFields(), &a.Cluster))
	}
	if a.Cluster.Federation != "" && a.Cluster.FedState != fedStateDrainRemove {
		d.federation.addRow(key{a.Cluster.Federation}, createOnly, nil)
	}
	d.declareQOS(a)
	d.declareAccounts(a)
	d.declareUsers(a, cl.Internal().EnforcesAssociations())
	for i, fields := 0, listLicenseFields(); i < len(c.Licenses); i++ {
		if l := &c.Licenses[i]; l.Server != "" {
			d.license.addRow(key{l.Name, l.Server}, selectOwnership(l.Absent, false), toCells(fields, l))
		}
	}
	for i, fields := 0, listReservationFields(); i < len(c.Reservations); i++ {
		r := &c.Reservations[i]
		d.reservation.addRow(key{r.Name}, selectOwnership(r.Absent, false), appendRecurrenceCell(toCells(fields, r), r))
	}
	return d
}

func selectOwnership(isAbsent, isBuiltIn bool) ownership {
	switch {
	case isAbsent:
		return absent
	case isBuiltIn:
		return builtIn
	}
	return owned
}

func (t *table) addRow(k key, o ownership, cells []cell) {
	if o == absent {
		cells = nil
	}
	t.rows = append(t.rows, row{k, o, cells})
}

// addImplicitRow adds an object that Slurm creates itself, unless the block declares it.
func (t *table) addImplicitRow(k key) {
	if !slices.ContainsFunc(t.rows, func(r row) bool { return r.key == k }) {
		t.addRow(k, external, nil)
	}
}

func (d *declaration) declareQOS(a *slurmconfig.Accounts) {
	fields := listQOSFields()
	for i := range a.QOS {
		q := &a.QOS[i]
		d.qos.addRow(key{q.Name}, selectOwnership(q.Absent, q.Name == slurmconfig.NormalQOS), toCells(fields, q))
	}
	for _, name := range a.ExternalQOS {
		d.qos.addRow(key{name}, external, nil)
	}
	d.qos.addImplicitRow(key{slurmconfig.NormalQOS})
}

func (d *declaration) declareAccounts(a *slurmconfig.Accounts) {
	fields, recordFields := listAccountFields(), listAccountRecordFields()
	for _, account := range a.ListParentsFirst() {
		isRoot := account.Name == slurmconfig.RootAccount
		if isRoot && len(account.QOS) == 0 { // root has no parent to inherit a list from
			account = new(*account)
			account.QOS = []string{slurmconfig.NormalQOS}
		}
		d.account.addRow(key{account.Name}, selectOwnership(account.Absent, isRoot), toCells(fields, account))
		if cells := toCells(recordFields, account); cells != nil && !account.Absent {
			d.accountRecord.addRow(key{account.Name}, builtIn, cells)
		}
	}
	for _, name := range a.ExternalAccounts {
		d.account.addRow(key{name}, external, nil)
	}
	d.account.addImplicitRow(key{slurmconfig.RootAccount})
}

func (d *declaration) declareUsers(a *slurmconfig.Accounts, enforcesAssociations bool) {
	fields, associationFields := listUserFields(), listShareFields()
	rootAssociation, hasAPIUser := key{rootUser, slurmconfig.RootAccount}, false
	for i := range a.Users {
		u := &a.Users[i]
		hasAPIUser = hasAPIUser || u.Name == slurmconfig.APIUser
		d.user.addRow(key{u.Name}, selectOwnership(u.Absent, false), toCells(fields, u))
		for n := 0; n < len(u.Accounts) && !u.Absent; n++ {
			association := &u.Accounts[n]
			account, partition := association.Split()
			k := key{u.Name, account, partition}
			d.association.addRow(k, selectOwnership(association.Absent, k == rootAssociation), toCells(associationFields, &association.Share))
		}
	}
	d.association.addImplicitRow(rootAssociation)
	if enforcesAssociations && !hasAPIUser {
		d.association.addRow(key{slurmconfig.APIUser, slurmconfig.RootAccount}, createOnly, nil)
	}
}

// describeObject returns an object's kind and key for a message: "association user1 in physics/gpu".
func (t *table) describeObject(k key) string { return t.name + " " + t.formatKey(k) }

func (t *table) formatKey(k key) string {
	switch len(t.keyColumns) {
	case 2:
		return k[0] + "@" + k[1]
	case 3:
		return k[0] + " in " + strings.TrimSuffix(k[1]+"/"+k[2], "/")
	}
	return k[0]
}
