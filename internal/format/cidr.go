package format

import (
	"math"
	"net/netip"
	"slices"
)

// MaxInternetShare is about 18 IPv4 /8 blocks, several times what any one organization has.
const MaxInternetShare = 0.08

// ComputeInternetShare returns the fraction of the public IPv4 or IPv6 unicast addresses that cidrs cover, whichever is larger.
func ComputeInternetShare(cidrs []string) float64 {
	var prefixes []netip.Prefix
	for _, cidr := range cidrs {
		if prefix, err := netip.ParsePrefix(cidr); err == nil {
			prefixes = append(prefixes, prefix)
		}
	}
	slices.SortFunc(prefixes, netip.Prefix.Compare) // a prefix sorts directly before those that it contains
	computeOverlap := func(cidr string) (fraction float64) {
		var previous netip.Prefix
		space := netip.MustParsePrefix(cidr)
		for _, prefix := range prefixes {
			if prefix.Overlaps(space) && !prefix.Overlaps(previous) {
				fraction, previous = fraction+math.Exp2(float64(-max(prefix.Bits(), space.Bits()))), prefix
			}
		}
		return fraction
	}
	const publicIPv4Fraction, publicIPv6Fraction = 1 - 1.0/8 - 3.0/256, 1.0 / 8
	ipv4 := computeOverlap("0.0.0.0/0")
	for _, reserved := range [...]string{"0.0.0.0/8", "10.0.0.0/8", "127.0.0.0/8", "224.0.0.0/3"} {
		ipv4 -= computeOverlap(reserved)
	}
	return max(ipv4/publicIPv4Fraction, computeOverlap("2000::/3")/publicIPv6Fraction)
}
