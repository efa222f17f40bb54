package slurmconfig

import (
	"strings"

	"github.com/gco-io/gcoslurm/internal/secret"
)

// checkExposedSecrets reports credentials in the values that are stored in ConfigMaps. It never quotes them.
func (v *validator) checkExposedSecrets() {
	const exposure = "the chart would store it in a ConfigMap, which is readable without access to Secrets"
	c := v.config
	for _, entry := range c.SlurmConf {
		for _, value := range entry.Values {
			if secret.FindCredential(entry.Key+"="+value, false) > 0 {
				v.At("slurm_conf", entry.Key).ErrorIfEnabledf(CodeExposedSecret, "%s contains a password or token, and %s", entry.Key, exposure).
					Fixf("remove the credential, or add this code to ignore")
				break
			}
		}
	}
	checkFile := func(at reporter, name, content string) {
		isScript := strings.HasPrefix(content, "#!") || strings.HasSuffix(name, ".lua")
		fix := "read it at run time from a file that only root can read, such as one on a volume"
		if name == "sssd.conf" {
			fix = "put sssd.conf in a Secret, and set identity.sssd_secret to its name"
		} else if !isScript {
			fix = "remove the credential, or add this code to ignore"
		}
		if secret.IsKeyFile(name) {
			at.ErrorIfEnabledf(CodeExposedSecret, "%s is a private key file, and %s", name, exposure).Fixf("%s", fix)
		} else if line := secret.FindCredential(content, isScript); line > 0 {
			at.ErrorIfEnabledf(CodeExposedSecret, "line %d of %s contains a password, token or private key, and %s", line, name, exposure).Fixf("%s", fix)
		}
	}
	for _, file := range c.ConfigFiles {
		checkFile(v.At("config_files", file.Key), file.Key, file.Value)
	}
	for _, group := range c.Scripts.listGroups() {
		for _, script := range group.scripts {
			checkFile(v.At("scripts", group.key, script.Key), script.Key, script.Value)
		}
	}
	for _, script := range [...]struct{ parent, key, content string }{
		{"scripts", "task_prolog", c.Scripts.TaskProlog}, {"scripts", "task_epilog", c.Scripts.TaskEpilog}, {"health_check", "script", c.HealthCheck.Script},
	} {
		if script.content != "" {
			checkFile(v.At(script.parent, script.key), script.key, script.content)
		}
	}
}
