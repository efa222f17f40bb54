# The defaults of Slinky's slurm chart that the rules read. They are the same in each supported release.
controller:
  externalConfig: {host: slurmctld.example.com, port: null}
  slurmctld: {image: {repository: ghcr.io/slinkyproject/slurmctld, tag: 26.05-ubuntu26.04}}
  reconfigure: {image: {repository: ghcr.io/slinkyproject/slurmctld, tag: 26.05-ubuntu26.04}}
  logfile: {image: {repository: docker.io/library/alpine, tag: latest}}
  persistence: {enabled: true, resources: {requests: {storage: 4Gi}}}
restapi:
  replicas: 1
  pdb: {minAvailable: 1}
  slurmrestd: {image: {repository: ghcr.io/slinkyproject/slurmrestd, tag: 26.05-ubuntu26.04}}
accounting:
  enabled: false
  externalConfig: {host: slurmdbd.example.com, port: null}
  slurmdbd: {image: {repository: ghcr.io/slinkyproject/slurmdbd, tag: 26.05-ubuntu26.04}}
  storageConfig: {host: mariadb, port: 3306, database: slurm_acct_db, username: slurm}
loginsetDefaults:
  enabled: true
  replicas: 1
  login: {image: {repository: ghcr.io/slinkyproject/login, tag: 26.05-ubuntu26.04}}
  initconf: {image: {repository: docker.io/library/alpine, tag: latest}}
  service: {spec: {type: LoadBalancer}}
nodesetDefaults:
  enabled: true
  replicas: 1
  slurmd: {image: {repository: ghcr.io/slinkyproject/slurmd, tag: 26.05-ubuntu26.04}}
  logfile: {image: {repository: docker.io/library/alpine, tag: latest}}
partitions:
  all: {enabled: false, nodesets: [ALL], configMap: {Default: "YES", MaxTime: UNLIMITED}}
