package slurmconfig

import (
	"maps"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

// accountsValidator is one run of the accounting rules, with indexes of the declared names.
type accountsValidator struct {
	*validator
	*Accounts
	qosNames, accountNames nameIndex
	// accountQOS has the QOS that each declared account passes to its children.
	accountQOS           map[string]effectiveQOS
	gpuTypes             map[string]bool
	trackedTRES          map[string]bool
	licenses             map[string]*License
	users                map[string]*User
	enforcesAssociations bool
}

// A nameIndex has the names of one kind of object. isPresent is false for an absent one.
type nameIndex struct {
	kind, key, externalKey string
	isPresent              map[string]bool
}

func (v *validator) validateAccounts() {
	c := v.config
	a := &c.Accounting.Accounts
	isRestricted := func(p *Partition) bool { return p.Enabled && p.isRestricted() }
	if !a.hasDeclarations() && len(c.Licenses)+len(c.Reservations) == 0 && !hasMatchingPartition(c, isRestricted) || c.ExternalController() {
		return
	}
	r := &accountsValidator{validator: v, Accounts: a}
	r.validateLicenses()
	if !c.Accounting.Enabled {
		r.rejectKeysThatNeedAccounting()
		return
	}
	r.indexNames()
	r.validateDatabaseKeys()
	r.validateQOS()
	r.validateAccountTree()
	r.validateUsers()
	r.validateFederation()
	r.validatePartitionAccess()
	r.validateReservations()
	r.validateEnforcement()
}

func (r *accountsValidator) rejectKeysThatNeedAccounting() {
	reject := func(isSet bool, keys ...string) {
		if key := keys[len(keys)-1]; isSet {
			r.At(keys...).SkipIfInvalid(r.At("accounting", "enabled")).Errorf(CodeNeedsAccounting, "%s needs the accounting database, but accounting.enabled is false", key).
				Fixf("set accounting.enabled to true, or remove %s", key)
		}
	}
	reject(len(r.QOS) > 0, "accounting", "qos")
	reject(len(r.Tree) > 0, "accounting", "accounts")
	reject(len(r.Users) > 0, "accounting", "users")
	reject((&Accounts{Cluster: r.Cluster}).hasDeclarations(), "accounting", "cluster")
	reject(len(r.config.Reservations) > 0, "reservations")
	for _, l := range r.config.Licenses {
		reject(l.Server != "", "licenses", l.Name, "server")
	}
	for _, p := range r.cluster.Partitions {
		reject(p.QOS != "", "partitions", p.Name, "qos")
		for _, l := range p.listAccessLists() {
			reject(len(l.names) > 0, "partitions", p.Name, l.key)
		}
	}
}

func (r *accountsValidator) validateFederation() {
	if at := r.At("accounting", "cluster"); r.Cluster.FedState != "" && r.Cluster.Federation == "" {
		at.Key("fed_state").SkipIfInvalid(at.Key("federation")).Errorf(CodeRequired, "fed_state is %s, but federation is not set", r.Cluster.FedState).Fixf("set federation, or remove fed_state")
	}
	values, _ := r.config.SlurmConf.Get(federationKey)
	if r.Cluster.Federation != "" && r.cluster.slurm().RequiresFederationOptIn && slinky.HasToken(values, federationOptIn) && !strings.Contains(strings.Join(values, ","), federationOptIn) {
		r.At("slurm_conf", findKeyAsWritten(r.config.SlurmConf, federationKey)).Errorf(CodeInvalidValue, "slurmctld matches %s only in lowercase, and exits in a federation without it", federationOptIn).Fixf("use %s", federationOptIn)
	}
}

func (r *accountsValidator) indexNames() {
	r.qosNames = nameIndex{"QOS", "qos", "external_qos", make(map[string]bool, len(r.QOS)+1)}
	r.accountNames = nameIndex{"account", "accounts", "external_accounts", make(map[string]bool, len(r.Tree)+1)}
	// A name with uppercase letters already has an error; references to it must not get a second one.
	for i := range r.QOS {
		r.qosNames.isPresent[strings.ToLower(r.QOS[i].Name)] = !r.QOS[i].Absent
	}
	for i := range r.Tree {
		r.accountNames.isPresent[strings.ToLower(r.Tree[i].Name)] = !r.Tree[i].Absent
	}
	r.users, r.enforcesAssociations = make(map[string]*User, len(r.Users)), r.cluster.Internal().EnforcesAssociations()
	for i := range r.Users {
		r.users[r.Users[i].Name] = &r.Users[i]
	}
	r.indexExternalNames(&r.qosNames, r.ExternalQOS, NormalQOS)
	r.indexExternalNames(&r.accountNames, r.ExternalAccounts, RootAccount)
}

func (r *accountsValidator) indexExternalNames(index *nameIndex, externalNames []string, builtInName string) {
	if isPresent, isDeclared := index.isPresent[builtInName]; isDeclared && !isPresent {
		r.At("accounting", index.key, builtInName, "absent").Errorf(CodeReservedName, "absent is true, but every cluster needs the %s %s", index.kind, builtInName).Fixf("remove the entry")
	}
	for i, name := range externalNames {
		if _, isDeclared := index.isPresent[name]; isDeclared {
			r.At("accounting", index.externalKey).Index(i).Errorf(CodeConflict, "%s is also declared under accounting.%s", name, index.key).Fixf("remove one of the two entries")
		}
		index.isPresent[strings.ToLower(name)] = true
	}
	index.isPresent[builtInName] = true
}

// checkReference reports whether name is present in index, and adds an error if it is not.
func (r *accountsValidator) checkReference(index *nameIndex, name string, at reporter) bool {
	isPresent, isDeclared := index.isPresent[name]
	switch {
	case isPresent:
	case isDeclared:
		at.Errorf(CodeUnknownReference, "the %s %s is marked absent", index.kind, name).Fixf("remove this reference, or accounting.%s.%s.absent", index.key, name)
	case !r.At("accounting", index.key).HasErrorAtOrAbove():
		at.SkipIfInvalid(r.At("accounting", index.externalKey), r.At("accounting", index.key, name)).
			Suggest(name, func() []string { return slices.Sorted(maps.Keys(index.isPresent)) }).Errorf(CodeUnknownReference, "no %s is named %s", index.kind, quote(name)).
			Fixf("declare it under accounting.%s, or list it in accounting.%s if it is created elsewhere", index.key, index.externalKey)
	}
	return isPresent
}

func (r *accountsValidator) checkReferences(index *nameIndex, names []string, at reporter) {
	for i, name := range names {
		if !index.isPresent[name] {
			r.checkReference(index, name, at.Index(i))
		}
	}
}

func (r *accountsValidator) validateQOS() {
	c := r.config
	confTypes, _ := c.SlurmConf.Get("PreemptType")
	confModes, _ := c.SlurmConf.Get("PreemptMode")
	preemptsByQOS := c.Preemption.Type == PreemptByQOS || slinky.HasToken(confTypes, "preempt/qos")
	hasGangScheduling := slinky.HasToken(append([]string{r.cluster.formatPreemptMode()}, confModes...), "gang")
	var names []string
	preempts := make(map[string][]string, len(r.QOS))
	for i := range r.QOS {
		q := &r.QOS[i]
		if q.Absent {
			continue
		}
		at := r.At("accounting", "qos", q.Name)
		names, preempts[q.Name] = append(names, q.Name), q.Preempt
		r.checkReferences(&r.qosNames, q.Preempt, at.Key("preempt"))
		r.validateLimits(&q.Limits, q.listTRESLimits(), at)
		r.checkAmbiguousTime(q.PreemptExemptTime, at.Key("preempt_exempt_time"))
		if len(q.Preempt) > 0 && !preemptsByQOS {
			at.Key("preempt").SkipIfInvalid(r.At("preemption")).Warnf(CodeNoEffect, "preempt has no effect unless preemption.type is qos").Fixf("add preemption: {type: qos, mode: requeue}")
		}
		if q.PreemptMode == string(PreemptSuspend) && preemptsByQOS && !hasGangScheduling {
			at.Key("preempt_mode").SkipIfInvalid(r.At("preemption")).Errorf(CodeConflict, "preempt_mode is suspend, but gang scheduling, which resumes suspended jobs, is disabled").
				Fixf("set preemption.mode to suspend, and set preempt_mode on each other QOS")
		}
	}
	for _, cycle := range findCycles(names, preempts) {
		r.At("accounting", "qos", cycle[0], "preempt").Errorf(CodeCycle, "the preempt lists form a cycle (%s), which Slurm rejects", formatNames(cycle)).Fixf("remove one of these QOS from a preempt list")
	}
}

// findCycles returns disjoint cycles of a directed graph. Each starts at the vertex that the search reached first.
func findCycles(vertices []string, edges map[string][]string) (cycles [][]string) {
	const finished = -1
	depths, reportedDepth := make(map[string]int, len(vertices)), 0
	var stack []string
	var visit func(string)
	visit = func(vertex string) {
		switch depth := depths[vertex]; {
		case depth == 0:
			stack = append(stack, vertex)
			depths[vertex] = len(stack)
			for _, next := range edges[vertex] {
				visit(next)
			}
			stack, depths[vertex] = stack[:len(stack)-1], finished
			reportedDepth = min(reportedDepth, len(stack))
		case depth > reportedDepth:
			cycles, reportedDepth = append(cycles, slices.Clone(stack[depth-1:])), len(stack)
		}
	}
	for _, vertex := range vertices {
		visit(vertex)
	}
	return cycles
}

func (r *accountsValidator) validateLimits(l *Limits, tresLimits []tresLimit, at reporter) {
	r.checkAmbiguousTime(l.GrpWall, at.Key("grp_wall"))
	r.checkAmbiguousTime(l.MaxWall, at.Key("max_wall"))
	for _, limit := range tresLimits {
		for _, amount := range limit.amounts {
			r.validateTRESAmount(amount, at.Key(limit.key).Key(amount.Key))
		}
	}
}

func (r *accountsValidator) validateTRESAmount(amount KeyValue, at reporter) {
	if r.trackedTRES == nil {
		r.trackedTRES = r.collectTrackedTRES()
	}
	switch name := amount.Key; {
	case r.trackedTRES[name], strings.HasPrefix(name, gpuTypePrefix):
		if name != "mem" && !strings.HasPrefix(name, "bb/") && strings.Trim(amount.Value, format.Digits) != "" {
			at.Errorf(CodeInvalidValue, "%s is %s, but only memory has a unit", name, quote(amount.Value)).Fixf("use an integer")
		} else if strings.HasPrefix(name, gpuTypePrefix) {
			r.checkGPUTypeLimit(name, at)
		}
	case name == "gres/gpu":
		at.SkipIfInvalid(r.At("partitions"), r.At("node_sets")).Errorf(CodeUnknownReference, "no enabled node set has GPUs, so Slurm does not track gres/gpu").
			Fixf("remove the key, or add gres/gpu to slurm_conf.%s", tresKey)
	default:
		at = at.SkipIfInvalid(r.At("slurm_conf"), r.At("licenses"))
		query := name
		for _, prefix := range [...]string{licensePrefix, "gres/"} { // "gpu" is nearer to "cpu" than to "gres/gpu"
			if r.trackedTRES[prefix+name] {
				query = prefix + name
			}
		}
		at.Suggest(query, func() []string { return slices.Sorted(maps.Keys(r.trackedTRES)) }).Errorf(CodeUnknownReference, "Slurm does not track the TRES %s, so sacctmgr rejects a limit on it", quote(name)).
			Fixf("use a TRES such as cpu, mem, node, gres/gpu or license/NAME, or add it to slurm_conf.%s", tresKey)
	}
}

func (r *accountsValidator) collectTrackedTRES() map[string]bool {
	isTracked := map[string]bool{}
	confValues, _ := r.config.SlurmConf.Get(tresKey)
	for name := range strings.SplitSeq(confmap.BuiltinTRES(r.cluster.slurm().Version)+","+strings.ToLower(strings.Join(confValues, ",")), ",") {
		isTracked[name] = true
	}
	for _, name := range r.cluster.listWorkerTRES() {
		isTracked[name] = true
	}
	for name := range r.licenses {
		isTracked[licensePrefix+strings.ToLower(name)] = true // a limit on it adds it to AccountingStorageTRES
	}
	delete(isTracked, "")
	return isTracked
}
