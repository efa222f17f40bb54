package gcoslurm

import (
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/render"
)

// Part is a part of a Result that can be printed.
type Part string

// The parts of a Result.
const (
	// PartValues is the file for helm install -f.
	PartValues Part = "values"
	// PartConfig is the block with every default written out.
	PartConfig Part = "config"
	// PartNodeSets lists each node set with its pod.
	PartNodeSets Part = "nodesets"
	// PartScaledObjects lists the KEDA objects.
	PartScaledObjects Part = "scaledobjects"
	// PartReplacements maps the tokens of GCO's manifests to their values.
	PartReplacements Part = "replacements"
	// PartSlurmConf and PartSlurmdbdConf are the files as the operator assembles them, in any Format.
	PartSlurmConf    Part = "slurm.conf"
	PartSlurmdbdConf Part = "slurmdbd.conf"
)

// Parts returns every Part.
func Parts() []Part {
	return []Part{PartValues, PartConfig, PartNodeSets, PartScaledObjects, PartReplacements, PartSlurmConf, PartSlurmdbdConf}
}

// Format is a serialization format.
type Format string

// The formats.
const (
	YAML Format = "yaml"
	JSON Format = "json"
)

// Encode returns one part of the result as a file.
func (r *Result) Encode(part Part, format Format) ([]byte, error) {
	if r == nil || r.Config == nil || r.Output == nil {
		return nil, errors.New("the Result is empty; check the errors of Build")
	}
	switch out := r.Output; part {
	case PartValues:
		return encodeWithBuffer(make([]byte, 0, estimateBufferBytes(&out.Values)), &out.Values, format)
	case PartConfig:
		return encodeValue(r.Config, format)
	case PartNodeSets:
		return encodeValue(out.NodeSets(), format)
	case PartScaledObjects:
		return encodeValue(out.ScaledObjects(), format)
	case PartReplacements:
		return encodeValue(out.Replacements, format)
	case PartSlurmConf:
		return []byte(out.Cluster.SlurmConf()), nil
	case PartSlurmdbdConf:
		if !r.Config.RunsSlurmdbd() {
			return nil, errors.New("there is no slurmdbd.conf: this block runs no slurmdbd")
		}
		return []byte(out.Cluster.SlurmdbdConf()), nil
	}
	return nil, fmt.Errorf("unknown part %q; choose one of %v", part, Parts())
}

// estimateBufferBytes returns a capacity that usually holds the JSON, since growing the buffer would copy it several times.
func estimateBufferBytes(values *render.Values) int {
	const baseBytes, nodeSetBytes = 44 << 10, 6 << 10
	return baseBytes + nodeSetBytes*len(values.NodeSets)
}

func encodeValue[T any](value T, format Format) ([]byte, error) {
	return encodeWithBuffer(nil, value, format)
}

func encodeWithBuffer[T any](buffer []byte, value T, format Format) ([]byte, error) {
	options := json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false)) // Kubernetes' tags are written for v1
	if format == JSON {
		options = json.JoinOptions(options, jsontext.WithIndent("  "))
	} else if format != YAML {
		return nil, fmt.Errorf("unknown format %q; choose %s or %s", format, YAML, JSON)
	}
	output := bytes.NewBuffer(buffer)
	switch err := json.MarshalWrite(output, value, options); {
	case err != nil:
		return nil, err
	case format == JSON:
		return append(output.Bytes(), '\n'), nil
	}
	return tree.JSONToYAML(output.Bytes())
}
