package report_test

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

// controlStrings contain sequences that a CI runner or terminal interprets.
var controlStrings = []string{
	"x\n::error::forged", "x\r::error::forged", "::error::forged", " \t::error::forged", "\u00a0::error::forged", "x%0A::error::forged",
	"x,line=9::forged", "##[error]forged", "x\u2028::error::forged", "x\u0085::error::forged",
	"\x1b[2J", "\x1b]0;title\a", "\u009b2J", "x\b\x7f", "\u202egnp.yaml", "x\x00", "\xff\x9b2J",
}

// newFilesContaining inserts text in a file name, a key, a value, and unquoted in each kind of file.
func newFilesContaining(text string) []slurmconfig.File {
	quoted, _ := json.Marshal(text)
	q := string(quoted)
	return []slurmconfig.File{
		newFile(text, "login: {}\nlogin: {}\n"),
		newFile("key.json", `{`+q+`: 1, "partitions": {`+q+`: {}}, "slurm_conf": {`+q+`: 1}}`),
		newFile("value.json", `{"enabled": `+q+`, "cluster_name": `+q+`, "storage": {"home": `+q+`}, "slurm_conf": {"KillWait": `+q+`}}`),
		newFile("raw.yaml", "enabled: 2 # "+text+"\n"),
		newFile("raw.json", text),
		newFile("slurm.conf", text+"\nKillWait="+text+"\nInclude "+text+"\n"),
	}
}

// annotation is a workflow command as GitHub's runner splits it.
var annotation = regexp.MustCompile(`^::(?:error|warning) (?:file=([^,:]*),)?(?:line=\d+,col=\d+,)?title=[a-z-]+::(.*)$`)

func checkOutputIsEscaped(t *testing.T, f slurmconfig.File) {
	t.Helper()
	ds := lintFile(f)
	for _, format := range formats {
		out := formatDiagnostics(t, format, ds, f)
		if !utf8.ValidString(out) || strings.Contains(out, "##[") || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("%s of %q holds what a terminal or a runner acts on: %+q", format, f.Name, out)
		}
		if (format == "json" || format == "sarif") && !json.Valid([]byte(out)) {
			t.Errorf("%s of %q is not JSON: %q", format, f.Name, out)
		}
		for line := range strings.Lines(out) {
			if format != "github" && strings.HasPrefix(strings.TrimSpace(line), "::") {
				t.Errorf("%s of %q holds a workflow command: %q", format, f.Name, line)
			}
		}
	}
	out := formatDiagnostics(t, "github", ds)
	if strings.Count(out, "\n") != len(ds) {
		t.Fatalf("expected %d annotations, got %q", len(ds), out)
	}
	for i, d := range ds {
		parts := annotation.FindStringSubmatch(strings.Split(out, "\n")[i])
		if parts == nil {
			t.Fatalf("line %d is not one annotation: %q", i+1, out)
		}
		name, _ := url.PathUnescape(parts[1])
		if message, _ := url.PathUnescape(parts[2]); name != report.Printable(d.File) || !strings.HasSuffix(message, report.Printable(d.Message)) {
			t.Errorf("the runner would read %q in %q, for %q", message, name, d)
		}
	}
}

func TestUserTextIsEscaped(t *testing.T) {
	for _, text := range controlStrings {
		for _, f := range newFilesContaining(text) {
			if len(lintFile(f)) == 0 {
				t.Errorf("%q in %q gives nothing to print", text, f.Name)
			}
			checkOutputIsEscaped(t, f)
		}
	}
}

func FuzzUserTextIsEscaped(f *testing.F) {
	f.Add("x: y")
	f.Fuzz(func(t *testing.T, text string) {
		for _, f := range newFilesContaining(text) {
			checkOutputIsEscaped(t, f)
		}
	})
}

func TestPrintableKeepsColumns(t *testing.T) {
	for _, text := range controlStrings {
		if actual := report.Printable(text); utf8.RuneCountInString(actual) != utf8.RuneCountInString(text) {
			t.Errorf("%q became %q", text, actual)
		}
	}
	if text := `déjà vu 日本 "a" #[1] 50%`; report.Printable(text) != text {
		t.Errorf("%q became %q", text, report.Printable(text))
	}
}

// Every file has an error on or near the line of its password.
func TestPasswordsNeverAppear(t *testing.T) {
	const password = "Hunter2"
	for _, c := range []struct{ layout, name, text string }{
		{"owned key", "a.yaml", "slurmdbd_conf:\n  StoragePass: Hunter2\n"},
		{"any letter case", "a.yaml", "slurmdbd_conf:\n  STORAGEPASS: Hunter2\n"},
		{"mistyped key", "a.yaml", "slurmdbd_conf:\n  StoragePas: Hunter2\n"},
		{"key of another file", "a.yaml", "slurm_conf:\n  StoragePass: Hunter2\n"},
		{"unknown key", "a.yaml", "accounting:\n  external:\n    password: Hunter2\n"},
		{"error before it", "a.json", `{"enabled": 1, "slurm_conf": {"JobCompPass": "Hunter2"}}`},
		{"error after it", "a.json", `{"slurm_conf": {"JobCompPass": "Hunter2"}, "enabled": 1}`},
		{"cut from its key", "a.json", `{"slurm_conf": {"JobCompPass": "` + strings.Repeat("Hunter2", 30) + `"}, "enabled": 1}`},
		{"escaped JSON", "a.json", `{"enabled": 1, "config_files": {"x.conf": "A=1\nJobCompPass=Hunter2\n"}}`},
		{"written twice", "a.yaml", "slurm_conf:\n  JobCompPass: Hunter2\n  JobCompPass: Hunter2\n"},
		{"two letter cases", "a.yaml", "slurm_conf:\n  JobCompPass: Hunter2\n  jobcomppass: Hunter2\n"},
		{"next line of YAML", "a.yaml", "slurm_conf:\n  JobCompPass:\n    Hunter2\\\n"},
		{"next line of JSON", "a.json", "{\"slurm_conf\": {\"JobCompPass\":\n\"Hunter2\"}, \"enabled\": 1}"},
		{"after a comment", "a.yaml", "slurm_conf:\n  JobCompPass: # rotated\n\n    Hunter2\\\n"},
		{"second item", "a.yaml", "slurm_conf:\n  JobCompPass:\n    - a\n    - Hunter2\\\n"},
		{"block scalar", "a.yaml", "slurm_conf:\n  JobCompPass: |\n    Hunter2\n    Hunter2\n"},
		{"read as a mapping", "a.yaml", "slurm_conf:\n  JobCompPass: {Hunter2}\n"},
		{"read as an alias", "a.yaml", "slurm_conf:\n  JobCompPass: *Hunter2\n"},
		{"read as a tag", "a.yaml", "slurm_conf:\n  JobCompPass: !Hunter2\n"},
		{"open quote", "a.json", `{"slurm_conf": {"JobCompPass": "Hunter2`},
		{"no quotes", "a.json", `{"slurm_conf": {"JobCompPass": Hunter2}}`},
		{"conf line for a mapping", "a.yaml", "slurmdbd_conf:\n  StoragePass=Hunter2\n"},
		{"conf line for a key", "a.yaml", "slurmdbd_conf: {StoragePass=Hunter2}\n"},
		{"conf lines in a list", "a.yaml", "slurmdbd_conf:\n  - StoragePass=Hunter2\n"},
		{"conf file in the block", "a.yaml", "config_files:\n  slurmdbd.conf: |\n    StoragePass=Hunter2\n"},
		{"in place of a Secret's name", "a.yaml", "accounting:\n  external:\n    host: db\n    password_secret: Hunter2\n"},
		{"in place of a Secret's name, with another error", "a.yaml", "accounting:\n  external: {host: db, port: 0, password_secret: Hunter2}\n"},
		{"in a URL for a host", "a.yaml", "accounting:\n  external:\n    host: mysql://slurm:Hunter2@db\n    password_secret: db\n"},
		{"in a URL for a block", "a.yaml", "accounting:\n  external: mysql://slurm:Hunter2@db\n"},
		{"in a URL of a setting", "a.yaml", "slurm_conf:\n  JobCompLok: https://slurm:Hunter2@search\n"},
		{"in an option", "a.yaml", "slurm_conf:\n  JobCompParam: [user=slurm, password=Hunter2]\n"},
		{"token in an option", "a.yaml", "slurm_conf:\n  MaxJobCount: [a=1, token=Hunter2]\n"},
		{"in the query of a setting", "a.yaml", "slurm_conf:\n  JobCompLok: https://search/jobs?sig=Hunter2\n"},
		{"in the query of a host", "a.yaml", "accounting:\n  external:\n    host: mysql://db/slurm?password=Hunter2\n    password_secret: db\n"},
		{"in the query of a block", "a.yaml", "accounting:\n  external: mysql://db/slurm?password=Hunter2\n"},
		{"option for a number", "a.yaml", "login:\n  replicas: token=Hunter2\n"},
		{"option for a key", "a.yaml", "slurm_conf: {token=Hunter2}\n"},
		{"URL for a file", "a.yaml", "slurm_conf:\n  AuthAltParameters: jwks=https://idp/keys?sig=Hunter2\n"},
		{"URL for a program", "a.yaml", "slurm_conf:\n  TaskProlog: https://h/p.sh?sig=Hunter2\n"},
		{"URL for a name", "a.yaml", "cluster_name: https://u:Hunter2@h/?sig=Hunter2\n"},
		{"URL for a key", "a.yaml", "slurm_conf:\n  \"https://u:Hunter2@h/x?a=b\": 1\n"},
		{"conf line for a key with a value", "a.yaml", "slurm_conf:\n  StoragePass=Hunter2: 1\n"},
		{"no space after the colon", "a.yaml", "slurmdbd_conf:\n  StoragePass:Hunter2\n"},
		{"in place of a Secret's key", "a.yaml", "accounting:\n  external: {host: db, password_secret: db, password_key: Hunter2!}\n"},
		{"in place of a key's key", "a.yaml", "auth: {jwt_key_secret: a, jwt_key_key: Hunter2==}\n"},
		{"after the user", "a.yaml", "accounting:\n  external:\n    username: slurm:Hunter2\n"},
		{"in place of a pull Secret", "a.yaml", "image_pull_secrets: [Hunter2==]\n"},
		{"header in a script", "a.yaml", "scripts:\n  prolog: 'curl -H \"Authorization: Bearer Hunter2\" h'\n"},
		{"conf: argument of a program", "slurm.conf", "MailProg=/bin/notify --password Hunter2\n"},
		{"conf: no equals sign, after another key", "slurmdbd.conf", "StorageUser=slurm StoragePass Hunter2\n"},
		{"guessed key", "a.yaml", "auth:\n  jwt_secret: Hunter2\n  slurm_key: Hunter2\n"},
		{"after a URL", "a.json", `{"enabled":1,"slurm_conf":{"JobCompLoc":"https://h/j?a=1","JobCompPass":"my Hunter2"}}`},
		{"token for a key", "a.yaml", "slurm_conf:\n  ApiToken: Hunter2\n"},
		{"private key", "a.yaml", "login:\n  ssh:\n    public_keys: [Hunter2]\n"},
		{"CRLF", "a.yaml", "slurm_conf:\r\n  JobCompPass:\r\n    Hunter2\\\r\n"},
		{"conf: repeated", "slurmdbd.conf", "StoragePass=Hunter2\nStoragePass=Hunter2\n"},
		{"conf: wrong file", "slurm.conf", "StoragePass=Hunter2\n"},
		{"conf: mistyped key", "slurmdbd.conf", "StoragPass=Hunter2\n"},
		{"conf: no equals sign", "slurmdbd.conf", "StoragePass Hunter2\n"},
		{"conf: space in it", "slurmdbd.conf", "StoragePass=a Hunter2\n"},
		{"conf: space and equals sign in it", "slurmdbd.conf", "StoragePass=a Hunter2=b\n"},
		{"conf: comment sign in it", "slurmdbd.conf", "StoragePass=a#Hunter2\n"},
		{"conf: open quote", "slurmdbd.conf", "StoragePass=\"a Hunter2\n"},
		{"conf: after another key", "slurmdbd.conf", "StoragePort=x StoragePass=Hunter2\n"},
		{"conf: glued to another key", "slurmdbd.conf", "StoragePort=x\\\nStoragePass=Hunter2\n"},
		{"conf: continued", "slurmdbd.conf", "StoragePass=a \\\nHunter2 x\n"},
		{"conf: continued twice", "slurmdbd.conf", "StoragePass=a\\\nb \\\nHunter2 x\n"},
		{"conf: next line", "slurmdbd.conf", "StoragePass=\nHunter2\n"},
		{"conf: in a URL", "slurm.conf", "JobCompLok=https://slurm:Hunter2@search\n"},
	} {
		f := newFile(c.name, c.text)
		ds := lintFile(f)
		if len(ds) == 0 {
			t.Errorf("%s: there is nothing to print", c.layout)
		}
		for _, format := range formats {
			if out := formatDiagnostics(t, format, ds, f); strings.Contains(strings.ToLower(out), strings.ToLower(password)) {
				t.Errorf("%s: %s shows the password:\n%s", c.layout, format, out)
				break
			}
		}
	}
}
