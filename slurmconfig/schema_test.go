package slurmconfig_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/docgen"
	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

const referenceHead = `# Reference

<!-- Generated from the field declarations by: go test ./slurmconfig -update -->

Every key of the ` + "`helm.slurm`" + ` block. A key with no default is unset.

- A key that starts with ` + "`_comment`" + ` is ignored, at any level.
- ` + "`null`" + ` instead of a mapping changes nothing.
- A type in braces is a mapping from names that you choose. Types such as size and time are [forms of text](#string-formats).
- Quantities, times and the values of Slurm's own settings may be written as numbers.

` + "`gcoslurm schema`" + ` prints the same as a JSON Schema, for a bare block or a whole cdk.json.
Save it, then name it in your editor's settings or on the first line of a YAML file:

` + "```text\n# yaml-language-server: $schema=gcoslurm.schema.json\n```" + `

The schema checks keys, types, bounds and choices. Only ` + "`gcoslurm lint`" + ` checks the forms of text and the rules between values.
`

func TestGeneratedFiles(t *testing.T) {
	subject := newSchemaSubject(t)
	schema, err := subject.GenerateSchema()
	if err != nil {
		t.Error(err)
	}
	testkit.CheckGolden(t, "schema.json", schema)
	reference, err := subject.GenerateReference()
	if err != nil {
		t.Error(err)
	}
	testkit.CheckGolden(t, testkit.RepositoryPath("docs", "reference.md"), []byte(referenceHead+reference))
}

func newSchemaSubject(t testing.TB) *docgen.Subject {
	comments, err := docgen.ReadComments(".")
	if err != nil {
		t.Fatal(err)
	}
	plan := slurmconfig.BlockPlan()
	var codes []string
	for _, code := range slurmconfig.Codes() {
		codes = append(codes, string(code))
	}
	tagDefaults := spec.CopyDefaults[slurmconfig.Config](plan)
	return &docgen.Subject{
		Block: plan, Comments: comments, BuiltIn: spec.Encode(plan, slurmconfig.Default(), &tagDefaults, true),
		BlockPath: slurmconfig.BlockPath(), ContextKeys: listContextKeys(),
		RootKeys: slices.DeleteFunc([]string{"$schema"}, func(key string) bool { return resolveJSON(map[string]string{key: ""}).HasErrors() }),
		Choices:  map[*spec.Value][]string{plan.Field("ignore").Elem.Field("code").Value: codes},
		SuggestedKeys: map[*spec.Value][]string{
			plan.Field("slurm_conf").Value:                       listSettableKeys(confmap.SlurmConf, confmap.Global, "slurm_conf"),
			plan.Field("slurmdbd_conf").Value:                    listSettableKeys(confmap.SlurmdbdConf, confmap.Global, "slurmdbd_conf"),
			plan.Field("partitions").Elem.Field("options").Value: listSettableKeys(confmap.SlurmConf, confmap.Partition, "partitions", "cpu", "options"),
		},
	}
}

// listContextKeys describes the keys that contextReader reads. TestSchemaContextKeysAreRead checks that the two agree.
func listContextKeys() []docgen.ContextKey {
	env := slurmconfig.Merge().Environment(slurmconfig.Environment{})
	toggle := func(path string, state slurmconfig.Toggle, doc string) docgen.ContextKey {
		return docgen.ContextKey{Path: path, Doc: doc, Types: []string{"boolean"}, Default: strconv.FormatBool(state == slurmconfig.On)}
	}
	names := []string{"array", "string"}
	return []docgen.ContextKey{
		{Path: "deployment_regions.regional", Types: names, Doc: "The regions that get a cluster."},
		{Path: "kubernetes_version", Types: []string{"string", "number"}, Default: strconv.Quote(string(env.KubernetesVersion)), Doc: "The version of the clusters."},
		{Path: "helm_enabled_overrides", Types: names, Doc: "Charts to enable for one deploy, such as slurm."},
		{Path: "feature_enabled_overrides", Types: names, Doc: "Features to enable for one deploy, such as fsx_lustre."},
		toggle("cluster_observability.enabled", env.Observability, "Runs Prometheus, which autoscaling needs."),
		toggle("helm.cert_manager.enabled", env.CertManager, "Installs cert-manager, which the operator's webhook needs."),
		toggle("helm.aws_efa_device_plugin.enabled", env.EFADevicePlugin, "Installs the plugin that offers EFA interfaces to pods."),
		toggle("fsx_lustre.enabled", env.FSx, "Creates FSx for Lustre in every region, for /scratch."),
		{Path: "fsx_lustre_regions." + docgen.AnyName + ".enabled", Types: []string{"boolean"}, Doc: "Replaces fsx_lustre.enabled for one region."},
		{Path: "resource_quota", Plan: slurmconfig.QuotaPlan(), Doc: "The limits of the namespace, which Slurm's pods must fit with every node set at max_nodes."},
	}
}

// listSettableKeys returns the current keys of one of Slurm's files that the mapping at path may set.
func listSettableKeys(kind confmap.Kind, scope confmap.Scope, path ...string) (keys []string) {
	for p := range confmap.Parameters(kind, scope) {
		ds := resolveJSON(withValue(nil, toJSONPath(append(path, p.Name)), "1"))
		owned := slices.ContainsFunc(ds, func(d slurmconfig.Diagnostic) bool { return d.Code == slurmconfig.CodeOwnedKey })
		if p.Status == confmap.Current && p.Type != confmap.TypeRecord && !owned {
			keys = append(keys, p.Name)
		}
	}
	return keys
}

func ExampleSchema() {
	var schema struct{ Title string }
	if err := json.Unmarshal(slurmconfig.Schema(), &schema); err != nil {
		panic(err)
	}
	fmt.Println(schema.Title)
	// Output: GCO's helm.slurm block
}
