package conformance

import (
	"flag"
	"fmt"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit/accountgen"
)

var (
	accountEditCount = flag.Uint64("accounts.edits", 8, "the number of generated blocks that are applied to each database")
	accountFirstSeed = flag.Uint64("accounts.seed", 1, "the first seed of the generated blocks")
	accountSeedCount = flag.Uint64("accounts.seeds", 2, "the number of seeds, each with its own database")
)

// Each block is applied to the state of the previous one, alternately by the plan and by the Job.
func TestAccountsConvergeBetweenGeneratedBlocks(t *testing.T) {
	t.Parallel()
	for seed := *accountFirstSeed; seed < *accountFirstSeed+*accountSeedCount; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c, generator := startCluster(t, "{}"), accountgen.New(seed)
			c.MustRun("sacctmgr", "-i", "add", "qos", "undeclared", "Priority=9")
			for edit := range *accountEditCount {
				block, _ := generator.DrawBlock(t)
				c.renderLayers(block)
				if plan := c.planAccounts(); (seed+edit)%2 == 0 {
					c.applyPlan(plan)
				} else {
					c.runAccountsJob(plan)
				}
				c.requireConverged()
			}
			c.checkOutputLines("sacctmgr -nP show qos format=Name,Priority", "undeclared|9")
		})
	}
}
