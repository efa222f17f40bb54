package render_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

func TestWorkersTolerateTheirLocalZone(t *testing.T) {
	for zone, expected := range map[string]bool{"us-east-1-bos-1a": true, "us-gov-west-1-lax-1a": true, "us-east-1a": false, "us-gov-west-1a": false} {
		pod := renderBlock(t, slurmconfig.Environment{}, []byte("partitions: {cpu: {zone: "+zone+"}}")).NodeSets()[0].Pod
		if slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool { return t.Key == "gco.aws/local-zone" && t.Value == zone }) != expected {
			t.Errorf("%s: the tolerations are %v", zone, pod.Tolerations)
		}
	}
}

func TestNodeSetsOfOnePoolKeepTheirOwnTolerations(t *testing.T) {
	for taintCount := range 8 {
		block := "node_pools: {cpu: {taints: [" + formatItems("t%d", taintCount) + "]}}\n" +
			"partitions: {cpu: {zone: us-west-2-lax-1a}, other: {zone: us-west-2-den-1a}, gpu: {enabled: false}}"
		for _, set := range renderBlock(t, slurmconfig.Environment{}, []byte(block)).NodeSets() {
			tolerations, zone := set.Pod.Tolerations, set.Pod.NodeSelector[corev1.LabelTopologyZone]
			if len(tolerations) != taintCount+1 || tolerations[taintCount].Value != zone {
				t.Errorf("node set %s is in %s, and its tolerations are %v", set.Name, zone, tolerations)
			}
		}
	}
}

func TestEFAWorkersShareZoneAndKeepTheirMemoryLockLimit(t *testing.T) {
	for keys, expectsAffinity := range map[string]bool{"": true, "zone: us-east-1a": false, "max_nodes: 1": false} {
		out := renderBlock(t, slurmconfig.Environment{}, []byte("partitions: {gpu: {enabled: false}, gpu-efa: {enabled: true, "+keys+"}}"))
		if affinity := out.NodeSets()[1].Pod.Affinity; (affinity != nil) != expectsAffinity || out.NodeSets()[0].Pod.Affinity != nil {
			t.Errorf("%q: the affinity is %v", keys, affinity)
		}
		if !strings.Contains(out.Cluster.SlurmConf(), "\nPropagateResourceLimitsExcept=MEMLOCK\n") {
			t.Errorf("%q: jobs inherit the MEMLOCK limit", keys)
		}
	}
}
