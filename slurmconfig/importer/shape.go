package importer

import (
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/geometry"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// shape holds the properties of a node that are visible to jobs.
type shape struct {
	// memory is the MiB available to jobs. memory and cpus are 0 if the conf does not set them.
	cpus, memory int
	gpuSpec
	// gpuType is the gpu_type of the workers. Without one, each of models becomes a feature.
	gpuType  string
	gres     []slurmconfig.GRESCount
	features []string
	weight   int
}

const reasonUnparsable = "Slurm cannot parse the value: "

// maxNumber prevents overflow in sums.
const maxNumber = 1 << 50

// parseNumber returns a pair's value. It returns 0 if the pair is absent or, with a note, invalid.
func (cv *converter) parseNumber(p confmap.Pair, bits int) int {
	if !isPresent(p) {
		return 0
	}
	n, err := confmap.ParseNumber(p.Value, bits)
	if cv.markHandled(p); err != nil {
		cv.addNote(Dropped, p, reasonUnparsable+err.Error())
		return 0
	}
	return int(min(n, maxNumber))
}

// parseShape parses a NodeName line, and handles each pair except the name.
func (cv *converter) parseShape(line *nodeLine) shape {
	pairs := line.pairs
	s := shape{features: cv.parseFeatures(findFeatures(pairs))}
	if line.assumedCount > 0 {
		return s
	}
	s.cpus, s.memory = cv.countCPUs(pairs), cv.parseNumber(findPair(pairs, "RealMemory"), 64)
	s.weight = max(cv.parseNumber(findPair(pairs, "Weight"), 32), 1)
	for _, p := range pairs[1:] {
		switch strings.ToLower(p.Key) {
		case "cpus", "procs", "boards", "sockets", "socketsperboard", "corespersocket", "threadspercore", "realmemory", "weight", "feature", "features":
		case "gres":
			s.gpuSpec, s.gres = cv.importGres(p)
		case "memspeclimit":
			if reserved := cv.parseNumber(p, 64); reserved > 0 && reserved < s.memory {
				s.memory -= reserved
				cv.addNote(Changed, p, "MemSpecLimit is subtracted from RealMemory; each worker has an additional reserve for slurmd")
			} else if reserved > 0 {
				cv.addNote(Dropped, p, "Slurm ignores this value, because it leaves no memory for jobs")
			}
		case "state":
			if cv.markHandled(p); line.placeholderSet == "" && !containsFold([]string{"UNKNOWN", "IDLE"}, p.Value) {
				cv.addNote(Dropped, p, "workers start in service, when jobs need them")
			}
		case "corespeccount", "cpuspeclist", "restrictedcorespergpu":
			cv.addNote(Dropped, p, "jobs get every core of a worker")
		case "topology":
			cv.addNote(Dropped, p, "a worker's topology location comes from its Kubernetes node; see topology")
		default:
			cv.addNote(Dropped, p, "the key describes the old hosts, and has no equivalent for a worker")
		}
	}
	return s
}

// countCPUs counts a node's CPUs as Slurm does, which corrects a count that does not match the socket layout.
func (cv *converter) countCPUs(node confmap.Line) int {
	written, total, perBoard := findPair(node, "CPUs", "Procs"), findPair(node, "Sockets"), findPair(node, "SocketsPerBoard")
	boards, perSocket, perCore := findPair(node, "Boards"), findPair(node, "CoresPerSocket"), findPair(node, "ThreadsPerCore")
	if isPresent(perBoard) {
		total = confmap.Pair{} // Slurm ignores it, so it is noted as dropped
	}
	parseCount := func(p confmap.Pair) uint64 {
		if !isPresent(p) {
			return 0
		}
		return uint64(max(cv.parseNumber(p, 16), 1))
	}
	declaredCount := uint64(cv.parseNumber(written, 16))
	cpus := geometry.Node{CPUs: declaredCount, Boards: parseCount(boards), Sockets: parseCount(total),
		SocketsPerBoard: parseCount(perBoard), CoresPerSocket: parseCount(perSocket), ThreadsPerCore: parseCount(perCore)}.Count().CPUs
	if declaredCount > 0 && cpus != declaredCount {
		cv.addNote(Changed, written, fmt.Sprintf("the count does not match the sockets, cores and threads, so Slurm uses %d", cpus))
	}
	for _, p := range [...]confmap.Pair{boards, findPair(node, "SocketsPerBoard", "Sockets"), perCore} {
		if parseCount(p) > 1 {
			cv.addNote(Changed, p, "a worker has the same CPU count, but on one socket with one thread per core")
		}
	}
	return int(min(cpus, maxNumber))
}

func (cv *converter) parseFeatures(list confmap.Pair) []string {
	cv.markHandled(list)
	written := format.SplitList(list.Value)
	if invalid := collections.Filter(written, func(name string) bool { return sanitizeFeature(name) != name }); invalid != nil {
		cv.addNote(Changed, list, "a feature name has characters that are invalid in the block, so jobs must now request "+tree.FormatNames(collections.Map(invalid, sanitizeFeature)))
	}
	return collections.Map(written, sanitizeFeature)
}

// formatKey returns a key that is equal for nodes that can share a node set. It omits
// the weight, which only orders otherwise identical nodes.
func (s *shape) formatKey() string {
	return fmt.Sprint(s.cpus, s.memory, s.count, s.gres, s.models, slices.Compact(slices.Sorted(slices.Values(s.listFeatures()))))
}

func (s *shape) listFeatures() []string {
	if s.gpuType != "" {
		return slices.Clone(s.features)
	}
	return slices.Concat(s.features, collections.Map(s.models, sanitizeFeature))
}

// computeWorkerMemory returns the worker memory that leaves exactly realMemory MiB for jobs.
func computeWorkerMemory(realMemory int) slurmconfig.Quantity {
	computeRealMemory := func(size int) int { return (&slurmconfig.ResolvedNodeSet{MemoryMiB: size}).RealMemory() }
	size := sort.Search(2*realMemory, func(size int) bool { return computeRealMemory(size) >= realMemory })
	// Two sizes can yield the same RealMemory; the even one is more likely the original.
	if size%2 == 1 && computeRealMemory(size+1) == realMemory {
		size++
	}
	return formatMebibytes(size)
}

func formatMebibytes(size int) slurmconfig.Quantity {
	if size%1024 == 0 {
		return slurmconfig.Quantity(strconv.Itoa(size/1024) + "Gi")
	}
	return slurmconfig.Quantity(strconv.Itoa(size) + "Mi")
}

// lookupUpperBound returns the upper bound in the range tag of a field of T.
func lookupUpperBound[T any](field string) int {
	declared, _ := reflect.TypeFor[T]().FieldByName(field)
	_, high, _ := strings.Cut(declared.Tag.Get("range"), "..")
	bound, _ := strconv.Atoi(high)
	return bound
}
