clusterName: gco-slurm
imagePullPolicy: IfNotPresent
imagePullSecrets:
- name: registry
slurmKey:
  create: false
  secretRef:
    name: keys
    key: slurm.key
jwtKey:
  create: false
  secretRef:
    name: slinky-slurm-auth-jwt
    key: jwt.key
controller:
  metadata:
    annotations:
      gco.io/slurm-files: b200469fb9da9ffd
      karpenter.sh/do-not-disrupt: "true"
  slurmctld:
    image:
      repository: ghcr.io/slinkyproject/slurmctld
      tag: "26.05.5-ubuntu24.04"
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
      tag: "26.05.5-ubuntu24.04"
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
  service:
    metadata:
      annotations:
        service.beta.kubernetes.io/aws-load-balancer-internal: "true"
        service.beta.kubernetes.io/aws-load-balancer-scheme: internal
    spec:
      type: LoadBalancer
  metrics:
    enabled: true
    serviceMonitor:
      enabled: false
  extraConf: |
    SlurmctldParameters=Idle_On_Node_Suspend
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
    AccountingStorageHost=dbd.example.com
    AccountingStoragePort=7031
    TopologyPlugin=topology/block
    HealthCheckProgram=/etc/slurm-health/run
    HealthCheckInterval=300
    TaskProlog=task-prolog.sh
    AccountingStoreFlags=job_comment
    JobSubmitPlugins=lua
    MailDomain="a;b \#c"
    MaxJobCount=1000000
    KillWait=0
    NodeName=cpu_shape[0-7] State=FUTURE CPUs=15 Boards=1 SocketsPerBoard=1 CoresPerSocket=15 ThreadsPerCore=1 RealMemory=24320 Features=cpu Topology=default:planned
    NodeName=lab[1-2] CPUs=16 RealMemory=64000 NodeAddr=127.0.0.[11-12]
    PartitionName=lab Nodes=lab[1-2] MaxTime=60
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
      tag: "26.05.5-ubuntu24.04"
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
  external: true
  externalConfig:
    host: dbd.example.com
    port: 7031
  slurmdbd:
    image:
      repository: ghcr.io/slinkyproject/slurmdbd
      tag: "26.05.5-ubuntu24.04"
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
      tag: "26.05.5-ubuntu24.04"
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
      image:
        repository: registry.example.com/login
        digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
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
      metadata:
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing
      spec:
        type: LoadBalancer
        loadBalancerSourceRanges:
        - "192.0.2.0/24"
    rootSshAuthorizedKeys: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA test
nodesetDefaults:
  slurmd:
    image:
      repository: ghcr.io/slinkyproject/slurmd
      tag: "26.05.5-ubuntu24.04"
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
    replicas: 1
    slurmd:
      resources:
        requests:
          cpu: "15"
          memory: "25Gi"
        limits:
          cpu: "15"
          memory: "25Gi"
      volumeMounts:
      - name: home
        mountPath: /home
        subPath: slurm/home
      - name: health-check
        mountPath: /etc/slurm-health
    extraConfMap:
      CPUs:
      - "15"
      CoresPerSocket:
      - "15"
      RealMemory:
      - "24320"
    partition:
      enabled: true
      configMap:
        DefMemPerCPU: "1621"
        Default: "YES"
        MaxTime: UNLIMITED
        OverSubscribe: FORCE:2
        State: UP
    podSpec:
      nodeSelector:
        kubernetes.io/arch: arm64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: c7g.4xlarge
        workload-type: cpu
      volumes:
      - name: home
        persistentVolumeClaim:
          claimName: gco-shared-storage
      - name: health-check
        configMap:
          name: slinky-slurm-health-check
          defaultMode: 493
partitions:
  all:
    enabled: false
prologSlurmctldScripts:
  audit: |
    #!/bin/sh
    echo '{{ .Release.Name }}'
configFiles:
  cgroup.conf: |
    CgroupPlugin=cgroup/v2
    IgnoreSystemd=yes
    ConstrainCores=yes
    ConstrainDevices=yes
    ConstrainRAMSpace=no
  job_submit.lua: |
    -- Generated by gcoslurm.
    local placeholder_suffix = "_shape"
    local sets = {
      {cpus=15, memory=24320, gpus=0, nodes=8, autoscaled=true, features={"cpu"}},
    }
    local partitions = {
      ["cpu"] = {mem_per_cpu=1621, 1},
    }
    local site_script = nil
  task-prolog.sh: |
    #!/bin/sh
    echo export TMPDIR=/tmp
  topology.conf: |
    BlockName=rack1
    BlockName=rack2
    BlockName=planned
    BlockSizes=4,8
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
    minReplicaCount: 1
    maxReplicaCount: 8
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
- kind: ConfigMap
  apiVersion: v1
  metadata:
    name: slinky-slurm-health-check
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      project: gco
  data:
    run: |
      #!/bin/sh
      "${0%/*}/site"
    site: |
      #!/bin/sh
      # {{`{{`}} $labels.node }} stays text
      test -w /tmp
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
          cidr: "192.0.2.0/24"
      - ipBlock:
          cidr: "10.0.0.0/16"
    policyTypes:
    - Ingress
- kind: NetworkPolicy
  apiVersion: networking.k8s.io/v1
  metadata:
    name: slinky-slurm-allow-site-jobs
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
        - slurmd
    ingress:
    - ports:
      - protocol: TCP
        port: 1024
        endPort: 65535
      from:
      - ipBlock:
          cidr: "127.0.0.8/29"
    egress:
    - ports:
      - protocol: TCP
        port: 1024
        endPort: 65535
      to:
      - ipBlock:
          cidr: "127.0.0.8/29"
    policyTypes:
    - Ingress
    - Egress
- kind: NetworkPolicy
  apiVersion: networking.k8s.io/v1
  metadata:
    name: slinky-slurm-allow-controller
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
        - slurmctld
    ingress:
    - ports:
      - protocol: TCP
        port: 6817
      from:
      - ipBlock:
          cidr: "127.0.0.8/29"
      - ipBlock:
          cidr: "10.0.0.0/16"
    egress:
    - ports:
      - protocol: TCP
        port: 1024
        endPort: 65535
      to:
      - ipBlock:
          cidr: "127.0.0.8/29"
    policyTypes:
    - Ingress
    - Egress
- kind: NetworkPolicy
  apiVersion: networking.k8s.io/v1
  metadata:
    name: slinky-slurm-allow-to-slurmdbd
    namespace: gco-jobs
    labels:
      app.kubernetes.io/part-of: slurm
      project: gco
  spec:
    podSelector:
      matchLabels:
        app.kubernetes.io/part-of: slurm
    egress:
    - ports:
      - protocol: TCP
        port: 7031
    policyTypes:
    - Egress
- kind: NetworkPolicy
  apiVersion: networking.k8s.io/v1
  metadata:
    name: slinky-slurm-allow-from-slurmdbd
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
        - slurmctld
    ingress:
    - ports:
      - protocol: TCP
        port: 6817
    policyTypes:
    - Ingress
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
      {{ if gt $live "26.05" -}}
      {{ fail (printf "this release runs Slurm %[1]s, whose state 26.05 cannot read; set slurm_version to %[1]q" $live) -}}
      {{ end }}{{ end -}}
      26.05
