// Package quantity parses and formats Kubernetes quantities.
package quantity

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
)

const (
	maxBytes          = 32
	maxExponentDigits = 2
	// Max is the largest quantity that Parse accepts: 1Ei.
	Max = 1 << 60
)

// Parse reads a quantity from 0 to Max. Use it for every quantity from input:
// resource.ParseQuantity hangs on 1e-999999999, reads "Gi" as 0 and yields values that overflow.
func Parse(text string) (resource.Quantity, error) {
	if len(text) > maxBytes {
		return resource.Quantity{}, diag.NewError(fmt.Sprintf("the quantity has more than %d characters", maxBytes), "write a value such as 4, 500m or 32Gi")
	}
	number, suffix := splitSuffix(text)
	if q, ok := parseCommonForm(number, suffix); ok {
		return q, nil
	}
	if !strings.ContainsAny(number, "0123456789") {
		return resource.Quantity{}, newSyntaxError(text)
	}
	if countExponentDigits(suffix) > maxExponentDigits {
		return resource.Quantity{}, fmt.Errorf("the exponent of %q has more than %d digits", text, maxExponentDigits)
	}
	q, err := resource.ParseQuantity(text)
	switch {
	case err != nil:
		return resource.Quantity{}, newSyntaxError(text)
	case q.Sign() < 0:
		return resource.Quantity{}, diag.NewError(fmt.Sprintf("%q is negative", text), "use 0 or more")
	case q.AsApproximateFloat64() > Max/2 && q.CmpInt64(Max) > 0:
		return resource.Quantity{}, diag.NewError(fmt.Sprintf("%q is too large", text), "use at most 1Ei")
	}
	return q, nil
}

// parseCommonForm parses integers and binary sizes, for which ParseQuantity is slow: from 1000Gi on it uses big numbers.
func parseCommonForm(number, suffix string) (resource.Quantity, bool) {
	const maxDigits = 6 // so that any of these units stays within Max
	if number == "" || len(number) > maxDigits || !isDigit(number[0]) {
		return resource.Quantity{}, false
	}
	n, err := strconv.Atoi(number)
	format, shift := resource.BinarySI, 0
	switch suffix {
	case "":
		format = resource.DecimalSI
	case "Ki":
		shift = 10
	case "Mi":
		shift = 20
	case "Gi":
		shift = 30
	case "Ti":
		shift = 40
	default:
		return resource.Quantity{}, false
	}
	return *resource.NewQuantity(int64(n)<<shift, format), err == nil
}

func splitSuffix(text string) (number, suffix string) {
	i := 0
	for i < len(text) && (isDigit(text[i]) || text[i] == '.' || text[i] == '+' || text[i] == '-') {
		i++
	}
	return text[:i], text[i:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func countExponentDigits(suffix string) int {
	if len(suffix) <= maxExponentDigits || suffix[0] != 'e' && suffix[0] != 'E' {
		return 0
	}
	digits := strings.TrimLeft(suffix[1:], "+-")
	return len(digits) - len(strings.TrimLeft(digits, "0123456789"))
}

func newSyntaxError(text string) error {
	return diag.NewError(secret.Quote(text)+" is not a quantity", "write "+suggestSyntax(text))
}

// suggestSyntax returns the valid form of the quantity that text probably means.
func suggestSyntax(text string) string {
	number, suffix := splitSuffix(strings.TrimSpace(text))
	if _, err := resource.ParseQuantity(number); err != nil || !isDigit(number[0]) {
		return syntaxDescription
	}
	suffix = strings.TrimSpace(suffix)
	unit := strings.ToUpper(suffix)
	switch unit {
	case "", "B", "CORE", "CORES", "CPU", "CPUS", "VCPU", "VCPUS":
		return number
	}
	prefix := unit[:1]
	if !strings.Contains("KMGTPE", prefix) {
		return syntaxDescription
	}
	switch {
	case suffix == "m":
		return number + suffix
	case unit[1:] == "I", unit[1:] == "IB":
		return number + prefix + "i"
	case unit[1:] == "", unit[1:] == "B":
		return number + strings.Replace(prefix, "K", "k", 1) + " or " + number + prefix + "i"
	}
	return syntaxDescription
}

const syntaxDescription = "a number and at most one unit, as in 4, 500m or 32Gi"
