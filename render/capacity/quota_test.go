package capacity_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func newFile(name, text string) slurmconfig.File {
	return slurmconfig.File{Name: name, Data: []byte(text)}
}

// summarizeDiagnostics formats each diagnostic as "severity code path", with the path relative to the block.
func summarizeDiagnostics(ds slurmconfig.Diagnostics) string {
	var lines []string
	for _, d := range ds {
		lines = append(lines, fmt.Sprint(d.Severity, " ", d.Code, " ", strings.TrimPrefix(d.Path.String(), "helm.slurm.")))
	}
	return strings.Join(lines, "; ")
}

func TestQuotaViolationNamesKeyAndFix(t *testing.T) {
	const limitRange = "kind: LimitRange\napiVersion: v1\nmetadata: {name: sizes}\nspec: {limits: [%s]}"
	for _, row := range []struct{ block, quota, manifest, expected, message string }{
		{block: `partitions: {cpu: {cpu: 10, max_nodes: 10}, gpu: {enabled: false}}`, quota: `max_cpu: 100, container_max_cpu: 100`,
			expected: "error quota-exceeded partitions", message: "3.3 cores more than the 100 cores that ResourceQuota gco-jobs-quota allows for requests.cpu; raise resource_quota.max_cpu, or lower max_nodes of cpu from 10 to 9"},
		{quota: `max_gpu: 3, container_max_gpu: 3`, expected: "error quota-exceeded partitions", message: "or lower max_nodes of gpu from 4 to 3"},
		{quota: `max_cpu: 80, container_max_cpu: 80`, block: `partitions: {cpu: {min_nodes: 8}}`, expected: "error quota-exceeded partitions", message: "of cpu from 8 to 5 (and its min_nodes) or of gpu from 4 to 1"},
		{quota: `max_pods: 6`, expected: "error quota-exceeded partitions", message: "raise resource_quota.max_pods, since the control plane alone exceeds it"},
		{quota: `max_pods: 8`, expected: "error quota-exceeded partitions", message: "or reduce the number or size of the node sets"},
		{quota: `max_pods: 18`, expected: "error quota-exceeded partitions", message: "the total is 19 pods"},
		{quota: `max_pods: 18`, block: `accounting: {backup: {enabled: false}}`},
		{quota: `container_max_memory: 16Gi`, block: `partitions: {gpu: {memory: 8Gi}}`, expected: "error pod-refused partitions.cpu.memory", message: "raise resource_quota.container_max_memory"},
		{quota: `max_gpu: 4`, expected: "error conflict resource_quota.max_gpu", message: "set container_max_gpu to at most 4"},
		{quota: `max_gpu: 3`, expected: "error conflict resource_quota.max_gpu; error quota-exceeded partitions"},
		{quota: `container_max_memory: 5Ti`, expected: "error conflict resource_quota.container_max_memory"},
		{quota: `container_max_gpu: 0`, expected: "error pod-refused partitions.gpu.gpus"},
		{quota: `max_cpu: 1, container_max_cpu: 1`, manifest: `{type: PersistentVolumeClaim, max: {storage: 10Gi}}`, block: `accounting: {storage_size: 5Gi}`, expected: "error pod-refused controller.state_storage_size", message: "change sizes"},
		{manifest: `{type: Container, max: {memory: 3Gi}}`, block: `login: {enabled: false}, storage: {home: none}, partitions: {cpu: {memory: 2Gi}, gpu: {enabled: false}}`, expected: "error pod-refused controller"},
	} {
		var options gcoslurm.Options
		if row.manifest != "" {
			options.Limits, _ = gcoslurm.ParseLimits(newFile("quota.yaml", strings.Replace(limitRange, "%s", row.manifest, 1)))
		}
		result, ds := gcoslurm.Build(options, newFile("cdk.yaml", "context: {resource_quota: {"+row.quota+"}, helm: {slurm: {"+row.block+"}}}"))
		if summarizeDiagnostics(ds) != row.expected || (result == nil) != (row.expected != "") || row.message != "" && !strings.Contains(ds[0].Message, row.message) {
			t.Errorf("%s %s: actual %v", row.block, row.quota, ds)
		}
	}
}

func TestQuotaViolationHasRelatedPositionOnlyForExplicitLimit(t *testing.T) {
	const block = "helm: {slurm: {partitions: {cpu: {cpu: 100}}}}"
	live, _ := gcoslurm.ParseLimits(newFile("quota.yaml", "{kind: ResourceQuota, apiVersion: v1, metadata: {name: gco-jobs-quota}, spec: {hard: {requests.cpu: 50}}}"))
	for _, row := range []struct {
		limits         *quota.Limits
		quota, message string
		notes          int
	}{
		{nil, "max_cpu: 500", "raise resource_quota.max_cpu", 1},
		{nil, "", "raise resource_quota.max_cpu", 0},
		{live, "max_cpu: 5000", "change gco-jobs-quota", 0},
	} {
		_, ds := gcoslurm.Build(gcoslurm.Options{Limits: row.limits}, newFile("cdk.yaml", "context: {resource_quota: {"+row.quota+"}, "+block+"}"))
		if len(ds) != 1 || !strings.Contains(ds[0].Message, row.message) || len(ds[0].Related) != row.notes {
			t.Errorf("%q: actual %#v", row.quota, ds)
		}
	}
}

func TestBareBlockHasNoQuota(t *testing.T) {
	if r, ds := gcoslurm.Build(gcoslurm.Options{}, newFile("block.yaml", "partitions: {cpu: {max_nodes: 100}}")); r == nil || len(r.Quota.Totals) > 0 {
		t.Errorf("actual %v, %v", r, ds)
	}
}
