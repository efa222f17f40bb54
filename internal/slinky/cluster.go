// Package slinky models what the Slinky operator and its images do with a
// release: the conf files that result, and the settings that fail in its pods.
// Blocks and plain chart values are both checked through it.
package slinky

import (
	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/diag"
)

// The ports and the MaxNodeCount that the operator writes.
const (
	ControllerPort      = 6817
	SlurmdPort          = 6818
	SlurmdbdPort        = 6819
	DefaultMaxNodeCount = 1024
)

// Release identifies a Helm release. Name is the chart's fullname, which starts each object's name.
type Release struct{ Name, Namespace string }

// ControllerName returns the name of the controller's StatefulSet and Service.
func (r Release) ControllerName() string { return r.Name + "-controller" }

// AccountingName returns the name of slurmdbd's StatefulSet and Service.
func (r Release) AccountingName() string { return r.Name + "-accounting" }

// Cluster is the input of the operator.
type Cluster struct {
	Release
	Chart       *compat.Chart
	Slurm       *compat.Slurm
	ClusterName string
	BackupCount int

	HasMetrics, HasAccounting bool
	Database                  Database

	NodeSets []NodeSet
	// NodeSetPartitions are the partition lines that the operator writes, and Partitions those that the chart writes.
	NodeSetPartitions, Partitions []confmap.Line
	// ExtraConf and SlurmdbdExtraConf follow the operator's settings.
	ExtraConf, SlurmdbdExtraConf []confmap.Line
	// Files are the user's files beside slurm.conf.
	Files []File
	// CgroupDefaults precede the user's cgroup.conf, except for the keys that it sets.
	CgroupDefaults confmap.Line
	// WrappedScript names a Lua file that a generated script loads, so it may omit entry points.
	WrappedScript string
	Scripts       Scripts

	// WorkerMountPaths are the paths at which any worker mounts a volume.
	WorkerMountPaths     []string
	HasDefaultLoginImage bool
}

// Database is how slurmdbd reaches its database.
type Database struct {
	Host, User, Name string
	Port             int
}

// NodeSet is a group of identical workers.
type NodeSet struct {
	Name                  string
	Cores, GPUs, MaxNodes int
	// HostGPUs is the GPU count of the instance type, if known.
	HostGPUs       int
	HasCustomImage bool
	// HasUnknownHost is set if the workers register the sockets and devices of a machine that the input does not describe.
	HasUnknownHost bool
	// GRESNames lists the generic resources other than GPUs.
	GRESNames []string
}

// File is a file name and its content.
type File struct {
	Name, Text string
	// Start is the position of Text in the input, if that has it line by line. See [tree.Source.TextStart].
	Start diag.Position
}

// Scripts holds script names without the prefix that the chart adds.
type Scripts struct{ Prolog, Epilog, ControllerProlog, ControllerEpilog []string }

// findDefaultImageSet returns the name of a node set with at least minGPUs that runs the default image, or "".
func (c *Cluster) findDefaultImageSet(minGPUs int) string {
	for _, set := range c.NodeSets {
		if !set.HasCustomImage && set.GPUs >= minGPUs {
			return set.Name
		}
	}
	return ""
}

func (c *Cluster) hasGPUs() bool {
	for _, set := range c.NodeSets {
		if set.GPUs > 0 {
			return true
		}
	}
	return false
}

func (c *Cluster) lookupFile(name string) (text string, ok bool) {
	for _, file := range c.Files {
		if file.Name == name {
			return file.Text, true
		}
	}
	return "", false
}
