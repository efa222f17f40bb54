package confmap

import (
	"slices"

	"github.com/gco-io/gcoslurm/internal/ascii"
)

// ListRecords returns the lines of one scope, such as every PartitionName line. Each has
// its first pair, then the effective pairs: the last of each key, and those inherited from
// preceding DEFAULT rows, with their own positions. DEFAULT rows themselves are omitted.
// The Global scope returns the lines that are not records, unchanged.
func (f *File) ListRecords(scope Scope) []Line {
	cat := loadDefaultCatalog()
	var records []Line
	var inherited defaultPairs
	for _, line := range f.Lines {
		if len(line) == 0 {
			continue
		}
		lineScope := Global
		if opener := cat.findParameter(f.Kind, Global, line[0].Key); opener != nil {
			lineScope = opener.recordScope
		}
		switch {
		case lineScope != scope:
		case scope == Global:
			records = append(records, line)
		case isDefaultRow(scope, line):
			inherited = inherited.mergeRow(f.Kind, scope, line)
		default:
			records = append(records, record{line, inherited}.flatten())
		}
	}
	return records
}

func isDefaultRow(scope Scope, line Line) bool {
	return (scope == Node || scope == Partition) && equalFoldASCII(line[0].Value, "DEFAULT")
}

// defaultPairs holds the pairs of the DEFAULT rows so far, one for each key that records inherit.
type defaultPairs []*Pair

func (d defaultPairs) mergeRow(kind Kind, scope Scope, line Line) defaultPairs {
	for i := 1; i < len(line); i++ {
		if param := loadDefaultCatalog().findParameter(kind, scope, line[i].Key); param != nil && !param.hasTrait("own") {
			d = append(slices.DeleteFunc(d, func(p *Pair) bool { return equalFoldASCII(p.Key, param.Name) }), &line[i])
		}
	}
	return d
}

// record is a record line with the defaults that apply to it.
type record struct {
	line      Line
	inherited defaultPairs
}

func (r record) name() *Pair { return &r.line[0] }

// get returns the pair that Slurm uses for key, or nil.
func (r record) get(key string) *Pair {
	if p := r.line[1:].find(key); p != nil {
		return p
	}
	for _, p := range r.inherited {
		if equalFoldASCII(p.Key, key) {
			return p
		}
	}
	return nil
}

func (r record) flatten() Line {
	last := make(map[string]int, len(r.line))
	for i := 1; i < len(r.line); i++ {
		last[ascii.ToLower(r.line[i].Key)] = i
	}
	flat := append(make(Line, 0, 1+len(last)+len(r.inherited)), r.line[0])
	for i := 1; i < len(r.line); i++ {
		if last[ascii.ToLower(r.line[i].Key)] == i {
			flat = append(flat, r.line[i])
		}
	}
	for _, p := range r.inherited {
		// Feature and Features are one setting.
		if last[ascii.ToLower(p.Key)] == 0 && (!hasPrefixFold(p.Key, "Feature") || last["feature"]+last["features"] == 0) {
			flat = append(flat, *p)
		}
	}
	return flat
}
