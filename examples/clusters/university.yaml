# A shared campus cluster. Spot machines fill first, large-memory ones
# scale up for --constraint=bigmem, and MPI jobs get their own EFA machines.
enabled: true
cluster_name: campus
identity: {sssd_secret: directory}
login:
  replicas: 2
  ssh: {service: internal-load-balancer, allowed_cidrs: [10.0.0.0/8]}
node_pools:
  hpc: {selector: {workload-type: hpc}, taints: [vpc.amazonaws.com/efa], efa: true}
node_sets:
  spot: {instance_type: c7i.8xlarge, capacity_type: spot, max_nodes: 24}
  steady: {instance_type: m7i.8xlarge, capacity_type: on-demand, min_nodes: 2, max_nodes: 12, weight: 10}
  large: {instance_type: r7i.12xlarge, max_nodes: 4, weight: 100, features: [bigmem]}
  fabric:
    instance_type: hpc6a.48xlarge
    node_pool: hpc
    zone: us-east-2b
    max_nodes: 16
    image: registry.example.com/slurmd-efa:26.05
partitions:
  cpu: {enabled: false}
  gpu: {enabled: false}
  batch: {node_sets: [spot, steady, large], default: true, default_time: "2:00:00", max_time: 2-00:00:00}
  debug: {node_sets: [steady], max_time: 20, priority_tier: 5}
  mpi: {node_sets: [fabric], exclusive: true, max_time: 1-00:00:00}
storage:
  home: none
  volumes:
    homes: {claim: homes, mount_path: /home}
    software: {claim: software, mount_path: /opt/software, read_only: true}
slurm_conf:
  PrivateData: jobs
  PriorityDecayHalfLife: 10-0
