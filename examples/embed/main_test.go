package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

func TestPrintsValuesOrProblems(t *testing.T) {
	var out strings.Builder
	if err := printValues(bytes.NewReader(testkit.ReadFile(t, "../clusters/cdk.json")), &out); err != nil || !strings.HasPrefix(out.String(), "clusterName: gco-slurm\n") {
		t.Errorf("got %v and %.40q", err, out.String())
	}
	if err := printValues(strings.NewReader(`{"enabld": true}`), &out); err == nil || !strings.Contains(err.Error(), `did you mean "enabled"?`) {
		t.Errorf("got %v", err)
	}
}
