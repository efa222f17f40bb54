// Package schematest compiles JSON Schemas for tests. It is separate from testkit because
// importing jsonschema compiles every metaschema each time a program starts.
package schematest

import (
	"bytes"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Compile compiles the text of a JSON Schema.
func Compile(t testing.TB, text []byte) *jsonschema.Schema {
	t.Helper()
	const name = "schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(name, document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile(name)
}
