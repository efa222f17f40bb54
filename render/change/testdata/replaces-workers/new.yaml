enabled: true
accounting:
  qos:
    debug: {max_wall: 30}
partitions:
  cpu: {min_nodes: 2, image: "registry.example.com/slurmd:2"}
  short: {node_sets: [cpu], qos: debug}
storage:
  volumes:
    apps: {claim: apps, mount_path: /apps}
