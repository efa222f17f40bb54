package slinky

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
)

const portsPerSrun = 4

// parsePortRange reads a port or a range of ports. confmap.Check reports an invalid one.
func parsePortRange(text string) (low, high int) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	low, _ = strconv.Atoi(first)
	high, _ = strconv.Atoi(last)
	return low, high
}

// CheckSettings reports the settings that Slurm accepts, but that break a cluster under the operator.
func (c *Checker) CheckSettings(s *Settings) {
	for _, entry := range s.Map {
		at, value := s.At.Key(entry.Key), entry.Values[0]
		switch strings.ToLower(entry.Key) {
		case "returntoservice":
			if n, _ := confmap.ParseNumber(value, 16); n != 2 {
				at.Reportf(c.Keys.RiskSeverity, diag.CodeBlocksJobs, "a stopping pod sets its node down, and with ReturnToService=%d the node stays down when the pod restarts", n).
					Fixf("set ReturnToService to 2")
			}
		case "communicationparameters":
			if c.HasMetrics && HasToken(entry.Values, "disable_http") {
				at.Errorf(diag.CodeNeedsMetrics, "disable_http disables the HTTP endpoints that serve the metrics").Fixf("remove disable_http")
			}
		case "defcpupergpu":
			n, _ := confmap.ParseNumber(value, 32)
			if c.hasGPUs() && !slices.ContainsFunc(c.NodeSets, func(set NodeSet) bool { return set.GPUs > 0 && (set.Cores == 0 || set.Cores >= int(n)) }) {
				at.SkipIfInvalid(c.Collector.At(c.Keys.Partitions), c.Collector.At(c.Keys.NodeSets)).
					Errorf(diag.CodeBlocksJobs, "no GPU worker has %d cores, so a job that requests a GPU and no cores cannot run", n).Fixf("lower DefCpuPerGPU")
			}
		case "maxtaskspernode":
			if n, err := confmap.ParseNumber(value, 64); err == nil && n == 0 {
				at.Errorf(diag.CodeBlocksJobs, "MaxTasksPerNode is 0, so srun can start no task").Fixf("raise MaxTasksPerNode, or remove it")
			}
		case "srunportrange":
			if low, high := parsePortRange(value); low < high && high-low+1 < portsPerSrun {
				at.Errorf(diag.CodeBlocksJobs, "SrunPortRange has %d ports, but each srun listens on %d", high-low+1, portsPerSrun).Fixf("set a wider range, such as 60001-63000")
			}
		}
	}
}
