# SageMaker HyperPod on EKS: a fixed instance group, with local NVMe as scratch space.
platform: {type: kubernetes, namespace: hyperpod, storage_class: gp3}
accounting:
  external: {host: mariadb, password_secret: mariadb-password}
node_pools:
  p5:
    selector: {sagemaker.amazonaws.com/instance-group-name: accelerated}
    gpu: true
    efa: true
partitions:
  cpu: {enabled: false}
  train:
    default: true
    instance_type: ml.p5.48xlarge
    node_pool: p5
    gpu_type: h100
    zone: us-west-2b
    min_nodes: 4
    max_nodes: 4
    exclusive: true
    image: registry.example.com/slurmd-efa:2027.01
storage:
  volumes:
    fsx: {claim: fsx-claim, mount_path: /fsx}
    nvme: {host_path: /opt/dlami/nvme, mount_path: /local}
health_check: {gpu: true}
login:
  ssh:
    service: internal-load-balancer
    service_annotations:
      service.beta.kubernetes.io/aws-load-balancer-type: external
      service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip
      service.beta.kubernetes.io/aws-load-balancer-scheme: internal
pod_templates:
  control_plane:
    spec:
      nodeSelector: {node.kubernetes.io/instance-type: ml.m5.4xlarge}
  workers:
    spec:
      volumes:
        - {name: dshm, emptyDir: {sizeLimit: 256Gi}}
