package format

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/gco-io/gcoslurm/internal/spec"
)

func newAccountFormats() []spec.Format {
	tresPattern := pattern{lowercase, lowercase + Digits + "/:@_.-", lowercase + Digits + "_", 140}
	return []spec.Format{
		{Name: "account-name", Check: checkAccountName},
		{Name: "qos-name", Check: checkQOSName},
		{Name: "user-name", Check: checkUserName},
		{Name: "association", Check: checkAssociation},
		{Name: "description", Check: checkDescription},
		{Name: "fairshare", Check: newCheck(isFairshare, "is not a fairshare value", fmt.Sprint("parent, or an integer from 0 to ", maxFairshare)), Number: preserveNumber, Normalize: strings.ToLower},
		{Name: "tres", Check: newCheck(tresPattern.matches, "is not a TRES", "a lowercase name such as cpu, mem, node or gres/gpu")},
		{Name: "license", Check: newCheck(newWordPattern("_.-@", 127).matches, "is not a license name", "NAME, or NAME@SERVER for a remote license")},
		{Name: "tres-amount", Check: checkAmount, Number: NormalizeInteger},
		{Name: "timestamp", Check: checkTimestamp},
		{Name: "burst-buffer", Check: newCheck(newWordPattern(":,_", 200).matches, "is not a burst buffer size", "[plugin:][pool:]size, such as 100GB")},
	}
}

func checkDatabaseName(value, punctuation string) error {
	if all := lowercase + Digits + "_" + punctuation; !(pattern{lowercase + Digits + "_", all, all, 63}).matches(strings.ToLower(value)) {
		return newRuleError(value, "is not a valid name", "at most 63 lowercase letters, digits and _"+punctuation+", with no punctuation first")
	}
	return checkLowercase(value)
}

// checkLowercase rejects uppercase letters, because sacctmgr would store a different name than the declared one.
func checkLowercase(value string) error {
	if lowercased := strings.ToLower(value); lowercased != value {
		return newValueError(value, "has uppercase letters, but Slurm stores this name in lowercase", "use "+lowercased)
	}
	return nil
}

func checkAccountName(value string) error { return checkDatabaseName(value, ".-") }

func checkQOSName(value string) error {
	if value != "" && strings.Trim(value, Digits) == "" {
		return newValueError(value, "is numeric, so sacctmgr can parse it as the ID of another QOS", "add a letter to the name")
	}
	return checkAccountName(value)
}

func checkUserName(value string) error { return checkDatabaseName(value, ".-@") }

func checkAssociation(value string) error {
	account, partition, hasPartition := strings.Cut(value, "/")
	if hasPartition && !newWordPattern("_.-", 63).matches(partition) {
		return newValueError(value, "is not ACCOUNT/PARTITION", "use a value such as physics/gpu")
	}
	if err := checkAccountName(account); err != nil {
		return err
	}
	return checkLowercase(value)
}

func checkDescription(value string) error {
	const maxBytes = 255
	switch {
	case strings.ContainsAny(value, "|\n\t"):
		return newValueError(value, "contains a |, a tab or a line break, which delimit the output of sacctmgr", "remove the character")
	case strings.ContainsAny(value, `'"`):
		return newValueError(value, "contains a quote, which sacctmgr drops or converts to a backtick", "use ’ for an apostrophe")
	case strings.ContainsFunc(value, func(r rune) bool { return r > math.MaxUint16 }):
		return newValueError(value, "contains an emoji or another character above U+FFFF, which some accounting databases cannot store", "remove the character")
	case len(value) > maxBytes:
		return newValueError(value, fmt.Sprintf("has %d bytes", len(value)), fmt.Sprintf("shorten the value to %d bytes", maxBytes))
	}
	return checkHelmSafe(value)
}

// maxFairshare is below MaxInt32, as which Slurm stores "parent".
const maxFairshare = math.MaxInt32 - 1

func isFairshare(value string) bool {
	return value == "parent" || IsIntegerInRange(value, 0, maxFairshare)
}

// ParseAmount parses a TRES amount: an integer or, for memory, an integer with
// the unit M, G, T or P, which it returns in MiB.
func ParseAmount(value string) (int64, error) {
	const maxAmount = 1 << 53
	number, shift := value, 0
	if last := len(value) - 1; last > 0 {
		if unit := strings.IndexByte("MGTP", value[last]); unit >= 0 {
			number, shift = value[:last], 10*unit
		}
	}
	n, err := strconv.ParseUint(number, 10, 63)
	if err != nil || n > maxAmount>>shift {
		rule := fmt.Sprintf("an integer up to %d or, for mem, a size such as 512M, 64G or 2T", maxAmount)
		return 0, withRule(newValueError(value, "is not a TRES amount", "use "+rule+"; for no limit, remove the key"), rule)
	}
	return int64(n << shift), nil
}

func checkAmount(value string) error {
	_, err := ParseAmount(value)
	return err
}

const (
	// StartNow is the start time of a reservation that starts when it is created.
	StartNow = "now"
	// TimestampLayout is Slurm's timestamp format, as a layout for package time.
	TimestampLayout = "2006-01-02T15:04:05"
)

// ParseTimestamp parses an ISO 8601 date and time, and returns it in UTC. Without an offset, value is in UTC.
func ParseTimestamp(value string) (timestamp time.Time, err error) {
	for _, layout := range [...]string{TimestampLayout, time.RFC3339, "2006-01-02T15:04", "2006-01-02T15:04Z07:00"} {
		if timestamp, err = time.Parse(layout, strings.Replace(value, " ", "T", 1)); err == nil {
			break
		}
	}
	return timestamp.UTC().Truncate(time.Second), err
}

func checkTimestamp(value string) error {
	const rule = "a value such as 2030-06-01T06:00:00 (UTC) or 2030-06-01T08:00:00+02:00"
	timestamp, err := ParseTimestamp(value)
	switch _, dateErr := time.Parse(time.DateOnly, value); {
	case value == StartNow:
	case dateErr == nil:
		return newValueError(value, "has no time of day", "use "+value+"T00:00:00 for midnight UTC")
	case err != nil:
		return newRuleError(value, "is not a timestamp", rule)
	case timestamp.Year() < 2000 || timestamp.Year() > 2099: // scontrol uses the last two digits of the year
		return newRuleError(value, "is outside the years 2000 to 2099", rule)
	}
	return nil
}
