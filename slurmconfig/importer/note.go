package importer

import (
	"cmp"
	"slices"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Kind describes how a part of the input was imported.
type Kind string

const (
	// Dropped is not in the block.
	Dropped Kind = "dropped"
	// Changed is in the block under another name, with another value, or in part.
	Changed Kind = "changed"
	// Added is in the block but not in the input.
	Added Kind = "added"
	// Review is in the block unchanged, but needs more configuration or may not work as intended.
	// Such a note is omitted if its key is later dropped.
	Review Kind = "review"
)

// Note is one difference between the input and the block.
type Note struct {
	Kind Kind `json:"kind"`
	// Position is the position of the key. A note about a whole file has only File.
	slurmconfig.Position
	// Key has the input's letter case. It is empty if the note is not about one key.
	Key string `json:"key,omitempty"`
	// WholeLine reports that the note also applies to the remaining keys of the line.
	WholeLine bool   `json:"whole_line,omitzero"`
	Reason    string `json:"reason"`
}

// pairTracker tracks every pair of the input, so that none is dropped without a note.
type pairTracker struct {
	file string
	// pairs holds the unhandled pairs at index Origin-1, and nil for the handled ones.
	pairs   []*confmap.Pair
	entries []orderedNote
}

// orderedNote is a note with its sort order in the input.
type orderedNote struct {
	order int
	Note
}

// trackPairs assigns an Origin to each pair of a file.
func (l *pairTracker) trackPairs(f *confmap.File) {
	for _, line := range f.Lines {
		for i := range line {
			l.pairs = append(l.pairs, &line[i])
			line[i].Origin = len(l.pairs)
		}
	}
}

// markHandled marks the pairs as represented in the block. It skips absent pairs.
func (l *pairTracker) markHandled(pairs ...confmap.Pair) {
	for _, p := range pairs {
		if isPresent(p) {
			l.pairs[p.Origin-1] = nil
		}
	}
}

func (l *pairTracker) isUnhandled(p confmap.Pair) bool { return l.pairs[p.Origin-1] != nil }

func isPresent(p confmap.Pair) bool { return p.Origin > 0 }

// addNote adds a note about a pair, and marks it handled. It skips an absent pair.
func (l *pairTracker) addNote(kind Kind, p confmap.Pair, reason string) {
	if isPresent(p) {
		l.markHandled(p)
		l.entries = append(l.entries, orderedNote{p.Origin, Note{Kind: kind, Position: p.KeyAt, Key: p.Key, Reason: reason}})
	}
}

// noteLine adds a note about a whole line. Pairs inherited from a DEFAULT row stay unhandled.
func (l *pairTracker) noteLine(kind Kind, line confmap.Line, reason string) {
	l.addNote(kind, line[0], reason)
	l.entries[len(l.entries)-1].WholeLine = true
	for _, p := range line {
		if p.Origin > line[0].Origin {
			l.markHandled(p)
		}
	}
}

// fileNoteOrder sorts the notes that are not about a pair last.
const fileNoteOrder = 1 << 30

// noteFile adds a note that is not about a pair.
func (l *pairTracker) noteFile(kind Kind, at confmap.Position, key, reason string) {
	l.entries = append(l.entries, orderedNote{fileNoteOrder, Note{Kind: kind, Position: at, Key: key, Reason: reason}})
}

func (l *pairTracker) filePosition() confmap.Position { return confmap.Position{File: l.file} }

// collectNotes returns the notes, including one for each unhandled pair.
func (l *pairTracker) collectNotes() []Note {
	for _, p := range l.pairs {
		if p != nil {
			l.addNote(Dropped, *p, "another value overrides this one, or it applies to nothing in the block")
		}
	}
	slices.SortStableFunc(l.entries, func(a, b orderedNote) int { return cmp.Compare(a.order, b.order) })
	dropped := map[int]bool{}
	for _, e := range l.entries {
		dropped[e.order] = dropped[e.order] || e.Kind == Dropped && e.order != fileNoteOrder
	}
	entries := slices.DeleteFunc(l.entries, func(e orderedNote) bool { return e.Kind == Review && dropped[e.order] })
	// Many lines can inherit one pair from a DEFAULT row.
	return append([]Note{}, collections.Deduplicate(collections.Map(entries, func(e orderedNote) Note { return e.Note }))...)
}
