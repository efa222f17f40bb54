package submit

import (
	"strings"
	"testing"
)

func TestSiteScriptThatFailsToLoadRejectsJobs(t *testing.T) {
	for script, expectedReason := range map[string]string{
		"function slurm_job_submit(": "site script",
		`error("no quota file")`:     "no quota file",
		"error({})":                  "raised an error",
		"return slurm.ERROR":         "returned -1",
		"slurm_job_modify = 1":       "not a function",
	} {
		result := mustSubmit(t, newTestRunner(t, newTestCluster(), script), Descriptor{})
		if !strings.Contains(result.Rejection, expectedReason) || len(result.Messages) != 1 {
			t.Errorf("%s: got %+v, expected a rejection with %q", script, result, expectedReason)
		}
	}
}
