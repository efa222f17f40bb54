package slurmconfig

import (
	"slices"
	"strings"
)

// Sections of docs/limitations.md.
const (
	sectionNotSupported = "Not supported"
	sectionPoolSettings = "Pool settings"
)

// unsupportedFeature is a feature that the block cannot express, with the keys that users try for it.
type unsupportedFeature struct {
	Description string
	Section     string
	// Parents lists the mappings that the keys are tried in, as dotted paths in which * is any name. "." is the block.
	Parents string
	// Keys match in any letter case, with or without "_" and "-".
	Keys string
}

const machineParents = "node_sets.* partitions.*"

var unsupportedFeatures = [...]unsupportedFeature{
	{"node sets as DaemonSets", sectionNotSupported, machineParents, "daemon_set scaling_mode scale_strategy"},
	{"several workers on a machine", sectionNotSupported, machineParents, "oversubscribe_node workers_per_node pods_per_node"},
	{"several instance types in a node set", sectionNotSupported, machineParents, "instance_types"},
	{"SSH to workers", sectionNotSupported, machineParents, "ssh enable_ssh sshd_config"},
	{"other keys of a NodeName line", sectionNotSupported, machineParents, "node_conf node_options"},
	{"other keys of a NodeName line", sectionNotSupported, "node_sets.*", "options extra_conf"},
	{"scheduled worker updates", sectionNotSupported, "node_sets.*.update partitions.*.update", "schedule scheduled_update start_time"},
	{"a limit on the scaling rate", sectionNotSupported, "autoscaling " + machineParents, "resume_rate suspend_rate scale_up_rate scale_down_rate"},
	{"several groups of login pods", sectionNotSupported, ". login", "login_sets login_groups"},
	{"JWKS keys", sectionNotSupported, ". auth", "jwks jwks_keys jwks_secret"},
	{"health checks that run as jobs", sectionNotSupported, ". health_check", "active_check active_checks"},
	{"a time zone for reservations", sectionNotSupported, "reservations.*", "time_zone tz"},
	{"a list of zones", sectionPoolSettings, "node_pools.* " + machineParents, "zones availability_zones"},
	{"placement groups", sectionPoolSettings, "node_pools.* " + machineParents, "placement_group enable_placement"},
	{"a machine's disks", sectionPoolSettings, "node_pools.* " + machineParents, "disk_size disk_size_gb disk_type root_volume additional_disks"},
	{"a machine's image or user data", sectionPoolSettings, "node_pools.* " + machineParents, "ami ami_id custom_ami user_data launch_template"},
	{"subnets and security groups", sectionPoolSettings, "node_pools.* " + machineParents, "subnet subnets subnet_id subnet_ids security_groups"},
}

// findUnsupportedFeature returns the feature that the unknown key at path names, or nil. path starts at the block.
func findUnsupportedFeature(path Path) *unsupportedFeature {
	parent, key := path[:len(path)-1], foldKey(path[len(path)-1])
	for i := range unsupportedFeatures {
		if feature := &unsupportedFeatures[i]; feature.hasParent(parent) && slices.Contains(strings.Fields(foldKey(feature.Keys)), key) {
			return feature
		}
	}
	return nil
}

func (f *unsupportedFeature) hasParent(parent Path) bool {
	for pattern := range strings.FieldsSeq(f.Parents) {
		segments := strings.FieldsFunc(pattern, func(r rune) bool { return r == '.' })
		if slices.EqualFunc(segments, parent, func(segment, key string) bool { return segment == "*" || segment == key }) {
			return true
		}
	}
	return false
}

func (f *unsupportedFeature) formatFix() string {
	return "the block does not support " + f.Description + `, so remove the key and see "` + f.Section + `" in docs/limitations.md`
}

// foldKey returns key in lowercase, without "_" and "-".
func foldKey(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", ""))
}
