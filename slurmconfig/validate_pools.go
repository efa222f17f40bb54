package slurmconfig

import (
	"slices"
)

func (v *validator) validatePools() {
	for i := range v.config.NodePools {
		if p := &v.config.NodePools[i]; len(p.Selector) == 0 && v.config.Platform.IsGCO() {
			v.At("node_pools", p.Name, "selector").SkipIfInvalid(v.At("node_pools", p.Name)).Errorf(CodeRequired, "pool %s has no selector", p.Name).
				Fixf("add the node labels that select it, such as selector: {%s: %s}", NodePoolLabel, p.Name)
		} else if p.isBuiltIn() {
			v.validateBuiltInTaints(p)
		}
	}
}

func (v *validator) validateBuiltInTaints(p *NodePool) {
	for _, required := range listBuiltInTaints(p.Name) {
		if !slices.ContainsFunc(p.Taints, func(t Taint) bool { key, _, _ := t.Split(); return key == string(required) }) {
			v.At("node_pools", p.Name, "taints").Warnf(CodePoolMismatch,
				"taints replaces the default list and omits %s, which GCO's nodes have, so the workers would stay pending", required).Fixf("add %s to taints", required)
			return
		}
	}
}
