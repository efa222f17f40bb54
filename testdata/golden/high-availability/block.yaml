# For chart 1.3.
enabled: true
controller: {backups: 2, state_claim: slurm-state}
partitions:
  gpu: {enabled: false}
