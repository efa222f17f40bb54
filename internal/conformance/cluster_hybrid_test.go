package conformance

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

const hybridBlock = `
controller: {external: {host: ctl.example.org}}
auth: {slurm_key_secret: site, jwt_key_secret: site}
accounting: {enabled: false}
partitions:
  cpu: {min_nodes: 1, max_nodes: 1}
  gpu: {min_nodes: 1, max_nodes: 1}
`

// siteConf is the minimal on-premises slurm.conf that the workers require.
const siteConf = `ClusterName=site
SlurmctldHost=ctl.example.org
SlurmUser=slurm
StateSaveLocation=/var/spool/slurmctld
SlurmdSpoolDir=/var/spool/slurmd
AuthType=auth/slurm
CredType=cred/slurm
AuthAltTypes=auth/jwt
AuthAltParameters=jwt_key=/etc/slurm/jwt.key
AuthInfo=use_client_ids
SlurmctldParameters=enable_configless
ReturnToService=2
GresTypes=gpu
MaxNodeCount=4
NodeName=rack[1-2] NodeAddr=127.0.0.[11-12] CPUs=4 State=DOWN
PartitionName=local Nodes=rack[1-2] Default=YES
Include cloud.conf
`

// siteFixture is an on-premises controller, and the result of CheckSite for it.
type siteFixture struct {
	*slurmCluster
	checkError error
}

func startSite(t *testing.T, r *gcoslurm.Result, conf string) siteFixture {
	fragment := r.Output.Cluster.SlurmConf()
	diagnostics := r.CheckSite(slurmconfig.File{Name: "slurm.conf", Data: []byte(conf)}, fstest.MapFS{"cloud.conf": {Data: []byte(fragment)}})
	c := &slurmCluster{t: t, Sandbox: slurmtest.New(t), out: r.Output}
	if strings.Contains(conf, "/munge") {
		c.MustRun("sh", "-c", "mkdir /run/munge && mungekey -c -k /run/munge.key && munged -f --key-file=/run/munge.key --log-file=/run/munge.log --seed-file=/run/munge.seed")
	}
	c.startResult = c.RestartController(slurmtest.Config{Conf: conf, Files: map[string]string{"cloud.conf": fragment}})
	return siteFixture{c, diagnostics.Err()}
}

func TestWorkersJoinExternalController(t *testing.T) {
	t.Parallel()
	for _, s := range listTestBlocks(t) {
		if !strings.Contains(s.name, "hybrid") {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			r := s.build(t)
			site := startSite(t, r, strings.Replace(siteConf, "MaxNodeCount=4", "MaxNodeCount=64", 1))
			if site.checkError != nil {
				t.Error(site.checkError)
			}
			if checkCleanStart(t, "the site's slurmctld", site.startResult) {
				site.runJobInEveryPartition()
			}
		})
	}
}

// loginUserWrapper runs a command as a user who exists only in the login pod, and whom the pod's sackd authenticates.
const loginUserWrapper = `unshare -m bash -c 'set -e; for dir in /run/slurm /run/slurmctld; do mount -t tmpfs -o mode=755 none $dir; done
for file in passwd group; do cp /etc/$file /run/slurm; mount --bind /run/slurm/$file /etc/$file; done
echo carol:x:7000:7000::/:/bin/sh >>/etc/passwd; echo carol:x:7000: >>/etc/group
sackd -D >/dev/null 2>&1 & trap "kill $!" EXIT
until [ -S /run/slurm/sack.socket ]; do sleep 0.1; done
timeout 20 setpriv --reuid=7000 --regid=7000 --clear-groups "$@"' login`

// exerciseRelease uses each feature that the release requires of the site, and returns the first error.
func (s siteFixture) exerciseRelease() error {
	if !s.startResult.Started {
		return fmt.Errorf("slurmctld: %s %q", s.startResult.Fatal, s.startResult.Errors)
	}
	runScript := func(user, script string) error {
		if out, err := s.RunAs(user, "sh", "-c", script); err != nil {
			return fmt.Errorf("%s: %w: %s", script, err, out)
		}
		return nil
	}
	startWorker := func() error {
		s.StartConfiglessWorker("cpu-0", fmt.Sprint("ctl.example.org:", s.out.Cluster.Config.Controller.External.Port), "-Z", "--conf", s.formatNodeConf("cpu"))
		return s.WaitForWorker("cpu-0")
	}
	for _, step := range []func() error{
		func() error { return runScript("root", `token=$(scontrol token) && env "$token" sinfo`) },
		startWorker,
		func() error { return s.ProbeLiveness(slurmconfig.SlurmdPort) },
		func() error { return runScript("alice", "timeout 20 srun -I5 -p cpu true") },
		func() error { return runScript("root", loginUserWrapper+" srun -I5 -p cpu true") },
		func() error { s.RemoveWorker("cpu-0"); return startWorker() },
		func() error { return runScript("alice", "timeout 20 srun -I5 -p cpu true") },
		func() error {
			s.StartConfiglessWorker("gpu-0", "ctl.example.org:6817", "-Z", "--conf", s.formatNodeConf("gpu")+" Port=21000")
			return s.WaitForWorker("gpu-0")
		},
		// The host has no GPU for the worker to find, so the job is only accepted.
		func() error { return runScript("alice", "sbatch -p gpu --gres=gpu:1 --wrap=true") },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// CheckSite must reject a site exactly when the release fails on it.
func TestCheckSiteAgreesWithSlurm(t *testing.T) {
	t.Parallel()
	r := testBlock{name: "burst.yaml", block: func(testing.TB) []byte { return []byte(hybridBlock) }}.build(t)
	const clientIDs, withSocket = "use_client_ids", "use_client_ids,socket=/run/munge/munge.socket.2"
	for name, replacements := range map[string][]string{
		"unmodified":           nil,
		"short names":          {"auth/slurm", "slurm", "cred/slurm", "slurm"},
		"MUNGE":                {"auth/slurm", "auth/munge", clientIDs, withSocket},
		"MUNGE credentials":    {"cred/slurm", "cred/munge", clientIDs, withSocket},
		"no CredType":          {"CredType=cred/slurm\n", "", clientIDs, withSocket},
		"no tokens":            {"AuthAltTypes=auth/jwt\n", ""},
		"no client clientIDs":  {"AuthInfo=use_client_ids\n", ""},
		"not configless":       {"SlurmctldParameters=enable_configless\n", ""},
		"select/linear":        {"GresTypes", "SelectType=select/linear\nGresTypes"},
		"ReturnToService=1":    {"ReturnToService=2", "ReturnToService=1"},
		"no GPUs":              {"GresTypes=gpu\n", ""},
		"controller's port":    {"GresTypes", "SlurmctldPort=7002\nGresTypes"},
		"range of ports":       {"GresTypes", "SlurmctldPort=6816-6817\nGresTypes"},
		"workers' port":        {"GresTypes", "SlurmdPort=7003\nGresTypes"},
		"MaxNodeCount too low": {"MaxNodeCount=4", "MaxNodeCount=3"},
		"no fragment":          {"Include cloud.conf\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := startSite(t, r, strings.NewReplacer(replacements...).Replace(siteConf))
			slurmError := site.exerciseRelease()
			if (slurmError == nil) != (site.checkError == nil) || replacements == nil && slurmError != nil {
				t.Errorf("CheckSite: %v\nSlurm: %v", site.checkError, slurmError)
			} else {
				t.Log(errors.Join(site.checkError, slurmError))
			}
		})
	}
}
