package slinky

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/tree"
)

// CheckSite reports what must change in site, the slurm.conf of an external controller, for the
// workers to join it on port. fileName is the position of the problems that have no line.
func (c *Cluster) CheckSite(fileName string, site *confmap.File, port int) diag.Diagnostics {
	s := siteChecker{fileName: fileName, settings: map[string]confmap.Pair{}}
	records, nodeCount := map[[2]string]confmap.Line{}, 0
	for _, line := range site.Lines {
		key := strings.ToLower(line[0].Key)
		s.settings[key], records[[2]string{key, line[0].Value}] = line[0], line
		if key == "nodename" && !strings.EqualFold(line[0].Value, "DEFAULT") {
			count, _ := confmap.CountHosts(line[0].Value) // confmap.Check reports an invalid list
			nodeCount += min(count, confmap.MaxNodes)
		}
	}
	const onlyMethod = "the pods have no other authentication method"
	s.requireToken("AuthType", AuthType, "", onlyMethod)
	s.requireToken("CredType", CredType, "", onlyMethod)
	s.requireToken("AuthAltTypes", tokenAuthType, "", "the operator calls slurmrestd with a token")
	s.requireToken("AuthInfo", AuthInfo, "", "users who exist only in the login pods could run no job")
	s.requireToken("SlurmctldParameters", configlessOption, "", "workers fetch their configuration from the controller")
	s.requireToken("SelectType", "select/cons_tres", "select/cons_tres", "no other plugin supports dynamic nodes")
	s.requireToken("ReturnToService", "2", "", "a worker that restarts would stay down")
	if c.hasGPUs() {
		s.requireToken("GresTypes", "gpu", "", "the workers have GPUs")
	}
	var gresNames []string
	for _, set := range c.NodeSets {
		gresNames = append(gresNames, set.GRESNames...)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(gresNames))) {
		s.requireToken("GresTypes", name, "", "the workers have this generic resource")
	}
	s.requirePort(port, "controller.external.port is")
	if port != ControllerPort && !c.Chart.ExternalControllerPort {
		s.requirePort(ControllerPort, "the slurmrestd of chart "+c.Chart.Version+" calls")
	}
	if expected := strconv.Itoa(SlurmdPort); cmp.Or(s.lookupValue("SlurmdPort"), expected) != expected {
		s.rejectSetting("SlurmdPort", "workers listen on the site's SlurmdPort, but the operator probes them on "+expected+" and would restart them indefinitely", "set SlurmdPort to "+expected)
	}
	for _, set := range c.NodeSets {
		nodeCount += set.MaxNodes
	}
	if limit, _ := confmap.ParseNumber(s.lookupValue("MaxNodeCount"), 32); int(limit) < nodeCount {
		s.rejectSetting("MaxNodeCount", fmt.Sprintf("MaxNodeCount is %d, but the site's nodes and the workers need %d records", limit, nodeCount), fmt.Sprintf("set MaxNodeCount to at least %d", nodeCount))
	}
	var missing []string
	operatorRecords, chartRecords := c.BuildRecords()
	for _, line := range append(operatorRecords, chartRecords...) {
		siteLine, exists := records[[2]string{strings.ToLower(line[0].Key), line[0].Value}]
		members, _ := siteLine.Get(line[1].Key)
		if !exists {
			missing = append(missing, line[0].Key+"="+line[0].Value)
		} else if slices.ContainsFunc(strings.Split(line[1].Value, ","), func(item string) bool { return !HasToken([]string{members.Value}, item) }) {
			s.reportProblem(diag.Error, siteLine[0].KeyAt, fmt.Sprintf("the block renders %s with %s=%s", line[0].Value, line[1].Key, line[1].Value), "replace this line with that of render --what slurm.conf")
		}
	}
	if len(missing) > 0 && !site.Incomplete {
		s.rejectSetting("", "there is no line for "+tree.FormatNames(missing), "save the output of render --what slurm.conf in this file's directory, and Include it")
	}
	for _, line := range site.ListRecords(confmap.Partition) {
		if nodes, _ := line.Get("Nodes"); strings.EqualFold(nodes.Value, "ALL") {
			s.reportProblem(diag.Warning, nodes.ValueAt, "Nodes=ALL includes the workers, so this partition's jobs also run in the cloud", "list the site's nodes if they should not")
		}
	}
	return s.diagnostics
}

type siteChecker struct {
	fileName    string
	settings    map[string]confmap.Pair // the last pair of each key, by lowercase key
	diagnostics diag.Diagnostics
}

func (s *siteChecker) lookupValue(key string) string { return s.settings[strings.ToLower(key)].Value }

func (s *siteChecker) rejectSetting(key, cause, fix string) {
	s.reportProblem(diag.Error, cmp.Or(s.settings[strings.ToLower(key)].ValueAt, diag.Position{File: s.fileName}), cause, fix)
}

func (s *siteChecker) reportProblem(severity diag.Severity, at diag.Position, cause, fix string) {
	s.diagnostics = append(s.diagnostics, diag.Compose(diag.Diagnostic{Severity: severity, Code: diag.CodeSiteConf, Position: at, Cause: cause, Fix: fix}))
}

func (s *siteChecker) requireToken(key, token, defaultValue, reason string) {
	_, plugin, _ := strings.Cut(token, "/") // Slurm also accepts a plugin without its type prefix
	if value := []string{cmp.Or(s.lookupValue(key), defaultValue)}; !HasToken(value, token) && (plugin == "" || !HasToken(value, plugin)) {
		s.rejectSetting(key, key+" needs "+token+", because "+reason, "add "+token)
	}
}

func (s *siteChecker) requirePort(port int, subject string) {
	ports := cmp.Or(s.lookupValue("SlurmctldPort"), strconv.Itoa(ControllerPort))
	if low, high := parsePortRange(ports); port < low || port > high {
		s.rejectSetting("SlurmctldPort", fmt.Sprintf("the controller listens on %s, but %s %d", secret.Quote(ports), subject, port), "add that port to SlurmctldPort")
	}
}
