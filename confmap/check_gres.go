package confmap

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/ascii"
)

// maxGresDevices is Slurm's MAX_GRES_BITMAP.
const maxGresDevices = 1024

// gresRecord is a line of gres.conf. Any of its pairs may be nil.
type gresRecord struct {
	record
	nodes, resource, files, autoDetect *Pair
	deviceCount, lineIndex             int
	// cost approximates the bytes that the rules read for each node.
	cost     int
	hasNodes bool
}

// getValue returns the value of a key, or "".
func (r *gresRecord) getValue(key string) string {
	if p := r.get(key); p != nil {
		return p.Value
	}
	return ""
}

// checkGresRecord checks one line of gres.conf. Its errors stop slurmd on the nodes that the line applies to.
func (c *checker) checkGresRecord(line record) {
	r := &gresRecord{record: line, resource: line.name(), files: cmp.Or(line.get("File"), line.get("Files")), lineIndex: c.lineIndex, cost: line.line.estimateSize()}
	if autoDetect := r.get("AutoDetect"); equalFoldASCII(r.name().Key, "NodeName") {
		c.checkHostList("NodeName", r.name())
		r.nodes, r.resource, r.autoDetect = r.name(), r.get("Name"), autoDetect
	} else if autoDetect != nil {
		c.warnf(CodeNoEffect, autoDetect, "Slurm ignores AutoDetect on a line that starts with Name").fixf("move AutoDetect to a separate line")
	}
	if c.gresRecords = append(c.gresRecords, r); r.resource == nil {
		if r.autoDetect == nil {
			c.warnf(CodeMissingKey, r.name(), "Slurm ignores a line with neither Name nor AutoDetect").fixf("add Name=<resource>")
		}
		return
	}
	multiple := r.get("MultipleFiles")
	if multiple != nil {
		if count, _ := CountHosts(multiple.Value); r.files != nil || count < 2 {
			c.errorf(CodeConflict, multiple, "MultipleFiles is for one device with several files, and cannot be combined with File").fixf("use only File").withPairs(r.files)
			return
		}
		r.deviceCount, r.files = 1, multiple
	} else if r.files != nil {
		r.deviceCount, _ = CountHosts(r.files.Value)
		r.cost *= max(r.deviceCount, 1)
	}
	switch count := r.get("Count"); {
	case count == nil:
	case !isGresCount(count.Value):
		c.errorf(CodeBadValue, count, "%s is not a valid Count", quote(count.Value)).fixf("write an integer, with K, M, G, T or P as its only unit")
	case r.deviceCount > 0 && !hasItem("mps,shard", r.resource.Value) && parseGresCount(count.Value) != r.deviceCount:
		c.errorf(CodeConflict, count, "Count differs from the number of devices, %d", r.deviceCount).fixf("remove Count").withPairs(r.files)
	}
	if flags := r.get("Flags"); flags != nil && hasItem(flags.Value, "no_gpu_env") && hasItem(flags.Value, gpuEnvironmentFlags[1:]...) {
		c.errorf(CodeConflict, flags, "no_gpu_env cannot be combined with a flag that sets variables").fixf("keep one")
	}
	if region := r.get("DmemRegion"); region != nil && (r.deviceCount != 1 || multiple != nil) {
		c.errorf(CodeConflict, region, "DmemRegion requires a File that names one device").fixf("write one line for each device").withPairs(r.files)
	}
	switch uuid := r.get("UUID"); {
	case uuid == nil:
	case uuid.Value == "" || strings.Contains(uuid.Value, ","):
		c.errorf(CodeBadValue, uuid, "UUID is empty or has a comma").fixf("write the UUID of one device")
	case r.deviceCount != 1:
		c.errorf(CodeConflict, uuid, "UUID requires a File that names one device").fixf("write one line for each device").withPairs(r.files)
	}
	c.checkChunks(r)
}

var gpuEnvironmentFlags = []string{"no_gpu_env", "nvidia_gpu_env", "amd_gpu_env", "intel_gpu_env", "opencl_env"}

func (c *checker) checkChunks(r *gresRecord) {
	sizes, order := r.get("ChunkSizes"), r.get("ChunkOrder")
	switch {
	case sizes == nil && order != nil:
		c.errorf(CodeConflict, order, "ChunkOrder requires ChunkSizes").fixf("add ChunkSizes, or remove ChunkOrder")
	case sizes == nil:
	case r.files == nil:
		c.errorf(CodeConflict, sizes, "ChunkSizes requires File or MultipleFiles").fixf("add File, or remove ChunkSizes")
	case !isChunkSizeList(sizes.Value):
		c.errorf(CodeBadValue, sizes, "%s is not a valid ChunkSizes", quote(sizes.Value)).fixf("list ascending sizes up to %d, each a multiple of the previous one, such as 2,4,8", maxGresDevices)
	case order != nil && !isPermutation(order.Value):
		c.errorf(CodeBadValue, order, "%s is not a valid ChunkOrder", quote(order.Value)).fixf("list each device index from 0 once, such as 0,2,1,3")
	}
}

func isChunkSizeList(list string) bool {
	previous := 0
	for item := range strings.SplitSeq(list, ",") {
		size, err := strconv.Atoi(item)
		if err != nil || size <= previous || size > maxGresDevices || size%max(previous, 1) != 0 {
			return false
		}
		previous = size
	}
	return true
}

func isPermutation(list string) bool {
	isListed := make([]bool, min(strings.Count(list, ",")+1, maxGresDevices))
	for item := range strings.SplitSeq(list, ",") {
		index, err := strconv.Atoi(item)
		if err != nil || index < 0 || index >= len(isListed) || isListed[index] {
			return false
		}
		isListed[index] = true
	}
	return true
}

func isGresCount(text string) bool {
	digits := countLeadingDigits(text)
	return digits > 0 && (digits == len(text) || isSizeSuffix(text[digits:]))
}

// parseGresCount returns a count without a unit, or math.MaxInt32, which exceeds every device count.
func parseGresCount(text string) int {
	if count, err := strconv.ParseUint(text, 10, 31); err == nil {
		return int(count)
	}
	return math.MaxInt32
}

// reportGresOnce reports the first problem with a pair, which many nodes may share.
func (c *checker) reportGresOnce(severity Severity, r *gresRecord, p *Pair, format string, args ...any) *pendingProblem {
	if slices.ContainsFunc(c.pending, func(f pendingProblem) bool { return f.subject == p && f.Severity == severity }) {
		return nil
	}
	c.lineIndex = r.lineIndex
	return c.addProblem(severity, CodeConflict, p, format, args...)
}

func (c *checker) visitGresNodes(groups []*nodeGroup, visit gresNodeVisitor) bool {
	isComplete := forEachGresNode(c.gresRecords, groups, func(name string, group *nodeGroup, records []*gresRecord) {
		if c.errorCount <= maxProblems {
			visit(name, group, records)
		}
	})
	if !isComplete && len(c.gresRecords) > 0 {
		c.warnf(CodeTooLarge, c.gresRecords[0].name(), "gres.conf has too many nodes and devices to check each node").fixf("use AutoDetect, or fewer lines")
	}
	return isComplete
}

// checkGresDuplicates checks the records that one node reads against each other.
func (c *checker) checkGresDuplicates(node string, _ *nodeGroup, records []*gresRecord) {
	type identity struct{ resource, key, value string }
	firstRecords := map[identity]*gresRecord{}
	// findFirst returns the first record with an identity, or nil if that is r.
	findFirst := func(id identity, r *gresRecord) *gresRecord {
		first := firstRecords[id]
		firstRecords[id] = cmp.Or(first, r)
		return first
	}
	failure := "so slurmd does not start"
	if node != "" {
		failure += " on " + quote(node)
	}
	for _, r := range records {
		if r.autoDetect != nil {
			if first := findFirst(identity{key: "AutoDetect"}, r); first != nil && !equalFoldASCII(first.autoDetect.Value, r.autoDetect.Value) {
				c.reportGresOnce(Error, r, r.autoDetect, "AutoDetect has two values, %s", failure).fixf("keep one").withPairs(first.autoDetect)
			}
		}
		if r.resource == nil {
			continue
		}
		resource, hasType := ascii.ToLower(r.resource.Value), r.get("Type") != nil
		reportDuplicate := func(first *gresRecord, cause, fix string) {
			c.reportGresOnce(Error, r, r.resource, "two lines for %s %s, %s", quote(resource), cause, failure).fixf("%s", fix).withPairs(first.resource)
		}
		switch first := findFirst(identity{resource: resource}, r); {
		case first == nil:
		case (first.files == nil) != (r.files == nil):
			reportDuplicate(first, "differ in whether they have File", "set File on all of them or on none")
		case (first.get("Type") != nil) != hasType:
			reportDuplicate(first, "differ in whether they have Type", "set Type on all of them or on none")
		case r.files == nil && !hasType:
			reportDuplicate(first, "have neither File nor Type", "keep one")
		case resource == "gpu" && hasItem(r.getValue("Flags"), gpuEnvironmentFlags...) && !haveSameItems(first.getValue("Flags"), r.getValue("Flags")):
			reportDuplicate(first, "have different environment flags", "set the same Flags on all of them")
		}
		if uuid := r.getValue("UUID"); uuid != "" {
			if first := findFirst(identity{resource, "UUID", uuid}, r); first != nil {
				reportDuplicate(first, "have the same UUID", "correct one")
			}
		}
		first := findFirst(identity{resource, "Type", r.getValue("Type")}, r)
		if first != nil && (first.getValue("ChunkSizes") != r.getValue("ChunkSizes") || first.getValue("ChunkOrder") != r.getValue("ChunkOrder")) {
			reportDuplicate(first, "of one Type have different ChunkSizes or ChunkOrder", "set the same values on all of them")
		}
		if r.files != nil && r.get("MultipleFiles") == nil && !hasItem("mps,shard", resource) {
			files, _ := Hosts(r.files.Value)
			for file := range files {
				if first := findFirst(identity{resource, "File", file}, r); first != nil {
					reportDuplicate(first, "name the device "+quote(file), "list each device once")
					break
				}
			}
		}
	}
}

func haveSameItems(a, b string) bool {
	normalize := func(list string) []string { return slices.Compact(slices.Sorted(splitItems(ascii.ToLower(list)))) }
	return slices.Equal(normalize(a), normalize(b))
}
