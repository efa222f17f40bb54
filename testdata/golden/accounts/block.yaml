enabled: true
accounting:
  qos:
    quick: {priority: 50, max_jobs_per_user: 2, max_wall: 20, flags: [deny_on_limit]}
  accounts:
    research: {fairshare: 80, qos: [normal, quick], description: Funded projects}
    climate: {parent: research, default_qos: quick, grp_tres: {cpu: 512, mem: 2T, license/aligner: 4}}
  users:
    user1: {accounts: {climate: {max_jobs: 20}}, admin_level: operator}
    user2: {accounts: {climate/gpu: {}}}
    user3: {absent: true}
licenses:
  aligner: {count: 6}
  solver: {count: 40, server: keyhost}
reservations:
  seminar: {start_time: "2031-03-04T14:00:00+01:00", duration: 120, flags: [weekly], accounts: [climate], licenses: {aligner: 2}}
partitions:
  gpu: {qos: quick, allow_accounts: [research]}
