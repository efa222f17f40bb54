# The keys that no other case has.
enabled: true
image_pull_secrets: [registry]
auth: {slurm_key_secret: keys, jwt_key_secret: slinky-slurm-auth-jwt}
controller: {service: internal-load-balancer}
accounting:
  slurmdbd: {host: dbd.example.com, port: 7031}
login:
  image: registry.example.com/login@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  ssh:
    service: load-balancer
    allowed_cidrs: [192.0.2.0/24]
    public_keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA test"]
node_pools:
  cpu: {topology_annotated: true}
partitions:
  cpu: {instance_type: c7g.4xlarge, min_nodes: 1, over_subscribe: "force:2"}
  gpu: {enabled: false}
topology: {type: block, blocks: [rack1, rack2], block_sizes: [4, 8]}
unmanaged:
  nodes:
    lab[1-2]: {CPUs: 16, RealMemory: 64000, NodeAddr: "127.0.0.[11-12]"}
  partitions:
    lab: {Nodes: ["lab[1-2]"], MaxTime: 60}
scripts:
  controller_prolog: {audit: "#!/bin/sh\necho '{{ .Release.Name }}'\n"}
  task_prolog: "#!/bin/sh\necho export TMPDIR=/tmp\n"
health_check: {script: "#!/bin/sh\n# {{ $labels.node }} stays text\ntest -w /tmp\n"}
config_files:
  cgroup.conf: "ConstrainRAMSpace=no\n"
slurm_conf:
  MailDomain: "a;b #c"
  MaxJobCount: 1000000
  KillWait: 0
  SlurmctldParameters: [Idle_On_Node_Suspend]
