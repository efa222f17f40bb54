clusterName: campus
imagePullPolicy: IfNotPresent
sssd:
  secretRef:
    name: directory
    key: sssd.conf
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
    PropagateResourceLimitsExcept=MEMLOCK
    DependencyParameters=kill_invalid_depend
    EnforcePartLimits=ANY
    ReturnToService=2
    AccountingStoreFlags=job_comment
    JobSubmitPlugins=lua
    MetricsParameters=ignore_private_data
    PrivateData=jobs
    PriorityDecayHalfLife=10-0
    NodeName=spot_shape[0-23] State=FUTURE CPUs=30 Boards=1 SocketsPerBoard=1 CoresPerSocket=30 ThreadsPerCore=1 RealMemory=52532 Features=spot
    NodeName=steady_shape[0-11] State=FUTURE CPUs=30 Boards=1 SocketsPerBoard=1 CoresPerSocket=30 ThreadsPerCore=1 RealMemory=108954 Features=steady
    NodeName=large_shape[0-3] State=FUTURE CPUs=46 Boards=1 SocketsPerBoard=1 CoresPerSocket=46 ThreadsPerCore=1 RealMemory=334644 Features=large,bigmem
    NodeName=fabric_shape[0-15] State=FUTURE CPUs=94 Boards=1 SocketsPerBoard=1 CoresPerSocket=94 ThreadsPerCore=1 RealMemory=335616 Features=fabric
    PartitionName=spot_nodes Nodes=spot Hidden=YES State=INACTIVE
    PartitionName=large_nodes Nodes=large Hidden=YES State=INACTIVE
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
    replicas: 2
    login:
      volumeMounts:
      - name: homes
        mountPath: /home
      - name: software
        readOnly: true
        mountPath: /opt/software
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
      initContainers: []
      volumes:
      - name: homes
        persistentVolumeClaim:
          claimName: homes
      - name: software
        persistentVolumeClaim:
          claimName: software
    service:
      metadata:
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-internal: "true"
          service.beta.kubernetes.io/aws-load-balancer-scheme: internal
      spec:
        type: LoadBalancer
        loadBalancerSourceRanges:
        - "10.0.0.0/8"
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
  fabric:
    enabled: true
    replicas: 0
    slurmd:
      image:
        repository: registry.example.com/slurmd-efa
        tag: "26.05"
      resources:
        requests:
          cpu: "94"
          memory: "345Gi"
          vpc.amazonaws.com/efa: "1"
        limits:
          cpu: "94"
          memory: "345Gi"
          vpc.amazonaws.com/efa: "1"
      volumeMounts:
      - name: homes
        mountPath: /home
      - name: software
        readOnly: true
        mountPath: /opt/software
      - name: dshm
        mountPath: /dev/shm
    extraConfMap:
      CPUs:
      - "94"
      CoresPerSocket:
      - "94"
      RealMemory:
      - "335616"
    partition:
      enabled: false
    podSpec:
      nodeSelector:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: hpc6a.48xlarge
        topology.kubernetes.io/zone: us-east-2b
        workload-type: hpc
      tolerations:
      - key: vpc.amazonaws.com/efa
        operator: Equal
        value: "true"
        effect: NoSchedule
      volumes:
      - name: homes
        persistentVolumeClaim:
          claimName: homes
      - name: software
        persistentVolumeClaim:
          claimName: software
      - name: dshm
        emptyDir:
          medium: Memory
  large:
    enabled: true
    replicas: 0
    slurmd:
      resources:
        requests:
          cpu: "46"
          memory: "344Gi"
        limits:
          cpu: "46"
          memory: "344Gi"
      volumeMounts:
      - name: homes
        mountPath: /home
      - name: software
        readOnly: true
        mountPath: /opt/software
    extraConfMap:
      CPUs:
      - "46"
      CoresPerSocket:
      - "46"
      Features:
      - bigmem
      RealMemory:
      - "334644"
      Weight:
      - "100"
    partition:
      enabled: false
    podSpec:
      nodeSelector:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: r7i.12xlarge
        workload-type: cpu
      volumes:
      - name: homes
        persistentVolumeClaim:
          claimName: homes
      - name: software
        persistentVolumeClaim:
          claimName: software
  spot:
    enabled: true
    replicas: 0
    slurmd:
      resources:
        requests:
          cpu: "30"
          memory: "54Gi"
        limits:
          cpu: "30"
          memory: "54Gi"
      volumeMounts:
      - name: homes
        mountPath: /home
      - name: software
        readOnly: true
        mountPath: /opt/software
    extraConfMap:
      CPUs:
      - "30"
      CoresPerSocket:
      - "30"
      RealMemory:
      - "52532"
    partition:
      enabled: false
    podSpec:
      nodeSelector:
        karpenter.sh/capacity-type: spot
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: c7i.8xlarge
        workload-type: cpu
      volumes:
      - name: homes
        persistentVolumeClaim:
          claimName: homes
      - name: software
        persistentVolumeClaim:
          claimName: software
  steady:
    enabled: true
    replicas: 2
    slurmd:
      resources:
        requests:
          cpu: "30"
          memory: "112Gi"
        limits:
          cpu: "30"
          memory: "112Gi"
      volumeMounts:
      - name: homes
        mountPath: /home
      - name: software
        readOnly: true
        mountPath: /opt/software
    extraConfMap:
      CPUs:
      - "30"
      CoresPerSocket:
      - "30"
      RealMemory:
      - "108954"
      Weight:
      - "10"
    partition:
      enabled: false
    podSpec:
      nodeSelector:
        karpenter.sh/capacity-type: on-demand
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: m7i.8xlarge
        workload-type: cpu
      volumes:
      - name: homes
        persistentVolumeClaim:
          claimName: homes
      - name: software
        persistentVolumeClaim:
          claimName: software
partitions:
  all:
    enabled: false
  batch:
    enabled: true
    nodesets:
    - spot
    - steady
    - large
    configMap:
      DefMemPerCPU: "1751"
      Default: "YES"
      DefaultTime: "2:00:00"
      MaxTime: "2-00:00:00"
      State: UP
  debug:
    enabled: true
    nodesets:
    - steady
    configMap:
      DefMemPerCPU: "3631"
      Default: "NO"
      MaxTime: "20"
      PriorityTier: "5"
      State: UP
  mpi:
    enabled: true
    nodesets:
    - fabric
    configMap:
      DefMemPerCPU: "3570"
      Default: "NO"
      MaxTime: "1-00:00:00"
      OverSubscribe: EXCLUSIVE
      State: UP
configFiles:
  cgroup.conf: |
    CgroupPlugin=cgroup/v2
    IgnoreSystemd=yes
    ConstrainCores=yes
    ConstrainRAMSpace=yes
    ConstrainDevices=yes
  job_submit.lua: |
    -- Generated by gcoslurm.
    local placeholder_suffix = "_shape"
    local sets = {
      {cpus=30, memory=52532, gpus=0, nodes=24, autoscaled=true, features={"spot"}},
      {cpus=30, memory=108954, gpus=0, nodes=12, autoscaled=true, features={"steady"}},
      {cpus=46, memory=334644, gpus=0, nodes=4, autoscaled=true, features={"large", "bigmem"}},
      {cpus=94, memory=335616, gpus=0, nodes=16, autoscaled=true, features={"fabric"}},
    }
    local partitions = {
      ["batch"] = {mem_per_cpu=1751, 1, 2, 3},
      ["debug"] = {mem_per_cpu=3631, 2},
      ["mpi"] = {mem_per_cpu=3570, exclusive=true, 4},
    }
    local site_script = nil
extraObjects:
- apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  metadata:
    name: slinky-slurm-autoscale-spot
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      gco.io/slurm-partition: spot
      project: gco
  spec:
    scaleTargetRef:
      apiVersion: slinky.slurm.net/v1beta1
      kind: NodeSet
      name: slinky-slurm-worker-spot
    minReplicaCount: 0
    maxReplicaCount: 24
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
              value: 24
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
        query: max(slurm_partition_nodes_alloc{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}) + max(slurm_partition_nodes_mixed{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}) + max(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}) + clamp_min(max(slurm_partition_jobs_pending{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}) - max(slurm_partition_jobs_hold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}) - 1, 0) * (max(slurm_partition_nodes_idle{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}) - max(slurm_partition_nodes_cg{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}) - clamp_min(max(slurm_partition_nodes_drain{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}) - max(slurm_partition_nodes_down{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}), 0) < bool max(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"})) + clamp_min(max(slurm_partition_nodes_drain{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}) - max(slurm_partition_nodes_down{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}), 0) * (max(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}) > bool 0)
        threshold: "1"
        ignoreNullValues: "false"
- apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  metadata:
    name: slinky-slurm-autoscale-steady
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      gco.io/slurm-partition: steady
      project: gco
  spec:
    scaleTargetRef:
      apiVersion: slinky.slurm.net/v1beta1
      kind: NodeSet
      name: slinky-slurm-worker-steady
    minReplicaCount: 2
    maxReplicaCount: 12
    advanced:
      horizontalPodAutoscalerConfig:
        behavior:
          scaleUp:
            stabilizationWindowSeconds: 0
            selectPolicy: Max
            policies:
            - type: Pods
              value: 12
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
        query: max(slurm_partition_nodes_alloc{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) + max(slurm_partition_nodes_mixed{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) + max(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) + clamp_min(max(slurm_partition_jobs_pending{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - max(slurm_partition_jobs_hold{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - 1, 0) * (max(slurm_partition_nodes_idle{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - max(slurm_partition_nodes_cg{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - clamp_min(max(slurm_partition_nodes_drain{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - max(slurm_partition_nodes_down{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}), 0) < bool max(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"})) + clamp_min(max(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}) + clamp_min(max(slurm_partition_jobs_pending{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}) - max(slurm_partition_jobs_hold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}) - 1, 0) * (max(slurm_partition_nodes_idle{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - max(slurm_partition_nodes_cg{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - clamp_min(max(slurm_partition_nodes_drain{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - max(slurm_partition_nodes_down{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}), 0) < bool max(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"})) + max(slurm_partition_nodes_alloc{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}) + max(slurm_partition_nodes_mixed{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}) - 24, scalar(min(min_over_time(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}[5m])) + clamp_min(min(min_over_time(slurm_partition_jobs_pending{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}[5m])) - max(max_over_time(slurm_partition_jobs_hold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}[5m])) - 1, 0) * (max(slurm_partition_nodes_idle{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - max(slurm_partition_nodes_cg{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - clamp_min(max(slurm_partition_nodes_drain{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - max(slurm_partition_nodes_down{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}), 0) < bool min(min_over_time(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}[5m]))))) + clamp_min(max(slurm_partition_nodes_drain{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - max(slurm_partition_nodes_down{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}), 0) * (sum(max by (partition) (slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition=~"debug|batch"})) > bool 0)
        threshold: "1"
        ignoreNullValues: "false"
- apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  metadata:
    name: slinky-slurm-autoscale-large
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      gco.io/slurm-partition: large
      project: gco
  spec:
    scaleTargetRef:
      apiVersion: slinky.slurm.net/v1beta1
      kind: NodeSet
      name: slinky-slurm-worker-large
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
        query: max(slurm_partition_nodes_alloc{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}) + max(slurm_partition_nodes_mixed{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}) + clamp_min(max(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}) + clamp_min(max(slurm_partition_jobs_pending{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}) - max(slurm_partition_jobs_hold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}) - 1, 0) * (max(slurm_partition_nodes_idle{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}) - max(slurm_partition_nodes_cg{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}) - clamp_min(max(slurm_partition_nodes_drain{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}) - max(slurm_partition_nodes_down{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}), 0) < bool max(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"})) + max(slurm_partition_nodes_alloc{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}) + max(slurm_partition_nodes_mixed{namespace="gco-jobs",job="slinky-slurm-controller",partition="spot_nodes"}) + max(slurm_partition_nodes_alloc{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) + max(slurm_partition_nodes_mixed{namespace="gco-jobs",job="slinky-slurm-controller",partition="debug"}) - 36, scalar(min(min_over_time(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}[10m])) + clamp_min(min(min_over_time(slurm_partition_jobs_pending{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}[10m])) - max(max_over_time(slurm_partition_jobs_hold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}[10m])) - 1, 0) * (max(slurm_partition_nodes_idle{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}) - max(slurm_partition_nodes_cg{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}) - clamp_min(max(slurm_partition_nodes_drain{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}) - max(slurm_partition_nodes_down{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}), 0) < bool min(min_over_time(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}[10m]))))) + clamp_min(max(slurm_partition_nodes_drain{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}) - max(slurm_partition_nodes_down{namespace="gco-jobs",job="slinky-slurm-controller",partition="large_nodes"}), 0) * (max(slurm_partition_jobs_max_job_nodes_nohold{namespace="gco-jobs",job="slinky-slurm-controller",partition="batch"}) > bool 0)
        threshold: "1"
        ignoreNullValues: "false"
- apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  metadata:
    name: slinky-slurm-autoscale-fabric
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      gco.io/slurm-partition: fabric
      project: gco
  spec:
    scaleTargetRef:
      apiVersion: slinky.slurm.net/v1beta1
      kind: NodeSet
      name: slinky-slurm-worker-fabric
    minReplicaCount: 0
    maxReplicaCount: 16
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
              value: 16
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
        query: max(slurm_partition_nodes_alloc{namespace="gco-jobs",job="slinky-slurm-controller",partition="mpi"} + slurm_partition_nodes_mixed{partition="mpi"} + slurm_partition_jobs_max_job_nodes_nohold{partition="mpi"} + clamp_min(slurm_partition_jobs_pending{partition="mpi"} - slurm_partition_jobs_hold{partition="mpi"} - 1, 0) * (slurm_partition_nodes_idle{partition="mpi"} - slurm_partition_nodes_cg{partition="mpi"} - clamp_min(slurm_partition_nodes_drain{partition="mpi"} - slurm_partition_nodes_down{partition="mpi"}, 0) < bool slurm_partition_jobs_max_job_nodes_nohold{partition="mpi"}) + clamp_min(slurm_partition_nodes_drain{partition="mpi"} - slurm_partition_nodes_down{partition="mpi"}, 0) * (slurm_partition_jobs_max_job_nodes_nohold{partition="mpi"} > bool 0))
        threshold: "1"
        ignoreNullValues: "false"
- kind: NetworkPolicy
  apiVersion: networking.k8s.io/v1
  metadata:
    name: slinky-slurm-allow-ssh
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      project: gco
  spec:
    podSelector:
      matchLabels:
        app.kubernetes.io/part-of: slurm
      matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values:
        - login
    ingress:
    - ports:
      - protocol: TCP
        port: 22
      from:
      - ipBlock:
          cidr: "10.0.0.0/8"
      - ipBlock:
          cidr: "10.0.0.0/16"
    policyTypes:
    - Ingress
- kind: NetworkPolicy
  apiVersion: networking.k8s.io/v1
  metadata:
    name: slinky-slurm-allow-directory
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      project: gco
  spec:
    podSelector:
      matchLabels:
        app.kubernetes.io/part-of: slurm
      matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values:
        - login
    egress:
    - ports:
      - protocol: TCP
        port: 88
      - protocol: TCP
        port: 389
      - protocol: TCP
        port: 464
      - protocol: TCP
        port: 636
      - protocol: TCP
        port: 3268
      - protocol: TCP
        port: 3269
    policyTypes:
    - Egress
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
