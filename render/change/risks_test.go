package change_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/render/change"
)

// TestRiskDirections applies each edit and its reverse, so that a rule cannot pass by flagging both directions.
func TestRiskDirections(t *testing.T) {
	const (
		harmless, restarts, replaces = change.Harmless, change.RestartsController, change.ReplacesWorkers
		needsStep, dangerous         = change.NeedsStep, change.Dangerous

		publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
		users     = "accounting: {qos: {a: {}, b: {}}, accounts: {p: {max_jobs: 5}, q: {}, r: {}}, users: {u: {accounts: {p: {}}}}}"
		tiers     = "partitions: {u: {node_sets: [cpu], priority_tier: 10}}"
		preempts  = "{preemption: {type: partition_prio, mode: requeue}, " + tiers + "}"
		byQOS     = "{preemption: {type: qos, mode: requeue}, accounting: {qos: {high: {preempt: [low]}, low: {}, other: {}}}}"
		unsafe    = "{slurm_conf: {AccountingStorageEnforce: limits}, accounting: {qos: {a: {}}, accounts: {p: {grp_wall: 600}, q: {}}}}"
		lab       = "unmanaged: {partitions: {lab: {Nodes: 'lab[1-2]'}}}"
		volume    = "storage: {volumes: {data: {claim: data, mount_path: /data}}}"
	)
	formatSSH := func(service, cidrs string) string {
		return fmt.Sprintf("{login: {ssh: {service: %s, allowed_cidrs: [%s]}}, ignore: [{code: open-to-internet}]}", service, cidrs)
	}
	formatReservation := func(keys string) string { return "reservations: {r: {users: [root], " + keys + "}}" }
	const start = `nodes: "cpu-0", start_time: "2030-01-01T00:00:00", `
	for _, tc := range []struct {
		base, before, after string
		// key is the path of the most severe change in the forward direction.
		key              string
		forward, reverse change.Class
	}{
		// Running jobs.
		{"", formatReservation(start + `end_time: "2035-01-01T00:00:00"`), formatReservation(start + `end_time: "2030-01-08T13:00:00"`), "reservations.r.end_time", dangerous, harmless},
		{"", formatReservation(start + "duration: 120"), formatReservation(start + "duration: 60"), "reservations.r.duration", dangerous, harmless},
		{"", formatReservation(start + "duration: 60"), formatReservation(start + `end_time: "2030-01-01T01:00:00"`), "reservations.r.end_time", harmless, harmless},
		{"", formatReservation("nodes: cpu-0, start_time: now, duration: 120"), formatReservation("nodes: cpu-0, start_time: now, duration: 60"), "reservations.r.duration", dangerous, harmless},
		{"", formatReservation(start + "duration: 60, flags: [flex]"), formatReservation(start + "duration: 60"), "reservations.r.flags", needsStep, needsStep},
		{formatReservation(start + "duration: 60, flags: [daily]"), "", `reservations: {r: {start_time: "2030-01-01T03:00:00"}}`, "reservations.r.start_time", dangerous, dangerous},
		{formatReservation(start + "duration: 60, flags: [daily]"), "", `reservations: {r: {start_time: "2030-01-05T00:00:00"}}`, "reservations.r.start_time", needsStep, needsStep},
		{tiers, "", "preemption: {type: partition_prio, mode: cancel}", "preemption.mode", dangerous, restarts},
		{tiers, "", "preemption: {type: partition_prio, mode: suspend}", "preemption.type", restarts, restarts},
		{tiers, "", "slurm_conf: {PreemptType: preempt/partition_prio, PreemptMode: REQUEUE}", "slurm_conf.PreemptType", dangerous, restarts},
		{preempts, "", "preemption: {mode: cancel}", "preemption.mode", dangerous, restarts},
		{preempts, "partitions: {cpu: {preempt_mode: off}}", "", "partitions.cpu.preempt_mode", dangerous, restarts},
		{preempts, "", "partitions: {u: {priority_tier: 20}}", "partitions.u.priority_tier", restarts, restarts},
		{preempts, "", "partitions: {cpu: {priority_tier: 20}}", "partitions.cpu.priority_tier", dangerous, dangerous},
		{preempts, "", "partitions: {gpu: {priority_tier: 20}}", "partitions.gpu.priority_tier", restarts, restarts},
		{preempts, "", "partitions: {u: {node_sets: [cpu, gpu]}}", "partitions.u.node_sets", dangerous, restarts},
		{preempts, "preemption: {exempt_time: 60}", "", "preemption.exempt_time", dangerous, restarts},
		{byQOS, "", "accounting: {qos: {high: {preempt: [low, other]}}}", "accounting.qos.high.preempt", dangerous, harmless},
		{byQOS, "", "accounting: {qos: {top: {preempt: [normal]}}}", "accounting.qos.top", dangerous, needsStep},
		{byQOS, "", "accounting: {qos: {low: {preempt_mode: cancel}}}", "accounting.qos.low.preempt_mode", dangerous, harmless},
		{byQOS, "accounting: {qos: {low: {preempt_exempt_time: 60}}}", "", "accounting.qos.low.preempt_exempt_time", dangerous, harmless},
		{"", "slurm_conf: {OverTimeLimit: UNLIMITED}", "", "slurm_conf.OverTimeLimit", dangerous, restarts},
		{"slurm_conf: {OverTimeLimit: 60}", "", "partitions: {cpu: {options: {OverTimeLimit: 5}}}", "partitions.cpu.options.OverTimeLimit", dangerous, restarts},
		{"", "slurm_conf: {ResvOverRun: 60}", "slurm_conf: {resvoverrun: 5}", "slurm_conf.ResvOverRun", dangerous, restarts},
		{"", "", "slurm_conf: {InactiveLimit: 600}", "slurm_conf.InactiveLimit", dangerous, restarts},
		{"", "", "slurm_conf: {SlurmdTimeout: 60}", "slurm_conf.SlurmdTimeout", dangerous, restarts},
		{"", "slurm_conf: {SlurmdTimeout: 0}", "", "slurm_conf.SlurmdTimeout", dangerous, restarts},
		{"", "", "slurm_conf: {RequeueExit: 42}", "slurm_conf.RequeueExit", dangerous, restarts},
		{"", "", "partitions: {gpu: {gpus: 0, node_pool: cpu}}", "partitions.gpu.gpus", needsStep, needsStep},
		{lab, "unmanaged: {nodes: {'lab[1-2]': {CPUs: 4}}}", "unmanaged: {nodes: {'lab[1-2]': {CPUs: 2}}}", "unmanaged.nodes.lab[1-2].CPUs", dangerous, dangerous},
		{lab, "unmanaged: {nodes: {'lab[1-2]': {CPUs: 4}}}", "unmanaged: {nodes: {'lab[1-3]': {CPUs: 2}}}", "unmanaged.nodes.lab[1-2]", dangerous, dangerous},
		{lab, "unmanaged: {nodes: {'lab[1-2]': {CPUs: 4}}}", "unmanaged: {nodes: {'lab[1-2]': {CPUs: 4, Weight: 3}}}", "unmanaged.nodes.lab[1-2].Weight", restarts, restarts},
		{unsafe, "slurm_conf: {AccountingStorageEnforce: safe}", "", "slurm_conf.AccountingStorageEnforce", dangerous, restarts},
		{unsafe, "", "accounting: {accounts: {q: {parent: p}}}", "accounting.accounts.q.parent", dangerous, harmless},
		{unsafe, "", "accounting: {qos: {a: {usage_factor: 2}}}", "accounting.qos.a.usage_factor", dangerous, harmless},

		// Data and backups.
		{"", "", "slurm_version: '26.05'", "slurm_version", change.Refused, needsStep},
		{"", "image_tag: 26.11.2-ubuntu26.04", "image_tag: 26.05.5-ubuntu24.04", "image_tag", change.Refused, needsStep},
		{"", "image_tag: 26.11.2-ubuntu26.04", "", "image_tag", replaces, replaces},
		{"", "", "slurm_version: '26.11'", "slurm_version", harmless, harmless},
		{"auth: {slurm_key_secret: a, jwt_key_secret: b}", "", "accounting: {slurmdbd: {host: dbd.example.com}}", "accounting.slurmdbd.host", change.Refused, dangerous},
		{hybridBlock, "", "slurm_version: '26.11'", "slurm_version", needsStep, replaces},
		{"", "slurmdbd_conf: {PurgeJobAfter: never}", "", "slurmdbd_conf.PurgeJobAfter", dangerous, harmless},
		{"", "", "slurmdbd_conf: {PurgeJobAfter: 100months}", "slurmdbd_conf.PurgeJobAfter", harmless, dangerous},
		{"", "", "accounting: {backup: {enabled: false}}", "accounting.backup.enabled", dangerous, harmless},
		{"", "", "accounting: {backup: {retention_days: 7}}", "accounting.backup.retention_days", dangerous, harmless},
		{"", "", "slurm_conf: {PriorityUsageResetPeriod: monthly}", "slurm_conf.PriorityUsageResetPeriod", dangerous, restarts},
		{"slurm_conf: {AccountingStorageEnforce: limits}", "", "slurm_conf: {AccountingStorageEnforce: [limits, nosteps]}", "slurm_conf.AccountingStorageEnforce", dangerous, restarts},

		// Wider access.
		{"", "", formatSSH("internal-load-balancer", "10.0.0.0/8"), "login.ssh.service", dangerous, harmless},
		{"", formatSSH("internal-load-balancer", "10.0.0.0/8"), formatSSH("load-balancer", "0.0.0.0/0"), "login.ssh.service", dangerous, harmless},
		{"", formatSSH("load-balancer", "192.0.2.0/25"), formatSSH("load-balancer", "192.0.2.0/24"), "login.ssh.allowed_cidrs", dangerous, harmless},
		{"", formatSSH("load-balancer", "192.0.2.0/24"), formatSSH("load-balancer", "192.0.2.0/24, '2001:db8::/64'"), "login.ssh.allowed_cidrs", dangerous, harmless},
		{"", formatSSH("load-balancer", "192.0.2.128/25, 192.0.2.0/25"), formatSSH("load-balancer", "192.0.2.0/24"), "login.ssh.allowed_cidrs", harmless, harmless},
		{"", formatSSH("internal-load-balancer", "10.1.0.0/16"), formatSSH("internal-load-balancer", ""), "login.ssh.allowed_cidrs", dangerous, harmless},
		{formatSSH("load-balancer", "192.0.2.0/24"), "login: {enabled: false}", "", "login.enabled", dangerous, harmless},
		{"", "", "login: {ssh: {public_keys: ['" + publicKey + "']}}", "login.ssh.public_keys", dangerous, harmless},
		{"", "login: {ssh: {public_keys: ['" + publicKey + " a']}}", "login: {ssh: {public_keys: ['" + publicKey + " b']}}", "login.ssh.public_keys", harmless, harmless},
		{"storage: {home: none}", "", "identity: {sssd_secret: ldap}", "identity.sssd_secret", dangerous, harmless},
		{formatSSH("internal-load-balancer", ""), "", "login: {ssh: {service_annotations: {service.beta.kubernetes.io/aws-load-balancer-subnets: subnet-1}}}", "login.ssh.service_annotations", dangerous, dangerous},
		{formatSSH("internal-load-balancer", ""), "", "login: {ssh: {service_annotations: {team: hpc}}}", "login.ssh.service_annotations", harmless, harmless},
		{"controller: {service: node-port}", "site_cidrs: [192.0.2.0/25]", "site_cidrs: [192.0.2.0/24]", "site_cidrs", dangerous, harmless},
		{"", "partitions: {cpu: {options: {SelectTypeParameters: CR_Core_Memory}}}", "partitions: {cpu: {options: {SelectTypeParameters: CR_Core}}}", "partitions.cpu.options.SelectTypeParameters", dangerous, restarts},
		{"", "", "controller: {service: node-port}", "controller.service", dangerous, harmless},
		{"", "", "partitions: {cpu: {host_network: true}}", "partitions.cpu.host_network", dangerous, needsStep},
		{users, "", "accounting: {users: {u: {admin_level: operator}}}", "accounting.users.u.admin_level", dangerous, harmless},
		{users, "", "accounting: {users: {v: {accounts: {p: {}}, admin_level: administrator}}}", "accounting.users.v", dangerous, needsStep},
		{users, "partitions: {cpu: {allow_accounts: [p]}}", "", "partitions.cpu.allow_accounts", dangerous, restarts},
		{users, "partitions: {cpu: {allow_qos: [normal]}}", "partitions: {cpu: {allow_qos: [normal, a]}}", "partitions.cpu.allow_qos", dangerous, restarts},
		{users, "partitions: {cpu: {deny_accounts: [q, r]}}", "partitions: {cpu: {deny_accounts: [q]}}", "partitions.cpu.deny_accounts", dangerous, restarts},
		{users, "partitions: {cpu: {allow_accounts: [p]}}", "{partitions: {cpu: {allow_accounts: [p]}}, accounting: {accounts: {q: {parent: p}}}}", "accounting.accounts.q.parent", dangerous, harmless},
		{users, "partitions: {gpu: {allow_accounts: [p]}, x: {node_sets: [cpu]}}", "partitions: {gpu: {allow_accounts: [p]}, x: {node_sets: [cpu, gpu]}}", "partitions.x.node_sets", dangerous, restarts},
		{"", "partitions: {cpu: {options: {RootOnly: 'YES'}}}", "", "partitions.cpu.options.RootOnly", dangerous, restarts},
		{"accounting: {accounts: {p: {}}, users: {u: {accounts: {p: {}}}}}", "accounting: {accounts: {p: {max_jobs: 5}}}", "", "accounting.accounts.p.max_jobs", dangerous, needsStep},
		{"", "slurm_conf: {PrivateData: [jobs, usage]}", "slurm_conf: {PrivateData: jobs}", "slurm_conf.PrivateData", dangerous, restarts},
		{"", "slurmdbd_conf: {PrivateData: jobs}", "", "slurmdbd_conf.PrivateData", dangerous, harmless},
		{"", "", "slurm_conf: {TaskPlugin: affinity}", "slurm_conf.TaskPlugin", dangerous, restarts},
		{"", "", "slurm_conf: {TaskPlugin: [affinity, cgroup]}", "slurm_conf.TaskPlugin", restarts, restarts},
		{"", "", `config_files: {cgroup.conf: "constraindevices=no\n"}`, "config_files.cgroup.conf", dangerous, restarts},
		{volume, "storage: {volumes: {data: {read_only: true}}}", "", "storage.volumes.data.read_only", dangerous, replaces},
		{volume, "storage: {volumes: {data: {node_sets: [gpu]}}}", "", "storage.volumes.data.node_sets", dangerous, replaces},
		{volume, "storage: {volumes: {data: {sub_path: a/b}}}", "storage: {volumes: {data: {sub_path: a}}}", "storage.volumes.data.sub_path", dangerous, replaces},

		{"", "", "storage: {volumes: {keys: {secret: keys, mount_path: /keys}}}", "storage.volumes.keys", dangerous, replaces},
		{"storage: {volumes: {h: {mount_path: /h}}}", "storage: {volumes: {h: {host_path: /mnt/a}}}", "storage: {volumes: {h: {host_path: /mnt}}}", "storage.volumes.h.host_path", dangerous, replaces},
		{"", "", "pod_templates: {workers: {spec: {serviceAccountName: admin}}}", "pod_templates.workers", dangerous, replaces},
		{"", "", "pod_templates: {login: {spec: {containers: [{name: login, securityContext: {capabilities: {add: [SYS_ADMIN]}}}]}}}", "pod_templates.login", dangerous, harmless},
		{"", "", "partitions: {cpu: {pod_template: {metadata: {labels: {team: hpc}}}}}", "partitions.cpu.pod_template", replaces, replaces},
		{"", "", "login: {ssh: {sshd_config: {PermitEmptyPasswords: 'yes'}}}", "login.ssh.sshd_config.PermitEmptyPasswords", dangerous, harmless},
		{"", "login: {ssh: {sshd_config: {AllowUsers: a}}}", "login: {ssh: {sshd_config: {AllowUsers: a b}}}", "login.ssh.sshd_config.AllowUsers", dangerous, harmless},
		{"", "", "login: {ssh: {sshd_config: {ClientAliveInterval: 60}}}", "login.ssh.sshd_config.ClientAliveInterval", harmless, harmless},
		{"", "", "extra_objects: [{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: NodePort, ports: [{port: 22}]}}]", "extra_objects", dangerous, harmless},
		{"", "", "extra_objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]", "extra_objects", harmless, harmless},
		{"", "extra_objects: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}}]", "", "extra_objects", dangerous, harmless},

		// Access that remains, and jobs that cannot start.
		{users, "accounting: {users: {v: {accounts: {p: {}}}}}", "", "accounting.users.v", needsStep, harmless},
		{users, "accounting: {users: {u: {accounts: {q: {}}}}}", "", "accounting.users.u.accounts.q", needsStep, harmless},
		{users, "accounting: {accounts: {s: {}}}", "", "accounting.accounts.s", needsStep, harmless},
		{users, "accounting: {accounts: {s: {}}}", "accounting: {external_accounts: [s]}", "accounting.accounts.s", harmless, harmless},
		{users, "accounting: {users: {v: {absent: true}}}", "", "accounting.users.v", harmless, needsStep},
		{"", formatReservation(start + "duration: 60"), "", "reservations.r", needsStep, harmless},
		{formatReservation(start + "duration: 60"), "reservations: {r: {users: [root, slurm]}}", "", "reservations.r.users", needsStep, harmless},
		{"", "", formatReservation("nodes: ALL, flags: [maint], start_time: now, duration: UNLIMITED"), "reservations.r", needsStep, needsStep},
		{users, "", "accounting: {accounts: {p: {max_jobs: 0}}}", "accounting.accounts.p.max_jobs", needsStep, harmless},
		{users, "", "accounting: {qos: {normal: {max_tres_per_user: {cpu: 0}}}}", "accounting.qos.normal.max_tres_per_user.cpu", needsStep, harmless},
		{users, "", "accounting: {accounts: {p: {max_jobs: 1}}}", "accounting.accounts.p.max_jobs", harmless, harmless},
	} {
		t.Run(tc.key, func(t *testing.T) {
			t.Parallel()
			listLayers := func(edit string) []string { return []string{enabledBlock, cmp.Or(tc.base, "{}"), cmp.Or(edit, "{}")} }
			forward, reverse := compareLayers(t, listLayers(tc.before), listLayers(tc.after)), compareLayers(t, listLayers(tc.after), listLayers(tc.before))
			if forward.Class != tc.forward || !strings.Contains(summarizeChanges(forward), string(tc.forward)+" "+tc.key) {
				t.Errorf("%s -> %s: actual %s, expected %s at %s", tc.before, tc.after, summarizeChanges(forward), tc.forward, tc.key)
			}
			if reverse.Class != tc.reverse {
				t.Errorf("%s -> %s: actual %s, expected %s", tc.after, tc.before, summarizeChanges(reverse), tc.reverse)
			}
		})
	}
}
