// Package schedule computes when a reservation starts, ends and recurs.
package schedule

import (
	"cmp"
	"strings"
	"time"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/format"
)

const day = 24 * time.Hour

// EveryDay is the Weekdays of a reservation without the flag weekday or weekend.
const EveryDay = "0123456"

// Schedule is the first occurrence of a reservation, in UTC, and its recurrence.
type Schedule struct {
	// Start is zero for "now". End is zero if it depends on when the reservation is created.
	Start, End time.Time
	// Period is the minimum time between two starts, or 0 if the reservation does not recur.
	Length, Period time.Duration
	// Weekdays has a digit for each day on which an occurrence can start; Sunday is 0.
	Weekdays string
}

// Parse computes the Schedule from a reservation's keys. An invalid value counts as omitted.
func Parse(startTime, endTime, duration string, flags []string) (s Schedule) {
	s.Start, _ = format.ParseTimestamp(startTime)
	s.End, _ = format.ParseTimestamp(endTime)
	switch d, err := confmap.ParseTime(duration); {
	case err != nil:
		s.Length = s.End.Sub(s.Start)
	case d == confmap.Unlimited:
		s.Length = 365 * day
	default:
		s.Length = time.Duration(d.Minutes()) * time.Minute
	}
	if s.End.IsZero() && !s.Start.IsZero() {
		s.End = s.Start.Add(s.Length)
	}
	s.Weekdays = EveryDay
	for _, flag := range flags {
		s.Period = cmp.Or(s.Period, LookupPeriod(flag))
		s.Weekdays = cmp.Or(map[string]string{"weekday": "12345", "weekend": "06"}[flag], s.Weekdays)
	}
	return s
}

// ContainsWeekday reports whether weekdays, in the format of [Schedule.Weekdays], has the day of t in UTC.
func ContainsWeekday(weekdays string, t time.Time) bool {
	return strings.ContainsRune(weekdays, '0'+rune(t.UTC().Weekday()))
}

// LookupPeriod returns the period of a recurrence flag, or 0 for any other flag.
func LookupPeriod(flag string) time.Duration {
	return map[string]time.Duration{"hourly": time.Hour, "daily": day, "weekday": day, "weekend": day, "weekly": 7 * day}[flag]
}
