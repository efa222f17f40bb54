package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// TextOptions configure Text.
type TextOptions struct {
	// Sources are the files to quote lines from.
	Sources []slurmconfig.File
	// Color enables ANSI colors.
	Color bool
}

// Text writes each diagnostic on a line, followed by its source line with a caret at the column.
func Text(w io.Writer, ds slurmconfig.Diagnostics, o TextOptions) error {
	out := bufio.NewWriter(w)
	colorize := func(color, text string) string {
		if o.Color {
			return "\x1b[" + color + "m" + text + "\x1b[0m"
		}
		return text
	}
	sources := map[string]*source{}
	for _, file := range o.Sources {
		sources[file.Name] = &source{data: file.Data, withheld: map[int]bool{}}
	}
	for _, d := range ds {
		if s := sources[d.File]; s != nil && (d.Code == slurmconfig.CodeExposedSecret || d.Code == slurmconfig.CodeInvalidValue && slices.ContainsFunc(d.Path, secret.IsSensitiveKey) || isInEnvironmentVariable(d.Path)) {
			s.withheld[d.Line] = true
		}
	}
	for _, d := range ds {
		const bold, red, yellow = "1", "1;31", "1;33"
		color := yellow
		if d.Severity == slurmconfig.Error {
			color = red
		}
		_, _ = fmt.Fprintf(out, "%s%s: %s [%s]\n", colorize(bold, formatPrefix(d.Position)), colorize(color, string(d.Severity)), Printable(formatMessage(d)), d.Code)
		if line, caret, ok := sources[d.File].formatExcerpt(d); ok {
			number := strconv.Itoa(d.Line)
			_, _ = fmt.Fprintf(out, " %s | %s\n %*s | %*s%s\n", number, line, len(number), "", caret, "", colorize(color, "^"))
		}
		for _, related := range d.Related {
			if related.File != "" {
				_, _ = fmt.Fprintf(out, "%snote: %s\n", colorize(bold, formatPrefix(related.Position)), Printable(related.Message))
			}
		}
	}
	return out.Flush() // Flush returns the first write error
}

// isInEnvironmentVariable reports whether path is a key of an item of a container's env, whose value may be a password.
func isInEnvironmentVariable(path slurmconfig.Path) bool {
	return len(path) > 2 && path[len(path)-3] == "env"
}

func formatPrefix(at slurmconfig.Position) string {
	if at.File == "" {
		return ""
	}
	if strings.HasPrefix(strings.TrimSpace(at.File), ":") { // otherwise the line could be a workflow command
		at.File = "./" + at.File
	}
	return Printable(at.String()) + ": "
}

// source is a file that is split into lines and masked on demand.
type source struct {
	data   []byte
	lines  []string
	masked map[int][]rune
	// withheld holds the numbers of the lines that may contain a pasted secret.
	withheld map[int]bool
	// credentialLines is the result of markCredentialLines.
	credentialLines []bool
}

// formatExcerpt returns the part of a diagnostic's line around its column, and the caret's offset in that part.
func (s *source) formatExcerpt(d slurmconfig.Diagnostic) (text string, caret int, ok bool) {
	if s == nil || d.Line < 1 || len(s.data) > slurmconfig.MaxFileBytes {
		return "", 0, false
	}
	if s.lines == nil {
		decoded, _ := tree.DecodeText(s.data) // a binary file has no line to show
		s.lines, s.masked = strings.Split(string(decoded), "\n"), map[int][]rune{}
		s.credentialLines = markCredentialLines(s.lines)
	}
	if d.Line > len(s.lines) || s.withheld[d.Line] || s.continuesSecret(d.Line) || s.credentialLines[d.Line-1] {
		return "", 0, false
	}
	line, done := s.masked[d.Line]
	if !done {
		line = []rune(Printable(secret.Redact(strings.TrimRight(s.lines[d.Line-1], "\r"))))
		s.masked[d.Line] = line
	}
	const before, width, ellipsis = 60, 120, "..."
	caret = min(max(d.Column-1, 0), len(line))
	start := 0
	if len(line) > width {
		start = max(caret-before, 0)
	}
	end := min(start+width, len(line))
	text, caret = string(line[start:end]), caret-start
	if start > 0 {
		text, caret = ellipsis+text, caret+len(ellipsis)
	}
	if end < len(line) {
		text += ellipsis
	}
	return text, caret, true
}

// continuesSecret reports whether line may contain a secret whose key is on an earlier line.
func (s *source) continuesSecret(line int) bool {
	const maxKeyLength, maxLines = 200, 10
	for i := line - 2; i >= max(line-1-maxLines, 0); i-- {
		above := strings.TrimSpace(s.lines[i])
		above = above[max(len(above)-maxKeyLength, 0):]
		if above == "" || !strings.Contains(`\:=|>[-`, above[len(above)-1:]) {
			return false
		}
		if secret.Redact(above+"x") != above+"x" {
			return true
		}
	}
	return false
}

// markCredentialLines reports for each line whether it is in a YAML block scalar whose key is the name of a
// credential file, or is the line after it, which may be a part of the file with the wrong indentation.
func markCredentialLines(lines []string) []bool {
	isMarked, keyIndent := make([]bool, len(lines)), -1
	for i, text := range lines {
		content := strings.TrimLeft(text, " \t")
		indent := len(text) - len(content)
		isMarked[i] = keyIndent >= 0
		if keyIndent >= 0 && (indent > keyIndent || strings.TrimSpace(content) == "") {
			continue
		}
		keyIndent = -1
		if key, _, isMember := strings.Cut(content, ":"); isMember && secret.IsCredentialFile(strings.Trim(key, `"'`)) {
			keyIndent = indent
		}
	}
	return isMarked
}
