package kubetest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// An Object is one manifest. It marshals as its JSON.
type Object struct {
	APIVersion, Kind, Name, Namespace string
	JSON                              []byte
}

// MarshalJSON returns the manifest.
func (o Object) MarshalJSON() ([]byte, error) { return o.JSON, nil }

// ParseManifests returns the objects of a YAML stream. A repeated key is an error.
func ParseManifests(stream []byte) ([]Object, error) {
	var objects []Object
	documents := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(stream)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		data, err := yaml.YAMLToJSONStrict(document)
		if err != nil {
			return nil, err
		}
		if string(data) == "null" {
			continue
		}
		object, err := newObject(json.RawMessage(data))
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

func newObject(value any) (Object, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return Object{}, err
	}
	var header struct {
		APIVersion, Kind string
		Metadata         struct{ Name, Namespace string }
	}
	err = json.Unmarshal(data, &header)
	return Object{header.APIVersion, header.Kind, header.Metadata.Name, header.Metadata.Namespace, data}, err
}
