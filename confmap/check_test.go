package confmap_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/confcases"
)

// summarizeProblems formats problems as testdata/cases.txt does.
func summarizeProblems(problems []confmap.Problem) string {
	var all []string
	for _, p := range problems {
		words := []string{strings.ToUpper(string(p.Severity)[:1]), strings.TrimPrefix(string(p.Code), "conf-")}
		for _, pair := range p.Pairs {
			words = append(words, pair.Key)
		}
		all = append(all, strings.Join(words, " "))
	}
	if all == nil {
		return "ok"
	}
	return strings.Join(all, ", ")
}

func TestCases(t *testing.T) {
	var messages strings.Builder
	for _, c := range confcases.LoadCases(t) {
		for _, release := range compat.ListSlurmReleases() {
			if !c.AppliesTo(release.Version) {
				continue
			}
			problems := c.Check(t, release.Version)
			expected := c.Expected
			if expected[0] == 'S' {
				expected = "E" + expected[1:]
			}
			if got := summarizeProblems(problems); !strings.EqualFold(got, expected) {
				t.Errorf("Slurm %s: %s\n     got: %s\nexpected: %s", release.Version, c.Lines, got, expected)
			}
			for _, p := range problems {
				if p.Position = (confmap.Position{}); p.Cause == "" || p.Fix == "" {
					t.Errorf("%s: the cause or the fix is empty in %v", c.Lines, p)
				}
				if release.Version == cmp.Or(c.SlurmVersion, compat.DefaultSlurmVersion) {
					fmt.Fprintf(&messages, "%s\n\t%s\n", c.Lines, p)
				}
			}
		}
	}
	testkit.CheckGolden(t, "testdata/messages.golden", []byte(messages.String()))
}

func TestFacts(t *testing.T) {
	const accounting = "AccountingStorageType=accounting_storage/slurmdbd\n"
	fragment := confmap.Facts{Fragment: true}
	for _, c := range []struct {
		text     string
		facts    confmap.Facts
		expected string
	}{
		{"", confmap.Facts{}, "E missing-key, E missing-key, W missing-key, W missing-key"},
		{"", fragment, "ok"},
		{"PreemptMode=CANCEL\nPartitionName=p Nodes=n1 QOS=a Topology=t TRESBillingWeights=gres/gpu=1", fragment, "ok"},
		{"PreemptMode=CANCEL\nPreemptType=preempt/none", fragment, "E conflict PreemptMode PreemptType"},
		{"AccountingStorageType=accounting_storage/none\nPartitionName=p QOS=a", fragment, "E conflict QOS AccountingStorageType"},
		{"Include /etc/slurm/site.conf\nPartitionName=p Nodes=n1", confmap.Facts{}, "W include"},
		{"Include site.conf\nPartitionName=p Topology=t", confmap.Facts{}, "W include, W undefined-name Topology"},
		{accounting + "PartitionName=p QOS=a", confmap.Facts{Fragment: true, QOSKnown: true}, "E undefined-name QOS"},
		{accounting + "PartitionName=p QOS=a", confmap.Facts{Fragment: true, QOSKnown: true, QOS: []string{"A"}}, "ok"},
		{"PartitionName=p Topology=t", confmap.Facts{Fragment: true, TopologiesKnown: true, Topologies: []string{"t"}}, "ok"},
		{"PartitionName=p Topology=default", confmap.Facts{Fragment: true, TopologiesKnown: true, Topologies: []string{"t"}}, "E undefined-name Topology"},
		{"JobSubmitPlugins=site\nPluginDir=/usr/lib/slurm:/opt/site", fragment, "W unknown-value JobSubmitPlugins"},
		{accounting + "ClusterName=" + strings.Repeat("a", 41), fragment, "W bad-value ClusterName"},
	} {
		if got := summarizeProblems(parseAndCheck(confmap.SlurmConf, c.text, c.facts)); got != c.expected {
			t.Errorf("%q with %+v\n got: %s\nwant: %s", c.text, c.facts, got, c.expected)
		}
	}
}

func TestFileBuiltInMemory(t *testing.T) {
	f := &confmap.File{Lines: []confmap.Line{
		{{Key: "MaxNodeCount", Value: "8", Origin: 1}},
		{},
		{{Key: "selecttype", Value: "select/linear", Origin: 2}},
	}}
	problems := confmap.Check(f, confmap.Facts{Fragment: true})
	if len(problems) != 1 || !slices.Equal(problems[0].Pairs, []confmap.Pair{f.Lines[2][0], f.Lines[0][0]}) {
		t.Errorf("got %+v, expected the offending pair and then the other", problems)
	}
	if confmap.Check(nil, confmap.Facts{}) != nil {
		t.Error("a nil file has problems")
	}
}

func TestWarningLimitDoesNotHideErrors(t *testing.T) {
	text := strings.Repeat("KillWait=1\n", 5000) + "MinJobAge=x\n"
	problems := parseAndCheck(confmap.SlurmConf, text, confmap.Facts{Fragment: true})
	if got := summarizeProblems(problems[max(len(problems)-2, 0):]); len(problems) != 202 || got != "W too-large, E bad-value MinJobAge" {
		t.Errorf("got %d problems that end in %s", len(problems), got)
	}
}

func TestHugeHostListsAreNotExpanded(t *testing.T) {
	const head = "ClusterName=a\nSlurmctldHost=a\n"
	for text, expected := range map[string]string{
		"NodeName=n[1-65536]\nPartitionName=p Default=YES Nodes=n[1-65536]":                                 "ok",
		"NodeName=n1\nPartitionName=p Default=YES Nodes=a[1-40000]b[1-40000]c":                              "E undefined-name Nodes",
		"NodeName=a[1-40000]b[1-40000]c\nPartitionName=p Default=YES Nodes=x":                               "E conflict NodeName",
		"NodeName=n[1-60000]x\nPartitionName=p Default=YES Nodes=" + strings.Repeat("n[1-60000]x,", 10_000): "W too-large Nodes",
	} {
		if got := summarizeProblems(parseAndCheck(confmap.SlurmConf, head+text, confmap.Facts{})); got != expected {
			t.Errorf("%.80q: got %s, expected %s", text, got, expected)
		}
	}
}

func TestCodesAreComplete(t *testing.T) {
	var declared []confmap.Code
	for _, m := range regexp.MustCompile(`Code = "(.*)"`).FindAllSubmatch(testkit.ReadFile(t, "codes.go"), -1) {
		declared = append(declared, confmap.Code(m[1]))
	}
	if !slices.Equal(declared, confmap.Codes()) {
		t.Errorf("Codes() = %v, but the constants are %v", confmap.Codes(), declared)
	}
}
