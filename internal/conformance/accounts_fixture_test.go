package conformance

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/accounts"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/render"
)

func readUniversityLayers(t testing.TB) []string {
	return []string{
		string(testkit.ReadFile(t, testkit.RepositoryPath("examples", "clusters", "university.yaml"))),
		string(testkit.ReadFile(t, testkit.RepositoryPath("examples", "clusters", "university-accounts.yaml"))),
	}
}

// findAccountsPod returns the pod of the accounts Job, or of its hook, with the files that its volume projects.
func findAccountsPod(t testing.TB, objects []render.Object, isHook bool) slurmtest.Pod {
	t.Helper()
	i := slices.IndexFunc(objects, func(o render.Object) bool { return o.Job != nil && (o.Job.Annotations["helm.sh/hook"] != "") == isHook })
	if i < 0 {
		t.Fatalf("the release has no Job with hook = %v", isHook)
	}
	spec := objects[i].Job.Spec.Template.Spec
	return buildScriptPod(spec.Containers[0], spec.Volumes[0], objects)
}

// findFirstStartPod returns the controller's init container, which sees the state directory under the cluster's name here.
func findFirstStartPod(out *render.Output) slurmtest.Pod {
	spec := out.Values.Controller.PodSpec
	pod := buildScriptPod(spec.InitContainers[0], spec.Volumes[0], out.Values.ExtraObjects)
	for i := range pod.Env {
		pod.Env[i] = strings.Replace(pod.Env[i], "/slurmctld/", "/slurmctld/"+out.Cluster.Config.ClusterName+"/", 1)
	}
	return pod
}

func buildScriptPod(container corev1.Container, files corev1.Volume, objects []render.Object) slurmtest.Pod {
	pod := slurmtest.Pod{Files: map[string]string{}, Command: slices.Concat(container.Command, container.Args), UID: int(*container.SecurityContext.RunAsUser)}
	for _, e := range container.Env {
		if e.Name != "SUMMARY_FILE" { // the sandbox shares /dev with the host
			pod.Env = append(pod.Env, e.Name+"="+e.Value)
		}
	}
	for _, source := range files.Projected.Sources {
		for _, o := range objects {
			if source.ConfigMap != nil && o.ConfigMap != nil && o.ConfigMap.Name == source.ConfigMap.Name {
				maps.Copy(pod.Files, o.ConfigMap.Data)
			}
		}
	}
	return pod
}

func getExitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func (c *slurmCluster) requirePodResult(pod slurmtest.Pod, status int, substring string) {
	c.t.Helper()
	if log, err := c.RunPod(pod); getExitStatus(err) != status || !strings.Contains(log, substring) {
		c.t.Fatalf("expected exit %d and %q, actual %v:\n%s", status, substring, err, log)
	}
}

// renderLayers changes the block, but not the running controller.
func (c *slurmCluster) renderLayers(layers ...string) {
	c.t.Helper()
	c.out = renderBlock(c.t, gcoslurm.Options{}, layers...)
}

// planAccounts records the cluster with RecordScript, and plans from that state.
func (c *slurmCluster) planAccounts() *accounts.Changes {
	c.t.Helper()
	c.MustRun("sh", "-c", accounts.RecordScript())
	state, err := accounts.ReadState(os.DirFS(c.HostPath(slurmtest.WorkDir)))
	if err != nil {
		c.t.Fatal(err)
	}
	return accounts.Plan(c.out.Cluster, state, time.Now())
}

func formatPlan(plan *accounts.Changes) string {
	var script strings.Builder
	_ = plan.WriteText(&script) // a Builder does not fail
	return script.String()
}

func (c *slurmCluster) applyPlan(plan *accounts.Changes) {
	c.t.Helper()
	c.WriteFile(slurmtest.WorkDir+"/apply.sh", formatPlan(plan))
	if out, err := c.Run("sh", "-x", "apply.sh"); err != nil {
		c.t.Fatalf("%v\n%s\nthe plan was:\n%s", err, out[max(0, len(out)-1500):], formatPlan(plan))
	}
}

func (c *slurmCluster) requireConverged() *accounts.Changes {
	c.t.Helper()
	plan := c.planAccounts()
	if len(plan.Commands) > 0 {
		c.t.Fatalf("a second plan is not empty:\n%s", formatPlan(plan))
	}
	return plan
}

// runAccountsJob runs the Job, which must succeed with exactly the commands of the plan.
func (c *slurmCluster) runAccountsJob(plan *accounts.Changes) string {
	c.t.Helper()
	out, err := c.RunPod(findAccountsPod(c.t, c.out.Values.ExtraObjects, false))
	if err != nil {
		c.t.Fatalf("the Job: %v\n%s", err, out)
	}
	var expected []string
	for _, command := range plan.Commands {
		expected = append(expected, strings.Join(command.Args, " "))
	}
	if diff := cmp.Diff(expected, parseJobCommands(out), cmpopts.EquateEmpty()); diff != "" {
		c.t.Fatalf("-plan +Job:\n%s", diff)
	}
	return out
}

func parseJobCommands(log string) (commands []string) {
	for line := range strings.Lines(log) {
		if command, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "+ "); ok {
			commands = append(commands, command)
		}
	}
	return commands
}

// checkOutputLines checks that a command prints each of lines.
func (c *slurmCluster) checkOutputLines(command string, lines ...string) {
	c.t.Helper()
	output := c.MustRun(strings.Fields(command)...)
	for _, line := range lines {
		if !slices.Contains(strings.Split(output, "\n"), line) {
			c.t.Errorf("%s does not print the line %q:\n%s", command, line, output)
		}
	}
}
