package format

import (
	"net/netip"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/spec"
)

// Character sets.
const (
	Digits       = "0123456789"
	lowercase    = "abcdefghijklmnopqrstuvwxyz"
	uppercase    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumeric = lowercase + uppercase + Digits
)

// Limits on names.
const (
	// MaxClusterNameLength is enforced by the operator's webhook.
	MaxClusterNameLength = 40
	// MaxFullNameLength leaves room for "-controller" and the 11-character revision suffix in a 63-character label value.
	MaxFullNameLength = 63 - len("-controller") - 11
)

// pattern lists the allowed first, middle and last characters of a name.
// Compiling regular expressions would take longer than a whole validation.
type pattern struct {
	first, middle, last string
	maxLength           int
}

func (p pattern) matches(value string) bool {
	if value == "" || len(value) > p.maxLength || strings.IndexByte(p.first, value[0]) < 0 || strings.IndexByte(p.last, value[len(value)-1]) < 0 {
		return false
	}
	for i := range len(value) {
		if strings.IndexByte(p.middle, value[i]) < 0 {
			return false
		}
	}
	return true
}

// newCheck returns a Format.Check. kind completes "is not ...", and rule describes the valid values.
func (p pattern) newCheck(kind, rule string) func(string) error {
	return newCheck(p.matches, "is not "+kind, p.formatRule(rule))
}

// newRedactedCheck is newCheck for an optional field that may contain a misplaced password.
func (p pattern) newRedactedCheck(kind, rule string) func(string) error {
	return newRedactedCheck(func(value string) bool { return value == "" || p.matches(value) }, "is not "+kind, p.formatRule(rule))
}

func (p pattern) formatRule(rule string) string {
	return rule + ", at most " + strconv.Itoa(p.maxLength) + " characters"
}

// newWordPattern matches a letter or digit followed by letters, digits and punctuation.
func newWordPattern(punctuation string, maxLength int) pattern {
	all := alphanumeric + punctuation
	return pattern{alphanumeric, all, all, maxLength}
}

var (
	dnsLabelPattern = pattern{lowercase + Digits, lowercase + Digits + "-", lowercase + Digits, 63}
	imageTagPattern = pattern{alphanumeric + "_", alphanumeric + "_.-", alphanumeric + "_.-", 128}
	labelPattern    = pattern{alphanumeric, alphanumeric + "-_.", alphanumeric, 63}
)

func newNameFormats() []spec.Format {
	const dnsRule = "lowercase letters, digits and inner hyphens"
	const wordRule = "letters, digits, _ . and -, starting with a letter or digit"
	checkFileName := newWordPattern("_.-", 200).newCheck("a file name", wordRule)
	return []spec.Format{
		{Name: "name", Check: dnsLabelPattern.newCheck("a valid name", dnsRule)},
		// The name becomes part of pod names, which have at most 63 characters.
		{Name: "slurm-name", Check: pattern{lowercase, lowercase + Digits + "-", lowercase + Digits, 32}.newCheck("a valid name", dnsRule+", starting with a letter")},
		// The operator's webhook rejects a longer name, and slurmdbd would not register it.
		{Name: "cluster-name", Check: withYAMLStringCheck(newWordPattern("_-", MaxClusterNameLength).newCheck("a cluster name", "letters, digits, _ and -, starting with a letter or digit"))},
		{Name: "feature", Check: newWordPattern("_.-", 63).newCheck("a valid name", wordRule), Verbatim: true},
		// Slurm matches GPU types by letter case, and stores TRES names in lowercase.
		{Name: "gpu-type", Check: pattern{lowercase, lowercase + Digits + "_.-", lowercase + Digits, 63}.newCheck("a GPU type", "lowercase letters, digits, _ . and -, starting with a letter")},
		{Name: "gres-name", Check: pattern{lowercase, lowercase + Digits + "_", lowercase + Digits, 32}.newCheck("a resource name", "lowercase letters, digits and _, starting with a letter")},
		{Name: "conf-key", Check: pattern{lowercase + uppercase, alphanumeric, alphanumeric, 64}.newCheck("a Slurm parameter name", "letters and digits"), Fold: true},
		{Name: "object-name", Check: newObjectNameCheck(isSubdomain)},
		{Name: "secret-key", Check: pattern{alphanumeric + "_-", alphanumeric + "_.-", alphanumeric + "_.-", 253}.newRedactedCheck("the name of a key in a Secret", "letters, digits, _ . and -")},
		{Name: "database-name", Check: pattern{alphanumeric + "_", alphanumeric + "_.-@$", alphanumeric + "_", 64}.newRedactedCheck("a name that slurmdbd accepts", "letters, digits and _")},
		{Name: "script-name", Check: checkFileName},
		{Name: "file-name", Check: withYAMLStringCheck(checkFileName)},
		{Name: "host", Check: newRedactedCheck(isHost, "is not a host name or IP address", "a host name or IP address, with no scheme, user or port")},
		{Name: "label-key", Check: checkLabelKey},
		{Name: "label-value", Check: checkLabelValue, Number: preserveNumber},
		{Name: "image", Check: newCheck(isImage, "is not an image reference with a tag or digest", "a value such as registry.example.com/slurmd:26.05")},
		{Name: "instance-type", Check: labelPattern.newCheck("an instance type", "a name such as m7i.4xlarge"), Normalize: normalizeInstanceType},
		{Name: "zone", Check: pattern{lowercase, lowercase + Digits + "-", lowercase, 63}.newCheck("an availability zone", "a name such as us-east-2a"), Normalize: strings.ToLower},
		{Name: "reservation-id", Check: newCheck(isReservationID, "is not a capacity reservation ID", "an ID such as cr-0123456789abcdef0")},
		{Name: "plain-path", Check: pattern{"/", alphanumeric + "/_.-", alphanumeric, 200}.newCheck("an absolute path without special characters", "letters, digits, / _ . and -")},
	}
}

// withYAMLStringCheck extends check to reject a name that the chart prints unquoted and YAML then parses as another type.
func withYAMLStringCheck(check func(string) error) func(string) error {
	return func(value string) error {
		if err := check(value); err != nil || isYAMLString(value) {
			return err
		}
		return newValueError(value, "is written unquoted by the chart, and then parsed as a number, a boolean or null", "add a word to the name")
	}
}

func isYAMLString(value string) bool {
	switch value = strings.ToLower(value); value {
	case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		return false
	}
	if value == "" || !strings.Contains(Digits, value[:1]) {
		return true
	}
	number := strings.ReplaceAll(value, "_", "")
	_, intErr := strconv.ParseUint(number, 0, 64)
	_, floatErr := strconv.ParseFloat(number, 64)
	return intErr != nil && floatErr != nil
}

const maxDomainLength = 253

// isSubdomain follows Kubernetes, which limits only the total length, unlike DNS.
func isSubdomain(value string) bool {
	labelPattern := dnsLabelPattern
	labelPattern.maxLength = maxDomainLength
	return isDomain(value, labelPattern)
}

func isDomain(value string, labelPattern pattern) bool {
	for label := range strings.SplitSeq(value, ".") {
		if !labelPattern.matches(label) {
			return false
		}
	}
	return len(value) <= maxDomainLength
}

func newObjectNameCheck(isValid func(string) bool) func(string) error {
	return withYAMLStringCheck(newRedactedCheck(isValid, "is not a Kubernetes object name", "lowercase letters, digits, and inner hyphens and dots"))
}

func isHost(value string) bool {
	address, err := netip.ParseAddr(value)
	return err == nil && address.Zone() == "" || isDomain(strings.TrimSuffix(strings.ToLower(value), "."), dnsLabelPattern) && newWordPattern(".-", 254).matches(value)
}

func checkLabelKey(value string) error {
	name := value
	if prefix, rest, ok := strings.Cut(value, "/"); ok && isSubdomain(prefix) {
		name = rest
	}
	if !labelPattern.matches(name) {
		return newRuleError(value, "is not a Kubernetes label key", "at most 63 letters, digits, _ . and -, with an optional DOMAIN/ prefix")
	}
	return nil
}

func checkLabelValue(value string) error {
	if value != "" && !labelPattern.matches(value) {
		return newRuleError(value, "is not a Kubernetes label value", labelPattern.formatRule("letters, digits and inner _ . and -"))
	}
	return nil
}

const hexDigits = Digits + "abcdef"

func isReservationID(value string) bool {
	id, hasPrefix := strings.CutPrefix(value, "cr-")
	return hasPrefix && pattern{hexDigits, hexDigits, hexDigits, 32}.matches(id)
}

func isImage(value string) bool {
	name, digest, hasDigest := strings.Cut(value, "@")
	repository, hasTag := name, false
	hash, isSHA256 := strings.CutPrefix(digest, "sha256:")
	valid := !hasDigest || isSHA256 && len(hash) == 64 && strings.Trim(hash, hexDigits) == ""
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		repository, hasTag = name[:colon], true
		valid = valid && imageTagPattern.matches(name[colon+1:])
	}
	for i, component := range strings.Split(repository, "/") {
		middle := lowercase + Digits + "._-"
		if i == 0 {
			middle += ":" // the registry's port
		}
		valid = valid && pattern{lowercase + Digits, middle, lowercase + Digits, 255}.matches(component)
	}
	return valid && (hasTag || hasDigest)
}

// normalizeInstanceType converts an EC2 type to lowercase. The types of other providers, such as
// Standard_D4s_v3, keep their case, because a node selector is case-sensitive.
func normalizeInstanceType(value string) string {
	lowercased := strings.ToLower(value)
	for _, size := range [...]string{".nano", ".micro", ".small", ".medium", ".large", "xlarge", ".metal"} {
		if strings.Contains(lowercased, size) {
			return lowercased
		}
	}
	return value
}
