package slurmtest

import (
	"cmp"
	"os"
	"strings"
	"syscall"
)

// defaultSlurmdbdConf has the keys that the operator writes.
const defaultSlurmdbdConf = `DbdHost=localhost
DbdPort=6819
SlurmUser=slurm
AuthType=auth/slurm
AuthAltTypes=auth/jwt
AuthAltParameters=jwt_key=/etc/slurm/jwt.key
AuthInfo=use_client_ids
StorageType=accounting_storage/mysql
StorageHost=localhost
StoragePort=3306
StorageUser=slurm
StorageLoc=slurm_acct_db
LogFile=/dev/null
`

// clientConf lets sacctmgr find slurmdbd before any controller has started.
const clientConf = `ClusterName=gco-slurm
SlurmctldHost=localhost
SlurmUser=slurm
AuthType=auth/slurm
CredType=cred/slurm
AuthInfo=use_client_ids
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=localhost
`

// StartAccounting starts MariaDB, once, and slurmdbd on slurmdbdConf ("" for the operator's
// defaults), replacing any earlier slurmdbd. The database accepts any user and password.
// sacctmgr then works without a controller, for the cluster gco-slurm.
func (s *Sandbox) StartAccounting(slurmdbdConf string) StartResult {
	s.t.Helper()
	s.requireProgram("slurmdbd")
	lines := splitConf(cmp.Or(slurmdbdConf, defaultSlurmdbdConf)).redirectLogs()
	lines = lines.set("StorageHost", "127.0.0.1").set("StoragePort", "3306")
	s.writeSecret(confDir+"slurmdbd.conf", lines.String())
	if _, err := os.Stat(s.HostPath(confPath)); err != nil {
		s.WriteFile(confPath, clientConf)
	}
	s.startDatabase()
	// slurmdbd cannot create it through MariaDB 11.8's client library. For an invalid name, slurmdbd reports the error.
	_, _ = s.Run("mariadb", "--no-defaults", "-e", "CREATE DATABASE IF NOT EXISTS `"+lines.get("StorageLoc", "slurm_acct_db")+"`")

	s.slurmdbd.Stop(syscall.SIGKILL)
	s.slurmdbd = s.startDaemon(lines.get("DbdHost", "localhost"), "", slurmUID, "slurmdbd", "-D")
	s.WaitUntil("slurmdbd to start or fail", func() bool { return s.slurmdbd.hasExited() || s.isListening(lines.get("DbdPort", "6819")) })
	return parseStartLog(s.slurmdbd.Log(), !s.slurmdbd.hasExited())
}

func (s *Sandbox) startDatabase() {
	s.t.Helper()
	if s.database != nil {
		return
	}
	s.requireProgram("mariadbd")
	options := strings.Fields("--no-defaults --user=root --datadir=/run/mysqld/data --tmpdir=/run/mysqld --innodb-log-file-size=8M --innodb-use-native-aio=0 --loose-innodb-snapshot-isolation=OFF")
	s.MustRun(append(append([]string{"mariadb-install-db"}, options...), "--skip-test-db", "--skip-name-resolve")...)
	s.database = s.startDaemon("localhost", "", 0, append(append([]string{"mariadbd"}, options...), "--skip-grant-tables", "--bind-address=127.0.0.1")...)
	s.WaitUntil("MariaDB to start", func() bool {
		if s.database.hasExited() {
			s.t.Fatalf("MariaDB exited:\n%s", s.database.logTail())
		}
		return strings.Contains(s.database.Log(), "ready for connections")
	})
}
