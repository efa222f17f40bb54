package accounts

import (
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/slurmconfig"
)

// ListConvergedState returns the files that [RecordScript] writes once each cluster has been
// applied in turn, without its deletions.
func ListConvergedState(clusters ...*slurmconfig.Cluster) map[string]string {
	var keys []string
	lines := map[string]map[string]string{}
	for _, s := range newSources().listSources() {
		lines[s.fileName] = map[string]string{}
	}
	for _, cl := range clusters {
		d := declareCluster(cl)
		for _, t := range d.listTables() {
			for _, r := range t.rows {
				if r.ownership == absent {
					continue
				}
				id := t.describeObject(r.key)
				if !slices.Contains(keys, id) {
					keys = append(keys, id)
				}
				lines[t.source.fileName][id] = formatListingLine(d.clusterName, t, &r)
			}
		}
	}
	files := map[string]string{}
	for _, s := range newSources().listSources() {
		content := strings.Join(s.format, "|") + "\n"
		for _, id := range keys {
			content += lines[s.fileName][id]
		}
		if content == "\n" {
			content = "No reservations in the system\n"
		}
		files[s.fileName] = content
	}
	return files
}

func formatListingLine(clusterName string, t *table, r *row) string {
	values := record{columnCluster: clusterName}
	for _, c := range t.columns {
		values[c.name] = c.unsetValue
	}
	for i, name := range t.keyColumns {
		values[name] = r.key[i]
	}
	pairs := []string{reservationKey + "=" + r.key[0]}
	for _, c := range r.cells {
		values[c.column], pairs = c.displayValue, append(pairs, c.column+"="+c.displayValue)
	}
	if t.source.format == nil {
		return strings.Join(pairs, " ") + "\n"
	}
	var fields []string
	for _, name := range t.source.format {
		fields = append(fields, values[name])
	}
	return strings.Join(fields, "|") + "\n"
}
