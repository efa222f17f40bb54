package quota

import (
	"maps"
	"math"
	"math/big"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm/internal/quantity"
)

// A Quantity's methods modify it, and copies of a large one share memory. These functions
// modify no argument.

func isLess(x, y resource.Quantity) bool { return x.Cmp(y) < 0 }

func isInteger(q resource.Quantity) bool {
	return q.RoundUp(0)
}

func multiply(q resource.Quantity, factor int) resource.Quantity {
	q.Mul(int64(factor))
	return q
}

func subtract(x, y resource.Quantity) resource.Quantity {
	x.Sub(y)
	return x
}

// divide returns the exact quotient. divisor must not be 0.
func divide(dividend, divisor resource.Quantity) *big.Rat {
	return new(big.Rat).Quo(quantity.ToRat(dividend), quantity.ToRat(divisor))
}

// withUsualFormat returns q in binary units for a size, and in decimal units otherwise.
func withUsualFormat(name corev1.ResourceName, q resource.Quantity) (result resource.Quantity) {
	result.Add(q) // drops the cached string
	switch {
	case q.AsApproximateFloat64() > math.MaxInt64: // the suffixes end at E and Ei
		result.Format = resource.DecimalExponent
	case quantity.IsSize(string(name)):
		result.Format = resource.BinarySI
	default:
		result.Format = resource.DecimalSI
	}
	return result
}

// mergeDefaults returns list with each missing resource taken from the first of defaults that
// has it. Like the API server, it rounds every quantity up to a thousandth. It copies list only
// if the result differs.
func mergeDefaults(list corev1.ResourceList, defaults ...corev1.ResourceList) corev1.ResourceList {
	result, copied := list, false
	merge := func(source corev1.ResourceList, isDefault bool) {
		for name, q := range source {
			if isDefault {
				if _, exists := result[name]; exists {
					continue
				}
			}
			if exact := q.RoundUp(resource.Milli); exact && !isDefault {
				continue
			}
			if !copied {
				result, copied = corev1.ResourceList{}, true
				maps.Copy(result, list)
			}
			result[name] = q
		}
	}
	merge(list, false)
	for _, source := range defaults {
		merge(source, true)
	}
	return result
}

func formatExact(name corev1.ResourceName, q resource.Quantity) string {
	return quantity.FormatExact(string(name), withUsualFormat(name, q))
}

func formatRoundedUp(name corev1.ResourceName, q resource.Quantity) string {
	return quantity.FormatRoundedUp(string(name), q)
}
