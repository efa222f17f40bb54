# A first cluster: CPU and GPU workers that scale from zero.
enabled: true
partitions:
  cpu: {instance_type: m7i.2xlarge, max_nodes: 16}
  gpu: {instance_type: g6.2xlarge, max_nodes: 4}
