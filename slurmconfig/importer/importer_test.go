package importer_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/importer"
)

// testingT is a testing.T or a rapid.T.
type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

// importResult is an import's Result, with its YAML and the cluster built from it.
type importResult struct {
	*importer.Result
	yaml    string
	cluster *slurmconfig.Cluster
}

func newConfFile(text string) slurmconfig.File {
	return slurmconfig.File{Name: "slurm.conf", Data: []byte(text)}
}

func mustImport(t testingT, text string, fsys fs.FS) importResult {
	t.Helper()
	result, ds := importer.Import(newConfFile(text), fsys)
	if result == nil {
		t.Fatalf("import failed: %v", ds)
	}
	return mustBuild(t, result)
}

func mustBuild(t testingT, result *importer.Result) importResult {
	t.Helper()
	if err := slurmconfig.Validate(result.Config, slurmconfig.Environment{}).Err(); err != nil {
		t.Fatalf("the Config has errors: %v", err)
	}
	block, err := result.YAML()
	if err != nil {
		t.Fatalf("%v", err)
	}
	built, ds := gcoslurm.Build(gcoslurm.Options{}, slurmconfig.File{Name: "block.yaml", Data: block})
	if built == nil {
		t.Fatalf("the block has errors: %v\n%s", ds, block)
		return importResult{}
	}
	return importResult{result, string(block), built.Output.Cluster}
}

// summarize returns a line for each node set, slurm.conf line and note.
func (im importResult) summarize() (lines []string) {
	for _, w := range im.cluster.NodeSets {
		lines = append(lines, fmt.Sprintf("set %s: %d x %d cpus %d MiB %d gpus on %s %v weight %d", w.Name, w.MaxNodes, w.Cores, w.RealMemory(), w.GPUs, w.NodePool, w.Features, w.Weight))
	}
	for line := range strings.Lines(im.cluster.SlurmConf()) {
		lines = append(lines, strings.TrimSpace(line))
	}
	for _, n := range im.Notes {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s", n.File, n.Line, n.Kind, n.Key))
	}
	block, _ := im.Config.MarshalMinimalJSON()
	return append(lines, string(block))
}

const (
	nodeLine      = "NodeName=n[1-4] CPUs=4 RealMemory=4000\n"
	partitionLine = "PartitionName=p Nodes=n[1-4] Default=YES"
	minimalConf   = nodeLine + partitionLine + "\n"
)

func TestImport(t *testing.T) {
	// Each expected string must occur in the summary, or must not if it starts with "!".
	for name, c := range map[string]struct {
		conf     string
		files    map[string]string
		expected []string
	}{
		"short form": {conf: minimalConf, expected: []string{"set p: 4 x 4 cpus 4000 MiB 0 gpus on cpu", `!"node_sets"`, "!PartitionName=cpu", "!PartitionName=gpu"}},
		"built-in names inherit no built-in defaults": {
			conf:     nodeLine + "PartitionName=gpu Nodes=n1\nPartitionName=gpu-efa Nodes=n2 Default=YES\nPartitionName=cpu Nodes=n[2-4]",
			expected: []string{"set gpu: 1 x 4 cpus 4000 MiB 0 gpus on cpu", "!EXCLUSIVE", "!MaxTime=2-", "!MaxTime=7-", "PartitionName=cpu Nodes=n-a,n-b DefMemPerCPU=1000 Default=NO"},
		},
		"overlap": {
			conf:     minimalConf + "PartitionName=q Nodes=n[3-4],n4",
			expected: []string{"set n-a: 2 x", "set n-b: 2 x", "PartitionName=p Nodes=n-a,n-b ", "PartitionName=q Nodes=n-b "},
		},
		"lines of one shape join": {
			conf:     "NodeName=a CPUs=2 RealMemory=900 Feature=x,y Weight=5\nNodeName=b CPUs=2 RealMemory=900 Features=y,x Weight=3\nPartitionName=p Nodes=all",
			expected: []string{"set p: 2 x 2 cpus 900 MiB 0 gpus on cpu [x y] weight 3", "conf:1 changed Weight", "!conf:2 changed Weight"},
		},
		"default rows": {
			conf:     "NodeName=DEFAULT CPUs=8 RealMemory=9000\nNodeName=a\nNodeName=DEFAULT CPUs=2\nNodeName=b\nPartitionName=DEFAULT MaxTime=60 LLN=YES\nPartitionName=p Nodes=a,b LLN=NO",
			expected: []string{"set a: 1 x 8 cpus 9000", "set b: 1 x 2 cpus 9000", "LLN=NO MaxTime=60", "conf:5 dropped LLN", "conf:6 added PartitionName"},
		},
		"a line's features override the default row's": {
			conf:     "NodeName=DEFAULT Feature=old\nNodeName=a Features=new\nNodeName=b\nPartitionName=p Nodes=a,b",
			expected: []string{"set a: 1 x 1 cpus 3072 MiB 0 gpus on cpu [new]", "set b: 1 x 1 cpus 3072 MiB 0 gpus on cpu [old]"},
		},
		"node set lines": {
			conf:     nodeLine + "NodeName=f CPUs=1 Feature=big\nNodeSet=s Feature=big Nodes=n1\nNodeSet=idle Nodes=n2\nPartitionName=p Nodes=s,n3",
			expected: []string{"set n: 2 x", "set f: 1 x 1 cpus", "conf:4 dropped NodeSet", "conf:1 changed NodeName", "conf:2 added NodeName"},
		},
		"dynamic nodes":         {conf: "NodeSet=s Feature=fast\nPartitionName=p Nodes=s", expected: []string{"set p: 4 x 4 cpus", "[fast]", "conf:1 added NodeSet"}},
		"cpus from the layout":  {conf: "NodeName=n CPUs=5 Sockets=2 CoresPerSocket=3 ThreadsPerCore=2\nPartitionName=p Nodes=n", expected: []string{"1 x 12 cpus", "changed CPUs"}},
		"sockets counted twice": {conf: "NodeName=n Boards=2 SocketsPerBoard=2 Sockets=9\nPartitionName=p Nodes=n", expected: []string{"1 x 4 cpus", "dropped Sockets"}},
		"reserved memory":       {conf: "NodeName=n RealMemory=9000 MemSpecLimit=1000\nPartitionName=p Nodes=n", expected: []string{"8000 MiB", "changed MemSpecLimit"}},
		"sizes above the block's bounds": {
			conf:     "NodeName=n[1-3000] CPUs=65535 RealMemory=1 Gres=gpu:100 Weight=4000000000\nPartitionName=p Nodes=ALL GraceTime=999999",
			expected: []string{"1024 x 191 cpus 512 MiB 8 gpus on gpu [] weight 2147483647", "GraceTime=86400", "changed CPUs", "changed RealMemory", "changed Gres", "changed Weight", "changed GraceTime"},
		},
		"gpus": {
			conf:     "NodeName=n CPUs=2 Gres=gpu:a100:no_consume:2(S:0,1),gpu:t4,nic:1\nPartitionName=p Nodes=n",
			expected: []string{"3 gpus on gpu [a100 t4]", "Gres=gpu:3,nic:1", "changed Gres"},
		},
		"gpus with a unit": {conf: "NodeName=n CPUs=2 Gres=gpu:1k\nPartitionName=p Nodes=n", expected: []string{"8 gpus on gpu []", "changed Gres"}},
		"gres.conf": {
			conf:     "NodeName=a[1-2] Gres=gpu:2\nNodeName=b[1-2]\nPartitionName=p Nodes=ALL",
			files:    map[string]string{"gres.conf": "NodeName=a[1-2] Name=gpu Type=v100 File=/dev/nvidia[0-1]\nNodeName=b2 Name=gpu File=/dev/nvidia[0-3]\nName=nic Count=1"},
			expected: []string{"set a: 2 x 1 cpus 3072 MiB 2 gpus on gpu [v100]", "set b-a: 1 x 1 cpus 3072 MiB 0 gpus", "set b-b: 1 x 1 cpus 3072 MiB 4 gpus", "gres.conf:2 changed", "gres.conf:3 dropped"},
		},
		"names": {
			conf:     "ClusterName=1e3\n" + nodeLine + "PartitionName=Big_Mem Nodes=n1 Alternate=all\nPartitionName=big-mem Nodes=n2\nPartitionName=all Nodes=n3\nPartitionName=7 Nodes=n4",
			expected: []string{"ClusterName=gco-slurm", "PartitionName=big-mem-a Nodes=big-mem-a Alternate=all-a", "PartitionName=big-mem ", "PartitionName=p-7 ", "!conf:4 changed", "conf:1 changed"},
		},
		"a partition named like a worker": {conf: nodeLine + "PartitionName=q Nodes=n[1-3]\nPartitionName=q-1 Nodes=n4", expected: []string{"PartitionName=q-1 Nodes=n "}},
		"a partition named like a feature": {
			conf:     "NodeName=a Feature=p\nNodeName=b CPUs=2\nPartitionName=p Nodes=b\nPartitionName=q Nodes=a",
			expected: []string{"PartitionName=p Nodes=b ", "set q: 1 x 1 cpus 3072 MiB 0 gpus on cpu [p]"},
		},
		"last default": {conf: minimalConf + "PartitionName=q Nodes=n1 Default=yes", expected: []string{"conf:2 dropped Default", "PartitionName=q Nodes=n-a DefMemPerCPU=1000 Default=YES"}},
		"no nodes":     {conf: minimalConf + `PartitionName=q Nodes=""`, expected: []string{"conf:3 dropped PartitionName", "!PartitionName=q"}},
		"typed partition keys": {
			conf:     nodeLine + partitionLine + " MaxTime=1-0 DefaultTime=30 Shared=FORCE:2 Priority=7 PriorityTier=3 GraceTime=5 State=UP Hidden=YES",
			expected: []string{`"max_time":"1-0","default_time":"30","over_subscribe":"force:2","priority_tier":7,"grace_seconds":5,"options":{"PriorityJobFactor":"7","Hidden":"YES"}`, "dropped PriorityTier"},
		},
		"exclusive":                 {conf: nodeLine + partitionLine + " Exclusive=NODE", expected: []string{`"exclusive":true`}},
		"one user to a node":        {conf: nodeLine + partitionLine + " ExclusiveUser=YES", expected: []string{"Exclusive=USER", "changed ExclusiveUser", "!dropped"}},
		"one user, replaced":        {conf: nodeLine + partitionLine + " ExclusiveUser=YES Exclusive=NO", expected: []string{"!Exclusive=USER", "dropped ExclusiveUser"}},
		"one user, and whole nodes": {conf: nodeLine + partitionLine + " ExclusiveUser=YES OverSubscribe=EXCLUSIVE", expected: []string{`"exclusive":true`}},
		"whole nodes":               {conf: minimalConf + "SelectType=select/linear", expected: []string{`"exclusive":true`, "changed SelectType"}},
		"preemption":                {conf: minimalConf + "PreemptType=preempt/partition_prio\nPreemptMode=gang,suspend", expected: []string{`"preemption":{"type":"partition_prio","mode":"suspend"}`}},
		"preemption that has no typed key": {
			conf: minimalConf + "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE,GANG", expected: []string{`!"preemption"`, "PreemptMode=REQUEUE,GANG"},
		},
		"qos and accounts": {
			conf:     nodeLine + partitionLine + " QOS=Long AllowQos=normal,long AllowAccounts=Physics,root",
			expected: []string{`"accounting":{"qos":{"long":{}},"accounts":{"physics":{}}}`, "review QOS", "added AccountingStorageType", "added AccountingStorageEnforce"},
		},
		"qos with accounting off": {conf: "AccountingStorageType=accounting_storage/none\n" + nodeLine + partitionLine + " QOS=long", expected: []string{"dropped QOS", "!QOS=long"}},
		"licenses":                {conf: minimalConf + "Licenses=a:2,b,a:3,c:x", expected: []string{`"licenses":{"a":{"count":5},"b":{"count":1}}`, "changed Licenses"}},
		"invalid names keep a partition restricted": {
			conf: nodeLine + partitionLine + " AllowAccounts=x,Y+z AllowQos=7", expected: []string{"AllowAccounts=x,y_z AllowQos=qos-7", "changed AllowAccounts", "changed AllowQos"},
		},
		"nodes larger than every instance type": {
			conf: "NodeName=n CPUs=2000 RealMemory=900000000\nPartitionName=p Nodes=n", expected: []string{"changed CPUs", "changed RealMemory"},
		},
		"GPU type of an instance type": {
			conf:     "NodeName=a CPUs=4 RealMemory=15360 Gres=gpu:A10G:1\nNodeName=b CPUs=64 RealMemory=500000 Gres=gpu:h100:8\nPartitionName=p Nodes=ALL",
			expected: []string{"Gres=gpu:a10g:1", `"instance_type":"g5.2xlarge"`, "1 gpus on gpu []", "conf:1 changed CPUs", "Gres=gpu:h100:8", "8 gpus on gpu-efa []"},
		},
		"other generic resources": {
			conf:     "GresTypes=qpu,mps,tmpfs,unused\nNodeName=a Gres=qpu:ibm:1,qpu:2,tmpfs:4K,tmpfs:2KB,tmpfs:1kib,mps:100,bw:no_consume:1\nNodeName=b\nPartitionName=p Nodes=ALL",
			expected: []string{"Gres=qpu:3,tmpfs:7120", "GresTypes=qpu,tmpfs", "!mps", "!bw", "!unused", "set b: 1 x"},
		},
		"confinement": {
			conf:     nodeLine + partitionLine + " SelectTypeParameters=CR_Socket\nTaskPlugin=task/affinity\nSelectTypeParameters=CR_CPU,CR_LLN",
			expected: []string{"TaskPlugin=task/cgroup,task/affinity", "changed TaskPlugin", "=CR_CPU_Memory,CR_LLN", "=CR_Socket_Memory", "conf:4 changed SelectTypeParameters"},
		},
		"one bad item": {conf: minimalConf + "TaskPluginParam=Sched,Cores", expected: []string{"TaskPluginParam=Cores", "changed TaskPluginParam"}},
		"the old hosts": {
			conf: nodeLine + partitionLine + " AllocNodes=head SuspendTime=5\nPluginDir=/opt/lib\nTaskProlog=/opt/x\nResumeProgram=/opt/up\nJobCompType=jobcomp/filetxt\nBurstBufferType=burst_buffer/lua\n" +
				"AccountingStorageBackupHost=head\nAuthInfo=socket=/opt/munge,ttl=9\nDownNodes=n1 Reason=head",
			expected: []string{"!/opt", "!head", "!=jobcomp", "!burst_buffer", "!SuspendTime=", "ttl=9"},
		},
		"include": {
			conf:     "Include /etc/slurm/nodes.conf\nInclude /etc/slurm/gone.conf\nPartitionName=p Nodes=n[1-6]",
			files:    map[string]string{"nodes.conf": "Foo=1\n" + nodeLine, "cgroup.conf": ""},
			expected: []string{"set p: 4 x", "nodes.conf:1 dropped Foo", "slurm.conf:2 dropped Include", "slurm.conf:3 changed Nodes", "cgroup.conf:0 dropped"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			fsys := fstest.MapFS{}
			for name, text := range c.files {
				fsys[name] = &fstest.MapFile{Data: []byte(text)}
			}
			summary := mustImport(t, c.conf, fsys).summarize()
			for _, expected := range c.expected {
				part, isNegated := strings.CutPrefix(expected, "!")
				if slices.ContainsFunc(summary, func(line string) bool { return strings.Contains(line, part) }) == isNegated {
					t.Errorf("expected %s", expected)
				}
			}
			if t.Failed() {
				t.Log(strings.Join(summary, "\n"))
			}
		})
	}
}

// checkJobsAreConfined requires the effective settings that confine a job to its memory and GPUs.
func checkJobsAreConfined(t testingT, im importResult) {
	t.Helper()
	required := map[string]string{"TaskPlugin": "cgroup", "ProctrackType": "cgroup", "SelectTypeParameters": "memory"}
	for _, line := range im.cluster.Internal().BuildSlurmConfFile().Lines {
		for _, pair := range line {
			if !strings.Contains(strings.ToLower(pair.Value), required[pair.Key]) {
				t.Fatalf("%s=%s does not confine jobs:\n%s", pair.Key, pair.Value, im.yaml)
			}
		}
	}
}

func TestEnforcementHasOneNote(t *testing.T) {
	im := mustImport(t, minimalConf+"AccountingStorageEnforce=limits", nil)
	if notes := slices.DeleteFunc(im.Notes, func(n importer.Note) bool { return n.Key != "AccountingStorageEnforce" }); len(notes) != 1 {
		t.Errorf("expected one note, actual %v", notes)
	}
}

func TestImportErrors(t *testing.T) {
	var everyNode strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&everyNode, "PartitionName=p%d Nodes=n[%d-60000]\n", i, i)
	}
	for name, c := range map[string]struct {
		conf string
		code slurmconfig.Code
	}{
		"empty":            {"", slurmconfig.CodeRequired},
		"no partition":     {nodeLine, slurmconfig.CodeRequired},
		"a block":          {"enabled: true\n", confmap.CodeSyntax},
		"two settings":     {minimalConf + "KillWait=1 WaitTime=2", confmap.CodeSyntax},
		"no-break space":   {"NodeName=n\u00a0CPUs=8\nPartitionName=p Nodes=ALL", confmap.CodeSyntax},
		"carriage returns": {strings.ReplaceAll(minimalConf, "\n", "\r"), confmap.CodeEncoding},
		"missing include":  {minimalConf + "Include gone.conf", confmap.CodeInclude},
		"node twice":       {minimalConf + "NodeName=n2", confmap.CodeDuplicateName},
		"bad list":         {nodeLine + "PartitionName=p Nodes=n[4-1]", confmap.CodeBadValue},
		"too many nodes":   {"NodeName=n[1-60000]x[1-30000]\nPartitionName=p Nodes=ALL", slurmconfig.CodeTooManyNodes},
		"too long a list":  {nodeLine + "PartitionName=p Nodes=n[1-60000]x[1-30000]", slurmconfig.CodeTooLarge},
		"too long names":   {"NodeName=" + strings.Repeat("n", 1<<20) + "[1-60000]\nPartitionName=p Nodes=x", slurmconfig.CodeTooLarge},
		"too many in all":  {"NodeName=n[0-60000]\n" + everyNode.String(), slurmconfig.CodeTooLarge},
		"binary data":      {minimalConf + "\x00", confmap.CodeEncoding},
	} {
		t.Run(name, func(t *testing.T) {
			result, ds := importer.Import(newConfFile(c.conf), fstest.MapFS{})
			if result != nil || !ds.HasErrors() || ds[0].Code != c.code || ds[0].File != "slurm.conf" {
				t.Errorf("got %v, expected %s", ds, c.code)
			}
		})
	}
}

func TestMaxNodesIsLoweredToFitNodeTable(t *testing.T) {
	var conf strings.Builder
	for i := range 40 {
		fmt.Fprintf(&conf, "NodeName=r%dn[1-1000] CPUs=%d\n", i, i+1)
	}
	im := mustImport(t, conf.String()+"PartitionName=p Nodes=ALL", nil)
	listed := slices.ContainsFunc(im.Notes, func(n importer.Note) bool {
		return strings.Contains(n.Reason, "has 1000 nodes, and max_nodes is limited to 500")
	})
	if len(im.cluster.NodeSets) != 40 || !listed {
		t.Errorf("got %d node sets and %v", len(im.cluster.NodeSets), im.Notes)
	}
}

func TestResultJSONRoundTrip(t *testing.T) {
	result := mustImport(t, minimalConf+"\nSlurmUser=someone\n", nil).Result
	data, err := json.Marshal(*result)
	if err != nil {
		t.Fatal(err)
	}
	var read importer.Result
	if err := json.Unmarshal(data, &read); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(read.Config.EnabledPartitions(), []string{"p"}) || len(read.Notes) == 0 || !slices.Equal(read.Notes, result.Notes) {
		t.Errorf("read partitions %v and notes %v from %s", read.Config.EnabledPartitions(), read.Notes, data)
	}
}

func TestOversizedBlockIsRejected(t *testing.T) {
	result := mustImport(t, minimalConf, nil).Result
	for _, commas := range []int{tree.MaxTokens - 100, tree.MaxTokens} {
		result.Config.SlurmConf = confmap.Map{{Key: "SchedulerParameters", Values: []string{strings.Repeat("a,", commas)}}}
		block, yamlErr := result.YAML()
		_, jsonErr := result.MarshalJSON()
		if fits := commas < tree.MaxTokens; (yamlErr == nil) != fits || (jsonErr == nil) != fits {
			t.Errorf("%d commas: YAML gives %v, JSON %v", commas, yamlErr, jsonErr)
		} else if _, ds := slurmconfig.Parse(slurmconfig.File{Name: "a.yaml", Data: block}); fits && ds != nil {
			t.Errorf("%d commas: %v", commas, ds)
		}
	}
}

func TestNoPasswordIsCopied(t *testing.T) {
	for _, line := range []string{
		"AccountingStoragePass=hunter2", "jobcomppass=hunter2", "StoragePass=hunter2", "StoragePass=a hunter2=b", "AccountingStoragePas=hunter2",
		"AccountingStoragePass=a hunter2", "AccountingStoragePass=a hunter2=b", "JobCompLoc=https://me:hunter2@host/", "MailDomain=smtp://me:hunter2@host",
		"SchedulerParameters=defer,password=hunter2", "PriorityParameters=db_pwd=hunter2", "MailDomain=x\\\nAccountingStoragePass=hunter2",
		"NodeName=x Password=a hunter2=b", "PartitionName=q Nodes=n1 MaxTime=pass=hunter2", "PartitionName=pass=hunter2 Nodes=n1",
		"AuthInfo=ttl=60,secret=hunter2", "AccountingStorageParameters=Token=hunter2", "PriorityParameters=api_key=hunter2", "MailDomain=https://host/?k=hunter2",
	} {
		result, ds := importer.Import(newConfFile(minimalConf+line), nil)
		var out bytes.Buffer
		if result != nil {
			if err := result.WriteNotes(&out); err != nil {
				t.Fatal(err)
			}
			if !strings.Contains(out.String(), "password") {
				t.Errorf("%s: no note explains the removal:\n%s", line, &out)
			}
		}
		if err := json.NewEncoder(&out).Encode([]any{result, ds}); err != nil || strings.Contains(out.String(), "hunter2") {
			t.Errorf("%s: %v\n%s", line, err, &out)
		}
	}
}

func TestRealConfs(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testkit.RequireSharedPath(t, "slurm/real-confs"), "*", "slurm.conf"))
	if len(paths) == 0 {
		t.Fatal("there is no slurm.conf")
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			text, fsys := string(testkit.ReadFile(t, path)), os.DirFS(filepath.Dir(path))
			im := mustImport(t, text, fsys)
			input, _ := confmap.Parse(confmap.SlurmConf, "slurm.conf", []byte(text), fsys)
			if actual, expected := len(im.cluster.Partitions), len(input.ListRecords(confmap.Partition)); actual != expected {
				t.Errorf("got %d partitions, expected %d", actual, expected)
			}
			checkEveryPairIsReported(t, input, im)
			checkJobsAreConfined(t, im)
		})
	}
}
