package accounts

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
)

// A step applies one action to each object of a table that needs it.
type step struct {
	action action
	table  *table
	// command has the placeholders {1}, {2} and {3} for the object's key. The settings are appended.
	command string
	columns []string
	// isBatched allows one command to name several objects.
	isBatched bool
}

type action string

const (
	// actionAdd creates a missing object with its declared settings.
	actionAdd action = "add"
	// actionSet changes the settings that differ.
	actionSet action = "set"
	// actionSetAll writes all declared settings if one differs.
	actionSetAll action = "set-all"
	// actionPrune removes the undeclared items of a list.
	actionPrune action = "prune"
	// actionPinQOS makes an association's QOS list and default QOS independent of the accounts above it.
	actionPinQOS action = "pin-qos"
	// actionDeleteStale deletes an object that differs in an immutable setting, so that actionAdd recreates it.
	actionDeleteStale action = "delete-stale"
	// actionResetDefault sets a user's default account again if an association in that account is absent.
	actionResetDefault action = "reset-default"
	// actionDelete deletes an object that is marked absent.
	actionDelete action = "delete"
	// actionDeleteUnused is actionDelete for an object whose dependents the earlier steps must have moved.
	actionDeleteUnused action = "delete-unused"
)

// maxBatchSize bounds the names in one command, and so the size of an argument and of a transaction.
const maxBatchSize = 200

func (t *table) listColumnsExcept(excluded ...string) []string {
	return collections.Filter(toNames(t.columns), func(name string) bool { return !slices.Contains(excluded, name) })
}

// newAddQOSStep needs only slurmdbd. It sets no limit, since a TRES is unknown until slurmctld has registered it.
func (d *declaration) newAddQOSStep() step {
	return step{actionAdd, d.qos, "sacctmgr -i add qos Name={1}", nil, true}
}

// listSteps returns all steps, in an order in which Slurm accepts each command.
func (d *declaration) listSteps() []step {
	const (
		add, modify, remove = "sacctmgr -i add ", "sacctmgr -i modify ", "sacctmgr -i delete "
		modifyQOS           = modify + "qos where Name={1} set"
		deleteReservation   = "scontrol delete " + reservationKey + "={1}"
	)
	inCluster := " Cluster=" + d.clusterName
	byName, byAssociation := "Name={1}"+inCluster, "Name={1} Account={2} Partition={3}"+inCluster
	mutableColumns := []string{columnEnd, columnDuration, "Users", "Accounts"}
	return []step{
		{actionAdd, d.cluster, add + "cluster Name={1}", nil, false},
		d.newAddQOSStep(),
		// Slurm rejects a preemption cycle, even one that the next command would break.
		{actionPrune, d.qos, modifyQOS, []string{columnPreempt}, false},
		{actionSet, d.qos, modifyQOS, d.qos.listColumnsExcept(), false},

		{actionAdd, d.federation, add + "federation Name={1}", nil, false},
		// Joining a federation resets FedState.
		{actionSetAll, d.cluster, modify + "cluster where Name={1} set", d.cluster.listColumnsExcept(), false},

		{actionDelete, d.reservation, deleteReservation, nil, false},
		{actionDelete, d.user, remove + "user where " + byName, nil, true},
		{actionAdd, d.account, add + "account " + byName, d.account.listColumnsExcept(), true},
		{actionPinQOS, d.association, modify + "user where " + byAssociation + " set", nil, true},
		{actionPinQOS, d.account, modify + "account where " + byName + " set", nil, false},
		{actionSet, d.account, modify + "account where " + byName + " set", d.account.listColumnsExcept(), false},
		{actionSet, d.accountRecord, modify + "account where Name={1} set", d.accountRecord.listColumnsExcept(), false},
		{actionAdd, d.association, add + "user " + byAssociation, d.association.listColumnsExcept(), true},
		{actionSet, d.association, modify + "user where " + byAssociation + " set", d.association.listColumnsExcept(), true},
		// A default account cannot be deleted, so DefaultAccount changes first.
		{actionSet, d.user, modify + "user where " + byName + " set", d.user.listColumnsExcept(), true},
		// DefaultAccount marks only the associations that exist when it is set, and Slurm does not delete the last marked one.
		{actionResetDefault, d.association, modify + "user where " + byName + " set " + columnDefaultAccount + "={2}", nil, true},
		{actionDeleteUnused, d.association, remove + "user where " + byAssociation, nil, true},
		{actionDeleteUnused, d.account, remove + "account where " + byName, nil, true},
		{actionDeleteUnused, d.qos, remove + "qos where Name={1}", nil, true},

		{actionDelete, d.license, remove + "resource where Name={1} Server={2}" + inCluster, nil, false},
		{actionAdd, d.license, add + "resource Name={1} Server={2} Type=License" + inCluster, []string{"Count", columnPercent}, false},
		// slurmdbd can crash on a change to a license's ServerType or Description without Count.
		{actionSetAll, d.license, modify + "resource where Name={1} Server={2} set", d.license.listColumnsExcept(columnPercent), false},
		{actionSet, d.license, modify + "resource where Name={1} Server={2}" + inCluster + " set", []string{columnPercent}, false},

		// Reservations are last, because they fail while there are no workers.
		{actionDeleteStale, d.reservation, deleteReservation, d.reservation.listColumnsExcept(mutableColumns...), false},
		{actionAdd, d.reservation, "scontrol create " + reservationKey + "={1}", d.reservation.listColumnsExcept(), false},
		{actionSet, d.reservation, "scontrol update " + reservationKey + "={1}", mutableColumns, false},
	}
}

// expandCommand substitutes k into the command. "add" omits an empty key value; other commands match it with "".
func (s *step) expandCommand(k key, settings []string) (args []string) {
	for word := range strings.FieldsSeq(s.command) {
		if name, placeholder, ok := strings.Cut(word, "={"); ok {
			switch value := k[placeholder[0]-'1']; {
			case value != "":
				word = name + "=" + value
			case s.action == actionAdd:
				continue
			default:
				word = name + `=""`
			}
		}
		args = append(args, word)
	}
	return append(args, settings...)
}
