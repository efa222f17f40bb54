package slurmconfig_test

import (
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

const externalSlurmdbd = `accounting: {slurmdbd: {host: dbd.example.org}}, auth: {slurm_key_secret: slinky-slurm-auth-slurm, jwt_key_secret: slinky-slurm-auth-jwt}`

func TestSlurmVersionAndImageTag(t *testing.T) {
	for _, row := range []struct {
		block                string
		environment, release slurmconfig.Version
		tag                  string
	}{
		{block: ``, release: "26.11", tag: "26.11.1-ubuntu26.04"},
		{block: `slurm_version: 26.05`, release: "26.05", tag: "26.05.5-ubuntu24.04"},
		{block: ``, environment: "26.05", release: "26.05", tag: "26.05.5-ubuntu24.04"},
		{block: `slurm_version: "26.11"`, environment: "26.05", release: "26.11", tag: "26.11.1-ubuntu26.04"},
		{block: `image_tag: 26.05.6-rockylinux9`, release: "26.05", tag: "26.05.6-rockylinux9"},
		{block: `image_tag: site-3`, release: "26.11", tag: "site-3"},
		{block: `slurm_version: 27.05`, release: "27.05", tag: "27.05-ubuntu26.04"},
		{block: external + fixed, release: "26.05", tag: "26.05.5-ubuntu24.04"},
		{block: externalSlurmdbd, release: "26.05", tag: "26.05.5-ubuntu24.04"},
		{block: externalSlurmdbd + `, slurm_version: 26.11`, release: "26.11", tag: "26.11.1-ubuntu26.04"},
	} {
		cl, ds := parseYAML("{" + row.block + "}").Normalize(slurmconfig.Environment{SlurmVersion: row.environment})
		if cl == nil {
			t.Errorf("%s: %v", row.block, ds)
		} else if cl.Environment.SlurmVersion != row.release || cl.ImageTag() != row.tag {
			t.Errorf("%s: got %s and %s, expected %s and %s", row.block, cl.Environment.SlurmVersion, cl.ImageTag(), row.release, row.tag)
		}
	}
}

func TestVersionDiagnostics(t *testing.T) {
	const newWorker = `partitions: {cpu: {image: "ghcr.io/slinkyproject/slurmd-pyxis:26.11-ubuntu26.04"}}`
	for _, row := range [][2]string{
		{`slurm_version: 25.11`, "invalid-value slurm_version"},
		{`slurm_version: 26.10`, "invalid-value slurm_version"},
		{`slurm_version: 26.5`, "invalid-value slurm_version"},
		{`slurm_version: 26.05.5`, "invalid-value slurm_version"},
		{`slurm_version: latest, ` + newWorker, "invalid-value slurm_version"},
		{`slurm_version: 27.05`, "?unknown-version slurm_version"},
		{`image_tag: 27.05.1-ubuntu26.04`, "?unknown-version image_tag"},
		{`image_tag: 25.11-ubuntu24.04`, "invalid-value image_tag"},
		{`image_tag: "a b"`, "invalid-value image_tag"},
		{`slurm_version: 26.05, image_tag: 26.11.2-ubuntu26.04`, "conflict image_tag"},
		{`image_registry: "https://registry.example.com"`, "invalid-value image_registry"},
		{`image_registry: "registry.example.com/"`, "invalid-value image_registry"},
		{newWorker, ""},
		{`slurm_version: 26.05, ` + newWorker, "version-skew partitions.cpu.image"},
		{`slurm_version: 26.05, login: {image: "mirror.example.com/login:26.11.1-ubuntu26.04"}`, "version-skew login.image"},
		{`login: {image: "ghcr.io/slinkyproject/login:24.11-ubuntu24.04"}`, "version-skew login.image"},
		{`slurm_version: 26.05, login: {image: "example.com/pytorch:26.11-py3"}`, ""},

		{`slurm_conf: {DisableRootJobs: yes}`, "blocks-jobs slurm_conf.DisableRootJobs"},
		{`slurm_conf: {DisableRootJobs: yes}, slurm_version: 26.05`, ""},
		{`slurm_conf: {DisableRootJobs: yes}, partitions: {cpu: {options: {DisableRootJobs: no}}}`, "?blocks-jobs slurm_conf.DisableRootJobs"},
		{`partitions: {cpu: {options: {disablerootjobs: yes}}}`, "blocks-jobs partitions.cpu.options.disablerootjobs"},
		{`partitions: {gpu: {options: {DisableRootJobs: yes}}}`, "?blocks-jobs partitions.gpu.options.DisableRootJobs"},

		{`slurmdbd_conf: {PurgeJobAfter: [never, 1month]}`, "conf-bad-value slurmdbd_conf.PurgeJobAfter"},
		{`slurmdbd_conf: {PurgeJobScriptAfter: never}`, "conf-bad-value slurmdbd_conf.PurgeJobScriptAfter"},
	} {
		if _, ds := parseYAML("{" + row[0] + "}").Normalize(slurmconfig.Environment{}); summarizeDiagnostics(ds) != row[1] {
			t.Errorf("%s:\n     got %s\nexpected %s\n%v", row[0], summarizeDiagnostics(ds), row[1], ds)
		}
	}
	for _, env := range []slurmconfig.Environment{{ChartVersion: "9.9"}, {KubernetesVersion: "1.99"}, {SlurmVersion: "28.05"}} {
		if ds := slurmconfig.Validate(slurmconfig.Default(), env); len(ds) != 1 || ds[0].Code != slurmconfig.CodeUnknownVersion || ds.HasErrors() {
			t.Errorf("%+v: %v", env, ds)
		}
	}
}

func TestChartCapabilities(t *testing.T) {
	for block, expected := range map[string]string{
		`controller: {backups: 1, state_claim: state}`:                                 "needs-chart controller.backups",
		strings.Replace(external, "external: {", "external: {port: 7000, ", 1) + fixed: "?needs-chart controller.external.port",
	} {
		for chart, expected := range map[slurmconfig.Version]string{"1.2.3": expected, "": ""} {
			if _, ds := parseYAML("{" + block + "}").Normalize(slurmconfig.Environment{ChartVersion: chart}); summarizeDiagnostics(ds) != expected {
				t.Errorf("%s with chart %q: got %v, expected %q", block, chart, ds, expected)
			}
		}
	}
}

func TestPurgeDefaults(t *testing.T) {
	const externalDatabase = `accounting: {external: {host: db.example.org, password_secret: db}}`
	for _, row := range []struct{ block, present, absent string }{
		{block: ``, present: "PurgeJobAfter=12month\n"},
		{block: `slurmdbd_conf: {purgejobafter: 36month}`, present: "purgejobafter=36month\n", absent: "PurgeJobAfter"},
		{block: `slurmdbd_conf: {PurgeJobAfter: " Never ", PURGESTEPAFTER: [never]}`, present: "PurgeUsageAfter=24month\n", absent: "PurgeJobAfter PurgeStepAfter ever"},
		{block: `slurmdbd_conf: {JobPurge: 60}`, present: "JobPurge=60\n", absent: "PurgeJobAfter"},
		{block: externalDatabase, absent: "Purge"},
		{block: externalDatabase + `, slurmdbd_conf: {PurgeJobAfter: never, PurgeStepAfter: 2month}`, present: "PurgeStepAfter=2month\n", absent: "PurgeJobAfter"},
	} {
		conf := normalizeBlock(t, row.block).SlurmdbdConf()
		isExpected := strings.Contains(conf, row.present)
		for word := range strings.FieldsSeq(row.absent) {
			isExpected = isExpected && !strings.Contains(conf, word)
		}
		if !isExpected {
			t.Errorf("%s: expected %q and none of %q in\n%s", row.block, row.present, row.absent, conf)
		}
	}
}
