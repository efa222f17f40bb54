package render

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

const (
	// vpcCIDR is the range of every VPC that GCO creates. Load balancers send health
	// checks from it, and they and node ports replace a client's address with one in it.
	vpcCIDR = "10.0.0.0/16"
	sshPort = 22
)

// trafficRule admits TCP connections to ports, from or to cidrs. No cidrs means any address.
type trafficRule struct {
	cidrs []string
	ports []networkingv1.NetworkPolicyPort
}

// addNetworkPolicies admits the traffic that crosses the namespace, which GCO's own policies deny.
func (out *Output) addNetworkPolicies() {
	c := out.Cluster.Config
	if !c.Platform.IsGCO() {
		return // without GCO's default policies, these would isolate the pods
	}
	if ssh := c.Login.SSH; c.Login.Enabled && ssh.Service != slurmconfig.ServiceClusterIP {
		out.addNetworkPolicy("ssh", &trafficRule{appendVPC(ssh.AllowedCIDRs), newPorts(sshPort)}, nil, slurmconfig.LoginComponent)
	}
	if c.Login.Enabled && c.Identity.SSSDSecret != "" {
		// Kerberos, LDAP, kpasswd, LDAPS and Active Directory's global catalog. The servers' names are in the Secret.
		out.addNetworkPolicy("directory", nil, &trafficRule{nil, newPorts(88, 389, 464, 636, 3268, 3269)}, slurmconfig.LoginComponent)
	}
	if db := c.Accounting.External; c.RunsSlurmdbd() && db.Host != "" {
		out.addNetworkPolicy("database", nil, &trafficRule{selectHostCIDRs(db.Host, nil), newPorts(db.Port)}, slurmconfig.AccountingComponent)
	}
	out.addSitePolicies()
}

// addSitePolicies connects the pods to Slurm daemons that run outside Kubernetes.
func (out *Output) addSitePolicies() {
	c := out.Cluster.Config
	site, hasUnmanagedNodes := c.Internal().SiteRanges(), len(c.Unmanaged.Nodes) > 0
	// srun listens on a random port, on whichever host it runs, and so do MPI libraries.
	jobTraffic := &trafficRule{site, newPorts(1024)}
	jobTraffic.ports[0].EndPort = new(int32(65535))
	if out.Cluster.Internal().HasSiteJobTraffic() {
		out.addNetworkPolicy("site-jobs", jobTraffic, jobTraffic, slurmconfig.LoginComponent, slurmconfig.WorkerComponent)
	}
	if external := c.Controller.External; c.ExternalController() {
		// Chart 1.2's slurmrestd calls the default port, whatever the configured one is.
		ports := newPorts(slices.Compact([]int{external.Port, slurmconfig.ControllerPort})...)
		out.addNetworkPolicy("site-controller", nil, &trafficRule{selectHostCIDRs(external.Host, site), ports})
	} else if hasUnmanagedNodes || c.Controller.Service != slurmconfig.ServiceClusterIP {
		if !hasUnmanagedNodes {
			jobTraffic = nil
		}
		out.addNetworkPolicy("controller", &trafficRule{appendVPC(site), newPorts(slurmconfig.ControllerPort)}, jobTraffic, slurmconfig.ControllerComponent)
	}
	if dbd := c.Accounting.Slurmdbd; c.Accounting.Enabled && dbd.Host != "" {
		cidrs := selectHostCIDRs(dbd.Host, c.SiteCIDRs)
		out.addNetworkPolicy("to-slurmdbd", nil, &trafficRule{cidrs, newPorts(dbd.Port)})
		if !c.ExternalController() { // slurmdbd pushes each change of an association to the controller
			out.addNetworkPolicy("from-slurmdbd", &trafficRule{cidrs, newPorts(slurmconfig.ControllerPort)}, nil, slurmconfig.ControllerComponent)
		}
	}
}

// addNetworkPolicy selects the pods of components, or all Slurm pods if there are none. A nil rule is omitted.
func (out *Output) addNetworkPolicy(name string, ingress, egress *trafficRule, components ...string) {
	policy := &networkingv1.NetworkPolicy{
		APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: networkPolicyKind,
		ObjectMeta: newObjectMeta(&out.Cluster.Config.Platform, "allow-"+name),
	}
	spec := &policy.Spec
	spec.PodSelector.MatchLabels = map[string]string{slurmconfig.PartOfLabel: slurmconfig.PartOfValue}
	if len(components) > 0 {
		spec.PodSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: slurmconfig.ComponentLabel, Operator: metav1.LabelSelectorOpIn, Values: components}}
	}
	if ingress != nil {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeIngress)
		spec.Ingress = []networkingv1.NetworkPolicyIngressRule{{From: ingress.buildPeers(), Ports: ingress.ports}}
	}
	if egress != nil {
		spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		spec.Egress = []networkingv1.NetworkPolicyEgressRule{{To: egress.buildPeers(), Ports: egress.ports}}
	}
	out.Values.ExtraObjects = append(out.Values.ExtraObjects, Object{NetworkPolicy: policy})
}

func (r *trafficRule) buildPeers() (peers []networkingv1.NetworkPolicyPeer) {
	for _, cidr := range r.cidrs {
		prefix, _ := netip.ParsePrefix(cidr) // validated; the API server rejects host bits
		peers = append(peers, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: prefix.Masked().String()}})
	}
	return peers
}

func newPorts(numbers ...int) []networkingv1.NetworkPolicyPort {
	ports := make([]networkingv1.NetworkPolicyPort, len(numbers))
	for i, number := range numbers {
		ports[i] = networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(int32(number)))}
	}
	return ports
}

// appendVPC returns the sources of traffic from cidrs that passes through a Service.
func appendVPC(cidrs []string) []string {
	if len(cidrs) == 0 || slices.Contains(cidrs, vpcCIDR) {
		return cidrs
	}
	return append(slices.Clip(cidrs), vpcCIDR)
}

// selectHostCIDRs returns the single-address range of host, or fallback if host is a DNS name.
func selectHostCIDRs(host string, fallback []string) []string {
	if address, err := netip.ParseAddr(host); err == nil {
		return []string{netip.PrefixFrom(address, address.BitLen()).String()}
	}
	return fallback
}
