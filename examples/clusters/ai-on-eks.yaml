# Training on an EKS cluster from awslabs/ai-on-eks: its Karpenter pool, FSx claim and MariaDB.
platform: {type: kubernetes, namespace: slurm, release_name: slurm, storage_class: gp3}
accounting:
  external: {host: mariadb, password_secret: mariadb-password}
node_pools:
  g5: {selector: {karpenter.sh/nodepool: g5-nvidia}, taints: [nvidia.com/gpu], gpu: true, efa: true}
partitions:
  cpu: {enabled: false}
  train:
    default: true
    instance_type: g5.8xlarge
    node_pool: g5
    gpu_type: a10g
    zone: us-west-2a
    max_nodes: 4
    image: registry.example.com/slurmd-pytorch:2027.01
storage:
  volumes:
    fsx: {claim: fsx-static-pvc, mount_path: /fsx}
dcgm: {enabled: true}
login:
  ssh:
    service: load-balancer
    allowed_cidrs: [198.51.100.0/24]
    service_annotations: {service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing}
    public_keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f admin"]
    sshd_config: {PasswordAuthentication: no, KbdInteractiveAuthentication: no}
pod_templates:
  control_plane:
    spec:
      nodeSelector: {node.kubernetes.io/instance-type: m6i.xlarge}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.kubernetes.io/part-of: slurm}}
