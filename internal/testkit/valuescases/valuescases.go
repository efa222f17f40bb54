// Package valuescases holds chart values with their expected diagnostics, for the unit tests and the tests against the real chart.
package valuescases

import (
	_ "embed"
	"strings"
)

// Base is a working cluster with no diagnostic. Each case is merged over it.
const Base = `
controller: {extraConfMap: {ReturnToService: 2}}
nodesets: {cpu: {}}
partitions: {all: {enabled: true}}
`

//go:embed cases.txt
var casesText string

// Case is one layer of values.
type Case struct {
	// ChartVersion is empty for the default chart.
	Values, ChartVersion string
	// Expected lists each code and path. A warning starts with "?".
	Expected string
}

// LoadCases returns the cases of cases.txt.
func LoadCases() (cases []Case) {
	chartVersion := ""
	for line := range strings.Lines(casesText) {
		values, expected, isCase := strings.Cut(strings.TrimSpace(line), " =>")
		if version, isHeading := strings.CutPrefix(values, "## chart "); isHeading {
			chartVersion = version
		} else if isCase {
			cases = append(cases, Case{"{" + values + "}", chartVersion, strings.TrimSpace(expected)})
		}
	}
	return cases
}
