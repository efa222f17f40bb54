package render

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// addConf adds Slurm's settings, files and scripts to the values.
func (out *Output) addConf() {
	cl, c, values := out.Cluster, out.Cluster.Config, &out.Values
	// The chart's maps split a value at ";", so these two are passed as strings.
	values.Controller.ExtraConf = cl.Internal().FormatExtraConf()
	if c.RunsSlurmdbd() {
		values.Accounting.ExtraConf = cl.Internal().FormatSlurmdbdExtraConf()
	}
	values.ConfigFiles = indexByName(cl.ConfigFiles())
	values.PrologScripts, values.EpilogScripts = indexByName(c.Scripts.Prolog), indexByName(c.Scripts.Epilog)
	values.PrologControllerScripts, values.EpilogControllerScripts = indexByName(c.Scripts.ControllerProlog), indexByName(c.Scripts.ControllerEpilog)
	if sum := computeFilesChecksum(c); sum != "" {
		annotations := map[string]string{"gco.io/slurm-files": sum}
		maps.Copy(annotations, values.Controller.Metadata.Annotations)
		values.Controller.Metadata.Annotations = annotations
	}
	out.addNodeConfs()
	out.addPartitions()
}

func (out *Output) addNodeConfs() {
	defaults := map[string][]string{}
	for i := range out.Cluster.NodeSets {
		w, conf := &out.Cluster.NodeSets[i], map[string][]string{}
		for _, entry := range w.Internal().BuildNodeConf() {
			switch entry.Key {
			case "Boards", "SocketsPerBoard", "ThreadsPerCore": // the same for every worker
				defaults[entry.Key] = entry.Values
			default:
				conf[entry.Key] = entry.Values
			}
		}
		out.Values.NodeSets[w.Name].ExtraConfMap = conf
	}
	out.Values.NodeSetDefaults.ExtraConfMap = defaults
}

func (out *Output) addPartitions() {
	cl, values := out.Cluster, &out.Values
	values.Partitions = map[string]PartitionValues{"all": {}} // disables the chart's default partition, whose jobs would scale up no node set
	for _, q := range cl.Partitions {
		partition := PartitionValues{Enabled: true, NodeSets: q.NodeSets, ConfigMap: map[string]string{}}
		for _, pair := range cl.Internal().BuildPartitionConf(q) {
			partition.ConfigMap[pair.Key] = pair.Value
		}
		if q.IsShortForm() {
			values.NodeSets[q.Name].Partition = partition
		} else {
			values.Partitions[q.Name] = partition
		}
	}
}

func indexByName(files []slurmconfig.KeyValue) map[string]string {
	if len(files) == 0 {
		return nil
	}
	contents := make(map[string]string, len(files))
	for _, file := range files {
		contents[file.Key] = file.Value
	}
	return contents
}

// computeFilesChecksum changes with the user's scripts and files. slurmctld reads
// them once, and the operator restarts it only for slurm.conf or its pod's own spec.
func computeFilesChecksum(c *slurmconfig.Config) string {
	s := &c.Scripts
	files := slices.Concat(c.ConfigFiles, s.Prolog, s.Epilog)
	if len(files)+len(c.Topology.Blocks) == 0 && s.TaskProlog+s.TaskEpilog == "" {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %v", files, s.TaskProlog, s.TaskEpilog, c.Topology))
	return hex.EncodeToString(sum[:8])
}
