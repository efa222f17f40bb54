package jobfit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/format"
)

const (
	gresPrefix    = "gres/"
	licensePrefix = "license/"
	gpuTRES       = gresPrefix + "gpu"
)

// A tresAmount is a count of a TRES such as "cpu", "gres/gpu:a100" or "license/solver".
type tresAmount struct {
	name  string
	count int
}

// getBaseName returns the name without a GRES type.
func (a tresAmount) getBaseName() string { name, _, _ := strings.Cut(a.name, ":"); return name }

// parseTRESOption parses the value of --gres, --tres-per-task or one of the --gpus options. It omits a count of 0.
func parseTRESOption(option, value string) (amounts []tresAmount, err error) {
	if option == "gres" && strings.EqualFold(value, "none") {
		return nil, nil
	}
	prefix, syntax := gpuTRES+":", "[TYPE:]COUNT"
	switch option {
	case "gres":
		prefix, syntax = gresPrefix, "NAME[:TYPE][:COUNT]"
	case "tres-per-task":
		prefix, syntax = "", "cpu=COUNT, gres/NAME[:TYPE]=COUNT or license/NAME=COUNT"
	}
	invalid := diag.NewError("is not a list of resources", "use "+syntax)
	for _, item := range format.SplitList(value) {
		if rest, ok := strings.CutPrefix(item, "gres:"); ok {
			item = gresPrefix + rest
		}
		amount := tresAmount{prefix + strings.TrimPrefix(item, prefix), 1}
		if i := strings.LastIndexAny(amount.name, ":="); i >= 0 {
			if count, ok := format.ParseResourceCount(strings.TrimPrefix(amount.name[i+1:], "+")); ok {
				amount = tresAmount{amount.name[:i], min(count, maxCount32)}
			}
		}
		fields := strings.Split(amount.name, ":")
		isValid := strings.HasPrefix(amount.name, gresPrefix) && len(fields) <= 2 || len(fields) == 1 && (amount.name == "cpu" || strings.HasPrefix(amount.name, licensePrefix))
		if !isValid || slices.Contains(fields, "") || fields[0] == gresPrefix || strings.Contains(amount.name, "=") {
			return nil, invalid
		}
		if amount.count > 0 {
			amounts = append(amounts, amount)
		}
	}
	return amounts, nil
}

// multiply saturates at maxCount32.
func multiply(a, b int) int { return int(min(int64(a)*int64(b), maxCount32)) }

// A gresRequest is the job's counts of one GRES name and type. Zero is unset.
type gresRequest struct {
	name                                string
	perJob, perNode, perSocket, perTask int
	// option is the first option that requests it.
	option string
}

// computeTotal returns the minimum count of the GRES in the whole job.
func (g *gresRequest) computeTotal(nodes, tasks int) int {
	return max(g.perJob, multiply(max(g.perNode, g.perSocket), max(nodes, 1)), multiply(g.perTask, max(tasks, 1)))
}

func (g *gresRequest) isGPU() bool { return tresAmount{name: g.name}.getBaseName() == gpuTRES }

// collectTRES fills in the GRES requests, the TRES lists of the descriptor, and the CPUs and licenses per task.
func (s *submission) collectTRES(o options) {
	indexes := map[string]int{}
	for _, option := range []string{"gpus", "gpus-per-node", "gres", "gpus-per-socket", "gpus-per-task", "tres-per-task"} {
		amounts, _ := parseTRESOption(option, o.get(option))
		for _, amount := range amounts {
			if amount.name == "cpu" {
				s.CPUsPerTask = amount.count
				continue
			} else if strings.HasPrefix(amount.name, licensePrefix) {
				s.licensesPerTask = append(s.licensesPerTask, amount)
				continue
			}
			if _, exists := indexes[amount.name]; !exists {
				indexes[amount.name], s.gres = len(s.gres), append(s.gres, gresRequest{name: amount.name, option: option})
			}
			g := &s.gres[indexes[amount.name]]
			count, list := &g.perTask, &s.TRESPerTask
			switch option {
			case "gpus":
				count, list = &g.perJob, &s.TRESPerJob
			case "gpus-per-node", "gres":
				count, list = &g.perNode, &s.TRESPerNode
			case "gpus-per-socket":
				count, list = &g.perSocket, &s.TRESPerSocket
			}
			*count, *list = amount.count, strings.TrimPrefix(*list+","+amount.name+":"+strconv.Itoa(amount.count), ",")
		}
	}
}

func (s *submission) countGPUs(nodes, tasks int) (total int) {
	for i := range s.gres {
		if g := &s.gres[i]; g.isGPU() {
			total = min(total+g.computeTotal(nodes, tasks), maxCount32)
		}
	}
	return total
}

// resolveGRES derives the task, node and CPU counts that the GRES options imply, as
// gres_job_state_validate does in sbatch. It returns the first inconsistency, or nil.
func (s *submission) resolveGRES(o options) *problem {
	newProblem := func(option, fix, format string, args ...any) *problem {
		return &problem{code: CodeInvalidOption, option: option, cause: fmt.Sprintf(format, args...), fix: fix}
	}
	if (s.TRESPerTask != "" || s.CPUsPerTask > 0 || s.licensesPerTask != nil || s.TasksPerGPU > 0) && s.Tasks == 0 && s.MinNodes > 0 && s.MinNodes == s.MaxNodes {
		if tasksPerNode := cmp.Or(s.TasksPerGPU, s.TasksPerNode); tasksPerNode > 0 || s.CPUsPerTask == 0 {
			s.Tasks = multiply(s.MinNodes, max(tasksPerNode, 1))
		}
	}
	gpus := s.countGPUs(s.MinNodes, s.Tasks)
	switch {
	case s.TasksPerGPU == 0:
	case gpus > 0:
		// Slurm replaces the task count but keeps its CPUs, which only more nodes with GPUs can provide.
		s.Tasks = multiply(gpus, s.TasksPerGPU)
		maxTasks := s.Tasks
		if s.TRESPerJob == "" {
			maxTasks = multiply(s.Tasks/max(s.MinNodes, 1), min(s.Tasks, cmp.Or(s.MaxNodes, noLimit)))
		}
		if o.getNumber("ntasks") > maxTasks {
			return newProblem("ntasks", "remove --ntasks, or request more GPUs", "%s exceeds the %d that %s allows", o.describe("ntasks"), maxTasks, o.describe("ntasks-per-gpu"))
		}
	case s.Tasks == 0 || s.Tasks%s.TasksPerGPU != 0:
		return newProblem("ntasks-per-gpu", "request GPUs, or set --ntasks to a multiple of it", "%s does not determine a GPU count", o.describe("ntasks-per-gpu"))
	default:
		gpus = s.Tasks / s.TasksPerGPU
		s.gres = append(s.gres, gresRequest{name: gpuTRES, perJob: gpus, option: "ntasks-per-gpu"})
	}
	for _, option := range []string{"mem-per-gpu", "cpus-per-gpu"} {
		if o.getNumber(option) > 0 && gpus == 0 {
			return newProblem(option, "request GPUs, or remove the option", "%s is set, but the job requests no GPU", o.describe(option))
		}
	}
	for i := range s.gres {
		g := &s.gres[i]
		if cause, fix := s.resolveGRESCounts(g, o.getNumber("cpus-per-gpu")); cause != "" {
			return newProblem(g.option, fix, "the job requests %s of %s, %s", g.describeCounts(), formatValue(g.name), cause)
		}
		if name, _, hasType := strings.Cut(g.name, ":"); hasType && slices.ContainsFunc(s.gres, func(other gresRequest) bool { return other.name == name }) {
			return newProblem(g.option, "specify the type in every option, or in none", "the job requests %s both with and without a type", formatValue(name))
		}
	}
	s.MinCPUs = max(s.MinCPUs, multiply(o.getNumber("cpus-per-gpu"), gpus), multiply(s.CPUsPerTask, s.Tasks))
	return nil
}

func (g *gresRequest) describeCounts() string {
	var counts []string
	for i, count := range []int{g.perJob, g.perNode, g.perSocket, g.perTask} {
		if count > 0 {
			counts = append(counts, strconv.Itoa(count)+[]string{" in total", " per node", " per socket", " per task"}[i])
		}
	}
	return strings.Join(counts, " and ")
}

// resolveGRESCounts follows _test_gres_cnt in Slurm's src/interfaces/gres.c.
func (s *submission) resolveGRESCounts(g *gresRequest, cpusPerGPU int) (cause, fix string) {
	// Each pair of counts determines a quotient, which must equal the option for it if that is set.
	for _, ratio := range []struct {
		dividend, divisor int
		quotient          *int
		option            string
	}{
		{g.perNode, g.perSocket, &s.socketsPerNode, "sockets-per-node"}, {g.perJob, g.perTask, &s.Tasks, "ntasks"},
		{g.perNode, g.perTask, &s.TasksPerNode, "ntasks-per-node"}, {g.perSocket, g.perTask, &s.TasksPerSocket, "ntasks-per-socket"},
		{g.perJob, g.perNode, new(0), ""},
	} {
		switch {
		case g.perSocket > 0 && s.socketsPerNode == 0:
			return "which needs --sockets-per-node", "add --sockets-per-node=1, or use --gpus-per-node"
		case ratio.dividend == 0 || ratio.divisor == 0:
		case ratio.dividend%ratio.divisor != 0:
			return fmt.Sprintf("and %d is not a multiple of %d", ratio.dividend, ratio.divisor), "change one of the counts"
		case *ratio.quotient != 0 && *ratio.quotient != ratio.dividend/ratio.divisor:
			return fmt.Sprintf("which contradicts --%s=%d", ratio.option, *ratio.quotient), fmt.Sprintf("use --%s=%d", ratio.option, ratio.dividend/ratio.divisor)
		default:
			*ratio.quotient = ratio.dividend / ratio.divisor
		}
	}
	if g.perJob > 0 && g.perNode > 0 {
		nodes := g.perJob / g.perNode
		if nodes < s.MinNodes || s.MaxNodes > 0 && nodes > s.MaxNodes {
			return "which contradicts the node count", fmt.Sprintf("use --nodes=%d", nodes)
		}
		s.MinNodes, s.MaxNodes = nodes, nodes
	}
	if g.perTask > 0 {
		if s.Tasks == 0 {
			return "but has no task count", "add --ntasks"
		}
		if g.isGPU() && cpusPerGPU > 0 {
			s.CPUsPerTask = multiply(cpusPerGPU, g.perTask)
		}
	}
	if total := cmp.Or(g.perJob, multiply(g.perTask, s.Tasks)); total > 0 {
		if total < s.MinNodes {
			return fmt.Sprintf("which is less than one on each of its %d nodes", s.MinNodes), fmt.Sprintf("use --nodes=%d, or request more", total)
		}
		s.MaxNodes = min(s.MaxNodes, total)
	}
	return "", ""
}
