// Package ascii converts letter case as Slurm's C code does: only for A to Z.
package ascii

import "strings"

// ToLowerByte is C's tolower.
func ToLowerByte(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}

// ToLower applies ToLowerByte to each byte of s.
func ToLower(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for i := range len(s) {
		b.WriteByte(ToLowerByte(s[i]))
	}
	return b.String()
}
