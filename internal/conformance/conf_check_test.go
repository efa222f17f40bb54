package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/conformance/slurmtest"
	"github.com/gco-io/gcoslurm/internal/testkit"
	"github.com/gco-io/gcoslurm/internal/testkit/confcases"
)

// TestConfCheckOnEveryKey tests valid and invalid values for each key of the catalog.
func TestConfCheckOnEveryKey(t *testing.T) {
	t.Parallel()
	var cases []confcases.Case
	for _, section := range []struct {
		kind   confmap.Kind
		scope  confmap.Scope
		prefix string
	}{
		{confmap.SlurmConf, confmap.Global, ""},
		{confmap.SlurmConf, confmap.Node, "NodeName=DEFAULT State=FUTURE | NodeName=n1 "},
		{confmap.SlurmConf, confmap.Partition, "PartitionName=p "},
		{confmap.SlurmConf, confmap.NodeSet, "NodeSet=s "},
		{confmap.SlurmConf, confmap.DownNodes, "NodeName=n1 State=FUTURE | DownNodes=n1 "},
		{confmap.SlurmdbdConf, confmap.Global, ""},
		{confmap.CgroupConf, confmap.Global, ""},
	} {
		for p := range confmap.Parameters(section.kind, section.scope) {
			for _, value := range listTestValues(p) {
				c := confcases.Case{Kind: section.kind, Lines: section.prefix + p.Name + "=" + value}
				if value == "bogus" && slices.Contains([]string{"TaskPlugin", "ProctrackType", "CgroupPlugin", "DefRuntimePlugin"}, p.Name) {
					c.Expected = "S"
				}
				cases = append(cases, c)
			}
		}
	}
	compareWithDaemons(t, cases)
}

// TestConfCheckOnCaseTable tests the rows of confmap's own table against the daemons.
func TestConfCheckOnCaseTable(t *testing.T) {
	t.Parallel()
	compareWithDaemons(t, confcases.LoadCases(t))
}

// hostDependentKeys name users, paths and hosts, which Check does not validate.
var hostDependentKeys = regexp.MustCompile(`(?i)^(SlurmctldHost|ControlMachine|ControlAddr|Backup.*|SlurmctldAddr|Slurmd?User|PluginDir|StateSaveLocation|` +
	`.*(Log|Pid)File|Archive(Dir|Script)|.*PassScript|Dbd(Host|Addr|BackupHost)|Storage(Host|Port|Loc|BackupHost)|DefaultQOS|` +
	`Accounting.*Host|AllowGroups|(Prolog|Epilog)(Slurmctld)?|.*Prog(ram)?|AuthInfo|.*HttpAuthParameters)$`)

func listTestValues(p confmap.Parameter) []string {
	if hostDependentKeys.MatchString(p.Name) {
		return nil
	}
	values := p.Values()
	switch p.Type {
	case confmap.TypeRecord:
		return nil
	case confmap.TypeBool:
		return []string{"yes", "on"}
	case confmap.TypeUint16:
		if p.Name == "MessageTimeout" || p.Name == "DbdPort" {
			return []string{"7000", "65536"} // with 0, the daemon never responds
		}
		return []string{"7000", "0", "65536"}
	case confmap.TypeUint32, confmap.TypeUint64:
		return []string{"20000", "0", "2G"}
	case confmap.TypeFloat:
		return []string{"99.5", "99%"}
	case confmap.TypeTime:
		return []string{"1-12", "36h"}
	case confmap.TypePurge:
		return []string{"30days", "4weeks"}
	case confmap.TypePlugin, confmap.TypePlugins:
		if p.Name == "CertgenType" {
			return values // with an invalid one, scontrol ping fails
		}
		return append(slices.DeleteFunc(values, pluginsWithDependencies.MatchString), "bogus")
	case confmap.TypeEnum, confmap.TypeFlags, confmap.TypeOptions:
		if p.Name == "StorageParameters" {
			return []string{"bogus"} // with an SSL option, a newer client library retries the sandbox's server indefinitely
		}
		return []string{strings.Replace(values[len(values)/2], "=", "=1", 1), "bogus"}
	}
	return []string{"7000", "bogus"}
}

// pluginsWithDependencies matches the plugins that need a library, a device, a key or a file of their own.
var pluginsWithDependencies = regexp.MustCompile(`lua|munge|jwt|s2n|^(auth|cred)/none|^accounting_storage/slurmdbd|^(burst_buffer|node_features|certmgr)/|` +
	`^switch/[hn][pv]|^topology/[brt]|^jobcomp/[ekmsf]|^acct_gather.*/([^n]|n[^o])|llhttp|tpu|resctrl`)

// hostDependentErrors are caused by the sandbox, not by the conf.
var hostDependentErrors = regexp.MustCompile(`High latency|Address family|Unable to resolve|getaddrinfo|slurm_set_addr|_set_slurmd_addr|_set_node_addrs|Could not find configured|Database settings not recommended`)

func compareWithDaemons(t *testing.T, cases []confcases.Case) {
	sandbox := slurmtest.New(t)
	matchCount, rejectedCount, currentLines := 0, 0, ""
	t.Cleanup(func() {
		if currentLines != "" {
			t.Logf("stopped at %s", currentLines)
		}
	})
	cases = slices.DeleteFunc(cases, func(c confcases.Case) bool { return !c.AppliesTo(sandbox.Release()) })
	for _, c := range cases {
		currentLines = c.Lines
		problems, result := c.Check(t, sandbox.Release()), startDaemonOnConf(t, sandbox, c)
		logged := slices.DeleteFunc(result.Errors, hostDependentErrors.MatchString)
		if !result.Started {
			rejectedCount++
		}
		blocksJobs := strings.HasPrefix(c.Expected, "S")
		if slices.ContainsFunc(problems, isConfError) != (!result.Started || blocksJobs) || len(logged) > 0 && len(problems) == 0 {
			t.Errorf("%s: %s\n  Check returns: %v\n  Slurm starts: %t %s %q", c.Kind, c.Lines, problems, result.Started, result.Fatal, logged)
			continue
		}
		matchCount++
	}
	currentLines = ""
	t.Logf("%d of %d results match on Slurm %s, which rejected %d", matchCount, len(cases), sandbox.Release(), rejectedCount)
}

func isConfError(p confmap.Problem) bool { return p.Severity == confmap.Error }

// startDaemonOnConf starts the daemon that reads the file.
func startDaemonOnConf(t *testing.T, sandbox *slurmtest.Sandbox, c confcases.Case) slurmtest.StartResult {
	cfg := slurmtest.Config{Files: c.Files(t)}
	text := cfg.Files[c.Kind.String()]
	slurmConf := confcases.Case{Lines: "NodeName=n[1-4] State=FUTURE"}
	switch c.Kind {
	case confmap.SlurmConf:
		cfg.Conf = text
		delete(cfg.Files, c.Kind.String())
		if cfg.Files["gres.conf"] != "" {
			return printGres(sandbox, cfg, true)
		}
		return sandbox.CheckConfig(cfg)
	case confmap.SlurmdbdConf:
		return sandbox.StartAccounting(text)
	case confmap.TopologyConf:
		plugin := map[byte]string{'S': "tree", 'B': "block", 'R': "ring"}[text[0]]
		slurmConf.Lines += " | TopologyPlugin=topology/" + plugin
	case confmap.GresConf:
		cfg.Conf = confcases.Case{Lines: "GresTypes=gpu,shard | NodeName=n1 NodeAddr=localhost Gres=gpu:1"}.Text(t)
		return printGres(sandbox, cfg, false)
	}
	cfg.Conf = slurmConf.Text(t)
	return sandbox.CheckConfig(cfg)
}

var declaredGPUs, foundGPUs = regexp.MustCompile(`Gres=gpu:(?:\w+:)?(\d)`), regexp.MustCompile(`Gres Name=gpu .*Count=(\d) .*File=`)

// printGres runs slurmd -G, which reads gres.conf for the node n1 and exits. With
// requiresAllGPUs, a node that finds fewer GPUs than it declares counts as not started.
func printGres(sandbox *slurmtest.Sandbox, cfg slurmtest.Config, requiresAllGPUs bool) slurmtest.StartResult {
	cfg.Files["cgroup.conf"] = "CgroupPlugin=disabled\n"
	sandbox.CheckConfig(cfg)
	output, err := sandbox.Run("slurmd", "-G", "-N", "n1")
	result := slurmtest.StartResult{Started: err == nil, Fatal: output}
	if declared := declaredGPUs.FindStringSubmatch(cfg.Conf); requiresAllGPUs && declared != nil {
		foundCount := 0
		for _, match := range foundGPUs.FindAllStringSubmatch(output, -1) {
			foundCount += int(match[1][0] - '0')
		}
		result.Started = result.Started && declared[1] == strconv.Itoa(foundCount)
	}
	return result
}

// TestConfCheckOnRealFiles verifies that Slurm rejects each line of a real site's
// file that has an error, and starts on the file without those lines.
func TestConfCheckOnRealFiles(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(testkit.RequireSharedPath(t, "slurm/real-confs"), "*", "slurm.conf"))
	sandbox := slurmtest.New(t)
	sandbox.StartAccounting("")
	files := map[string]*confmap.File{}
	for _, path := range paths {
		files[path], _ = confmap.Parse(confmap.SlurmConf, path, testkit.ReadFile(t, path), os.DirFS(filepath.Dir(path)))
		addNodeHosts(sandbox, files[path])
		createSiteQOS(sandbox, files[path]) // now, while sacctmgr has a slurm.conf that it can read
	}
	confirmedCount := 0
	for _, path := range paths {
		f := files[path]
		found := listConfErrors(f, sandbox.Release())
		corrected := &confmap.File{Lines: slices.Clone(f.Lines)}
		// Removing one line can invalidate another.
		for remaining := found; len(remaining) > 0; remaining = listConfErrors(corrected, sandbox.Release()) {
			for _, p := range remaining {
				corrected.Lines[findLineIndex(f, p)] = nil
			}
		}
		if result := sandbox.CheckConfig(buildPortableConf(t, corrected.Lines)); !result.Started {
			t.Errorf("%s does not start without its errors: %s %q", path, result.Fatal, result.Errors[:min(len(result.Errors), 8)])
			continue
		}
		for _, p := range found {
			lines, i := slices.Clone(corrected.Lines), findLineIndex(f, p)
			if lines[i] = f.Lines[i]; sandbox.CheckConfig(buildPortableConf(t, lines)).Started {
				t.Errorf("Slurm starts despite %v", p)
			} else {
				confirmedCount++
			}
		}
	}
	t.Logf("%d errors in %d files were confirmed", confirmedCount, len(paths))
}

// addNodeHosts makes the nodes of f resolve. Debian's Slurm retries each failed lookup for 10 seconds.
func addNodeHosts(sandbox *slurmtest.Sandbox, f *confmap.File) {
	for _, pair := range slices.Concat(f.Lines...) {
		if !slices.Contains([]string{"nodename", "nodehostname", "nodeaddr", "bcastaddr"}, strings.ToLower(pair.Key)) {
			continue
		}
		if hosts, err := confmap.Hosts(pair.Value); err == nil {
			for host := range hosts {
				sandbox.AddHost(host)
			}
		}
	}
}

func listConfErrors(f *confmap.File, release string) []confmap.Problem {
	return slices.DeleteFunc(confmap.Check(f, confmap.Facts{SlurmVersion: release}), func(p confmap.Problem) bool { return !isConfError(p) })
}

func findLineIndex(f *confmap.File, p confmap.Problem) int {
	return slices.IndexFunc(f.Lines, func(line confmap.Line) bool { return slices.Contains(line, p.Pairs[0]) })
}

func createSiteQOS(sandbox *slurmtest.Sandbox, f *confmap.File) {
	for _, line := range f.ListRecords(confmap.Partition) {
		for _, key := range []string{"QOS", "AllowQos", "DenyQos"} {
			p, _ := line.Get(key)
			for name := range strings.SplitSeq(p.Value, ",") {
				if name != "" {
					_, _ = sandbox.Run("sacctmgr", "-i", "add", "qos", name) // it fails for one that exists
				}
			}
		}
	}
}

// siteKeys need a site's own services, plugins or other files.
var siteKeys = regexp.MustCompile(`(?i)^(ClusterName|Auth.*|CredType|CryptoType|AccountingStoragePort|TopologyPlugin|` +
	`JobSubmitPlugins|JobCompLoc|BurstBufferType|NodeFeaturesPlugins)$`)

// buildPortableConf returns a site's lines with the sandbox's users, paths and hosts.
func buildPortableConf(t *testing.T, lines []confmap.Line) slurmtest.Config {
	var b strings.Builder
	b.WriteString(confcases.Case{Lines: "-MaxNodeCount | -NodeSet | -PartitionName | JobCompLoc=/dev/null | SlurmSchedLogFile=/dev/null"}.Text(t))
	for _, line := range lines {
		if line != nil && !hostDependentKeys.MatchString(line[0].Key) && !siteKeys.MatchString(line[0].Key) {
			fmt.Fprintln(&b, line)
		}
	}
	return slurmtest.Config{Conf: strings.ReplaceAll(b.String(), ",X11", "")} // Slurm may be built without it
}
