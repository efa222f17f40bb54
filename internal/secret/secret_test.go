package secret_test

import (
	"testing"

	"github.com/gco-io/gcoslurm/internal/secret"
)

func TestIsKey(t *testing.T) {
	for key, expected := range map[string]bool{
		"storagepass": true, "AccountingStoragePass": true, "JobCompPas": true, "db_password": true, "StoragePss": true, "jwt_secret": true, "SLURM_JWT": true,
		"StoragePort": false, "StoragePassScript": false, "MinJobAge": false, "": false,
	} {
		if actual := secret.IsKey(key); actual != expected {
			t.Errorf("IsKey(%q) = %t", key, actual)
		}
	}
}

func TestRedact(t *testing.T) {
	for line, expected := range map[string]string{
		"StoragePass=é b\n":            "StoragePass=***\n",
		"{kind: Secret, data: {a: b}}": "{kind: Secret, data: *******",
		"stringData: {a: b}":           "stringData: ******",
		"data: {claim: b}":             "data: {claim: b}",
		"storagepass abc":              "storagepass ***",
		`  "StoragePass": "abc",`:      `  "StoragePass": ******`,
		"a: {JobCompPass: abc}":        "a: {JobCompPass: ****",
		"A=b=1,Token=abc":              "A=b=1,Token=***",
		"A=secret_password=abc":        "A=secret_password=***",
		"A=max_token_lifespan=60":      "A=max_token_lifespan=60",
		"db_secret: abc":               "db_secret: ***",
		"A=client_secret = abc":        "A=client_secret = ***",
		"A=u:p@h:1/x":                  "A=u:*@h:1/x",
		"A=http://u:p q@h":             "A=http://*****@h",
		"image: r:1@sha256:ab":         "image: r:1@sha256:ab",
		"image: u:p@r:1@sha256:ab":     "image: u:*@r:1@sha256:ab",
		"A=http://h/p?sig=abc B=1":     "A=http://h/p?******* B=1",
		"A=http://u:p@h/p?abc\n":       "A=http://***@h/p?***\n",
		"A=http://h?u=ftp://a&b":       "A=http://h?***********",
		"A=http://h?a\tB=1":            "A=http://h?*\tB=1",
		`{"a":"http://h?b","c":1}`:     `{"a":"http://h?*","c":1}`,
		"A=http://h?password=a b":      "A=http://h?************",
		"A=http://h?a,JobCompPass: b":  "A=http://h?************** *",
		"Api_Key = abc":                "Api_Key = ***",
		"ClientSecret: abc":            "ClientSecret: ***",
		"A=client_secret=abc":          "A=client_secret=***",
		"A=http://u:p?q@h":             "A=http://*******",
		"StoragePort=3306":             "StoragePort=3306",
		"# set StoragePass in dbd":     "# set StoragePass in dbd",
	} {
		if actual := secret.Redact(line); actual != expected {
			t.Errorf("Redact(%q) = %q, expected %q", line, actual, expected)
		}
	}
}

func TestContainsSecret(t *testing.T) {
	for value, expected := range map[string]bool{
		"flush=1,sasl.password=x": true, "passphrase=x": true, "x-api-key=x": true, "https://h/?a": true, "https://u:p q@h": true,
		"/bin/notify --token abc": true, "u:p@h:9200": true, "jwt_key=abc": true, "matlab:2,nastran@db:4": false, "CPU=1,License/abaqus_token=2,gres/passthrough=1": false, "compass:4": false,
		"https://h/jobs": false, "disable_token_creation,max_token_lifespan=60": false, "jwt_key=/etc/key": false, "": false,
	} {
		if actual := secret.ContainsSecret(value); actual != expected {
			t.Errorf("ContainsSecret(%q) = %t", value, actual)
		}
	}
}
