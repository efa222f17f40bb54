package slurmconfig

import (
	"sync"
)

// Normalize validates a Config as if Slurm were enabled, and returns its long form.
// The Cluster is nil if there is an error.
func Normalize(c *Config, env Environment) (*Cluster, Diagnostics) {
	v := newConfigValidator(c, env)
	v.rendering = true
	ds := v.runRules()
	return dropInvalidCluster(v.cluster, ds)
}

// normalize builds the long form. c may be invalid: normalize omits duplicate
// node sets and unresolved references, and validateNodeSets reports them.
func normalize(c *Config, env Environment) *Cluster {
	maxSetCount := len(c.NodeSets) + len(c.Partitions)
	cl := &Cluster{
		Config: c, Environment: env, setIndex: make(map[string]int, maxSetCount), pools: newPoolIndex(c),
		NodeSets: make([]ResolvedNodeSet, 0, maxSetCount), Partitions: make([]ResolvedPartition, 0, len(c.Partitions)),
	}
	for set, enabled := range c.iterateDeclaredNodeSets {
		if _, duplicate := cl.setIndex[set.Name]; enabled && !duplicate {
			cl.setIndex[set.Name] = len(cl.NodeSets)
			cl.NodeSets = append(cl.NodeSets, cl.resolveNodeSet(set))
			cl.hasGPUs = cl.hasGPUs || set.GPUs > 0
		}
	}
	indexes := make([]int, 0, len(c.Partitions)) // one backing array for all partitions
	for i := range c.Partitions {
		p, first := &c.Partitions[i], len(indexes)
		if !p.Enabled {
			continue
		}
		names := p.NodeSets
		if p.IsShortForm() {
			names = []string{p.Name}
		}
		for _, name := range names {
			if index, ok := cl.setIndex[name]; ok {
				indexes, cl.NodeSets[index].Used = append(indexes, index), true
			}
		}
		cl.Partitions = append(cl.Partitions, ResolvedPartition{p, indexes[first:len(indexes):len(indexes)]})
	}
	cl.scaling = sync.OnceValue(cl.describeForScaling)
	return cl
}

// iterateDeclaredNodeSets iterates over node_sets and then the short-form partitions.
// Each node set has only its Name, Machine and ShortForm.
func (c *Config) iterateDeclaredNodeSets(yield func(set ResolvedNodeSet, enabled bool) bool) {
	for i := range c.NodeSets {
		if s := &c.NodeSets[i]; !yield(ResolvedNodeSet{Name: s.Name, Machine: &s.Machine}, s.Enabled) {
			return
		}
	}
	for i := range c.Partitions {
		if p := &c.Partitions[i]; p.IsShortForm() && !yield(ResolvedNodeSet{Name: p.Name, Machine: &p.Machine, ShortForm: true}, p.Enabled) {
			return
		}
	}
}

// resolveNodeSet adds the pool and the parsed sizes to a declared node set.
func (cl *Cluster) resolveNodeSet(set ResolvedNodeSet) ResolvedNodeSet {
	cpu := set.CPU.Value()
	set.Pool, set.Cores, set.MemoryMiB = cl.pools.lookup(set.NodePool), int(cpu.Value()), set.Memory.mebibytes()
	return set
}

// poolIndex looks up a pool by name in constant time. It allocates only for a large Config.
type poolIndex struct {
	config *Config
	byName map[string]*NodePool
}

func newPoolIndex(c *Config) poolIndex {
	index := poolIndex{config: c}
	if len(c.NodePools) >= 16 {
		index.byName = make(map[string]*NodePool, len(c.NodePools))
		for i := range c.NodePools {
			index.byName[c.NodePools[i].Name] = &c.NodePools[i]
		}
	}
	return index
}

func (index poolIndex) lookup(name string) *NodePool {
	if index.byName == nil {
		return index.config.Pool(name)
	}
	return index.byName[name]
}
