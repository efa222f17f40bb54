package demand

import (
	"iter"
	"math"
	"strconv"
	"strings"
)

// This file parses the lists that Slurm writes into string fields. Each parser skips what it cannot read.

// parseCount parses a number with an optional binary unit, and clamps it to math.MaxInt32.
// units lists the suffixes in ascending order, starting with the one that means 1.
func parseCount(value, units string) (int, bool) {
	multiplier := 1.0
	if last := len(value) - 1; last > 0 {
		if power := strings.IndexByte(units, value[last]); power >= 0 {
			value, multiplier = value[:last], math.Pow(1024, float64(power))
		}
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil || !(number >= 0) {
		return 0, false
	}
	return int(min(number*multiplier, math.MaxInt32)), true
}

const (
	countUnits  = " KMGTP"
	memoryUnits = "MGTP"
)

// lookupTRES returns one amount of a list such as "cpu=2,mem=4G,node=1", or 0. Memory is in MiB.
func lookupTRES(list, name string) int {
	for item := range strings.SplitSeq(list, ",") {
		if key, value, _ := strings.Cut(item, "="); key == name {
			units := countUnits
			if name == "mem" {
				units = memoryUnits
			}
			count, _ := parseCount(value, units)
			return count
		}
	}
	return 0
}

// parseUsedGRES yields each name and count of a list such as "gpu:a10g:2(IDX:0,2),nvme:1".
func parseUsedGRES(list string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for item := range strings.SplitSeq(list, ",") {
			item = strings.Replace(item, "(null)", "", 1) // the type of an untyped GPU
			item, _, _ = strings.Cut(item, "(")
			name, _, _ := strings.Cut(item, ":")
			if _, value, hasCount := strings.CutLast(item, ":"); hasCount {
				if count, ok := parseCount(value, countUnits); ok && !yield(name, count) {
					return
				}
			}
		}
	}
}

// parseLicenses yields each name and count of a list such as "a,b:2", where "=" or "*" may replace ":".
func parseLicenses(list string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ';' || r == '|' }) {
			count := 1
			if i := strings.IndexAny(name, ":=*"); i >= 0 {
				count, _ = parseCount(name[i+1:], countUnits)
				name = name[:i]
			}
			if !yield(name, count) {
				return
			}
		}
	}
}

// countArrayTasks counts the tasks of a list such as "1-9:2,12%4". Slurm truncates a long list with
// "...", so the count is then unknown, and the result is the maximum.
func countArrayTasks(list string) int {
	list, _, _ = strings.Cut(list, "%")
	if strings.HasSuffix(list, "...") {
		return math.MaxInt32
	}
	total := 0
	for item := range strings.SplitSeq(list, ",") {
		item, stepValue, _ := strings.Cut(item, ":")
		firstValue, lastValue, _ := strings.Cut(item, "-")
		first, _ := parseCount(firstValue, "")
		last, _ := parseCount(lastValue, "")
		step, _ := parseCount(stepValue, "")
		total = min(total+max(last-first, 0)/max(step, 1)+1, math.MaxInt32)
	}
	return total
}
