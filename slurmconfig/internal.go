package slurmconfig

// These wrappers have the methods that only the other packages of this module call. They are unexported so that those methods are not part of the API.
type (
	internalCluster         struct{ *Cluster }
	internalConfig          struct{ *Config }
	internalDocument        struct{ *Document }
	internalResolvedNodeSet struct{ *ResolvedNodeSet }
)

// Internal is for this module only, and is not a stable API. It requires IsNormalized.
func (cl *Cluster) Internal() internalCluster { return internalCluster{cl} } //nolint:revive // see internalCluster

// Internal is for this module only, and is not a stable API.
func (c *Config) Internal() internalConfig { return internalConfig{c} } //nolint:revive // see internalCluster

// Internal is for this module only, and is not a stable API.
func (d *Document) Internal() internalDocument { return internalDocument{d} } //nolint:revive // see internalCluster

// Internal is for this module only, and is not a stable API.
func (w *ResolvedNodeSet) Internal() internalResolvedNodeSet { return internalResolvedNodeSet{w} } //nolint:revive // see internalCluster
