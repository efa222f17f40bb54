package accounts

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// EncodeJobInput returns the input of the accounts Job's script: the tables, steps and objects that
// [Plan] uses, one per line. The format is private to the script of the same version.
func EncodeJobInput(cl *slurmconfig.Cluster) string {
	if !cl.IsNormalized() {
		return ""
	}
	d := declareCluster(cl)
	var w inputWriter
	w.writeHeader(d, d.listTables()...)
	w.writeLine(append([]string{"tres"}, cl.Internal().ListLimitedTRES()...)...)
	for _, s := range d.listSteps() {
		w.writeStep("step", s)
	}
	for _, t := range d.listTables() {
		if t != d.user && t != d.association {
			w.writeRows(t, t.rows)
		}
	}
	// Each user's lines are adjacent, so that the repeated name compresses well in Helm's release Secret.
	associations := d.association.rows
	for i := range d.user.rows {
		n := 0
		for n < len(associations) && associations[n].key[0] == d.user.rows[i].key[0] {
			n++
		}
		w.writeRows(d.user, d.user.rows[i:i+1])
		w.writeRows(d.association, associations[:n])
		associations = associations[n:]
	}
	w.writeRows(d.association, associations)
	return w.String()
}

// EncodeQOSJobInput returns script input that only creates the QOS which partitions refer to,
// and fails if an external one is missing. It is empty if no partition refers to a QOS.
func EncodeQOSJobInput(cl *slurmconfig.Cluster) string {
	if !cl.IsNormalized() {
		return ""
	}
	isReferenced := map[string]bool{}
	for _, p := range cl.Partitions {
		for _, name := range slices.Concat([]string{p.QOS}, p.AllowQOS, p.DenyQOS) {
			isReferenced[name] = name != slurmconfig.NormalQOS
		}
	}
	d := newDeclaration(cl)
	for i := range cl.Config.Accounting.QOS {
		if name := cl.Config.Accounting.QOS[i].Name; isReferenced[name] {
			d.qos.addRow(key{name}, createOnly, nil)
		}
	}
	for _, name := range cl.Config.Accounting.ExternalQOS {
		if isReferenced[name] {
			d.qos.addRow(key{name}, external, nil)
		}
	}
	if d.qos.rows == nil {
		return ""
	}
	var w inputWriter
	w.writeHeader(d, d.qos)
	w.writeRows(d.qos, d.qos.rows)
	return w.String()
}

// inputWriter uses | and " as separators. Validation rejects both in every value.
type inputWriter struct{ strings.Builder }

func (w *inputWriter) writeLine(fields ...string) {
	w.WriteString(strings.TrimRight(strings.Join(fields, "|"), "|") + "\n")
}

func formatBool(value bool) string {
	if value {
		return "1"
	}
	return "0"
}

func (w *inputWriter) writeHeader(d *declaration, tables ...*table) {
	w.writeLine("batch", strconv.Itoa(maxBatchSize))
	for _, t := range tables {
		w.writeLine("table", t.name, strings.Join(t.keyColumns, ","), formatBool(t.reportsDrift), strings.Join(t.source.format, ","), strings.Join(t.source.args, " "))
		for _, f := range t.filters {
			w.writeLine("filter", f.column, f.value)
		}
		for _, c := range t.columns {
			w.writeLine("column", c.name, string(c.valueType), formatBool(c.isOptional), formatBool(c.survivesDelete), c.unsetValue, c.clearValue)
		}
	}
	w.writeStep("bootstrap", d.newAddQOSStep())
}

func (w *inputWriter) writeStep(stage string, s step) {
	w.writeLine(stage, string(s.action), s.table.name, formatBool(s.isBatched), s.command, strings.Join(s.columns, ","))
}

func (w *inputWriter) writeRows(t *table, rows []row) {
	for _, r := range rows {
		fields := append([]string{string(r.ownership) + t.name}, r.key[:len(t.keyColumns)]...)
		for _, c := range r.cells {
			if fields = append(fields, c.column+"="+c.inputValue); c.displayValue != c.inputValue {
				fields[len(fields)-1] += `"` + c.displayValue
			}
		}
		w.writeLine(fields...)
	}
}
