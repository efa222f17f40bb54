package compat

import "testing"

func TestLookupSlurm(t *testing.T) {
	for _, test := range []struct {
		version, expectedRow string
		expectedSupport      Support
	}{
		{"", "26.11", Supported},
		{"26.05", "26.05", Supported},
		{"26.05.5-ubuntu24.04", "26.05", Supported},
		{"26.05-rockylinux9", "26.05", Supported},
		{"26.11.2", "26.11", Supported},
		{"27.05", "26.11", Newer},
		{"25.11", "26.05", Older},
		{"26.10", "26.11", Invalid},
		{"26", "26.11", Invalid},
		{"-26.05", "26.11", Invalid},
		{"master-ubuntu26.04", "26.11", Invalid},
	} {
		if row, support := LookupSlurm(test.version); row.Version != test.expectedRow || support != test.expectedSupport {
			t.Errorf("LookupSlurm(%q) = %s, %d; expected %s, %d", test.version, row.Version, support, test.expectedRow, test.expectedSupport)
		}
	}
}

func TestLookupChartAndKubernetes(t *testing.T) {
	for version, expected := range map[string]bool{"1.2.6": false, "v1.3.0-rc1": true, "9.9": true, "": true} {
		if chart, _ := LookupChart(version); chart.BackupControllers != expected {
			t.Errorf("chart %q: BackupControllers = %t", version, chart.BackupControllers)
		}
	}
	for version, expected := range map[string]bool{"1.30": false, "1.34": false, "1.35": true, "1.40": true} {
		if kubernetes, _ := LookupKubernetes(version); kubernetes.HPATolerance != expected {
			t.Errorf("Kubernetes %q: HPATolerance = %t", version, kubernetes.HPATolerance)
		}
	}
}

// A row that is out of order, or whose tag is of another release, fails its own lookup.
func TestEachSlurmRowMatchesItsImageTag(t *testing.T) {
	for _, expected := range ListSlurmReleases() {
		if row, support := LookupSlurm(expected.ImageTag); row.Version != expected.Version || support != Supported {
			t.Errorf("LookupSlurm(%q) = %s, %d", expected.ImageTag, row.Version, support)
		}
	}
}

func TestParseImageRelease(t *testing.T) {
	for reference, expected := range map[string]string{
		"ghcr.io/slinkyproject/slurmd:26.11.1-ubuntu26.04":          "26.11",
		"ghcr.io/slinkyproject/login-pyxis:26.05@sha256:0123":       "26.05",
		"registry.example.com:5000/slurmd:26.11-rockylinux9-efa":    "26.11",
		"registry.example.com/slurmd:26.11":                         "",
		"nvcr.io/nvidia/pytorch:26.11-py3":                          "",
		"ghcr.io/slinkyproject/slurmd:master-ubuntu26.04":           "",
		"ghcr.io/slinkyproject/slurmd:26.110":                       "",
		"ghcr.io/slinkyproject/slurmd@sha256:0123456789abcdef01234": "",
	} {
		if release := ParseImageRelease(reference); release != expected {
			t.Errorf("ParseImageRelease(%q) = %q, expected %q", reference, release, expected)
		}
	}
}

func TestCompareClient(t *testing.T) {
	for client, expected := range map[string]Support{"27.05": Newer, "26.11": Supported, "25.05": Supported, "24.11": Older, "": Supported} {
		if support := CompareClient(client, "26.11"); support != expected {
			t.Errorf("CompareClient(%q, 26.11) = %d, expected %d", client, support, expected)
		}
	}
}
