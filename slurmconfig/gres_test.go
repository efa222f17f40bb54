package slurmconfig_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

func normalizeGRESBlock(block string) (*slurmconfig.Cluster, slurmconfig.Diagnostics) {
	document, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte(block)})
	return document.Normalize(slurmconfig.Environment{})
}

func TestGRESRules(t *testing.T) {
	const limit = "accounting: {users: {alice: {accounts: {root: {}}}}, qos: {normal: {max_tres_per_job: {%s: 1}}}}\n"
	for block, expected := range map[string]string{
		"partitions: {gpu: {gpu_type: a10g, gres: {nvme: 2}}}":                        "",
		"partitions: {gpu: {gpu_type: a10, instance_type: g5.2xlarge}}":               "",
		"partitions: {gpu: {gpu_type: a100, instance_type: g5.2xlarge}}":              "warning blocks-jobs partitions.gpu.gpu_type",
		"partitions: {gpu: {gpu_type: A10G}}":                                         "error invalid-value partitions.gpu.gpu_type",
		"partitions: {gpu: {gpu_type: 'a10g:2'}}":                                     "error invalid-value partitions.gpu.gpu_type",
		"partitions: {cpu: {gpu_type: a10g}}":                                         "warning no-effect partitions.cpu.gpu_type",
		"partitions: {cpu: {gres: {gpu: 1}}}":                                         "error reserved-name partitions.cpu.gres.gpu",
		"partitions: {gpu: {gres: {shard: 8}}}":                                       "error reserved-name partitions.gpu.gres.shard",
		"partitions: {cpu: {gres: {nvme: 0}}}":                                        "error out-of-range partitions.cpu.gres.nvme",
		"partitions: {cpu: {gres: {'a b': 1}}}":                                       `error invalid-name partitions.cpu.gres`,
		fmt.Sprintf(limit, "gres/nvme") + "partitions: {cpu: {gres: {nvme: 1}}}":      "",
		fmt.Sprintf(limit, "gres/nvme"):                                               "error unknown-reference accounting.qos.normal",
		fmt.Sprintf(limit, "'gres/gpu:a10g'") + "partitions: {gpu: {gpu_type: a10g}}": "",
		fmt.Sprintf(limit, "'gres/gpu:h100'") + "partitions: {gpu: {gpu_type: a10g}}": "warning no-effect accounting.qos.normal",
	} {
		_, diagnostics := normalizeGRESBlock(block)
		actual := ""
		for _, d := range diagnostics {
			actual += fmt.Sprintf("%v %s %s\n", d.Severity, d.Code, strings.TrimPrefix(d.Path.String(), "helm.slurm."))
		}
		if !strings.HasPrefix(actual, expected) || len(diagnostics) != min(len(expected), 1) {
			t.Errorf("%s\ngot %q, expected %q", block, actual, expected)
		}
	}
}

func TestGRESInSlurmConf(t *testing.T) {
	cluster, diagnostics := normalizeGRESBlock(`
partitions: {cpu: {gres: {nvme: 1}}, gpu: {gpu_type: a10g, gres: {nvme: 2, fpga: 1}}}
accounting: {qos: {normal: {max_tres_per_job: {"gres/gpu:h100": 1}}}}`)
	if err := diagnostics.Err(); err != nil {
		t.Fatal(err)
	}
	conf := cluster.SlurmConf()
	for _, expected := range []string{
		"GresTypes=gpu,fpga,nvme\n", "Gres=nvme:1\n", "Gres=gpu:a10g:1,nvme:2,fpga:1\n",
		"AccountingStorageTRES=gres/gpu:h100,gres/fpga,gres/gpu,gres/gpu:a10g,gres/nvme\n",
	} {
		if !strings.Contains(conf, expected) {
			t.Errorf("slurm.conf is missing %q:\n%s", expected, conf)
		}
	}
	if gres, _ := cluster.NodeSets[1].Internal().BuildNodeConf().Get("Gres"); len(gres) != 1 || gres[0] != "gpu:a10g:1,nvme:2,fpga:1" {
		t.Errorf("the workers register with Gres=%q", gres)
	}
}
