package kubetest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/gco-io/gcoslurm/internal/testkit"
)

// The default namespace and name of the Helm release.
const (
	Namespace   = "gco-jobs"
	ReleaseName = "slinky-slurm"
)

// A Chart is Slinky's slurm chart, in the directory helm/slurm of a checkout of slurm-operator.
type Chart struct {
	Directory string
	// Version is that of Chart.yaml, such as "1.3.1".
	Version string
	// Namespace and ReleaseName identify the release that Template and UpgradeRelease create.
	Namespace, ReleaseName string
}

// ListCharts returns a chart for each directory in SLINKY_CHART. The first is the default.
func ListCharts(t testing.TB) (charts []Chart) {
	t.Helper()
	for _, directory := range filepath.SplitList(os.Getenv("SLINKY_CHART")) {
		var metadata struct{ Version string }
		if err := yaml.Unmarshal(testkit.ReadFile(t, filepath.Join(directory, "Chart.yaml")), &metadata); err != nil {
			t.Fatal(err)
		}
		charts = append(charts, Chart{directory, metadata.Version, Namespace, ReleaseName})
	}
	return charts
}

// RequireChart returns the default chart. It skips the test if there is none, since no package provides one.
func RequireChart(t testing.TB) Chart {
	t.Helper()
	charts := ListCharts(t)
	if len(charts) == 0 {
		t.Skip("requires SLINKY_CHART, the directory helm/slurm in a checkout of slurm-operator")
	}
	requirePrograms(t, "helm")
	return charts[0]
}

// CRDDirectory returns the directory with the definitions of the chart's operator.
func (c Chart) CRDDirectory() string {
	return filepath.Join(c.Directory, "..", "..", "config", "crd", "bases")
}

// Template renders the chart with values in YAML or JSON, without a cluster. args go to helm template.
func (c Chart) Template(values []byte, args ...string) ([]Object, error) {
	stream, err := c.runHelm(os.DevNull, "template", values, args)
	if err != nil {
		return nil, err
	}
	return ParseManifests(stream)
}

// UpgradeRelease installs or upgrades the chart's release. args go to helm upgrade.
func (c *Cluster) UpgradeRelease(chart Chart, values []byte, args ...string) error {
	_, err := chart.runHelm(c.filePath("kubeconfig"), "upgrade", values, append([]string{"--install"}, args...))
	return err
}

func (c Chart) runHelm(kubeconfig, subcommand string, values []byte, args []string) ([]byte, error) {
	cmd := exec.Command("helm", append([]string{subcommand, c.ReleaseName, c.Directory, "-n", c.Namespace, "-f", "-"}, args...)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(values), &stderr
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	stdout, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("helm %s: %w: %s", subcommand, err, stderr.Bytes()[max(0, stderr.Len()-2000):])
	}
	return stdout, nil
}
