package importer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/blockgen"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/importer"
)

// site is a generated slurm.conf, with the number of nodes in each of its partitions.
type site struct {
	text  string
	sizes []int
}

func drawPairs(t *rapid.T, maxCount int, choices string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(strings.Fields(choices)), 0, maxCount).Draw(t, "pairs"), " ")
}

const (
	nodePairs = `CPUs=4 cpus=16 Procs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Boards=1 RealMemory=100 RealMemory=64000 RealMemory=4G
		MemSpecLimit=512 Weight=1 Weight=20 Feature=ib Features=gpu,a:b Gres=gpu:2 Gres=gpu:t4:1 Gres=gpu:a100:4 Gres=fpga:2,shard:8 Gres=gpu:v100:4,nic:1 State=IDLE State=DRAIN TmpDisk=5 Bogus=1`
	partitionPairs = `Default=YES Default=no MaxTime=INFINITE MaxTime=1-0 MaxTime=soon DefaultTime=30 DefaultTime=9-0 Shared=NO OverSubscribe=FORCE:4
		OverSubscribe=EXCLUSIVE Exclusive=USER Priority=5 PriorityTier=9 PriorityJobFactor=2 PreemptMode=OFF PreemptMode=SUSPEND GraceTime=60 State=UP State=DOWN
		QOS=long AllowQos=ALL AllowQOS=a,B DenyAccounts=x AllowAccounts=7 AllowGroups=staff AllocNodes=head DefMemPerCPU=100 DefMemPerNode=9999999
		TRESBillingWeights=cpu=1,gres/gpu=2 MaxNodes=2 Hidden=maybe LLN=YES SelectTypeParameters=CR_Core Topology=fabric SuspendTime=5 Alternate=gpu StoragePass=x`
	settings = `ClusterName=Lab ClusterName=a.b AccountingStorageType=accounting_storage/slurmdbd AccountingStorageType=accounting_storage/none
		PreemptType=preempt/qos PreemptType=preempt/partition_prio PreemptMode=CANCEL PreemptMode=SUSPEND,GANG PreemptMode=OFF PreemptExemptTime=5
		Licenses=a:1,b:2 SelectType=select/linear SelectType=select/cons_res Prolog=/a Prolog=/b MinJobAge=600 MinJobAge=9 DefMemPerCPU=500 Nonsense=1
		TaskPlugin=task/none TaskPlugin=affinity SelectTypeParameters=CR_Core SelectTypeParameters=CR_LLN`
)

// drawSetting draws a catalog parameter, with a known or an arbitrary value.
func drawSetting(t *rapid.T, catalog []confmap.Parameter) string {
	param := rapid.SampledFrom(catalog).Draw(t, "key")
	values := slices.Concat(param.Values(), []string{"1", "30", "yes", "/opt/x", "word"})
	value := rapid.SampledFrom(values).Draw(t, "value")
	if second := rapid.SampledFrom(values).Draw(t, "value"); param.IsList() && second != value {
		value += "," + second
	}
	return param.Name + "=" + strings.TrimSuffix(value, "=")
}

func newSiteGenerator() *rapid.Generator[site] {
	catalog := slices.DeleteFunc(slices.Collect(confmap.Parameters(confmap.SlurmConf, confmap.Global)), func(p confmap.Parameter) bool {
		// The audit compares strings, and the block formats these values differently.
		return p.Type == confmap.TypeRecord || slices.Contains([]string{"Licenses", "PreemptMode", "PreemptType", "AccountingStorageType"}, p.Name)
	})
	return rapid.Custom(func(t *rapid.T) (s site) {
		lines := strings.Fields(drawPairs(t, 8, settings))
		for range rapid.IntRange(0, 12).Draw(t, "settings") {
			lines = append(lines, drawSetting(t, catalog))
		}
		count := 0
		for range rapid.IntRange(1, 4).Draw(t, "node lines") {
			more := rapid.IntRange(1, 5).Draw(t, "nodes")
			lines = append(lines, "NodeName=DEFAULT "+drawPairs(t, 1, nodePairs), fmt.Sprintf("NodeName=n[%02d-%02d] %s", count, count+more-1, drawPairs(t, 5, nodePairs)))
			count += more
		}
		names := rapid.SampledFrom([]string{"cpu", "gpu", "gpu-efa", "GPU", "all", "n", "n-0", "ib", "long_jobs"})
		for i, name := range rapid.SliceOfNDistinct(names, 1, 5, rapid.ID).Draw(t, "partitions") {
			low := rapid.IntRange(0, count-1).Draw(t, "low")
			high := rapid.IntRange(low, count-1).Draw(t, "high")
			list := fmt.Sprintf("n[%02d-%02d]", low, high)
			switch rapid.IntRange(0, 3).Draw(t, "list form") {
			case 1:
				list, low, high = "ALL", 0, count-1
			case 2:
				lines, list = append(lines, fmt.Sprintf("NodeSet=s%d Nodes=%s", i, list)), fmt.Sprintf("s%d,n%02d", i, low)
			}
			lines = append(lines, "PartitionName=DEFAULT "+drawPairs(t, 1, partitionPairs), fmt.Sprintf("PartitionName=%s Nodes=%s %s", name, list, drawPairs(t, 6, partitionPairs)))
			s.sizes = append(s.sizes, high-low+1)
		}
		s.text = strings.Join(lines, "\n")
		return s
	})
}

func TestEveryPairIsImportedOrNoted(t *testing.T) {
	generator := newSiteGenerator()
	testkit.Check(t, func(t *rapid.T) {
		text := generator.Draw(t, "site").text
		input, _ := confmap.Parse(confmap.SlurmConf, "slurm.conf", []byte(text), nil)
		im := mustImport(t, text, nil)
		checkEveryPairIsReported(t, input, im)
		checkJobsAreConfined(t, im)
	})
}

func TestPartitionsKeepTheirNodes(t *testing.T) {
	generator := newSiteGenerator()
	testkit.Check(t, func(t *rapid.T) {
		s := generator.Draw(t, "site")
		im := mustImport(t, s.text, nil)
		if again := mustImport(t, s.text, nil); again.yaml != im.yaml || !slices.Equal(again.Notes, im.Notes) {
			t.Fatal("two imports differ")
		}
		actual, expected := map[string]int{}, map[string]int{}
		for i, size := range s.sizes {
			expected[im.Config.Partitions[i].Name] = size
		}
		for _, q := range im.cluster.Partitions {
			for _, set := range q.Sets {
				actual[q.Name] += im.cluster.NodeSets[set].MaxNodes
			}
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Fatal(diff)
		}
	})
}

// listLayout lists a cluster's partition lines and node shapes.
func listLayout(cl *slurmconfig.Cluster) (lines []string) {
	for _, w := range cl.NodeSets {
		lines = append(lines, fmt.Sprint(w.Name, w.MaxNodes, w.Cores, w.RealMemory(), w.GPUs, w.GPUType, w.GRES, w.Features))
	}
	for line := range strings.Lines(cl.SlurmConf()) {
		// The hidden ones depend on min_nodes, which slurm.conf does not hold.
		if strings.HasPrefix(line, "PartitionName=") && !strings.Contains(line, "_nodes ") {
			lines = append(lines, strings.Replace(line, " OverSubscribe=NO", "", 1))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestGeneratedConfRoundTrip(t *testing.T) {
	// slurm.conf has only the names of scripts, and no node pool for a topology.
	expected := []string{"prolog", "epilog", "healthcheck", "topology", "slurmctldparameters"}
	testkit.Check(t, func(t *rapid.T) {
		original, ds := slurmconfig.Normalize(blockgen.NewConfigGenerator().Draw(t, "block"), slurmconfig.Environment{})
		if original == nil {
			t.Fatal(ds)
		}
		im := mustImport(t, original.SlurmConf(), nil)
		if diff := cmp.Diff(listLayout(original), listLayout(im.cluster)); diff != "" {
			t.Fatal(diff)
		}
		for _, n := range im.Notes {
			if n.Kind != importer.Review && !slices.ContainsFunc(expected, func(part string) bool { return strings.Contains(strings.ToLower(n.Key), part) }) {
				t.Fatalf("unexpected note: %v", n)
			}
		}
	})
}

func TestDefaultBlockRoundTripHasNoNotes(t *testing.T) {
	original, _ := slurmconfig.Normalize(slurmconfig.Default(), slurmconfig.Environment{})
	if im := mustImport(t, original.SlurmConf(), nil); im.yaml != "enabled: true\n" || len(im.Notes) > 0 {
		t.Errorf("got\n%s%v", im.yaml, im.Notes)
	}
}

func FuzzImport(f *testing.F) {
	generator := newSiteGenerator()
	for seed := range 8 {
		f.Add(generator.Example(seed).text, "NodeName=n[00-03] Name=gpu Type=t4 File=/dev/nvidia[0-1]")
	}
	f.Add("NodeSet=s Feature=x\nPartitionName=p Nodes=s,feature{x} Exclusive=NODE\nInclude gres.conf\nLicenses=a:1", "")
	f.Fuzz(func(t *testing.T, conf, gres string) {
		result, ds := importer.Import(newConfFile(conf), fstest.MapFS{"gres.conf": {Data: []byte(gres)}})
		if result != nil {
			mustBuild(t, result)
		} else if !ds.HasErrors() || strings.Contains(ds[0].Message, "cannot be converted to a valid block") {
			t.Fatalf("import failed with %v", ds)
		}
	})
}
