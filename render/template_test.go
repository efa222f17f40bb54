package render_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func toFiles(layers ...string) (files []slurmconfig.File) {
	for i, layer := range layers {
		files = append(files, slurmconfig.File{Name: fmt.Sprint("layer", i, ".yaml"), Data: []byte(layer)})
	}
	return files
}

// buildPods returns each workload's pod by the workload's name.
func buildPods(t *testing.T, layers ...string) map[string]*corev1.PodSpec {
	t.Helper()
	result, ds := gcoslurm.Build(gcoslurm.Options{}, toFiles(layers...)...)
	if result == nil {
		t.Fatal(ds.Err())
	}
	pods := map[string]*corev1.PodSpec{}
	for _, w := range result.Output.Workloads() {
		pods[w.Name] = w.Pod
	}
	return pods
}

func TestTemplatesMergeInOrderOfSpecificity(t *testing.T) {
	pods := buildPods(t, `
accounting: {users: {ada: {accounts: {root: {}}}}}
pod_templates:
  workers:
    spec:
      serviceAccountName: shared
      containers: [{name: slurmd, env: [{name: A, value: all}, {name: B, value: all}]}]
  control_plane:
    spec:
      nodeSelector: {role: system}
      containers: [{name: slurmctld, resources: {limits: {memory: 32Gi}}}, {name: agent, image: "agent:1"}]
  login: {spec: {nodeSelector: {role: login}, affinity: null, containers: [{name: login, resources: {limits: null}}]}}
partitions:
  gpu: {pod_template: {spec: {containers: [{name: slurmd, env: [{name: B, value: gpu}]}]}}}
`, `pod_templates: {workers: {spec: {serviceAccountName: overlay}}}`)

	summarizeEnv := func(pod *corev1.PodSpec) map[string]string {
		values := map[string]string{"account": pod.ServiceAccountName}
		for _, variable := range pod.Containers[0].Env {
			values[variable.Name] = variable.Value
		}
		return values
	}
	for set, b := range map[string]string{"cpu": "all", "gpu": "gpu"} {
		if diff := cmp.Diff(map[string]string{"account": "overlay", "A": "all", "B": b, "POD_CPUS": "0", "POD_MEMORY": "0"}, summarizeEnv(pods[set])); diff != "" {
			t.Errorf("%s: %s", set, diff)
		}
	}
	for name, expected := range map[string]string{
		"the controller": "system 2 32Gi true", "the REST API": "system 2 1Gi true", "the login pods": "login 2 0 false", "the accounts Job": "system 1 512Mi true",
	} {
		pod := pods[name]
		if actual := fmt.Sprint(pod.NodeSelector["role"], " ", len(pod.Containers), " ", pod.Containers[0].Resources.Limits.Memory(), " ", pod.Affinity != nil); actual != expected {
			t.Errorf("%s: %q; expected %q", name, actual, expected)
		}
	}
}

func TestEmptyTemplatesChangeNoPod(t *testing.T) {
	if diff := cmp.Diff(buildPods(t, allObjectKinds), buildPods(t, allObjectKinds, "pod_templates: {workers: {}, control_plane: {spec: {}}}"), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestTemplateFromGoTypes(t *testing.T) {
	template, _ := json.Marshal(corev1.PodTemplateSpec{Spec: corev1.PodSpec{ServiceAccountName: "jobs"}})
	c := slurmconfig.Default()
	c.PodTemplates.Workers = slurmconfig.RawObject(template)
	if out, err := render.Render(c, slurmconfig.Environment{}); err != nil || out.Values.NodeSets["cpu"].PodSpec.Other.ServiceAccountName != "jobs" {
		t.Error(err)
	}
	for _, invalid := range []slurmconfig.RawObject{`{"spec": {"serviceAcount": "a"}}`, `[]`, `{`} {
		c.PodTemplates.Workers = invalid
		if _, err := render.Render(c, slurmconfig.Environment{}); err == nil {
			t.Errorf("%s is accepted", invalid)
		}
	}
}

func TestKubernetesObjectDiagnostics(t *testing.T) {
	formatWorkerSpec := func(spec string) string { return "pod_templates: {workers: {spec: {" + spec + "}}}" }
	formatSlurmd := func(fields string) string { return formatWorkerSpec("containers: [{name: slurmd, " + fields + "}]") }
	const spec, container = "pod_templates.workers.spec.", "pod_templates.workers.spec.containers.0."
	const scheme = "service.beta.kubernetes.io/aws-load-balancer-scheme"
	var messages strings.Builder
	for _, c := range []struct{ block, expected string }{
		{formatWorkerSpec("serviceAcountName: a"), "error unknown-key " + spec + "serviceAcountName"},
		{"partitions: {gpu-efa: {pod_template: {sepc: {}}}}", "error unknown-key partitions.gpu-efa.pod_template.sepc"},
		{"pod_templates: {workers: [a]}", "error wrong-type pod_templates.workers"},
		{formatSlurmd("env: [{name: A, value: 1}]"), "error wrong-type " + container + "env.0.value"},
		{formatWorkerSpec("tolerations: [" + strings.Repeat("{},", 257) + "]"), "error too-large " + spec + "tolerations"},

		{formatSlurmd("resources: {limits: {cpu: 2}}"), "error conflict " + container + "resources.limits.cpu"},
		{formatSlurmd("resources: {limits: {cpu: 8000m, rdma/hca: 1}}"), ""},
		{"partitions: {cpu: {pod_template: {spec: {containers: [{name: slurmd, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}", "error conflict partitions.cpu.pod_template.spec.containers.0.resources.limits.nvidia.com/gpu"},
		{formatSlurmd("resources: null"), "error conflict " + container + "resources"},
		{formatSlurmd(`env: [{name: POD_CPUS, value: "4"}]`), "error owned-key " + container + "env.0"},
		{formatSlurmd("env: null"), "error owned-key " + container + "env"},
		{formatSlurmd("env: [{name: POD_TOPOLOGY, value: a}]"), "error owned-key " + container + "env.0"},
		{formatSlurmd("volumeMounts: [{mountPath: /home, $patch: delete}]"), "error owned-key " + container + "volumeMounts.0"},
		{formatSlurmd("volumeMounts: [{mountPath: /etc/slurm/, name: home}]"), "error mount-clash " + container + "volumeMounts.0"},
		{formatSlurmd("image: 'slurmd:1'"), "error owned-key " + container + "image"},
		{formatSlurmd("args: [--conf, CPUs=1]"), "error owned-key " + container + "args.0"},
		{formatSlurmd("livenessProbe: null"), "error owned-key " + container + "livenessProbe"},
		{formatSlurmd("$patch: delete"), "error owned-key " + spec + "containers.0"},
		{formatSlurmd("command: [sleep]"), "warning misread " + container + "command"},
		{formatSlurmd("securityContext: {privileged: false}"), "warning blocks-jobs " + container + "securityContext"},
		{formatWorkerSpec("volumes: [{name: home, emptyDir: {}}]"), "error owned-key " + spec + "volumes.0"},
		{formatWorkerSpec("volumes: [{name: slurm-etc, emptyDir: {}}]"), "error reserved-name " + spec + "volumes.0"},
		{"partitions: {gpu: {pod_template: {spec: {volumes: [{name: dshm, emptyDir: {sizeLimit: 8Gi}}]}}}}", ""},
		{formatWorkerSpec("tolerations: [{key: a, operator: Exists}]"), "error pool-mismatch " + spec + "tolerations"},
		{formatWorkerSpec("tolerations: [{operator: Exists}]"), ""},
		{formatWorkerSpec("nodeSelector: {workload-type: other}"), "error owned-key " + spec + "nodeSelector.workload-type"},

		{formatWorkerSpec("nodeSelector: {node.kubernetes.io/instance-type: t3.micro}"), "error owned-key " + spec + "nodeSelector.node.kubernetes.io/instance-type"},
		{"partitions: {gpu-efa: {enabled: true, image: 'efa:1', max_nodes: 2, pod_template: {spec: {affinity: null}}}}", "error owned-key partitions.gpu-efa.pod_template.spec.affinity"},
		{formatWorkerSpec("volumes: [{name: a, emptyDir: {}}], containers: [{name: slurmd, volumeMounts: [{name: a, mountPath: /home/}]}]"), "error mount-clash " + container + "volumeMounts"},
		{formatSlurmd("ports: [{containerPort: 65536}]"), "error invalid-value " + container + "ports"},
		{formatSlurmd("env: [{name: DB_PASSWORD, value: hunter22}]"), "warning exposed-secret " + container + "env.0.name"},
		{formatSlurmd("env: [{name: TOKEN_FILE, value: /run/token}, {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: a, key: b}}}]"), ""},
		{"partitions: {cpu: {pod_template: {spec: {resources: {limits: {cpu: 8}}}}}}", "error pod-refused partitions.cpu.pod_template"},

		{formatWorkerSpec("hostname: a, hostNetwork: true"), "error owned-key " + spec + "hostname; error owned-key " + spec + "hostNetwork"},
		{formatWorkerSpec(`nodeSelector: {role: ""}`), "error invalid-value " + spec + "nodeSelector.role"},
		{formatWorkerSpec("initContainers: [{name: logfile, resources: {limits: null}}]"), "error owned-key " + spec + "initContainers.0.resources.limits"},
		{"pod_templates: {login: {metadata: {name: a, labels: {app.kubernetes.io/name: a}}}}", "error owned-key pod_templates.login.metadata.name; error owned-key pod_templates.login.metadata.labels.app.kubernetes.io/name"},
		{"pod_templates: {controller: {spec: {containers: [{name: slurmctld, image: slurmctld}]}}}", "error invalid-value pod_templates.controller.spec.containers.0.image"},
		{"{accounting: {enabled: false}, pod_templates: {accounting: {}}}", "warning no-effect pod_templates.accounting"},

		{formatWorkerSpec("containers: [{name: slurm, env: []}]"), "error required " + container + "name"},
		{formatWorkerSpec("containers: [{name: logfile, image: 'a:1'}]"), "error repeated " + spec + "containers.0"},
		{formatSlurmd("volumeMounts: [{name: hom, mountPath: /data}]"), "error unknown-reference " + container + "volumeMounts.0.name"},
		{formatSlurmd("resources: {claims: [{name: imex}]}"), "error unknown-reference " + container + "resources.claims.0"},
		{formatSlurmd("resources: {limits: {gpu: 1}}"), "error unknown-key " + container + "resources.limits.gpu"},
		{formatWorkerSpec("volumes: [{name: a, persistentVolumeClaim: {claimName: gco-shared-storage}}]"), "error conflict " + spec + "volumes"},
		{"pod_templates: {workers: {metadata: {labels: {team: a b}}}}", "error invalid-name pod_templates.workers.metadata.labels.team"},
		{"pod_templates: {controller: {spec: {containers: [{name: slurmctld, resources: {requests: {memory: 8Gi}}}]}}}", "error conflict pod_templates.controller.spec.containers.0.resources"},
		{formatSlurmd("resources: {requests: {rdma/hca: 1}}"), "error pod-refused pod_templates.workers; error pod-refused pod_templates.workers"},
		{"partitions: {cpu: {instance_type: m7i.2xlarge, pod_template: {spec: {containers: [{name: a, image: 'a:1', resources: {limits: {cpu: 2}}}]}}}}", "error no-matching-instance partitions.cpu"},

		{"slurm_conf: {MaxJobCount: 2000000}", "warning controller-memory slurm_conf.MaxJobCount"},
		{"{slurm_conf: {MaxJobCount: 2000000}, pod_templates: {controller: {spec: {containers: [{name: slurmctld, resources: {limits: {memory: 32Gi}}}]}}}}", ""},

		{"extra_objects: [{apiVersion: a/v1, kind: B, metadata: {name: c}, spec: {anything: 1}}]", ""},
		{"extra_objects: [{kind: ConfigMap, metadata: {name: a}}]", "error required extra_objects.0"},
		{"extra_objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {port: 80}}]", "error wrong-type extra_objects.0.data.port"},
		{"extra_objects: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: slinky-slurm-autoscale-cpu}}]", "error repeated extra_objects.0.metadata.name"},
		{"extra_objects: [{apiVersion: v1, kind: Secret, metadata: {name: slinky-slurm-auth-jwt}}]", "error repeated extra_objects.0.metadata.name"},
		{"{auth: {jwt_key_secret: slinky-slurm-auth-jwt}, extra_objects: [{apiVersion: v1, kind: Secret, metadata: {name: slinky-slurm-auth-jwt}}]}", ""},
		{"extra_objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: My_Files}}]", "error invalid-name extra_objects.0.metadata.name"},
		{"extra_objects: [null]", "error wrong-type extra_objects.0"},

		{"login: {ssh: {sshd_config: {ClientAliveIntervall: 60}}}", "error conf-unknown-key login.ssh.sshd_config.ClientAliveIntervall"},
		{"login: {ssh: {sshd_config: {Port: 2222, X11Forwarding: no}}}", "error owned-key login.ssh.sshd_config.Port; error owned-key login.ssh.sshd_config.X11Forwarding"},
		{`login: {ssh: {sshd_config: {Banner: "a\nPort 1"}}}`, "error invalid-value login.ssh.sshd_config.Banner.0"},
		{"login: {ssh: {sshd_config: {Ciphers: [aes256-ctr, aes128-ctr], AllowUsers: [a, b]}}}", "error invalid-value login.ssh.sshd_config.Ciphers"},
		{"login: {ssh: {sshd_config: {UseDNS: off, MaxAuthTries: few, MaxSessions: 4, PrintMotd: false}}}", "error invalid-value login.ssh.sshd_config.UseDNS; error invalid-value login.ssh.sshd_config.MaxAuthTries"},
		{"login: {ssh: {service: internal-load-balancer, service_annotations: {" + scheme + ": internet-facing}}}", "error conflict login.ssh.service_annotations." + scheme},
		{"{platform: {type: kubernetes}, login: {ssh: {service: internal-load-balancer, service_annotations: {team: hpc}}}}", "warning open-to-internet login.ssh.service"},
		{"{platform: {type: kubernetes}, login: {ssh: {service: internal-load-balancer, service_annotations: {networking.gke.io/load-balancer-type: Internal}}}}", ""},
		{"platform: {release_name: lab}", "warning conflict platform.release_name"},
		{"login: {ssh: {node_port: 30022}}", "error conflict login.ssh.node_port"},
		{"storage: {volumes: {a: {secret: a, empty_dir: {}, mount_path: /a}}}", "error conflict storage.volumes.a.empty_dir"},
	} {
		var actual []string
		for _, d := range gcoslurm.Lint(gcoslurm.Options{Environment: slurmconfig.Environment{ForceEnabled: true}}, toFiles(c.block)...) {
			actual = append(actual, fmt.Sprint(d.Severity, " ", d.Code, " ", d.Path[2:]))
			fmt.Fprintf(&messages, "%.200s\n\t%d: %s\n", c.block, d.Column, d.Message)
		}
		if strings.Join(actual, "; ") != c.expected {
			t.Errorf("%.200s:\nactual   %s\nexpected %s", c.block, strings.Join(actual, "; "), c.expected)
		}
	}
	testkit.CheckGolden(t, "testdata/kubernetes-diagnostics.txt", []byte(messages.String()))
}

func TestInstanceTypeSelectorMatchesProviderCase(t *testing.T) {
	for instanceType, expected := range map[string]string{"Standard_D4s_v3": "Standard_D4s_v3", "BM.GPU.H100.8": "BM.GPU.H100.8", "M7i.2XLarge": "m7i.2xlarge"} {
		pods := buildPods(t, "{platform: {type: kubernetes}, partitions: {cpu: {cpu: 2, memory: 8Gi, instance_type: "+instanceType+"}}}")
		if actual := pods["cpu"].NodeSelector[slurmconfig.InstanceTypeLabel]; actual != expected {
			t.Errorf("instance_type %s selects %q; expected %q", instanceType, actual, expected)
		}
	}
}

func FuzzPodTemplate(f *testing.F) {
	f.Add(`{spec: {containers: [{name: slurmd, env: [{$patch: replace}], ports: [{containerPort: 1}]}, {name: a, image: "a:1"}], volumes: [{name: a, emptyDir: {}}]}}`)
	f.Add(`{metadata: {labels: {$patch: delete}}, spec: {$patch: replace, initContainers: [{name: logfile, $patch: delete}], affinity: null}}`)
	f.Fuzz(func(t *testing.T, template string) {
		result, _ := gcoslurm.Build(gcoslurm.Options{}, toFiles("pod_templates:\n workers: "+template, "pod_templates:\n control_plane: {}")...)
		if result != nil {
			if _, err := result.Encode(gcoslurm.PartValues, gcoslurm.JSON); err != nil {
				t.Fatal(err)
			}
		}
	})
}
