package valuescheck

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/slinky"
	"github.com/gco-io/gcoslurm/internal/tree"
)

var valuesKeys = slinky.Keys{
	ClusterName: "clusterName", ConfigFiles: "configFiles", Volumes: "nodesets", NodeSets: "nodesets", Partitions: "partitions",
	SlurmConf: "controller.extraConfMap", JWTKeySecret: "jwtKey.secretRef", LoginImage: "loginsetDefaults.login.image", RiskSeverity: diag.Warning,
}

// checkConf assembles the conf files through the model of the operator, and runs the checks of a block on them.
func (c *checker) checkConf() {
	r := &confReader{checker: c}
	r.conf = slinky.Checker{Cluster: c.describeCluster(), Collector: &c.Collector, Keys: &valuesKeys}
	isOlder := r.selectSlurmRelease()
	r.readFiles()
	first := len(c.Diagnostics)
	nodes := r.readNodeSets()
	r.readPartitions()
	r.checkSlurmdbdConf()
	if c.controller == nil {
		r.reportIgnored("controller.external is true", c.root.get("clusterName"), c.root.get("configFiles"), c.root.get("controller", "extraConf"), c.root.get("controller", "extraConfMap"))
	} else {
		r.checkSlurmConf(nodes)
	}
	// Files and plugins may come from outside the values, and an older Slurm has keys that were removed since.
	hasOtherFiles := c.root.get("configFileRefs").isTrue() || c.root.get("jwksKeys", "enabled").isTrue()
	daemons := []*component{c.controller, c.accounting}
	hasOtherPlugins := slices.ContainsFunc(daemons, func(p *component) bool { return p != nil && !p.hasDefaultImage() })
	hasOtherFiles = hasOtherFiles || hasOtherPlugins || slices.ContainsFunc(daemons, func(p *component) bool { return p != nil && len(p.mountPaths) > 0 })
	for i := first; i < len(c.Diagnostics); i++ {
		switch d := &c.Diagnostics[i]; d.Code {
		case diag.CodeRequired, diag.CodeUnknownReference, diag.CodeOwnedKey, confmap.CodeMissingKey:
			d.Severity = limitSeverity(d.Severity, hasOtherFiles && d.Path[0] != "partitions")
		case diag.CodeBlocksJobs:
			d.Severity = limitSeverity(d.Severity, hasOtherFiles && strings.EqualFold(d.Path[len(d.Path)-1], "TaskProlog"))
		case diag.CodeStockImage:
			d.Severity = limitSeverity(d.Severity, hasOtherPlugins && d.Path[0] != "configFiles")
		case diag.CodeNoEffect: // an error for a block, which can ignore it
			d.Severity = diag.Warning
		case confmap.CodeRemovedKey:
			d.Severity = limitSeverity(d.Severity, isOlder)
		}
	}
}

func limitSeverity(severity diag.Severity, isUncertain bool) diag.Severity {
	if isUncertain {
		return diag.Warning
	}
	return severity
}

func (c *checker) describeCluster() *slinky.Cluster {
	database := c.root.get("accounting", "storageConfig")
	s := &slinky.Cluster{
		Name: c.fullName(), Namespace: cmp.Or(c.root.get("namespaceOverride").toString(), "slurm"), Chart: c.chart,
		HasMetrics: c.root.get("controller", "metrics", "enabled").isTrue(), HasAccounting: c.root.get("accounting", "enabled").isTrue(),
		Database:             slinky.Database{Host: database.get("host").toString(), Port: database.get("port").toInt(), User: database.get("username").toString(), Name: database.get("database").toString()},
		HasDefaultLoginImage: slices.ContainsFunc(c.loginSets, (*component).hasDefaultImage),
	}
	s.ClusterName = cmp.Or(c.root.get("clusterName").toString(), s.Namespace+"_"+s.Name)
	if c.controller != nil {
		s.BackupCount = c.controller.replicas - 1
	}
	return s
}

// selectSlurmRelease sets the release for the conf checks, and reports whether the controller may run an older one.
func (r *confReader) selectSlurmRelease() (mayBeOlder bool) {
	version, at := string(r.options.SlurmVersion), r.root.at
	if version == "" && r.controller != nil {
		version, at = compat.ParseImageRelease(r.controller.container().Image), r.controller.image().at
	}
	slurm, support := compat.LookupSlurm(version)
	switch r.conf.Slurm = slurm; support {
	case compat.Newer:
		d := slinky.DescribeNewerVersion("Slurm", version, slurm.Version)
		d.Path = at.Path()
		r.Add(d)
	case compat.Older:
		at.Warnf(diag.CodeUnknownVersion, "Slurm %s is older than this gcoslurm supports, so the rules of %s apply", version, slurm.Version)
	}
	return support == compat.Older || version == ""
}

// reportIgnored warns about each of values that a file sets, although the chart ignores it.
func (r *confReader) reportIgnored(reason string, values ...value) {
	for _, v := range values {
		if v.isTrue() && r.isWritten(v) {
			v.at.Warnf(diag.CodeNoEffect, "the chart ignores this value, because %s", reason).Fixf("remove it")
		}
	}
}

func (r *confReader) checkSlurmdbdConf() {
	accounting := r.root.get("accounting")
	if r.accounting == nil {
		r.reportIgnored("this release runs no slurmdbd", accounting.get("extraConf"), accounting.get("extraConfMap"))
		if !accounting.get("enabled").isTrue() {
			r.reportIgnored("accounting.enabled is false", accounting.get("external"))
		}
		return
	}
	wasIncomplete := r.incomplete
	lines, at := r.readSource(confSource{parent: accounting, textKey: "extraConf", mapKey: "extraConfMap", kind: confmap.SlurmdbdConf})
	if r.incomplete = wasIncomplete; len(lines) == 0 {
		return
	}
	settings := collectSettings(lines, at)
	r.conf.SlurmdbdExtraConf = lines
	r.conf.CheckMergedOptions(confmap.SlurmdbdConf, settings)
	r.conf.CheckConf(r.conf.SlurmdbdConf().File(), confmap.Facts{}, false)
	r.conf.CheckSlurmdbdPod(settings)
	if len(r.accounting.mountPaths) == 0 {
		r.conf.CheckArchive(settings)
	}
	reportOperatorKeys(confmap.SlurmdbdConf, settings)
}

func reportOperatorKeys(kind confmap.Kind, s *slinky.Settings) {
	for _, entry := range s.Map {
		if slinky.IsOperatorKey(kind, entry.Key) && !slinky.IsMergedKey(entry.Key) {
			s.At.Key(entry.Key).Warnf(diag.CodeOwnedKey, "the operator sets %s, and its pods depend on that value", entry.Key).Fixf("remove it")
		}
	}
}

func (r *confReader) checkSlurmConf(nodes []node) {
	lines, at := r.readSource(confSource{parent: r.controller.value, textKey: "extraConf", mapKey: "extraConfMap"})
	settings := collectSettings(lines, at)
	r.conf.ExtraConf = append(lines, r.conf.ExtraConf...)
	r.conf.CheckMergedOptions(confmap.SlurmConf, settings)

	file := r.conf.SlurmConf().File()
	file.Incomplete = r.incomplete
	r.conf.CheckConf(file, r.listTopologies(), r.root.get("accounting", "enabled").at.HasOverlappingError())
	// Unless clusterName is set, the state directory is named after the release, whose name and namespace are not in the values.
	if location, _ := settings.Map.Get("JobCompLoc"); len(location) > 0 && !r.root.get("clusterName").isTrue() {
		if parent, name := path.Split(path.Dir(location[0])); parent == slinky.StateParentDirectory && strings.Contains(name, "_") {
			r.conf.ClusterName = name
		}
	}
	r.conf.CheckPods(settings)
	r.conf.CheckSettings(settings)
	reportOperatorKeys(confmap.SlurmConf, settings)
	r.checkNodes(nodes, settings)
	if r.incomplete {
		return
	}
	r.checkPartitionCount(file)
	checkStaticNodeMemory(file, settings)
	if _, isSet := settings.Map.Get("ReturnToService"); !isSet && len(r.nodeSets) > 0 {
		at.Key("ReturnToService").Warnf(diag.CodeBlocksJobs, "a stopping pod sets its node down, and without ReturnToService=2 the node stays down if the pod restarts on the same Kubernetes node").
			Fixf("set ReturnToService to 2")
	}
	if _, isSet := settings.Map.Get("AccountingStorageHost"); !isSet && r.conf.HasAccounting && r.accounting == nil {
		at.Key("AccountingStorageHost").Warnf(diag.CodeRequired, "slurm.conf names the Service %s even if slurmdbd is external, and the operator does not create it", r.conf.AccountingName()).
			Fixf("set AccountingStorageHost to the external host")
	}
}

// listTopologies returns the names that topology.yaml defines, unless the file may be in another ConfigMap.
func (r *confReader) listTopologies() (facts confmap.Facts) {
	facts.TopologiesKnown = !r.root.get("configFileRefs").isTrue()
	if file := r.root.get("configFiles", "topology.yaml"); file.isTrue() {
		source, ds := tree.Parse("topology.yaml", []byte(file.toString()))
		facts.TopologiesKnown = len(ds) == 0
		facts.Topologies = collections.Map(value{node: &source.Root}.listItems(), func(topology value) string { return topology.get("topology").toString() })
	}
	return facts
}
