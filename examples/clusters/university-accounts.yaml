# An overlay for university.yaml: who may use the campus cluster, and how much.
accounting:
  qos:
    normal: {max_tres_per_user: {cpu: 768, mem: 3T}, preempt: [spare]}
    quick: {priority: 50, max_jobs_per_user: 2, max_wall: 20, flags: [deny_on_limit]}
    spare: {usage_factor: 0, preempt_mode: requeue, description: Idle machines at no charge}
  accounts:
    research: {fairshare: 80, qos: [normal, quick, spare], description: Funded projects}
    climate: {parent: research, grp_tres_mins: {cpu: 9000000}, max_wall: 1-00:00:00}
    genomics: {parent: research, grp_tres: {license/aligner: 4}}
    courses: {fairshare: 20, max_jobs: 10, max_wall: "4:00:00"}
  users:
    lecturer: {accounts: {climate: {}, courses: {max_jobs: 40}}, admin_level: operator}
    analyst: {accounts: {genomics: {}}}
    student: {accounts: {courses/batch: {}, courses/debug: {max_jobs: 1}}}
    graduate: {absent: true}
licenses:
  aligner: {count: 6}
  solver: {count: 40, server: keyhost, server_type: flexlm, percent_allowed: 50}
reservations:
  seminar: {start_time: "2031-03-04T14:00:00+01:00", duration: "2:00:00", flags: [weekly], accounts: [courses], licenses: {aligner: 2}}
preemption: {type: qos, mode: requeue}
partitions:
  debug: {qos: quick}
  mpi: {allow_accounts: [climate]}
