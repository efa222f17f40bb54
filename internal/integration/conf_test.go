package integration

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func TestConfFileNameSelectsKind(t *testing.T) {
	for _, row := range []struct{ name, text, expected string }{
		{"etc/slurm.conf.new", "SlurmctldHost=h\nMaxNodeCount=1\nPartitionName=p Default=YES", "error conf-missing-key"},
		{"slurmdbd.conf.example", "DbdHost=h\nStorageType=accounting_storage/mysql", ""},
		{"etc/plugstack.conf", "required x.so", ""},
		{"acct_gather.conf", "ProfileHDF5Dir=/x", ""},
		{"extra.conf", "ProfileHDF5Dir=/x", "error conf-misplaced-key"},
	} {
		var actual []string
		for _, d := range gcoslurm.LintConf(slurmconfig.File{Name: row.name, Data: []byte(row.text)}, nil) {
			actual = append(actual, string(d.Severity)+" "+string(d.Code))
		}
		if !gcoslurm.IsConf(row.name) || strings.Join(actual, "; ") != row.expected {
			t.Errorf("%s: IsConf is %t; actual %q, expected %q", row.name, gcoslurm.IsConf(row.name), actual, row.expected)
		}
	}
	if gcoslurm.IsConf("slurm.conf.yaml") {
		t.Error("slurm.conf.yaml is a block")
	}
}

func TestCredentialFilesAreNotQuoted(t *testing.T) {
	directory := fstest.MapFS{"jwt.key": {Data: []byte("hunter2\n")}, "tls": {Data: []byte("-----BEGIN PRIVATE KEY-----\nhunter2\n")}}
	for name, text := range map[string]string{"sssd.conf": "[sssd]\nhunter2 = 1\n", "slurm.key": "hunter2", "a.conf": "Include jwt.key\nInclude tls\n"} {
		ds := gcoslurm.LintConf(newFile(name, text), directory)
		if len(ds) == 0 || slices.ContainsFunc(ds, func(d slurmconfig.Diagnostic) bool { return d.Line > 0 || strings.Contains(d.Message, "hunter2") }) {
			t.Errorf("%s: got %v, expected diagnostics without a line or the content", name, ds)
		}
	}
}
