clusterName: training
imagePullPolicy: IfNotPresent
controller:
  metadata:
    annotations:
      gco.io/slurm-files: c74940d3cf69d9a9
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
    PreemptType=preempt/partition_prio
    PreemptMode=REQUEUE
    TopologyPlugin=topology/tree
    HealthCheckProgram=/etc/slurm-health/run
    HealthCheckInterval=300
    AccountingStoreFlags=job_comment
    JobSubmitPlugins=lua
    GresTypes=gpu
    AccountingStorageTRES=gres/gpu
    NodeName=h200_shape[0-15] State=FUTURE CPUs=190 Boards=1 SocketsPerBoard=1 CoresPerSocket=190 ThreadsPerCore=1 RealMemory=1802599 Features=h200 Gres=gpu:8 Topology=default:root:planned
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
      - name: checkpoints
        mountPath: /checkpoints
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
      - name: checkpoints
        persistentVolumeClaim:
          claimName: checkpoints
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
  h200:
    enabled: true
    replicas: 16
    slurmd:
      image:
        repository: registry.example.com/slurmd-efa
        tag: "26.05"
      resources:
        requests:
          cpu: "190"
          memory: "1853Gi"
          nvidia.com/gpu: "8"
          vpc.amazonaws.com/efa: "16"
        limits:
          cpu: "190"
          memory: "1853Gi"
          nvidia.com/gpu: "8"
          vpc.amazonaws.com/efa: "16"
      volumeMounts:
      - name: home
        mountPath: /home
        subPath: slurm/home
      - name: checkpoints
        mountPath: /checkpoints
      - name: dshm
        mountPath: /dev/shm
      - name: health-check
        mountPath: /etc/slurm-health
    extraConfMap:
      CPUs:
      - "190"
      CoresPerSocket:
      - "190"
      Gres:
      - gpu:8
      RealMemory:
      - "1802599"
    partition:
      enabled: false
    podSpec:
      nodeSelector:
        eks.amazonaws.com/capacity-reservation-id: cr-0a1b2c3d4e5f67890
        gco.io/capacity-reservation: cr-0a1b2c3d4e5f67890
        karpenter.sh/capacity-type: reserved
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: p5en.48xlarge
        topology.kubernetes.io/zone: us-west-2c
      tolerations:
      - key: nvidia.com/gpu
        operator: Equal
        value: "true"
        effect: NoSchedule
      - key: vpc.amazonaws.com/efa
        operator: Equal
        value: "true"
        effect: NoSchedule
      volumes:
      - name: home
        persistentVolumeClaim:
          claimName: gco-shared-storage
      - name: checkpoints
        persistentVolumeClaim:
          claimName: checkpoints
      - name: dshm
        emptyDir:
          medium: Memory
      - name: health-check
        configMap:
          name: slinky-slurm-health-check
          defaultMode: 493
    updateStrategy:
      rollingUpdate:
        maxUnavailable: 2
partitions:
  all:
    enabled: false
  explore:
    enabled: true
    nodesets:
    - h200
    configMap:
      DefMemPerCPU: "9487"
      Default: "YES"
      GraceTime: "120"
      MaxTime: "12:00:00"
      State: UP
  prod:
    enabled: true
    nodesets:
    - h200
    configMap:
      DefMemPerCPU: "9487"
      Default: "NO"
      MaxTime: UNLIMITED
      OverSubscribe: EXCLUSIVE
      PreemptMode: "OFF"
      PriorityTier: "10"
      State: UP
vendor:
  nvidia:
    dcgm:
      enabled: true
      jobMappingDir: /var/lib/dcgm-exporter/job-mapping
epilogScripts:
  clean-shm: |
    #!/bin/sh
    # Leftover NCCL segments would count against the next job's memory.
    find /dev/shm -mindepth 1 -user "$SLURM_JOB_UID" -mmin +60 -delete || true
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
      {cpus=190, memory=1802599, gpus=8, nodes=16, features={"h200"}},
    }
    local partitions = {
      ["prod"] = {mem_per_cpu=9487, exclusive=true, 1},
      ["explore"] = {mem_per_cpu=9487, 1},
    }
    local site_script = nil
  topology.conf: |
    SwitchName=root
extraObjects:
- kind: ConfigMap
  apiVersion: v1
  metadata:
    name: slinky-slurm-health-check
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      project: gco
  data:
    gpu: |
      #!/bin/sh
      # Drains this node when a GPU is missing, hangs, or has uncorrected memory errors, and undoes its own
      # drain when the check passes: a node's record, with its drain, outlives the machine.
      # $1 is the timeout of nvidia-smi in seconds, which is below slurmd's timeout for the whole check.
      export PATH="$PATH:/usr/local/bin:/usr/bin:/bin:/usr/local/nvidia/bin"
      node=${SLURMD_NODENAME:-$(hostname)}
      record=$(scontrol show node "$node")
      reason=$(echo "$record" | sed -n 's/^ *Reason=//p')
      prefix="GPU check:"

      # Another reason is kept, so that a later pass cannot undo an administrator's or the operator's drain.
      drain_node() {
        case $reason in
          "" | "$prefix"*) ;;
          *) echo "$record" | grep -q '^ *State=[A-Z_+]*DRAIN' && exit ;;
        esac
        scontrol update "NodeName=$node" State=DRAIN "Reason=$prefix $1"
        exit
      }

      # Gres looks like gpu:8 or gpu:h100:8(S:0-1), and may follow other resources.
      expected=$(echo "$record" | sed -n 's/^ *Gres=\(.*,\)\{0,1\}gpu:\([^ (,]*:\)\{0,1\}\([0-9][0-9]*\).*/\3/p')
      [ -n "$expected" ] || exit 0
      if ! command -v nvidia-smi >/dev/null; then
        echo "$prefix this image has no nvidia-smi, so nothing is checked" >&2
        exit 0
      fi

      # A file, since a process that is blocked in the driver would keep a pipe open indefinitely.
      errors=$(mktemp) || exit
      trap 'rm -f "$errors"' EXIT
      timeout -s KILL "$1" nvidia-smi --query-gpu=ecc.errors.uncorrected.volatile.total --format=csv,noheader >"$errors" 2>/dev/null ||
        drain_node "nvidia-smi fails or hangs"
      found=$(grep -c . "$errors")
      [ "$found" -ge "$expected" ] || drain_node "$found of $expected GPUs answer"
      if grep -q '^[1-9]' "$errors"; then
        drain_node "uncorrected memory errors"
      fi
      case $reason in
        "$prefix"*) scontrol update "NodeName=$node" State=UNDRAIN ;;
      esac
    run: |
      #!/bin/sh
      "${0%/*}/gpu" 45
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
