package capacity

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// The quota keys of the objects that the chart and the operator create.
const (
	configMapCount corev1.ResourceName = "count/configmaps"
	secretCount    corev1.ResourceName = "count/secrets"
	serviceCount   corev1.ResourceName = "count/services"
)

// helmHistoryLength is the number of release Secrets that helm upgrade keeps by default.
const helmHistoryLength = 10

// objectGroup counts the objects of one origin, other than pods and claims.
type objectGroup struct {
	// origin completes the phrase "3 for", and path is the key that adds the objects, if any.
	origin string
	path   slurmconfig.Path
	counts map[corev1.ResourceName]int
}

func (g objectGroup) addIf(condition bool, keys ...corev1.ResourceName) {
	for _, key := range keys {
		if condition {
			g.counts[key]++
		}
	}
}

// addService counts a Service as the quota controller does. A load balancer also takes node ports.
func (g objectGroup) addService(spec corev1.ServiceSpec) {
	isLoadBalancer := spec.Type == corev1.ServiceTypeLoadBalancer
	g.addIf(true, serviceCount)
	g.addIf(isLoadBalancer, corev1.ResourceServicesLoadBalancers)
	allocatesPorts := spec.Type == corev1.ServiceTypeNodePort || isLoadBalancer && (spec.AllocateLoadBalancerNodePorts == nil || *spec.AllocateLoadBalancerNodePorts)
	for _, port := range spec.Ports {
		g.addIf(allocatesPorts || isLoadBalancer && port.NodePort != 0, corev1.ResourceServicesNodePorts)
	}
}

// addOperatorService counts a Service to which the operator adds its daemon's port.
func (g objectGroup) addOperatorService(values render.ServiceValues) {
	values.Spec.Ports = append(slices.Clone(values.Spec.Ports), corev1.ServicePort{})
	g.addService(values.Spec)
}

// countObjects returns the objects in the namespace after a first install of out.
func countObjects(out *render.Output) (groups []objectGroup) {
	c, values := out.Cluster.Config, &out.Values
	chart, _ := compat.LookupChart(string(out.Cluster.Environment.ChartVersion))
	addGroup := func(origin string, keys ...string) objectGroup {
		g := objectGroup{origin, slurmconfig.BlockPath(keys...), map[corev1.ResourceName]int{}}
		groups = append(groups, g)
		return g
	}
	g := addGroup("kube-root-ca.crt and Helm's release record")
	g.addIf(true, configMapCount, secretCount)
	g.counts[corev1.ResourceServicesLoadBalancers], g.counts[corev1.ResourceServicesNodePorts] = 0, 0

	g = addGroup("the chart")
	createsKeys := !values.Controller.External.External && !values.Accounting.External.External
	g.addIf(createsKeys && c.Auth.SlurmKeySecret == "", secretCount)
	g.addIf(createsKeys && c.Auth.JWTKeySecret == "", secretCount)
	g.addIf(chart.DefaultSSSDSecret && c.Login.Enabled && c.Identity.SSSDSecret == "", secretCount)
	g.addIf(c.DCGM.Enabled, configMapCount, configMapCount)
	for _, files := range [...]map[string]string{values.ConfigFiles, values.PrologScripts, values.EpilogScripts, values.PrologControllerScripts, values.EpilogControllerScripts} {
		g.addIf(len(files) > 0, configMapCount)
	}
	for _, object := range values.ExtraObjects {
		g.addManifest(object, c.Platform.Namespace)
	}

	g = addGroup("the operator")
	g.addIf(true, configMapCount, serviceCount) // slurm.conf, and slurmrestd
	g.addIf(len(out.Cluster.NodeSets) > 0, serviceCount)
	g.addIf(!c.ExternalController() && chart.InternalControllerService, serviceCount)
	g.addIf(c.RunsSlurmdbd(), secretCount, serviceCount)
	g.addIf(out.Cluster.Internal().RunsExporter(), secretCount) // its token
	g.addIf(c.Login.Enabled, configMapCount, secretCount)       // sshd_config, and the host keys
	if !c.ExternalController() {
		addGroup("the controller", "controller", "service").addOperatorService(values.Controller.Service)
	}
	if c.Login.Enabled {
		addGroup("SSH", "login", "ssh", "service").addOperatorService(values.LoginSets[c.Platform.LoginSetKey()].Service)
	}

	g = addGroup("GCO")
	g.addIf(c.Platform.IsGCO(), secretCount, secretCount) // the tokens of its API and its clients
	g.addIf(c.AccountingInCluster(), secretCount, serviceCount)

	secrets := append([]string{"", c.Auth.SlurmKeySecret, c.Auth.JWTKeySecret, c.Identity.SSSDSecret}, c.ImagePullSecrets...)
	if c.RunsSlurmdbd() && !c.AccountingInCluster() {
		secrets = append(secrets, c.Accounting.External.PasswordSecret)
	}
	slices.Sort(secrets)
	addGroup("the Secrets that the block names").counts[secretCount] = len(slices.Compact(secrets)) - 1
	return groups
}

// addManifest counts an extra object, unless it is in another namespace.
func (g objectGroup) addManifest(object render.Object, namespace string) {
	var head metav1.PartialObjectMetadata
	manifest, _ := object.MarshalJSON() // a rendered object always encodes
	if object.OptionalManifest != nil {
		manifest = object.OptionalManifest
	}
	if _ = json.Unmarshal(manifest, &head); head.Namespace != "" && head.Namespace != namespace {
		return
	}
	resource, _ := meta.UnsafeGuessKindToResource(head.GroupVersionKind())
	switch key := corev1.ResourceName("count/" + resource.GroupResource().String()); key {
	case serviceCount:
		var service corev1.Service
		_ = json.Unmarshal(manifest, &service)
		g.addService(service.Spec)
	case "count/tokens.slinky.slurm.net": // the operator stores each token in a Secret
		g.addIf(true, key, secretCount)
	default:
		g.counts[key]++
	}
}

// describeObjectExcess returns the error for an object count above its hard limit, or false if groups do not count toward it.
func (c quotaChecker) describeObjectExcess(v quota.Violation) (d slurmconfig.Diagnostic, isObjectCount bool) {
	d = slurmconfig.Diagnostic{Severity: slurmconfig.Error, Code: slurmconfig.CodeQuotaExceeded, Path: slurmconfig.BlockPath(), Fix: "raise the limit in " + v.Object}
	var shares []string
	for i, group := range c.objects {
		if share := c.report.Share(v.Total, len(c.workloads)+i); !share.IsZero() {
			shares = append(shares, share.String()+" for "+group.origin)
			if isExposure := v.Resource == corev1.ResourceServicesLoadBalancers || v.Resource == corev1.ResourceServicesNodePorts; isExposure && len(group.path) > len(slurmconfig.BlockPath()) {
				d.Path, d.Fix = group.path, "raise the limit in "+v.Object+", or change service"
			}
		}
	}
	d.Cause = v.Message + " (" + strings.Join(shares, ", ") + ")"
	return diag.Compose(d), len(shares) > 0
}

// checkHelmHistory warns about a Secret count that admits the install, but not every later upgrade.
func (c quotaChecker) checkHelmHistory() (ds slurmconfig.Diagnostics) {
	for _, total := range c.report.Totals {
		required := total.Used.Value() + helmHistoryLength - 1
		if isSecrets := total.Resource == secretCount || total.Resource == corev1.ResourceSecrets; isSecrets && !total.Used.IsZero() && !total.Exceeded() && total.Hard.CmpInt64(required) < 0 {
			ds = append(ds, diag.Compose(slurmconfig.Diagnostic{
				Severity: slurmconfig.Warning, Code: slurmconfig.CodeQuotaExceeded, Path: slurmconfig.BlockPath(),
				Cause: fmt.Sprintf("Helm adds a Secret at each upgrade, up to %d, so a later upgrade exceeds the %s that ResourceQuota %s allows for %s", helmHistoryLength, &total.Hard, total.Quota, total.Resource),
				Fix:   fmt.Sprintf("raise the limit to %d, or lower Helm's --history-max", required),
			}))
		}
	}
	return ds
}
