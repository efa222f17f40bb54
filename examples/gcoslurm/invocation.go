package main

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/term"

	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

// invocation is the input and output of one run of the program.
type invocation struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// sources are the files read so far, whose lines diagnostics quote.
	sources      []slurmconfig.File
	hasReadStdin bool
}

// readFile returns a file, or standard input for "-". It stops one byte past the library's size limit.
func (inv *invocation) readFile(name string) (slurmconfig.File, error) {
	reader := inv.stdin
	if name != "-" {
		opened, err := os.Open(name)
		if err != nil {
			return slurmconfig.File{}, err
		}
		defer opened.Close() //nolint:errcheck // read-only
		reader = opened
	} else if name = "<stdin>"; inv.hasReadStdin {
		return slurmconfig.File{}, errors.New("standard input can be read only once")
	} else {
		inv.hasReadStdin = true
	}
	data, err := io.ReadAll(io.LimitReader(reader, slurmconfig.MaxFileBytes+1))
	file := slurmconfig.File{Name: name, Data: data}
	inv.sources = append(inv.sources, file)
	return file, err
}

// openIncludeDirectory returns the directory against which a conf file's Include lines resolve, or nil
// if it cannot be opened. No symbolic link leads out of it. It stays open until the command exits.
func openIncludeDirectory(confName string) fs.FS {
	root, err := os.OpenRoot(filepath.Dir(confName))
	if err != nil {
		return nil
	}
	return root.FS()
}

// loadIncludedSources reads the included files that ds refers to, so that their lines can be quoted. It returns ds.
func (inv *invocation) loadIncludedSources(ds slurmconfig.Diagnostics) slurmconfig.Diagnostics {
	for _, d := range ds {
		if d.Line > 0 && !slices.ContainsFunc(inv.sources, func(f slurmconfig.File) bool { return f.Name == d.File }) {
			_, _ = inv.readFile(d.File) // on failure, the diagnostic is printed without its source line
		}
	}
	return ds
}

// print writes the result of an encoder to standard output, unless the encoder returned an error.
func (inv *invocation) print(data []byte, err error) error {
	if err == nil {
		_, err = inv.stdout.Write(data)
	}
	return err
}

func (inv *invocation) printJSON(value any) error {
	encoder := json.NewEncoder(inv.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func (inv *invocation) writeTextReport(w io.Writer, ds slurmconfig.Diagnostics) error {
	file, isFile := w.(*os.File)
	color := len(ds) > 0 && isFile && os.Getenv("NO_COLOR") == "" && term.IsTerminal(int(file.Fd()))
	return report.Text(w, ds, report.TextOptions{Sources: inv.sources, Color: color})
}

// printDiagnostics prints ds to standard error, and returns errCheckFailed if it contains an error.
func (inv *invocation) printDiagnostics(ds slurmconfig.Diagnostics) error {
	if err := inv.writeTextReport(inv.stderr, ds); err != nil || !ds.HasErrors() {
		return err
	}
	return errCheckFailed
}
