package render

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const guardSuffix = "guard"

// addGuard adds a Helm template that calls fail if the release must not be installed. All guards
// are entries of one ConfigMap. template must have several lines: the chart's toYaml folds a single
// long line, even inside a string literal. It must contain only validated names.
func (out *Output) addGuard(key, template string) {
	objects := &out.Values.ExtraObjects
	for _, object := range *objects {
		if object.Guard != nil {
			object.Guard.Data[key] = template
			return
		}
	}
	*objects = append(*objects, Object{Guard: &corev1.ConfigMap{
		APIVersion: "v1", Kind: configMapKind, ObjectMeta: newObjectMeta(&out.Cluster.Config.Platform, guardSuffix),
		Data: map[string]string{key: template},
	}})
}

// addReleaseGuard fails an install under another name or namespace, where the extra objects would
// refer to NodeSets, Services and Secrets that do not exist.
func (out *Output) addReleaseGuard() {
	if len(out.Values.ExtraObjects) == 0 {
		return
	}
	p := &out.Cluster.Config.Platform
	out.addGuard("release", fmt.Sprintf(`{{- if or (ne (include "slurm.fullname" .) %q) (ne (include "slurm.namespace" .) %q) }}
{{- fail "these values refer to objects of the release %s in the namespace %[2]s; install them there, or set platform.release_name and platform.namespace and render them again" }}
{{- end }}`, p.FullName(), p.Namespace, p.ReleaseName))
}

// downgradeGuard is a Helm template that prints VERSION, or fails if the live release has a newer
// Slurm. It reads the images, which any installer sets, and the recorded version, for a custom tag.
const downgradeGuard = `{{ $ns := include "slurm.namespace" $ }}{{ $name := include "slurm.fullname" $ -}}
{{ $ctld := lookup "slinky.slurm.net/v1beta1" "Controller" $ns $name | dig "spec" "slurmctld" "image" "" -}}
{{ $dbd := lookup "slinky.slurm.net/v1beta1" "Accounting" $ns $name | dig "spec" "slurmdbd" "image" "" -}}
{{ $saved := lookup "v1" "ConfigMap" $ns (print $name "-` + guardSuffix + `") | dig "data" "slurm_version" "" -}}
{{ range list $ctld $dbd (print ":" $saved) -}}
{{ $live := regexFind ":[0-9]{2}[.][0-9]{2}([-._@][^/]*)?$" . | trimPrefix ":" | trunc 5 -}}
{{ if gt $live "VERSION" -}}
{{ fail (printf "this release runs Slurm %[1]s, whose state VERSION cannot read; set slurm_version to %[1]q" $live) -}}
{{ end }}{{ end -}}
VERSION`

// addDowngradeGuard stops helm upgrade, before any change, if Slurm could not read its saved state.
func (out *Output) addDowngradeGuard() {
	if cl := out.Cluster; !cl.Config.ExternalController() { // otherwise the release has no state
		out.addGuard("slurm_version", strings.ReplaceAll(downgradeGuard, "VERSION", string(cl.Environment.SlurmVersion)))
	}
}
