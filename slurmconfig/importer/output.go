package importer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

var errTooLarge error = slurmconfig.Diagnostic{Severity: slurmconfig.Error, Code: slurmconfig.CodeTooLarge,
	Message: "the block would exceed the file size limit; import fewer partitions at a time"}

// YAML returns the block, with only the values that differ from the defaults.
// If the block exceeds the parser's limits, the error here and in MarshalJSON is a [slurmconfig.Diagnostic].
func (r *Result) YAML() ([]byte, error) {
	block, err := r.Config.MarshalMinimalJSON()
	if err != nil {
		return nil, err
	}
	if block, err = tree.JSONToYAML(block); !tree.FitsAsYAML(block) {
		return nil, errTooLarge
	}
	return block, err
}

// MarshalJSON returns {"block": ..., "notes": [...]}, with only the values that differ from the defaults in the block.
func (r Result) MarshalJSON() ([]byte, error) {
	block, err := r.Config.MarshalMinimalJSON()
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer // formatted as in a file
	if err := json.Indent(&indented, block, "", "  "); err != nil {
		return nil, err
	} else if !tree.FitsAsJSON(indented.Bytes()) {
		return nil, errTooLarge
	}
	return json.Marshal(struct {
		Block json.RawMessage `json:"block"`
		Notes []Note          `json:"notes"`
	}{block, append([]Note{}, r.Notes...)})
}

// String returns the note on one line.
func (n Note) String() string {
	return strings.TrimPrefix(n.Position.String()+": "+strings.TrimSpace(string(n.Kind)+" "+n.Key)+": "+n.Reason, ": ")
}

// WriteNotes writes the notes as text. Identical notes of one file share a line.
func (r *Result) WriteNotes(w io.Writer) error {
	lineNumbers := map[Note][]int{}
	stripPosition := func(n Note) Note {
		n.Line, n.Column = 0, 0
		return n
	}
	for _, n := range r.Notes {
		lineNumbers[stripPosition(n)] = append(lineNumbers[stripPosition(n)], n.Line)
	}
	out := bufio.NewWriter(w)
	for _, n := range collections.DeduplicateBy(r.Notes, stripPosition) {
		_, _ = out.WriteString(report.Printable(n.String()) + formatOtherLines(slices.Compact(lineNumbers[stripPosition(n)])[1:]) + "\n")
	}
	return out.Flush() // Flush returns the first write error
}

// formatOtherLines formats line numbers, merging consecutive ones into ranges.
func formatOtherLines(lines []int) string {
	if len(lines) == 0 {
		return ""
	}
	var ranges []string
	for start, end := 0, 1; start < len(lines); start, end = end, end+1 {
		for end < len(lines) && lines[end] == lines[end-1]+1 {
			end++
		}
		text := strconv.Itoa(lines[start])
		if end-start > 1 {
			text += "-" + strconv.Itoa(lines[end-1])
		}
		ranges = append(ranges, text)
	}
	if len(lines) == 1 {
		return " (also line " + ranges[0] + ")"
	}
	return " (also lines " + strings.Join(ranges, ", ") + ")"
}
