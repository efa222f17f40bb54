package confmap

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// MaxNodes is the maximum number of nodes in a cluster, and in one range of a host list.
const MaxNodes = 65536

// checkValueSyntax checks what Slurm converts as it reads a line: numbers and booleans.
func (c *checker) checkValueSyntax(param *Parameter, p *Pair) bool {
	var err error
	switch param.Type {
	case TypeBool:
		_, err = ParseBool(p.Value)
	case TypeUint16:
		err = c.checkInteger(param, p, 16)
	case TypeUint32:
		err = c.checkInteger(param, p, 32)
	case TypeUint64:
		err = c.checkInteger(param, p, 64)
	case TypeFloat:
		if !isFiniteFloat(p.Value) && !isUnlimited(p.Value) && p.Value != "" {
			err = errors.New("write a number with no unit")
		}
	}
	return err == nil || c.reportBadValue(Error, param, p, err.Error())
}

func (c *checker) checkInteger(param *Parameter, p *Pair, bits int) error {
	if p.Value == "" {
		c.warnf(CodeMisread, p, "Slurm reads an empty %s as 0", param.Name).fixf("write a number, or remove the setting")
		return nil
	}
	n, err := ParseNumber(p.Value, bits)
	if err != nil && strings.Contains(param.Name, "Mem") && countLeadingDigits(p.Value) > 0 && !isAllDigits(p.Value) {
		return errors.New("write an integer number of megabytes with no unit, such as 4096 for 4G")
	}
	if err == nil && p.Value[0] == '0' && n > 7 && isAllDigits(p.Value) {
		c.warnf(CodeMisread, p, "a leading 0 makes a number octal, so Slurm reads %s as %d", param.Name, n).fixf("remove the 0")
	}
	return err
}

// reportBadValue reports a malformed or out-of-range value. It always returns false.
func (c *checker) reportBadValue(severity Severity, param *Parameter, p *Pair, fix string) bool {
	c.addProblem(severity, CodeBadValue, p, "%s is not a valid %s", quote(p.Value), param.Name).fixf("%s", fix)
	return false
}

// severity returns the severity of an invalid value.
func (p *Parameter) severity() Severity {
	if p.hasTrait("lenient") || p.Type == TypeOptions {
		return Warning
	}
	return Error
}

// checkValueSemantics checks the effective value of a key, and returns whether other rules can rely on it.
func (c *checker) checkValueSemantics(param *Parameter, p *Pair) bool {
	if param.Status == Deprecated && param.scope == Global {
		if newer := c.catalog.findParameter(c.kind, Global, param.Replacement); newer != nil && c.states[newer.id].lastLine > 0 {
			return false
		}
	}
	switch param.Type {
	case TypeUint16, TypeUint32, TypeUint64:
		return param.minValue == 0 && param.maxValue == math.MaxUint64 || c.checkBounds(param, p)
	case TypeTime:
		return c.checkTime(param, p)
	case TypePurge:
		return c.checkPurgeAge(param, p)
	case TypeHosts:
		return c.checkHostList(param.Name, p)
	case TypeEnum:
		return c.checkEnum(param, p)
	case TypePlugin, TypePlugins:
		return c.checkPlugins(param, p)
	case TypeFlags, TypeOptions:
		return c.checkFlags(param, p)
	case TypeString, TypeList:
		return c.checkString(param, p)
	}
	return true
}

func (c *checker) checkBounds(param *Parameter, p *Pair) bool {
	switch n := parseNumberOrZero(p.Value); {
	case n == 0 && param.Name == "MessageTimeout":
		return c.reportBadValue(Error, param, p, "every message would time out; write at least 1")
	case n < param.minValue:
		return c.reportBadValue(param.severity(), param, p, "write at least "+strconv.FormatUint(param.minValue, 10))
	case n > param.maxValue:
		return c.reportBadValue(param.severity(), param, p, "write at most "+strconv.FormatUint(param.maxValue, 10))
	}
	return true
}

func (c *checker) checkTime(param *Parameter, p *Pair) bool {
	d, err := ParseTime(p.Value)
	var cause, fix string
	switch {
	case err != nil:
		return c.reportBadValue(param.severity(), param, p, err.Error())
	case param.Name == "PriorityCalcPeriod":
		return d != 0 && d != Unlimited || c.reportBadValue(Error, param, p, "write a number of minutes, at least 1")
	case param.scope == Partition:
		cause, fix = DescribeAmbiguousTime(p.Value)
	case param.Name != "PreemptExemptTime": // minutes:seconds is a common format for it
		cause, fix = describeMinutesSeconds(p.Value)
	}
	if cause != "" {
		c.warnf(CodeMisread, p, "%s: %s", param.Name, cause).fixf("%s", fix)
	}
	return true
}

func (c *checker) checkPurgeAge(param *Parameter, p *Pair) bool {
	digits := countLeadingDigits(p.Value)
	unit := p.Value[digits:]
	if digits == 0 || !hasPrefixFold("months", unit) && !hasPrefixFold("days", unit) && !hasPrefixFold("hours", unit) {
		return c.reportBadValue(Error, param, p, "write a number and hours, days or months, such as 12months")
	}
	if _, err := strconv.ParseUint(p.Value[:digits], 10, 16); err != nil {
		c.warnf(CodeMisread, p, "Slurm keeps only 16 bits of %s, and would purge at the wrong age", param.Name).fixf("write at most 65535, with a larger unit")
	}
	return true
}

func (c *checker) checkHostList(key string, p *Pair) bool {
	_, maxRangeSize, err := measureHosts(p.Value)
	switch {
	case err != nil && key == "NodeName" && c.kind == SlurmConf && c.isToleratedHostList(p.Value):
		c.warnf(CodeMisread, p, "Slurm ignores part of a range in %s: %v", key, err).fixf("write each range as two numbers, such as 1-4")
	case err != nil:
		c.errorf(CodeBadValue, p, "%s is not a valid host list: %v", key, err).fixf("write names and ascending ranges, such as gpu[01-16],login")
	case maxRangeSize > MaxNodes:
		c.errorf(CodeBadValue, p, "%s has a range of %d names", key, maxRangeSize).fixf("use at most %d", MaxNodes)
	default:
		return true
	}
	return false
}

var (
	licenseArguments = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[^],=]+=[^]]*\]([,;]|$)`) })
	openRange        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d)-([,\]])`) })
	rangeSuffix      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\[,]\d+)[^][,x\d-][^][,x-]*(-\d)`) })
)

// isToleratedHostList reports whether Slurm accepts a list with malformed ranges, such as n[2-] and n[1a-3].
func (c *checker) isToleratedHostList(list string) bool {
	if list = openRange().ReplaceAllString(list, "$1$2"); c.catalog.release.IgnoresRangeSuffix {
		list = rangeSuffix().ReplaceAllString(list, "$1$2")
	}
	_, maxRangeSize, err := measureHosts(list)
	return err == nil && maxRangeSize <= MaxNodes
}

// checkString checks the strings and lists that have a grammar of their own.
func (c *checker) checkString(param *Parameter, p *Pair) bool {
	severity, fix := Error, ""
	switch param.Name {
	case "ClusterName":
		if p.Value == "" {
			fix = "set a non-empty name"
		}
	case "SlurmctldPort":
		if !isPortRange(p.Value, true) {
			fix = "write a port, or an ascending range such as 6817-6820"
		}
	case "SrunPortRange":
		if !isPortRange(p.Value, false) {
			severity, fix = Warning, "write an ascending range such as 60001-63000"
		}
	case "SuspendTime":
		severity, fix = validateSuspendTime(p.Value)
	case "OverTimeLimit":
		if !isAllDigits(p.Value) && !isUnlimited(p.Value) {
			severity, fix = Warning, "write a number of minutes, or UNLIMITED"
		}
	case "BcastExclude":
		for item := range splitItems(p.Value) {
			if item[0] != '/' && !equalFoldASCII(p.Value, "none") {
				fix = "list absolute paths, or write none"
			}
		}
	case "RequeueExit", "RequeueExitHold":
		if !isRangeListWithin(p.Value, 255) {
			severity, fix = Warning, "list exit codes up to 255 and ranges of them, such as 1-9,18"
		}
	case "Licenses":
		fix = validateLicenses(p.Value, c.catalog.release.ValidatesLicenseNames)
	case "PropagateResourceLimits", "PropagateResourceLimitsExcept":
		return c.checkResourceLimits(param, p)
	case "AccountingStorageTRES":
		return c.checkTRESNames(p)
	case "BlockSizes":
		fix = validateBlockSizes(p.Value)
	}
	return fix == "" || c.reportBadValue(severity, param, p, fix)
}

// isRangeListWithin reports whether list has only numbers and ranges up to maxValue.
func isRangeListWithin(list string, maxValue uint64) bool {
	for item := range splitItems(list) {
		if s, err := parseRange(item); err != nil || s.high > maxValue {
			return false
		}
	}
	return true
}

func isPortRange(text string, orSingle bool) bool {
	s, err := parseRange(text)
	return err == nil && s.low > 0 && (s.low < s.high || orSingle && isAllDigits(text))
}

func validateSuspendTime(text string) (Severity, string) {
	const fix = "write a number of seconds with no unit, or INFINITE"
	if equalFoldASCII(text, "NONE") || equalFoldASCII(text, "INFINITE") || text == "-1" {
		return Error, ""
	}
	// Slurm reads the leading digits and drops the rest.
	digits := text[:countLeadingDigits(text)]
	if _, err := strconv.ParseUint(digits, 10, 32); errors.Is(err, strconv.ErrRange) || strings.HasPrefix(text, "-") && countLeadingDigits(text[1:]) > 0 {
		return Error, fix
	}
	if !isAllDigits(text) {
		return Warning, fix
	}
	return Error, ""
}

func validateLicenses(list string, validatesNames bool) string {
	if validatesNames && strings.Contains(list, "[") {
		list = licenseArguments().ReplaceAllString(list, "$1")
	}
	if strings.ContainsAny(list, whitespace) || strings.Contains(list, "|") && strings.ContainsAny(list, ",;(") {
		return "separate the licenses with commas only"
	}
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ';' || r == '|' }) {
		if validatesNames && (strings.IndexAny(item, ":=") == 0 || strings.ContainsAny(item, "[]")) {
			return "give each license a name, without brackets"
		}
		if i := strings.IndexAny(item, ":="); i >= 0 && i < len(item)-1 {
			if n, err := strconv.ParseInt(item[i+1:], 10, 32); err != nil || n < 0 {
				return "write each as name or name:count, such as matlab:10"
			}
		}
	}
	return ""
}
