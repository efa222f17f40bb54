enabled: true
autoscaling: {cooldown_seconds: 900}
partitions:
  cpu: {max_nodes: 12}
  gpu: {image: "registry.example.com/slurmd:2"}
