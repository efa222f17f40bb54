clusterName: slurm
imagePullPolicy: IfNotPresent
controller:
  metadata:
    annotations:
      gco.io/slurm-files: "63afc9091725f839"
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
      repository: docker.io/library/alpine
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
      kubernetes.io/os: linux
  persistence:
    enabled: true
    existingClaim: ""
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
    DependencyParameters=kill_invalid_depend
    EnforcePartLimits=ANY
    ReturnToService=2
    AccountingStoreFlags=job_comment
    JobSubmitPlugins=lua
    GresTypes=gpu
    SwitchType=switch/nvidia_imex
    DebugFlags=GLOB_SILENCE
    NodeName=gb200_shape[0-17] State=FUTURE CPUs=143 Boards=1 SocketsPerBoard=1 CoresPerSocket=143 ThreadsPerCore=1 RealMemory=837581 Features=gb200 Gres=gpu:gb200:4
restapi:
  replicas: 2
  pdb:
    enabled: true
    minAvailable: 1
  metadata: {}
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
      kubernetes.io/os: linux
accounting:
  enabled: false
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
      kubernetes.io/os: linux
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
      repository: docker.io/library/alpine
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
  default:
    enabled: true
    replicas: 1
    login:
      image:
        repository: ghcr.io/slinkyproject/login-pyxis
        tag: "26.11-ubuntu26.04"
      volumeMounts:
      - name: enroot
        mountPath: /etc/enroot/enroot.conf
        subPath: enroot.conf
    podSpec:
      nodeSelector:
        kubernetes.io/os: linux
      initContainers: []
      volumes:
      - name: enroot
        configMap:
          name: slurm-enroot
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
      repository: docker.io/library/alpine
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
  gb200:
    enabled: true
    replicas: 18
    slurmd:
      image:
        repository: ghcr.io/slinkyproject/slurmd-pyxis
        tag: "26.11-ubuntu26.04"
      resources:
        requests:
          cpu: "143"
          memory: "861Gi"
          nvidia.com/gpu: "4"
        limits:
          cpu: "143"
          memory: "861Gi"
          nvidia.com/gpu: "4"
        claims:
        - name: imex
      env:
      - name: POD_CPUS
        value: "0"
      - name: POD_MEMORY
        value: "0"
      volumeMounts:
      - name: enroot
        mountPath: /etc/enroot/enroot.conf
        subPath: enroot.conf
      - name: dshm
        mountPath: /dev/shm
    extraConfMap:
      CPUs:
      - "143"
      CoresPerSocket:
      - "143"
      Gres:
      - gpu:gb200:4
      RealMemory:
      - "837581"
    partition:
      enabled: true
      configMap:
        DefMemPerCPU: "5857"
        Default: "YES"
        MaxTime: UNLIMITED
        State: UP
    podSpec:
      nodeSelector:
        kubernetes.io/arch: arm64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: p6e-gb200.36xlarge
        nodeGroup: gb200
      tolerations:
      - key: nvidia.com/gpu
        operator: Equal
        value: "true"
        effect: NoSchedule
      volumes:
      - name: enroot
        configMap:
          name: slurm-enroot
      - name: dshm
        emptyDir:
          medium: Memory
      resourceClaims:
      - name: imex
        resourceClaimTemplateName: slurm-imex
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
      {cpus=143, memory=837581, gpus=4, nodes=18, gpu_type="gb200", features={"gb200"}},
    }
    local partitions = {
      ["gb200"] = {mem_per_cpu=5857, 1},
    }
    local site_script = nil
  plugstack.conf: |
    include /usr/share/pyxis/*
extraObjects:
- kind: ConfigMap
  apiVersion: v1
  metadata:
    name: slurm-guard
    namespace: training
    labels:
      app.kubernetes.io/part-of: slurm
  data:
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
- apiVersion: v1
  data:
    enroot.conf: |
      ENROOT_MOUNT_HOME yes
  kind: ConfigMap
  metadata:
    name: slurm-enroot
- apiVersion: resource.nvidia.com/v1beta1
  kind: ComputeDomain
  metadata:
    name: slurm
  spec:
    channel:
      allocationMode: All
      resourceClaimTemplate:
        name: slurm-imex
    numNodes: 0
