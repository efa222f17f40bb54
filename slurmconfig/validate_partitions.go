package slurmconfig

import (
	"reflect"

	"github.com/gco-io/gcoslurm/confmap"
)

func (v *validator) validatePartitions() {
	c := v.config
	for i := range c.Partitions {
		v.validatePartition(&c.Partitions[i])
	}
	for _, q := range v.cluster.Partitions {
		if len(q.Options) > 0 {
			v.validatePartitionOptions(q)
		}
	}
	var defaults []string
	hasInvalidInput := v.At("partitions").HasErrorAtOrAbove()
	for i := range c.Partitions {
		p := &c.Partitions[i]
		if p.Enabled && p.Default {
			defaults = append(defaults, p.Name)
		}
		if v.HasInvalidPaths() {
			at := v.At("partitions", p.Name)
			hasInvalidInput = hasInvalidInput || at.Key("default").HasOverlappingError() || at.Key("enabled").HasOverlappingError()
		}
	}
	switch at := v.At("partitions").IgnoreChildErrors(); {
	case hasInvalidInput:
	case len(v.cluster.Partitions) == 0:
		at.ErrorIfEnabledf(CodeDefaultPartition, "no partition is enabled, so no job can run").Fixf("enable a partition")
	case len(defaults) == 0 && !c.ExternalController() && !v.At("controller", "external").HasOverlappingError():
		at.Errorf(CodeDefaultPartition, "no enabled partition is the default, so Slurm rejects a job that specifies no partition").
			Fixf("set default: true on one, such as %s", v.cluster.Partitions[0].Name)
	case len(defaults) > 1 && defaults[0] == builtInCPU && !v.isWritten(v.At("partitions", builtInCPU, "default")):
		at.Errorf(CodeDefaultPartition, "only one partition can be the default, but %s and the built-in cpu partition are", formatNames(defaults[1:])).
			Fixf("add cpu: {default: false} or cpu: {enabled: false}")
	case len(defaults) > 1:
		at.Errorf(CodeDefaultPartition, "only one partition can be the default, but %s are", formatNames(defaults)).Fixf("keep default: true on one")
	}
}

func (v *validator) validatePartition(p *Partition) {
	at := v.At("partitions", p.Name)
	v.checkReservedName(p.Name, at)
	if v.origins == nil {
		isZero := reflect.ValueOf(&p.Machine).Elem().IsZero()
		if p.IsShortForm() && isZero {
			at.Errorf(CodeConflict, "partition %s has neither NodeSets nor a Machine", p.Name).Fixf("start from NewPartition")
		} else if !p.IsShortForm() && !isZero && !reflect.DeepEqual(p.Machine, NewPartition(p.Name).Machine) {
			at.Errorf(CodeConflict, "partition %s has both NodeSets and a modified Machine", p.Name).Fixf("move the Machine to a node set, and set this one to Machine{}")
		}
	}
	v.checkAmbiguousTime(p.MaxTime, at.Key("max_time"))
	if p.DefaultTime != "" {
		at := at.Key("default_time").SkipIfInvalid(at.Key("max_time"))
		maxTime, _ := confmap.ParseTime(string(p.MaxTime))
		switch defaultTime, _ := confmap.ParseTime(string(p.DefaultTime)); {
		case defaultTime == 0:
			at.Errorf(CodeBlocksJobs, "default_time is 0, so Slurm rejects every job that specifies no time limit").Fixf("raise or remove default_time")
		case defaultTime > maxTime:
			at.Errorf(CodeConflict, "default_time (%s) is above max_time (%s), so Slurm ignores it", p.DefaultTime, p.MaxTime).Fixf("lower default_time")
		}
		v.checkAmbiguousTime(p.DefaultTime, at)
	}
	if p.Exclusive && p.OverSubscribe != "" {
		at.Key("over_subscribe").SkipIfInvalid(at.Key("exclusive")).Errorf(CodeConflict,
			"over_subscribe is %s, but the partition is exclusive", p.OverSubscribe).Fixf("set exclusive: false, or remove over_subscribe")
	}
	if p.GraceSeconds > 0 && !v.config.mayPreempt() {
		at.Key("grace_seconds").SkipIfInvalid(v.At("preemption")).Warnf(CodeNoEffect, "grace_seconds is %d, but preemption is disabled", p.GraceSeconds).
			Fixf("configure preemption, or remove grace_seconds")
	}
}
