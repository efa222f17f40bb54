// Package format defines the string formats that the struct tags of the block refer to.
package format

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/spec"
)

// MaxNodeCount is the maximum number of nodes in one node set.
const MaxNodeCount = 1024

// ListFormats returns every format.
func ListFormats() []spec.Format {
	return slices.Concat(newNameFormats(), ListQuantityFormats(), newConfFormats(), newAccountFormats(), newPlatformFormats(), []spec.Format{
		{Name: ""},
		{Name: "reference"},
		{Name: "code", Normalize: strings.ToLower},
		{Name: "pool-reference", Normalize: strings.ToLower},
		{Name: "arch", Normalize: normalizeArch},
		{Name: "time", Check: checkTime, Number: preserveNumber},
		{Name: "cron", Check: checkCron},
		{Name: "budget", Check: newCheck(isBudget, "is not a positive worker count or percentage", fmt.Sprintf("1 to %d, or 1%% to 100%%", MaxNodeCount)), Number: preserveNumber},
		{Name: "over-subscribe", Check: checkOverSubscribe, Normalize: strings.ToLower},
		{Name: "taint", Check: checkTaint},
		{Name: "cidr", Check: checkCIDR},
		{Name: "ssh-key", Check: newRedactedCheck(isSSHKey, "is not an SSH public key", `the single line of a .pub file, such as "ssh-ed25519 AAAA... comment"`)},
		{Name: "host-list", Check: checkHostList, Verbatim: true},
		{Name: "path", Check: checkPath},
		{Name: "sub-path", Check: newCheck(isSubPath, "is not a valid subpath", `a relative path without ":" or ".."`)},
	})
}

// newValueError returns an error whose cause is the quoted value followed by predicate.
func newValueError(value, predicate, fix string) error {
	return diag.NewError(secret.Quote(value)+" "+predicate, fix)
}

// RuleError is an error whose fix states the general rule of a format.
type RuleError struct {
	diag.Diagnostic
	// Rule is the part of Fix that describes the valid values.
	Rule string
}

func withRule(err error, rule string) error { return RuleError{diag.FromError(err), rule} }

// newRuleError is newValueError with the fix "use RULE".
func newRuleError(value, predicate, rule string) error {
	return withRule(newValueError(value, predicate, "use "+rule), rule)
}

// newCheck returns a Format.Check that reports an invalid value with newRuleError.
func newCheck(isValid func(string) bool, predicate, rule string) func(string) error {
	return func(value string) error {
		if isValid(value) {
			return nil
		}
		return newRuleError(value, predicate, rule)
	}
}

// newRedactedCheck is newCheck for a value that may be a password or a private key, so its error does not quote it.
func newRedactedCheck(isValid func(string) bool, predicate, rule string) func(string) error {
	return func(value string) error {
		if isValid(value) {
			return nil
		}
		return withRule(diag.NewError("the value "+predicate, "use "+rule), rule)
	}
}

func preserveNumber(number string) string { return number }

// normalizeArch converts the architecture names of uname and AWS to those of Kubernetes.
func normalizeArch(value string) string {
	return cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[strings.ToLower(value)], value)
}

func checkTime(value string) error {
	if _, err := confmap.ParseTime(value); err != nil {
		return withRule(err, "minutes, minutes:seconds, hours:minutes:seconds, days-hours[:minutes[:seconds]] or UNLIMITED")
	}
	return nil
}

// checkCron follows the CronJob validation of Kubernetes, which uses the same parser.
func checkCron(value string) error {
	if strings.Contains(value, "TZ") {
		return newValueError(value, "has a time zone, which Kubernetes rejects in a schedule", "specify the time in UTC")
	}
	// The schedule is substituted into a manifest, so it must be one line.
	if len(value) > 200 || strings.Trim(value, alphanumeric+" \t*?/,-@.") != "" {
		return newValueError(value, "is not a cron schedule", `write five fields on one line, such as "0 3 * * *"`)
	}
	schedule, err := cron.ParseStandard(value)
	if err != nil {
		const rule = `minute, hour, day, month and weekday (0 to 6), such as "0 3 * * *"`
		return withRule(newValueError(value, fmt.Sprintf("is not a cron schedule (%v)", err), "write "+rule), rule)
	}
	// The parser searches five years ahead; from 2000 that includes a leap day.
	if schedule.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return newValueError(value, "matches no date, so the schedule never runs", "choose a day that exists in the month")
	}
	return nil
}

// IsIntegerInRange reports whether value is the canonical decimal form of an integer from minimum to maximum.
func IsIntegerInRange(value string, minimum, maximum int) bool {
	n, err := strconv.Atoi(value)
	return err == nil && strconv.Itoa(n) == value && minimum <= n && n <= maximum
}

func isBudget(value string) bool {
	percent, isPercentage := strings.CutSuffix(value, "%")
	return isPercentage && IsIntegerInRange(percent, 1, 100) || IsIntegerInRange(value, 1, MaxNodeCount)
}

func checkOverSubscribe(value string) error {
	mode, count, hasCount := strings.Cut(value, ":")
	if value == "no" || (mode == "yes" || mode == "force") && (!hasCount || IsIntegerInRange(count, 1, 32767)) {
		return nil
	}
	const rule = "no, yes, force, yes:N or force:N"
	return withRule(newValueError(value, "is not an oversubscription mode", "use "+rule+"; to allocate whole nodes, set exclusive: true"), rule)
}

// SplitTaint returns the parts of key[=value][:effect]. The defaults are those
// of GCO's pools: the effect NoSchedule and, for a bare key, the value "true".
func SplitTaint(taint string) (key, value, effect string) {
	rest, effect, hasEffect := strings.Cut(taint, ":")
	key, value, hasValue := strings.Cut(rest, "=")
	if !hasValue && !hasEffect {
		value = "true"
	}
	return key, value, cmp.Or(effect, "NoSchedule")
}

func checkTaint(taint string) error {
	key, value, effect := SplitTaint(taint)
	if effect != "NoSchedule" && effect != "NoExecute" && effect != "PreferNoSchedule" {
		return newValueError(taint, "has an unknown taint effect", "end the taint with :NoSchedule, :NoExecute or :PreferNoSchedule")
	}
	if err := checkLabelKey(key); err != nil {
		return err
	}
	return checkLabelValue(value)
}

func checkCIDR(value string) error {
	prefix, err := netip.ParsePrefix(value)
	if err != nil {
		return newRuleError(value, "is not a CIDR block", "a value such as 192.0.2.0/24")
	}
	if prefix.Masked() != prefix {
		return newValueError(value, "has bits set after the prefix", "use "+prefix.Masked().String())
	}
	return nil
}

// isSSHKey reports whether value is one line with a public key.
func isSSHKey(value string) bool {
	fields := strings.Fields(value)
	if len(fields) < 2 || strings.Contains(value, "\n") || checkHelmSafe(value) != nil {
		return false
	}
	// The encoded key repeats its type after a four-byte length.
	blob, err := base64.StdEncoding.DecodeString(fields[1])
	return err == nil && len(blob) > 4 && strings.HasPrefix(string(blob[4:]), fields[0])
}

func checkHostList(value string) error {
	if value == "" || strings.Trim(value, alphanumeric+"-_.[],") != "" || strings.EqualFold(value, "default") {
		return newRuleError(value, "is not a host list", "a node name, or a range such as node[01-16]")
	}
	_, err := confmap.CountHosts(value)
	return err
}

func checkPath(value string) error {
	if !path.IsAbs(value) || strings.ContainsAny(value, ":\n\t") || strings.Contains(value+"/", "/../") {
		return newRuleError(value, "is not a valid path", `an absolute path without ":" or ".."`)
	}
	return checkHelmSafe(value)
}

func isSubPath(value string) bool { return !path.IsAbs(value) && checkPath("/"+value) == nil }
