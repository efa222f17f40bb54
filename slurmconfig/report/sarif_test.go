package report_test

import (
	"encoding/json"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/schematest"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// sarifSchema has the requirements of SARIF 2.1.0 for the objects that the writer
// emits, and rejects every member that has not been checked against the standard.
const sarifSchema = `{
  "$schema": "http://json-schema.org/draft-07/schema#",
  "type": "object", "required": ["version", "runs"], "additionalProperties": false,
  "properties": {
    "$schema": {"type": "string", "format": "uri"},
    "version": {"const": "2.1.0"},
    "runs": {"type": "array", "items": {"$ref": "#/definitions/run"}}
  },
  "definitions": {
    "run": {"type": "object", "required": ["tool", "results"], "additionalProperties": false, "properties": {
      "tool": {"type": "object", "required": ["driver"], "additionalProperties": false, "properties": {"driver": {"$ref": "#/definitions/driver"}}},
      "columnKind": {"const": "unicodeCodePoints"},
      "results": {"type": "array", "items": {"$ref": "#/definitions/result"}}
    }},
    "driver": {"type": "object", "required": ["name"], "additionalProperties": false, "properties": {
      "name": {"type": "string"},
      "version": {"type": "string"},
      "rules": {"type": "array", "uniqueItems": true, "items": {"type": "object", "required": ["id"], "additionalProperties": false, "properties": {"id": {"type": "string"}}}}
    }},
    "result": {"type": "object", "required": ["ruleId", "message"], "additionalProperties": false, "properties": {
      "ruleId": {"type": "string"},
      "level": {"enum": ["error", "warning"]},
      "message": {"$ref": "#/definitions/message"},
      "locations": {"$ref": "#/definitions/locations"},
      "relatedLocations": {"$ref": "#/definitions/locations"}
    }},
    "message": {"type": "object", "required": ["text"], "additionalProperties": false, "properties": {"text": {"type": "string"}}},
    "locations": {"type": "array", "uniqueItems": true, "items": {"type": "object", "additionalProperties": false, "properties": {
      "id": {"type": "integer", "minimum": 0},
      "message": {"$ref": "#/definitions/message"},
      "physicalLocation": {"type": "object", "required": ["artifactLocation"], "additionalProperties": false, "properties": {
        "artifactLocation": {"type": "object", "additionalProperties": false, "properties": {"uri": {"type": "string", "format": "uri-reference"}}},
        "region": {"type": "object", "required": ["startLine"], "additionalProperties": false, "properties": {
          "startLine": {"type": "integer", "minimum": 1},
          "startColumn": {"type": "integer", "minimum": 1}
        }}
      }}
    }}}
  }
}`

// SARIF_SCHEMA may name a copy of the standard's own schema, to check against that too.
func TestSARIFIsValid(t *testing.T) {
	schemas := []*jsonschema.Schema{schematest.Compile(t, []byte(sarifSchema))}
	if path := os.Getenv("SARIF_SCHEMA"); path != "" {
		schemas = append(schemas, schematest.Compile(t, testkit.ReadFile(t, path)))
	}
	shapes, _ := newSampleDiagnostics()
	twice := shapes[1]
	twice.Related = slices.Repeat(twice.Related, 2)
	logs := []slurmconfig.Diagnostics{nil, shapes, {twice, twice}}
	for _, text := range controlStrings {
		for _, f := range newFilesContaining(text) {
			logs = append(logs, lintFile(f))
		}
	}
	for _, ds := range logs {
		var log any
		out := formatDiagnostics(t, "sarif", ds)
		if err := json.Unmarshal([]byte(out), &log); err != nil {
			t.Fatal(err)
		}
		for _, schema := range schemas {
			if err := schema.Validate(log); err != nil {
				t.Errorf("%#v\nin %s", err, out)
			}
		}
	}
}

// decodeSARIFResult returns the text and the file of a diagnostic's result.
func decodeSARIFResult(t *testing.T, d slurmconfig.Diagnostic) (text, uri string) {
	var log struct {
		Runs [1]struct {
			Results [1]struct {
				Message   struct{ Text string }
				Locations [1]struct {
					PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
				}
			}
		}
	}
	if err := json.NewDecoder(strings.NewReader(formatDiagnostics(t, "sarif", slurmconfig.Diagnostics{d}))).Decode(&log); err != nil {
		t.Fatal(err)
	}
	result := log.Runs[0].Results[0]
	return result.Message.Text, result.Locations[0].PhysicalLocation.ArtifactLocation.URI
}

func TestSARIFNamesTheFile(t *testing.T) {
	for _, name := range []string{"a/b.yaml", "/etc/slurm/slurm.conf", "a b#c?d%e.yaml", "é.yaml", "https:x", "<stdin>"} {
		_, uri := decodeSARIFResult(t, slurmconfig.Diagnostic{File: name})
		if u, err := url.Parse(uri); err != nil || u.Scheme != map[bool]string{true: "file"}[name[0] == '/'] || strings.TrimPrefix(u.Path, "./") != name {
			t.Errorf("%q became %q", name, uri)
		}
	}
}

// In a message, SARIF reads {0} as a placeholder and [text](target) as a link.
func TestSARIFMessageIsEscaped(t *testing.T) {
	text, _ := decodeSARIFResult(t, slurmconfig.Diagnostic{Message: "{0} [click](https://example.com)"})
	if expected := `{{0}} [click] (https://example.com)`; text != expected {
		t.Errorf("got %s, expected %s", text, expected)
	}
}
