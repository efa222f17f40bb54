package slurmconfig_test

import (
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/instance"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func parseYAML(text string) *slurmconfig.Document {
	doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte(text)})
	return doc
}

// summarizeDiagnostics formats each diagnostic as "code path", with a ? before a warning and the path from the block.
func summarizeDiagnostics(ds slurmconfig.Diagnostics) string {
	var parts []string
	for _, d := range ds {
		text := strings.TrimSpace(string(d.Code) + " " + strings.TrimPrefix(d.Path.String(), "helm.slurm."))
		if d.Severity == slurmconfig.Warning {
			text = "?" + text
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "; ")
}

const (
	keys     = `auth: {slurm_key_secret: a, jwt_key_secret: slinky-slurm-auth-jwt}, site_cidrs: [10.9.0.0/16], `
	external = keys + `controller: {external: {host: ctl.example.org}}, accounting: {enabled: false}, `
	fixed    = `partitions: {cpu: {min_nodes: 2, max_nodes: 2}, gpu: {enabled: false}}`
	script   = `"#!/bin/sh\n"`
)

const annotated = "node_pools: {cpu: {topology_annotated: true}, gpu: {topology_annotated: true}}"

// ruleCases has a block and its expected summary in each row.
var ruleCases = [][2]string{
	// Node sets and partitions.
	{`node_sets: {a: {}}, partitions: {p: {node_sets: [a, cpu]}}`, ""},
	{`node_sets: {big: {}}, partitions: {p: {node_sets: [bgi]}}`, "unknown-reference partitions.p.node_sets.0"},
	{`partitions: {p: {node_sets: [gpu-efa]}}`, "unknown-reference partitions.p.node_sets.0"},
	{`partitions: {p: {node_sets: [cpu, cpu]}}`, "repeated partitions.p.node_sets.1"},
	{`partitions: {p: {node_sets: [cpu], max_nodes: 2}}`, "conflict partitions.p.max_nodes"},
	{`node_sets: {cpu: {}}`, "reserved-name node_sets.cpu"},
	{`node_sets: {cpu: {}}, partitions: {cpu: {node_sets: [cpu]}}`, ""},
	{`node_sets: {a: {}}`, "?no-effect node_sets.a"},
	{`node_sets: {a: {min_nodes: 4}}`, "no-effect node_sets.a"},
	{`node_sets: {a: {min_nodes: 4}}, unmanaged: {partitions: {lab: {Nodes: a}}}`, ""},
	{`partitions: {cpu-1: {}}`, "reserved-name partitions.cpu-1"},
	{`partitions: {all: {}}`, "reserved-name partitions.all"},
	{`partitions: {batch: {default: true}}`, "default-partition partitions"},
	{`partitions: {cpu: {default: false}}`, "default-partition partitions"},
	{`partitions: {cpu: {min_nodes: 9}}`, "conflict partitions.cpu.min_nodes"},
	{`partitions: {cpu: {gpus: 1}}`, "pool-mismatch partitions.cpu.gpus"},
	{`partitions: {gpu: {gpus: 0}}`, "pool-mismatch partitions.gpu.node_pool"},
	{`partitions: {cpu: {max_time: "48:00"}}`, "?misread partitions.cpu.max_time"},
	{`partitions: {cpu: {max_time: 10, default_time: 20}}`, "conflict partitions.cpu.default_time"},
	{`partitions: {cpu: {default_time: 0}}`, "blocks-jobs partitions.cpu.default_time"},
	{`partitions: {gpu: {over_subscribe: force}}`, "conflict partitions.gpu.over_subscribe"},
	{`partitions: {cpu: {update: {max_unavailable: 0}}}`, "invalid-value partitions.cpu.update.max_unavailable"},
	{`partitions: {cpu: {host_network: true}}`, "?too-many-nodes partitions.cpu.host_network"},
	{`partitions: {cpu: {options: {State: DRAIN, lln: yes}}}`, ""},
	{`partitions: {cpu: {options: {maxtime: 5}}}`, "owned-key partitions.cpu.options.maxtime"},
	{`partitions: {cpu: {options: {MinJobAge: 5}}}`, "conf-misplaced-key partitions.cpu.options.MinJobAge"},
	{`partitions: {cpu: {options: {AllowGroups: "a b"}}}`, "invalid-value partitions.cpu.options.AllowGroups.0"},
	{`partitions: {cpu: {options: {Alternate: gpu}}}`, ""},
	{`partitions: {cpu: {options: {DefMemPerCPU: 99999}}}`, "blocks-jobs partitions.cpu.options.DefMemPerCPU"},
	{`partitions: {cpu: {options: {MaxMemPerNode: 2000}}}`, ""},
	{`partitions: {cpu: {options: {DefMemPerCPU: 3000}}}, slurm_conf: {MaxMemPerNode: 2000}`, "blocks-jobs partitions.cpu.options.DefMemPerCPU"},
	{`partitions: {cpu: {options: {DefMemPerCPU: 3000, MaxMemPerCPU: 3000}}}, slurm_conf: {MaxMemPerNode: 2000}`, ""},
	{`partitions: {gpu: {options: {DefMemPerGPU: 99999}}}`, "blocks-jobs partitions.gpu.options.DefMemPerGPU"},
	{`slurm_conf: {DefMemPerGPU: 99999}`, "blocks-jobs slurm_conf.DefMemPerGPU"},
	{`slurm_conf: {DefMemPerGPU: 9999}`, ""},
	{`partitions: {cpu: {options: {MaxCPUsPerNode: 0}}}`, "blocks-jobs partitions.cpu.options.MaxCPUsPerNode"},
	{`partitions: {gpu: {options: {MaxCPUsPerSocket: 4}}}`, "blocks-jobs partitions.gpu.options.MaxCPUsPerSocket"},
	{`partitions: {cpu: {options: {MaxCPUsPerNode: 4}}, gpu: {options: {MaxCPUsPerNode: UNLIMITED}}}`, ""},
	{`partitions: {cpu: {options: {MaxMemPerNode: 2000, DefMemPerCPU: 250}}}`, ""},
	{`partitions: {cpu: {options: {State: down}}}`, "?blocks-jobs partitions.cpu.options.State"},
	{`partitions: {cpu: {options: {MinNodes: 9}}}`, "blocks-jobs partitions.cpu.options.MinNodes"},
	{`partitions: {gpu: {options: {DefCpuPerGPU: 9}}}`, "blocks-jobs partitions.gpu.options.DefCpuPerGPU"},
	{`partitions: {cpu: {options: {AllocNodes: head}}}`, "?blocks-jobs partitions.cpu.options.AllocNodes"},
	{`scripts: {task_prolog: "#!python3\n"}`, "invalid-value scripts.task_prolog"},
	{`scripts: {task_prolog: "#! /bin/sh\n"}`, ""},
	{`partitions: {cpu: {options: {AllowGroups: staff}}}`, "?blocks-jobs partitions.cpu.options.AllowGroups"},
	{`partitions: {cpu: {options: {MaxMemPerCPU: 1000}}}`, ""},
	{`partitions: {cpu: {grace_seconds: 5}}`, "?no-effect partitions.cpu.grace_seconds"},
	{`partitions: {gpu-efa: {enabled: true}}`, "?stock-image partitions.gpu-efa.efa_interfaces"},

	// Instance types and pools.
	{`partitions: {cpu: {instance_type: m7i.2xlarge, cpu: 8}}`, "instance-too-small partitions.cpu.cpu"},
	{`partitions: {cpu: {instance_type: m7i.2xlrge}}`, "unknown-instance-type partitions.cpu.instance_type"},
	{`partitions: {cpu: {instance_type: m99z.large, cpu: 1, memory: 4Gi}}`, "?unknown-instance-type partitions.cpu.instance_type"},
	{`partitions: {cpu: {instance_type: t3.large, cpu: 1, memory: 4Gi}}`, "?unknown-instance-type partitions.cpu.instance_type; ?no-matching-instance partitions.cpu.instance_type"},
	{`partitions: {cpu: {instance_type: c7g.large, arch: amd64}}`, "conflict partitions.cpu.arch"},
	{`partitions: {cpu: {capacity_reservation: cr-0123456789abcdef0}}`, "conflict partitions.cpu.capacity_reservation"},
	{`partitions: {cpu: {node_pool: cpus}}`, "unknown-reference partitions.cpu.node_pool"},
	{`partitions: {cpu: {instance_type: m7i.2xlarge, hugepages: 5Gi, arch: x86_64}}`, ""},
	{`partitions: {gpu: {instance_type: g6f.xlarge}}`, "pool-mismatch partitions.gpu.instance_type"},
	{`node_pools: {gpu: {taints: [dedicated=ml]}}`, "?pool-mismatch node_pools.gpu.taints"},
	{`node_pools: {own: {}}`, "required node_pools.own.selector"},
	{`node_pools: {cpu: {selector: {kubernetes.io/arch: arm64}}}, partitions: {cpu: {arch: arm64}}`, ""},
	{`node_pools: {cpu: {selector: {kubernetes.io/arch: arm64}}}`, "pool-mismatch partitions.cpu.node_pool"},
	{`node_pools: {cpu: {taints: ["a=b:Never"]}}`, "invalid-value node_pools.cpu.taints.0"},

	// Preemption and topology.
	{`preemption: {mode: requeue}`, "conflict preemption.mode"},
	{`preemption: {type: partition_prio}`, "required preemption.mode"},
	{`preemption: {type: partition_prio, mode: cancel}`, "?no-effect preemption.type"},
	{`preemption: {type: partition_prio, mode: cancel}, partitions: {gpu: {priority_tier: 2}}`, "?no-effect preemption.type"},
	{`preemption: {type: partition_prio, mode: cancel}, partitions: {urgent: {node_sets: [gpu], priority_tier: 2}}`, ""},
	{`health_check: {interval_seconds: 60}`, "?no-effect health_check.interval_seconds"},
	{`preemption: {type: qos, mode: cancel}, accounting: {enabled: false}`, "needs-accounting preemption.type"},
	{`partitions: {cpu: {preempt_mode: cancel}}`, "conflict partitions.cpu.preempt_mode"},
	{`preemption: {type: qos, mode: cancel}, slurm_conf: {preemptmode: requeue}`, "owned-key slurm_conf.preemptmode"},
	{`slurm_conf: {PreemptType: preempt/qos}`, "conf-conflict slurm_conf.PreemptType"},
	{`slurm_conf: {PreemptType: preempt/partition_prio, PreemptMode: REQUEUE}, partitions: {cpu: {priority_tier: 2}}`, ""},
	{`topology: {type: tree}`, "topology-not-annotated topology.type"},
	{`topology: {type: tree}, ` + annotated, ""},
	{`topology: {type: block, blocks: [planned], block_sizes: [2]}, ` + annotated, "reserved-name topology.blocks.0"},
	{`topology: {type: block, blocks: [a, b], block_sizes: [2]}, ` + annotated, "?blocks-jobs topology.blocks"},
	{`topology: {type: block, blocks: [a, b], block_sizes: [2]}, ` + annotated + ", " + fixed, ""},
	{`topology: {type: tree}, controller: {service: node-port}, unmanaged: {nodes: {a: {}, b: {Topology: "default:root:lab"}}}, ` + annotated, "topology-not-annotated unmanaged.nodes.a"},
	{`topology: {blocks: [a]}`, "conflict topology.blocks"},

	// Storage, scripts and access.
	{`storage: {scratch: fsx}`, "needs-fsx storage.scratch"},
	{`storage: {volumes: {a: {claim: a, mount_path: /home/}}}`, "mount-clash storage.volumes.a.mount_path"},
	{`storage: {volumes: {a: {claim: a, mount_path: /var/run}}}`, "mount-clash storage.volumes.a.mount_path"},
	{`storage: {volumes: {a: {claim: a, mount_path: /lib64}}}`, "mount-clash storage.volumes.a.mount_path"},
	{`storage: {volumes: {a: {claim: a, mount_path: /etc}}}`, "mount-clash storage.volumes.a.mount_path"},
	{`storage: {volumes: {a: {claim: a, mount_path: /d}, b: {claim: b, mount_path: /d, node_sets: [cpu]}}}`, "mount-clash storage.volumes.b.mount_path"},
	{`storage: {volumes: {a: {claim: a, mount_path: /d, node_sets: [gpu]}, b: {claim: b, mount_path: /d, node_sets: [cpu]}}}`, ""},
	{`dcgm: {enabled: true}, storage: {volumes: {a: {claim: gco-shared-storage, mount_path: /d}}}`, "conflict storage.volumes.a.claim"},
	{`dcgm: {enabled: true}, storage: {volumes: {a: {claim: gco-shared-storage, mount_path: /d, node_sets: [cpu]}}}`, ""},
	{`storage: {volumes: {a: {mount_path: /d}}}`, "required storage.volumes.a"},
	{`storage: {volumes: {a: {claim: a, mount_path: /d, node_sets: [cpus]}}}`, "unknown-reference storage.volumes.a.node_sets.0"},
	{`scripts: {prolog: {a: "echo hi"}}`, "invalid-value scripts.prolog.a"},
	{`scripts: {task_prolog: ` + script + `}, slurm_conf: {TaskProlog: /x}`, "owned-key slurm_conf.TaskProlog"},
	{`config_files: {slurm.conf: a=b}`, "owned-key config_files.slurm.conf"},
	{`config_files: {cgroup.conf: ConstrainCore=yes}`, "conf-unknown-key config_files.cgroup.conf"},
	{`login: {ssh: {service: load-balancer}}`, "open-to-internet login.ssh.service"},
	{`login: {ssh: {service: load-balancer}}, ignore: [{code: open-to-internet}]`, ""},
	{`login: {ssh: {service: load-balancer, allowed_cidrs: [0.0.0.0/0]}}`, "open-to-internet login.ssh.service"},
	{`login: {ssh: {service: load-balancer, allowed_cidrs: [128.0.0.0/1, 0.0.0.0/1]}}`, "open-to-internet login.ssh.service"},
	{`login: {ssh: {service: load-balancer, allowed_cidrs: [16.0.0.0/5, 32.0.0.0/5, 48.0.0.0/5]}}`, "open-to-internet login.ssh.service"},
	{`login: {ssh: {service: load-balancer, allowed_cidrs: [192.0.2.0/24, "::/0"]}}`, "open-to-internet login.ssh.service"},
	{`login: {ssh: {service: load-balancer, allowed_cidrs: ["2000::/3"]}}`, "open-to-internet login.ssh.service"},
	{`login: {ssh: {service: load-balancer, allowed_cidrs: [16.0.0.0/4, 16.0.0.0/5, 24.0.0.0/5]}}`, ""},
	{`login: {ssh: {service: load-balancer, allowed_cidrs: [10.0.0.0/8, 18.0.0.0/8, 224.0.0.0/3, "2001:db8::/32", "fc00::/7"]}}`, ""},
	{`login: {ssh: {service: internal-load-balancer, allowed_cidrs: [0.0.0.0/0]}}`, ""},
	{`identity: {sssd_secret: directory}`, "shared-home identity.sssd_secret"},
	{`identity: {sssd_secret: directory}, ignore: [{code: shared-home}]`, ""},
	{`slurmdbd_conf: {PurgeJobAfter: 12month, ArchiveJobs: "yes"}`, "no-effect slurmdbd_conf.ArchiveJobs"},
	{`slurmdbd_conf: {PurgeJobAfter: 12month, ArchiveJobs: "yes"}, ignore: [{code: no-effect}]`, ""},
	{`slurm_conf: {JobCompType: jobcomp/mysql, JobCompHost: db, JobCompPass: hunter2}`, "exposed-secret slurm_conf.JobCompPass"},
	{`slurm_conf: {JobCompType: jobcomp/mysql, JobCompHost: db, JobCompPass: hunter2}, ignore: [{code: exposed-secret}]`, ""},
	{`config_files: {sssd.conf: "ldap_default_authtok = hunter2"}`, "?no-effect config_files.sssd.conf; exposed-secret config_files.sssd.conf"},
	{`config_files: {slurm.key: hunter2}`, "owned-key config_files.slurm.key"},
	{`scripts: {epilog: {notify: "#!/bin/sh\ncurl -u me:hunter2 h\n"}}`, "exposed-secret scripts.epilog.notify"},
	{`health_check: {script: "#!/bin/sh\nTOKEN=hunter2\n"}`, "exposed-secret health_check.script"},
	{`login: {ssh: {allowed_cidrs: [10.0.0.0/8]}}`, "conflict login.ssh.allowed_cidrs"},
	{`login: {ssh: {public_keys: [hunter2]}}`, "invalid-value login.ssh.public_keys.0"},

	// The generated conf.
	{`slurm_conf: {OverSubscribe: FORCE}`, "conf-misplaced-key slurm_conf.OverSubscribe"},
	{`slurm_conf: {SelectType: select/linear}`, "conf-conflict slurm_conf.SelectType"},
	{`slurm_conf: {AccountingStorageTRES: gres/gpu}, accounting: {enabled: false}`, "conf-conflict slurm_conf.AccountingStorageTRES"},
	{`slurm_conf: {PriorityWeightTRES: gres/gpu=10}`, ""},
	{`slurm_conf: {SchedulerParameters: [bf_contnue]}`, "?conf-unknown-value slurm_conf.SchedulerParameters"},
	{`slurm_conf: {MpiDefault: pmiks}`, "conf-unknown-value slurm_conf.MpiDefault"},
	{`slurm_conf: {ReturnToService: 1}`, "blocks-jobs slurm_conf.ReturnToService"},
	{`slurm_conf: {MetricsAuthUsers: root}`, "needs-metrics slurm_conf.MetricsAuthUsers"},
	{`slurm_conf: {AuthAltParameters: jwks=/etc/slurm/Keys.json}`, "invalid-value slurm_conf.AuthAltParameters"},
	{`slurm_conf: {AuthAltParameters: jwt_key=/k}`, "owned-key slurm_conf.AuthAltParameters"},
	{`slurm_conf: {SlurmctldParameters: "a, b"}`, "invalid-value slurm_conf.SlurmctldParameters"},
	{`slurm_conf: {DebugFlags: []}`, "invalid-value slurm_conf.DebugFlags"},
	{`slurm_conf: {MailDomain: '"a b" c'}`, "invalid-value slurm_conf.MailDomain"},
	{`slurm_conf: {DefMemPerCPU: 5000}`, "?blocks-jobs slurm_conf.DefMemPerCPU"},
	{`slurmdbd_conf: {PurgeJobAfter: 1year}`, "conf-bad-value slurmdbd_conf.PurgeJobAfter"},
	{`slurmdbd_conf: {PurgeJobAfter: 1month}, accounting: {enabled: false}`, "?no-effect slurmdbd_conf"},

	// Hybrid.
	{external + fixed, ""},
	{external + `partitions: {cpu: {min_nodes: 2, max_nodes: 2, default: false, options: {LLN: yes}}, gpu: {enabled: false}}`, ""},
	{external + `partitions: {gpu: {enabled: false}}`, "external-controller partitions.cpu.min_nodes"},
	{external + fixed + `, cluster_name: gco-slurm`, "external-controller cluster_name"},
	{external + fixed + `, slurm_conf: {Nonsense: 1}`, "external-controller slurm_conf"},
	{keys + fixed + `, controller: {external: {host: ctl.example.org}}`, "external-controller accounting.enabled"},
	{`accounting: {slurmdbd: {host: dbd.example.org}}`, "required auth.slurm_key_secret; required auth.jwt_key_secret"},
	{`site_cidrs: [10.9.0.0/16], controller: {service: node-port}, unmanaged: {nodes: {"lab[1-4]": {CPUs: 8}}, partitions: {lab: {Nodes: ["lab[1-4]", cpu]}}}, ` + fixed, ""},
	{`site_cidrs: [10.9.0.0/16], unmanaged: {partitions: {lab: {Nodes: cpu}}}`, "blocks-jobs unmanaged.partitions.lab.Nodes"},
	{`controller: {external: {port: 7000}}`, "?no-effect controller.external.port"},
	{`site_cidrs: [10.9.0.0/16], unmanaged: {nodes: {lab: {}}}`, "?blocks-jobs unmanaged.nodes"},
	{`site_cidrs: [10.9.0.0/16], unmanaged: {partitions: {lab: {Nodes: nowhere}}}`, "conf-undefined-name unmanaged.partitions.lab.Nodes"},
	{`site_cidrs: [10.9.0.0/16], unmanaged: {partitions: {cpu: {Nodes: cpu}}}, ` + fixed, "conf-duplicate-name unmanaged.partitions.cpu"},
	{`site_cidrs: [10.9.0.0/16], controller: {service: node-port}, unmanaged: {nodes: {"cpu-[1-2]": {}}}`, "reserved-name unmanaged.nodes.cpu-[1-2]"},
	{`site_cidrs: [10.9.0.0/16], controller: {service: node-port}, unmanaged: {nodes: {lab: {Features: "a,gpu"}}}`, "conflict unmanaged.nodes.lab.Features"},
	{`site_cidrs: [10.9.0.0/16], controller: {service: node-port}, unmanaged: {nodes: {"n[1-60000]": {}, "m[1-60000]": {}}}`, "too-many-nodes unmanaged.nodes"},

	// Ignore lists.
	{`slurm_conf: {KeyOfNextYear: 1}, ignore: [{code: conf-unknown-key, path: slurm_conf.KeyOfNextYear}]`, ""},
	{`slurm_conf: {KeyOfNextYear: 1}, ignore: [{code: conf-unknown-key, path: slurm_conf.Other}]`, "conf-unknown-key slurm_conf.KeyOfNextYear"},
	{`cluster_name: HPC, ignore: [{code: misread}]`, ""},
	{`restapi: {replicas: 0}, ignore: [{code: out-of-range}]`, "out-of-range restapi.replicas"},
	{`ignore: [{code: misraed}]`, "unknown-choice ignore.0.code"},
}

func TestRules(t *testing.T) {
	for _, row := range ruleCases {
		c, ds := parseYAML("{enabled: true, " + row[0] + "}").Resolve(slurmconfig.Environment{})
		if got := summarizeDiagnostics(ds); got != row[1] || (c == nil) != ds.HasErrors() {
			t.Errorf("%s\n got %q\nexpected %q\n%v", row[0], got, row[1], ds)
		}
	}
}

func TestEnvironmentFromCDKContext(t *testing.T) {
	const regions = `deployment_regions: {regional: [us-east-1, eu-west-1]}, fsx_lustre: {enabled: true}, fsx_lustre_regions: {eu-west-1: {enabled: false}}, `
	for _, row := range []struct {
		context  string
		env      slurmconfig.Environment
		expected string
	}{
		{context: `cluster_observability: {enabled: false}`, expected: "?needs-observability partitions"},
		{context: `cluster_observability: {enabled: false}`, env: slurmconfig.Environment{ForceEnabled: true}, expected: "needs-observability partitions"},
		{context: `cluster_observability: {enabled: false}`, env: slurmconfig.Environment{Observability: slurmconfig.On}},
		{context: `helm_enabled_overrides: [slurm], helm: {slurm: {metrics: {enabled: false}}}`, expected: "needs-metrics metrics.enabled"},
		{context: `helm_enabled_overrides: slrum`, expected: "unknown-choice helm_enabled_overrides"},
		{context: `cluster_observability: {enabled: 3}`, expected: "wrong-type cluster_observability.enabled"},
		{context: regions + `helm: {slurm: {storage: {scratch: fsx}}}`, expected: "needs-fsx storage.scratch"},
		{context: regions + `feature_enabled_overrides: fsx_lustre, helm: {slurm: {storage: {scratch: fsx}}}`},
		{context: regions + `a: b`, env: slurmconfig.Environment{Region: "us-west-1"}, expected: "?region deployment_regions.regional"},
		{context: `resource_quota: {max_cpu: lots}`, expected: "invalid-value resource_quota.max_cpu"},
		{context: `resource_quota: {container_max_gpu: "8.0"}`, expected: "invalid-value resource_quota.container_max_gpu"},
		{context: `resource_quota: {max_gpu: 1k, container_max_gpu: 1000}`, expected: "invalid-value resource_quota.container_max_gpu"},
		{context: `kubernetes_version: latest`, expected: "invalid-value kubernetes_version"},
		{context: `helm: {Slurm: {enabled: true}}`, expected: "unknown-key helm.Slurm"},
	} {
		if _, ds := parseYAML("context: {" + row.context + "}").Resolve(row.env); summarizeDiagnostics(ds) != row.expected {
			t.Errorf("%s\n got %q\nexpected %q", row.context, summarizeDiagnostics(ds), row.expected)
		}
	}

	doc := parseYAML("context: {" + regions + "}")
	if _, ds := doc.Normalize(slurmconfig.Environment{}); summarizeDiagnostics(ds) != "region storage.scratch" {
		t.Errorf("rendering without a region: %v", ds)
	}
	for region, expected := range map[string]slurmconfig.ScratchBackend{"us-east-1": slurmconfig.ScratchFSx, "eu-west-1": slurmconfig.ScratchNone} {
		if cl, _ := doc.Normalize(slurmconfig.Environment{Region: region}); cl.Config.ScratchBackend(cl.Environment) != expected {
			t.Errorf("%s: expected scratch %s", region, expected)
		}
	}
}

func TestInstanceTypeOverridesBuiltInDefaults(t *testing.T) {
	for instanceType, expected := range map[string]slurmconfig.Machine{
		"m7i.2xlarge": {NodePool: "cpu", CPU: "6", Memory: "27Gi", Arch: "amd64"},
		"c7g.4xlarge": {NodePool: "cpu", CPU: "15", Memory: "25Gi", Arch: "arm64"},
		"P5.48xlarge": {NodePool: "gpu-efa", CPU: "190", Memory: "1854Gi", Arch: "amd64", GPUs: 8, EFAInterfaces: 32},
	} {
		c, ds := parseYAML("partitions: {gpu: {instance_type: " + instanceType + "}}").Resolve(slurmconfig.Environment{})
		if c == nil {
			t.Fatal(ds.Err())
		}
		m := c.Partitions[1].Machine
		if m.NodePool != expected.NodePool || m.CPU != expected.CPU || m.Memory != expected.Memory || m.Arch != expected.Arch || m.GPUs != expected.GPUs || m.EFAInterfaces != expected.EFAInterfaces {
			t.Errorf("%s: got %+v", instanceType, m)
		}
	}
}

func TestValidateChecksConfigBuiltInGo(t *testing.T) {
	c := slurmconfig.Default()
	c.RestAPI.Replicas, c.Storage.Home = 0, "nfs"
	c.Partitions = append(c.Partitions, slurmconfig.Partition{Name: "bare"})
	ds := slurmconfig.Validate(c, slurmconfig.Environment{})
	for _, expected := range []string{"out-of-range restapi.replicas", "unknown-choice storage.home", "partitions.bare"} {
		if !strings.Contains(summarizeDiagnostics(ds), expected) {
			t.Errorf("expected %q in %q", expected, summarizeDiagnostics(ds))
		}
	}
	if !slurmconfig.Validate(nil, slurmconfig.Environment{}).HasErrors() || !slurmconfig.Validate(&slurmconfig.Config{}, slurmconfig.Environment{}).HasErrors() {
		t.Error("a nil or zero Config passes")
	}
}

// Resolve checks only the fields that a file writes, so those that an instance type fills must always be valid.
func TestEveryInstanceTypeFillsValidSizes(t *testing.T) {
	for _, known := range instance.All() {
		name := known.Name
		if c, _ := resolve("a.yaml", "partitions: {p: {instance_type: "+name+"}}"); c != nil {
			if err := slurmconfig.Validate(c, slurmconfig.Environment{}).Err(); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestOnlyAMistypedInstanceTypeGetsASuggestion(t *testing.T) {
	for name, expected := range map[string]string{
		"m7i.2xlrge": "m7i.2xlarge", "m7j.2xlarge": "m7a.2xlarge", "mi7.2xlarge": "m7i.2xlarge", "ml.g5.xlrge": "ml.g5.xlarge",
		"t3.large": "", "i4i.2xlarge": "", "m4.large": "",
	} {
		if _, ds := resolve("a.yaml", "partitions: {p: {instance_type: "+name+"}}"); len(ds) != 1 || ds[0].Suggestion != expected {
			t.Errorf("%s: %v; expected the suggestion %q", name, ds, expected)
		}
	}
}

func TestUnknownKeyHidesNoUnrelatedError(t *testing.T) {
	for _, typo := range []string{
		"partitions: {gpu-efa: {max_tim: 2}}", "accounting: {backup: {retention_day: 2}}", "login: {replica: 2}", "autoscaling: {cooldown_second: 60}",
		"controller: {state_storage_siz: 2Gi}", "node_pools: {gpu-efa: {limit: {}}}", "preemption: {exempt_tme: 5}",
	} {
		overlay, _ := slurmconfig.Parse(slurmconfig.File{Name: "overlay.yaml", Data: []byte(typo)})
		for _, row := range ruleCases {
			if row[1] == "" || strings.Contains(row[1], "?") || strings.Contains(row[0], "gpu-efa") {
				continue
			}
			_, ds := slurmconfig.Merge(parseYAML("{enabled: true, "+row[0]+"}"), overlay).Resolve(slurmconfig.Environment{})
			if !strings.Contains(summarizeDiagnostics(ds), row[1]) {
				t.Errorf("%s hides %s in %s", typo, row[1], row[0])
			}
		}
	}
}
