package importer

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// importedValue records the source of a value in the block.
type importedValue struct {
	from []confmap.Pair
	// partial reports that the source pairs also supply other values.
	partial bool
	undo    func()
}

// maxValidationRounds bounds how often the block is validated. Two or three rounds are typical.
const maxValidationRounds = 40

func joinPath(keys ...string) string { return strings.Join(keys, "\x00") }

func trimBlockPath(path slurmconfig.Path) []string {
	return slices.Clone(path[min(len(path), len(slurmconfig.BlockPath())):])
}

// recordImportedValue records the source of the value at path, and how to remove the value.
func (cv *converter) recordImportedValue(undo func(), from []confmap.Pair, path ...string) {
	cv.markHandled(from...)
	cv.imported[joinPath(path...)] = importedValue{from: from, undo: undo}
}

// addImportedEntry adds a setting to the map at path.
func (cv *converter) addImportedEntry(m *confmap.Map, from confmap.Pair, key, value string, path ...string) {
	*m = append(*m, confmap.Entry{Key: key, Values: []string{value}})
	undo := func() { *m = slices.DeleteFunc(*m, func(e confmap.Entry) bool { return e.Key == key }) }
	cv.recordImportedValue(undo, []confmap.Pair{from}, append(path, key)...)
}

// findImportedValue returns the imported value at or above path.
func (cv *converter) findImportedValue(path slurmconfig.Path) (key string, c importedValue, found bool) {
	for keys := trimBlockPath(path); len(keys) > 0 && !found; keys = keys[:len(keys)-1] {
		key = joinPath(keys...)
		c, found = cv.imported[key]
	}
	return key, c, found
}

// repairBlock removes the values that Validate rejects until the block is valid, and converts its warnings to notes.
func (cv *converter) repairBlock() {
	for round := 0; ; round++ {
		cv.declareAccess()
		cluster, ds := slurmconfig.Normalize(cv.config, slurmconfig.Environment{})
		switch removed := cv.removeRejected(ds); {
		case ds.HasErrors() && (!removed || round >= maxValidationRounds):
			cv.failImport(ds)
			return
		case !removed:
			cv.convertWarningsToNotes(ds)
			cv.noteEnforcement(cluster)
			return
		}
	}
}

func (cv *converter) removeRejected(ds slurmconfig.Diagnostics) (removed bool) {
	for _, d := range ds {
		key, c, found := cv.findImportedValue(d.Path)
		if !found || d.Severity != slurmconfig.Error && !isUnknown(d.Code) {
			continue
		}
		c.undo()
		delete(cv.imported, key)
		removed = true
		reason := d.Cause
		if d.Code == slurmconfig.CodeOwnedKey { // the fix names the key that replaces it
			reason = d.Message
		}
		kind := Dropped
		if c.partial {
			kind, reason = Changed, "one item is omitted: "+reason
		}
		for _, p := range c.from {
			cv.addNote(kind, p, reason)
		}
	}
	cv.config.Licenses = slices.DeleteFunc(cv.config.Licenses, func(l slurmconfig.License) bool {
		_, isImported := cv.imported[joinPath("licenses", l.Name)]
		return !isImported
	})
	return removed
}

func (cv *converter) convertWarningsToNotes(warnings slurmconfig.Diagnostics) {
	for _, d := range warnings {
		if _, c, found := cv.findImportedValue(d.Path); found && isPresent(c.from[0]) && !strings.EqualFold(c.from[0].Key, enforceKey) { // see noteEnforcement
			cv.addNote(Review, c.from[0], d.Message)
		}
	}
}

// failImport fails the import on errors that no single pair causes.
func (cv *converter) failImport(ds slurmconfig.Diagnostics) {
	first := ds[slices.IndexFunc(ds, func(d slurmconfig.Diagnostic) bool { return d.Severity == slurmconfig.Error })]
	cv.fail(first.Code, cv.filePosition(), "this cluster cannot be converted to a valid block: "+first.Error())
}
