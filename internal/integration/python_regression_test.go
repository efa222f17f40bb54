package integration

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// regressions has the expected result for each defect of the Python module; docs/migration.md describes them.
var regressions = []struct {
	id, block, context string
	expected           string // the diagnostics
	includes, excludes string // in slurm.conf or the values
}{
	{id: "acct-off-gpu", block: `accounting: {enabled: false}`, includes: "GresTypes=gpu", excludes: "AccountingStorageTRES"},
	{id: "memory-floor", block: `partitions: {cpu: {memory: 1Gi}}`, includes: "Nodes=cpu DefMemPerCPU=64 "},
	{id: "partition-default", block: `partitions: {default: {}}`, expected: "error reserved-name partitions.default"},
	{id: "feature-is-partition", block: `partitions: {cpu: {features: [gpu]}}`, expected: "error conflict partitions.cpu.features.0"},
	{id: "owned-key-case", block: `slurm_conf: {clustername: other}`, expected: "error owned-key slurm_conf.clustername"},
	{id: "owned-key-case", block: `slurmdbd_conf: {storagehost: x}`, expected: "error owned-key slurmdbd_conf.storagehost"},
	{id: "key-case-dup", block: `slurm_conf: {MINJOBAGE: 30}`, includes: "\nMINJOBAGE=30\n", excludes: "MinJobAge"},
	{id: "key-case-dup", block: `slurm_conf: {MaxJobCount: 100, maxjobcount: 200}`, expected: "error repeated slurm_conf.maxjobcount"},
	{id: "conf-space", block: `slurm_conf: {RebootProgram: /sbin/shutdown -r now}`, includes: "\nRebootProgram=\"/sbin/shutdown -r now\"\n"},
	{id: "conf-space", block: `slurm_conf: {RebootProgram: '"/sbin/shutdown -r now"'}`, includes: "\nRebootProgram=\"/sbin/shutdown -r now\"\n"},
	{id: "conf-semicolon", block: `slurm_conf: {MailDomain: "a;ClusterName=other"}`, includes: "\nMailDomain=a;ClusterName=other\n", excludes: "extraConfMap:\n    MailDomain"},
	{id: "conf-hash", block: `slurm_conf: {MailDomain: "a#b"}`, includes: "\nMailDomain=a\\#b\n"},
	{id: "conf-backslash", block: `slurm_conf: {MailDomain: 'a\'}`, expected: "error invalid-value slurm_conf.MailDomain.0"},
	{id: "conf-cr", block: `slurm_conf: {MailDomain: "a\rb"}`, expected: "error invalid-value slurm_conf.MailDomain.0"},
	{id: "conf-float", block: `slurm_conf: {MaxJobCount: 50000.0}`, includes: "\nMaxJobCount=50000\n"},
	{id: "conf-unknown-key", block: `slurm_conf: {MaxJobCout: 1}`, expected: "error conf-unknown-key slurm_conf.MaxJobCout"},
	{id: "conf-bad-value", block: `slurm_conf: {DebugFlags: [Gres, 0.5]}`, expected: "error conf-unknown-value slurm_conf.DebugFlags"},
	{id: "quota-unreadable", context: `resource_quota: {max_cpu: lots}`, expected: "error invalid-value resource_quota.max_cpu"},
	{id: "conf-drops-gpu", block: `slurm_conf: {GresTypes: shard}`, includes: "\nGresTypes=gpu,shard\n"},
	{id: "conf-drops-gpu", block: `slurm_conf: {AccountingStorageTRES: license/ansys}`, includes: "\nAccountingStorageTRES=gres/gpu,license/ansys\n"},
	{id: "conf-drops-comment", block: `slurm_conf: {AccountingStoreFlags: job_script}`, includes: "\nAccountingStoreFlags=job_comment,job_script\n"},
	{id: "regex-newline", block: `partitions: {"batch\n": {}}`, expected: `error invalid-name partitions."batch\n"`},
	{id: "regex-newline", block: `partitions: {cpu: {features: ["a\n"]}}`, expected: "error invalid-value partitions.cpu.features.0"},
	{id: "regex-newline", block: `slurm_conf: {"MaxJobCount\n": 1}`, expected: `error invalid-name slurm_conf."MaxJobCount\n"`},
	{id: "unicode-digits", block: `partitions: {cpu: {max_time: "١٢"}}`, expected: "error invalid-value partitions.cpu.max_time"},
	{id: "unicode-digits", block: `accounting: {backup: {schedule: "٠ ٣ * * *"}}`, expected: "error invalid-value accounting.backup.schedule"},
	{id: "time-overflow", block: `partitions: {cpu: {max_time: 36500-00}}`, expected: "error invalid-value partitions.cpu.max_time"},
	{id: "cron-range", block: `accounting: {backup: {schedule: "0 3 * * 7"}}`, expected: "error invalid-value accounting.backup.schedule"},
	{id: "quota-overhead", block: `partitions: {cpu: {cpu: 16, max_nodes: 23}}`, expected: "error quota-exceeded partitions"},
	{id: "quota-overhead", context: `resource_quota: {max_cpu: 99.399, container_max_cpu: 8}`, expected: "error quota-exceeded partitions"},
	{id: "quota-overhead", context: `resource_quota: {max_cpu: 99.4, container_max_cpu: 8}`},
	{id: "override-skips-checks", block: `enabled: false`, context: `helm_enabled_overrides: "keda, slurm", cluster_observability: {enabled: false}`, expected: "error needs-observability partitions"},
	{id: "override-skips-checks", block: `enabled: false`, context: `resource_quota: {max_gpu: 1, container_max_gpu: 1}`, expected: "warning quota-exceeded partitions"},
	{id: "node-sum", block: `partitions: {cpu: {max_nodes: 600, cpu: 1, memory: 2Gi}}`, context: `resource_quota: {max_pods: 1k, max_cpu: 1k}`, includes: "\nMaxNodeCount=1208\n"},
	{id: "node-sum", block: `slurm_conf: {MaxNodeCount: 10}`, expected: "error too-many-nodes slurm_conf.MaxNodeCount"},
	{id: "cluster-name-length", block: `cluster_name: ` + strings.Repeat("a", 41), expected: "error invalid-value cluster_name"},
	{id: "cluster-name-yaml", block: `cluster_name: "12345"`, expected: "error invalid-value cluster_name"},
	{id: "cluster-name-yaml", block: `cluster_name: "no"`, expected: "error invalid-value cluster_name"},
	{id: "cluster-name-case", block: `cluster_name: Prod-HPC`, expected: "warning misread cluster_name"},
	{id: "partition-name-length", block: `partitions: {` + strings.Repeat("a", 32) + `: {}}`, includes: "horizontalPodAutoscalerConfig:\n        name: slinky-slurm-autoscale-aaa"},
	{id: "storage-unitless", block: `controller: {state_storage_size: 20}`, expected: "error invalid-value controller.state_storage_size"},
	{id: "qty-nonfinite", block: `partitions: {cpu: {cpu: nan, memory: inf}}`, expected: "error invalid-value partitions.cpu.cpu; error invalid-value partitions.cpu.memory"},
	{id: "qty-syntax", block: `partitions: {cpu: {cpu: "８", memory: 32 Gi}}`, expected: "error invalid-value partitions.cpu.cpu; error invalid-value partitions.cpu.memory"},
	{id: "pool-crash", block: `partitions: {cpu: {node_pool: [cpu]}}`, expected: "error wrong-type partitions.cpu.node_pool"},
	{id: "external-unchecked", block: `accounting: {external: {host: "db.internal:3306", password_secret: Slurm_DB}}`,
		expected: "error invalid-value accounting.external.host; error invalid-value accounting.external.password_secret"},
	{id: "home-without-login", block: `login: {enabled: false}`, expected: "warning no-home-directory login.enabled"},
	{id: "comment-refused", block: `_comment: a, slurm_conf: {_comment: b}, partitions: {_comment_gpu: c, cpu: {_comment: d}}`, excludes: "_comment:"},
	{id: "cron-refused", block: `accounting: {backup: {schedule: "0 0-23/6 * * MON"}}`},
	{id: "cron-refused", block: `accounting: {backup: {schedule: "@daily"}}`},
	{id: "time-refused", block: `partitions: {cpu: {max_time: 60}, gpu: {max_time: unlimited}}`, includes: " MaxTime=60 "},
	{id: "enum-case", block: `partitions: {cpu: {capacity_type: Spot}}, storage: {home: EFS}`, includes: "capacity-type: spot"},
	{id: "capacity-reserved", block: `partitions: {cpu: {capacity_type: reserved}}`, expected: "warning no-matching-instance partitions.cpu.capacity_type", includes: "capacity-type: reserved"},
	{id: "qty-refused", block: `partitions: {cpu: {cpu: 8000000u}}, controller: {state_storage_size: 1Ei}`, includes: " CPUs=8 "},
	{id: "off-still-strict", block: `enabled: false, partitions: {cpu: {enabled: false}, gpu: {enabled: false}}`, expected: "warning default-partition partitions"},
	{id: "every rendering", includes: "- name: POD_CPUS\n      value: \"0\"\n    - name: POD_MEMORY\n      value: \"0\""},
	{id: "every rendering", includes: `job="slinky-slurm-controller"`, excludes: "vector(0)"},
	{id: "every rendering", includes: "metricType: AverageValue", excludes: "metricType: Value"},
}

func TestPythonModuleRegressions(t *testing.T) {
	for _, regression := range regressions {
		t.Run(regression.id, func(t *testing.T) {
			files := []slurmconfig.File{newFile("cdk.yaml", "context: {"+cmp.Or(regression.context, "a: b")+", helm: {slurm: {enabled: true}}}"), newFile("block.yaml", "{"+regression.block+"}")}
			if actual := summarizeDiagnostics(gcoslurm.Lint(gcoslurm.Options{}, files...)); actual != regression.expected {
				t.Fatalf("actual %q, expected %q", actual, regression.expected)
			}
			if regression.includes+regression.excludes == "" {
				return
			}
			r := mustBuild(t, gcoslurm.Options{}, files...)
			text := r.Output.Cluster.SlurmConf() + string(mustEncode(t, r, gcoslurm.PartValues, gcoslurm.YAML))
			if !strings.Contains(text, regression.includes) {
				t.Errorf("the output does not contain %q", regression.includes)
			}
			if regression.excludes != "" && strings.Contains(text, regression.excludes) {
				t.Errorf("the output has %q", regression.excludes)
			}
		})
	}
}

func TestEveryRecordedDefectHasRegressionRow(t *testing.T) {
	var ids []string
	for _, regression := range regressions {
		ids = append(ids, regression.id)
	}
	for _, c := range loadRecordedCases(t) {
		if c.Fault != "" && !slices.Contains(ids, c.Fault) {
			t.Errorf("no row for %s", c.Fault)
		}
		// Build returns a result exactly when it reports no error.
		if r, ds := gcoslurm.Build(gcoslurm.Options{}, c.wrapInCDK()); (r == nil) != ds.HasErrors() {
			t.Errorf("%s: result %v with %v", c.Name, r, ds)
		}
	}
}
