package slurmconfig

import (
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
)

// Unmanaged declares machines that run slurmd outside Kubernetes and join the cluster's controller.
type Unmanaged struct {
	// Nodes holds the keys of a NodeName line for each name or range, such as lab[01-08].
	Nodes []Record `json:"nodes,omitzero" keys:"host-list"`
	// Partitions holds the keys of a PartitionName line for each name. Its Nodes may also name node sets that do not scale.
	Partitions []Record `json:"partitions,omitzero" keys:"feature"`
}

// Record is a node or partition line of slurm.conf.
type Record struct {
	Name    string
	Options confmap.Map `keys:"conf-key" format:"conf-value"`
}

func (r Record) toLine(opener string) confmap.Line {
	return appendPairs(confmap.Line{{Key: opener, Value: r.Name}}, r.Options)
}

func (u *Unmanaged) isEmpty() bool { return len(u.Nodes)+len(u.Partitions) == 0 }

func (u *Unmanaged) nodeCount() (total int) {
	for _, node := range u.Nodes {
		count, _ := confmap.CountHosts(node.Name) // the name's format reports an invalid host list
		total += min(count, confmap.MaxNodes+1)
	}
	return total
}

// collectPartitionMembers returns the lowercase items of the Nodes of all unmanaged partitions.
func (u *Unmanaged) collectPartitionMembers() map[string]bool {
	members := map[string]bool{}
	for _, partition := range u.Partitions {
		nodes, _ := partition.Options.Get("Nodes")
		for name := range strings.SplitSeq(strings.ToLower(strings.Join(nodes, ",")), ",") {
			members[name] = true
		}
	}
	return members
}
