package slurmconfig

// Storage lists the file systems of workers and login pods.
type Storage struct {
	// Home mounts GCO's shared EFS volume at /home.
	Home HomeBackend `json:"home" default:"efs" enum:"efs,none"`
	// Scratch mounts FSx for Lustre at /scratch. auto does so where fsx_lustre is enabled.
	Scratch ScratchBackend `json:"scratch" default:"auto" enum:"auto,fsx,none"`
	// Volumes mounts other volumes. Each has one source: claim, nfs, config_map, secret, host_path or empty_dir.
	Volumes []Volume `json:"volumes,omitzero" keys:"name"`
}

// HomeBackend is what is mounted at /home.
type HomeBackend string

// ScratchBackend is what is mounted at /scratch.
type ScratchBackend string

// The choices for /home and /scratch.
const (
	HomeEFS     HomeBackend    = "efs"
	HomeNone    HomeBackend    = "none"
	ScratchAuto ScratchBackend = "auto"
	ScratchFSx  ScratchBackend = "fsx"
	ScratchNone ScratchBackend = "none"
)

// Volume is the source of a volume, and its mount point.
type Volume struct {
	Name string `json:"name" spec:"key"`
	// Claim names a PersistentVolumeClaim that many nodes can mount.
	Claim string `json:"claim,omitzero" format:"object-name"`
	// NFS is an NFS export.
	NFS NFS `json:"nfs,omitzero"`
	// ConfigMap names a ConfigMap, whose keys become read-only files.
	ConfigMap string `json:"config_map,omitzero" format:"object-name"`
	// Secret names a Secret, whose keys become files that every user of the pod can read.
	Secret string `json:"secret,omitzero" format:"object-name"`
	// HostPath is a path on the worker's Kubernetes node. The login pods do not mount it.
	HostPath string `json:"host_path,omitzero" format:"path"`
	// EmptyDir is a directory that is deleted with its pod. Write {} for the defaults.
	EmptyDir EmptyDir `json:"empty_dir,omitzero"`
	// MountPath is the mount point in the pods.
	MountPath string `json:"mount_path" format:"path"`
	// SubPath mounts one directory of the volume.
	SubPath string `json:"sub_path,omitzero" format:"sub-path"`
	// ReadOnly mounts the volume read-only.
	ReadOnly bool `json:"read_only,omitzero"`
	// NodeSets limits the mount to these node sets. The default is all workers and the login pods.
	NodeSets []string `json:"node_sets,omitzero" format:"reference"`
}

// EmptyDir is a volume that lives as long as its pod. The zero value means that the volume has another source.
type EmptyDir struct {
	// Medium is the node's disk, which is the default, or memory, which counts toward the pod's limit.
	Medium string `json:"medium,omitzero" enum:"disk,memory"`
	// SizeLimit is the maximum size. Kubernetes evicts a pod that exceeds it on disk.
	SizeLimit Quantity `json:"size_limit,omitzero" format:"size"`
}

// NFS is an NFS export.
type NFS struct {
	// Server is the NFS server's host name or IP address.
	Server string `json:"server" format:"host"`
	// Path is the exported directory.
	Path string `json:"path" format:"path"`
}

// Volumes and mount paths that the renderer adds to worker pods.
const (
	SharedMemoryVolume    = "dshm"
	SharedMemoryMountPath = "/dev/shm"
	HugepagesVolume       = "hugepages"
	HugepagesMountPath    = "/dev/hugepages"
	HealthCheckVolume     = "health-check"
	HealthCheckMountPath  = "/etc/slurm-health"
)

// ScratchBackend returns what is mounted at /scratch in env: ScratchFSx or ScratchNone.
func (c *Config) ScratchBackend(env Environment) ScratchBackend {
	if env.FSx == Unset {
		env, _ = c.Provenance.resolveEnvironment(env)
	}
	if c.Storage.Scratch == ScratchFSx || c.Storage.Scratch == ScratchAuto && env.FSx == On {
		return ScratchFSx
	}
	return ScratchNone
}

// Volumes returns every volume of the cluster: home, scratch, then those declared.
func (c internalConfig) Volumes(env Environment) []Volume {
	var all []Volume
	if c.Storage.Home == HomeEFS {
		all = append(all, Volume{Name: "home", Claim: EFSClaim, MountPath: HomeMountPath, SubPath: HomeSubPath})
	}
	if c.ScratchBackend(env) == ScratchFSx {
		all = append(all, Volume{Name: "scratch", Claim: FSxClaim, MountPath: ScratchMountPath})
	}
	return append(all, c.Storage.Volumes...)
}
