package change

import (
	"maps"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// snapshot is one of the two compared clusters, with lookup indexes for the rules.
type snapshot struct {
	*slurmconfig.Cluster
	// files holds the rendered Slurm files by name.
	files      map[string]string
	sets       map[string]*slurmconfig.ResolvedNodeSet
	setsByPool map[string][]string
	partitions map[string]bool
	volumes    map[string][]string // the node sets that mount each volume; empty for all
	// The remaining fields are computed on first use.
	parsed   map[string]*confFile
	accounts *accountIndex
	hosts    map[string]*slurmconfig.Record
	members  map[string][]string
}

func newSnapshot(out *render.Output) *snapshot {
	cl := out.Cluster
	s := &snapshot{
		Cluster: cl, files: map[string]string{slurmConf: cl.SlurmConf(), slurmdbdConf: cl.SlurmdbdConf()},
		sets: collections.IndexBy(cl.NodeSets, func(w *slurmconfig.ResolvedNodeSet) string { return w.Name }), setsByPool: map[string][]string{},
		partitions: make(map[string]bool, len(cl.Partitions)), volumes: map[string][]string{}, parsed: map[string]*confFile{},
	}
	maps.Copy(s.files, out.Values.ConfigFiles)
	for _, w := range cl.NodeSets {
		s.setsByPool[w.NodePool] = append(s.setsByPool[w.NodePool], w.Name)
	}
	for _, q := range cl.Partitions {
		s.partitions[q.Name] = true
	}
	for _, volume := range cl.Config.Storage.Volumes {
		s.volumes[volume.Name] = volume.NodeSets
	}
	return s
}

func (s *snapshot) isEnabled() bool { return s.Config.On(s.Environment) }

// confFile is a parsed Slurm file.
type confFile struct {
	// globals maps each lowercase global key to its last value.
	globals map[string]string
	// partitions holds the PartitionName lines by name.
	partitions map[string]confmap.Line
}

// parseFile returns the rendered file of that name, which is empty if the cluster has none.
func (s *snapshot) parseFile(name string) *confFile {
	if s.parsed[name] == nil {
		kind, _ := confmap.KindOf(name)
		file, _ := confmap.Parse(kind, name, []byte(s.files[name]), nil) // the block is valid
		f := &confFile{map[string]string{}, map[string]confmap.Line{}}
		for _, line := range file.ListRecords(confmap.Global) {
			f.globals[strings.ToLower(line[0].Key)] = line[0].Value
		}
		for _, line := range file.ListRecords(confmap.Partition) {
			f.partitions[line[0].Value] = line
		}
		s.parsed[name] = f
	}
	return s.parsed[name]
}

func (f *confFile) lookupGlobal(key string) string { return f.globals[strings.ToLower(key)] }

// lookupSetting returns the effective value of a global key of slurm.conf, or "".
func (s *snapshot) lookupSetting(key string) string { return s.parseFile(slurmConf).lookupGlobal(key) }

// lookupOption returns the value of key on a partition's line, or "".
func (s *snapshot) lookupOption(partition, key string) string {
	pair, _ := s.parseFile(slurmConf).partitions[partition].Get(key)
	return pair.Value
}

// listNodeGroups returns the node sets of a partition. The group "" represents all unmanaged nodes.
func (s *snapshot) listNodeGroups(partition string) (groups []string) {
	nodes := s.lookupOption(partition, "Nodes")
	if strings.EqualFold(nodes, "ALL") {
		return append(slices.Sorted(maps.Keys(s.sets)), "")
	}
	for name := range strings.SplitSeq(nodes, ",") {
		if s.sets[name] == nil {
			name = ""
		}
		groups = append(groups, name)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// indexMembers returns the sorted partitions of each node group, without those that only the autoscaler reads.
func (s *snapshot) indexMembers() map[string][]string {
	if s.members == nil {
		s.members = map[string][]string{}
		names := collections.Map(s.Config.Unmanaged.Partitions, func(r slurmconfig.Record) string { return r.Name })
		names = slices.AppendSeq(names, maps.Keys(s.partitions))
		slices.Sort(names)
		for _, name := range names {
			for _, group := range s.listNodeGroups(name) {
				s.members[group] = append(s.members[group], name)
			}
		}
	}
	return s.members
}

// indexHosts returns the entry of unmanaged.nodes that contains each host.
func (s *snapshot) indexHosts() map[string]*slurmconfig.Record {
	if s.hosts == nil {
		s.hosts = map[string]*slurmconfig.Record{}
		for i := range s.Config.Unmanaged.Nodes {
			node := &s.Config.Unmanaged.Nodes[i]
			hosts, _ := confmap.Hosts(node.Name) // the block is valid
			for host := range hosts {
				s.hosts[host] = node
			}
		}
	}
	return s.hosts
}

// accountIndex indexes the declared accounts, QOS and licenses.
type accountIndex struct {
	parents                       map[string]string
	absent, external, externalQOS map[string]bool
	qos                           map[string]*slurmconfig.QOS
	licenses                      map[string]*slurmconfig.License
	// usedQOS holds each QOS that a partition, an account or a user references.
	usedQOS map[string]bool
	// budgets holds each QOS and account that has a budget, as "qos/NAME" or "account/NAME", and "user" for any association.
	budgets map[string]bool
	// allowed and denied hold the accounts in any partition's AllowAccounts and DenyAccounts.
	allowed, denied map[string]bool
}

func (s *snapshot) indexAccounts() *accountIndex {
	if s.accounts != nil {
		return s.accounts
	}
	declared := &s.Config.Accounting.Accounts
	index := &accountIndex{
		parents: map[string]string{}, absent: map[string]bool{}, budgets: map[string]bool{}, allowed: map[string]bool{}, denied: map[string]bool{},
		external: collections.ToSet(declared.ExternalAccounts), externalQOS: collections.ToSet(declared.ExternalQOS), usedQOS: map[string]bool{},
		qos:      collections.IndexBy(declared.QOS, func(qos *slurmconfig.QOS) string { return qos.Name }),
		licenses: collections.IndexBy(s.Config.Licenses, func(l *slurmconfig.License) string { return l.Name }),
	}
	addBudget := func(key string, limits *slurmconfig.Limits) {
		if hasBudget(limits) {
			index.budgets[key] = true
		}
	}
	addShare := func(key string, share *slurmconfig.Share) {
		addBudget(key, &share.Limits)
		index.usedQOS[share.DefaultQOS] = true
		maps.Copy(index.usedQOS, collections.ToSet(share.QOS))
	}
	for name, qos := range index.qos {
		addBudget("qos/"+name, &qos.Limits)
	}
	for i := range declared.Tree {
		account := &declared.Tree[i]
		index.parents[account.Name], index.absent[account.Name] = account.ParentName(), account.Absent
		addShare("account/"+account.Name, &account.Share)
	}
	for _, user := range declared.Users {
		for i := range user.Accounts {
			addShare("user", &user.Accounts[i].Share)
		}
	}
	for name := range s.parseFile(slurmConf).partitions {
		maps.Copy(index.allowed, splitItems(s.lookupOption(name, "AllowAccounts")))
		maps.Copy(index.denied, splitItems(s.lookupOption(name, "DenyAccounts")))
		for _, key := range [...]string{"QOS", "AllowQos", "DenyQos"} {
			maps.Copy(index.usedQOS, splitItems(s.lookupOption(name, key)))
		}
	}
	s.accounts = index
	return index
}

// listAncestors returns the declared accounts above an account.
func (index *accountIndex) listAncestors(account string) map[string]bool {
	ancestors := map[string]bool{}
	for name := index.parents[account]; name != "" && !ancestors[name]; name = index.parents[name] {
		ancestors[name] = true
	}
	return ancestors
}
