context:
  kubernetes_version: "1.33"
  fsx_lustre: {enabled: true}
  helm:
    slurm: {enabled: true}
