package render

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gco-io/gcoslurm/accounts"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// The accounts script runs in three containers. slurmctld exits if a partition
// refers to a missing QOS, so two of them only create those QOS before it starts:
//
//   - The Job applies everything. It is not a post-install hook, which under
//     helm --wait would run only once the release is ready.
//   - A pre-upgrade hook prevents the running controller from being replaced by one that exits.
//   - An init container delays the controller's first start. An exit at that point
//     leaves an incomplete state directory, on which slurmctld never starts again.

const (
	accountsComponent = "accounts"
	// Helm's default timeout for a hook is five minutes. The kubelet restarts an init container.
	bootstrapTimeoutSeconds = 120
)

// addFirstStartContainer adds the controller's init container, if a partition refers to a QOS.
func (out *Output) addFirstStartContainer() {
	cl := out.Cluster
	if !cl.Internal().RunsAccountsJob() {
		return
	}
	if input := accounts.EncodeQOSJobInput(cl); input != "" {
		run, controller := newFirstStartRun(cl, input), &out.Values.Controller.PodSpec
		container := run.buildContainer()
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: "statesave", MountPath: stateDirectory, ReadOnly: true})
		controller.InitContainers, controller.Volumes = append(controller.InitContainers, container), append(controller.Volumes, run.buildVolumes()...)
	}
}

const stateDirectory = "/var/spool/slurmctld"

func newFirstStartRun(cl *slurmconfig.Cluster, input string) *accountsRun {
	return &accountsRun{cluster: cl, name: cl.Config.Platform.ObjectName(accountsComponent + "-start"), inputParts: splitInput(input), env: map[string]string{
		"WAIT_SECONDS": strconv.Itoa(bootstrapTimeoutSeconds), "SKIP_WITH_FILE": stateDirectory + "/assoc_usage",
	}}
}

func (out *Output) addAccountsJob() {
	cl, c, objects := out.Cluster, out.Cluster.Config, &out.Values.ExtraObjects
	if !cl.Internal().RunsAccountsJob() {
		return
	}
	timeoutSeconds, input := c.Accounting.Apply.WaitSeconds, accounts.EncodeJobInput(cl)
	run := accountsRun{
		cluster: cl, name: hashObjectName(&c.Platform, accountsScript, cl.Internal().FormatClientConf(), input), inputParts: splitInput(input),
		env: map[string]string{"WAIT_SECONDS": strconv.Itoa(timeoutSeconds)},
	}
	if slices.ContainsFunc(cl.NodeSets, func(w slurmconfig.ResolvedNodeSet) bool { return w.MinNodes > 0 }) {
		run.env["WAIT_FOR_NODES_SECONDS"] = strconv.Itoa(timeoutSeconds)
	}
	// The retries outlast an upgrade during which the old controller still answers.
	job, db := run.buildJob(5), c.Database()
	job.Name = hashObjectName(&c.Platform, job.Spec, db.Host, db.Database) // another database starts empty
	*objects = append(append(*objects, run.buildConfigMaps()...), Object{Job: job})

	if input = accounts.EncodeQOSJobInput(cl); input != "" {
		hook := accountsRun{cluster: cl, name: c.Platform.ObjectName(accountsComponent + "-upgrade"), inputParts: splitInput(input), isHook: true, env: map[string]string{
			"WAIT_SECONDS": strconv.Itoa(min(timeoutSeconds, bootstrapTimeoutSeconds)), "SKIP_WITHOUT_HOST": c.Internal().SlurmdbdHost(),
			"TIMEOUT_HINT": "If this upgrade repairs slurmdbd, run it with --no-hooks.",
		}}
		*objects = slices.Concat(*objects, newFirstStartRun(cl, input).buildConfigMaps(), hook.buildConfigMaps(), []Object{{Job: hook.buildJob(1)}})
	}
}

// hashObjectName derives a name from content. A Job runs once and its pod is immutable, so each change needs a new name.
func hashObjectName(p *slurmconfig.Platform, content ...any) string {
	data, _ := json.Marshal(content) //nolint:errchkjson // strings and plain structs
	digest := sha256.Sum256(data)
	return p.ObjectName(accountsComponent + "-" + hex.EncodeToString(digest[:5]))
}

func (r *accountsRun) buildJob(backoffLimit int32) *batchv1.Job {
	const timeoutExitStatus = 2
	return &batchv1.Job{
		APIVersion: "batch/v1", Kind: jobKind, ObjectMeta: r.buildMetadata(r.name, 1),
		Spec: batchv1.JobSpec{
			BackoffLimit: &backoffLimit,
			PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
				Action:      batchv1.PodFailurePolicyActionFailJob,
				OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{Operator: batchv1.PodFailurePolicyOnExitCodesOpIn, Values: []int32{timeoutExitStatus}},
			}}},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: r.newLabels(), Annotations: newDoNotDisruptMetadata(&r.cluster.Config.Platform).Annotations}, Spec: r.buildPodSpec()},
		},
	}
}
