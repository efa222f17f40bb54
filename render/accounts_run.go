package render

import (
	_ "embed" // for the script
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

//go:embed scripts/accounts.pl
var accountsScript string

// accountsRun is one run of the accounts script, with the ConfigMaps that contain its files.
type accountsRun struct {
	cluster *slurmconfig.Cluster
	name    string
	// inputParts has one item for each ConfigMap after the first.
	inputParts []string
	env        map[string]string
	isHook     bool
}

const (
	accountsDirectory  = "/etc/slurm"
	accountsScriptFile = "accounts.pl"
	accountsKeyFile    = "slurm.key"
	filesVolume        = "accounts-files"
	socketVolume       = "accounts-socket"
	// slurmUserID is SlurmUser in Slinky's images, which slurmdbd trusts.
	slurmUserID = int64(401)
)

// splitInput splits at line ends. kubectl apply copies an object into an annotation, whose limit is 256 KiB.
func splitInput(input string) (parts []string) {
	const maxPartBytes = 200 << 10
	for input != "" {
		size := min(len(input), maxPartBytes)
		size += strings.IndexByte(input[size-1:], '\n')
		parts, input = append(parts, input[:size]), input[size:]
	}
	return parts
}

func formatInputFileName(part int) string { return "input-" + strconv.Itoa(part+1) }

func (r *accountsRun) formatConfigMapName(n int) string { return r.name + "-" + strconv.Itoa(n) }

func (r *accountsRun) newLabels() map[string]string {
	labels := newObjectLabels(&r.cluster.Config.Platform)
	labels[slurmconfig.ComponentLabel] = accountsComponent
	return labels
}

func (r *accountsRun) buildMetadata(name string, hookWeight int) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: name, Namespace: r.cluster.Config.Platform.Namespace, Labels: r.newLabels()}
	if r.isHook {
		meta.Annotations = map[string]string{
			"helm.sh/hook": "pre-upgrade,pre-rollback", "helm.sh/hook-weight": strconv.Itoa(hookWeight),
			"helm.sh/hook-delete-policy": "before-hook-creation,hook-succeeded",
		}
	}
	return meta
}

func (r *accountsRun) buildConfigMaps() (objects []Object) {
	addConfigMap := func(files map[string]string) {
		objects = append(objects, Object{ConfigMap: &corev1.ConfigMap{
			APIVersion: "v1", Kind: configMapKind, ObjectMeta: r.buildMetadata(r.formatConfigMapName(len(objects)), 0), Data: files,
		}})
	}
	addConfigMap(map[string]string{accountsScriptFile: accountsScript, "slurm.conf": r.cluster.Internal().FormatClientConf()})
	for i, part := range r.inputParts {
		addConfigMap(map[string]string{formatInputFileName(i): part})
	}
	return objects
}

// buildContainer uses the login image, which has sackd and the commands.
func (r *accountsRun) buildContainer() corev1.Container {
	container := Container{
		Image: newDefaultImage(r.cluster, slurmconfig.LoginComponent), Resources: newResources("100m", "256Mi", "500m", "512Mi"),
		Env: []corev1.EnvVar{
			{Name: "SLURM_SACK_KEY", Value: path.Join(accountsDirectory, accountsKeyFile)}, {Name: "SUMMARY_FILE", Value: corev1.TerminationMessagePathDefault},
		},
		VolumeMounts: []corev1.VolumeMount{{Name: filesVolume, MountPath: accountsDirectory, ReadOnly: true}, {Name: socketVolume, MountPath: "/run/slurm"}},
	}.toContainer(accountsComponent)
	for _, name := range slices.Sorted(maps.Keys(r.env)) {
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: r.env[name]})
	}
	container.Command = []string{"perl", path.Join(accountsDirectory, accountsScriptFile)}
	for i := range r.inputParts {
		container.Args = append(container.Args, path.Join(accountsDirectory, formatInputFileName(i)))
	}
	container.ImagePullPolicy, container.SecurityContext = corev1.PullIfNotPresent, newUnprivilegedContext(slurmUserID)
	return container
}

func (r *accountsRun) buildVolumes() []corev1.Volume {
	key := SecretKey{r.cluster.Config.Platform.ObjectName("auth-slurm"), accountsKeyFile}
	if auth := r.cluster.Config.Auth; auth.SlurmKeySecret != "" {
		key = SecretKey{auth.SlurmKeySecret, auth.SlurmKeyKey}
	}
	sources := []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{
		Name: key.Name, Items: []corev1.KeyToPath{{Key: key.Key, Path: accountsKeyFile}},
		Optional: new(r.isHook), // Argo CD runs the hook before a first install too
	}}}
	for n := range 1 + len(r.inputParts) {
		sources = append(sources, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{Name: r.formatConfigMapName(n)}})
	}
	return []corev1.Volume{
		{Name: filesVolume, Projected: &corev1.ProjectedVolumeSource{Sources: sources, DefaultMode: new(int32(0o440))}},
		{Name: socketVolume, VolumeSource: newEmptyDir(corev1.StorageMediumDefault)},
	}
}

func (r *accountsRun) buildPodSpec() corev1.PodSpec {
	placement := newAuxiliaryPod(r.cluster.Config)
	placement.Volumes = r.buildVolumes()
	pod := placement.toPodSpec(nil, r.buildContainer())
	pod.RestartPolicy, pod.AutomountServiceAccountToken, pod.EnableServiceLinks = corev1.RestartPolicyNever, new(false), new(false)
	pod.SecurityContext = &corev1.PodSecurityContext{FSGroup: new(slurmUserID)}
	pod.ImagePullSecrets = listPullSecrets(r.cluster.Config)
	return pod
}
