package accounts

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/ascii"
	"github.com/gco-io/gcoslurm/internal/collections"
)

// A table is one kind of object, as Slurm lists it.
type table struct {
	// name is the kind's name in messages.
	name   string
	source *source
	// keyColumns identify an object.
	keyColumns []string
	// filters select the table's records from the source.
	filters []filter
	columns []column
	// reportsDrift lists an undeclared object in [Changes.Drift].
	reportsDrift bool
	// rows are the declared objects, in creation order.
	rows []row
}

// A filter requires a value in a column.
type filter struct{ column, value string }

// wildcard matches every value except the empty string.
const wildcard = "*"

// A column is one setting. Its name is the same in "show" and in "set".
type column struct {
	name      string
	valueType valueType
	// unsetValue is what Slurm displays for an unset column; setting clearValue unsets it.
	unsetValue, clearValue string
	// isOptional leaves Slurm's value unchanged unless the block declares one.
	isOptional bool
	// survivesDelete is true if "add" can restore a deleted object with its old value.
	survivesDelete bool
	// isInherited is true if Slurm displays the parent's value, unless WOPLimits is given.
	isInherited bool
}

// A valueType selects how two values of a column are compared. All comparisons ignore letter case.
type valueType string

const (
	typeString   valueType = "string"
	typeSet      valueType = "set"      // an unordered list
	typeTRES     valueType = "tres"     // a set that "set" merges into the current value
	typeSubset   valueType = "subset"   // a set to which Slurm adds items
	typeOneOf    valueType = "oneof"    // any one of the declared items
	typeHostlist valueType = "hostlist" // a set with ranges
)

// A key contains the values of a table's keyColumns. The first is the object's name.
type key [3]string

// A row is one declared object.
type row struct {
	key       key
	ownership ownership
	cells     []cell
}

// An ownership limits the commands that the steps may issue for an object.
type ownership string

const (
	owned      ownership = "+" // added and modified
	builtIn    ownership = "=" // modified, never added
	createOnly ownership = "?" // added, never modified
	external   ownership = "~" // neither added nor modified
	absent     ownership = "-" // deleted
)

// A cell is a declared setting, in the format that Slurm accepts and in the one that it displays.
type cell struct{ column, inputValue, displayValue string }

func (r *row) findCell(columnName string) (cell, bool) {
	if i := slices.IndexFunc(r.cells, func(c cell) bool { return c.column == columnName }); i >= 0 {
		return r.cells[i], true
	}
	return cell{}, false
}

func (r *row) isManaged() bool { return r.ownership == owned || r.ownership == builtIn }

func (t *table) findColumns(names ...string) []*column {
	return collections.Map(names, func(name string) *column {
		return &t.columns[slices.IndexFunc(t.columns, func(c column) bool { return c.name == name })]
	})
}

func (t *table) indexRows() map[key]*row {
	return collections.IndexBy(t.rows, func(r *row) key { return r.key })
}

// matches reports whether the value that Slurm displays satisfies the declared one.
func (v valueType) matches(current, declared string) bool {
	if declared == wildcard && v != typeString || current == declared {
		return true
	}
	if v == typeString {
		return ascii.ToLower(current) == ascii.ToLower(declared)
	}
	return (v == typeOneOf || len(v.subtractItems(declared, current)) == 0) && (v == typeSubset || len(v.subtractItems(current, declared)) == 0)
}

// subtractItems returns the items of list that are not in excludedList.
func (v valueType) subtractItems(list, excludedList string) []string {
	excluded := collections.ToSet(v.splitItems(excludedList))
	return slices.DeleteFunc(v.splitItems(list), func(item string) bool { return excluded[item] })
}

// maxHostCount exceeds the capacity of Slurm's node table.
const maxHostCount = 1 << 17

func (v valueType) splitItems(list string) []string {
	if list = ascii.ToLower(list); list == "" {
		return nil
	}
	if v == typeHostlist {
		if count, err := confmap.CountHosts(list); err == nil && count <= maxHostCount {
			hosts, _ := confmap.Hosts(list)
			return slices.Collect(hosts)
		}
	}
	return strings.Split(strings.ReplaceAll(list, ";", ","), ",") // Slurm separates licenses with semicolons
}
