package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

// TestReportedFaults runs the inputs that once had a wrong result. expectedOutput is a regular expression.
func TestReportedFaults(t *testing.T) {
	t.Chdir(testkit.RequireSharedPath(t, "users/faults"))
	for _, row := range []struct {
		arguments      string
		expectedStatus int
		expectedOutput string
	}{
		{"lint folded-prolog.yaml", 1, `error: .*use \| in place of`},
		{"lint folded-lua.yaml", 1, `error: .*use \| in place of`},
		{"lint job-submit-syntax-error.yaml", 1, `:7:7: error: .*\[conf-syntax\]`},
		{"lint gres-file-on-cpu-workers.yaml", 1, `error: .*"cpu-0".*\[conf-conflict\]`},
		{"lint gres-duplicate-records.yaml", 1, `error: .*\[conf-conflict\]`},
		{"lint gres-duplicate-records/gres.conf", 1, `error: .*\[conf-conflict\]`},
		{"lint gres-count-below-gpus.yaml", 1, `error: .*1 of the 4 GPUs`},
		{"lint tree-without-switches/slurm.conf tree-without-switches/topology.conf", 1, `error: .*\[conf-missing-key\]`},
		{"lint worker-fits-no-instance-type.yaml", 1, `error: .*\[no-matching-instance\]`},
		{"lint --quota quota-unchecked.yaml ssh-internal.yaml", 1, `(?s)for configmaps.*for secrets.*for services\.loadbalancers`},
		{"lint task-plugin-without-cgroup.yaml", 0, `warning: .*not confined`},
		{"import import-task-plugin/slurm.conf", 0, `(?s)changed TaskPlugin.*review AccountingStorageEnforce`},
		{"render efa-without-zone.yaml", 0, `topologyKey: topology\.kubernetes\.io/zone`},
		{"render efa-memlock-propagation.yaml", 0, `PropagateResourceLimitsExcept=MEMLOCK`},
		{"lint one-gpu-on-multi-gpu-host.yaml", 0, `warning: .*gpus is 1.*\[unused-resources\]`},
		{"lint max-time-above-node-lifetime.yaml", 0, `warning: .*\[node-lifetime\]`},
		{"lint oversized-instance.yaml", 0, `warning: .*\[unused-resources\]`},
		{"lint unlisted-set.yaml", 1, `error: .*\[no-effect\]`},
		{"lint misplaced.json", 1, `error: .*\[no-effect\]`},
		{"lint --overlay overlay-no-block.json default.yaml", 0, `warning: .*\[no-effect\]`},
		{"lint ssh-open.yaml", 1, `error: .*\[open-to-internet\]`},
		{"lint ssh-any-cidr.yaml", 1, `error: .*\[open-to-internet\]`},
		{"lint shared-home.yaml", 1, `error: .*\[shared-home\]`},
		{"lint archive.yaml", 1, `error: .*\[no-effect\]`},
		{"lint password.yaml", 1, `error: .*\[exposed-secret\]`},
		{"lint sssd.yaml", 1, `error: .*\[exposed-secret\]`},
		{"diff reservation-old.yaml reservation-new.yaml", 1, `dangerous +reservations`},
		{"diff preempt-old.yaml preempt-new.yaml", 1, `dangerous +preemption`},
		{"diff default.yaml backup-off.yaml", 1, `dangerous +accounting\.backup`},
		{"diff ssh-internal.yaml ssh-any-cidr.yaml", 1, `dangerous +login\.ssh`},
		{"diff user-old.yaml user-new.yaml", 0, `needs a step +accounting\.users`},
		{"render taints-by-sets.yaml", 1, `error: helm\.slurm\.node_pools.*\[too-large\]`},
		{"lint yaml-directive.yaml", 0, `^$`},
		{"lint tres-typo.yaml", 1, `did you mean "gres/gpu"`},
	} {
		var output strings.Builder
		status := run(strings.Fields(row.arguments), strings.NewReader(""), &output, &output)
		if status != row.expectedStatus || !regexp.MustCompile(row.expectedOutput).MatchString(output.String()) {
			t.Errorf("%s: got status %d, expected %d and %s in:\n%.2000s", row.arguments, status, row.expectedStatus, row.expectedOutput, output.String())
		}
	}
}
