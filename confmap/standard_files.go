package confmap

import (
	"errors"
	"io/fs"
	"iter"
	"slices"
)

// StandardFile is a file that Slurm or a plugin reads from the directory of slurm.conf.
type StandardFile struct {
	Name string
	// Plugin, if not empty, is the only reader of the file, and fails to load without it.
	// PluginKey is the slurm.conf key that loads Plugin, and Failure is the effect of that failure.
	PluginKey, Plugin, Failure string
}

const (
	controllerFailure = "slurmctld does not start"
	workerFailure     = "slurmd does not start"
)

// standardFiles starts with one row for each Kind, in order.
var standardFiles = []StandardFile{
	{Name: "slurm.conf"}, {Name: "slurmdbd.conf"}, {Name: "cgroup.conf"}, {Name: "gres.conf"}, {Name: "topology.conf"},
	{Name: "acct_gather.conf"}, {Name: "burst_buffer.conf"},
	{"helpers.conf", "NodeFeaturesPlugins", "helpers", controllerFailure},
	{"job_container.conf", "NamespaceType", "tmpfs", workerFailure},
	{Name: "mpi.conf"}, {Name: "oci.conf"}, {Name: "plugstack.conf"},

	{Name: "topology.yaml"}, {Name: "resctrl.yaml"}, {Name: "job_submit.lua"}, {Name: "scrun.lua"},
	{"burst_buffer.lua", "BurstBufferType", "lua", controllerFailure},
	{"jobcomp.lua", "JobCompType", "lua", controllerFailure},
	{"switch.lua", "SwitchType", "lua", controllerFailure},
	{"tpu.yaml", "JobSubmitPlugins", "tpu", "jobs that request a TPU layout are rejected"},
	{"cli_filter.lua", "CliFilterPlugins", "lua", "sbatch, srun and salloc fail"},
	{"namespace.yaml", "NamespaceType", "linux", workerFailure},
}

// StandardFiles yields every file that Slurm or a plugin reads under a fixed name.
func StandardFiles() iter.Seq[StandardFile] { return slices.Values(standardFiles) }

// IsStandardFile reports whether [StandardFiles] has a file of that name.
func IsStandardFile(name string) bool {
	return slices.ContainsFunc(standardFiles, func(f StandardFile) bool { return f.Name == name })
}

// checkPluginFiles reports a plugin of p whose file is not in the directory. Only slurmctld
// is known to read that directory, so a file that another program reads gives a warning.
func (c *checker) checkPluginFiles(key string, p *Pair) {
	if c.facts.Directory == nil || c.facts.Fragment {
		return
	}
	if key == "TopologyPlugin" && topologyScopes[p.Value] != Global && c.isMissingFile("topology.conf") && c.isMissingFile("topology.yaml") {
		c.warnf(CodeMissingKey, p, "%s requires topology.conf, without which %s", p.Value, controllerFailure).fixf("put topology.conf in the directory of slurm.conf")
	}
	if key == "TopologyPlugin" && p.Value == "topology/torus3d" && c.isMissingFile("topology.yaml") {
		c.errorf(CodeMissingKey, p, "%s requires topology.yaml, without which %s", p.Value, controllerFailure).fixf("describe the torus in topology.yaml")
	}
	for _, file := range standardFiles {
		if file.PluginKey != key || !containsFold(p.Value, file.Plugin) {
			continue
		}
		severity := Warning
		if file.Failure == controllerFailure {
			severity = Error
		}
		if c.isMissingFile(file.Name) {
			c.addProblem(severity, CodeMissingKey, p, "the %s plugin of %s requires %s, without which %s", file.Plugin, key, file.Name, file.Failure).
				fixf("put %s in the directory of slurm.conf", file.Name)
		}
	}
}

func (c *checker) isMissingFile(name string) bool {
	_, err := fs.Stat(c.facts.Directory, name)
	return errors.Is(err, fs.ErrNotExist)
}
