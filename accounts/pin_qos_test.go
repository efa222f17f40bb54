package accounts_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/accounts"
	"github.com/gco-io/gcoslurm/internal/testkit/accountgen"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

type associationKey struct{ account, user, partition string }

// associationModel has the settings of each association, and applies slurmdbd 26.11's check of default QOS.
type associationModel map[associationKey]map[string]string

// listLineage returns k and the associations of the accounts above it.
func (m associationModel) listLineage(k associationKey) (lineage []associationKey) {
	if k.user != "" {
		lineage = append(lineage, k)
	}
	for account := k.account; account != ""; account = m[associationKey{account: account}]["Parent"] {
		lineage = append(lineage, associationKey{account: account})
	}
	return lineage
}

func (m associationModel) resolveSetting(k associationKey, name string) string {
	for _, ancestor := range m.listLineage(k) {
		if value := m[ancestor][name]; value != "" && value != "-1" {
			return value
		}
	}
	return ""
}

func (m associationModel) applyCommand(command string) error {
	words := strings.Fields(command)
	if words[0] != "sacctmgr" || words[3] != "account" && words[3] != "user" {
		return nil
	}
	settings := map[string]string{}
	for _, word := range words[4:] {
		name, value, _ := strings.Cut(word, "=")
		settings[name] = strings.Trim(value, `"`)
	}
	_, setsList := settings["QOS"]
	_, setsDefault := settings["DefaultQOS"]
	for name := range strings.SplitSeq(settings["Name"], ",") {
		k := associationKey{account: name}
		if words[3] == "user" {
			k = associationKey{settings["Account"], name, settings["Partition"]}
		}
		switch words[2] {
		case "delete":
			for other := range m {
				if other == k || k.user == "" && other.account == name || k.account == "" && other.user == name {
					delete(m, other)
				}
			}
			continue
		case "add":
			m[k] = map[string]string{}
		}
		for _, column := range []string{"Parent", "QOS", "DefaultQOS"} {
			if value, isSet := settings[column]; isSet {
				m[k][column] = value
			}
		}
		if words[2] == "add" && k.user == "" || words[2] == "modify" && !setsList && !setsDefault {
			continue
		}
		for other := range m {
			isChecked := slices.Contains(m.listLineage(other), k) || k.user != "" && other.user == k.user && other.account == k.account
			defaultQOS := m.resolveSetting(other, "DefaultQOS")
			if isChecked && defaultQOS != "" && !slices.Contains(strings.Split(m.resolveSetting(other, "QOS"), ","), defaultQOS) {
				return fmt.Errorf("%s: %v has no access to its default QOS %s", command, other, defaultQOS)
			}
		}
	}
	return nil
}

// checkDefaultQOSStaysValid applies before to a new cluster, and then after.
func checkDefaultQOSStaysValid(t *testing.T, before, after *slurmconfig.Cluster) {
	t.Helper()
	model := associationModel{{account: "root"}: {"QOS": "normal"}}
	var commands []string
	for _, command := range accounts.Plan(before, nil, testTime).Commands {
		commands = append(commands, strings.Join(command.Args, " "))
	}
	commands = append(commands, planFromFiles(t, after, accounts.ListConvergedState(before))...)
	for _, command := range commands {
		if err := model.applyCommand(command); err != nil {
			t.Fatalf("%v\ncommands:\n%s", err, strings.Join(commands, "\n"))
		}
	}
}

func TestSubAccountKeepsAccessToItsDefaultQOS(t *testing.T) {
	const block = `accounting: {qos: {quick: {}, slow: {}}, accounts: {research: {qos: [normal, %s]}, climate: {parent: research, %s}}, users: {u: {accounts: {%s}}}}`
	before := normalizeBlock(t, fmt.Sprintf(block, "quick", "default_qos: quick", "root: {}, climate: {default_qos: quick}"))
	for _, edit := range [][]any{
		{"slow", "default_qos: slow", "root: {}, climate: {}"},
		{"", "", "root: {}, climate: {}"},
		{"slow", "absent: true", "root: {}"}, // the user's association is no longer declared
	} {
		after := normalizeBlock(t, fmt.Sprintf(block, edit...))
		checkDefaultQOSStaysValid(t, before, after)
		checkScriptMatchesPlan(t, before, after)
	}
}

func TestGeneratedEditsKeepDefaultQOSValid(t *testing.T) {
	generator, clusters := accountgen.New(2), make([]*slurmconfig.Cluster, 16)
	for i := range clusters {
		_, clusters[i] = generator.DrawBlock(t)
	}
	for _, before := range clusters {
		for _, after := range clusters {
			checkDefaultQOSStaysValid(t, before, after)
		}
	}
}
