// Package suggest finds the known name that is closest to a misspelled one.
package suggest

import (
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
)

// maxNameLength bounds the cost of one comparison; no real name is longer.
const maxNameLength = 80

// FindNearest returns the candidate closest to name, or "" when none is close.
// Letter case, "_" and "-" are ignored, and a tie selects the earlier candidate.
func FindNearest(name string, candidates []string) string {
	if len(candidates) == 0 || len(name) > maxNameLength {
		return ""
	}
	target := appendFolded(nil, name)
	best, limit := "", min(1+len(target)/4, 3)
	var candidateRunes []rune
	for _, candidate := range candidates {
		candidateRunes = appendFolded(candidateRunes[:0], candidate)
		if estimateMinDistance(target, candidateRunes) > limit {
			continue
		}
		distance, _, _ := levenshtein.Calculate(target, candidateRunes, 0, 1, 1, 1)
		if distance == 2 && estimateMinDistance(target, candidateRunes) == 0 {
			distance = 1 // the same letters in another order
		}
		if distance == 0 {
			return candidate
		}
		if distance <= limit && distance < len(target) {
			best, limit = candidate, distance-1
		}
	}
	return best
}

func appendFolded(into []rune, name string) []rune {
	for _, r := range name {
		if !strings.ContainsRune("_-", r) {
			into = append(into, unicode.ToLower(r))
		}
	}
	return into
}

// estimateMinDistance is a cheap lower bound of the distance, from letter counts alone.
func estimateMinDistance(a, b []rune) int {
	var counts [64]int16
	for _, r := range a {
		counts[r&63]++
	}
	missing := 0
	for _, r := range b {
		if counts[r&63] == 0 {
			missing++
		} else {
			counts[r&63]--
		}
	}
	return max(missing, missing+len(a)-len(b))
}
