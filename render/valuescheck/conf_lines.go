package valuescheck

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// confReader converts a conf string or map to the lines that the chart writes from it.
type confReader struct {
	*checker
	conf slinky.Checker
	// incomplete is set if a line is unreadable or in another file.
	incomplete bool
	// byteCount is the size of the conf text that was read.
	byteCount int
}

// confSource describes the pair of keys that hold the text of one conf file or record.
type confSource struct {
	parent          value
	textKey, mapKey string
	kind            confmap.Kind
	// prefix starts a record's line. It is nil for a whole file.
	prefix confmap.Line
}

// readSource returns the lines, each pair with an Origin, and the Reporter of the key that sets them.
func (r *confReader) readSource(s confSource) (lines []confmap.Line, at diag.Reporter) {
	text, entries := s.parent.get(s.textKey), s.parent.get(s.mapKey)
	if s.prefix != nil {
		lines = []confmap.Line{s.prefix}
	}
	if text.at.HasOverlappingError() || entries.at.HasErrorAtOrAbove() || !r.checkSize(text, entries) {
		r.incomplete = true
		return lines, text.at
	}
	if text.isTrue() {
		if entries.isTrue() && r.isWritten(entries) && len(r.findLocation(entries.at.Path()).node.Children) > 0 {
			entries.at.Warnf(diag.CodeNoEffect, "the chart ignores %s when %s is set", s.mapKey, s.textKey).Fixf("move these settings to %s", s.textKey).Relate(text.at, s.textKey+" is set here")
		}
		return r.appendText(lines, s, text, text.toString(), true), text.at
	}
	if !entries.hasKind(tree.Object) {
		return lines, entries.at
	}
	sorted := *entries.node
	sorted.Children = slices.SortedFunc(slices.Values(sorted.Children), func(a, b tree.Node) int { return strings.Compare(a.Key, b.Key) })
	for key, entry := range (value{&sorted, entries.at}).iterateMembers() {
		joined, ok := formatEntry(key, entry)
		r.incomplete = r.incomplete || entry.at.HasOverlappingError()
		if !ok {
			continue
		}
		if strings.ContainsAny(key+joined, " \t\r\n;#\\\"") || strings.Contains(key, "=") {
			lines = r.appendSpecialEntry(lines, s, entry, key+"="+joined)
		} else if pair := (confmap.Pair{Key: key, Value: joined, Origin: r.conf.AddOrigin(entry.at)}); s.prefix != nil {
			lines[0] = append(lines[0], pair)
		} else {
			lines = append(lines, confmap.Line{pair})
		}
	}
	return lines, entries.at
}

// checkSize reports whether the conf text still fits in a ConfigMap with text, or else with entries.
func (r *confReader) checkSize(text, entries value) bool {
	at, byteCount := text.at, r.byteCount+len(text.toString())
	if !text.isTrue() {
		at = entries.at
		for key, entry := range entries.iterateMembers() {
			byteCount += len(key) + len(entry.node.Text) + len("=\n") + len(entry.node.Children)
		}
	}
	if !slinky.CheckConfigMapSize(at, byteCount) {
		return false
	}
	r.byteCount = byteCount
	return true
}

// formatEntry returns the value of a conf map's entry as the chart joins it, and false if the entry is dropped or invalid.
func formatEntry(key string, entry value) (joined string, ok bool) {
	if !entry.isTrue() {
		if entry.hasKind(tree.Bool) || entry.hasKind(tree.Number) {
			entry.at.Warnf(slurmconfig.CodeMisread, "the chart drops %s, because its value is %s without quotes", secret.Quote(key), entry.node.Describe()).Fixf("put the value in quotes")
		}
		return "", false
	}
	items := []value{entry}
	if entry.hasKind(tree.List) {
		items = slices.DeleteFunc(entry.listItems(), func(item value) bool { return item.node.IsAbsent() })
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if texts[i] = item.toString(); !item.node.IsScalar() {
			item.at.Errorf(diag.CodeWrongType, "the chart writes %s in Go's notation", item.node.Describe()).Fixf("use a string, or a list of strings")
			return "", false
		} else if item.hasKind(tree.Number) && strings.Contains(texts[i], "e") {
			item.at.Errorf(slurmconfig.CodeMisread, "the chart writes this number as %s", texts[i]).Fixf("put the number in quotes")
			return "", false
		}
	}
	return strings.Join(texts, ","), true
}

// appendSpecialEntry adds an entry that has a character with a meaning to the chart or to Slurm.
func (r *confReader) appendSpecialEntry(lines []confmap.Line, s confSource, entry value, text string) []confmap.Line {
	separator := "\n"
	if s.prefix != nil {
		separator = " "
	}
	if parts := strings.Split(text, ";"); len(parts) > 1 {
		const cause = `the chart splits a value at ";", and writes each part as a setting`
		if slices.ContainsFunc(parts, func(part string) bool { return strings.TrimSpace(part) != "" && !strings.Contains(part, "=") }) {
			entry.at.Errorf(slurmconfig.CodeMisread, cause).Fixf("move the settings to %s", s.textKey)
			r.incomplete = true
			return lines
		}
		entry.at.Warnf(slurmconfig.CodeMisread, cause).Fixf("use one key for each setting, or move them to %s", s.textKey)
	}
	if strings.Contains(text, " #") { // confmap reports a # inside a word
		entry.at.Warnf(slurmconfig.CodeMisread, `the chart does not escape "#", so Slurm ignores the rest of the line`).Fixf(`write \# for the character`)
	}
	return r.appendText(lines, s, entry, strings.ReplaceAll(text, ";", separator), false)
}

// appendText parses text, which v sets. If isWhole, text is all of v, so each pair gets its own path and position.
func (r *confReader) appendText(lines []confmap.Line, s confSource, v value, text string, isWhole bool) []confmap.Line {
	const placeholder = "=x "
	start, prefix := diag.Position{}, ""
	if isWhole {
		start = r.findTextStart(v)
	}
	if s.prefix != nil {
		prefix = s.prefix[0].Key + placeholder
		if s.prefix[0].Key == "NodeName" && slices.ContainsFunc(strings.Fields(text), func(field string) bool { return !strings.Contains(field, "=") }) {
			v.at.Errorf(diag.CodeInvalidValue, "the operator splits a node's settings at spaces, and rejects a part that is not Key=Value").Fixf("remove the spaces, and use commas between values")
			return lines
		}
	}
	translate := func(p diag.Position) diag.Position {
		if start.Line == 0 || p.Line == 0 {
			return diag.Position{}
		} else if p.Line == 1 {
			p.Column = max(1, p.Column-len(prefix))
		}
		return diag.Position{File: start.File, Line: start.Line + p.Line - 1, Column: start.Column + p.Column - 1}
	}
	file, problems := confmap.Parse(s.kind, "", []byte(prefix+text), nil)
	r.incomplete = r.incomplete || file.Incomplete
	for _, p := range problems {
		if d := p.Diagnostic; d.Code != confmap.CodeInclude { // the file may be in any ConfigMap
			if d.Path, d.Position, d.Related = v.at.Path(), translate(p.Position), nil; isWhole {
				d.Path = d.Path.Key(strconv.Itoa(p.Line)) // so that the other lines are still checked
			}
			r.Add(d)
		}
	}
	for i, line := range file.Lines {
		lineAt, isRecord := v.at, len(line) > 1 && s.prefix == nil
		if isWhole && isRecord {
			lineAt = lineAt.Key(line[0].Value)
		}
		for j := range line {
			pair, at := &line[j], lineAt
			if isWhole && (j > 0 || !isRecord) {
				at = at.Key(pair.Key)
			}
			pair.KeyAt, pair.ValueAt, pair.Origin = translate(pair.KeyAt), translate(pair.ValueAt), r.conf.AddOrigin(at)
			if pair.KeyAt.Line > 0 {
				r.textPositions[strings.Join(at.Path(), "\x00")] = pair.KeyAt
			}
		}
		if i == 0 && s.prefix != nil {
			lines[0] = append(lines[0], line[1:]...)
		} else {
			lines = append(lines, line)
		}
	}
	return lines
}

// collectSettings returns the last value of each global key.
func collectSettings(lines []confmap.Line, at diag.Reporter) *slinky.Settings {
	globals := collections.Filter(lines, func(line confmap.Line) bool { return len(line) == 1 })
	all := collections.Map(globals, func(line confmap.Line) confmap.Entry {
		return confmap.Entry{Key: line[0].Key, Values: []string{line[0].Value}}
	})
	return &slinky.Settings{Map: confmap.Merge(all), At: at}
}
