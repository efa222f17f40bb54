package jobfit

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

const (
	directivePrefix = "#SBATCH"
	byteOrderMark   = "\ufeff"
	whitespace      = " \t\n\v\f\r"
)

// splitScript returns the arguments in the #SBATCH lines of each component.
func (c *checker) splitScript(script slurmconfig.File) (parts [][]argument) {
	if script.Data == nil {
		return nil
	}
	report := func(line int, isWarning bool, cause, fix string) {
		c.add(problem{code: CodeScript, position: diag.Position{File: script.Name, Line: line, Column: 1}, isWarning: isWarning, cause: cause, fix: fix})
	}
	if maxBytes := min(c.site.getSchedulerParameter("max_script_size", 4<<20), slurmconfig.MaxFileBytes); len(script.Data) > maxBytes {
		report(1, false, fmt.Sprintf("the script is larger than %d bytes", maxBytes), "move its data to another file")
		return nil
	}
	content, hasByteOrderMark := strings.CutPrefix(string(script.Data), byteOrderMark)
	if hasByteOrderMark {
		report(1, false, "the script starts with a byte order mark, which sbatch rejects", "save it as UTF-8 without one")
	}
	if !strings.HasPrefix(content, "#!") {
		report(1, false, "the script does not start with #!, so sbatch rejects it", "add a first line such as #!/bin/bash")
	}
	if before, _, found := strings.Cut(content, "\r\n"); found {
		report(1+strings.Count(before, "\n"), false, "the script has CRLF line ends, which sbatch rejects", "save it with LF line ends")
	} else if firstLine, _, _ := strings.Cut(content, "\n"); strings.Contains(firstLine, "\r") {
		report(1, true, "the script has CR line ends, so sbatch reads it as one line and ignores its #SBATCH options", "save it with LF line ends")
	}
	if before, _, found := strings.Cut(content, "\x00"); found {
		report(1+strings.Count(before, "\n"), false, "the script contains a NUL character, which sbatch rejects", "remove the character")
	}

	parts = [][]argument{nil}
	lineNumber, firstCommandLine := 0, 0
	for line := range strings.Lines(content) {
		lineNumber++
		directive, isDirective := strings.CutPrefix(line, directivePrefix)
		if !isDirective {
			directive, isDirective = strings.CutPrefix(line, "#SLURM") // the former prefix
		}
		switch trimmed := strings.TrimLeft(line, whitespace); {
		case strings.HasPrefix(line, "#PBS") || strings.HasPrefix(line, "#BSUB"):
			c.addUnchecked("the #PBS and #BSUB lines, which sbatch also reads")
		case firstCommandLine > 0:
			if strings.HasPrefix(line, directivePrefix) {
				report(lineNumber, true, fmt.Sprintf("sbatch ignores the #SBATCH lines after the first command, which is on line %d", firstCommandLine), "move them above that line")
				return parts
			}
		case isDirective:
			arguments, unmatchedQuote := splitDirective(line, len(line)-len(directive), diag.Position{File: script.Name, Line: lineNumber})
			if unmatchedQuote != 0 {
				report(lineNumber, false, fmt.Sprintf("the #SBATCH line has an unmatched %c", unmatchedQuote), "close the quote")
				continue
			}
			if len(arguments) > 0 && (strings.EqualFold(arguments[0].text, "hetjob") || strings.EqualFold(arguments[0].text, "packjob")) {
				parts, arguments = append(parts, nil), arguments[1:]
			}
			parts[len(parts)-1] = append(parts[len(parts)-1], arguments...)
		case strings.HasPrefix(trimmed, directivePrefix):
			report(lineNumber, true, "sbatch ignores an indented #SBATCH line", "remove the indentation")
		case trimmed != "" && trimmed[0] != '#':
			firstCommandLine = lineNumber
		}
	}
	return parts
}

// splitDirective splits line, from offset, into arguments. It removes quotes and backslashes, and stops
// at an unquoted #. Like sbatch, it also stops at an empty argument.
func splitDirective(line string, offset int, position diag.Position) (arguments []argument, unmatchedQuote byte) {
	line = strings.TrimRight(line, "\r\n")
	isSpace := func(i int) bool { return strings.IndexByte(whitespace, line[i]) >= 0 }
	countedOffset := 0
	position.Column = 1
	for offset < len(line) {
		if isSpace(offset) {
			offset++
			continue
		}
		position.Column += utf8.RuneCountInString(line[countedOffset:offset])
		countedOffset = offset
		var text []byte
		var quote byte
		for ; offset < len(line) && (quote != 0 || !isSpace(offset) && line[offset] != '#'); offset++ {
			switch character := line[offset]; {
			case character == '\\':
				if offset+1 < len(line) {
					offset++
					text = append(text, line[offset])
				}
			case quote == 0 && (character == '"' || character == '\''):
				quote = character
			case quote != 0 && character == quote:
				quote = 0
			default:
				text = append(text, character)
			}
		}
		if quote != 0 || text == nil {
			return arguments, quote
		}
		arguments = append(arguments, argument{string(text), position})
	}
	return arguments, 0
}
