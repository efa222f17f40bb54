package slurmconfig

import (
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/slinky"
)

// findOwnedKeyFix returns the fix for a conf key that the user may not set, or "".
func findOwnedKeyFix(kind confmap.Kind, key string) string {
	if slinky.IsOperatorKey(kind, key) {
		return "remove it: the operator sets it, and another value breaks the cluster"
	}
	if key = strings.ToLower(key); key == "include" {
		return "put the included file's settings here, since the pods have no other file"
	}
	if kind == confmap.SlurmdbdConf {
		switch key {
		case "storagehost", "storageport", "storageloc", "storageuser":
			return "set it under accounting.external"
		case "storagepass":
			return "put the password in a Secret, and name that in accounting.external.password_secret"
		}
		return ""
	}
	switch key {
	case "clustername":
		return "set cluster_name"
	case "slurmctldhost", "slurmctldaddr", "controlmachine", "controladdr", "backupcontroller", "backupaddr":
		return "set controller.backups or controller.external"
	case "metricstype":
		return "set metrics.enabled"
	case "accountingstoragetype", "accountingstoragehost", "accountingstorageport":
		return "set accounting.enabled, or accounting.slurmdbd"
	case "nodename", "nodeset", "downnodes":
		return "declare workers under node_sets, and other nodes under unmanaged.nodes"
	case "partitionname":
		return "declare it under partitions"
	case "prolog", "epilog", "prologslurmctld", "epilogslurmctld":
		return "put the script under scripts"
	case "topologyplugin":
		return "set topology.type"
	}
	return ""
}

// findPartitionOptionFix returns the fix for an option that a typed key of the partition sets, or "".
func findPartitionOptionFix(option string) string {
	switch option = strings.ToLower(option); option {
	case "partitionname":
		return "use the partition's own name"
	case "nodes":
		return "use node_sets"
	case "default", "qos":
		return "use " + option
	case "maxtime", "defaulttime":
		return "use " + strings.TrimSuffix(option, "time") + "_time"
	case "oversubscribe", "shared":
		return "use exclusive or over_subscribe"
	case "prioritytier", "priority":
		return "use priority_tier"
	case "preemptmode":
		return "use preempt_mode"
	case "gracetime":
		return "use grace_seconds"
	case "allowaccounts", "denyaccounts":
		return "use " + strings.TrimSuffix(option, "accounts") + "_accounts"
	case "allowqos", "denyqos":
		return "use " + strings.TrimSuffix(option, "qos") + "_qos"
	}
	return ""
}
