package accounts_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gco-io/gcoslurm/accounts"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/accountgen"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// fakeSlurmCommand serves the listings in its working directory, and logs every other
// invocation. After the first change to an account, it serves assoc-after.txt.
const fakeSlurmCommand = `#!/bin/sh
case "$*" in
ping | "-nP show qos "*) ;;
"-nP show tres "*) printf '%s\n' 'cpu|' 'mem|' 'node|' 'billing|' 'gres|gpu' ;;
"-P show assoc "*) if [ -e changed ]; then cat assoc-after.txt; else cat assoc.txt; fi ;;
?*" show "*) cat "$3.txt" ;;
*)
	printf '%s\n' "${0##*/} $*" >>commands.log
	if [ "$3" = account ]; then : >changed; fi
	case "$*" in $FAIL_PATTERN) printf '%s\n' "$FAIL_OUTPUT" >&2; exit 1 ;; esac
esac
`

type scriptResult struct {
	exitStatus int
	log        string
	commands   []string
}

// runJobScript runs accounts.pl on input, against a fake sacctmgr and scontrol that serve state.
func runJobScript(t *testing.T, input string, state files, environment ...string) (result scriptResult) {
	t.Helper()
	perl, err := exec.LookPath("perl")
	if err != nil {
		testkit.SkipOrFail(t, "needs perl")
	}
	directory := t.TempDir()
	script := testkit.ReadFile(t, testkit.RepositoryPath("render", "scripts", "accounts.pl"))
	programs := files{
		"accounts.pl": string(script), "input": input, "commands.log": "",
		"sacctmgr": fakeSlurmCommand, "scontrol": fakeSlurmCommand, "timeout": "#!/bin/sh\nshift\nexec \"$@\"\n",
	}
	for _, group := range []files{state, programs} {
		for name, content := range group {
			if err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o700); err != nil {
				t.Fatal(err)
			}
		}
	}
	command := exec.CommandContext(t.Context(), perl, "accounts.pl", "input")
	command.Dir, command.Env = directory, append(environment, "PATH="+directory+":/usr/bin:/bin")
	var stderr strings.Builder
	command.Stderr = &stderr
	log, err := command.Output()
	if command.ProcessState == nil || stderr.Len() > 0 {
		t.Fatalf("accounts.pl: %v\n%s", err, &stderr)
	}
	for line := range strings.Lines(string(testkit.ReadFile(t, filepath.Join(directory, "commands.log")))) {
		result.commands = append(result.commands, strings.TrimSuffix(line, "\n"))
	}
	result.exitStatus, result.log = command.ProcessState.ExitCode(), string(log)
	return result
}

// listEditState returns the listings of the cluster before, and the accounts once after is applied.
func listEditState(before, after *slurmconfig.Cluster) files {
	state := accounts.ListConvergedState(before)
	state["assoc-after.txt"] = accounts.ListConvergedState(before, after)["assoc.txt"]
	return state
}

func planFromFiles(t *testing.T, cluster *slurmconfig.Cluster, listings files) (commands []string) {
	t.Helper()
	state, err := accounts.ReadState(newStateFS(listings))
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range accounts.Plan(cluster, state, time.Now()).Commands {
		commands = append(commands, strings.Join(command.Args, " "))
	}
	return commands
}

func checkScriptMatchesPlan(t *testing.T, before, after *slurmconfig.Cluster) {
	t.Helper()
	state := listEditState(before, after)
	expected, actual := planFromFiles(t, after, state), runJobScript(t, accounts.EncodeJobInput(after), state)
	if diff := cmp.Diff(expected, actual.commands); diff != "" || actual.exitStatus != 0 || expected == nil {
		t.Errorf("exit status %d; -Plan +accounts.pl:\n%s\n%s", actual.exitStatus, diff, actual.log)
	}
}

func TestJobScriptMatchesPlanOnGeneratedEdits(t *testing.T) {
	generator := accountgen.New(1)
	_, before := generator.DrawBlock(t)
	for edit := range 12 {
		_, after := generator.DrawBlock(t)
		t.Run(fmt.Sprint("edit ", edit), func(t *testing.T) { checkScriptMatchesPlan(t, before, after) })
		before = after
	}
}

func TestJobScriptMatchesPlanOnReservationsAndFederation(t *testing.T) {
	var users strings.Builder
	for i := range 250 { // more than one batch
		fmt.Fprintf(&users, "user%d: {accounts: {root: {}}}, ", i)
	}
	before := normalizeBlock(t, "")
	for _, block := range []string{
		`accounting: {cluster: {features: [x86], federation: grid, fed_state: drain}}, licenses: {cad: {count: 9}}, reservations: {
			future: {start_time: "2090-01-01T06:00:00", duration: 60, users: [root], nodes: "cpu-0,cpu-1", flags: [maint]},
			started: {start_time: "2020-01-01T00:00:00", end_time: "2089-01-01T00:00:00", users: [root], licenses: {cad: 1}},
			expired: {start_time: "2020-01-01T00:00:00", duration: 60, users: [root], licenses: {cad: 1}},
			weekly: {start_time: "2020-01-06T08:00:00", duration: 60, users: [root], licenses: {cad: 2}, flags: [weekly]}}`,
		`accounting: {cluster: {federation: grid, fed_state: drain_remove}, users: {` + users.String() + `}}, licenses: {cad: {count: 9}}, reservations: {
			future: {start_time: "2090-01-01T06:00:00", duration: 90, accounts: [root], nodes: "cpu-1,cpu-0", flags: [maint]},
			started: {absent: true},
			weekend: {start_time: "2020-01-05T08:00:00", duration: 60, users: [root], licenses: {cad: 2}, flags: [weekend]},
			weekly: {start_time: "2020-01-07T08:00:00", duration: 60, users: [root], licenses: {cad: 2}, flags: [weekday]}}`,
	} {
		after := normalizeBlock(t, block)
		checkScriptMatchesPlan(t, before, after)
		before = after
	}
}

func TestReservationMetadataIsNotParsedAsSettings(t *testing.T) {
	cluster := normalizeBlock(t, `reservations: {r: {start_time: "2090-01-01T06:00:00", duration: 60, users: [root], nodes: cpu-0}}`)
	for _, metadata := range []string{` Comment=a Users=x`, ` KV={"note":"a Users=x"}`} {
		state := accounts.ListConvergedState(cluster)
		state["reservation.txt"] = strings.TrimSuffix(state["reservation.txt"], "\n") + metadata + "\n"
		planned, result := planFromFiles(t, cluster, state), runJobScript(t, accounts.EncodeJobInput(cluster), state)
		if planned != nil || result.commands != nil || result.exitStatus != 0 {
			t.Errorf("%s: Plan has %q, and the script prints:\n%s", metadata, planned, result.log)
		}
	}
}

func TestJobScriptFailures(t *testing.T) {
	const declared = `accounting: {accounts: {old: {}, child: {parent: old}}}`
	for _, test := range []struct {
		name, block, failPattern, failOutput, expectedLog string
		expectedStatus                                    int
	}{
		{name: "undeclared object", block: `accounting: {accounts: {old: {}}}`, expectedLog: "Drift: account child is not declared"},
		{name: "retained sub-account", block: `accounting: {accounts: {old: {absent: true}}}`, expectedStatus: 1, expectedLog: "NOT DELETED: account old: its sub-account child"},
		{
			name: "failed change", block: `accounting: {accounts: {child: {absent: true}, new: {}}}`, failPattern: "* add account *", failOutput: "error",
			expectedStatus: 1, expectedLog: "NOT DELETED: account child: an earlier command failed",
		},
		{
			name: "reservation without workers", block: `reservations: {r: {start_time: "2090-01-01T06:00:00", duration: 60, users: [root], node_count: 1}}`,
			failPattern: "create *", failOutput: "Requested nodes are busy", expectedLog: "NOT MADE: ReservationName=r",
		},
		{
			name: "untracked TRES", block: `licenses: {cad: {count: 1}}, accounting: {accounts: {old: {grp_tres: {license/cad: 1}}}}`,
			expectedStatus: 2, expectedLog: "slurmdbd has no TRES license/cad",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			after := normalizeBlock(t, test.block)
			result := runJobScript(t, accounts.EncodeJobInput(after), listEditState(normalizeBlock(t, declared), after), "FAIL_PATTERN="+test.failPattern, "FAIL_OUTPUT="+test.failOutput)
			if result.exitStatus != test.expectedStatus || !strings.Contains(result.log, test.expectedLog) || strings.Contains(strings.Join(result.commands, "\n"), "delete") {
				t.Errorf("expected exit status %d, %q and no deletion; actual exit status %d:\n%s", test.expectedStatus, test.expectedLog, result.exitStatus, result.log)
			}
		})
	}
}

func TestJobScriptCreatesOnlyPartitionQOS(t *testing.T) {
	cluster := normalizeBlock(t, `accounting: {qos: {gold: {priority: 1}, unused: {}}, external_qos: [site]}, partitions: {cpu: {qos: gold, deny_qos: [site]}}`)
	result := runJobScript(t, accounts.EncodeQOSJobInput(cluster), accounts.ListConvergedState(normalizeBlock(t, "")))
	if !cmp.Equal(result.commands, []string{"sacctmgr -i add qos Name=gold"}) || result.exitStatus != 1 || !strings.Contains(result.log, "external QOS site, which is missing") {
		t.Errorf("exit status %d:\n%s", result.exitStatus, result.log)
	}
}
