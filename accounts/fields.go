package accounts

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/internal/format"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// A field maps a key of the block to a column.
type field[T any] struct {
	column
	// formatValue returns no inputValue for an omitted key, and no displayValue if it equals inputValue.
	formatValue func(*T) (inputValue, displayValue string)
}

func toColumns[T any](fields []field[T]) []column {
	return collections.Map(fields, func(f field[T]) column { return f.column })
}

func toNames(columns []column) []string {
	return collections.Map(columns, func(c column) string { return c.name })
}

func toCells[T any](fields []field[T], object *T) (cells []cell) {
	for i := range fields {
		if input, display := fields[i].formatValue(object); input != "" || fields[i].valueType == typeSet && display != "" {
			cells = append(cells, cell{fields[i].name, input, cmp.Or(display, input)})
		}
	}
	return cells
}

// promoteFields converts the fields of an embedded struct to fields of the outer struct.
func promoteFields[T, Embedded any](fields []field[Embedded], getEmbedded func(*T) *Embedded) []field[T] {
	return collections.Map(fields, func(f field[Embedded]) field[T] {
		return field[T]{f.column, func(object *T) (string, string) { return f.formatValue(getEmbedded(object)) }}
	})
}

func (f field[T]) markOptional() field[T]        { f.isOptional = true; return f }
func (f field[T]) markSurvivesDelete() field[T]  { f.survivesDelete = true; return f }
func (f field[T]) markInherited() field[T]       { f.isInherited = true; return f }
func (f field[T]) withDefault(v string) field[T] { f.unsetValue, f.clearValue = v, v; return f }

const (
	noLimit                  = "-1"
	second  confmap.Duration = 1
	minute                   = 60 * second
)

func newStringField[T any](name string, get func(*T) string) field[T] {
	return field[T]{column{name: name, valueType: typeString, clearValue: noLimit}, func(object *T) (string, string) { return get(object), "" }}
}

func newSetField[T any](name string, get func(*T) []string) field[T] {
	return field[T]{column{name: name, valueType: typeSet}, func(object *T) (string, string) { return strings.Join(get(object), ","), "" }}
}

func newIntField[T any](name string, get func(*T) *int) field[T] {
	return newStringField(name, func(object *T) string {
		if n := get(object); n != nil {
			return strconv.Itoa(*n)
		}
		return ""
	})
}

func formatNonZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func newFloatField[T any](name string, get func(*T) *float64) field[T] {
	return newStringField(name, func(object *T) string {
		if x := get(object); x != nil {
			return strconv.FormatFloat(max(*x, 0), 'f', 6, 64)
		}
		return ""
	})
}

// newDurationField rounds up to resolution, the unit in which Slurm stores the column.
func newDurationField[T any](name string, resolution confmap.Duration, get func(*T) slurmconfig.Time) field[T] {
	return newStringField(name, func(object *T) string {
		if d := get(object).Duration(); d != confmap.Unlimited {
			return roundUp(d, resolution).String()
		}
		return ""
	})
}

func roundUp(d, unit confmap.Duration) confmap.Duration { return (d + unit - 1) / unit * unit }

type tresCounts = []slurmconfig.KeyValue

func newTRESField[T any](name string, get func(*T) tresCounts) field[T] {
	return field[T]{column{name: name, valueType: typeTRES}, func(object *T) (string, string) { return formatTRES(get(object)) }}
}

func formatTRES(counts tresCounts) (inputValue, displayValue string) {
	inputs, displays := make([]string, len(counts)), make([]string, len(counts))
	for i, tres := range counts {
		n, _ := format.ParseAmount(tres.Value)
		inputs[i] = tres.Key + "=" + strconv.FormatInt(n, 10)
		if displays[i] = inputs[i]; tres.Key == "mem" || strings.HasPrefix(tres.Key, "bb/") {
			displays[i] = tres.Key + "=" + formatMemory(n)
		}
	}
	return strings.Join(inputs, ","), strings.Join(displays, ",")
}

// formatMemory formats a size as Slurm does: in the largest unit in which it is a multiple of 0.5.
func formatMemory(mebibytes int64) string {
	const units = "MGTP?"
	if mebibytes == 0 {
		return "0"
	}
	size, unit := float64(mebibytes), 0
	for size >= 1024 && int64(size)%512 == 0 {
		size, unit = size/1024, min(unit+1, len(units)-1)
	}
	if size == float64(int64(size)) {
		return fmt.Sprintf("%.0f%c", size, units[unit])
	}
	return fmt.Sprintf("%.2f%c", size, units[unit])
}
