package quantity

import (
	"math/big"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// FormatRoundedUp formats an amount of the named resource or quota key: "99.4 cores", "388.9Gi",
// "32 GPUs". A size with more than two decimals is rounded up to one decimal, so usage above a
// limit from FormatExact never prints as equal to it.
func FormatRoundedUp(name string, q resource.Quantity) string { return format(name, q, true) }

// FormatExact is FormatRoundedUp without rounding: it uses a smaller or a decimal unit instead.
func FormatExact(name string, q resource.Quantity) string { return format(name, q, false) }

// IsSize reports whether the named resource or quota key is measured in bytes.
func IsSize(name string) bool {
	_, base := parseResourceName(name)
	return base == "memory" || strings.HasSuffix(base, "storage") || strings.HasPrefix(base, "hugepages-")
}

// parseResourceName returns the resource that a quota key counts, with and without its domain.
func parseResourceName(key string) (name, base string) {
	name = strings.TrimPrefix(strings.TrimPrefix(key, "requests."), "limits.")
	return name, name[strings.LastIndexByte(name, '/')+1:]
}

// ToRat returns the exact value of q.
func ToRat(q resource.Quantity) *big.Rat {
	value, _ := new(big.Rat).SetString(q.AsDec().String())
	return value
}

func format(name string, q resource.Quantity, roundUp bool) string {
	value := ToRat(q)
	name, base := parseResourceName(name)
	switch {
	case IsSize(name):
		if text, exact := formatBinarySize(value); exact || roundUp {
			return text
		}
		return formatShortestSize(q)
	case base == "cpu":
		return formatCount(value, "core")
	case base == "gpu":
		return formatCount(value, "GPU")
	case base == "efa":
		return formatCount(value, "EFA interface")
	case base == "pods":
		return formatCount(value, "pod")
	case base == "persistentvolumeclaims":
		return formatCount(value, "claim")
	}
	return strings.TrimSpace(formatDecimal(value) + " " + name)
}

// formatShortestSize formats a size in binary or decimal units, whichever takes fewer digits.
func formatShortestSize(q resource.Quantity) string {
	bytes := q.Value()
	if q.CmpInt64(bytes) != 0 {
		return q.String()
	}
	text := resource.NewQuantity(bytes, resource.BinarySI).String()
	if other := resource.NewQuantity(bytes, resource.DecimalSI).String(); len(other) < len(text) {
		text = other
	}
	if isDigit(text[len(text)-1]) {
		text += " bytes"
	}
	return text
}

func formatCount(value *big.Rat, noun string) string {
	text := formatDecimal(value)
	if text != "1" {
		noun += "s"
	}
	return text + " " + noun
}

func formatDecimal(value *big.Rat) string {
	digits, _ := value.FloatPrec()
	return value.FloatString(digits)
}

// formatBinarySize formats bytes in the largest binary unit that gives 1 or more.
func formatBinarySize(bytes *big.Rat) (text string, exact bool) {
	value, unit, step := new(big.Rat).Set(bytes), "", big.NewRat(1024, 1)
	for _, next := range [...]string{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"} {
		larger := new(big.Rat).Quo(value, step)
		// 1800Gi is the conventional form, not 1.8Ti.
		if value.Cmp(step) < 0 || unit == "Gi" && !larger.IsInt() && larger.Cmp(big.NewRat(100, 1)) < 0 {
			break
		}
		value, unit = larger, next
	}
	if unit == "" {
		return formatCount(value, "byte"), true
	}
	if digits, _ := value.FloatPrec(); digits <= 2 {
		return formatDecimal(value) + unit, true
	}
	tenths := new(big.Int).Mul(value.Num(), big.NewInt(10))
	tenths.Quo(tenths, value.Denom()).Add(tenths, big.NewInt(1))
	return value.SetFrac(tenths, big.NewInt(10)).FloatString(1) + unit, false
}
