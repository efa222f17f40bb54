package report

import (
	"io"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Tool names the linter in a SARIF log.
type Tool struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

type sarifLog struct {
	Schema  string      `json:"$schema"`
	Version string      `json:"version"`
	Runs    [1]sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Tool
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifRule struct {
	ID slurmconfig.Code `json:"id"`
}

type sarifResult struct {
	RuleID    slurmconfig.Code     `json:"ruleId"`
	Level     slurmconfig.Severity `json:"level"`
	Message   sarifText            `json:"message"`
	Locations []sarifLocation      `json:"locations,omitempty"`
	Related   []sarifLocation      `json:"relatedLocations,omitempty"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifLocation struct {
	ID       int `json:"id,omitempty"`
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line   int `json:"startLine"`
			Column int `json:"startColumn,omitempty"`
		} `json:"region,omitzero"`
	} `json:"physicalLocation"`
	Message sarifText `json:"message,omitzero"`
}

func newSARIFLocation(at slurmconfig.Position) (l sarifLocation) {
	uri := url.URL{Path: filepath.ToSlash(at.File)}
	if path.IsAbs(uri.Path) {
		uri.Scheme = "file" // without a scheme, a consumer resolves the path against its own root
	}
	l.Physical.Artifact.URI = uri.String()
	l.Physical.Region.Line, l.Physical.Region.Column = at.Line, at.Column
	return l
}

// SARIF writes a SARIF 2.1.0 log with one run.
func SARIF(w io.Writer, ds slurmconfig.Diagnostics, tool Tool) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: make([]sarifResult, len(ds))}
	driver := &run.Tool.Driver
	rules := collections.Map(ds, func(d slurmconfig.Diagnostic) sarifRule { return sarifRule{d.Code} })
	driver.Tool, driver.Rules = tool, append([]sarifRule{}, collections.Deduplicate(rules)...)
	// In a message, SARIF reads {0} as a placeholder and [text](target) as a link.
	escaper := strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")
	for i, d := range ds {
		result := &run.Results[i]
		*result = sarifResult{RuleID: d.Code, Level: d.Severity, Message: sarifText{escaper.Replace(formatMessage(d))}}
		if d.File != "" {
			result.Locations = []sarifLocation{newSARIFLocation(d.Position)}
		}
		for _, related := range d.Related {
			if related.File != "" {
				l := newSARIFLocation(related.Position)
				l.ID, l.Message.Text = len(result.Related)+1, escaper.Replace(related.Message)
				result.Related = append(result.Related, l)
			}
		}
	}
	return writeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", [1]sarifRun{run}})
}
