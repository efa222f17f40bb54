package confmap_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/secret"
)

func TestProblemsContainNoSecret(t *testing.T) {
	for _, text := range []string{
		"StoragePass=hunter2\nStoragePass=hunter2",
		"StoragePas=hunter2", "DbPassword=hunter2", "DefaultStoragePass=hunter2\nStoragePass hunter2", "StoragePass: hunter2",
		"StoragePass=a hunter2", "StoragePass=a hunter2=b", "StoragePass=hunter2, hunter2=b hunter2=c",
		`StoragePass="hunter2#hunter2"`, `StoragePass='hunter2'`, `StoragePass=hun\ter2 x`,
		"DebugLevel=info\\\nStoragePass=hunter2", "DebugLevel= StoragePass=hunter2", "DbdPort=1 StoragePass=hunter2",
		"JobCompLoc=http://me:hunter2@db\nJobCompLoc=http://me:hunter2@db",
		"AccountingStorageParameters=password=hunter2\nStorageParameters=password=hunter2",
		"PartitionName=p StoragePass=a hunter2=b", "PartitionName=p StoragePass=a b=hunter2 hunter2=c", "PartitionName=p JobCompPass=a MaxTime=hunter2",
		"Include a\\\nStoragePass=hunter2",
		"JobCompLok=https://db/jobs?sig=hunter2", "MaxJobCount=token=hunter2", "Mistyped=a=1,API_KEY=hunter2", "Mistyped=client.secret=hunter2",
	} {
		for _, kind := range []confmap.Kind{confmap.SlurmConf, confmap.SlurmdbdConf} {
			problems := parseAndCheck(kind, text, confmap.Facts{Fragment: true})
			if all, _ := json.Marshal(problems); len(problems) == 0 || strings.Contains(string(all), "ter2") {
				t.Errorf("%q as %s gives %s", text, kind, all)
			}
		}
	}
}

func TestOnlyPasswordKeysAreSecret(t *testing.T) {
	for kind := confmap.SlurmConf; kind <= confmap.TopologyConf; kind++ {
		for scope := confmap.Global; scope <= confmap.Ring; scope++ {
			for p := range confmap.Parameters(kind, scope) {
				if got := secret.IsKey(p.Name); got != strings.HasSuffix(p.Name, "Pass") {
					t.Errorf("%s of %s is secret: %t", p.Name, kind, got)
				}
			}
		}
	}
}

func TestMessageWithoutValueIsNotRedacted(t *testing.T) {
	for text, expected := range map[string]string{
		"ElasticUrl=https://h/jobs?a=1":               `has no key "ElasticUrl"`,
		"JobCompLoc=https://h/jobs?a=1 MinJobAge=300": "only one setting",
	} {
		if problems := parseAndCheck(confmap.SlurmConf, text, confmap.Facts{Fragment: true}); len(problems) != 1 || !strings.Contains(problems[0].Message, expected) {
			t.Errorf("%s gives %v; expected %q", text, problems, expected)
		}
	}
}
