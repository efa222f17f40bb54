package confmap

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/diag"
)

// Duration is a Slurm time in seconds.
type Duration int64

// Unlimited is longer than every other Duration.
const Unlimited Duration = math.MaxInt64

const (
	minute Duration = 60
	hour            = 60 * minute
	day             = 24 * hour
	// Slurm rounds seconds up to minutes in a C int, which overflows past this.
	maxDuration Duration = math.MaxInt32 - 59
)

// String returns the time as [days-]hours:minutes:seconds, or "UNLIMITED".
func (d Duration) String() string {
	if d == Unlimited {
		return "UNLIMITED"
	}
	clock := fmt.Sprintf("%02d:%02d:%02d", d%day/hour, d%hour/minute, d%minute)
	if d < day {
		return clock
	}
	return strconv.FormatInt(int64(d/day), 10) + "-" + clock
}

// Minutes returns the time rounded up to whole minutes, as Slurm keeps time limits.
func (d Duration) Minutes() int64 {
	return int64(d/minute + min(d%minute, 1))
}

var (
	errTimeFormat = diag.NewError("the value is not a Slurm time", "write minutes, minutes:seconds, hours:minutes:seconds, days-hours[:minutes[:seconds]] or UNLIMITED")
	errTimeRange  = diag.NewError("a Slurm time must be under 2^31 seconds (24855 days)", "write UNLIMITED for no limit")
)

// ParseTime reads a time as Slurm does: minutes, minutes:seconds,
// hours:minutes:seconds, days-hours, days-hours:minutes,
// days-hours:minutes:seconds, or UNLIMITED, INFINITE or -1.
func ParseTime(text string) (Duration, error) {
	if text == "-1" || isUnlimited(text) {
		return Unlimited, nil
	}
	var fields [4]Duration
	count, digits, hasDays := 0, 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case isDigit(c):
			fields[count] = min(fields[count]*10+Duration(c-'0'), maxDuration+1)
			digits++
		case digits > 0 && (c == '-' && count == 0 || c == ':' && (count < 2 || count == 2 && hasDays)):
			hasDays = hasDays || c == '-'
			count, digits = count+1, 0
		default:
			return 0, errTimeFormat
		}
	}
	var total Duration
	switch {
	case digits == 0 && (!hasDays || count != 1): // Slurm takes "7-" as seven days
		return 0, errTimeFormat
	case hasDays:
		total = fields[0]*day + fields[1]*hour + fields[2]*minute + fields[3]
	case count == 2:
		total = fields[0]*hour + fields[1]*minute + fields[2]
	default:
		total = fields[0]*minute + fields[1]
	}
	if total > maxDuration {
		return 0, errTimeRange
	}
	return total, nil
}

// DescribeAmbiguousTime returns the cause and the fix of a warning for a valid time limit that is easily misread, or "".
func DescribeAmbiguousTime(text string) (cause, fix string) {
	if d, err := ParseTime(text); err == nil && d == 0 {
		return "a time of 0 is zero minutes, not unlimited", "write UNLIMITED for no limit"
	}
	return describeMinutesSeconds(text)
}

func describeMinutesSeconds(text string) (cause, fix string) {
	if strings.Count(text, ":") != 1 || strings.Contains(text, "-") {
		return "", ""
	}
	d, _ := ParseTime(text)
	if d == 0 {
		return "", ""
	}
	minutes, _, _ := strings.Cut(text, ":")
	return fmt.Sprintf("Slurm reads %s as minutes:seconds, not as %s hours", text, minutes), fmt.Sprintf("write %s:00 for hours, or %s to keep it", text, d)
}

func isUnlimited(text string) bool {
	return equalFoldASCII(text, "UNLIMITED") || equalFoldASCII(text, "INFINITE")
}
