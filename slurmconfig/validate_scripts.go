package slurmconfig

import (
	"strings"
)

func (v *validator) validateScripts() {
	c, at := v.config, v.At("scripts")
	for _, group := range c.Scripts.listGroups() {
		for _, script := range group.scripts {
			// All scripts share one directory, under their group's prefix.
			if script.Key == dcgmScript || strings.HasPrefix(script.Key, "slurmctld-") {
				at.Key(group.key).Key(script.Key).Errorf(CodeReservedName, "the chart uses the name %s for another script", script.Key).Fixf("choose another name")
			}
		}
	}
	if !v.cluster.hasGPUs {
		if c.HealthCheck.GPU {
			v.At("health_check", "gpu").SkipIfInvalid(v.At("partitions"), v.At("node_sets")).Warnf(CodeNoEffect,
				"health_check.gpu is true, but no enabled worker has GPUs").Fixf("remove health_check.gpu")
		}
		if c.DCGM.Enabled {
			v.At("dcgm", "enabled").SkipIfInvalid(v.At("partitions"), v.At("node_sets")).Warnf(CodeNoEffect, "dcgm is enabled, but no enabled worker has GPUs").
				Fixf("remove dcgm")
		}
	}
}
