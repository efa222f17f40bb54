package accounts

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/gco-io/gcoslurm/internal/collections"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

// State is a snapshot of the output of a cluster's sacctmgr and scontrol.
type State struct{ files map[string]listing }

// A listing is the parsed content of one file.
type listing struct {
	// columnNames is nil if the listing has every column.
	columnNames []string
	records     []record
}

// A record maps column names to the non-empty values of one object.
type record map[string]string

const maxFileBytes = 64 << 20

// ReadState reads the files that [RecordScript] writes, of up to 64 MiB each. It also accepts
// the default output of "sacctmgr -P show"; a plan then notes which settings it could not compare.
func ReadState(fsys fs.FS) (*State, error) {
	if fsys == nil {
		return nil, errors.New("fsys is nil")
	}
	state, sources := &State{files: map[string]listing{}}, newSources()
	var missing []string
	for _, s := range sources.listSources() {
		content, err := readFile(fsys, s.fileName)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			if !s.isOptional {
				missing = append(missing, s.fileName)
			}
			continue
		case err != nil:
			return nil, err
		case s.format == nil:
			state.files[s.fileName], err = parsePairs(content)
		default:
			state.files[s.fileName], err = parseColumns(content, s)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%w", s.fileName, err)
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(missing, ", "), fs.ErrNotExist)
	}
	return state, nil
}

func readFile(fsys fs.FS, name string) (string, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // the file is open for reading
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than %d MiB", name, maxFileBytes>>20)
	}
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

// parseColumns reads the output of sacctmgr -P. Its errors start with a line number.
func parseColumns(content string, s *source) (l listing, err error) {
	header, body, _ := strings.Cut(content, "\n")
	l.columnNames = collections.Map(strings.Split(strings.TrimSuffix(header, "\r"), "|"), resolveColumnName)
	for _, name := range s.keyColumns {
		if !slices.Contains(l.columnNames, name) {
			return l, fmt.Errorf("1: the header has no column %s; record the file with %s, and keep the header as line 1", name, formatShellCommand(s.args[:len(s.args)-1]))
		}
	}
	descriptionIndex, lineNumber := slices.Index(l.columnNames, columnDescription), 1
	for line := range strings.Lines(body) {
		lineNumber++
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) == "" {
			continue
		}
		values := strings.Split(line, "|")
		if extra := len(values) - len(l.columnNames); extra > 0 && descriptionIndex >= 0 {
			values = slices.Replace(values, descriptionIndex, descriptionIndex+extra+1, strings.Join(values[descriptionIndex:descriptionIndex+extra+1], "|"))
		}
		if len(values) != len(l.columnNames) {
			return l, fmt.Errorf("%d: the line has %d columns and the header has %d; record the file again", lineNumber, len(values), len(l.columnNames))
		}
		r := record{}
		for i, value := range values {
			if value != "" {
				r[l.columnNames[i]] = value
			}
		}
		l.records = append(l.records, r)
	}
	return l, nil
}

// parsePairs reads the output of scontrol -o show reservation.
func parsePairs(content string) (l listing, err error) {
	if strings.TrimSpace(content) == "" {
		return l, errors.New("1: the file is empty, and scontrol prints a line even when there are no reservations; record the file again")
	}
	lineNumber := 0
	for line := range strings.Lines(content) {
		lineNumber++
		if line = strings.TrimSpace(line); line == "" || line == "No reservations in the system" {
			continue
		}
		if !strings.HasPrefix(line, reservationKey+"=") {
			return l, fmt.Errorf("%d: the line does not start with %s=; record the file with scontrol -o show reservation", lineNumber, reservationKey)
		}
		for _, freeText := range []string{" Comment=", " KV="} { // these come last, and can contain Key=value
			line, _, _ = strings.Cut(line, freeText)
		}
		r := record{}
		for word := range strings.FieldsSeq(line) {
			if name, value, _ := strings.Cut(word, "="); value != "" && value != "(null)" {
				r[name] = value
			}
		}
		l.records = append(l.records, r)
	}
	return l, nil
}

// newInitialState returns the state of a cluster that its controller has just registered.
func newInitialState(cluster string) *State {
	s := newSources()
	return &State{files: map[string]listing{
		s.cluster.fileName:     {records: []record{{columnCluster: cluster}}},
		s.association.fileName: {records: []record{{columnCluster: cluster, "Account": slurmconfig.RootAccount, columnQOS: slurmconfig.NormalQOS}}},
		s.user.fileName:        {records: []record{{"User": rootUser, columnDefaultAccount: slurmconfig.RootAccount, "AdminLevel": "Administrator"}}},
	}}
}

// selectRecords returns the table's records by key, and the keys in listing order.
func (t *table) selectRecords(l listing) (found map[key]record, order []key) {
	found = make(map[key]record, len(t.rows))
	for _, r := range l.records {
		if slices.ContainsFunc(t.filters, func(c filter) bool { return r[c.column] != c.value && (c.value != wildcard || r[c.column] == "") }) {
			continue
		}
		var k key
		for i, name := range t.keyColumns {
			k[i] = r[name]
		}
		if found[k] == nil {
			found[k], order = r, append(order, k)
		}
	}
	return found, order
}
