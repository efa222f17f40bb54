package confmap

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxDigits is the maximum length of a name's numeric suffix.
	maxDigits = 18
	// maxExpandedBytes bounds the names that one hostSet generates for patterns
	// such as rack[1-9]n[1-40], which are not a single range.
	maxExpandedBytes = 16 << 20
)

// hostRange is the names that are prefix followed by a number from low to high, of exactly digits digits.
type hostRange struct {
	prefix    string
	digits    int
	low, high uint64
}

func parseHostName(name string) hostRange {
	end := len(name)
	for end > 0 && len(name)-end < maxDigits && isDigit(name[end-1]) {
		end--
	}
	r := hostRange{prefix: name[:end], digits: len(name) - end}
	if r.digits > 0 {
		r.low, _ = strconv.ParseUint(name[end:], 10, 64)
		r.high = r.low
	}
	return r
}

func (r hostRange) formatName(n uint64) string {
	if r.digits == 0 {
		return r.prefix
	}
	return fmt.Sprintf("%s%0*d", r.prefix, r.digits, n)
}

func (r hostRange) comparePrefix(o hostRange) int {
	return cmp.Or(strings.Compare(r.prefix, o.prefix), cmp.Compare(r.digits, o.digits))
}

// definition is the record that defines a name.
type definition struct {
	pair  *Pair
	scope Scope
	line  int
}

type definedRange struct {
	hostRange
	definition
}

// hostSet stores names as ranges, so that the cost of a range does not depend on its size.
type hostSet struct {
	ranges        []definedRange
	expandedBytes int
	isSorted      bool
	// incomplete is true if names are missing from the set, or maxExpandedBytes is exceeded.
	incomplete bool
}

func (s *hostSet) addList(list string, source definition) {
	s.splitList(list, func(r hostRange) bool {
		s.add(r, source)
		return true
	})
}

func (s *hostSet) add(r hostRange, source definition) {
	if s.ranges == nil {
		s.ranges = make([]definedRange, 0, 8)
	}
	s.ranges = append(s.ranges, definedRange{r, source})
}

// splitList yields the ranges of a valid host list.
func (s *hostSet) splitList(list string, yield func(hostRange) bool) {
	for pattern := range splitHostPatterns(list) {
		if !s.splitPattern("", pattern, yield) {
			return
		}
	}
}

func (s *hostSet) splitPattern(prefix, pattern string, yield func(hostRange) bool) bool {
	before, rest, opened := strings.Cut(pattern, "[")
	if prefix != "" {
		if s.expandedBytes += 16 + len(prefix) + len(pattern); s.expandedBytes > maxExpandedBytes {
			s.incomplete = true
			return false
		}
	}
	prefix += before
	head := parseHostName(prefix)
	if !opened {
		return yield(head)
	}
	inside, rest, _ := strings.Cut(rest, "]")
	for text := range splitItems(inside) {
		numbers, _ := parseRange(text)
		// A range such as 8-12 is one hostRange for each digit count.
		for low := numbers.low; low <= numbers.high; {
			digits, scale := 1, uint64(10)
			for ; digits <= maxDigits && (digits < numbers.width || scale <= low); digits++ {
				scale *= 10
			}
			high := min(numbers.high, scale-1)
			var more bool
			if rest == "" && head.digits+digits <= maxDigits {
				more = yield(hostRange{head.prefix, head.digits + digits, head.low*scale + low, head.low*scale + high})
			} else {
				number := strconv.FormatUint(low, 10)
				high, more = low, s.splitPattern(prefix+strings.Repeat("0", max(numbers.width-len(number), 0))+number, rest, yield)
			}
			if low = high + 1; !more {
				return false
			}
		}
	}
	return true
}

// sortAndMerge prepares the set for lookups, and calls onDuplicate, if not nil, for names that were added twice.
func (s *hostSet) sortAndMerge(onDuplicate func(name string, earlier, later definition)) {
	slices.SortFunc(s.ranges, func(a, b definedRange) int {
		return cmp.Or(a.comparePrefix(b.hostRange), cmp.Compare(a.low, b.low), cmp.Compare(a.line, b.line))
	})
	merged := s.ranges[:0]
	for _, r := range s.ranges {
		n := len(merged) - 1
		if n < 0 || merged[n].comparePrefix(r.hostRange) != 0 || r.low > merged[n].high+1 {
			merged = append(merged, r)
			continue
		}
		last := &merged[n]
		if earlier, later := last.definition, r.definition; r.low <= last.high && onDuplicate != nil {
			if earlier.line > later.line {
				earlier, later = later, earlier
			}
			onDuplicate(r.formatName(r.low), earlier, later)
		}
		if r.high > last.high {
			last.high, last.definition = r.high, r.definition
		}
	}
	s.ranges, s.isSorted = merged, true
}

// findMissingInRange returns the first name of r that is not in a sorted set.
func (s *hostSet) findMissingInRange(r hostRange) (name string, found bool) {
	i, _ := slices.BinarySearchFunc(s.ranges, r, func(defined definedRange, r hostRange) int {
		return cmp.Or(defined.comparePrefix(r), cmp.Compare(defined.high, r.low))
	})
	switch {
	case i == len(s.ranges) || s.ranges[i].comparePrefix(r) != 0 || s.ranges[i].low > r.low:
		return r.formatName(r.low), true
	case s.ranges[i].high < r.high:
		return r.formatName(s.ranges[i].high + 1), true
	}
	return "", false
}

// findMissing returns the first name of a valid host list that is not in a sorted set.
func (s *hostSet) findMissing(list string) (name string, found bool) {
	s.splitList(list, func(r hostRange) bool {
		name, found = s.findMissingInRange(r)
		return !found
	})
	return name, found
}

// listUnnumberedNames returns the first names without a numeric suffix, as candidates for a suggestion.
func (s *hostSet) listUnnumberedNames() []string {
	var names []string
	for _, r := range s.ranges[:min(len(s.ranges), 1000)] {
		if r.digits == 0 {
			names = append(names, r.prefix)
		}
	}
	return names
}
