package accounts

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/schedule"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

const (
	columnStart    = "StartTime"
	columnEnd      = "EndTime"
	columnDuration = "Duration"
	// cellRecurrence is not a column. It contains the period in seconds, and the days of the week.
	cellRecurrence = "Recurrence"
)

func parseSchedule(r *slurmconfig.Reservation) schedule.Schedule {
	return schedule.Parse(r.StartTime, r.EndTime, string(r.Duration), r.Flags)
}

func listReservationFields() []field[slurmconfig.Reservation] {
	type Reservation = slurmconfig.Reservation
	return []field[Reservation]{
		newStringField(columnStart, func(r *Reservation) string {
			if r.StartTime == format.StartNow {
				return r.StartTime
			}
			return parseSchedule(r).Start.Format(format.TimestampLayout)
		}),
		// With EndTime in place of Duration, a reservation that is created late still ends on time.
		newStringField(columnEnd, func(r *Reservation) string {
			if s := parseSchedule(r); !s.End.IsZero() && s.Period == 0 {
				return s.End.Format(format.TimestampLayout)
			}
			return ""
		}).markOptional(),
		newStringField(columnDuration, func(r *Reservation) string {
			if s := parseSchedule(r); s.End.IsZero() || s.Period > 0 {
				return roundUp(confmap.Duration(s.Length/time.Second), minute).String()
			}
			return ""
		}).markOptional(),
		newSetField("Users", func(r *Reservation) []string { return r.Users }),
		newSetField("Accounts", func(r *Reservation) []string { return r.Accounts }),
		newStringField("PartitionName", func(r *Reservation) string { return r.Partition }).markOptional(),
		{column{name: "Nodes", valueType: typeHostlist, isOptional: true}, func(r *Reservation) (string, string) {
			if r.ReservesAllNodes() {
				return "ALL", wildcard // the flags distinguish ALL from a node list
			}
			return r.Nodes, ""
		}},
		newStringField("NodeCnt", func(r *Reservation) string { return formatNonZero(r.NodeCount) }).markOptional(),
		newStringField("CoreCnt", func(r *Reservation) string { return formatNonZero(r.CoreCount) }).markOptional(),
		newStringField("Features", func(r *Reservation) string { return strings.Join(r.Features, "&") }),
		newSetField("Licenses", func(r *Reservation) []string {
			return collections.Map(r.Licenses, func(l slurmconfig.KeyValue) string {
				n, _ := format.ParseAmount(l.Value)
				return l.Key + ":" + strconv.FormatInt(n, 10)
			})
		}),
		{column{name: "TRES", valueType: typeSubset, isOptional: true}, func(r *Reservation) (string, string) { return formatTRES(r.TRES) }},
		newStringField("BurstBuffer", func(r *Reservation) string { return r.BurstBuffer }),
		{column{name: "Flags", valueType: typeSet}, formatReservationFlags},
	}
}

// formatReservationFlags adds the flags that Slurm derives from the other fields.
func formatReservationFlags(r *slurmconfig.Reservation) (inputValue, displayValue string) {
	flags := slices.Clone(r.Flags)
	if !r.ReservesNodes() && !slices.Contains(flags, "any_nodes") && !slices.Contains(flags, "license_only") {
		flags = append(flags, "any_nodes")
	}
	inputValue = strings.Join(flags, ",")
	switch {
	case r.ReservesAllNodes() && r.Partition != "":
		flags = append(flags, "spec_nodes", "part_nodes")
	case r.ReservesAllNodes():
		flags = append(flags, "spec_nodes", "all_nodes")
	case r.Nodes != "":
		flags = append(flags, "spec_nodes")
	}
	displayNames := strings.NewReplacer("static_alloc", "static", "license_only", "any_nodes", "purge_comp", "purge_comp=00:05:00")
	return inputValue, displayNames.Replace(strings.Join(flags, ","))
}

func appendRecurrenceCell(cells []cell, r *slurmconfig.Reservation) []cell {
	if s := parseSchedule(r); s.Period > 0 {
		recurrence := strconv.Itoa(int(s.Period.Seconds())) + "," + s.Weekdays
		cells = append(cells, cell{cellRecurrence, recurrence, recurrence})
	}
	return cells
}

// resolveStartTimes adjusts the declared reservations to the current time. Slurm rejects a
// start time in the past, advances that of a recurring reservation, and purges an expired one.
func (p *planner) resolveStartTimes() {
	t := p.reservation
	for i := range t.rows {
		r := &t.rows[i]
		if r.ownership != owned {
			continue
		}
		if end, hasEnd := r.findCell(columnEnd); hasEnd && parseUnixTime(end.inputValue) <= p.now {
			r.ownership = external
			p.Notes = append(p.Notes, t.describeObject(r.key)+" has expired; remove it from the block")
			continue
		}
		start, displayed := &r.cells[0], p.current[t][r.key][columnStart]
		current, declared := parseUnixTime(displayed), parseUnixTime(start.inputValue)
		isEquivalent := start.inputValue == format.StartNow
		if recurrence, recurs := r.findCell(cellRecurrence); recurs && !isEquivalent {
			seconds, weekdays, _ := strings.Cut(recurrence.inputValue, ",")
			period, _ := strconv.ParseInt(seconds, 10, 64)
			next := declared + max(p.now-declared+period-1, 0)/period*period
			for next > declared && !schedule.ContainsWeekday(weekdays, time.Unix(next, 0)) {
				next += period
			}
			isEquivalent = declared <= current && current <= next && (current-declared)%period == 0
			start.inputValue = time.Unix(next, 0).UTC().Format(format.TimestampLayout)
		} else if !isEquivalent && declared < p.now {
			start.inputValue, isEquivalent = format.StartNow, current <= p.now
		}
		if isEquivalent && displayed != "" {
			start.displayValue = displayed
		}
	}
}

// parseUnixTime returns a time in the past for an invalid timestamp.
func parseUnixTime(timestamp string) int64 {
	parsed, _ := time.Parse(format.TimestampLayout, timestamp)
	return parsed.Unix()
}
