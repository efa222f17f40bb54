package gcoslurm_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gco-io/gcoslurm"

func TestImportGraph(t *testing.T) {
	// Each package may import these public ones, and core/v1 only if it is listed: that adds 8 MB to a linter.
	const pods = "k8s.io/api/core/v1"
	allowed := map[string][]string{
		"confmap":              {},
		"quota":                {pods},
		"slurmconfig":          {"confmap"},
		"slurmconfig/demand":   {"confmap"},
		"slurmconfig/report":   {"confmap", "slurmconfig"},
		"slurmconfig/jobfit":   {"confmap", "slurmconfig", "slurmconfig/report"},
		"slurmconfig/importer": {"confmap", "slurmconfig", "slurmconfig/report"},
		"accounts":             {"confmap", "slurmconfig", "slurmconfig/report"},
		"render":               {"confmap", "slurmconfig", "slurmconfig/report", "accounts", pods},
		"render/capacity":      {"confmap", "slurmconfig", "slurmconfig/report", "accounts", "render", "quota", pods},
		"render/change":        {"confmap", "slurmconfig", "slurmconfig/report", "accounts", "render", pods},
		"render/valuescheck":   {"confmap", "slurmconfig", "quota", pods},
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports ","}} {{join .Deps ","}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	isPublicPackage := func(name string) bool {
		return !strings.HasPrefix(name, "internal/") && !strings.HasPrefix(name, "examples/")
	}
	for line := range strings.Lines(strings.ReplaceAll(string(listing), module+"/", "")) {
		columns := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		name, imports, deps := columns[0], strings.Split(columns[1], ","), strings.Split(columns[2], ",")
		for _, impure := range []string{"os", "os/exec", "net", "net/http", "math/rand", "math/rand/v2", "crypto/rand"} {
			if slices.Contains(imports, impure) && !strings.HasPrefix(name, "examples/") && !slices.Contains(imports, "testing") {
				t.Errorf("%s imports %s, but library packages are pure", name, impure)
			}
		}
		if (name == "slurmconfig" || name == "render") && slices.Contains(deps, "github.com/yuin/gopher-lua") {
			t.Errorf("%s links the Lua interpreter, which only jobfit and demand need", name)
		}
		if _, listed := allowed[name]; !listed && isPublicPackage(name) && name != module {
			t.Errorf("%s is not listed", name)
		}
		for _, dep := range deps {
			_, isPublic := allowed[dep]
			if allowedDeps, listed := allowed[name]; listed && (isPublic || dep == pods || dep == module) && !slices.Contains(allowedDeps, dep) {
				t.Errorf("%s depends on %s", name, dep)
			}
		}
	}
}
