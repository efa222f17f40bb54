package report_test

import (
	"encoding/json"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

type schema struct {
	Ref                     string `json:"$ref"`
	AllOf                   []schema
	Properties, Definitions map[string]schema
	Items                   *schema
	AdditionalProperties    json.RawMessage
}

// listTemplates returns a JSON template with a %s for each value that s describes.
func (s schema) listTemplates(definitions map[string]schema) []string {
	if len(s.AllOf) > 0 {
		s = s.AllOf[0]
	}
	if s.Ref != "" {
		s = definitions[path.Base(s.Ref)]
	}
	all := []string{"%s"}
	add := func(before string, inner schema, after string) {
		for _, template := range inner.listTemplates(definitions) {
			all = append(all, before+template+after)
		}
	}
	for key, property := range s.Properties {
		add(`{"`+key+`":`, property, "}")
	}
	var entry schema
	if json.Unmarshal(s.AdditionalProperties, &entry) == nil { // else it is false, or missing
		add(`{"cpu":`, entry, "}")
	}
	if s.Items != nil {
		add("[", *s.Items, "]")
	}
	return all
}

func TestNoDiagnosticContainsSecret(t *testing.T) {
	var root schema
	if err := json.Unmarshal(slurmconfig.Schema(), &root); err != nil {
		t.Fatal(err)
	}
	templates := root.Definitions["Config"].listTemplates(root.Definitions)
	if len(templates) < 300 {
		t.Fatalf("only %d templates were found", len(templates))
	}
	for _, text := range []string{
		"StoragePass=hunter2", "password:hunter2", "https://u:hunter2@h/x", "u:hunter2@h", "https://h/?sig=hunter2",
		"A=https://u:hunter2" + strings.Repeat("a", 1100) + "@h",
	} {
		text = strconv.Quote(text)
		for _, value := range []string{text, "{" + text + ":1}", "[" + text + "," + text + "]"} {
			for _, template := range templates {
				f := newFile("a.json", strings.Replace(template, "%s", value, 1))
				ds := lintFile(f)
				for _, d := range ds {
					if all, _ := json.Marshal(d); strings.Contains(string(all), "hunter2") {
						t.Errorf("%.150s gives %.300s", f.Data, all)
					}
				}
			}
		}
	}
}

func TestExcerptsContainNoCredential(t *testing.T) {
	const ignore = "ignore: [{code: exposed-secret}]\n"
	for name, text := range map[string]string{
		"sssd.yaml":        `config_files: {sssd.conf: "ldap_default_authtok = hunter2"}`,
		"ignored.yaml":     ignore + `config_files: {sssd.conf: "x = hunter2"}`,
		"key.yaml":         `config_files: {slurm.key: hunter2}`,
		"curl.yaml":        "enabled: true\n" + `scripts: {task_prolog: "#!/bin/sh\ncurl -u me:hunter2 h"}`,
		"same-line.json":   `{"ignore": [{"code": "exposed-secret"}], "logn": 1, "scripts": {"task_prolog": "#!/bin/sh\ncurl -u me:hunter2 h"}}`,
		"pem.json":         `{"logn": 1, "config_files": {"a": "-----BEGIN PRIVATE KEY-----\nhunter2"}}`,
		"indentation.yaml": "config_files:\n  jwt.key: |\n    one\n    two\n   hunter2: x\n",
		"tab.yaml":         "config_files:\n  sssd.conf: |\n    [sssd]\n\tx = hunter2\n",
		"jwt.key":          "hunter2",
	} {
		f := newFile(name, text)
		ds := lintFile(f)
		var output strings.Builder
		if err := report.Text(&output, ds, report.TextOptions{Sources: []slurmconfig.File{f}}); err != nil || len(ds) == 0 || strings.Contains(output.String(), "hunter2") {
			t.Errorf("%s gives %v:\n%s", name, err, &output)
		}
	}
}

func TestEnvironmentVariableHasNoExcerpt(t *testing.T) {
	f := newFile("a.yaml", "valu: hunter2")
	ds := slurmconfig.Diagnostics{{Severity: slurmconfig.Error, Code: slurmconfig.CodeUnknownKey, Path: slurmconfig.Path{"env", "0", "valu"}, File: f.Name, Line: 1, Column: 1}}
	var output strings.Builder
	if err := report.Text(&output, ds, report.TextOptions{Sources: []slurmconfig.File{f}}); err != nil || strings.Contains(output.String(), "hunter2") {
		t.Errorf("got %v:\n%s", err, &output)
	}
}
