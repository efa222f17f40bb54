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
    AccountingStoreFlags=job_comment
    JobSubmitPlugins=lua
    GresTypes=gpu
    AccountingStorageTRES=gres/gpu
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
    host: db.example.com
    port: 3307
    database: slurm_acct_db
    username: slurm
    passwordKeyRef:
      name: slurm-db
      key: password
  extraConf: |
    AuthInfo=TTL=600
    PurgeJobAfter=12month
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
        DefMemPerCPU: "3891"
        Default: "NO"
        MaxTime: "2-00:00:00"
        OverSubscribe: EXCLUSIVE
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
- kind: NetworkPolicy
  apiVersion: networking.k8s.io/v1
  metadata:
    name: slinky-slurm-allow-database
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
        - slurmdbd
    egress:
    - ports:
      - protocol: TCP
        port: 3307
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
