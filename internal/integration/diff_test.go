package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func TestDiffComparesEveryValidBlock(t *testing.T) {
	const (
		on              = `"helm": {"slurm": {"enabled": true}}`
		off             = `"helm": {"slurm": {"enabled": false}}`
		typo            = `"helm": {"slurm": {"enabld": true}}`
		smallQuota      = `, "resource_quota": {"max_cpu": "50", "container_max_cpu": "50"}`
		noObservability = `, "cluster_observability": {"enabled": false}`
		forced          = `, "helm_enabled_overrides": ["slurm"]`
		openSSH         = `"helm": {"slurm": {"enabled": true, "login": {"ssh": {"service": "load-balancer"}}}}`
		smaller         = `"helm": {"slurm": {"enabled": true, "partitions": {"cpu": {"max_nodes": 1}}}}`
	)
	for _, tc := range []struct{ name, before, after, expected string }{
		{"nothing changes", on, on, "harmless 0"},
		{"the old is above its quota", on + smallQuota, smaller + smallQuota, "restarts-controller 1"},
		{"the new is above its quota", smaller + smallQuota, on + smallQuota, "restarts-controller 1, new error quota-exceeded"},
		{"the old is off, and could not be on", off + noObservability, on, "harmless 1"},
		{"the new is off, and could not be on", on, off + noObservability, "dangerous 1, new warning needs-observability"},
		{"an override kept it on", off + forced, off, "dangerous 1"},
		{"an override keeps it on", on, off + forced, "harmless 1"},
		{"the new is invalid", on, on + noObservability, "no plan, new error needs-observability"},
		{"the old has a suppressible error", openSSH, on, "harmless 1"},
		{"the new has a suppressible error", on, openSSH, "dangerous 1, new error open-to-internet"},
		{"both are invalid", typo, typo, "no plan, old error unknown-key, new error unknown-key"},
	} {
		newFiles := func(name, context string) []slurmconfig.File {
			return []slurmconfig.File{newFile(name, `{"context": {`+context+`}}`)}
		}
		plan, ds := gcoslurm.Diff(gcoslurm.Options{}, newFiles("old", tc.before), newFiles("new", tc.after))
		actual := []string{"no plan"}
		if plan != nil {
			actual[0] = fmt.Sprint(plan.Class, " ", len(plan.Changes))
		}
		for _, d := range ds {
			actual = append(actual, fmt.Sprint(d.File, " ", d.Severity, " ", d.Code))
		}
		if strings.Join(actual, ", ") != tc.expected {
			t.Errorf("%s:\ngot  %s\nwant %s", tc.name, actual, tc.expected)
		}
	}
}
