package slurmconfig

import (
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/spec"
)

// Validate returns every diagnostic for a Config. If Slurm is disabled, the
// errors that apply only to an enabled block are reported as warnings.
func Validate(c *Config, env Environment) Diagnostics {
	return newConfigValidator(c, env).runRules()
}

// validator holds the state of one validation. Its rules read config and cluster, and never modify them.
type validator struct {
	config  *Config
	env     Environment
	enabled bool
	// rendering validates as if Slurm were enabled, and for one region.
	rendering bool
	// origins and written are nil for a Config built in Go.
	origins *origins
	written *spec.Written

	cluster *Cluster
	// declaresWorkers has each node set and partition name. checkNodeSetReference builds it on first use.
	declaresWorkers map[string]bool

	diag.Collector
}

func newValidator(c *Config, env Environment) *validator {
	return &validator{config: c, env: env, Root: BlockPath()}
}

// isWritten reports whether a file sets the value at a path. It is false for a Config built in Go.
func (v *validator) isWritten(at reporter) bool {
	return v.origins.isWritten(at.AppendPath(make(Path, 0, 10)))
}

func (v *validator) runRules() Diagnostics {
	if v.config == nil {
		v.At().Errorf(CodeRequired, "the Config is nil").Fixf("start from Default, or check the errors of Resolve")
		return v.Diagnostics
	}
	v.enabled = v.rendering || v.config.On(v.env)
	v.Disabled = !v.enabled
	v.env.SlurmVersion = v.config.resolveSlurmVersion(v.env)
	v.cluster = normalize(v.config, v.env)
	contentBytes := v.validateFields()
	v.validateController()
	v.validateAccounting()
	v.validatePools()
	v.checkUnsizedMachines()
	v.validateNodeSets()
	v.validatePartitions()
	v.validatePlatform()
	v.validateHybrid()
	v.validateSiteRanges()
	v.validateGCOConstraints()
	v.validateAccess()
	v.validateStorage()
	v.validateScripts()
	v.validateConfigFiles()
	v.validatePreemption()
	v.validateTopology()
	v.validateExporter()
	v.validateEnvironment()
	v.validateAccounts()
	v.validateConf()
	v.checkExposedSecrets()
	v.checkUnusedKeys()
	v.validateSize(contentBytes)
	v.validateIgnoreList()
	return v.config.Internal().FilterIgnored(v.Diagnostics)
}

// validateFields checks each value against its struct tags, and returns the size of the names and values.
func (v *validator) validateFields() (contentBytes int) {
	diagnostics, contentBytes := spec.Check(plan(), v.Root, v.config, v.written)
	for _, d := range diagnostics {
		if !v.At(d.Path[len(v.Root):]...).HasErrorAtOrAbove() {
			v.Add(d)
		}
	}
	return contentBytes
}

func (v *validator) validateController() {
	c := v.config
	if lowercased := strings.ToLower(c.ClusterName); lowercased != c.ClusterName {
		v.At("cluster_name").Warnf(CodeMisread, "Slurm lowercases cluster_name to %s, but the backups use the original letter case", quote(lowercased)).
			Fixf("use the lowercase name")
	}
	if at := v.At("controller"); c.Controller.Backups > 0 && c.Controller.StateClaim == "" {
		at.Key("state_claim").SkipIfInvalid(at.Key("backups")).Errorf(CodeRequired,
			"backups is %d, and backup controllers read the state from a shared volume", c.Controller.Backups).Fixf("set state_claim to a ReadWriteMany claim")
	}
}

func (v *validator) validateAccounting() {
	a, at := &v.config.Accounting, v.At("accounting", "external")
	switch {
	case a.External.Host != "" && a.Slurmdbd.Host != "":
		at.Key("host").Errorf(CodeConflict,
			"accounting.external.host and accounting.slurmdbd.host are both set, but an external slurmdbd has its own database").
			Fixf("remove accounting.external or accounting.slurmdbd")
	case a.External.Host != "":
		for _, required := range [...]KeyValue{
			{"database", a.External.Database}, {"username", a.External.Username},
			{"password_secret", a.External.PasswordSecret}, {"password_key", a.External.PasswordKey},
		} {
			if required.Value == "" {
				at.Key(required.Key).SkipIfInvalid(at.Key("host")).Errorf(CodeRequired, "%s is empty, but an external database requires it", required.Key).
					Fixf("set %s, or remove host to use the in-cluster database", required.Key)
			}
		}
	case a.External.PasswordSecret != "":
		at.Key("password_secret").SkipIfInvalid(at.Key("host")).Errorf(CodeConflict, "password_secret applies to an external database, but host is empty").
			Fixf("set host, or remove password_secret")
	}
}

func (v *validator) checkAmbiguousTime(t Time, at reporter) {
	if t == "" {
		return
	}
	if cause, fix := confmap.DescribeAmbiguousTime(string(t)); cause != "" {
		at.Warnf(CodeMisread, "%s", cause).Fixf("%s", fix)
	}
}

func (v *validator) newNodeSetReporter(w *ResolvedNodeSet) reporter { return v.At(w.section(), w.Name) }

// newConfigValidator returns the validator for a Config that may have been built or edited in Go.
func newConfigValidator(c *Config, env Environment) *validator {
	v := newValidator(c, env)
	if c != nil {
		v.env, v.Diagnostics = c.Provenance.resolveEnvironment(env)
	}
	return v
}
