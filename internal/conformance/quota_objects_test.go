package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// listOperatorObjects returns the Services, ConfigMaps and Secrets that the operator's sync steps create
// for a custom resource. No operator runs in the test cluster.
func listOperatorObjects(t *testing.T, chart kubetest.Chart, object kubetest.Object) (objects []any) {
	var custom struct {
		Spec struct {
			External bool
			Service  struct{ Spec corev1.ServiceSpec }
		}
	}
	if err := json.Unmarshal(object.JSON, &custom); err != nil {
		t.Fatal(err)
	}
	name := "operator-" + strings.ToLower(object.Kind)
	newService := func(name string, spec corev1.ServiceSpec) any {
		spec.Ports = append(spec.Ports, corev1.ServicePort{Port: 6817})
		return corev1.Service{TypeMeta: kubetest.CoreTypeMeta("Service"), Name: name, Spec: spec}
	}
	service, configMap, secret := newService(name, custom.Spec.Service.Spec), newEmptyObject("ConfigMap", name), newEmptyObject("Secret", name)
	switch isExternal := custom.Spec.External; {
	case object.Kind == "Controller" && isExternal:
		return []any{configMap}
	case object.Kind == "Controller" && strings.HasPrefix(chart.Version, "1.2."):
		return []any{configMap, service}
	case object.Kind == "Controller":
		return []any{configMap, service, newService(name+"-internal", corev1.ServiceSpec{})}
	case object.Kind == "Accounting" && !isExternal:
		return []any{secret, service}
	case object.Kind == "LoginSet":
		return []any{configMap, secret, service}
	case object.Kind == "RestApi", object.Kind == "NodeSet":
		return []any{service}
	}
	return nil
}

func newEmptyObject(kind, name string) any {
	return corev1.ConfigMap{TypeMeta: kubetest.CoreTypeMeta(kind), Name: name}
}

func TestObjectCountsAgreeWithQuotaController(t *testing.T) {
	t.Parallel()
	const (
		script   = `"#!/bin/sh\ntrue\n"`
		database = "accounting: {external: {host: db, password_secret: db}}"
	)
	hard := corev1.ResourceList{}
	for _, key := range []corev1.ResourceName{"services", "services.loadbalancers", "services.nodeports", "configmaps", "secrets", "count/services"} {
		hard[key] = resource.MustParse("100")
	}
	limits := quota.Limits{Quotas: []corev1.ResourceQuota{{Name: "objects", Spec: corev1.ResourceQuotaSpec{Hard: hard}}}}
	server := installCRDs(t, kubetest.NewCluster(t))
	for i, tc := range []struct {
		layers []string
		// secrets are those that the block names, which exist before the install.
		secrets []string
	}{
		{[]string{database}, []string{"db"}},
		{[]string{"{accounting: {enabled: false}, login: {enabled: false}}"}, nil},
		{[]string{database, "login: {ssh: {service: internal-load-balancer, allowed_cidrs: [10.0.0.0/8]}}", "controller: {service: node-port}"}, []string{"db"}},
		{[]string{database, "{dcgm: {enabled: true}, health_check: {gpu: true}, scripts: {prolog: {a: " + script + ", b: " + script + "}, controller_epilog: {a: " + script + "}}}",
			"{auth: {slurm_key_secret: key}, image_pull_secrets: [key, pull], accounting: {qos: {debug: {}}}, partitions: {cpu: {qos: debug}}}"}, []string{"db", "key", "pull"}},
		{[]string{"{controller: {external: {host: 192.0.2.1}}, accounting: {slurmdbd: {host: 192.0.2.2}}, auth: {slurm_key_secret: key, jwt_key_secret: jwt}}",
			"partitions: {cpu: {min_nodes: 8}, gpu: {enabled: false}}"}, []string{"key", "jwt"}},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			chart := kubetest.RequireChart(t)
			chart.Namespace = fmt.Sprint("objects-", i)
			options := gcoslurm.Options{Limits: &limits, Environment: slurmconfig.Environment{ChartVersion: slurmconfig.Version(chart.Version)}}
			files := []slurmconfig.File{{Name: "platform.yaml", Data: []byte("platform: {priority_class: '', namespace: " + chart.Namespace + "}")}}
			for _, layer := range tc.layers {
				files = append(files, slurmconfig.File{Name: "layer.yaml", Data: []byte(layer)})
			}
			result, diagnostics := gcoslurm.Build(options, files...)
			if result == nil {
				t.Fatal(diagnostics.Err())
			}
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			values, err := result.Encode(gcoslurm.PartValues, gcoslurm.JSON)
			check(err)
			check(server.EnsureNamespace(chart.Namespace))
			check(server.EnforceLimits(chart.Namespace, limits.Quotas, nil))
			check(server.UpgradeRelease(chart, values))
			manifests, err := chart.Template(values)
			check(err)

			// Kubernetes' root CA publisher and GCO's two Tokens do not run here either.
			objects := []any{newEmptyObject("ConfigMap", "kube-root-ca.crt")}
			for _, name := range slices.Concat(tc.secrets, []string{"api-token", "client-token"}) {
				objects = append(objects, newEmptyObject("Secret", name))
			}
			reconciledKinds := map[string]bool{}
			for _, manifest := range manifests {
				if !reconciledKinds[manifest.Kind] { // all node sets share one Service
					objects, reconciledKinds[manifest.Kind] = append(objects, listOperatorObjects(t, chart, manifest)...), true
				}
				if manifest.Kind == "ConfigMap" && bytes.Contains(manifest.JSON, []byte(`"helm.sh/hook"`)) { // it exists during an upgrade
					objects = append(objects, manifest)
				}
			}
			for _, object := range objects {
				check(server.Create(chart.Namespace, object))
			}
			var actual corev1.ResourceQuota
			check(server.Do(http.MethodGet, "/api/v1/namespaces/"+chart.Namespace+"/resourcequotas/objects", nil, &actual))
			if len(result.Quota.Totals) != len(hard) {
				t.Errorf("unchecked limits: %v", result.Quota.Unchecked)
			}
			for _, total := range result.Quota.Totals {
				if used := actual.Status.Used[total.Resource]; used.Cmp(total.Used) != 0 {
					t.Errorf("%s: Build counts %s, Kubernetes %s", total.Resource, &total.Used, &used)
				}
			}
		})
	}
}
