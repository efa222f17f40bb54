package scaling_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/testkit"
)

var queryOptions = scaling.QueryOptions{Namespace: "ns", Job: "ctl", JobsPerNode: 1}

func newSet(name string, minNodes, maxNodes, weight int) scaling.Set {
	return scaling.Set{Name: name, CPUs: 2, MemoryMiB: 4000, MinNodes: minNodes, MaxNodes: maxNodes, Weight: weight}
}

func newPartition(name string, sets ...int) scaling.Partition {
	return scaling.Partition{Name: name, Sets: sets}
}

func newSingleSetCluster() scaling.Cluster {
	return scaling.Cluster{Sets: []scaling.Set{newSet("cpu", 0, 8, 0)}, Partitions: []scaling.Partition{newPartition("cpu", 0)}}
}

// newCampusCluster returns each kind of set: fixed, shared, higher-weight, with GPUs, and unused.
func newCampusCluster() scaling.Cluster {
	c := scaling.Cluster{
		Sets: []scaling.Set{newSet("std", 0, 8, 0), newSet("mem", 0, 4, 100), newSet("base", 2, 2, 0), newSet("gpu", 0, 4, 0), newSet("spare", 0, 1, 0)},
		Partitions: []scaling.Partition{
			{Name: "batch", Sets: []int{1, 0, 2}, Default: true, DefMemPerCPU: 2000}, newPartition("debug", 0),
			{Name: "gpu", Sets: []int{3}, Exclusive: true}, newPartition("long", 0, 1),
		},
		Topology: "default:unplaced",
	}
	c.Sets[1].MemoryMiB, c.Sets[1].Features, c.Sets[3].GPUs = 64000, []string{"bigmem", "avx512"}, 4
	return c
}

// newWideCluster returns n sets, each with a partition of its own, and one partition over them all.
func newWideCluster(n int) (c scaling.Cluster) {
	all := newPartition("all")
	for i := range n {
		name := fmt.Sprintf("s%04d", i)
		c.Sets, c.Partitions = append(c.Sets, newSet(name, 0, 4, 0)), append(c.Partitions, newPartition(name, i))
		all.Sets = append(all.Sets, i)
	}
	c.Partitions = append(c.Partitions, all)
	return c
}

func formatLines(lines ...confmap.Line) string {
	var b strings.Builder
	for _, line := range lines {
		pairs := make([]string, len(line))
		for i, pair := range line {
			pairs[i] = pair.Key + "=" + pair.Value
		}
		b.WriteString(strings.Join(pairs, " ") + "\n")
	}
	return b.String()
}

func TestConfLines(t *testing.T) {
	c := newCampusCluster()
	var lines []confmap.Line
	for i := range c.Sets {
		lines = append(lines, scaling.BuildPlaceholderLine(c, i))
	}
	testkit.CheckGolden(t, "testdata/campus.conf", []byte(formatLines(append(lines, scaling.BuildHiddenPartitions(c)...)...)))
}

func TestHiddenPartitionsExistOnlyIfQueried(t *testing.T) {
	for name, c := range map[string]struct {
		sets       []scaling.Set
		partitions []scaling.Partition
		expected   string
	}{
		"dedicated partition":     {[]scaling.Set{newSet("a", 0, 2, 0)}, []scaling.Partition{newPartition("p", 0), newPartition("q", 0)}, ""},
		"no autoscaled set":       {[]scaling.Set{newSet("a", 2, 2, 0), newSet("b", 2, 2, 0)}, []scaling.Partition{newPartition("p", 0, 1)}, ""},
		"lower-weight fixed set":  {[]scaling.Set{newSet("a", 0, 2, 0), newSet("b", 2, 2, 0)}, []scaling.Partition{newPartition("p", 0, 1)}, "a_nodes b_nodes"},
		"higher-weight fixed set": {[]scaling.Set{newSet("a", 0, 2, 0), newSet("b", 2, 2, 9)}, []scaling.Partition{newPartition("p", 0, 1)}, "a_nodes"},
	} {
		var got []string
		for _, line := range scaling.BuildHiddenPartitions(scaling.Cluster{Sets: c.sets, Partitions: c.partitions}) {
			got = append(got, line[0].Value)
		}
		if strings.Join(got, " ") != c.expected {
			t.Errorf("%s: got %q, expected %q", name, got, c.expected)
		}
	}
}

func TestChangesPacking(t *testing.T) {
	for setting, expected := range map[string]bool{
		"SelectTypeParameters=CR_Core_Memory": false, "selecttypeparameters=CR_CORE": true,
		"maxmempercpu=100": true, "DefMemPerGPU=1": false, "MaxTime=10": false,
	} {
		key, value, _ := strings.Cut(setting, "=")
		if got := scaling.ChangesPacking(key, value, false); got != expected {
			t.Errorf("%s: got %v", setting, got)
		}
	}
}

func TestOutputIsLinearInTheSets(t *testing.T) {
	measureSize := func(n int) int {
		c := newWideCluster(n)
		return len(strings.Join(scaling.BuildQueries(c, queryOptions), "")) + len(scaling.RenderSubmitScript(c, ""))
	}
	if small, large := measureSize(100), measureSize(1000); large > 11*small {
		t.Errorf("100 sets give %d bytes, and 1000 give %d", small, large)
	}
}

func BenchmarkRender(b *testing.B) {
	for _, n := range []int{2, 100, 1000} {
		c := newWideCluster(n)
		c.Partitions = c.Partitions[:n]
		b.Run(fmt.Sprint("queries/", n), func(b *testing.B) {
			for b.Loop() {
				scaling.BuildQueries(c, queryOptions)
			}
		})
		b.Run(fmt.Sprint("script/", n), func(b *testing.B) {
			for b.Loop() {
				scaling.RenderSubmitScript(c, "")
			}
		})
	}
}
