// Package accountgen generates blocks that declare QOS, accounts, users and a remote license.
// All blocks use the same few names, so each one changes most of the objects of the previous one.
package accountgen

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Generator yields the same sequence of blocks for the same seed.
type Generator struct{ random *rand.Rand }

// New returns a Generator.
func New(seed uint64) Generator { return Generator{rand.New(rand.NewPCG(seed, 0))} }

// DrawBlock returns a valid block as JSON, and its normalized form.
func (g Generator) DrawBlock(t testing.TB) (string, *slurmconfig.Cluster) {
	t.Helper()
	for {
		data, err := json.Marshal(g.drawCandidate())
		if err != nil {
			t.Fatal(err)
		}
		document, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.json", Data: data})
		if cluster, _ := document.Normalize(slurmconfig.Environment{}); cluster != nil {
			return string(data), cluster
		}
	}
}

type object = map[string]any

func (g Generator) drawOne(choices ...any) any { return choices[g.random.IntN(len(choices))] }

func (g Generator) drawSubset(names ...string) (subset []string) {
	for _, i := range g.random.Perm(len(names)) {
		if g.random.IntN(2) == 0 {
			subset = append(subset, names[i])
		}
	}
	return subset
}

// setOptionalKeys sets each key with probability 1/4.
func (g Generator) setOptionalKeys(o object, drawValue func() any, keys ...string) {
	for _, key := range keys {
		if g.random.IntN(4) == 0 {
			o[key] = drawValue()
		}
	}
}

func (g Generator) drawCount() any       { return g.drawOne(0, 1, 7, 2147483647) }
func (g Generator) drawDuration() any    { return g.drawOne(5, "0:01:30", "2-03:04:00", "UNLIMITED") }
func (g Generator) drawDescription() any { return g.drawOne("Plain Text", "a=b, $(c) \\", "set") }

func (g Generator) drawTRES() any {
	o := object{}
	for _, name := range g.drawSubset("cpu", "node", "gres/gpu", "billing") {
		o[name] = g.drawOne(0, 4, 2048, 6000000000)
	}
	g.setOptionalKeys(o, func() any { return g.drawOne(1000, 1536, "64G", "3T", 1049088, 0) }, "mem")
	return o
}

func (g Generator) drawLimits() object {
	o := object{}
	g.setOptionalKeys(o, g.drawCount, "grp_jobs", "grp_jobs_accrue", "grp_submit_jobs", "min_prio_threshold", "priority")
	g.setOptionalKeys(o, g.drawTRES, "grp_tres", "grp_tres_mins", "grp_tres_run_mins", "max_tres_per_job", "max_tres_per_node", "max_tres_mins_per_job")
	g.setOptionalKeys(o, g.drawDuration, "grp_wall", "max_wall")
	return o
}

func (g Generator) drawQOS(preemptable []string) object {
	o := g.drawLimits()
	g.setOptionalKeys(o, g.drawCount, "grace_seconds", "max_jobs_per_user", "max_jobs_per_account", "max_submit_jobs_per_user", "max_submit_jobs_per_account")
	g.setOptionalKeys(o, g.drawTRES, "max_tres_per_user", "max_tres_per_account", "min_tres_per_job")
	g.setOptionalKeys(o, g.drawDuration, "preempt_exempt_time")
	g.setOptionalKeys(o, g.drawDescription, "description")
	g.setOptionalKeys(o, func() any { return g.drawOne(0, 1, 0.1234567, 250.5) }, "usage_factor", "usage_threshold")
	g.setOptionalKeys(o, func() any { return g.drawOne("cluster", "cancel", "requeue") }, "preempt_mode")
	g.setOptionalKeys(o, func() any {
		return append(g.drawSubset(
			"deny_on_limit", "enforce_usage_threshold", "no_decay", "no_reserve", "over_part_qos",
			"partition_max_nodes", "partition_min_nodes", "partition_time_limit", "requires_reservation",
		), "usage_factor_safe")
	}, "flags")
	if subset := g.drawSubset(preemptable...); subset != nil {
		o["preempt"] = subset
	}
	return o
}

func (g Generator) drawShare(qosNames []string) object {
	o := g.drawLimits()
	g.setOptionalKeys(o, g.drawCount, "max_jobs", "max_jobs_accrue", "max_submit_jobs")
	g.setOptionalKeys(o, func() any { return g.drawOne(0, 1, 50, "parent") }, "fairshare")
	if subset := g.drawSubset(qosNames...); subset != nil && g.random.IntN(2) == 0 {
		o["qos"] = subset
	}
	g.setOptionalKeys(o, func() any { return qosNames[g.random.IntN(len(qosNames))] }, "default_qos")
	return o
}

// drawSection declares some of names, in random order, and marks the others absent.
func (g Generator) drawSection(builtIn string, names []string, drawEntry func(earlier []string) object) (section object, present []string) {
	section, present = object{builtIn: drawEntry(nil)}, []string{builtIn}
	for _, i := range g.random.Perm(len(names)) {
		if section[names[i]] = (object{"absent": true}); g.random.IntN(4) > 0 {
			section[names[i]], present = drawEntry(present), append(present, names[i])
		}
	}
	return section, present
}

func (g Generator) drawUser(accountNames, presentAccounts, qosNames []string) object {
	associations := object{}
	for _, account := range accountNames {
		for _, name := range []string{account, account + "/gpu"} {
			if associations[name] = (object{"absent": true}); slices.Contains(presentAccounts, account) && g.random.IntN(5) < 2 {
				associations[name] = g.drawShare(qosNames)
			}
		}
	}
	return object{"accounts": associations, "admin_level": g.drawOne("none", "operator", "administrator"), "absent": g.random.IntN(4) == 0}
}

func (g Generator) drawCandidate() object {
	qos, qosNames := g.drawSection("normal", []string{"set", "low", "top"}, g.drawQOS)
	accountNames := []string{"arts", "bio", "chem"}
	accounts, present := g.drawSection("root", accountNames, func(earlier []string) object {
		o := g.drawShare(qosNames)
		g.setOptionalKeys(o, g.drawDescription, "description", "organization")
		if earlier != nil {
			o["parent"] = earlier[g.random.IntN(len(earlier))]
		}
		return o
	})
	users := object{"alice": g.drawUser(accountNames, present, qosNames), "bob": g.drawUser(accountNames, present, qosNames)}
	license := object{"server": "keys", "count": g.drawOne(10, 20), "absent": g.random.IntN(4) == 0}
	g.setOptionalKeys(license, func() any { return g.drawOne(0, 30) }, "percent_allowed")
	g.setOptionalKeys(license, func() any { return g.drawOne("flexlm", "rlm") }, "server_type", "description")
	return object{"accounting": object{"qos": qos, "accounts": accounts, "users": users}, "licenses": object{"cad": license}}
}
