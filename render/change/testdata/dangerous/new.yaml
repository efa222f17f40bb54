enabled: true
accounting:
  external: {host: db.example.com, password_secret: db}
  qos:
    debug: {absent: true}
partitions:
  cpu: {min_nodes: 2}
  quick: {node_sets: [cpu]}
  gpu: {enabled: false}
