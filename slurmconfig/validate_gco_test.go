package slurmconfig_test

import (
	"strings"
	"testing"
)

func TestGCOConstraints(t *testing.T) {
	const reservationPool = "node_pools: {own: {selector: {workload-type: reserved-capacity}}}, "
	for block, expected := range map[string]string{
		"auth: {jwt_key_secret: slinky-slurm-auth-jwt}":                                     "",
		"auth: {jwt_key_secret: other}":                                                     "warning api-token auth.jwt_key_secret",
		"auth: {jwt_key_secret: slinky-slurm-auth-jwt, jwt_key_key: other}":                 "warning api-token auth.jwt_key_key",
		"auth: {jwt_key_secret: other}, platform: {type: kubernetes}":                       "",
		"partitions: {cpu: {max_time: 21-0}}":                                               "",
		"partitions: {cpu: {max_time: 21-1}}":                                               "warning node-lifetime partitions.cpu.max_time",
		"partitions: {cpu: {capacity_type: reserved}}":                                      "warning no-matching-instance partitions.cpu.capacity_type",
		reservationPool + "partitions: {cpu: {capacity_type: reserved, node_pool: own}}":    "",
		"partitions: {cpu: {zone: us-west-2-lax-1a}}":                                       "",
		"partitions: {p: {instance_type: p4de.24xlarge, image: a:1}}":                       "",
		"partitions: {p: {instance_type: g5g.xlarge}}":                                      "",
		"partitions: {p: {instance_type: p5.48xlarge, image: a:1, zone: us-west-2-lax-1a}}": "warning no-matching-instance partitions.p.zone",
		"enabled: true, partitions: {p: {instance_type: p6e-gb200.36xlarge}}":               "error no-matching-instance partitions.p.instance_type",
		"storage: {volumes: {slurmd-spool: {claim: a, mount_path: /a}}}":                    "error reserved-name storage.volumes.slurmd-spool",
	} {
		_, ds := resolve("block.yaml", "{"+block+"}")
		var actual []string
		for _, d := range ds {
			actual = append(actual, string(d.Severity)+" "+string(d.Code)+" "+d.Path[2:].String())
		}
		if strings.Join(actual, "; ") != expected {
			t.Errorf("%s: got %q, expected %q", block, actual, expected)
		}
	}
}
