enabled: true
partitions:
  gpu: {enabled: false}
  gpu-efa: {enabled: true, hugepages: 5120Mi, image: "registry.example.com/slurmd-efa:1.10"}
