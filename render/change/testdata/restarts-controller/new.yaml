enabled: true
accounting:
  qos:
    debug: {max_wall: 30}
partitions:
  cpu: {min_nodes: 2, max_nodes: 12}
  short: {node_sets: [cpu], qos: debug}
slurm_conf: {MaxJobCount: 50000}
scripts:
  prolog:
    scratch: |
      #!/bin/sh
      mkdir -p /tmp/job
