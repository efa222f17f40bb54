package slurmconfig

import (
	"path"
	"slices"
	"strings"
)

// isReservedVolumeName reports whether the renderer, the operator or the chart uses name for a volume.
func isReservedVolumeName(name string) bool {
	switch name {
	case SharedMemoryVolume, HugepagesVolume, HealthCheckVolume, "dcgm-job-mapping", "slurm-etc", "slurm-config", "slurm-logfile",
		"slurmd-spool", "sackd-dir", "ssh-config", "ssh-host-keys", "sssd-conf", "authorized-keys":
		return true
	}
	return false
}

// findShadowedDirectory returns a directory that pods need and that a mount at dir would shadow or be nested in.
func (c *Config) findShadowedDirectory(dir string) string {
	isWithin := func(inner, outer string) bool {
		return strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
	}
	for _, required := range [...]string{
		"/etc/slurm", "/etc/ssh", "/etc/sssd", "/var/log/slurm", "/var/spool/slurmd", "/run/slurm", "/var/run/slurm", "/root/.ssh", "/mnt/slurm", "/proc", "/sys",
		SharedMemoryMountPath, HugepagesMountPath, HealthCheckMountPath, c.DCGM.JobMappingDir,
	} {
		// The operator mounts /mnt/slurm in its init container only.
		if isWithin(dir, required) || isWithin(required, dir) && dir != "/mnt" {
			return required
		}
	}
	for _, system := range [...]string{"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/local/bin", "/bin", "/sbin", "/lib", "/lib64"} {
		if isWithin(system, dir) {
			return system
		}
	}
	return ""
}

func (v *validator) validateStorage() {
	c := v.config
	if c.Storage.Scratch == ScratchFSx && (v.env.FSx != On || v.env.RegionWithoutFSx != "") {
		scope := "this deployment"
		if v.env.RegionWithoutFSx != "" {
			scope = quote(v.env.RegionWithoutFSx)
		}
		v.At("storage", "scratch").Errorf(CodeNeedsFSx, "scratch is fsx, but fsx_lustre is not enabled for %s", scope).
			Fixf("enable fsx_lustre in every region, or set scratch to auto")
	}
	if v.rendering && c.Storage.Scratch == ScratchAuto && v.env.Region == "" && v.env.RegionWithoutFSx != "" {
		v.At("storage", "scratch").Errorf(CodeRegion,
			"scratch is auto, and FSx is enabled in another region but not in %s, so the values differ by region", quote(v.env.RegionWithoutFSx)).
			Fixf("specify the region (--region)")
	}
	if len(c.Storage.Volumes) == 0 {
		return
	}
	all := c.Internal().Volumes(v.env)
	builtInCount := len(all) - len(c.Storage.Volumes)
	mounts := mountTable{}
	for i := range all {
		volume := &all[i]
		at := v.At("storage", "volumes", volume.Name)
		other := mounts.add(path.Clean(volume.MountPath), volume, volume.NodeSets)
		if i < builtInCount {
			continue
		}
		v.validateVolumeSource(volume, at)
		for n, name := range volume.NodeSets {
			v.checkNodeSetReference(name, at.Key("node_sets").Index(n))
		}
		isBuiltIn := func(name string) bool {
			return builtInCount > 0 && (all[0].Name == name || all[builtInCount-1].Name == name)
		}
		switch shadowed := c.findShadowedDirectory(path.Clean(volume.MountPath)); {
		case volume.MountPath == "":
			at.Key("mount_path").SkipIfInvalid(at).Errorf(CodeRequired, "volume %s has no mount_path", volume.Name).Fixf("add mount_path: /%s", volume.Name)
		case other != nil && isBuiltIn(other.Name):
			at.Key("mount_path").SkipIfInvalid(v.At("storage", other.Name)).Errorf(CodeMountClash,
				"storage.%s is also mounted at %s", other.Name, other.MountPath).Fixf("set storage.%s to none, or choose another mount_path", other.Name)
		case other != nil:
			at.Key("mount_path").Errorf(CodeMountClash, "volume %s is also mounted at %s in the same pods", other.Name, quote(other.MountPath)).
				Fixf("choose another mount_path")
		case shadowed != "":
			at.Key("mount_path").Errorf(CodeMountClash, "%s overlaps %s, which the pods need", quote(volume.MountPath), shadowed).Fixf("choose another mount_path")
		case isReservedVolumeName(volume.Name) || isBuiltIn(volume.Name):
			at.Errorf(CodeReservedName, "the pods already have a volume named %s", volume.Name).Fixf("choose another name")
		}
	}
	if c.DCGM.Enabled && v.cluster.hasGPUs {
		v.checkClaimsUnderDCGM(all)
	}
}

// checkClaimsUnderDCGM rejects two mounts of one claim on a GPU worker, which the chart's DCGM patch would merge into one.
func (v *validator) checkClaimsUnderDCGM(all []Volume) {
	cl, claims := v.cluster, mountTable{}
	for i := range all {
		volume := &all[i]
		withGPUs := slices.DeleteFunc(slices.Clone(volume.NodeSets), func(name string) bool {
			set, ok := cl.setIndex[name]
			return !ok || cl.NodeSets[set].GPUs == 0
		})
		if volume.Claim == "" || len(withGPUs) == 0 && len(volume.NodeSets) > 0 {
			continue
		}
		if other := claims.add(volume.Claim, volume, withGPUs); other != nil {
			v.At("storage", "volumes", volume.Name, "claim").SkipIfInvalid(v.At("storage", "volumes", volume.Name), v.At("storage", "volumes", other.Name)).Errorf(CodeConflict,
				"GPU workers also mount claim %s at %s, and with dcgm enabled the chart keeps only one mount", volume.Claim, quote(other.MountPath)).
				Fixf("mount the claim once, or use a second claim")
		}
	}
}

func (v *validator) validateVolumeSource(volume *Volume, at reporter) {
	keys := [...]string{"claim", "nfs", "config_map", "secret", "host_path", "empty_dir"}
	var sources []string
	for i, isSet := range [...]bool{volume.Claim != "", volume.NFS != NFS{}, volume.ConfigMap != "", volume.Secret != "", volume.HostPath != "", volume.EmptyDir != EmptyDir{}} {
		if isSet {
			sources = append(sources, keys[i])
		}
	}
	switch {
	case len(sources) > 1:
		at.Key(sources[1]).Errorf(CodeConflict, "volume %s has both %s and %s", volume.Name, sources[0], sources[1]).Fixf("remove one")
	case len(sources) == 0:
		at.Errorf(CodeRequired, "volume %s has no source", volume.Name).Fixf("add one of %s", strings.Join(keys[:], ", "))
	case sources[0] == "nfs" && (volume.NFS.Server == "" || volume.NFS.Path == ""):
		at.Key("nfs").Errorf(CodeRequired, "the NFS export of volume %s is incomplete", volume.Name).Fixf("set both server and path")
	}
}

// mountTable finds volumes that have the same value, such as a mount path, in some pod.
type mountTable map[mountKey]*Volume

type mountKey struct{ value, pods string }

// mountKey.pods is the name of a node set, or one of these.
const everyPod, somePod = "*", "?"

// add records a volume of some node sets, or of every pod, and returns an earlier one that conflicts with it, or nil.
func (t mountTable) add(value string, volume *Volume, nodeSets []string) *Volume {
	other := t[mountKey{value, everyPod}]
	if len(nodeSets) == 0 {
		other = t[mountKey{value, somePod}]
		t[mountKey{value, everyPod}] = volume
	}
	for _, name := range nodeSets {
		if earlier := t[mountKey{value, name}]; earlier != nil && earlier != volume {
			other = earlier
		}
		t[mountKey{value, name}] = volume
	}
	t[mountKey{value, somePod}] = volume
	return other
}
