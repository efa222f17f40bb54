enabled: true
accounting:
  qos:
    debug: {max_wall: 30}
partitions:
  cpu: {min_nodes: 2}
  short: {node_sets: [cpu], qos: debug}
cluster_name: research
controller: {state_storage_size: 10Gi}
auth: {jwt_key_secret: our-jwt}
