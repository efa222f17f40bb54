package jobfit

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/format"
)

// noLimit is an unlimited time in minutes, or an unlimited count.
const noLimit = math.MaxInt32

// The maximum values of the job descriptor's fields, below Slurm's sentinels.
const (
	maxCount16 = math.MaxUint16 - 2
	maxCount32 = noLimit - 1
)

// parseNumber parses the value of a numeric option: a count, MiB or minutes. isNumeric is false for any other option.
func parseNumber(name, value string) (number int, isNumeric bool, err error) {
	switch name {
	case "ntasks":
		number, err = parseCount(value, 1, maxCount32)
	case "core-spec":
		number, err = parseCount(value, 0, maxCount16)
	case "cpus-per-task", "cpus-per-gpu", "mincpus", "ntasks-per-node", "ntasks-per-socket", "ntasks-per-core", "ntasks-per-gpu",
		"sockets-per-node", "cores-per-socket", "threads-per-core", "thread-spec", "segment":
		number, err = parseCount(value, 1, maxCount16)
	case "mem", "mem-per-cpu", "mem-per-gpu", "tmp":
		number, err = parseMebibytes(value)
	case "time", "time-min":
		number, err = parseMinutes(value)
	default:
		return 0, false, nil
	}
	return number, true, err
}

func parseCount(value string, minimum, maximum int) (int, error) {
	count, err := strconv.Atoi(strings.TrimLeft(value, " \t"))
	if err != nil || count < minimum || count > maximum {
		return 0, diag.NewError("is not a valid count", "use an integer from "+strconv.Itoa(minimum)+" to "+strconv.Itoa(maximum))
	}
	return count, nil
}

// splitSuffix splits a non-negative integer from the lowercased text after it.
func splitSuffix(value string) (number int64, suffix string, ok bool) {
	value = strings.TrimPrefix(strings.TrimLeft(value, " \t"), "+")
	suffix = strings.TrimLeft(value, "0123456789")
	number, err := strconv.ParseInt(value[:len(value)-len(suffix)], 10, 40)
	return number, strings.ToLower(suffix), err == nil
}

func parseMebibytes(value string) (int, error) {
	number, suffix, ok := splitSuffix(value)
	shift, isUnit := map[string]int{"k": 0, "kb": 0, "": 10, "m": 10, "mb": 10, "g": 20, "gb": 20, "t": 30, "tb": 30}[suffix]
	if !ok || !isUnit {
		return 0, diag.NewError("is not a size", "use an integer with the unit K, M, G or T, such as 1536M or 16G")
	}
	kibibytes := math.Ldexp(float64(number), shift)
	return int(min(math.Ceil(kibibytes/1024), maxCount32)), nil
}

func parseMinutes(value string) (int, error) {
	duration, err := confmap.ParseTime(value)
	if err != nil {
		return 0, diag.NewError("is not a time limit", "use minutes, hours:minutes:seconds or days-hours:minutes:seconds")
	}
	if duration == 0 {
		return noLimit, nil
	}
	return toMinutes(duration), nil
}

func toMinutes(duration confmap.Duration) int { return int(min(duration.Minutes(), noLimit)) }

func formatMinutes(minutes int) string {
	if minutes >= noLimit {
		return confmap.Unlimited.String()
	}
	return (confmap.Duration(minutes) * 60).String()
}

// parseNodeRange parses --nodes. maximum is 0 if it is unbounded. A list of sizes gives its bounds.
func parseNodeRange(value string) (minimum, maximum int, err error) {
	invalid := diag.NewError("is not a node count", "use a positive integer, or a range such as 2-4")
	var bounds []int
	for item := range strings.SplitSeq(value, ",") {
		item, _, _ = strings.Cut(item, ":") // the step of a range
		low, high, isRange := strings.Cut(item, "-")
		if !isRange {
			high = low
		} else if low == "" {
			low = "1"
		}
		for _, bound := range []string{low, high} {
			number, suffix, ok := splitSuffix(bound)
			multiplier := map[string]int64{"": 1, "k": 1 << 10, "m": 1 << 20}[suffix]
			if !ok || multiplier == 0 || number*multiplier > maxCount32 {
				return 0, 0, invalid
			}
			bounds = append(bounds, int(number*multiplier))
		}
		if low, high := bounds[len(bounds)-2], bounds[len(bounds)-1]; low == 0 || high != 0 && high < low {
			return 0, 0, invalid
		}
	}
	if len(bounds) == 2 {
		return bounds[0], bounds[1], nil
	}
	return slices.Min(bounds), slices.Max(bounds), nil
}

// parseNodeShape parses --extra-node-info as sockets, cores and threads, each 0 if it is unspecified.
func parseNodeShape(value string) (shape [3]int, err error) {
	for i, field := range strings.SplitN(value, ":", len(shape)) {
		if minimum, _, _ := strings.Cut(field, "-"); field != "" && field != "*" {
			if shape[i], err = parseCount(minimum, 1, maxCount16); err != nil {
				return shape, diag.NewError("is not sockets[:cores[:threads]]", "use a value such as 1:8:1")
			}
		}
	}
	return shape, nil
}

// parseArray returns the number of tasks in --array. It stops at the first index that is not below arraySize, and returns it.
func parseArray(value string, arraySize int) (taskCount, invalidIndex int, err error) {
	invalid := diag.NewError("is not a list of array indexes", "use a value such as 0-15, 1,3,5 or 0-99:2%4")
	var isIncluded []bool
	for _, item := range format.SplitList(value) {
		match := loadArrayItemPattern().FindStringSubmatch(item)
		if match == nil {
			return 0, 0, invalid
		}
		first, _ := strconv.Atoi(match[1])
		last, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
		step, _ := strconv.Atoi(cmp.Or(match[3], "1"))
		if last >= arraySize {
			return 0, last, nil
		}
		if last < first || step == 0 || step > arraySize {
			return 0, 0, invalid
		}
		isIncluded = append(isIncluded, make([]bool, max(last+1-len(isIncluded), 0))...)
		for index := first; index <= last; index += step {
			if !isIncluded[index] {
				isIncluded[index] = true
				taskCount++
			}
		}
	}
	if taskCount == 0 {
		return 0, 0, invalid
	}
	return taskCount, 0, nil
}

var loadArrayItemPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[?(\d+)\]?(?:-(\d+)\]?(?::(\d+)\]?)?)?(?:%.*)?$`) })

var loadConstraintPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		feature = `[^&|,*()[\]]+`
		term    = `(?:` + feature + `|\(` + feature + `(?:[&|,]` + feature + `)*\))`
		count   = `\*0*[1-9]\d*`
		bracket = `\[(?:` + term + `(?:\|` + term + `)*|` + term + count + `(?:[&,]` + term + count + `)*)\]`
		prefix  = `(?:` + term + `[&|,])*`
	)
	return regexp.MustCompile(`^(?:` + feature + count + `|` + prefix + `(?:` + term + `|` + bracket + `(?:[&|,]` + term + `)*)?[&|,]?)$`)
})

// checkOptionValue checks the syntax of an option that affects scheduling.
func checkOptionValue(name, value string) (err error) {
	if _, isNumeric, err := parseNumber(name, value); isNumeric {
		return err
	}
	checkChoices := func(choices ...string) error {
		if slices.ContainsFunc(format.SplitList(strings.ToLower(value)), func(item string) bool { return !slices.Contains(choices, item) }) {
			return diag.NewError("is not a valid value", "use one of "+strings.Join(choices, ", "))
		}
		return nil
	}
	switch name {
	case "nodes":
		_, _, err = parseNodeRange(value)
	case "extra-node-info":
		_, err = parseNodeShape(value)
	case "gres", "gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task", "tres-per-task":
		_, err = parseTRESOption(name, value)
	case "licenses", "resources":
		_, err = parseLicenses(value)
	case "exclusive":
		err = checkChoices("user", "mcs", "topo", "exclusive", "allocation", "oversubscribe")
	case "hint":
		err = checkChoices("compute_bound", "memory_bound", "multithread", "nomultithread")
	case "constraint", "prefer", "batch":
		if !loadConstraintPattern().MatchString(value) || strings.IndexAny(value, "&|,") == 0 {
			err = diag.NewError("is not a feature expression", "use a form such as a&b, a|b, (a|b)&c, [a|b], a*2 or [a*1&b*2]")
		}
	}
	return err
}

// parseLicenses returns the count of each license in --licenses. With "|", the job needs only one of them.
func parseLicenses(value string) (counts []tresAmount, err error) {
	invalid := diag.NewError("is not a list of licenses", "use NAME[:COUNT], separated either by commas or by |")
	if strings.Contains(value, "|") && strings.ContainsAny(value, ",;") {
		return nil, invalid
	}
	for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(",;|", r) }) {
		name, countText, hasCount := strings.Cut(strings.Replace(item, "=", ":", 1), ":")
		count := 1
		if hasCount {
			count, err = parseCount(countText, 0, maxCount32)
		}
		if err != nil || name == "" {
			return nil, invalid
		}
		if count > 0 {
			counts = append(counts, tresAmount{licensePrefix + name, count})
		}
	}
	return counts, nil
}
