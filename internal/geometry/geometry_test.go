package geometry

import "testing"

func TestCount(t *testing.T) {
	for node, expected := range map[Node]Counts{
		{}:        {1, 1, 1, 1},
		{CPUs: 8}: {1, 8, 1, 8},
		{CPUs: 16, CoresPerSocket: 4, ThreadsPerCore: 2}:             {1, 2, 4, 16},
		{CPUs: 8, Sockets: 2, CoresPerSocket: 4, ThreadsPerCore: 2}:  {1, 2, 4, 8},
		{CPUs: 2, Sockets: 2, CoresPerSocket: 4}:                     {1, 2, 4, 2},
		{CPUs: 10, Sockets: 2, CoresPerSocket: 4, ThreadsPerCore: 2}: {1, 2, 4, 16},
		{Boards: 2, SocketsPerBoard: 2, Sockets: 9}:                  {2, 4, 1, 4},
	} {
		if got := node.Count(); got != expected {
			t.Errorf("%+v gives %+v, expected %+v", node, got, expected)
		}
	}
}
