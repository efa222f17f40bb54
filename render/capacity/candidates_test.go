package capacity

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/gco-io/gcoslurm/internal/instance"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func listTestPools() []slurmconfig.NodePool {
	return append(slurmconfig.Default().NodePools, slurmconfig.NodePool{Name: otherPools})
}

// sortTypesBySize returns the types of a pool, smallest first. Accelerators count first, since they cost most.
// High-frequency (z) and HPC families come after the others: Karpenter launches the cheapest type, and
// their small sizes are not cheap. Of equal sizes, the seventh generation's represents the others.
func sortTypesBySize(pool *slurmconfig.NodePool, arch string) []instance.Type {
	types := slices.DeleteFunc(slices.Clone(instance.All()), func(t instance.Type) bool { return t.Arch != arch || !pool.Launches(t.Name) })
	computeRank := func(t instance.Type) []int {
		family, otherAccelerator, special, unusual := instance.ParseFamily(t.Name), 0, 0, 1
		if t.GPUs == 0 && strings.Contains("git", t.Name[:1]) { // g4ad, g6f, inf, trn
			otherAccelerator = 1
		}
		if strings.Contains(family, "z") || strings.HasPrefix(family, "hpc") {
			special = 1
		}
		if t.GPUs == 0 && (family[1:] == "7i" || family[1:] == "7g") {
			unusual = 0
		}
		memoryClass := bits.Len(uint(t.MemoryMiB/t.VCPUs - 1)) // c5n lies between c and m, and costs more than m
		return []int{otherAccelerator, t.GPUs, special, t.VCPUs, memoryClass, unusual, t.MemoryMiB}
	}
	slices.SortFunc(types, func(a, b instance.Type) int {
		return cmp.Or(slices.Compare(computeRank(a), computeRank(b)), strings.Compare(a.Name, b.Name))
	})
	return types
}

func TestCandidatesFile(t *testing.T) {
	var text strings.Builder
	for _, pool := range listTestPools() {
		for _, arch := range []string{"amd64", "arm64"} {
			var candidates []instance.Type
			fmt.Fprintf(&text, "%s %s:", pool.Name, arch)
			for _, next := range sortTypesBySize(&pool, arch) {
				covers := func(candidate instance.Type) bool {
					return candidate.MaxCores() >= next.MaxCores() && candidate.MaxMemoryMiB() >= next.MaxMemoryMiB() && candidate.GPUs >= next.GPUs && candidate.EFA >= next.EFA
				}
				if next.MaxCores() > 0 && !slices.ContainsFunc(candidates, covers) {
					candidates = append(candidates, next)
					text.WriteString(" " + next.Name)
				}
			}
			text.WriteString("\n")
		}
	}
	testkit.CheckGolden(t, "candidates.txt", []byte(text.String()))
}

func TestCandidatesMatchFullTable(t *testing.T) {
	for _, pool := range listTestPools() {
		for _, arch := range []string{"amd64", "arm64"} {
			types := sortTypesBySize(&pool, arch)
			testkit.Check(t, func(t *rapid.T) {
				near := rapid.SampledFrom(instance.All()).Draw(t, "near")
				perturb := func(n int) int { return max(n+rapid.IntRange(-2, 1).Draw(t, "perturb"), 0) }
				p := newPlacement(&slurmconfig.Config{}, &slurmconfig.ResolvedNodeSet{
					Pool: &pool, Cores: max(perturb(near.MaxCores()), 1), MemoryMiB: perturb(near.MaxMemoryMiB()),
					Machine: &slurmconfig.Machine{Arch: arch, GPUs: perturb(near.GPUs), EFAInterfaces: perturb(near.EFA)},
				}, &corev1.PodSpec{})
				expected := ""
				if i := slices.IndexFunc(types, func(t instance.Type) bool { return p.fitsOn(&t) }); i >= 0 {
					expected = types[i].Name
				}
				if p.machine.Name != expected || p.noMatchingType != (expected == "") {
					t.Fatalf("the candidates of %s give %q, the table %q", pool.Name, p.machine.Name, expected)
				}
			})
		}
	}
}
