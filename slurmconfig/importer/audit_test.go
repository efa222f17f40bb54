package importer_test

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/importer"
)

// audit searches for each pair of the input in the slurm.conf that the serialized block renders.
// It is independent of the importer's pairTracker.
type audit struct {
	importResult
	rendered *confmap.File
	// reasons holds the Dropped and Changed notes by position.
	reasons map[confmap.Position][]string
	found   map[confmap.Position]bool
}

func checkEveryPairIsReported(t testingT, input *confmap.File, im importResult) {
	t.Helper()
	a := audit{importResult: im, reasons: map[confmap.Position][]string{}, found: map[confmap.Position]bool{}}
	a.rendered, _ = confmap.Parse(confmap.SlurmConf, "", []byte(im.cluster.SlurmConf()), nil)
	wholeLines := map[confmap.Position]bool{}
	for _, n := range im.Notes {
		if at := n.Position; n.Kind == importer.Dropped || n.Kind == importer.Changed {
			a.reasons[at], wholeLines[at] = append(a.reasons[at], n.Reason), wholeLines[at] || n.WholeLine
		}
	}
	a.markGlobals(input)
	a.markNodes(input)
	a.markPartitions(input, wholeLines)
	for _, line := range input.Lines {
		for i, p := range line {
			defaultRow := i == 0 && strings.EqualFold(p.Value, "DEFAULT")
			if !a.found[p.KeyAt] && a.reasons[p.KeyAt] == nil && !wholeLines[line[0].KeyAt] && !defaultRow {
				t.Fatalf("%s: %s=%s is neither in the block nor in a note:\n%s\n%v", p.KeyAt, p.Key, p.Value, im.yaml, im.Notes)
			}
		}
	}
}

func (a *audit) mark(p confmap.Pair, found bool) { a.found[p.KeyAt] = a.found[p.KeyAt] || found }

func splitLowercase(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' })
}

// containsAll reports whether list has every item of required.
func containsAll(list, required string) bool {
	return !slices.ContainsFunc(splitLowercase(required), func(item string) bool { return !slices.Contains(splitLowercase(list), item) })
}

func (a *audit) markGlobals(input *confmap.File) {
	effective := map[string]string{"preempttype": "preempt/none", "preemptmode": "off,cluster"}
	for _, line := range a.rendered.ListRecords(confmap.Global) {
		effective[strings.ToLower(line[0].Key)] = line[0].Value
	}
	for _, line := range input.ListRecords(confmap.Global) {
		p := line[0]
		a.mark(p, containsAll(effective[strings.ToLower(p.Key)], p.Value))
	}
}

func (a *audit) markNodes(input *confmap.File) {
	for _, line := range input.ListRecords(confmap.Node) {
		for _, w := range a.cluster.NodeSets {
			if slices.ContainsFunc(a.reasons[line[0].KeyAt], func(r string) bool { return strings.Contains(r, "workers of "+w.Name+",") }) {
				for _, p := range line[1:] {
					a.mark(p, a.isPairInWorker(&w, line, p))
				}
			}
		}
	}
}

func (a *audit) isPairInWorker(w *slurmconfig.ResolvedNodeSet, line confmap.Line, p confmap.Pair) bool {
	isChanged := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { other, _ := line.Get(key); return a.reasons[other.KeyAt] != nil })
	}
	n, _ := strconv.Atoi(p.Value)
	switch strings.ToLower(p.Key) {
	case "cpus", "procs":
		return n == w.Cores
	case "corespersocket":
		return n > 0 && w.Cores%n == 0 || isChanged("Sockets", "SocketsPerBoard", "CPUs", "Procs") || w.Cores == 1
	case "boards", "sockets", "socketsperboard", "threadspercore":
		return n == 1
	case "realmemory":
		return n == w.RealMemory() || isChanged("MemSpecLimit")
	case "weight":
		return n == w.Weight
	case "feature", "features":
		return containsAll(w.Name+","+strings.Join(w.Features, ","), p.Value)
	case "gres":
		registered, _ := w.Internal().BuildNodeConf().Get("Gres")
		return containsAll(strings.Join(registered, ","), p.Value)
	case "state":
		return containsAll("unknown,idle", p.Value)
	}
	return false
}

func (a *audit) markPartitions(input *confmap.File, droppedLines map[confmap.Position]bool) {
	rendered := map[string]confmap.Line{}
	for _, line := range a.rendered.ListRecords(confmap.Partition) {
		rendered[line[0].Value] = line
	}
	kept := slices.DeleteFunc(input.ListRecords(confmap.Partition), func(l confmap.Line) bool { return droppedLines[l[0].KeyAt] })
	for i, line := range kept {
		for _, p := range line {
			a.mark(p, isPairInPartition(rendered[a.Config.Partitions[i].Name], p))
		}
		list, _ := line.Get("Nodes")
		for _, set := range input.ListRecords(confmap.NodeSet) {
			for _, p := range set {
				a.mark(p, containsAll(list.Value, set[0].Value))
			}
		}
	}
}

func isPairInPartition(line confmap.Line, p confmap.Pair) bool {
	lookupValue := func(key, fallback string) string {
		if p, ok := line.Get(key); ok {
			return p.Value
		}
		return fallback
	}
	switch strings.ToLower(p.Key) {
	case "nodes":
		return lookupValue("Nodes", "") != "" // TestPartitionsKeepTheirNodes counts them
	case "default":
		yes, _ := confmap.ParseBool(p.Value)
		return yes == (lookupValue("Default", "") == "YES") || !yes // the importer selects a default if the conf has none
	case "maxtime":
		expected, _ := confmap.ParseTime(p.Value)
		actual, _ := confmap.ParseTime(lookupValue("MaxTime", ""))
		return actual == expected
	case "shared", "oversubscribe":
		return containsAll(lookupValue("OverSubscribe", "no"), p.Value) || containsAll("no", p.Value) && lookupValue("OverSubscribe", "") == "EXCLUSIVE" // select/linear
	case "priority":
		return lookupValue("PriorityTier", "1") == p.Value && lookupValue("PriorityJobFactor", "") == p.Value
	case "prioritytier":
		return lookupValue(p.Key, "1") == p.Value
	case "gracetime":
		return lookupValue(p.Key, "0") == p.Value
	case "allowgroups", "allowqos", "allowaccounts", "allocnodes":
		return containsAll(lookupValue(p.Key, "all"), p.Value)
	}
	return containsAll(lookupValue(p.Key, ""), p.Value)
}
