enabled: true
accounting:
  qos:
    debug: {max_wall: 30}
partitions:
  cpu: {min_nodes: 2, memory: 64Gi}
  short: {node_sets: [cpu], qos: debug}
controller: {state_storage_size: 50Gi}
