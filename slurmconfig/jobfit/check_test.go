package jobfit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/jobfit"
)

const baseLayer = `
licenses: {solver: {count: 4}}
node_sets:
  std: {cpu: 8, memory: 32Gi, max_nodes: 6}
  mem: {cpu: 16, memory: 128Gi, max_nodes: 2, weight: 100, features: [bigmem], gres: {nvme: 2}}
  dual: {node_pool: gpu, cpu: 8, memory: 32Gi, gpus: 2, gpu_type: a10g, max_nodes: 4}
partitions:
  cpu: {enabled: false}
  gpu: {enabled: false}
  batch: {node_sets: [mem, std], default: true}
  debug: {node_sets: [std], max_time: 30, options: {MaxNodes: 2}}
  accel: {node_sets: [dual]}`

func normalizeLayers(t testing.TB, layers ...string) *slurmconfig.Cluster {
	t.Helper()
	var documents []*slurmconfig.Document
	for _, layer := range layers {
		document, _ := slurmconfig.Parse(slurmconfig.File{Name: "block.yaml", Data: []byte(layer)})
		documents = append(documents, document)
	}
	cluster, diagnostics := slurmconfig.Merge(documents...).Normalize(slurmconfig.Environment{})
	if cluster == nil {
		t.Fatal(diagnostics.Err())
	}
	return cluster
}

// summarizeResult lists the placements as PARTITION:SETS:NODES, then each diagnostic's code and path.
// A warning has the prefix "?".
func summarizeResult(result *jobfit.Result) string {
	var items []string
	for _, p := range result.Placements {
		item := fmt.Sprintf("%s:%s:%d", p.Partition, strings.Join(p.NodeSets, "+"), p.Nodes)
		if p.MaxNodes != p.Nodes {
			item += fmt.Sprint("-", p.MaxNodes)
		}
		items = append(items, item)
	}
	for _, d := range result.Diagnostics {
		item := strings.TrimSpace(strings.TrimPrefix(string(d.Code), "job-") + " " + d.Path.String())
		if d.Severity == slurmconfig.Warning {
			item = "?" + item
		}
		items = append(items, item)
	}
	return strings.Join(items, ", ")
}

func checkRows(t *testing.T, cluster *slurmconfig.Cluster, user string, rows [][2]string) {
	t.Helper()
	for _, row := range rows {
		result := jobfit.Check(cluster, jobfit.Job{Options: strings.Fields(row[0]), User: user})
		if actual := summarizeResult(result); actual != row[1] {
			t.Errorf("user %q, sbatch %s:\n  actual %q\nexpected %q\n%v", user, row[0], actual, row[1], result.Diagnostics)
		}
	}
}

func TestOptionSyntax(t *testing.T) {
	checkRows(t, normalizeLayers(t, baseLayer), "", [][2]string{
		{"", "batch:std+mem:1"},
		{"-HQN2 --job-name x -o out.txt --nice --mail-type=END", "batch:std+mem:2"},
		{"--nodes 3 -N 2", "batch:std+mem:2"},
		{"--part=debug --tasks-per-node=8 --ntasks=9", "debug:std:2"},
		{"--ntask=2", "invalid-option"},
		{"--partiton debug", "invalid-option"},
		{"-Z", "invalid-option"},
		{"--mem", "invalid-option --mem"},
		{"--hold=1", "invalid-option --hold"},
		{"--exclusive user", "invalid-option"},
		{"--mem=1.5G -t 1h -N 3-2 -c0", "invalid-option --mem, invalid-option --time, invalid-option --nodes, invalid-option --cpus-per-task"},
		{"--mem=1G --mem-per-cpu=1G", "invalid-option --mem-per-cpu"},
		{"-p accel --gres=gpu:1 --gpus-per-node=1", "invalid-option --gpus-per-node"},
		{"-p accel --gpus-per-task=1", "invalid-option --gpus-per-task"},
		{"-p accel --gpus=3 --gpus-per-node=2", "invalid-option --gpus"},
		{"-p accel --gpus=1 -N2", "invalid-option --gpus"},
		{"--mem-per-gpu=1G", "invalid-option --mem-per-gpu"},
		{"-C std&&mem", "invalid-option --constraint"},
		{"-C std*1&mem*1", "invalid-option --constraint"},
		{"--array=5-1", "invalid-option --array"},
		{"--array=1-2 : -N1", "invalid-option --array"},
		{"-t 5 --time-min=6", "invalid-option --time-min"},
		{"--max-pids=100", "batch:std+mem:1"},
	})
	checkRows(t, normalizeLayers(t, baseLayer, `slurm_version: "26.05"`), "", [][2]string{{"--max-pids=100", "invalid-option --max-pids"}})
	checkRows(t, normalizeLayers(t, baseLayer, `config_files: {plugstack.conf: "optional /usr/lib/spank_pyxis.so"}`), "", [][2]string{
		{"--container-image ubuntu -N2", "batch:std+mem:2, ?invalid-option"},
	})
}

func TestResources(t *testing.T) {
	checkRows(t, normalizeLayers(t, baseLayer), "", [][2]string{
		{"-n16", "batch:std+mem:1-2"},
		{"-n81", "does-not-fit --ntasks"},
		{"-c9", "batch:mem:1"},
		{"--mem=64G -N2", "batch:mem:2"},
		{"--mem=64G -N3", "does-not-fit --mem"},
		{"-N2-4", "batch:std+mem:2-4"},
		{"-N4 -n2", "batch:std+mem:2"},
		{"-C bigmem|dual", "batch:mem:1"},
		{"-n3 -C mem*2", "does-not-fit --constraint"},
		{"-n2 -C [mem*1&std*1]", "does-not-fit --constraint"},
		{"-n2 -c2 -C mem*2", "batch:std+mem:2"},
		{"-n2 --mincpus=2 -C mem*1", "batch:std+mem:1-2"},
		{"-n4 --ntasks-per-node=2 -C mem*2", "batch:std+mem:2-4"},
		{"-n4 --exclusive -C mem*2", "batch:std+mem:2-4"},
		{"-C bigmen", "unknown-name --constraint"},
		{"-C dual", "does-not-fit --constraint"},
		{"-p accel --gpus=5", "accel:dual:3"},
		{"-p accel --gpus=4 --gpus-per-node=1", "accel:dual:4"},
		{"-p accel -n3 --tres-per-task=cpu=2,gres/gpu=2", "accel:dual:3"},
		{"-p accel --gres=gpu:3", "does-not-fit --gres"},
		{"-p batch,accel --gres=gpu:1", "accel:dual:1, ?does-not-fit"},
		{"-p batch,debug -t 31", "batch:std+mem:1, ?exceeds-limit --time"},
		{"-p debug -t 30:01", "exceeds-limit --time"},
		{"-p debug -t 60 --time-min=20", "exceeds-limit --time"},
		{"-p debug --time-min=20", "debug:std:1"},
		{"-C std -n12 --ntasks-per-node=9", "does-not-fit --ntasks"},
		{"-p accel -n11 --gpus-per-node=1 --ntasks-per-gpu=3", "invalid-option --ntasks"},
		{"-p debug : --mem=64G", "does-not-fit --mem"},
		{"-p debug -n17", "exceeds-limit --ntasks"},
		{"-p batch,debgu", "unknown-name --partition"},
		{"-C std --ntasks-per-node=9", "does-not-fit --ntasks-per-node"},
		{"-p accel -n2 --ntasks-per-node=5 --gpus=1", "does-not-fit --ntasks"},
		{"-p accel --gpus=1 --cpus-per-gpu=5 --exclusive", "does-not-fit --cpus-per-gpu"},
		{"-p accel -n9 --gres=gpu:1 --cpus-per-gpu=3", "accel:dual:3"},
		{"-p accel --gpus=a10g:3", "accel:dual:2"},
		{"-p accel --gpus=h100:1", "does-not-fit"},
		{"-p accel --gres=gpu:a10g:1 --gpus=1", "invalid-option --gres"},
		{"--gres=nvme:2", "batch:mem:1"},
		{"--gres=nvme:3", "does-not-fit --gres"},
		{"--gres=nvme:0TB,nvme:2", "batch:mem:1"},
		{"--tres-per-task=license/solver=1", "invalid-option --tres-per-task"},
		{"--threads-per-core=2", "does-not-fit --threads-per-core"},
		{"--tmp=1G", "does-not-fit --tmp"},
		{"-L solver:3,solver", "batch:std+mem:1"},
		{"-L solver:3,solver:2", "exceeds-limit --licenses"},
		{"-L matlab --mem=1T", "unknown-name --licenses, does-not-fit --mem"},
		{"--array=0-1000:10%2", "batch:std+mem:1"},
		{"--array=1001", "exceeds-limit --array"},
		{"-w std-[0-1]", "batch:std+mem:2"},
		{"-x std_shape[0-5]", "batch:std+mem:1"},
		{"-w std_shape0", "does-not-fit --nodelist"},
		{"-w std-6", "unknown-name --nodelist"},
		{"-w std-0 -c9", "does-not-fit --nodelist"},
		{"-w std-0 -x std-[0-1]", "invalid-option --exclude"},
		{"-w std-[0-2] -N2 -x std-0", "batch:std+mem:2"},
		{"-w std-[0-2] -N2 -x std-[0-1]", "invalid-option --exclude"},
		{"-C mem -N2 : -C mem", "does-not-fit"},
		{"-N3 : -p debug -N2 : -N4", "does-not-fit"},
		{"-N6 : -C mem -N2", "batch:std+mem:6, batch:mem:2"},
		{"-c9 : -p accel --gpus=3", "batch:mem:1, accel:dual:2"},
		{"-p accel -N3 : -p accel -N2", "does-not-fit --nodes"},
	})
}

const accountsLayer = `
partitions: {debug: {qos: quick, allow_accounts: [research]}, accel: {deny_qos: [long]}}
reservations: {class: {start_time: "2090-01-01T00:00:00", duration: 60, accounts: [courses], licenses: {solver: 1}}}
accounting:
  qos:
    quick: {max_wall: 15, max_tres_per_job: {node: 1}}
    long: {max_wall: 600, max_submit_jobs_per_user: 3, flags: [over_part_qos]}
    large: {min_tres_per_job: {cpu: 8}}
  accounts:
    research: {qos: [normal, long, large], max_wall: 120, grp_tres: {gres/gpu: 3, license/solver: 2}}
    climate: {parent: research, max_tres_per_job: {mem: 64G}, max_tres_mins_per_job: {cpu: 1000}}
    courses: {max_tres_per_job: {node: 2}, max_tres_per_node: {cpu: 4}}
  users:
    user1: {accounts: {climate: {}, courses: {max_tres_per_job: {node: 3}}}}
    user2: {accounts: {research/batch: {max_jobs: 0}}}`

func TestAccountAndQOSLimits(t *testing.T) {
	cluster := normalizeLayers(t, baseLayer, accountsLayer)
	checkRows(t, cluster, "user1", [][2]string{
		{"-t 120", "batch:std+mem:1"},
		{"-t 121", "exceeds-limit --time"},
		{"-t 121 --time-min=120", "batch:std+mem:1"},
		{"-t 600 -q long", "batch:std+mem:1"},
		{"-t 101 -c10", "exceeds-limit --time"},
		{"-N3 --mem=22G", "exceeds-limit --mem"},
		{"-p accel --gpus=3", "accel:dual:2"},
		{"-p accel --gpus=3 --exclusive -t 1", "exceeds-limit --gpus"},
		{"-L solver:3", "exceeds-limit"},
		{"-q long --array=1-4", "exceeds-limit --array"},
		{"-q large -c7", "exceeds-limit --qos"},
		{"-q quick", "access-denied --qos"},
		{"-q lnog", "unknown-name --qos"},
		{"-q long -p accel", "access-denied --qos"},
		{"-p debug -t 16", "exceeds-limit --time"},
		{"-p debug -t 16 -q long", "debug:std:1"},
		{"-p debug -A courses", "access-denied --account"},
		{"-A Courses -N3", "batch:std+mem:3"},
		{"-A courses -N4", "exceeds-limit --nodes"},
		{"-A courses -c5", "exceeds-limit --cpus-per-task"},
		{"--uid=1000 -t 9-0", "batch:std+mem:1"},
		{"-A research", "access-denied --account"},
		{"--account=", "unknown-name --account"},
		{"-A climat", "unknown-name --account"},
		{"--reservation=class", "access-denied --reservation"},
		{"--reservation=class -A courses", "batch:std+mem:1"},
	})
	checkRows(t, cluster, "user2", [][2]string{{"", "exceeds-limit"}, {"-p debug", "access-denied --account"}})
	checkRows(t, cluster, "user3", [][2]string{{"", "access-denied"}})
	checkRows(t, cluster, slurmconfig.APIUser, [][2]string{{"-t 9-0", "batch:std+mem:1"}, {"-p debug", "access-denied --partition"}})
	checkRows(t, cluster, "", [][2]string{{"-t 9-0", "batch:std+mem:1"}, {"-A courses -N3", "exceeds-limit --nodes"}, {"-p debug -N2", "exceeds-limit --nodes"}})
}

func TestUncheckedItems(t *testing.T) {
	for _, test := range []struct{ layer, options, expected string }{
		{`config_files: {job_submit.lua: "function slurm_job_submit() return 0 end function slurm_job_modify() return 0 end"}`, "", "the site's job_submit.lua"},
		{"{}", "--dependency=afterok:1", "--dependency=afterok:1"},
		{"{}", "--reservation=manual", "the reservation manual"},
		{accountsLayer, "", "the user's association"},
		{`{accounting: {external_qos: [site]}, partitions: {debug: {qos: site}}}`, "-q site", "the external QOS site"},
		{`{controller: {service: internal-load-balancer}, unmanaged: {nodes: {n1: {CPUs: 1}}, partitions: {lab: {Nodes: n1}}}}`, "-p lab", "the unmanaged nodes of partition lab"},
	} {
		result := jobfit.Check(normalizeLayers(t, baseLayer, test.layer), jobfit.Job{Options: strings.Fields(test.options)})
		if !result.CanStart || !strings.Contains(strings.Join(result.Unchecked, "\n"), test.expected) {
			t.Errorf("sbatch %s: expected %q in %q; %v", test.options, test.expected, result.Unchecked, result.Diagnostics)
		}
	}
	if unchecked := jobfit.Check(normalizeLayers(t, baseLayer), jobfit.Job{}).Unchecked; len(unchecked) > 0 {
		t.Errorf("a job without options has unchecked items: %q", unchecked)
	}
}

func TestScriptDirectives(t *testing.T) {
	cluster := normalizeLayers(t, baseLayer)
	for _, test := range []struct{ script, options, expected, position string }{
		{script: "#!/bin/sh\n\n  # comment\n#SBATCH -N2 -J 'a # b' # -N99\n#SBATCH\t--comment=a\\ b -p\n#SBATCH \"de\"bug\nsrun true", expected: "debug:std:2"},
		{script: "#!/bin/sh\n##SBATCH -N99\n# SBATCH -N99\n#sbatch -N99\n", expected: "batch:std+mem:1"},
		{script: "#!/bin/sh\n#SBATCH -N99\n", options: "-N2", expected: "batch:std+mem:2"},
		{script: "#!/bin/sh\n#SBATCH -J é --mem=1T\n", expected: "does-not-fit --mem", position: "job.sh:2:14"},
		{script: "#!/bin/sh\n#SBATCH --mem=1G\n", options: "--mem-per-cpu=1G", expected: "invalid-option --mem-per-cpu", position: "job.sh"},
		{script: "#!/bin/sh\n#SBATCH --mem = 1G\n", expected: "invalid-option --mem, invalid-option", position: "job.sh:2:9"},
		{script: "#!/bin/sh\n#SBATCH -J my job\n", expected: "invalid-option", position: "job.sh:2:15"},
		{script: "#!/bin/sh\nset -e\n#SBATCH -N99\n", expected: "batch:std+mem:1, ?script", position: "job.sh:3:1"},
		{script: "#!/bin/sh\n  #SBATCH -N99\n", expected: "batch:std+mem:1, ?script", position: "job.sh:2:1"},
		{script: "#!/bin/sh\n#SBATCH -J 'a\n", expected: "script", position: "job.sh:2:1"},
		{script: "#!/bin/sh\r#SBATCH -N99\r", expected: "batch:std+mem:1, ?script", position: "job.sh:1:1"},
		{script: "#SBATCH -N1\n", expected: "script", position: "job.sh:1:1"},
		{script: "", expected: "script", position: "job.sh:1:1"},
		{script: "\ufeff#!/bin/sh\r\n#SBATCH -N99\r\n", expected: "script, script, does-not-fit --nodes", position: "job.sh:1:1"},
		{script: "#!/bin/sh\n#SBATCH -c9 -t 40\n#SBATCH hetjob\n#SBATCH -N2\n", expected: "batch:mem:1, batch:std+mem:2"},
		{script: "#!/bin/sh\n#SBATCH -t 40\n#SBATCH hetjob\n#SBATCH -p debug\n", expected: "exceeds-limit --time", position: "job.sh:2:9"},
	} {
		result := jobfit.Check(cluster, jobfit.Job{Script: slurmconfig.File{Name: "job.sh", Data: []byte(test.script)}, Options: strings.Fields(test.options)})
		position := ""
		if len(result.Diagnostics) > 0 {
			position = result.Diagnostics[0].Position.String()
		}
		if actual := summarizeResult(result); actual != test.expected || position != test.position {
			t.Errorf("%q %s:\n  actual %q at %s\nexpected %q at %s\n%v", test.script, test.options, actual, position, test.expected, test.position, result.Diagnostics)
		}
	}
}

func TestRequestEqualsOptions(t *testing.T) {
	cluster := normalizeLayers(t, baseLayer, accountsLayer)
	for options, request := range map[string]jobfit.Request{
		"-p accel -N1-3 -n4 -c2 --gpus=3 --mem=1024 -t 2": {Partition: "accel", MaxNodes: 3, Tasks: 4, CPUsPerTask: 2, GPUs: 3, MemoryPerNodeMiB: 1024, TimeLimit: 61 * time.Second},
		"-p accel -N2 --gpus-per-node=x:1":                {Partition: "accel", Nodes: 2, GPUsPerNode: 1, GPUType: "x"},
		"-A courses -C bigmem --exclusive":                {Account: "courses", Constraint: "bigmem", Exclusive: true},
		"-q long -L solver:2 --array=1-4":                 {QOS: "long", Licenses: "solver:2", Array: "1-4"},
		"-t 121":                                          {TimeLimit: 2*time.Hour + 1},
		"--ntasks=-1":                                     {Tasks: -1},
	} {
		expected := jobfit.Check(cluster, jobfit.Job{Options: strings.Fields(options), User: "user1"})
		if diff := cmp.Diff(expected, jobfit.Check(cluster, jobfit.Job{Request: request, User: "user1"})); diff != "" {
			t.Errorf("sbatch %s (-options +Request):\n%s", options, diff)
		}
	}
}

func TestRecordedSbatchResults(t *testing.T) {
	cluster := normalizeLayers(t, string(testkit.ReadFile(t, testkit.RequireSharedPath(t, "slurm/demand/cluster.yaml"))))
	for line := range bytes.Lines(testkit.ReadFile(t, testkit.RequireSharedPath(t, "slurm/demand/sbatch.jsonl"))) {
		var row struct {
			Accepted bool
			Options  []string
		}
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		if result := jobfit.Check(cluster, jobfit.Job{Options: row.Options}); result.CanStart != row.Accepted {
			t.Errorf("sbatch %q: CanStart is %v; %v", row.Options, result.CanStart, result.Diagnostics)
		}
	}
}

func TestEmptyClusterIsAnError(t *testing.T) {
	for _, cluster := range []*slurmconfig.Cluster{nil, {}, {Config: slurmconfig.Default()}} {
		if result := jobfit.Check(cluster, jobfit.Job{}); result.CanStart || result.WriteText(io.Discard) != nil {
			t.Errorf("%+v: %+v", cluster, result)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("#SBATCH -N2-4 --mem=1G -C '[std|mem]' # x\n#SBATCH hetjob\n#SBATCH -p accel --gres=gpu:1\n", "-t 1-0 -L solver:2")
	f.Add("#SBATCH -B 1:2:1 --tres-per-task=cpu=2,gres/gpu:a=1 -n3 \\\n", "--array=0-9:2%2 -w std-[0-1] -x mem-0 -A courses : -q long")
	f.Add("#SBATCH -C [std*1&mem*2] --prefer=(std|mem)&bigmem\n", "--gpus=2k --ntasks-per-gpu=2 -N1,3-5:2")
	checkJob, err := jobfit.BindCluster(normalizeLayers(f, baseLayer, accountsLayer))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, directives, options string) {
		script := slurmconfig.File{Name: "job.sh", Data: []byte("#!/bin/sh\n" + directives)}
		result := checkJob(jobfit.Job{Script: script, Options: strings.Split(options, " "), User: "user1"})
		if result.CanStart != (len(result.Placements) > 0) {
			t.Errorf("CanStart is %v, with the placements %v", result.CanStart, result.Placements)
		}
		for _, p := range result.Placements {
			if p.Nodes < 1 || p.MaxNodes < p.Nodes || p.MaxNodes > 8 {
				t.Errorf("invalid node count in %+v", p)
			}
		}
		for _, d := range result.Diagnostics {
			if strings.Contains(d.Cause, "running job_submit.lua") || d.Line > bytes.Count(script.Data, []byte("\n"))+1 {
				t.Error(d)
			}
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	cluster := normalizeLayers(b, baseLayer, accountsLayer)
	for name, options := range map[string]string{"accepted": "-n12 -t 60", "rejected": "-N9 --mem=200G -t 60"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				jobfit.Check(cluster, jobfit.Job{Options: strings.Fields(options), User: "user1"})
			}
		})
	}
}
