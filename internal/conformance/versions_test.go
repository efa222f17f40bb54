package conformance

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/internal/conformance/kubetest"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/render"
)

// readReleasedFile returns what the first release of gcoslurm rendered for testdata/released/block.yaml.
func readReleasedFile(t *testing.T, name string) []byte {
	t.Helper()
	return testkit.ReadFile(t, "testdata/released/"+name)
}

func TestHelmRejectsDowngrade(t *testing.T) {
	chart := kubetest.RequireChart(t)
	server := installCRDs(t, kubetest.NewCluster(t))
	var gco struct{ Values json.RawMessage }
	if err := json.Unmarshal(testkit.ReadFile(t, testkit.RequireSharedPath(t, "gco/static-values.json")), &gco); err != nil {
		t.Fatal(err)
	}
	renderValues := func(block string) []byte {
		values, err := json.Marshal(renderBlock(t, gcoslurm.Options{}, block).Values)
		if err != nil {
			t.Fatal(err)
		}
		return values
	}
	// readState changes with any object of the release, and with any new revision.
	readState := func() (state string) {
		const slinky = "/apis/slinky.slurm.net/v1beta1/namespaces/" + kubetest.Namespace
		const core = "/api/v1/namespaces/" + kubetest.Namespace
		for _, path := range []string{slinky + "/controllers", slinky + "/accountings", slinky + "/nodesets", core + "/configmaps", core + "/secrets"} {
			var list struct {
				Items []struct {
					Metadata struct{ Name, ResourceVersion string }
				}
			}
			if err := server.Do(http.MethodGet, path, nil, &list); err != nil {
				t.Fatal(err)
			}
			for _, item := range list.Items {
				state += item.Metadata.Name + "@" + item.Metadata.ResourceVersion + " "
			}
		}
		return state
	}
	for _, step := range []struct {
		name   string
		values []byte
		// liveVersion is the release that blocks the step, if any.
		liveVersion string
	}{
		{"install the first release's values", readReleasedFile(t, "values.json"), ""},
		{"stay on 26.05", renderValues("slurm_version: 26.05"), ""},
		{"upgrade with GCO's values, which have no guard", gco.Values, ""},
		{"downgrade from GCO's values", renderValues("slurm_version: 26.05"), "26.11"},
		{"adopt on 26.11", renderValues("image_tag: 26.11.2-ubuntu26.04"), ""},
		{"lower the maintenance release", renderValues("slurm_version: 26.11"), ""},
		{"use a tag that shows no release", renderValues("{slurm_version: 26.11, image_tag: site-3, image_registry: 'mirror.example.com:5000/slinky'}"), ""},
		{"downgrade from that tag", renderValues("slurm_version: 26.05"), "26.11"},
		{"upgrade past the known releases", []byte(strings.ReplaceAll(string(gco.Values), "26.11.1-", "27.05.0-")), ""},
		{"downgrade from an unknown release", renderValues("slurm_version: 26.11"), "27.05"},
		{"apply the message's fix", renderValues("slurm_version: 27.05"), ""},
	} {
		before := readState()
		err := server.UpgradeRelease(chart, step.values)
		switch {
		case step.liveVersion == "" && err != nil:
			t.Fatalf("%s: %v", step.name, err)
		case step.liveVersion == "":
		case err == nil || !strings.Contains(err.Error(), `set slurm_version to "`+step.liveVersion+`"`):
			t.Fatalf("%s: expected an error that names slurm_version and %s, got %v", step.name, step.liveVersion, err)
		case readState() != before:
			t.Errorf("%s: the rejected upgrade changed objects:\n%s\n%s", step.name, before, readState())
		}
	}
}

func TestUpgradeFromFirstReleaseKeepsQueue(t *testing.T) {
	t.Parallel()
	oldSlurm, newSlurm := slurmtest.RequireInstallation(t, "26.05"), slurmtest.RequireInstallation(t, "26.11")
	var released render.Values
	if err := json.Unmarshal(readReleasedFile(t, "values.json"), &released); err != nil {
		t.Fatal(err)
	}
	out := renderBlock(t, gcoslurm.Options{}, string(readReleasedFile(t, "block.yaml")), "slurm_version: 26.11")
	c := &slurmCluster{t: t, out: out, Sandbox: slurmtest.New(t), replicas: map[string]int{}}
	c.UseInstallation(oldSlurm)
	c.StartAccounting(string(readReleasedFile(t, "slurmdbd.conf")))
	c.StartController(slurmtest.Config{Conf: string(readReleasedFile(t, "slurm.conf")), Files: released.ConfigFiles})
	c.scaleNodeSet("cpu", 1)
	listQueue := func() string { return c.MustRun("squeue", "-h", "-S", "i", "-o", "%j %T") }
	c.MustRun("sbatch", "-J", "running", "--wrap", "while [ ! -e done ]; do sleep 0.2; done")
	c.MustRun("sbatch", "-J", "pending", "-p", "gpu", "--gres=gpu:1", "--wrap", "true")
	const expected = "running RUNNING\npending PENDING"
	c.WaitUntil("the first job to start", func() bool { return listQueue() == expected })

	c.StopController()
	c.UseInstallation(newSlurm)
	if result := c.StartAccounting(out.Cluster.SlurmdbdConf()); !result.Started {
		t.Fatal(result.Log)
	}
	c.StartController(buildSlurmFiles(out))
	if version, queue := c.MustRun("scontrol", "show", "config"), listQueue(); queue != expected || !strings.Contains(version, "= 26.11.") {
		t.Fatalf("after the upgrade, the queue is %q", queue)
	}

	// The first job's worker still runs 26.05, and the second's runs 26.11.
	c.scaleNodeSet("gpu", 1)
	c.MustRun("touch", "done")
	c.WaitUntil("both jobs to be recorded as completed", func() bool {
		return c.MustRun("sacct", "-nXP", "-o", "JobName,State") == "running|COMPLETED\npending|COMPLETED"
	})
}

func TestDisableRootJobsRejectsSlurmUser(t *testing.T) {
	t.Parallel()
	s := slurmtest.New(t)
	base := "{accounting: {enabled: false}, slurm_version: " + s.Release() + "}"
	config := buildSlurmFiles(renderBlock(t, gcoslurm.Options{}, base))
	config.Conf = strings.Replace(config.Conf, "### NODESET", "DisableRootJobs=yes\n### NODESET", 1)
	s.StartController(config)
	output, err := s.RunAs("slurm", "sbatch", "--wrap", "true")
	if _, ds := buildLayers(t, base, "slurm_conf: {DisableRootJobs: yes}"); ds.HasErrors() != (err != nil) {
		t.Errorf("diagnostics: %v\nsbatch: %v %s", ds, err, output)
	}
}
