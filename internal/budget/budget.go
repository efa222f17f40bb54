// Package budget defines the size limits of a Helm release.
package budget

// The limits, in bytes.
const (
	// MaxReleaseBytes is the size of the Secret in which Helm stores a release, compressed and base64-encoded.
	MaxReleaseBytes = 1 << 20
	// MaxValuesBytes bounds the values as compact JSON, and so the cost of rendering them.
	MaxValuesBytes = 8 << 20
	// MaxObjectBytes is Kubernetes' 1 MiB for a ConfigMap, less a margin for what the chart adds.
	MaxObjectBytes = 1000 << 10
	// GCOInputBytes is the limit of the Step Functions input in which GCO passes the values of all its charts.
	GCOInputBytes = 256 << 10
	// GCOWarningBytes leaves the remainder of GCOInputBytes for the other charts and the replacements.
	GCOWarningBytes = 200 << 10
)

// An Estimate bounds the size of a release without rendering it.
type Estimate struct {
	// MinValuesBytes and MaxValuesBytes bound the values as compact JSON.
	MinValuesBytes, MaxValuesBytes int
	// MaxReleaseBytes bounds Helm's Secret.
	MaxReleaseBytes int
}

// ComputeReleaseBytes returns the size of Helm's Secret, which contains the chart, the values and the
// manifests. The arguments are compressed sizes; manifestBytes is an approximation, so it gets a margin.
func ComputeReleaseBytes(valuesBytes, manifestBytes int) int {
	const chartBytes, marginPercent = 48 << 10, 12
	return (chartBytes + valuesBytes + manifestBytes*(100+marginPercent)/100) * 4 / 3
}
