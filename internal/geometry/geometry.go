// Package geometry counts a node's sockets, cores and CPUs as Slurm does.
package geometry

import "cmp"

// Node holds the values of a NodeName line. An unset value is 0.
type Node struct {
	CPUs, Boards, Sockets, SocketsPerBoard, CoresPerSocket, ThreadsPerCore uint64
}

// Counts are the values that Slurm derives from a Node.
type Counts struct {
	Boards, Sockets, CoresPerSocket uint64
	// CPUs is Node.CPUs if that equals the number of sockets or cores; otherwise it is the number of threads.
	CPUs uint64
}

// Count derives the unset values and corrects an inconsistent CPUs.
func (n Node) Count() Counts {
	const maxValue = 0xffff // Slurm stores each in 16 bits
	normalize := func(value uint64) uint64 { return min(cmp.Or(value, 1), maxValue) }
	sockets, cores, threads := normalize(n.Boards), normalize(n.CoresPerSocket), normalize(n.ThreadsPerCore)
	switch {
	case n.SocketsPerBoard > 0:
		sockets *= normalize(n.SocketsPerBoard)
	case n.Sockets > 0:
		sockets = normalize(n.Sockets)
	case n.CPUs > 0 && n.CPUs%(cores*threads) == 0:
		sockets = n.CPUs / (cores * threads)
	}
	if n.CPUs == sockets || n.CPUs == sockets*cores {
		return Counts{normalize(n.Boards), sockets, cores, n.CPUs}
	}
	return Counts{normalize(n.Boards), sockets, cores, sockets * cores * threads}
}
