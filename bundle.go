package gcoslurm

import (
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Bundle is all that a deployer needs, as one document for a caller in another language.
// If Diagnostics has an error, the other fields are nil.
type Bundle struct {
	Diagnostics  slurmconfig.Diagnostics `json:"diagnostics"`
	Config       *slurmconfig.Config     `json:"config,omitzero"`
	Values       *render.Values          `json:"values,omitzero"`
	Replacements map[string]string       `json:"replacements,omitzero"`
	Names        *Names                  `json:"names,omitzero"`
}

// Names are the names, ports and versions by which other programs address the cluster.
type Names struct {
	Release           string `json:"release"`
	Namespace         string `json:"namespace"`
	OperatorRelease   string `json:"operator_release"`
	OperatorNamespace string `json:"operator_namespace"`
	Controller        string `json:"controller"`
	Login             string `json:"login"`
	RestAPI           string `json:"restapi"`
	RestAPIPort       int    `json:"restapi_port"`
	APIVersion        string `json:"api_version"`
	WorkingDirectory  string `json:"working_directory"`
	BackupPrefix      string `json:"backup_prefix"`
	ChartVersion      string `json:"chart_version"`
	ImageTag          string `json:"image_tag"`
	SidecarImage      string `json:"sidecar_image"`
	// AccountingInCluster is [slurmconfig.Config.AccountingInCluster].
	AccountingInCluster bool `json:"accounting_in_cluster"`
}

// BuildBundle is [Build], except that a disabled block gets the diagnostics of [Lint]:
// a deployer needs its Config and Replacements even if it could not be enabled.
func BuildBundle(o Options, files ...slurmconfig.File) *Bundle {
	doc := parseAndMerge(files)
	cluster, ds := resolveByEnabledState(doc, o.Environment)
	if cluster, ds = checkPods(doc, cluster, ds); cluster == nil {
		return &Bundle{Diagnostics: ds}
	}
	c, out := cluster.Config, render.FromCluster(cluster)
	if _, ds = checkCapacity(doc, cluster, out.Workloads(), o.resolveLimits(c), ds, c.On(cluster.Environment)); ds.HasErrors() {
		return &Bundle{Diagnostics: ds}
	}
	p, workerDefaults := &c.Platform, &out.Values.NodeSetDefaults
	return &Bundle{ds, c, &out.Values, out.Replacements, &Names{
		Release: p.ReleaseName, Namespace: p.Namespace, OperatorRelease: slurmconfig.OperatorRelease, OperatorNamespace: slurmconfig.OperatorNamespace,
		Controller: p.ControllerName(), Login: p.ObjectName("login-" + p.LoginSetKey()), RestAPI: p.ObjectName("restapi"), RestAPIPort: slurmconfig.RestAPIPort,
		APIVersion: slurmconfig.APIVersion, WorkingDirectory: slurmconfig.DefaultWorkingDirectory, BackupPrefix: slurmconfig.BackupPrefix,
		ChartVersion: string(cluster.Environment.ChartVersion), ImageTag: workerDefaults.Slurmd.Image.Tag, SidecarImage: workerDefaults.Logfile.Image.String(),
		AccountingInCluster: c.AccountingInCluster(),
	}}
}

// Encode returns the bundle as a file.
func (b *Bundle) Encode(format Format) ([]byte, error) { return encodeValue(b, format) }
