package conformance

import (
	"strings"
	"testing"
)

const typedGPULayer = `
node_sets:
  small: {node_pool: gpu, cpu: 4, gpus: 1, gpu_type: a10g, max_nodes: 3}
  large: {node_pool: gpu, cpu: 4, gpus: 2, gpu_type: h100, gres: {nvme: 2}, max_nodes: 2, weight: 10}
partitions:
  cpu: {gres: {nvme: 1}}
  gpu: {enabled: false}
  small: {node_sets: [small]}
  large: {node_sets: [large]}
  mixed: {node_sets: [small, large]}
`

func TestGenericResourcesFromZero(t *testing.T) {
	t.Parallel()
	checkScalingFromZero(t, typedGPULayer, map[string]scalingExpectation{
		"-p large,small --gpus=a10g:1":              {replicaCounts{"small": 1}, nil, "small-0"},
		"-p small,large --gpus=h100:3":              {replicaCounts{"large": 2}, nil, "large-[0-1]"},
		"-p mixed --gpus=a10g:2":                    {replicaCounts{"small": 2}, nil, "small-[0-1]"},
		"-p mixed --gres=gpu:h100:1,nvme:2":         {replicaCounts{"small": 1}, replicaCounts{"small": 1, "large": 1}, "large-0"},
		"-p cpu,large --gres=nvme:2":                {replicaCounts{"large": 1}, nil, "large-0"},
		"-p cpu -n2 --tres-per-task=gres/nvme:1":    {replicaCounts{"cpu": 2}, nil, "cpu-[0-1]"},
		"-p small,large -n3 --gpus-per-task=h100:1": {replicaCounts{"large": 2}, nil, "large-[0-1]"},
	})
}

func TestUnavailableGenericResourcesAreRejected(t *testing.T) {
	t.Parallel()
	q := startQueue(t, typedGPULayer)
	for options, expected := range map[string]string{
		"-p mixed --gpus=l4:1":          "has GPUs of type l4",
		"-p mixed --gpus=a10g:4":        "needs 4 GPUs",
		"-p mixed --gres=gpu:a10g:2":    "no node of partition mixed",
		"--gres=nvme:2":                 "has the generic resource nvme:2",
		"-p mixed --gres=gpu:a10g,nvme": "no node of partition mixed",
	} {
		if output, accepted := q.trySubmit(options); accepted || !strings.Contains(output, expected) {
			t.Errorf("sbatch %s: got %q, expected a rejection with %q", options, output, expected)
		}
	}
}

func TestGenericResourceLimitsAreEnforced(t *testing.T) {
	t.Parallel()
	q := startQueue(t, typedGPULayer, "accounting: {enabled: true, qos: {normal: {max_tres_per_job: {gres/gpu:h100: 1, gres/gpu:l4: 1, gres/nvme: 1}}}}")
	q.MustRun("sacctmgr", "-i", "modify", "qos", "normal", "set", "flags=DenyOnLimit", "MaxTRESPerJob=gres/gpu:h100=1,gres/gpu:l4=1,gres/nvme=1")
	q.MustRun("sacctmgr", "-i", "add", "user", "alice", "account=root")
	q.WaitUntil("the controller to load the user alice", func() bool {
		return strings.Contains(q.MustRun("scontrol", "show", "assoc_mgr", "flags=assoc"), "UserName=alice")
	})
	for options, expected := range map[string]bool{"--gpus=h100:1": true, "--gpus=a10g:2": true, "--gpus=h100:2": false, "--gres=nvme:2": false} {
		if output, accepted := q.trySubmit("-p mixed " + options); accepted != expected {
			t.Errorf("sbatch %s: accepted is %t, expected %t: %s", options, accepted, expected, output)
		}
	}
}
