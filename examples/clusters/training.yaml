# Sixteen reserved GPU machines. Jobs in prod push those in explore back into the queue.
enabled: true
cluster_name: training
node_pools:
  reserved:  # created with: gco nodepools create-odcr --efa
    selector: {gco.io/capacity-reservation: cr-0a1b2c3d4e5f67890}
    taints: [nvidia.com/gpu, vpc.amazonaws.com/efa]
    gpu: true
    efa: true
    limits: {cpu: 3200, memory: 34Ti}
    topology_annotated: true
node_sets:
  h200:
    instance_type: p5en.48xlarge
    node_pool: reserved
    capacity_type: reserved
    capacity_reservation: cr-0a1b2c3d4e5f67890
    zone: us-west-2c
    min_nodes: 16
    max_nodes: 16
    image: registry.example.com/slurmd-efa:26.05
    update: {max_unavailable: 2}
partitions:
  cpu: {enabled: false}
  gpu: {enabled: false}
  prod: {node_sets: [h200], priority_tier: 10, preempt_mode: "off", exclusive: true}
  explore: {node_sets: [h200], default: true, max_time: "12:00:00", grace_seconds: 120}
preemption: {type: partition_prio, mode: requeue}
topology: {type: tree}
health_check: {gpu: true}
dcgm: {enabled: true}
scripts:
  epilog:
    clean-shm: |
      #!/bin/sh
      # Leftover NCCL segments would count against the next job's memory.
      find /dev/shm -mindepth 1 -user "$SLURM_JOB_UID" -mmin +60 -delete || true
storage:
  volumes:
    checkpoints: {claim: checkpoints, mount_path: /checkpoints}
