package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

func summarizeRule(peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) (text string) {
	for _, peer := range peers {
		text += " " + peer.IPBlock.CIDR
	}
	for _, port := range ports {
		if text += " :" + port.Port.String(); port.EndPort != nil {
			text += fmt.Sprint("-", *port.EndPort)
		}
	}
	return text
}

func summarizePolicy(policy *networkingv1.NetworkPolicy) string {
	text := "all"
	for _, expression := range policy.Spec.PodSelector.MatchExpressions {
		text = strings.Join(expression.Values, ",")
	}
	for _, rule := range policy.Spec.Ingress {
		text += " from" + summarizeRule(rule.From, rule.Ports)
	}
	for _, rule := range policy.Spec.Egress {
		text += " to" + summarizeRule(rule.To, rule.Ports)
	}
	return text
}

func TestNetworkPolicies(t *testing.T) {
	const (
		keys     = "auth: {slurm_key_secret: a, jwt_key_secret: b}, "
		external = keys + "accounting: {enabled: false}, controller: {external: {host: %s}}, partitions: {gpu: {enabled: false}, cpu: {min_nodes: 8, host_network: %t}}, "
	)
	for block, expected := range map[string][]string{
		"": nil,
		"login: {enabled: false, ssh: {service: node-port}}":                        nil,
		"login: {ssh: {service: internal-load-balancer}}":                           {"login from :22"},
		"login: {ssh: {service: load-balancer, allowed_cidrs: [198.51.100.0/24]}}":  {"login from 198.51.100.0/24 10.0.0.0/16 :22"},
		"identity: {sssd_secret: a}, storage: {home: none}":                         {"login to :88 :389 :464 :636 :3268 :3269"},
		"accounting: {external: {host: db.example.org, password_secret: a}}":        {"slurmdbd to :3306"},
		"accounting: {external: {host: 192.0.2.7, port: 3307, password_secret: a}}": {"slurmdbd to 192.0.2.7/32 :3307"},
		"controller: {service: internal-load-balancer}, site_cidrs: [10.9.0.0/16]":  {"slurmctld from 10.9.0.0/16 10.0.0.0/16 :6817"},
		keys + "accounting: {slurmdbd: {host: 10.9.0.1}}":                           {"all to 10.9.0.1/32 :6819", "slurmctld from 10.9.0.1/32 :6817"},
		`controller: {service: node-port}, unmanaged: {nodes: {"lab[1-4]": {NodeAddr: "10.1.0.[1-4]"}}}`: {
			"login,slurmd from 10.1.0.0/29 :1024-65535 to 10.1.0.0/29 :1024-65535", "slurmctld from 10.1.0.0/29 10.0.0.0/16 :6817 to 10.1.0.0/29 :1024-65535",
		},
		`unmanaged: {nodes: {a: {NodeAddr: 10.1.0.1}, b: {CPUs: 2}}}`: {"login,slurmd from :1024-65535 to :1024-65535", "slurmctld from :6817 to :1024-65535"},
		fmt.Sprintf(external, "ctl.example.org", false) + "site_cidrs: [10.9.0.0/16]": {
			"login,slurmd from 10.9.0.0/16 :1024-65535 to 10.9.0.0/16 :1024-65535", "all to 10.9.0.0/16 :6817",
		},
		fmt.Sprintf(external, "10.9.0.1", true) + "login: {enabled: false}": {"all to 10.9.0.1/32 :6817"},
	} {
		var actual []string
		for _, object := range renderBlock(t, slurmconfig.Environment{}, []byte("{"+block+"}")).Values.ExtraObjects {
			if object.NetworkPolicy != nil {
				actual = append(actual, summarizePolicy(object.NetworkPolicy))
			}
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", block, diff)
		}
	}
}
