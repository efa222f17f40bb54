package capacity_test

import (
	"slices"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func TestObjectCounts(t *testing.T) {
	const ssh = "login: {ssh: {service: internal-load-balancer, allowed_cidrs: [10.0.0.0/8]}}"
	for _, row := range []struct{ block, spec, expected string }{
		{"{}", "hard: {services.loadbalancers: 0, services.nodeports: 0, services: 7}", ""},
		{"{}", "hard: {services: 6}", "error quota-exceeded helm.slurm"},
		{"{}", "hard: {count/configmaps: 1}", "error quota-exceeded helm.slurm"},
		{"{}", "hard: {count/configmaps: 0}, scopes: [BestEffort]", ""},
		{"{}", "hard: {count/scaledobjects.keda.sh: 1}", "error quota-exceeded helm.slurm"},
		{"{}", "hard: {secrets: 7}", "error quota-exceeded helm.slurm"},
		{"{}", "hard: {secrets: 16}", "warning quota-exceeded helm.slurm"},
		{"{}", "hard: {secrets: 17}", ""},
		{ssh, "hard: {services.loadbalancers: 0}", "error quota-exceeded login.ssh.service"},
		{ssh, "hard: {services.loadbalancers: 1, services.nodeports: 1}", ""},
		{"controller: {service: node-port}", "hard: {services.nodeports: 0}", "error quota-exceeded controller.service"},
	} {
		limits, ds := gcoslurm.ParseLimits(newFile("quota.yaml", "{kind: ResourceQuota, apiVersion: v1, metadata: {name: q}, spec: {"+row.spec+"}}"))
		if limits == nil {
			t.Fatal(ds)
		}
		_, ds = gcoslurm.Build(gcoslurm.Options{Limits: limits, Environment: slurmconfig.Environment{ChartVersion: "1.3.1"}}, newFile("block.yaml", row.block))
		ds = slices.DeleteFunc(ds, func(d slurmconfig.Diagnostic) bool { return d.Code != slurmconfig.CodeQuotaExceeded })
		if summarizeDiagnostics(ds) != row.expected {
			t.Errorf("%s with %s: actual %v, expected %q", row.block, row.spec, ds, row.expected)
		}
	}
}
