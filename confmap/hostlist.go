package confmap

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
)

// maxBrackets bounds the recursion over one name; real names have three at most.
const maxBrackets = 16

// CountHosts returns how many names a host list such as "gpu[01-16],login" has, without expanding it.
func CountHosts(list string) (int, error) {
	count, _, err := measureHosts(list)
	return count, err
}

// Hosts yields the names of a host list one at a time.
func Hosts(list string) (iter.Seq[string], error) {
	if _, err := CountHosts(list); err != nil {
		return nil, err
	}
	return func(yield func(string) bool) {
		for pattern := range splitHostPatterns(list) {
			if !expandPattern(nil, pattern, yield) {
				return
			}
		}
	}, nil
}

// splitHostPatterns splits a list at the separators that are outside brackets.
func splitHostPatterns(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, inside := 0, false
		for i := 0; i <= len(list); i++ {
			switch {
			case i == len(list), !inside && (list[i] == ',' || isSpace(list[i])):
				if i > start && !yield(list[start:i]) {
					return
				}
				start = i + 1
			case list[i] == '[', list[i] == ']':
				inside = list[i] == '['
			}
		}
	}
}

// numberRange is one item between brackets: the numbers low to high, padded with zeros to width.
type numberRange struct {
	low, high uint64
	width     int
}

func parseRange(text string) (numberRange, error) {
	low, high, isRange := strings.Cut(text, "-")
	if !isRange {
		high = low
	}
	s := numberRange{width: len(low)}
	var lowErr, highErr error
	s.low, lowErr = strconv.ParseUint(low, 10, 62)
	s.high, highErr = strconv.ParseUint(high, 10, 62)
	if lowErr != nil || highErr != nil {
		return s, fmt.Errorf("%s between brackets must be a number or a range such as 1-4", quote(text))
	}
	if s.low > s.high {
		return s, fmt.Errorf("the range %s is descending", quote(text))
	}
	return s, nil
}

var errTooManyHosts = errors.New("the list names more than 2^31 hosts")

// measureHosts returns the number of names and the size of the largest single range.
func measureHosts(list string) (count, maxRangeSize int, err error) {
	var total uint64
	for pattern := range splitHostPatterns(list) {
		product := uint64(1)
		for brackets := 0; ; brackets++ {
			_, rest, opened := strings.Cut(pattern, "[")
			if !opened {
				break
			}
			inside, rest, closed := strings.Cut(rest, "]")
			if !closed {
				return 0, 0, fmt.Errorf("%s has no closing bracket", quote(pattern))
			}
			if brackets == maxBrackets {
				return 0, 0, fmt.Errorf("a name has more than %d pairs of brackets", maxBrackets)
			}
			var sum uint64
			for text := range strings.SplitSeq(inside, ",") {
				s, err := parseRange(text)
				if err != nil {
					return 0, 0, err
				}
				if sum += s.high - s.low + 1; sum > math.MaxInt32 {
					return 0, 0, errTooManyHosts
				}
				maxRangeSize = max(maxRangeSize, int(s.high-s.low+1))
			}
			if product *= sum; product > math.MaxInt32 {
				return 0, 0, errTooManyHosts
			}
			pattern = rest
		}
		if total += product; total > math.MaxInt32 {
			return 0, 0, errTooManyHosts
		}
	}
	return int(total), maxRangeSize, nil
}

// expandPattern yields the names of a valid pattern, each after prefix.
func expandPattern(prefix []byte, pattern string, yield func(string) bool) bool {
	before, rest, opened := strings.Cut(pattern, "[")
	if !opened && len(prefix) == 0 {
		return yield(pattern)
	}
	prefix = append(prefix, before...)
	if !opened {
		return yield(string(prefix))
	}
	inside, rest, _ := strings.Cut(rest, "]")
	for text := range splitItems(inside) {
		s, _ := parseRange(text)
		for n := s.low; n <= s.high; n++ {
			if !expandPattern(fmt.Appendf(prefix, "%0*d", s.width, n), rest, yield) {
				return false
			}
		}
	}
	return true
}
