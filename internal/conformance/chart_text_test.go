package conformance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// listSpecialTextBlocks returns blocks with text that has a special meaning in YAML or in a template.
func listSpecialTextBlocks() (blocks []testBlock) {
	addBlock := func(name, block string) {
		blocks = append(blocks, testBlock{name: "special-text/" + name, block: func(testing.TB) []byte { return []byte(block) }})
	}
	for name, text := range map[string]string{
		"templates":      "{{ .Release.Name }} {{{x}}} {{- fail `no` -}} {{/* c */}} {{`{{`}} }}\n",
		"documents":      "---\n...\n--- x\n# Source: y\n%YAML 1.1\nkey: |\n- a\n",
		"indentation":    "\t\ttabs\n    spaces\n\n\n \n\t\nlast\n",
		"inner spaces":   "a  \nb\t\n" + strings.Repeat("a long line with {{ braces }}  and two spaces ", 20) + "end\n",
		"unicode":        "é 日本語 🚀 \u00a0 \u200b \\u00e9 \\n <&> %s\n",
		"no newline":     "exit 0",
		"newlines":       "exit 0\n\n\n",
		"trailing space": "echo a\\ \n",
	} {
		script, _ := json.Marshal("#!/bin/sh\n" + text)
		addBlock(name, fmt.Sprintf(`{"health_check": {"script": %s}, "config_files": {"plugstack.conf": %[1]s, "zz.conf": %[1]s}, "scripts": {
			"prolog": {"a": %[1]s, "b": %[1]s}, "epilog": {"1": %[1]s}, "controller_prolog": {"no": %[1]s}, "controller_epilog": {"x.y": %[1]s},
			"task_prolog": %[1]s, "task_epilog": %[1]s}}`, script))
	}
	value, _ := json.Marshal(blockgen.MetacharacterText)
	addBlock("conf values", fmt.Sprintf(`{"slurm_conf": {"MailDomain": %s}, "slurmdbd_conf": {"ArchiveDir": %q}}`, value, "/a b/{{c}};d: e"))
	addBlock("accounts", `accounting: {accounts: {"no": {description: "{{ .release.name }} {x}"}}}`)
	addBlock("names", `
accounting:
  external: {host: "1e3", database: "123", username: "null", password_secret: db, password_key: "true"}
node_pools:
  cpu: {selector: {"y": "0123", "1e3": "no"}}
partitions:
  "null": {features: ["1e3", "true"]}
  "y": {node_sets: ["null", "on"]}
node_sets:
  "on": {image: "registry.example.com/slurmd:1.10"}
`)
	addBlock("mounts under DCGM", `{dcgm: {enabled: true}, storage: {volumes: {"on": {claim: apps, mount_path: "/a b/ #c/{{ d }}", sub_path: "010"}}}}`)
	addBlock("mounts", `
storage:
  volumes:
    apps: {claim: software, mount_path: "/a b/ #c/{{ d }}", sub_path: "010"}
    modules: {claim: software, mount_path: /opt/modules, sub_path: modules}
    "no": {claim: gco-shared-storage, mount_path: /shared}
`)
	return blocks
}

// normalizeChartFile ends text in exactly one newline, as the chart does.
func normalizeChartFile(text string) string { return strings.TrimRight(text, "\n") + "\n" }

// checkFilesPreserved compares the block's scripts and files with their ConfigMaps.
func checkFilesPreserved(t *testing.T, release helmRelease, c *slurmconfig.Config) {
	checkFile := func(configMap, key, expected string) {
		actual := release.get(t, "ConfigMap", c.Platform.ObjectName(configMap)).Data[key]
		if key == "cgroup.conf" && strings.HasSuffix(actual, "\n"+expected) { // the defaults come first
			return
		}
		if actual != expected {
			t.Errorf("%s of %s is %q; expected %q", key, configMap, actual, expected)
		}
	}
	for kind, scripts := range map[string][]slurmconfig.KeyValue{
		"prolog": c.Scripts.Prolog, "prolog-slurmctld": c.Scripts.ControllerProlog,
		"epilog": c.Scripts.Epilog, "epilog-slurmctld": c.Scripts.ControllerEpilog,
	} {
		for _, script := range scripts {
			checkFile(kind+"-scripts", kind+"-"+script.Key, normalizeChartFile(script.Value))
		}
	}
	files := []slurmconfig.KeyValue{{Key: "task-prolog.sh", Value: c.Scripts.TaskProlog}, {Key: "task-epilog.sh", Value: c.Scripts.TaskEpilog}}
	for _, file := range append(files, c.ConfigFiles...) {
		if file.Value != "" {
			checkFile("config-extra", file.Key, normalizeChartFile(file.Value))
		}
	}
	checkFile("health-check", "site", c.HealthCheck.Script)
}
