package change_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/render/change"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// fullBlock sets most keys of the block.
const fullBlock = `
enabled: true
controller: {service: internal-load-balancer}
auth: {slurm_key_secret: slurm-key, jwt_key_secret: jwt-key}
identity: {sssd_secret: ldap}
ignore: [{code: shared-home}]
image_pull_secrets: [pull]
login: {ssh: {service: load-balancer, allowed_cidrs: [10.0.0.0/8, 192.168.0.0/16], public_keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"]}}
accounting:
  cluster: {features: [east]}
  external_qos: [theirs]
  qos:
    debug: {priority: 10, max_wall: 30, max_tres_per_user: {cpu: 8}}
    spare: {}
  accounts:
    physics: {fairshare: 5, qos: [normal]}
    idle: {}
  users:
    alice: {accounts: {physics: {max_jobs: 2}, idle: {}}}
licenses:
  matlab: {count: 5}
  ansys: {count: 2, server: flexlm}
reservations:
  patching: {start_time: "2030-06-01T06:00:00", duration: "4:00:00", users: [root], nodes: ALL, flags: [maint]}
node_pools:
  hpc: {selector: {workload-type: hpc, tier: one}, taints: [hpc, fast], limits: {cpu: "900"}}
node_sets:
  std: {instance_type: m7i.2xlarge, min_nodes: 2, max_nodes: 2}
  big: {node_pool: hpc, weight: 10, hugepages: 1Gi, capacity_type: reserved, capacity_reservation: cr-0123456789abcdef0, features: [bigmem, fast]}
partitions:
  batch: {node_sets: [std, big], qos: debug, options: {LLN: "YES"}}
  short: {node_sets: [std], priority_tier: 5}
preemption: {type: partition_prio, mode: requeue}
storage:
  volumes:
    apps: {claim: apps, mount_path: /apps}
    more: {claim: apps, mount_path: /more, node_sets: [std]}
    data: {nfs: {server: nfs.example.com, path: /data}, mount_path: /data, node_sets: [big]}
scripts:
  prolog: {one: "#!/bin/sh\ntrue\n", two: "#!/bin/sh\ntrue\n"}
  controller_epilog: {audit: "#!/bin/sh\ntrue\n"}
health_check: {gpu: true, interval_seconds: 60}
topology: {type: block, blocks: [b1, b2], block_sizes: [2, 4]}
dcgm: {enabled: true}
unmanaged:
  nodes: {"lab[1-2]": {CPUs: 2}, spare1: {CPUs: 2}}
  partitions: {lab: {Nodes: "lab[1-2]"}}
slurm_conf: {KillWait: 10, MaxJobCount: 20000}
slurmdbd_conf: {CommitDelay: 1}
config_files: {plugstack.conf: "# none\n"}
`

const hybridBlock = `
enabled: true
controller: {external: {host: ctl.example.com}}
auth: {slurm_key_secret: slurm-key, jwt_key_secret: jwt-key}
accounting: {slurmdbd: {host: dbd.example.com}}
partitions:
  cpu: {min_nodes: 8}
  gpu: {enabled: false}
`

const enabledBlock = "enabled: true"

func parseLayers(layers ...string) *slurmconfig.Document {
	docs := make([]*slurmconfig.Document, len(layers))
	for i, layer := range layers {
		docs[i], _ = slurmconfig.Parse(slurmconfig.File{Name: "new.yaml", Data: []byte(layer)})
	}
	return slurmconfig.Merge(docs...)
}

func resolveLayers(t testing.TB, layers ...string) *slurmconfig.Cluster {
	t.Helper()
	cluster, ds := parseLayers(layers...).Internal().ResolveCluster(slurmconfig.Environment{})
	if cluster == nil {
		t.Fatal(ds.Err())
	}
	return cluster
}

// compareLayers returns the plan from the merged layers before to the merged layers after.
func compareLayers(t *testing.T, before, after []string) *change.Plan {
	t.Helper()
	deployed := render.FromCluster(resolveLayers(t, before...))
	plan := checkPlan(t, deployed, render.FromCluster(resolveLayers(t, after...)), flattenOutput(deployed))
	plan.Locate(parseLayers(after...))
	return plan
}

func summarizeChanges(plan *change.Plan) string {
	var all []string
	for _, c := range plan.Changes {
		text := fmt.Sprint(c.Class, " ", strings.TrimPrefix(c.Path.String(), "helm.slurm."))
		if c.Workers > 0 {
			text += fmt.Sprint(" ", c.Workers)
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

func TestClasses(t *testing.T) {
	const cdk = `{"context": {"helm": {"slurm": {"enabled": true}}, %s}}`
	const externalDatabase = "{enabled: true, accounting: {external: {host: db, password_secret: db}}}"
	const unsafe = "slurm_conf: {AccountingStorageEnforce: [limits, qos]}"
	withoutSafe := func(block string) string { return "{" + block + ", " + unsafe + "}" }
	for _, tc := range []struct{ base, before, after, expected string }{
		{enabledBlock, "{}", "{}", ""},
		{enabledBlock, "{}", "accounting: {backup: {retention_days: 90}}", "harmless accounting.backup.retention_days"},
		{enabledBlock, "{}", "login: {replicas: 2, image: 'example.com/l:1'}", "harmless login.replicas; harmless login.image"},
		{enabledBlock, "{}", "partitions: {gpu-efa: {cpu: 90}}", "harmless partitions.gpu-efa.cpu"},
		{enabledBlock, "{}", "partitions: {cpu: {min_nodes: 1}}", "harmless partitions.cpu.min_nodes"},
		{enabledBlock, "{}", "slurm_conf: {MinJobAge: 600}", "harmless slurm_conf.MinJobAge"},
		{enabledBlock, "{}", "controller: {state_storage_size: 20480Mi}", "harmless controller.state_storage_size"},
		{enabledBlock, "{}", "node_pools: {cpu: {limits: {cpu: 500}}}", "harmless node_pools.cpu.limits.cpu"},
		{enabledBlock, "{}", "accounting: {external: {port: 3307}}", "harmless accounting.external.port"},
		{"accounting: {external: {host: db, password_secret: db}}", enabledBlock, "{enabled: true, accounting: {storage_size: 1Gi}}", "harmless accounting.storage_size"},
		{enabledBlock, "{}", "partitions: {cpu: {max_nodes: 9}}", "restarts-controller partitions.cpu.max_nodes"},
		{enabledBlock, "{}", "partitions: {more: {}}", "restarts-controller partitions.more"},
		{enabledBlock, "accounting: {enabled: false}", "{}", "restarts-controller accounting.enabled"},
		{enabledBlock, "slurm_conf: {KillWait: 1, WaitTime: 1}", "slurm_conf: {WaitTime: 1, KillWait: 1}", "restarts-controller slurm_conf"},
		{fullBlock, "{}", `scripts: {prolog: {one: "#!/bin/sh\nfalse\n"}}`, "restarts-controller scripts.prolog.one"},
		{fullBlock, "{}", `config_files: {plugstack.conf: "# some\n"}`, "restarts-controller config_files.plugstack.conf"},
		{fullBlock, "{}", "partitions: {batch: {node_sets: [std]}}", "restarts-controller partitions.batch.node_sets"},
		{enabledBlock, "{}", "{node_sets: {cpu: {cpu: 8, memory: 32Gi, max_nodes: 8}}, partitions: {cpu: {node_sets: [cpu]}}}", "restarts-controller partitions.cpu.node_sets; harmless node_sets.cpu"},
		{enabledBlock, "{}", "partitions: {gpu: {zone: us-east-2a}}", "replaces-workers partitions.gpu.zone 4"},
		{enabledBlock, "{}", "image_pull_secrets: [pull]", "replaces-workers image_pull_secrets 12"},
		{enabledBlock, "{}", "dcgm: {enabled: true}", "replaces-workers dcgm.enabled 4"},
		{enabledBlock, "{}", "health_check: {gpu: true}", "replaces-workers health_check.gpu 12"},
		{enabledBlock, "{}", "node_pools: {gpu: {taints: [other]}}", "replaces-workers node_pools.gpu.taints 4"},
		{fullBlock, "{}", "storage: {volumes: {data: {read_only: true}}}", "replaces-workers storage.volumes.data.read_only 4"},
		{"{}", fmt.Sprintf(cdk, `"kubernetes_version": "1.34"`), fmt.Sprintf(cdk, `"fsx_lustre": {"enabled": true}`), "replaces-workers fsx_lustre.enabled 12; harmless kubernetes_version"},
		{enabledBlock, "{}", "partitions: {cpu: {instance_type: m7i.2xlarge}}", "needs-step partitions.cpu.instance_type 8"},
		{enabledBlock, "{}", "partitions: {cpu: {instance_type: m7i.4xlarge, cpu: 8, memory: 32Gi}}", "replaces-workers partitions.cpu.instance_type 8"},
		{enabledBlock, "{}", "partitions: {cpu: {weight: 5}}", "needs-step partitions.cpu.weight 8"},
		{enabledBlock, "{}", "accounting: {storage_size: 30Gi}", "needs-step accounting.storage_size"},
		{enabledBlock, "{}", "auth: {slurm_key_secret: slinky-slurm-auth-slurm}", "needs-step auth.slurm_key_secret"},
		{fullBlock, "{}", "auth: {slurm_key_key: other}", "needs-step auth.slurm_key_key"},
		{hybridBlock, "{}", "partitions: {cpu: {max_time: 60}}", "needs-step partitions.cpu.max_time"},
		{hybridBlock, "{}", "controller: {external: {port: 7000}}", "needs-step controller.external.port"},
		{enabledBlock, "partitions: {cpu: {max_nodes: 900}}", "partitions: {cpu: {max_nodes: 600}}", "dangerous partitions.cpu.max_nodes"},
		{enabledBlock, "partitions: {old: {}}", "partitions: {new: {}}", "dangerous partitions.old; restarts-controller partitions.new"},
		{enabledBlock, "{}", "{node_sets: {std: {}}, partitions: {cpu: {node_sets: [std]}}}", "dangerous partitions.cpu.node_sets; restarts-controller node_sets.std"},
		{fullBlock, "{}", "partitions: {short: {enabled: false}}", "dangerous partitions.short.enabled"},
		{enabledBlock, "unmanaged: {nodes: {'a[1-2]': {CPUs: 1}}}", "unmanaged: {nodes: {a1: {CPUs: 1}}}", "dangerous unmanaged.nodes.a[1-2]; restarts-controller unmanaged.nodes.a1"},
		{enabledBlock, "unmanaged: {nodes: {a1: {CPUs: 1}}}", "unmanaged: {nodes: {'a[1-2]': {CPUs: 1}}}", "restarts-controller unmanaged.nodes.a[1-2]; restarts-controller unmanaged.nodes.a1"},
		{enabledBlock, "{}", "controller: {state_claim: state}", "refused controller.state_claim"},
		{enabledBlock, "partitions: {cpu: {max_nodes: 8}, z: {max_nodes: 900}}", "partitions: {cpu: {max_nodes: 9}, z: {max_nodes: 600}}", "dangerous partitions.z.max_nodes; restarts-controller partitions.cpu.max_nodes"},
		{enabledBlock, "{}", "slurm_conf: {maxjobcount: 9999}", "dangerous slurm_conf.maxjobcount"},
		{enabledBlock, "slurm_conf: {MaxJobCount: 20000}", "{}", "dangerous slurm_conf.MaxJobCount"},
		{enabledBlock, "slurm_conf: {MaxJobCount: 5000}", "{}", "restarts-controller slurm_conf.MaxJobCount"},
		{enabledBlock, "{}", "slurmdbd_conf: {PurgeJobAfter: 6}", "dangerous slurmdbd_conf.PurgeJobAfter"},
		{enabledBlock, "slurmdbd_conf: {PurgeStepAfter: never}", "slurmdbd_conf: {PurgeStepMonths: 12}", "dangerous slurmdbd_conf.PurgeStepMonths; harmless slurmdbd_conf.PurgeStepAfter"},
		{enabledBlock, "slurmdbd_conf: {PurgeJobAfter: 2}", "slurmdbd_conf: {PurgeJobAfter: 40Days}", "dangerous slurmdbd_conf.PurgeJobAfter"},
		{enabledBlock, "slurmdbd_conf: {PurgeJobAfter: 100hours}", "slurmdbd_conf: {PurgeJobAfter: 5d}", "harmless slurmdbd_conf.PurgeJobAfter"},
		{enabledBlock, "slurmdbd_conf: {PurgeJobAfter: 2}", "{}", "harmless slurmdbd_conf.PurgeJobAfter"},
		{externalDatabase, "{}", "accounting: {external: {host: DB}}", "harmless accounting.external.host"},
		{externalDatabase, "{}", "accounting: {external: {port: 3307}}", "dangerous accounting.external.port"},
		{externalDatabase, "{}", "accounting: {external: {host: db2, port: 3307}}", "dangerous accounting.external.host; harmless accounting.external.port"},
		{hybridBlock, "{}", "accounting: {slurmdbd: {host: other.example.com}}", "dangerous accounting.slurmdbd.host"},
		{enabledBlock, "{}", "{enabled: false, cluster_name: other}", "dangerous enabled; harmless cluster_name"},
		{"{}", "{}", "{enabled: true, cluster_name: other}", "harmless enabled; harmless cluster_name"},
		{"{}", "{}", "cluster_name: other", "refused cluster_name"},
		{fullBlock, "{}", "auth: {jwt_key_key: other}", "refused auth.jwt_key_key"},
		{enabledBlock, "{}", "accounting: {storage_size: 10Gi}", "refused accounting.storage_size"},

		{fullBlock, "{}", "accounting: {qos: {debug: {priority: 20}}}", "harmless accounting.qos.debug.priority"},
		{fullBlock, "{}", "accounting: {qos: {debug: {max_wall: 10}}}", "harmless accounting.qos.debug.max_wall"},
		{fullBlock, unsafe, withoutSafe("accounting: {qos: {debug: {grp_wall: 600}}}"), "dangerous accounting.qos.debug.grp_wall"},
		{fullBlock, unsafe, withoutSafe("accounting: {qos: {debug: {grp_wall: infinite}}}"), "harmless accounting.qos.debug.grp_wall"},
		{fullBlock, unsafe, withoutSafe("accounting: {qos: {normal: {grp_wall: 600}, more: {grp_wall: 600}}}"), "dangerous accounting.qos.normal.grp_wall; harmless accounting.qos.more"},
		{fullBlock, unsafe, withoutSafe("accounting: {accounts: {root: {max_tres_mins_per_job: {cpu: 9}}}}"), "dangerous accounting.accounts.root.max_tres_mins_per_job.cpu"},
		{fullBlock, unsafe, withoutSafe("accounting: {users: {alice: {accounts: {idle: {max_tres_mins_per_job: {cpu: 9}}}}}}"), "dangerous accounting.users.alice.accounts.idle.max_tres_mins_per_job.cpu"},
		{fullBlock, withoutSafe("accounting: {accounts: {idle: {grp_tres_mins: {cpu: 90, mem: 900G, node: 5}}}}"), withoutSafe("accounting: {accounts: {idle: {grp_tres_mins: {cpu: 9, mem: 1T}}}}"),
			"dangerous accounting.accounts.idle.grp_tres_mins.cpu; harmless accounting.accounts.idle.grp_tres_mins.mem; harmless accounting.accounts.idle.grp_tres_mins.node"},
		{fullBlock, unsafe, withoutSafe("accounting: {qos: {more: {grp_wall: 600}}}, partitions: {short: {qos: more}}"), "dangerous partitions.short.qos; harmless accounting.qos.more"},
		{fullBlock, "{}", "accounting: {qos: {debug: {grp_wall: 600}}}", "harmless accounting.qos.debug.grp_wall"},
		{fullBlock, "unmanaged: {partitions: {lab: {AllowQos: 'normal,Spare'}}}", "accounting: {qos: {spare: {absent: true}}}", "dangerous accounting.qos.spare.absent; dangerous unmanaged.partitions.lab.AllowQos"},
		{fullBlock, "accounting: {qos: {more: {}}}", "{}", "needs-step accounting.qos.more"},
		{fullBlock, "{}", "licenses: {matlab: {count: 6}}", "restarts-controller licenses.matlab.count"},
		{fullBlock, "{}", "accounting: {qos: {spare: {absent: true}}}", "needs-step accounting.qos.spare.absent"},
		{fullBlock, "{}", "accounting: {users: {bob: {absent: true}}}", "needs-step accounting.users.bob.absent"},
		{fullBlock, "accounting: {apply: {enabled: false}}", "accounting: {apply: {enabled: false}, qos: {debug: {priority: 20}}}", "needs-step accounting.qos.debug.priority"},
		{enabledBlock, "{}", "{accounting: {qos: {debug: {}}, users: {alice: {accounts: {root: {}}}}}, partitions: {cpu: {qos: debug}}}", "needs-step partitions.cpu.qos; harmless accounting.qos.debug; harmless accounting.users.alice"},
		{enabledBlock, "{}", "slurm_conf: {AccountingStorageEnforce: limits}", "needs-step slurm_conf.AccountingStorageEnforce"},
	} {
		t.Run(tc.after, func(t *testing.T) {
			if actual := summarizeChanges(compareLayers(t, []string{tc.base, tc.before}, []string{tc.base, tc.after})); actual != tc.expected {
				t.Errorf("actual   %s\nexpected %s", actual, tc.expected)
			}
		})
	}
}

func TestStateClaimCanChangeOnChart12(t *testing.T) {
	renderOutput := func(block string) *render.Output {
		cluster, ds := parseLayers(enabledBlock, block).Internal().ResolveCluster(slurmconfig.Environment{ChartVersion: "1.2.3"})
		if cluster == nil {
			t.Fatal(ds.Err())
		}
		return render.FromCluster(cluster)
	}
	if actual := summarizeChanges(change.Compare(renderOutput("{}"), renderOutput("controller: {state_claim: statesave-slinky-slurm-controller-0}"))); actual != "needs-step controller.state_claim" {
		t.Error(actual)
	}
	if actual := summarizeChanges(change.Compare(renderOutput("{}"), renderOutput("controller: {state_claim: state}"))); actual != "dangerous controller.state_claim" {
		t.Error(actual)
	}
}

func TestRefusedChangeReportsTheCauseOfTheRefusal(t *testing.T) {
	const keys = "auth: {slurm_key_secret: a, jwt_key_secret: b}"
	plan := compareLayers(t, []string{enabledBlock, keys}, []string{enabledBlock, keys, "accounting: {slurmdbd: {host: dbd.example.com}}"})
	if message := plan.Changes[0].Message; !strings.HasPrefix(message, "Slurm 26.05 cannot read") {
		t.Errorf("message is %q; expected the downgrade to 26.05", message)
	}
}

func TestNodeSetRemovalRaisesMaxNodeCountFirst(t *testing.T) {
	const kept = "{enabled: true, partitions: {cpu: {max_nodes: 500}}}"
	steps := compareLayers(t, []string{kept, "partitions: {big: {max_nodes: 1000}}"}, []string{kept}).Changes[0].Steps
	if len(steps) != 7 || !strings.Contains(steps[0].Text, "MaxNodeCount to 2008 ") || !strings.Contains(steps[1].Command, "PartitionName=big State=DRAIN") {
		t.Errorf("the steps are %v", steps)
	}
}

func checkGoldenPlan(t *testing.T, plan *change.Plan, class change.Class) {
	t.Helper()
	if plan.Class != class || plan.BlocksDeploy() != (class == change.Dangerous || class == change.Refused) {
		t.Errorf("the plan is %s, and BlocksDeploy is %t", plan.Class, plan.BlocksDeploy())
	}
	var text bytes.Buffer
	if err := plan.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	testkit.CheckGolden(t, filepath.Join("testdata", string(class), "plan.txt"), text.Bytes())
}

func TestGoldens(t *testing.T) {
	for _, class := range []change.Class{change.Harmless, change.RestartsController, change.ReplacesWorkers, change.NeedsStep, change.Dangerous, change.Refused} {
		t.Run(string(class), func(t *testing.T) {
			before, after := testkit.ReadFile(t, filepath.Join("testdata", "old.yaml")), testkit.ReadFile(t, filepath.Join("testdata", string(class), "new.yaml"))
			checkGoldenPlan(t, compareLayers(t, []string{string(before)}, []string{string(after)}), class)
		})
	}
	t.Run(string(change.Unclassified), func(t *testing.T) {
		before, after := render.FromCluster(resolveLayers(t, enabledBlock)), render.FromCluster(resolveLayers(t, enabledBlock))
		after.Values.NodeSetDefaults.Slurmd.Image.Tag = "next"
		checkGoldenPlan(t, change.Compare(before, after), change.Unclassified)
	})
}

func TestNoSecretIsPrinted(t *testing.T) {
	formatBlocks := func(secret string) []string {
		return []string{enabledBlock, strings.ReplaceAll(`
slurm_conf:
  JobCompPass: SECRET
  JobCompLoc: https://user:SECRET@db.example.com
  JobCompParams: [timeout=5, password=SECRET]
slurmdbd_conf: {StorageParameters: token=SECRET}
scripts: {prolog: {login: "#!/bin/sh\nlogin SECRET\n"}, task_prolog: "#!/bin/sh\necho SECRET\n"}
health_check: {script: "#!/bin/sh\nping SECRET\n"}
config_files: {acct_gather.conf: "# SECRET\n"}
ignore: [{code: exposed-secret}]
`, "SECRET", secret)}
	}
	for _, before := range [][]string{{enabledBlock, "ignore: [{code: exposed-secret}]"}, formatBlocks("hunter1")} {
		plan := compareLayers(t, before, formatBlocks("hunter2"))
		printed, err := json.Marshal(plan)
		if err != nil || len(plan.Changes) != 8 {
			t.Fatalf("%v: %v", plan.Changes, err)
		}
		text := bytes.NewBuffer(printed)
		if err := plan.WriteText(text); err != nil || strings.Contains(text.String(), "hunter") {
			t.Errorf("%v\n%s", err, text)
		}
	}
}

func TestPositionIsSetOnlyForExplicitKeys(t *testing.T) {
	plan := compareLayers(t, []string{"{enabled: true, restapi: {replicas: 3}, partitions: {old: {}}}"}, []string{"enabled: true\nlogin:\n  replicas: 2\n"})
	var actual []string
	for _, c := range plan.Changes {
		actual = append(actual, c.String())
	}
	if expected := "partitions.old: removed|restapi.replicas: 3 -> 2|login.replicas: 1 -> 2 (new.yaml:3:13)"; strings.Join(actual, "|") != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
