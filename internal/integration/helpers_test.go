package integration

import (
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func newFile(name, text string) slurmconfig.File {
	return slurmconfig.File{Name: name, Data: []byte(text)}
}

func mustBuild(t testing.TB, o gcoslurm.Options, files ...slurmconfig.File) *gcoslurm.Result {
	t.Helper()
	result, ds := gcoslurm.Build(o, files...)
	if result == nil {
		t.Fatal(ds.Err())
	}
	return result
}

type testingT interface {
	Helper()
	Fatal(args ...any)
	Errorf(format string, args ...any)
}

func mustEncode(t testingT, r *gcoslurm.Result, part gcoslurm.Part, format gcoslurm.Format) []byte {
	t.Helper()
	data, err := r.Encode(part, format)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// wrapInCDKWithLargeQuota returns a cdk.json whose quota admits any generated block.
func wrapInCDKWithLargeQuota(block []byte) []byte {
	return []byte(`{"context": {"resource_quota": {"max_pods": 500, "max_gpu": 500, "max_cpu": 5000}, "helm": {"slurm": ` + string(block) + "}}}")
}

// summarizeDiagnostics formats each diagnostic as "severity code path", with the path from the block.
func summarizeDiagnostics(ds slurmconfig.Diagnostics) string {
	var lines []string
	for _, d := range ds {
		lines = append(lines, strings.TrimSpace(string(d.Severity)+" "+string(d.Code)+" "+strings.TrimPrefix(d.Path.String(), "helm.slurm.")))
	}
	return strings.Join(lines, "; ")
}
