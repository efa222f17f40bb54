enabled: true
metrics: {enabled: false}
restapi: {replicas: 1}
partitions:
  cpu: {min_nodes: 600, max_nodes: 600, cpu: 2, memory: 1Gi}
  gpu: {enabled: false}
