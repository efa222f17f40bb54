package slurmconfig

// validateSiteRanges warns if a NetworkPolicy must admit job traffic from every address.
func (v *validator) validateSiteRanges() {
	if v.config.Platform.IsGCO() && v.cluster.Internal().HasSiteJobTraffic() && len(v.config.Internal().SiteRanges()) == 0 {
		v.At("site_cidrs").SkipIfInvalid(v.At("unmanaged"), v.At("controller"), v.At("login"), v.At("node_sets"), v.At("partitions")).Warnf(CodeUnknownAddressRange,
			"site_cidrs is not set, so the NetworkPolicy for the Slurm hosts outside Kubernetes admits every address on ports 1024 to 65535").
			Fixf("list the address ranges of those hosts in site_cidrs")
	}
}
