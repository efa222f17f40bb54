partitions:
  cpu: {max_node: 16}
slurm_conf:
  PreemptType: preempt/qos
