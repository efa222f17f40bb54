package suggest

import "testing"

func TestNearest(t *testing.T) {
	keys := []string{"max_nodes", "min_nodes", "memory", "cpu", "gpus", "x"}
	for name, expected := range map[string]string{
		"MaxNodes": "max_nodes", "max-nodes": "max_nodes", "min_node": "min_nodes", "memroy": "memory",
		"cup": "cpu", "cpus": "cpu", "partitions": "", "y": "", "": "",
	} {
		if got := FindNearest(name, keys); got != expected {
			t.Errorf("Nearest(%q) = %q, expected %q", name, got, expected)
		}
	}
}
