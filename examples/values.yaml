# Plain values of Slinky's slurm chart, for gcoslurm lint --kind values.
controller:
  extraConfMap:
    ReturnToService: 2
nodesets:
  cpu:
    replicas: 2
partitions:
  all:
    enabled: true
