package confmap

import (
	"io/fs"
	"sync"
)

// Facts describes the cluster beyond what a file specifies. The zero value assumes nothing.
type Facts struct {
	// SlurmVersion is the release that reads the file, such as "26.05". It defaults to
	// the newest supported release. An unsupported version selects the nearest one.
	SlurmVersion string
	// QOS names every QOS in the accounting database, if QOSKnown.
	QOS      []string
	QOSKnown bool
	// Topologies names every topology of topology.yaml, if TopologiesKnown.
	Topologies      []string
	TopologiesKnown bool
	// Directory, if not nil, is the directory of slurm.conf, in which plugins look for their files.
	Directory fs.FS
	// DynamicNodes lists every node that registers itself, if not nil. Only [CheckAll] reads it.
	DynamicNodes []NodeGroup
	// Fragment is true if the file is part of a larger one, so that nothing is reported as missing.
	Fragment bool
}

// Check returns the settings of f that Slurm rejects, ignores or misreads, in the order
// of the file. It does not check what depends on the host, such as users, paths and host
// names. One invalid value gives one problem: a rule that reads it is skipped.
func Check(f *File, facts Facts) []Problem {
	if f == nil {
		return nil
	}
	buffer := stateBuffers.Get().(*[]parameterState)
	defer stateBuffers.Put(buffer)
	c := checkFile(f, facts, *buffer)
	*buffer = c.states
	return c.sortedProblems()
}

// stateBuffers avoids an allocation that is larger than all the others for a short file.
var stateBuffers = sync.Pool{New: func() any { return new([]parameterState) }}

// checkFile overwrites buffer, which may be nil.
func checkFile(f *File, facts Facts, buffer []parameterState) *checker {
	c := &checker{catalog: loadCatalog(facts.SlurmVersion), kind: f.Kind, fileName: f.Name, lines: f.Lines, facts: facts, isPartial: facts.Fragment || f.Incomplete}
	c.states = append(buffer[:0], make([]parameterState, len(c.catalog.parameters))...)
	keys := c.indexGlobals(make([]int, 0, 64))
	// Slurm interprets only the last value of a key, after it has read the whole file.
	for _, id := range keys {
		if !c.states[id].isInvalid {
			c.states[id].isInvalid = !c.checkValueSemantics(c.catalog.parameters[id], c.selectParameter(id))
		}
	}
	c.defineNames()
	for _, id := range keys {
		if !c.states[id].isInvalid {
			c.checkGlobalRules(c.catalog.parameters[id].Name, c.selectParameter(id))
		}
	}
	partitions := c.checkRecords()
	if !c.isPartial {
		c.checkRequiredKeys(partitions)
	}
	if c.kind == GresConf && c.errorCount == 0 {
		c.visitGresNodes(nil, c.checkGresDuplicates)
	}
	return c
}

type checker struct {
	collector
	catalog  *catalog
	kind     Kind
	fileName string
	lines    []Line
	facts    Facts
	// isPartial is true if a key or name that is missing from the file may be set elsewhere.
	isPartial bool

	states []parameterState // indexed by parameter id
	// Every record is in lines[firstRecord:endRecords].
	firstRecord, endRecords int

	names, partitionMembers hostSet // of nodes, node sets or switches; and of all that partitions list
	partitions              map[string]*Pair
	trackedTRES, gresTypes  map[string]bool
	gresRecords             []*gresRecord
}

type parameterState struct {
	// lastLine is 1 + the index of the last line that sets the key; for a record's key, the last one checked.
	lastLine int32
	// isInvalid is true if a global key's value has an error.
	isInvalid bool
}

// indexGlobals checks each line's first key, and appends the global parameters that are set to keys.
func (c *checker) indexGlobals(keys []int) []int {
	for i, line := range c.lines {
		if len(line) == 0 {
			continue
		}
		c.lineIndex = i
		p := &line[0]
		param := c.catalog.findParameter(c.kind, Global, p.Key)
		switch {
		case param == nil:
			c.reportUnknownKey(Global, p)
			continue
		case param.Type == TypeRecord:
			if c.endRecords == 0 {
				c.firstRecord = i
			}
			c.endRecords, c.states[param.id].lastLine = i+1, int32(i+1)
			continue
		case c.states[param.id].lastLine == 0:
			keys = append(keys, param.id)
		case !param.Repeats:
			c.reportRepeatedKey(param, p, &c.lines[c.states[param.id].lastLine-1][0])
		}
		c.states[param.id].lastLine = int32(i + 1)
		c.states[param.id].isInvalid = len(line) > 1 && c.reportMultipleSettings(param, line) || !c.checkStatus(param, p) || !c.checkValueSyntax(param, p)
	}
	return keys
}

// selectParameter returns the pair that sets a global parameter, and sorts later problems at its line.
func (c *checker) selectParameter(id int) *Pair {
	c.lineIndex = int(c.states[id].lastLine - 1)
	return &c.lines[c.lineIndex][0]
}

// maxSharedValueLength keeps the cost linear: a longer value is not read again for each record.
const maxSharedValueLength = 1024

// setting is the explicit or default value of a global key.
type setting struct {
	pair  *Pair // nil for a default
	value string
	// isKnown is false if the value is invalid, or may be set in another file.
	isKnown bool
}

func (c *checker) getSetting(key, fallback string) setting {
	id := c.catalog.findParameter(c.kind, Global, key).id
	if c.states[id].lastLine == 0 {
		return setting{value: fallback, isKnown: !c.isPartial && !c.states[id].isInvalid}
	}
	p := &c.lines[c.states[id].lastLine-1][0]
	return setting{p, p.Value, !c.states[id].isInvalid && (len(p.Value) <= maxSharedValueLength || c.catalog.parameters[id].Type == TypeList)}
}

// isAbsent reports whether the key is known to be unset.
func (c *checker) isAbsent(key string) bool {
	s := c.getSetting(key, "")
	return s.isKnown && s.pair == nil
}

// contains reports whether the value is known to contain part, which is how Slurm tests most values.
func (s setting) contains(part string) bool { return s.isKnown && containsFold(s.value, part) }

// excludes reports whether the value is known not to contain part.
func (s setting) excludes(part string) bool { return s.isKnown && !containsFold(s.value, part) }

// parseNumberOrZero returns the value of a valid number, or 0.
func parseNumberOrZero(text string) uint64 {
	n, _ := ParseNumber(text, 64)
	return n
}

// hasItem reports whether a comma-separated list has any of the candidates.
func hasItem(list string, candidates ...string) bool { return countItems(list, candidates...) > 0 }

func countItems(list string, candidates ...string) int {
	n := 0
	for item := range splitItems(list) {
		for _, w := range candidates {
			if equalFoldASCII(item, w) {
				n++
			}
		}
	}
	return n
}
