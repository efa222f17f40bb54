package slurmconfig_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

func TestContentsOfFilesAndScripts(t *testing.T) {
	const fourGPUs = "partitions: {gpu: {instance_type: g5.12xlarge, max_nodes: 4}}\n"
	formatFile := func(name string, lines ...string) string {
		return "config_files:\n  " + name + ": |\n    " + strings.Join(lines, "\n    ") + "\n"
	}
	for _, test := range []struct{ name, block, expected string }{
		{"folded script", "scripts:\n  prolog:\n    a: >\n      #!/bin/sh\n      true\n", "error invalid-value scripts.prolog.a 3:8"},
		{"folded quoted script", "health_check:\n  script: '#!/bin/sh\n    true'\n", "error invalid-value health_check.script 2:11"},
		{"folded file", "config_files:\n  job_submit.lua: >-\n    -- rules\n    x = 1\n", "error invalid-value config_files.job_submit.lua 2:19"},
		{"one line under >", "config_files:\n  cgroup.conf: >\n    ConstrainSwapSpace=yes # swap\n", ""},
		{"Lua 5.3", formatFile("job_submit.lua", "function slurm_job_submit(job) goto done ::done:: return 1 // 2 & 1 end"), ""},
		{"Lua syntax error", formatFile("job_submit.lua", "x = 1", "if x != 2 then end"), "error conf-syntax config_files.job_submit.lua 4:10"},
		{"YAML syntax error", formatFile("resctrl.yaml", "a: 1", "a: 2"), "error duplicate-key config_files.resctrl.yaml 4:5"},
		{"key of a plugin's file", formatFile("oci.conf", "IgnoreFileConfigJson=true", "RunTimeRn=x"), "error conf-unknown-key config_files.oci.conf 4:5"},
		{"key of the other release", "slurm_version: 26.05\n" + formatFile("cgroup.conf", "ConstrainDeviceMemory=yes"), "error conf-unknown-key config_files.cgroup.conf 4:5"},
		{"included file", formatFile("cgroup.conf", "Include more.conf") + "  more.conf: ConstrainSwapSpace=on\n", "error conf-bad-value config_files.more.conf 4:14"},
		{"missing included file", formatFile("cgroup.conf", "Include more.conf"), "error conf-include config_files.cgroup.conf 3:13"},
		{"devices of each worker", fourGPUs + formatFile("gres.conf", "NodeName=gpu-[0-3] Name=gpu File=/dev/nvidia[0-3]"), ""},
		{"device on CPU workers", formatFile("gres.conf", "Name=gpu File=/dev/nvidia0"), "error conf-conflict config_files.gres.conf 3:19"},
		{"duplicate records", formatFile("gres.conf", "AutoDetect=nvidia", "Name=gpu", "Name=gpu"), "error conf-conflict config_files.gres.conf 5:10"},
		{"too few devices", fourGPUs + formatFile("gres.conf", "NodeName=gpu-[0-3] Name=gpu File=/dev/nvidia0"), "error conf-conflict config_files.gres.conf 4:38"},
		{"too many devices", fourGPUs + formatFile("gres.conf", "NodeName=gpu-[0-3] Name=gpu File=/dev/nvidia[0-7]"), "error conf-conflict config_files.gres.conf 4:38"},
		{"worker without a record", fourGPUs + formatFile("gres.conf", "NodeName=gpu-[0-2] Name=gpu File=/dev/nvidia[0-3]"), "error conf-conflict config_files.gres.conf 4:14"},
		{"cores of the host", fourGPUs + formatFile("gres.conf", "NodeName=gpu-[0-3] Name=gpu File=/dev/nvidia[0-3] Cores=0-47"), "error conf-conflict config_files.gres.conf 4:61"},
		{"name of no worker", formatFile("gres.conf", "AutoDetect=nvidia", "NodeName=gpu[0-3] AutoDetect=off"), "warning conf-undefined-name config_files.gres.conf 4:14"},
		{"detection of the other release", "slurm_version: 26.05\n" + formatFile("gres.conf", "AutoDetect=amd"),
			"warning conf-unknown-value config_files.gres.conf 4:16, error conf-conflict config_files.gres.conf 4:16"},
		{"files over a ConfigMap's size", formatFile("gres.conf", strings.Repeat("Name=a ", 160_000)), "error too-large config_files 1:1"},
		{"settings over a ConfigMap's size", "slurm_conf: {DebugFlags: [" + strings.Repeat(strings.Repeat("a", 100)+",", 11_000) + "]}\n", "error too-large slurm_conf 1:1"},
		{"no confinement", "slurm_conf: {TaskPlugin: task/affinity}\n", "warning conf-no-effect slurm_conf.TaskPlugin 1:26"},
		{"confinement disabled in cgroup.conf", "slurm_conf: {TaskPlugin: task/none}\n" + formatFile("cgroup.conf", "ConstrainRAMSpace=no", "ConstrainDevices=no"), ""},
	} {
		doc, ds := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte(test.block + "enabled: true\n")})
		if !ds.HasErrors() {
			_, ds = doc.Resolve(slurmconfig.Environment{})
		}
		var summaries []string
		for _, d := range ds {
			summaries = append(summaries, fmt.Sprintf("%s %s %s %d:%d", d.Severity, d.Code, strings.Join(d.Path[2:], "."), d.Line, d.Column))
		}
		if actual := strings.Join(summaries, ", "); actual != test.expected {
			t.Errorf("%s: got %q, expected %q: %v", test.name, actual, test.expected, ds)
		}
	}
}

func TestGresConfWithOnlyCommentsKeepsGPUDetection(t *testing.T) {
	doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte(`config_files: {gres.conf: "# Name=gpu\n"}`)})
	cluster, ds := doc.Normalize(slurmconfig.Environment{})
	expected := slurmconfig.KeyValue{Key: "gres.conf", Value: "AutoDetect=nvidia\n# Name=gpu\n"}
	if len(ds) > 0 || !slices.Contains(cluster.ConfigFiles(), expected) {
		t.Errorf("the files do not include %q: %v", expected, ds)
	}
}
