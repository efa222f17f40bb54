enabled: true
accounting:
  external: {host: db.example.com, port: 3307, password_secret: slurm-db}
slurmdbd_conf: {PurgeJobAfter: 12month, AuthInfo: TTL=600}
