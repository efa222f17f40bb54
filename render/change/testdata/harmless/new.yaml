enabled: true
accounting:
  backup: {schedule: "0 5 * * *", retention_days: 90}
  qos:
    debug: {max_wall: 30}
partitions:
  cpu: {min_nodes: 1}
  short: {node_sets: [cpu], qos: debug}
autoscaling: {cooldown_seconds: 900}
