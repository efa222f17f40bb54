package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

const (
	exporterPort      = 8080
	exporterPortName  = "metrics"
	exporterDirectory = "/etc/gcoslurm"
	exporterSpecFile  = "spec.json"
	exporterTokenFile = "token"
	// The exporter's Slurm users, which exist in Slinky's images. Slurm reserves the name
	// nobody for unknown users, so that user cannot be the operator.
	unprivilegedUser, operatorUser, slurmUser = "nobody", "daemon", "slurm"
	unprivilegedUserID                        = int64(65534)
)

// selectExporterUser returns the least privileged Slurm user that sees all jobs and nodes, and whether
// it depends on being an operator. Under PrivateData, only an operator and SlurmUser see them.
func selectExporterUser(c *slurmconfig.Config) (user string, mustBeOperator bool) {
	values, _ := c.SlurmConf.Get("PrivateData")
	privateData := strings.ToLower(strings.Join(values, ","))
	// Slurm matches these substrings.
	if !slices.ContainsFunc([]string{"job", "node", "partition", "all"}, func(s string) bool { return strings.Contains(privateData, s) }) {
		return unprivilegedUser, false
	}
	if c.Accounting.Enabled && slices.ContainsFunc(c.Accounting.Users, func(u slurmconfig.User) bool {
		return u.Name == operatorUser && u.AdminLevel == "operator" && !u.Absent
	}) {
		return operatorUser, true
	}
	return slurmUser, false
}

// restAPIBytesPerJob is slurmrestd's peak memory for each record of a job list. TestExporterJobLimit in the
// conformance suite measures the daemon against it.
const restAPIBytesPerJob = 160 << 10

// limitRestAPIArenas prevents each thread of slurmrestd from keeping the memory of one job list.
func (out *Output) limitRestAPIArenas() {
	if container := &out.Values.RestAPI.Slurmrestd; out.Cluster.Internal().RunsExporter() {
		container.Env = append(container.Env, corev1.EnvVar{Name: "MALLOC_ARENA_MAX", Value: "1"})
	}
}

func (out *Output) buildExporterPod() corev1.PodSpec {
	c := out.Cluster.Config
	p := &c.Platform
	name := p.ObjectName(slurmconfig.ExporterComponent)
	container := Container{
		Image: parseImage(c.Autoscaling.Exporter.Image), Resources: newResources("100m", "128Mi", "1", "512Mi"),
		VolumeMounts: []corev1.VolumeMount{{Name: "files", MountPath: exporterDirectory, ReadOnly: true}},
	}.toContainer(slurmconfig.ExporterComponent)
	container.Args = []string{
		fmt.Sprintf("--url=http://%s.%s:%d", p.ObjectName("restapi"), p.Namespace, slurmconfig.RestAPIPort),
		"--spec=" + exporterDirectory + "/" + exporterSpecFile, "--token=" + exporterDirectory + "/" + exporterTokenFile,
		fmt.Sprint("--listen=:", exporterPort),
	}
	if user, mustBeOperator := selectExporterUser(c); mustBeOperator {
		container.Args = append(container.Args, "--require-operator="+user)
	}
	if limit := out.Values.RestAPI.Slurmrestd.Resources.Limits.Memory.Value(); !limit.IsZero() {
		// The other half remains for the operator and other clients.
		container.Args = append(container.Args, fmt.Sprint("--max-jobs=", max(1, limit.Value()/2/restAPIBytesPerJob)))
	}
	container.Ports = []corev1.ContainerPort{{Name: exporterPortName, ContainerPort: exporterPort}}
	probe := &corev1.Probe{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromString(exporterPortName)}, TimeoutSeconds: 5}
	container.LivenessProbe, container.ReadinessProbe, container.SecurityContext = probe, probe, newUnprivilegedContext(unprivilegedUserID)

	placement := newAuxiliaryPod(c)
	placement.Volumes = []corev1.Volume{{Name: "files", Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ConfigMap: &corev1.ConfigMapProjection{Name: name}}, {Secret: &corev1.SecretProjection{Name: name}},
	}}}}
	pod := placement.toPodSpec(nil, container)
	pod.AutomountServiceAccountToken, pod.EnableServiceLinks, pod.ImagePullSecrets = new(false), new(false), listPullSecrets(c)
	return pod
}

// jsonObject holds the parts of manifests whose Go types are not linked.
type jsonObject = map[string]any

func (out *Output) addExporter() {
	cl := out.Cluster
	if !cl.Internal().RunsExporter() {
		return
	}
	c := cl.Config
	meta := newObjectMeta(&c.Platform, slurmconfig.ExporterComponent)
	selector := metav1.LabelSelector{MatchLabels: map[string]string{
		slurmconfig.ComponentLabel: slurmconfig.ExporterComponent, "app.kubernetes.io/instance": c.Platform.FullName(),
	}}
	maps.Copy(meta.Labels, selector.MatchLabels)
	newManifest := func(apiVersion, kind string, spec any) []byte {
		return encodeCompact(jsonObject{"apiVersion": apiVersion, "kind": kind, "metadata": meta, "spec": spec})
	}
	user, _ := selectExporterUser(c)
	jwtKey := SecretKey{c.Platform.ObjectName("auth-jwt"), "jwt.key"}

	out.Values.ExtraObjects = append(out.Values.ExtraObjects,
		Object{ConfigMap: &corev1.ConfigMap{
			APIVersion: "v1", Kind: configMapKind, ObjectMeta: meta, Data: map[string]string{exporterSpecFile: string(encodeCompact(cl.BuildDemandSpec()))},
		}},
		// The operator creates the Secret, and replaces the token before it expires.
		Object{Manifest: newManifest("slinky.slurm.net/v1beta1", "Token", jsonObject{
			"username": user, "lifetime": "1h", "refresh": true,
			"jwtKeyRef": cmp.Or(out.Values.JWTKey.SecretRef, jwtKey), "secretRef": SecretKey{meta.Name, exporterTokenFile},
		})},
		// Recreate keeps the pod count within the quota. The queries fall back in the meantime.
		Object{Manifest: newManifest("apps/v1", "Deployment", jsonObject{
			"replicas": 1, "strategy": jsonObject{"type": "Recreate"}, "selector": selector,
			"template": corev1.PodTemplateSpec{Labels: meta.Labels, Spec: out.buildExporterPod()},
		})},
		Object{Manifest: newManifest("v1", "Service", corev1.ServiceSpec{
			Selector: selector.MatchLabels, Ports: []corev1.ServicePort{{Name: exporterPortName, Port: exporterPort, TargetPort: intstr.FromString(exporterPortName)}},
		})},
		// GCO installs Prometheus, and so this kind, after Slurm.
		Object{OptionalManifest: newManifest("monitoring.coreos.com/v1", "ServiceMonitor", jsonObject{
			"selector": selector, "endpoints": []jsonObject{{"port": exporterPortName, "interval": "5s"}},
		})},
		Object{NetworkPolicy: &networkingv1.NetworkPolicy{
			APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: networkPolicyKind, ObjectMeta: meta, Spec: buildExporterPolicy(&c.Platform, selector),
		}},
	)
}

// buildExporterPolicy admits scrapes, and requests to slurmrestd and DNS. Only on GCO are Prometheus's labels known.
func buildExporterPolicy(p *slurmconfig.Platform, exporter metav1.LabelSelector) networkingv1.NetworkPolicySpec {
	selectLabel := func(key, value string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
	}
	prometheus := networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{}}
	if p.IsGCO() {
		prometheus.NamespaceSelector, prometheus.PodSelector = selectLabel(corev1.LabelMetadataName, "monitoring"), selectLabel(slurmconfig.ComponentLabel, "prometheus")
	}
	const dnsPort = 53
	dnsPorts := newPorts(dnsPort, dnsPort)
	dnsPorts[0].Protocol = new(corev1.ProtocolUDP)
	return networkingv1.NetworkPolicySpec{
		PodSelector: exporter, PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
		Ingress: []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{prometheus}, Ports: newPorts(exporterPort)}},
		Egress: []networkingv1.NetworkPolicyEgressRule{
			{To: []networkingv1.NetworkPolicyPeer{{PodSelector: selectLabel(slurmconfig.ComponentLabel, slurmconfig.RestAPIComponent)}}, Ports: newPorts(slurmconfig.RestAPIPort)},
			{Ports: dnsPorts},
		},
	}
}
