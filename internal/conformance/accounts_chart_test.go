package conformance

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func buildLayers(t testing.TB, layers ...string) (*gcoslurm.Result, slurmconfig.Diagnostics) {
	var files []slurmconfig.File
	for i, layer := range layers {
		files = append(files, slurmconfig.File{Name: fmt.Sprint("layer", i, ".yaml"), Data: []byte(layer)})
	}
	return gcoslurm.Build(applyDetectedVersions(t, gcoslurm.Options{}), files...)
}

func TestAccountsFilesPassThroughTheChart(t *testing.T) {
	t.Parallel()
	chart, server := kubetest.RequireChart(t), installCRDs(t, kubetest.SharedCluster(t))
	r, ds := buildLayers(t, append(readUniversityLayers(t), specialCharactersLayer)...)
	if ds.HasErrors() {
		t.Fatal(ds.Err())
	}
	checkRelease(t, chart, server, r)
	manifests, hasDescription := templateChart(t, chart, r, gcoslurm.YAML), false
	for _, o := range r.Output.Values.ExtraObjects {
		if o.ConfigMap != nil {
			files := manifests.get(t, "ConfigMap", o.ConfigMap.Name).Data
			if !maps.Equal(files, o.ConfigMap.Data) {
				t.Errorf("the chart changes the files of %s", o.ConfigMap.Name)
			}
			hasDescription = hasDescription || strings.Contains(files["input-1"], "Description="+specialCharacters+"\n")
		}
	}
	if !hasDescription {
		t.Error("the description reaches no ConfigMap")
	}
}

func TestAccountsObjectsPassAdmission(t *testing.T) {
	t.Parallel()
	server := kubetest.SharedCluster(t)
	if err := server.EnsureNamespace(kubetest.Namespace); err != nil {
		t.Fatal(err)
	}
	objects := renderBlock(t, gcoslurm.Options{}, readUniversityLayers(t)...).Values.ExtraObjects
	objects = slices.DeleteFunc(objects, func(o render.Object) bool { return o.Job == nil && o.ConfigMap == nil })
	for _, o := range objects {
		if err := server.DryRun(kubetest.Namespace, o); err != nil {
			t.Error(err)
		}
	}
	if len(objects) != 8 {
		t.Errorf("expected two Jobs and six ConfigMaps, actual %d objects", len(objects))
	}
}

func TestAccountsReleaseInstallsAndUpgrades(t *testing.T) {
	t.Parallel()
	chart, server := kubetest.RequireChart(t), installCRDs(t, kubetest.NewCluster(t))
	listObjects := func(path string, into any) {
		t.Helper()
		if err := server.Do(http.MethodGet, strings.Replace(path, "*", "namespaces/"+kubetest.Namespace, 1), nil, into); err != nil {
			t.Fatal(err)
		}
	}
	// No kubelet runs the hook, so an upgrade that waits for it times out.
	upgrade := func(args []string, layers ...string) (job string, err error) {
		t.Helper()
		r, ds := buildLayers(t, layers...)
		if ds.HasErrors() {
			t.Fatal(ds.Err())
		}
		values, err := r.Encode(gcoslurm.PartValues, gcoslurm.JSON)
		if err == nil {
			err = server.UpgradeRelease(chart, values, args...)
		}
		var jobs batchv1.JobList
		listObjects("/apis/batch/v1/*/jobs", &jobs)
		var names []string
		for _, j := range jobs.Items {
			names = append(names, j.Name)
		}
		return strings.Join(names, " "), err
	}
	requireOneJob := func(job string, err error) string {
		t.Helper()
		if err != nil || job == "" || strings.Contains(job, " ") {
			t.Fatalf("expected one Job, actual %q: %v", job, err)
		}
		return job
	}
	noHooks := []string{"--no-hooks"}

	first := requireOneJob(upgrade(nil, partitionQOSLayer))
	if again := requireOneJob(upgrade(noHooks, partitionQOSLayer, "login: {replicas: 2}")); again != first {
		t.Errorf("an unrelated edit replaces %s with %s", first, again)
	}
	if next := requireOneJob(upgrade(noHooks, partitionQOSLayer, "image_pull_secrets: [mirror]")); next == first {
		t.Error("a change to the pod keeps the Job's name")
	}

	if jobs, err := upgrade([]string{"--timeout=2s"}, partitionQOSLayer); err == nil || !strings.Contains(jobs, "accounts-upgrade") {
		t.Errorf("the upgrade should wait for its hook, with the Jobs %q: %v", jobs, err)
	}
}
