package render_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/accounts"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func renderAccounts(t *testing.T, block string) (out *render.Output, jobs []string) {
	t.Helper()
	doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte("{" + block + "}")})
	cl, ds := doc.Normalize(slurmconfig.Environment{})
	if cl == nil {
		t.Fatal(ds)
	}
	out = render.FromCluster(cl)
	for _, o := range out.Values.ExtraObjects {
		if o.Job != nil {
			jobs = append(jobs, o.Job.Name)
		}
	}
	return out, jobs
}

func TestAccountsJobAndHookConditions(t *testing.T) {
	for _, test := range []struct {
		block    string
		jobCount int
	}{
		{``, 0},
		{`licenses: {a: {count: 1}}`, 0},
		{`accounting: {qos: {a: {}}, apply: {enabled: false}}, partitions: {cpu: {qos: a}}`, 0},
		{`licenses: {a: {count: 1, server: s}}`, 1},
		{`accounting: {qos: {a: {}}}`, 1},
		{`partitions: {cpu: {qos: normal}}`, 1},
		{`accounting: {qos: {a: {}}}, partitions: {cpu: {qos: a}}`, 2},
		{`accounting: {external_qos: [a]}, partitions: {cpu: {deny_qos: [a]}}`, 2},
	} {
		out, jobs := renderAccounts(t, test.block)
		isInQuota := slices.ContainsFunc(out.Workloads(), func(w render.Workload) bool { return w.Name == "the accounts Job" })
		hasInitContainer := len(out.Values.Controller.PodSpec.InitContainers) == 1 && len(out.Workloads()[len(out.NodeSets())].Pod.InitContainers) == 2
		if len(jobs) != test.jobCount || isInQuota != (test.jobCount > 0) || hasInitContainer != (test.jobCount == 2) {
			t.Errorf("%s: Jobs %q, in the quota: %v, init container: %v", test.block, jobs, isInQuota, hasInitContainer)
		}
	}
}

func TestAccountsJobNameHashesItsInput(t *testing.T) {
	const base = `accounting: {qos: {a: {}}}`
	_, first := renderAccounts(t, base)
	for block, keepsName := range map[string]bool{
		base + `, login: {replicas: 3}`:                                        true,
		base + `, auth: {slurm_key_secret: own}`:                               false,
		`accounting: {qos: {a: {priority: 1}}}`:                                false,
		`accounting: {qos: {a: {}}, apply: {wait_seconds: 5}}`:                 false,
		`accounting: {qos: {a: {}}, external: {host: db, password_secret: p}}`: false,
	} {
		if _, jobs := renderAccounts(t, block); slices.Equal(jobs, first) != keepsName {
			t.Errorf("%s: actual Jobs %q, base Jobs %q", block, jobs, first)
		}
	}
}

func TestLargeJobInputIsSplitAtLineEnds(t *testing.T) {
	var users strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&users, "user%d: {accounts: {root: {}}}, ", i)
	}
	out, _ := renderAccounts(t, "accounting: {users: {"+users.String()+"}}")
	var parts []string
	for _, o := range out.Values.ExtraObjects {
		if o.ConfigMap == nil {
			continue
		}
		if part := o.ConfigMap.Data[fmt.Sprint("input-", len(parts)+1)]; strings.HasSuffix(part, "\n") && len(part) < 256<<10 {
			parts = append(parts, part)
		}
	}
	args := out.Values.ExtraObjects[slices.IndexFunc(out.Values.ExtraObjects, func(o render.Object) bool { return o.Job != nil })].Job.Spec.Template.Spec.Containers[0].Args
	if len(parts) < 2 || len(args) != len(parts) || strings.Join(parts, "") != accounts.EncodeJobInput(out.Cluster) {
		t.Errorf("%d parts and the arguments %q do not reproduce the input", len(parts), args)
	}
}
