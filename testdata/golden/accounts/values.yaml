clusterName: gco-slurm
imagePullPolicy: IfNotPresent
controller:
  metadata:
    annotations:
      karpenter.sh/do-not-disrupt: "true"
  slurmctld:
    image:
      repository: ghcr.io/slinkyproject/slurmctld
      tag: "26.11.1-ubuntu26.04"
    resources:
      requests:
        cpu: "1"
        memory: "2Gi"
      limits:
        cpu: "2"
        memory: "4Gi"
  reconfigure:
    image:
      repository: ghcr.io/slinkyproject/slurmctld
      tag: "26.11.1-ubuntu26.04"
    resources:
      requests:
        cpu: "100m"
        memory: "128Mi"
      limits:
        cpu: "500m"
        memory: "256Mi"
  logfile:
    image:
      repository: public.ecr.aws/docker/library/alpine
      tag: "3.25.1"
    resources:
      requests:
        cpu: "50m"
        memory: "32Mi"
      limits:
        cpu: "200m"
        memory: "128Mi"
  podSpec:
    nodeSelector:
      karpenter.sh/capacity-type: on-demand
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: workload-type
              operator: DoesNotExist
    priorityClassName: gco-platform-critical
    initContainers:
    - name: accounts
      image: ghcr.io/slinkyproject/login:26.11.1-ubuntu26.04
      command:
      - perl
      - /etc/slurm/accounts.pl
      args:
      - /etc/slurm/input-1
      env:
      - name: SLURM_SACK_KEY
        value: /etc/slurm/slurm.key
      - name: SUMMARY_FILE
        value: /dev/termination-log
      - name: SKIP_WITH_FILE
        value: /var/spool/slurmctld/assoc_usage
      - name: WAIT_SECONDS
        value: "120"
      resources:
        limits:
          cpu: "500m"
          memory: "512Mi"
        requests:
          cpu: "100m"
          memory: "256Mi"
      volumeMounts:
      - name: accounts-files
        readOnly: true
        mountPath: /etc/slurm
      - name: accounts-socket
        mountPath: /run/slurm
      - name: statesave
        readOnly: true
        mountPath: /var/spool/slurmctld
      imagePullPolicy: IfNotPresent
      securityContext:
        capabilities:
          drop:
          - ALL
        runAsUser: 401
        runAsGroup: 401
        runAsNonRoot: true
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        seccompProfile:
          type: RuntimeDefault
    volumes:
    - name: accounts-files
      projected:
        sources:
        - secret:
            name: slinky-slurm-auth-slurm
            items:
            - key: slurm.key
              path: slurm.key
            optional: false
        - configMap:
            name: slinky-slurm-accounts-start-0
        - configMap:
            name: slinky-slurm-accounts-start-1
        defaultMode: 288
    - name: accounts-socket
      emptyDir: {}
  persistence:
    enabled: true
    existingClaim: ""
    storageClassName: gco-slurm-gp3
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: "20Gi"
  metrics:
    enabled: true
    serviceMonitor:
      enabled: false
  extraConf: |
    SelectType=select/cons_tres
    SelectTypeParameters=CR_Core_Memory
    ProctrackType=proctrack/cgroup
    TaskPlugin=task/cgroup,task/affinity
    MinJobAge=600
    PrologFlags=Contain
    SchedulerParameters=bf_continue,bf_max_job_test=1000
    PriorityType=priority/multifactor
    PriorityWeightJobSize=1000
    PriorityWeightPartition=1000
    JobAcctGatherType=jobacct_gather/cgroup
    PriorityWeightAge=1000
    PriorityWeightFairshare=10000
    DependencyParameters=kill_invalid_depend
    EnforcePartLimits=ANY
    ReturnToService=2
    AccountingStorageEnforce=associations,limits,qos,safe
    PriorityWeightQOS=10000
    Licenses=aligner:6
    AccountingStorageTRES=license/aligner,gres/gpu
    AccountingStoreFlags=job_comment
    JobSubmitPlugins=lua
    GresTypes=gpu
    NodeName=cpu_shape[0-7] State=FUTURE CPUs=8 Boards=1 SocketsPerBoard=1 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=31130 Features=cpu
    NodeName=gpu_shape[0-3] State=FUTURE CPUs=8 Boards=1 SocketsPerBoard=1 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=31130 Features=gpu Gres=gpu:1
restapi:
  replicas: 2
  pdb:
    enabled: true
    minAvailable: 1
  metadata:
    annotations:
      karpenter.sh/do-not-disrupt: "true"
  slurmrestd:
    image:
      repository: ghcr.io/slinkyproject/slurmrestd
      tag: "26.11.1-ubuntu26.04"
    resources:
      requests:
        cpu: "250m"
        memory: "256Mi"
      limits:
        cpu: "1"
        memory: "1Gi"
  podSpec:
    nodeSelector:
      karpenter.sh/capacity-type: on-demand
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: workload-type
              operator: DoesNotExist
    priorityClassName: gco-platform-critical
accounting:
  enabled: true
  metadata:
    annotations:
      karpenter.sh/do-not-disrupt: "true"
  slurmdbd:
    image:
      repository: ghcr.io/slinkyproject/slurmdbd
      tag: "26.11.1-ubuntu26.04"
    resources:
      requests:
        cpu: "250m"
        memory: "512Mi"
      limits:
        cpu: "1"
        memory: "2Gi"
  podSpec:
    nodeSelector:
      karpenter.sh/capacity-type: on-demand
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: workload-type
              operator: DoesNotExist
    priorityClassName: gco-platform-critical
  storageConfig:
    host: slinky-slurm-mariadb
    port: 3306
    database: slurm_acct_db
    username: slurm
    passwordKeyRef:
      name: slinky-slurm-mariadb
      key: password
  extraConf: |
    PurgeEventAfter=1month
    PurgeJobAfter=12month
    PurgeResvAfter=1month
    PurgeStepAfter=1month
    PurgeSuspendAfter=1month
    PurgeTXNAfter=12month
    PurgeUsageAfter=24month
loginsetDefaults:
  login:
    image:
      repository: ghcr.io/slinkyproject/login
      tag: "26.11.1-ubuntu26.04"
    resources:
      requests:
        cpu: "250m"
        memory: "512Mi"
      limits:
        cpu: "2"
        memory: "4Gi"
  initconf:
    image:
      repository: public.ecr.aws/docker/library/alpine
      tag: "3.25.1"
    resources:
      requests:
        cpu: "50m"
        memory: "32Mi"
      limits:
        cpu: "200m"
        memory: "128Mi"
  service:
    spec:
      type: ClusterIP
loginsets:
  gco:
    enabled: true
    replicas: 1
    login:
      volumeMounts:
      - name: home
        mountPath: /home
        subPath: slurm/home
    podSpec:
      nodeSelector:
        karpenter.sh/capacity-type: on-demand
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: workload-type
                operator: DoesNotExist
      initContainers:
      - name: home-init
        image: public.ecr.aws/docker/library/alpine:3.25.1
        command:
        - sh
        - "-c"
        - mkdir -p /home/slurm && chmod 2775 /home/slurm
        resources:
          limits:
            cpu: "100m"
            memory: "64Mi"
          requests:
            cpu: "50m"
            memory: "32Mi"
        volumeMounts:
        - name: home
          mountPath: /home
          subPath: slurm/home
        imagePullPolicy: IfNotPresent
        securityContext:
          capabilities:
            drop:
            - ALL
          runAsUser: 1000
          runAsGroup: 1000
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          seccompProfile:
            type: RuntimeDefault
      volumes:
      - name: home
        persistentVolumeClaim:
          claimName: gco-shared-storage
    service:
      spec:
        type: ClusterIP
nodesetDefaults:
  slurmd:
    image:
      repository: ghcr.io/slinkyproject/slurmd
      tag: "26.11.1-ubuntu26.04"
    env:
    - name: POD_CPUS
      value: "0"
    - name: POD_MEMORY
      value: "0"
  logfile:
    image:
      repository: public.ecr.aws/docker/library/alpine
      tag: "3.25.1"
    resources:
      requests:
        cpu: "50m"
        memory: "32Mi"
      limits:
        cpu: "200m"
        memory: "128Mi"
  extraConfMap:
    Boards:
    - "1"
    SocketsPerBoard:
    - "1"
    ThreadsPerCore:
    - "1"
  workloadDisruptionProtection: true
  pruneSlurmNodeRecords: Auto
nodesets:
  cpu:
    enabled: true
    replicas: 0
    slurmd:
      resources:
        requests:
          cpu: "8"
          memory: "32Gi"
        limits:
          cpu: "8"
          memory: "32Gi"
      volumeMounts:
      - name: home
        mountPath: /home
        subPath: slurm/home
    extraConfMap:
      CPUs:
      - "8"
      CoresPerSocket:
      - "8"
      RealMemory:
      - "31130"
    partition:
      enabled: true
      configMap:
        DefMemPerCPU: "3891"
        Default: "YES"
        MaxTime: UNLIMITED
        State: UP
    podSpec:
      nodeSelector:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        workload-type: cpu
      volumes:
      - name: home
        persistentVolumeClaim:
          claimName: gco-shared-storage
  gpu:
    enabled: true
    replicas: 0
    slurmd:
      resources:
        requests:
          cpu: "8"
          memory: "32Gi"
          nvidia.com/gpu: "1"
        limits:
          cpu: "8"
          memory: "32Gi"
          nvidia.com/gpu: "1"
      volumeMounts:
      - name: home
        mountPath: /home
        subPath: slurm/home
      - name: dshm
        mountPath: /dev/shm
    extraConfMap:
      CPUs:
      - "8"
      CoresPerSocket:
      - "8"
      Gres:
      - gpu:1
      RealMemory:
      - "31130"
    partition:
      enabled: true
      configMap:
        AllowAccounts: research
        DefMemPerCPU: "3891"
        Default: "NO"
        MaxTime: "2-00:00:00"
        OverSubscribe: EXCLUSIVE
        QOS: quick
        State: UP
    podSpec:
      nodeSelector:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        workload-type: gpu
      tolerations:
      - key: nvidia.com/gpu
        operator: Equal
        value: "true"
        effect: NoSchedule
      volumes:
      - name: home
        persistentVolumeClaim:
          claimName: gco-shared-storage
      - name: dshm
        emptyDir:
          medium: Memory
partitions:
  all:
    enabled: false
configFiles:
  cgroup.conf: |
    CgroupPlugin=cgroup/v2
    IgnoreSystemd=yes
    ConstrainCores=yes
    ConstrainRAMSpace=yes
    ConstrainDevices=yes
  gres.conf: |
    AutoDetect=nvidia
  job_submit.lua: |
    -- Generated by gcoslurm.
    local placeholder_suffix = "_shape"
    local sets = {
      {cpus=8, memory=31130, gpus=0, nodes=8, autoscaled=true, features={"cpu"}},
      {cpus=8, memory=31130, gpus=1, nodes=4, autoscaled=true, features={"gpu"}},
    }
    local partitions = {
      ["cpu"] = {mem_per_cpu=3891, 1},
      ["gpu"] = {mem_per_cpu=3891, exclusive=true, 2},
    }
    local site_script = nil
extraObjects:
- apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  metadata:
    name: slinky-slurm-autoscale-cpu
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      gco.io/slurm-partition: cpu
      project: gco
  spec:
    scaleTargetRef:
      apiVersion: slinky.slurm.net/v1beta1
      kind: NodeSet
      name: slinky-slurm-worker-cpu
    minReplicaCount: 0
    maxReplicaCount: 8
    pollingInterval: 30
    cooldownPeriod: 300
    advanced:
      horizontalPodAutoscalerConfig:
        behavior:
          scaleUp:
            stabilizationWindowSeconds: 0
            selectPolicy: Max
            policies:
            - type: Pods
              value: 8
              periodSeconds: 15
            tolerance: "0"
          scaleDown:
            stabilizationWindowSeconds: 300
            selectPolicy: Max
            policies:
            - type: Percent
              value: 100
              periodSeconds: 15
            tolerance: "0"
    fallback:
      failureThreshold: 2147483647
      replicas: 1
      behavior: currentReplicas
    triggers:
    - type: prometheus
      name: required-nodes
      metricType: AverageValue
      metadata:
        serverAddress: http://kube-prometheus-stack-prometheus.monitoring.svc.cluster.local:9090
        query: max(slurm_partition_nodes_alloc{namespace="gco-jobs",job="slinky-slurm-controller",partition="cpu"} + slurm_partition_nodes_mixed{partition="cpu"} + slurm_partition_jobs_max_job_nodes_nohold{partition="cpu"} + clamp_min(slurm_partition_jobs_pending{partition="cpu"} - slurm_partition_jobs_hold{partition="cpu"} - 1, 0) * (slurm_partition_nodes_idle{partition="cpu"} - slurm_partition_nodes_cg{partition="cpu"} - clamp_min(slurm_partition_nodes_drain{partition="cpu"} - slurm_partition_nodes_down{partition="cpu"}, 0) < bool slurm_partition_jobs_max_job_nodes_nohold{partition="cpu"}) + clamp_min(slurm_partition_nodes_drain{partition="cpu"} - slurm_partition_nodes_down{partition="cpu"}, 0) * (slurm_partition_jobs_max_job_nodes_nohold{partition="cpu"} > bool 0))
        threshold: "1"
        ignoreNullValues: "false"
- apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  metadata:
    name: slinky-slurm-autoscale-gpu
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      gco.io/slurm-partition: gpu
      project: gco
  spec:
    scaleTargetRef:
      apiVersion: slinky.slurm.net/v1beta1
      kind: NodeSet
      name: slinky-slurm-worker-gpu
    minReplicaCount: 0
    maxReplicaCount: 4
    pollingInterval: 30
    cooldownPeriod: 300
    advanced:
      horizontalPodAutoscalerConfig:
        behavior:
          scaleUp:
            stabilizationWindowSeconds: 0
            selectPolicy: Max
            policies:
            - type: Pods
              value: 4
              periodSeconds: 15
            tolerance: "0"
          scaleDown:
            stabilizationWindowSeconds: 300
            selectPolicy: Max
            policies:
            - type: Percent
              value: 100
              periodSeconds: 15
            tolerance: "0"
    fallback:
      failureThreshold: 2147483647
      replicas: 1
      behavior: currentReplicas
    triggers:
    - type: prometheus
      name: required-nodes
      metricType: AverageValue
      metadata:
        serverAddress: http://kube-prometheus-stack-prometheus.monitoring.svc.cluster.local:9090
        query: max(slurm_partition_nodes_alloc{namespace="gco-jobs",job="slinky-slurm-controller",partition="gpu"} + slurm_partition_nodes_mixed{partition="gpu"} + slurm_partition_jobs_max_job_nodes_nohold{partition="gpu"} + clamp_min(slurm_partition_jobs_pending{partition="gpu"} - slurm_partition_jobs_hold{partition="gpu"} - 1, 0) * (slurm_partition_nodes_idle{partition="gpu"} - slurm_partition_nodes_cg{partition="gpu"} - clamp_min(slurm_partition_nodes_drain{partition="gpu"} - slurm_partition_nodes_down{partition="gpu"}, 0) < bool slurm_partition_jobs_max_job_nodes_nohold{partition="gpu"}) + clamp_min(slurm_partition_nodes_drain{partition="gpu"} - slurm_partition_nodes_down{partition="gpu"}, 0) * (slurm_partition_jobs_max_job_nodes_nohold{partition="gpu"} > bool 0))
        threshold: "1"
        ignoreNullValues: "false"
- kind: ConfigMap
  apiVersion: v1
  metadata:
    name: slinky-slurm-accounts-d01bc04d46-0
    namespace: gco-jobs
    labels:
      app.kubernetes.io/name: accounts
      app.kubernetes.io/part-of: slurm
      project: gco
  data:
    accounts.pl: "(tested in package accounts)"
    slurm.conf: |
      ClusterName=gco-slurm
      SlurmUser=slurm
      SlurmctldHost=slinky-slurm-controller-0(slinky-slurm-controller.gco-jobs)
      SlurmctldPort=6817
      AuthType=auth/slurm
      CredType=cred/slurm
      AuthInfo=use_client_ids
      SelectType=select/cons_tres
      AccountingStorageType=accounting_storage/slurmdbd
      AccountingStorageHost=slinky-slurm-accounting
      AccountingStoragePort=6819
- kind: ConfigMap
  apiVersion: v1
  metadata:
    name: slinky-slurm-accounts-d01bc04d46-1
    namespace: gco-jobs
    labels:
      app.kubernetes.io/name: accounts
      app.kubernetes.io/part-of: slurm
      project: gco
  data:
    input-1: |
      batch|200
      table|cluster|Cluster|0|Cluster,Features,Federation,FedState|sacctmgr -P show cluster format=Cluster,Features,Federation,FedState
      column|Features|set|1|0
      column|Federation|string|1|0||-1
      column|FedState|oneof|1|0|NA
      table|federation|Federation|0|Federation|sacctmgr -P show federation format=Federation
      table|QOS|Name|1|Name,Priority,Flags,Preempt,PreemptMode,PreemptExemptTime,GraceTime,UsageFactor,UsageThreshold,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh,MaxJobsPerUser,MaxJobsPerAccount,MaxSubmitJobsPerUser,MaxSubmitJobsPerAccount,MaxTRESPerUser,MaxTRESPerAccount,MinTRESPerJob,Description|sacctmgr -P show qos format=Name,Priority,Flags,Preempt,PreemptMode,PreemptExemptTime,GraceTime,UsageFactor,UsageThreshold,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh,MaxJobsPerUser,MaxJobsPerAccount,MaxSubmitJobsPerUser,MaxSubmitJobsPerAccount,MaxTRESPerUser,MaxTRESPerAccount,MinTRESPerJob,Description
      column|Priority|string|0|0|0|0
      column|Flags|set|0|0||-1
      column|Preempt|set|0|0
      column|PreemptMode|string|0|0|cluster|cluster
      column|PreemptExemptTime|string|0|0||-1
      column|GraceTime|string|0|0|00:00:00|0
      column|UsageFactor|string|0|0|1.000000|1.000000
      column|UsageThreshold|string|0|0||-1
      column|GrpJobs|string|0|0||-1
      column|GrpJobsAccrue|string|0|0||-1
      column|GrpSubmitJobs|string|0|0||-1
      column|GrpTRES|tres|0|0
      column|GrpTRESMins|tres|0|0
      column|GrpTRESRunMins|tres|0|0
      column|GrpWall|string|0|0||-1
      column|MaxTRESPerJob|tres|0|0
      column|MaxTRESPerNode|tres|0|0
      column|MaxTRESMinsPerJob|tres|0|0
      column|MaxWall|string|0|0||-1
      column|MinPrioThresh|string|0|0||-1
      column|MaxJobsPerUser|string|0|0||-1
      column|MaxJobsPerAccount|string|0|0||-1
      column|MaxSubmitJobsPerUser|string|0|0||-1
      column|MaxSubmitJobsPerAccount|string|0|0||-1
      column|MaxTRESPerUser|tres|0|0
      column|MaxTRESPerAccount|tres|0|0
      column|MinTRESPerJob|tres|0|0
      column|Description|string|1|0||-1
      table|account|Account|1|Cluster,Account,User,Partition,Parent,Fairshare,Priority,QOS,DefaultQOS,MaxJobs,MaxJobsAccrue,MaxSubmitJobs,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh|sacctmgr -P show assoc WOPLimits format=Cluster,Account,User,Partition,ParentName,Fairshare,Priority,QOS,DefaultQOS,MaxJobs,MaxJobsAccrue,MaxSubmitJobs,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh
      filter|Cluster|gco-slurm
      filter|User
      column|Parent|string|1|0||-1
      column|Fairshare|string|0|0|1|1
      column|Priority|string|0|0||-1
      column|QOS|set|0|0
      column|DefaultQOS|string|0|0||-1
      column|MaxJobs|string|0|0||-1
      column|MaxJobsAccrue|string|0|0||-1
      column|MaxSubmitJobs|string|0|0||-1
      column|GrpJobs|string|0|0||-1
      column|GrpJobsAccrue|string|0|0||-1
      column|GrpSubmitJobs|string|0|0||-1
      column|GrpTRES|tres|0|0
      column|GrpTRESMins|tres|0|0
      column|GrpTRESRunMins|tres|0|0
      column|GrpWall|string|0|0||-1
      column|MaxTRESPerJob|tres|0|0
      column|MaxTRESPerNode|tres|0|0
      column|MaxTRESMinsPerJob|tres|0|0
      column|MaxWall|string|0|0||-1
      column|MinPrioThresh|string|0|0||-1
      table|account record|Account|0|Account,Organization,Description|sacctmgr -P show account format=Account,Organization,Description
      column|Organization|string|1|0||-1
      column|Description|string|1|0||-1
      table|association|User,Account,Partition|1|Cluster,Account,User,Partition,Parent,Fairshare,Priority,QOS,DefaultQOS,MaxJobs,MaxJobsAccrue,MaxSubmitJobs,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh|sacctmgr -P show assoc WOPLimits format=Cluster,Account,User,Partition,ParentName,Fairshare,Priority,QOS,DefaultQOS,MaxJobs,MaxJobsAccrue,MaxSubmitJobs,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh
      filter|Cluster|gco-slurm
      filter|User|*
      column|Fairshare|string|0|0|1|1
      column|Priority|string|0|0||-1
      column|QOS|set|0|0
      column|DefaultQOS|string|0|0||-1
      column|MaxJobs|string|0|0||-1
      column|MaxJobsAccrue|string|0|0||-1
      column|MaxSubmitJobs|string|0|0||-1
      column|GrpJobs|string|0|0||-1
      column|GrpJobsAccrue|string|0|0||-1
      column|GrpSubmitJobs|string|0|0||-1
      column|GrpTRES|tres|0|0
      column|GrpTRESMins|tres|0|0
      column|GrpTRESRunMins|tres|0|0
      column|GrpWall|string|0|0||-1
      column|MaxTRESPerJob|tres|0|0
      column|MaxTRESPerNode|tres|0|0
      column|MaxTRESMinsPerJob|tres|0|0
      column|MaxWall|string|0|0||-1
      column|MinPrioThresh|string|0|0||-1
      table|user|User|0|User,DefaultAccount,AdminLevel|sacctmgr -P show user format=User,DefaultAccount,AdminLevel
      filter|DefaultAccount|*
      column|DefaultAccount|string|1|0||-1
      column|AdminLevel|string|0|0|None|None
      table|license|Name,Server|1|Name,Server,Cluster,Count,PercentAllowed,ServerType,Description|sacctmgr -P show resource withclusters format=Name,Server,Cluster,Count,Allowed,ServerType,Description
      filter|Cluster|gco-slurm
      column|Count|string|0|1||-1
      column|PercentAllowed|string|0|0||-1
      column|ServerType|string|1|1||-1
      column|Description|string|1|1||-1
      table|reservation|ReservationName|1||scontrol -o show reservation
      column|StartTime|string|0|0||-1
      column|EndTime|string|1|0||-1
      column|Duration|string|1|0||-1
      column|Users|set|0|0
      column|Accounts|set|0|0
      column|PartitionName|string|1|0||-1
      column|Nodes|hostlist|1|0
      column|NodeCnt|string|1|0||-1
      column|CoreCnt|string|1|0||-1
      column|Features|string|0|0||-1
      column|Licenses|set|0|0
      column|TRES|subset|1|0
      column|BurstBuffer|string|0|0||-1
      column|Flags|set|0|0
      bootstrap|add|QOS|1|sacctmgr -i add qos Name={1}
      tres|cpu|license/aligner|mem
      step|add|cluster|0|sacctmgr -i add cluster Name={1}
      step|add|QOS|1|sacctmgr -i add qos Name={1}
      step|prune|QOS|0|sacctmgr -i modify qos where Name={1} set|Preempt
      step|set|QOS|0|sacctmgr -i modify qos where Name={1} set|Priority,Flags,Preempt,PreemptMode,PreemptExemptTime,GraceTime,UsageFactor,UsageThreshold,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh,MaxJobsPerUser,MaxJobsPerAccount,MaxSubmitJobsPerUser,MaxSubmitJobsPerAccount,MaxTRESPerUser,MaxTRESPerAccount,MinTRESPerJob,Description
      step|add|federation|0|sacctmgr -i add federation Name={1}
      step|set-all|cluster|0|sacctmgr -i modify cluster where Name={1} set|Features,Federation,FedState
      step|delete|reservation|0|scontrol delete ReservationName={1}
      step|delete|user|1|sacctmgr -i delete user where Name={1} Cluster=gco-slurm
      step|add|account|1|sacctmgr -i add account Name={1} Cluster=gco-slurm|Parent,Fairshare,Priority,QOS,DefaultQOS,MaxJobs,MaxJobsAccrue,MaxSubmitJobs,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh
      step|pin-qos|association|1|sacctmgr -i modify user where Name={1} Account={2} Partition={3} Cluster=gco-slurm set
      step|pin-qos|account|0|sacctmgr -i modify account where Name={1} Cluster=gco-slurm set
      step|set|account|0|sacctmgr -i modify account where Name={1} Cluster=gco-slurm set|Parent,Fairshare,Priority,QOS,DefaultQOS,MaxJobs,MaxJobsAccrue,MaxSubmitJobs,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh
      step|set|account record|0|sacctmgr -i modify account where Name={1} set|Organization,Description
      step|add|association|1|sacctmgr -i add user Name={1} Account={2} Partition={3} Cluster=gco-slurm|Fairshare,Priority,QOS,DefaultQOS,MaxJobs,MaxJobsAccrue,MaxSubmitJobs,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh
      step|set|association|1|sacctmgr -i modify user where Name={1} Account={2} Partition={3} Cluster=gco-slurm set|Fairshare,Priority,QOS,DefaultQOS,MaxJobs,MaxJobsAccrue,MaxSubmitJobs,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh
      step|set|user|1|sacctmgr -i modify user where Name={1} Cluster=gco-slurm set|DefaultAccount,AdminLevel
      step|reset-default|association|1|sacctmgr -i modify user where Name={1} Cluster=gco-slurm set DefaultAccount={2}
      step|delete-unused|association|1|sacctmgr -i delete user where Name={1} Account={2} Partition={3} Cluster=gco-slurm
      step|delete-unused|account|1|sacctmgr -i delete account where Name={1} Cluster=gco-slurm
      step|delete-unused|QOS|1|sacctmgr -i delete qos where Name={1}
      step|delete|license|0|sacctmgr -i delete resource where Name={1} Server={2} Cluster=gco-slurm
      step|add|license|0|sacctmgr -i add resource Name={1} Server={2} Type=License Cluster=gco-slurm|Count,PercentAllowed
      step|set-all|license|0|sacctmgr -i modify resource where Name={1} Server={2} set|Count,ServerType,Description
      step|set|license|0|sacctmgr -i modify resource where Name={1} Server={2} Cluster=gco-slurm set|PercentAllowed
      step|delete-stale|reservation|0|scontrol delete ReservationName={1}|StartTime,PartitionName,Nodes,NodeCnt,CoreCnt,Features,Licenses,TRES,BurstBuffer,Flags
      step|add|reservation|0|scontrol create ReservationName={1}|StartTime,EndTime,Duration,Users,Accounts,PartitionName,Nodes,NodeCnt,CoreCnt,Features,Licenses,TRES,BurstBuffer,Flags
      step|set|reservation|0|scontrol update ReservationName={1}|EndTime,Duration,Users,Accounts
      +cluster|gco-slurm
      +QOS|quick|Priority=50|Flags=denyonlimit|MaxWall=00:20:00|MaxJobsPerUser=2
      ~QOS|normal
      +account|research|Parent=root|Fairshare=80|QOS=normal,quick
      +account|climate|Parent=research|DefaultQOS=quick|GrpTRES=cpu=512,mem=2097152,license/aligner=4"cpu=512,mem=2T,license/aligner=4
      ~account|root
      =account record|research|Description=Funded projects
      +license|solver|keyhost|Count=40|PercentAllowed=100
      +reservation|seminar|StartTime=2031-03-04T13:00:00|Duration=02:00:00|Accounts=climate|Licenses=aligner:2|Flags=weekly,any_nodes|Recurrence=604800,0123456
      +user|user1|DefaultAccount=climate|AdminLevel=operator
      +association|user1|climate||MaxJobs=20
      +user|user2|DefaultAccount=climate
      +association|user2|climate|gpu
      -user|user3
      ~association|root|root
      ?association|slurm|root
- kind: Job
  apiVersion: batch/v1
  metadata:
    name: slinky-slurm-accounts-986acfd956
    namespace: gco-jobs
    labels:
      app.kubernetes.io/name: accounts
      app.kubernetes.io/part-of: slurm
      project: gco
  spec:
    podFailurePolicy:
      rules:
      - action: FailJob
        onExitCodes:
          operator: In
          values:
          - 2
    backoffLimit: 5
    template:
      metadata:
        labels:
          app.kubernetes.io/name: accounts
          app.kubernetes.io/part-of: slurm
          project: gco
        annotations:
          karpenter.sh/do-not-disrupt: "true"
      spec:
        volumes:
        - name: accounts-files
          projected:
            sources:
            - secret:
                name: slinky-slurm-auth-slurm
                items:
                - key: slurm.key
                  path: slurm.key
                optional: false
            - configMap:
                name: slinky-slurm-accounts-d01bc04d46-0
            - configMap:
                name: slinky-slurm-accounts-d01bc04d46-1
            defaultMode: 288
        - name: accounts-socket
          emptyDir: {}
        containers:
        - name: accounts
          image: ghcr.io/slinkyproject/login:26.11.1-ubuntu26.04
          command:
          - perl
          - /etc/slurm/accounts.pl
          args:
          - /etc/slurm/input-1
          env:
          - name: SLURM_SACK_KEY
            value: /etc/slurm/slurm.key
          - name: SUMMARY_FILE
            value: /dev/termination-log
          - name: WAIT_SECONDS
            value: "900"
          resources:
            limits:
              cpu: "500m"
              memory: "512Mi"
            requests:
              cpu: "100m"
              memory: "256Mi"
          volumeMounts:
          - name: accounts-files
            readOnly: true
            mountPath: /etc/slurm
          - name: accounts-socket
            mountPath: /run/slurm
          imagePullPolicy: IfNotPresent
          securityContext:
            capabilities:
              drop:
              - ALL
            runAsUser: 401
            runAsGroup: 401
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            seccompProfile:
              type: RuntimeDefault
        restartPolicy: Never
        nodeSelector:
          karpenter.sh/capacity-type: on-demand
          kubernetes.io/arch: amd64
          kubernetes.io/os: linux
        automountServiceAccountToken: false
        securityContext:
          fsGroup: 401
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: workload-type
                  operator: DoesNotExist
        enableServiceLinks: false
  status: {}
- kind: ConfigMap
  apiVersion: v1
  metadata:
    name: slinky-slurm-accounts-start-0
    namespace: gco-jobs
    labels:
      app.kubernetes.io/name: accounts
      app.kubernetes.io/part-of: slurm
      project: gco
  data:
    accounts.pl: "(tested in package accounts)"
    slurm.conf: |
      ClusterName=gco-slurm
      SlurmUser=slurm
      SlurmctldHost=slinky-slurm-controller-0(slinky-slurm-controller.gco-jobs)
      SlurmctldPort=6817
      AuthType=auth/slurm
      CredType=cred/slurm
      AuthInfo=use_client_ids
      SelectType=select/cons_tres
      AccountingStorageType=accounting_storage/slurmdbd
      AccountingStorageHost=slinky-slurm-accounting
      AccountingStoragePort=6819
- kind: ConfigMap
  apiVersion: v1
  metadata:
    name: slinky-slurm-accounts-start-1
    namespace: gco-jobs
    labels:
      app.kubernetes.io/name: accounts
      app.kubernetes.io/part-of: slurm
      project: gco
  data:
    input-1: |
      batch|200
      table|QOS|Name|1|Name,Priority,Flags,Preempt,PreemptMode,PreemptExemptTime,GraceTime,UsageFactor,UsageThreshold,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh,MaxJobsPerUser,MaxJobsPerAccount,MaxSubmitJobsPerUser,MaxSubmitJobsPerAccount,MaxTRESPerUser,MaxTRESPerAccount,MinTRESPerJob,Description|sacctmgr -P show qos format=Name,Priority,Flags,Preempt,PreemptMode,PreemptExemptTime,GraceTime,UsageFactor,UsageThreshold,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh,MaxJobsPerUser,MaxJobsPerAccount,MaxSubmitJobsPerUser,MaxSubmitJobsPerAccount,MaxTRESPerUser,MaxTRESPerAccount,MinTRESPerJob,Description
      column|Priority|string|0|0|0|0
      column|Flags|set|0|0||-1
      column|Preempt|set|0|0
      column|PreemptMode|string|0|0|cluster|cluster
      column|PreemptExemptTime|string|0|0||-1
      column|GraceTime|string|0|0|00:00:00|0
      column|UsageFactor|string|0|0|1.000000|1.000000
      column|UsageThreshold|string|0|0||-1
      column|GrpJobs|string|0|0||-1
      column|GrpJobsAccrue|string|0|0||-1
      column|GrpSubmitJobs|string|0|0||-1
      column|GrpTRES|tres|0|0
      column|GrpTRESMins|tres|0|0
      column|GrpTRESRunMins|tres|0|0
      column|GrpWall|string|0|0||-1
      column|MaxTRESPerJob|tres|0|0
      column|MaxTRESPerNode|tres|0|0
      column|MaxTRESMinsPerJob|tres|0|0
      column|MaxWall|string|0|0||-1
      column|MinPrioThresh|string|0|0||-1
      column|MaxJobsPerUser|string|0|0||-1
      column|MaxJobsPerAccount|string|0|0||-1
      column|MaxSubmitJobsPerUser|string|0|0||-1
      column|MaxSubmitJobsPerAccount|string|0|0||-1
      column|MaxTRESPerUser|tres|0|0
      column|MaxTRESPerAccount|tres|0|0
      column|MinTRESPerJob|tres|0|0
      column|Description|string|1|0||-1
      bootstrap|add|QOS|1|sacctmgr -i add qos Name={1}
      ?QOS|quick
- kind: ConfigMap
  apiVersion: v1
  metadata:
    name: slinky-slurm-accounts-upgrade-0
    namespace: gco-jobs
    labels:
      app.kubernetes.io/name: accounts
      app.kubernetes.io/part-of: slurm
      project: gco
    annotations:
      helm.sh/hook: pre-upgrade,pre-rollback
      helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
      helm.sh/hook-weight: "0"
  data:
    accounts.pl: "(tested in package accounts)"
    slurm.conf: |
      ClusterName=gco-slurm
      SlurmUser=slurm
      SlurmctldHost=slinky-slurm-controller-0(slinky-slurm-controller.gco-jobs)
      SlurmctldPort=6817
      AuthType=auth/slurm
      CredType=cred/slurm
      AuthInfo=use_client_ids
      SelectType=select/cons_tres
      AccountingStorageType=accounting_storage/slurmdbd
      AccountingStorageHost=slinky-slurm-accounting
      AccountingStoragePort=6819
- kind: ConfigMap
  apiVersion: v1
  metadata:
    name: slinky-slurm-accounts-upgrade-1
    namespace: gco-jobs
    labels:
      app.kubernetes.io/name: accounts
      app.kubernetes.io/part-of: slurm
      project: gco
    annotations:
      helm.sh/hook: pre-upgrade,pre-rollback
      helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
      helm.sh/hook-weight: "0"
  data:
    input-1: |
      batch|200
      table|QOS|Name|1|Name,Priority,Flags,Preempt,PreemptMode,PreemptExemptTime,GraceTime,UsageFactor,UsageThreshold,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh,MaxJobsPerUser,MaxJobsPerAccount,MaxSubmitJobsPerUser,MaxSubmitJobsPerAccount,MaxTRESPerUser,MaxTRESPerAccount,MinTRESPerJob,Description|sacctmgr -P show qos format=Name,Priority,Flags,Preempt,PreemptMode,PreemptExemptTime,GraceTime,UsageFactor,UsageThreshold,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MinPrioThresh,MaxJobsPerUser,MaxJobsPerAccount,MaxSubmitJobsPerUser,MaxSubmitJobsPerAccount,MaxTRESPerUser,MaxTRESPerAccount,MinTRESPerJob,Description
      column|Priority|string|0|0|0|0
      column|Flags|set|0|0||-1
      column|Preempt|set|0|0
      column|PreemptMode|string|0|0|cluster|cluster
      column|PreemptExemptTime|string|0|0||-1
      column|GraceTime|string|0|0|00:00:00|0
      column|UsageFactor|string|0|0|1.000000|1.000000
      column|UsageThreshold|string|0|0||-1
      column|GrpJobs|string|0|0||-1
      column|GrpJobsAccrue|string|0|0||-1
      column|GrpSubmitJobs|string|0|0||-1
      column|GrpTRES|tres|0|0
      column|GrpTRESMins|tres|0|0
      column|GrpTRESRunMins|tres|0|0
      column|GrpWall|string|0|0||-1
      column|MaxTRESPerJob|tres|0|0
      column|MaxTRESPerNode|tres|0|0
      column|MaxTRESMinsPerJob|tres|0|0
      column|MaxWall|string|0|0||-1
      column|MinPrioThresh|string|0|0||-1
      column|MaxJobsPerUser|string|0|0||-1
      column|MaxJobsPerAccount|string|0|0||-1
      column|MaxSubmitJobsPerUser|string|0|0||-1
      column|MaxSubmitJobsPerAccount|string|0|0||-1
      column|MaxTRESPerUser|tres|0|0
      column|MaxTRESPerAccount|tres|0|0
      column|MinTRESPerJob|tres|0|0
      column|Description|string|1|0||-1
      bootstrap|add|QOS|1|sacctmgr -i add qos Name={1}
      ?QOS|quick
- kind: Job
  apiVersion: batch/v1
  metadata:
    name: slinky-slurm-accounts-upgrade
    namespace: gco-jobs
    labels:
      app.kubernetes.io/name: accounts
      app.kubernetes.io/part-of: slurm
      project: gco
    annotations:
      helm.sh/hook: pre-upgrade,pre-rollback
      helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
      helm.sh/hook-weight: "1"
  spec:
    podFailurePolicy:
      rules:
      - action: FailJob
        onExitCodes:
          operator: In
          values:
          - 2
    backoffLimit: 1
    template:
      metadata:
        labels:
          app.kubernetes.io/name: accounts
          app.kubernetes.io/part-of: slurm
          project: gco
        annotations:
          karpenter.sh/do-not-disrupt: "true"
      spec:
        volumes:
        - name: accounts-files
          projected:
            sources:
            - secret:
                name: slinky-slurm-auth-slurm
                items:
                - key: slurm.key
                  path: slurm.key
                optional: true
            - configMap:
                name: slinky-slurm-accounts-upgrade-0
            - configMap:
                name: slinky-slurm-accounts-upgrade-1
            defaultMode: 288
        - name: accounts-socket
          emptyDir: {}
        containers:
        - name: accounts
          image: ghcr.io/slinkyproject/login:26.11.1-ubuntu26.04
          command:
          - perl
          - /etc/slurm/accounts.pl
          args:
          - /etc/slurm/input-1
          env:
          - name: SLURM_SACK_KEY
            value: /etc/slurm/slurm.key
          - name: SUMMARY_FILE
            value: /dev/termination-log
          - name: SKIP_WITHOUT_HOST
            value: slinky-slurm-accounting
          - name: TIMEOUT_HINT
            value: If this upgrade repairs slurmdbd, run it with --no-hooks.
          - name: WAIT_SECONDS
            value: "120"
          resources:
            limits:
              cpu: "500m"
              memory: "512Mi"
            requests:
              cpu: "100m"
              memory: "256Mi"
          volumeMounts:
          - name: accounts-files
            readOnly: true
            mountPath: /etc/slurm
          - name: accounts-socket
            mountPath: /run/slurm
          imagePullPolicy: IfNotPresent
          securityContext:
            capabilities:
              drop:
              - ALL
            runAsUser: 401
            runAsGroup: 401
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            seccompProfile:
              type: RuntimeDefault
        restartPolicy: Never
        nodeSelector:
          karpenter.sh/capacity-type: on-demand
          kubernetes.io/arch: amd64
          kubernetes.io/os: linux
        automountServiceAccountToken: false
        securityContext:
          fsGroup: 401
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: workload-type
                  operator: DoesNotExist
        enableServiceLinks: false
  status: {}
- kind: ConfigMap
  apiVersion: v1
  metadata:
    name: slinky-slurm-guard
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      project: gco
  data:
    release: |-
      {{- if or (ne (include "slurm.fullname" .) "slinky-slurm") (ne (include "slurm.namespace" .) "gco-jobs") }}
      {{- fail "these values refer to objects of the release slinky-slurm in the namespace gco-jobs; install them there, or set platform.release_name and platform.namespace and render them again" }}
      {{- end }}
    slurm_version: |-
      {{ $ns := include "slurm.namespace" $ }}{{ $name := include "slurm.fullname" $ -}}
      {{ $ctld := lookup "slinky.slurm.net/v1beta1" "Controller" $ns $name | dig "spec" "slurmctld" "image" "" -}}
      {{ $dbd := lookup "slinky.slurm.net/v1beta1" "Accounting" $ns $name | dig "spec" "slurmdbd" "image" "" -}}
      {{ $saved := lookup "v1" "ConfigMap" $ns (print $name "-guard") | dig "data" "slurm_version" "" -}}
      {{ range list $ctld $dbd (print ":" $saved) -}}
      {{ $live := regexFind ":[0-9]{2}[.][0-9]{2}([-._@][^/]*)?$" . | trimPrefix ":" | trunc 5 -}}
      {{ if gt $live "26.11" -}}
      {{ fail (printf "this release runs Slurm %[1]s, whose state 26.11 cannot read; set slurm_version to %[1]q" $live) -}}
      {{ end }}{{ end -}}
      26.11
