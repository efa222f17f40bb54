// Package instance lists the EC2 instance types and computes the worker size for each.
package instance

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed types.tsv
var table string

// The requests of the operator's log sidecar in every worker pod.
const (
	SidecarMilliCPU  = 50
	SidecarMemoryMiB = 32
)

// Resources that WorkerSize reserves for DaemonSets. The fraction covers agents
// whose memory grows with the machine.
const (
	reservedMilliCPU      = 450
	reservedMemoryMiB     = 1024
	reservedMemoryDivisor = 50 // 1/50 of allocatable memory
)

// Type is an EC2 instance type.
type Type struct {
	Name, Arch       string
	VCPUs, MemoryMiB int
	// The resources available to pods after the kubelet's reservations.
	AllocatableMilliCPU, AllocatableMemoryMiB int
	GPUs, EFA                                 int
	// OtherAccelerators is the number of devices that a pod requests as OtherAcceleratorResource.
	OtherAccelerators int
}

// OtherAcceleratorResource returns the Kubernetes resource of the type's accelerators that are not NVIDIA's.
func (t Type) OtherAcceleratorResource() string {
	if strings.Contains(t.Name, "g4ad.") {
		return "amd.com/gpu"
	}
	return "aws.amazon.com/neuron"
}

// hyperPodPrefix starts the name under which SageMaker HyperPod offers an EC2 type.
const hyperPodPrefix = "ml."

// All returns every known type, sorted by name. The caller must not modify it.
var All = sync.OnceValue(func() []Type {
	types := make([]Type, 0, strings.Count(table, "\n"))
	for row := range strings.Lines(seekRow("")) {
		types = append(types, parseRow(row))
	}
	return types
})

// Lookup finds a type by name, and reads no other row. A HyperPod type has the figures of its EC2 type.
func Lookup(name string) (Type, bool) {
	if name == "" { // most node sets have no type
		return Type{}, false
	}
	ec2Name := strings.TrimPrefix(name, hyperPodPrefix)
	if rows := seekRow(ec2Name); rows != "" {
		if t := parseRow(rows); t.Name == ec2Name {
			t.Name = name
			return t, true
		}
	}
	return Type{}, false
}

// ListFamily returns the types of one family.
func ListFamily(family string) (types []Type) {
	for row := range strings.Lines(seekRow(family + ".")) {
		if ParseFamily(row) != family {
			break
		}
		types = append(types, parseRow(row))
	}
	return types
}

// seekRow returns the table from the first row whose name is not before name.
func seekRow(name string) string {
	low, high := 0, len(table)
	for low < high {
		start := low + strings.LastIndexByte(table[low:(low+high)/2], '\n') + 1
		if table[start] == '#' || table[start:] < name {
			low = start + strings.IndexByte(table[start:], '\n') + 1
		} else {
			high = start
		}
	}
	return table[low:]
}

// parseRow parses the first line of rows. TestEveryRowRoundTrips checks the syntax of the table.
func parseRow(rows string) (t Type) {
	t.Name, rows, _ = strings.Cut(rows, "\t")
	t.Arch, rows, _ = strings.Cut(rows, "\t")
	for _, field := range [...]*int{&t.VCPUs, &t.MemoryMiB, &t.AllocatableMilliCPU, &t.AllocatableMemoryMiB, &t.GPUs, &t.EFA, &t.OtherAccelerators} {
		for ; rows[0] >= '0'; rows = rows[1:] {
			*field = *field*10 + int(rows[0]-'0')
		}
		rows = rows[1:]
	}
	return t
}

// ListNames returns the name of every known type.
func ListNames() []string {
	names := make([]string, len(All()))
	for i, t := range All() {
		names[i] = t.Name
	}
	return names
}

// ListNamesLike returns Names, as HyperPod types if name is one: a node has only one of the two labels.
func ListNamesLike(name string) []string {
	names := ListNames()
	if strings.HasPrefix(name, hyperPodPrefix) {
		for i := range names {
			names[i] = hyperPodPrefix + names[i]
		}
	}
	return names
}

// IsOmitted reports whether a name is of a series or a generation that exists in EC2 but is omitted from the table.
func IsOmitted(name string) bool {
	name = strings.TrimPrefix(name, hyperPodPrefix)
	digitIndex := strings.IndexAny(name, "0123456789")
	if digitIndex < 0 {
		return false
	}
	switch name[:digitIndex] {
	case "a", "d", "dl", "f", "h", "i", "im", "is", "mac", "t", "u", "u-", "vt", "x", "z":
		return true
	case "c", "m", "r":
		return name[digitIndex] < '5'
	}
	return false
}

// ParseFamily returns the part of a type's name before the dot: "m7i".
func ParseFamily(name string) string {
	family, _, _ := strings.Cut(name, ".")
	return family
}

// MaxCores is the largest CPU request that fits together with the sidecar.
func (t Type) MaxCores() int { return (t.AllocatableMilliCPU - SidecarMilliCPU) / 1000 }

// MaxMemoryMiB is the largest memory request that fits together with the sidecar.
func (t Type) MaxMemoryMiB() int { return t.AllocatableMemoryMiB - SidecarMemoryMiB }

// ComputeWorkerSize returns the largest worker size that leaves the reservation for
// DaemonSets. Either result is below 1 when the type is too small.
func (t Type) ComputeWorkerSize() (cores, memoryGiB int) {
	cores = (t.AllocatableMilliCPU - SidecarMilliCPU - reservedMilliCPU) / 1000
	if t.Arch == "amd64" && cores > 1 {
		cores -= cores % 2 // two vCPUs share a core
	}
	return cores, (t.MaxMemoryMiB() - reservedMemoryMiB - t.AllocatableMemoryMiB/reservedMemoryDivisor) / 1024
}
