package slurmconfig_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func normalizeBlock(t *testing.T, block string) *slurmconfig.Cluster {
	t.Helper()
	cl, ds := parseYAML("{" + block + "}").Normalize(slurmconfig.Environment{})
	if cl == nil {
		t.Fatal(ds.Err())
	}
	return cl
}

// removeExtraConf removes the lines that come from the values.
func removeExtraConf(conf string) string {
	sections := strings.Split(strings.ReplaceAll(conf, "=example\n", "="+slinky.PasswordPlaceholder+"\n"), "#\n### ")
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return strings.HasPrefix(s, "EXTRA CONFIG") }), "#\n### ")
}

func TestConfMatchesRecordedOperatorOutput(t *testing.T) {
	const each = `{10-a.sh: ` + script + `}`
	for name, block := range map[string]string{
		"default": "",
		"extras": `scripts: {prolog: ` + each + `, epilog: ` + each + `, controller_prolog: ` + each + `, controller_epilog: ` + each + `},
			slurm_conf: {AuthInfo: ttl=600, SlurmctldParameters: [Cloud_DNS, max_dbd_msg_action=EXIT], AuthAltParameters: "jwks=/etc/slurm/mykeys.json,userclaimfield=username"},
			config_files: {mykeys.json: "{}"}, slurmdbd_conf: {AuthInfo: TTL=600}`,
	} {
		cl, _ := parseYAML("{" + block + "}").Normalize(slurmconfig.Environment{ChartVersion: "1.2.1"})
		for file, got := range map[string]string{".slurm.conf": cl.SlurmConf(), ".slurmdbd.conf": cl.SlurmdbdConf()} {
			expected := string(testkit.ReadFile(t, testkit.RequireSharedPath(t, "kubernetes/recorded/operator/"+name+file)))
			if diff := cmp.Diff(removeExtraConf(expected), removeExtraConf(got)); diff != "" {
				t.Errorf("%s%s (-operator +actual):\n%s", name, file, diff)
			}
		}
	}
}

func TestDerivedSettings(t *testing.T) {
	for _, row := range []struct{ block, present, absent string }{
		{block: `slurm_conf: {PrivateData: jobs}`, present: "\nMetricsParameters=ignore_private_data\n"},
		{block: `slurm_conf: {PrivateData: jobs}, ` + fixed, absent: "MetricsParameters"},
		{block: `slurm_conf: {jobsubmitplugins: require_timelimit}`, present: "\njobsubmitplugins=lua,require_timelimit\n"},
		{block: `slurm_conf: {GresTypes: "mps,gpu"}`, present: "\nGresTypes=mps,gpu\n"},
		{block: `slurm_conf: {DefMemPerCPU: 1000}`, present: "\nDefMemPerCPU=1000\n", absent: " DefMemPerCPU"},
		{block: `slurm_conf: {DisableRootJobs: false, KillWait: 0, MaxJobCount: 1e6}`, present: "\nDisableRootJobs=false\nKillWait=0\nMaxJobCount=1000000\n"},
		{block: `partitions: {cpu: {options: {state: DRAIN}}, gpu: {enabled: false}}`, present: " state=DRAIN", absent: "State=UP"},
		{block: `preemption: {type: partition_prio, mode: requeue}, partitions: {cpu: {preempt_mode: suspend}}`, present: "\nPreemptMode=REQUEUE,GANG\n"},
		{block: `slurm_conf: {MailDomain: "a#b", AuthInfo: ttl=600}`, present: "### EXTRA CONFIG ###\nAuthInfo=ttl=600\n"},
		{block: `slurm_conf: {MaxMemPerCPU: 1000}`, present: "Nodes=cpu DefMemPerCPU=1000 "},
		{block: external + fixed, present: "Default=NO", absent: "Default=YES"},
		{block: `health_check: {gpu: true, interval_seconds: 30}`, present: "\nHealthCheckTimeout=29\n"},
	} {
		conf := normalizeBlock(t, row.block).SlurmConf()
		if !strings.Contains(conf, row.present) || row.absent != "" && strings.Contains(conf, row.absent) {
			t.Errorf("%s: expected %q and no %q in\n%s", row.block, row.present, row.absent, conf)
		}
	}
}

func TestCheckSite(t *testing.T) {
	cl := normalizeBlock(t, external+`partitions: {cpu: {enabled: false}, gpu: {min_nodes: 4}}`)
	site := "AuthType=auth/slurm\nCredType=cred/slurm\nAuthAltTypes=auth/jwt\nAuthInfo=use_client_ids\nSlurmctldParameters=cloud_dns,Enable_Configless\n" +
		"ReturnToService=2\nGresTypes=gpu\nMaxNodeCount=14\nSlurmctldPort=6810-6817\nNodeName=n[1-10]\n" + cl.SlurmConf()
	for _, row := range [][3]string{
		{"", "", ""},
		{"auth/slurm", "auth/munge", "site.conf:1:10: AuthType needs auth/slurm"},
		{",Enable_Configless", "", "SlurmctldParameters needs enable_configless"},
		{"GresTypes=gpu", "", "site.conf: GresTypes needs gpu"},
		{"GresTypes=gpu", "GresTypes=gpu\nSelectType=select/linear", "SelectType needs select/cons_tres"},
		{"MaxNodeCount=14", "MaxNodeCount=13", "at least 14"},
		{"6810-6817", "7000", "controller.external.port is 6817"},
		{"GresTypes=gpu", "GresTypes=gpu\nSlurmdPort=7003", "probes them on 6818"},
		{"Feature=gpu", "Feature=other", "the block renders gpu with Feature=gpu"},
		{"Nodes=gpu", "Nodes=n1", "the block renders gpu with Nodes=gpu"},
		{"NodeName=n[1-10]", "NodeName=n[1-10]\nPartitionName=site Nodes=ALL", "ALL includes the workers"},
		{cl.SlurmConf(), "", "no line for NodeSet=gpu, PartitionName=gpu"},
	} {
		file, _ := confmap.Parse(confmap.SlurmConf, "site.conf", []byte(strings.Replace(site, row[0], row[1], 1)), nil)
		ds := cl.Internal().CheckSite("site.conf", file)
		if row[2] == "" && len(ds) > 0 || row[2] != "" && (len(ds) != 1 || !strings.Contains(ds[0].Error(), row[2])) {
			t.Errorf("with %q for %q: got %v", row[1], row[0], ds)
		}
	}
}

func TestIndependentKeyMatchesFullConfCheck(t *testing.T) {
	for p := range confmap.Parameters(confmap.SlurmConf, confmap.Global) {
		if !p.IsIndependent() {
			continue
		}
		for _, value := range []string{"0", "1", "yes", "0600", "48:00", "70000", "x"} {
			setting := "slurm_conf: {" + p.Name + ": '" + value + "'"
			_, alone := resolve("a.yaml", setting+"}")
			if _, whole := resolve("a.yaml", setting+", PrivateData: jobs}"); summarizeDiagnostics(alone) != summarizeDiagnostics(whole) {
				t.Errorf("%s=%s gives %v alone, and %v in the whole conf", p.Name, value, alone, whole)
			}
		}
	}
}
