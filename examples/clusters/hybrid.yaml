# Workers that join a controller in your own data center. Include the output of
# "render --what slurm.conf" in its slurm.conf, and check that with "lint --site".
enabled: true
controller:
  external: {host: slurm.dc.example.org}
auth: {slurm_key_secret: site-slurm-key, jwt_key_secret: slinky-slurm-auth-jwt}
accounting:
  slurmdbd: {host: slurmdb.dc.example.org}
login: {enabled: false}
node_sets:
  overflow: {instance_type: c7a.8xlarge, min_nodes: 6, max_nodes: 6, weight: 500, host_network: true}
partitions:
  cpu: {enabled: false}
  gpu: {enabled: false}
  aws: {node_sets: [overflow], max_time: "8:00:00"}
storage:
  home: none
  volumes:
    users: {nfs: {server: files.dc.example.org, path: /export/users}, mount_path: /home}
