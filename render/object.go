package render

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// Object is one of the chart's extraObjects. Exactly one field is set.
type Object struct {
	ScaledObject  *ScaledObject
	ConfigMap     *corev1.ConfigMap
	Job           *batchv1.Job
	NetworkPolicy *networkingv1.NetworkPolicy
	// Manifest is an entry of extra_objects, or an object of another kind, as JSON.
	Manifest json.RawMessage
	// OptionalManifest is installed only if the cluster serves its kind.
	OptionalManifest json.RawMessage
	// Guard has Helm templates that fail an install which would not work.
	Guard *corev1.ConfigMap
}

const (
	scaledObjectKind  = "ScaledObject"
	configMapKind     = "ConfigMap"
	jobKind           = "Job"
	networkPolicyKind = "NetworkPolicy"

	actionStart       = "{{"
	quotedActionStart = "{{`{{`}}"
)

// MarshalJSON encodes the object for the chart, which runs it as a template: every {{ is quoted so that it is not evaluated.
func (o Object) MarshalJSON() ([]byte, error) {
	if o.Guard != nil {
		return json.Marshal(o.Guard)
	}
	if o.OptionalManifest != nil {
		return wrapOptional(o.OptionalManifest)
	}
	var object any = o.ScaledObject
	if o.ConfigMap != nil {
		object = o.ConfigMap
	} else if o.Manifest != nil {
		object = o.Manifest
	} else if o.Job != nil {
		object = o.Job
	} else if o.NetworkPolicy != nil {
		object = o.NetworkPolicy
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(object)
	// Outside strings, JSON never has two consecutive opening braces.
	return bytes.ReplaceAll(data.Bytes(), []byte(actionStart), []byte(quotedActionStart)), err
}

// MarshalJSONTo writes a Guard or a ScaledObject without {{ directly, since the encoder would parse the
// result of MarshalJSON again. It defers to MarshalJSON for any other object.
func (o Object) MarshalJSONTo(encoder *jsontext.Encoder) error {
	switch {
	case o.Guard != nil:
		return jsonv2.MarshalEncode(encoder, o.Guard)
	case o.ScaledObject != nil && !o.ScaledObject.mayContainAction():
		return jsonv2.MarshalEncode(encoder, o.ScaledObject)
	}
	return errors.ErrUnsupported
}

// mayContainAction examines the fields in which Kubernetes accepts a {{.
func (o *ScaledObject) mayContainAction() bool {
	query := &o.Spec.Triggers[0].Metadata
	return len(o.Metadata.Annotations) > 0 || strings.Contains(query.ServerAddress, actionStart) || strings.Contains(query.Query, actionStart)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (o *Object) UnmarshalJSON(data []byte) (err error) {
	hasActions := bytes.Contains(bytes.ReplaceAll(data, []byte(quotedActionStart), nil), []byte(actionStart))
	data = bytes.ReplaceAll(data, []byte(quotedActionStart), []byte(actionStart))
	var head struct {
		Kind     string
		Metadata Metadata
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	*o = Object{}
	if head.Kind == listKind && hasActions {
		o.OptionalManifest, err = unwrapOptional(data)
		return err
	}
	if head.Metadata.Labels[slurmconfig.PartOfLabel] != slurmconfig.PartOfValue && head.Metadata.Name != "" {
		head.Kind = "" // an entry of extra_objects, whatever its kind
	}
	switch head.Kind {
	case scaledObjectKind:
		return json.Unmarshal(data, &o.ScaledObject)
	case configMapKind:
		if hasActions {
			return json.Unmarshal(data, &o.Guard)
		}
		return json.Unmarshal(data, &o.ConfigMap)
	case jobKind:
		return json.Unmarshal(data, &o.Job)
	case networkPolicyKind:
		return json.Unmarshal(data, &o.NetworkPolicy)
	}
	o.Manifest = data
	return nil
}
