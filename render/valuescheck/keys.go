package valuescheck

import (
	"cmp"
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gco-io/gcoslurm/internal/compat"
	"github.com/gco-io/gcoslurm/internal/diag"
	"github.com/gco-io/gcoslurm/internal/secret"
	"github.com/gco-io/gcoslurm/internal/tree"
)

//go:embed keys.tsv
var keysTSV string

// The types of keys.tsv that have rows for their members. See types.go for the others.
const (
	// typeMap is a mapping whose members the templates read by name, so they ignore others.
	typeMap = "map"
	// typeResource is a mapping that is copied into a custom resource, whose schema rejects unknown members.
	typeResource = "resource"
	// typeRemoved is a key of an older chart.
	typeRemoved = "removed"
	// typeNewer is a key of a later chart. The loader derives it from since=.
	typeNewer = "newer"
)

// chartKey is one row of keys.tsv.
type chartKey struct {
	typeName string
	// argument is the choices of a choice, the new name of a removed key, or the release that adds a newer one.
	argument   string
	isRequired bool
	// isCopied is set for a member of a resource. The templates omit any other value that is empty.
	isCopied bool
	members  map[string]*chartKey
}

// loadKeys returns the root key of each chart release.
var loadKeys = sync.OnceValue(func() map[string]*chartKey {
	roots := map[string]*chartKey{}
	for _, chart := range compat.ListChartReleases() {
		roots[chart.Version] = parseKeys(chart.Version)
	}
	return roots
})

func parseKeys(chartVersion string) *chartKey {
	root := &chartKey{typeName: typeMap, members: map[string]*chartKey{}}
	release, _ := compat.ParseRelease(chartVersion)
	for line := range strings.Lines(keysTSV) {
		if line[0] == '#' {
			continue
		}
		columns := append(strings.Split(strings.TrimSuffix(line, "\n"), "\t"), "", "")
		typeName, choices, _ := strings.Cut(columns[1], ":")
		key := &chartKey{typeName: typeName, isRequired: columns[2] == "required", argument: cmp.Or(choices, columns[3]), members: map[string]*chartKey{}}
		names, parent := strings.Split(columns[0], "."), root
		for _, name := range names[:len(names)-1] {
			parent = parent.members[name]
		}
		name := names[len(names)-1]
		key.isCopied = parent.typeName == typeResource
		trait, version, _ := strings.Cut(columns[2], "=")
		bound, _ := compat.ParseRelease(version)
		if trait == "since" && release.Compare(bound) < 0 {
			key.typeName, key.argument = typeNewer, version
		}
		if (trait != "until" || release.Compare(bound) <= 0) && parent.members[name] == nil {
			parent.members[name] = key
		}
	}
	for sets, defaults := range setDefaultsKeys {
		root.members[defaults] = root.members[sets].members["*"]
	}
	return root
}

func (k *chartKey) listMemberNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(k.members)), func(name string) bool {
		return k.members[name].typeName == typeRemoved || k.members[name].typeName == typeNewer
	})
}

// checkKeys checks the names and types of all keys, except inside containers and pod specs.
func (c *checker) checkKeys() {
	root := loadKeys()[c.chart.Version]
	for name, member := range c.root.iterateMembers() {
		key := root.members[name]
		switch sets := strings.TrimSuffix(name, "Defaults") + "s"; {
		case key == nil || key.typeName == typeRemoved || key.typeName == typeNewer:
			if !strings.HasPrefix(name, "x-") {
				c.reportIgnoredKey(member, name, root, diag.Warning) // a parent chart may own it
			}
		case setDefaultsKeys[sets] != name || !member.hasKind(tree.Object) && !member.node.IsAbsent():
			c.checkValue(member, name, key, diag.Error)
		case !c.root.get(sets).isTrue(): // otherwise each set has the defaults
			c.checkValue(member, name, key, diag.Warning)
		}
	}
	// The other rules must not see what the chart ignores, and look up top-level keys for each set.
	c.merged.Children = slices.DeleteFunc(slices.Clone(c.merged.Children), func(n tree.Node) bool {
		return root.members[n.Key] == nil || root.members[n.Key].typeName == typeNewer
	})
}

// checkValue checks v against key. severity is Warning inside a component that the chart does not render.
func (c *checker) checkValue(v value, name string, key *chartKey, severity diag.Severity) {
	switch {
	case v.node.IsAbsent():
		if key.isRequired && (severity == diag.Error || c.findLocation(v.at.Path()).missingCount == 0 && name != "port") {
			reportNull(v, severity)
		}
	case key.typeName != typeMap && key.typeName != typeResource:
		c.checkType(v, name, key, severity)
	case v.node.Kind != tree.Object:
		if isEmptyList := v.hasKind(tree.List) && !v.isTrue(); !isEmptyList || key.members["*"] == nil {
			reportWrongType(v, name, "a mapping", severity)
		}
	default:
		c.checkMembers(v, name, key, severity)
	}
}

func (c *checker) checkMembers(v value, parentName string, key *chartKey, severity diag.Severity) {
	// Even for a disabled partition, the chart reads its nodesets, and renders all of a node set's own.
	isDisabled := key.typeName == typeMap && parentName != "partition" && key.members["enabled"] != nil && key.members["enabled"].typeName != typeRemoved && !v.get("enabled").isTrue()
	isExternal := key.members["external"] != nil && v.get("external").isTrue()
	for name, member := range v.iterateMembers() {
		memberKey, memberSeverity := key.members[name], severity
		if memberKey == nil {
			memberKey = key.members["*"]
		}
		if name != "enabled" && name != "nodesets" && (isDisabled || name != "external" && isExternal != (name == "externalConfig")) {
			memberSeverity = diag.Warning
		}
		switch {
		case memberKey != nil && memberKey.typeName != typeRemoved && memberKey.typeName != typeNewer:
			c.checkValue(member, name, memberKey, memberSeverity)
		case key.typeName == typeResource && !member.node.IsAbsent():
			member.at.Suggest(name, key.listMemberNames).Reportf(limitSeverity(severity, c.isNewerChart), diag.CodeUnknownKey, "the operator's CRD has no field %s, so the API server rejects it", secret.Quote(name))
		default:
			c.reportIgnoredKey(member, name, key, severity)
		}
	}
}

// reportNull reports v if it is an explicit null.
func reportNull(v value, severity diag.Severity) {
	if v.node != nil && v.node.IsAbsent() {
		v.at.Reportf(severity, diag.CodeRequired, "%s has no value, and the chart fails without one", secret.Quote(v.node.Key)).Fixf("set a value, or remove a key that is left empty")
	}
}

// reportIgnoredKey reports a member that the templates do not read. A misspelled one has typoSeverity.
func (c *checker) reportIgnoredKey(v value, name string, parent *chartKey, typoSeverity diag.Severity) {
	const cause = "chart %s ignores the key %s"
	version, quoted := c.chart.Version, secret.Quote(name)
	switch key := parent.members[name]; {
	case key == nil:
		at, fix := v.at.Suggest(name, parent.listMemberNames), "remove it"
		if at.Suggestion() != "" {
			at.Reportf(limitSeverity(typoSeverity, c.isNewerChart), diag.CodeUnknownKey, cause, version, quoted)
			return
		} else if len(at.Path()) == 1 {
			fix = "remove it unless a parent chart reads it, or start its name with x- if it only holds anchors"
		}
		at.Warnf(diag.CodeUnknownKey, cause, version, quoted).Fixf("%s", fix)
	case key.typeName == typeNewer:
		if v.isTrue() {
			v.at.Warnf(diag.CodeNeedsChart, cause, version, quoted).Fixf("use chart %s, or remove the key", key.argument)
		}
	case key.argument != "":
		v.at.Warnf(diag.CodeUnknownKey, cause, version, quoted).Fixf("move its value to %s", key.argument)
	default:
		v.at.Warnf(diag.CodeUnknownKey, cause, version, quoted).Fixf("remove it, since only older charts have it")
	}
}
