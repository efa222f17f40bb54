package change

import (
	"strings"
	"sync"
)

var loadParameterRules = sync.OnceValue(func() map[string][]rule {
	table := map[string][]rule{}
	listParameterRules(func(files, scope string, rows ...ruleRow) {
		for _, r := range rows {
			for file := range strings.FieldsSeq(files) {
				for name := range strings.FieldsSeq(r.names) {
					table[formatParameterKey(file, scope, name)] = r.rules
				}
			}
		}
	})
	return table
})

func formatParameterKey(file, scope, name string) string {
	return file + " " + scope + " " + strings.ToLower(name)
}

// listParameterRules lists every parameter of confmap's catalog that has an effect, with a decision for each direction of
// change, as listKeyRules does for keys. A parameter that only applies to jobs or steps that start later has no risk.
func listParameterRules(add func(files, scope string, rows ...ruleRow)) {
	// The block rejects these parameters, so only a key with its own decision can change them.
	decidedByKey := noRisk
	var (
		preemption        = (*edit).classifyPreemption
		changesAuth       = applyIf(isChanged, widensAccess("the authentication of requests changes"))
		removesIsolation  = widensAccess("jobs are no longer confined, so they can use the memory, devices or files of other jobs")
		widensPartition   = widensAccess("more users can submit to the partition")
		resetsUsage       = classifyAs(Dangerous, "Slurm resets the recorded usage behind fair share and budgets", Step{"Save the output of this", "sshare -al"}, deployStep)
		changesNodeLayout = endsJobs("Slurm aborts the jobs on a node whose sockets, cores or generic resources change")
	)
	add("slurm.conf slurmdbd.conf", "global",
		newRuleRow("AuthType AuthAltTypes SlurmUser", decidedByKey),
		newRuleRow("AuthAltParameters", applyIf(addsItem("jwks", "userclaimfield"), widensAccess("Slurm accepts the tokens of another issuer or claim")),
			applyIf(removesItem("disable_token_creation", "max_token_lifespan"), widensAccess("the restriction on creating tokens is changed or removed"))),
		newRuleRow("CommunicationParameters", applyIf(removesItem("block_null_hash", "disable_http"), widensAccess("the daemons accept requests that they rejected"))),
		newRuleRow("PrivateData", applyIf(removesItem(), widensAccess("users can see data of other users that was private"))),
		newRuleRow("TLSType", applyIf(reverseCondition(changesTo("tls/s2n", "s2n")), widensAccess("the traffic between daemons is no longer encrypted"))),
		newRuleRow("AuthInfo DebugFlags HashPlugin LogTimeFormat MessageTimeout PluginDir SerializerParameters SerializerPlugins TCPTimeout TLSParameters TrackWCKey", noRisk),
	)
	add("slurm.conf", "global",
		newRuleRow(`AccountingStorageHost AccountingStoragePort AccountingStorageType BackupAddr BackupController ClusterName ControlAddr
			ControlMachine CredType DownNodes Epilog EpilogSlurmctld MetricsType NodeName NodeSet PartitionName Prolog PrologSlurmctld
			SlurmctldAddr SlurmctldHost SlurmctldLogFile SlurmctldPort SlurmdLogFile SlurmdPort SlurmdSpoolDir SlurmdUser SlurmSchedLogFile
			StateSaveLocation TopologyPlugin`, decidedByKey),

		// Running jobs.
		newRuleRow("InactiveLimit", applyIf(withDefault("0", isOptionalLimitLowered), endsJobs("Slurm ends the interactive jobs whose srun or salloc has not responded for InactiveLimit"))),
		newRuleRow("MaxJobCount", applyIf(withDefault(defaultMaxJobCount, isLowered), (*edit).classifyMaxJobCount)),
		newRuleRow("MaxNodeCount", applyIf(isLowered, (*edit).checkNodeTable)),
		newRuleRow("OverTimeLimit", (*edit).classifyOverTimeLimit),
		newRuleRow("PreemptType PreemptMode", preemption),
		newRuleRow("PreemptExemptTime", applyIf(shortensExemption, (*edit).classifyPreemptionExemption)),
		newRuleRow("PreemptParameters", applyIf(removesItem("min_exempt_priority"), (*edit).classifyPreemptionExemption), applyIf(addsItem("reclaim_licenses"), (*edit).classifyPreemptionExemption)),
		newRuleRow("RequeueExit RequeueExitHold", applyIf(addsItem(), endsJobs("Slurm requeues a running batch job that exits with one of the new codes"))),
		newRuleRow("ResvOverRun", applyIf(withDefault("0", isLowered), endsJobs("Slurm ends the running jobs whose reservation ended more than ResvOverRun ago"))),
		newRuleRow("SlurmdTimeout", applyIf(withDefault("300", isOptionalLimitLowered), endsJobs("Slurm ends the jobs on a worker that has not responded for SlurmdTimeout"))),

		// Data. checkEnforcement decides on the other flags of AccountingStorageEnforce.
		newRuleRow("AccountingStorageEnforce", applyIf(addsItem("nojobs", "nosteps"), deletesData("jobs or steps are no longer recorded in the database", "Confirm that you do not need their history"))),
		newRuleRow("PriorityUsageResetPeriod", applyIf(withDefault("none", reverseCondition(changesTo("none"))), resetsUsage), applyIf(changesTo("now"), resetsUsage)),

		// Access.
		newRuleRow("AccountingStorageExternalHost", applyIf(addsItem(), widensAccess("the cluster registers with another slurmdbd, whose users can see it and submit to it"))),
		newRuleRow("DisableRootJobs", applyIf(isDisabled, widensAccess("root can run jobs"))),
		newRuleRow("MCSPlugin", applyIf(withDefault("mcs/none", func(t transition) bool { return t.from != "mcs/none" && isChanged(t) }), widensAccess("the security labels that separate users change"))),
		newRuleRow("MCSParameters", applyIf(isReplaced, widensAccess("the security labels that separate users change"))),
		newRuleRow("MetricsAuthUsers", applyIf(widensAllowList, widensAccess("more users can read the metrics"))),
		newRuleRow("MetricsParameters", (*edit).classifyMetricsPrivacy),
		newRuleRow("NamespaceType JobContainerType", applyIf(removesItem("linux", "tmpfs"), removesIsolation)),
		newRuleRow("ProctrackType", applyIf(removesItem("cgroup"), removesIsolation)),
		newRuleRow("TaskPlugin", applyIf(removesItem("cgroup"), removesIsolation)),
		newRuleRow("SelectTypeParameters", applyIf(stopsTrackingMemory, removesIsolation)),
		newRuleRow("SlurmctldHttpAuthParameters SlurmdHttpAuthParameters SlurmrestdHttpAuthParameters", changesAuth),
		newRuleRow("SlurmctldParameters", applyIf(addsItem("allow_user_triggers"), widensAccess("every user can set triggers, which run programs on the controller"))),
		newRuleRow("UsePAM", applyIf(isDisabled, widensAccess("PAM no longer restricts jobs on the workers"))),
		newRuleRow("ReconfigFlags", applyIf(addsItem("keeppartinfo"), classifyAs(NeedsStep, "Slurm keeps the old partition settings when it reconfigures, including access lists that later edits narrow",
			deployStep, Step{Text: "Apply each later edit of a partition with scontrol update too"}))),

		newRuleRow(`AccountingStorageBackupHost AccountingStorageParameters AccountingStoragePass AccountingStorageTRES AccountingStoreFlags
			AcctGatherEnergyType AcctGatherFilesystemType AcctGatherInfinibandType AcctGatherInterconnectType AcctGatherNodeFreq
			AcctGatherProfileType AllowSpecResourcesUsage BatchStartTimeout BcastExclude BcastParameters BurstBufferType CertgenParameters
			CertgenType CertmgrParameters CertmgrType CliFilterParameters CliFilterPlugins CompleteWait CpuFreqDef CpuFreqGovernors CryptoType
			DataParserParameters DefCPUPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode DefRuntimePlugin DefSegmentSize DependencyParameters
			EioTimeout EnforcePartLimits EpilogMsgTime EpilogTimeout FairShareDampeningFactor FederationParameters FirstJobId GpuFreqDef
			GresTypes GroupUpdateForce GroupUpdateTime HealthCheckInterval HealthCheckNodeState HealthCheckProgram HealthCheckTimeout
			HttpParserType InteractiveStepOptions JobAcctGatherFrequency JobAcctGatherParams JobAcctGatherType JobCompHost JobCompLoc
			JobCompParams JobCompPass JobCompPassScript JobCompPort JobCompType JobCompUser JobFileAppend JobRequeue JobSubmitPlugins
			KeepAliveTime KillOnBadExit KillWait LaunchParameters LicenseParameters Licenses MailDomain MailProg MaxArraySize MaxBatchRequeue
			MaxDBDMsgs MaxJobId MaxMemPerCPU MaxMemPerNode MaxStepCount MaxTasksPerNode MinJobAge MpiDefault MpiParams NodeFeaturesPlugins
			PlugStackConfig PowerAction PrEpParameters PrEpPlugins PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall PriorityFlags
			PriorityMaxAge PriorityParameters PrioritySiteFactorParameters PrioritySiteFactorPlugin PriorityType PriorityWeightAge
			PriorityWeightAssoc PriorityWeightFairshare PriorityWeightJobSize PriorityWeightPartition PriorityWeightQOS PriorityWeightTRES
			PrologEpilogTimeout PrologFlags PrologTimeout PropagatePrioProcess PropagateResourceLimits PropagateResourceLimitsExcept
			RebootProgram RelayIODefaultEnabled RelayIOParameters RelayIOPlugin ResumeFailProgram ResumeProgram ResumeRate ResumeTimeout
			ResvEpilog ResvProlog ReturnToService RoutePlugin SbcastParameters SchedulerParameters SchedulerTimeSlice SchedulerType
			ScronParameters SelectType SlurmctldDebug SlurmctldPidFile SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldSyslogDebug
			SlurmctldTimeout SlurmdDebug SlurmdParameters SlurmdPidFile SlurmdSyslogDebug SlurmrestdParameters SlurmSchedLogLevel
			SlurmstepdParameters SrunEpilog SrunPortRange SrunProlog SuspendExcNodes SuspendExcParts SuspendExcStates SuspendProgram
			SuspendRate SuspendTime SuspendTimeout SwitchParameters SwitchType TaskEpilog TaskPluginParam TaskProlog TmpFS TopologyParam
			TreeWidth UnkillableStepProgram UnkillableStepTimeout UrlParserType VSizeFactor WaitTime X11Parameters`, noRisk),
	)
	add("slurm.conf", "PartitionName",
		newRuleRow("AllocNodes AllowAccounts AllowGroups AllowQos", applyIf(widensAllowList, widensPartition)),
		newRuleRow("DenyAccounts DenyQos", applyIf(removesItem(), widensPartition)),
		newRuleRow("DisableRootJobs ReqResv RootOnly", applyIf(isDisabled, widensPartition)),
		newRuleRow("Exclusive", applyIf(reverseCondition(changesTo("user")), widensAccess("jobs of different users can share a node"))),
		newRuleRow("ExclusiveUser", applyIf(isDisabled, widensAccess("jobs of different users can share a node"))),
		newRuleRow("MaxTime", applyIf(isLowered, withNote("a pending job whose time limit exceeds the new maximum never starts"))),
		newRuleRow("Nodes", (*edit).classifyNewMembers),
		newRuleRow("OverTimeLimit", (*edit).classifyOverTimeLimit),
		newRuleRow("PreemptMode Priority PriorityTier", preemption),
		newRuleRow("SelectTypeParameters", applyIf(withDefault("memory", stopsTrackingMemory), removesIsolation)),
		newRuleRow("QOS", (*edit).classifyPartitionQOS),
		newRuleRow("State", applyIf(changesTo("down", "inactive"), withNote("the partition's pending jobs do not start"))),
		newRuleRow(`Alternate CpuBind Default DefaultTime DefCPUPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode DefSegmentSize ExclusiveTopo GraceTime
			Hidden LLN MaxCPUsPerNode MaxCPUsPerSocket MaxMemPerCPU MaxMemPerNode MaxNodes MinNodes OverSubscribe PowerDownOnIdle
			PriorityJobFactor ResumeTimeout Shared SuspendTime SuspendTimeout Topology TRESBillingWeights`, noRisk),
	)
	add("slurm.conf", "NodeName",
		newRuleRow("Boards CoresPerSocket CPUs Procs Sockets SocketsPerBoard ThreadsPerCore", changesNodeLayout),
		newRuleRow("Gres GresConf", applyIf(removesItem(), changesNodeLayout)),
		newRuleRow("NodeAddr NodeHostname Port", endsJobs("Slurm ends the node's jobs after SlurmdTimeout, unless its slurmd responds at the new address")),
		newRuleRow("State", applyIf(changesTo("down"), endsJobs("Slurm ends the jobs on a node that is DOWN"))),
		newRuleRow(`BcastAddr CoreSpecCount CpuBind CPUSpecList Feature Features HRES MaxDrainedTRES MemSpecLimit Parameters RealMemory Reason
			RestrictedCoresPerGPU SuspendTime TmpDisk Topology TRESWeights Weight`, noRisk),
	)
	add("slurm.conf", "NodeSet", newRuleRow("Feature Nodes", decidedByKey))
	add("slurm.conf", "DownNodes", newRuleRow("Reason State", decidedByKey))
	add("slurm.conf", "PowerAction", newRuleRow("Location Program", noRisk))

	add("slurmdbd.conf", "global",
		newRuleRow("DbdHost DbdPort LogFile PidFile StorageHost StorageLoc StoragePass StoragePassScript StoragePort StorageType StorageUser", decidedByKey),
		newRuleRow(`JobPurge StepPurge PurgeEventAfter PurgeEventMonths PurgeJobAfter PurgeJobEnvAfter PurgeJobMonths PurgeJobScriptAfter
			PurgeResvAfter PurgeStepAfter PurgeStepMonths PurgeSuspendAfter PurgeSuspendMonths PurgeTXNAfter PurgeTXNMonths PurgeUsageAfter
			PurgeUsageMonths`, (*edit).classifyRetention),
		newRuleRow("ArchiveEvents", newArchiveRule("PurgeEventAfter")),
		newRuleRow("ArchiveJobEnv", newArchiveRule("PurgeJobEnvAfter")),
		newRuleRow("ArchiveJobs", newArchiveRule("PurgeJobAfter")),
		newRuleRow("ArchiveJobScript", newArchiveRule("PurgeJobScriptAfter")),
		newRuleRow("ArchiveResvs", newArchiveRule("PurgeResvAfter")),
		newRuleRow("ArchiveSteps", newArchiveRule("PurgeStepAfter")),
		newRuleRow("ArchiveSuspend", newArchiveRule("PurgeSuspendAfter")),
		newRuleRow("ArchiveTXN", newArchiveRule("PurgeTXNAfter")),
		newRuleRow("ArchiveUsage", newArchiveRule("PurgeUsageAfter")),
		newRuleRow("ArchiveScript", applyIf(isReplaced, deletesData("the script no longer archives the purged records", "Confirm that the records are archived in another way"))),
		newRuleRow("HttpAuthParameters", changesAuth),
		newRuleRow("DisableArchiveCommands DisableCoordDBD", applyIf(isDisabled, widensAccess("slurmdbd accepts administrative commands that it rejected"))),
		newRuleRow(`AllowNoDefAcct AllResourcesAbsolute ArchiveDir CommitDelay DbdAddr DbdBackupHost DebugLevel DebugLevelSyslog DefaultQOS
			DisableArchiveAnalyze DisableRollups MaxPurgeLimit MaxQueryTimeRange Parameters StorageBackupHost StorageParameters
			TrackSlurmctldDown`, noRisk),
	)
	add("cgroup.conf", "global",
		newRuleRow("CgroupPlugin", applyIf(changesTo("disabled"), removesIsolation)),
		newRuleRow("ConstrainCores ConstrainDeviceMemory ConstrainDevices ConstrainRAMSpace ConstrainSwapSpace", applyIf(isDisabled, removesIsolation)),
		newRuleRow(`AllowedRAMSpace AllowedSwapSpace CgroupJobIdPaths CgroupMountpoint CgroupSlice EnableControllers EnableExtraControllers
			IgnoreSystemd IgnoreSystemdOnFailure MaxRAMPercent MaxSwapPercent MemorySwappiness MinRAMSpace SignalChildrenProcesses
			SystemdTimeout`, noRisk),
	)
	// gres.conf must agree with each node's Gres, whose decision applies.
	add("gres.conf", "global", newRuleRow("AutoDetect Name NodeName", noRisk))
	add("gres.conf", "Name", newRuleRow("AutoDetect ChunkOrder ChunkSizes Cores Count CPUs DmemRegion File Files Flags Link Links MultipleFiles Name Type UUID", noRisk))
	add("topology.conf", "global", newRuleRow("BlockName BlockSizes RingName SwitchName", decidedByKey))
	add("topology.conf", "SwitchName", newRuleRow("LinkSpeed Nodes Switches", decidedByKey))
	add("topology.conf", "BlockName", newRuleRow("Nodes", decidedByKey))
	add("topology.conf", "RingName", newRuleRow("Nodes", decidedByKey))

	// The files of plugins.
	add("acct_gather.conf", "global", newRuleRow(`EnergyIPMIAssumeBmcOwner EnergyIPMIAuthenticationType EnergyIPMIBridgeSensors EnergyIPMICalcAdjustment EnergyIPMICipherSuiteId
			EnergyIPMIDisableAutoProbe EnergyIPMIDiscreteReading EnergyIPMIDriverAddress EnergyIPMIDriverDevice EnergyIPMIDriverType
			EnergyIPMIEntitySensorNames EnergyIPMIFrequency EnergyIPMIIgnoreNonInterpretableSensors EnergyIPMIIgnoreScanningDisabled
			EnergyIPMIInterpretOemData EnergyIPMIk_g EnergyIPMIk_g_len EnergyIPMIPassword EnergyIPMIPowerSensors EnergyIPMIPrivilegeLevel
			EnergyIPMIProtocolVersion EnergyIPMIRegisterSpacing EnergyIPMIRereadSdrCache EnergyIPMIRetransmissionTimeout
			EnergyIPMISessionTimeout EnergyIPMISharedSensors EnergyIPMITimeout EnergyIPMIUsername EnergyIPMIVariable EnergyIPMIWorkaroundFlags
			EnergyXCCFake InfinibandOFEDPort InterconnectOFEDPort ProfileHDF5Default ProfileHDF5Dir ProfileInfluxDBDatabase
			ProfileInfluxDBDefault ProfileInfluxDBExtraTags ProfileInfluxDBFlags ProfileInfluxDBFrequency ProfileInfluxDBHost
			ProfileInfluxDBPass ProfileInfluxDBRTPolicy ProfileInfluxDBTimeout ProfileInfluxDBUser SysfsInterfaces`, noRisk))
	add("burst_buffer.conf", "global",
		newRuleRow("AllowUsers", applyIf(widensAllowList, widensAccess("more users can use burst buffers"))),
		newRuleRow("DenyUsers", applyIf(removesItem(), widensAccess("more users can use burst buffers"))),
		newRuleRow("Flags", applyIf(removesItem("privatedata"), widensAccess("users can see the burst buffers of other users"))),
		newRuleRow(`CreateBuffer DefaultPool DestroyBuffer Directive GetSysState GetSysStatus Granularity OtherTimeout PollInterval Pools
			StageInTimeout StageOutTimeout StartStageIn StartStageOut StopStageIn StopStageOut ValidateTimeout`, noRisk),
	)
	add("helpers.conf", "global",
		newRuleRow("AllowUserBoot", applyIf(widensAllowList, widensAccess("more users can reboot nodes"))),
		newRuleRow("BootTime ExecTime Feature MutuallyExclusive NodeName", noRisk),
	)
	add("helpers.conf", "NodeName", newRuleRow("Feature Flags Helper", noRisk))
	add("job_container.conf", "global", newRuleRow("AutoBasePath BasePath CloneNSEpilog CloneNSEpilog_Wait CloneNSScript CloneNSScript_Wait Dirs EntireStepInNS NodeName Shared", noRisk))
	add("job_container.conf", "NodeName", newRuleRow("AutoBasePath BasePath CloneNSEpilog CloneNSEpilog_Wait CloneNSScript CloneNSScript_Wait Dirs EntireStepInNS InitScript Shared", noRisk))
	add("mpi.conf", "global", newRuleRow(`PMIxCliTmpDirBase PMIxCollFence PMIxDebug PMIxDirectConn PMIxDirectConnEarly PMIxDirectConnUCX PMIxDirectSameArch PMIxEnv
			PMIxFenceBarrier PMIxNetDevicesUCX PMIxShareServerTopology PMIxTimeout PMIxTlsUCX`, noRisk))
	add("oci.conf", "global", newRuleRow(`ContainerPath CreateEnvFile DebugFlags DisableCleanup DisableHooks EnvExclude FileDebug IgnoreFileConfigJson MountSpoolDir
			RunTimeCreate RunTimeDelete RunTimeEnvExclude RunTimeKill RunTimeQuery RunTimeRun RunTimeStart SrunArgs SrunPath StdIODebug
			SyslogDebug`, noRisk))
}
