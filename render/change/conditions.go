package change

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/format"
)

// transition is the old and new value of a key or parameter. A list is joined by commas, and an unset value is "".
type transition struct{ from, to string }

// A condition selects a direction of change.
type condition func(transition) bool

// withDefault evaluates test with value in place of an unset one.
func withDefault(value string, test condition) condition {
	return func(t transition) bool { return test(transition{cmp.Or(t.from, value), cmp.Or(t.to, value)}) }
}

// reverseCondition evaluates test on the opposite direction.
func reverseCondition(test condition) condition {
	return func(t transition) bool { return test(transition{t.to, t.from}) }
}

func isChanged(t transition) bool { return !strings.EqualFold(t.from, t.to) }

// isSet reports a new value, other than unset.
func isSet(t transition) bool { return t.to != "" && isChanged(t) }

// isReplaced reports that an existing value is changed or unset.
func isReplaced(t transition) bool { return t.from != "" && isChanged(t) }

func isEnabled(t transition) bool {
	from, _ := confmap.ParseBool(t.from)
	to, _ := confmap.ParseBool(t.to)
	return !from && to
}

func isDisabled(t transition) bool { return reverseCondition(isEnabled)(t) }

// parseLimit parses an amount, or a time in minutes. An unset or unlimited value is the maximum.
func parseLimit(value string) int64 {
	if n, err := format.ParseAmount(value); err == nil {
		return n
	}
	if duration, err := confmap.ParseTime(value); err == nil && duration != confmap.Unlimited && value != "" {
		return duration.Minutes()
	}
	return math.MaxInt64
}

func isLowered(t transition) bool { return parseLimit(t.to) < parseLimit(t.from) }

func isLoweredToZero(t transition) bool { return parseLimit(t.to) == 0 && isLowered(t) }

// isOptionalLimitLowered is isLowered for a limit that 0 disables.
func isOptionalLimitLowered(t transition) bool {
	return parseLimit(t.to) != 0 && (parseLimit(t.from) == 0 || isLowered(t))
}

// splitItems returns the lowercase items of a comma-separated list.
func splitItems(list string) map[string]bool {
	return collections.ToSet(format.SplitList(strings.ToLower(list)))
}

// addsItem reports that a list gains an item, or changes the argument of one. With names, only those
// items count; each is lowercase, without a plugin prefix or an argument.
func addsItem(names ...string) condition {
	return func(t transition) bool {
		old := splitItems(t.from)
		for item := range splitItems(t.to) {
			name, _, hasArgument := strings.Cut(item, "=")
			name = path.Base(name)
			isSamePlugin := func(other string) bool { return !hasArgument && path.Base(other) == name }
			if !old[item] && (len(names) == 0 || slices.Contains(names, name) && !slices.ContainsFunc(slices.Collect(maps.Keys(old)), isSamePlugin)) {
				return true
			}
		}
		return false
	}
}

// removesItem is the reverse of addsItem.
func removesItem(names ...string) condition { return reverseCondition(addsItem(names...)) }

// widensAllowList reports that an allow list gains an item, or no longer restricts.
func widensAllowList(t transition) bool {
	allowsAll := func(list string) bool { return list == "" || strings.EqualFold(list, "ALL") }
	return !allowsAll(t.from) && (allowsAll(t.to) || addsItem()(t))
}

// changesTo reports a change to one of the lowercase values from any other.
func changesTo(values ...string) condition {
	return func(t transition) bool {
		return slices.Contains(values, strings.ToLower(t.to)) && !slices.Contains(values, strings.ToLower(t.from))
	}
}
