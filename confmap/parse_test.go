package confmap_test

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/confcases"
)

// flattenPairs returns each line as alternating keys and values.
func flattenPairs(lines []confmap.Line) [][]string {
	var all [][]string
	for _, line := range lines {
		var words []string
		for _, p := range line {
			words = append(words, p.Key, p.Value)
		}
		all = append(all, words)
	}
	return all
}

func TestParseSyntax(t *testing.T) {
	for text, expected := range map[string][][]string{
		"":                              nil,
		"# a\n\n \t\r\n":                nil,
		" A = 1 \r\nB=2":                {{"A", "1"}, {"B", "2"}},
		`A="x y" B="" C=a=b`:            {{"A", "x y", "B", "", "C", "a=b"}},
		`A="x"y B=x"y"`:                 {{"A", `"x"y`, "B", `x"y"`}},
		`A="x #y"`:                      {{"A", `"x`}},
		`A=x\#y\\#z`:                    {{"A", `x#y\`}},
		`A=\"x y\"`:                     {{"A", "x y"}},
		"A=x,\\ # c\r\ny \\\n B=1\nC=2": {{"A", "x,y", "B", "1"}, {"C", "2"}},
		"A=x\\\\\nB=1":                  {{"A", `x\`}, {"B", "1"}},
		"A=1 # c \\\nB=2":               {{"A", "1"}, {"B", "2"}},
		"A=1 \\\n# c\nB=2 \\":           {{"A", "1"}, {"B", "2"}},
		"A=1\nbroken\nB=2 x\nC+=3":      {{"A", "1"}, {"C", "3"}},
		"\ufeffA=1":                     {{"A", "1"}},
		"\xff\xfeA\x00=\x001\x00":       {{"A", "1"}},
		"\xfe\xff\x00A\x00=\x001":       {{"A", "1"}},
	} {
		f, _ := confmap.Parse(confmap.SlurmConf, "", []byte(text), nil)
		if diff := cmp.Diff(expected, flattenPairs(f.Lines)); diff != "" {
			t.Errorf("%q (-expected +got):\n%s", text, diff)
		}
	}
}

func TestPositions(t *testing.T) {
	f, problems := confmap.Parse(confmap.SlurmConf, "f", []byte("# é\nA = é\\#é B=\"b\" \\\r\n  C=\\\nc\n\tD=d e\nE=e\\x F=f#"), nil)
	var got []string
	for _, p := range slices.Concat(f.Lines...) {
		got = append(got, p.KeyAt.String()+" "+p.ValueAt.String())
	}
	for _, p := range problems {
		got = append(got, p.Position.String())
	}
	expected := []string{"f:2:1 f:2:5", "f:2:10 f:2:12", "f:3:3 f:4:1", "f:6:1 f:6:3", "f:6:7 f:6:9", "f:5:6", "f:6:4", "f:6:10"}
	if diff := cmp.Diff(expected, got); diff != "" || !f.Incomplete {
		t.Errorf("Incomplete is %t; positions (-expected +got):\n%s", f.Incomplete, diff)
	}
}

func TestUnreadableText(t *testing.T) {
	for _, c := range []struct{ text, expected, cause string }{
		{"\ufeffA=1", "E encoding", "byte order mark"},
		{"\xff\xfeA\x00=\x001\x00", "E encoding", "UTF-16"},
		{"# comment\rA=1\rB=2\r", "E encoding", "carriage return"},
		{"# comment\rA=1\rB=2\rC=3\n", "E encoding", "carriage return"},
		{"A\x00=\x001\x00", "E encoding", "NUL"},
		{strings.Repeat("#", 8<<20+1), "E too-large", "8 MiB"},
	} {
		_, problems := confmap.Parse(confmap.SlurmConf, "", []byte(c.text), nil)
		if summarizeProblems(problems) != c.expected || !strings.Contains(problems[0].Message, c.cause) {
			t.Errorf("%.20q: got %v, expected %s about %s", c.text, problems, c.expected, c.cause)
		}
	}
}

func TestInclude(t *testing.T) {
	newFile := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	directory := fstest.MapFS{
		"a.conf": newFile("A=1\ninclude sub/b.conf\n"), "sub/b.conf": newFile("B=2\n"), "prod.conf": newFile("P=3\n"),
		"sub/c.conf": newFile("Include prod.conf\n"), "loop.conf": newFile("Include ./loop.conf\n"), "back.conf": newFile("Include slurm.conf\n"),
		"big.conf": newFile(strings.Repeat("#", 5<<20)), "pipe.conf": {Mode: fs.ModeNamedPipe},
	}
	for i := range 40 {
		directory[fmt.Sprint("bomb", i)] = newFile(strings.Repeat(fmt.Sprint("Include bomb", i+1, "\n"), 2))
	}
	directory["bomb40"] = newFile("")
	for _, c := range []struct{ text, files, problems string }{
		{"Include a.conf\nC=1", "etc/a.conf etc/sub/b.conf etc/slurm.conf", "ok"},
		{"Include sub/c.conf", "etc/prod.conf", "ok"},
		{"Include prod.conf\nInclude prod.conf", "etc/prod.conf etc/prod.conf", "ok"},
		{"Include /etc/slurm/sub/b.conf", "etc/sub/b.conf", "ok"},
		{"ClusterName=Prod\nInclude %c.conf", "etc/slurm.conf etc/prod.conf", "ok"},
		{"Include %c.conf", "", "E include"},
		{"Include gone.conf", "", "E include"},
		{"Include /etc/slurm/gone.conf", "", "W include"},
		{"Include ../a.conf", "", "W include"},
		{"Include loop.conf", "", "E include"},
		{"Include back.conf", "", "E include"},
		{"Include sub", "", "E include"},
		{"Include pipe.conf", "", "E include"},
		{"Include a.conf b.conf", "", "E syntax"},
		{"Include", "", "E syntax"},
		{"Include big.conf\nInclude big.conf\nInclude big.conf", "", "E too-large"},
		{"Include bomb0", "", "E too-large"},
	} {
		f, problems := confmap.Parse(confmap.SlurmConf, "etc/slurm.conf", []byte(c.text), directory)
		var files []string
		for _, line := range f.Lines {
			files = append(files, line[0].KeyAt.File)
		}
		if got := strings.Join(files, " "); got != c.files || summarizeProblems(problems) != c.problems || f.Incomplete != (c.problems != "ok") {
			t.Errorf("%q: lines from %q with %v (Incomplete %t), expected %q with %s", c.text, got, problems, f.Incomplete, c.files, c.problems)
		}
	}
}

func TestRecords(t *testing.T) {
	f, _ := confmap.Parse(confmap.SlurmConf, "f", []byte(`KillWait=1
NodeName=a CPUs=1 cpus=2
nodename=default CPUs=4 Features=x GresConf=g
PartitionName=DEFAULT MaxTime=5 SuspendTime=9
NodeName=b
NodeName=DEFAULT CPUs=8 Weight=2
NodeName=c Feature=y weight=3
PartitionName=p`), nil)
	for scope, expected := range map[confmap.Scope]string{
		confmap.Global:    "[KillWait=1]",
		confmap.Node:      "[NodeName=a cpus=2 NodeName=b CPUs=4 Features=x NodeName=c Feature=y weight=3 CPUs=8]",
		confmap.Partition: "[PartitionName=p MaxTime=5]",
		confmap.NodeSet:   "[]",
	} {
		if got := fmt.Sprint(f.ListRecords(scope)); got != expected {
			t.Errorf("Records(%s) = %s, expected %s", scope, got, expected)
		}
	}
	if p, _ := f.ListRecords(confmap.Partition)[0].Get("maxtime"); p.KeyAt.String() != "f:4:23" {
		t.Errorf("an inherited pair is at %s, not on its DEFAULT row", p.KeyAt)
	}
}

func TestFileRoundTrip(t *testing.T) {
	value := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(`a =#\"',é`)))).Filter(func(text string) bool {
		_, err := confmap.FormatValue(text)
		return err == nil
	})
	pair := rapid.Custom(func(t *rapid.T) confmap.Pair {
		return confmap.Pair{Key: rapid.StringMatching(`[A-Za-z0-9_.]{1,8}|Include`).Draw(t, "key"), Value: value.Draw(t, "value")}
	})
	testkit.Check(t, func(t *rapid.T) {
		var f confmap.File
		for _, line := range rapid.SliceOf(rapid.SliceOfN(pair, 1, 40)).Draw(t, "lines") {
			f.Lines = append(f.Lines, line)
		}
		reparsed, problems := confmap.Parse(confmap.SlurmConf, "", []byte(f.String()), nil)
		if diff := cmp.Diff(flattenPairs(f.Lines), flattenPairs(reparsed.Lines)); diff != "" || slices.ContainsFunc(problems, isError) {
			t.Fatalf("%q has the problems %v (-written +read):\n%s", f.String(), problems, diff)
		}
	})
}

func FuzzParseAndCheck(f *testing.F) {
	for _, c := range confcases.LoadCases(f) {
		f.Add(uint8(c.Kind), strings.ReplaceAll(c.Lines, " | ", "\n"))
	}
	f.Add(uint8(confmap.GresConf), "Name=gpu File=/dev/a[1-]")
	f.Add(uint8(confmap.SlurmConf), "\r0") // positions count lines that end in a carriage return alone
	f.Fuzz(func(t *testing.T, kindNumber uint8, text string) {
		kind := confmap.Kind(kindNumber % 13)
		file, problems := confmap.Parse(kind, "f", []byte(text), fstest.MapFS{"g": {Data: []byte(text)}})
		if len(problems) == 0 {
			reparsed, _ := confmap.Parse(kind, "f", []byte(file.String()), nil)
			if diff := cmp.Diff(flattenPairs(file.Lines), flattenPairs(reparsed.Lines)); diff != "" {
				t.Fatalf("writing and reading changes the file:\n%s", diff)
			}
		}
		for _, p := range append(problems, confmap.Check(file, confcases.NewFacts([]string{"26.05", "26.11"}[kindNumber/128]))...) {
			if !slices.Contains(confmap.Codes(), p.Code) || p.Line > strings.Count(text, "\n")+strings.Count(text, "\r")+1 || strings.ContainsAny(p.String(), "\n\r\x1b") {
				t.Fatalf("malformed problem %q", p)
			}
		}
		file.ListRecords(confmap.Node)
		slurmConf, _ := confmap.Parse(confmap.SlurmConf, "", []byte("GresTypes=gpu\nNodeName=n[1-3] Gres=gpu:a:2\nTopologyPlugin=topology/ring\n"+text), nil)
		confmap.CheckAll([]*confmap.File{slurmConf, file, nil}, confmap.Facts{DynamicNodes: []confmap.NodeGroup{{Names: "gpu-[0-3]", Cores: 4, GPUs: 1}}})
	})
}
