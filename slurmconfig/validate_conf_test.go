package slurmconfig_test

import (
	"testing"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

func TestSettingsAgainstPods(t *testing.T) {
	const (
		images  = `partitions: {cpu: {image: "site/slurmd:1"}, gpu: {image: "site/slurmd:1"}}, `
		pyxis   = `config_files: {plugstack.conf: "# containers\nrequired /usr/lib/slurm/spank_pyxis.so\n"}`
		profile = `slurm_conf: {AcctGatherProfileType: acct_gather_profile/influxdb}`
	)
	for _, row := range [][2]string{
		// Plugins and their files.
		{`slurm_conf: {BurstBufferType: burst_buffer/lua}`, "required slurm_conf.BurstBufferType"},
		{`slurm_conf: {clifilterplugins: [syslog, lua]}`, "required slurm_conf.clifilterplugins"},
		{`slurm_conf: {CliFilterPlugins: lua, CliFilterParameters: cli_filter_lua_path=/home/filter.lua}`, ""},
		{`config_files: {cli_filter.lua: "--"}`, "?no-effect config_files.cli_filter.lua"},
		{`slurm_conf: {JobCompType: jobcomp/lua}, config_files: {jobcomp.lua: "function slurm_jobcomp_log_record() end"}`, ""},
		{`slurm_conf: {JobCompType: jobcomp/lua}, config_files: {jobcomp.lua: "--"}`, "conf-missing-key config_files.jobcomp.lua"},
		{`slurm_conf: {NamespaceType: namespace/linux}`, "required slurm_conf.NamespaceType"},
		{`slurm_conf: {NamespaceType: tmpfs}, config_files: {job_container.conf: BasePath=/tmp/jobs}`, ""},
		{`config_files: {job_container.conf: BasePath=/tmp/jobs}`, "?no-effect config_files.job_container.conf"},
		{profile, "conf-missing-key slurm_conf.AcctGatherProfileType"},
		{profile + `, config_files: {acct_gather.conf: "ProfileInfluxDBHost=db:8086\nProfileInfluxDBDatabase=jobs\n"}`, ""},
		{`config_files: {acct_gather.conf: EnergyIPMIFrequency=30}`, "conf-conflict config_files.acct_gather.conf"},

		// Plugins that the default images are built without.
		{`slurm_conf: {TLSType: tls/s2n}`, "stock-image slurm_conf.TLSType"},
		{`slurm_conf: {CertmgrType: certmgr/script}`, "stock-image slurm_conf.CertmgrType"},
		{`slurm_conf: {MpiDefault: pmix_v3}`, "stock-image slurm_conf.MpiDefault"},
		{`slurm_conf: {MpiDefault: pmix}`, ""},
		{`slurm_conf: {PluginDir: /usr/lib64/slurm}`, "owned-key slurm_conf.PluginDir"},
		{pyxis, "stock-image config_files.plugstack.conf"},
		{images + pyxis, "stock-image config_files.plugstack.conf"},
		{images + pyxis + `, login: {image: "site/login:1"}`, ""},
		{`config_files: {plugstack.conf: "optional x.so\nrequired /home/x.so\n"}`, ""},
		{`slurm_conf: {MailProg: None}`, ""},
		{`slurm_version: "26.05", slurm_conf: {MailProg: None}`, "?no-effect slurm_conf.MailProg"},
		{`slurm_conf: {SerializerPlugins: json}`, "conf-conflict slurm_conf.SerializerPlugins"},
		{`slurm_conf: {DefRuntimePlugin: runtime/docker}`, "conf-unknown-value slurm_conf.DefRuntimePlugin"},
		{`config_files: {gres.conf: AutoDetect=nvml}`, "stock-image config_files.gres.conf"},
		{images + `config_files: {gres.conf: AutoDetect=nvml}`, ""},
		{`config_files: {gres.conf: Name=gpu Count=1}`, "conf-conflict config_files.gres.conf"},
		{`config_files: {gres.conf: "NodeName=gpu-[0-99] Name=gpu File=/dev/nvidia0"}`, ""},
		{`config_files: {cgroup.conf: IgnoreSystemd=no}`, "blocks-jobs config_files.cgroup.conf"},
		{`config_files: {cgroup.conf: CgroupPlugin=cgroup/v1}`, "blocks-jobs config_files.cgroup.conf"},
		{`config_files: {cgroup.conf: CgroupPlugin=disabled}`, "conf-conflict config_files.cgroup.conf"},
		{`config_files: {cgroup.conf: CgroupPlugin=autodetect}`, ""},

		// Paths on the controller.
		{`slurm_conf: {JobCompType: jobcomp/filetxt}`, "unknown-reference slurm_conf.JobCompType"},
		{`slurm_conf: {JobCompType: jobcomp/filetxt, JobCompLoc: /home/jobs.log}`, "unknown-reference slurm_conf.JobCompLoc"},
		{`slurm_conf: {JobCompType: jobcomp/filetxt, JobCompLoc: /var/spool/slurmctld/gco-slurm/jobs.log}`, ""},
		{`slurm_conf: {JobCompType: jobcomp/script, JobCompLoc: /opt/done.sh}`, "unknown-reference slurm_conf.JobCompLoc"},
		{`slurm_conf: {JobCompType: jobcomp/script, JobCompLoc: /etc/slurm/done.sh}, config_files: {done.sh: ` + script + `}`, ""},
		{`slurm_conf: {JobCompType: jobcomp/mysql}`, "required slurm_conf.JobCompType"},
		{`slurm_conf: {AuthAltParameters: jwks=/etc/slurm/jwks.json}`, "unknown-reference slurm_conf.AuthAltParameters"},
		{`slurm_conf: {AuthAltParameters: jwks=/etc/slurm/jwks.json}, config_files: {jwks.json: "{}"}`, ""},
		{`slurm_conf: {SlurmctldHttpAuthParameters: userclaimfield=name}`, "required slurm_conf.SlurmctldHttpAuthParameters"},
		{`slurm_conf: {MailProg: /usr/bin/mail}`, "?no-effect slurm_conf.MailProg"},
		{`slurm_conf: {MailProg: /bin/true}`, ""},

		// Programs on the workers.
		{`slurm_conf: {TaskProlog: /opt/site/task.sh}`, "blocks-jobs slurm_conf.TaskProlog"},
		{`slurm_conf: {TaskProlog: /home/site/task.sh}`, ""},
		{images + `slurm_conf: {TaskProlog: /opt/site/task.sh}`, ""},
		{images + `slurm_conf: {TaskProlog: task.sh}`, "blocks-jobs slurm_conf.TaskProlog"},
		{`slurm_conf: {TaskProlog: task.sh}, config_files: {task.sh: ` + script + `}`, ""},
		{`slurm_conf: {HealthCheckProgram: /usr/sbin/nhc, HealthCheckInterval: 300}`, "?no-effect slurm_conf.HealthCheckProgram"},

		// slurmdbd.
		{`slurmdbd_conf: {StorageParameters: SSL_CA=/certs/rds.pem}`, "unknown-reference slurmdbd_conf.StorageParameters"},
		{`slurmdbd_conf: {StoragePassScript: /opt/token.sh}`, "owned-key slurmdbd_conf.StoragePassScript"},
		{`slurmdbd_conf: {ArchiveJobs: yes, ArchiveSteps: no, PurgeJobAfter: 12month}`, "no-effect slurmdbd_conf.ArchiveJobs"},

		// Settings under which jobs are rejected.
		{`slurm_conf: {DefCpuPerGPU: 9}`, "blocks-jobs slurm_conf.DefCpuPerGPU"},
		{`slurm_conf: {DefCpuPerGPU: 8}`, ""},
		{`slurm_conf: {MaxTasksPerNode: 0}`, "blocks-jobs slurm_conf.MaxTasksPerNode"},
		{`slurm_conf: {SrunPortRange: 60001-60003}`, "blocks-jobs slurm_conf.SrunPortRange"},
		{`slurm_conf: {SrunPortRange: 60001-60004}`, ""},
		{`slurm_conf: {AccountingStorageEnforce: limits}`, "?blocks-jobs slurm_conf.AccountingStorageEnforce"},
	} {
		if _, ds := parseYAML("{" + row[0] + "}").Normalize(slurmconfig.Environment{}); summarizeDiagnostics(ds) != row[1] {
			t.Errorf("%s:\n got %s\nexpected %s\n%v", row[0], summarizeDiagnostics(ds), row[1], ds)
		}
	}
}
