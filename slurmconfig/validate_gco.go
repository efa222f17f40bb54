package slurmconfig

// maxNodeLifetimeDays is the age at which EKS Auto Mode replaces a node, even one that runs a job.
const maxNodeLifetimeDays = 21

// validateGCOConstraints checks the block against what GCO deploys around the release.
func (v *validator) validateGCOConstraints() {
	c := v.config
	if !c.Platform.IsGCO() {
		return
	}
	v.checkAPISigningKey()
	for i := range v.cluster.NodeSets {
		if w := &v.cluster.NodeSets[i]; w.Pool != nil && (w.CapacityType == CapacityReserved || w.Zone != "") && w.Pool.isBuiltIn() {
			v.checkBuiltInPoolCapacity(w)
		}
	}
	for _, p := range v.cluster.Partitions {
		if p.MaxTime.isFinite() && p.MaxTime.Duration() > maxNodeLifetimeDays*24*60*60 {
			v.At("partitions", p.Name, "max_time").Warnf(CodeNodeLifetime,
				"max_time is %s, but EKS Auto Mode replaces a node after at most %d days, which ends its jobs", p.MaxTime, maxNodeLifetimeDays).
				Fixf("lower max_time, and let longer jobs checkpoint and requeue")
		}
	}
}

// checkAPISigningKey warns if the Token objects of GCO's API refer to a key that the cluster does not use.
func (v *validator) checkAPISigningKey() {
	auth, expectedKey := &v.config.Auth, plan().Field("auth").Field("jwt_key_key").Default
	key, actual, expected := "jwt_key_secret", auth.JWTKeySecret, JWTSecret
	if actual == expected {
		key, actual, expected = "jwt_key_key", auth.JWTKeyKey, expectedKey
	}
	if auth.JWTKeySecret != "" && actual != expected {
		v.At("auth", key).Warnf(CodeAPIToken, "%s is %s, but GCO signs its API's token with the key %s of the Secret %s, so the API cannot reach Slurm",
			key, quote(actual), expectedKey, JWTSecret).Fixf("store the key there, and set %s to %s", key, expected)
	}
}

func (v *validator) checkBuiltInPoolCapacity(w *ResolvedNodeSet) {
	at := v.newNodeSetReporter(w)
	if w.CapacityType == CapacityReserved {
		at.Key("capacity_type").SkipIfInvalid(at.Key("node_pool"), at.Key("instance_type")).Warnf(CodeNoMatchingInstance,
			"capacity_type is reserved, but GCO's %s pool launches only on-demand and spot instances, so the workers would stay pending", w.Pool.Name).
			Fixf("create a pool for the reservation with gco nodepools, declare it under node_pools, and set node_pool to it")
	} else if w.Pool.EFA && w.Internal().IsInLocalZone() {
		at.Key("zone").SkipIfInvalid(at.Key("node_pool")).Warnf(CodeNoMatchingInstance,
			"%s is a Local Zone, where GCO has no EFA pool, so the workers would stay pending", w.Zone).Fixf("choose an Availability Zone, or another node_pool")
	}
}
