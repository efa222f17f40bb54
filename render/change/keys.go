package change

import (
	"strings"
	"sync"
)

// A ruleRow holds the rules for keys or parameters, whose names are separated by spaces.
type ruleRow struct {
	names string
	rules []rule
}

func newRuleRow(names string, rules ...rule) ruleRow { return ruleRow{names, rules} }

var loadKeyRules = sync.OnceValue(func() map[string][]rule {
	table := map[string][]rule{}
	// Each call adds rows under each prefix. The name "." is the prefix itself, and shared runs before each row's rules.
	listKeyRules(func(prefixes string, shared rule, rows ...ruleRow) {
		for _, r := range rows {
			for prefix := range strings.SplitSeq(prefixes, " ") {
				for name := range strings.FieldsSeq(r.names) {
					table[trimWildcards(strings.TrimPrefix(prefix+"."+name, "."))] = append([]rule{shared}, r.rules...)
				}
			}
		}
	})
	return table
})

func (e *edit) applyKeyRules() {
	rules, decided := loadKeyRules()[e.pattern]
	if !decided {
		e.markUnclassified()
	}
	e.applyRules(rules)
}

// listKeyRules lists every key of the block, with the outputs that it affects and a decision for each direction of
// change: can it end a running job, delete data or backups, widen access, or leave access that was meant to be removed?
// "*" represents the name of an entry, and the row of a mapping covers adding, removing and reordering its entries.
func listKeyRules(add func(prefixes string, shared rule, rows ...ruleRow)) {
	const (
		login                         = "loginsets.*."
		machines                      = "partitions.* node_sets.*"
		qos, accounts, users          = "accounting.qos.*", "accounting.accounts.*", "accounting.users.*"
		associations                  = users + ".accounts.*"
		backupEnabled, backupSchedule = "ACCOUNTING_BACKUP_ENABLED", "ACCOUNTING_BACKUP_SCHEDULE"
	)
	var (
		reappliesAccounts = (*edit).addAccountsCandidates
		reschedules       = (*edit).addSchedulingCandidates
		declaration       = (*edit).classifyDeclaration
		podTemplate       = applyIf(addsGrant, widensAccess("the pods gain a privilege, a host path, a service account or a Secret"))
		preemption        = (*edit).classifyPreemption
		changesPolicies   = mayClaimOutputs(allNetworkPolicies)
		loginPodsChange   = withNote("login pods start or stop, and stopping one ends its ssh sessions")
		blocksJobs        = applyIf(isLoweredToZero, classifyAs(NeedsStep, "with a limit of 0, new jobs are rejected or never start, and pending jobs never start",
			Step{"Cancel or move the affected jobs that this lists", "squeue -t pending -o '%i %u %a %q'"}, deployStep))
	)
	add("", noRisk,
		newRuleRow("enabled helm_enabled_overrides", noRisk), // Compare handles a change of the effective value
		newRuleRow("ignore", noRisk),
		newRuleRow("slurm_version image_tag image_registry", (*edit).claimImages), // checkSlurmVersion decides
		newRuleRow("platform.type platform.namespace platform.release_name", claimsOutputs(anyOutput),
			classifyAs(Dangerous, "the values describe another release, which has none of this one's jobs or state", reinstallStep)),
		newRuleRow("platform.storage_class", (*edit).classifyStorageClass),
		newRuleRow("platform.priority_class", claimsOutputs("controller.podSpec", "restapi.podSpec", "accounting.podSpec"), noRisk),
		newRuleRow("pod_templates.workers", claimsOutputs("nodesets.*.slurmd", "nodesets.*.logfile", "nodesets.*.podSpec", "nodesets.*.metadata"), podTemplate),
		newRuleRow("pod_templates.controller", claimsOutputs("controller.slurmctld", "controller.logfile", "controller.podSpec", filesChecksum), podTemplate),
		newRuleRow("pod_templates.restapi", claimsOutputs("restapi.slurmrestd", "restapi.podSpec", "restapi.metadata"), podTemplate),
		newRuleRow("pod_templates.accounting", claimsOutputs("accounting.slurmdbd", "accounting.podSpec", "accounting.metadata"), podTemplate),
		newRuleRow("pod_templates.login", claimsOutputs("loginsets.*.login", "loginsets.*.initconf", "loginsets.*.podSpec", "loginsets.*.metadata", "loginsetDefaults"), podTemplate),
		newRuleRow("pod_templates.control_plane", mayClaimOutputs("controller.*", "restapi.*", "accounting.*", "loginsets.*", "loginsetDefaults"), reappliesAccounts, podTemplate),
		newRuleRow("extra_objects", (*edit).classifyExtraObjects),
		newRuleRow("platform.prometheus_url", claimsOutputs(allScaledObjects), withNote("only the autoscaler changes")),
		newRuleRow("cluster_name", claimsOutputs("clusterName", slurmConf, formatToken("CLUSTER_NAME")), reappliesAccounts,
			classifyAs(Refused, "the operator's webhook rejects a new cluster_name, and slurmctld would not find its saved jobs", reinstallStep)),
		newRuleRow("auth.slurm_key_secret auth.slurm_key_key auth.jwt_key_secret auth.jwt_key_key", (*edit).classifyAuth),
		newRuleRow("identity.sssd_secret identity.sssd_key", claimsOutputs("sssd"), changesPolicies, (*edit).classifyIdentity),
		newRuleRow("image_pull_secrets", claimsOutputs("imagePullSecrets"), reappliesAccounts, noRisk),
		newRuleRow("restapi.replicas", claimsOutputs("restapi.replicas", "restapi.pdb"), noRisk),
		newRuleRow("metrics.enabled", claimsOutputs("controller.metrics", slurmConf), noRisk),
		newRuleRow("kubernetes_version autoscaling.pending_jobs_threshold autoscaling.cooldown_seconds autoscaling.polling_interval_seconds",
			claimsOutputs(allScaledObjects), withNote("only the autoscaler changes")),
		newRuleRow("autoscaling.exporter.image", claimsOutputs(allScaledObjects, "restapi.slurmrestd"), (*edit).claimExporterObjects, withNote("only the autoscaler changes")),
		newRuleRow("topology.type topology.blocks topology.block_sizes", claimsOutputs(slurmConf, filesChecksum, "configFiles.topology.conf"), noRisk),
		newRuleRow("slurm_conf", claimsOutputs(slurmConf), reschedules, setsParameter(slurmConf)),
		newRuleRow("slurmdbd_conf", claimsOutputs(slurmdbdConf, "accounting.extraConf"), setsParameter(slurmdbdConf)),
		newRuleRow("config_files", func(e *edit) { e.claimOutputs("configFiles."+e.owner, filesChecksum) }, (*edit).setsFile),
		newRuleRow("dcgm.enabled", claimsOutputs("vendor", slurmConf), noRisk),
		newRuleRow("dcgm.job_mapping_dir", claimsOutputs("vendor"), noRisk),
		newRuleRow("unmanaged.nodes", claimsOutputs(slurmConf), changesPolicies, (*edit).classifyUnmanagedNodes),
		newRuleRow("site_cidrs", (*edit).classifySiteRanges),
		newRuleRow("unmanaged.partitions", claimsOutputs(slurmConf), (*edit).classifyUnmanagedPartition, setsParameter(slurmConf)),
	)
	add("controller", changesPolicies,
		newRuleRow("external.host external.port", (*edit).classifyExternalController),
		newRuleRow("state_storage_size", (*edit).classifyStateSize),
		newRuleRow("state_claim", (*edit).classifyStateClaim),
		newRuleRow("backups", claimsOutputs("controller.ha", "controller.persistence", slurmConf), noRisk),
		newRuleRow("service", (*edit).classifyControllerService),
		newRuleRow("service_annotations", claimsOutputs("controller.service"), func(e *edit) { e.classifyServiceAnnotation(e.after.Config.Controller.Service) }),
	)
	add("login", changesPolicies,
		newRuleRow("enabled", claimsOutputs(login+"enabled"), loginPodsChange, (*edit).classifySSHExposure),
		newRuleRow("replicas", claimsOutputs(login+"replicas"), loginPodsChange),
		newRuleRow("image", claimsOutputs(login+"login"), noRisk),
		newRuleRow("ssh.service ssh.allowed_cidrs", claimsOutputs(login+"service"), (*edit).classifySSHExposure),
		newRuleRow("ssh.service_annotations", claimsOutputs(login+"service"), func(e *edit) { e.classifyServiceAnnotation(e.after.Config.Login.SSH.Service) }),
		newRuleRow("ssh.node_port", claimsOutputs(login+"service"), noRisk),
		newRuleRow("ssh.sshd_config", claimsOutputs(login+"extraSshdConfig"), (*edit).classifySSHDSetting),
		newRuleRow("ssh.public_keys", claimsOutputs(login+"rootSshAuthorizedKeys"), (*edit).classifyPublicKeys),
	)
	add("preemption", func(e *edit) { e.claimOutputs(slurmConf); e.addAccountsCandidates() },
		newRuleRow("type", setsParameter(slurmConf, "PreemptType")),
		newRuleRow("mode", setsParameter(slurmConf, "PreemptMode")),
		newRuleRow("exempt_time", setsParameter(slurmConf, "PreemptExemptTime")),
	)
	add("scripts", (*edit).claimScriptOutputs, newRuleRow("prolog epilog controller_prolog controller_epilog task_prolog task_epilog", noRisk))
	add("health_check", (*edit).claimHealthCheckOutputs, newRuleRow("script gpu interval_seconds", noRisk))

	// The operator replaces a worker only after its jobs have ended, and unmounting a volume deletes nothing.
	add("storage", (*edit).claimStorageOutputs,
		newRuleRow("home scratch volumes.*.claim volumes.*.nfs.server volumes.*.mount_path", noRisk),
		newRuleRow("volumes volumes.*.secret volumes.*.host_path", (*edit).classifyVolumeSource),
		newRuleRow("volumes.*.config_map volumes.*.empty_dir.medium volumes.*.empty_dir.size_limit", noRisk),
		newRuleRow("volumes.*.sub_path", applyIf(isParentPath, widensAccess("the pods mount a larger part of the volume"))),
		newRuleRow("volumes.*.nfs.path", applyIf(isSet, applyIf(isParentPath, widensAccess("the pods mount a larger part of the export")))),
		newRuleRow("volumes.*.read_only", applyIf(isDisabled, widensAccess("jobs can modify and delete the files on the volume"))),
		newRuleRow("volumes.*.node_sets", applyIf(widensAllowList, widensAccess("more pods mount the volume"))),
	)
	add("fsx_lustre", (*edit).claimStorageOutputs,
		newRuleRow("enabled", applyIf(isDisabled, deletesData("GCO deletes the FSx file system, with the files in /scratch", "Copy the files that you need from /scratch"))),
	)
	add("node_pools.*", noRisk,
		newRuleRow("selector taints", (*edit).claimPoolOutputs, noRisk),
		newRuleRow(". gpu efa limits.cpu limits.memory limits.gpus topology_annotated", noRisk), // these only describe the pool
	)
	add(machines, noRisk,
		newRuleRow("instance_type", applyToNodeSet(claimsOutputs(workerPod), (*edit).classifyInstanceType)),
		newRuleRow("node_pool arch capacity_reservation zone", applyToNodeSet(claimsOutputs(workerPod), noRisk)),
		newRuleRow("capacity_type", applyToNodeSet(claimsOutputs(workerPod), applyIf(changesTo("spot", "any"), withNote("EC2 can reclaim a Spot worker at any time")))),
		newRuleRow("pod_template", applyToNodeSet(claimsOutputs(workerSlurmd, workerPod, "nodesets.$.logfile", "nodesets.$.metadata"), podTemplate)),
		newRuleRow("host_network", applyToNodeSet(claimsOutputs(workerPod), changesPolicies, (*edit).classifyHostNetwork)),
		newRuleRow("cpu memory", applyToNodeSet(claimsOutputs(workerSlurmd), (*edit).classifyNodeRecord)),
		newRuleRow("gpu_type gres", applyToNodeSet(reschedules, (*edit).classifyNodeRecord)),
		newRuleRow("gpus", applyToNodeSet(claimsOutputs(workerSlurmd, workerPod), (*edit).classifyNodeRecord)),
		newRuleRow("weight features", applyToNodeSet((*edit).classifyNodeRecord)),
		newRuleRow("efa_interfaces hugepages", applyToNodeSet(claimsOutputs(workerSlurmd, workerPod), noRisk)),
		newRuleRow("image", applyToNodeSet(claimsOutputs(workerSlurmd), noRisk)),
		newRuleRow("min_nodes", applyToNodeSet(claimsOutputs("nodesets.$.replicas"), (*edit).claimScaledObject, (*edit).classifyMinNodes)),
		newRuleRow("max_nodes", applyToNodeSet(claimsOutputs(slurmConf), (*edit).claimScaledObject, reschedules,
			applyIf(isLowered, withNote("a pending job that needs more than max_nodes nodes never starts"), (*edit).checkNodeTable))),
		newRuleRow("update.max_unavailable", applyToNodeSet(claimsOutputs("nodesets.$.updateStrategy"), noRisk)),
	)
	add("node_sets.*", noRisk, newRuleRow(". enabled", (*edit).classifyPresence))
	add("partitions.*", noRisk, newRuleRow(". enabled node_sets", (*edit).classifyPresence, (*edit).classifyNewMembers))
	add("partitions.*", (*edit).claimPartitionOutputs,
		newRuleRow("default default_time exclusive over_subscribe grace_seconds", noRisk),
		newRuleRow("max_time", setsParameter(slurmConf, "MaxTime")),
		newRuleRow("priority_tier", setsParameter(slurmConf, "PriorityTier")),
		newRuleRow("preempt_mode", setsParameter(slurmConf, "PreemptMode")),
		newRuleRow("qos", setsParameter(slurmConf, "QOS")),
		newRuleRow("allow_accounts", setsParameter(slurmConf, "AllowAccounts")),
		newRuleRow("deny_accounts", setsParameter(slurmConf, "DenyAccounts")),
		newRuleRow("allow_qos", setsParameter(slurmConf, "AllowQos")),
		newRuleRow("deny_qos", setsParameter(slurmConf, "DenyQos")),
		newRuleRow("options", setsParameter(slurmConf)),
	)

	add("accounting", noRisk,
		newRuleRow("enabled slurmdbd.host slurmdbd.port external.host external.port external.database external.username external.password_secret external.password_key",
			(*edit).classifyDatabase),
		newRuleRow("storage_size", (*edit).classifyDatabaseSize),
		newRuleRow("backup.enabled", claimsOutputs(formatToken(backupEnabled), formatToken(backupSchedule)), (*edit).classifyBackup),
		newRuleRow("backup.schedule", claimsOutputs(formatToken(backupSchedule)), (*edit).classifyBackup),
		newRuleRow("backup.retention_days", (*edit).classifyBackup),
		newRuleRow("external_qos external_accounts apply.enabled apply.wait_seconds", reappliesAccounts, mayClaimOutputs(slurmConf), noRisk),
	)
	// classifyDeclaration decides on removing an entry and on absent. Granting a named user or account resources is routine.
	add("accounting.cluster", declaration,
		newRuleRow("features fed_state", noRisk),
		newRuleRow("federation", (*edit).classifyFederation),
	)
	add(qos+" "+accounts+" "+associations, declaration,
		newRuleRow("absent priority grp_jobs_accrue min_prio_threshold", noRisk),
		newRuleRow("grp_jobs grp_submit_jobs grp_tres grp_tres_run_mins max_tres_per_job max_tres_per_node max_wall", blocksJobs),
		newRuleRow("grp_wall grp_tres_mins max_tres_mins_per_job", blocksJobs, applyIf(isLowered, (*edit).classifyBudget)),
	)
	add(accounts+" "+associations, declaration,
		newRuleRow(". fairshare qos default_qos max_jobs_accrue", noRisk),
		newRuleRow("max_jobs max_submit_jobs", blocksJobs),
	)
	add(accounts, declaration,
		newRuleRow("description organization", noRisk),
		newRuleRow("parent", (*edit).classifyParent),
	)
	add(users, declaration,
		newRuleRow("default_account absent", noRisk),
		newRuleRow(". admin_level", (*edit).classifyAdminLevel),
	)
	add(qos, declaration,
		newRuleRow("description grace_seconds usage_threshold min_tres_per_job", noRisk),
		newRuleRow(". preempt preempt_mode", preemption),
		newRuleRow("preempt_exempt_time", (*edit).classifyQOSExemption),
		newRuleRow("usage_factor", (*edit).classifyUsageFactor),
		newRuleRow("flags", applyIf(removesItem("requires_reservation"), widensAccess("jobs can use the QOS outside a reservation")),
			applyIf(addsItem("over_part_qos"), (*edit).classifyBudget), applyIf(removesItem("over_part_qos"), (*edit).classifyBudget)),
		newRuleRow("max_jobs_per_user max_jobs_per_account max_submit_jobs_per_user max_submit_jobs_per_account max_tres_per_user max_tres_per_account", blocksJobs),
	)
	add("licenses.*", declaration,
		newRuleRow(". server server_type description absent", noRisk),
		newRuleRow("count percent_allowed", blocksJobs),
	)
	extent := (*edit).classifyReservationExtent
	add("reservations.*", declaration,
		newRuleRow(". absent", extent),
		newRuleRow("end_time duration", extent, applyToReservation((*edit).classifyReservationEnd)),
		newRuleRow("start_time", extent, applyToReservation((*edit).classifyReservationEnd, (*edit).classifyRecreation)),
		newRuleRow("users accounts", applyToReservation(applyIf(removesItem(), (*edit).classifyReservationAccess))),
		newRuleRow("nodes flags partition node_count core_count features licenses tres burst_buffer", extent, applyToReservation((*edit).classifyRecreation)),
	)
}
