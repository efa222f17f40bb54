// Package report writes diagnostics as plain text, JSON, SARIF or GitHub
// annotations. Text from a user's file cannot inject an annotation or a
// terminal escape sequence, and passwords are masked.
package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// JSON writes {"diagnostics": [...]}.
func JSON(w io.Writer, ds slurmconfig.Diagnostics) error {
	return writeJSON(w, struct {
		Diagnostics slurmconfig.Diagnostics `json:"diagnostics"`
	}{append(slurmconfig.Diagnostics{}, ds...)})
}

func writeJSON[T any](w io.Writer, value T) error {
	var encoded, out bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// JSON allows these characters unescaped, but a terminal or CI runner would interpret them.
	for _, r := range strings.ReplaceAll(encoded.String(), "##[", `##\u005b`) {
		if r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err := out.WriteTo(w)
	return err
}

// Printable replaces the characters that a terminal or CI runner would interpret, including
// line breaks. It preserves the rune count, so columns stay valid.
func Printable(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
	// GitHub's runner interprets its legacy commands anywhere in a line.
	return strings.ReplaceAll(text, "##[", "##\ufffd")
}

// formatMessage returns a diagnostic's path and message.
func formatMessage(d slurmconfig.Diagnostic) string {
	text := d.Message
	if path := d.Path.String(); path != "" && d.Default {
		text = path + " (default): " + text
	} else if path != "" {
		text = path + ": " + text
	}
	return text
}

// GitHub writes a workflow command for each diagnostic, which GitHub Actions shows on the pull request.
func GitHub(w io.Writer, ds slurmconfig.Diagnostics) error {
	out := bufio.NewWriter(w)
	escaper := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	for _, d := range ds {
		properties := ""
		if d.File != "" {
			properties = "file=" + escaper.Replace(Printable(d.File)) + ","
		}
		if d.Line > 0 {
			properties += fmt.Sprintf("line=%d,col=%d,", d.Line, d.Column)
		}
		_, _ = fmt.Fprintf(out, "::%s %stitle=%s::%s\n", d.Severity, properties, d.Code, strings.ReplaceAll(Printable(formatMessage(d)), "%", "%25"))
	}
	return out.Flush() // Flush returns the first write error
}
