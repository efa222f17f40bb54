package conformance

import (
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// TestConfCheckOnMissingPluginFiles verifies that slurmctld does not start with settings
// that are rejected for a missing file, and starts after the suggested fix.
func TestConfCheckOnMissingPluginFiles(t *testing.T) {
	t.Parallel()
	const lua = `"function slurm_jobcomp_log_record(job) return 0 end"`
	sandbox := slurmtest.New(t)
	normalize := func(block string) *slurmconfig.Cluster {
		doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte("{accounting: {enabled: false}, " + block + "}")})
		cl, _ := doc.Normalize(slurmconfig.Environment{})
		return cl
	}
	startController := func(cl *slurmconfig.Cluster, added string) slurmtest.StartResult {
		cfg := slurmtest.Config{Conf: cl.SlurmConf() + added + "\n", Files: map[string]string{}}
		for _, file := range cl.ConfigFiles() {
			cfg.Files[file.Key] = file.Value
		}
		return sandbox.CheckConfig(cfg)
	}
	for _, row := range []struct{ rejected, corrected string }{
		{"BurstBufferType: burst_buffer/lua", ""},
		{"CertmgrType: certmgr/script", ""},
		{"PluginDir: /usr/lib64/no-slurm", ""},
		{"JobCompType: jobcomp/mysql", ""},
		{"AuthAltParameters: jwks=/etc/slurm/jwks.json", ""},
		{"NodeFeaturesPlugins: helpers", `slurm_conf: {NodeFeaturesPlugins: helpers}, config_files: {helpers.conf: "Feature=a Helper=/bin/true"}`},
		{"JobCompType: jobcomp/lua", `slurm_conf: {JobCompType: jobcomp/lua}, config_files: {jobcomp.lua: ` + lua + `}`},
		{"JobCompType: jobcomp/filetxt", `slurm_conf: {JobCompType: jobcomp/filetxt, JobCompLoc: /var/spool/slurmctld/gco-slurm/jobs.log}`},
		{
			"JobCompType: jobcomp/script, JobCompLoc: /etc/slurm/done.sh",
			`slurm_conf: {JobCompType: jobcomp/script, JobCompLoc: /etc/slurm/done.sh}, config_files: {done.sh: "#!/bin/sh\n"}`,
		},
	} {
		if normalize("slurm_conf: {"+row.rejected+"}") != nil {
			t.Errorf("validation accepts %s", row.rejected)
		}
		if startController(normalize(""), strings.NewReplacer(": ", "=", ", ", "\n").Replace(row.rejected)).Started {
			t.Errorf("slurmctld starts with %s", row.rejected)
		}
		if row.corrected == "" {
			continue
		}
		if cl := normalize(row.corrected); cl == nil {
			t.Errorf("validation rejects %s", row.corrected)
		} else if result := startController(cl, ""); !result.Started {
			t.Errorf("slurmctld does not start with %s: %s %q", row.corrected, result.Fatal, result.Errors)
		}
	}
}
