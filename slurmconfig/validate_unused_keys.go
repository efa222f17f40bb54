package slurmconfig

// checkUnusedKeys warns about keys that have no effect because of the value of another key.
func (v *validator) checkUnusedKeys() {
	c := v.config
	reportUnused := func(at, dependency reporter, reason, fix string) {
		path := at.Path()
		at.SkipIfInvalid(dependency).Warnf(CodeNoEffect, "%s has no effect, because %s", path[len(path)-1], reason).Fixf("%s", fix)
	}
	if !c.ExternalController() && c.Controller.External.Port != ControllerPort {
		reportUnused(v.At("controller", "external", "port"), v.At("controller", "external"), "host is empty", "set host, or remove port")
	}
	if c.Accounting.Slurmdbd.Host == "" && c.Accounting.Slurmdbd.Port != SlurmdbdPort {
		reportUnused(v.At("accounting", "slurmdbd", "port"), v.At("accounting", "slurmdbd"), "host is empty", "set host, or remove port")
	}
	if !c.Accounting.Enabled && c.Accounting.Slurmdbd.Host != "" {
		reportUnused(v.At("accounting", "slurmdbd"), v.At("accounting"), "accounting is disabled", "enable accounting, or remove slurmdbd")
	}
	if c.Controller.StateClaim != "" && c.Controller.StateStorageSize != Quantity(plan().Field("controller").Field("state_storage_size").Default) {
		reportUnused(v.At("controller", "state_storage_size"), v.At("controller"), "state_claim names an existing volume", "remove state_storage_size")
	}
	if !c.HealthCheck.Enabled() && v.isWritten(v.At("health_check", "interval_seconds")) {
		reportUnused(v.At("health_check", "interval_seconds"), v.At("health_check"), "no health check is enabled", "add script or gpu: true")
	}
	if !c.Login.Enabled && c.Identity.SSSDSecret != "" {
		reportUnused(v.At("identity", "sssd_secret"), v.At("login"), "only login pods read it, and login is disabled", "enable login, or remove sssd_secret")
	}
}
