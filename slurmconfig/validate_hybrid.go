package slurmconfig

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/internal/scaling"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// listControllerOnlyKeys returns the paths that the chart ignores if the controller is external.
func listControllerOnlyKeys() [][]string {
	return append([][]string{
		{"cluster_name"}, {"controller", "state_storage_size"}, {"controller", "state_claim"}, {"controller", "backups"}, {"controller", "service"}, {"controller", "service_annotations"},
		{"metrics"}, {"autoscaling"}, {"preemption"}, {"topology"}, {"scripts"}, {"health_check"}, {"dcgm"}, {"unmanaged"},
		{"slurm_conf"}, {"config_files"},
	}, listAccountingKeyPaths()...)
}

func (v *validator) validateHybrid() {
	c := v.config
	if c.ExternalController() || c.Accounting.Enabled && c.Accounting.Slurmdbd.Host != "" {
		for _, secret := range [...]KeyValue{{"slurm_key_secret", c.Auth.SlurmKeySecret}, {"jwt_key_secret", c.Auth.JWTKeySecret}} {
			if secret.Value == "" {
				v.At("auth", secret.Key).SkipIfInvalid(v.At("controller", "external"), v.At("accounting", "slurmdbd")).Errorf(CodeRequired,
					"%s is empty, but an external daemon must share its keys with the pods", secret.Key).Fixf("copy the key into a Secret, and set %s to its name", secret.Key)
			}
		}
	}
	if c.ExternalController() {
		v.validateExternalController()
	} else {
		v.validateUnmanaged()
	}
}

func (v *validator) validateExternalController() {
	c, external := v.config, v.At("controller", "external")
	changed := c.encode(true)
	for _, path := range listControllerOnlyKeys() {
		if at := v.At(path...); v.isWritten(at) || findNode(&changed, path) != nil {
			at.SkipIfInvalid(external).Errorf(CodeExternalController, "%s is ignored, because the external controller has its own configuration", Path(path)).
				Fixf("configure it on that controller, and remove the key")
			at.MarkInvalid()
		}
	}
	if c.Controller.External.Port != ControllerPort && !v.cluster.chart().ExternalControllerPort {
		external.Key("port").Warnf(CodeNeedsChart,
			"with chart 1.2, slurmrestd always connects to port %d, and the operator starts no worker without slurmrestd", ControllerPort).
			Fixf("set SlurmctldPort to a range that includes both ports, or use chart 1.3")
	}
	if c.RunsSlurmdbd() {
		v.At("accounting", "enabled").SkipIfInvalid(external, v.At("accounting", "slurmdbd")).Errorf(CodeExternalController,
			"accounting is enabled, but the external controller cannot reach a slurmdbd inside the cluster").
			Fixf("set accounting: {enabled: false}, or set accounting.slurmdbd to the external slurmdbd")
	}
	for i := range v.cluster.NodeSets {
		w := &v.cluster.NodeSets[i]
		if at := v.newNodeSetReporter(w).SkipIfInvalid(external); w.IsAutoscaled() {
			at.Key("min_nodes").SkipIfInvalid(at.Key("max_nodes")).Errorf(CodeExternalController,
				"min_nodes (%d) is below max_nodes, but autoscaling needs metrics that Prometheus does not scrape from an external controller", w.MinNodes).
				Fixf("set min_nodes to %d", w.MaxNodes)
		}
	}
}

func findNode(n *tree.Node, path []string) *tree.Node {
	for _, key := range path {
		n = n.Get(key)
	}
	return n
}

func (v *validator) validateUnmanaged() {
	c, cl := v.config, v.cluster
	if len(c.Unmanaged.Nodes) > 0 && c.Controller.Service == ServiceClusterIP {
		v.At("unmanaged", "nodes").SkipIfInvalid(v.At("controller", "service")).Warnf(CodeBlocksJobs,
			"controller.service is cluster-ip, so unmanaged nodes cannot reach the controller unless your network routes to Kubernetes Services").
			Fixf("set controller.service to internal-load-balancer")
	}
	hasInvalidSizes := len(c.Unmanaged.Partitions) > 0 && v.hasInvalidNodeSets("min_nodes", "max_nodes")
	for _, partition := range c.Unmanaged.Partitions {
		nodes, _ := partition.Options.Get("Nodes")
		for name := range strings.SplitSeq(strings.Join(nodes, ","), ",") {
			if set, isSet := cl.setIndex[name]; isSet && cl.NodeSets[set].hasVariableSize() || strings.EqualFold(name, "ALL") && cl.autoscales() {
				v.At("unmanaged", "partitions", partition.Name, findKeyAsWritten(partition.Options, "Nodes")).SkipIf(hasInvalidSizes).Errorf(CodeBlocksJobs,
					"%s includes autoscaled workers, but no autoscaler reads this partition, so its jobs can wait indefinitely", quote(name)).
					Fixf("list only unmanaged nodes and fixed-size node sets")
			}
		}
	}
	if c.Unmanaged.nodeCount() > confmap.MaxNodes {
		return // validateMaxNodeCount reports it
	}
	for _, node := range c.Unmanaged.Nodes {
		at := v.At("unmanaged", "nodes", node.Name)
		if at.HasErrorAtOrAbove() {
			continue
		}
		if _, hasTopology := node.Options.Get("Topology"); !hasTopology && c.Topology.Type == TopologyTree {
			at.SkipIfInvalid(at, v.At("topology")).Errorf(CodeTopologyNotAnnotated,
				"topology.type is tree, so Slurm rejects jobs on %s, which has no Topology", node.Name).Fixf("add Topology: %s:%s:<switch>", topologyName, rootSwitch)
		}
		hosts, _ := confmap.Hosts(node.Name)
		for host := range hosts {
			if cl.isReservedNodeName(host) {
				at.Errorf(CodeReservedName, "%s is the name of a node set, a worker or a placeholder node", quote(host)).Fixf("choose another name")
				break
			}
		}
		for _, key := range [...]string{"Features", "Feature"} {
			values, _ := node.Options.Get(key)
			for feature := range strings.SplitSeq(strings.Join(values, ","), ",") {
				if _, isSet := cl.setIndex[feature]; isSet {
					reportFeatureConflict(at.Key(findKeyAsWritten(node.Options, key)), feature)
				}
			}
		}
	}
}

func (cl *Cluster) isReservedNodeName(name string) bool {
	_, isSet := cl.setIndex[name]
	prefix := strings.TrimRight(name, format.Digits)
	return isSet || prefix != name && slices.ContainsFunc([]string{"-", scaling.PlaceholderSuffix}, func(separator string) bool {
		set, hasSeparator := strings.CutSuffix(prefix, separator)
		_, known := cl.setIndex[set]
		return hasSeparator && known
	})
}
