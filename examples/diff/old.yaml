enabled: true
partitions:
  cpu: {max_nodes: 8}
  trial: {node_sets: [cpu]}
