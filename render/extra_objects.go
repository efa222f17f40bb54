package render

import (
	"cmp"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/kubedecode"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/spec"
	"github.com/gco-io/gcoslurm/internal/tree"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func (out *Output) addExtraObjects() {
	for _, text := range out.Cluster.Config.ExtraObjects {
		root := spec.ParseRawObject(string(text))
		data, _ := root.EncodeJSON() // validated
		out.Values.ExtraObjects = append(out.Values.ExtraObjects, Object{Manifest: data})
	}
}

// objectID identifies an object of the release. namespace is never empty.
type objectID struct{ kind, namespace, name string }

func identifyObject(root *tree.Node, defaultNamespace string) objectID {
	getText := func(n *tree.Node) string { return cmp.Or(n, &tree.Node{}).Text }
	metadata := root.Get("metadata")
	return objectID{getText(root.Get("kind")), cmp.Or(getText(metadata.Get("namespace")), defaultNamespace), getText(metadata.Get("name"))}
}

// indexChartObjects returns the objects of the chart and the operator that a manifest would overwrite or be overwritten by.
func indexChartObjects(cl *slurmconfig.Cluster) map[objectID]bool {
	c, p, objects := cl.Config, &cl.Config.Platform, map[objectID]bool{}
	add := func(kind string, suffixes ...string) {
		for _, suffix := range suffixes {
			objects[objectID{kind, p.Namespace, p.ObjectName(suffix)}] = true
		}
	}
	add(configMapKind, "config", "config-extra", "prolog-scripts", "epilog-scripts", "prolog-slurmctld-scripts", "epilog-slurmctld-scripts")
	add("Service", "controller", "controller-internal", "restapi", "accounting", "login-"+p.LoginSetKey())
	add("PodDisruptionBudget", "restapi")
	add("LoginSet", "login-"+p.LoginSetKey())
	add("Secret", "accounting")
	if c.Auth.SlurmKeySecret == "" {
		add("Secret", "auth-slurm")
	}
	if c.Auth.JWTKeySecret == "" {
		add("Secret", "auth-jwt")
	}
	for _, kind := range [...]string{"Controller", "RestApi", "Accounting"} {
		objects[objectID{kind, p.Namespace, p.FullName()}] = true
	}
	for i := range cl.NodeSets {
		objects[objectID{"NodeSet", p.Namespace, p.NodeSetName(cl.NodeSets[i].Name)}] = true
	}
	return objects
}

func checkExtraObjects(cl *slurmconfig.Cluster, collector *diag.Collector) {
	c := cl.Config
	if len(c.ExtraObjects) == 0 {
		return
	}
	seen := indexChartObjects(cl)
	objects := FromCluster(cl).Values.ExtraObjects
	for _, object := range objects[:len(objects)-len(c.ExtraObjects)] {
		data := object.OptionalManifest
		if data == nil {
			data = encodeCompact(object)
		}
		root := spec.ParseRawObject(string(data))
		seen[identifyObject(&root, c.Platform.Namespace)] = true
	}
	for i, text := range c.ExtraObjects {
		root, at := spec.ParseRawObject(string(text)), collector.At("extra_objects").Index(i)
		decodeManifest(&root, at)
		id := identifyObject(&root, c.Platform.Namespace)
		switch {
		case root.Get("apiVersion").IsAbsent() || id.kind == "" || id.name == "":
			at.Errorf(slurmconfig.CodeRequired, "the manifest does not have all of apiVersion, kind and metadata.name").Fixf("add the missing key")
		case seen[id]:
			at.Key("metadata").Key("name").Errorf(slurmconfig.CodeRepeated, "the release already has a %s named %s", secret.Quote(id.kind), secret.Quote(id.name)).Fixf("choose another name")
		case strings.Contains(string(text), "<no value>"):
			at.Errorf(slurmconfig.CodeInvalidValue, "the manifest contains <no value>, which Helm deletes from its output").Fixf("remove that text")
		}
		seen[id] = true
	}
}

// decodeManifest checks all fields of the kinds whose types are linked, and the header of any other kind.
func decodeManifest(root *tree.Node, at diag.Reporter) {
	header := tree.Node{Kind: tree.Object}
	for _, member := range root.Children {
		if member.Key == "apiVersion" || member.Key == "kind" || member.Key == "metadata" {
			header.Children = append(header.Children, member)
		}
	}
	var object metav1.PartialObjectMetadata
	if !kubedecode.Decode(&header, &object, at) {
		return
	}
	switch object.APIVersion + " " + object.Kind {
	case "v1 ConfigMap":
		kubedecode.Decode(root, &corev1.ConfigMap{}, at)
	case "v1 Secret":
		kubedecode.Decode(root, &corev1.Secret{}, at)
	case "v1 ServiceAccount":
		kubedecode.Decode(root, &corev1.ServiceAccount{}, at)
	case "v1 Service":
		kubedecode.Decode(root, &corev1.Service{}, at)
	case "v1 PersistentVolumeClaim":
		kubedecode.Decode(root, &corev1.PersistentVolumeClaim{}, at)
	case "v1 PersistentVolume":
		kubedecode.Decode(root, &corev1.PersistentVolume{}, at)
	case "batch/v1 Job":
		kubedecode.Decode(root, &batchv1.Job{}, at)
	case "networking.k8s.io/v1 NetworkPolicy":
		kubedecode.Decode(root, &networkingv1.NetworkPolicy{}, at)
	default:
		return // other kinds have other rules for names
	}
	if object.Name != "" && len(content.IsDNS1123Subdomain(object.Name)) > 0 {
		at.Key("metadata").Key("name").Errorf(slurmconfig.CodeInvalidName, "%s is not valid as the name of a %s", secret.Quote(object.Name), object.Kind).
			Fixf("use lowercase letters, digits, - and .")
	}
}
