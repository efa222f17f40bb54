package format

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/spec"
)

// newConfFormats returns the formats of strings that the chart copies into
// Slurm's files. Their errors never quote the value, which may be a password.
func newConfFormats() []spec.Format {
	return []spec.Format{
		{Name: "conf-value", Check: checkConfValue, Normalize: trimQuotes, Number: NormalizeInteger, AcceptsShorthand: true},
		{Name: "option-value", Check: checkOptionValue, Number: NormalizeInteger, AcceptsShorthand: true},
		{Name: "file", Check: checkFile, Verbatim: true, Multiline: true},
		{Name: "script", Check: CheckScript, Verbatim: true, Multiline: true},
	}
}

// NormalizeInteger converts 50000.0 and 1e6 to plain digits, the only form that Slurm parses.
func NormalizeInteger(number string) string {
	if !strings.ContainsAny(number, ".eE") || strings.Trim(number, Digits+".eE+-") != "" {
		return number
	}
	if value, err := strconv.ParseFloat(number, 64); err == nil && value == math.Trunc(value) && math.Abs(value) < 1<<53 && (value != 0 || strings.Trim(number, "0.") == "") {
		return strconv.FormatInt(int64(value), 10)
	}
	return number
}

// SplitList splits a comma-separated Slurm list and omits its empty items.
func SplitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

// Pluralize returns count followed by noun, which gets an "s" unless count is 1.
func Pluralize(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}

// trimQuotes removes slurm.conf quoting, as Slurm does. Rendering adds quotes where they are required.
func trimQuotes(value string) string {
	if len(value) > 2 && value[0] == '"' && strings.IndexByte(value[1:], '"') == len(value)-2 {
		return strings.TrimSpace(value[1 : len(value)-1])
	}
	return value
}

// checkHelmSafe rejects a string that Helm, or the YAML that it prints, would modify.
func checkHelmSafe(value string) error {
	for i, r := range value {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || r == '\ufeff' || r >= utf8.RuneError && r <= '\uffff') {
			subject := "the value"
			if strings.Contains(value, "\n") {
				subject = fmt.Sprintf("line %d of the value", 1+strings.Count(value[:i], "\n"))
			}
			return diag.NewError(fmt.Sprintf("%s contains the character %U, which the chart cannot render", subject, r), "remove the character")
		}
	}
	if strings.Contains(value, "<no value>") {
		return diag.NewError(`the value contains "<no value>", which Helm deletes from its output`, "rephrase that string")
	}
	return nil
}

func checkConfValue(value string) error {
	switch {
	case value == "":
		return diag.NewError("the value is empty", "set a value or remove the key")
	case strings.ContainsAny(value, "\n\t"):
		return diag.NewError("the value contains a line break or a tab", "use one line, or a list for several values")
	case strings.HasSuffix(value, `\`):
		return diag.NewError("the value ends in a backslash, which Slurm parses as a line continuation", "remove the backslash")
	}
	return checkHelmSafe(value)
}

// checkOptionValue checks a partition option, which the chart splits at ";" and writes as unquoted YAML.
func checkOptionValue(value string) error {
	if strings.ContainsAny(value, " ;#\\\"'") || strings.HasSuffix(value, ":") || strings.ContainsFunc(value, unicode.IsSpace) {
		return diag.NewError(`the chart cannot render a value that contains a space, a quote, ; # or \, or ends in ":"`, "remove the character, and use a list for several values")
	}
	return checkConfValue(value)
}

func checkFile(value string) error {
	content := strings.TrimLeft(value, " \t\n")
	if content == "" {
		return diag.NewError("the file is empty", "set its content or remove the key")
	}
	if strings.ContainsAny(value[:len(value)-len(content)], " \t") {
		return diag.NewError("the file starts with an indented line, which makes the chart's YAML invalid", "remove that indentation")
	}
	return checkHelmSafe(value)
}

// CheckScript accepts a script that Slurm can execute.
func CheckScript(value string) error {
	if interpreter, hasShebang := strings.CutPrefix(value, "#!"); !hasShebang || !strings.HasPrefix(strings.TrimLeft(interpreter, " \t"), "/") {
		const rule = "a script that starts with a line such as #!/bin/sh"
		return withRule(diag.NewError("the script has no shebang line, so Slurm cannot execute it and drains the node", "use "+rule), rule)
	}
	return checkHelmSafe(value)
}

// ParseResourceCount parses the count of a generic resource as Slurm does: K and KiB are 1024, and KB
// is 1000, up to P. It saturates at math.MaxInt32.
func ParseResourceCount(text string) (count int, ok bool) {
	unit := strings.TrimLeft(text, Digits)
	number, _ := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	base, exponent := 1024.0, 0
	if unit != "" {
		exponent = 1 + strings.IndexByte("kmgtp", unit[0]|0x20)
		if strings.EqualFold(unit[1:], "B") {
			base = 1000
		} else if len(unit) > 1 && !strings.EqualFold(unit[1:], "iB") {
			exponent = 0
		}
	}
	return int(min(number*math.Pow(base, float64(exponent)), math.MaxInt32)), unit != text && (unit == "" || exponent > 0)
}
