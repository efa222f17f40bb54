package slurmconfig

// Provenance is what a Config retains from the call that decoded it: the Environment argument,
// and the cdk.json around the block. Every function that takes a Config and an Environment
// falls back to it, so the Config means the same as the files. The zero value retains nothing.
type Provenance struct {
	// env is the argument, and resolvedEnv is env completed from cdk.
	env, resolvedEnv Environment
	// cdk is nil for a bare block.
	cdk   *Document
	quota *Quota
	// instanceTypes has the instance type from which each node set's size was derived, by node set name.
	instanceTypes []KeyValue
}

// Equal returns true, so that go-cmp compares only the blocks of two Configs.
func (Provenance) Equal(Provenance) bool { return true }

// Quota returns the resource_quota of the cdk.json that c was decoded from, over GCO's defaults. A bare block has none.
func (c *Config) Quota() (q Quota, ok bool) {
	if c.Provenance.quota == nil {
		return Quota{}, false
	}
	return *c.Provenance.quota, true
}

// resolveEnvironment fills each unset field of env. If env differs, it reads the cdk.json again, because env may select another region.
func (p *Provenance) resolveEnvironment(env Environment) (Environment, Diagnostics) {
	if env = env.withFallback(p.env); p.cdk == nil {
		return env.withDefaults(), nil
	}
	if env == p.env {
		return p.resolvedEnv, nil
	}
	reader := contextReader{doc: p.cdk}
	env = reader.readEnvironment(env)
	return env, reader.diagnostics
}
