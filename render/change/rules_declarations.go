package change

import (
	"slices"
	"strings"
	"time"

	"github.com/gco-io/gcoslurm/internal/schedule"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// addAccountsCandidates adds the outputs that apply the accounts: the Jobs, their ConfigMaps, and the controller's init container for partition QOS.
func (e *edit) addAccountsCandidates() {
	e.addCandidateOutputs(allJobs, allConfigMaps, "controller.podSpec")
}

// classifyDeclaration is the rule for every key of an object that the accounts Job applies.
func (e *edit) classifyDeclaration() {
	e.claimOutputs(allJobs)
	e.addAccountsCandidates()
	e.addCandidateOutputs(slurmConf)
	switch kind := e.findObjectKind(); {
	case e.Edit == Reordered, kind == "licenses" && e.classifyLocalLicense(e.owner):
		return
	case e.Edit == Removed && e.entries[len(e.entries)-1][0].FieldByName("Absent").IsValid():
		e.classifyUndeclared()
		return
	case strings.HasSuffix(e.pattern, ".absent") && isEnabled(e.transition):
		e.classifyDeletion(kind, e.owner)
	}
	if e.after.Config.Accounting.Apply.Enabled {
		e.addNote("the accounts Job applies the change")
	} else {
		e.classify(NeedsStep, "no Job applies the change, because accounting.apply.enabled is false", deployStep, Step{"Run the commands that this prints", "gcoslurm accounts FILE"})
	}
}

// findObjectKind returns the mapping that holds the edited object: qos, accounts, users, licenses and so on.
func (e *edit) findObjectKind() string {
	if e.keys[0] == "accounting" {
		return e.getPathKey(1)
	}
	return e.keys[0]
}

// classifyUndeclared classifies an entry that is removed from the block, which does not delete the object from Slurm.
func (e *edit) classifyUndeclared() {
	if e.entries[len(e.entries)-1][0].FieldByName("Absent").Bool() {
		e.addNote("the old block already deleted the object")
		return
	}
	remainder, accounts := "", e.after.indexAccounts()
	switch e.pattern {
	case "accounting.users":
		remainder = "Slurm keeps the user, with every association and the admin level"
	case "accounting.users.*.accounts":
		_, user := findEntries[slurmconfig.User](e)
		association, _ := findEntries[slurmconfig.Association](e)
		if account, _ := association.Split(); !user.Absent && !accounts.absent[account] {
			remainder = "Slurm keeps the association, so the user can still charge the account"
		}
	case "accounting.accounts":
		if e.owner != slurmconfig.RootAccount && !accounts.external[e.owner] {
			remainder = "Slurm keeps the account, and its users can still charge it"
		}
	case "accounting.qos":
		if e.owner != slurmconfig.NormalQOS && !accounts.externalQOS[e.owner] {
			remainder = "Slurm keeps the QOS, and jobs can still request it"
		}
	case "reservations":
		remainder = "Slurm keeps the reservation, with its users and nodes, until it ends"
	default:
		e.addNote("Slurm keeps an object that the block no longer declares")
		e.addNote("only absent: true deletes it")
	}
	if remainder != "" {
		e.classify(NeedsStep, remainder, Step{Text: "Deploy the entry with absent: true"}, Step{Text: "Remove the entry in a later deploy"})
	}
}

// classifyLocalLicense classifies a license counted in slurm.conf, and reports whether it is local in each block that declares it.
func (e *edit) classifyLocalLicense(name string) bool {
	before, after := e.before.indexAccounts().licenses[name], e.after.indexAccounts().licenses[name]
	localBefore, local := before != nil && before.Server == "" && !before.Absent, after != nil && after.Server == "" && !after.Absent
	if localBefore || local {
		e.claimOutputs(slurmConf)
	}
	if localBefore && !local {
		e.classify(NeedsStep, removedLicenseMessage, Step{"Cancel or update the jobs that this lists", "squeue -h -L " + name}, deployStep)
	}
	return (before == nil || localBefore) && (after == nil || local)
}

func (e *edit) classifyDeletion(kind, name string) {
	filter, hasJobs := map[string]string{"qos": "-q", "accounts": "-A", "users": "-u", "reservations": "-R"}[kind]
	wait := Step{"Wait until this prints nothing", "squeue -h " + filter + " " + name}
	switch {
	case kind == "qos" && e.before.indexAccounts().usedQOS[name]:
		e.addNote("the old block references the QOS")
		e.classify(Dangerous, "Slurm deletes a QOS even if a partition references it, and slurmctld then fails to start with that slurm.conf",
			Step{Text: "First deploy a block that declares the QOS and uses it nowhere"}, wait, deployStep)
	case hasJobs:
		if kind == "users" && !e.after.Internal().EnforcesAssociations() {
			e.addNote("the user can still submit, because AccountingStorageEnforce does not require an association")
		}
		e.classify(NeedsStep, "Slurm rejects the deletion while the object has jobs", wait, deployStep)
	default:
		e.classify(NeedsStep, removedLicenseMessage, Step{Text: "Cancel or update those jobs"}, deployStep)
	}
}

const removedLicenseMessage = "pending jobs that request the license never start"

// applyToReservation applies rules to a key of a reservation that exists in both blocks.
func applyToReservation(rules ...rule) rule {
	return func(e *edit) {
		if before, after := findEntries[slurmconfig.Reservation](e); !before.Absent && !after.Absent {
			e.applyRules(rules)
		}
	}
}

// classifyReservationEnd classifies a key that decides when Slurm ends the jobs in a reservation.
func (e *edit) classifyReservationEnd() {
	before, after := findEntries[slurmconfig.Reservation](e)
	if !slices.Contains(before.Flags, "flex") && mayEndEarlier(parseSchedule(before), parseSchedule(after)) {
		e.classify(Dangerous, "the reservation can end earlier for its running jobs, which Slurm then ends as TIMEOUT",
			Step{"Wait until each job that this lists ends before the reservation does", "squeue -R " + e.owner + " -o '%i %e'"}, deployStep)
	}
}

func parseSchedule(r *slurmconfig.Reservation) schedule.Schedule {
	return schedule.Parse(r.StartTime, r.EndTime, string(r.Duration), r.Flags)
}

// mayEndEarlier reports whether a reservation, or its current occurrence, can end earlier than before.
// With start_time "now" and a duration, the end depends on when the reservation was created.
func mayEndEarlier(before, after schedule.Schedule) bool {
	switch {
	case before.Period > 0 && after.Period > 0:
		return after.Length < before.Length || after.Start.Sub(before.Start)%before.Period != 0
	case !before.End.IsZero() && !after.End.IsZero():
		return after.End.Before(before.End)
	case before.End.IsZero() && after.End.IsZero():
		return after.Length < before.Length
	}
	return true
}

// classifyReservationExtent classifies a reservation that newly keeps other jobs off its nodes for a long time.
func (e *edit) classifyReservationExtent() {
	const longOutage = 7 * 24 * time.Hour
	isLongOutage := func(r *slurmconfig.Reservation) bool {
		return r != nil && !r.Absent && (r.ReservesAllNodes() || slices.Contains(r.Flags, "maint")) && parseSchedule(r).Length >= longOutage
	}
	if before, after := findEntries[slurmconfig.Reservation](e); isLongOutage(after) && !isLongOutage(before) {
		e.classify(NeedsStep, "no job outside the reservation starts on its nodes for a week or more",
			deployStep, Step{Text: "When the work is done, deploy the reservation with absent: true"})
	}
}

// classifyRecreation classifies a key that the accounts Job applies by recreating the reservation.
func (e *edit) classifyRecreation() {
	e.classify(NeedsStep, "the reservation is recreated, which Slurm rejects while a job uses it",
		Step{"Wait until this prints nothing", "squeue -h -R " + e.owner}, deployStep)
}

// classifyReservationAccess classifies a user or account that is removed from a reservation.
func (e *edit) classifyReservationAccess() {
	e.classify(NeedsStep, "Slurm rejects the update, and keeps the access, while a job that would lose access uses the reservation",
		Step{"Wait until this lists no job of the removed users or accounts", "squeue -R " + e.owner + " -o '%i %u %a'"}, deployStep)
}
