package quantity

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

func TestParseAccepts(t *testing.T) {
	for text, expected := range map[string]int64{
		"0": 0, "4": 4, "+4": 4, "500m": 1, ".5Gi": 1 << 29, "32Gi": 32 << 30, "1e3": 1000, "1E": 1e18, "1Ei": Max, "1e-99": 1,
	} {
		if q, err := Parse(text); err != nil || q.Value() != expected {
			t.Errorf("Parse(%q) = %d, %v; expected %d", text, q.Value(), err, expected)
		}
	}
}

func TestParseErrorGivesFix(t *testing.T) {
	for text, expected := range map[string]string{
		"32GB": "write 32G or 32Gi", "32g": "write 32G or 32Gi", "32 GiB": "write 32Gi", "32gi": "write 32Gi",
		"8K": "write 8k or 8Ki", "4 cores": "write 4", " 4": "write 4", "500 m": "write 500m",
		"": syntaxDescription, "Gi": syntaxDescription, ".": syntaxDescription, "e5": syntaxDescription, "1,5Gi": syntaxDescription, "1.2.3": syntaxDescription,
		"-1": "negative", "1e-999999999": "digits", "1e999999999": "digits", "1E+100": "digits",
		"1e19": "at most 1Ei", "9Ei": "at most 1Ei", "1152921504606846977": "at most 1Ei",
		strings.Repeat("1", 33): "more than 32",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("Parse(%q): %v; expected %q", text, err, expected)
		}
	}
}

func TestFormat(t *testing.T) {
	for _, c := range []struct{ name, text, roundedUp, exact string }{
		{"requests.cpu", "99400m", "99.4 cores", "99.4 cores"},
		{"cpu", "1", "1 core", "1 core"},
		{"limits.cpu", "1m", "0.001 cores", "0.001 cores"},
		{"requests.memory", "398208Mi", "388.9Gi", "398208Mi"},
		{"memory", "1073741825", "1.1Gi", "1073741825 bytes"},
		{"memory", "29296875Ki", "28.0Gi", "30G"},
		{"memory", "1536Mi", "1.5Gi", "1.5Gi"},
		{"memory", "1800Gi", "1800Gi", "1800Gi"},
		{"memory", "2048Gi", "2Ti", "2Ti"},
		{"memory", "500G", "465.7Gi", "500G"},
		{"memory", "0", "0 bytes", "0 bytes"},
		{"hugepages-2Mi", "4Mi", "4Mi", "4Mi"},
		{"gp3.storageclass.storage.k8s.io/requests.storage", "1Ei", "1Ei", "1Ei"},
		{"requests.nvidia.com/gpu", "32", "32 GPUs", "32 GPUs"},
		{"count/pods", "50", "50 pods", "50 pods"},
		{"requests.example.com/fpga", "1k", "1000 example.com/fpga", "1000 example.com/fpga"},
	} {
		q := resource.MustParse(c.text)
		if roundedUp, exact := FormatRoundedUp(c.name, q), FormatExact(c.name, q); roundedUp != c.roundedUp || exact != c.exact {
			t.Errorf("%s of %s: %q and %q; expected %q and %q", c.text, c.name, roundedUp, exact, c.roundedUp, c.exact)
		}
	}
}

func TestFormatRoundedUpIsUpperBound(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		q := *resource.NewQuantity(rapid.Int64Range(1024, Max).Draw(t, "bytes"), resource.BinarySI)
		if q.Cmp(resource.MustParse(FormatRoundedUp("memory", q))) > 0 || q.Cmp(resource.MustParse(strings.TrimSuffix(FormatExact("memory", q), " bytes"))) != 0 {
			t.Fatalf("%s prints as %s and %s", &q, FormatRoundedUp("memory", q), FormatExact("memory", q))
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"32Gi", "999999Ti", "010", "500m", "1e-999999999", "32 GB", "1.5e+3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if q, err := Parse(text); err == nil && (q.Value() < 0 || q.Value() > Max || FormatRoundedUp("memory", q) == "") {
			t.Fatalf("Parse(%q) = %d", text, q.Value())
		} else if err == nil {
			if reference := resource.MustParse(text); q.Cmp(reference) != 0 || q.Format != reference.Format {
				t.Fatalf("Parse(%q) = %v, but Kubernetes reads %v", text, &q, &reference)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		_, _ = Parse("32Gi")
	}
}
