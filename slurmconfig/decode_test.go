package slurmconfig_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func resolve(name, text string) (*slurmconfig.Config, slurmconfig.Diagnostics) {
	doc, _ := slurmconfig.Parse(slurmconfig.File{Name: name, Data: []byte(text)})
	return doc.Resolve(slurmconfig.Environment{})
}

func TestEncodingsAndLineEndingsGiveTheSameConfig(t *testing.T) {
	const (
		asJSON = "{\n\t\"partitions\": {\n\t\t\"no\": {\"max_time\": \"12:00:00\", \"max_nodes\": 10},\n\t\t\"b\": {\"max_time\": \"12:00:00\", \"max_nodes\": 10}},\n" +
			"\t\"scripts\": {\"task_prolog\": \"#!/bin/sh\\n: \\ud83d\\ude00\\n\"}\n}\n"
		asYAML = "---\n# a comment\npartitions:\n  no: &short\n    max_time: 12:00:00\n    max_nodes: 010\n\n  b:\n    <<: *short\nscripts:\n  task_prolog: |\n    #!/bin/sh\n    : 😀\n"
	)
	expected, ds := resolve("a.json", asJSON)
	if expected == nil || expected.Partitions[3].Name != "no" || expected.Partitions[4].MaxTime != "12:00:00" {
		t.Fatal(expected, ds)
	}
	for name, text := range map[string]string{"a.json": asJSON, "a.yaml": asYAML, "json-on-stdin": asJSON, "yaml-on-stdin": asYAML} {
		variants := map[string]string{"plain": text, "BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n")}
		for variant, order := range map[string]unicode.Endianness{"UTF-16LE": unicode.LittleEndian, "UTF-16BE": unicode.BigEndian} {
			variants[variant], _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(variants["CRLF"])
		}
		for variant, text := range variants {
			if got, ds := resolve(name, text); !cmp.Equal(got, expected) {
				t.Errorf("%s, %s: %v\n%s", name, variant, ds, cmp.Diff(expected, got))
			}
		}
	}
}

func TestInvalidFilesAreRejectedWithPosition(t *testing.T) {
	aliasBomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		aliasBomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for _, row := range []struct{ name, text, expected string }{
		{"a.json", "{\n  \"enabled\": true,\n}", "syntax 2:18"},
		{"a.json", "", "syntax 1:1"},
		{"a.yaml", "\r\n", "syntax 1:1"},
		{"a.json", "{} {}", "syntax 1:4"},
		{"a.json", "{\"é\": 1, \"é\": 2}", "duplicate-key 1:10"},
		{"a.json", `{"enabled": "true"}`, "wrong-type 1:13"},
		{"a.json", `{"restapi": {"replicas": 2.0}}`, "wrong-type 1:26"},
		{"a.json", `{"cluster_name": null}`, "wrong-type 1:18"},
		{"a.json", `{"Enabled": true}`, "unknown-key 1:2"},
		{"a.json", `[]`, "wrong-type 1:1"},
		{"a.json", `{"partitions": {"cpu": {"cpu": 1e-999999999}}}`, "invalid-value 1:32"},
		{"a.json", strings.Repeat("[", 100), "too-large 1:65"},
		{"a.json", strings.Repeat(" ", slurmconfig.MaxFileBytes+1), "too-large 1:1"},
		{"a.yaml", "login:\n\treplicas: 1\n", "syntax 2:1"},
		{"a.yaml", "enabled: true\nenabled: false\n", "duplicate-key 2:1"},
		{"a.yaml", "enabled: true\n---\nenabled: false\n", "syntax 3:1"},
		{"a.yaml", "a: &a [*a]", "syntax 1:8"},
		{"a.yaml", "a: " + strings.Repeat("[", 100), "too-large"},
		{"a.yaml", aliasBomb, "too-large"},
		{"a.yaml", strings.Repeat("- 1\n", tree.MaxTokens+1), "too-large 1:1"},
		{"a.json", "[" + strings.Repeat("1,", tree.MaxTokens) + "1]", "too-large 1:1"},
		{"a.yaml", "# ok\n# caf\xe9\n", "syntax 2:6"},
		{"a.json", "{\x00}\x00", "syntax 1:2"},
	} {
		c, ds := resolve(row.name, row.text)
		if c != nil || len(ds) != 1 || !strings.HasPrefix(fmt.Sprintf("%s %d:%d", ds[0].Code, ds[0].Line, ds[0].Column), row.expected) {
			t.Errorf("%.50q: got %v, expected %s", row.text, ds, row.expected)
		}
	}
}

func TestErrorCountIsLimited(t *testing.T) {
	for _, item := range []string{"1", "{}", "{kode: a}", "{code: a}"} {
		c, ds := resolve("a.yaml", "ignore: ["+strings.Repeat(item+",", 2*diag.MaxErrors)+"]")
		if c != nil || len(ds) != diag.MaxErrors+1 || !errors.Is(ds.Err(), slurmconfig.CodeTooLarge) {
			t.Errorf("%s: got %d diagnostics", item, len(ds))
		}
	}
}

func TestMisplacedKeysAreReported(t *testing.T) {
	for _, row := range []struct{ text, expected, substring string }{
		{"context: {}\npartitions: {}", "no-effect 2:1 ", `"partitions" is outside the block`},
		{"context:\nenabled: true", "no-effect 2:1 ", "context.helm.slurm"},
		{"context: {}\nhelm: {slurm: {}}", "no-effect 2:1 ", ""},
		{"context: {slurm: {}}", "no-effect 1:11 slurm", ""},
		{"context: {helm.slurm: {}}", "no-effect 1:11 helm.slurm", ""},
		{"context: {helm: {slurm: {}, partitions: {}}}", "no-effect 1:29 helm.partitions", ""},
		{"app: x\ncontext: {storage: {}, helm: {dcgm: {enabled: true}}}", "", ""},
		{"helm: {slurm: {}}", "unknown-key 1:1 helm.slurm.helm", "bare block"},
		{"slurm: {}", "unknown-key 1:1 helm.slurm.slurm", "bare block"},
		{"accounting: {external: {host: db, password: x}}", "unknown-key 1:35 helm.slurm.accounting.external.password", `did you mean "password_secret"`},
		{"ignore: [{code: misread}, {code: a, code: b}]", "duplicate-key 1:37 helm.slurm.ignore.1.code", ""},
		{`{"ignore": [{}, {"code": 1, "code": 2}]}`, "duplicate-key 1:29 helm.slurm.ignore.1.code", ""},
		{"app: x\napp: y\ncontext: {}", "duplicate-key 2:1 ", ""},
		{"context: {helm: {keda: {slurm: {enabled: true}}}}", "no-effect 1:25 helm.keda.slurm", ""},
		{"context: {tags: {helm: {slurm: {enabled: true}}}}", "no-effect 1:25 tags.helm.slurm", ""},
	} {
		_, ds := resolve("a.yaml", row.text)
		var got []string
		for _, d := range ds {
			got = append(got, fmt.Sprintf("%s %d:%d %s", string(d.Code), d.Line, d.Column, d.Path))
		}
		if strings.Join(got, ", ") != row.expected || len(ds) > 0 && (ds[0].Default || !ds.HasErrors() || !strings.Contains(ds[0].Message, row.substring)) {
			t.Errorf("%s: got %q: %v", row.text, got, ds)
		}
	}
}

func TestIgnoreAcceptsEachPathForm(t *testing.T) {
	for path, suppressed := range map[string]bool{
		"slurm_conf.NewKey": true, "slurm_conf.newkey": true, "helm.slurm.slurm_conf": true, "context.helm.slurm.slurm_conf.NewKey": true,
		"slurm_conf.New": false, "slurmdbd_conf": false,
	} {
		if _, ds := resolve("a.yaml", "slurm_conf: {NewKey: 1}\nignore: [{code: Conf-Unknown-Key, path: "+path+"}]"); (len(ds) == 0) != suppressed {
			t.Errorf("%s: got %v", path, ds)
		}
	}
}

func TestErrorsAreTyped(t *testing.T) {
	_, ds := resolve("a.yaml", "storage: {home: fes}\nlogin: {Replicas: 1}\n")
	var d slurmconfig.Diagnostic
	if !errors.As(fmt.Errorf("deploying: %w", ds.Err()), &d) || d.Suggestion != "efs" || d.Position.String() != "a.yaml:1:17" {
		t.Errorf("got %#v", d)
	}
	if !errors.Is(ds.Err(), slurmconfig.CodeUnknownKey) || errors.Is(ds.Err(), slurmconfig.CodeSyntax) || ds[1].Suggestion != "replicas" {
		t.Errorf("got %v", ds)
	}
	if _, ds := resolve("a.yaml", "cluster_name: HPC"); len(ds) != 1 || ds.Err() != nil {
		t.Errorf("a warning is an error: %v", ds)
	}
}

func TestMergeRules(t *testing.T) {
	parseLayer := func(name, text string) *slurmconfig.Document {
		doc, _ := slurmconfig.Parse(slurmconfig.File{Name: name, Data: []byte(text)})
		return doc
	}
	doc := slurmconfig.Merge(
		parseLayer("base.yaml", "login: {replicas: 3}\nrestapi: {replicas: 99}\nslurm_conf: {MinJobAge: 5, KillWait: 9}\npartitions: {z: {features: [a, b], cpu: 2}}"),
		parseLayer("over.yaml", "login: null\nrestapi: {replicas: 4}\nslurm_conf: {MINJOBAGE: 7}\npartitions: {y: {}, z: {features: [c]}}"),
	)
	c, ds := doc.Resolve(slurmconfig.Environment{})
	if c == nil {
		t.Fatal(ds.Err())
	}
	got := fmt.Sprint(c.Login.Replicas, c.RestAPI.Replicas, c.SlurmConf, c.EnabledPartitions(), c.Partitions[3].Features, c.Partitions[3].CPU)
	if expected := "3 4 [{MINJOBAGE [7]} {KillWait [9]}] [cpu gpu z y] [c]2"; got != expected {
		t.Errorf("got %s, expected %s", got, expected)
	}
	for path, expected := range map[string]string{
		"login.replicas": "base.yaml:1:19 true", "restapi.replicas": "over.yaml:2:21 true", "partitions.y.cpu": "over.yaml:4:14 false",
	} {
		if at, written := doc.Origin(slurmconfig.BlockPath(strings.Split(path, ".")...)); fmt.Sprint(at, written) != expected {
			t.Errorf("%s: got %v %t, expected %s", path, at, written, expected)
		}
	}
}

func TestMergeIsAssociativeWithAnIdentity(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		var docs [3]*slurmconfig.Document
		for i := range docs {
			data, _ := blockgen.NewConfigGenerator().Draw(t, "config").MarshalMinimalJSON()
			docs[i], _ = slurmconfig.Parse(slurmconfig.File{Name: fmt.Sprint(i, ".json"), Data: data})
		}
		a, b, c, merge := docs[0], docs[1], docs[2], slurmconfig.Merge
		assertEquivalent := func(x, y *slurmconfig.Document) {
			cx, dx := x.Resolve(slurmconfig.Environment{})
			cy, dy := y.Resolve(slurmconfig.Environment{})
			if diff := cmp.Diff(cx, cy) + cmp.Diff(dx, dy); diff != "" {
				t.Fatal(diff)
			}
		}
		assertEquivalent(merge(merge(a, b), c), merge(a, merge(b, c)))
		assertEquivalent(merge(merge(), a), a)
		assertEquivalent(merge(a, merge()), a)
		assertEquivalent(merge(a, a), a)
	})
}

func TestUnmarshalReadsWhatMarshalWrites(t *testing.T) {
	c := slurmconfig.Default()
	c.Storage.Scratch, c.Partitions = slurmconfig.ScratchFSx, c.Partitions[:1]
	data, err := json.Marshal(c)
	var back slurmconfig.Config
	if err := errors.Join(err, json.Unmarshal(data, &back)); err != nil || back.Storage.Scratch != slurmconfig.ScratchFSx || len(back.EnabledPartitions()) != 1 {
		t.Errorf("%v: %s", err, data)
	}
	if err := json.Unmarshal([]byte(`{"logn": {}}`), &back); !errors.Is(err, slurmconfig.CodeUnknownKey) {
		t.Errorf("got %v", err)
	}
}

func fuzzParse(f *testing.F, name string, seeds ...string) {
	for seed := range 6 {
		data, _ := blockgen.NewConfigGenerator().Example(seed).MarshalMinimalJSON()
		f.Add(string(data))
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc, _ := slurmconfig.Parse(slurmconfig.File{Name: name, Data: []byte(text)})
		c, ds := doc.Resolve(slurmconfig.Environment{})
		for _, d := range ds {
			if d.Message == "" || d.Code == "" || strings.Contains(d.Message, "%!") && !strings.Contains(text, "%") {
				t.Errorf("incomplete: %#v", d)
			}
		}
		if c == nil {
			return
		}
		full, err1 := json.Marshal(c)
		minimal, err2 := c.MarshalMinimalJSON()
		if err := errors.Join(err1, err2); err != nil {
			t.Fatal(err)
		}
		// MarshalJSON makes each default account explicit.
		options := cmp.Options{cmpopts.EquateEmpty(), cmpopts.AcyclicTransformer("defaultAccount", func(u slurmconfig.User) slurmconfig.User {
			u.DefaultAccount = u.DefaultAccountName()
			return u
		})}
		for _, data := range [][]byte{full, minimal} {
			again, _ := slurmconfig.Parse(slurmconfig.File{Name: "again.json", Data: data})
			if back, ds := again.Resolve(doc.Environment(slurmconfig.Environment{})); !cmp.Equal(c, back, options) {
				t.Fatalf("%s does not parse back: %v\n%s", data, ds, cmp.Diff(c, back, options))
			}
		}
	})
}

func FuzzParseJSON(f *testing.F) {
	fuzzParse(f, "a.json", `{"context": {"resource_quota": {"max_cpu": 1e2}, "helm_enabled_overrides": "slurm", "helm": {"slurm": {"_comment": [1], "partitions": {"a": {"instance_type": "g6.xlarge"}}}}}}`)
}

func FuzzParseYAML(f *testing.F) {
	fuzzParse(f, "a.yaml", "partitions:\n  a: &a {max_time: 1:00:00, cpu: 2}\n  b:\n    <<: *a\nscripts:\n  task_prolog: |\n    #!/bin/sh\n", "{"+external+fixed+"}",
		`{controller: {service: node-port}, unmanaged: {nodes: {"n[1-4]": {CPUs: 8}}, partitions: {lab: {Nodes: ALL}}}, ignore: [{code: misread, path: a.b}]}`)
}

func TestOversizedKeyIsRejectedWithPosition(t *testing.T) {
	for name, layout := range map[string]string{"a.json": `{"%s": 1}`, "a.yaml": "? %s\n: 1"} {
		parse := func(size int) slurmconfig.Diagnostics {
			_, ds := slurmconfig.Parse(slurmconfig.File{Name: name, Data: fmt.Appendf(nil, layout, strings.Repeat("k", size))})
			return ds
		}
		if ds := parse(4096); ds != nil {
			t.Errorf("%s at the limit: %v", name, ds)
		}
		if ds := parse(4097); len(ds) != 1 || ds[0].Code != slurmconfig.CodeTooLarge || ds[0].Line != 1 || ds[0].Column < 2 {
			t.Errorf("%s over the limit: %v", name, ds)
		}
	}
}

func TestCDKJSONIsReadAsTheCDKReadsIt(t *testing.T) {
	const layout = `{"context": {"resource_quota": {%s}, "helm": {"slurm": {%s}}}}`
	expected, _ := resolve("cdk.json", fmt.Sprintf(layout, `"container_max_gpu": 4`, `"restapi": {"replicas": 3}, "ignore": [{"code": "misread"}]`))
	actual, ds := resolve("cdk.json", fmt.Sprintf(layout, `"max_gpu": null, "container_max_gpu": 4.0`, `"cluster_name": null, "restapi": {"replicas": 3.0}, "logn": null,
		"partitions": {"cpu": {"max_nodes": null, "cpu": 8.0}, "new": null}, "slurm_conf": {"MaxJobCount": null}, "ignore": [{"code": "misread", "path": null}]`))
	if actual == nil {
		t.Fatal(ds.Err())
	}
	expectedQuota, _ := expected.Quota()
	actualQuota, _ := actual.Quota()
	if diff := cmp.Diff(expected, actual) + cmp.Diff(expectedQuota, actualQuota); diff != "" {
		t.Error(diff)
	}
	for _, block := range []string{`"image_pull_secrets": [null]`, `"restapi": {"replicas": 2.5}`} {
		if _, ds := resolve("cdk.json", fmt.Sprintf(layout, "", block)); !errors.Is(ds.Err(), slurmconfig.CodeWrongType) {
			t.Errorf("%s: got %v, expected wrong-type", block, ds)
		}
	}
}

func TestOverlayWithoutEffectGetsWarning(t *testing.T) {
	for overlay, expected := range map[string]string{
		"context: {helm: {}}": "?no-effect", "context: {login: {replicas: 2}}": "?no-effect", "context: {helm: {slurm: {}}}": "", "{}": "",
		"context: {resource_quota: {max_pods: 99}}": "", "context: {fsx_lustre: {enabled: true}}": "",
	} {
		if _, ds := slurmconfig.Merge(parseYAML("enabled: true"), parseYAML(overlay)).Resolve(slurmconfig.Environment{}); summarizeDiagnostics(ds) != expected {
			t.Errorf("%s: got %q, expected %q", overlay, summarizeDiagnostics(ds), expected)
		}
	}
}

// docs/migration.md promises a method of Config for each view of GCO's Python module.
func TestConfigHasTheViewsOfThePythonModule(t *testing.T) {
	c := slurmconfig.Default()
	c.Partition("gpu").MinNodes = c.Partition("gpu").MaxNodes
	env := slurmconfig.Environment{}
	actual := fmt.Sprintln(c.On(env), c.EnabledPartitions(), c.AutoscaledPartitions(), c.AccountingInCluster(), c.ScratchBackend(env))
	if expected := "false [cpu gpu] [cpu] true none\n"; actual != expected {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
}
