package slurmconfig

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
)

// SiteRanges returns the address ranges of the Slurm hosts outside Kubernetes: SiteCIDRs, or else
// the smallest range around each unmanaged node record's NodeAddr. It is nil if they are unknown.
func (c internalConfig) SiteRanges() []string {
	if len(c.SiteCIDRs) > 0 || c.Unmanaged.nodeCount() > confmap.MaxNodes {
		return c.SiteCIDRs
	}
	var ranges []string
	for _, node := range c.Unmanaged.Nodes {
		addresses, _ := node.Options.Get("NodeAddr")
		prefix := computeCoveringPrefix(strings.Join(addresses, ","))
		if !prefix.IsValid() {
			return nil
		}
		ranges = append(ranges, prefix.String())
	}
	slices.Sort(ranges)
	return slices.Compact(ranges)
}

// computeCoveringPrefix returns the zero Prefix unless hostList has only IP addresses of one family.
func computeCoveringPrefix(hostList string) (prefix netip.Prefix) {
	hosts, err := confmap.Hosts(hostList)
	if err != nil {
		return prefix
	}
	for host := range hosts {
		address, err := netip.ParseAddr(host)
		if err != nil || prefix.IsValid() && address.Is4() != prefix.Addr().Is4() {
			return netip.Prefix{}
		}
		if address = address.WithZone(""); !prefix.IsValid() {
			prefix = netip.PrefixFrom(address, address.BitLen())
		}
		for !prefix.Contains(address) {
			prefix = netip.PrefixFrom(prefix.Addr(), prefix.Bits()-1).Masked()
		}
	}
	return prefix
}

// HasSiteJobTraffic reports whether login or worker pods on the pod network share jobs with hosts outside Kubernetes.
func (cl internalCluster) HasSiteJobTraffic() bool {
	c := cl.Config
	return (c.ExternalController() || len(c.Unmanaged.Nodes) > 0) &&
		(c.Login.Enabled || slices.ContainsFunc(cl.NodeSets, func(set ResolvedNodeSet) bool { return !set.HostNetwork }))
}
