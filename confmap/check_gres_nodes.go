package confmap

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/ascii"
)

// checkGresAgainstNodes checks a valid gres.conf against slurm.conf and each node that reads it.
func (c *checker) checkGresAgainstNodes(main *checker) {
	types := main.getSetting("GresTypes", "")
	if !types.isKnown {
		return
	}
	for _, r := range c.gresRecords {
		if r.resource != nil && !main.hasGresType(types.value, ascii.ToLower(r.resource.Value)) && !main.hasGresType(types.value, r.resource.Value) {
			c.lineIndex = r.lineIndex
			c.warnf(CodeUndefinedName, r.resource, "Slurm ignores the resource %s, since GresTypes does not list it", quote(r.resource.Value)).fixf("add it there").withPairs(types.pair)
		}
	}
	groups := main.listNodeGroups()
	if types.value == "" || groups == nil || len(c.lines) == 0 {
		return // without GresTypes, slurmd does not read the file
	}
	hasGPUType := main.hasGresType(types.value, "gpu")
	isComplete := c.visitGresNodes(groups, func(node string, group *nodeGroup, records []*gresRecord) {
		if group.isFuture || !hasGPUType {
			return
		}
		gpuCounts, errorCount := countGPUsByType(group.gres), c.errorCount
		for _, r := range records {
			if r.resource != nil && hasItem("gpu,mps,shard", r.resource.Value) && c.checkGPUFiles(r, node, group, len(gpuCounts) > 0) {
				c.checkGresCores(r, node, group)
			}
		}
		if c.errorCount == errorCount && !c.isPartial {
			c.checkGPUCount(records, node, group, gpuCounts)
		}
	})
	// A node that registers itself can have any name.
	if !isComplete || main.isPartial || main.names.incomplete || c.facts.DynamicNodes == nil && !main.isAbsent("MaxNodeCount") {
		return
	}
	for _, r := range c.gresRecords {
		if r.nodes != nil && !r.hasNodes {
			c.lineIndex = r.lineIndex
			c.warnf(CodeUndefinedName, r.nodes, "NodeName matches no node, so Slurm ignores the line").fixf("use the names of nodes, such as %s", quote(groups[0].names))
		}
	}
}

type gpuCount struct {
	gpuType string
	count   int
}

// countGPUsByType returns the positive GPU counts of a node's Gres.
func countGPUsByType(gres string) (counts []gpuCount) {
	for item := range splitItems(gres) {
		item, _, _ = strings.Cut(item, "(") // a list of sockets
		fields := slices.DeleteFunc(strings.Split(item, ":"), func(field string) bool { return field == "no_consume" })
		if len(fields) == 0 || fields[0] != "gpu" {
			continue
		}
		gpus := gpuCount{count: 1}
		if last := len(fields) - 1; isGresCount(fields[last]) {
			gpus.count, fields = parseGresCount(fields[last]), fields[:last]
		}
		if len(fields) > 1 {
			gpus.gpuType = fields[1]
		}
		if gpus.count > 0 {
			counts = append(counts, gpus)
		}
	}
	return counts
}

// checkGPUFiles reports a device that does not exist on a node, and returns whether all may exist.
func (c *checker) checkGPUFiles(r *gresRecord, node string, group *nodeGroup, hasGPUs bool) bool {
	if r.files == nil || group.hostGPUs < 0 && (hasGPUs || r.nodes != nil) {
		return true // a machine may have more GPUs than slurm.conf declares
	}
	files, _ := Hosts(r.files.Value)
	for file := range files {
		index, err := strconv.Atoi(strings.TrimPrefix(file, "/dev/nvidia"))
		isMissing := err == nil && index >= group.hostGPUs
		if !isMissing && (group.hostGPUs > 0 || !strings.HasPrefix(file, "/dev/") || hasItem("null,zero,full,random,urandom", file[len("/dev/"):]) || strings.HasPrefix(file, "/dev/tty")) {
			continue
		}
		fix := "list only the devices of the node"
		if r.nodes == nil {
			fix = "start the line with NodeName=<the nodes that have the device>, since a line without it applies to every node"
		}
		c.reportGresOnce(Error, r, r.files, "the node %s has %d GPUs, so %s does not exist and slurmd does not start", quote(node), max(group.hostGPUs, 0), quote(file)).fixf("%s", fix)
		return false
	}
	return true
}

// checkGresCores reports a Cores list with which slurmctld rejects a node's registration.
func (c *checker) checkGresCores(r *gresRecord, node string, group *nodeGroup) {
	cores, coreCount := r.get("Cores"), group.sockets*group.coresPerSocket
	if cores == nil || coreCount == 0 || group.gres == "" || group.gres == "gpu:0" {
		return
	}
	var ranges []numberRange
	for item := range splitItems(strings.Trim(cores.Value, "[]")) {
		s, err := parseRange(item)
		if err != nil || s.high >= coreCount {
			c.reportGresOnce(Error, r, cores, "the node %s has only the cores 0-%d, so Slurm drains it", quote(node), coreCount-1).fixf("correct or remove Cores")
			return
		}
		ranges = append(ranges, s)
	}
	slices.SortFunc(ranges, func(a, b numberRange) int { return cmp.Compare(a.low, b.low) })
	if len(ranges) == 0 {
		return
	}
	start, end := ranges[0].low, ranges[0].low // of the contiguous cores
	for _, s := range ranges {
		if s.low <= end {
			end = max(end, s.high+1)
		}
	}
	if count := end - start; ranges[len(ranges)-1].low > end || start%group.coresPerSocket != 0 || count != group.coresPerSocket && count != coreCount {
		c.reportGresOnce(Error, r, cores, "Cores is neither one socket nor all cores of the node %s, so Slurm drains it", quote(node)).
			fixf("list a whole socket, such as 0-%d, or remove Cores", group.coresPerSocket-1)
	}
}

// checkGPUCount reports a node that finds fewer GPUs than it declares.
func (c *checker) checkGPUCount(records []*gresRecord, node string, group *nodeGroup, declared []gpuCount) {
	autoDetect := c.getSetting("AutoDetect", "").pair
	if i := slices.IndexFunc(records, func(r *gresRecord) bool { return r.autoDetect != nil }); i >= 0 {
		autoDetect = records[i].autoDetect
	}
	if autoDetect != nil && slices.ContainsFunc(c.catalog.values[c.catalog.findParameter(GresConf, Global, "AutoDetect").id], func(method string) bool {
		return method != "off" && containsFold(autoDetect.Value, method)
	}) {
		return
	}
	for _, gpus := range declared {
		// Slurm ignores a GPU without a device file.
		subject, fileCount, severity := &gresRecord{record: record{line: c.lines[0]}}, 0, Error
		for _, r := range records {
			if r.resource != nil && equalFoldASCII(r.resource.Value, "gpu") && (gpus.gpuType == "" || equalFoldASCII(gpus.gpuType, r.getValue("Type"))) {
				subject, fileCount = r, fileCount+r.deviceCount
			}
		}
		if fileCount >= gpus.count || len(subject.line) == 0 {
			continue
		}
		if group.hostGPUs < 0 && slices.ContainsFunc(records, func(r *gresRecord) bool { return r.resource != nil && r.files == nil && r.get("Count") != nil }) {
			severity = Warning // simulators declare GPUs with only a Count
		}
		c.reportGresOnce(severity, subject, cmp.Or(subject.files, subject.name()), "gres.conf names a device for %d of the %d GPUs of the node %s, so Slurm drains it", fileCount, gpus.count, quote(node)).
			fixf("add AutoDetect=nvidia, or list each device in File").withPairs(group.gresPair)
		return
	}
}
