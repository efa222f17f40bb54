package demand_test

import (
	"log"
	"os"
	"strings"
	"time"

	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/demand"
)

func ExampleCompute() {
	cluster, diagnostics := slurmconfig.Normalize(slurmconfig.Default(), slurmconfig.Environment{})
	if err := diagnostics.Err(); err != nil {
		log.Fatal(err)
	}
	state, err := demand.ParseState(
		strings.NewReader(`{"jobs": [
			{"job_id": 1, "job_state": ["PENDING"], "partition": "gpu", "node_count": 2},
			{"job_id": 2, "job_state": ["PENDING"], "partition": "gpu", "node_count": 2, "state_reason": "Dependency"}]}`),
		strings.NewReader(`{"nodes": []}`), strings.NewReader(`{"licenses": []}`))
	if err != nil {
		log.Fatal(err)
	}
	result, err := demand.Compute(cluster.BuildDemandSpec(), state, time.Time{})
	if err == nil {
		err = result.WriteText(os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// NODE SET  REPLICAS  BUSY  UNAVAILABLE  RUNNING JOBS  PENDING JOBS
	// cpu       0         0     0            -             -
	// gpu       2         0     0            -             1
}
