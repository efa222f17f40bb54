// Package blockgen generates valid blocks for property and conformance tests.
package blockgen

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// MetacharacterText contains the metacharacters of Helm, YAML, a shell and Slurm's parser.
const MetacharacterText = `O'Neil; $(x) {{ y }} #1: \z`

// NewConfigGenerator generates blocks that are on and valid in the default environment.
// Their workers are small, so that a test can start them. Use Example(seed) outside rapid.Check.
func NewConfigGenerator() *rapid.Generator[*slurmconfig.Config] {
	return rapid.Custom(func(t *rapid.T) *slurmconfig.Config {
		g := generator{t, slurmconfig.Default()}
		g.c.Enabled = true
		g.generateControlPlane()
		g.generatePartitions()
		g.generateStorage()
		g.generateScripts()
		g.generateConf()
		g.generatePods()
		return g.c
	})
}

type generator struct {
	t *rapid.T
	c *slurmconfig.Config
}

func (g generator) drawInt(low, high int) int { return rapid.IntRange(low, high).Draw(g.t, "number") }

// drawBool is true about one time in three, and shrinks to false.
func (g generator) drawBool() bool { return g.drawInt(0, 2) == 2 }

func drawOne[T any](g generator, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(g.t, "choice")
}

func drawSubset[T any](g generator, choices ...T) (chosen []T) {
	for _, choice := range choices {
		if g.drawBool() {
			chosen = append(chosen, choice)
		}
	}
	return chosen
}

func (g generator) generateControlPlane() {
	c := g.c
	c.ClusterName = drawOne(g, c.ClusterName, "hpc", "lab_2")
	c.Controller.StateStorageSize = drawOne[slurmconfig.Quantity](g, "20Gi", "1Gi", "50G")
	c.RestAPI.Replicas, c.Login.Replicas = g.drawInt(1, 3), g.drawInt(1, 3)
	c.Login.Enabled, c.Accounting.Enabled, c.Accounting.Backup.Enabled = !g.drawBool(), !g.drawBool(), !g.drawBool()
	c.Accounting.Backup.Schedule = drawOne(g, "0 3 * * *", "@daily", "*/30 1-5 * * MON")
	c.Autoscaling.CooldownSeconds, c.Autoscaling.PendingJobsThreshold = drawOne(g, 300, 60, 3600), drawOne(g, 1, 2, 10)
	if isCandidate := g.drawBool(); isCandidate && g.drawBool() {
		c.Autoscaling.Exporter.Image = "registry.example.com/gcoslurm-exporter:1"
	}
	c.Login.SSH.Service = drawOne(g, slurmconfig.ServiceClusterIP, slurmconfig.ServiceNodePort, slurmconfig.ServiceInternalLoadBalancer)
	c.SlurmVersion = drawOne[slurmconfig.Version](g, "", "26.05", "26.11")
	c.ImageTag, c.ImageRegistry = drawOne(g, "", "site-3"), drawOne(g, "", "registry.example.com:5000/slinky")
	c.ImagePullSecrets = drawSubset(g, "pull")
	if g.drawBool() {
		c.Accounting.External.Host, c.Accounting.External.PasswordSecret = "db.example.com", "db-password"
	}
	if g.drawBool() {
		c.Auth.SlurmKeySecret, c.Auth.JWTKeySecret, c.Identity.SSSDSecret = "slurm-key", "jwt-key", "ldap"
		c.Ignore = append(c.Ignore, slurmconfig.Ignore{Code: slurmconfig.CodeSharedHome})
	}
	if g.drawBool() {
		c.Login.Image = "registry.example.com/login:2026.10"
	}
}

func (g generator) generateMachine(m *slurmconfig.Machine) {
	m.NodePool, m.GPUs, m.EFAInterfaces = "cpu", 0, 0
	if g.drawBool() {
		m.NodePool, m.GPUs = "gpu", g.drawInt(1, 2)
	}
	m.CPU = drawOne[slurmconfig.Quantity](g, "2", "1", "4", "8000m")
	m.Memory = drawOne[slurmconfig.Quantity](g, "4Gi", "1Gi", "6G", "2560Mi")
	m.MaxNodes = g.drawInt(1, 6)
	m.MinNodes = drawOne(g, 0, 1, m.MaxNodes)
	m.Weight, m.Features = drawOne(g, 1, 10, 1000000), drawSubset(g, "fast", "Ice-Lake", "v1.2")
	m.CapacityType = drawOne(g, slurmconfig.CapacityAny, slurmconfig.CapacitySpot, slurmconfig.CapacityOnDemand)
	m.Update.MaxUnavailable = drawOne(g, "25%", "1", "100%")
	if g.drawBool() {
		m.Image, m.Zone, m.Arch = "registry.example.com:5000/slurmd:1.10", "us-east-2a", drawOne(g, "amd64", "arm64")
	}
	if g.drawBool() && m.GPUs > 0 {
		m.Hugepages = "512Mi"
	}
	if m.GPUType, m.GRES = "", nil; g.drawBool() && m.GPUs > 0 {
		m.GPUType = drawOne(g, "a10g", "h100")
	}
	if g.drawInt(0, 3) == 0 {
		m.GRES = []slurmconfig.GRESCount{{Name: drawOne(g, "nvme", "fpga"), Count: g.drawInt(1, 4)}}
	}
}

func (g generator) generatePartitions() {
	c := g.c
	c.Partitions[1].Enabled = g.drawBool()
	for _, name := range drawSubset(g, "batch", "no", "a-long-name-of-32-characters-abc") {
		c.Partitions = append(c.Partitions, slurmconfig.NewPartition(name))
	}
	var sets []string
	for i := range c.Partitions {
		if p := &c.Partitions[i]; p.Enabled {
			g.generateMachine(&p.Machine)
			sets = append(sets, p.Name)
		}
	}
	for i := range g.drawInt(0, 2) {
		set := slurmconfig.NewNodeSet("set" + strconv.Itoa(i))
		g.generateMachine(&set.Machine)
		p := slurmconfig.NewPartition("over" + strconv.Itoa(i))
		p.Machine, p.NodeSets = slurmconfig.Machine{}, append(drawSubset(g, sets...), set.Name)
		c.NodeSets, c.Partitions, sets = append(c.NodeSets, set), append(c.Partitions, p), append(sets, set.Name)
	}
	if len(c.EnabledPartitions()) > 1 && g.drawBool() {
		c.Preemption.Type, c.Preemption.Mode = slurmconfig.PreemptByPartition, drawOne(g, slurmconfig.PreemptRequeue, slurmconfig.PreemptCancel, slurmconfig.PreemptSuspend)
	}
	chosen := drawOne(g, c.EnabledPartitions()...)
	for i := range c.Partitions {
		p := &c.Partitions[i]
		if p.Default = p.Name == chosen; p.Enabled {
			g.generatePartitionOptions(p)
		}
	}
	if g.drawBool() {
		c.Topology.Type = slurmconfig.TopologyTree
		for i := range c.NodePools {
			c.NodePools[i].TopologyAnnotated = true
		}
	}
}

func (g generator) generatePartitionOptions(p *slurmconfig.Partition) {
	p.MaxTime = drawOne[slurmconfig.Time](g, "UNLIMITED", "90", "12:00:00", "2-00:00:00")
	p.DefaultTime = drawOne[slurmconfig.Time](g, "", "30")
	p.PriorityTier = drawOne(g, 1, 0, 100)
	if p.Exclusive = g.drawBool(); !p.Exclusive {
		p.OverSubscribe = drawOne(g, "", "no", "force:2")
	}
	if g.c.Preemption.Type != slurmconfig.PreemptNone {
		if p.Name == g.c.Partitions[0].Name {
			p.PriorityTier = 5 // so that some partition preempts
		}
		p.PreemptMode, p.GraceSeconds = drawOne(g, "", slurmconfig.PreemptOff, slurmconfig.PreemptCancel), drawOne(g, 0, 120)
	}
	p.Options = drawSubset(g, newEntry("LLN", "YES"), newEntry("PriorityJobFactor", "0"), newEntry("TRESBillingWeights", "CPU=1.0", "Mem=0.25G"))
}

func (g generator) generateStorage() {
	s := &g.c.Storage
	s.Home = drawOne(g, slurmconfig.HomeEFS, slurmconfig.HomeNone)
	s.Volumes = drawSubset(g,
		slurmconfig.Volume{Name: "apps", Claim: "software", MountPath: "/apps", ReadOnly: true},
		slurmconfig.Volume{Name: "modules", Claim: "software", MountPath: "/opt/modules", SubPath: "modules", NodeSets: []string{"cpu"}},
		slurmconfig.Volume{Name: "data", NFS: slurmconfig.NFS{Server: "nfs.example.com", Path: "/export/data"}, MountPath: "/data sets/{{x}}"},
	)
}

func (g generator) generateScripts() {
	c := g.c
	formatScript := func(name string) string {
		return fmt.Sprintf("#!/bin/sh\n# %s\n\n\t: %s é\n", MetacharacterText, name)
	}
	drawNamedScripts := func(name string) []slurmconfig.KeyValue {
		return drawSubset(g, slurmconfig.KeyValue{Key: name, Value: formatScript(name)})
	}
	c.Scripts.Prolog, c.Scripts.Epilog = drawNamedScripts("10-mount.sh"), drawNamedScripts("clean")
	c.Scripts.ControllerProlog, c.Scripts.ControllerEpilog = drawNamedScripts("audit"), drawNamedScripts("audit")
	if g.drawBool() {
		c.Scripts.TaskProlog, c.Scripts.TaskEpilog = formatScript("before"), formatScript("after")
	}
	if g.drawBool() {
		c.HealthCheck.Script, c.HealthCheck.IntervalSeconds = formatScript("health"), 60
	}
	if slices.ContainsFunc(c.Partitions, func(p slurmconfig.Partition) bool { return p.Enabled && p.GPUs > 0 }) {
		c.HealthCheck.GPU, c.DCGM.Enabled = g.drawBool(), len(c.Storage.Volumes) < 2 && g.drawBool() // it cannot have one claim twice
	}
	c.ConfigFiles = drawSubset(g, slurmconfig.KeyValue{Key: "plugstack.conf", Value: "# " + MetacharacterText + "\n"}, slurmconfig.KeyValue{Key: "cgroup.conf", Value: "ConstrainSwapSpace=yes\n"})
}

func newEntry(key string, values ...string) confmap.Entry {
	return confmap.Entry{Key: key, Values: values}
}

func (g generator) generateConf() {
	g.c.SlurmConf = drawSubset(g,
		newEntry("MaxJobCount", "100000"), newEntry("minjobage", "30"), newEntry("KillWait", "0"), newEntry("MailDomain", MetacharacterText),
		newEntry("SchedulerParameters", "bf_continue", "bf_window=60"), newEntry("AccountingStoreFlags", "job_script"),
		newEntry("PrivateData", "jobs"), newEntry("SlurmctldParameters", "Idle_On_Node_Suspend"), newEntry("DisableRootJobs", "false"),
	)
	if g.c.RunsSlurmdbd() {
		g.c.SlurmdbdConf = drawSubset(g, newEntry("PurgeJobAfter", "12month"), newEntry("PurgeStepAfter", "never"), newEntry("CommitDelay", "0"), newEntry("AuthInfo", "ttl=600"))
	}
}

// generatePods draws the keys that pass Kubernetes' own fields through. Each RawObject has sorted keys, as decoding gives it.
func (g generator) generatePods() {
	c := g.c
	if !g.drawBool() {
		return
	}
	text, _ := json.Marshal(MetacharacterText)
	drawRaw := func(object string) slurmconfig.RawObject { return slurmconfig.RawObject(drawOne(g, "", object)) }
	c.PodTemplates.Workers = drawRaw(`{"metadata":{"annotations":{"note":` + string(text) + `}},"spec":{"containers":[{"env":[{"name":"NOTE","value":` + string(text) + `}],"name":"slurmd"}]}}`)
	c.PodTemplates.ControlPlane = drawRaw(`{"spec":{"nodeSelector":{"role":"system"},"tolerations":[{"key":"system","operator":"Exists"}]}}`)
	c.PodTemplates.Controller = drawRaw(`{"spec":{"containers":[{"name":"slurmctld","resources":{"limits":{"memory":"8Gi"}}}]}}`)
	c.PodTemplates.RestAPI = drawRaw(`{"metadata":{"labels":{"team":"hpc"}}}`)
	c.Partitions[0].PodTemplate = drawRaw(`{"spec":{"initContainers":[{"image":"agent:1","name":"agent","resources":{"limits":{"cpu":"100m","memory":"64Mi"}},"restartPolicy":"Always"}]}}`)
	if c.Login.Enabled {
		c.PodTemplates.Login = drawRaw(`{"spec":{"containers":[{"name":"login","securityContext":{"privileged":true}}]}}`)
	}
	c.ExtraObjects = drawSubset(g, slurmconfig.RawObject(`{"apiVersion":"v1","data":{"note":`+string(text)+`},"kind":"ConfigMap","metadata":{"name":"notes"}}`))
	c.Login.SSH.SSHDConfig = drawSubset(g, newEntry("PasswordAuthentication", "no"), newEntry("AcceptEnv", "LANG", "LC_*"))
	c.Login.SSH.ServiceAnnotations = drawSubset(g, slurmconfig.KeyValue{Key: "example.com/idle-timeout", Value: "600"})
	c.Storage.Volumes = append(c.Storage.Volumes, drawSubset(g,
		slurmconfig.Volume{Name: "notes", ConfigMap: "notes", MountPath: "/etc/notes"},
		slurmconfig.Volume{Name: "token", Secret: "token", MountPath: "/etc/token"},
		slurmconfig.Volume{Name: "nvme", HostPath: "/mnt/nvme", MountPath: "/nvme"},
		slurmconfig.Volume{Name: "local", EmptyDir: slurmconfig.EmptyDir{Medium: "disk", SizeLimit: "10Gi"}, MountPath: "/local"},
	)...)
}
