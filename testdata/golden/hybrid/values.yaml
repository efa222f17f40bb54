imagePullPolicy: IfNotPresent
slurmKey:
  create: false
  secretRef:
    name: site-slurm-key
    key: slurm.key
jwtKey:
  create: false
  secretRef:
    name: slinky-slurm-auth-jwt
    key: jwt.key
controller:
  external: true
  externalConfig:
    host: slurm.dc.example.org
    port: 6817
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
    host: slurmdb.dc.example.org
    port: 6819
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
    enabled: false
    replicas: 1
    login:
      volumeMounts:
      - name: users
        mountPath: /home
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
      - name: users
        nfs:
          server: files.dc.example.org
          path: /export/users
    service:
      spec:
        type: ClusterIP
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
  overflow:
    enabled: true
    replicas: 6
    slurmd:
      resources:
        requests:
          cpu: "30"
          memory: "54Gi"
        limits:
          cpu: "30"
          memory: "54Gi"
      volumeMounts:
      - name: users
        mountPath: /home
    extraConfMap:
      CPUs:
      - "30"
      CoresPerSocket:
      - "30"
      RealMemory:
      - "52532"
      Weight:
      - "500"
    partition:
      enabled: false
    podSpec:
      nodeSelector:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: c7a.8xlarge
        workload-type: cpu
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      volumes:
      - name: users
        nfs:
          server: files.dc.example.org
          path: /export/users
partitions:
  all:
    enabled: false
  aws:
    enabled: true
    nodesets:
    - overflow
    configMap:
      DefMemPerCPU: "1751"
      Default: "NO"
      MaxTime: "8:00:00"
      State: UP
extraObjects:
- kind: NetworkPolicy
  apiVersion: networking.k8s.io/v1
  metadata:
    name: slinky-slurm-allow-site-controller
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
        port: 6817
    policyTypes:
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
        port: 6819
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
