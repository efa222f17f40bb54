package change

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// classifySSHExposure classifies a key that decides which networks can reach the login pods.
func (e *edit) classifySSHExposure() {
	before, after := &e.before.Config.Login, &e.after.Config.Login
	isExposed := func(login *slurmconfig.Login) bool {
		return login.Enabled && login.SSH.Service != slurmconfig.ServiceClusterIP
	}
	isPublic := func(login *slurmconfig.Login) bool {
		return isExposed(login) && login.SSH.Service == slurmconfig.ServiceLoadBalancer
	}
	switch {
	case !isExposed(after):
	case isPublic(after) && !isPublic(before):
		widensAccess("SSH on the login pods gets an internet-facing address")(e)
	case !isExposed(before):
		widensAccess("SSH on the login pods becomes reachable from outside the Kubernetes cluster")(e)
	case !containsRanges(listSourceRanges(&before.SSH), listSourceRanges(&after.SSH)):
		widensAccess("SSH on the login pods becomes reachable from more addresses")(e)
	}
}

// addressRange is the addresses from first to last, inclusive.
type addressRange struct{ first, last netip.Addr }

// listSourceRanges returns the addresses that the Service admits. Only a load balancer filters by source.
func listSourceRanges(ssh *slurmconfig.SSH) []addressRange {
	if ssh.Service == slurmconfig.ServiceNodePort {
		return mergeRanges(nil)
	}
	return mergeRanges(ssh.AllowedCIDRs)
}

// mergeRanges returns the addresses of cidrs, sorted and merged. An empty list admits every address.
func mergeRanges(cidrs []string) (merged []addressRange) {
	if len(cidrs) == 0 {
		cidrs = []string{"0.0.0.0/0", "::/0"}
	}
	ranges := make([]addressRange, len(cidrs))
	for i, cidr := range cidrs {
		prefix, _ := netip.ParsePrefix(cidr) // the block is valid
		last := prefix.Addr().AsSlice()
		for bit := max(prefix.Bits(), 0); bit < 8*len(last); bit++ {
			last[bit/8] |= 0x80 >> (bit % 8)
		}
		ranges[i].first = prefix.Masked().Addr()
		ranges[i].last, _ = netip.AddrFromSlice(last)
	}
	slices.SortFunc(ranges, func(a, b addressRange) int { return a.first.Compare(b.first) })
	for _, r := range ranges {
		if n := len(merged) - 1; n < 0 || merged[n].last.Less(r.first) && merged[n].last.Next() != r.first {
			merged = append(merged, r)
		} else if merged[n].last.Less(r.last) {
			merged[n].last = r.last
		}
	}
	return merged
}

// containsRanges reports whether outer covers inner. Both are sorted and merged.
func containsRanges(outer, inner []addressRange) bool {
	for _, r := range inner {
		for len(outer) > 0 && outer[0].last.Less(r.first) {
			outer = outer[1:]
		}
		if len(outer) == 0 || r.first.Less(outer[0].first) || outer[0].last.Less(r.last) {
			return false
		}
	}
	return true
}

func (e *edit) classifySiteRanges() {
	if e.claimOutputs(allNetworkPolicies) && !containsRanges(mergeRanges(e.before.Config.Internal().SiteRanges()), mergeRanges(e.after.Config.Internal().SiteRanges())) {
		widensAccess("the NetworkPolicies admit more addresses")(e)
	}
}

// classifyServiceAnnotation classifies an annotation of a load balancer. Each provider has its own
// names, so it matches the words that the providers use for the network and the source filter.
func (e *edit) classifyServiceAnnotation(service slurmconfig.Service) {
	isLoadBalancer := service == slurmconfig.ServiceInternalLoadBalancer || service == slurmconfig.ServiceLoadBalancer
	controlsAccess := slices.ContainsFunc([]string{"internal", "scheme", "type", "source-range", "security-group", "subnet", "global-access", "allow", "pool"},
		func(word string) bool { return strings.Contains(strings.ToLower(e.owner), word) })
	if isLoadBalancer && controlsAccess && len(e.outputs) > 0 {
		widensAccess("the annotation can change which networks reach the load balancer")(e)
	}
}

// classifyPublicKeys classifies root's authorized keys, ignoring their comments.
func (e *edit) classifyPublicKeys() {
	join := func(login *slurmconfig.Login) string {
		return strings.Join(collections.Map(login.SSH.PublicKeys, func(line string) string {
			fields := strings.Fields(line)
			return strings.Join(fields[:min(len(fields), 2)], " ")
		}), ",")
	}
	if e.after.Config.Login.Enabled && addsItem()(transition{join(&e.before.Config.Login), join(&e.after.Config.Login)}) {
		widensAccess("a new key can log in as root, who administers Slurm and can read every home directory")(e)
	}
}

func (e *edit) classifyIdentity() {
	if after := e.after.Config; after.Login.Enabled && after.Identity.SSSDSecret != "" {
		widensAccess("the users of another directory can log in")(e)
	}
}

// isParentPath reports that a directory is replaced by one that contains it.
func isParentPath(t transition) bool {
	from, to := path.Join("/", t.from), path.Join("/", t.to)
	return from != to && (to == "/" || strings.HasPrefix(from, to+"/"))
}

// classifyAdminLevel classifies a user that is added, or whose admin_level changes.
func (e *edit) classifyAdminLevel() {
	getRank := func(user *slurmconfig.User) int {
		if user == nil || user.Absent {
			return 0
		}
		return max(slices.Index([]string{"none", "operator", "administrator"}, user.AdminLevel), 0)
	}
	if before, after := findEntries[slurmconfig.User](e); getRank(after) > getRank(before) && after.Name != "root" {
		widensAccess("the user becomes a Slurm " + after.AdminLevel + ", who can manage accounts and other users' jobs")(e)
	}
}

// classifyParent classifies moving an account, which changes the access lists and budgets that it inherits.
func (e *edit) classifyParent() {
	accounts := e.after.indexAccounts()
	before, after := e.before.indexAccounts().listAncestors(e.owner), accounts.listAncestors(e.owner)
	var gainsAccess, gainsBudget bool
	for name := range after {
		gainsAccess = gainsAccess || !before[name] && accounts.allowed[name]
		gainsBudget = gainsBudget || !before[name] && accounts.budgets["account/"+name]
	}
	for name := range before {
		gainsAccess = gainsAccess || !after[name] && accounts.denied[name]
	}
	if gainsAccess {
		widensAccess("the account inherits access to a partition that it could not use")(e)
	}
	if gainsBudget {
		e.classifyBudget()
	}
}

func (e *edit) classifyFederation() {
	if e.to != "" {
		widensAccess("the users of the federation's other clusters can run jobs on this cluster")(e)
	} else if e.before.Config.Accounting.Cluster.FedState != "drain_remove" {
		class, effect := NeedsStep, "the cluster stays in the federation"
		if slurm, _ := compat.LookupSlurm(string(e.after.Environment.SlurmVersion)); slurm.RequiresFederationOptIn {
			class, effect = Dangerous, effect+" and loses FederationParameters=fed_enable, so slurmctld exits at each start"
		}
		e.classify(class, effect, Step{Text: "Deploy the federation with fed_state: drain_remove"}, Step{Text: "Remove both keys in a later deploy"})
	}
}

// classifyNodeAccess classifies a partition that gains nodes, which bypasses the access lists of their other partitions.
func (e *edit) classifyNodeAccess() {
	if e.after.parseFile(slurmConf).partitions[e.owner] == nil || e.after.isRestricted(e.owner) {
		return
	}
	for _, group := range e.after.listNodeGroups(e.owner) {
		partitions := e.before.indexMembers()[group]
		if group != "" && len(partitions) > 0 && !slices.ContainsFunc(partitions, func(name string) bool { return !e.before.isRestricted(name) }) {
			widensAccess("node set " + group + " was only in restricted partitions, and every user can submit to this one")(e)
			return
		}
	}
}

// isRestricted reports whether a partition rejects some users.
func (s *snapshot) isRestricted(partition string) bool {
	return isEnabled(transition{to: s.lookupOption(partition, "RootOnly")}) ||
		slices.ContainsFunc([]string{"AllowAccounts", "AllowGroups", "AllowQos", "DenyAccounts", "DenyQos"}, func(key string) bool {
			return widensAllowList(transition{from: s.lookupOption(partition, key)})
		})
}

// classifyMetricsPrivacy classifies MetricsParameters, which matters only if the old cluster had private data.
func (e *edit) classifyMetricsPrivacy() {
	if addsItem("ignore_private_data")(e.transition) && e.before.lookupSetting("PrivateData") != "" {
		widensAccess("the metrics are served without authentication, despite PrivateData")(e)
	}
}

// stopsTrackingMemory reports that SelectTypeParameters no longer has memory as a consumable resource.
func stopsTrackingMemory(t transition) bool {
	return strings.Contains(strings.ToLower(t.from), "memory") && !strings.Contains(strings.ToLower(t.to), "memory")
}
