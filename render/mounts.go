package render

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// mounts are the volumes of one pod, and the mounts of its main container.
type mounts struct {
	volumes []corev1.Volume
	mounts  []corev1.VolumeMount
	// byClaim names the volume of each claim: a pod that lists a claim twice never starts.
	byClaim map[string]string
}

func newMounts() mounts {
	return mounts{volumes: []corev1.Volume{}, mounts: []corev1.VolumeMount{}, byClaim: map[string]string{}}
}

// clone returns a copy that can be extended without modifying m.
func (m mounts) clone(withClaims bool) mounts {
	m.volumes, m.mounts = slices.Clip(m.volumes), slices.Clip(m.mounts)
	if withClaims {
		m.byClaim = maps.Clone(m.byClaim)
	}
	return m
}

func (m *mounts) addVolume(v *slurmconfig.Volume) {
	name, listed := m.byClaim[v.Claim]
	if !listed {
		if name = v.Name; v.Claim != "" {
			m.byClaim[v.Claim] = name
		}
		m.volumes = append(m.volumes, corev1.Volume{Name: name, VolumeSource: renderVolumeSource(v)})
	}
	m.mounts = append(m.mounts, corev1.VolumeMount{Name: name, MountPath: v.MountPath, SubPath: v.SubPath, ReadOnly: v.ReadOnly})
}

func renderVolumeSource(v *slurmconfig.Volume) (source corev1.VolumeSource) {
	switch {
	case v.Claim != "":
		source.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: v.Claim}
	case v.NFS.Server != "":
		source.NFS = &corev1.NFSVolumeSource{Server: v.NFS.Server, Path: v.NFS.Path}
	case v.ConfigMap != "":
		source.ConfigMap = &corev1.ConfigMapVolumeSource{Name: v.ConfigMap}
	case v.Secret != "":
		source.Secret = &corev1.SecretVolumeSource{SecretName: v.Secret}
	case v.HostPath != "":
		source.HostPath = &corev1.HostPathVolumeSource{Path: v.HostPath}
	default:
		if source = newEmptyDir(corev1.StorageMediumDefault); v.EmptyDir.Medium == "memory" {
			source.EmptyDir.Medium = corev1.StorageMediumMemory
		}
		if v.EmptyDir.SizeLimit != "" {
			source.EmptyDir.SizeLimit = new(v.EmptyDir.SizeLimit.Value())
		}
	}
	return source
}

func (m *mounts) addSource(name, path string, source corev1.VolumeSource) {
	m.volumes = append(m.volumes, corev1.Volume{Name: name, VolumeSource: source})
	m.mounts = append(m.mounts, corev1.VolumeMount{Name: name, MountPath: path})
}

func newEmptyDir(medium corev1.StorageMedium) corev1.VolumeSource {
	return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: medium}}
}
