package secret_test

import (
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/secret"
)

func TestFindCredential(t *testing.T) {
	for _, row := range []struct {
		isScript, expected bool
		lines              []string
	}{
		{true, true, []string{
			"curl -u admin:hunter2 https://h/x", `curl -fsS --user "admin:hunter2" h`, "curl -su admin:hunter2 h", "export DB_PASSWORD=hunter2", "MYSQL_PWD='hunter2' mysql",
			`local api_key = "hunter2"`, "git clone https://u:hunter2@h/r", `curl -H "Authorization: Bearer hunter2" h`, "mysql -u slurm -phunter2", "sshpass -p hunter2 ssh h",
			"tool --password=hunter2", "tool --token hunter2", `{"password": "hunter2"}`, "AWS_SECRET_ACCESS_KEY=hunter2; run", "-----BEGIN OPENSSH PRIVATE KEY-----",
		}},
		{true, false, []string{
			`curl -u "admin:$PASSWORD" h`, "curl -u admin:$(cat /run/p) h", `TOKEN="$(scontrol token)"`, "TOKEN=`cat /run/t`", "PASSWORD_FILE=/run/p", "password=/run/p",
			"local token = job_desc.comment", "login(token=token)", "pass=0", "bypass=always", "PASSED=false", `echo "invalid token: expired"`, "cd $OLDPWD", "getent passwd slurm",
			"git clone https://u:${P}@h/r", `curl -H "Authorization: Bearer $TOKEN" h`, "mysql -p$P", "tool --password-file /run/p", `if [ "$token" = "$other" ]`,
			`if token == "debug" then`, "docker run -u 1000:1000 image", "USE_TOKEN=true", "ssh://git@h/r", `token = os.getenv("TOKEN")`, "tool --token --verbose",
		}},
		{false, true, []string{
			"ldap_default_authtok = hunter2", "JobCompPass=abc", "ProfileInfluxDBPass=hunter2", "EnergyIPMIPassword=hunter2", "password: hunter2", "JobCompLoc=https://u:hunter2@h/x",
			"JobCompParams=a=1,sasl.password=hunter2",
		}},
		{false, false, []string{
			"AccountingStoragePass=/var/run/munge/munge.socket.2", "ldap_default_authtok_type = password", "# password: see the vault", "AuthAltParameters=disable_token_creation",
			"AuthAltParameters=max_token_lifespan=600", "StoragePassScript=get", "JobCompType=jobcomp/mysql", "JobCompPass=", "Licenses=a:2,b@db",
		}},
	} {
		for _, line := range row.lines {
			if actual := secret.FindCredential("first\n"+line+"\n", row.isScript); (actual == 2) != row.expected || actual == 1 {
				t.Errorf("%s: got line %d, expected a match: %t", line, actual, row.expected)
			}
			if redacted := secret.Redact(line); row.expected && strings.Contains(redacted, "hunter2") {
				t.Errorf("Redact leaves %s", redacted)
			}
		}
	}
}

func TestQuoteMasksOnlyRandomTokens(t *testing.T) {
	for text, isMasked := range map[string]bool{
		"q7Jm2xPz9LwK4vRt8YbN3cHf6DgS1aEu5XoZ0iWe": true, "/opt/Slurm26/libexec/PrologSlurmctld/RunHealthCheck": false,
		"AccountingStorageExternalHostNumber12": false, "0123456789abcdef0123456789abcdef0123456789": false,
	} {
		if actual := secret.Quote(text); strings.Contains(actual, text) == isMasked {
			t.Errorf("got %s, expected masking: %t", actual, isMasked)
		}
	}
}

func FuzzFindCredential(f *testing.F) {
	f.Add("a\ncurl -u a:bcde\nq7Jm2xPz9LwK4vRt8YbN3cHf6DgS1aEu5XoZ0iWe", true)
	f.Fuzz(func(t *testing.T, text string, isScript bool) {
		if line := secret.FindCredential(text, isScript); line < 0 || line > 1+strings.Count(text, "\n") {
			t.Errorf("line %d is not in %q", line, text)
		}
	})
}
