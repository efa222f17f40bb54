package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
)

// These functions propose names, which buildLayout validates.

func isAlnum(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// sanitizeName replaces each character except letters, digits and punctuation with filler, and truncates to maxLength.
func sanitizeName(text, punctuation string, filler rune, maxLength int) string {
	text = strings.Map(func(r rune) rune {
		if isAlnum(r) || strings.ContainsRune(punctuation, r) {
			return r
		}
		return filler
	}, text)
	text = strings.TrimLeft(text, punctuation)
	return text[:min(len(text), maxLength)]
}

const maxNameLength = 32

// sanitizeSlurmName returns a valid partition or node set name. fallback prefixes a name that does not start with a letter.
func sanitizeSlurmName(text, fallback string) string {
	name := strings.ToLower(sanitizeName(text, "-", '-', maxNameLength))
	if name == "" || name[0] <= '9' {
		name = fallback + "-" + name
	}
	return strings.TrimRight(name[:min(len(name), maxNameLength)], "-")
}

func sanitizeFeature(text string) string {
	return cmp.Or(sanitizeName(text, "_.-", '_', 63), "feature")
}

// nameAllocator allocates unique names.
type nameAllocator struct {
	taken map[string]bool
	// suffixCounts holds the number of suffixes used with each stem.
	suffixCounts map[string]int
}

func (n *nameAllocator) claimName(name string) bool {
	free := !n.taken[name]
	n.taken[name] = true
	return free
}

// allocateSuffixed returns stem-a, stem-b and so on. A numeric suffix could collide with a worker's name.
func (n *nameAllocator) allocateSuffixed(stem string) string {
	const suffixLength = len("-zzzz")
	stem = strings.TrimRight(stem[:min(len(stem), maxNameLength-suffixLength)], "-")
	for {
		n.suffixCounts[stem]++
		suffix := ""
		for i := n.suffixCounts[stem]; i > 0; i = (i - 1) / 26 {
			suffix = string(rune('a'+(i-1)%26)) + suffix
		}
		if name := stem + "-" + suffix; n.claimName(name) {
			return name
		}
	}
}

// namePartitions keeps the valid names first, and then allocates names for the other partitions.
func (cv *converter) namePartitions() {
	names := nameAllocator{collections.ToSet(cv.rejectedPartitions), map[string]int{}}
	for _, p := range cv.partitions {
		if p.name = p.pairs[0].Value; sanitizeSlurmName(p.name, "p") != p.name || !names.claimName(p.name) {
			p.name = ""
		}
	}
	for _, p := range cv.partitions {
		if p.name != "" {
			continue
		}
		if p.name = sanitizeSlurmName(p.pairs[0].Value, "p"); !names.claimName(p.name) {
			p.name = names.allocateSuffixed(p.name)
		}
	}
}

// nameSets names a node set after the partition that consists of it, or else after its nodes.
func (cv *converter) nameSets() {
	// A node set's name is a feature of its workers, so it must not be a feature of another node set.
	names, owners := nameAllocator{collections.ToSet(cv.rejectedSets), map[string]int{}}, map[string]*nodeSet{}
	for _, s := range cv.sets {
		for _, feature := range s.listFeatures() {
			if owner := owners[feature]; owner != nil && owner != s {
				names.claimName(feature)
			}
			owners[feature] = s
		}
		s.name = ""
	}
	tryName := func(s *nodeSet, name string) {
		if owner := owners[name]; s.name == "" && name != "" && (owner == nil || owner == s) && names.claimName(name) {
			s.name = name
		}
	}
	for _, s := range cv.sets {
		if placeholderSet := s.lines[0].placeholderSet; placeholderSet == sanitizeSlurmName(placeholderSet, "nodes") {
			tryName(s, placeholderSet)
		}
	}
	stems := map[string]int{}
	for _, s := range cv.sets {
		if s.hasDedicatedPartition() {
			tryName(s, s.partitions[0].name)
		}
		if s.name == "" {
			stems[s.deriveStem()]++
		}
	}
	for _, s := range cv.sets {
		if s.name == "" && stems[s.deriveStem()] == 1 {
			tryName(s, s.deriveStem())
		}
	}
	for feature := range owners {
		names.claimName(feature)
	}
	for _, s := range cv.sets {
		if s.name == "" {
			s.name = names.allocateSuffixed(s.deriveStem())
		}
		s.machine.Features = collections.Deduplicate(slices.DeleteFunc(s.listFeatures(), func(feature string) bool { return feature == s.name }))
	}
}

// hasDedicatedPartition reports whether the node set is in one partition, which has no other node set.
func (s *nodeSet) hasDedicatedPartition() bool {
	return len(s.partitions) == 1 && len(s.partitions[0].sets) == 1
}

// isShortForm reports whether the set's partition declares it.
func (s *nodeSet) isShortForm() bool {
	return s.hasDedicatedPartition() && s.partitions[0].name == s.name
}
