package instance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEveryRowRoundTrips(t *testing.T) {
	var rows strings.Builder
	for _, expected := range All() {
		fmt.Fprintf(&rows, "%s\t%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\n", expected.Name, expected.Arch, expected.VCPUs, expected.MemoryMiB, expected.AllocatableMilliCPU, expected.AllocatableMemoryMiB, expected.GPUs, expected.EFA, expected.OtherAccelerators)
		if got, known := Lookup(expected.Name); !known || got != expected {
			t.Errorf("Lookup(%s) = %+v, %t", expected.Name, got, known)
		}
		if IsOmitted(expected.Name) {
			t.Errorf("%s is in the table, but IsOmitted returns true", expected.Name)
		}
		if !slices.Contains(ListFamily(ParseFamily(expected.Name)), expected) {
			t.Errorf("ListFamily omits %s", expected.Name)
		}
	}
	comments, found := strings.CutSuffix(table, rows.String())
	if !found || strings.Count(comments, "\n") != strings.Count("\n"+comments, "\n#") {
		t.Error("the formatted types differ from the table")
	}
	if !slices.IsSorted(ListNames()) {
		t.Error("the table is not sorted")
	}
}

func TestUnknownNames(t *testing.T) {
	for _, name := range []string{"", "#", "a", "m7i", "m7i.", "m7i.2", "m7i.2xlarge\t", "m7i.2xlargest", "zz.large"} {
		if got, known := Lookup(name); known {
			t.Errorf("Lookup(%q) = %+v", name, got)
		}
	}
	if got := ListFamily("m7"); got != nil {
		t.Errorf("ListFamily(m7) = %v; expected nil", got)
	}
}

func TestHyperPodTypeHasFiguresOfEC2Type(t *testing.T) {
	expected, _ := Lookup("p5.48xlarge")
	expected.Name = "ml.p5.48xlarge"
	if got, known := Lookup(expected.Name); !known || got != expected || got.GPUs != 8 {
		t.Errorf("got %+v, %t", got, known)
	}
}

func TestWorkerSize(t *testing.T) {
	for name, expected := range map[string][2]int{"m7i.2xlarge": {6, 27}, "m7i.4xlarge": {14, 54}, "m7g.2xlarge": {7, 26}} {
		known, _ := Lookup(name)
		if cores, memory := known.ComputeWorkerSize(); [2]int{cores, memory} != expected {
			t.Errorf("%s has a worker size of %d cores and %dGi, expected %v", name, cores, memory, expected)
		}
	}
}

func BenchmarkLookup(b *testing.B) {
	for b.Loop() {
		Lookup("m7i.4xlarge")
	}
}
