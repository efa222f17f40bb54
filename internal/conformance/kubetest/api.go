package kubetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A StatusError is the server's response to a request that it rejected.
type StatusError struct {
	Code    int
	Message string
}

func (e *StatusError) Error() string { return fmt.Sprintf("%d: %s", e.Code, e.Message) }

// Do sends in, if any, as JSON and decodes the response into out, if any. PATCH is a merge patch.
func (c *Cluster) Do(method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, c.url+path, &body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	responseBody, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusMultipleChoices:
		var status metav1.Status
		_ = json.Unmarshal(responseBody, &status) // some responses are plain text
		return &StatusError{response.StatusCode, cmp.Or(status.Message, string(responseBody))}
	case out != nil:
		return json.Unmarshal(responseBody, out)
	}
	return nil
}

// Create stores an object under strict field validation. The object is anything that marshals to
// a manifest with apiVersion and kind. namespace applies if the manifest has none.
func (c *Cluster) Create(namespace string, object any) error { return c.post(namespace, object, "") }

// DryRun is Create without storing.
func (c *Cluster) DryRun(namespace string, object any) error {
	return c.post(namespace, object, "&dryRun=All")
}

// CreateIfAbsent is Create, but ignores a conflict with an existing object.
func (c *Cluster) CreateIfAbsent(namespace string, object any) error {
	err := c.Create(namespace, object)
	if statusError, ok := errors.AsType[*StatusError](err); ok && statusError.Code == http.StatusConflict {
		return nil
	}
	return err
}

func (c *Cluster) post(namespace string, value any, query string) error {
	object, err := newObject(value)
	if err != nil {
		return err
	}
	path, err := c.findCollectionPath(object, cmp.Or(object.Namespace, namespace))
	if err != nil {
		return err
	}
	return c.Do(http.MethodPost, path+"?fieldValidation=Strict"+query, object, nil)
}

// findCollectionPath returns the path at which objects of this kind are created.
func (c *Cluster) findCollectionPath(o Object, namespace string) (string, error) {
	group := "/apis/" + o.APIVersion
	if o.APIVersion == "v1" {
		group = "/api/v1"
	}
	if _, known := c.collections.Load(group + " " + o.Kind); !known {
		var list metav1.APIResourceList
		if err := c.Do(http.MethodGet, group, nil, &list); err != nil {
			return "", fmt.Errorf("apiVersion %q: %w", o.APIVersion, err)
		}
		for _, r := range list.APIResources {
			if !strings.Contains(r.Name, "/") {
				c.collections.Store(group+" "+r.Kind, r)
			}
		}
	}
	found, known := c.collections.Load(group + " " + o.Kind)
	if !known {
		return "", fmt.Errorf("%s has no kind %q", o.APIVersion, o.Kind)
	}
	r := found.(metav1.APIResource)
	if r.Namespaced {
		group += "/namespaces/" + namespace
	}
	return group + "/" + r.Name, nil
}

// CoreTypeMeta returns the apiVersion and kind of an object of the core group.
func CoreTypeMeta(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

// EnsureNamespace creates a namespace unless it exists.
func (c *Cluster) EnsureNamespace(name string) error {
	return c.CreateIfAbsent("", corev1.Namespace{TypeMeta: CoreTypeMeta("Namespace"), Name: name})
}

// CreateNamespace creates an empty namespace and returns its name.
func (c *Cluster) CreateNamespace() (string, error) {
	name := fmt.Sprintf("test-%d", c.namespaceCount.Add(1))
	return name, c.EnsureNamespace(name)
}

// InstallCRDs installs the definitions in the .yaml files of directory, and waits until they are
// served. An existing definition is kept.
func (c *Cluster) InstallCRDs(directory string) error {
	files, _ := filepath.Glob(filepath.Join(directory, "*.yaml"))
	if len(files) == 0 {
		return fmt.Errorf("%s has no .yaml file", directory)
	}
	for _, file := range files {
		stream, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		definitions, err := ParseManifests(stream)
		for _, definition := range definitions {
			err = errors.Join(err, c.installCRD(definition))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}

func (c *Cluster) installCRD(definition Object) error {
	var crd struct {
		Spec struct {
			Group    string
			Names    struct{ Kind string }
			Versions []struct{ Name string }
		}
	}
	if err := errors.Join(json.Unmarshal(definition.JSON, &crd), c.CreateIfAbsent("", definition)); err != nil {
		return err
	}
	served := Object{APIVersion: crd.Spec.Group + "/" + crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind}
	return c.retryUntilSuccess(definition.Name, func() error {
		path, err := c.findCollectionPath(served, metav1.NamespaceDefault)
		if err != nil {
			return err
		}
		return c.Do(http.MethodGet, path, nil, nil)
	})
}
