package render

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const listKind = "List"

// wrapOptional returns a List that contains manifest only if the cluster serves its API. The chart
// renders every extra object, but evaluates templates in keys: one of the two keys becomes "items".
func wrapOptional(manifest json.RawMessage) ([]byte, error) {
	var header metav1.PartialObjectMetadata
	if err := json.Unmarshal(manifest, &header); err != nil {
		return nil, err
	}
	isServed := fmt.Sprintf(".Capabilities.APIVersions.Has `%s/%s`", header.APIVersion, header.Kind)
	return json.Marshal(jsonObject{
		"apiVersion": "v1", "kind": listKind, "metadata": Metadata{Name: header.Name},
		"items{{if " + isServed + "}}Unused{{end}}":         []json.RawMessage{},
		"items{{if " + isServed + "}}{{else}}Unused{{end}}": []json.RawMessage{manifest},
	})
}

// unwrapOptional is the inverse of wrapOptional.
func unwrapOptional(list []byte) (json.RawMessage, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(list, &members); err != nil {
		return nil, err
	}
	for _, member := range members {
		var items []json.RawMessage
		if json.Unmarshal(member, &items) == nil && len(items) == 1 {
			return items[0], nil
		}
	}
	return nil, fmt.Errorf("a %s with a template must contain exactly one object", listKind)
}
