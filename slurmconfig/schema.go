package slurmconfig

import _ "embed" // for the schema

//go:embed schema.json
var schemaJSON string

// Schema returns the JSON Schema (draft 7) of a bare block or a whole cdk.json,
// for editors. It covers keys, types, bounds and choices. Only [Validate] checks
// string formats and the rules between values.
func Schema() []byte { return []byte(schemaJSON) }
