package render

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// renderControlPlane returns the values of every pod except the workers.
func renderControlPlane(cl *slurmconfig.Cluster) Values {
	c := cl.Config
	values := Values{
		ImagePullPolicy: corev1.PullIfNotPresent, ImagePullSecrets: listPullSecrets(c),
		Controller: renderController(cl), RestAPI: renderRestAPI(cl), Accounting: renderAccounting(cl),
		LoginSetDefaults: renderLoginDefaults(cl), LoginSets: map[string]LoginSetValues{c.Platform.LoginSetKey(): renderLogin(cl)},
		SlurmKey: newSecretValues(c.Auth.SlurmKeySecret, c.Auth.SlurmKeyKey), JWTKey: newSecretValues(c.Auth.JWTKeySecret, c.Auth.JWTKeyKey),
		ExtraObjects: []Object{},
	}
	if !c.ExternalController() {
		values.ClusterName = c.ClusterName
	}
	if c.Identity.SSSDSecret != "" {
		values.SSSD.SecretRef = SecretKey{c.Identity.SSSDSecret, c.Identity.SSSDKey}
	}
	if dcgm := &values.Vendor.NVIDIA.DCGM; c.DCGM.Enabled {
		dcgm.Enabled, dcgm.JobMappingDir = true, c.DCGM.JobMappingDir
	}
	return values
}

func listPullSecrets(c *slurmconfig.Config) (secrets []corev1.LocalObjectReference) {
	for _, name := range c.ImagePullSecrets {
		secrets = append(secrets, corev1.LocalObjectReference{Name: name})
	}
	return secrets
}

func newSecretValues(secret, key string) SecretValues {
	if secret == "" {
		return SecretValues{}
	}
	return SecretValues{Create: new(false), SecretRef: SecretKey{secret, key}}
}

func newControllerResources() Resources { return newResources("1", "2Gi", "2", "4Gi") }

func renderController(cl *slurmconfig.Cluster) ControllerValues {
	c := cl.Config
	if c.ExternalController() {
		return ControllerValues{External: External{true, Endpoint(c.Controller.External)}}
	}
	image := newDefaultImage(cl, slurmconfig.ControllerComponent)
	values := ControllerValues{
		Metadata: newDoNotDisruptMetadata(&c.Platform), PodSpec: newSystemNodePod(&c.Platform, c.Platform.PriorityClass),
		Slurmctld:   Container{Image: image, Resources: newControllerResources()},
		Reconfigure: Container{Image: image, Resources: newResources("100m", "128Mi", "500m", "256Mi")},
		Logfile:     newSidecar(&c.Platform),
		Persistence: Persistence{
			Enabled: true, ExistingClaim: c.Controller.StateClaim, StorageClassName: c.Platform.StorageClass,
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   Resources{Requests: Amounts{Storage: c.Controller.StateStorageSize}},
		},
		Metrics: &Metrics{Enabled: c.Metrics.Enabled},
	}
	if c.Controller.Backups > 0 {
		values.HA, values.Persistence.AccessModes[0] = HA{true, c.Controller.Backups}, corev1.ReadWriteMany
	}
	if c.Controller.Service != slurmconfig.ServiceClusterIP || len(c.Controller.ServiceAnnotations) > 0 {
		values.Service = renderService(&c.Platform, c.Controller.Service, nil, c.Controller.ServiceAnnotations)
	}
	return values
}

func renderRestAPI(cl *slurmconfig.Cluster) RestAPIValues {
	c := cl.Config
	return RestAPIValues{
		Replicas: c.RestAPI.Replicas, Metadata: newDoNotDisruptMetadata(&c.Platform), PodSpec: newSystemNodePod(&c.Platform, c.Platform.PriorityClass),
		// A budget on a single pod would block every drain.
		PDB:        DisruptionBudget{Enabled: c.RestAPI.Replicas > 1, MinAvailable: 1},
		Slurmrestd: Container{Image: newDefaultImage(cl, slurmconfig.RestAPIComponent), Resources: newResources("250m", "256Mi", "1", "1Gi")},
	}
}

func renderAccounting(cl *slurmconfig.Cluster) AccountingValues {
	c := cl.Config
	values := AccountingValues{
		Enabled:  c.Accounting.Enabled,
		Slurmdbd: Container{Image: newDefaultImage(cl, slurmconfig.AccountingComponent), Resources: newResources("250m", "512Mi", "1", "2Gi")},
		PodSpec:  Pod{NodeSelector: map[string]string{corev1.LabelOSStable: linux}},
	}
	if c.RunsSlurmdbd() {
		db := c.Database()
		values.Metadata, values.PodSpec = newDoNotDisruptMetadata(&c.Platform), newSystemNodePod(&c.Platform, c.Platform.PriorityClass)
		values.StorageConfig = Database{Endpoint{db.Host, db.Port}, db.Database, db.Username, SecretKey{db.PasswordSecret, db.PasswordKey}}
	} else if c.Accounting.Enabled {
		values.External = External{true, Endpoint(c.Accounting.Slurmdbd)}
	}
	return values
}

func renderLoginDefaults(cl *slurmconfig.Cluster) LoginSetValues {
	c := cl.Config
	return LoginSetValues{
		Login:    Container{Image: newDefaultImage(cl, slurmconfig.LoginComponent), Resources: newResources("250m", "512Mi", "2", "4Gi")},
		InitConf: newSidecar(&c.Platform),
		Service:  renderService(&c.Platform, slurmconfig.ServiceClusterIP, nil, nil), // the chart's default is an internet-facing load balancer
	}
}

func renderLogin(cl *slurmconfig.Cluster) LoginSetValues {
	c := cl.Config
	mounted := newMounts()
	for _, volume := range c.Internal().Volumes(cl.Environment) {
		if len(volume.NodeSets) == 0 && volume.HostPath == "" {
			mounted.addVolume(&volume)
		}
	}
	values := LoginSetValues{
		Enabled: new(c.Login.Enabled), Replicas: c.Login.Replicas, PodSpec: newSystemNodePod(&c.Platform, ""),
		Login:   Container{Image: parseImage(c.Login.Image), VolumeMounts: mounted.mounts},
		Service: renderService(&c.Platform, c.Login.SSH.Service, c.Login.SSH.AllowedCIDRs, c.Login.SSH.ServiceAnnotations), AuthorizedKeys: strings.Join(c.Login.SSH.PublicKeys, "\n"),
	}
	values.Service.NodePort = c.Login.SSH.NodePort
	for _, entry := range c.Login.SSH.SSHDConfig {
		for _, value := range entry.Values {
			values.SSHDConfig += entry.Key + " " + value + "\n"
		}
	}
	values.PodSpec.Volumes, values.PodSpec.InitContainers = mounted.volumes, []corev1.Container{}
	if c.Storage.Home == slurmconfig.HomeEFS {
		values.PodSpec.InitContainers = []corev1.Container{newHomeInitContainer(&c.Platform, mounted.mounts[:1:1])}
	}
	return values
}

const homeInitContainer = "home-init"

// newHomeInitContainer creates the working directory of jobs from GCO's API. It runs as the user ID of the EFS access point.
func newHomeInitContainer(p *slurmconfig.Platform, home []corev1.VolumeMount) corev1.Container {
	const dir, efsUser = slurmconfig.DefaultWorkingDirectory, int64(1000)
	container := Container{Image: newSidecarImage(p), Resources: newResources("50m", "32Mi", "100m", "64Mi"), VolumeMounts: home}.toContainer(homeInitContainer)
	container.ImagePullPolicy = corev1.PullIfNotPresent
	container.Command = []string{"sh", "-c", "mkdir -p " + dir + " && chmod 2775 " + dir}
	container.SecurityContext = newUnprivilegedContext(efsUser)
	return container
}

func newUnprivilegedContext(user int64) *corev1.SecurityContext {
	return &corev1.SecurityContext{
		RunAsNonRoot: new(true), RunAsUser: new(user), RunAsGroup: new(user),
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}
