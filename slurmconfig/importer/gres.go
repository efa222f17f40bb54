package importer

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// gpuSpec describes the GPUs of a node.
type gpuSpec struct {
	count  int
	models []string
}

// maxGPUCount prevents overflow in sums. The block's own bound is far lower.
const maxGPUCount = 1 << 20

func (c *gpuSpec) add(count int, model string) {
	c.count = min(c.count+min(count, maxGPUCount), maxGPUCount)
	const maxModels = 16
	if model != "" && count > 0 && len(c.models) < maxModels && !slices.Contains(c.models, model) {
		c.models = append(c.models, model)
	}
}

// gresItem is one item of a node's Gres.
type gresItem struct {
	name, model  string
	count        int
	isConsumable bool
}

// parseGres parses a node's Gres, a list of name[:type][:no_consume][:count].
func parseGres(gres string) (items []gresItem) {
	for _, text := range format.SplitList(loadSocketListPattern().ReplaceAllString(gres, "")) {
		fields := strings.Split(text, ":")
		parts := slices.DeleteFunc(slices.Clone(fields), func(part string) bool { return strings.EqualFold(part, "no_consume") })
		if len(parts) == 0 {
			continue
		}
		item := gresItem{name: strings.ToLower(parts[0]), count: 1, isConsumable: len(parts) == len(fields)}
		if last := len(parts) - 1; last > 0 {
			if n, isCount := format.ParseResourceCount(parts[last]); isCount {
				item.count, parts = n, parts[:last]
			}
		}
		if len(parts) > 1 {
			item.model = parts[1]
		}
		items = append(items, item)
	}
	return items
}

// importGres returns the GPUs and the other generic resources of a node's Gres.
func (cv *converter) importGres(p confmap.Pair) (gpus gpuSpec, others []slurmconfig.GRESCount) {
	cv.markHandled(p)
	var omitted []string
	for _, item := range parseGres(p.Value) {
		i := slices.IndexFunc(others, func(other slurmconfig.GRESCount) bool { return other.Name == item.name })
		switch {
		case item.name == "gpu":
			gpus.add(item.count, item.model)
		case item.count == 0:
		case i >= 0:
			others[i].Count = min(others[i].Count+item.count, math.MaxInt32)
		case item.isConsumable && cv.acceptsGres(append(others, slurmconfig.GRESCount{Name: item.name, Count: 1})):
			others = append(others, slurmconfig.GRESCount{Name: item.name, Count: item.count})
		default:
			omitted = append(omitted, item.name)
		}
		if item.name != "gpu" && (item.model != "" || item.count == math.MaxInt32) {
			cv.addNote(Changed, p, "a generic resource other than GPUs has no type, and a count of at most "+strconv.Itoa(math.MaxInt32))
		}
	}
	if omitted != nil {
		cv.addNote(Changed, p, "gres does not support "+tree.FormatNames(omitted)+", so jobs cannot request it")
	}
	if others != nil && !cv.isGeneratedConf() {
		cv.addNote(Review, p, "Slurm only counts the generic resources other than GPUs; give the workers the devices with pod_template")
	}
	return gpus, others
}

// acceptsGres reports whether resources are a valid value of gres. It caches the result by the last name and the length.
func (cv *converter) acceptsGres(resources []slurmconfig.GRESCount) bool {
	key := slurmconfig.GRESCount{Name: resources[len(resources)-1].Name, Count: len(resources)}
	isValid, isCached := cv.validGres[key]
	if !isCached && cv.addCost(validationCost, confmap.Pair{ValueAt: cv.filePosition()}) {
		probe := slurmconfig.Default()
		probe.Partitions[0].GRES = resources
		isValid = !slurmconfig.Validate(probe, slurmconfig.Environment{}).HasErrors()
		cv.validGres[key] = isValid
	}
	return isValid
}

// loadSocketListPattern matches a list such as (S:0,1), whose commas do not separate items.
var loadSocketListPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\([^)]*\)?`) })

// gresDevices holds the GPUs that gres.conf assigns to individual nodes, and to all nodes.
type gresDevices struct {
	byNode   map[int]*gpuSpec
	allNodes gpuSpec
}

func (cv *converter) readDevices() gresDevices {
	d := gresDevices{byNode: map[int]*gpuSpec{}}
	for _, line := range cv.gres.Lines {
		name, _ := line.Get("Name")
		if !strings.EqualFold(name.Value, "gpu") {
			reason := "workers detect their NVIDIA GPUs automatically"
			if isPresent(name) {
				reason = "the count comes from the node's Gres, and workers have no device files for it"
			} else if slices.Contains([]string{"rsmi", "oneapi", "nrt"}, strings.ToLower(findPair(line, "AutoDetect").Value)) {
				reason = "workers have only NVIDIA GPUs, which replace these devices; check that the jobs run on them"
			}
			cv.noteLine(Dropped, line, reason)
			continue
		}
		count, model, used := countDevices(line), findPair(line, "Type").Value, false
		if list, limited := line.Get("NodeName"); !limited {
			d.allNodes.add(count, model)
			used = true
		} else {
			for host := range cv.expandHosts(list) {
				if node, found := cv.findNode(host); found {
					if used = true; d.byNode[node] == nil {
						d.byNode[node] = &gpuSpec{}
					}
					d.byNode[node].add(count, model)
				}
			}
		}
		if used {
			cv.noteLine(Changed, line, "the count and type supplement slurm.conf; workers detect the device files automatically")
		} else {
			cv.noteLine(Dropped, line, "slurm.conf defines none of the nodes of this record")
		}
	}
	return d
}

func countDevices(line confmap.Line) int {
	if count, err := strconv.Atoi(findPair(line, "Count").Value); err == nil && count >= 0 {
		return count
	}
	files, _ := confmap.CountHosts(findPair(line, "File", "Files").Value)
	return max(files, 1)
}

// resolveGPUs combines the GPUs of a node's NodeName line with those from gres.conf.
func (d *gresDevices) resolveGPUs(declared gpuSpec, hasGPUKey bool, node int) gpuSpec {
	known := d.byNode[node]
	switch {
	case known != nil && !hasGPUKey:
		return *known
	case declared.count == 0 || declared.models != nil:
		return declared
	case known != nil:
		return gpuSpec{declared.count, known.models}
	}
	return gpuSpec{declared.count, d.allNodes.models}
}
