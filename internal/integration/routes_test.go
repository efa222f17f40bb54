package integration

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// drawCDK returns a cdk.json whose context affects the values: FSx by region, the Kubernetes version and the enable override.
func drawCDK(t *rapid.T) slurmconfig.File {
	c := blockgen.NewConfigGenerator().Draw(t, "config")
	c.Enabled = rapid.Bool().Draw(t, "enabled")
	context := fmt.Sprintf(`"context": {"deployment_regions": {"regional": ["us-east-1", "eu-west-1"]}, "fsx_lustre": {"enabled": true},
		"fsx_lustre_regions": {"eu-west-1": {"enabled": %t}}, "kubernetes_version": %q, "helm_enabled_overrides": %q, `,
		c.Storage.Scratch == slurmconfig.ScratchFSx || rapid.Bool().Draw(t, "FSx"),
		rapid.SampledFrom([]string{"1.34", "1.37"}).Draw(t, "Kubernetes"), rapid.SampledFrom([]string{"", "slurm"}).Draw(t, "override"))
	return newFile("cdk.json", strings.Replace(string(wrapInCDKWithLargeQuota(must(c.MarshalMinimalJSON()))), `"context": {`, context, 1))
}

func TestEveryRouteAgreesWithBuild(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		file, noEnv := drawCDK(t), slurmconfig.Environment{}
		env := slurmconfig.Environment{Region: rapid.SampledFrom([]string{"us-east-1", "eu-west-1"}).Draw(t, "region")}
		expected, ds := gcoslurm.Build(gcoslurm.Options{Environment: env}, file)
		if expected == nil {
			t.Fatal(ds.Err())
		}
		doc, _ := slurmconfig.Parse(file)
		withRegion, _ := doc.Resolve(env)
		withoutRegion, _ := doc.Resolve(noEnv)
		var fromCDK, fromBlock slurmconfig.Config
		if err := errors.Join(json.Unmarshal(file.Data, &fromCDK), json.Unmarshal(must(json.Marshal(withRegion)), &fromBlock)); err != nil {
			t.Fatal(err)
		}
		cluster, _ := doc.Normalize(env)
		rebuilt, ds := gcoslurm.BuildConfig(gcoslurm.Options{}, withRegion)
		if rebuilt == nil || !cmp.Equal(rebuilt.Limits, expected.Limits) || withRegion.On(noEnv) != withRegion.On(cluster.Environment) {
			t.Fatal("the Config lost the quota or the enable override:", ds)
		}
		for route, out := range map[string]*render.Output{
			"region in Resolve":  must(render.Render(withRegion, noEnv)),
			"region in Render":   must(render.Render(withoutRegion, env)),
			"unmarshal cdk.json": must(render.Render(&fromCDK, env)),
			"marshal, unmarshal": must(render.Render(&fromBlock, doc.Environment(env))),
			"Normalize":          render.FromCluster(cluster),
			"BuildConfig":        rebuilt.Output,
		} {
			for _, part := range []gcoslurm.Part{gcoslurm.PartValues, gcoslurm.PartReplacements} {
				actual := mustEncode(t, &gcoslurm.Result{Config: out.Cluster.Config, Output: out}, part, gcoslurm.JSON)
				if expected := mustEncode(t, expected, part, gcoslurm.JSON); !bytes.Equal(actual, expected) {
					t.Fatalf("%s, %s (-Build +route):\n%s", route, part, cmp.Diff(string(expected), string(actual)))
				}
			}
		}
	})
}

func TestConfigSurvivesKeySortingWriter(t *testing.T) {
	doc, _ := slurmconfig.Parse(newFile("block.yaml", "accounting: {accounts: {z: {}, a: {}}, users: {u: {accounts: {z: {}, a: {}}}}}\npartitions: {no: {max_time: 12:00:00}}"))
	c, _ := doc.Resolve(slurmconfig.Environment{})
	var decoded slurmconfig.Config
	if err := yaml.Unmarshal(must(yaml.Marshal(c)), &decoded); err != nil {
		t.Fatal(err)
	}
	if account := decoded.Accounting.Users[0].DefaultAccountName(); account != "z" || c.Accounting.Users[0].DefaultAccount != "" {
		t.Errorf("the default account is %q, expected z; the original has %q", account, c.Accounting.Users[0].DefaultAccount)
	}
	if diff := cmp.Diff(c.Partition("no"), decoded.Partition("no")); diff != "" {
		t.Error(diff)
	}
	testkit.Check(t, func(t *rapid.T) {
		c := blockgen.NewConfigGenerator().Draw(t, "config")
		var decoded slurmconfig.Config
		sorted := must(yaml.Marshal(c))
		if err := yaml.Unmarshal(sorted, &decoded); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(sorted), string(must(yaml.Marshal(decoded)))); diff != "" || slurmconfig.Validate(&decoded, slurmconfig.Environment{}).HasErrors() {
			t.Fatal("the Config changed or became invalid:", diff)
		}
	})
}

func TestPartitionsKeepTheirNamesInJSON(t *testing.T) {
	expected := slurmconfig.Default().Partitions
	var actual []slurmconfig.Partition
	if err := json.Unmarshal(must(json.Marshal(expected)), &actual); err != nil || !cmp.Equal(expected, actual, cmpopts.EquateEmpty()) {
		t.Error(err, cmp.Diff(expected, actual, cmpopts.EquateEmpty()))
	}
}

func TestConfigEditedInGoMeansTheSameAsYAML(t *testing.T) {
	resolveConfig := func(block string) *slurmconfig.Config {
		doc, _ := slurmconfig.Parse(newFile("block.yaml", block))
		c, _ := doc.Resolve(slurmconfig.Environment{})
		return c
	}
	for _, row := range []struct {
		name, base string
		edit       func(*slurmconfig.Config, *slurmconfig.Partition)
		// The result has the values of equivalent, or else a diagnostic with severity.
		equivalent string
		severity   slurmconfig.Severity
	}{
		{name: "NewMachine", base: "{}", equivalent: "{instance_type: m7i.8xlarge}",
			edit: func(_ *slurmconfig.Config, p *slurmconfig.Partition) {
				p.Machine = must(slurmconfig.NewMachine("M7i.8xlarge"))
			}},
		{name: "resize", base: "{instance_type: m7i.4xlarge}", equivalent: "{instance_type: g6.8xlarge}", edit: func(c *slurmconfig.Config, p *slurmconfig.Partition) {
			p.InstanceType = "g6.8xlarge"
			c.SizeFromInstanceType(&p.Machine)
		}},
		{name: "long form", base: "{}", equivalent: "{node_sets: [cpu]}", edit: func(_ *slurmconfig.Config, p *slurmconfig.Partition) { p.NodeSets = []string{"cpu"} }},
		{name: "default size in a file", base: "{instance_type: m7i.8xlarge, cpu: 4, memory: 16Gi}", equivalent: "{instance_type: m7i.8xlarge, cpu: 4, memory: 16Gi}",
			edit: func(*slurmconfig.Config, *slurmconfig.Partition) {}},
		{name: "default size", base: "{}", severity: slurmconfig.Error, edit: func(_ *slurmconfig.Config, p *slurmconfig.Partition) { p.InstanceType = "m7i.8xlarge" }},
		{name: "previous size", base: "{instance_type: m7i.4xlarge}", severity: slurmconfig.Error,
			edit: func(_ *slurmconfig.Config, p *slurmconfig.Partition) { p.InstanceType = "m7i.8xlarge" }},
		{name: "default memory", base: "{cpu: 8}", severity: slurmconfig.Warning, edit: func(_ *slurmconfig.Config, p *slurmconfig.Partition) { p.InstanceType = "m7i.8xlarge" }},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := resolveConfig("partitions: {p: " + row.base + "}")
			row.edit(c, c.Partition("p"))
			actual, ds := gcoslurm.BuildConfig(gcoslurm.Options{}, c)
			var severity slurmconfig.Severity
			if i := slices.IndexFunc(ds, func(d slurmconfig.Diagnostic) bool { return d.Code == slurmconfig.CodeInstanceNotSized }); i >= 0 {
				severity = ds[i].Severity
			}
			if severity != row.severity {
				t.Fatalf("got %v, expected the severity %q", ds, row.severity)
			}
			if row.equivalent == "" {
				return
			}
			expected, _ := gcoslurm.Build(gcoslurm.Options{}, newFile("block.yaml", "partitions: {p: "+row.equivalent+"}"))
			for _, part := range []gcoslurm.Part{gcoslurm.PartValues, gcoslurm.PartConfig} {
				if diff := cmp.Diff(string(mustEncode(t, expected, part, gcoslurm.YAML)), string(mustEncode(t, actual, part, gcoslurm.YAML))); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
	if _, err := slurmconfig.NewMachine("m7i.8xlrge"); err == nil {
		t.Error("NewMachine accepts an unknown instance type")
	}
}

func TestOutputFollowsEditedValues(t *testing.T) {
	out := must(render.Render(slurmconfig.Default(), slurmconfig.Environment{}))
	limits := gcoslurm.NamespaceLimits(slurmconfig.Quota{MaxCPU: "100"})
	if _, ds := gcoslurm.QuotaFit(out, limits); len(ds) > 0 {
		t.Fatal(ds)
	}
	for name, edit := range map[string]func(*render.Output){
		"worker size": func(out *render.Output) {
			out.Values.NodeSets["cpu"].Slurmd.Resources.Requests.CPU, out.Values.NodeSets["cpu"].Slurmd.Resources.Limits.CPU = "9", "9"
		},
		"worker count": func(out *render.Output) { out.ScaledObjects()[0].Spec.MaxReplicaCount++ },
		"API replicas": func(out *render.Output) { out.Values.RestAPI.Replicas = 10 },
	} {
		out := must(render.Render(slurmconfig.Default(), slurmconfig.Environment{}))
		edit(out)
		if _, ds := gcoslurm.QuotaFit(out, limits); !errors.Is(ds.Err(), slurmconfig.CodeQuotaExceeded) {
			t.Errorf("%s: got %v, expected quota-exceeded", name, ds)
		}
	}
	delete(out.Values.NodeSets, "gpu")
	if sets := out.NodeSets(); sets[0].MaxNodes != 8 || sets[1].MaxNodes != 0 {
		t.Errorf("got %d and %d workers, expected 8 and 0", sets[0].MaxNodes, sets[1].MaxNodes)
	}
}
