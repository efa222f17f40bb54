# One GB200 NVL72 rack on EKS, with NVIDIA's GPU operator and DRA driver. The workers share an IMEX
# domain, so that a job's GPUs reach each other over NVLink across nodes.
platform: {type: kubernetes, namespace: training}
node_pools:
  rack: {selector: {nodeGroup: gb200}, taints: [nvidia.com/gpu], gpu: true}
partitions:
  cpu: {enabled: false}
  gb200:
    default: true
    instance_type: p6e-gb200.36xlarge
    node_pool: rack
    gpu_type: gb200
    min_nodes: 18
    max_nodes: 18
    image: ghcr.io/slinkyproject/slurmd-pyxis:26.11-ubuntu26.04
    pod_template:
      spec:
        resourceClaims:
          - {name: imex, resourceClaimTemplateName: slurm-imex}
        containers:
          - name: slurmd
            resources: {claims: [{name: imex}]}
slurm_conf: {SwitchType: switch/nvidia_imex, DebugFlags: GLOB_SILENCE}
config_files: {plugstack.conf: "include /usr/share/pyxis/*"}
login: {image: "ghcr.io/slinkyproject/login-pyxis:26.11-ubuntu26.04"}
storage:
  volumes:
    enroot: {config_map: slurm-enroot, sub_path: enroot.conf, mount_path: /etc/enroot/enroot.conf}
extra_objects:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: slurm-enroot}
    data:
      enroot.conf: |
        ENROOT_MOUNT_HOME yes
  - apiVersion: resource.nvidia.com/v1beta1
    kind: ComputeDomain
    metadata: {name: slurm}
    spec:
      numNodes: 0
      channel:
        allocationMode: All
        resourceClaimTemplate: {name: slurm-imex}
