package slurmconfig

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/schedule"
	"github.com/gco-io/gcoslurm/internal/tree"
)

func (r *accountsValidator) checkCaseInsensitiveDuplicates(section string, count int, getName func(int) string) {
	for first, duplicate := range tree.FindDuplicates(count, func(i int) string { return strings.ToLower(getName(i)) }) {
		r.At(section, getName(duplicate)).Errorf(CodeRepeated, "%s differs from %s only in letter case", quote(getName(duplicate)), quote(getName(first))).Fixf("remove one of the two entries")
	}
}

func (r *accountsValidator) validateLicenses() {
	licenses := r.config.Licenses
	r.checkCaseInsensitiveDuplicates("licenses", len(licenses), func(i int) string { return licenses[i].Name })
	r.licenses = make(map[string]*License, len(licenses))
	for i := range licenses {
		l, at := &licenses[i], r.At("licenses", licenses[i].Name)
		if l.Absent {
			continue
		}
		r.licenses[l.QualifiedName()] = l
		if l.Count == 0 {
			at.Key("count").SkipIfInvalid(at).Errorf(CodeRequired, "count is 0, so Slurm rejects every job that requests license %s", quote(l.Name)).Fixf("set count to 1 or more, or set absent: true")
		}
		if l.Server != "" && l.Name != strings.ToLower(l.Name) {
			at.Errorf(CodeInvalidName, "%s has uppercase letters, but Slurm stores the name of a remote license in lowercase", quote(l.Name)).Fixf("use %s", strings.ToLower(l.Name))
		}
		if l.Server == "" && (l.ServerType != "" || l.Description != "" || l.PercentAllowed != nil) {
			at.Key("server").SkipIfInvalid(at).Errorf(CodeRequired, "server is not set, but server_type, description and percent_allowed apply only to a remote license").Fixf("set server, or remove these keys")
		}
	}
}

func (r *accountsValidator) validateReservations() {
	reservations, partitions := r.config.Reservations, r.indexPartitions(func(name string) string { return name })
	r.checkCaseInsensitiveDuplicates("reservations", len(reservations), func(i int) string { return reservations[i].Name })
	for i := range reservations {
		v, at := &reservations[i], r.At("reservations", reservations[i].Name)
		if v.Absent || at.HasOverlappingError() {
			continue
		}
		r.validateReservationTimes(v, at)
		r.validateReservationAccess(v, at)
		r.validateReservationResources(v, at)
		r.checkPartitionReference(partitions, v.Partition, at.Key("partition"))
		if !at.HasOverlappingError() {
			r.validateReservationNodes(v, partitions[v.Partition], at)
		}
	}
}

func (r *accountsValidator) validateReservationTimes(v *Reservation, at reporter) {
	times := schedule.Parse(v.StartTime, v.EndTime, string(v.Duration), v.Flags)
	recurrences := slices.DeleteFunc(slices.Clone(v.Flags), func(flag string) bool { return schedule.LookupPeriod(flag) == 0 })
	endKey, endValue := "duration", string(v.Duration)
	if v.EndTime != "" {
		endKey, endValue = "end_time", v.EndTime
	}
	switch duration, _ := confmap.ParseTime(string(v.Duration)); {
	case v.StartTime == "":
		at.Key("start_time").Errorf(CodeRequired, "start_time is not set").Fixf("set it to now, or to a timestamp such as 2030-06-01T06:00:00")
	case endValue == "":
		at.Key(endKey).Errorf(CodeRequired, "the reservation has no end").Fixf("set duration or end_time")
	case v.EndTime != "" && v.Duration != "":
		at.Key(endKey).Errorf(CodeConflict, "both end_time and duration are set").Fixf("remove one of the two keys")
	case v.EndTime == format.StartNow || times.Length <= 0:
		at.Key(endKey).Errorf(CodeConflict, "%s is %s, so the reservation does not end after start_time", endKey, endValue).Fixf("increase %s", endKey)
	case len(recurrences) > 1:
		at.Key("flags").Errorf(CodeConflict, "flags has more than one recurrence (%s)", formatNames(recurrences)).Fixf("keep one of them")
	case len(recurrences) == 1 && times.Length > times.Period:
		at.Key(endKey).Errorf(CodeConflict, "%s is %s, so the %s reservation overlaps its next occurrence", endKey, endValue, recurrences[0]).Fixf("use a shorter duration")
	case v.StartTime == format.StartNow && len(recurrences) == 0 && v.EndTime == "" && duration != confmap.Unlimited:
		at.Key("start_time").Warnf(CodeMisread, `start_time is "now" with a duration, so the next accounts Job recreates the reservation after it expires`).
			Fixf("set start_time to a timestamp, or replace duration with end_time")
	default:
		r.checkAmbiguousTime(v.Duration, at.Key(endKey))
		if times.Weekdays != schedule.EveryDay {
			r.validateReservationWeekday(v.StartTime, recurrences[0], times, at.Key("start_time"))
		}
	}
}

// validateReservationWeekday checks the start of a reservation whose flag is weekday or weekend. slurmctld runs in UTC.
func (r *accountsValidator) validateReservationWeekday(startTime, flag string, times schedule.Schedule, at reporter) {
	severity := Warning
	if r.cluster.slurm().ValidatesReservationWeekday {
		severity = Error
	}
	switch {
	case startTime == format.StartNow:
		at.Reportf(severity, CodeConflict, `start_time is "now", so the reservation can start on a day that the flag %s excludes, which Slurm 26.11 rejects`, flag).
			Fixf("set start_time to a timestamp on a day that %s covers in UTC, which may be in the past", flag)
	case !schedule.ContainsWeekday(times.Weekdays, times.Start):
		at.Reportf(severity, CodeConflict, "start_time is %s, a %s in UTC, which the flag %s excludes and Slurm 26.11 rejects", startTime, times.Start.Weekday(), flag).
			Fixf("move start_time to a day that %s covers in UTC, or declare a weekly reservation for each day", flag)
	case !strings.HasPrefix(startTime, times.Start.Format(time.DateOnly)):
		at.Warnf(CodeMisread, "start_time is %s, a %s in UTC, and Slurm applies the flag %s to the days in UTC, so the local days are shifted by one", startTime, times.Start.Weekday(), flag).
			Fixf("declare a weekly reservation for each local day, or write start_time in UTC")
	}
}

func (r *accountsValidator) validateReservationAccess(v *Reservation, at reporter) {
	if len(v.Users)+len(v.Accounts) == 0 {
		at.Key("users").Errorf(CodeRequired, "the reservation has neither users nor accounts").Fixf("set one of them, such as users: [root]")
	}
	r.checkReferences(&r.accountNames, v.Accounts, at.Key("accounts"))
	if i := slices.IndexFunc(v.Users, func(name string) bool { return name != RootAccount && name != APIUser }); i >= 0 {
		at.Key("users").Index(i).Warnf(CodeUnknownReference, "the default controller image has only the Unix users root and %s, so Slurm rejects a reservation for %s", APIUser, v.Users[i]).Fixf("use accounts in place of users")
	}
	if len(v.Users) == 0 || len(v.Accounts) == 0 || at.HasOverlappingError() || !r.enforcesAssociations {
		return
	}
	for _, name := range v.Users {
		var userAccounts []string
		if u := r.users[name]; u != nil && !u.Absent {
			userAccounts = u.listAccountNames()
		}
		if name == RootAccount || name == APIUser && r.users[name] == nil {
			userAccounts = append(userAccounts, RootAccount)
		}
		if i := slices.IndexFunc(v.Accounts, func(account string) bool { return !slices.Contains(userAccounts, account) }); i >= 0 {
			at.Key("accounts").Index(i).Warnf(CodeUnknownReference, "the user %s has no association with the account %s, and Slurm requires one for each pair of users and accounts", name, v.Accounts[i]).
				Fixf("remove either users or accounts")
			return
		}
	}
}

func (r *accountsValidator) validateReservationResources(v *Reservation, at reporter) {
	for _, amount := range v.TRES {
		// Slurm ignores or reformats any other TRES, so every run of the Job would recreate the reservation.
		if at := at.Key("tres").Key(amount.Key); strings.HasPrefix(amount.Key, "gres/") {
			r.validateTRESAmount(amount, at)
		} else {
			at.Errorf(CodeInvalidName, "tres reserves only GRES, such as gres/gpu, and not %s", quote(amount.Key)).Fixf("use core_count, node_count, licenses or burst_buffer")
		}
	}
	for _, requested := range v.Licenses {
		at := at.Key("licenses").Key(requested.Key).SkipIfInvalid(r.At("licenses"))
		count, _ := format.ParseAmount(requested.Value)
		if l := r.licenses[requested.Key]; l == nil {
			at.Suggest(requested.Key, func() []string { return slices.Sorted(maps.Keys(r.licenses)) }).Errorf(CodeUnknownReference, "no license is named %s", quote(requested.Key)).
				Fixf("declare it under licenses, and use NAME@SERVER for a remote license")
		} else if available := l.AvailableCount(); count < 1 || count > available {
			at.Errorf(CodeOutOfRange, "%s is %d, and the cluster has %d of this license", requested.Key, count, available).Fixf("use a count from 1 to %d", available)
		}
	}
	hasFlag := func(flags ...string) bool {
		return slices.ContainsFunc(v.Flags, func(flag string) bool { return slices.Contains(flags, flag) })
	}
	hostCount, _ := confmap.CountHosts(v.Nodes)
	switch nodeCount := max(v.NodeCount, hostCount); {
	case !v.ReservesNodes() && len(v.Licenses) == 0 && v.BurstBuffer == "":
		at.Key("nodes").Errorf(CodeRequired, "the reservation has no resource").Fixf("set nodes, node_count, core_count, tres or licenses")
	case v.Nodes != "" && v.NodeCount > 0:
		at.Key("node_count").Errorf(CodeConflict, "both node_count and nodes are set").Fixf("remove one of the two keys")
	case v.CoreCount > 0 && v.ReservesAllNodes():
		at.Key("core_count").Errorf(CodeConflict, "core_count needs one core on each node, but nodes is ALL, whose count varies").Fixf("remove nodes, or list the nodes")
	case v.CoreCount > 0 && v.CoreCount < nodeCount:
		at.Key("core_count").Errorf(CodeConflict, "core_count is %d in total, but Slurm reserves at least one core on each of the %d nodes", v.CoreCount, nodeCount).Fixf("set core_count to %d or more", nodeCount)
	case hasFlag("any_nodes", "license_only") && v.Nodes == "" && v.ReservesNodes():
		at.Key("flags").Errorf(CodeConflict, "with any_nodes or license_only, Slurm selects no nodes").Fixf("remove the flag, or node_count, core_count and tres")
	case hasFlag("part_nodes") && (!v.ReservesAllNodes() || v.Partition == ""):
		at.Key("flags").Errorf(CodeConflict, "part_nodes applies only to a whole partition").Fixf("set partition and nodes: ALL, or remove the flag")
	case hasFlag("replace", "replace_down") && (v.Nodes != "" || v.CoreCount > 0 || hasFlag("static_alloc", "maint")):
		at.Key("flags").Errorf(CodeConflict, "replace and replace_down apply only to whole nodes that Slurm selects").Fixf("use node_count, without static_alloc or maint")
	}
}

// validateReservationNodes compares a reservation with the replica bounds. partition is nil if it is omitted or unmanaged.
func (r *accountsValidator) validateReservationNodes(v *Reservation, partition *ResolvedPartition, at reporter) {
	cl := r.cluster
	if !r.config.Unmanaged.isEmpty() || r.At("partitions").HasOverlappingError() || r.At("node_sets").HasOverlappingError() {
		return
	}
	if i := slices.IndexFunc(cl.Partitions, func(p ResolvedPartition) bool { return p.Default }); partition == nil && v.Nodes == "" && i >= 0 {
		partition = &cl.Partitions[i]
	}
	minNodes, maxNodes, usesHostNames := 0, 0, false
	for i := range cl.NodeSets {
		if set := &cl.NodeSets[i]; partition == nil || slices.Contains(partition.Sets, i) {
			minNodes, maxNodes, usesHostNames = minNodes+set.MinNodes, maxNodes+set.MaxNodes, usesHostNames || set.HostNetwork
		}
	}
	switch {
	case v.ReservesAllNodes() && minNodes < maxNodes:
		at.Key("nodes").Warnf(CodeMisread, "nodes is ALL, which Slurm expands when it creates the reservation and at each restart, so it omits a worker that registers later").
			Fixf("run scontrol reconfigure when the reservation starts")
	case v.Nodes != "" && !v.ReservesAllNodes() && !usesHostNames:
		r.validateReservedHosts(v.Nodes, at.Key("nodes"))
	case v.NodeCount > maxNodes:
		at.Key("node_count").Errorf(CodeConflict, "node_count is %d, but the partition has at most %d workers", v.NodeCount, maxNodes).Fixf("set node_count to %d or less", maxNodes)
	case v.Nodes == "" && v.ReservesNodes() && max(v.NodeCount, 1) > minNodes:
		at.Warnf(CodeNoEffect, "Slurm reserves only running workers, and min_nodes is %d in total, so the accounts Job may report NOT MADE", minNodes).Fixf("increase min_nodes")
	}
}

func (r *accountsValidator) validateReservedHosts(nodes string, at reporter) {
	if count, _ := confmap.CountHosts(nodes); count > confmap.MaxNodes {
		at.Errorf(CodeTooManyNodes, "nodes lists %d nodes, and Slurm supports %d", count, confmap.MaxNodes).Fixf("list the workers, or use ALL")
		return
	}
	hosts, _ := confmap.Hosts(nodes)
	for host := range hosts {
		setName, ordinal, _ := strings.CutLast(host, "-")
		index, exists := r.cluster.setIndex[setName]
		if !exists || !format.IsIntegerInRange(ordinal, 0, r.cluster.NodeSets[index].MaxNodes-1) {
			at.Errorf(CodeUnknownReference, "no worker is named %s", quote(host)).Fixf("use a node set's name, a hyphen and an ordinal from 0 to max_nodes - 1")
			return
		}
		if !format.IsIntegerInRange(ordinal, 0, r.cluster.NodeSets[index].MinNodes-1) {
			at.Warnf(CodeNoEffect, "the worker %s exists in Slurm only after it has registered, so the accounts Job may report NOT MADE", host).Fixf("increase min_nodes of %s", setName)
			return
		}
	}
}
