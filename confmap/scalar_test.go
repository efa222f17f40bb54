package confmap_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/secret"
)

// formatResult formats a result for a table, with "error" for any error.
func formatResult[T any](value T, err error) string {
	if err != nil {
		return "error"
	}
	return fmt.Sprint(value)
}

func TestParseNumber(t *testing.T) {
	for _, c := range []struct {
		text     string
		bits     int
		expected string
	}{
		{"0", 16, "0"}, {"+7", 16, "7"}, {"65535", 16, "65535"}, {"65536", 16, "error"}, {"infinite", 16, "65535"},
		{"0600", 32, "384"}, {"0900", 32, "error"}, {"0x1F", 32, "31"}, {"2K", 32, "2048"}, {"2k", 16, "error"},
		{"4194304k", 32, "error"}, {"UNLIMITED", 64, "18446744073709551615"}, {"18446744073709551616", 64, "error"},
		{"-1", 32, "error"}, {"4G", 64, "error"}, {"1e6", 32, "error"}, {"1_0", 32, "error"}, {"", 32, "error"},
	} {
		if got := formatResult(confmap.ParseNumber(c.text, c.bits)); got != c.expected {
			t.Errorf("ParseNumber(%q, %d) = %s, expected %s", c.text, c.bits, got, c.expected)
		}
	}
}

func TestParseBool(t *testing.T) {
	for text, expected := range map[string]string{"YES": "true", "up": "true", "1": "true", "False": "false", "down": "false", "on": "error", "": "error"} {
		if got := formatResult(confmap.ParseBool(text)); got != expected {
			t.Errorf("ParseBool(%q) = %s, expected %s", text, got, expected)
		}
	}
}

func TestParseTime(t *testing.T) {
	for text, expected := range map[string]string{
		"90": "01:30:00", "48:00": "00:48:00", "99:99": "01:40:39", "1:2:3": "01:02:03", "1-99": "5-03:00:00", "7-": "7-00:00:00",
		"1-2:3": "1-02:03:00", "1-2:3:4": "1-02:03:04", "0": "00:00:00", "-1": "UNLIMITED", "Infinite": "UNLIMITED",
		"": "error", "24h": "error", "1:2:3:4": "error", "1:": "error", ":1": "error", "1:2-3": "error", "-2": "error", "24856-0": "error",
	} {
		if got := formatResult(confmap.ParseTime(text)); got != expected {
			t.Errorf("ParseTime(%q) = %s, expected %s", text, got, expected)
		}
	}
	if got := confmap.Duration(61).Minutes(); got != 2 {
		t.Errorf("61 seconds are %d minutes, expected 2", got)
	}
}

func TestDescribeAmbiguousTime(t *testing.T) {
	for text, expected := range map[string]bool{"48:00": true, "0": true, "0:00": true, "48:00:00": false, "1-12:00": false, "30": false, "x": false} {
		if got, _ := confmap.DescribeAmbiguousTime(text); (got != "") != expected {
			t.Errorf("DescribeAmbiguousTime(%q) = %q", text, got)
		}
	}
}

func TestFormatValue(t *testing.T) {
	for text, expected := range map[string]string{
		"a,b=c": "a,b=c", "": `""`, "a b": `"a b"`, `a#b\`: `a\#b\\`, `a"b`: `a"b`, "é": "é",
		`"a`: "error", `a "b"`: "error", "a\nB=1": "error", "a\tb": "error", "a\u2028": "error", "\xff": "error",
	} {
		if got := formatResult(confmap.FormatValue(text)); got != expected {
			t.Errorf("FormatValue(%q) = %s, expected %s", text, got, expected)
		}
	}
}

func FuzzScalars(f *testing.F) {
	for _, seed := range []string{"0x1k", "0600", "1-2:3:4", "48:00", "UNLIMITED", "cpu=1,mem=2GiB", `a "#\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := confmap.ParseNumber(text, 32); err == nil && formatResult(confmap.ParseNumber(strconv.FormatUint(n, 10), 32)) != fmt.Sprint(n) {
			t.Errorf("the number %d does not fit its field", n)
		}
		if d, err := confmap.ParseTime(text); err == nil {
			if reparsed, err := confmap.ParseTime(d.String()); err != nil || reparsed != d {
				t.Errorf("the time %s reads back as %s, %v", d, reparsed, err)
			}
		}
		if formatted, err := confmap.FormatValue(text); err == nil {
			if file, _ := confmap.Parse(confmap.SlurmConf, "", []byte("A="+formatted), nil); len(file.Lines) != 1 || file.Lines[0][0].Value != text {
				t.Errorf("%q is formatted %s, which reads as %v", text, formatted, file.Lines)
			}
		}
		if got := secret.Redact(text); len([]rune(got)) != len([]rune(text)) {
			t.Errorf("Redact moves columns: %q", got)
		}
		confmap.DescribeAmbiguousTime(text)
	})
}
