package confmap

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/internal/ascii"
	"github.com/gco-io/gcoslurm/internal/secret"
)

// reportUnknownValue reports an item that is not among a parameter's values. It always returns false.
func (c *checker) reportUnknownValue(severity Severity, param *Parameter, p *Pair, item string) bool {
	values := c.catalog.values[param.id]
	fix := "see the manual of " + c.kind.String()
	if len(param.values) <= 130 {
		fix = "choose from " + strings.Join(values, ", ")
	}
	effect := ""
	switch {
	case param.Name == "TaskPlugin" || param.Name == "ProctrackType" || param.Name == "CgroupPlugin" || param.Name == "NamespaceType":
		effect = ", so no slurmd can start"
	case param.Name == "CertgenType":
		effect = ", so no command and no job can start"
	case param.Name == "DefRuntimePlugin":
		effect = ", so sbatch, srun and salloc fail"
	case param.Name == "CliFilterPlugins":
		effect = ", so sbatch, srun and salloc fail unless it is the site's own plugin"
	case param.Name == "MpiDefault":
		effect = ", so srun fails unless it is given --mpi"
	case param.Type == TypeOptions:
		effect = ", and ignores it"
	}
	name, _, _ := strings.Cut(item, "=")
	other := c.catalog.findOtherRelease(func(other *catalog) bool { return other.hasValue(param, name) })
	if other != "" {
		fix = "remove it, or use Slurm " + other + ", which defines it"
	}
	f := c.addProblem(severity, CodeUnknownValue, p, "Slurm %s does not define %s in %s%s", c.catalog.release.Version, quote(item), param.Name, effect).fixf("%s", fix)
	if f == nil || other != "" || secret.ContainsSecret(p.Value) {
		return false
	}
	if f.suggestName(name, values).Suggestion == "" {
		// A plugin may have been named without its prefix.
		prefix, _, _ := strings.Cut(values[0], "/")
		f.suggestName(prefix+"/"+item, values)
	}
	return false
}

// hasValue reports whether name is a release-specific value of the key of param.
func (c *catalog) hasValue(param *Parameter, name string) bool {
	if param = c.findParameter(param.kind, param.scope, param.Name); param == nil {
		return false
	}
	prefix, _, _ := strings.Cut(param.values, "/")
	option := cmp.Or(c.options[optionKey{param.id, ascii.ToLower(name)}], c.options[optionKey{param.id, prefix + "/" + name}])
	return option != nil && option.hasReleaseRange && option.Status <= Deprecated
}

func (c *checker) checkEnum(param *Parameter, p *Pair) bool {
	for _, value := range c.catalog.values[param.id] {
		if equalFoldASCII(p.Value, value) {
			return true
		}
	}
	// Slurm accepts further forms for these keys.
	known := false
	switch name, count, _ := strings.Cut(p.Value, ":"); param.Name {
	case "OverSubscribe", "Shared":
		if known = equalFoldASCII(name, "YES") || equalFoldASCII(name, "FORCE"); known && (!isAllDigits(count) || parseNumberOrZero(count) < 2 && !equalFoldASCII(p.Value, "FORCE:1")) {
			return c.reportBadValue(Warning, param, p, "the number of jobs must be at least 1 after FORCE, and 2 after YES")
		}
	case "State", "SelectTypeParameters":
		for _, value := range c.catalog.values[param.id] {
			if hasPrefixFold(p.Value, value) && (param.scope == Partition || hasItem("CLOUD,EXTERNAL,DRAIN,FAIL", value)) {
				c.warnf(CodeMisread, p, "Slurm reads only the start of this %s, and ignores the rest", param.Name).fixf("write one value, such as %s", value)
				return true
			}
		}
		known = param.scope != Partition && (equalFoldASCII(p.Value, "ALLOCATED") || equalFoldASCII(p.Value, "MIXED"))
	default:
		known = strings.Contains(param.Name, "Debug") && countLeadingDigits(p.Value) > 0
	}
	return known || c.reportUnknownValue(param.severity(), param, p, p.Value)
}

func (c *checker) checkPlugins(param *Parameter, p *Pair) bool {
	values := c.catalog.values[param.id]
	switch {
	case slices.Contains(values, p.Value), c.checkDisabledPlugin(param, p):
		return true
	case param.Type == TypePlugin && (param.Name != "NamespaceType" || p.Value == ""):
		return isLoadablePlugin(param, values, p.Value) || c.reportUnknownPlugin(param, p, p.Value)
	}
	isValid := true
	for item := range splitItems(p.Value) {
		isValid = (isLoadablePlugin(param, values, item) || c.reportUnknownPlugin(param, p, item)) && isValid
	}
	return isValid
}

// checkDisabledPlugin returns whether the value is one of Slurm's aliases for "no plugin".
func (c *checker) checkDisabledPlugin(param *Parameter, p *Pair) bool {
	switch param.Name {
	case "AuthType", "CredType", "CryptoType", "PreemptType", "TLSType":
		return false
	case "TopologyPlugin":
		return hasItem("none,default,topology/none,topology/default", p.Value)
	case "MpiDefault":
		return containsFold(p.Value, "none") || containsFold(p.Value, "openmpi")
	case "BurstBufferType", "DefRuntimePlugin":
		return p.Value == ""
	}
	if !strings.Contains(param.values, "none") || !containsFold(p.Value, "none") {
		return false
	}
	if strings.Contains(p.Value, ",") {
		c.warnf(CodeNoEffect, p, "none disables every other plugin in %s", param.Name).fixf("remove it or them")
	}
	return true
}

// isLoadablePlugin reports whether Slurm finds a plugin under the name.
func isLoadablePlugin(param *Parameter, values []string, name string) bool {
	for _, value := range values {
		prefix, short, _ := strings.Cut(value, "/")
		before, after, _ := strings.Cut(name, "/")
		switch {
		case name == value, param.hasTrait("short") && name == short:
			return true
		case !param.hasTrait("short") && param.Name != "PreemptType" && strings.HasPrefix(name, prefix) && name[len(prefix):] == "_"+short:
			return true // the name of the plugin's file
		case after == short && short != "" && isLegacyPrefix(param, before):
			return true
		}
	}
	return param.Name == "AcctGatherEnergyType" && strings.TrimPrefix(name, "acct_gather_energy/") == "rsmi"
}

// legacyPrefixes maps a former plugin prefix to the current one.
var legacyPrefixes = map[string]string{"job_container": "namespace/", "acct_gather_infiniband": "acct_gather_interconnect/", "auth": "cred/"}

func isLegacyPrefix(param *Parameter, prefix string) bool {
	currentPrefix, isLegacy := legacyPrefixes[prefix]
	return isLegacy && strings.HasPrefix(param.values, currentPrefix) || prefix == "crypto" && param.Name == "CryptoType"
}

func (c *checker) reportUnknownPlugin(param *Parameter, p *Pair, name string) bool {
	severity := param.severity()
	if dir := c.catalog.findParameter(c.kind, Global, "PluginDir"); dir != nil && c.states[dir.id].lastLine > 0 && strings.Contains(c.lines[c.states[dir.id].lastLine-1][0].Value, ":") {
		severity = Warning // a second directory holds the site's own plugins
	}
	if name == "select/cons_res" {
		if f := c.addProblem(severity, CodeUnknownValue, p, "select/cons_res was removed from Slurm").fixf("use select/cons_tres instead"); f != nil {
			f.Suggestion = "select/cons_tres"
		}
		return false
	}
	return c.reportUnknownValue(severity, param, p, name)
}

// checkFlags checks a list of flags or options. Rules can still rely on a list
// from which Slurm drops an item.
func (c *checker) checkFlags(param *Parameter, p *Pair) bool {
	isValid := true
	for item := range splitItems(p.Value) {
		name, argument, assigned := strings.Cut(item, "=")
		known, takesArgument := findOption(param, c.catalog.values[param.id], name)
		switch {
		case known == "" || assigned && !takesArgument && param.Type == TypeFlags:
			if !c.reportRemovedOption(param, p, name) {
				c.reportUnknownValue(param.severity(), param, p, item)
				isValid = isValid && param.Type == TypeOptions
			}
		case takesArgument && !assigned:
			c.addProblem(param.severity(), CodeBadValue, p, "%s in %s needs a value", known, param.Name).fixf("write %s=<value>", known)
			isValid = isValid && param.Type == TypeOptions
		case assigned:
			c.checkOptionArgument(param, p, known, argument)
		}
	}
	return isValid
}

// findOption returns name in the catalog's letter case, or "".
func findOption(param *Parameter, values []string, name string) (known string, takesArgument bool) {
	for _, value := range values {
		known, takesArgument = strings.CutSuffix(value, "=")
		if equalFoldASCII(known, name) || known[len(known)-1] == '_' && hasPrefixFold(name, known) {
			return known, takesArgument
		}
	}
	if param.Name == "PrivateData" && !strings.HasSuffix(name, "s") {
		return findOption(param, values, name+"s")
	}
	return "", false
}

func (c *checker) checkResourceLimits(param *Parameter, p *Pair) bool {
	if p.Value == "ALL" || p.Value == "NONE" {
		return true
	}
	if param.Name == "PropagateResourceLimits" {
		if except := c.getSetting("PropagateResourceLimitsExcept", "").pair; except != nil {
			c.warnf(CodeNoEffect, p, "Slurm ignores PropagateResourceLimits when PropagateResourceLimitsExcept is set").fixf("keep one").withPairs(except)
			return true
		}
	}
	for item := range strings.FieldsFuncSeq(p.Value, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' }) {
		if item == "ALL" || item == "NONE" {
			return c.reportBadValue(Error, param, p, item+" cannot be combined with other items")
		}
		if !slices.Contains(c.catalog.values[param.id], strings.TrimPrefix(item, "RLIMIT_")) {
			return c.reportUnknownValue(Error, param, p, item)
		}
	}
	return true
}

// reportRemovedOption reports an item that only an older Slurm supports, and returns whether name is one.
func (c *checker) reportRemovedOption(param *Parameter, p *Pair, name string) bool {
	option := c.catalog.options[optionKey{param.id, ascii.ToLower(name)}]
	switch {
	case option == nil || option.Status < Ignored:
		return false
	// Only the backfill plugin rejects max_job_bf.
	case option.Status == Removed && (param.Name != "SchedulerParameters" || c.isPartial || c.getSetting("SchedulerType", "backfill").contains("backfill")):
		c.errorf(CodeUnknownValue, p, "%s was removed from %s, and Slurm %s does not start with it", name, param.Name, c.catalog.release.Version).fixf("%s", describeReplacement(option))
	default:
		c.warnf(CodeObsolete, p, "Slurm %s ignores %s in %s", c.catalog.release.Version, name, param.Name).fixf("%s", describeReplacement(option))
	}
	return true
}

// checkOptionArgument checks the argument of an item. name is in the catalog's letter case.
func (c *checker) checkOptionArgument(param *Parameter, p *Pair, name, argument string) {
	option := c.catalog.options[optionKey{param.id, ascii.ToLower(name)}]
	if option == nil {
		return
	}
	severity, fix := Warning, ""
	if option.hasTrait("fatal") || name == "max_dbd_msg_action" && c.getAccountingStorage().contains("slurmdbd") ||
		hasPrefixFold(name, "rl_") && containsFold(p.Value, "rl_enable") {
		severity = Error
	}
	switch option.Type {
	case TypeEnum:
		if !hasItem(option.values, argument) {
			fix = "write one of " + option.values
		}
	case "seconds":
		if !isAllDigits(argument) {
			fix = "write a number of seconds"
		}
		if strings.Contains(argument, ":") || hasPrefixFold(argument, "now") {
			severity = Warning // Slurm reads a point in time
		}
	case "ports":
		if s, err := parseRange(argument); err != nil || s.low == 0 || s.high > math.MaxUint16 || isAllDigits(argument) {
			fix = "write a range up to 65535, such as 12000-12999"
		}
	case "int":
		minValue, maxValue := int64(option.minValue), int64(min(option.maxValue, math.MaxUint32))
		// Slurm uses the leading digits.
		end := skipWhile(argument, len(argument)-len(strings.TrimLeft(argument, "+-")), isDigit)
		n, err := strconv.ParseInt(argument[:end], 10, 64)
		if option.hasTrait("fatal-above") && (n > maxValue || n < 0 && option.hasTrait("unsigned")) {
			severity = Error
		} else if n > 0 && end < len(argument) || n < 0 && option.hasTrait("unsigned") {
			severity = Warning
		}
		if (err != nil || end < len(argument) || n < minValue || n > maxValue) && (n != -1 || !option.hasTrait("minus-one")) {
			fix = "write an integer from " + strconv.FormatInt(minValue, 10) + " to " + strconv.FormatInt(maxValue, 10)
		}
	}
	if fix != "" {
		c.addProblem(severity, CodeBadValue, p, "%s is not a valid %s in %s", quote(argument), name, param.Name).fixf("%s", fix)
	}
}

func describeReplacement(param *Parameter) string {
	if param.Replacement == "" {
		return "remove it"
	}
	return "use " + param.Replacement + " instead"
}
