package change

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// collectGrants adds each setting under value that gives a pod access to its host, to credentials or to the API server.
// field is the name of the field that holds value, after that of its parent.
func collectGrants(grants map[string]bool, field string, value any) {
	_, name, _ := strings.Cut(field, ".")
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			collectGrants(grants, name+"."+key, member)
		}
	case []any:
		for _, item := range value {
			collectGrants(grants, field, item)
		}
	default:
		isGrant := slices.Contains([]string{"allowPrivilegeEscalation", "automountServiceAccountToken", "hostIPC", "hostNetwork", "hostPID", "hostPort",
			"privileged", "secretName", "serviceAccount", "serviceAccountName"}, name) ||
			slices.Contains([]string{"capabilities.add", "hostPath.path", "secret.name", "secretKeyRef.name", "secretRef.name"}, field)
		if isGrant && value != nil && value != false {
			grants[fmt.Sprint(field, "=", value)] = true
		}
	}
}

// addsGrant reports that a pod template or manifest, as JSON, gains a setting that collectGrants finds.
func addsGrant(t transition) bool {
	parse := func(manifest string) map[string]bool {
		var value any
		_ = json.Unmarshal([]byte(manifest), &value) // an unset template has no grants
		grants := map[string]bool{}
		collectGrants(grants, "", value)
		return grants
	}
	before := parse(t.from)
	return slices.ContainsFunc(slices.Collect(maps.Keys(parse(t.to))), func(grant string) bool { return !before[grant] })
}

// manifest is an entry of extra_objects.
type manifest struct {
	metav1.PartialObjectMetadata
	Spec struct{ Type corev1.ServiceType }
	json string
}

func indexManifests(objects []slurmconfig.RawObject) map[string]manifest {
	manifests := make(map[string]manifest, len(objects))
	for _, object := range objects {
		m := manifest{json: string(object)}
		_ = json.Unmarshal([]byte(object), &m) // another kind's spec.type may not be a string
		manifests[m.Kind+"/"+m.Name] = m
	}
	return manifests
}

// classifyExtraObjects classifies each object that is removed, added or changed.
func (e *edit) classifyExtraObjects() {
	var (
		accessKinds    = strings.Fields("ClusterRole ClusterRoleBinding Gateway HTTPRoute Ingress NetworkPolicy Role RoleBinding TCPRoute TLSRoute Token")
		statelessKinds = strings.Fields("ConfigMap DaemonSet Deployment Job Pod PodDisruptionBudget PodMonitor PrometheusRule ScaledObject Service ServiceAccount ServiceMonitor")
	)
	before, after := indexManifests(e.before.Config.ExtraObjects), indexManifests(e.after.Config.ExtraObjects)
	for _, id := range slices.Sorted(maps.Keys(before)) {
		m := before[id]
		e.claimOutputs("extraObjects." + id)
		switch _, remains := after[id]; {
		case remains, m.Annotations["helm.sh/resource-policy"] == "keep" && !slices.Contains(accessKinds, m.Kind):
		case m.Annotations["helm.sh/resource-policy"] == "keep":
			e.classify(NeedsStep, "Helm keeps "+id+", and the access that it grants", deployStep, Step{Text: "Delete " + id + " with kubectl"})
		case m.Kind == "NetworkPolicy":
			widensAccess("Helm deletes " + id + ", which may have isolated pods")(e)
		case !slices.Contains(accessKinds, m.Kind) && !slices.Contains(statelessKinds, m.Kind):
			deletesData("Helm deletes "+id+", with any data that it holds or backs up", "To keep the object, first deploy it with the annotation helm.sh/resource-policy: keep")(e)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(after)) {
		m := after[id]
		isExposed := m.Kind == "Service" && (m.Spec.Type == corev1.ServiceTypeNodePort || m.Spec.Type == corev1.ServiceTypeLoadBalancer)
		if e.claimOutputs("extraObjects."+id) && (isExposed || slices.Contains(accessKinds, m.Kind) || addsGrant(transition{before[id].json, m.json})) {
			widensAccess(id + " grants or exposes access")(e)
		}
	}
}

// classifyVolumeSource classifies a volume that newly mounts a Secret or a directory of the host.
func (e *edit) classifyVolumeSource() {
	before, after := findEntries[slurmconfig.Volume](e)
	if before == nil {
		before = &slurmconfig.Volume{}
	}
	switch {
	case after == nil:
	case after.Secret != "" && after.Secret != before.Secret:
		widensAccess("every user of the pods can read the Secret")(e)
	case after.HostPath != "" && after.HostPath != before.HostPath && (before.HostPath == "" || !isParentPath(transition{after.HostPath, before.HostPath})):
		widensAccess("jobs can access another directory of the Kubernetes node")(e)
	}
}

// classifySSHDSetting classifies a keyword of sshd_config. One that is not listed here counts as access control.
func (e *edit) classifySSHDSetting() {
	values := transition{strings.ReplaceAll(e.from, " ", ","), strings.ReplaceAll(e.to, " ", ",")}
	widens := !strings.EqualFold(e.to, "no") && (e.to != "" || !strings.EqualFold(e.from, "yes"))
	switch strings.ToLower(e.getPathKey(3)) {
	case "", "banner", "channeltimeout", "clientalivecountmax", "clientaliveinterval", "compression", "fingerprinthash", "ipqos", "logingracetime", "loglevel",
		"logverbose", "maxsessions", "maxstartups", "printlastlog", "printmotd", "rekeylimit", "setenv", "syslogfacility", "tcpkeepalive",
		"unusedconnectiontimeout", "usedns", "versionaddendum":
		widens = false
	case "allowgroups", "allowusers":
		widens = widensAllowList(values)
	case "denygroups", "denyusers":
		widens = removesItem()(values)
	case "maxauthtries":
		widens = withDefault("6", reverseCondition(isLowered))(values)
	case "disableforwarding", "ignorerhosts", "strictmodes":
		widens = !strings.EqualFold(e.to, "yes")
	}
	if widens && e.after.Config.Login.Enabled {
		widensAccess("the setting can let sshd accept more logins or forwardings")(e)
	}
}
