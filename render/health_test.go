package render_test

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"testing"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// writeHealthCheckDirectory writes the files that a worker mounts, and fakes of scontrol and nvidia-smi.
func writeHealthCheckDirectory(t *testing.T) string {
	for _, program := range []string{"sh", "sed", "grep", "mktemp", "timeout"} {
		if _, err := exec.LookPath(program); err != nil {
			testkit.SkipOrFail(t, "needs the program "+program)
		}
	}
	files := map[string]string{
		"scontrol": `#!/bin/sh
if [ "$1" = update ]; then echo "$*"; else printf 'NodeName=%s\n   Gres=%s\n   GresUsed=gpu:0\n   %b\n' "$3" "$GRES" "${STATE:-State=IDLE}"; fi`,
		"nvidia-smi": "#!/bin/sh\neval \"$SMI\"",
	}
	const block = `health_check: {gpu: true, interval_seconds: 10, script: "#!/bin/sh\necho own check\n"}`
	for _, object := range renderBlock(t, slurmconfig.Environment{}, []byte(block)).Values.ExtraObjects {
		if object.ConfigMap != nil {
			maps.Copy(files, object.ConfigMap.Data)
		}
	}
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestGPUHealthCheck(t *testing.T) {
	dir := writeHealthCheckDirectory(t)
	for _, c := range []struct{ name, gres, smi, reason string }{
		{"healthy", "gpu:2", `printf '0\n0\n'`, ""},
		{"no GPUs declared", "(null)", "exit 9", ""},
		{"no ECC", "gpu:2", `printf '[N/A]\nN/A\n'`, ""},
		{"more than declared", "gpu:1", `printf '0\n0\n'`, ""},
		{"one missing", "gpu:2", "echo 0", "1 of 2 GPUs answer"},
		{"all missing", "gpu:16", "true", "0 of 16 GPUs answer"},
		{"memory errors", "gpu:2", `printf '0\n10\n'`, "uncorrected memory errors"},
		{"failure", "gpu:1", "echo No devices were found; exit 6", "nvidia-smi fails or hangs"},
		{"hang", "gpu:1", "exec sleep 60", "nvidia-smi fails or hangs"},
		{"hang that ignores SIGTERM", "gpu:1", "trap '' TERM; sleep 15; echo 0 >\"$SMI_ENDED\"", "nvidia-smi fails or hangs"},
		{"sockets", "gpu:2(S:0-1)", "echo 0", "1 of 2 GPUs answer"},
		{"typed and healthy", "gpu:h100:2(S:0-1)", `printf '0\n0\n'`, ""},
		{"typed and missing", "gpu:h100:2(S:0-1)", "echo 0", "1 of 2 GPUs answer"},
		{"type that starts with a digit", "gpu:1g.10gb:2", "echo 0", "1 of 2 GPUs answer"},
		{"with another resource", "gpu:2,shard:16", `printf '0\n0\n'`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			ended := filepath.Join(t.TempDir(), "ended")
			check := exec.Command(filepath.Join(dir, path.Base(slurmconfig.HealthCheckProgram)))
			check.Env = []string{"PATH=" + dir, "SLURMD_NODENAME=gpu-3", "GRES=" + c.gres, "SMI=" + c.smi, "SMI_ENDED=" + ended}
			got, err := check.Output()
			expected := "own check\n"
			if c.reason != "" {
				expected = "update NodeName=gpu-3 State=DRAIN Reason=GPU check: " + c.reason + "\n" + expected
			}
			if err != nil || string(got) != expected {
				t.Errorf("got %q, %v; expected %q", got, err, expected)
			}
			if _, err := os.Stat(ended); err == nil {
				t.Error("the check waited for nvidia-smi to end, and slurmd would have killed it first")
			}
		})
	}
}

func TestGPUHealthCheckUndoesOnlyItsOwnDrain(t *testing.T) {
	dir := writeHealthCheckDirectory(t)
	const (
		ownDrain   = `State=IDLE+DRAIN\n   Reason=GPU check: 0 of 1 GPUs answer [root@2027-01-01T00:00:00]`
		otherDrain = `State=IDLE+DRAIN\n   Reason=maintenance [root@2027-01-01T00:00:00]`
		drain      = "update NodeName=gpu-3 State=DRAIN Reason=GPU check: uncorrected memory errors\n"
	)
	for _, c := range []struct{ state, smi, expected string }{
		{ownDrain, "echo 0", "update NodeName=gpu-3 State=UNDRAIN\n"},
		{ownDrain, "echo 1", drain},
		{otherDrain, "echo 0", ""},
		{otherDrain, "echo 1", ""},
		{`State=DOWN\n   Reason=slurm-operator: Pod is terminating`, "echo 1", drain},
	} {
		check := exec.Command(filepath.Join(dir, "gpu"), "5")
		check.Env = []string{"PATH=" + dir, "SLURMD_NODENAME=gpu-3", "GRES=fpga:2,gpu:1", "SMI=" + c.smi, "STATE=" + c.state}
		if actual, err := check.Output(); err != nil || string(actual) != c.expected {
			t.Errorf("%s, %s: got %q, %v; expected %q", c.state, c.smi, actual, err, c.expected)
		}
	}
}
