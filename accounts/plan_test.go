package accounts_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gco-io/gcoslurm/accounts"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

var testTime = time.Date(2030, 1, 15, 12, 0, 0, 0, time.UTC)

func normalizeBlock(t testing.TB, block string) *slurmconfig.Cluster {
	t.Helper()
	doc, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte("{cluster_name: c, " + block + "}")})
	cl, ds := doc.Normalize(slurmconfig.Environment{})
	if cl == nil {
		t.Fatal(ds)
	}
	return cl
}

type files = map[string]string

const (
	assocHeader = "Cluster|Account|User|Partition|ParentName|QOS|Def QOS|MaxJobs|GrpTRES\nc|root||||normal|||\nc|root|root||||||\nc|root|slurm||||||\n"
	userHeader  = "User|Def Acct|Admin\nroot|root|Administrator\n"
	qosHeader   = "Name|Preempt|GraceTime|MaxTRESPU|Descr\nnormal||00:00:00||a|b\n"
)

// newStateFS returns the files of a new cluster, with some replaced.
func newStateFS(replaced files) fstest.MapFS {
	all := files{
		"cluster.txt": "Cluster\nc\n", "qos.txt": qosHeader, "account.txt": "Account\nroot\n", "assoc.txt": assocHeader, "user.txt": userHeader,
		"resource.txt": "Name|Server|Cluster\n", "reservation.txt": "No reservations in the system\n",
	}
	maps.Copy(all, replaced)
	fsys := fstest.MapFS{}
	for name, content := range all {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return fsys
}

func summarizeChanges(changes *accounts.Changes) (lines []string) {
	for _, c := range changes.Commands {
		lines = append(lines, strings.TrimPrefix(strings.Join(c.Args, " "), "sacctmgr -i "))
	}
	for _, d := range changes.Drift {
		lines = append(lines, "drift "+d.Kind+" "+d.Name)
	}
	return lines
}

func TestPlan(t *testing.T) {
	const weekly = `licenses: {l: {count: 1}}, reservations: {r: {start_time: "2030-01-07T09:00:00+01:00", duration: 60, users: [root], licenses: {l: 1}, flags: [weekly]}}`
	const weeklyListing = "ReservationName=r StartTime=%s Duration=01:00:00 Nodes=(null) Flags=WEEKLY,ANY_NODES Users=root Licenses=l:1 Comment=Users=x\n"
	for _, test := range []struct {
		name, block string
		state       files
		expected    []string
	}{
		{name: "an empty block needs no command"},
		{name: "an empty database gets the cluster", state: files{"cluster.txt": "Cluster\nother\n"}, expected: []string{"add cluster Name=c"}},
		{
			name: "equivalent formats of a value are equal", block: `accounting: {qos: {q: {grace_seconds: 90, max_tres_per_user: {mem: 1536, cpu: 2}, description: Fast}}}`,
			state: files{"qos.txt": qosHeader + "q||00:01:30|cpu=2,mem=1.50G|fast\n"},
		},
		{
			name: "an omitted limit is cleared, one TRES at a time", block: `accounting: {accounts: {a: {grp_tres: {cpu: 2}}}}`,
			state:    files{"assoc.txt": assocHeader + "c|a|||root|||5|cpu=2,node=3\n"},
			expected: []string{"modify account where Name=a Cluster=c set MaxJobs=-1 GrpTRES=cpu=2,node=-1"},
		},
		{
			name: "parents are added first, and equal accounts are batched", block: `accounting: {accounts: {x: {parent: p}, y: {parent: p}, p: {}}}`,
			expected: []string{"add account Name=p Cluster=c Parent=root", "add account Name=x,y Cluster=c Parent=p", "drift association slurm in root"},
		},
		{
			name: "preemption is reversed without a cycle", block: `accounting: {qos: {a: {preempt: [b]}, b: {}}}`,
			state:    files{"qos.txt": qosHeader + "a||||\nb|a|||\n"},
			expected: []string{"modify qos where Name=b set Preempt=", "modify qos where Name=a set Preempt=b", "drift association slurm in root"},
		},
		{
			name:  "a user keeps a valid default while the account's QOS change",
			block: `accounting: {qos: {q: {}}, accounts: {a: {qos: [q]}}, users: {u: {accounts: {a: {default_qos: q}}}}}`,
			state: files{"qos.txt": qosHeader + "q||||\n", "assoc.txt": assocHeader + "c|a|||root|normal|||\nc|a|u||||normal||\n", "user.txt": userHeader + "u|a|None\n"},
			expected: []string{
				`modify user where Name=u Account=a Partition="" Cluster=c set QOS=normal`,
				"modify account where Name=a Cluster=c set QOS=q",
				`modify user where Name=u Account=a Partition="" Cluster=c set QOS= DefaultQOS=q`,
			},
		},
		{
			name:  "only absent objects are deleted, after the default account has changed",
			block: `accounting: {accounts: {old: {absent: true}, gone: {absent: true}}, users: {u: {accounts: {root: {}}}, v: {absent: true}}}`,
			state: files{
				"assoc.txt": assocHeader + "c|old|||root||||\nc|old|u||||||\nc|root|v||||||\nc|theirs|||root||||\nc|theirs|u|gpu|||||\nother|far|||root||||\n",
				"user.txt":  userHeader + "u|old|None\nv|root|None\n",
			},
			expected: []string{
				"delete user where Name=v Cluster=c", "add user Name=u Account=root Cluster=c", "modify user where Name=u Cluster=c set DefaultAccount=root",
				"delete account where Name=old Cluster=c", "drift account theirs", "drift association slurm in root", "drift association u in theirs/gpu",
			},
		},
		{
			name: "a license's server_type is set together with its count", block: `licenses: {l: {count: 4, server: s, server_type: rlm}}`,
			state:    files{"assoc.txt": "Cluster|Account|User|Partition\n", "resource.txt": "Name|Server|Cluster|Count|Allowed|ServerType|Descr\nl|s|c|4|100|flexlm|l\n"},
			expected: []string{"modify resource where Name=l Server=s set Count=4 ServerType=rlm"},
		},
		{
			name: "a weekly reservation starts at its next occurrence", block: weekly, state: files{"assoc.txt": "Cluster|Account|User|Partition\n"},
			expected: []string{"scontrol create ReservationName=r StartTime=2030-01-21T08:00:00 Duration=01:00:00 Users=root Licenses=l:1 Flags=weekly,any_nodes"},
		},
		{
			name: "a weekday reservation starts on the next weekday", block: strings.Replace(weekly, "[weekly]", "[weekday]", 1), state: files{"assoc.txt": "Cluster|Account|User|Partition\n"},
			expected: []string{"scontrol create ReservationName=r StartTime=2030-01-16T08:00:00 Duration=01:00:00 Users=root Licenses=l:1 Flags=weekday,any_nodes"},
		},
		{
			name: "a weekend reservation starts on the next Saturday", block: strings.NewReplacer("[weekly]", "[weekend]", "01-07", "01-06").Replace(weekly), state: files{"assoc.txt": "Cluster|Account|User|Partition\n"},
			expected: []string{"scontrol create ReservationName=r StartTime=2030-01-19T08:00:00 Duration=01:00:00 Users=root Licenses=l:1 Flags=weekend,any_nodes"},
		},
		{
			name: "a start time that Slurm has advanced is equal", block: weekly,
			state: files{"assoc.txt": "Cluster|Account|User|Partition\n", "reservation.txt": fmt.Sprintf(weeklyListing, "2030-01-21T08:00:00")},
		},
		{
			name: "a reservation on another weekday is recreated", block: weekly,
			state: files{"assoc.txt": "Cluster|Account|User|Partition\n", "reservation.txt": fmt.Sprintf(weeklyListing, "2030-01-22T08:00:00")},
			expected: []string{
				"scontrol delete ReservationName=r",
				"scontrol create ReservationName=r StartTime=2030-01-21T08:00:00 Duration=01:00:00 Users=root Licenses=l:1 Flags=weekly,any_nodes",
			},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.block == "" {
				test.block = "slurm_conf: {AccountingStorageEnforce: associations}"
			}
			state, err := accounts.ReadState(newStateFS(test.state))
			if err != nil {
				t.Fatal(err)
			}
			for range 2 { // Plan does not modify state
				if diff := cmp.Diff(test.expected, summarizeChanges(accounts.Plan(normalizeBlock(t, test.block), state, testTime))); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func TestPlanKeepsAncestorsOfRetainedAccounts(t *testing.T) {
	const tree = assocHeader + "c|old|||root||||\nc|mid|||old||||\nc|leaf|||mid||||\n"
	const defaultFormat = "Cluster|Account|User|Partition\nc|root||\nc|old||\nc|mid||\nc|leaf||\n"
	for _, test := range []struct{ leaf, others, listing, deleted, note string }{
		{leaf: "leaf: {absent: true}", listing: tree, deleted: "old,mid,leaf"},
		{leaf: "leaf: {}", listing: tree, deleted: "old,mid"},
		{leaf: "leaf: {parent: new}, new: {}", listing: tree, deleted: "old,mid"},
		{listing: tree, note: "account old is not deleted: its sub-account leaf"},
		{others: "external_accounts: [leaf]", listing: tree, note: "account mid is not deleted: its sub-account leaf"},
		{leaf: "leaf: {parent: far}", others: "external_accounts: [far]", listing: tree, note: "the external account far does not exist"},
		{leaf: "leaf: {}", listing: defaultFormat, note: "account old is not deleted: assoc.txt has no column Parent"},
		{leaf: "leaf: {absent: true}", listing: defaultFormat, deleted: "old,mid,leaf"},
	} {
		state, err := accounts.ReadState(newStateFS(files{"assoc.txt": test.listing}))
		if err != nil {
			t.Fatal(err)
		}
		changes := accounts.Plan(normalizeBlock(t, "accounting: {accounts: {old: {absent: true}, mid: {absent: true}, "+test.leaf+"}, "+test.others+"}"), state, testTime)
		deleted := ""
		for _, c := range changes.Commands {
			if c.Args[2] == "delete" {
				deleted += strings.TrimPrefix(c.Args[5], "Name=")
			}
		}
		if deleted != test.deleted || !strings.Contains(strings.Join(changes.Notes, "\n"), test.note) {
			t.Errorf("%+v: deletes %q and notes %q", test, deleted, changes.Notes)
		}
	}
}

func TestPlanNotesClusterNameMismatch(t *testing.T) {
	state, err := accounts.ReadState(newStateFS(files{"cluster.txt": "Cluster\nother\n \n"}))
	if err != nil {
		t.Fatal(err)
	}
	if notes := accounts.Plan(normalizeBlock(t, ""), state, testTime).Notes; len(notes) != 1 || !strings.Contains(notes[0], "has the cluster other, and not c;") {
		t.Errorf("notes: %q", notes)
	}
}

// The recording has sacctmgr's default columns, in which a user's row has the inherited limits.
func TestPlanFromDefaultFormat(t *testing.T) {
	state, err := accounts.ReadState(os.DirFS(testkit.RequireSharedPath(t, "slurm/sacctmgr/after")))
	if err != nil {
		t.Fatal(err)
	}
	cl := normalizeBlock(t, `accounting: {
		qos: {high: {priority: 100, max_wall: 1-0, max_tres_per_user: {cpu: 64, gres/gpu: 4}, flags: [deny_on_limit], preempt: [low]}, low: {priority: 2, preempt_mode: requeue, usage_factor: 0.5}},
		accounts: {research: {description: Research Dept, fairshare: 60}, ml: {parent: research, fairshare: 30, grp_tres: {gres/gpu: 8, mem: 100G}, qos: [normal, high, low], default_qos: normal}},
		users: {alice: {accounts: {ml: {max_jobs: 10}}}, carol: {accounts: {ml/gpu: {}}}}},
		licenses: {matlab: {count: 50, server: flex, server_type: flexlm, percent_allowed: 50}},
		reservations: {weekly: {start_time: "2030-01-07T08:00:00", duration: 120, accounts: [ml], partition: cpu, node_count: 1, flags: [weekly]}}`)
	cl.Config.ClusterName = "slurm_slurm"
	changes := accounts.Plan(cl, state, testTime.AddDate(-1, 0, 0))
	expected := []string{
		"modify qos where Name=low set Priority=2", "add user Name=slurm Account=root Cluster=slurm_slurm",
		"drift account ops", "drift association bob in ops", "drift association bob in ml",
	}
	if diff := cmp.Diff(expected, summarizeChanges(changes)); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(strings.Join(changes.Notes, "\n"), "assoc.txt has no column Parent") {
		t.Errorf("notes: %q", changes.Notes)
	}
}

func TestReadStateRejectsInvalidFiles(t *testing.T) {
	for _, test := range [][3]string{
		{"qos.txt", "", "qos.txt:1: the header has no column Name"},
		{"qos.txt", "normal|0\n", "qos.txt:1: the header has no column Name"},
		{"resource.txt", "Name|Server\n", "resource.txt:1: the header has no column Cluster; record the file with sacctmgr -P show resource withclusters,"},
		{"reservation.txt", "", "reservation.txt:1: the file is empty"},
		{"user.txt", userHeader + "ada|lab\n", "user.txt:3: the line has 2 columns and the header has 3"},
		{"reservation.txt", "ReservationName=r\n   Nodes=n\n", "reservation.txt:2: "},
	} {
		if _, err := accounts.ReadState(newStateFS(files{test[0]: test[1]})); err == nil || !strings.HasPrefix(err.Error(), test[2]) {
			t.Errorf("%s with the content %q: %v", test[0], test[1], err)
		}
	}
}

func FuzzReadState(f *testing.F) {
	f.Add(qosHeader+"q|a,b|x|=,cpu|\r\n", assocHeader+"c|a|u|||,|||\nc|a|||\x1b|||,|,\n", "ReservationName=r StartTime=2030-01-21T08:00:00 Nodes=n[0-99999999]")
	cl := normalizeBlock(f, `accounting: {qos: {q: {grp_tres: {cpu: 1}}}, accounts: {a: {qos: [q]}}, users: {u: {accounts: {a: {}}}}},
		reservations: {r: {start_time: "2030-01-07T08:00:00", duration: 5, users: [root], nodes: cpu-0, flags: [daily]}}`)
	f.Fuzz(func(t *testing.T, qos, assoc, reservation string) {
		state, err := accounts.ReadState(newStateFS(files{"qos.txt": qos, "assoc.txt": assoc, "reservation.txt": reservation}))
		if err != nil {
			return
		}
		var script strings.Builder
		if err := accounts.Plan(cl, state, testTime).WriteText(&script); err != nil {
			t.Fatal(err)
		}
		_, body, _ := strings.Cut(script.String(), "\n\n")
		for line := range strings.Lines(body) {
			if word, _, _ := strings.Cut(line, " "); word != "#" && word != "sacctmgr" && word != "scontrol" {
				t.Fatalf("the recorded state injected the line %q", line)
			}
		}
	})
}

// BenchmarkPlan measures parsing and planning for a new cluster, with 20 users per account.
func BenchmarkPlan(b *testing.B) {
	for _, users := range []int{1000, 10_000} {
		var block strings.Builder
		block.WriteString(`{"accounting": {"accounts": {"root": {}`)
		for i := range users / 20 {
			fmt.Fprintf(&block, `, "group%d": {"grp_tres": {"cpu": %d}}`, i, i)
		}
		block.WriteString(`}, "users": {"nobody": {"absent": true}`)
		for i := range users {
			fmt.Fprintf(&block, `, "user%d": {"accounts": {"group%d": {"max_jobs": %d}}}`, i, i/20, i%3)
		}
		file := slurmconfig.File{Name: "block.json", Data: []byte(block.String() + "}}}")}
		b.Run(fmt.Sprint(users, " users"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				doc, _ := slurmconfig.Parse(file)
				cl, ds := doc.Normalize(slurmconfig.Environment{})
				if cl == nil {
					b.Fatal(ds)
				}
				accounts.Plan(cl, nil, testTime)
			}
		})
	}
}
