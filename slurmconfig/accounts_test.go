package slurmconfig_test

import (
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

func TestAccountRules(t *testing.T) {
	const (
		oneUser   = `users: {ada: {accounts: {root: {}}}}`
		byQOS     = `preemption: {type: qos, mode: cancel}, `
		fixedSize = `partitions: {cpu: {min_nodes: 2, max_nodes: 2}, gpu: {enabled: false}}, `
		unmanaged = `site_cidrs: [10.9.0.0/16], controller: {service: internal-load-balancer}, unmanaged: {nodes: {n1: {CPUs: 1}}, partitions: {Lab: {Nodes: n1}}}, `
		budget    = `grp_tres_mins: {cpu: 900}`
		times     = `start_time: "2030-06-01T06:00:00", duration: 60, `
		forRoot   = `users: [root], `
	)
	prefix := strings.Repeat("x", 42)
	wrapAccounting := func(keys string) string { return "accounting: {" + keys + "}" }
	wrapReservation := func(keys string) string { return fixedSize + "reservations: {r: {" + keys + "}}" }
	for _, row := range [][2]string{
		// References.
		{wrapAccounting(`accounts: {a: {parent: b}, b: {parent: root, qos: [normal]}}, ` + oneUser), ""},
		{wrapAccounting(`accounts: {a: {parent: b}}`), "unknown-reference accounting.accounts.a.parent"},
		{wrapAccounting(`accounts: {a: {parent: b}}, external_accounts: [b]`), ""},
		{wrapAccounting(`accounts: {a: {parent: b}, b: {absent: true}}`), "unknown-reference accounting.accounts.a.parent"},
		{wrapAccounting(`accounts: {a: {}}, external_accounts: [a]`), "conflict accounting.external_accounts.0"},
		{wrapAccounting(`accounts: {a: {qos: [normal, gold]}}`), "unknown-reference accounting.accounts.a.qos.1"},
		{wrapAccounting(`users: {ada: {accounts: {lab: {}}}}`), "unknown-reference accounting.users.ada.accounts.lab"},
		{wrapAccounting(`users: {ada: {accounts: {root: {}, lab: {absent: true}}}}`), ""},
		{wrapAccounting(`users: {ada: {accounts: {root/gpu: {}}}}`), ""},
		{wrapAccounting(`users: {ada: {accounts: {root/gpu-efa: {}}}}`), "unknown-reference accounting.users.ada.accounts.root/gpu-efa"},
		{unmanaged + wrapAccounting(`users: {ada: {accounts: {root/lab: {}}}}`), ""},
		{unmanaged + wrapAccounting(`users: {ada: {accounts: {root/Lab: {}}}}`), "invalid-name accounting.users.ada.accounts.root/Lab"},
		{`partitions: {gpu: {qos: gold}}`, "unknown-reference partitions.gpu.qos"},
		{`partitions: {gpu: {qos: gold}}, ` + wrapAccounting(`external_qos: [gold]`), ""},
		{`partitions: {gpu: {deny_qos: [gold]}}, ` + wrapAccounting(`qos: {gold: {absent: true}}, `+oneUser), "unknown-reference partitions.gpu.deny_qos.0"},
		{`partitions: {gpu: {allow_accounts: [root], deny_accounts: [root]}}, ` + wrapAccounting(oneUser), "conflict partitions.gpu.deny_accounts"},

		// Cycles.
		{wrapAccounting(`accounts: {a: {parent: a}}`), "cycle accounting.accounts.a.parent"},
		{wrapAccounting(`accounts: {tail: {parent: a}, a: {parent: b}, b: {parent: a}}`), "cycle accounting.accounts.a.parent"},
		{wrapAccounting(`accounts: {root: {parent: a}, a: {}}`), "conflict accounting.accounts.root.parent"},
		{byQOS + wrapAccounting(`qos: {a: {preempt: [b, c]}, b: {preempt: [c]}, c: {}}`), ""},
		{byQOS + wrapAccounting(`qos: {a: {preempt: [b]}, b: {preempt: [a, c]}, c: {preempt: [a]}}`), "cycle accounting.qos.a.preempt"},
		{wrapAccounting(`qos: {a: {preempt: [normal]}}`), "?no-effect accounting.qos.a.preempt"},
		{byQOS + wrapAccounting(`qos: {a: {preempt_mode: suspend}}`), "conflict accounting.qos.a.preempt_mode"},

		// Defaults.
		{wrapAccounting(`qos: {a: {}}, accounts: {x: {default_qos: a}}`), "conflict accounting.accounts.x.default_qos"},
		{wrapAccounting(`qos: {a: {}}, accounts: {x: {qos: [a], default_qos: a}}, users: {ada: {accounts: {x: {qos: [normal]}}}}`), "conflict accounting.users.ada.accounts.x.qos"},
		{wrapAccounting(`qos: {a: {}, b: {}}, accounts: {x: {qos: [a, b]}}, ` + oneUser), "?blocks-jobs accounting.accounts.x.qos"},
		{wrapAccounting(`qos: {a: {}, b: {}}, accounts: {root: {qos: [a, b]}}, ` + oneUser), "blocks-jobs accounting.accounts.root.qos"},
		{wrapAccounting(`qos: {a: {}}, external_accounts: [x], users: {ada: {accounts: {x: {default_qos: a}}}}`), ""},
		{wrapAccounting(`accounts: {x: {}}, users: {ada: {accounts: {root: {}}, default_account: x}}`), "conflict accounting.users.ada.default_account"},
		{wrapAccounting(`users: {ada: {}}`), "required accounting.users.ada.accounts"},

		// Names and descriptions.
		{wrapAccounting(`accounts: {lab: {}, Lab: {}}`), "invalid-name accounting.accounts.Lab"},
		{wrapAccounting(`accounts: {Lab: {}}, users: {ada: {accounts: {lab: {}}}}`), "invalid-name accounting.accounts.Lab"},
		{wrapAccounting(`qos: {"12": {}}`), "invalid-name accounting.qos.12"},
		{wrapAccounting(`accounts: {"1200": {}, "7": {parent: "1200"}}, users: {"31": {accounts: {"7": {}}}}`), ""},
		{`partitions: {gpu: {allow_accounts: [all]}}, ` + wrapAccounting(`accounts: {all: {}}, `+oneUser), "misread partitions.gpu.allow_accounts.0"},
		{wrapAccounting(`qos: {normal: {absent: true}}`), "reserved-name accounting.qos.normal.absent"},
		{wrapAccounting(`users: {root: {absent: true}}`), "reserved-name accounting.users.root.absent"},
		{wrapAccounting(`accounts: {a: {description: "O'Neil; $(x) {{ y }}"}}`), "invalid-value accounting.accounts.a.description"},
		{wrapAccounting(`accounts: {a: {description: "O’Neil; $(x) {{ y }}"}}`), ""},
		{wrapAccounting(`accounts: {a: {organization: "a|b"}}`), "invalid-value accounting.accounts.a.organization"},
		{wrapAccounting(`accounts: {a: {fairshare: half}}`), "invalid-value accounting.accounts.a.fairshare"},
		{`slurm_conf: {FederationParameters: FED_ENABLE}, ` + wrapAccounting(`cluster: {federation: grid}`), "invalid-value slurm_conf.FederationParameters"},
		{wrapAccounting(`cluster: {fed_state: drain}`), "required accounting.cluster.fed_state"},

		// Names that agree in their first 42 characters.
		{wrapAccounting(`accounts: {` + prefix + `a: {}, ` + prefix + `b: {}}`), "repeated accounting.accounts." + prefix + "b"},
		{wrapAccounting(`accounts: {` + prefix[1:] + `a: {}, ` + prefix[1:] + `b: {}}`), ""},
		{wrapAccounting(`accounts: {` + prefix + `a: {absent: true}, ` + prefix + `: {}}`), "repeated accounting.accounts." + prefix},
		{wrapAccounting(`external_qos: [` + prefix + `a], qos: {` + prefix + `b: {}}`), "repeated accounting.qos." + prefix + "b"},
		{wrapAccounting(`qos: {` + prefix + `a: {}}, accounts: {` + prefix + `b: {}}`), ""},
		{wrapAccounting(`users: {` + prefix + `a: {accounts: {root: {}}}, ` + prefix + `b: {accounts: {root: {}}}}`), "repeated accounting.users." + prefix + "b"},
		{wrapAccounting(`users: {u: {accounts: {root: {}, root/` + prefix + `a: {absent: true}, root/` + prefix + `b: {absent: true}}}}`), "repeated accounting.users.u.accounts.root/" + prefix + "b"},
		{`licenses: {` + prefix + `a: {count: 1, server: s}, ` + prefix + `b: {count: 1, server: s}}`, "repeated licenses." + prefix + "b"},
		{`licenses: {` + prefix + `a: {count: 1, server: s}, ` + prefix + `b: {count: 1, server: t}}`, ""},
		{
			`licenses: {` + prefix + `a: {count: 1}, ` + prefix + `b: {count: 1}}, ` + wrapAccounting(`qos: {q: {grp_tres: {license/`+prefix+`a: 1, license/`+prefix+`b: 1}}}, `+oneUser),
			"repeated licenses." + prefix + "b",
		},

		// TRES.
		{wrapAccounting(`qos: {a: {grp_tres: {gres/gpu: 1, mem: 2T}}}, ` + oneUser), ""},
		{fixedSize + wrapAccounting(`qos: {a: {grp_tres: {gres/gpu: 1}}}`), "unknown-reference accounting.qos.a.grp_tres.gres/gpu"},
		{wrapAccounting(`qos: {a: {min_tres_per_job: {gres/efa: 1}}}`), "unknown-reference accounting.qos.a.min_tres_per_job.gres/efa"},
		{`slurm_conf: {AccountingStorageTRES: ic/ofed}, ` + wrapAccounting(`qos: {a: {grp_tres: {ic/ofed: 1}}}, `+oneUser), ""},
		{wrapAccounting(`qos: {a: {grp_tres: {gpu: 1}}}`), "unknown-reference accounting.qos.a.grp_tres.gpu"},
		{wrapAccounting(`qos: {a: {grp_tres: {cpu: 1G}}}`), "invalid-value accounting.qos.a.grp_tres.cpu"},
		{wrapAccounting(`qos: {a: {grp_tres: {cpu: -1}}}`), "invalid-value accounting.qos.a.grp_tres.cpu"},

		// Enforcement, and GCO's API.
		{wrapAccounting(`qos: {normal: {max_wall: 60}}`), "?blocks-jobs accounting.users"},
		{wrapAccounting(`qos: {normal: {max_wall: 60}}, users: {ada: {absent: true}}`), "?blocks-jobs accounting.users"},
		{`slurm_conf: {AccountingStorageEnforce: limits}, ` + wrapAccounting(`qos: {normal: {max_wall: 60}}`), "?blocks-jobs slurm_conf.AccountingStorageEnforce"},
		{`slurm_conf: {AccountingStorageEnforce: associations}, ` + wrapAccounting(`qos: {normal: {max_wall: 60}}, `+oneUser), "?no-effect slurm_conf.AccountingStorageEnforce"},
		{wrapAccounting(`qos: {normal: {max_wall: 60}}, users: {slurm: {absent: true}}`), "blocks-jobs accounting.users.slurm.absent"},
		{`partitions: {cpu: {allow_accounts: [a]}}, ` + wrapAccounting(`accounts: {a: {}}, `+oneUser), "?blocks-jobs partitions.cpu.allow_accounts"},
		{`partitions: {cpu: {allow_accounts: [a]}}, ` + wrapAccounting(`accounts: {b: {parent: a}, a: {}}, users: {slurm: {accounts: {b: {}}}}`), ""},
		{`partitions: {cpu: {deny_qos: [normal]}}, ` + wrapAccounting(oneUser), "?blocks-jobs partitions.cpu.deny_qos"},
		{wrapAccounting(`accounts: {a: {max_jobs: 1}}, users: {slurm: {accounts: {a/gpu: {}, a: {absent: true}}}}`), "?blocks-jobs accounting.users.slurm.accounts"},
		{wrapAccounting(`accounts: {a: {max_jobs: 1}}, users: {slurm: {accounts: {a/cpu: {}}}}`), ""},
		{`partitions: {cpu: {allow_qos: [q]}}, ` + wrapAccounting(`qos: {q: {}}, users: {slurm: {accounts: {root: {}, root/cpu: {qos: [q]}}}}`), ""},

		// Jobs without a time limit.
		{wrapAccounting(`accounts: {a: {` + budget + `}}, ` + oneUser), "?blocks-jobs accounting.accounts.a.grp_tres_mins"},
		{wrapAccounting(`accounts: {a: {parent: b, ` + budget + `}, b: {max_wall: 60}}, ` + oneUser), ""},
		{wrapAccounting(`qos: {normal: {max_wall: 60}}, accounts: {a: {` + budget + `}}, ` + oneUser), ""},
		{wrapAccounting(`qos: {normal: {` + budget + `}}, ` + oneUser), "?blocks-jobs accounting.qos.normal.grp_tres_mins"},
		{wrapAccounting(`users: {ada: {accounts: {root: {max_tres_mins_per_job: {cpu: 9}}}}}`), "?blocks-jobs accounting.users.ada.accounts.root.max_tres_mins_per_job"},
		{`partitions: {cpu: {default_time: 60}, gpu: {qos: q}}, ` + wrapAccounting(`qos: {q: {max_wall: 60}}, accounts: {a: {`+budget+`}}, `+oneUser), ""},
		{`partitions: {gpu: {qos: q, default_time: 60}}, ` + wrapAccounting(`qos: {q: {`+budget+`}}, `+oneUser), ""},
		{`partitions: {gpu: {qos: q, max_time: 60}}, ` + wrapAccounting(`qos: {q: {`+budget+`}}, `+oneUser), "?blocks-jobs accounting.qos.q.grp_tres_mins"},
		{`slurm_conf: {AccountingStorageEnforce: limits}, ` + wrapAccounting(`accounts: {a: {`+budget+`}}, `+oneUser), ""},
		{`slurm_conf: {AccountingStorageEnforce: limits}, ` + wrapAccounting(`accounts: {a: {grp_tres_run_mins: {cpu: 9}}}, `+oneUser), "?blocks-jobs accounting.accounts.a.grp_tres_run_mins"},
		{`partitions: {gpu: {default_time: 61}}, ` + wrapAccounting(`accounts: {a: {max_wall: 60}, b: {max_wall: 5}}, `+oneUser), "?blocks-jobs accounting.accounts.a.max_wall"},
		{`partitions: {gpu: {max_time: 59}}, ` + wrapAccounting(`qos: {normal: {max_wall: 60}}, `+oneUser), "?blocks-jobs accounting.qos.normal.max_wall"},
		{`partitions: {gpu: {max_time: 59, default_time: 5}}, ` + wrapAccounting(`qos: {normal: {max_wall: 60}}, `+oneUser), ""},
		{`partitions: {gpu: {max_time: 59, qos: q}}, ` + wrapAccounting(`qos: {normal: {max_wall: 60}, q: {max_wall: 59}}, `+oneUser), ""},
		{`partitions: {gpu: {max_time: 59}}, ` + wrapAccounting(`users: {ada: {accounts: {root/cpu: {max_wall: 60}}}}`), ""},

		// Without a database, or with an external controller.
		{wrapAccounting(`enabled: false, ` + oneUser), "needs-accounting accounting.users"},
		{`partitions: {cpu: {allow_qos: [normal]}}, ` + wrapAccounting(`enabled: false`), "needs-accounting partitions.cpu.allow_qos"},
		{`licenses: {a: {count: 1}, b: {count: 1, server: s}}, ` + wrapAccounting(`enabled: false`), "needs-accounting licenses.b.server"},
		{keys + `controller: {external: {host: c}}, ` + fixed + `, ` + wrapAccounting(`slurmdbd: {host: d}, `+oneUser), "external-controller accounting.users"},

		// Licenses.
		{`licenses: {a: {}}`, "required licenses.a.count"},
		{`licenses: {a: {count: 1}, A: {count: 1}}`, "repeated licenses.A"},
		{`licenses: {a: {count: 1, percent_allowed: 5}}`, "required licenses.a.server"},

		// Reservations.
		{wrapReservation(times + forRoot + `nodes: ALL`), ""},
		{wrapReservation(`absent: true`), ""},
		{wrapReservation(`start_time: 2031-03-04, duration: 5, ` + forRoot + `nodes: ALL`), "invalid-value reservations.r.start_time"},
		{wrapReservation(times + forRoot + `nodes: ALL, flags: [weekend]`), ""}, // a Saturday
		{wrapReservation(times + forRoot + `nodes: ALL, flags: [weekday]`), "conflict reservations.r.start_time"},
		{`slurm_version: "26.05", ` + wrapReservation(times+forRoot+`nodes: ALL, flags: [weekday]`), "?conflict reservations.r.start_time"},
		{wrapReservation(`start_time: now, duration: 5, ` + forRoot + `nodes: ALL, flags: [weekend]`), "conflict reservations.r.start_time"},
		{wrapReservation(`start_time: "2030-06-03T08:00:00+09:00", duration: 5, ` + forRoot + `nodes: ALL, flags: [weekday]`), "conflict reservations.r.start_time"},
		{wrapReservation(`start_time: "2030-06-04T08:00:00+09:00", duration: 5, ` + forRoot + `nodes: ALL, flags: [weekday]`), "?misread reservations.r.start_time"},
		{wrapReservation(`start_time: "2030-06-03T10:00:00+09:00", duration: 5, ` + forRoot + `nodes: ALL, flags: [weekday]`), ""},
		{wrapReservation(`start_time: 2031-03-04, duration: 5, ` + forRoot + `nodes: ALL`), "invalid-value reservations.r.start_time"},
		{wrapReservation(`duration: 5, ` + forRoot + `nodes: ALL`), "required reservations.r.start_time"},
		{wrapReservation(`start_time: tomorrow`), "invalid-value reservations.r.start_time"},
		{wrapReservation(`start_time: now, duration: 5, ` + forRoot + `nodes: ALL`), "?misread reservations.r.start_time"},
		{wrapReservation(`start_time: "2030-06-01T06:00:00", end_time: "2030-06-01T07:00:00+02:00", ` + forRoot + `nodes: ALL`), "conflict reservations.r.end_time"},
		{wrapReservation(`start_time: 2030-06-01 06:00, end_time: 2030-06-01T08:01+02:00, ` + forRoot + `nodes: ALL`), ""},
		{wrapReservation(times + forRoot + `node_count: 1, tres: {mem: 1G}`), "invalid-name reservations.r.tres.mem"},
		{wrapReservation(times + forRoot + `node_count: 1, flags: [any_nodes]`), "conflict reservations.r.flags"},
		{wrapReservation(times + forRoot + `nodes: ALL, core_count: 9`), "conflict reservations.r.core_count"},
		{wrapReservation(times + forRoot + `nodes: "cpu-[0-1]", core_count: 1`), "conflict reservations.r.core_count"},
		{wrapReservation(times + forRoot + `node_count: 2, core_count: 2`), ""},
		{unmanaged + wrapReservation(times+forRoot+`nodes: ALL, partition: Lab`), ""},
		{unmanaged + wrapReservation(times+forRoot+`nodes: ALL, partition: lab`), "unknown-reference reservations.r.partition"},
		{wrapAccounting(`accounts: {a: {max_jobs: 1}}, `+oneUser) + `, ` + wrapReservation(times+forRoot+`accounts: [root, a], nodes: ALL`), "?unknown-reference reservations.r.accounts.1"},
		{wrapAccounting(`accounts: {a: {max_jobs: 1}}, users: {root: {accounts: {a: {}}}}`) + `, ` + wrapReservation(times+forRoot+`accounts: [root, a], nodes: ALL`), ""},
		{wrapReservation(times + `nodes: ALL`), "required reservations.r.users"},
		{wrapReservation(times + `users: [ada], nodes: ALL`), "?unknown-reference reservations.r.users.0"},
		{wrapReservation(times + forRoot + `flags: [maint]`), "required reservations.r.nodes"},
		{wrapReservation(times + forRoot + `nodes: ALL, flags: [daily, weekly]`), "conflict reservations.r.flags"},
		{wrapReservation(times + forRoot + `nodes: "cpu-[0-2]"`), "unknown-reference reservations.r.nodes"},
		{wrapReservation(times + forRoot + `nodes: cpu_shape0`), "unknown-reference reservations.r.nodes"},
		{wrapReservation(times + forRoot + `node_count: 3`), "conflict reservations.r.node_count"},
		{wrapReservation(times + forRoot + `node_count: 1, partition: gpu`), "unknown-reference reservations.r.partition"},
		{wrapReservation(times + forRoot + `licenses: {cad: 1}`), "unknown-reference reservations.r.licenses.cad"},
		{`licenses: {cad: {count: 4, server: s, percent_allowed: 50}}, ` + wrapReservation(times+forRoot+`licenses: {cad@s: 3}`), "out-of-range reservations.r.licenses.cad@s"},
		{`reservations: {r: {` + times + forRoot + `node_count: 1}}`, "?no-effect reservations.r"},
		{`reservations: {r: {` + times + forRoot + `nodes: ALL}}`, "?misread reservations.r.nodes"},
	} {
		if _, ds := parseYAML("{enabled: true, " + row[0] + "}").Resolve(slurmconfig.Environment{}); summarizeDiagnostics(ds) != row[1] {
			t.Errorf("%s\n  actual %q\nexpected %q\n%v", row[0], summarizeDiagnostics(ds), row[1], ds)
		}
	}
}

func TestAccountsRenderSlurmConfSettings(t *testing.T) {
	renderConf := func(block string) string {
		cl, ds := parseYAML(block).Normalize(slurmconfig.Environment{})
		if cl == nil {
			t.Fatal(ds)
		}
		return cl.SlurmConf()
	}
	const enforce = "AccountingStorageEnforce=associations,limits,qos,safe"
	for _, row := range [][2]string{
		{`accounting: {accounts: {a: {max_jobs: 0}}}`, enforce},
		{`partitions: {gpu: {deny_accounts: [root]}}`, enforce},
		{`accounting: {qos: {a: {priority: 1}}}`, "PriorityWeightQOS=10000"},
		{`accounting: {accounts: {a: {priority: 1}}}`, "PriorityWeightAssoc=10000"},
		{`{accounting: {accounts: {a: {max_jobs: 0}}}, slurm_conf: {AccountingStorageEnforce: safe}}`, "AccountingStorageEnforce=safe"},
		{`accounting: {cluster: {federation: grid}}`, "FederationParameters=fed_enable"},
		{`{accounting: {cluster: {federation: grid}}, slurm_conf: {FederationParameters: fed_display}}`, "FederationParameters=fed_enable,fed_display"},
		{`licenses: {a: {count: 2}, b: {count: 3, server: s}, c: {absent: true}, d: {count: 4}}`, "Licenses=a:2,d:4"},
		{`{licenses: {a: {count: 2}}, accounting: {qos: {q: {grp_tres: {license/a: 1}}}}}`, "AccountingStorageTRES=license/a,gres/gpu"},
	} {
		if conf := renderConf(row[0]); !strings.Contains(conf, "\n"+row[1]+"\n") {
			t.Errorf("%s: slurm.conf is missing %s:\n%s", row[0], row[1], conf)
		}
	}
	if renderConf(`accounting: {accounts: {a: {fairshare: 5}}, users: {ada: {accounts: {a: {}}}}}`) != renderConf(`{}`) {
		t.Error("accounts without limits change slurm.conf")
	}
}
