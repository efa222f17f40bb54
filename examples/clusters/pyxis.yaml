# Containers in jobs on GCO: srun --container-image=... through pyxis and enroot.
enabled: true
config_files: {plugstack.conf: "include /usr/share/pyxis/*"}
slurm_conf: {DebugFlags: GLOB_SILENCE}  # or the controller logs that it skips this include
partitions:
  cpu: {instance_type: m7i.4xlarge, image: &slurmd "ghcr.io/slinkyproject/slurmd-pyxis:26.11-ubuntu26.04"}
  gpu: {instance_type: g6.4xlarge, image: *slurmd}
login: {image: "ghcr.io/slinkyproject/login-pyxis:26.11-ubuntu26.04"}
storage:
  volumes:
    # enroot cannot unpack an image's layers on the container's own overlay file system.
    unpack: {empty_dir: {}, mount_path: /tmp}
pod_templates:
  login:
    spec:
      containers:
        - {name: login, securityContext: {privileged: true}}  # only for enroot import on the login pod
