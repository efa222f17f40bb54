package confmap

import (
	"slices"

	"github.com/gco-io/gcoslurm/internal/ascii"
)

// Entry is one key of a [Map] with its values.
type Entry struct {
	Key    string
	Values []string
}

// Map is an ordered set of settings whose keys ignore letter case, as Slurm's
// do. No method changes a Map; results share their Values with their inputs.
type Map []Entry

// Get returns the values of key.
func (m Map) Get(key string) ([]string, bool) {
	if i := m.indexOf(key); i >= 0 {
		return m[i].Values, true
	}
	return nil, false
}

// With returns a copy of m in which key has values. A key that m has keeps its index.
func (m Map) With(key string, values ...string) Map {
	i := m.indexOf(key)
	if i < 0 {
		return append(slices.Clip(m), Entry{key, values})
	}
	m = slices.Clone(m)
	m[i] = Entry{key, values}
	return m
}

func (m Map) indexOf(key string) int {
	for i := range m {
		if len(m[i].Key) == len(key) && equalFoldASCII(m[i].Key, key) { // most keys differ in length, which saves the call
			return i
		}
	}
	return -1
}

// Merge overlays maps. A later entry replaces an earlier one of the same key,
// letter case included, at the earlier one's index.
func Merge(layers ...Map) Map {
	total := 0
	for _, layer := range layers {
		total += len(layer)
	}
	if total == 0 {
		return nil
	}
	// Up to this size a scan is cheaper than folding every key for an index.
	const maxLinearScan = 64
	var indexes map[string]int
	if total > maxLinearScan {
		indexes = make(map[string]int, total)
	}
	merged := make(Map, 0, total)
	for _, layer := range layers {
		for _, entry := range layer {
			index := -1
			if indexes == nil {
				index = merged.indexOf(entry.Key)
			} else if key := ascii.ToLower(entry.Key); indexes[key] > 0 {
				index = indexes[key] - 1
			} else {
				indexes[key] = len(merged) + 1
			}
			if index < 0 {
				merged = append(merged, entry)
			} else {
				merged[index] = entry
			}
		}
	}
	return merged
}

// equalFoldASCII compares as C's strcasecmp does.
func equalFoldASCII(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	if a == b {
		return true
	}
	for i := range len(a) {
		if ascii.ToLowerByte(a[i]) != ascii.ToLowerByte(b[i]) {
			return false
		}
	}
	return true
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && equalFoldASCII(s[:len(prefix)], prefix)
}

// containsFold matches as C's strcasestr does, with which Slurm reads most option lists. part is not empty.
func containsFold(s, part string) bool {
	first := part[0] | 0x20
	for i := range len(s) - len(part) + 1 {
		if s[i]|0x20 == first && equalFoldASCII(s[i:i+len(part)], part) {
			return true
		}
	}
	return false
}
