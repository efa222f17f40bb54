package confmap

import (
	_ "embed" // for the table of parameters
	"iter"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/gco-io/gcoslurm/internal/ascii"
	"github.com/gco-io/gcoslurm/internal/compat"
)

//go:embed parameters.tsv
var parameterTable string

// Scope is the kind of line on which a key is valid.
type Scope uint8

// A Global key starts a line. Each other scope is the rest of a line that starts with the key named.
const (
	Global       Scope = iota
	Node               // NodeName in slurm.conf
	Partition          // PartitionName
	NodeSet            // NodeSet
	DownNodes          // DownNodes
	PowerAction        // PowerAction
	Gres               // Name or NodeName in gres.conf
	Switch             // SwitchName
	Block              // BlockName
	Ring               // RingName
	PluginRecord       // NodeName, Feature in helpers.conf, or BasePath in job_container.conf
	scopeCount
)

// String returns the key that starts a line of the scope, or "global".
func (s Scope) String() string {
	return [...]string{"global", "NodeName", "PartitionName", "NodeSet", "DownNodes", "PowerAction",
		"Name", "SwitchName", "BlockName", "RingName", "NodeName", "unknown"}[min(s, scopeCount)]
}

// Type is the grammar of a parameter's value, as named in the catalog.
type Type string

// The types of parameters.
const (
	TypeString  Type = "string"
	TypeBool    Type = "bool"
	TypeUint16  Type = "uint16"
	TypeUint32  Type = "uint32"
	TypeUint64  Type = "uint64"
	TypeFloat   Type = "float"
	TypeTime    Type = "time"    // see ParseTime
	TypePurge   Type = "purge"   // a number of hours, days or months
	TypeHosts   Type = "hosts"   // see Hosts
	TypeEnum    Type = "enum"    // one of Values
	TypePlugin  Type = "plugin"  // one of Values, in exact letter case
	TypePlugins Type = "plugins" // a list of plugins
	TypeFlags   Type = "flags"   // a list of Values
	TypeOptions Type = "options" // a list of Values whose unknown items Slurm ignores
	TypeList    Type = "list"    // any other comma-separated list
	TypeRecord  Type = "record"  // starts a line that has keys of its own
)

// Status is the level of Slurm's support for a key.
type Status uint8

// The statuses of parameters.
const (
	Current    Status = iota
	Deprecated        // still supported
	Ignored           // accepted, without effect
	Removed           // stops the daemon
)

// Parameter describes one key of one file.
type Parameter struct {
	// Name is the key in the letter case of Slurm's manual.
	Name   string
	Type   Type
	Status Status
	// Replacement is the setting that supersedes a key that is not current, if any.
	Replacement string
	// Repeats is true if each line with this key adds to the earlier ones.
	Repeats bool

	kind               Kind
	scope, recordScope Scope // recordScope applies to the rest of a record's line
	id                 int
	values, traits     string // comma-separated
	minValue, maxValue uint64
	hasReleaseRange    bool
}

// hasTrait reports whether the parameter has a trait that the header of parameters.tsv defines.
func (p Parameter) hasTrait(trait string) bool { return p.traits != "" && hasItem(p.traits, trait) }

// IsList reports whether the value is a comma-separated list.
func (p Parameter) IsList() bool {
	return p.Type == TypePlugins || p.Type == TypeFlags || p.Type == TypeOptions || p.Type == TypeList || p.Type == TypeHosts
}

// IsIndependent reports whether this is a global key of slurm.conf for which the
// result of [Check] does not depend on any other key of the file.
func (p Parameter) IsIndependent() bool {
	switch p.Type {
	case TypeBool, TypeUint16, TypeUint32, TypeUint64, TypeFloat, TypeTime:
		return p.kind == SlurmConf && p.scope == Global && p.Status == Current && !p.hasTrait("linked")
	}
	return false
}

// Values returns the known values or list items. One that ends in "=" takes an argument.
func (p Parameter) Values() []string { return slices.Collect(splitItems(p.values)) }

// Lookup finds a key, in any letter case, among those of one file and scope in the default release.
func Lookup(kind Kind, scope Scope, key string) (Parameter, bool) {
	if p := loadDefaultCatalog().findParameter(kind, scope, key); p != nil {
		return *p, true
	}
	return Parameter{}, false
}

// Parameters returns every parameter of one file and scope in the default release, removed ones too.
func Parameters(kind Kind, scope Scope) iter.Seq[Parameter] {
	return func(yield func(Parameter) bool) {
		for _, p := range loadDefaultCatalog().parameters {
			if p.kind == kind && p.scope == scope && !yield(*p) {
				return
			}
		}
	}
}

// catalog holds the rows of parameters.tsv that apply to one release.
type catalog struct {
	release    compat.Slurm
	parameters []*Parameter
	// byName maps each name, as written and in lowercase, to its parameter.
	byName [kindCount][scopeCount]map[string]*Parameter
	// values holds the known values of each parameter, by id.
	values [][]string
	// options holds the list items that have a row of their own.
	options map[optionKey]*Parameter
}

// optionKey identifies a list item by its parameter's id and its lowercase name.
type optionKey struct {
	id   int
	name string
}

// catalogLoaders parses the catalog of each release on first use.
var catalogLoaders = func() map[string]func() *catalog {
	loaders := map[string]func() *catalog{}
	for _, release := range compat.ListSlurmReleases() {
		loaders[release.Version] = sync.OnceValue(func() *catalog { return parseCatalog(release) })
	}
	return loaders
}()

var loadDefaultCatalog = catalogLoaders[compat.DefaultSlurmVersion]

// loadCatalog returns the catalog of the supported release that is nearest to version.
func loadCatalog(version string) *catalog {
	release, _ := compat.LookupSlurm(version)
	return catalogLoaders[release.Version]()
}

// findOtherRelease returns the newest other release whose catalog matches, or "".
func (c *catalog) findOtherRelease(matches func(*catalog) bool) string {
	for _, release := range slices.Backward(compat.ListSlurmReleases()) {
		if other := loadCatalog(release.Version); other != c && matches(other) {
			return release.Version
		}
	}
	return ""
}

func parseCatalog(release compat.Slurm) *catalog {
	current, _ := compat.ParseRelease(release.Version)
	c := &catalog{release: release, options: map[optionKey]*Parameter{}}
	var kind Kind
	var scope Scope
	for row := range strings.Lines(parameterTable) {
		switch row = strings.TrimRight(row, "\r\n"); row[0] {
		case '#':
		case '[':
			file, opener, _ := strings.Cut(row[1:len(row)-1], " ")
			kind, _ = KindOf(file)
			scope = parseScope(kind, opener)
			c.byName[kind][scope] = map[string]*Parameter{}
		default:
			p, sinceText, untilText := parseParameter(kind, scope, row)
			since, _ := compat.ParseRelease(sinceText)
			if until, hasUntil := compat.ParseRelease(untilText); current.Compare(since) >= 0 && (!hasUntil || current.Compare(until) <= 0) {
				c.addParameter(p)
			}
		}
	}
	return c
}

// parseScope returns the scope of the rest of a line that starts with key.
func parseScope(kind Kind, key string) Scope {
	if kind == GresConf && key != Global.String() {
		return Gres
	}
	if kind > TopologyConf && key != Global.String() {
		return PluginRecord
	}
	for scope := range scopeCount {
		if key == scope.String() {
			return scope
		}
	}
	return Global
}

func parseParameter(kind Kind, scope Scope, row string) (p *Parameter, since, until string) {
	readColumn := func() (text string) {
		text, row, _ = strings.Cut(row, "\t")
		return text
	}
	p = &Parameter{kind: kind, scope: scope, Name: readColumn(), Type: Type(readColumn()), values: readColumn(),
		traits: readColumn(), Replacement: readColumn(), maxValue: math.MaxUint64}
	for status, trait := range [...]string{Deprecated: "deprecated", Ignored: "ignored", Removed: "removed"} {
		if p.hasTrait(trait) {
			p.Status = Status(status)
		}
	}
	if minText, maxText, isBounded := strings.Cut(p.values, ".."); isBounded {
		p.values, p.minValue = "", parseNumberOrZero(minText)
		if maxText != "" {
			p.maxValue = parseNumberOrZero(maxText)
		}
	}
	if p.Repeats = p.hasTrait("repeats") || p.Type == TypeRecord; p.Type == TypeRecord {
		p.recordScope = parseScope(kind, p.Name)
	}
	since, until = readColumn(), readColumn()
	p.hasReleaseRange = since+until != ""
	return p, since, until
}

// addParameter stores a key, or the items of a row whose name has the form Key,Key:item,item.
func (c *catalog) addParameter(p *Parameter) {
	keys, items, isItemRow := strings.Cut(p.Name, ":")
	if !isItemRow {
		p.id = len(c.parameters)
		c.parameters, c.values = append(c.parameters, p), append(c.values, slices.Collect(splitItems(p.values)))
		c.byName[p.kind][p.scope][p.Name], c.byName[p.kind][p.scope][ascii.ToLower(p.Name)] = p, p
		return
	}
	for key := range splitItems(keys) {
		parent := c.findParameter(p.kind, p.scope, key)
		if parent == nil {
			continue // a key of another release
		}
		for item := range splitItems(items) {
			c.options[optionKey{parent.id, ascii.ToLower(strings.TrimSuffix(item, "="))}] = p
			if p.Status <= Deprecated {
				parent.values, c.values[parent.id] = strings.TrimPrefix(parent.values+","+item, ","), append(c.values[parent.id], item)
			}
		}
	}
}

// maxKeyLength is longer than every key of the catalog.
const maxKeyLength = 40

func (c *catalog) findParameter(kind Kind, scope Scope, key string) *Parameter {
	if kind >= kindCount || scope >= scopeCount || len(key) > maxKeyLength {
		return nil
	}
	if p := c.byName[kind][scope][key]; p != nil {
		return p
	}
	var lowercase [maxKeyLength]byte // on the stack, so that the lookup does not allocate
	for i := range len(key) {
		lowercase[i] = ascii.ToLowerByte(key[i])
	}
	return c.byName[kind][scope][string(lowercase[:len(key)])]
}

// splitItems yields the non-empty items of a comma-separated list, as C's strtok does.
func splitItems(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for item := range strings.SplitSeq(list, ",") {
			if item != "" && !yield(item) {
				return
			}
		}
	}
}
