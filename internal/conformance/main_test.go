package conformance

import (
	"os"
	"testing"

	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
)

func TestMain(m *testing.M) {
	code := m.Run()
	kubetest.StopSharedCluster()
	os.Exit(code)
}
