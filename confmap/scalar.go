package confmap

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/ascii"
	"github.com/gco-io/gcoslurm/internal/secret"
)

// ParseNumber reads an integer as Slurm does for a field of 16, 32 or 64 bits.
// A leading 0 means octal and 0x hexadecimal, the wider fields accept the
// suffix k for 1024, and UNLIMITED or INFINITE is the maximum.
func ParseNumber(text string, bits int) (uint64, error) {
	maxValue := uint64(math.MaxUint64) >> (64 - min(max(bits, 1), 64))
	if isUnlimited(text) {
		return maxValue, nil
	}
	digits, base, factor := strings.TrimPrefix(strings.TrimLeft(text, whitespace), "+"), 10, uint64(1)
	if last := len(digits) - 1; bits > 16 && last > 0 && ascii.ToLowerByte(digits[last]) == 'k' {
		digits, factor = digits[:last], 1024
	}
	if hasPrefixFold(digits, "0x") {
		digits, base = digits[2:], 16
	} else if len(digits) > 1 && digits[0] == '0' {
		base = 8
	}
	n, err := strconv.ParseUint(digits, base, 64)
	switch {
	case errors.Is(err, strconv.ErrRange), err == nil && n > maxValue/factor:
		return 0, fmt.Errorf("the maximum is %d", maxValue)
	case err == nil:
		return n * factor, nil
	case base == 8 && isAllDigits(digits):
		return 0, errors.New("a leading 0 makes a number octal, which has no 8 or 9; remove the 0")
	case strings.HasPrefix(text, "-"):
		return 0, errors.New("the number cannot be negative")
	}
	return 0, errors.New("write an integer, with no unit or fraction")
}

// ParseBool reads yes, up, true or 1 and no, down, false or 0, in any letter case.
func ParseBool(text string) (bool, error) {
	switch {
	case equalFoldASCII(text, "yes"), equalFoldASCII(text, "up"), equalFoldASCII(text, "true"), text == "1":
		return true, nil
	case equalFoldASCII(text, "no"), equalFoldASCII(text, "down"), equalFoldASCII(text, "false"), text == "0":
		return false, nil
	}
	return false, errors.New("write yes or no")
}

// parseTRESNames validates a list of weights such as "cpu=8,mem=0.25G,gres/gpu=2", and returns its names.
func parseTRESNames(text string) (names []string, err error) {
	for item := range splitItems(text) {
		name, amount, _ := strings.Cut(item, "=")
		if name == "" || amount == "" {
			return nil, fmt.Errorf("write %s as name=amount, such as cpu=2", quote(item))
		}
		if i := strings.IndexAny(amount, "KMGTPkmgtp"); i > 0 && isSizeSuffix(amount[i:]) {
			amount = amount[:i]
		}
		if !isFiniteFloat(amount) {
			return nil, fmt.Errorf("write the amount in %s as a number, with K, M, G, T or P as its only unit", quote(item))
		}
		names = append(names, name)
	}
	return names, nil
}

// isSizeSuffix reports whether text is K, M, G, T or P, optionally followed by B or iB.
func isSizeSuffix(text string) bool {
	return text != "" && containsFold("kmgtp", text[:1]) && (len(text) == 1 || equalFoldASCII(text[1:], "B") || equalFoldASCII(text[1:], "iB"))
}

func isFiniteFloat(text string) bool {
	f, err := strconv.ParseFloat(text, 64)
	return err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) && !strings.Contains(text, "_")
}

func isAllDigits(text string) bool {
	return text != "" && countLeadingDigits(text) == len(text)
}

func countLeadingDigits(text string) int { return skipWhile(text, 0, isDigit) }

func quote(text string) string { return secret.Quote(text) }
